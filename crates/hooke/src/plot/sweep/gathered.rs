//! The members' values, in the form that a sweep's figure needs: curves, cells or clouds.

use serde::{Deserialize, Serialize};

use super::Across;
use crate::paths::Curve;
use crate::plot::cloud::Cloud;
use crate::plot::{ImageFormat, Map, Marks, Panel, Scale, Series, way_of};
use crate::scene::axis::Axis;
use crate::trace::Trace;
use crate::{Ensemble, Outcome};

const MOST_CLOUDS: usize = 4;
const LONGEST_PATH: usize = 1 << 14;
/// A map's colours are logarithmic if its greatest value is so many times its least, and so many
/// times their median; and if a time of a stop is so many times its least.
const WIDE: [f64; 2] = [50.0, 5.0];
const WIDE_TIMES: f64 = 20.0;

#[derive(Default, Serialize, Deserialize)]
pub struct Gathered {
    /// For each quantity, and each value of the keys that are not along it: its way out, and back.
    curves: Vec<Vec<[Curve; 2]>>,
    /// Where members lie on no grid: of each quantity, or of the first against each key.
    clouds: Vec<Cloud>,
    /// A map shows every so-manyth member along each key.
    pub strides: [u64; 2],
    cells: Vec<f64>,
}

/// The varied key whose members are joined into a curve.
pub fn along(ensemble: &Ensemble, across: Across) -> Option<&Axis> {
    match across {
        Across::Key(place) => ensemble.axes().get(place),
        Across::Measure => ensemble.axes().last(),
        _ => None,
    }
}

fn is_scattered(ensemble: &Ensemble, across: Across) -> bool {
    across != Across::Run && ensemble.axes().iter().any(|axis| axis.group().is_some())
}

/// For each quantity.
pub fn curves(ensemble: &Ensemble, across: Across) -> u64 {
    match across == Across::Map || is_scattered(ensemble, across) {
        true => 1,
        false => ensemble.count() / along(ensemble, across).map_or(1, |own| own.count),
    }
}

/// That of each curve.
pub fn first_members(ensemble: &Ensemble, across: Across) -> Vec<u64> {
    let (stride, count) = along(ensemble, across).map_or((1, 1), |own| (own.stride, own.count));
    (0..curves(ensemble, across))
        .map(|own| own / stride * stride * count + own % stride)
        .collect()
}

impl Gathered {
    pub fn new(
        ensemble: &Ensemble,
        across: Across,
        quantities: usize,
        format: ImageFormat,
    ) -> Self {
        let mut own = Self::default();
        match (across, ensemble.axes()) {
            (Across::EachKey, axes) => {
                own.clouds = vec![Cloud::default(); axes.len().min(MOST_CLOUDS)]
            }
            (Across::Map, [x, y]) => {
                // An SVG holds its cells as text.
                let most = if format == ImageFormat::Svg {
                    512
                } else {
                    1024
                };
                own.strides = [x, y].map(|axis| axis.count.div_ceil(most));
                let cells = x.count.div_ceil(own.strides[0]) * y.count.div_ceil(own.strides[1]);
                own.cells = vec![f64::NAN; cells as usize];
            }
            _ if is_scattered(ensemble, across) => own.clouds = vec![Cloud::default(); quantities],
            _ => {
                let curve = match across {
                    Across::Key(_) => Curve::Trace(Trace::default()),
                    Across::Measure => Curve::path(LONGEST_PATH),
                    _ => Curve::path(usize::MAX),
                };
                let pair = [curve.clone(), curve];
                own.curves = vec![vec![pair; curves(ensemble, across) as usize]; quantities];
            }
        }
        own
    }

