//! The figure of a sweep: what it shows, for the keys that vary and the user's choice.

mod gathered;

use hooke_expr::spelling::suggest;
use hooke_ode::engine::Setup;
use hooke_ode::{Checkpoint, CheckpointError, Resumable};
use serde::{Deserialize, Serialize};

use self::gathered::Gathered;
use super::chart::{Overlay, panels_by_unit};
use super::{Chart, Color, Figure, ImageFormat, Panel, Scale, Series, short_key};
use crate::analysis::refuse;
use crate::quantity::{Column, Variable};
use crate::scene::axis::Axis;
use crate::{AnalysisError, Ensemble, Outcome, Quantity, Status};

/// Of the usual columns, and of those that are chosen.
const MOST_QUANTITIES: [usize; 2] = [4, 12];
const MOST_CURVES: u64 = 200;
/// More curves than there are clear colours take theirs from a gradient.
const MOST_COLORS: usize = 6;

/// What a figure has across.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Across {
    /// The varied key in this place, with a point for each member and a curve for each value of the
    /// others.
    Key(usize),
    /// The first of two varied keys, with the second upward.
    Map,
    /// Each varied key in turn, where the members lie on no grid.
    EachKey,
    /// A measure, with a point for each member. They are joined along the last varied key.
    Measure,
    /// Any other quantity, with a curve for each member.
    Run,
}

/// Gathers a sweep's outcomes for a figure, in bounded memory.
pub struct SweepPlot {
    ensemble: Ensemble,
    across: Across,
    /// The columns that it shows, unless quantities were chosen. `None` is the time at which a
    /// member ended.
    usual: Vec<Option<Column>>,
    overlays: Vec<String>,
    gathered: Gathered,
}

fn is_measure(quantity: &Quantity) -> bool {
    quantity
        .derived
        .iter()
        .any(|own| matches!(own, Variable::Measured(_)))
}

fn usual_columns(ensemble: &Ensemble) -> Vec<Option<Column>> {
    let columns = ensemble.columns();
    let all = columns.iter().filter(|column| match &columns.record {
        Some(record) => record.has(*column),
        None => matches!(column, Column::Plain(Variable::Measured(_))),
    });
    let mut usual: Vec<_> = all.take(MOST_QUANTITIES[0]).map(Some).collect();
    let first =
        Some(Column::Plain(Variable::State(0))).filter(|_| !ensemble.scene().has_stopping_event());
    usual.extend(usual.is_empty().then_some(first));
    usual
}

fn choose_across(ensemble: &Ensemble, x: Option<&str>) -> Result<Across, AnalysisError> {
    let (axes, scene) = (ensemble.axes(), ensemble.scene());
    let Some(x) = x.map(str::trim) else {
        return match axes {
            _ if axes.iter().any(|axis| axis.group().is_some()) => Ok(Across::EachKey),
            [_] => Ok(Across::Key(0)),
            [_, _] if ensemble.comes_back() => Ok(Across::Key(1)),
            [_, _] => Ok(Across::Map),
            _ => refuse(
                "a figure can draw one or two varied keys; choose what it has across, or write \
                 the members to a file"
                    .to_owned(),
            ),
        };
    };
    if let Some(place) = axes
        .iter()
        .position(|own| own.key == x || short_key(&own.key) == x)
    {
        return Ok(Across::Key(place));
    }
    match scene.named_quantity(x) {
        Ok(quantity) => Ok(if is_measure(&quantity) {
            Across::Measure
        } else {
            Across::Run
        }),
        Err(_)
            if x.split_once('.')
                .is_some_and(|own| ["model", "solver", "run", "event"].contains(&own.0)) =>
        {
            refuse(format!(
                "`{x:.60}` is not varied. {}",
                suggest(x, ensemble.keys())
            ))
        }
        Err(error) => Err(error),
    }
}

