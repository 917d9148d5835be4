//! A closure, solved and read at any time.

use hooke_ode::{Method, Solver, from_array_fn};

fn main() -> Result<(), hooke_ode::Error> {
    let lorenz =
        from_array_fn(|_t, &[x, y, z]| [10.0 * (y - x), x * (28.0 - z) - y, x * y - 8.0 / 3.0 * z]);
    let solution =
        Solver::new(Method::Dop853)
            .rtol(1e-10)
            .solve(lorenz, 0.0..20.0, &[1.0, 1.0, 20.0])?;
    println!(
        "at t = 12.5: {:?}, in {} steps",
        solution.at(12.5),
        solution.stats().steps
    );
    Ok(())
}
