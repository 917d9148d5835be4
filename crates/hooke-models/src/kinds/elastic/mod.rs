//! A mass on a spring that swings, in polar coordinates.

mod cartesian;

use std::f64::consts::PI;
use std::sync::Arc;

use cartesian::{Bob, ElasticStepper};
use hooke_expr::Functions;
use hooke_ode::engine::Settings;
use hooke_schema::format::exact;
use hooke_schema::key::Allowed::{Any, NotNegative};
use hooke_schema::key::Key;
use hooke_schema::{Checked, Section};
use hooke_simd::{Arithmetic, Level};

use crate::equations::{Arguments, Equations};
use crate::expansion::Expansion;
use crate::extensions::{Extensions, Parts, Pose};
use crate::keys::{DAMPING, StartKey, with_value};
use crate::lanes::{LaneStepper, Member, Vectorized};
use crate::mechanism::{AnyMechanism, Mechanism};
use crate::picture::{Bounds, Picture, Point};
use crate::rods::{GRAVITY, SIZE, angle_toward, directions, draw_stand, hang};
use crate::stepper::ModelStepper;
use crate::{Energy, Extent, Facts, Family, FreeBody, Kind, Layout, Mode, Model, Timescales};

static LENGTH: Key = Key::number("length", SIZE, "m", "Of the spring at rest.")
    .or(1.0)
    .slider(0.3, 3.0)
    .titled("Length of the spring");
static MASS: Key = Key::number("mass", SIZE, "kg", "Of the bob.")
    .or(1.0)
    .slider(0.1, 10.0)
    .titled("Mass of the bob");
static STIFFNESS: Key = Key::number("stiffness", NotNegative, "N/m", "Of the spring.")
    .or(40.0)
    .slider(5.0, 500.0)
    .titled("Stiffness of the spring");
static STRETCH: Key = Key::number("stretch", Any, "m", "Past the rest length, at the start.")
    .or(0.0)
    .slider(-0.25, 1.5)
    .titled("Starting stretch");
static ANGLE: Key = Key::number("angle", Any, "rad", "From straight down, at the start.")
    .or(0.0)
    .slider(-PI, PI)
    .titled("Starting angle");
static STRETCH_RATE: Key = Key::number("stretch_rate", Any, "m/s", "At the start.")
    .or(0.0)
    .slider(-5.0, 5.0)
    .titled("Starting rate of stretch");
static ANGULAR_VELOCITY: Key = Key::number("angular_velocity", Any, "rad/s", "At the start.")
    .or(0.0)
    .slider(-10.0, 10.0)
    .titled("Starting angular velocity");

pub static KIND: Kind = Kind {
    name: "elastic-pendulum",
    keys: &[
        &LENGTH,
        &MASS,
        &STIFFNESS,
        &STRETCH,
        &ANGLE,
        &STRETCH_RATE,
        &ANGULAR_VELOCITY,
        &GRAVITY,
        &DAMPING,
    ],
    read,
    size: |_| Ok(None),
};

/// With r = length + stretch: r̈ = rω² + g·cos θ − (k/m)·stretch, and r·θ̈ = −g·sin θ − 2ṙω.
#[derive(Clone, Copy)]
struct Polar;

impl Equations for Polar {
    const FIXED: Option<usize> = Some(2);

    #[inline(always)]
    fn accelerate<M: Arithmetic>(
        self,
        m: M,
        functions: &mut impl Functions<M::N>,
        at: Arguments<M::N>,
        out: &mut [M::N],
        _work: &mut [M::N],
    ) {
        let (length, rate_squared, gravity) =
            (at.parameters[0], at.parameters[1], at.parameters[2]);
        let (r, (sin, cos)) = (length + at.q[0], functions.sines(at.q[1]));
        out[0] = m.mul_add(
            gravity,
            cos,
            m.mul_add(r * at.v[1], at.v[1], -(rate_squared * at.q[0])),
        );
        out[1] = m.mul_add(gravity, sin, (at.v[0] + at.v[0]) * at.v[1]) / -r;
    }
}

