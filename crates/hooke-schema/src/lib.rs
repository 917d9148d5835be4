//! A scene's keys. Each is declared once, as a [`key::Key`], and checking, overrides, the lab's
//! controls, the JSON schema and the manual's tables all come from that.
//!
//! This crate is a part of `hooke`, and has no stable API of its own.
#![allow(missing_docs)]

mod attachments;
pub mod data;
mod fault;
pub mod format;
pub mod json;
pub mod key;
pub mod markdown;
mod memo;
pub mod node;
mod section;
pub mod syntax;
pub mod text;

pub use attachments::Attachments;
pub use fault::{Checked, Fault};
pub use memo::Memo;
pub use section::{Remarks, Section, curve};
