//! Where a member's tracers have been. It has few points where they run straight.

use std::collections::VecDeque;

use glam::DVec3;
use hooke::picture::Point;

/// A stretch is drawn as one line while it keeps this near to its first heading, in sizes of the
/// picture. The line then misses it by a quarter of that.
const STRAIGHT: f64 = 1e-3;
/// It fades in at least so many stages.
const STAGES: f64 = 100.0;

#[derive(Clone, Copy)]
pub struct TrailLimits {
    pub lifetime: f64,
    pub most_points: usize,
    /// From the model's lengths to sizes of the picture.
    pub scale: DVec3,
}

#[derive(Clone, Default, PartialEq)]
pub struct Trail {
    /// The times and the tracers, the oldest first.
    pub points: VecDeque<(f64, Vec<Point>)>,
    /// Of each tracer, as it began its last stretch.
    headings: Vec<DVec3>,
    /// Whether it has lost points for want of room.
    is_cut_short: bool,
}

impl Trail {
    pub fn bytes(&self) -> usize {
        self.points.len()
            * (size_of::<(f64, Vec<Point>)>() + self.headings.len() * size_of::<Point>())
    }

    /// The age at which it has faded away.
    pub fn fades_after(&self, now: f64, lifetime: f64) -> f64 {
        let oldest = self.points.front().filter(|_| self.is_cut_short);
        oldest.map_or(lifetime, |(then, _)| (now - then).abs())
    }

    pub fn add(&mut self, now: f64, tracers: Vec<Point>, limits: TrailLimits) {
        if tracers.is_empty() || self.points.back().is_some_and(|&(then, _)| then == now) {
            return;
        }
        let between = |from: Point, to: Point| (DVec3::from(to) - DVec3::from(from)) * limits.scale;
        let mut latest = self.points.iter().rev();
        let (last, before) = (latest.next(), latest.next());
        let goes_straight_on = last.zip(before).is_some_and(|((_, last), (since, first))| {
            let each = first.iter().zip(last).zip(&tracers).zip(&self.headings);
            (now - since).abs() < limits.lifetime / STAGES
                && each.into_iter().all(|(((&first, &last), &now), &heading)| {
                    let way = between(first, now);
                    way.length() >= between(first, last).length()
                        && way.distance(way.length() * heading) < STRAIGHT
                })
        });
        if goes_straight_on {
            self.points.pop_back();
        } else if let Some((_, last)) = last {
            let heading = |(&last, &now)| between(last, now).normalize_or_zero();
            self.headings = last.iter().zip(&tracers).map(heading).collect();
        }
        self.points.push_back((now, tracers));
        let is_old = |(then, _): &(f64, _)| (now - then).abs() > limits.lifetime;
        while self.points.get(1).is_some_and(is_old) {
            self.points.pop_front();
            self.is_cut_short = false;
        }
        if self.points.len() > limits.most_points {
            self.points.pop_front();
            self.is_cut_short = true;
        }
    }
}
