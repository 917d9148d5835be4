//! The figure of one run: some quantities against the time, or against another.

use hooke_ode::engine::Setup;
use hooke_ode::{Checkpoint, CheckpointError, Resumable};

use super::chart::{Overlay, panels_by_unit};
use super::{Chart, Color, Counts, Figure, Marks, Panel, Scale, Series, earthquakes};
use crate::analysis::refuse;
use crate::paths::Paths;
use crate::quantity::Variable;
use crate::statistics::Statistics;
use crate::{AnalysisError, Measurements, Scene, Simulation};

/// Past so many panels, the columns without a unit share theirs.
const MOST_SEPARATE: usize = 12;
const MOST_QUANTITIES: usize = 100;
const LONGEST_PATH: usize = 1 << 17;

/// Gathers the moments of a run [`in_detail`](crate::Run::in_detail) for a figure, in bounded
/// memory.
pub struct RunPlot {
    title: String,
    paths: Paths,
    /// Whether the user has chosen them.
    is_chosen: bool,
    overlays: Vec<Overlay>,
    /// The measured points of some quantities, by their names.
    data: Vec<(String, Vec<[f64; 2]>)>,
    statistics: Option<Statistics>,
    /// How its earthquakes are counted, if it shows them alone.
    counts: Option<Counts>,
}

/// The columns of `run.record` but for the energies, or else a few positions.
pub fn usual_names(scene: &Scene) -> Vec<String> {
    let (columns, layout) = (scene.columns(), scene.model.layout());
    match columns.record.is_some() {
        true => columns
            .names()
            .filter(|name| !energy_names(scene).contains(name))
            .collect(),
        false => super::usual_positions(layout.coordinates)
            .map(|index| layout.name(index))
            .collect(),
    }
}

fn energy_names(scene: &Scene) -> Vec<String> {
    let energies = Variable::energies_of(&*scene.model).iter();
    energies.map(|own| own.name(&*scene.model)).collect()
}

impl RunPlot {
    /// It shows what the chart chooses, and lays the points of any data over the curves. Without
    /// quantities upward, it has those of the data; or else the columns of `run.record` or a few
    /// positions, and the energy.
    ///
    /// # Errors
    ///
    /// If a quantity or an overlay is wrong, they are too many, or the data have one that is not
    /// shown.
    pub fn new(
        scene: &Scene,
        chart: &Chart,
        data: Option<&Measurements>,
    ) -> Result<Self, AnalysisError> {
        let (x, mut data) = (chart.x.as_deref().map_or("t", str::trim), data.cloned());
        data.iter_mut().for_each(|data| data.unwrap_angles(scene));
        let mut names: Vec<String> = chart.upward().into_iter().map(str::to_owned).collect();
        let is_chosen = !names.is_empty();
        if !is_chosen {
            names = data
                .as_ref()
                .map_or_else(|| usual_names(scene), |data| data.quantities.clone());
            names.retain(|name| name != x);
        }
        let most = names.len();
        if (*chart == Chart::default() && data.is_none()) || (names.is_empty() && x == "t") {
            names.extend(energy_names(scene));
        }
        if most > MOST_QUANTITIES {
            return refuse(format!(
                "a figure can draw {} columns; name fewer, or fewer in run.record",
                MOST_QUANTITIES
            ));
        } else if names.is_empty() && x != "t" {
            return refuse(format!(
                "the figure has nothing to draw against `{x:.60}`; name a quantity"
            ));
        }
        let all = [x].into_iter().chain(names.iter().map(String::as_str));
        let overlay = |text: &String| Overlay::new(scene, text, x, |_| false);
        Ok(Self {
            title: format!("{} ({})", scene.title(), scene.method()),
            paths: Paths::new(
                all.map(|text| scene.named_quantity(text))
                    .collect::<Result<_, _>>()?,
                LONGEST_PATH,
            ),
            is_chosen,
            overlays: chart
                .overlays
                .iter()
                .map(overlay)
                .collect::<Result<_, _>>()?,
            data: data.map_or(Ok(Vec::new()), |data| points_of(&data, x, &names))?,
            statistics: None,
            counts: None,
        })
    }

    /// It shows only how many earthquakes there are of each magnitude.
    ///
    /// # Errors
    ///
    /// If the model has none.
    pub fn of_earthquakes(scene: &Scene, counts: Counts) -> Result<Self, AnalysisError> {
        if !scene.has_earthquakes() {
            return refuse(format!(
                "earthquakes are those of blocks, and this scene is of the kind `{}`",
                scene.kind()
            ));
        }
        let chart = Chart {
            y: vec!["t".to_owned()],
            ..Chart::default()
        };
        Ok(Self {
            title: scene.title().to_owned(),
            counts: Some(counts),
            ..Self::new(scene, &chart, None)?
        })
    }

