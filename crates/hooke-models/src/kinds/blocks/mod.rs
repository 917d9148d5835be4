//! A row of blocks on a rough floor, each pulled by a spring from a moving driver (Burridge and
//! Knopoff).

mod crowded;
mod keys;
mod leapfrog;
mod located;
mod look;
mod rate_state;
mod schedule;
mod sliders;
mod springs;
mod stick_slip;
mod switch;
#[cfg(test)]
mod tests;
mod track;

use std::sync::Arc;

use hooke_ode::engine::Settings;
use hooke_ode::{ErrorKind, Method, System};
use hooke_simd::{Level, match_level};
pub use keys::KIND;
use leapfrog::Leapfrog;
use located::Located;
use rate_state::{RateState, RateStateStepper, SeenFromTheDriver};
use schedule::SlipSchedule;
use springs::{Springs, Sticking};
use stick_slip::StickSlip;

use crate::catalog::Catalog;
use crate::extensions::{
    ClosedForm, Diagnosis, Drives, Earthquakes, Extensions, Parts, Pose, Smooth,
};
use crate::keys::{StartKey, with_value, with_values};
use crate::picture::{Picture, Point};
use crate::stepper::ModelStepper;
use crate::theory::{Cycle, Theory};
use crate::{Energy, Extent, Facts, Layout, Mode, Model, Timescales};

#[derive(Clone)]
enum Friction {
    Sticking(Arc<Sticking>),
    RateState(RateState),
}

#[derive(Clone)]
struct Blocks {
    layout: Layout,
    springs: Arc<Springs>,
    friction: Friction,
    catalog: Catalog,
    start: Vec<f64>,
    /// For `Drives::given_start`.
    given_start: u64,
}

impl Blocks {
    /// An upper bound on the angular frequency of sliding blocks, and on the rate at which
    /// weakening speeds them up.
    fn fastest(&self) -> f64 {
        let springs = &*self.springs;
        let coupling = springs.coupling * (2 * (springs.count() - 1)).min(4) as f64;
        let rate = |block: usize| {
            let weakening = if let Friction::Sticking(friction) = &self.friction {
                friction.sliding[block] * friction.weakening
            } else {
                0.0
            };
            ((springs.stiffness[block] + coupling) / springs.masses[block])
                .sqrt()
                .max(weakening / springs.masses[block])
        };
        (0..springs.count()).map(rate).fold(0.0, f64::max)
    }

    fn stick_slip(
        &self,
        level: Level,
        friction: &Arc<Sticking>,
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Box<dyn ModelStepper> {
        let schedule = SlipSchedule::new(self.springs.clone(), friction.clone());
        if settings.method != Method::Leapfrog {
            return Box::new(StickSlip::new(
                schedule,
                Located::new(settings, friction.clone(), 1.0 / self.fastest()),
                t,
                y,
            ));
        }
        match_level!(level, |simd| {
            let sliding = Leapfrog::new(simd, &schedule, settings.dt);
            Box::new(StickSlip::new(schedule, sliding, t, y)) as Box<dyn ModelStepper>
        })
    }
}

fn facts(is_sticking: bool) -> Facts {
    Facts {
        default_method: if is_sticking {
            Method::Rk4
        } else {
            Method::Radau5
        },
        is_conservative: false,
        is_driven: true,
        is_reversible: false,
        symplectic_caveat: Some("friction takes energy"),
        discontinuity: is_sticking.then_some("blocks stick and slip"),
        first_order_reason: (!is_sticking)
            .then_some("the contacts' age is neither a position nor a velocity"),
        // Sticking friction has its Jacobian by differences, a block at a time.
        most_for_implicit: if is_sticking { 4000 } else { 3_000_000 },
        ..Facts::default()
    }
}

impl Model for Blocks {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn start(&self) -> Vec<f64> {
        self.start.clone()
    }

    fn facts(&self) -> Facts {
        let is_sticking = matches!(self.friction, Friction::Sticking(_));
        Facts {
            measure_names: self.catalog.measure_names(),
            ..facts(is_sticking)
        }
    }

    fn timescales(&self) -> Timescales {
        let (springs, omega) = (&*self.springs, self.fastest());
        let lightest = springs.masses.iter().copied().fold(f64::INFINITY, f64::min);
        let damping = match &self.friction {
            Friction::Sticking(_) => 0.0,
            Friction::RateState(law) => {
                (law.normal * law.a / (lightest * springs.speed)).max(springs.speed / law.dc)
            }
        };
        // One or two blocks are followed closely. A long row is chaotic, and only its statistics
        // can be right.
        let main = omega / (springs.count() as f64).min(4.0);
        Timescales {
            extremes: vec![Mode { omega, damping }],
            main,
            excited: main,
            is_linear: damping == 0.0,
        }
    }

    fn energy(&self, t: f64, y: &[f64]) -> Energy {
        let (springs, mut energy) = (&*self.springs, Energy::default());
        for block in 0..springs.count() {
            let (lag, gap) = (
                springs.driver(t) - y[block],
                y[springs.neighbours(block)[1]] - y[block],
            );
            energy.kinetic += springs.masses[block] * y[springs.count() + block].powi(2) / 2.0;
            energy.potential +=
                (springs.stiffness[block] * lag * lag + springs.coupling * gap * gap) / 2.0;
        }
        energy
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        match &self.friction {
            Friction::Sticking(friction) => {
                self.stick_slip(hooke_simd::level(), friction, settings, t, y)
            }
            Friction::RateState(law) => Box::new(RateStateStepper::new(
                self.springs.clone(),
                *law,
                settings,
                t,
                y,
            )),
        }
    }

