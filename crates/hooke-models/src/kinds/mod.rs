//! The kinds of model. A new one is a folder here, and its place in `KINDS`.

mod blocks;
pub(crate) mod cloth;
mod coupled;
mod elastic;
#[cfg(test)]
mod example;
mod membrane;
mod pendulum;
mod springs;
mod string;
mod typed;

pub use self::typed::TangentEquations;
use crate::Kind;

pub static KINDS: &[&Kind] = &[
    &string::KIND,
    &membrane::KIND,
    &pendulum::KIND,
    &elastic::KIND,
    &coupled::KIND,
    &cloth::KIND,
    &springs::KIND,
    &blocks::KIND,
    &typed::ODE,
    &typed::LAGRANGIAN,
    &typed::HAMILTONIAN,
];

/// Reads the inside of a `model` table.
#[cfg(test)]
pub(crate) fn read_for_test<T>(
    keys: &str,
    read: fn(&hooke_schema::Section) -> hooke_schema::Checked<T>,
) -> T {
    let table = hooke_schema::node::Node::parse_value(&format!("{{ {keys} }}"));
    read(&hooke_schema::Section::root(&table, None)).unwrap()
}

#[cfg(test)]
fn state_at(stepper: &mut dyn hooke_ode::engine::Stepper, t: f64, end: f64) -> Vec<f64> {
    stepper
        .advance(hooke_ode::engine::StepRequest {
            until: t,
            end,
            max_steps: u64::MAX,
        })
        .unwrap();
    let mut state = vec![0.0; stepper.dimension()];
    stepper.read(t, &mut state);
    state
}

#[cfg(test)]
mod tests {
    use hooke_ode::Method;
    use hooke_ode::engine::{Settings, StepRequest};

    #[test]
    fn the_example_of_the_manual_moves_as_a_cosine() {
        let model = super::read_for_test("mass = 2, stiffness = 18", super::example::KIND.read);
        let mut state = model.start();
        let mut stepper = model.stepper(&Settings::new(Method::Dop853), 0.0, &state);
        stepper
            .advance(StepRequest {
                until: 2.0,
                end: 2.0,
                max_steps: u64::MAX,
            })
            .unwrap();
        stepper.read(2.0, &mut state);
        assert!((state[0] - 6.0_f64.cos()).abs() < 1e-8);
        assert!((model.energy(2.0, &state).total() - 9.0).abs() < 1e-7);
    }
}
