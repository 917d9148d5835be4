//! A row of blocks on a rough floor, each pulled by a spring from a moving driver (Burridge and Knopoff).

mod keys;
mod leapfrog;
mod located;
mod look;
mod rate_state;
mod schedule;
mod springs;
mod stick_slip;

use std::sync::Arc;

use hooke_ode::engine::Settings;
use hooke_ode::{ErrorKind, Method};
use hooke_simd::{Level, dispatch};
pub use keys::KIND;
use leapfrog::Leapfrog;
use located::Located;
use rate_state::{RateState, RateStateStepper};
use schedule::SlipSchedule;
use springs::{Springs, Sticking};
use stick_slip::StickSlip;

use super::{Energy, Mode, Model, Timescales};
use crate::analysis::theory::{Cycle, Theory};
use crate::catalog::Catalog;
use crate::columns::{Family, Names};
use crate::models::stepper::ModelStepper;
use crate::picture::{Bounds, Picture, Point};

enum Friction {
    Sticking(Arc<Sticking>),
    RateState(RateState),
}

struct Blocks {
    springs: Arc<Springs>,
    friction: Friction,
    catalog: Catalog,
    start: Vec<f64>,
}

impl Blocks {
    /// An upper bound on the angular frequency of sliding blocks, and on the rate at which weakening speeds them up.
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
        dispatch!(level, simd => {
            let sliding = Leapfrog::new(simd, &schedule, settings.dt);
            Box::new(StickSlip::new(schedule, sliding, t, y)) as Box<dyn ModelStepper>
        })
    }
}

impl Model for Blocks {
    fn names(&self) -> Names {
        let families = [("x", "m"), ("v", "m/s"), ("state", "s")]
            .map(|(stem, unit)| Family::numbered(stem, unit, self.springs.count()));
        Names(families[..self.start.len() / self.springs.count()].to_vec())
    }

    fn dimension(&self) -> usize {
        self.start.len()
    }

    fn coordinates(&self) -> usize {
        self.springs.count()
    }

    fn start(&self) -> Vec<f64> {
        self.start.clone()
    }

    fn energy(&self, t: f64, y: &[f64]) -> Energy {
        let (springs, mut energy) = (&*self.springs, Energy::default());
        for block in 0..springs.count() {
            let (lag, gap) = (springs.speed * t - y[block], y[springs.neighbours(block)[1]] - y[block]);
            energy.kinetic += springs.masses[block] * y[springs.count() + block].powi(2) / 2.0;
            energy.potential += (springs.stiffness[block] * lag * lag + springs.coupling * gap * gap) / 2.0;
        }
        energy
    }

    fn catalog(&self) -> Option<&Catalog> {
        Some(&self.catalog)
    }

    fn measure_names(&self) -> &'static [&'static str] {
        self.catalog.measure_names()
    }

    fn is_driven(&self) -> bool {
        true
    }

    fn roughness(&self) -> Option<&'static str> {
        matches!(self.friction, Friction::Sticking(_)).then_some("blocks stick and slip")
    }

    fn theory(&self) -> Option<Theory> {
        let (springs, Friction::Sticking(friction)) = (&self.springs, &self.friction) else { return None };
        let (stiffness, holding, sliding) = (springs.stiffness[0], friction.holding[0], friction.sliding[0]);
        let cycle = Cycle {
            omega: (stiffness / springs.masses[0]).sqrt(),
            stiffness,
            speed: springs.speed,
            holding,
            sliding,
        };
        let is_plain = springs.count() == 1 && friction.weakening == 0.0 && holding > sliding;
        (is_plain && cycle.period().is_normal() && springs.speed > 0.0).then_some(Theory::Block(cycle))
    }

    fn main_position(&self) -> usize {
        self.springs.count() / 2
    }

    fn mass(&self, part: usize) -> Option<f64> {
        self.springs.masses.get(part).copied()
    }

    fn is_conservative(&self) -> bool {
        false
    }

    fn is_reversible(&self) -> bool {
        false
    }

    fn symplectic_caveat(&self) -> Option<&'static str> {
        Some("friction takes energy")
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
        // One or two blocks are followed closely. A long row is chaotic, and only its statistics can be right.
        let main = omega / (springs.count() as f64).min(4.0);
        Timescales { extremes: vec![Mode { omega, damping }], main, is_linear: damping == 0.0 }
    }

    /// Sticking friction has its Jacobian by differences, a block at a time.
    fn most_for_implicit(&self, _method: Method) -> usize {
        if let Friction::Sticking(_) = self.friction { 4000 } else { 3_000_000 }
    }

    fn default_method(&self) -> Method {
        if let Friction::Sticking(_) = self.friction { Method::Rk4 } else { Method::Radau5 }
    }

    fn objection(&self, method: Method) -> Option<&'static str> {
        let has_ages = matches!(self.friction, Friction::RateState(_));
        let first_order = (has_ages && method.needs_second_order())
            .then_some("the contacts' age is neither a position nor a velocity");
        first_order.or(method.needs_links().then_some(super::NO_LINKS))
    }

    fn diagnose(&self, cause: ErrorKind, _settings: &Settings, _t: f64, _y: &[f64]) -> Option<String> {
        let has_stalled =
            matches!(cause, ErrorKind::OutsideDomain | ErrorKind::StepVanished | ErrorKind::StepStaysTiny);
        let rule = "the model left its valid range: rate-and-state friction needs every speed above 0, and a block has all but stopped or would turn back. Use radau5 with a smaller solver.atol, or stiffer driver springs";
        (has_stalled && matches!(self.friction, Friction::RateState(_))).then(|| rule.to_owned())
    }

    fn stepper(self: Arc<Self>, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        match &self.friction {
            Friction::Sticking(friction) => self.stick_slip(hooke_simd::level(), friction, settings, t, y),
            Friction::RateState(law) => {
                Box::new(RateStateStepper::new(self.springs.clone(), *law, settings, t, y))
            }
        }
    }

    fn draw(&self, t: f64, y: &[f64], picture: &mut Picture) {
        self.draw_blocks(t, y, picture);
    }

    fn bounds(&self) -> Bounds {
        self.bounds_at_the_start()
    }

    fn pose(&self, block: usize, target: Point, _t: f64, y: &mut [f64]) {
        y[block] = self.position_at(block, target);
        if let Friction::Sticking(_) = self.friction {
            y[self.springs.count()..].fill(0.0);
        }
    }

    fn travel(&self, t: f64) -> f64 {
        self.springs.speed * t
    }

    fn load(&self, t: f64, y: &[f64]) -> Option<f64> {
        Some(
            self.springs
                .stiffness
                .iter()
                .zip(y)
                .map(|(stiffness, x)| stiffness * (self.springs.speed * t - x))
                .sum(),
        )
    }

    fn forces(&self, block: usize, t: f64, y: &[f64]) -> Vec<(&'static str, f64)> {
        let (springs, count) = (&*self.springs, self.springs.count());
        if block >= count {
            return Vec::new();
        }
        let (pull, v) = (springs.pull(block, springs.speed * t, |i| y[i]), y[count + block]);
        let driver = springs.stiffness[block] * (springs.speed * t - y[block]);
        let mut forces = vec![("driver's spring", driver), ("neighbours' springs", pull - driver)];
        match &self.friction {
            Friction::RateState(law) => forces.push(("friction", -law.friction(v, y[2 * count + block]))),
            Friction::Sticking(friction) if v == 0.0 => {
                forces.extend([("static friction", -pull), ("its limit", friction.holding[block])])
            }
            Friction::Sticking(friction) => forces
                .push(("sliding friction", -friction.sliding[block].copysign(v) * friction.share(v.abs()))),
        }
        forces
    }
}

