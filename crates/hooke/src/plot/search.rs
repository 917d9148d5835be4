//! The figures of a search and of a periodic orbit.

use std::f64::consts::TAU;

use hooke_schema::format::figure;

use super::{Figure, Marks, Panel, Scale, Series};
use crate::find::Trial;
use crate::paths::Curve;
use crate::{Orbit, Run, Search, Simulation};

const MOST_KEYS: usize = 4;
const LONGEST_PATH: usize = 1 << 15;

impl Figure {
    /// The scan against each key, with the solutions marked.
    pub fn of_search(search: &Search) -> Self {
        let quantities = search.ensemble.watched();
        let panel = |(key, range): (usize, _)| {
            let points = |trials: &[Trial], index: usize| {
                trials
                    .iter()
                    .map(|own| [own.keys[key], own.values[index]])
                    .collect()
            };
            let marks = if search.ranges.len() == 1 {
                Marks::Line
            } else {
                Marks::Points
            };
            let scans = (0..).zip(quantities).map(|(index, own)| {
                Series::new(marks, points(&search.scan, index)).named(&own.name)
            });
            let found = Series::new(Marks::Points, points(&search.marks, 0))
                .named("found")
                .colored(3);
            let series = scans.chain((!found.points.is_empty()).then_some(found));
            Panel::new(
                Scale::of_key(&search.ensemble, range),
                Scale::of_quantity(&quantities[0]),
                series.collect(),
            )
        };
        let panels = search.ranges.iter().take(MOST_KEYS).enumerate().map(panel);
        Self::new(search.ensemble.scene().title(), panels.collect())
    }

    /// One period in the plane of the first two positions, or else of the first two numbers of the
    /// state; and the multipliers, beside the unit circle.
    pub fn of_orbit(orbit: &Orbit) -> Self {
        let (mut scene, mut curve) = (orbit.start.scene().clone(), Curve::path(LONGEST_PATH));
        (scene.timing.duration, scene.measuring) = (orbit.period(), Default::default());
        let point = |own: &Simulation| match *own.state() {
            [x, y, ..] => [x, y],
            _ => [own.time(), own.state()[0]],
        };
        let start = Simulation::starting_from(&scene, orbit.start.whole_state().to_vec());
        curve.push(point(&start));
        Run::of(start)
            .without_rows()
            .in_detail()
            .follow(&(), |run, _| {
                curve.push(point(run.simulation()));
                true
            });
        let layout = scene.model.layout();
        let scale = |index: usize| Scale::new(&layout.name(index), layout.unit(index), false);
        let [x, y] = if layout.dimension() > 1 {
            [0, 1].map(scale)
        } else {
            [Scale::of_time(), scale(0)]
        };
        let path = vec![
            Series::new(Marks::Line, curve.points()),
            Series::new(Marks::Points, vec![point(&orbit.start)]).colored(0),
        ];
        let circle = (0..=120).map(|k| (TAU * f64::from(k) / 120.0).sin_cos().into());
        let multipliers = vec![
            Series::gray(circle.collect()),
            Series::new(Marks::Points, orbit.multipliers().to_vec()).colored(3),
        ];
        let [real, imaginary] =
            ["real part", "imaginary part"].map(|name| Scale::new(name, "", false));
        let panels = vec![
            Panel {
                caption: format!("a period of {} s", figure(orbit.period(), 7)),
                ..Panel::new(x, y, path)
            },
            Panel {
                caption: "multipliers".to_owned(),
                has_equal_scales: true,
                ..Panel::new(real, imaginary, multipliers)
            },
        ];
        Self {
            columns: 2,
            ..Self::new(scene.title(), panels)
        }
    }
}
