//! How the end of a run depends on its start: the matrix ∂(last state)/∂(first state), whose
//! eigenvalues over a period are Floquet's multipliers.

use hooke_eigen::{c64, eigenpairs};
use hooke_models::TangentEquations;
use hooke_ode::engine::{Halt, StepperState};
use serde::{Deserialize, Serialize};

use super::linear::{largest, plus};
use super::lyapunov::with_tangents;
use super::scales::Scales;
use crate::{Failure, Scene, Simulation};

/// With a larger state, tangent equations take longer to derive than differences take to run.
const MOST_FOR_TANGENTS: usize = 32;
/// A difference's step, as a share of a component's range, and the tolerance of its runs. Each
/// leaves an error of about 1e-8.
const NUDGE: f64 = 2e-5;
const TOLERANCE: f64 = 1e-13;
/// A difference that grows past this share of the ranges is not linear, and is taken again.
const WIDEST: f64 = 2e-3;
const MOST_RETRIES: u32 = 3;
/// The end has no slope if the two sides of a difference disagree by this share of it, or if one
/// takes so many times the steps of the run itself, as beside bodies that touch.
const KINK: f64 = 0.2;
const MORE_STEPS: u64 = 30;
/// A largest modulus so near to 1 is given as 1, so that a stable region is level.
const NEUTRAL: f64 = 1e-6;

/// The slopes of a run's end.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Monodromy {
    /// The components that are not pinned.
    pub free: Vec<usize>,
    /// The change of the whole end with each free component of the start.
    pub columns: Vec<Vec<f64>>,
}

impl Monodromy {
    fn new(scene: &Scene) -> Self {
        let (all, smooth) = (
            0..scene.model.layout().dimension(),
            scene.model.extensions().smooth,
        );
        Self {
            free: all
                .filter(|&i| smooth.is_none_or(|own| !own.is_pinned(i)))
                .collect(),
            ..Self::default()
        }
    }

    /// That of a run of no length.
    pub fn identity(scene: &Scene) -> Self {
        let (own, count) = (Self::new(scene), scene.model.layout().dimension());
        let column = |&j: &usize| (0..count).map(|i| f64::from(i == j)).collect();
        Self {
            columns: own.free.iter().map(column).collect(),
            ..own
        }
    }

    /// The largest modulus first, and of a pair the upper one. None if a slope is not finite.
    pub fn multipliers(&self) -> Option<Vec<c64>> {
        let entry = |row: usize, column: usize| self.columns[column][self.free[row]].into();
        let pairs = eigenpairs(self.free.len(), entry)?;
        let mut all: Vec<c64> = pairs.into_iter().map(|pair| pair.value).collect();
        // The matrix is real, so each lies on the real axis or has a mirror image.
        for (index, own) in all.clone().into_iter().enumerate() {
            let gap = |other: &usize| (all[*other] - own.conj()).norm();
            let nearest = (0..all.len()).min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
            all[index] = (own + all[nearest].conj()) / 2.0;
            all[nearest] = all[index].conj() + c64::ZERO;
        }
        all.sort_by(|a, b| b.norm().total_cmp(&a.norm()).then(b.im.total_cmp(&a.im)));
        Some(all)
    }

    /// NaN if there is none.
    pub fn largest_modulus(&self) -> f64 {
        let first = self.multipliers().and_then(|all| all.first().copied());
        match first.map_or(f64::NAN, |own| own.norm()) {
            modulus if (modulus - 1.0).abs() <= NEUTRAL => 1.0,
            modulus => modulus,
        }
    }
}

/// The offsets of tangent equations that give a monodromy: one along each component.
#[derive(Serialize, Deserialize)]
pub struct Seeds {
    start: Vec<f64>,
    sizes: Vec<f64>,
}

impl Seeds {
    /// The equations that they need, where those are the quicker way.
    pub fn equations(scene: &Scene) -> Option<TangentEquations> {
        let count = scene.model.layout().dimension();
        let acts = scene.events.iter().any(|own| own.trigger.changes_state);
        (count <= MOST_FOR_TANGENTS && !acts && scene.method().is_adaptive()).then_some(())?;
        TangentEquations::new(&*scene.model, count)
    }

    pub fn new(scene: &Scene, start: &[f64]) -> Self {
        Self {
            sizes: Scales::of_state(scene, start).sizes,
            start: start.to_vec(),
        }
    }

    /// The state of the tangent equations at the start.
    pub fn joined_state(&self) -> Vec<f64> {
        let (count, mut state) = (self.start.len(), self.start.clone());
        state.resize(count * (count + 1), 0.0);
        (0..count).for_each(|i| state[count * (i + 1) + i] = self.sizes[i]);
        state
    }

    /// From their state at the end.
    pub fn monodromy(&self, state: &[f64]) -> Monodromy {
        let (end, offsets) = state.split_at(self.start.len());
        let column = |(offset, size): (&[f64], &f64)| offset.iter().map(|x| x / size).collect();
        Monodromy {
            free: (0..end.len()).collect(),
            columns: offsets
                .chunks(end.len())
                .zip(&self.sizes)
                .map(column)
                .collect(),
        }
    }
}

/// The work toward a monodromy, which can be done in slices.
pub struct Shooting {
    run: Simulation,
    way: Way,
    /// Of the runs before this one.
    earlier_steps: u64,
}

