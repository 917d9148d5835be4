//! Reading a quantity at even intervals throughout a run.

use hooke_ode::engine::Halt;
use hooke_schema::format::figure;
use web_time::Instant;

use super::AnalysisError;
use crate::pacer::Pacer;
use crate::{Observer, Quantity, Readout, Scene, Simulation};

pub struct Sampled {
    /// For each interval.
    pub samples: [Vec<f64>; 2],
    /// At its end.
    pub simulation: Simulation,
}

/// At two intervals in one run. None if the work was cancelled.
pub fn sample(
    scene: &Scene,
    quantity: &Quantity,
    intervals: [f64; 2],
    observer: &dyn Observer,
) -> Result<Option<Sampled>, AnalysisError> {
    let (mut simulation, timing) = (Simulation::new(scene), &scene.timing);
    let (mut samples, mut pacer) = ([Vec::new(), Vec::new()], Pacer::new(0.05));
    while !observer.is_cancelled() {
        let due = [0, 1].map(|k| intervals[k] * samples[k].len() as f64);
        let next = usize::from(due[1] < due[0]);
        let (started, steps) = (Instant::now(), simulation.stats().steps);
        let halt =
            simulation.advance_steps(timing.start + timing.direction * due[next], pacer.steps())?;
        pacer.record(
            simulation.stats().steps - steps,
            started.elapsed().as_secs_f64(),
        );
        if halt == Halt::Stopped
            || (halt == Halt::Reached && due[next] > timing.duration + 1e-3 * intervals[next])
        {
            return Ok(Some(Sampled {
                samples,
                simulation,
            }));
        } else if halt != Halt::Reached {
            continue;
        }
        let value = Readout::new(&simulation).value(quantity);
        if !value.is_finite() {
            return Err(AnalysisError::Refused(format!(
                "`{:.60}` has no value at t = {} s, so it has no spectrum; choose another quantity",
                quantity.name,
                figure(simulation.time(), 6)
            )));
        }
        samples[next].push(value);
        observer.report(due[next] / timing.duration);
    }
    Ok(None)
}
