//! One thread's part of a sweep.

use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hooke_schema::key::Allowed;
use web_time::Instant;

use super::rows::{Keeper, Kept};
use super::{Ensemble, SceneBuilder};
use crate::observer::Observer;
use crate::paths::Paths;
use crate::quantity::{Column, Variable};
use crate::simulation::EnergyRecord;
use crate::{Columns, Energy, Quantity, Readout, Run, Scene, SceneError, Simulation, Status};

/// The points that a member keeps of each path.
const LONGEST_PATH: usize = 1 << 15;
/// Outcomes wait no longer for the end of their block, so that a checkpoint can have them.
pub const BETWEEN_HAND_OVERS: Duration = Duration::from_millis(200);
const TOO_MANY_POINTS: &str = "its points are too many to hold; shorten run.duration.";

/// How one member of an ensemble ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Its index in the ensemble.
    pub member: u64,
    /// Whether it finished, stopped or failed.
    pub status: Status,
    /// When it ended.
    pub time: f64,
    /// Its last good state, under [`Ensemble::names`]. A part that this member lacks is NaN.
    pub state: Vec<f64>,
    /// Its energy then.
    pub energy: Option<Energy>,
    /// Its values of [`Scene::measure_names`] then.
    pub measures: Vec<f64>,
    /// Its values of [`Scene::measured_names`]. NaN stands for no value.
    pub measured: Vec<f64>,
    /// Why it failed, if it did.
    pub failure: Option<String>,
    /// Whether it ran in a SIMD lane, beside other members, which is several times quicker than
    /// running singly.
    pub ran_in_lane: bool,
    /// The values of the record's computed columns.
    computed: Vec<f64>,
    /// Those of the quantities that its ensemble watches; and any paths of the later ones against
    /// the first.
    pub(crate) watched: Vec<f64>,
    pub(crate) paths: Vec<Vec<[f64; 2]>>,
    /// Its rows, one after another, and the length of one.
    pub(super) rows: (Vec<f64>, usize),
    pub(super) doubts: Doubts,
    /// What it hands on, in an ensemble that carries its state.
    pub(super) carried: Option<Vec<f64>>,
}

/// What may be wrong with a member's motion.
#[derive(Clone, Debug, Default)]
pub struct Doubts {
    /// A member that ran singly has this if its energy is false.
    pub energy_warning: Option<String>,
    /// Of one that ran in a lane, only the ends are known. Above 1, its energy may be false.
    pub energy_excess: f64,
    pub suspects_atol: bool,
}

impl Outcome {
    /// Its values of [`Ensemble::columns`].
    pub fn row(&self, columns: &Columns) -> impl Iterator<Item = f64> {
        columns.iter().map(|column| self.value(column))
    }

    /// The points of an [`Ensemble::section`], or its samples if the ensemble is
    /// [`keeping_samples`](Ensemble::keeping_samples). Each has the time, and then the values of
    /// [`Ensemble::row_columns`].
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.rows.0.chunks(self.rows.1.max(1))
    }

    /// NaN for what it lacks.
    pub(crate) fn value(&self, column: Column) -> f64 {
        let value = match column {
            Column::Plain(Variable::State(index)) => self.state.get(index).copied(),
            Column::Plain(Variable::Measure(index)) => self.measures.get(index).copied(),
            Column::Plain(Variable::Measured(index)) => self.measured.get(index).copied(),
            Column::Plain(variable) => self.energy.map(|energy| variable.of_energy(energy)),
            Column::Computed(index) => self.computed.get(index).copied(),
        };
        value.unwrap_or(f64::NAN)
    }
}

/// Some members that the threads share out.
pub struct Block<'a> {
    pub next: AtomicU64,
    pub end: u64,
    /// All the members of the sweep, and those of them that have been begun, for its progress.
    pub whole: &'a Range<u64>,
    pub begun: AtomicU64,
}

/// One thread's share of a block.
pub struct Worker<'a> {
    ensemble: &'a Ensemble,
    builder: SceneBuilder<'a>,
    block: &'a Block<'a>,
    /// What the last member hands on, in an ensemble that carries its state.
    carried: Option<Vec<f64>>,
    pub observer: &'a dyn Observer,
    /// Where members differ only in their start: one's scene, and the component that each varied
    /// key sets.
    common: Option<(Rc<Scene>, Vec<usize>)>,
    has_sought_common: bool,
    /// Those that it has not handed over yet, and when it last did.
    pub outcomes: Vec<Outcome>,
    handed_over: Instant,
    hand_over: &'a mut dyn FnMut(Vec<Outcome>),
}