impl SweepPlot {
    /// It shows what the chart chooses, and needs the outcomes of its own
    /// [`ensemble`](Self::ensemble). Without quantities upward, it has the columns of `run.record`;
    /// or else the measures; or else the time of the stop, if an event stops members; or else the
    /// first position.
    ///
    /// # Errors
    ///
    /// If a quantity, a key or an overlay is wrong, or the curves would be too many.
    pub fn new(
        ensemble: &Ensemble,
        chart: &Chart,
        format: ImageFormat,
    ) -> Result<Self, AnalysisError> {
        let (across, scene) = (
            choose_across(ensemble, chart.x.as_deref())?,
            ensemble.scene(),
        );
        let first = [
            super::run::usual_names(scene),
            vec![scene.model.layout().name(0)],
        ]
        .concat();
        let mut upward = chart.upward();
        let x = chart
            .x
            .as_deref()
            .filter(|_| matches!(across, Across::Measure | Across::Run));
        if across == Across::Run && upward.is_empty() {
            upward.push(&first[0]);
        }
        let usual = if upward.is_empty() {
            usual_columns(ensemble)
        } else {
            Vec::new()
        };
        if upward.len() > MOST_QUANTITIES[1] {
            return refuse(format!(
                "a sweep's figure can draw {} quantities",
                MOST_QUANTITIES[1]
            ));
        }
        let mut own = ensemble
            .clone()
            .watching(&[x.as_slice(), &upward].concat())?;
        if across == Across::Run {
            own = own.keeping_paths();
        }
        let curves = gathered::curves(&own, across);
        if curves > MOST_CURVES {
            return refuse(format!(
                "the figure would have {curves} curves, and may have {MOST_CURVES}; vary fewer \
                 values, or draw the members' mean and spread over time"
            ));
        }
        let plot = Self {
            gathered: Gathered::new(&own, across, usual.len() + upward.len(), format),
            ensemble: own,
            across,
            usual,
            overlays: chart.overlays.clone(),
        };
        (0..plot.overlays.len()).try_for_each(|index| plot.overlay(index, 0, None).map(drop))?;
        Ok(plot)
    }

    /// The members whose outcomes it needs. They are those that it was given, and have the same
    /// results.
    pub fn ensemble(&self) -> &Ensemble {
        &self.ensemble
    }

    /// Whether it is a map over two varied keys.
    pub fn is_map(&self) -> bool {
        self.across == Across::Map
    }

    /// The quantity across, if that is no key, and those that were chosen upward.
    fn watched(&self) -> (&[Quantity], &[Quantity]) {
        let has_x = matches!(self.across, Across::Measure | Across::Run);
        self.ensemble.watched().split_at(usize::from(has_x))
    }

    /// The varied key that it has across in its first panel, if it has one.
    fn key(&self) -> Option<&Axis> {
        match self.across {
            Across::Key(place) => self.ensemble.axes().get(place),
            Across::Map | Across::EachKey => self.ensemble.axes().first(),
            _ => None,
        }
    }

    /// Adds a member.
    pub fn record(&mut self, outcome: &Outcome) {
        let of_usual =
            |own: &Option<Column>| own.map_or(outcome.time, |column| outcome.value(column));
        let watched = |index: usize| outcome.watched.get(index).copied().unwrap_or(f64::NAN);
        let all = (0..self.ensemble.watched().len())
            .map(watched)
            .chain(self.usual.iter().map(of_usual));
        let has_failed = outcome.status == Status::Failed;
        let values: Vec<f64> = all
            .map(|value| if has_failed { f64::NAN } else { value })
            .collect();
        self.gathered
            .add(&self.ensemble, self.across, outcome, &values);
    }

    /// With the numbers of a member, in which the key across may have another value.
    fn overlay(&self, index: usize, member: u64, x: Option<f64>) -> Result<Overlay, AnalysisError> {
        let (ensemble, key) = (&self.ensemble, self.key());
        let scene_at = |x: Option<f64>| {
            let is_across = |axis: &Axis| key.is_some_and(|own| own.key == axis.key);
            let value = |axis: &Axis| {
                x.filter(|_| is_across(axis))
                    .unwrap_or(axis.value_of(member))
            };
            ensemble.scene_with(ensemble.axes().iter().map(value))
        };
        let scene = scene_at(x).unwrap_or_else(|| ensemble.scene().clone());
        let name = match key {
            Some(axis) => axis.key.rsplit('.').next().unwrap_or_default(),
            None => &self.watched().0[0].name,
        };
        // The start of a component may be what is varied.
        let follows_the_key = |component: usize| {
            let other = key
                .map(|axis| axis.value(axis.count / 2))
                .filter(|_| x.is_none());
            x.is_some()
                || scene_at(other).is_some_and(|own| {
                    own.model.start()[component] != scene.model.start()[component]
                })
        };
        Overlay::new(&scene, &self.overlays[index], name, follows_the_key)
    }

