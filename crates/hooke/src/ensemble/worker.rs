//! One thread's part of a sweep.

use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use hooke_models::meter::Reading;
use hooke_schema::key::Allowed;

use super::rows::{Keeper, Kept};
use super::{Ensemble, SceneBuilder};
use crate::observer::Observer;
use crate::quantity::{Column, Variable};
use crate::simulation::EnergyRecord;
use crate::{Columns, Energy, Quantity, Readout, Run, Scene, SceneError, Status};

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
    /// Its rows, one after another, and the length of one.
    pub(super) rows: (Vec<f64>, usize),
    pub(super) doubts: Doubts,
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

/// One thread's share of a block. It takes members from a counter that all threads share.
pub struct Worker<'a> {
    ensemble: &'a Ensemble,
    builder: SceneBuilder<'a>,
    next: &'a AtomicU64,
    end: u64,
    /// All the members of the sweep, for its progress.
    whole: &'a Range<u64>,
    pub observer: &'a dyn Observer,
    /// Where members differ only in their start: one's scene, and the component that each varied
    /// key sets.
    common: Option<(Rc<Scene>, Vec<usize>)>,
    has_sought_common: bool,
    pub outcomes: Vec<Outcome>,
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
    pub readings: Vec<Reading>,
}

impl<'a> Worker<'a> {
    /// It takes members up to `end` from the counter.
    pub fn new(
        ensemble: &'a Ensemble,
        next: &'a AtomicU64,
        end: u64,
        whole: &'a Range<u64>,
        observer: &'a dyn Observer,
    ) -> Self {
        let (builder, outcomes) = (ensemble.builder(), Vec::new());
        Self {
            ensemble,
            builder,
            next,
            end,
            whole,
            observer,
            common: None,
            has_sought_common: false,
            outcomes,
        }
    }

    pub fn next_member(&mut self) -> Option<u64> {
        let member = self.next.fetch_add(1, Ordering::Relaxed);
        if member >= self.end || self.observer.is_cancelled() {
            return None;
        }
        let (passed, count) = (member - self.whole.start, self.whole.end - self.whole.start);
        if passed.is_multiple_of(count / 4096 + 1) {
            self.observer.report(passed as f64 / count as f64);
        }
        Some(member)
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
                doubts: Doubts::default(),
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
        let mut run =
            (keeper.as_ref()).map_or_else(|| Run::new(scene).without_rows(), |own| own.run(scene));
        let is_alone = self.whole.end - self.whole.start == 1;
        let followed = run.follow(self.observer, |run, moment| {
            if is_alone {
                self.observer.report(run.progress());
            }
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
        let (own, all) = (scene.model.layout(), self.ensemble.largest.model.layout());
        let (time, state) = (run.simulation().time(), run.simulation().state());
        let state = match own.dimension() == all.dimension() {
            true => state.to_vec(),
            false => (0..all.dimension())
                .map(|i| own.index_of(&all.name(i)).map_or(f64::NAN, |i| state[i]))
                .collect(),
        };
        let readout = Readout::new(run.simulation());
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
            computed: scene
                .computed_columns()
                .iter()
                .map(|own| readout.value(own))
                .collect(),
            doubts: Doubts {
                energy_warning: run.simulation().energy_warning(),
                suspects_atol: run.simulation().suspect_of_atol().is_some(),
                ..Doubts::default()
            },
        });
    }

    /// `exponent` gives the member's largest Lyapunov exponent from a time on.
    pub fn deliver(&mut self, ended: &Ended, exponent: impl Fn(f64) -> f64) {
        let (
            Prepared {
                member,
                scene,
                start,
            },
            time,
            state,
        ) = (&ended.prepared, ended.time, &ended.state);
        let (energy, measures) = (scene.energy(time, state), scene.measures(state));
        let measured = scene.measuring.values(&ended.readings, exponent);
        let variable = |variable: Variable| match variable {
            Variable::Measured(index) => measured[index],
            _ => variable.at(&*scene.model, time, state),
        };
        let compute = |own: &Quantity| own.value((time, state), variable, &mut Vec::new());
        let computed = scene.computed_columns().iter().map(compute).collect();
        let excess = EnergyRecord::new(scene)
            .zip(energy)
            .map(|(mut record, end)| {
                record.add(scene.model.energy(scene.start_time(), start));
                record.add(end);
                record.excess()
            });
        self.outcomes.push(Outcome {
            member: *member,
            status: ended.status,
            time,
            state: state.clone(),
            energy,
            measures,
            measured,
            rows: Default::default(),
            failure: None,
            ran_in_lane: true,
            computed,
            doubts: Doubts {
                energy_warning: None,
                energy_excess: excess.unwrap_or(0.0),
                suspects_atol: scene.method().is_adaptive() && !scene.settings.atol.is_empty(),
            },
        });
    }
}
