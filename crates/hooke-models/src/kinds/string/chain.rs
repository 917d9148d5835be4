//! The string's equations: ÿᵢ = K·(yᵢ₋₁ − 2yᵢ + yᵢ₊₁) − gravity − damping·ẏᵢ, with
//! K = tension/(mass·spacing).

use std::mem::discriminant;

use hooke_ode::{Drag, Jacobian, SecondOrder};

use super::end::{End, Handover};

/// An end closes a gap in so many periods of the fundamental, which sets that swinging by under a
/// tenth of the gap.
const CLOSING_PERIODS: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Chain {
    pub beads: usize,
    /// K.
    pub stiffness: f64,
    pub gravity: f64,
    pub damping: f64,
    pub ends: [End; 2],
    pub handovers: [Option<Handover>; 2],
}

impl Chain {
    pub fn end_heights(&self, t: f64) -> [f64; 2] {
        [0, 1].map(|side| self.end_height(side, t))
    }

    pub fn end_height(&self, side: usize, t: f64) -> f64 {
        let end = self.ends[side];
        self.handovers[side].map_or_else(|| end.height(t), |handover| handover.height(end, t))
    }

    pub fn is_moved(&self, side: usize) -> bool {
        self.ends[side].is_driven() || self.handovers[side].is_some()
    }

    /// What lets one of its ends go on from where `old` has it, with the beads at `heights`.
    pub fn handover(&self, side: usize, old: &Self, t: f64, heights: &[f64]) -> Option<Handover> {
        let (end, former) = (self.ends[side], old.ends[side]);
        if end == former {
            return old.handovers[side];
        }
        let former_epoch = old.handovers[side].map_or(0.0, |handover| handover.epoch);
        // A drive keeps its phase, and a new one begins now.
        let epoch = match end.is_driven() && discriminant(&end) == discriminant(&former) {
            true => t - (t - former_epoch) * former.omega() / end.omega(),
            false => t,
        };
        let height = match former.is_linked() {
            true => old.end_height(side, t),
            false => heights[side * (old.beads - 1)],
        };
        let gap = height - end.height(t - epoch);
        (end.is_driven() || (end.is_linked() && gap != 0.0)).then(|| Handover {
            epoch,
            gap,
            since: t,
            duration: CLOSING_PERIODS * (2 * (self.beads + 1)) as f64 / self.stiffness.sqrt(),
        })
    }

    #[inline]
    fn is_inner(&self, bead: usize) -> bool {
        bead != 0 && bead != self.beads - 1
    }

    fn dashpots(&self, bead: usize) -> u8 {
        u8::from(bead == 0 && self.ends[0] == End::Absorbing)
            + u8::from(bead == self.beads - 1 && self.ends[1] == End::Absorbing)
    }

    /// A bead's mass, as a share of the usual.
    #[inline]
    pub fn mass_share(&self, bead: usize) -> f64 {
        if !self.is_inner(bead) && self.beads > 1 && self.dashpots(bead) > 0 {
            0.5
        } else {
            1.0
        }
    }

    #[inline]
    pub fn drag_rate(&self, bead: usize) -> f64 {
        if self.is_inner(bead) {
            return self.damping;
        }
        self.damping
            + f64::from(self.dashpots(bead)) * self.stiffness.sqrt() / self.mass_share(bead)
    }

    /// How far the neighbours on each side stand above a bead: 0 where there is no link.
    #[inline]
    pub fn rises(&self, bead: usize, y: &[f64], end_heights: [f64; 2]) -> [f64; 2] {
        let to_end = |side: usize| {
            if self.ends[side].is_linked() {
                end_heights[side] - y[bead]
            } else {
                0.0
            }
        };
        [
            if bead == 0 {
                to_end(0)
            } else {
                y[bead - 1] - y[bead]
            },
            if bead == self.beads - 1 {
                to_end(1)
            } else {
                y[bead + 1] - y[bead]
            },
        ]
    }

    /// A bead's acceleration without its drag.
    #[inline]
    pub fn pull(&self, bead: usize, y: &[f64], end_heights: [f64; 2]) -> f64 {
        let [left, right] = self.rises(bead, y, end_heights);
        let stiffness = if self.is_inner(bead) {
            self.stiffness
        } else {
            self.stiffness / self.mass_share(bead)
        };
        stiffness * (left + right) - self.gravity
    }
}

impl SecondOrder for Chain {
    fn acceleration(&self, t: f64, y: &[f64], v: &[f64], out: &mut [f64]) {
        for ((near, v), out) in y.windows(3).zip(&v[1..]).zip(&mut out[1..]) {
            *out = self.stiffness * ((near[0] - near[1]) + (near[2] - near[1]))
                - self.gravity
                - self.damping * v;
        }
        let end_heights = self.end_heights(t);
        for bead in [0, self.beads - 1] {
            out[bead] = self.pull(bead, y, end_heights) - self.drag_rate(bead) * v[bead];
        }
    }

    fn drag(&self, rates: &mut [f64]) -> Drag {
        rates
            .iter_mut()
            .enumerate()
            .for_each(|(bead, rate)| *rate = self.drag_rate(bead));
        Drag::Linear
    }

    fn acceleration_jacobian(&self, _t: f64, _y: &[f64], _v: &[f64], out: &mut Jacobian) -> bool {
        for bead in 0..self.beads {
            let stiffness = self.stiffness / self.mass_share(bead);
            let mut links = 0.0;
            for (neighbour, end) in [bead.wrapping_sub(1), bead + 1].into_iter().zip(self.ends) {
                if neighbour < self.beads {
                    out.add(bead, neighbour, stiffness);
                }
                links += f64::from(neighbour < self.beads || end.is_linked());
            }
            out.add(bead, bead, -links * stiffness);
            out.add(bead, self.beads + bead, -self.drag_rate(bead));
        }
        true
    }
}
