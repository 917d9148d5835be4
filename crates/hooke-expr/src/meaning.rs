//! What a name in a formula can stand for.

use std::sync::Arc;

use crate::{Expression, Table};

#[derive(Clone, Debug)]
pub enum Meaning {
    Constant(f64),
    Time,
    State(usize),
    Parameter(usize),
    /// With its count.
    Index(usize),
    /// With the count along each subscript. Its members go by `member_name`.
    Family(Vec<usize>),
    Table(Arc<Table>),
    Formula(Expression),
    /// What the builder has at this place.
    Built(usize),
}

/// Says what a name stands for, or else why it stands for nothing.
pub type Scope<'a> = &'a dyn Fn(&str) -> Result<Meaning, String>;

/// `u[1, 2]` is `u1_2`, and `x_dot[3]` is `x3_dot`.
pub fn member_name(family: &str, subscripts: &[usize]) -> String {
    let stem = family.strip_suffix("_dot").unwrap_or(family);
    let numbers: Vec<String> = subscripts.iter().map(usize::to_string).collect();
    format!("{stem}{}{}", numbers.join("_"), &family[stem.len()..])
}
