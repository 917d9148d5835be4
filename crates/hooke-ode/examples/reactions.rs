//! Stiff equations with their own Jacobian and a tolerance for each component, at chosen times.

use hooke_ode::{Method, Solver, from_array_fn, with_jacobian};

fn main() -> Result<(), hooke_ode::Error> {
    let reactions = from_array_fn(|_t, &[a, b, c]| {
        let (first, second) = (0.04 * a - 1e4 * b * c, 3e7 * b * b);
        [-first, first - second, second]
    });
    let reactions = with_jacobian(reactions, |_t, y, out| {
        for (column, slope) in [0.04, -1e4 * y[2], -1e4 * y[1]].into_iter().enumerate() {
            out.add(0, column, -slope);
            out.add(1, column, slope);
        }
        out.add(1, 1, -6e7 * y[1]);
        out.add(2, 1, 6e7 * y[1]);
    });
    let decades = (-4..=8).map(|power| 10.0_f64.powi(power));
    let solver = Solver::new(Method::Radau5)
        .rtol(1e-7)
        .atol_each(&[1e-10, 1e-16, 1e-10])
        .output_at(decades);
    for (t, y) in solver.solve(reactions, 0.0..1e8, &[1.0, 0.0, 0.0])?.iter() {
        println!("{t:8.0e} {:12.5e} {:12.5e} {:12.5e}", y[0], y[1], y[2]);
    }
    Ok(())
}
