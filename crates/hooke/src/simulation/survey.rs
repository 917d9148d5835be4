//! Finding the box that a motion fills, by running ahead.

use hooke_ode::Method;
use hooke_ode::engine::{Halt, Settings};

use crate::Simulation;
use crate::picture::{Frame, Picture, Point};

const LOOKS: u32 = 600;
/// The steps of a survey, times the size of the state.
const MOST_WORK: u64 = 12_000;
/// A path keeps its true proportions unless an axis is this many times shorter than the longest.
const TRUE_TO_SCALE: f64 = 3.0;

fn widen(corners: &mut Option<[Point; 2]>, point: Point) {
    if point.iter().all(|x| x.abs() < 1e100) {
        let [low, high] = corners.get_or_insert([point; 2]);
        (0..3).for_each(|k| (low[k], high[k]) = (low[k].min(point[k]), high[k].max(point[k])));
    }
}

impl Simulation {
    /// The frame that its picture needs from now on, and that holds `earlier` too. None if its model knows its
    /// bounds, and needs none.
    #[doc(hidden)]
    pub fn survey(&self, earlier: Option<Frame>) -> Option<Frame> {
        let axes = self.scene().model.unbounded_axes()?.len();
        let (mut corners, mut scene, mut picture) = (None, self.scene().clone(), Picture::default());
        let method = if scene.method().is_implicit() { Method::Radau5 } else { Method::Dopri5 };
        scene.settings = Settings { method, rtol: 1e-6, max_step: f64::INFINITY, ..scene.settings };
        let (start, span) = (self.time(), scene.end_time() - scene.start_time());
        let most_steps = MOST_WORK / self.state().len() as u64 + 2;
        let mut scout = Self::resume(scene, start, self.state().to_vec(), start + span);
        let mut look = |scout: &Self| {
            picture.clear();
            scout.draw(&mut picture);
            let supports = picture.spheres.iter().map(|sphere| sphere.center);
            supports
                .chain(picture.handles.iter().map(|handle| handle.at))
                .for_each(|at| widen(&mut corners, at));
        };
        look(&scout);
        let mut looks = 1;
        while looks <= LOOKS && scout.stats().steps < most_steps {
            let target = start + span * f64::from(looks) / f64::from(LOOKS);
            let Ok(halt) = scout.advance(target, most_steps - scout.stats().steps) else { break };
            scout.refresh();
            look(&scout);
            looks += u32::from(halt != Halt::Event);
        }
        earlier.iter().flat_map(|frame| frame.seen).for_each(|corner| widen(&mut corners, corner));
        Some(frame_around(corners.unwrap_or_default(), axes))
    }
}

fn frame_around(seen @ [mut low, mut high]: [Point; 2], axes: usize) -> Frame {
    let magnitude = |k: usize| low[k].abs().max(high[k].abs());
    let mut extents =
        [0, 1, 2].map(|k| Some(high[k] - low[k]).filter(|extent| *extent > 1e-9 * magnitude(k)));
    let longest = extents.iter().flatten().copied().reduce(f64::max);
    let longest = longest.unwrap_or((0..3).map(magnitude).fold(1.0, f64::max));
    let is_stretched = extents[..axes].iter().flatten().any(|extent| TRUE_TO_SCALE * extent < longest);
    // A path that keeps to one value still gets its axis.
    (0..axes).for_each(|k| _ = extents[k].get_or_insert(longest.max(1e-6 * magnitude(k))));
    let mut stretch = [1.0; 3];
    for k in 0..3 {
        let (middle, extent) = (low[k].midpoint(high[k]), extents[k].unwrap_or(0.0));
        let half = match k < axes {
            true => 0.53 * extent,
            false if k == 2 => 0.5 * extent,
            false => (0.5 * extent + 0.06 * longest).max(0.18 * longest),
        };
        (low[k], high[k]) = (middle - half, middle + half);
        if is_stretched && k < axes {
            stretch[k] = [1.4, 1.0, 1.0][k] * longest / extent;
        }
    }
    Frame { seen, low, high, stretch, has_axes: axes > 0 }
}