/// A member that is ready for a lane.
pub struct Prepared {
    pub member: u64,
    /// It may be that of a member with another start.
    pub scene: Rc<Scene>,
    pub start: Vec<f64>,
}

/// A member that has ended in a lane.
pub struct Ended {
    pub prepared: Prepared,
    pub status: Status,
    pub time: f64,
    pub state: Vec<f64>,
    pub measured: Vec<f64>,
}

impl<'a> Worker<'a> {
    pub fn new(
        ensemble: &'a Ensemble,
        block: &'a Block,
        observer: &'a dyn Observer,
        hand_over: &'a mut dyn FnMut(Vec<Outcome>),
    ) -> Self {
        let (builder, outcomes) = (ensemble.builder(), Vec::new());
        Self {
            ensemble,
            builder,
            block,
            carried: None,
            observer,
            common: None,
            has_sought_common: false,
            outcomes,
            handed_over: Instant::now(),
            hand_over,
        }
    }

    pub fn next_member(&mut self) -> Option<u64> {
        let member = self.block.next.fetch_add(1, Ordering::Relaxed);
        (member < self.block.end && self.begin()).then_some(member)
    }

    /// Notes that a member begins. Returns false if the work is cancelled.
    fn begin(&mut self) -> bool {
        // Most members in lanes are too short for a look at the clock.
        let may_be_long = self
            .outcomes
            .last()
            .is_some_and(|own| !own.ran_in_lane || self.outcomes.len().is_multiple_of(32));
        if may_be_long && self.handed_over.elapsed() > BETWEEN_HAND_OVERS {
            (self.hand_over)(std::mem::take(&mut self.outcomes));
            self.handed_over = Instant::now();
        }
        let Block { whole, begun, .. } = self.block;
        let (passed, count) = (
            begun.fetch_add(1, Ordering::Relaxed),
            whole.end - whole.start,
        );
        if passed.is_multiple_of(count / 4096 + 1) {
            self.observer.report(passed as f64 / count as f64);
        }
        !self.observer.is_cancelled()
    }

    /// Runs members that hand on their state, so many in a chain. `carried` is for a chain that the
    /// block begins within.
    pub fn run_chains(&mut self, length: u64, carried: &Option<Vec<f64>>) -> Option<()> {
        let Block { next, end, .. } = self.block;
        let after =
            |first: u64| (first < *end).then(|| (first / length * length + length).min(*end));
        while let Ok(first) = next.try_update(Ordering::Relaxed, Ordering::Relaxed, after) {
            self.carried = carried.clone().filter(|_| first % length > 0);
            for member in first..after(first)? {
                self.begin().then(|| self.run_singly(member))?;
            }
        }
        Some(())
    }

    /// A member whose scene is wrong fails here.
    fn scene_of(&mut self, member: u64) -> Option<Scene> {
        let fail = |error: SceneError| {
            self.outcomes.push(Outcome {
                member,
                status: Status::Failed,
                time: self.ensemble.scene.start_time(),
                state: vec![f64::NAN; self.ensemble.largest.model.layout().dimension()],
                energy: None,
                measures: Vec::new(),
                measured: Vec::new(),
                rows: Default::default(),
                failure: Some(error.message().to_owned()),
                ran_in_lane: false,
                computed: Vec::new(),
                watched: Vec::new(),
                paths: Vec::new(),
                doubts: Doubts::default(),
                carried: self.carried.clone(),
            })
        };
        self.builder.member(member).map_err(fail).ok()
    }

    /// The next member whose scene is valid.
    pub fn next_prepared(&mut self) -> Option<Prepared> {
        loop {
            let member = self.next_member()?;
            if let Some(prepared) = self.by_its_start(member) {
                return Some(prepared);
            }
            let Some(scene) = self.scene_of(member).map(Rc::new) else {
                continue;
            };
            if !std::mem::replace(&mut self.has_sought_common, true) {
                let components: Option<_> = self
                    .ensemble
                    .keys()
                    .map(|key| scene.start_component(key))
                    .collect();
                self.common = components.map(|components| (scene.clone(), components));
            }
            return Some(Prepared {
                member,
                start: scene.model.start(),
                scene,
            });
        }
    }

    fn by_its_start(&self, member: u64) -> Option<Prepared> {
        let (scene, components) = self.common.as_ref()?;
        let mut start = scene.model.start();
        for (&component, value) in components.iter().zip(self.ensemble.values(member)) {
            start[component] = Allowed::Any.admits(value).then_some(value)?;
        }
        Some(Prepared {
            member,
            scene: scene.clone(),
            start,
        })
    }

