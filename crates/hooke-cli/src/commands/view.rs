//! `hooke view`.

use std::path::PathBuf;

use clap::Args;
use hooke::Draft;

use crate::problem::{Outcome, Problem};
use crate::scene_options::{Changes, Variations, open_all, print_warnings};

const FIRST_SCENE: &str = "pluck";

#[derive(Args, Default)]
pub struct Options {
    /// Scene files, links, or names from `hooke scenes` [default: pluck]
    scenes: Vec<PathBuf>,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    variations: Variations,
}

pub fn execute(options: &Options) -> Outcome {
    let first = [PathBuf::from(FIRST_SCENE)];
    let mut drafts = Vec::new();
    for scene in if options.scenes.is_empty() {
        &first[..]
    } else {
        &options.scenes
    } {
        for draft in open_all(scene)? {
            let draft = options.variations.change(options.changes.change(draft)?)?;
            print_warnings(hooke::Ensemble::new(&draft)?.extremes());
            drafts.push(draft);
        }
    }
    open(drafts).map_err(|cause| {
        Problem::Device(format!(
            "{cause}. `hooke run SCENE` simulates without a window."
        ))
    })
}

#[cfg(feature = "lab")]
fn open(drafts: Vec<Draft>) -> Result<(), String> {
    hooke_lab::open(drafts).map_err(|error| error.to_string())
}

#[cfg(not(feature = "lab"))]
fn open(_drafts: Vec<Draft>) -> Result<(), String> {
    Err("this hooke was built without the lab; build it with the default features".to_owned())
}
