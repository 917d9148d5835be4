//! The string's equations. On a plain string, ÿᵢ = K·(yᵢ₋₁ − 2yᵢ + yᵢ₊₁) − gravity − damping·ẏᵢ, with
//! K = tension/(mass·spacing).
//!
//! In general, link i joins beads i − 1 and i, and rises by dᵢ. In units of tension/spacing it pulls
//! with dᵢ + α·dᵢ² + β·dᵢ³ − (Mᵢ − Mᵢ₋₁), where Mᵢ = B·(dᵢ₊₁ − dᵢ) is the bending moment at bead i.
//! There is none at an end, or at a last bead that has no link beyond it.

use std::mem::discriminant;
use std::sync::Arc;

use hooke_ode::{Drag, Jacobian, SecondOrder};

use super::end::{End, Handover};

/// An end closes a gap in so many periods of the fundamental, which sets that swinging by under a
/// tenth of the gap.
const CLOSING_PERIODS: f64 = 2.0;

#[derive(Clone, Debug, Default)]
pub struct Chain {
    pub beads: usize,
    /// K, for a bead of the usual mass.
    pub stiffness: f64,
    /// Each bead's mass as a share of that, unless all are alike.
    pub shares: Option<Arc<[f64]>>,
    /// B, α and β.
    pub bending: f64,
    pub alpha: f64,
    pub beta: f64,
    pub gravity: f64,
    pub damping: f64,
    pub ends: [End; 2],
    pub handovers: [Option<Handover>; 2],
}

impl Chain {
    #[inline]
    pub fn is_linear(&self) -> bool {
        self.alpha == 0.0 && self.beta == 0.0
    }

    /// Whether it is even, limp and linear.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.shares.is_none() && self.bending == 0.0 && self.is_linear()
    }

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

    /// The density at a bead, as a share of the usual.
    #[inline]
    pub fn density_share(&self, bead: usize) -> f64 {
        self.shares.as_ref().map_or(1.0, |shares| shares[bead])
    }

    /// A bead's mass, as a share of the usual.
    #[inline]
    pub fn mass_share(&self, bead: usize) -> f64 {
        let is_half = !self.is_inner(bead) && self.beads > 1 && self.dashpots(bead) > 0;
        self.density_share(bead) * if is_half { 0.5 } else { 1.0 }
    }

    #[inline]
    pub fn drag_rate(&self, bead: usize) -> f64 {
        if self.is_inner(bead) {
            return self.damping;
        }
        let impedance = (self.stiffness * self.density_share(bead)).sqrt();
        self.damping + f64::from(self.dashpots(bead)) * impedance / self.mass_share(bead)
    }

    /// The links count from 0 to the number of beads.
    #[inline]
    pub fn has_link(&self, link: usize) -> bool {
        (link != 0 || self.ends[0].is_linked()) && (link != self.beads || self.ends[1].is_linked())
    }

    /// It is 0 where there is no link.
    #[inline]
    pub fn rise(&self, link: usize, y: &[f64], end_heights: [f64; 2]) -> f64 {
        match link {
            _ if !self.has_link(link) => 0.0,
            0 => y[0] - end_heights[0],
            _ if link == self.beads => end_heights[1] - y[link - 1],
            _ => y[link] - y[link - 1],
        }
    }

    /// B, where it acts. It is 0 beyond the beads.
    #[inline]
    pub fn bending_at(&self, bead: usize) -> f64 {
        let acts = bead < self.beads && self.has_link(bead) && self.has_link(bead + 1);
        if acts { self.bending } else { 0.0 }
    }

    #[inline]
    pub fn tension(&self, rise: f64) -> f64 {
        rise * (1.0 + rise * (self.alpha + self.beta * rise))
    }

    /// The slope of a link's pull against its rise.
    pub fn link_stiffness(&self, rise: f64) -> f64 {
        1.0 + rise * (2.0 * self.alpha + 3.0 * self.beta * rise)
    }

    /// The net pull on a bead, from the rises of the two links on each side, and B at it and its
    /// neighbours.
    #[inline(always)]
    fn net_pull(&self, rises: [f64; 4], bending: [f64; 3]) -> f64 {
        let moment = |k: usize| bending[k] * (rises[k + 1] - rises[k]);
        (self.tension(rises[2]) - self.tension(rises[1]))
            - ((moment(2) - moment(1)) - (moment(1) - moment(0)))
    }

    fn bending_about(&self, bead: usize) -> [f64; 3] {
        [bead.wrapping_sub(1), bead, bead + 1].map(|bead| self.bending_at(bead))
    }

    /// The links' and the bending's, in units of tension/spacing.
    #[inline]
    pub fn force(&self, bead: usize, y: &[f64], end_heights: [f64; 2]) -> f64 {
        let rise = |link: usize| self.rise(link, y, end_heights);
        if self.bending == 0.0 && self.is_linear() {
            return rise(bead + 1) - rise(bead);
        } else if let Some(&[a, b, c, d, e]) = y[..self.beads].get(bead.wrapping_sub(2)..bead + 3) {
            return self.net_pull([b - a, c - b, d - c, e - d], [self.bending; 3]);
        }
        let links = [bead.wrapping_sub(1), bead, bead + 1, bead + 2];
        let rises = links.map(|link| if link <= self.beads { rise(link) } else { 0.0 });
        self.net_pull(rises, self.bending_about(bead))
    }

    /// A bead's acceleration without its drag.
    #[inline]
    pub fn pull(&self, bead: usize, y: &[f64], end_heights: [f64; 2]) -> f64 {
        let stiffness = if self.is_inner(bead) && self.shares.is_none() {
            self.stiffness
        } else {
            self.stiffness / self.mass_share(bead)
        };
        stiffness * self.force(bead, y, end_heights) - self.gravity
    }

    /// The slopes of a bead's force by the heights from two beads before it to two after, with
    /// their signs turned, given the slope of each link's pull.
    pub fn stiffness_row(&self, bead: usize, of_link: impl Fn(usize) -> f64) -> [f64; 5] {
        let [left, right] =
            [bead, bead + 1].map(|link| f64::from(self.has_link(link)) * of_link(link));
        let [before, own, after] = self.bending_about(bead);
        [
            before,
            -left - 2.0 * (before + own),
            left + right + before + 4.0 * own + after,
            -right - 2.0 * (own + after),
            after,
        ]
    }

    /// The energy that the links and the bending hold beyond half the squares of the rises, in
    /// units of tension/spacing.
    pub fn further_energy(&self, y: &[f64], end_heights: [f64; 2]) -> f64 {
        let mut before = 0.0;
        let of_link = |link: usize| {
            let rise = self.rise(link, y, end_heights);
            let bend = rise - std::mem::replace(&mut before, rise);
            rise.powi(3) * (self.alpha / 3.0 + self.beta / 4.0 * rise)
                + self.bending_at(link.wrapping_sub(1)) * bend * bend / 2.0
        };
        (0..=self.beads).map(of_link).sum()
    }
}

