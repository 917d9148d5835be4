//! The figures of what an ensemble's members do along their runs: a section, and a band over time.

use hooke_ode::{Checkpoint, CheckpointError, Resumable};

use super::cloud::Cloud;
use super::{Figure, Marks, Panel, Scale, Series};
use crate::quantity::{Column, Variable};
use crate::scene::axis::Axis;
use crate::trace::Trace;
use crate::{Ensemble, Outcome, OverTime};

/// So many members of a section have a colour each.
const MOST_COLORS: u64 = 6;
const MOST_BANDS: usize = 6;

/// Gathers the points of an [`Ensemble::section`] for a figure, in bounded memory.
pub struct SectionPlot {
    ensemble: Ensemble,
    across: Across,
    /// One for each member, for each way of a key that comes back, or for all.
    clouds: Vec<Cloud>,
}

#[derive(Clone, Copy, PartialEq)]
enum Across {
    FirstQuantity,
    VariedKey,
    Time,
}

impl SectionPlot {
    /// It shows the second quantity against the first. A lone quantity is shown against the one
    /// varied key, which makes a bifurcation diagram, or else against time.
    pub fn new(ensemble: &Ensemble) -> Self {
        let across = match (ensemble.row_columns().iter().count(), ensemble.axes().len()) {
            (2.., _) => Across::FirstQuantity,
            (_, 1) => Across::VariedKey,
            _ => Across::Time,
        };
        let has_colors = ensemble.count() <= MOST_COLORS && across != Across::VariedKey;
        let clouds = match ensemble.comes_back() {
            true => 2,
            false if has_colors => ensemble.count() as usize,
            false => 1,
        };
        Self {
            ensemble: ensemble.clone(),
            across,
            clouds: vec![Cloud::default(); clouds],
        }
    }

    /// The varied key that comes back, if one does.
    fn returning(&self) -> Option<&Axis> {
        self.ensemble.axes().last().filter(|own| own.comes_back)
    }

    /// Adds a member.
    pub fn record(&mut self, outcome: &Outcome) {
        let value = self
            .ensemble
            .values(outcome.member)
            .next()
            .unwrap_or(f64::NAN);
        let way = |own: &Axis| usize::from(own.place_of(outcome.member) > own.count / 2);
        let place = self
            .returning()
            .map_or(outcome.member as usize % self.clouds.len(), way);
        for row in outcome.rows() {
            self.clouds[place].push(match self.across {
                Across::FirstQuantity => [row[1], row[2]],
                Across::VariedKey => [value, row[1]],
                Across::Time => [row[0], row[1]],
            });
        }
    }

    /// The points, shaded by their density where they are many.
    pub fn figure(self) -> Figure {
        let (ensemble, columns) = (&self.ensemble, self.ensemble.row_columns());
        let mut scales = columns
            .iter()
            .map(|column| Scale::of_column(&columns, column));
        let mut next = || scales.next().unwrap_or_else(Scale::of_time);
        let x = match self.across {
            Across::FirstQuantity => next(),
            Across::VariedKey => Scale::of_key(ensemble, &ensemble.axes()[0]),
            Across::Time => Scale::of_time(),
        };
        let label = |place: u64| match self.returning() {
            Some(axis) => super::way_of(axis, place as usize).to_owned(),
            None if self.clouds.len() > 1 => super::describe(ensemble, place, |_| true),
            None => String::new(),
        };
        let labels: Vec<String> = (0..self.clouds.len() as u64).map(label).collect();
        let series = labels
            .into_iter()
            .zip(self.clouds)
            .map(|(label, cloud)| Series {
                label,
                ..Series::new(Marks::Points, cloud.points)
            });
        Figure::new(
            ensemble.scene().title(),
            vec![Panel::new(x, next(), series.collect())],
        )
    }
}

impl Figure {
    /// The mean against time, in a band of one standard deviation to each side. It shows the first
    /// six columns of `run.record`, or else up to three positions.
    pub fn of_spread(ensemble: &Ensemble, statistics: &OverTime) -> Self {
        let (columns, positions) = (
            &statistics.columns,
            ensemble.scene().model.layout().coordinates,
        );
        let is_shown = |(_, column): &(usize, Column)| match column {
            _ if columns.record.is_some() => true,
            Column::Plain(Variable::State(index)) => {
                super::usual_positions(positions).any(|own| own == *index)
            }
            _ => false,
        };
        let panel = |(place, column): (usize, Column)| {
            let mut traces = [(); 3].map(|()| Trace::default());
            for (t, _, mut cells) in statistics.rows() {
                let [mean, deviation] = cells.nth(place).unwrap_or([f64::NAN; 2]);
                let values = [mean, mean - deviation, mean + deviation];
                traces
                    .iter_mut()
                    .zip(values)
                    .for_each(|(trace, value)| trace.push([t, value]));
            }
            let [mean, low, high] = traces.map(|trace| trace.points());
            let outline = low.into_iter().chain(high.into_iter().rev());
            let series = vec![
                Series::new(Marks::Area, outline.collect())
                    .named("± deviation")
                    .colored(0),
                Series::new(Marks::Line, mean).named("mean").colored(0),
            ];
            Panel::new(Scale::of_time(), Scale::of_column(columns, column), series)
        };
        let shown = columns.iter().enumerate().filter(is_shown).take(MOST_BANDS);
        let members = statistics.rows().next().map_or(0, |row| row.1);
        let title = format!("{}: {members} members", ensemble.scene().title());
        Self::new(&title, shown.map(panel).collect())
    }
}

impl Resumable for SectionPlot {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        checkpoint.insert("figure", &self.clouds);
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        self.clouds = checkpoint.get("figure")?;
        Ok(())
    }
}
