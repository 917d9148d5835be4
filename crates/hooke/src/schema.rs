//! The keys of scenes, described for editors and for the manual.

use hooke_models::KINDS;
use hooke_schema::{json, markdown};

use crate::scene::KEYS;

/// A JSON Schema, with which editors complete and check scenes.
pub fn json_schema() -> String {
    json::schema(
        KEYS,
        &KINDS
            .iter()
            .map(|kind| (kind.name, kind.keys))
            .collect::<Vec<_>>(),
    )
}

/// A Markdown table of the keys of a kind of model or, for `scene`, of all the others.
pub fn key_table(subject: &str) -> Option<String> {
    let of_kind = || {
        KINDS
            .iter()
            .find(|kind| kind.name == subject)
            .map(|kind| kind.keys)
    };
    (subject == "scene")
        .then_some(KEYS)
        .or_else(of_kind)
        .map(markdown::table)
}
