//! What a release has promised: its names, its saved scenes, and the work that its methods do.

mod api;
mod formats;
mod work;
