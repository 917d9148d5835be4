//! Following long work, and giving up on it.

use crate::{Moment, Run};

pub trait Watcher: Sync {
    /// The share of the work that is done.
    fn report(&self, _share: f64) {}

    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Nobody is watching.
impl Watcher for () {}

impl Run {
    /// Runs on until the end, or until `visit` returns false. Returns none if the work was cancelled.
    pub(crate) fn follow(
        &mut self,
        watcher: &dyn Watcher,
        mut visit: impl FnMut(&Self, Moment) -> bool,
    ) -> Option<()> {
        while let Some(moment) = self.advance() {
            if watcher.is_cancelled() {
                return None;
            } else if !visit(self, moment) {
                break;
            }
        }
        Some(())
    }
}
