//! What the lab and the `hooke` command need of this crate, and is not ready to be promised.

pub use hooke_expr::spelling::suggest;
pub use hooke_expr::{Expression, invalid_name_reason};
pub use hooke_models::theory::{Cycle, Swing, Theory};
pub use hooke_ode::engine::Settings;
pub use hooke_schema::format::{exact, figure, harmless, quoted, round_step};
pub use hooke_schema::key::{Allowed, Control, Form, Setting};

pub use crate::analysis::Stopwatch;
pub use crate::pacer::Pacer;
use crate::picture::{Picture, Point};
pub use crate::scene::plots::{Instrument, Plot};
pub use crate::scene::solver::MOST_RACERS;
pub use crate::scene::view::COLORS;
use crate::scene::view::View;
use crate::{Failure, Halt, Scene, Simulation};

pub fn view(scene: &Scene) -> &View {
    scene.view()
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
