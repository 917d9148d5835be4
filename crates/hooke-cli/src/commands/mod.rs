//! One file for each command.

pub mod compare;
pub mod list;
pub mod lyapunov;
pub mod render;
pub mod run;
pub mod spectrum;
pub mod sweep;
pub mod view;