#[derive(Serialize, Deserialize)]
enum Way {
    Tangents(Seeds),
    Differences(Differences),
}

/// The run itself, and then two for each column. They pass through switches and events.
#[derive(Serialize, Deserialize)]
struct Differences {
    t: f64,
    /// With its discrete part.
    start: Vec<f64>,
    sizes: Vec<f64>,
    /// The end of the run itself, and its steps.
    plain: Option<(Vec<f64>, u64)>,
    found: Monodromy,
    /// Of the column in progress: its nudge, the times that was shortened, and its first end.
    nudge: f64,
    retries: u32,
    above: Option<Vec<f64>>,
}

impl Shooting {
    /// From a simulation's present to a time. `equations` are those of `Seeds`, if it has any.
    pub fn new(from: &Simulation, end: f64, equations: Option<&TangentEquations>) -> Self {
        let (mut scene, t, start) = (from.scene().clone(), from.time(), from.whole_state());
        let acting = scene.events.iter().filter(|own| own.trigger.acts());
        scene.events = acting.cloned().collect();
        if let Some(joined) = equations.and_then(|own| with_tangents(&scene, start, own)) {
            let seeds = Seeds::new(&scene, start);
            return Self {
                run: Simulation::resume(joined, t, seeds.joined_state(), end),
                way: Way::Tangents(seeds),
                earlier_steps: 0,
            };
        }
        (scene.settings.rtol, scene.settings.atol) = (TOLERANCE, Vec::new());
        Self {
            way: Way::Differences(Differences {
                t,
                start: start.to_vec(),
                sizes: Scales::new(from).sizes,
                plain: None,
                found: Monodromy::new(&scene),
                nudge: NUDGE,
                retries: 0,
                above: None,
            }),
            run: Simulation::resume(scene, t, start.to_vec(), end),
            earlier_steps: 0,
        }
    }

    pub fn save(&self) -> StepperState {
        StepperState::new((self.run.save_state(), &self.way, self.earlier_steps))
    }

    /// It must have been made as the saved one was.
    pub fn restore(&mut self, saved: &StepperState) {
        let run;
        (run, self.way, self.earlier_steps) = saved.get();
        self.run.restore_state(run);
    }

    pub fn steps(&self) -> u64 {
        self.earlier_steps + self.run.stats().steps
    }

    fn is_crawling(&self) -> bool {
        let Way::Differences(Differences {
            plain: Some((_, steps)),
            ..
        }) = self.way
        else {
            return false;
        };
        self.run.stats().steps > MORE_STEPS * (steps + 100)
    }

    /// Takes at most so many steps, and returns the monodromy once it is known. The error is none
    /// if an event has stopped a run, or the end has no slope.
    pub fn advance(&mut self, max_steps: u64) -> Result<Option<Monodromy>, Option<Failure>> {
        match self
            .run
            .advance_unread(self.run.end(), max_steps)
            .map_err(Some)?
        {
            Halt::Reached => self.run.refresh(),
            Halt::Stopped => return Err(None),
            _ if self.is_crawling() => return Err(None),
            _ => return Ok(None),
        }
        let own = match &mut self.way {
            Way::Tangents(seeds) => return Ok(Some(seeds.monodromy(self.run.state()))),
            Way::Differences(own) => own,
        };
        own.add(&self.run).ok_or(None)?;
        let Some(mut start) = own.next_start() else {
            return Ok(Some(own.found.clone()));
        };
        self.earlier_steps += self.run.stats().steps;
        let scene = self.run.scene();
        scene.return_to_constraints(own.t, &mut start);
        self.run = Simulation::resume(scene.clone(), own.t, start, self.run.end());
        Ok(None)
    }
}

impl Differences {
    /// Takes the run that has ended. None if the end has no slope.
    fn add(&mut self, run: &Simulation) -> Option<()> {
        let (found, end) = (&mut self.found, run.state());
        let Some((plain, _)) = &self.plain else {
            self.plain = Some((end.to_vec(), run.stats().steps));
            return Some(());
        };
        let Some(above) = self.above.take() else {
            self.above = Some(end.to_vec());
            return Some(());
        };
        let size =
            |change: &[f64]| largest(change.iter().zip(&self.sizes).map(|(x, size)| x / size));
        let change = plus(&above, -1.0, end);
        let (width, bend) = (
            size(&change),
            size(&plus(&plus(&above, 1.0, end), -2.0, plain)),
        );
        let is_bent = bend > KINK * width.max(self.nudge);
        if (width > WIDEST || is_bent) && self.retries < MOST_RETRIES && self.nudge > 1e-11 {
            self.nudge = (0.1 * self.nudge * (WIDEST / width).min(1.0)).max(1e-11);
            self.retries += 1;
            return Some(());
        }
        let length = 2.0 * self.nudge * self.sizes[found.free[found.columns.len()]];
        found
            .columns
            .push(change.iter().map(|x| x / length).collect());
        (self.nudge, self.retries) = (NUDGE, 0);
        (!is_bent).then_some(())
    }

    fn next_start(&self) -> Option<Vec<f64>> {
        let (&i, mut start) = (
            self.found.free.get(self.found.columns.len())?,
            self.start.clone(),
        );
        start[i] += self.nudge * self.sizes[i] * if self.above.is_none() { 1.0 } else { -1.0 };
        Some(start)
    }
}
