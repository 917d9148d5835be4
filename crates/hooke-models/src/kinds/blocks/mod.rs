//! A row or a sheet of blocks on a rough floor, each pulled by a spring from a moving driver
//! (Burridge and Knopoff).

mod crowded;
mod driver;
mod friction_keys;
mod groups;
mod keys;
mod leapfrog;
mod located;
mod look;
mod map;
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
    ClosedForm, Diagnosis, Drives, Earthquakes, Extensions, NamedParameters, Parts, Pose, Smooth,
};
use crate::keys::{StartKey, with_value, with_values};
use crate::picture::{Look, Picture, Point};
use crate::stepper::ModelStepper;
use crate::theory::{Cycle, Theory};
use crate::{Energy, Extent, Facts, Grid, Layout, Mode, Model, Timescales};

#[derive(Clone)]
enum Friction {
    Sticking(Arc<Sticking>),
    RateState(Arc<RateState>),
}

#[derive(Clone)]
struct Blocks {
    layout: Layout,
    /// The blocks' places on the fault.
    grid: Grid,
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
        let coupling = springs.coupling
            * ((2 * (springs.columns - 1)).min(4) + (2 * (springs.rows - 1)).min(4)) as f64;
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

    /// A block that is faster counts as sliding.
    fn sliding_speed(&self, t: f64) -> f64 {
        match &self.friction {
            Friction::Sticking(_) => 0.0,
            Friction::RateState(law) => law.threshold(&self.springs, t),
        }
    }

    fn stick_slip(
        &self,
        level: Level,
        friction: &Arc<Sticking>,
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Box<dyn ModelStepper> {
        let schedule = SlipSchedule::new(self.springs.clone(), friction.clone(), self.grid);
        if settings.method != Method::Leapfrog {
            let sliding = Located::new(settings, &schedule, 1.0 / self.fastest());
            return Box::new(StickSlip::new(schedule, sliding, t, y));
        }
        match_level!(level, |simd| {
            let sliding = Leapfrog::new(simd, &schedule, settings.dt);
            Box::new(StickSlip::new(schedule, sliding, t, y)) as Box<dyn ModelStepper>
        })
    }
}

fn facts(is_sticking: bool, is_sheet: bool) -> Facts {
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
        most_for_implicit: match (is_sticking, is_sheet) {
            (true, _) => 4000,
            (false, true) => 3 * 256 * 256,
            (false, false) => 3_000_000,
        },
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
            ..facts(is_sticking, self.springs.is_sheet())
        }
    }

    fn timescales(&self) -> Timescales {
        let (springs, omega) = (&*self.springs, self.fastest());
        let speed = springs.driver.speed;
        let damping = match &self.friction {
            Friction::Sticking(_) => 0.0,
            Friction::RateState(law) => (law.contacts.iter().zip(&springs.masses))
                .map(|(own, mass)| (own.normal * own.a / (mass * speed)).max(speed / own.dc))
                .fold(0.0, f64::max),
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
        let driver = springs.driver(t);
        for block in 0..springs.count() {
            let (lag, neighbours) = (driver - y[block], springs.neighbours(block));
            let later = neighbours.iter().skip(1).step_by(2);
            let gaps: f64 = later.map(|&other| (y[other] - y[block]).powi(2)).sum();
            energy.kinetic += springs.masses[block] * y[springs.count() + block].powi(2) / 2.0;
            energy.potential +=
                (springs.stiffness[block] * lag * lag + springs.coupling * gaps) / 2.0;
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
                (law.clone(), self.grid),
                settings,
                t,
                y,
            )),
        }
    }

    fn draw(&self, t: f64, y: &[f64], picture: &mut Picture) {
        match self.springs.is_sheet() {
            true => self.draw_map(t, y, picture),
            false => self.draw_blocks(t, y, picture),
        }
    }

    fn extent(&self) -> Extent {
        Extent::Known(match self.springs.is_sheet() {
            true => self.map_bounds(),
            false => self.bounds_at_the_start(),
        })
    }

    fn extensions(&self) -> Extensions<'_> {
        Extensions {
            parts: Some(self),
            pose: Some(self),
            smooth: match &self.friction {
                Friction::RateState(_) => Some(self),
                Friction::Sticking(_) => None,
            },
            parameters: Some(self),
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
        let Friction::RateState(law) = &self.friction else {
            unreachable!("friction that sticks is not offered as smooth");
        };
        Box::new(SeenFromTheDriver::new(self.springs.clone(), law.clone()))
    }
}

