//! Beads that move across a taut string.

mod chain;
mod end;
mod excited;
mod fused;
mod keys;
mod look;
mod scales;
mod shape;

use std::f64::consts::PI;
use std::sync::{Arc, OnceLock};

use chain::Chain;
use end::End;
use glam::DVec3;
use hooke_ode::engine::{Settings, SystemStepper};
use hooke_ode::{ErrorKind, Method, System};
pub use keys::KIND;
use shape::StartShape;

use crate::extensions::{
    ClosedForm, Diagnosis, Drives, Extensions, Parts, Pose, Resampling, Smooth,
};
use crate::facts::DAMPED;
use crate::keys::{StartKey, StartValue, with_rates, with_values};
use crate::lattice::sum_of_pairs;
use crate::picture::{Picture, Point, magnification};
use crate::stepper::ModelStepper;
use crate::theory::Theory;
use crate::{Energy, Extent, Facts, FreeBody, Layout, Model, Timescales};

#[derive(Clone)]
struct TautString {
    layout: Layout,
    chain: Chain,
    length: f64,
    /// Of a bead of the usual density.
    mass: f64,
    shape: StartShape,
    velocity: Option<Vec<f64>>,
    /// They take several passes over the beads.
    scales: OnceLock<Timescales>,
    /// How far its start and its drives are expected to move it.
    swing: f64,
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
        self.scales.get_or_init(|| self.find_timescales()).clone()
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
        if let Some(shares) = &chain.shares {
            motion = sum_of_pairs(shares, v, |share, v| share * v * v);
            height = sum_of_pairs(shares, y, |share, y| share * y);
        }
        if chain.bending > 0.0 || !chain.is_linear() {
            stretch += 2.0 * chain.further_energy(y, end_heights);
        }
        for (side, bead) in [0, chain.beads - 1].into_iter().enumerate() {
            let missing_mass = chain.density_share(bead) - chain.mass_share(bead);
            motion -= missing_mass * v[bead] * v[bead];
            height -= missing_mass * y[bead];
            stretch += chain.rise(side * chain.beads, y, end_heights).powi(2);
        }
        let potential = self.mass * (chain.stiffness * stretch / 2.0 + chain.gravity * height);
        Energy {
            kinetic: self.mass * motion / 2.0,
            potential,
        }
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        match fused::stepper(hooke_simd::level(), &self.chain, settings, t, y) {
            Some(fused) => Box::new(fused),
            None => Box::new(SystemStepper::new(self.chain.clone(), settings, t, y)),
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
            diagnosis: Some(self),
            resampling: Some(self),
            drives: Some(self),
            ..Extensions::default()
        }
    }
}

impl Smooth for TautString {
    fn system(&self, _t: f64, _y: &[f64]) -> Box<dyn System> {
        Box::new(self.chain.clone())
    }
}

impl Parts for TautString {
    fn mass(&self, part: usize) -> Option<f64> {
        Some(self.mass * self.chain.mass_share(part))
    }

    /// A link pulls sideways with the whole tension, whatever its slope.
    fn free_body(&self, bead: usize, t: f64, y: &[f64]) -> FreeBody {
        let (chain, unit) = (&self.chain, self.mass * self.chain.stiffness);
        let (ends, spacing) = (chain.end_heights(t), self.length / (chain.beads + 1) as f64);
        let [left, right] = [bead, bead + 1].map(|link| chain.tension(chain.rise(link, y, ends)));
        let (mass, velocity) = (self.mass * chain.mass_share(bead), y[chain.beads + bead]);
        let bending = f64::from(chain.bending != 0.0) * (chain.force(bead, y, ends) - right + left);
        FreeBody::of_mass(
            mass,
            chain.gravity,
            chain.drag_rate(bead),
            velocity * DVec3::Y,
        )
        .with("tension", -unit * DVec3::new(spacing, left, 0.0))
        .with("tension", unit * DVec3::new(spacing, right, 0.0))
        .with("bending", unit * bending * DVec3::Y)
    }

    fn magnification(&self) -> f64 {
        magnification(self.swing + self.sag().abs(), self.length)
    }
}

impl Diagnosis for TautString {
    fn diagnose(
        &self,
        _cause: ErrorKind,
        _settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Option<String> {
        let (chain, end_heights) = (&self.chain, self.chain.end_heights(t));
        let gives_way = |link| chain.link_stiffness(chain.rise(link, y, end_heights)) < 0.0;
        // With a positive β, the links stiffen again.
        (chain.beta <= 0.0 && (0..=chain.beads).any(gives_way)).then(|| {
            "a link grew so steep that, with this model.alpha and model.beta, it pulls less the \
             more it is stretched, and the string gave way. Start it lower, or raise model.beta"
                .to_owned()
        })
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
    /// The ends work on it by moving, while the beads stand.
    fn power(&self, t: f64, y: &[f64]) -> Option<f64> {
        let nudge = 1e-3 / self.chain.stiffness.sqrt();
        let [ahead, behind] = [nudge, -nudge].map(|own| self.energy(t + own, y).potential);
        Some((ahead - behind) / (2.0 * nudge))
    }

    fn going_on_from(&self, old: &dyn Model, t: f64, y: &[f64]) -> Option<Arc<dyn Model>> {
        let old = &old.as_a::<Self>()?.chain;
        let handovers = [0, 1].map(|side| self.chain.handover(side, old, t, y));
        let chain = Chain {
            handovers,
            ..self.chain.clone()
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
        let has_sines =
            self.chain.shares.is_none() && (self.chain.bending == 0.0 || free_ends == 0);
        (has_sines && !ends.contains(&End::Absorbing))
            .then(|| Theory::Harmonics(harmonics.collect()))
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
