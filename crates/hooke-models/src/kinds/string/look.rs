//! How the string looks, and how it follows the pointer.

use super::TautString;
use super::end::End;
use crate::picture::{Bounds, Handle, Picture, Point, Role};

/// More beads than this are drawn as a line.
const MOST_SPHERES: usize = 120;
/// The line is cut into at most this many parts, each drawn through its lowest and highest
/// bead.
const MOST_PARTS: usize = 1000;

impl TautString {
    /// How far gravity lowers its lowest bead.
    pub(super) fn sag(&self) -> f64 {
        let chain = &self.chain;
        let linked = chain.ends.iter().filter(|end| end.is_linked()).count();
        chain.gravity / chain.stiffness
            * ((chain.beads + 1) as f64).powi(2)
            * [0.0, 0.5, 0.125][linked]
    }

    pub(super) fn expected_bounds(&self) -> Bounds {
        let (chain, sag) = (&self.chain, self.sag());
        let [low, high] = self.shape.range();
        let driven = 2.0 * (chain.ends[0].amplitude().abs() + chain.ends[1].amplitude().abs());
        let swing = high.max(-low).max(driven).max(0.1 * self.length);
        Bounds::new(
            [0.0, -swing - 2.0 * sag.max(0.0), 0.0],
            [self.length, swing - 2.0 * sag.min(0.0), 0.0],
        )
    }

    pub(super) fn draw_beads(&self, t: f64, y: &[f64], picture: &mut Picture) {
        let is_line = y.len() > MOST_SPHERES;
        let radius = self.length * (0.42 / (y.len() + 1) as f64).min(0.028);
        let (cord, role) = if is_line {
            (0.0035 * self.length, Role::Body)
        } else {
            (0.25 * radius, Role::Link)
        };
        let (end_heights, stretch) = (self.chain.end_heights(t), picture.frame.stretch[1]);
        let place = |bead: usize| {
            let along = self.length * (bead + 1) as f64 / (y.len() + 1) as f64;
            [along, stretch * y[bead], 0.0]
        };
        // The string is as thick, and a bead as large, as its mass suggests.
        let width = |bead: usize| self.chain.density_share(bead).sqrt().clamp(0.45, 4.0);
        let tip = |side: usize| match self.chain.ends[side].is_linked() {
            true => [side as f64 * self.length, stretch * end_heights[side], 0.0],
            false => place(side * (y.len() - 1)),
        };
        let mut last = tip(0);
        let stride = y.len().div_ceil(MOST_PARTS);
        for (index, part) in y.chunks(stride).enumerate() {
            let (mut lowest, mut highest, mut low, mut high) = (0, 0, part[0], part[0]);
            for (k, &height) in part.iter().enumerate() {
                (lowest, low) = if height < low {
                    (k, height)
                } else {
                    (lowest, low)
                };
                (highest, high) = if height > high {
                    (k, height)
                } else {
                    (highest, high)
                };
            }
            for k in [lowest.min(highest), lowest.max(highest)]
                .into_iter()
                .take(1 + usize::from(lowest != highest))
            {
                let bead = index * stride + k;
                let at = place(bead);
                let own = if is_line { cord * width(bead) } else { cord };
                picture.rod(std::mem::replace(&mut last, at), at, own, role);
                match is_line {
                    true => picture.handles.push(Handle {
                        part: bead,
                        at,
                        radius: cord,
                    }),
                    false => picture.body(bead, at, radius * width(bead)),
                }
            }
        }
        picture.rod(last, tip(1), cord, role);
        for (side, end) in self.chain.ends.into_iter().enumerate() {
            self.draw_end(end, tip(side), picture);
        }
    }

    /// A post for a fixed end; for the others, a rail with what slides on it.
    fn draw_end(&self, end: End, tip: Point, picture: &mut Picture) {
        let Bounds { low, high, .. } = self.expected_bounds();
        let unit = 0.004 * self.length;
        let at = |height: f64| [tip[0], height, 0.0];
        if end == End::Fixed {
            picture.rod(at(low[1]), tip, 1.8 * unit, Role::Support);
            picture.sphere(tip, 3.0 * unit, Role::Support);
            return;
        }
        picture.rod(
            at(low[1].min(tip[1])),
            at(high[1].max(tip[1])),
            0.6 * unit,
            Role::Support,
        );
        match end {
            End::Absorbing => picture.rod(
                at(tip[1] - 5.0 * unit),
                at(tip[1] + 5.0 * unit),
                2.4 * unit,
                Role::Actuator,
            ),
            End::Free => picture.sphere(tip, 2.2 * unit, Role::Support),
            _ => picture.sphere(tip, 3.4 * unit, Role::Actuator),
        }
    }

    /// The shape of rest with one bead held at `height`.
    pub(super) fn hold(&self, held: usize, height: f64, t: f64, state: &mut [f64]) {
        let chain = &self.chain;
        let (y, v) = state.split_at_mut(chain.beads);
        let (end_heights, droop) = (chain.end_heights(t), chain.gravity / chain.stiffness / 2.0);
        v.fill(0.0);
        for (bead, y) in y.iter_mut().enumerate() {
            let side = usize::from(bead > held);
            let span = if side == 0 {
                held + 1
            } else {
                chain.beads - held
            } as f64;
            let away = bead.abs_diff(held) as f64;
            *y = match chain.ends[side].is_linked() {
                true => {
                    height + (end_heights[side] - height) * away / span
                        - droop * away * (span - away)
                }
                false => height - droop * away * (2.0 * span - 1.0 - away),
            };
        }
    }
}
