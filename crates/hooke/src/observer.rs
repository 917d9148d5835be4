//! Following long work, and giving up on it.

/// Follows long work, and can cancel it. Several threads may call it at once.
pub trait Observer: Sync {
    /// The share of the work that is done.
    fn report(&self, _share: f64) {}

    /// Whether the work should stop as soon as it can.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// No observer.
impl Observer for () {}
