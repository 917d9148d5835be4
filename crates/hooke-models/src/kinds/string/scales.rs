//! How fast and how far a string moves.

use std::f64::consts::PI;

use super::TautString;
use super::chain::Chain;
use super::end::End;
use super::shape::StartShape;
use crate::modes::highest_of_band;
use crate::{Mode, Model, Timescales};

impl TautString {
    /// The angular frequency of the mode with this number, from 1, if the string were even. With
    /// bending it is exact between linked ends.
    pub(super) fn omega(&self, number: usize) -> f64 {
        // A mode is a sine with a node at a linked end, and a crest half a spacing past a free
        // bead.
        let Chain {
            beads,
            ends,
            stiffness,
            ..
        } = self.chain;
        let overhang = |end: End| {
            if end.is_linked() {
                1.0
            } else {
                f64::from(end == End::Free || beads == 1) / 2.0
            }
        };
        let span = (beads - 1) as f64 + overhang(ends[0]) + overhang(ends[1]);
        let half_waves =
            number as f64 - ends.iter().filter(|end| !end.is_linked()).count() as f64 / 2.0;
        let wave = 2.0 * (half_waves * PI / span / 2.0).sin();
        stiffness.sqrt() * wave * (1.0 + self.chain.bending * wave * wave).sqrt()
    }

    /// Of a linear string whose links have these stiffnesses, to a thousandth.
    fn highest_frequency(&self, of_link: impl Fn(usize) -> f64) -> f64 {
        let chain = &self.chain;
        let row = |bead: usize| {
            let [far, near, own, ..] = chain.stiffness_row(bead, &of_link);
            let within = |distance: usize| f64::from(bead >= distance);
            (
                chain.density_share(bead),
                [far * within(2), near * within(1), own],
            )
        };
        chain.stiffness.sqrt() * highest_of_band(chain.beads, 10, row)
    }

    /// The greatest rise of a link that its start, its weight and its drives are likely to give.
    fn steepest(&self, start: &[f64]) -> f64 {
        let (chain, (y, v)) = (&self.chain, start.split_at(self.chain.beads));
        let largest =
            |values: &mut dyn Iterator<Item = f64>| values.fold(0.0, |most, x| x.abs().max(most));
        let of_shape = largest(&mut (0..=chain.beads).map(|link| chain.rise(link, y, [0.0; 2])));
        let speeds = v.iter().enumerate();
        let of_start = largest(&mut speeds.map(|(bead, v)| v * chain.density_share(bead).sqrt()));
        let of_drives = chain
            .ends
            .map(|end| 2.0 * end.amplitude().abs() * end.omega());
        let weight = chain.gravity.abs() / chain.stiffness * chain.beads as f64;
        of_shape + (of_start + of_drives[0] + of_drives[1]) / chain.stiffness.sqrt() + weight
    }

    pub(super) fn find_timescales(&self) -> Timescales {
        let (chain, start) = (&self.chain, self.start());
        let Chain {
            beads,
            damping,
            ends,
            ..
        } = *chain;
        let small = match chain.is_plain() {
            true => self.omega(beads),
            false => self.highest_frequency(|_| 1.0),
        };
        let (mut highest, mut least_excited) = (small, 0.0);
        if !chain.is_linear() {
            let rise = self.steepest(&start);
            let stiffest = [-rise, 0.0, rise].map(|rise| chain.link_stiffness(rise));
            let stiffest = stiffest.into_iter().fold(0.0, f64::max);
            highest = self.highest_frequency(|_| stiffest);
            // A long wave steepens until it parts into solitons. If the links' pull departs from
            // the linear by a share ε, they are about 1/√ε beads wide.
            let departure = rise * (chain.alpha.abs() + chain.beta.abs() * rise);
            least_excited = highest * (2.0 * departure.sqrt()).min(1.0);
        }
        let mut extremes = Vec::from([highest, self.omega(1)].map(|omega| Mode { omega, damping }));
        let absorbing = (0..2).filter(|&side| ends[side] == End::Absorbing);
        let shares = absorbing.map(|side| chain.density_share(side * (beads - 1)));
        if let Some(share) = shares.reduce(f64::min) {
            // The dashpot's drag on its bead, as if all beads had it. That errs on the safe side.
            let rate = 2.0 * (chain.stiffness / share).sqrt();
            extremes.push(Mode {
                omega: rate.max(highest),
                damping: damping + rate,
            });
        }
        let lowest = if self.omega(1) > 0.0 {
            self.omega(1)
        } else {
            self.omega(2.min(beads))
        };
        let started = if let StartShape::Mode { number, .. } = self.shape {
            self.omega((number as usize).min(beads))
        } else {
            0.0
        };
        let linear = Chain {
            alpha: 0.0,
            beta: 0.0,
            ..chain.clone()
        };
        Timescales {
            is_linear: chain.is_linear(),
            extremes,
            excited: linear.excited_frequency(start, small).max(least_excited),
            main: lowest
                .max(started)
                .max(ends[0].omega())
                .max(ends[1].omega()),
        }
    }

    /// How far its start and its drives are expected to move it.
    pub(super) fn expected_swing(&self) -> f64 {
        let (chain, [low, high]) = (&self.chain, self.shape.range());
        let speed = chain.stiffness.sqrt();
        // By d'Alembert, a blow leaves a height of ∫v·dx/2c over some stretch.
        let sums = self.velocity.iter().flatten().scan(0.0, |sum, v| {
            *sum += v;
            Some(*sum)
        });
        let [least, most] = sums.fold([0.0; 2], |[least, most], sum: f64| {
            [sum.min(least), sum.max(most)]
        });
        // At resonance a sine's waves add up over as many trips as the damping allows.
        let loss = chain.damping * (chain.beads + 1) as f64 / (2.0 * speed);
        let gain = |end: End| match end {
            End::Sine { .. } if !chain.ends.contains(&End::Absorbing) => {
                1.0 / loss.clamp(0.02, 1.0)
            }
            _ => 1.0,
        };
        let driven = chain.ends.map(|end| end.amplitude().abs() * gain(end));
        high.max(-low) + (most - least) / (2.0 * speed) + driven[0] + driven[1]
    }
}
