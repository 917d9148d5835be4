//! The options that name a scene and change it.

use std::collections::HashSet;
use std::path::Path;

use clap::Args;
use hooke::internal::Expression;
use hooke::{Carry, Draft, Ensemble, Scene};

use crate::print;
use crate::problem::{Outcome, Problem};

#[derive(Args, Default)]
pub struct Changes {
    /// Override one key, as solver.dt=1e-4 or model.angles.1="30 deg". Repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

#[derive(Args, Default)]
pub struct Variations {
    /// Vary a numeric key over an ensemble, as model.tension=1:4:7. Repeatable
    #[arg(long, value_name = "KEY=FROM:TO:COUNT")]
    vary: Vec<String>,
}

#[derive(Args)]
pub struct Carrying {
    /// Along the last varied key, start each member from the last state of the one before
    #[arg(long)]
    carry: bool,
    /// Then go back through that key's values, which shows hysteresis
    #[arg(long, requires = "carry")]
    and_back: bool,
}

impl Carrying {
    pub fn change(&self, ensemble: Ensemble) -> Outcome<Ensemble> {
        Ok(match (self.carry, self.and_back) {
            (false, _) => ensemble,
            (_, false) => ensemble.carrying(Carry::OneWay)?,
            (_, true) => ensemble.carrying(Carry::ThereAndBack)?,
        })
    }
}

/// A number, or an expression such as `2*pi`.
pub fn parse_number(text: &str) -> Result<f64, String> {
    Expression::evaluate_constant(text).map_err(|error| error.message)
}

/// The scenes that an argument names. `-` is standard input.
pub fn open_all(scene: &Path) -> Outcome<Vec<Draft>> {
    Ok(match scene == "-" {
        true => Draft::read_all("standard input", std::io::stdin())?,
        false => Draft::open_all(scene)?,
    })
}

impl Changes {
    pub fn apply_to(&self, scene: &Path) -> Outcome<Draft> {
        self.change(Draft::only(open_all(scene)?)?)
    }

    pub fn change(&self, mut draft: Draft) -> Outcome<Draft> {
        for setting in &self.set {
            let malformed = || {
                Problem::Refused(format!(
                    "--set {setting} needs a value, as in --set solver.dt=1e-4"
                ))
            };
            let (key, value) = setting.split_once('=').ok_or_else(malformed)?;
            draft.set(key, value)?;
        }
        Ok(draft)
    }
}

impl Variations {
    pub fn change(&self, mut draft: Draft) -> Outcome<Draft> {
        for variation in &self.vary {
            let (key, range) = variation.split_once('=').unwrap_or_default();
            let [from, to, count] = range.split(':').collect::<Vec<_>>()[..] else {
                let form = "KEY=FROM:TO:COUNT, as in --vary model.tension=1:4:7";
                return Err(Problem::Refused(format!(
                    "--vary {variation} must have the form {form}"
                )));
            };
            draft.vary(key, from, to, count)?;
        }
        Ok(draft)
    }
}

/// Prints what several scenes share only once.
pub fn print_warnings(scenes: impl IntoIterator<Item = Scene>) {
    let mut printed = HashSet::new();
    for scene in scenes {
        for (kind, remarks) in [("warning", scene.warnings()), ("note", scene.notes())] {
            remarks
                .iter()
                .filter(|&remark| printed.insert(remark.clone()))
                .for_each(|remark| print::remark(kind, remark));
        }
    }
}

pub fn note_unused_variation(scene: &Scene) {
    if scene.is_ensemble() {
        print::remark(
            "note",
            "[[vary]] is left aside here; `hooke sweep` runs every member",
        );
    }
}
