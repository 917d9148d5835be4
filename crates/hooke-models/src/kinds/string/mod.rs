//! Beads that move across a taut string.

mod chain;
mod end;
mod excited;
mod fused;
mod keys;
mod look;
mod shape;

use std::f64::consts::PI;
use std::sync::{Arc, OnceLock};

use chain::Chain;
use end::End;
use fused::Fused;
use hooke_ode::engine::{Settings, SystemStepper};
use hooke_ode::{Method, System};
pub use keys::KIND;
use shape::StartShape;

use crate::extensions::{ClosedForm, Drives, Extensions, Parts, Pose, Resampling, Smooth};
use crate::facts::DAMPED;
use crate::keys::{StartKey, StartValue, with_rates, with_values};
use crate::picture::{Picture, Point};
use crate::stepper::ModelStepper;
use crate::theory::Theory;
use crate::{Energy, Extent, Facts, Layout, Mode, Model, Timescales};

#[derive(Clone)]
struct TautString {
    layout: Layout,
    chain: Chain,
    length: f64,
    /// Of one bead.
    mass: f64,
    shape: StartShape,
    velocity: Option<Vec<f64>>,
    /// It takes several passes over the beads.
    excited: OnceLock<f64>,
}

impl TautString {
    /// The angular frequency of the mode with this number, from 1.
    fn omega(&self, number: usize) -> f64 {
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
        2.0 * stiffness.sqrt() * (half_waves * PI / span / 2.0).sin()
    }
}

/// Over all of `a`, in eight sums at once: the lab asks for the energy of a million beads at every
/// frame.
fn sum_of_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|k| sums[k] + term(a[k], b[k]));
    }
    a_rest
        .iter()
        .zip(b_rest)
        .map(|(&a, &b)| term(a, b))
        .chain(sums)
        .sum()
}

impl Model for TautString {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn start(&self) -> Vec<f64> {
        let mut state = vec![0.0; 2 * self.chain.beads];
        let (heights, velocities) = state.split_at_mut(self.chain.beads);
        self.shape.fill(heights);
        if let Some(given) = &self.velocity {
            velocities.copy_from_slice(given);
        }
        state
    }

    fn facts(&self) -> Facts {
        let Chain { damping, ends, .. } = self.chain;
        let (is_damped, is_driven) = (
            damping > 0.0 || ends.contains(&End::Absorbing),
            self.chain.is_moved(0) || self.chain.is_moved(1),
        );
        Facts {
            default_method: Method::Rk4,
            is_conservative: !is_damped && !is_driven,
            is_driven,
            symplectic_caveat: is_damped.then_some(DAMPED),
            ..Facts::default()
        }
    }

