//! One file for each command.

pub mod compare;
pub mod find;
pub mod fit;
pub mod list;
pub mod lyapunov;
pub mod modes;
pub mod orbit;
pub mod render;
pub mod run;
pub mod section;
pub mod sound;
pub mod spectrum;
pub mod sweep;
pub mod view;
