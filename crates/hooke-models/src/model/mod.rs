//! What every model has.

pub mod extensions;

use std::any::Any;
use std::sync::Arc;

use hooke_ode::engine::Settings;
use hooke_schema::key::Key;
use hooke_schema::{Checked, Section};

use self::extensions::Extensions;
use crate::Size;
use crate::picture::{Bounds, Picture};
use crate::stepper::ModelStepper;
use crate::{Facts, Layout};

/// A value of `model.kind`.
pub struct Kind {
    pub name: &'static str,
    pub keys: &'static [&'static Key],
    pub read: fn(&Section) -> Checked<Arc<dyn Model>>,
    /// Some, where a short scene can ask for a large model.
    pub size: fn(&Section) -> Checked<Option<Size>>,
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

/// The radians that a default step may turn a motion by, which RK4 then gets wrong by
/// (ωh)⁴/120 = 7e-9 of a radian for each. A motion that is not excited gets 25 steps a cycle.
pub const ACCURATE_TURN: f64 = 0.03;
pub const STABLE_TURN: f64 = 0.25;

#[derive(Clone, Debug)]
pub struct Timescales {
    /// A method that is stable on these is stable on the model.
    pub extremes: Vec<Mode>,
    /// The angular frequency of the motion that should stay in phase for long: the fundamental, or
    /// the drive.
    pub main: f64,
    /// That of the fast motions which its start or its drive excites, by their share of the
    /// energy; or else the highest that it has.
    pub excited: f64,
    /// If not, the extremes are those of small motions.
    pub is_linear: bool,
}

/// Where a model's picture lies.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    Known(Bounds),
    /// It can only be found by running the model. The picture is a path between so many axes or,
    /// without any, bodies in space.
    Unknown {
        axes: usize,
    },
}

/// A model's parameters and physics. It holds no state: that is always passed in.
pub trait Model: Any + Send + Sync {
    fn layout(&self) -> &Layout;

    /// The state of the layout, and then any discrete state, such as which links are broken.
    fn start(&self) -> Vec<f64>;

    /// The component of the start that a key such as `angles.0` sets, if nothing else in the model
    /// depends on it. A sweep over such keys reads its scene once.
    fn start_component(&self, key: &str) -> Option<usize> {
        self.layout().start_component(key)
    }

    fn facts(&self) -> Facts;

    /// They stand apart from the facts, since finding them can take many passes over a large model.
    fn timescales(&self) -> Timescales;

    fn energy(&self, t: f64, y: &[f64]) -> Energy;

    /// The fastest stepper that it has for the method.
    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper>;

    fn draw(&self, t: f64, y: &[f64], picture: &mut Picture);

    fn extent(&self) -> Extent;

    fn extensions(&self) -> Extensions<'_> {
        Extensions::default()
    }
}

impl dyn Model {
    /// Itself, if it is of this type.
    pub(crate) fn as_a<T: Model>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}
