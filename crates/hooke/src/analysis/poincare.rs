//! A Poincaré section: the state each time that a condition crosses zero.

use std::f64::consts::{PI, TAU};

use hooke_ode::engine::{Crossing, Halt};

use super::AnalysisError;
use crate::quantity::Quantity;
use crate::scene::event::Event;
use crate::{Failure, Readout, Simulation};

/// The quantities are read at each of the first so many steps.
const STEPS_FOR_RANGES: u64 = 2000;

/// Two quantities at each moment when a third rises through zero. Angles are wrapped to ±π.
///
/// ```
/// use hooke::{Poincare, Scene, Simulation};
///
/// let simulation = Simulation::new(&Scene::open("double-pendulum")?);
/// let mut section = Poincare::new(&simulation, "theta0", ["theta1", "omega1"])?;
/// section.advance_to(100.0)?;
/// assert!(section.points().len() > 20);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Poincare {
    simulation: Simulation,
    axes: [Quantity; 2],
    points: Vec<[f64; 2]>,
    /// The least and the greatest of each quantity, wherever it was read.
    pub(crate) ranges: [[f64; 2]; 2],
}

impl Poincare {
    /// It starts from the simulation's present, and runs on past the scene's end. Each quantity is
    /// a name from the results, or an expression of them.
    ///
    /// # Errors
    ///
    /// If a quantity is wrong, or `when` uses more than the state, the parameters and `t`.
    pub fn new(
        simulation: &Simulation,
        when: &str,
        axes: [&str; 2],
    ) -> Result<Self, AnalysisError> {
        let quantity = |text| simulation.scene().quantity(text);
        Self::with_crossing(
            simulation,
            &quantity(when)?,
            Crossing::Rising,
            [quantity(axes[0])?, quantity(axes[1])?],
        )
    }

    /// As [`new`](Self::new), with a choice of the crossings that count.
    ///
    /// # Errors
    ///
    /// If `when` uses more than the state, the parameters and `t`.
    pub fn with_crossing(
        simulation: &Simulation,
        when: &Quantity,
        crossing: Crossing,
        axes: [Quantity; 2],
    ) -> Result<Self, AnalysisError> {
        let refuse = || {
            AnalysisError::Refused(
                "a section's condition can use only the state, the parameters and t".to_owned(),
            )
        };
        let (event, mut scene) = (
            Event::passive(
                &when.name,
                when.of_state().ok_or_else(refuse)?.clone(),
                crossing,
            ),
            simulation.scene().clone(),
        );
        scene.events = scene.events.iter().cloned().chain([event]).collect();
        Ok(Self {
            simulation: simulation.fork_under(scene),
            axes,
            points: Vec::new(),
            ranges: [[f64::INFINITY, f64::NEG_INFINITY]; 2],
        })
    }

    /// Runs on to the time `t`, or to a stopping event.
    ///
    /// # Errors
    ///
    /// If the simulation fails.
    pub fn advance_to(&mut self, t: f64) -> Result<(), Failure> {
        while !self.advance_steps(t, u64::MAX)? {}
        Ok(())
    }

    /// Finds at most one point, in at most so many steps. Returns whether there is nothing left to
    /// do.
    ///
    /// # Errors
    ///
    /// If the simulation fails.
    pub fn advance_steps(&mut self, until: f64, max_steps: u64) -> Result<bool, Failure> {
        let is_young = self.simulation.stats().steps < STEPS_FOR_RANGES;
        let steps = if is_young {
            max_steps.min(1)
        } else {
            max_steps
        };
        let halt = self.simulation.advance_unread(until, steps)?;
        let own_event = self.simulation.scene().events.len() - 1;
        let is_point = halt == Halt::Event && self.simulation.fired().contains(&own_event);
        if is_point || is_young {
            self.simulation.refresh();
            let readout = Readout::new(&self.simulation);
            let point = self
                .axes
                .each_ref()
                .map(|axis| match (axis.unit, readout.value(axis)) {
                    ("rad", angle) => (angle + PI).rem_euclid(TAU) - PI,
                    (_, value) => value,
                });
            for ([low, high], value) in self.ranges.iter_mut().zip(point) {
                (*low, *high) = (low.min(value), high.max(value));
            }
            self.points.extend(is_point.then_some(point));
        }
        Ok(matches!(halt, Halt::Reached | Halt::Stopped))
    }

    /// Those found so far, in order.
    pub fn points(&self) -> &[[f64; 2]] {
        &self.points
    }
}
