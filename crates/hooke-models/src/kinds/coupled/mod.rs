//! A row of pendulums on one axle, with torsion springs between neighbours.

use std::sync::Arc;

use hooke_expr::Functions;
use hooke_ode::engine::Settings;
use hooke_ode::{Drag, Jacobian};
use hooke_schema::key::{Allowed, Key};
use hooke_schema::{Checked, Section};
use hooke_simd::Arithmetic;

use crate::equations::{Arguments, Equations};
use crate::extensions::{Extensions, Parts, Pose};
use crate::facts::DAMPED;
use crate::keys::DAMPING;
use crate::keys::StartKey;
use crate::mechanism::{AnyMechanism, Mechanism};
use crate::modes::highest_frequency;
use crate::picture::{Bounds, Picture, Point, Role};
use crate::rods::{
    ANGLES, GRAVITY, LENGTHS, MASSES, Rods, VELOCITIES, angle_toward, directions, hang,
};
use crate::stepper::ModelStepper;
use crate::{Energy, Extent, Facts, FreeBody, Kind, Layout, Mode, Model, Timescales};

/// With more pendulums than this, the springs would be too small to see.
const MOST_SPRINGS_DRAWN: usize = 24;

static COUPLING: Key = Key::number(
    "coupling",
    Allowed::NotNegative,
    "N·m/rad",
    "The torque from a neighbour, for each radian between them.",
)
.or(0.0)
.slider(0.0, 20.0)
.titled("Coupling springs");

pub static KIND: Kind = Kind {
    name: "coupled-pendulums",
    keys: &[
        &ANGLES,
        &VELOCITIES,
        &LENGTHS,
        &MASSES,
        &COUPLING,
        &GRAVITY,
        &DAMPING,
    ],
    read,
    size: |_| Ok(None),
};

/// Each pendulum's parameters are −gravity/length and coupling/(mass·length²).
#[derive(Clone, Copy)]
struct Torsion;

impl Equations for Torsion {
    const FIXED: Option<usize> = None;

    fn drag(self) -> Drag {
        Drag::Linear
    }

    #[inline(always)]
    fn accelerate<M: Arithmetic>(
        self,
        m: M,
        functions: &mut impl Functions<M::N>,
        at: Arguments<M::N>,
        out: &mut [M::N],
        _work: &mut [M::N],
    ) {
        let last = at.q.len() - 1;
        for (i, (&[weight, spring], out)) in at.parameters.as_chunks().0.iter().zip(out).enumerate()
        {
            let twist = (at.q[i.saturating_sub(1)] - at.q[i]) + (at.q[last.min(i + 1)] - at.q[i]);
            *out = m.mul_add(weight, functions.sines(at.q[i]).0, spring * twist);
        }
    }

    fn stiffness(self, parameters: &[f64], q: &[f64], out: &mut Jacobian) -> bool {
        for (i, &[weight, spring]) in parameters.as_chunks().0.iter().enumerate() {
            out.add(i, i, weight * q[i].cos());
            for neighbour in [i.wrapping_sub(1), i + 1]
                .into_iter()
                .filter(|&neighbour| neighbour < q.len())
            {
                out.add(i, neighbour, spring);
                out.add(i, i, -spring);
            }
        }
        true
    }
}

struct Coupled {
    layout: Layout,
    rods: Rods,
    gravity: f64,
    coupling: f64,
    mechanism: Mechanism<Torsion>,
}

fn read(model: &Section) -> Checked<Arc<dyn Model>> {
    let (rods, coupling, gravity) = (
        Rods::read(model)?,
        model.number(&COUPLING)?,
        model.number(&GRAVITY)?,
    );
    let each = rods.lengths().iter().zip(rods.masses());
    let parameters = each
        .flat_map(|(length, mass)| [-gravity / length, coupling / (mass * length * length)])
        .collect();
    let mechanism = Mechanism::new(Torsion, parameters, model.number(&DAMPING)?);
    Ok(Arc::new(Coupled {
        layout: rods.layout(),
        rods,
        gravity,
        coupling,
        mechanism,
    }))
}

impl Coupled {
    fn bounds(&self) -> Bounds {
        let (unit, half_axle) = (
            self.longest(),
            self.spacing() * self.rods.count() as f64 / 2.0,
        );
        let (angles, rates) = self.rods.start().split_at(self.rods.count());
        let swings = angles
            .iter()
            .zip(rates)
            .map(|(angle, rate)| angle.hypot(rate * (unit / self.gravity).sqrt()));
        let swing = swings
            .map(|swing| if swing.is_nan() { 3.0 } else { swing.min(3.0) })
            .fold(0.6, f64::max);
        let (width, top) = (
            unit * (swing.min(1.57).sin() + 0.08),
            unit * ((-swing.cos()).max(0.0) + 0.08),
        );
        Bounds::new([-width, -1.2 * unit, -half_axle], [width, top, half_axle])
    }

    fn longest(&self) -> f64 {
        self.rods.lengths().iter().copied().fold(0.0, f64::max)
    }

