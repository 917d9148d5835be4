//! Constraints, contacts and rigid links, against closed forms and other models.

mod constraints;
mod contacts;
mod rigid_links;
mod scenes;

use hooke::{Draft, Method, Readout, Scene, Simulation};

const FALLING: &str = "kind = 'lagrangian', lagrangian = '(x_dot^2 + y_dot^2)/2 - 9.81*y'";
const ROD: &str = "start = { x = 1, y = 0 }, constraints.rod = 'hypot(x, y) - 1'";

fn read<const N: usize>(simulation: &Simulation, quantities: [&str; N]) -> [f64; N] {
    quantities
        .map(|text| Readout::new(simulation).value(&simulation.scene().quantity(text).unwrap()))
}

fn built_in(name: &str, settings: &[(&str, &str)]) -> Scene {
    let mut draft = Draft::open(name).unwrap();
    settings
        .iter()
        .for_each(|(key, value)| draft.set(key, value).unwrap());
    draft.check().unwrap()
}

fn solvers() -> impl Iterator<Item = (String, f64)> {
    let methods = Method::ALL.iter().filter(|method| method.order() > 1);
    methods.map(|method| match method.is_adaptive() {
        true => (format!("{{ method = '{method}' }}"), 1e-6),
        false => (format!("{{ method = '{method}', dt = 1e-3 }}"), 1e-3),
    })
}
