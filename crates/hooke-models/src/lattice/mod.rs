//! The fast path of strings and membranes: a stepper for kernels that take many steps in one pass
//! of vector instructions, chosen at run time.

pub mod formula;

use formula::Formula;
use hooke_ode::engine::{
    Grid, Settings, Span, StepRequest, Stepper, StepperState, hermite, within,
};
use hooke_ode::{ErrorKind, Stats};
use serde::{Deserialize, Serialize};

use crate::passes::{self, Pass};
use crate::stepper::ModelStepper;

/// No pass crosses a multiple of this many steps. There, values below `NEGLIGIBLE` are set to zero:
/// a string that has died away would otherwise sink into subnormal numbers, which are many times
/// slower.
pub const LONGEST_PASS: usize = 1024;
const NEGLIGIBLE: f64 = 1e-200;

/// Tidies some of a pass's results, and returns whether they are within its bound.
#[inline(always)]
pub fn finish(pass: &Pass, values: &mut [f64]) -> bool {
    if (pass.first() + pass.steps as u64).is_multiple_of(LONGEST_PASS as u64) {
        for value in &mut *values {
            *value = if value.abs() < NEGLIGIBLE {
                0.0
            } else {
                *value
            };
        }
    }
    within(values, pass.bound)
}

/// Over all of `a`, in eight sums at once: the lab asks for the energy of a million beads at every
/// frame.
pub fn sum_of_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|k| sums[k] + term(a[k], b[k]));
    }
    a_rest
        .iter()
        .zip(b_rest)
        .map(|(&a, &b)| term(a, b))
        .chain(sums)
        .sum()
}

/// Beads that each move along one line.
pub trait Lattice: Send {
    /// Gives each bead in turn, with its acceleration without drag and its drag rate.
    fn visit_pulls(&self, t: f64, heights: &[f64], visit: impl FnMut(usize, [f64; 2]));
}

pub trait Kernel: Send {
    /// It divides `LONGEST_PASS`.
    fn longest_pass(&self) -> usize;

    fn set_step(&mut self, h: f64);

    /// Returns whether the results are within the pass's bound.
    fn run(&mut self, pass: &Pass, from: &[f64], to: &mut [f64]) -> bool;
}

#[derive(Clone, Serialize, Deserialize)]
struct State {
    grid: Grid,
    current: Vec<f64>,
    /// Before the last pass, or a failed one's results.
    previous: Vec<f64>,
    /// How long before their heights the stored velocities stand: half a step if staggered, else 0.
    lag: f64,
    stats: Stats,
    /// Verlet needs the acceleration once more after each reset than its steps do.
    owes_evaluation: bool,
}

pub struct Fused<L> {
    lattice: L,
    formula: Formula,
    kernel: Box<dyn Kernel>,
    /// The step that the kernel is set to.
    step: f64,
    is_curved: bool,
    bound: f64,
    state: State,
}

/// A bead's velocity and acceleration at the time of its height, from its stored velocity.
#[inline(always)]
fn motion(stored: f64, lag: f64, [pull, drag]: [f64; 2]) -> [f64; 2] {
    let v = if lag == 0.0 {
        stored
    } else {
        (stored + lag * pull) / (1.0 + lag * drag)
    };
    [v, pull - drag * v]
}

impl<L: Lattice> Fused<L> {
    pub fn new(
        lattice: L,
        (kernel, formula): (Box<dyn Kernel>, Formula),
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Self {
        let state = State {
            grid: Grid::new(t, settings.direction() * settings.dt),
            current: y.to_vec(),
            previous: vec![0.0; y.len()],
            lag: 0.0,
            stats: Stats::default(),
            owes_evaluation: true,
        };
        Self {
            lattice,
            formula,
            kernel,
            step: f64::NAN,
            is_curved: settings.method.order() > 1,
            bound: settings.bound,
            state,
        }
    }

    fn prepare(&mut self, h: f64) {
        if self.step != h {
            self.step = h;
            self.kernel.set_step(h);
        }
        // A checkpoint from a machine with other vectors may have the other formula's lag.
        let lag = match self.formula {
            Formula::Staggered => h / 2.0,
            _ => 0.0,
        };
        if self.state.lag != lag {
            let (t, old) = (self.span().end, std::mem::replace(&mut self.state.lag, lag));
            let (y, v) = self
                .state
                .current
                .split_at_mut(self.state.previous.len() / 2);
            self.lattice.visit_pulls(t, y, |bead, pull| {
                let [now, a] = motion(v[bead], old, pull);
                v[bead] = now - lag * a;
            });
        }
        if std::mem::take(&mut self.state.owes_evaluation)
            && matches!(self.formula, Formula::Verlet | Formula::Staggered)
        {
            self.state.stats.evaluations += 1;
        }
    }
}

impl<L: Lattice> Stepper for Fused<L> {
    fn dimension(&self) -> usize {
        self.state.current.len()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        self.state.current.copy_from_slice(y);
        self.state.grid.reset(t);
        (self.state.lag, self.state.owes_evaluation) = (0.0, true);
    }

    fn advance(&mut self, mut request: StepRequest) -> Result<(), ErrorKind> {
        while let Some(batch) = self.state.grid.plan(request) {
            self.prepare(batch.dt);
            let done = passes::run(
                batch,
                request,
                self.kernel.longest_pass() as u64,
                self.bound,
                |pass| {
                    let is_good =
                        self.kernel
                            .run(pass, &self.state.current, &mut self.state.previous);
                    if is_good {
                        std::mem::swap(&mut self.state.current, &mut self.state.previous);
                    }
                    is_good
                },
            );
            self.state.grid.commit(&batch, done, &mut request);
            self.state.stats.steps += done;
            self.state.stats.evaluations += done * self.formula.evaluations();
            if done < batch.count {
                return Err(ErrorKind::Diverged);
            }
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.state.grid.span()
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        let (span, lag, beads) = (self.span(), self.state.lag, out.len() / 2);
        let (y1, stored1) = self.state.current.split_at(beads);
        if t == span.end {
            out.copy_from_slice(&self.state.current);
            if lag != 0.0 {
                self.lattice.visit_pulls(t, y1, |bead, pull| {
                    out[beads + bead] = motion(stored1[bead], lag, pull)[0];
                });
            }
            return;
        }
        let (h, (y0, stored0)) = (span.length(), self.state.previous.split_at(beads));
        let theta = (t - span.start) / h;
        if !self.is_curved {
            return passes::blend(&self.state.previous, &self.state.current, theta, out);
        }
        // The motion at the step's start waits in the place of the results.
        let (y, v) = out.split_at_mut(beads);
        self.lattice.visit_pulls(span.start, y0, |bead, pull| {
            [y[bead], v[bead]] = motion(stored0[bead], lag, pull);
        });
        self.lattice.visit_pulls(span.end, y1, |bead, pull| {
            let ([v0, a0], [v1, a1]) = ([y[bead], v[bead]], motion(stored1[bead], lag, pull));
            y[bead] = hermite(theta, h, [y0[bead], y1[bead]], [v0, v1]);
            v[bead] = hermite(theta, h, [v0, v1], [a0, a1]);
        });
    }

    fn stats(&self) -> Stats {
        self.state.stats
    }

    fn save(&self) -> StepperState {
        StepperState::new(&self.state)
    }

    fn restore(&mut self, saved: &StepperState) {
        self.state = saved.get();
    }
}

impl<L: Lattice> ModelStepper for Fused<L> {}