    fn draw(&self, t: f64, y: &[f64], picture: &mut Picture) {
        self.draw_blocks(t, y, picture);
    }

    fn extent(&self) -> Extent {
        Extent::Known(self.bounds_at_the_start())
    }

    fn extensions(&self) -> Extensions<'_> {
        Extensions {
            parts: Some(self),
            pose: Some(self),
            smooth: match &self.friction {
                Friction::RateState(_) => Some(self),
                Friction::Sticking(_) => None,
            },
            closed_form: Some(self),
            diagnosis: Some(self),
            drives: Some(self),
            earthquakes: Some(self),
            ..Extensions::default()
        }
    }
}

impl Smooth for Blocks {
    fn system(&self, _t: f64, _y: &[f64]) -> Box<dyn System> {
        let Friction::RateState(law) = self.friction else {
            unreachable!("friction that sticks is not offered as smooth");
        };
        Box::new(SeenFromTheDriver::new(self.springs.clone(), law))
    }
}

impl Parts for Blocks {
    fn mass(&self, part: usize) -> Option<f64> {
        self.springs.masses.get(part).copied()
    }

    fn forces(&self, block: usize, t: f64, y: &[f64]) -> Vec<(&'static str, f64)> {
        let (springs, count) = (&*self.springs, self.springs.count());
        if block >= count {
            return Vec::new();
        }
        let (pull, v) = (
            springs.pull(block, springs.driver(t), |i| y[i]),
            y[count + block],
        );
        let driver = springs.stiffness[block] * (springs.driver(t) - y[block]);
        let mut forces = vec![
            ("driver's spring", driver),
            ("neighbours' springs", pull - driver),
        ];
        match &self.friction {
            Friction::RateState(law) => {
                forces.push(("friction", -law.friction(v, y[2 * count + block])))
            }
            Friction::Sticking(friction) if v == 0.0 => forces.extend([
                ("static friction", -pull),
                ("its limit", friction.holding[block]),
            ]),
            Friction::Sticking(friction) => forces.push((
                "sliding friction",
                -friction.sliding[block].copysign(v) * friction.share(v.abs()),
            )),
        }
        forces
    }
}

impl Pose for Blocks {
    fn pose(&self, block: usize, target: Point, _t: f64, y: &mut [f64]) {
        y[block] = self.position_at(block, target);
        if let Friction::Sticking(_) = self.friction {
            y[self.springs.count()..].fill(0.0);
        }
    }

    fn start_keys(&self, t: f64, y: &[f64], start: f64) -> Vec<StartKey> {
        let (count, travel) = (
            self.springs.count(),
            self.driver(t) - self.springs.speed * start,
        );
        let places: Vec<f64> = y[..count].iter().map(|x| x - travel).collect();
        vec![
            with_values(keys::POSITION.name, &places),
            with_values(keys::VELOCITY.name, &y[count..2 * count]),
            with_value(keys::JITTER.name, 0.0),
        ]
    }
}

impl Drives for Blocks {
    fn going_on_from(&self, old: &dyn Model, t: f64, _y: &[f64]) -> Option<Arc<dyn Model>> {
        let old = &old.as_a::<Self>()?.springs;
        let origin = old.origin + (old.speed - self.springs.speed) * t;
        (origin != 0.0).then(|| {
            let mut blocks = self.clone();
            Arc::make_mut(&mut blocks.springs).origin = origin;
            Arc::new(blocks) as _
        })
    }

    fn given_start(&self) -> Option<u64> {
        Some(self.given_start)
    }
}

impl ClosedForm for Blocks {
    fn theory(&self) -> Option<Theory> {
        let (springs, Friction::Sticking(friction)) = (&self.springs, &self.friction) else {
            return None;
        };
        let (stiffness, holding, sliding) = (
            springs.stiffness[0],
            friction.holding[0],
            friction.sliding[0],
        );
        let cycle = Cycle {
            omega: (stiffness / springs.masses[0]).sqrt(),
            stiffness,
            speed: springs.speed,
            holding,
            sliding,
        };
        let is_plain = springs.count() == 1 && friction.weakening == 0.0 && holding > sliding;
        (is_plain && cycle.period().is_normal() && springs.speed > 0.0)
            .then_some(Theory::Block(cycle))
    }
}

impl Diagnosis for Blocks {
    fn diagnose(
        &self,
        cause: ErrorKind,
        _settings: &Settings,
        _t: f64,
        _y: &[f64],
    ) -> Option<String> {
        let has_stalled = matches!(
            cause,
            ErrorKind::OutsideDomain | ErrorKind::StepVanished | ErrorKind::StepStaysTiny
        );
        let rule = "the model left its valid range: rate-and-state friction needs every speed \
            above 0, and a block has all but stopped or would turn back. Use radau5 without \
            solver.atol, or stiffer driver springs";
        (has_stalled && matches!(self.friction, Friction::RateState(_))).then(|| rule.to_owned())
    }
}

impl Earthquakes for Blocks {
    fn catalog(&self) -> Catalog {
        self.catalog
    }

    fn driver(&self, t: f64) -> f64 {
        self.springs.driver(t)
    }

    fn load(&self, t: f64, y: &[f64]) -> f64 {
        self.springs
            .stiffness
            .iter()
            .zip(y)
            .map(|(stiffness, x)| stiffness * (self.driver(t) - x))
            .sum()
    }
}
