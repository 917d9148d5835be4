//! The kinds of model. A new one is a folder here and a line in `kinds!`.

mod equations;
pub mod lanes;
mod mechanism;
mod modes;
mod network;
mod passes;
mod rods;
pub mod stepper;

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use hooke_ode::engine::Settings;
use hooke_ode::{ErrorKind, Method};
use hooke_schema::key::{Allowed, Key, LARGEST};
use hooke_schema::{Checked, Section};

use self::lanes::Vectorized;
use self::stepper::ModelStepper;
use crate::analysis::theory::Theory;
use crate::catalog::Catalog;
use crate::columns::{Column, Names};
use crate::picture::{Bounds, Look, Picture, Point, Shape};

macro_rules! kinds {
    ($($folder:ident: $($kind:ident)+,)*) => {
        $(mod $folder;)*

        pub static KINDS: &[&Kind] = &[$($(&$folder::$kind,)+)*];
    };
}

kinds! {
    string: KIND,
    pendulum: KIND,
    elastic: KIND,
    coupled: KIND,
    cloth: KIND,
    springs: KIND,
    blocks: KIND,
    typed: ODE LAGRANGIAN,
}

static DAMPING: Key =
    Key::number("damping", Allowed::NotNegative, "1/s", "Adds −damping × velocity to each acceleration.")
        .or(0.0)
        .slider(0.0, 5.0);

/// Numbers in a state. An embedded pair keeps about twenty copies.
const MOST_FOR_ADAPTIVE: usize = 40_000_000;
const NO_LINKS: &str = "it has no links to correct, as cloth and springs have";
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
    /// If not, the extremes are those of small motions.
    pub is_linear: bool,
}

/// A model's parameters and physics. It holds no state: that is always passed in.
pub trait Model: Any + Send + Sync {
    fn names(&self) -> Names;

    /// The number of names.
    fn dimension(&self) -> usize;

    /// The number of positions.
    fn coordinates(&self) -> usize {
        self.dimension() / 2
    }

    /// The positions, then as many velocities, then anything else.
    fn start(&self) -> Vec<f64>;

    fn energy(&self, t: f64, y: &[f64]) -> Energy;

