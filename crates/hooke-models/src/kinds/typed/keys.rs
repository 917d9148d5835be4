//! The keys of `ode` and `lagrangian`.

use hooke_schema::key::{Allowed, Form, Key};

const EXPRESSION: Form = Form::Other("an expression");

pub static PARAMETERS: Key = Key::new(
    "parameters",
    Form::Other("a table of numbers or lists"),
    "Names for numbers. One may be an expression of those before it. A list is read as `m[0]`.",
)
.or_else("none");
pub static INDEX: Key = Key::new(
    "index",
    Form::Other("a table of counts"),
    "Names that run from 0 to one less than their count, for families and sums.",
)
.or_else("none");
pub static DEFINE: Key = Key::new(
    "define",
    Form::Other("a table of expressions"),
    "Names for expressions. One may use those before it.",
)
.or_else("none");
pub static DATA: Key = Key::new(
    "data",
    Form::Other("a table of tables"),
    "Measured functions, each with `x`, `y`, and perhaps `file` and `interpolation`.",
)
.or_else("none");
pub static VARIABLES: Key = Key::new(
    "start",
    Form::Other("a table of numbers"),
    "Each variable's starting value, in the order of the state. It may be an expression of the \
     parameters.",
);
pub static RATES: Key = Key::new(
    "rates",
    Form::Other("a table of expressions"),
    "Each variable's rate of change.",
);
pub static COORDINATES: Key = Key::new(
    "start",
    Form::Other("a table of [value, rate]"),
    "Each coordinate's starting value and rate, which may be expressions of the parameters. A \
     value alone starts at rest.",
);
pub static LAGRANGIAN: Key = Key::new(
    "lagrangian",
    EXPRESSION,
    "Kinetic less potential energy, in the coordinates, their rates (`x_dot`), the parameters and \
     `t`.",
);
pub static FORCES: Key = Key::new(
    "forces",
    Form::Other("a table of expressions"),
    "The generalised force on a coordinate, such as friction.",
)
.or_else("none");

pub static PLACE: [Key; 3] = [
    Key::new("x", EXPRESSION, "To the right.").or(0.0),
    Key::new("y", EXPRESSION, "Up.").or(0.0),
    Key::new("z", EXPRESSION, "Toward the viewer.").or(0.0),
];
pub static LINK: Key = Key::new(
    "link",
    Form::Word(&["rod", "spring", "none"]),
    "What joins it to the body before it, or the first body to the origin.",
)
.or_else("rod");
pub static SHAPE: Key = Key::new(
    "shape",
    Form::Word(&["ball", "box", "pivot"]),
    "A ball at the end of a chain leaves a trail.",
)
.or_else("ball");
pub static SIZE: Key = Key::number(
    "size",
    Allowed::Between(0.0, 100.0),
    "",
    "As a multiple of the usual size.",
)
.or(1.0);
pub static BODIES: Key = Key::new(
    "bodies",
    Form::Tables(&[&PLACE[0], &PLACE[1], &PLACE[2], &LINK, &SHAPE, &SIZE]),
    "What the lab draws. One with an index stands for a family. They have no effect on the motion.",
);
pub static PATH: Key = Key::new(
    "path",
    Form::Other("a list of 2 or 3 expressions"),
    "Without bodies, the lab draws a path along these axes: right, up, and toward the viewer.",
)
.or_else("the first of the state, or its family");
