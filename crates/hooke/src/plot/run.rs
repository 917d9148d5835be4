//! The figure of one run: its columns and its energy against time.

use super::trace::Trace;
use super::{Figure, Marks, Panel, Scale, Series};
use crate::quantity::{Column, Columns, Record, Variable};
use crate::statistics::Statistics;
use crate::{AnalysisError, Measurements, Quantity, Readout, Scene, Simulation};

/// No more curves fit a panel's legend.
const CURVES_IN_A_PANEL: usize = 10;
/// Past so many panels, the columns without a unit share theirs.
const MOST_SEPARATE: usize = 12;
/// A path keeps so many points, and then every second one.
const LONGEST_PATH: usize = 1 << 17;

/// Gathers the moments of a run [`in_detail`](crate::Run::in_detail) for a figure, in bounded
/// memory.
pub struct RunPlot {
    title: String,
    columns: Columns,
    traces: Vec<(Column, Trace)>,
    statistics: Option<Statistics>,
    /// What is shown in place of the time.
    across: Option<Across>,
    /// The measured points of some columns, by their names.
    data: Vec<(String, Vec<[f64; 2]>)>,
}

struct Across {
    quantity: Quantity,
    /// Each column against it.
    paths: Vec<Vec<[f64; 2]>>,
    /// It keeps one in so many moments, and has seen so many.
    stride: u64,
    seen: u64,
}

impl RunPlot {
    /// The most columns that it can show.
    pub const MOST_COLUMNS: usize = 100;

    /// It shows the columns of `run.record`, or else a few positions, and the energy. None if they
    /// are too many.
    pub fn new(scene: &Scene) -> Option<Self> {
        let (columns, model) = (scene.columns(), &scene.model);
        let is_energy = |column: &Column| matches!(column, Column::Plain(own) if Variable::ENERGIES.contains(own));
        let mut all: Vec<Column> = match columns.record.is_some() {
            true => columns.iter().filter(|column| !is_energy(column)).collect(),
            false => super::usual_positions(model.layout().coordinates)
                .map(|index| Column::Plain(Variable::State(index)))
                .collect(),
        };
        if all.len() > Self::MOST_COLUMNS {
            return None;
        }
        all.extend(
            Variable::energies_of(&**model)
                .iter()
                .copied()
                .map(Column::Plain),
        );
        Some(Self::of_columns(scene, columns.only(all)))
    }

    fn of_columns(scene: &Scene, columns: Columns) -> Self {
        Self {
            title: format!("{} ({})", scene.title(), scene.method()),
            statistics: None,
            traces: columns
                .iter()
                .map(|column| (column, Trace::default()))
                .collect(),
            columns,
            across: None,
            data: Vec::new(),
        }
    }

    /// It shows these quantities against `x`, or else against the time. Each text may be several,
    /// with commas between them. With none, it shows those of the data, whose points it lays over
    /// the curves.
    ///
    /// # Errors
    ///
    /// If a quantity is wrong, there are none or too many, or the data have none that is shown.
    pub fn of_quantities(
        scene: &Scene,
        x: Option<&str>,
        y: &[&str],
        data: Option<&Measurements>,
    ) -> Result<Self, AnalysisError> {
        let refuse = |why: String| AnalysisError::Refused(why);
        let wrong =
            |text: &str, error| refuse(format!("the quantity `{text:.60}` is wrong: {error}"));
        let read = |text: &str| scene.quantity(text).map_err(|error| wrong(text, error));
        let (x, mut data) = (x.map(str::trim).filter(|&x| x != "t"), data.cloned());
        let mut names: Vec<&str> = y
            .iter()
            .flat_map(|list| crate::scene::timing::split_list(list))
            .collect();
        data.iter_mut().for_each(|data| data.unwrap_angles(scene));
        let measured = data
            .iter()
            .flat_map(|data| &data.quantities)
            .map(String::as_str);
        names.extend(measured.filter(|&name| y.is_empty() && Some(name) != x));
        if !(1..=Self::MOST_COLUMNS).contains(&names.len()) {
            return Err(refuse(format!(
                "a figure takes from 1 to {} quantities to draw upward",
                Self::MOST_COLUMNS
            )));
        }
        let record = Record::of(
            names
                .iter()
                .map(|name| read(name))
                .collect::<Result<_, _>>()?,
        );
        let mut plot = Self::of_columns(
            scene,
            Columns::new(&scene.model, Some(record.into()), [].into()),
        );
        plot.across = x.map(read).transpose()?.map(|quantity| Across {
            quantity,
            paths: vec![Vec::new(); names.len()],
            stride: 1,
            seen: 0,
        });
        if let Some(data) = &data {
            let column = |name: &str| {
                let place = data.quantities.iter().position(|own| own == name);
                let lack = || {
                    refuse(format!(
                        "the figure shows `{name:.60}` across, so the data must be matched to it too"
                    ))
                };
                place.map(|place| &data.values[place]).ok_or_else(lack)
            };
            let across = x.map_or(Ok(&data.times), column)?;
            for (name, values) in data
                .quantities
                .iter()
                .zip(&data.values)
                .filter(|own| Some(&**own.0) != x)
            {
                if !names.contains(&&**name) {
                    return Err(refuse(format!(
                        "the data are matched to `{name:.60}`, which the figure does not show"
                    )));
                }
                plot.data.push((
                    name.clone(),
                    across.iter().zip(values).map(|(&x, &y)| [x, y]).collect(),
                ));
            }
        }
        Ok(plot)
    }

