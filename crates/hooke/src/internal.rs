//! What the lab and the `hooke` command need of this crate, and is not ready to be promised.

use std::path::Path;

pub use hooke_expr::spelling::suggest;
pub use hooke_expr::typeset::Math;
pub use hooke_expr::{Expression, compile_eagerly, invalid_name_reason, words};
pub use hooke_models::theory::{Cycle, Swing, Theory, Tone};
pub use hooke_ode::engine::Settings;
pub use hooke_schema::Attachments;
pub use hooke_schema::data::names as column_names;
pub use hooke_schema::format::{exact, figure, harmless, quoted, round_step};
pub use hooke_schema::key::{Allowed, Control, Form, Setting};
pub use hooke_schema::text::{decode as decode_text, read as read_file};
pub use hooke_simd::allowed_levels;

pub use crate::analysis::{Recorder, SpectrumSearch, Stopwatch};
pub use crate::derivation::{Derivation, Equation};
pub use crate::memory::lack as lack_of_memory;
pub use crate::pacer::Pacer;
use crate::picture::{Picture, Point};
pub use crate::scene::overlay::Overlay;
pub use crate::scene::plots::{Instrument, MOST_PLOTS, Plot};
pub use crate::scene::solver::MOST_RACERS;
pub use crate::scene::view::COLORS;
use crate::scene::view::View;
use crate::{
    Draft, Failure, Fit, Halt, Link, Poincare, Quantity, Scene, SceneError, Simulation, Snapshot,
};

pub fn view(scene: &Scene) -> &View {
    scene.view()
}

/// `view.speed`, or else one that suits the motion.
pub fn speed(scene: &Scene) -> f64 {
    scene.speed()
}

/// A quantity that follows the drives through a change of their frequency.
pub fn in_phase(simulation: &Simulation, quantity: &Quantity) -> Quantity {
    simulation.in_phase(quantity)
}

/// Over the next few swings, where the model is small enough to look ahead.
pub fn lowest_potential(simulation: &Simulation) -> Option<f64> {
    simulation.lowest_potential()
}

/// The component of the state that tells most about its motion.
pub fn main_position(scene: &Scene) -> usize {
    scene.model.layout().main_position
}

pub fn controls(scene: &Scene) -> &[Control] {
    scene.controls()
}

pub fn settings(scene: &Scene) -> &Settings {
    &scene.settings
}

pub fn theory(scene: &Scene) -> Option<Theory> {
    scene.model.extensions().closed_form?.theory()
}

/// An instrument set to what tells most about the model, or else why it cannot measure it.
pub fn usual_plot(scene: &Scene, instrument: Instrument) -> Result<Plot, &'static str> {
    instrument
        .unsupported_reason(&*scene.model)
        .map_or_else(|| Ok(Plot::usual(instrument, &*scene.model)), Err)
}

/// As `Simulation::advance_steps`, but only the time is then current, until `refresh`.
pub fn advance_unread(simulation: &mut Simulation, t: f64, steps: u64) -> Result<Halt, Failure> {
    simulation.advance_unread(t, steps)
}

pub fn refresh(simulation: &mut Simulation) {
    simulation.refresh();
}

/// Draws its model in another state.
pub fn draw_as(simulation: &Simulation, state: &[f64], picture: &mut Picture) {
    simulation.draw_as(state, picture);
}

/// A copy of the present that can be read, drawn and forked, but not advanced or saved.
pub fn still_copy(simulation: &Simulation) -> Simulation {
    simulation.still_copy()
}

pub fn bytes(snapshot: &Snapshot) -> usize {
    snapshot.bytes()
}

/// The one part of the picture that a quantity is about, if there is one.
pub fn part_of(simulation: &Simulation, quantity: &Quantity) -> Option<usize> {
    simulation.part_of(quantity)
}

/// Whether `Modes` may find any.
pub fn is_smooth(scene: &Scene) -> bool {
    scene.model.facts().discontinuity.is_none() && scene.model.extensions().smooth.is_some()
}