#[cfg(test)]
mod tests {
    use std::any::Any;

    use hooke_ode::engine::StepRequest;

    use super::*;

    /// The scheme as it is usually written, over every block at every step.
    fn plain_leapfrog(blocks: &Blocks, friction: &Sticking, h: f64, steps: usize) -> Vec<f64> {
        let (springs, (x, w)) = (&*blocks.springs, blocks.start.split_at(blocks.springs.count()));
        let (mut x, mut w) = (x.to_vec(), w.to_vec());
        for step in 0..steps {
            for (block, w) in w.iter_mut().enumerate() {
                let pull = springs.pull(block, springs.speed * step as f64 * h, |i| x[i]);
                let drag = friction.sliding[block].copysign(if *w == 0.0 { pull } else { *w });
                let new = *w + if step == 0 { h / 2.0 } else { h } * (pull - drag) / springs.masses[block];
                *w = if friction.margin(block, pull) < 0.0 || new * *w > 0.0 { new } else { 0.0 };
            }
            x.iter_mut().zip(&w).for_each(|(x, w)| *x += h * w);
        }
        x
    }

    #[test]
    fn the_leapfrog_kernel_is_the_plain_scheme_on_every_instruction_set() {
        // The first block never stops, so no wait is jumped, and the rest stick, sleep and wake.
        for (count, ends, mass) in
            [(3, "free", 1.0), (16, "periodic", 2.0), (150, "free", 1.0), (77, "periodic", 0.5)]
        {
            let model = format!(
                "kind = 'blocks', count = {count}, ends = '{ends}', jitter = 0.15, driver_speed = 0.05, friction = {{ law = 'coulomb', static = 1, dynamic = 0.6 }}"
            );
            let mut draft = crate::Draft::parse(&format!(
                "model = {{ {model} }}\nsolver = {{ method = 'leapfrog', dt = 0.01 }}"
            ))
            .unwrap();
            for (key, value) in [
                ("mass.2", mass),
                ("velocity.0", 1.0),
                ("friction.static.0", 0.0),
                ("friction.dynamic.0", 0.0),
            ] {
                draft.set_number(&format!("model.{key}"), value).unwrap();
            }
            let scene = draft.check().unwrap();
            let blocks: &Blocks = (&*scene.model as &dyn Any).downcast_ref().unwrap();
            let Friction::Sticking(friction) = &blocks.friction else { unreachable!() };
            let expected = plain_leapfrog(blocks, friction, 0.01, 3000);
            assert!(expected[count - 1] > 0.5);
            for level in hooke_simd::every_level() {
                let (mut stepper, mut state) = (
                    blocks.stick_slip(level, friction, &scene.settings, 0.0, &blocks.start),
                    blocks.start.clone(),
                );
                stepper.advance(StepRequest { until: 30.0, end: 30.0, max_steps: u64::MAX }).unwrap();
                stepper.read(30.0, &mut state);
                assert!(
                    state.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-9),
                    "{count} blocks on {level:?}"
                );
            }
        }
    }
}
