//! The explicit methods with a fixed step: Runge-Kutta's, and the splittings.

use super::States;
use super::fixed::FixedMethod;
use crate::formula::{
    RungeKutta, SCALAR, Splitting, SplittingStep, Step, Summation, Tableau, Trial,
};
use crate::{Drag, ErrorKind, SecondOrder, System};

pub(super) struct Explicit {
    formula: RungeKutta,
    slopes: Vec<f64>,
}

impl Explicit {
    pub fn new(tableau: &Tableau, n: usize) -> Self {
        Self {
            formula: RungeKutta::new(tableau),
            slopes: vec![0.0; tableau.weights.len() * n],
        }
    }
}

/// Takes the stages after the first: in the system's own kernel if it has one, and else with this
/// summation.
#[inline(always)]
pub(super) fn take_trial(system: &impl System, summation: Summation, trial: Trial) {
    let Trial {
        formula,
        step,
        y,
        slopes,
        end,
    } = trial;
    let is_taken = match system.as_second_order() {
        Some(system) => system.take_stages(Trial {
            formula,
            step,
            y,
            slopes,
            end,
        }),
        None => false,
    };
    if !is_taken {
        formula.step(
            (SCALAR, summation),
            &step,
            y,
            slopes,
            end,
            #[inline(always)]
            |t, y, out| system.derivative(t, y, out),
        );
    }
}

impl FixedMethod for Explicit {
    type State = ();

    #[inline(always)]
    fn step<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: Step,
    ) -> Result<(), ErrorKind> {
        let n = states.dimension(system);
        let (y, end) = (&states.current[..n], &mut states.trial[..n]);
        system.derivative(step.start, y, &mut self.slopes[..n]);
        let trial = Trial {
            formula: &self.formula,
            step,
            y,
            slopes: &mut self.slopes,
            end,
        };
        take_trial(system, Summation::ScaledWeights, trial);
        states.stats.evaluations += self.formula.stages() as u64;
        Ok(())
    }

    fn reset(&mut self, _system: &dyn System) {}

    fn save(&self) {}

    fn restore(&mut self, (): &()) {}
}

/// A reset asks the system for its drag.
pub(super) fn splitting(form: Splitting, n: usize) -> SplittingStep<f64> {
    SplittingStep::new(SCALAR, form, Drag::General, vec![0.0; n / 2])
}

impl FixedMethod for SplittingStep<f64> {
    /// The last kick's acceleration, and whether there has been none.
    type State = (Vec<f64>, bool);

    #[inline(always)]
    fn step<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: Step,
    ) -> Result<(), ErrorKind> {
        let (n, system) = (states.dimension(system), second_order(system));
        states.trial[..n].copy_from_slice(&states.current[..n]);
        if let Some(outcome) =
            system.take_constrained_step(step.start, step.h, &mut states.trial[..n])
        {
            return outcome.map(|evaluations| states.stats.evaluations += evaluations);
        }
        let kicks = self.step(
            (SCALAR, 1),
            &step,
            &mut states.trial[..n],
            #[inline(always)]
            |t, q, v, out| system.acceleration(t, q, v, out),
        );
        states.stats.evaluations += kicks.evaluations;
        match (kicks.failed, kicks.diverged) {
            (0, _) => Ok(()),
            (_, 0) => Err(ErrorKind::NoConvergence),
            _ => Err(ErrorKind::Diverged),
        }
    }

    fn reset(&mut self, system: &dyn System) {
        self.drag_rates.fill(0.0);
        self.drag = second_order(system).drag(&mut self.drag_rates);
        self.restart(SCALAR, 1);
    }

    fn save(&self) -> Self::State {
        (self.acceleration.clone(), self.unstarted != 0)
    }

    fn restore(&mut self, (acceleration, is_unstarted): &Self::State) {
        self.acceleration.copy_from_slice(acceleration);
        self.unstarted = u64::from(*is_unstarted);
    }
}

#[inline(always)]
fn second_order(system: &(impl System + ?Sized)) -> &dyn SecondOrder {
    system
        .as_second_order()
        .expect("a geometric method is only ever given a second-order system")
}
