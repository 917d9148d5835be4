//! A chain of pendulums, each hanging from the one before.

mod equations;
mod forces;

use std::f64::consts::TAU;
use std::sync::Arc;

use hooke_expr::Cycle;
use hooke_ode::engine::Settings;
use hooke_schema::key::Allowed::{Any, NotNegative};
use hooke_schema::key::{Form, Key};
use hooke_schema::{Checked, Section};

use crate::extensions::{ClosedForm, Drives, Extensions, NamedParameters, Parts, Pose};
use crate::facts::DAMPED;
use crate::keys::DAMPING;
use crate::keys::StartKey;
use crate::mechanism::AnyMechanism;
use crate::modes::highest_frequency;
use crate::picture::{Bounds, Picture, Point, Role};
use crate::rods::{
    ANGLES, GRAVITY, LENGTHS, MASSES, Rods, VELOCITIES, angle_toward, draw_stand, hang,
};
use crate::stepper::ModelStepper;
use crate::theory::{Swing, Theory};
use crate::{Energy, Extent, Facts, FreeBody, Kind, Layout, Mode, Model, Timescales};

static TORQUE: Key = Key::number("torque", Any, "N·m", "The torque's amplitude.")
    .slider(0.0, 20.0)
    .titled("Torque of the drive");
static FREQUENCY: Key = Key::number("frequency", NotNegative, "Hz", "Cycles a second.")
    .slider(0.0, 2.0)
    .titled("Frequency of the drive");
static DRIVE: Key = Key::new(
    "drive",
    Form::Table(&[&TORQUE, &FREQUENCY]),
    "Adds torque·sin(2π·frequency·t) on the first rod.",
);

pub static KIND: Kind = Kind {
    name: "pendulum",
    keys: &[
        &ANGLES,
        &VELOCITIES,
        &LENGTHS,
        &MASSES,
        &GRAVITY,
        &DAMPING,
        &DRIVE,
    ],
    read,
    size: |_| Ok(None),
};

#[derive(Clone, Copy, Default)]
struct Drive {
    torque: f64,
    omega: f64,
}

#[derive(Clone)]
struct Pendulum {
    layout: Layout,
    rods: Rods,
    gravity: f64,
    drive: Drive,
    /// How far the drive is ahead of the clock, after a change of its frequency.
    lead: f64,
    mechanism: Arc<dyn AnyMechanism>,
}

fn read(model: &Section) -> Checked<Arc<dyn Model>> {
    let (rods, gravity, damping) = (
        Rods::read(model)?,
        model.number(&GRAVITY)?,
        model.number(&DAMPING)?,
    );
    let table = model.table(&DRIVE)?;
    let drive = match model.has(&DRIVE) {
        true => Some(Drive {
            torque: table.number(&TORQUE)?,
            omega: TAU * table.number(&FREQUENCY)?,
        }),
        false => None,
    };
    let mechanism = equations::mechanism(rods.lengths(), rods.masses(), gravity, damping, drive);
    Ok(Arc::new(Pendulum {
        layout: rods.layout(),
        rods,
        gravity,
        drive: drive.unwrap_or_default(),
        lead: 0.0,
        mechanism,
    }))
}

impl Pendulum {
    fn bounds(&self) -> Bounds {
        let reach = self.reach();
        let last_mass = self.rods.masses()[self.rods.count() - 1];
        let rise = self.free_energy() / (last_mass * self.gravity);
        let is_tame = self.drive.torque == 0.0 && self.gravity > 0.0;
        let height = if is_tame { rise - reach } else { reach };
        // The bobs stay below that height, and within their reach. A small swing gets some room.
        let below = height.clamp(-0.9 * reach, 0.0);
        let width = (reach * reach - below * below).sqrt() + 0.08 * reach;
        Bounds::new(
            [-width, -1.15 * reach, 0.0],
            [width, height.clamp(0.0, reach) + 0.08 * reach, 0.0],
        )
    }