    /// Adds the simulation's present.
    pub fn record(&mut self, simulation: &Simulation) {
        let Some(across) = &mut self.across else {
            for ((_, trace), value) in self.traces.iter_mut().zip(simulation.row(&self.columns)) {
                trace.push([simulation.time(), value]);
            }
            return;
        };
        if across.seen.is_multiple_of(across.stride) {
            let x = Readout::new(simulation).value(&across.quantity);
            let paths = across.paths.iter_mut().zip(simulation.row(&self.columns));
            paths.for_each(|(path, y)| path.push([x, y]));
        }
        across.seen += 1;
        if across.paths[0].len() == LONGEST_PATH {
            across
                .paths
                .iter_mut()
                .for_each(|path| *path = path.drain(..).step_by(2).collect());
            across.stride *= 2;
        }
    }

    /// Its curves, and the data under them.
    fn series(&self, traces: &[&(Column, Trace)]) -> Vec<Series> {
        let (mut points, mut curves) = (Vec::new(), Vec::new());
        for (index, (column, trace)) in traces.iter().enumerate() {
            let (name, place) = (
                self.columns.name(*column),
                self.traces.iter().position(|own| own.0 == *column),
            );
            let path = self
                .across
                .as_ref()
                .zip(place)
                .map(|(across, place)| across.paths[place].clone());
            curves.push(
                Series::new(Marks::Line, path.unwrap_or_else(|| trace.points()))
                    .named(&name)
                    .colored(index),
            );
            // A lone curve is better seen in another colour than its data.
            let color = if traces.len() == 1 { 1 } else { index };
            for (_, own) in self.data.iter().filter(|own| own.0 == name) {
                points.push(
                    Series::new(Marks::Points, own.clone())
                        .named(&format!("{name}, data"))
                        .colored(color),
                );
            }
        }
        points.extend(curves);
        points
    }

    /// Notes what is known only at the end.
    pub fn finish(&mut self, simulation: &Simulation) {
        self.statistics = simulation
            .statistics()
            .filter(|statistics| !statistics.latest().is_empty() && self.across.is_none())
            .cloned();
    }

    /// A panel for each unit. Quantities that the user has named have none, and get a panel each.
    pub fn figure(&self) -> Figure {
        let unit_of = |(column, _): &(Column, Trace)| self.columns.unit(*column);
        let is_crowded = self
            .traces
            .iter()
            .filter(|trace| unit_of(trace).is_empty())
            .count()
            > MOST_SEPARATE;
        let mut groups: Vec<Vec<&(Column, Trace)>> = Vec::new();
        for trace in &self.traces {
            let unit = unit_of(trace);
            let shared = groups.iter_mut().find(|group| {
                unit_of(group[0]) == unit
                    && group.len() < CURVES_IN_A_PANEL
                    && (is_crowded || !unit.is_empty())
            });
            match shared {
                Some(group) => group.push(trace),
                None => groups.push(vec![trace]),
            }
        }
        let panel = |traces: Vec<&(Column, Trace)>| {
            let unit = unit_of(traces[0]);
            let first = self.columns.name(traces[0].0);
            let name = match (unit, traces.len()) {
                ("J", 2..) => "energy",
                ("", 2..) => "value",
                (_, 2..) => first.trim_end_matches(|c: char| c.is_ascii_digit()),
                _ => &first,
            };
            let across = self.across.as_ref().map(|own| &own.quantity);
            let x =
                across.map_or_else(Scale::of_time, |own| Scale::new(&own.name, own.unit, false));
            Panel::new(x, Scale::new(name, unit, false), self.series(&traces))
        };
        let of_earthquakes = self.statistics.iter().flat_map(earthquake_panels);
        Figure::new(
            &self.title,
            of_earthquakes
                .chain(groups.into_iter().map(panel))
                .collect(),
        )
    }
}

/// The magnitude-frequency distribution with its fit, and where and when the latest earthquakes
/// struck.
fn earthquake_panels(statistics: &Statistics) -> [Panel; 2] {
    let mut counts =
        vec![Series::new(Marks::LineAndPoints, statistics.survivors()).named("counted")];
    counts.extend(statistics.exponent().map(|[exponent, error]| {
        Series::new(Marks::Line, statistics.fitted_curve())
            .named(&format!("B = {exponent:.3} ± {error:.3}"))
    }));
    let strokes = statistics.latest().iter().flat_map(|quake| {
        [
            [quake.start, quake.extent[0] as f64 - 0.5],
            [quake.start, quake.extent[1] as f64 + 0.5],
            [f64::NAN; 2],
        ]
    });
    let slips = vec![Series::new(Marks::Line, strokes.collect()).named("slipped")];
    [
        Panel::new(
            Scale::new("magnitude, ln(moment)", "", false),
            Scale::new("earthquakes at least so large", "", true),
            counts,
        ),
        Panel::new(Scale::of_time(), Scale::new("block", "", false), slips),
    ]
}
