use hooke::{Lyapunov, Run, Simulation};

use super::{LORENZ, draft};
use crate::assert_close;

fn spectrum(model: &str, rest: &str, count: usize) -> Vec<f64> {
    let scene = draft(model, rest).check().unwrap();
    let mut lyapunov = Lyapunov::with_count(&Simulation::new(&scene), count).unwrap();
    lyapunov.advance_to(scene.end_time()).unwrap();
    assert_eq!(lyapunov.warnings(), [""; 0]);
    lyapunov.exponents().iter().map(|own| own.0).collect()
}

#[test]
fn lorenzs_exponents_sum_to_its_divergence_by_tangents_and_by_twins() {
    for solver in ["", "solver = { method = 'rk4', dt = 0.002 }"] {
        let found = spectrum(LORENZ, &format!("run.duration = 300\n{solver}"), 3);
        assert_close(&found, [0.9056, 0.0, -14.5723], 0.05);
        assert_close(&[found.iter().sum()], [-41.0 / 3.0], 1e-3);
    }
}

#[test]
fn a_linear_systems_exponents_are_its_rates_in_any_units() {
    let model = "kind = 'ode', start = { x = 1e-9, y = 1e6, z = 0 }, \
                 rates = { x = '-x/2 + 1e-15*y', y = '-3*y', z = '1e9*x - 20*z' }";
    assert_close(
        &spectrum(model, "run.duration = 50", 3),
        [-0.5, -3.0, -20.0],
        1e-3,
    );
}

#[test]
fn a_pendulums_exponents_come_in_pairs_and_a_constraint_adds_none() {
    let found = spectrum(
        "kind = 'pendulum', angles = [2, 2.5]",
        "run.duration = 200",
        4,
    );
    assert!(found[0] > 0.8);
    assert_close(&[found[0] + found[3], found[1], found[2]], [0.0; 3], 0.06);
    let rod = "kind = 'lagrangian', start = { x = 0.6, y = -0.8 }, constraints.rod = 'x^2 + y^2 - 1', \
               lagrangian = '(x_dot^2 + y_dot^2)/2 - 10*y', forces = { x = '-x_dot', y = '-y_dot' }";
    assert_close(&spectrum(rod, "run.duration = 60", 2), [-0.5; 2], 0.05);
    let simulation = Simulation::new(&draft(rod, "").check().unwrap());
    let refusal = Lyapunov::with_count(&simulation, 3).err().unwrap();
    assert!(refusal.to_string().contains("from 1 to 2"), "{refusal}");
}

#[test]
fn the_measure_counts_from_its_time() {
    // The rate is −1 until t = 5, and then −3.
    let model = "kind = 'ode', start.x = 1, rates.x = '-(2 + tanh(20*(t - 5)))*x'";
    let rest = "measure = [{ name = 'all', kind = 'lyapunov' }, \
                { name = 'late', kind = 'lyapunov', after = 7 }]";
    let mut run = Run::new(&draft(model, rest).check().unwrap());
    run.finish();
    let found = run.simulation().measured();
    assert_close(&found[..1], [-19.0 / 9.0], 0.04);
    assert_close(&found[1..], [-3.0], 1e-7);
}
