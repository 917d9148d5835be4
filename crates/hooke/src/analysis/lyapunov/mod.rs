//! Lyapunov exponents, by Benettin's method: the mean rates at which small offsets from a motion
//! grow. An offset is followed by a twin that runs close by, or by the tangent equations.

mod growth;

use hooke_models::TangentEquations;
use hooke_ode::engine::{Halt, Settings, StepperState};
use hooke_schema::format::figure;
use web_time::Instant;

pub use self::growth::Growth;
use self::growth::Rules;
use super::AnalysisError;
use super::linear::Equations;
use super::scales::Scales;
use crate::pacer::Pacer;
use crate::simulation::SimulationState;
use crate::{Failure, Observer, Scene, Simulation, memory};

/// A tolerance that leaves four digits of a twin's separation.
const TIGHTEST_NEEDED: f64 = 1e-11;
/// An exponent within so many of its uncertainties may be zero.
const SIGNIFICANT: f64 = 3.0;
const MOST_EXPONENTS: usize = 1000;

/// An estimate of how quickly neighbouring motions part. It sharpens as it is advanced.
///
/// ```
/// use hooke::{Lyapunov, Scene, Simulation};
///
/// let mut lyapunov = Lyapunov::new(&Simulation::new(&Scene::open("lorenz")?))?;
/// lyapunov.advance_to(1000.0)?;
/// assert!((lyapunov.exponent().unwrap() - 0.906).abs() < 0.05);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Lyapunov {
    /// The motion and then its twins; or else the tangent equations alone, in one interval.
    runs: Vec<Simulation>,
    growth: Growth,
}

/// The scene with the tangent equations for its model, if they can serve its run from this start.
/// A fixed step has twins, which measure the method's own map.
pub fn with_tangents(scene: &Scene, start: &[f64], equations: &TangentEquations) -> Option<Scene> {
    let member = scene.as_member(start)?;
    let (mut own, rtol) = (scene.clone(), scene.settings.rtol);
    (own.model, own.measuring) = (equations.around(&scene.model)?, Default::default());
    own.settings = Settings {
        rtol: if rtol > 0.0 { rtol } else { TIGHTEST_NEEDED },
        atol: Vec::new(),
        ..own.settings
    };
    let reason =
        (own.model.facts()).unsupported_reason(scene.method(), own.model.layout().dimension());
    (scene.method().is_adaptive() && member.equations.admits(&member) && reason.is_none())
        .then_some(own)
}

impl Lyapunov {
    /// For the largest exponent. It starts from the simulation's present, and runs on past the
    /// scene's end.
    ///
    /// # Errors
    ///
    /// If the motion has jumps: friction that sticks, contact, tearing, or an event that sets the
    /// state.
    pub fn new(simulation: &Simulation) -> Result<Self, AnalysisError> {
        check_smoothness(simulation.scene())?;
        Ok(Self::by_twins(simulation, 1))
    }

    /// As [`new`](Self::new), for so many of the largest exponents.
    ///
    /// # Errors
    ///
    /// As for `new`, and if the motion has fewer.
    pub fn with_count(simulation: &Simulation, count: usize) -> Result<Self, AnalysisError> {
        let (scene, start) = (simulation.scene(), (simulation.time(), simulation.state()));
        check_smoothness(scene)?;
        let freedom = Equations::new(simulation).map_or(start.1.len(), |own| own.freedom());
        let (most, bytes) = (freedom.min(MOST_EXPONENTS), scene.general_need().bytes);
        if !(1..=most).contains(&count) {
            return Err(AnalysisError::Refused(format!(
                "the count of exponents must be from 1 to {most}, since this motion has {freedom} \
                 free directions, and at most {MOST_EXPONENTS} can be followed"
            )));
        } else if let Some(lack) = memory::lack(bytes.saturating_mul(count + 1)) {
            return Err(AnalysisError::Refused(format!(
                "{count} exponents need {lack}; ask for fewer"
            )));
        }
        let growth = || {
            Growth::new(
                scene,
                start,
                Scales::new(simulation),
                Rules::OF_TANGENTS,
                count,
            )
        };
        let linear = Self::by_tangents(simulation, count, growth);
        Ok(linear.unwrap_or_else(|| Self::by_twins(simulation, count)))
    }

