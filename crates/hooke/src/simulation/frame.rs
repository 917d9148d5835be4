//! Finding the box that a motion fills, by running ahead.

use glam::DVec3;
use hooke_models::Extent;
use hooke_models::picture::{Frame, Picture, Point};
use hooke_ode::engine::Halt;

use crate::Simulation;

/// A swing's extreme is missed by under 5% with ten samples in a period, and so over 60 periods.
const SAMPLES: u32 = 600;
/// The steps of the search, times the size of the state. It runs when a scene opens, and a
/// frame that proves too small is found again.
const MOST_WORK: u64 = 12_000;

fn widen(corners: &mut Option<[Point; 2]>, point: Point) {
    if point.iter().all(|x| x.abs() < 1e100) {
        let [low, high] = corners.get_or_insert([point; 2]);
        (*low, *high) = (
            DVec3::from(*low).min(point.into()).into(),
            DVec3::from(*high).max(point.into()).into(),
        );
    }
}

impl Simulation {
    /// The frame that its picture needs from now on, and that holds `earlier` too. None if its
    /// model knows its bounds, and needs none.
    pub fn find_frame(&self, earlier: Option<Frame>) -> Option<Frame> {
        let Extent::Unknown { axes } = self.scene().model.extent() else {
            return None;
        };
        let (mut corners, mut picture) = (None, Picture::default());
        let scene = self.scene().under(self.scene().preview_settings());
        let (start, span) = (self.time(), scene.end_time() - scene.start_time());
        let most_steps = MOST_WORK / self.state().len() as u64 + 2;
        let mut ahead = Self::resume(scene, start, self.state.clone(), start + span);
        let mut sample = |ahead: &Self| {
            picture.clear();
            ahead.draw(&mut picture);
            let supports = picture.spheres.iter().map(|sphere| sphere.center);
            supports
                .chain(picture.handles.iter().map(|handle| handle.at))
                .for_each(|at| widen(&mut corners, at));
        };
        sample(&ahead);
        let mut samples = 1;
        while samples <= SAMPLES && ahead.stats().steps < most_steps {
            let target = start + span * f64::from(samples) / f64::from(SAMPLES);
            let Ok(halt) = ahead.advance(target, most_steps - ahead.stats().steps) else {
                break;
            };
            ahead.refresh();
            sample(&ahead);
            samples += u32::from(halt != Halt::Event);
        }
        earlier
            .iter()
            .flat_map(|frame| frame.seen())
            .for_each(|corner| widen(&mut corners, corner));
        Some(Frame::around(corners.unwrap_or_default(), axes))
    }
}
