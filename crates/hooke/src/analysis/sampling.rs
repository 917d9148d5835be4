//! Reading a quantity at two even intervals throughout a run.

use hooke_ode::engine::Halt;
use hooke_schema::format::figure;

use super::AnalysisError;
use crate::{Quantity, Readout, Simulation};

/// The interval of the samples that check for aliases, as a share of the others'. It is far from
/// every simple fraction, so an alias moves.
const OTHER_INTERVAL: f64 = 0.879_385_241_571_817;

pub struct Sampler {
    pub simulation: Simulation,
    quantity: Quantity,
    start: f64,
    duration: f64,
    pub intervals: [f64; 2],
    /// For each interval.
    pub samples: [Vec<f64>; 2],
}

impl Sampler {
    /// From the simulation's present.
    pub fn new(simulation: Simulation, quantity: &Quantity, duration: f64, interval: f64) -> Self {
        Self {
            start: simulation.time(),
            simulation,
            quantity: quantity.clone(),
            duration,
            intervals: [interval, OTHER_INTERVAL * interval],
            samples: Default::default(),
        }
    }

    /// The time that it has covered.
    pub fn elapsed(&self) -> f64 {
        (self.simulation.time() - self.start).abs()
    }

    /// Takes at most one sample, in at most so many steps. Returns whether it has them all.
    pub fn advance_steps(&mut self, max_steps: u64) -> Result<bool, AnalysisError> {
        let due = [0, 1].map(|k| self.intervals[k] * self.samples[k].len() as f64);
        let next = usize::from(due[1] < due[0]);
        let t = self.start + self.simulation.scene().timing.direction * due[next];
        let halt = self.simulation.advance_steps(t, max_steps)?;
        let is_past_the_end = due[next] > self.duration + 1e-3 * self.intervals[next];
        if halt != Halt::Reached || is_past_the_end {
            return Ok(matches!(halt, Halt::Stopped | Halt::Reached));
        }
        let value = Readout::new(&self.simulation).value(&self.quantity);
        if !value.is_finite() {
            return Err(AnalysisError::Refused(format!(
                "`{:.60}` has no value at t = {} s, so it has no spectrum; choose another quantity",
                self.quantity.name,
                figure(self.simulation.time(), 6)
            )));
        }
        self.samples[next].push(value);
        Ok(false)
    }
}