    fn bobs(&self, angles: &[f64]) -> impl Iterator<Item = Point> {
        self.rods
            .lengths()
            .iter()
            .zip(angles)
            .scan([0.0; 3], |at, (&length, &angle)| {
                *at = hang(*at, length, angle);
                Some(*at)
            })
    }

    fn reach(&self) -> f64 {
        self.rods.lengths().iter().sum()
    }

    /// The most kinetic energy that the start allows: all of its own, with every bob at its lowest.
    fn free_energy(&self) -> f64 {
        let depths = self.rods.lengths().iter().scan(0.0, |depth, length| {
            *depth += length;
            Some(*depth)
        });
        let lowest: f64 = depths
            .zip(self.rods.masses())
            .map(|(depth, mass)| -mass * self.gravity.abs() * depth)
            .sum();
        (self.energy(0.0, self.rods.start()).total() - lowest).max(0.0)
    }
}

impl Model for Pendulum {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn start(&self) -> Vec<f64> {
        self.rods.start().to_vec()
    }

    fn facts(&self) -> Facts {
        let (is_damped, is_driven) = (self.mechanism.damping() > 0.0, self.drive.torque != 0.0);
        let varying = (self.rods.count() > 1).then_some("the inertia depends on the angles");
        Facts {
            is_conservative: !is_damped && !is_driven,
            is_driven,
            symplectic_caveat: varying.or(is_damped.then_some(DAMPED)),
            // Its Jacobian is dense.
            most_for_implicit: 2000,
            has_formulas: true,
            ..Facts::default()
        }
    }

    fn timescales(&self) -> Timescales {
        let (lengths, masses, damping) = (
            self.rods.lengths(),
            self.rods.masses(),
            self.mechanism.damping(),
        );
        // Hanging still, each rod is a sideways spring of stiffness tension/length.
        let (mut stiffness, mut carried) = (vec![0.0; lengths.len()], 0.0);
        for i in (0..lengths.len()).rev() {
            carried += masses[i];
            stiffness[i] = carried * self.gravity.abs() / lengths[i];
        }
        let omega = highest_frequency(
            masses,
            |i| if i == 0 { stiffness[0] } else { 0.0 },
            |i| stiffness[i + 1],
        );
        let shortest = lengths.iter().copied().fold(f64::INFINITY, f64::min);
        let whirl = (2.0 * self.free_energy() / carried).sqrt() / shortest;
        let pushed = (self.drive.torque.abs() / (masses[0] * lengths[0] * lengths[0])).sqrt();
        let slowest = Mode {
            omega: (self.gravity.abs() / self.reach()).sqrt(),
            damping,
        };
        let main = omega
            .max(whirl)
            .max(pushed)
            .max(self.drive.omega)
            .max(self.rods.fastest_start());
        Timescales {
            excited: omega,
            is_linear: false,
            extremes: vec![Mode { omega, damping }, slowest],
            main,
        }
    }

    fn energy(&self, _t: f64, y: &[f64]) -> Energy {
        let (angles, rates) = y.split_at(self.rods.count());
        let (mut energy, mut height, mut velocity) = (Energy::default(), 0.0, [0.0; 2]);
        for (i, (length, mass)) in self
            .rods
            .lengths()
            .iter()
            .zip(self.rods.masses())
            .enumerate()
        {
            let (sin, cos) = angles[i].sin_cos();
            height -= length * cos;
            velocity = [
                velocity[0] + length * rates[i] * cos,
                velocity[1] + length * rates[i] * sin,
            ];
            energy.kinetic += mass * (velocity[0].powi(2) + velocity[1].powi(2)) / 2.0;
            energy.potential += mass * self.gravity * height;
        }
        energy
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        self.mechanism.stepper_ahead(self.lead, settings, t, y)
    }

    fn draw(&self, _t: f64, y: &[f64], picture: &mut Picture) {
        let reach = self.reach();
        let usual = reach * (0.3 / self.rods.count() as f64).min(0.055);
        draw_stand(reach, self.bounds().low[1], picture);
        let mut above = [0.0; 3];
        for (part, (at, radius)) in self.bobs(y).zip(self.rods.bob_radii(usual)).enumerate() {
            picture.rod(
                std::mem::replace(&mut above, at),
                at,
                (0.17 * usual).max(0.002 * reach),
                Role::Link,
            );
            picture.body(part, at, radius);
        }
    }

