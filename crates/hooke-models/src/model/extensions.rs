//! What only some models have. Each is a small trait, which a model offers through
//! `Model::extensions`.

use std::path::PathBuf;
use std::sync::Arc;

use glam::DAffine3;
use hooke_expr::{Cycle, Meaning};
use hooke_ode::engine::Settings;
use hooke_ode::{ErrorKind, Method, System};

use crate::catalog::Catalog;
use crate::keys::StartKey;
use crate::lanes::Vectorized;
use crate::picture::{Look, Point, Shape};
use crate::theory::Theory;
use crate::{FreeBody, Layout, Model};

#[derive(Clone, Copy, Default)]
pub struct Extensions<'a> {
    pub parts: Option<&'a dyn Parts>,
    pub pose: Option<&'a dyn Pose>,
    pub struck: Option<&'a dyn Struck>,
    pub vectorized: Option<&'a dyn Vectorized>,
    pub smooth: Option<&'a dyn Smooth>,
    pub parameters: Option<&'a dyn NamedParameters>,
    pub vocabulary: Option<&'a dyn Vocabulary>,
    pub measures: Option<&'a dyn Measures>,
    pub closed_form: Option<&'a dyn ClosedForm>,
    pub diagnosis: Option<&'a dyn Diagnosis>,
    pub resampling: Option<&'a dyn Resampling>,
    pub drives: Option<&'a dyn Drives>,
    pub earthquakes: Option<&'a dyn Earthquakes>,
    pub particles: Option<&'a dyn Particles>,
}

/// What can be told of the parts of a picture, which its handles number.
pub trait Parts {
    fn mass(&self, part: usize) -> Option<f64>;

    /// The components of the state that belong to a part, its chief position first.
    fn components(&self, layout: &Layout, part: usize) -> Vec<usize> {
        (part..layout.dimension())
            .step_by(layout.coordinates)
            .filter(|_| part < layout.coordinates)
            .collect()
    }

    /// The forces on a part, by name.
    fn forces(&self, _part: usize, _t: f64, _y: &[f64]) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// Empty where it cannot tell.
    fn free_body(&self, _part: usize, _t: f64, _y: &[f64]) -> FreeBody {
        FreeBody::default()
    }

    /// The forces of its constraints and contacts, each with the part that it acts on.
    fn reactions(&self, _t: f64, _y: &[f64]) -> Vec<(usize, Point)> {
        Vec::new()
    }

    /// The points that leave trails, unstretched.
    fn tracers(&self, _t: f64, _y: &[f64]) -> Vec<Point> {
        Vec::new()
    }

    /// The factor by which its heights should be drawn larger, to be seen.
    fn magnification(&self) -> f64 {
        1.0
    }

    fn looks(&self) -> &'static [Look] {
        &[Look::Usual]
    }
}

/// A model that is dragged while time stands still. The other way is a stepper that is `Pullable`.
pub trait Pose {
    /// Holds the model at rest with one part as near to `target` as it will go.
    fn pose(&self, part: usize, target: Point, t: f64, y: &mut [f64]);

    /// The keys of the model, with their values, that start it at the time `start` as it is posed.
    fn start_keys(&self, t: f64, y: &[f64], start: f64) -> Vec<StartKey>;
}

pub trait Struck {
    /// Adds the velocities of a blow at a part.
    fn strike(&self, part: usize, y: &mut [f64]);
}

/// A model whose rates can be asked for outside a run, for its equilibrium and its modes.
pub trait Smooth {
    /// Its equations, for states near this one, whose discrete part stays as it is.
    fn system(&self, t: f64, y: &[f64]) -> Box<dyn System>;

    /// Whether a component of the state never moves.
    fn is_pinned(&self, _component: usize) -> bool {
        false
    }
}

pub trait NamedParameters {
    /// Those that events and quantities can name, beside the model's numeric keys.
    fn named_parameters(&self) -> Vec<(&str, f64)>;
}

/// The names that the user has given.
pub trait Vocabulary {
    /// A parameter is a constant, or a part of the discrete state if an event sets it.
    fn meaning(&self, name: &str) -> Option<Meaning>;

    /// The definitions' names, without subscripts.
    fn definitions(&self) -> Vec<&str>;

    /// The measured functions that were read from files.
    fn data_files(&self) -> &[DataFile];
}

pub struct DataFile {
    /// The table that names it.
    pub key: String,
    pub path: PathBuf,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}

pub trait Measures {
    /// The values of `Facts::measure_names`.
    fn measures(&self, y: &[f64]) -> Vec<f64>;
}

pub trait ClosedForm {
    /// None where these parameters have none.
    fn theory(&self) -> Option<Theory>;
}

pub trait Diagnosis {
    /// What a failure after this good state means, and the cure, if it knows better than the
    /// method.
    fn diagnose(&self, cause: ErrorKind, settings: &Settings, t: f64, y: &[f64]) -> Option<String>;
}

pub trait Resampling {
    /// Carries over the state of a model of this kind that had another number of parts.
    fn resample(&self, state: &[f64]) -> Vec<f64>;
}

/// A model with drives or ends that are functions of the time, and so would jump if its numbers
/// changed in mid-run.
pub trait Drives {
    /// This model, with each of them going on from where `old` has it in the state `y`. None if
    /// they do so already.
    fn going_on_from(&self, old: &dyn Model, t: f64, y: &[f64]) -> Option<Arc<dyn Model>>;

    /// The rate at which they do work on it, if it can tell that from the losses.
    fn power(&self, _t: f64, _y: &[f64]) -> Option<f64> {
        None
    }

    /// The parts of its equations that repeat in time, as far as it knows them.
    fn cycles(&self, _y: &[f64]) -> Vec<Cycle> {
        Vec::new()
    }

    /// The angular frequency of each drive that no longer keeps to the clock, and its lead.
    fn phase_shifts(&self, _y: &[f64]) -> Vec<[f64; 2]> {
        Vec::new()
    }

    /// A hash of what the scene says of the start, where the rest of the start follows the drive.
    fn given_start(&self) -> Option<u64> {
        None
    }
}

/// A model that a driver loads until it slips. The statistics of its earthquakes are its measures.
pub trait Earthquakes {
    fn catalog(&self) -> Catalog;

    /// The driver's place along x.
    fn driver(&self, t: f64) -> f64;

    /// Whether the model's bounds move with it.
    fn is_drawn_moving(&self) -> bool;

    /// The driver's whole force.
    fn load(&self, t: f64, y: &[f64]) -> f64;
}

#[derive(Clone)]
pub struct MeshFile {
    /// The one that names it.
    pub key: String,
    pub path: PathBuf,
}

/// Particles in space, joined by links.
pub trait Particles {
    /// The default step for correcting links, or else the longest for contact.
    fn longest_step(&self, corrects_links: bool) -> f64;

    fn shape(&self, y: &[f64]) -> Shape;

    fn can_tear(&self) -> bool;

    /// Each in its own coordinates. A floor that stands still has no triangles.
    fn obstacle_shapes(&self) -> Vec<Shape>;

    fn obstacle_poses(&self, t: f64) -> Vec<DAffine3>;

    /// The meshes that it was read from.
    fn files(&self) -> &[MeshFile];

    /// Says so if a script has pulled it apart, or forced it through itself or into a solid.
    fn script_warning(&self, method: Method, t: f64, y: &[f64]) -> Option<String>;

    /// The key and value that pin a part, or free it.
    fn toggle_pin(&self, part: usize) -> Option<(String, String)>;

    /// The key and value that move a part, if it is an obstacle.
    fn move_obstacle(&self, part: usize, target: Point) -> Option<(String, String)>;
}
