//! `hooke._core`, on which the Python package in `python/hooke` is built. Its types are declared in
//! `_core.pyi` there.

mod arrays;
mod errors;
mod frames;
mod ivp;
mod run;
mod scene;
mod simulation;
mod studies;
mod sweep;
mod work;

use pyo3::prelude::*;

/// Runs the `hooke` command, and returns its exit status.
#[pyfunction]
fn command(py: Python, arguments: Vec<std::ffi::OsString>) -> PyResult<u8> {
    errors::guarded(|| Ok(py.detach(|| hooke_cli::main(arguments))))
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        command,
        frames::frames,
        ivp::{Dense, Term, Traced, Tracer, solve},
        run::run,
        scene::{Draft, built_in_scenes},
        simulation::Simulation,
        studies::{find, fit, lyapunov, modes, orbit, read_text, sound, spectrum},
        sweep::Members,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