struct Elastic {
    layout: Layout,
    length: f64,
    mass: f64,
    stiffness: f64,
    gravity: f64,
    start: [f64; 4],
    mechanism: Mechanism<Polar>,
}

fn read(model: &Section) -> Checked<Arc<dyn Model>> {
    let (length, mass, stiffness) = (
        model.number(&LENGTH)?,
        model.number(&MASS)?,
        model.number(&STIFFNESS)?,
    );
    let start = [
        model.number(&STRETCH)?,
        model.number(&ANGLE)?,
        model.number(&STRETCH_RATE)?,
        model.number(&ANGULAR_VELOCITY)?,
    ];
    if length + start[0] <= 0.0 {
        return model.fault(
            &STRETCH,
            format!(
                "leaves the spring no length; it must be above {}",
                exact(-length)
            ),
        );
    }
    let (gravity, damping) = (model.number(&GRAVITY)?, model.number(&DAMPING)?);
    let mechanism = Mechanism::new(Polar, vec![length, stiffness / mass, gravity], damping);
    let names = [
        ("stretch", "m"),
        ("theta", "rad"),
        ("stretch_rate", "m/s"),
        ("omega", "rad/s"),
    ];
    let layout = Layout::new(
        names
            .map(|(name, unit)| Family::single(name, unit))
            .to_vec(),
    );
    Ok(Arc::new(Elastic {
        layout,
        length,
        mass,
        stiffness,
        gravity,
        start,
        mechanism,
    }))
}

impl Elastic {
    fn for_each_unit_of_mass(&self) -> Bob {
        Bob {
            length: self.length,
            stiffness: self.stiffness / self.mass,
            gravity: self.gravity,
            damping: self.mechanism.damping,
        }
    }

    fn bounds(&self) -> Bounds {
        let reach = self.reach();
        let top = (self.energy(0.0, &self.start).total() / (self.mass * self.gravity.max(1e-30)))
            .clamp(0.0, reach);
        Bounds::new(
            [-0.7 * reach, -1.15 * reach, 0.0],
            [0.7 * reach, top + 0.05 * reach, 0.0],
        )
    }

    fn bob(&self, y: &[f64]) -> Point {
        hang([0.0; 3], self.length + y[0], y[1])
    }

    /// The stretch at rest, and the greatest speed that the starting energy allows.
    fn sag_and_speed(&self) -> (f64, f64) {
        let (weight, energy) = (
            self.mass * self.gravity.abs(),
            self.energy(0.0, &self.start).total(),
        );
        let sag = (weight / self.stiffness).min(10.0 * self.length);
        let lowest = self.stiffness * sag * sag / 2.0 - weight * (self.length + sag);
        (sag, (2.0 * (energy - lowest).max(0.0) / self.mass).sqrt())
    }

    fn reach(&self) -> f64 {
        let (sag, speed) = self.sag_and_speed();
        let bounce = (speed * (self.mass / self.stiffness).sqrt()).min(10.0 * self.length);
        self.length + (sag + bounce).max(self.start[0])
    }
}

impl Model for Elastic {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn start(&self) -> Vec<f64> {
        self.start.to_vec()
    }

    fn facts(&self) -> Facts {
        Facts {
            is_conservative: self.mechanism.damping == 0.0,
            symplectic_caveat: Some("the inertia depends on the stretch"),
            has_formulas: true,
            ..Facts::default()
        }
    }

    fn timescales(&self) -> Timescales {
        let ((sag, speed), damping) = (self.sag_and_speed(), self.mechanism.damping);
        let (bounce, swing) = (
            (self.stiffness / self.mass).sqrt(),
            (self.gravity.abs() / (self.length + sag)).sqrt(),
        );
        let whirl = speed / (self.length + self.start[0].min(0.0));
        let extremes = vec![
            Mode {
                omega: bounce,
                damping,
            },
            Mode {
                omega: swing,
                damping,
            },
        ];
        Timescales {
            is_linear: false,
            extremes,
            main: bounce.max(swing).max(whirl),
            excited: bounce.max(whirl),
        }
    }