/// Holds it at rest in a mode of its scene, moved by so much from the equilibrium.
pub fn start_mode(simulation: &mut Simulation, modes: &crate::Modes, index: usize, size: f64) {
    let (mut state, scene) = (modes.state.clone(), &modes.scene);
    let shape = state.iter_mut().zip(&modes.modes()[index].shape);
    shape.for_each(|(position, share)| *position += size * share);
    scene.return_to_constraints(simulation.time(), &mut state);
    simulation.edit(|own| own.copy_from_slice(&state[..own.len()]));
}

/// A draft's text with its changes, which need not be valid until they stand in it.
pub fn unchecked_text(draft: &Draft) -> Result<String, SceneError> {
    draft.write()
}

/// Adds a TOML value to the end of a list.
pub fn append(draft: &mut Draft, key: &str, value: &str) -> Result<(), SceneError> {
    draft.append(key, value)
}

/// Takes out a key, or an item of a list.
pub fn remove(draft: &mut Draft, key: &str) -> Result<(), SceneError> {
    draft.remove(key)
}

/// The key and value that pin a part, or free it.
pub fn toggle_pin(scene: &Scene, part: usize) -> Option<(String, String)> {
    scene.model.extensions().particles?.toggle_pin(part)
}

/// The key and value that move a part, if it is an obstacle.
pub fn move_obstacle(scene: &Scene, part: usize, target: Point) -> Option<(String, String)> {
    scene
        .model
        .extensions()
        .particles?
        .move_obstacle(part, target)
}

/// The keys and values that would start its scene as it has just been posed.
pub fn start_keys(simulation: &Simulation) -> Vec<(String, String)> {
    simulation.start_keys(9)
}

/// As `Draft::to_toml`, where its scene is at hand.
pub fn to_toml(draft: &Draft, checked: &Scene) -> Result<String, SceneError> {
    draft.to_toml_as(checked)
}

/// A scene's text, with its measured data in place of their files.
pub fn with_data_inside(scene: &Scene, text: &str) -> Result<String, SceneError> {
    scene.with_data_inside(text)
}

/// The text of a draft's scene, with its data inside and its meshes named by their whole paths.
pub fn for_another_folder(draft: &Draft, scene: &Scene, text: &str) -> Result<String, SceneError> {
    if scene.mesh_files().is_empty() || !scene.mesh_files().iter().all(|own| own.path.exists()) {
        return scene.with_data_inside(text);
    }
    let mut draft = draft.rewritten(text)?;
    for file in scene.mesh_files() {
        let whole = std::path::absolute(&file.path).unwrap_or_else(|_| file.path.clone());
        draft.set(&file.key, &quoted(&whole.to_string_lossy()))?;
    }
    scene.with_data_inside(&draft.to_toml()?)
}

/// Lets a draft that can read no file read these.
pub fn attach(mut draft: Draft, attachments: &Attachments) -> Draft {
    draft.attachments = Some(attachments.clone());
    draft
}

/// As `Link::fragment`, from each scene's text.
pub fn fragment(scenes: &[(&str, &Scene)], is_embedded: bool) -> Result<String, SceneError> {
    Link::fragment_of(scenes, is_embedded)
}

/// The keys that `new` has otherwise than `old`, each with its value, or none if it lacks it.
pub fn changes(old: &Draft, new: &Draft) -> Vec<(String, Option<String>)> {
    new.changes_from(old)
}

/// A scene that stands for a file until the file's own can be read.
pub fn placeholder(name: &str, path: Option<&Path>) -> Result<Draft, SceneError> {
    Draft::placeholder(name, path)
}

/// The least and the greatest that a section's two quantities have been seen to be, between its
/// points too.
pub fn ranges(section: &Poincare) -> [[f64; 2]; 2] {
    section.ranges
}

/// Of a run, at most.
pub fn row_count(scene: &Scene) -> usize {
    (scene.timing.duration / scene.timing.sample) as usize + 2
}

pub fn fitted_times(fit: &Fit) -> &[f64] {
    &fit.data.times
}

/// For each quantity: its name; its data, the points of its fitted curve, and its residuals.
pub fn fitted_curves(fit: &Fit) -> impl Iterator<Item = (&str, [&[f64]; 3])> {
    let numbers = |k: usize| {
        [
            &fit.data.values[k],
            fit.curves[k].as_flattened(),
            &fit.residuals[k],
        ]
    };
    (fit.data.quantities.iter().enumerate()).map(move |(k, name)| (&**name, numbers(k)))
}
