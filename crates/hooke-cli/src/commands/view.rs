//! `hooke view`.

use std::path::PathBuf;

use clap::Args;
use hooke::{Draft, Link};

use crate::problem::{Outcome, Problem};
use crate::scene_options::{Changes, print_warnings};

const FIRST_SCENE: &str = "pluck";

#[derive(Args, Default)]
pub struct Options {
    /// Scene files, links, or names from `hooke scenes` [default: pluck]
    scenes: Vec<PathBuf>,
    #[command(flatten)]
    changes: Changes,
}

pub fn execute(options: &Options) -> Outcome {
    let first = [PathBuf::from(FIRST_SCENE)];
    let mut drafts = Vec::new();
    for scene in if options.scenes.is_empty() {
        &first[..]
    } else {
        &options.scenes
    } {
        let link = scene
            .to_str()
            .filter(|text| text.contains("#v=") && !scene.is_file());
        for draft in link.map_or_else(
            || Draft::open(scene).map(|draft| vec![draft]),
            |url| Link::parse(url).map(|link| link.drafts),
        )? {
            let draft = options.changes.change(draft)?;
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