    fn energy(&self, _t: f64, y: &[f64]) -> Energy {
        Energy {
            kinetic: self.mass * (y[2].powi(2) + ((self.length + y[0]) * y[3]).powi(2)) / 2.0,
            potential: self.stiffness * y[0] * y[0] / 2.0
                + self.mass * self.gravity * self.bob(y)[1],
        }
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        let (polar, bob) = (
            self.mechanism.stepper(settings, t, y),
            self.for_each_unit_of_mass(),
        );
        Box::new(ElasticStepper::new(polar, bob, settings, t, y))
    }

    fn draw(&self, _t: f64, y: &[f64], picture: &mut Picture) {
        let (reach, bob) = (self.reach(), self.bob(y));
        draw_stand(reach, self.bounds().low[1], picture);
        picture.spring([0.0; 3], bob, 14, 0.045 * self.length);
        picture.body(
            0,
            bob,
            0.08 * self.length * self.mass.clamp(0.1, 10.0).cbrt(),
        );
    }

    fn extent(&self) -> Extent {
        Extent::Known(self.bounds())
    }

    fn extensions(&self) -> Extensions<'_> {
        Extensions {
            parts: Some(self),
            pose: Some(self),
            smooth: Some(&self.mechanism),
            vectorized: Some(self),
            ..Extensions::default()
        }
    }
}

impl Vectorized for Elastic {
    fn parameters(&self) -> &[f64] {
        self.mechanism.parameters()
    }

    fn damping(&self) -> f64 {
        self.mechanism.damping
    }

    fn expansion(&self, dimension: usize) -> Option<&Expansion> {
        self.mechanism.expansion(dimension)
    }

    fn expansion_parameters(&self) -> Vec<f64> {
        self.mechanism.expansion_parameters()
    }

    /// Lanes have only polar coordinates.
    fn admits(&self, member: &Member) -> bool {
        !self
            .for_each_unit_of_mass()
            .may_near_pivot(member.settings.direction(), member.start)
    }

    fn lane_stepper(&self, level: Level, pattern: &Member) -> Box<dyn LaneStepper + '_> {
        self.mechanism.lane_stepper(level, pattern)
    }
}

impl Parts for Elastic {
    fn mass(&self, _part: usize) -> Option<f64> {
        Some(self.mass)
    }

    fn free_body(&self, _part: usize, _t: f64, y: &[f64]) -> FreeBody {
        let [outward, ahead] = directions(y[1]);
        let velocity = y[2] * outward + (self.length + y[0]) * y[3] * ahead;
        FreeBody::of_mass(self.mass, self.gravity, self.mechanism.damping, velocity)
            .with("spring", -self.stiffness * y[0] * outward)
    }

    fn components(&self, _layout: &Layout, _part: usize) -> Vec<usize> {
        vec![1, 0, 3, 2]
    }

    fn tracers(&self, _t: f64, y: &[f64]) -> Vec<Point> {
        vec![self.bob(y)]
    }
}

impl Pose for Elastic {
    fn pose(&self, _part: usize, target: Point, _t: f64, y: &mut [f64]) {
        let stretch = (target[0].hypot(target[1]) - self.length).max(-0.8 * self.length);
        y.copy_from_slice(&[stretch, angle_toward([0.0; 3], target, y[1]), 0.0, 0.0]);
    }

    fn start_keys(&self, _t: f64, y: &[f64], _start: f64) -> Vec<StartKey> {
        let keys = [&STRETCH, &ANGLE, &STRETCH_RATE, &ANGULAR_VELOCITY];
        let pairs = keys.into_iter().zip(y);
        pairs
            .map(|(key, &value)| with_value(key.name, value))
            .collect()
    }
}
