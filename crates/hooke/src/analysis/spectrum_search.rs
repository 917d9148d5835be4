//! A spectrum that is found a little at a time, from a simulation's present.

use super::sampling::Sampler;
use super::spectrum::FEWEST_SAMPLES;
use super::{AnalysisError, Spectrum};
use crate::{Quantity, Simulation};

/// It starts with so many samples in the scene's duration, and looks at them at each doubling.
const FIRST_SAMPLES: f64 = 2048.0;
const FIRST_LOOK: usize = 128;
/// With fewer, the two intervals may disagree for want of resolution alone.
const ENOUGH_TO_REFINE: usize = 512;
/// More would hold up a frame. Where aliases call for more, it covers less time.
const MOST_SAMPLES: f64 = 65_536.0;
const REFINEMENT: f64 = 4.0;
const MOST_REFINEMENTS: u32 = 20;

pub struct SpectrumSearch {
    origin: Simulation,
    quantity: Quantity,
    sampler: Sampler,
    refinements: u32,
    next_look: usize,
    found: Option<(Spectrum, f64)>,
}

fn sampler(origin: &Simulation, quantity: &Quantity, refinements: u32) -> Sampler {
    let whole = origin.scene().timing.duration;
    let interval = whole / FIRST_SAMPLES / REFINEMENT.powf(refinements.into());
    Sampler::new(
        origin.fork(),
        quantity,
        whole.min(MOST_SAMPLES * interval),
        interval,
    )
}

impl SpectrumSearch {
    pub fn new(simulation: &Simulation, quantity: &Quantity) -> Self {
        Self {
            origin: simulation.fork(),
            quantity: quantity.clone(),
            sampler: sampler(simulation, quantity, 0),
            refinements: 0,
            next_look: FIRST_LOOK,
            found: None,
        }
    }

    /// The latest that had no aliases, and the time that it covers.
    pub fn found(&self) -> Option<(&Spectrum, f64)> {
        self.found
            .as_ref()
            .map(|(spectrum, span)| (spectrum, *span))
    }

    /// Returns whether there is nothing left to do.
    pub fn advance_steps(&mut self, max_steps: u64) -> Result<bool, AnalysisError> {
        let is_whole = self.sampler.advance_steps(max_steps)?;
        let count = self.sampler.samples[0].len();
        if !is_whole && count < self.next_look {
            return Ok(false);
        }
        self.next_look *= 2;
        // An event may have stopped the run early.
        let look = (count >= FEWEST_SAMPLES).then(|| Spectrum::without_aliases(&self.sampler));
        if let Some((spectrum, false)) = look.transpose()? {
            self.found = Some((spectrum, self.sampler.elapsed()));
            return Ok(is_whole);
        } else if !is_whole && count < ENOUGH_TO_REFINE {
            return Ok(false);
        } else if self.refinements == MOST_REFINEMENTS {
            let why = format!(
                "`{:.60}` changes too fast to have a spectrum",
                self.quantity.name
            );
            return Err(AnalysisError::Refused(why));
        }
        (self.refinements, self.next_look) = (self.refinements + 1, FIRST_LOOK);
        self.sampler = sampler(&self.origin, &self.quantity, self.refinements);
        Ok(false)
    }
}