    /// For a smooth scene's measure, from its start.
    pub(crate) fn of_measure(simulation: &Simulation) -> Self {
        let growth = || Growth::of_measure(simulation.scene(), simulation.state());
        Self::by_tangents(simulation, 1, growth).unwrap_or_else(|| Self::by_twins(simulation, 1))
    }

    fn by_tangents(
        simulation: &Simulation,
        count: usize,
        growth: impl FnOnce() -> Growth,
    ) -> Option<Self> {
        let (scene, t) = (simulation.scene(), simulation.time());
        let equations = TangentEquations::new(&*scene.model, count)?;
        let (scene, growth) = (
            with_tangents(scene, simulation.state(), &equations)?,
            growth(),
        );
        Some(Self {
            runs: vec![Simulation::resume(scene, t, growth.joined_state(), t)],
            growth,
        })
    }

    fn by_twins(simulation: &Simulation, count: usize) -> Self {
        let (mut scene, scales) = (simulation.scene().clone(), Scales::new(simulation));
        // `rtol` counts from the origin, which may lie far outside the range.
        let needed = (TIGHTEST_NEEDED * (100.0 * scales.least_share()).min(1.0)).max(1e-14);
        let given = Some(scene.settings.rtol).filter(|&rtol| rtol > 0.0);
        (scene.settings.rtol, scene.settings.atol) =
            (given.map_or(needed, |rtol| rtol.min(needed)), Vec::new());
        let start = (simulation.time(), simulation.state());
        let mut lyapunov = Self {
            growth: Growth::new(&scene, start, scales, Rules::OF_TWINS, count),
            runs: (0..=count)
                .map(|_| simulation.fork_under(scene.clone()))
                .collect(),
        };
        lyapunov.place_twins();
        lyapunov
    }

    pub(crate) fn save(&self) -> StepperState {
        let runs: Vec<_> = self.runs.iter().map(Simulation::save_state).collect();
        StepperState::new((runs, &self.growth))
    }

    /// It must have been made as the saved one was.
    pub(crate) fn restore(&mut self, saved: &StepperState) {
        let runs: Vec<SimulationState>;
        (runs, self.growth) = saved.get();
        for (run, state) in self.runs.iter_mut().zip(runs) {
            run.restore_state(state);
        }
    }

