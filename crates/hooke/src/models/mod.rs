//! The kinds of model. A new one is a folder here and a line in `KINDS`.

mod coupled;
mod elastic;
pub mod mechanism;
mod modes;
mod pendulum;
mod rods;
mod string;

use std::sync::Arc;

use hooke_ode::Method;
use hooke_ode::engine::{Settings, Stepper};

use self::mechanism::AnyMechanism;
use crate::columns::Names;
use crate::picture::{Bounds, Picture, Point};
use crate::scene::error::Checked;
use crate::scene::key::{Allowed, Key};
use crate::scene::section::Section;

pub static KINDS: &[&Kind] = &[&string::KIND, &pendulum::KIND, &elastic::KIND, &coupled::KIND];

static DAMPING: Key =
    Key::number("damping", Allowed::NotNegative, "1/s", "Adds −damping × velocity to each acceleration.")
        .or(0.0)
        .slider(0.0, 5.0);

const DAMPED: &str = "damping depends on velocity";

pub struct Kind {
    pub name: &'static str,
    pub keys: &'static [&'static Key],
    pub read: fn(&Section) -> Checked<Arc<dyn Model>>,
}

/// The energy of a state, in joules.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Energy {
    /// The energy of motion.
    pub kinetic: f64,
    /// The energy in springs and in gravity, whose potential is zero at y = 0.
    pub potential: f64,
}

impl Energy {
    /// Kinetic plus potential.
    pub fn total(self) -> f64 {
        self.kinetic + self.potential
    }
}

/// The oscillation x″ = −ω²x − damping·x′.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub omega: f64,
    pub damping: f64,
}

#[derive(Clone, Debug)]
pub struct Timescales {
    /// A method that is stable on these is stable on the model.
    pub extremes: Vec<Mode>,
    /// The angular frequency of the motion that should stay in phase for long: the fundamental, or the drive.
    pub main: f64,
}

/// A model's parameters and physics. It holds no state: that is always passed in.
pub trait Model: Send + Sync {
    fn names(&self) -> Names;

    /// The length of the state.
    fn dimension(&self) -> usize;

    /// The positions, then as many velocities.
    fn start(&self) -> Vec<f64>;

    fn energy(&self, t: f64, y: &[f64]) -> Energy;

    /// Whether its energy is constant: nothing damps or drives it.
    fn is_conservative(&self) -> bool;

    /// Why a symplectic method is not symplectic on it, if it is not.
    fn symplectic_caveat(&self) -> Option<&'static str>;

    fn timescales(&self) -> Timescales;

    fn default_method(&self) -> Method;

    /// The fastest stepper that it has for the method.
    fn stepper(self: Arc<Self>, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn Stepper + Send>;

    /// Its equations, if an ensemble can run them one member to a SIMD lane.
    fn mechanism(&self) -> Option<&dyn AnyMechanism> {
        None
    }

    fn draw(&self, t: f64, y: &[f64], picture: &mut Picture);

    fn bounds(&self) -> Bounds;

    /// The point that leaves a trail, if one does.
    fn tracer(&self, _y: &[f64]) -> Option<Point> {
        None
    }

    /// Holds the model at rest with one part as near to `target` as it will go.
    fn pose(&self, part: usize, target: Point, t: f64, y: &mut [f64]);

    /// Carries over the state of a model of this kind that had another number of parts.
    fn adopt(&self, _state: &[f64]) -> Vec<f64> {
        self.start()
    }
}
