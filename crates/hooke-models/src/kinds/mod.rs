//! The kinds of model. A new one is a folder here, and its place in `KINDS`.

mod blocks;
pub(crate) mod cloth;
mod coupled;
mod elastic;
mod pendulum;
mod springs;
mod string;
mod typed;

use crate::Kind;

pub static KINDS: &[&Kind] = &[
    &string::KIND,
    &pendulum::KIND,
    &elastic::KIND,
    &coupled::KIND,
    &cloth::KIND,
    &springs::KIND,
    &blocks::KIND,
    &typed::ODE,
    &typed::LAGRANGIAN,
];

/// Reads the inside of a `model` table.
#[cfg(test)]
pub(crate) fn read_for_test<T>(
    keys: &str,
    read: fn(&hooke_schema::Section) -> hooke_schema::Checked<T>,
) -> T {
    let table = hooke_schema::node::Node::parse_value(&format!("{{ {keys} }}"));
    read(&hooke_schema::Section::root(&table, None)).unwrap()
}
