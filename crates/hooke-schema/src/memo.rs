//! What a model has compiled, kept with the draft for the next time that it is read.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

type Kept = Option<Arc<dyn Any + Send + Sync>>;

/// A clone has a lock of its own, so a sweep's threads never wait for each other.
#[derive(Debug, Default)]
pub struct Memo(Mutex<Kept>);

impl Memo {
    fn kept(&self) -> Kept {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub fn recall<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.kept()?.downcast().ok()
    }

    pub fn keep<T: Any + Send + Sync>(&self, value: Arc<T>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
    }
}

impl Clone for Memo {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.kept()))
    }
}
