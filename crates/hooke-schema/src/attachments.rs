//! Files that have been handed over with a scene which can read none itself.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Their texts, by their names. A clone sees what is added later.
#[derive(Clone, Debug, Default)]
pub struct Attachments(Arc<Mutex<BTreeMap<String, String>>>);

/// Without its folders, which a browser does not tell.
fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl Attachments {
    pub fn insert(&self, path: &str, text: String) {
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        files.insert(file_name(path).to_owned(), text);
    }

    pub fn get(&self, path: &str) -> Option<String> {
        let files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        files.get(file_name(path)).cloned()
    }
}
