//! Hooke's lab: scenes in a window, in real time, to be changed and dragged while they run.
//!
//! ```no_run
//! hooke_lab::open(vec![hooke::Draft::open("double-pendulum")?])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod app;
mod camera;
mod panels;
mod render;
mod session;
mod stage;
mod theme;

use hooke::{Draft, SceneError};

/// Why the lab did not open.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene is wrong.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// There is no display to open a window on.
    #[error("there is no display to open a window on ({0})")]
    NoDisplay(String),
    /// There is a display, but nothing to draw with.
    #[error(
        "there is no graphics adapter ({0}); a software one will do, such as Debian's mesa-vulkan-drivers"
    )]
    NoGraphics(String),
}

/// Opens the lab with these scenes side by side, and returns when its window is closed.
///
/// # Errors
///
/// If a scene is wrong, or the machine cannot show a window.
pub fn open(drafts: Vec<Draft>) -> Result<(), Error> {
    let session = session::Session::new(drafts)?;
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let needs_a_server = cfg!(all(unix, not(target_vendor = "apple")));
    if needs_a_server && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set) {
        return Err(Error::NoDisplay("neither DISPLAY nor WAYLAND_DISPLAY is set".to_owned()));
    }
    let viewport = eframe::egui::ViewportBuilder::default()
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size([720.0, 480.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let start = |context: &eframe::CreationContext| {
        theme::install(&context.egui_ctx);
        Ok(Box::new(app::Lab::new(session, context.wgpu_render_state.clone())) as Box<dyn eframe::App>)
    };
    eframe::run_native("Hooke", options, Box::new(start)).map_err(|error| match error {
        eframe::Error::Wgpu(cause) => Error::NoGraphics(cause.to_string()),
        // winit's messages begin with the place in its source.
        other => Error::NoDisplay(other.to_string().rsplit(": ").next().unwrap_or_default().to_owned()),
    })
}