    /// All start afresh, so that they keep taking the same steps.
    fn place_twins(&mut self) {
        let Growth { base, offsets, .. } = &mut self.growth;
        self.runs[0].restart();
        for (twin, offset) in self.runs[1..].iter_mut().zip(offsets) {
            twin.edit(|state| {
                for ((twin, base), offset) in state.iter_mut().zip(&*base).zip(offset) {
                    *twin = base + *offset;
                    *offset = *twin - base;
                }
            });
        }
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

    /// Runs on to its scene's end, or to a stopping event. It then has an exponent.
    ///
    /// # Errors
    ///
    /// If the simulation fails or stops at once, or the observer cancels it.
    pub fn finish(&mut self, observer: &dyn Observer) -> Result<(), AnalysisError> {
        let (timing, mut pacer) = (self.runs[0].scene().timing.clone(), Pacer::new(0.05));
        loop {
            // A call may end early, at the end of an interval, so its steps are not let grow
            // without limit.
            let (started, steps) = (Instant::now(), pacer.steps().min(4096));
            if self.advance_steps(timing.end(), steps)? {
                let why = "an event stopped the run before anything was measured";
                return (self.exponent().map(drop)).ok_or(AnalysisError::NotFound(why.to_owned()));
            } else if observer.is_cancelled() {
                return Err(AnalysisError::Cancelled);
            }
            pacer.record(steps, started.elapsed().as_secs_f64());
            observer.report(self.elapsed() / timing.duration);
        }
    }

    /// A slice of the work toward a time, in at most so many steps. Returns whether there is
    /// nothing left to do.
    ///
    /// # Errors
    ///
    /// If the simulation fails.
    pub fn advance_steps(&mut self, until: f64, max_steps: u64) -> Result<bool, Failure> {
        let Some(target) = self.growth.target(until).filter(|_| !self.is_stopped()) else {
            return Ok(true);
        };
        // An interval is a run of its own, as it is in a lane.
        if let [linear] = &mut self.runs[..]
            && linear.end() != target
        {
            let (scene, state) = (linear.scene().clone(), self.growth.joined_state());
            *linear = Simulation::resume(scene, self.growth.since, state, target);
        }
        for simulation in &mut self.runs {
            match simulation.advance_unread(target, max_steps)? {
                Halt::Reached => simulation.refresh(),
                Halt::Stopped => return Ok(true),
                _ => return Ok(false),
            }
        }
        let base = self.runs[0].state();
        if self.runs.len() == 1 {
            self.growth.end_joined_interval(target, base);
        } else {
            let offset = |twin: &Simulation| {
                let pairs = twin.state().iter().zip(base);
                pairs.map(|(twin, base)| twin - base).collect()
            };
            (self.growth).end_interval(target, base, self.runs[1..].iter().map(offset).collect());
            self.place_twins();
        }
        Ok(target == until)
    }

    /// The largest, in 1/s, once any time has passed. Above zero, the motion is chaotic; that of a
    /// regular one tends to zero as ln t/t. The first tenth of the time is left out.
    pub fn exponent(&self) -> Option<f64> {
        self.growth.exponent(self.largest())
    }

    pub(crate) fn exponent_after(&self, after: f64) -> f64 {
        self.growth.exponent_after(after)
    }

    /// The offsets, from that of the largest exponent down.
    fn order(&self) -> Vec<usize> {
        let exponent = |index: usize| self.growth.exponent(index).unwrap_or(0.0);
        let mut order: Vec<usize> = (0..self.growth.offsets.len()).collect();
        order.sort_by(|&a, &b| exponent(b).total_cmp(&exponent(a)));
        order
    }

    fn largest(&self) -> usize {
        self.order()[0]
    }

    /// Each exponent with its uncertainty, the largest first, once any time has passed.
    pub fn exponents(&self) -> Vec<(f64, Option<f64>)> {
        let of = |index| Some((self.growth.exponent(index)?, self.growth.uncertainty(index)));
        self.order().into_iter().filter_map(of).collect()
    }

    /// The exponent's standard error, from the scatter among nine stretches of the time, and from
    /// the drift that a motion has without any chaos.
    pub fn uncertainty(&self) -> Option<f64> {
        self.growth.uncertainty(self.largest())
    }

    /// Why the exponent may not be trusted.
    pub fn warnings(&self) -> Vec<String> {
        let of_stop = self.is_stopped().then(|| {
            format!(
                "an event stopped the run after {} s, and the exponent is of that time alone.",
                figure(self.elapsed(), 3)
            )
        });
        let of_speed = (!self.growth.is_resolved()).then(|| {
            "some offsets shrink too fast to be followed, as in stiff or sliding motion, so the \
             last exponents are far more negative than shown. Ask for fewer, or set a shorter \
             solver.dt."
                .to_owned()
        });
        let all = [self.runs[0].energy_warning(), of_stop, of_speed];
        all.into_iter().flatten().collect()
    }

    /// What a user may not expect.
    pub fn notes(&self) -> Vec<String> {
        let note = "over this time the exponent cannot be told from zero; if the motion may be \
                    chaotic, lengthen run.duration";
        Vec::from_iter((!self.is_stopped() && !self.is_significant()).then(|| note.to_owned()))
    }

    /// Whether the exponent is far enough from zero, beside its uncertainty, to have a sign.
    pub fn is_significant(&self) -> bool {
        let both = self.exponent().zip(self.uncertainty());
        both.is_some_and(|(exponent, error)| exponent.abs() > SIGNIFICANT * error)
    }

    /// Whether an event has stopped it.
    pub fn is_stopped(&self) -> bool {
        self.runs.iter().any(Simulation::is_stopped)
    }

    /// The time that it has run for.
    pub fn elapsed(&self) -> f64 {
        self.growth.elapsed()
    }

    /// The estimate against the time elapsed, without the wild first fiftieth.
    pub fn points(&self) -> impl Iterator<Item = [f64; 2]> {
        self.growth.points(self.largest())
    }

    /// As `points`, for each exponent.
    pub(crate) fn curves(&self) -> impl Iterator<Item = Vec<[f64; 2]>> {
        (self.order().into_iter()).map(|index| self.growth.points(index).collect())
    }
}

fn check_smoothness(scene: &Scene) -> Result<(), AnalysisError> {
    scene.discontinuity().map_or(Ok(()), |why| {
        Err(AnalysisError::Refused(format!(
            "a Lyapunov exponent needs a smooth motion, and in this one {why}"
        )))
    })
}
