//! Adding a coordinate, a parameter, a definition or a constraint to typed equations, and removing
//! one.

use hooke::internal::{self, Control, Plot, Setting, exact, quoted, words};
use hooke::{Draft, Scene, SceneError, Simulation};

#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    Coordinate,
    Parameter,
    Definition,
    Constraint,
}

impl Term {
    pub fn all_of(scene: &Scene) -> &'static [Self] {
        let all = &[
            Self::Coordinate,
            Self::Parameter,
            Self::Definition,
            Self::Constraint,
        ];
        match scene.kind() {
            "lagrangian" => all,
            "hamiltonian" | "ode" => &all[..3],
            _ => &[],
        }
    }

    /// The term that a control is the first of, with its name. A family's is changed as text.
    pub fn of(control: &Control) -> Option<(Self, &str)> {
        let parts: Vec<&str> = control.path.split('.').collect();
        let (term, name) = match parts[..] {
            ["model", "start", name] | ["model", "start", name, "0"] => (Self::Coordinate, name),
            ["model", "parameters", name] => (Self::Parameter, name),
            ["model", "define", name] => (Self::Definition, name),
            ["model", "constraints", name] => (Self::Constraint, name),
            _ => return None,
        };
        internal::invalid_name_reason(name)
            .is_none()
            .then_some((term, name))
    }

    pub fn noun(self) -> &'static str {
        ["coordinate", "parameter", "definition", "constraint"][self as usize]
    }

    fn key(self, name: &str) -> String {
        let table = ["start", "parameters", "define", "constraints"][self as usize];
        format!("model.{table}.{name}")
    }

    /// A coordinate is free, with a mass of 1.
    pub fn add(
        self,
        name: &str,
        value: &str,
        old: &Draft,
        scene: &Scene,
    ) -> Result<Draft, SceneError> {
        let (mut draft, kind) = (old.clone(), scene.kind());
        let value = value.parse().map_or_else(|_| quoted(value), exact);
        let main = formulas(scene).find(|own| own.0.key.name == kind);
        match (self, main) {
            (Self::Coordinate, Some((control, text))) => {
                let motion = if kind == "lagrangian" {
                    format!("{name}_dot")
                } else {
                    format!("p_{name}")
                };
                draft.set(&control.path, &quoted(&format!("{text} + {motion}^2/2")))?;
                draft.set(&self.key(name), &format!("[{value}, 0]"))?;
            }
            (Self::Coordinate, None) => {
                draft.set(&format!("model.rates.{name}"), &quoted("0"))?;
                draft.set(&self.key(name), &value)?;
            }
            _ => draft.set(&self.key(name), &value)?,
        }
        written(old, &draft)
    }

    /// Its plots go with it. A coordinate that the rest depend on stays as a parameter, held at its
    /// start.
    pub fn remove(self, name: &str, old: &Draft, scene: &Scene) -> Result<Draft, SceneError> {
        let (mut draft, motions) = (old.clone(), [format!("{name}_dot"), format!("p_{name}")]);
        let is_gone = |word: &str| word == name || motions.iter().any(|own| own == word);
        internal::remove(&mut draft, &self.key(name))?;
        if self == Self::Coordinate {
            let mut is_needed = false;
            for (control, text) in formulas(scene) {
                let is_its_own = ["rates", "forces", "start"].contains(&control.key.name)
                    && control.path.split('.').nth(2) == Some(name);
                let rest = match control.key.name == scene.kind() {
                    true => without_terms(text, is_gone, scene),
                    false => text.to_owned(),
                };
                let rest = with_zeros(&rest, &motions);
                is_needed |= !is_its_own && words(&rest).any(is_gone);
                if is_its_own && control.key.name != "start" {
                    internal::remove(&mut draft, &control.path)?;
                } else if !is_its_own && rest != text {
                    draft.set(&control.path, &quoted(&rest))?;
                }
            }
            let (start, place) = (
                Simulation::new(scene),
                scene.names().position(|own| own == name),
            );
            if let Some(place) = place.filter(|_| is_needed) {
                draft.set_number(&Self::Parameter.key(name), start.state()[place])?;
            }
            if internal::controls(scene).iter().any(|own| {
                matches!(&own.setting, Setting::Formulas(axes) if axes.iter().any(|own| words(own).any(is_gone)))
            }) {
                draft.unset("model.path")?;
            }
        }
        let mut plots = internal::view(scene).plots.clone();
        plots.retain_mut(|plot| {
            let had_any = !plot.y.is_empty();
            plot.y.retain(|own| !words(&own.name).any(is_gone));
            had_any != plot.y.is_empty()
                && !plot
                    .x
                    .iter()
                    .chain(&plot.when)
                    .any(|own| words(&own.name).any(is_gone))
        });
        if plots != internal::view(scene).plots {
            draft.set("view.plots", &Plot::list_to_toml(&plots))?;
        }
        written(old, &draft)
    }
}

/// A name that is set from outside must be in use, and one in the text need not be.
fn written(old: &Draft, changed: &Draft) -> Result<Draft, SceneError> {
    old.rewritten(&internal::unchecked_text(changed)?)
}

fn formulas(scene: &Scene) -> impl Iterator<Item = (&Control, &str)> {
    let all = internal::controls(scene).iter();
    all.filter_map(|control| match &control.setting {
        Setting::Formula(text) => Some((control, &**text)),
        _ => None,
    })
}

/// The first expression that has this name in it.
pub fn user_of<'a>(name: &str, scene: &'a Scene) -> Option<&'a Control> {
    let found = formulas(scene).find(|own| words(own.1).any(|word| word == name));
    found.map(|own| own.0)
}

/// A sum without the terms that are about nothing but what is gone.
fn without_terms(sum: &str, is_gone: impl Fn(&str) -> bool, scene: &Scene) -> String {
    let (mut depth, mut starts) = (0, vec![0]);
    for (place, c) in sum.char_indices() {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        let before = sum[..place].trim_end();
        let is_exponent = before
            .strip_suffix(['e', 'E'])
            .is_some_and(|own| own.ends_with(|c: char| c.is_ascii_digit()));
        let follows_operand = !before.is_empty() && !before.ends_with(['*', '/', '^', '+', '-']);
        starts.extend(
            ("+-".contains(c) && depth == 0 && follows_operand && !is_exponent).then_some(place),
        );
    }
    starts.push(sum.len());
    let varies = |word: &str| {
        let is_defined =
            formulas(scene).any(|own| Term::of(own.0) == Some((Term::Definition, word)));
        !is_gone(word) && (is_defined || scene.names().any(|own| own == word))
    };
    let terms = starts.array_windows().map(|&[from, to]| &sum[from..to]);
    let rest: String = terms
        .filter(|own| !words(own).any(&is_gone) || words(own).any(varies))
        .collect();
    rest.trim_start_matches(['+', ' ']).trim_end().to_owned()
}

fn with_zeros(text: &str, names: &[String]) -> String {
    let replace = |piece: &str| match words(piece).find(|word| names.iter().any(|own| own == word))
    {
        Some(name) => piece.replace(name, "0"),
        None => piece.to_owned(),
    };
    text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_')
        .map(replace)
        .collect()
}