impl NamedParameters for Blocks {
    /// So that `load/normal` is the coefficient of friction.
    fn named_parameters(&self) -> Vec<(&str, f64)> {
        match &self.friction {
            Friction::RateState(law) => {
                vec![("normal", law.contacts.iter().map(|own| own.normal).sum())]
            }
            Friction::Sticking(_) => Vec::new(),
        }
    }
}

/// Of static friction. It is listed among the forces, and is none.
const LIMIT: &str = "its limit";

impl Parts for Blocks {
    fn mass(&self, part: usize) -> Option<f64> {
        self.springs.masses.get(part).copied()
    }

    fn looks(&self) -> &'static [Look] {
        &[Look::Usual, Look::Stress][..1 + usize::from(self.springs.is_sheet())]
    }

    /// Along the motion. A sheet is drawn as a map, which has no place for arrows.
    fn free_body(&self, block: usize, t: f64, y: &[f64]) -> crate::FreeBody {
        let all = self.forces(block, t, y).into_iter();
        all.filter(|own| own.0 != LIMIT && !self.springs.is_sheet())
            .fold(Default::default(), |body, (name, force)| {
                body.with(name, force * glam::DVec3::X)
            })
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
                forces.push(("friction", -law.friction(block, v, y[2 * count + block])))
            }
            Friction::Sticking(friction) if v == 0.0 => {
                forces.extend([("static friction", -pull), (LIMIT, friction.holding[block])])
            }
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
        y[block] = match self.springs.is_sheet() {
            true => self.position_on_the_map(block, target, y),
            false => self.position_at(block, target),
        };
        if let Friction::Sticking(_) = self.friction {
            y[self.springs.count()..].fill(0.0);
        }
    }

    fn start_keys(&self, t: f64, y: &[f64], start: f64) -> Vec<StartKey> {
        let (count, driver) = (self.springs.count(), &self.springs.driver);
        let travel = driver.place(t) - (driver.place(start) - driver.shift);
        let places: Vec<f64> = y[..count].iter().map(|x| x - travel).collect();
        vec![
            with_values(keys::POSITION.name, &places),
            with_values(keys::VELOCITY.name, &y[count..2 * count]),
            with_value(keys::JITTER.name, 0.0),
        ]
    }
}

impl Drives for Blocks {
    fn power(&self, t: f64, y: &[f64]) -> Option<f64> {
        let nudge = 1e-7 * t.abs().max(1.0);
        let travel = self.springs.driver(t + nudge) - self.springs.driver(t);
        Some(self.load(t, y) * travel / nudge)
    }

    fn going_on_from(&self, old: &dyn Model, t: f64, _y: &[f64]) -> Option<Arc<dyn Model>> {
        let old = &old.as_a::<Self>()?.springs;
        let gap = old.driver(t) - self.springs.driver(t);
        (gap != 0.0).then(|| {
            let mut blocks = self.clone();
            Arc::make_mut(&mut blocks.springs).driver.shift += gap;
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
            speed: springs.driver.speed,
            holding,
            sliding,
        };
        let is_plain = springs.count() == 1 && friction.weakening == 0.0 && holding > sliding;
        (is_plain && cycle.period().is_normal() && springs.driver.is_steady() && cycle.speed > 0.0)
            .then_some(Theory::Block(cycle))
    }
}

impl Diagnosis for Blocks {
    fn diagnose(
        &self,
        cause: ErrorKind,
        settings: &Settings,
        t: f64,
        _y: &[f64],
    ) -> Option<String> {
        // The step that failed may have reached so far.
        if let Some(why) = self
            .springs
            .driver
            .failure(t + settings.dt.max(1e-6 * t.abs()))
        {
            return Some(why);
        }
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

    fn is_drawn_moving(&self) -> bool {
        !self.springs.is_sheet()
    }

    fn load(&self, t: f64, y: &[f64]) -> f64 {
        let (driver, stiffness) = (self.driver(t), self.springs.stiffness.iter());
        stiffness
            .zip(y)
            .map(|(stiffness, x)| stiffness * (driver - x))
            .sum()
    }
}
