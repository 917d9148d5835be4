//! `hooke view`.

use std::path::PathBuf;

use clap::Args;

use crate::problem::{Outcome, Problem};
use crate::scene_options::{Changes, print_warnings};

const FIRST_SCENE: &str = "pluck";

#[derive(Args, Default)]
pub struct Options {
    /// Scene files, or names from `hooke scenes` [default: pluck]
    scenes: Vec<PathBuf>,
    #[command(flatten)]
    changes: Changes,
}

pub fn execute(options: &Options) -> Outcome {
    let first = [PathBuf::from(FIRST_SCENE)];
    let mut drafts = Vec::new();
    for scene in if options.scenes.is_empty() { &first[..] } else { &options.scenes } {
        let draft = options.changes.apply_to(scene)?;
        print_warnings(hooke::Ensemble::new(&draft)?.extremes());
        drafts.push(draft);
    }
    open(drafts)
        .map_err(|cause| Problem::Device(format!("{cause}. `hooke run SCENE` simulates without a window.")))
}

#[cfg(feature = "lab")]
fn open(drafts: Vec<hooke::Draft>) -> Result<(), String> {
    hooke_lab::open(drafts).map_err(|error| error.to_string())
}

#[cfg(not(feature = "lab"))]
fn open(_drafts: Vec<hooke::Draft>) -> Result<(), String> {
    Err("this hooke was built without the lab; build it with the default features".to_owned())
}
