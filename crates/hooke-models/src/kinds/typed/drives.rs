//! Keeping the phase of typed drives through a change of their frequency.

use std::sync::Arc;

use hooke_expr::{Cycle, Formulas};

use super::Typed;
use super::stepping::Compiled;
use crate::Model;
use crate::extensions::Drives;

/// The formulas of a model whose phases have been shifted.
pub struct Shifted {
    /// The motion's, the picture's and the energies', before the shifts.
    plain: Vec<Formulas>,
    /// For each of those, the angle added to each of its phases.
    shifts: Vec<Vec<f64>>,
    pub places: Formulas,
    pub energies: Option<Formulas>,
}

impl Typed {
    fn plain_formulas(&self) -> Vec<&Formulas> {
        if let Some(shifted) = &self.shifted {
            return shifted.plain.iter().collect();
        }
        let energies = self.program.energies();
        let others = [&self.compiled.motion.source, &self.program.drawing.places];
        others.into_iter().chain(energies).collect()
    }

    /// How far each phase has advanced, with its shift.
    fn phase_advances(&self, t: f64, y: &[f64]) -> Vec<Vec<f64>> {
        let advance = |(index, formulas): (usize, &Formulas)| {
            let mut advances = formulas.phase_advances(t, y, &self.values(y));
            let shifts = self.shifted.iter().flat_map(|own| &own.shifts[index]);
            advances.iter_mut().zip(shifts).for_each(|(a, b)| *a += b);
            advances
        };
        self.plain_formulas()
            .into_iter()
            .enumerate()
            .map(advance)
            .collect()
    }
}

impl Drives for Typed {
    fn power(&self, t: f64, y: &[f64]) -> Option<f64> {
        self.drive_power(t, y)
    }

    fn given_start(&self) -> Option<u64> {
        Some(self.given_start)
    }

    fn cycles(&self, y: &[f64]) -> Vec<Cycle> {
        let timed = self.compiled.motion.timed().iter();
        timed
            .flat_map(|own| own.cycles(y, &self.values(y)))
            .collect()
    }

    fn phase_shifts(&self, y: &[f64]) -> Vec<[f64; 2]> {
        let Some(shifted) = &self.shifted else {
            return Vec::new();
        };
        let rates = shifted
            .plain
            .iter()
            .flat_map(|formulas| formulas.phase_advances(1.0, y, &self.values(y)));
        rates
            .zip(shifted.shifts.concat())
            .map(<[f64; 2]>::from)
            .collect()
    }

    fn going_on_from(&self, old: &dyn Model, t: f64, y: &[f64]) -> Option<Arc<dyn Model>> {
        let (before, now) = (
            old.as_a::<Self>()?.phase_advances(t, y),
            self.phase_advances(t, y),
        );
        // Equations with other drives are another model.
        if !before.iter().map(Vec::len).eq(now.iter().map(Vec::len)) || before == now {
            return None;
        }
        let difference = |(before, now): (&Vec<f64>, &Vec<f64>)| {
            let pairs = before.iter().zip(now).map(|(before, now)| before - now);
            pairs
                .map(|shift| if shift.is_finite() { shift } else { 0.0 })
                .collect()
        };
        let shifts: Vec<Vec<f64>> = before.iter().zip(&now).map(difference).collect();
        let plain: Vec<Formulas> = self.plain_formulas().into_iter().cloned().collect();
        let shifted = plain.iter().zip(&shifts);
        let mut shifted = shifted.map(|(formulas, shifts)| formulas.with_phase_shifts(shifts));
        let motion = self.compiled.motion.with_source(shifted.next()?)?;
        Some(Arc::new(Self {
            program: self.program.clone(),
            compiled: Compiled::new(motion, self.compiled.values.clone()),
            start: self.start.clone(),
            given_start: self.given_start,
            shifted: Some(Box::new(Shifted {
                places: shifted.next()?,
                energies: shifted.next(),
                plain,
                shifts,
            })),
        }))
    }
}