    fn timescales(&self) -> Timescales {
        let Chain {
            beads,
            damping,
            ends,
            stiffness,
            ..
        } = self.chain;
        let mut extremes = vec![
            Mode {
                omega: self.omega(beads),
                damping,
            },
            Mode {
                omega: self.omega(1),
                damping,
            },
        ];
        if ends.contains(&End::Absorbing) {
            // The dashpot's drag on its bead, as if all beads had it. That errs on the safe side.
            let rate = 2.0 * stiffness.sqrt();
            extremes.push(Mode {
                omega: rate,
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
        Timescales {
            is_linear: true,
            extremes,
            excited: *self
                .excited
                .get_or_init(|| self.chain.excited_frequency(self.start())),
            main: lowest
                .max(started)
                .max(ends[0].omega())
                .max(ends[1].omega()),
        }
    }

    fn energy(&self, t: f64, state: &[f64]) -> Energy {
        let chain = &self.chain;
        let (y, v) = state.split_at(chain.beads);
        let end_heights = chain.end_heights(t);
        let (mut motion, mut height) = (
            sum_of_pairs(v, v, |v, _| v * v),
            sum_of_pairs(y, y, |y, _| y),
        );
        let mut stretch = sum_of_pairs(&y[1..], y, |right, left| (right - left).powi(2));
        for (side, bead) in [0, chain.beads - 1].into_iter().enumerate() {
            let missing_mass = 1.0 - chain.mass_share(bead);
            motion -= missing_mass * v[bead] * v[bead];
            height -= missing_mass * y[bead];
            stretch += chain.rises(bead, y, end_heights)[side].powi(2);
        }
        let potential = self.mass * (chain.stiffness * stretch / 2.0 + chain.gravity * height);
        Energy {
            kinetic: self.mass * motion / 2.0,
            potential,
        }
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        match Fused::new(hooke_simd::level(), self.chain, settings, t, y) {
            Some(fused) => Box::new(fused),
            None => Box::new(SystemStepper::new(self.chain, settings, t, y)),
        }
    }

    fn draw(&self, t: f64, y: &[f64], picture: &mut Picture) {
        self.draw_beads(t, &y[..self.chain.beads], picture);
    }

    fn extent(&self) -> Extent {
        Extent::Known(self.expected_bounds())
    }

    fn extensions(&self) -> Extensions<'_> {
        Extensions {
            parts: Some(self),
            pose: Some(self),
            smooth: Some(self),
            closed_form: Some(self),
            resampling: Some(self),
            drives: Some(self),
            ..Extensions::default()
        }
    }
}

impl Smooth for TautString {
    fn system(&self, _t: f64, _y: &[f64]) -> Box<dyn System> {
        Box::new(self.chain)
    }
}

impl Parts for TautString {
    fn mass(&self, part: usize) -> Option<f64> {
        Some(self.mass * self.chain.mass_share(part))
    }
}

impl Pose for TautString {
    fn pose(&self, part: usize, target: Point, t: f64, y: &mut [f64]) {
        self.hold(part, target[1], t, y);
    }

    fn start_keys(&self, _t: f64, y: &[f64], _start: f64) -> Vec<StartKey> {
        vec![
            (keys::START.name.to_owned(), StartValue::Word("flat")),
            with_values(keys::POSITION.name, &y[..self.chain.beads]),
            with_rates(
                keys::VELOCITY.name,
                &y[self.chain.beads..2 * self.chain.beads],
            ),
        ]
    }
}

impl Drives for TautString {
    fn going_on_from(&self, old: &dyn Model, t: f64, y: &[f64]) -> Option<Arc<dyn Model>> {
        let old = &old.as_a::<Self>()?.chain;
        let handovers = [0, 1].map(|side| self.chain.handover(side, old, t, y));
        let chain = Chain {
            handovers,
            ..self.chain
        };
        (handovers != [None; 2]).then(|| {
            Arc::new(Self {
                chain,
                ..self.clone()
            }) as _
        })
    }
}

impl ClosedForm for TautString {
    fn theory(&self) -> Option<Theory> {
        let Chain {
            beads,
            ends,
            stiffness,
            ..
        } = self.chain;
        let free_ends = ends.iter().filter(|end| !end.is_linked()).count();
        let ideal = |number: usize| {
            stiffness.sqrt() * (number as f64 - free_ends as f64 / 2.0) / (2 * (beads + 1)) as f64
        };
        let harmonics = (1 + free_ends / 2..=beads)
            .take(12)
            .map(|number| [self.omega(number) / (2.0 * PI), ideal(number)]);
        (!ends.contains(&End::Absorbing)).then(|| Theory::Harmonics(harmonics.collect()))
    }
}

impl Resampling for TautString {
    /// Reads the old string's heights and velocities at the new beads' places.
    fn resample(&self, state: &[f64]) -> Vec<f64> {
        let Chain { beads, ends, .. } = self.chain;
        let resample = |old: &[f64], bead: usize| {
            let at = |place: usize| match place {
                0 => old[0] * f64::from(ends[0] != End::Fixed),
                _ if place > old.len() => old[old.len() - 1] * f64::from(ends[1] != End::Fixed),
                _ => old[place - 1],
            };
            let place = (bead + 1) as f64 / (beads + 1) as f64 * (old.len() + 1) as f64;
            at(place as usize) + place.fract() * (at(place as usize + 1) - at(place as usize))
        };
        state
            .chunks(state.len() / 2)
            .flat_map(|old| (0..beads).map(move |bead| resample(old, bead)))
            .collect()
    }
}