    fn extent(&self) -> Extent {
        Extent::Known(self.bounds())
    }

    fn extensions(&self) -> Extensions<'_> {
        Extensions {
            parts: Some(self),
            pose: Some(self),
            smooth: Some(&*self.mechanism),
            vectorized: Some(&*self.mechanism),
            parameters: Some(self),
            closed_form: Some(self),
            drives: Some(self),
            ..Extensions::default()
        }
    }
}

impl Parts for Pendulum {
    fn mass(&self, part: usize) -> Option<f64> {
        self.rods.masses().get(part).copied()
    }

    fn free_body(&self, part: usize, t: f64, y: &[f64]) -> FreeBody {
        self.forces_on(part, t, y)
    }

    fn tracers(&self, _t: f64, y: &[f64]) -> Vec<Point> {
        Vec::from_iter(self.bobs(y).last())
    }
}

impl Pose for Pendulum {
    /// The rods above the held bob reach for the target, from the bob up and then from the pivot
    /// down, in turn.
    fn pose(&self, part: usize, target: Point, _t: f64, y: &mut [f64]) {
        let lengths = self.rods.lengths();
        let (angles, rates) = y.split_at_mut(lengths.len());
        rates.fill(0.0);
        let mut joints: Vec<Point> = self.bobs(angles).take(part + 1).collect();
        for _ in 0..20 {
            joints[part] = target;
            for i in (0..part).rev() {
                joints[i] = hang(
                    joints[i + 1],
                    -lengths[i + 1],
                    angle_toward(joints[i], joints[i + 1], 0.0),
                );
            }
            let mut above = [0.0; 3];
            for i in 0..=part {
                angles[i] = angle_toward(above, joints[i], angles[i]);
                above = hang(above, lengths[i], angles[i]);
                joints[i] = above;
            }
        }
    }

    fn start_keys(&self, _t: f64, y: &[f64], _start: f64) -> Vec<StartKey> {
        self.rods.start_keys(y)
    }
}

impl Drives for Pendulum {
    fn power(&self, t: f64, y: &[f64]) -> Option<f64> {
        Some(self.torque(t) * y[self.rods.count()])
    }

    fn cycles(&self, _y: &[f64]) -> Vec<Cycle> {
        let (period, is_sawtooth) = (std::f64::consts::TAU / self.drive.omega.abs(), false);
        Vec::from_iter(period.is_finite().then_some(Cycle {
            period,
            is_sawtooth,
        }))
    }

    fn phase_shifts(&self, _y: &[f64]) -> Vec<[f64; 2]> {
        vec![[self.drive.omega, self.drive.omega * self.lead]]
    }

    fn going_on_from(&self, old: &dyn Model, t: f64, _y: &[f64]) -> Option<Arc<dyn Model>> {
        let old = old.as_a::<Self>().filter(|_| self.drive.omega != 0.0)?;
        let lead = old.lead + (old.drive.omega / self.drive.omega - 1.0) * (t + old.lead);
        (lead != 0.0).then(|| {
            Arc::new(Self {
                lead,
                ..self.clone()
            }) as _
        })
    }
}

impl NamedParameters for Pendulum {
    fn named_parameters(&self) -> Vec<(&str, f64)> {
        Vec::from_iter((self.drive.omega != 0.0).then_some(("frequency", self.drive.omega / TAU)))
    }
}

impl ClosedForm for Pendulum {
    fn theory(&self) -> Option<Theory> {
        let swing = Swing {
            omega: (self.gravity / self.reach()).sqrt(),
            damping: self.mechanism.damping(),
        };
        (self.rods.count() == 1 && self.drive.torque == 0.0 && self.gravity > 0.0)
            .then_some(Theory::Pendulum(swing))
    }
}
