//! What a release promises: its names, its saved scenes and states, and the work that its methods
//! do.

mod api;
mod checkpoints;
mod formats;
mod snapshots;
mod work;
