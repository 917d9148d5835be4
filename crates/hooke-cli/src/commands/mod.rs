//! One file for each command.

pub mod compare;
pub mod list;
pub mod run;
pub mod sweep;
pub mod view;