    /// Between neighbours on the axle. It matters only to the picture.
    fn spacing(&self) -> f64 {
        let count = self.rods.count() as f64;
        self.longest() * (0.7 * count.sqrt()).clamp(1.4, 7.0) / count
    }
}

impl Model for Coupled {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn start(&self) -> Vec<f64> {
        self.rods.start().to_vec()
    }

    fn facts(&self) -> Facts {
        let is_damped = self.mechanism.damping > 0.0;
        Facts {
            is_conservative: !is_damped,
            symplectic_caveat: is_damped.then_some(DAMPED),
            has_formulas: true,
            ..Facts::default()
        }
    }

    fn timescales(&self) -> Timescales {
        let (lengths, masses, damping) = (
            self.rods.lengths(),
            self.rods.masses(),
            self.mechanism.damping,
        );
        let inertias: Vec<f64> = lengths
            .iter()
            .zip(masses)
            .map(|(length, mass)| mass * length * length)
            .collect();
        let omega = highest_frequency(
            &inertias,
            |i| masses[i] * self.gravity.abs() * lengths[i],
            |_| self.coupling,
        );
        let slowest = Mode {
            omega: (self.gravity.abs() / self.longest()).sqrt(),
            damping,
        };
        Timescales {
            is_linear: false,
            extremes: vec![Mode { omega, damping }, slowest],
            excited: omega,
            main: omega.max(self.rods.fastest_start()),
        }
    }

    fn energy(&self, _t: f64, y: &[f64]) -> Energy {
        let (angles, rates) = y.split_at(self.rods.count());
        let twists: f64 = angles
            .windows(2)
            .map(|pair| (pair[1] - pair[0]).powi(2))
            .sum();
        let mut energy = Energy {
            kinetic: 0.0,
            potential: self.coupling * twists / 2.0,
        };
        for (i, (length, mass)) in self
            .rods
            .lengths()
            .iter()
            .zip(self.rods.masses())
            .enumerate()
        {
            energy.kinetic += mass * (length * rates[i]).powi(2) / 2.0;
            energy.potential -= mass * self.gravity * length * angles[i].cos();
        }
        energy
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        self.mechanism.stepper(settings, t, y)
    }

    fn draw(&self, _t: f64, y: &[f64], picture: &mut Picture) {
        let (Bounds { low, high, .. }, spacing, unit) =
            (self.bounds(), self.spacing(), self.longest());
        let (usual, thickness) = ((0.42 * spacing).min(0.075 * unit), 0.012 * unit);
        picture.rod(
            [0.0, 0.0, low[2]],
            [0.0, 0.0, high[2]],
            thickness,
            Role::Support,
        );
        for z in [low[2], high[2]] {
            picture.rod([0.0, 0.0, z], [0.0, low[1], z], thickness, Role::Support);
        }
        let has_springs = self.coupling > 0.0 && self.rods.count() <= MOST_SPRINGS_DRAWN;
        for (part, (length, radius)) in self
            .rods
            .lengths()
            .iter()
            .zip(self.rods.bob_radii(usual))
            .enumerate()
        {
            let pivot = [0.0, 0.0, high[2] - (part as f64 + 0.5) * spacing];
            let bob = hang(pivot, *length, y[part]);
            picture.rod(pivot, bob, 0.14 * usual, Role::Link);
            picture.body(part, bob, radius);
            if has_springs && part > 0 {
                picture.spring(
                    pivot,
                    [0.0, 0.0, pivot[2] + spacing],
                    (spacing / unit * 16.0) as usize + 2,
                    0.05 * unit,
                );
            }
        }
    }

    fn extent(&self) -> Extent {
        Extent::Known(self.bounds())
    }

    fn extensions(&self) -> Extensions<'_> {
        Extensions {
            parts: Some(self),
            pose: Some(self),
            smooth: Some(&self.mechanism),
            vectorized: Some(&self.mechanism),
            ..Extensions::default()
        }
    }
}

impl Parts for Coupled {
    fn mass(&self, part: usize) -> Option<f64> {
        self.rods.masses().get(part).copied()
    }

    fn free_body(&self, part: usize, _t: f64, y: &[f64]) -> FreeBody {
        let (count, [outward, ahead]) = (self.rods.count(), directions(y[part]));
        let (mass, length) = (self.rods.masses()[part], self.rods.lengths()[part]);
        let (speed, damping) = (length * y[count + part], self.mechanism.damping);
        let twist = y[part.saturating_sub(1)] + y[(part + 1).min(count - 1)] - 2.0 * y[part];
        let tension = mass * (speed * speed / length + self.gravity * y[part].cos());
        FreeBody::of_mass(mass, self.gravity, damping, speed * ahead)
            .with("tension", -tension * outward)
            .with("spring", self.coupling * twist / length * ahead)
    }
}

impl Pose for Coupled {
    fn pose(&self, part: usize, target: Point, _t: f64, y: &mut [f64]) {
        y[part] = angle_toward([0.0; 3], target, y[part]);
        y[self.rods.count()..].fill(0.0);
    }

    fn start_keys(&self, _t: f64, y: &[f64], _start: f64) -> Vec<StartKey> {
        self.rods.start_keys(y)
    }
}
