//! The choice of what slides, sticks and touches, and the bands within which it holds.

use hooke_ode::ErrorKind;

use super::dynamics::Dynamics;
use super::surface::Surface;
use crate::constrained::{JAMMED, Level, choose};

const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
const MOST_JAMS: usize = 4;

impl Dynamics {
    /// Pivots until the surfaces and the contacts meet all their conditions. Returns false if the
    /// surfaces cannot.
    pub(super) fn settle(&mut self, t: f64, y: &mut [f64]) -> Result<bool, ErrorKind> {
        let mut changes = self.pivot_fully(t, y);
        for _ in 0..MOST_JAMS {
            let (v, active) = (self.motion().coordinates().., &self.regime.active);
            if !changes.1
                || !self
                    .solver
                    .iter()
                    .any(|solver| solver.borrow_mut().jam(active, &mut y[v.clone()]))
            {
                break;
            }
            self.choose_branches(t, y);
            self.collide(t, y)?;
            changes = self.pivot_fully(t, y);
        }
        if changes.1 {
            return Err(JAMMED);
        }
        self.project(t, y)?;
        self.find_bands(t, y);
        Ok(!changes.0)
    }

    /// Returns what the last round has changed.
    fn pivot_fully(&mut self, t: f64, y: &[f64]) -> (bool, bool) {
        let of_contacts = self
            .solver
            .as_ref()
            .map_or(0, |_| self.regime.active.most_rounds());
        let mut changes = (false, false);
        for round in 0..of_contacts + 100 * self.regime.surfaces.len().min(20) {
            changes = self.pivot(t, y, round);
            if changes == (false, false) {
                break;
            }
        }
        changes
    }

    /// Returns whether a surface has changed, and whether a contact has.
    fn pivot(&mut self, t: f64, y: &[f64], round: usize) -> (bool, bool) {
        self.find_redundant(t, y);
        let (blend, mut place) = (self.respond(t, y), 0);
        if let Some(solver) = &self.solver
            && self
                .regime
                .active
                .pivot(&solver.borrow(), &blend.response, round)
        {
            return (false, true);
        }
        let corrected = |(index, surface): (usize, &Surface)| {
            let rate = blend.rate_of(&surface.plane(&self.interpreter, t, y), self.velocities(y));
            let side = blend.side(
                surface,
                place,
                [
                    rate,
                    if surface.derivative == 0 {
                        self.direction
                    } else {
                        1.0
                    },
                ],
            );
            place += usize::from(surface.side == 0);
            (side != surface.side).then_some((index, side))
        };
        let changes = choose(
            self.regime
                .surfaces
                .iter()
                .enumerate()
                .filter_map(corrected)
                .collect(),
            round,
        );
        changes
            .iter()
            .for_each(|&(index, side)| self.regime.surfaces[index].side = side);
        if !changes.is_empty() {
            self.choose_branches(t, y);
        }
        (!changes.is_empty(), false)
    }

    /// Returns whether they are others than before.
    pub fn find_redundant(&mut self, t: f64, y: &[f64]) -> bool {
        let Some(solver) = self.solver.as_mut().map(|solver| solver.get_mut()) else {
            return false;
        };
        let (before, (q, v)) = (
            self.regime.active.is_redundant.clone(),
            y.split_at(y.len() / 2),
        );
        self.interpreter.outputs(t, q, v, &mut solver.terms);
        solver.find_redundant(&mut self.regime.active, Level::Velocity);
        before != self.regime.active.is_redundant
    }

    fn find_bands(&mut self, t: f64, y: &[f64]) {
        let (motion, values) = (self.motion(), self.interpreter.values());
        let of_branch = |(staircase, &branch): (&hooke_expr::Staircase, &f64)| {
            if self.interpreter.is_free {
                ANY
            } else {
                staircase.band(branch)
            }
        };
        let mut bands: Vec<_> = motion
            .staircases()
            .iter()
            .zip(&values[motion.parameters()..])
            .map(of_branch)
            .collect();
        for surface in &self.regime.surfaces {
            for &member in &surface.members {
                let plane = Surface {
                    members: vec![member],
                    edge: 0.0,
                    ..surface.clone()
                }
                .plane_of(0, &self.interpreter, t, y);
                let ([low, high], rounding) = (bands[member.0], plane.rounding(t, y));
                bands[member.0] = if surface.side == 0 {
                    ANY
                } else {
                    [
                        low.min(plane.offset - rounding),
                        high.max(plane.offset + rounding),
                    ]
                };
            }
        }
        bands.extend(
            self.solver
                .iter()
                .flat_map(|solver| self.regime.active.bands(&solver.borrow())),
        );
        self.regime.bands = bands;
    }
}