    /// Whether it needs the moments of a run, and not only its end.
    pub fn needs_detail(&self) -> bool {
        self.counts.is_none()
    }

    /// Adds the simulation's present.
    pub fn record(&mut self, simulation: &Simulation) {
        self.paths.record(simulation);
    }

    /// Notes what is known only at the end.
    pub fn finish(&mut self, simulation: &Simulation) {
        self.statistics = simulation.statistics().cloned();
    }

    /// A panel for each unit. Columns of `run.record` that have none get a panel each.
    pub fn figure(&self) -> Figure {
        let (x, upward) = (&self.paths.quantities[0], &self.paths.quantities[1..]);
        if let Some((statistics, counts)) = self.statistics.as_ref().zip(self.counts) {
            return Figure::new(
                &self.title,
                vec![earthquakes::magnitudes(statistics, counts)],
            );
        }
        let named: Vec<_> = upward.iter().map(|own| (&*own.name, own.unit)).collect();
        let is_crowded = named.iter().filter(|own| own.1.is_empty()).count() > MOST_SEPARATE;
        let mut curves = self.paths.points();
        let panel = |(places, y): (Vec<usize>, Scale)| {
            let (mut points, mut lines) = (Vec::new(), Vec::new());
            for (index, &place) in places.iter().enumerate() {
                let (name, curve) = (named[place].0, std::mem::take(&mut curves[place]));
                let is_alone = named.len() + self.data.len() + self.overlays.len() == 1;
                let label = if is_alone && self.is_chosen { "" } else { name };
                lines.push(Series::new(Marks::Line, curve).named(label).colored(index));
                // A lone curve is better seen in another colour than its data.
                let color = Color::Nth(if places.len() == 1 { 1 } else { index });
                let own = self.data.iter().filter(|own| own.0 == name);
                points.extend(own.map(|own| Series {
                    color,
                    ..Series::new(Marks::Points, own.1.clone()).named(&format!("{name}, data"))
                }));
            }
            points.extend(lines);
            Panel::new(Scale::of_quantity(x), y, points)
        };
        let mut panels: Vec<Panel> = panels_by_unit(&named, is_crowded || self.is_chosen)
            .into_iter()
            .map(panel)
            .collect();
        if let Some(first) = panels.first_mut() {
            let texts: Vec<String> = self.overlays.iter().map(|own| own.text.clone()).collect();
            first.lay_over(&texts, 1, |index, _, x| self.overlays[index].at(x));
        }
        let is_usual =
            x.name == "t" && !self.is_chosen && self.data.len() + self.overlays.len() == 0;
        let statistics = self
            .statistics
            .iter()
            .filter(|own| is_usual && !own.latest().is_empty());
        let first = statistics.flat_map(|own| {
            [
                earthquakes::magnitudes(own, Counts::Cumulative),
                earthquakes::slips(own),
            ]
        });
        Figure::new(&self.title, first.chain(panels).collect())
    }

    fn setup(&self) -> Setup {
        let names: Vec<_> = self.paths.quantities.iter().map(|own| &*own.name).collect();
        Setup::default().with("what the figure shows", names)
    }
}

impl Resumable for RunPlot {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        self.setup()
            .save(checkpoint, "figure", (&self.paths.curves, &self.statistics));
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        (self.paths.curves, self.statistics) = self.setup().load(checkpoint, "figure")?;
        Ok(())
    }
}

type Points = Vec<(String, Vec<[f64; 2]>)>;

/// Each quantity's, against `x`. All must be among the names.
fn points_of(data: &Measurements, x: &str, names: &[String]) -> Result<Points, AnalysisError> {
    let across = match data.quantities.iter().position(|own| own == x) {
        Some(place) => &data.values[place],
        None if x == "t" => &data.times,
        None => {
            return refuse(format!(
                "the figure shows `{x:.60}` across, so the data must be matched to it too"
            ));
        }
    };
    let others = data
        .quantities
        .iter()
        .zip(&data.values)
        .filter(|own| own.0 != x);
    let points = |(name, values): (&String, &Vec<f64>)| match names.contains(name) {
        true => Ok((
            name.clone(),
            across.iter().zip(values).map(|(&x, &y)| [x, y]).collect(),
        )),
        false => refuse(format!(
            "the data are matched to `{name:.60}`, which the figure does not show"
        )),
    };
    others.map(points).collect()
}