    pub fn run_singly(&mut self, member: u64) {
        let Some(scene) = &self.scene_of(member) else {
            return;
        };
        let mut keeper = Keeper::new(self.ensemble, scene);
        let mut paths = (self.ensemble.kept == Some(Kept::Paths))
            .then(|| Paths::new(scene.watched.to_vec(), LONGEST_PATH));
        let mut start = scene.model.start();
        if let Some(carried) = self.carried.as_ref().filter(|own| own.len() == start.len()) {
            start.clone_from(carried);
            scene.return_to_constraints(scene.start_time(), &mut start);
        }
        let mut run = match (&keeper, &paths) {
            (Some(keeper), _) => keeper.run(scene, start),
            (_, Some(_)) => Run::of(Simulation::starting_from(scene, start)).in_detail(),
            _ => Run::of(Simulation::starting_from(scene, start)).without_rows(),
        };
        let is_alone = self.block.whole.end - self.block.whole.start == 1;
        let followed = run.follow(self.observer, |run, moment| {
            if is_alone {
                self.observer.report(run.progress());
            }
            paths
                .iter_mut()
                .for_each(|paths| paths.record(run.simulation()));
            keeper.as_mut().is_none_or(|keeper| keeper.add(run, moment))
        });
        let rows = keeper.map(Keeper::into_rows).unwrap_or_default();
        // A section's points are good however few they are.
        let has_points =
            matches!(self.ensemble.kept, Some(Kept::Points { .. })) && !rows.0.is_empty();
        let (status, failure) = match (run.status(), followed) {
            (Some(status), _) => (status, run.failure().map(ToString::to_string)),
            (None, Some(())) => (Status::Failed, Some(TOO_MANY_POINTS.to_owned())),
            (None, None) if has_points => (Status::Failed, Some("it was cancelled.".to_owned())),
            (None, None) => return,
        };
        if self.ensemble.carry.is_some() && status != Status::Failed {
            self.carried = Some(run.simulation().whole_state().to_vec());
        }
        let (own, all) = (scene.model.layout(), self.ensemble.largest.model.layout());
        let (time, state) = (run.simulation().time(), run.simulation().state());
        let state = match own.dimension() == all.dimension() {
            true => state.to_vec(),
            false => (0..all.dimension())
                .map(|i| own.index_of(&all.name(i)).map_or(f64::NAN, |i| state[i]))
                .collect(),
        };
        let readout = Readout::new(run.simulation());
        let values = |all: &[Quantity]| all.iter().map(|own| readout.value(own)).collect();
        self.outcomes.push(Outcome {
            member,
            status,
            time,
            state,
            energy: run.simulation().energy(),
            measures: run.simulation().measures(),
            measured: run.simulation().measured(),
            rows,
            failure,
            ran_in_lane: false,
            computed: values(scene.computed_columns()),
            watched: values(&scene.watched),
            carried: self.carried.clone(),
            paths: paths.map_or_else(Vec::new, |own| own.points()),
            doubts: Doubts {
                energy_warning: run.simulation().energy_warning(),
                suspects_atol: run.simulation().suspect_of_atol().is_some(),
                ..Doubts::default()
            },
        });
    }

    pub fn deliver(&mut self, ended: Ended) {
        let Ended {
            prepared,
            status,
            time,
            state,
            measured,
        } = ended;
        let Prepared {
            member,
            scene,
            start,
        } = prepared;
        let (energy, measures) = (scene.energy(time, &state), scene.measures(&state));
        let variable = |variable: Variable| match variable {
            Variable::Measured(index) => measured[index],
            _ => variable.at(&*scene.model, time, &state),
        };
        let compute = |own: &Quantity| own.value((time, &state), variable, &mut Vec::new());
        let [computed, watched] =
            [scene.computed_columns(), &scene.watched].map(|all| all.iter().map(compute).collect());
        let excess = EnergyRecord::new(&scene)
            .zip(energy)
            .map(|(mut record, end)| {
                record.add(scene.model.energy(scene.start_time(), &start));
                record.add(end);
                record.excess()
            });
        self.outcomes.push(Outcome {
            member,
            status,
            time,
            state,
            energy,
            measures,
            measured,
            rows: Default::default(),
            failure: None,
            ran_in_lane: true,
            computed,
            watched,
            paths: Vec::new(),
            carried: None,
            doubts: Doubts {
                energy_warning: None,
                energy_excess: excess.unwrap_or(0.0),
                suspects_atol: scene.method().is_adaptive() && !scene.settings.atol.is_empty(),
            },
        });
    }
}
