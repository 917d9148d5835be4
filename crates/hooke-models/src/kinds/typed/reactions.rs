//! The forces of constraints and contacts, as arrows on the bodies that are drawn.
//!
//! A force f on a body at r(q) has the generalised force Jᵀf, with J = ∂r/∂q. A row's force is
//! drawn on a body for which some f gives all of it; or else on each for which some f gives all
//! that acts on that body's own coordinates.

use glam::{DMat3, DVec3};

use super::Typed;
use crate::Model;

/// The slopes take an evaluation of the picture for each.
const MOST_COORDINATES: usize = 400;
const NUDGE: f64 = 1e-7;
/// The share of a force's square that may be left over.
const MISFIT: f64 = 1e-8;

/// For each body, the coordinates that move it, each with ∂r/∂q.
pub type Slopes = Vec<Vec<(usize, DVec3)>>;

impl Typed {
    pub(super) fn slopes(&self, t: f64, y: &[f64]) -> Slopes {
        let (places, mut moved) = (self.places(t, y), y.to_vec());
        let mut slopes = vec![Vec::new(); places.len()];
        for i in 0..self.layout().coordinates {
            let nudge = NUDGE * y[i].abs().max(1.0);
            moved[i] += nudge;
            for ((own, there), &here) in slopes.iter_mut().zip(self.places(t, &moved)).zip(&places)
            {
                own.extend(
                    (there != here).then(|| (i, (DVec3::from(there) - DVec3::from(here)) / nudge)),
                );
            }
            moved[i] = y[i];
        }
        slopes
    }

    /// Each with its row, and the part that it acts on.
    pub(super) fn row_forces(&self, t: f64, y: &[f64]) -> Option<Vec<(usize, usize, DVec3)>> {
        let (motion, drawing) = (&self.compiled.motion, &self.program.drawing);
        let structure = motion.extras().structure.as_ref()?;
        if !drawing.axes.is_empty() || structure.coordinates > MOST_COORDINATES {
            return None;
        }
        let (slopes, mut found) = (self.slopes(t, y), Vec::new());
        let terms = motion.formulas.evaluate(t, y, &self.values(y));
        let multipliers = &y[self.layout().dimension() + self.program.set.len()..];
        for (row, &multiplier) in multipliers.iter().enumerate().filter(|own| *own.1 != 0.0) {
            let gradient: Vec<_> = structure
                .gradient(row, structure.terms(&terms).gradients)
                .collect();
            let placed = place(&slopes, &gradient).into_iter();
            found.extend(placed.map(|(part, force)| (row, part, multiplier * force)));
        }
        Some(found)
    }
}

/// The forces on bodies that give a generalised force.
pub fn place(slopes: &Slopes, gradient: &[(usize, f64)]) -> Vec<(usize, DVec3)> {
    let fits = slopes.iter().enumerate();
    let fits: Vec<_> = fits
        .filter_map(|(part, own)| Some((part, fit(own, gradient)?)))
        .collect();
    let whole = fits.iter().find(|own| own.1.1);
    let chosen = whole.map_or(&fits[..], std::slice::from_ref);
    chosen
        .iter()
        .map(|&(part, (force, _))| (part, force))
        .collect()
}

/// The force that gives a gradient on a body's coordinates, if one does, and whether that is all of
/// the gradient.
fn fit(slopes: &[(usize, DVec3)], gradient: &[(usize, f64)]) -> Option<(DVec3, bool)> {
    let wanted = |i: usize| {
        gradient
            .iter()
            .find(|entry| entry.0 == i)
            .map_or(0.0, |entry| entry.1)
    };
    let own = Some(slopes.iter().map(|&(i, _)| wanted(i).powi(2)).sum::<f64>())
        .filter(|&own| own > 0.0)?;
    let normal: DMat3 = slopes
        .iter()
        .map(|&(_, s)| DMat3::from_cols(s * s.x, s * s.y, s * s.z))
        .sum();
    let size: f64 = slopes.iter().map(|own| own.1.length_squared()).sum();
    let pull: DVec3 = slopes.iter().map(|&(i, slope)| wanted(i) * slope).sum();
    let force = (normal * size.recip() + DMat3::IDENTITY * 1e-7).inverse() * pull / size;
    let misfit: f64 = slopes
        .iter()
        .map(|&(i, slope)| (slope.dot(force) - wanted(i)).powi(2))
        .sum();
    let whole: f64 = gradient.iter().map(|entry| entry.1 * entry.1).sum();
    (misfit <= MISFIT * own).then_some((force, whole - own <= MISFIT * whole))
}