    /// The values are those of any quantity across, and then of each upward.
    pub fn add(&mut self, ensemble: &Ensemble, across: Across, outcome: &Outcome, values: &[f64]) {
        let (member, axes) = (outcome.member, ensemble.axes());
        let (x, upward) = match across {
            Across::Key(place) => (axes[place].value_of(member), values),
            Across::Measure => (values[0], &values[1..]),
            Across::EachKey => {
                let pairs = self.clouds.iter_mut().zip(ensemble.values(member));
                return pairs.for_each(|(cloud, x)| cloud.push([x, values[0]]));
            }
            Across::Map => {
                let ([column, row], [right, up]) =
                    ([0, 1].map(|k| axes[k].place_of(member)), self.strides);
                if column % right == 0 && row % up == 0 {
                    self.cells[(column / right * axes[1].count.div_ceil(up) + row / up) as usize] =
                        values[0];
                }
                return;
            }
            Across::Run => {
                for (curves, path) in self.curves.iter_mut().zip(&outcome.paths) {
                    path.iter()
                        .for_each(|&point| curves[member as usize][0].push(point));
                }
                return;
            }
        };
        self.clouds
            .iter_mut()
            .zip(upward)
            .for_each(|(cloud, &y)| cloud.push([x, y]));
        let Some(axis) = along(ensemble, across) else {
            return;
        };
        let index = member / (axis.stride * axis.count) * axis.stride + member % axis.stride;
        // The member at the turn belongs to both ways.
        let (place, turn) = (
            axis.place_of(member),
            if axis.comes_back {
                axis.count / 2
            } else {
                u64::MAX
            },
        );
        for (curves, &y) in self.curves.iter_mut().zip(upward) {
            let ways = curves[index as usize]
                .iter_mut()
                .zip([place <= turn, place >= turn]);
            ways.filter(|own| own.1)
                .for_each(|(curve, _)| curve.push([x, y]));
        }
    }

    /// For each quantity and each curve, its parts. A way out and a way back are labelled.
    pub fn into_curves(self, ensemble: &Ensemble, across: Across) -> Vec<Vec<Vec<Series>>> {
        let axis = along(ensemble, across);
        let comes_back = axis.is_some_and(|own| own.comes_back);
        let part = |(way, curve): (usize, &Curve)| {
            let mut points = curve.points();
            if matches!(across, Across::Key(_)) && ensemble.chain().is_none() {
                points.sort_by(|a, b| a[0].total_cmp(&b[0]));
            }
            let marks = axis.map_or(Marks::Line, |own| {
                Marks::of_count(own.count * curves(ensemble, across).div_ceil(4))
            });
            let label = axis
                .filter(|_| comes_back)
                .map_or("", |own| way_of(own, way));
            Series::new(marks, points).named(label)
        };
        let parts = |pair: &[Curve; 2]| {
            pair.iter()
                .take(1 + usize::from(comes_back))
                .enumerate()
                .map(part)
                .collect()
        };
        let of_clouds = self
            .clouds
            .into_iter()
            .map(|own| vec![vec![Series::new(Marks::Points, own.points)]]);
        self.curves
            .iter()
            .map(|own| own.iter().map(parts).collect())
            .chain(of_clouds)
            .collect()
    }

    pub fn into_clouds(self, ensemble: &Ensemble, y: &Scale) -> Vec<Panel> {
        let panel = |(axis, cloud): (_, Cloud)| {
            let series = vec![Series::new(Marks::Points, cloud.points)];
            Panel::new(Scale::of_key(ensemble, axis), y.clone(), series)
        };
        ensemble.axes().iter().zip(self.clouds).map(panel).collect()
    }

    /// Of the times of stops, the early ones are bright.
    pub fn into_map(self, ensemble: &Ensemble, scale: Scale, is_of_stops: bool) -> Panel {
        let axes = [0, 1].map(|k| &ensemble.axes()[k]);
        let places = |k: usize| (0..axes[k].count).step_by(self.strides[k] as usize);
        let mut sorted: Vec<f64> = self
            .cells
            .iter()
            .copied()
            .filter(|own| own.is_finite() && *own != 0.0)
            .collect();
        sorted.sort_by(f64::total_cmp);
        let is_log = match sorted[..] {
            [least, .., most] if least > 0.0 && is_of_stops => most > WIDE_TIMES * least,
            [least, .., most] if least > 0.0 => {
                most > WIDE[0] * least && most > WIDE[1] * sorted[sorted.len() / 2]
            }
            _ => false,
        };
        let map = Map {
            centers: [0, 1].map(|k| places(k).map(|place| axes[k].value(place)).collect()),
            scale: Scale { is_log, ..scale },
            values: self.cells,
            is_reversed: is_of_stops,
            contours: Vec::new(),
        };
        let [x, y] = axes.map(|axis| Scale::of_key(ensemble, axis));
        Panel {
            map: Some(map),
            ..Panel::new(x, y, Vec::new())
        }
    }
}
