//! Hooke's lab: scenes in a window, in real time, to be changed and dragged while they run.
//!
//! ```no_run
//! hooke_lab::open(vec![hooke::Draft::open("double-pendulum")?])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The modules that are excused from documentation are public only through `internal`.
#[allow(missing_docs)]
mod app;
mod camera;
#[cfg(not(target_family = "wasm"))]
mod desktop;
mod document;
#[cfg(not(target_family = "wasm"))]
#[allow(missing_docs)]
mod film;
#[allow(missing_docs)]
mod host;
mod keyboard;
mod labels;
mod methods;
mod panels;
mod recent;
mod render;
mod session;
#[cfg(not(target_family = "wasm"))]
mod speaker;
mod stage;
mod templates;
mod terms;
mod theme;
mod versions;
mod words;

#[cfg(not(target_family = "wasm"))]
pub use desktop::{Error, open};

/// What the `hooke` command and the page share with this crate. It is not part of the stable API.
#[doc(hidden)]
pub mod internal {
    pub use eframe;

    pub use crate::app::{Lab, LabStatus};
    pub use crate::host::{Address, Host, HostMessage, MessageSender};
    #[cfg(not(target_family = "wasm"))]
    pub use crate::{desktop::Desktop, film::Film, film::FilmSettings};
}
