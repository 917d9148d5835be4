//! The figure of modes: the shape of each of the slowest.

use hooke_models::picture::{Point, Shape};
use hooke_schema::format::figure;

use super::{Figure, Map, Marks, Panel, Scale, Series};
use crate::trace::Trace;
use crate::{Mode, Modes};

const MOST_SHOWN: usize = 9;
/// So many positions are named on the axis.
const MOST_NAMED: usize = 6;
/// The largest move of a particle, as a share of the whole body's size.
const SWING: f64 = 0.2;
/// More links than this are thinned.
const MOST_LINKS: usize = 6000;

impl Figure {
    /// The shapes of up to nine modes: each position's part, a map of a sheet or, for particles, the body moved from
    /// its equilibrium.
    pub fn of_modes(modes: &Modes) -> Self {
        let panel = |(index, mode): (usize, &Mode)| {
            let of_decay = match mode.decay {
                0.0 => String::new(),
                ..0.0 => format!(", grows at {} /s", figure(-mode.decay, 3)),
                _ => format!(", decays at {} /s", figure(mode.decay, 3)),
            };
            Panel {
                caption: format!("{}: {} Hz{of_decay}", index + 1, figure(mode.frequency, 5)),
                ..in_space(modes, mode)
                    .or_else(|| on_a_grid(modes, mode))
                    .unwrap_or_else(|| by_position(modes, mode))
            }
        };
        let panels: Vec<Panel> = modes
            .modes()
            .iter()
            .take(MOST_SHOWN)
            .enumerate()
            .map(panel)
            .collect();
        Self {
            columns: [1, 1, 2, 3, 2].get(panels.len()).copied().unwrap_or(3),
            ..Self::new(modes.scene.title(), panels)
        }
    }
}

fn by_position(modes: &Modes, mode: &Mode) -> Panel {
    let (layout, count, mut trace) = (
        modes.scene.model.layout(),
        mode.shape.len(),
        Trace::default(),
    );
    (0..)
        .zip(&mode.shape)
        .for_each(|(index, &part)| trace.push([f64::from(index), part]));
    let across = format!(
        "position, from {} to {}",
        layout.name(0),
        layout.name(count - 1)
    );
    let mut x = Scale::new(&across, "", false);
    if count <= MOST_NAMED {
        (x.label, x.names) = (
            String::new(),
            (0..count).map(|index| layout.name(index)).collect(),
        );
    }
    let series = vec![
        Series::gray(vec![[0.0, 0.0], [count as f64 - 1.0, 0.0]]),
        Series::new(Marks::of_count(count as u64), trace.points()).colored(0),
    ];
    Panel::new(x, Scale::new("shape", "", false), series)
}

fn on_a_grid(modes: &Modes, mode: &Mode) -> Option<Panel> {
    let grid = modes
        .scene
        .model
        .layout()
        .grid
        .filter(|grid| !grid.counts.contains(&1))?;
    let [columns, rows] = grid.counts;
    let of_column = |column: usize| (0..rows).map(move |row| mode.shape[row * columns + column]);
    let map = Map {
        centers: [0, 1].map(|axis| {
            (0..grid.counts[axis])
                .map(|k| grid.coordinate(axis, k))
                .collect()
        }),
        values: (0..columns).flat_map(of_column).collect(),
        scale: Scale::new("shape", "", false),
        is_reversed: false,
        contours: Vec::new(),
    };
    Some(Panel {
        map: Some(map),
        has_equal_scales: true,
        ..Panel::new(
            Scale::new("x", "m", false),
            Scale::new("y", "m", false),
            Vec::new(),
        )
    })
}

fn in_space(modes: &Modes, mode: &Mode) -> Option<Panel> {
    let rest = modes
        .scene
        .model
        .extensions()
        .particles?
        .shape(&modes.state);
    let extents = [0, 1, 2].map(|axis| {
        let places = || rest.points.iter().map(|point| point[axis]);
        places().fold(f64::MIN, f64::max) - places().fold(f64::MAX, f64::min)
    });
    let size = Some(extents.into_iter().fold(0.0, f64::max))
        .filter(|&size| size > 0.0)
        .unwrap_or(1.0);
    let moved = rest.points.iter().zip(mode.shape.as_chunks::<3>().0);
    let moved: Vec<Point> = moved
        .map(|(at, by)| [0, 1, 2].map(|k| at[k] + SWING * size * by[k]))
        .collect();
    let is_flat = moved
        .iter()
        .all(|point| (point[2] - moved[0][2]).abs() < 1e-6 * size);
    let marks = Marks::of_count(rest.points.len() as u64);
    let series = vec![
        Series::gray(outline(&rest, &rest.points)),
        Series::new(marks, outline(&rest, &moved)).colored(0),
    ];
    let [x, y] = if is_flat {
        ["x", "y"]
    } else {
        ["x − 0.4 z", "y − 0.3 z"]
    };
    Some(Panel {
        has_equal_scales: true,
        ..Panel::new(Scale::new(x, "m", false), Scale::new(y, "m", false), series)
    })
}

/// The links or the triangles' sides, seen from a little above and to the right.
fn outline(shape: &Shape, points: &[Point]) -> Vec<[f64; 2]> {
    let sides = shape
        .triangles
        .iter()
        .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let mut links: Vec<[u32; 2]> = sides
        .chain(shape.lines.iter().copied())
        .map(|[a, b]| [a.min(b), a.max(b)])
        .collect();
    links.sort_unstable();
    links.dedup();
    let seen = |end: u32| {
        let [x, y, z] = points[end as usize];
        [x - 0.4 * z, y - 0.3 * z]
    };
    let shown = links.iter().step_by(links.len() / MOST_LINKS + 1);
    shown
        .flat_map(|&[a, b]| [seen(a), seen(b), [f64::NAN; 2]])
        .collect()
}
