//! The options that name a scene and change it.

use std::path::Path;

use clap::Args;
use hooke::{Draft, Scene};

use crate::print;
use crate::problem::{Outcome, Problem};

#[derive(Args, Default)]
pub struct Changes {
    /// Override one key, as solver.dt=1e-4 or model.angles.1="30 deg". Repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Vary a numeric key over an ensemble, as model.tension=1:4:7. Repeatable
    #[arg(long, value_name = "KEY=FROM:TO:COUNT")]
    vary: Vec<String>,
}

impl Changes {
    pub fn apply_to(&self, scene: &Path) -> Outcome<Draft> {
        let mut draft = Draft::open(scene)?;
        for setting in &self.set {
            let malformed =
                || Problem::Refused(format!("--set {setting} needs a value, as in --set solver.dt=1e-4"));
            let (key, value) = setting.split_once('=').ok_or_else(malformed)?;
            draft.set(key, value)?;
        }
        for variation in &self.vary {
            let (key, range) = variation.split_once('=').unwrap_or_default();
            let [from, to, count] = range.split(':').collect::<Vec<_>>()[..] else {
                let form = "KEY=FROM:TO:COUNT, as in --vary model.tension=1:4:7";
                return Err(Problem::Refused(format!("--vary {variation} must have the form {form}")));
            };
            draft.vary(key, from, to, count)?;
        }
        Ok(draft)
    }
}

pub fn print_warnings(scene: &Scene) {
    scene.warnings().iter().for_each(|warning| print::remark("warning", warning));
    scene.notes().iter().for_each(|note| print::remark("note", note));
}

pub fn note_unused_variation(scene: &Scene) {
    if scene.is_ensemble() {
        print::remark("note", "[[vary]] is left aside here; `hooke sweep` runs every member");
    }
}