    /// Those that its results have. Without any, it has no energy.
    fn energy_columns(&self) -> &'static [Column] {
        Column::ENERGIES
    }

    /// The parameters that events and quantities can name, beside its numeric keys.
    fn named_parameters(&self) -> Vec<(&str, f64)> {
        Vec::new()
    }

    /// A state with a larger component has blown up.
    fn bound(&self) -> f64 {
        LARGEST
    }

    fn measure_names(&self) -> &'static [&'static str] {
        &[]
    }

    fn measures(&self, _y: &[f64]) -> Vec<f64> {
        Vec::new()
    }

    /// If it has earthquakes, which of them count. Their statistics are then its measures.
    fn catalog(&self) -> Option<&Catalog> {
        None
    }

    /// What makes its motion jump, if anything does.
    fn roughness(&self) -> Option<&'static str> {
        None
    }

    fn theory(&self) -> Option<Theory> {
        None
    }

    /// The position that tells most about its motion.
    fn main_position(&self) -> usize {
        self.coordinates() - 1
    }

    /// The components of the state that belong to a part of its picture, its chief position first.
    fn components(&self, part: usize) -> Vec<usize> {
        (part..self.dimension()).step_by(self.coordinates()).filter(|_| part < self.coordinates()).collect()
    }

    fn mass(&self, _part: usize) -> Option<f64> {
        None
    }

    fn is_reversible(&self) -> bool {
        true
    }

    /// What a failure after this good state means, and the cure, if it knows better than the method.
    fn diagnose(&self, _cause: ErrorKind, _settings: &Settings, _t: f64, _y: &[f64]) -> Option<String> {
        None
    }

    /// Whether its forces change with time in a way that nothing is known of, so that a step may miss a brief one.
    fn has_unknown_timing(&self) -> bool {
        false
    }

    /// The component of the starting state that a key such as `angles.0` sets, if the key takes any number and
    /// does nothing else. A sweep over such keys reads the model only once.
    fn start_component(&self, _key: &str) -> Option<usize> {
        None
    }

    /// Whether anything feeds it energy.
    fn is_driven(&self) -> bool {
        false
    }

    /// Whether its energy is constant: nothing damps or drives it.
    fn is_conservative(&self) -> bool;

    /// Why a symplectic method is not symplectic on it, if it is not.
    fn symplectic_caveat(&self) -> Option<&'static str>;

    fn timescales(&self) -> Timescales;

    fn default_method(&self) -> Method;

    /// Why the method cannot serve it, if it cannot.
    fn objection(&self, method: Method) -> Option<&'static str> {
        method.needs_links().then_some(NO_LINKS)
    }

    /// The most numbers in its state for which an implicit method's step takes neither hours nor all the memory.
    fn most_for_implicit(&self, _method: Method) -> usize {
        4_000_000
    }

    fn has_default_step(&self) -> bool {
        true
    }

    /// A limit on the default step that does not come from its frequencies.
    fn longest_default_step(&self, _method: Method) -> f64 {
        f64::INFINITY
    }

    /// A file that it was read from.
    fn source(&self) -> Option<&Path> {
        None
    }

    /// The fastest stepper that it has for the method.
    fn stepper(self: Arc<Self>, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper>;

    /// Its equations, if an ensemble can run them one member to a SIMD lane.
    fn vectorized(&self) -> Option<&dyn Vectorized> {
        None
    }

    fn draw(&self, t: f64, y: &[f64], picture: &mut Picture);

    fn looks(&self) -> &'static [Look] {
        &[Look::Usual]
    }

    fn shape(&self, _y: &[f64]) -> Option<Shape> {
        None
    }

    fn bounds(&self) -> Bounds;

    /// If its bounds can only be found by running it, the names of the axes of its picture. Without any, the
    /// picture is of bodies in space.
    fn unbounded_axes(&self) -> Option<&[String]> {
        None
    }

    /// How far along x its bounds have moved by this time.
    fn travel(&self, _t: f64) -> f64 {
        0.0
    }

    /// The force with which it is being loaded, if it is.
    fn load(&self, _t: f64, _y: &[f64]) -> Option<f64> {
        None
    }

    /// The forces on a part, by name.
    fn forces(&self, _part: usize, _t: f64, _y: &[f64]) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// The points that leave trails, unstretched.
    fn tracers(&self, _t: f64, _y: &[f64]) -> Vec<Point> {
        Vec::new()
    }

    /// Whether a dragged part is pulled while time runs, by `Pullable::pull`, and not posed.
    fn is_pulled(&self) -> bool {
        false
    }

    /// Holds the model at rest with one part as near to `target` as it will go.
    fn pose(&self, _part: usize, _target: Point, _t: f64, _y: &mut [f64]) {}

    /// The key and value that a click on a part sets.
    fn toggle(&self, _part: usize) -> Option<(String, String)> {
        None
    }

    /// The key and value that move a part, if its place is a parameter.
    fn relocation(&self, _part: usize, _target: Point) -> Option<(String, String)> {
        None
    }

    /// Carries over the state of a model of this kind that had another number of parts.
    fn adopt(&self, _state: &[f64]) -> Option<Vec<f64>> {
        None
    }
}

/// Why a method cannot serve a model, by its kind or by its size.
pub fn refusal(model: &dyn Model, method: Method) -> Option<String> {
    let most = match method {
        _ if method.is_implicit() => model.most_for_implicit(method),
        _ if method.is_adaptive() => MOST_FOR_ADAPTIVE,
        _ => usize::MAX,
    };
    let size = model.dimension();
    let too_large =
        || (size > most).then(|| format!("its state has {size} numbers, and that method can take {most}"));
    model.objection(method).map(str::to_owned).or_else(too_large)
}