impl SecondOrder for Chain {
    fn acceleration(&self, t: f64, y: &[f64], v: &[f64], out: &mut [f64]) {
        let margin = if self.is_plain() { 1 } else { 2 }.min(self.beads);
        let inner = v[margin..].iter().zip(&mut out[margin..]);
        if self.is_plain() {
            for (near, (v, out)) in y.windows(3).zip(inner) {
                *out = self.stiffness * ((near[0] - near[1]) + (near[2] - near[1]))
                    - self.gravity
                    - self.damping * v;
            }
        } else {
            for (bead, ([a, b, c, d, e], (v, out))) in (2..).zip(y.array_windows().zip(inner)) {
                let force = self.net_pull([b - a, c - b, d - c, e - d], [self.bending; 3]);
                *out = self.stiffness / self.density_share(bead) * force
                    - self.gravity
                    - self.damping * v;
            }
        }
        let end_heights = self.end_heights(t);
        for bead in (0..margin).chain(self.beads - margin..self.beads) {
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

    fn acceleration_jacobian(&self, t: f64, y: &[f64], _v: &[f64], out: &mut Jacobian) -> bool {
        let end_heights = self.end_heights(t);
        let of_link = |link: usize| self.link_stiffness(self.rise(link, y, end_heights));
        let offsets: &[usize] = if self.bending > 0.0 {
            &[0, 4, 1, 3, 2]
        } else {
            &[1, 3, 2]
        };
        for bead in 0..self.beads {
            let (scale, row) = (
                self.stiffness / self.mass_share(bead),
                self.stiffness_row(bead, of_link),
            );
            for &offset in offsets {
                let other = (bead + offset).wrapping_sub(2);
                if other < self.beads {
                    out.add(bead, other, -scale * row[offset]);
                }
            }
            out.add(bead, self.beads + bead, -self.drag_rate(bead));
        }
        true
    }
}
