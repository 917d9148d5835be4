//! Measures, ensembles, exponents, modes, fits, searches and orbits, against closed forms.

mod exponents;
mod firings;
mod fits;
mod measures;
mod members;
mod modes;
mod orbits;
mod searches;

use hooke::{Draft, Ensemble, Outcome};

/// From the inside of its `model` table, and the rest of its text.
fn draft(model: &str, rest: &str) -> Draft {
    Draft::parse(&format!("model = {{ {model} }}\n{rest}")).unwrap()
}

fn outcomes(ensemble: &Ensemble) -> Vec<Outcome> {
    let mut all = Vec::new();
    let keep = |outcome: &Outcome| -> Result<(), ()> {
        all.push(outcome.clone());
        Ok(())
    };
    ensemble.sweep(0..ensemble.count(), keep).unwrap();
    all
}

const LORENZ: &str = "kind = 'ode', parameters = { s = 10, r = 28, b = '8/3' }, \
                      start = { x = 1, y = 1, z = 20 }, \
                      rates = { x = 's*(y - x)', y = 'x*(r - z) - y', z = 'x*y - b*z' }";
