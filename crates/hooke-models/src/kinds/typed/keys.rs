//! The keys of `ode`, `lagrangian` and `hamiltonian`.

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
pub static PHASE_POINT: Key = Key::new(
    "start",
    Form::Other("a table of [value, momentum]"),
    "Each coordinate's starting value and momentum, which may be expressions of the parameters. A \
     value alone has no momentum.",
);
pub static HAMILTONIAN: Key = Key::new(
    "hamiltonian",
    EXPRESSION,
    "The energy, in the coordinates, their momenta (`p_x`), the parameters and `t`.",
);
pub static FORCES: Key = Key::new(
    "forces",
    Form::Other("a table of expressions"),
    "The generalised force on a coordinate, such as friction.",
)
.or_else("none");

pub static CONSTRAINTS: Key = Key::new(
    "constraints",
    Form::Other("a table of expressions"),
    "Each is held at zero. One may depend on `t`, or linearly on the rates. Its name is its \
     multiplier.",
)
.or_else("none");
pub static NAME: Key = Key::new(
    "name",
    Form::Other("a name"),
    "Its normal force, as a quantity. With `_friction` it is its friction.",
)
.or_else("contact0, contact1…");
pub static GAP: Key = Key::new(
    "gap",
    EXPRESSION,
    "Of the coordinates and `t`. It stays at zero or above.",
);
pub static RESTITUTION: Key = Key::new(
    "restitution",
    EXPRESSION,
    "From 0 to 1: the share of its speed that an impact gives back.",
)
.or(0.0);
pub static FRICTION: Key = Key::new("friction", EXPRESSION, "Coulomb's coefficient.").or(0.0);
pub static SLIP: Key = Key::new(
    "slip",
    EXPRESSION,
    "The sliding speed, linear in the rates, which friction opposes.",
)
.or_else("required with `friction`");
pub static CONTACTS: Key = Key::new(
    "contacts",
    Form::Tables(&[&NAME, &GAP, &RESTITUTION, &FRICTION, &SLIP]),
    "Things that touch. One with an index stands for a family.",
);

pub static PLACE: [Key; 3] = [
    Key::new("x", EXPRESSION, "To the right.").or(0.0),
    Key::new("y", EXPRESSION, "Up.").or(0.0),
    Key::new("z", EXPRESSION, "Toward the viewer.").or(0.0),
];
pub static LINK: Key = Key::new(
    "link",
    Form::Word(&["rod", "spring", "track", "none"]),
    "What joins it to the body before it, or the first body to the origin. A family's track, and \
     each row of a family with two indices, begins afresh.",
)
.or_else("rod");
pub static SHAPE: Key = Key::new(
    "shape",
    Form::Word(&["ball", "box", "cylinder", "cone", "pivot", "none", "wheel", "ring", "wall", "curve"]),
    "A ball at the end of a chain leaves a trail. A cylinder lies along its own z, a cone widens \
     along it, and a wheel or a ring stands across it. A curve's place is a function of `s`, from 0 \
     to 1. No link leads to a ring, a wall or a curve.",
)
.or_else("ball; with `sides`, box");
pub static SIZE: Key = Key::number(
    "size",
    Allowed::Between(0.0, 100.0),
    "",
    "As a multiple of the usual size.",
)
.or(1.0);
pub static RADIUS: Key = Key::new(
    "radius",
    EXPRESSION,
    "Its true size, in place of `size`. That of a box is half its height.",
)
.or_else("none");
pub static SIDES: Key = Key::new(
    "sides",
    Form::Other("3 expressions"),
    "Its whole length along its own x, y and z, in place of `radius`.",
)
.or_else("none");
pub static ROTATION: Key = Key::new(
    "rotation",
    Form::Other("3 or 4 expressions"),
    "Euler's angles, about z, the new x and the new z; or a quaternion, with its scalar first.",
)
.or_else("none");
pub static ANGLE: Key = Key::new(
    "angle",
    EXPRESSION,
    "How far it has turned about z, anticlockwise, in place of `rotation`.",
)
.or_else("none");
pub static UP: Key = Key::new(
    "up",
    Form::Word(&["y", "z"]),
    "The axis of `bodies` that is drawn upward. With z, y points away from the viewer.",
)
.or_else("y");
pub static BODIES: Key = Key::new(
    "bodies",
    Form::Tables(&[
        &PLACE[0], &PLACE[1], &PLACE[2], &LINK, &SHAPE, &SIZE, &RADIUS, &SIDES, &ROTATION, &ANGLE,
    ]),
    "What the lab draws. One with an index stands for a family. They have no effect on the motion.",
);
pub static PATH: Key = Key::new(
    "path",
    Form::Other("a list of 2 or 3 expressions"),
    "Without bodies, the lab draws a path along these axes: right, up, and toward the viewer.",
)
.or_else("the first of the state, or its family");
