//! A mistake in a key.

use std::ops::Range;

use crate::node::Origin;

/// A mistake before its place is looked up in the text.
#[derive(Debug)]
pub struct Fault {
    pub key: String,
    /// The rest of a sentence that starts with the key.
    pub complaint: String,
    pub origin: Origin,
    /// The characters at fault, if the value is an expression.
    pub place: Option<Range<usize>>,
}

pub type Checked<T> = Result<T, Box<Fault>>;