    /// The name and the unit of each quantity upward.
    fn upward(&self) -> Vec<(String, &'static str)> {
        let (columns, is_whole_run) = (self.ensemble.columns(), self.across == Across::Run);
        let named = |name: &str, is_measure: bool| match is_measure || is_whole_run {
            true => name.to_owned(),
            false => format!("{name} at the end"),
        };
        let of_usual = |own: &Option<Column>| match *own {
            None => ("t at the stop or the end".to_owned(), "s"),
            Some(column) => {
                let is_measure = match column {
                    Column::Plain(variable) => matches!(variable, Variable::Measured(_)),
                    Column::Computed(index) => is_measure(&columns.computed()[index]),
                };
                (
                    named(&columns.name(column), is_measure),
                    columns.unit(column),
                )
            }
        };
        let chosen = self
            .watched()
            .1
            .iter()
            .map(|own| (named(&own.name, is_measure(own)), own.unit));
        chosen.chain(self.usual.iter().map(of_usual)).collect()
    }

    /// Curves over a varied key or along the runs, a heat map over two keys, or points against each
    /// random or listed key.
    pub fn figure(mut self) -> Figure {
        let (upward, gathered) = (self.upward(), std::mem::take(&mut self.gathered));
        let (ensemble, first) = (&self.ensemble, Scale::new(&upward[0].0, upward[0].1, false));
        let members = gathered::first_members(ensemble, self.across);
        let mut panels = match self.across {
            Across::Map => vec![gathered.into_map(ensemble, first, self.usual == [None])],
            Across::EachKey => gathered.into_clouds(ensemble, &first),
            _ => self.panels(
                &upward,
                &members,
                gathered.into_curves(ensemble, self.across),
            ),
        };
        let value = |index: usize, case: usize, x: f64| {
            self.overlay(index, members[case], Some(x))
                .map_or(f64::NAN, |own| own.at(x))
        };
        match self.key() {
            Some(_) => panels[0].lay_over(&self.overlays, members.len(), value),
            None => {
                // One reading of a formula serves all its points.
                let read = |index| {
                    members
                        .iter()
                        .map(|&own| self.overlay(index, own, None).ok())
                        .collect()
                };
                let all: Vec<Vec<_>> = (0..self.overlays.len()).map(read).collect();
                let value = |index: usize, case: usize, x| {
                    all[index][case].as_ref().map_or(f64::NAN, |own| own.at(x))
                };
                panels[0].lay_over(&self.overlays, members.len(), value);
            }
        }
        Figure::new(ensemble.scene().title(), panels)
    }

    /// `curves` has, for each quantity, those that begin with each of the members.
    fn panels(
        &self,
        upward: &[(String, &str)],
        members: &[u64],
        mut curves: Vec<Vec<Vec<Series>>>,
    ) -> Vec<Panel> {
        let (ensemble, named) = (&self.ensemble, upward.iter().map(|own| (&*own.0, own.1)));
        let named: Vec<_> = named.collect();
        let x = self.key().map_or_else(
            || Scale::of_quantity(&self.watched().0[0]),
            |own| Scale::of_key(ensemble, own),
        );
        let groups = match members.len() == 1 && self.usual.is_empty() {
            true => panels_by_unit(&named, true),
            false => (0..)
                .zip(&named)
                .map(|(place, own)| (vec![place], Scale::new(own.0, own.1, false)))
                .collect(),
        };
        let along = gathered::along(ensemble, self.across);
        let mut panel = |(places, y): (Vec<usize>, Scale)| {
            let mut series = Vec::new();
            for (&place, index) in places
                .iter()
                .flat_map(|own| (0..members.len()).map(move |index| (own, index)))
            {
                let is_other = |axis: &Axis| along.is_none_or(|own| own.key != axis.key);
                let name = match places.len() {
                    1 if members.len() == 1 => String::new(),
                    1 => super::describe(ensemble, members[index], is_other),
                    _ => named[place].0.trim_end_matches(" at the end").to_owned(),
                };
                for part in std::mem::take(&mut curves[place][index]) {
                    let words = [&*name, &*part.label]
                        .into_iter()
                        .filter(|own| !own.is_empty());
                    series.push(Series {
                        label: words.collect::<Vec<_>>().join(", "),
                        ..part
                    });
                }
            }
            let count = series.len();
            for (index, own) in series
                .iter_mut()
                .enumerate()
                .filter(|_| count > MOST_COLORS)
            {
                own.color = Color::Shade(index as f64 / (count - 1) as f64);
            }
            Panel::new(x.clone(), y, series)
        };
        groups.into_iter().map(&mut panel).collect()
    }

    fn setup(&self) -> Setup {
        let names: Vec<_> = self
            .ensemble
            .watched()
            .iter()
            .map(|own| &*own.name)
            .collect();
        Setup::default().with(
            "what the figure shows",
            (self.across, names, self.gathered.strides),
        )
    }
}

impl Resumable for SweepPlot {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        self.setup().save(checkpoint, "figure", &self.gathered);
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        self.gathered = self.setup().load(checkpoint, "figure")?;
        Ok(())
    }
}
