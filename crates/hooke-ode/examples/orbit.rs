//! A type of one's own, under a method named on the command line, with an event at each perihelion.

use hooke_ode::{Event, Method, SecondOrder, Solver};

struct Planet {
    attraction: f64,
}

impl SecondOrder for Planet {
    fn acceleration(&self, _t: f64, q: &[f64], _v: &[f64], out: &mut [f64]) {
        let pull = -self.attraction / q[0].hypot(q[1]).powi(3);
        out.copy_from_slice(&[pull * q[0], pull * q[1]]);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let method: Method = std::env::args()
        .nth(1)
        .as_deref()
        .unwrap_or("yoshida4")
        .parse()?;
    let perihelion = Event::new(|_t, y| y[0] * y[2] + y[1] * y[3]).rising();
    let solver = Solver::new(method).dt(0.001).event(perihelion);
    let solution = solver.solve(Planet { attraction: 1.0 }, 0.0..20.0, &[1.0, 0.0, 0.0, 0.7])?;
    for firing in solution.events() {
        println!(
            "perihelion at t = {:.6}, {:.6} from the sun",
            firing.time,
            firing.state[0].hypot(firing.state[1])
        );
    }
    Ok(())
}
