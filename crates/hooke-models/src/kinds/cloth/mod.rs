//! Cloth: a network laid out as a grid, or along a mesh.

mod weave;

use glam::DVec3;
use hooke_ode::Method;
use hooke_schema::key::Allowed::{Between, NotNegative, Stiffness, Whole};
use hooke_schema::key::{Allowed, Form, Key, most_parts};
use hooke_schema::{Checked, Section};
use weave::LinkProperties;

use crate::Kind;
use crate::keys::DAMPING;
use crate::network::keys::{
    GRAVITY, LINK_DAMPING, MOVE, OBSTACLE, SOME_PARTICLES, TEAR, THICKNESS, read_mesh,
    read_particles, read_surroundings, read_vector,
};
use crate::network::{MOST_FOR_IMPLICIT, SELF_COLLISION_NEEDS};
use crate::network::{Network, NetworkModel, Wind};
use crate::{Facts, Links, Size};

const MOST_PARTICLES: usize = most_parts(4_000_000, 300_000) as usize;
const EXTENT: Allowed = Between(1e-12, 1e30);

static PARTICLES: Key = Key::per_part(
    "particles",
    Whole(2, 1_000_000),
    "",
    "Columns and rows. Particle row·columns + column stands at origin + (column·dx, 0, row·dz).",
)
.or(32.0)
.slider(2.0, 128.0)
.titled("Particles along a side|Columns|Rows");
static SIZE: Key = Key::per_part(
    "size",
    EXTENT,
    "m",
    "Across the columns, and across the rows.",
)
.or(1.0)
.slider(0.2, 3.0)
.titled("Side|Width|Height");
static UPRIGHT: Key = Key::new(
    "upright",
    Form::Flag,
    "The rows run downward, as a flag's do, and not along z.",
)
.or_else("false");
static ORIGIN: Key = Key::new(
    "origin",
    Form::Vector,
    "Where particle 0 starts, or how far a mesh is moved.",
)
.or(0.0);
static MESH: Key = Key::new(
    "mesh",
    Form::Other("a file's name"),
    "A Wavefront OBJ file in place of the grid, relative to the scene.",
)
.or_else("none");
static MASS: Key = Key::number(
    "mass",
    EXTENT,
    "kg",
    "Of the whole cloth. A grid's particles share it equally, and a mesh's by area.",
)
.or(0.2)
.slider(0.02, 20.0)
.titled("Mass of the cloth");
static PINS: Key = Key::new(
    "pins",
    SOME_PARTICLES,
    "`corners` are particles 0 and columns − 1, `edge` is row 0, and `side` is column 0.",
)
.or_else("corners; none for a mesh");
static STRUCTURAL: Key = Key::number(
    "structural",
    Stiffness,
    "N/m",
    "To the next particle in a row or column.",
)
.or(f64::INFINITY)
.slider(10.0, 1e5)
.titled("Stretch stiffness");
static SHEAR: Key = Key::number("shear", Stiffness, "N/m", "Across both diagonals.")
    .or(100.0)
    .slider(0.01, 1000.0)
    .titled("Shear stiffness");
static BEND: Key = Key::number("bend", Stiffness, "N/m", "To the next particle but one.")
    .or(1.0)
    .slider(0.01, 1000.0)
    .titled("Bending stiffness");
static STIFFNESS: Key = Key::new(
    "stiffness",
    Form::Table(&[&STRUCTURAL, &SHEAR, &BEND]),
    "Of each link. 0 leaves a family out.",
);
static TETHERS: Key = Key::new(
    "tethers",
    Form::Flag,
    "With rigid structural links, keeps each particle within their reach of its two nearest pins.",
)
.or_else("true");
static WIND: Key = Key {
    unit: "m/s",
    ..Key::new(
        "wind",
        Form::Vector,
        "The air's velocity. Each triangle then feels drag and lift.",
    )
}
.or_else("none")
.slider(-15.0, 15.0)
.titled("Wind");
static GUSTS: Key = Key::number(
    "gusts",
    NotNegative,
    "",
    "Eddies that the wind carries, as a share of its speed.",
)
.or(0.0)
.slider(0.0, 1.0)
.titled("Gusts");
static SELF_COLLISION: Key = Key::new(
    "self_collision",
    Form::Flag,
    "No part of it passes through another.",
)
.or_else("true under `xpbd`");
static SELF_FRICTION: Key = Key::number(
    "self_friction",
    NotNegative,
    "",
    "Coulomb's coefficient between its own layers.",
)
.or(0.3)
.slider(0.0, 2.0)
.titled("Friction on itself");

pub static KIND: Kind = Kind {
    name: "cloth",
    keys: &[
        &PARTICLES,
        &SIZE,
        &UPRIGHT,
        &ORIGIN,
        &MESH,
        &MASS,
        &PINS,
        &STIFFNESS,
        &LINK_DAMPING,
        &DAMPING,
        &GRAVITY,
        &TETHERS,
        &WIND,
        &GUSTS,
        &THICKNESS,
        &SELF_COLLISION,
        &SELF_FRICTION,
        &TEAR,
        &OBSTACLE,
        &MOVE,
    ],
    read: |model| Ok(NetworkModel::checked(model, read(model)?)),
    size,
};

pub fn read(model: &Section) -> Checked<Network> {
    let stiffness = read_stiffness(model)?;
    let (properties, origin) = (
        LinkProperties {
            stiffness,
            damping: model.number(&LINK_DAMPING)?,
        },
        read_vector(model, &ORIGIN)?,
    );
    let mut network = if model.has(&MESH) {
        read_shape(model, origin, properties)?
    } else {
        read_grid(model, origin, properties)?
    };
    let share = model.number(&MASS)? / network.masses.iter().sum::<f64>();
    network.masses.iter_mut().for_each(|mass| *mass *= share);
    network.pinned = vec![false; network.rest.len()];
    let pins = match network.sheet {
        _ if model.has(&PINS) => read_particles(model, &PINS, &network)?,
        Some(sheet) => vec![0, sheet.columns as u32 - 1],
        None => Vec::new(),
    };
    pins.into_iter()
        .for_each(|pin| network.pinned[pin as usize] = true);
    network.self_collision = read_self_collision(model)?;
    network.self_friction = model.number(&SELF_FRICTION)?;
    if network.self_collision == Some(false) {
        model.note_unused(&SELF_FRICTION, "self_collision is false");
    }
    read_surroundings(model, &mut network)?;
    let wants_tethers = !model.has(&TETHERS) || model.flag(&TETHERS)?;
    network.has_tethers =
        wants_tethers && stiffness[0].is_infinite() && network.pinned.contains(&true);
    if model.has(&WIND) {
        network.wind = Some(Wind {
            origin: DVec3::ZERO,
            velocity: read_vector(model, &WIND)?,
            gusts: model.number(&GUSTS)?,
        });
    } else if model.has(&GUSTS) {
        return model.fault(&GUSTS, "needs a model.wind to carry them");
    }
    if wants_tethers && !network.has_tethers {
        model.note_unused(&TETHERS, "it needs pins and rigid structural links");
    }
    Ok(network)
}

fn read_self_collision(model: &Section) -> Checked<Option<bool>> {
    model
        .has(&SELF_COLLISION)
        .then(|| model.flag(&SELF_COLLISION))
        .transpose()
}

fn size(model: &Section) -> Checked<Option<Size>> {
    if model.has(&MESH) {
        return Ok(None);
    }
    let ([columns, rows], self_collision) = (read_counts(model)?, read_self_collision(model)?);
    let is_rigid = read_stiffness(model)?.contains(&f64::INFINITY);
    let has_obstacles = model.has(&OBSTACLE);
    let is_plain = !model.has(&MOVE) && !model.has(&TEAR) && model.number(&LINK_DAMPING)? == 0.0;
    Ok(Some(Size {
        key: &PARTICLES,
        numbers: (6.0 * columns * rows) as usize,
        facts: Facts {
            default_method: Method::Xpbd,
            links: if is_rigid {
                Links::Rigid
            } else {
                Links::Elastic
            },
            fixed_step_reason: (self_collision == Some(true)).then_some(SELF_COLLISION_NEEDS),
            most_for_implicit: MOST_FOR_IMPLICIT,
            ..Facts::default()
        },
        bytes_under: Box::new(move |method| {
            let has_contact = has_obstacles || self_collision.unwrap_or(method == Method::Xpbd);
            let of_links = match method {
                Method::Xpbd if is_plain => 135,
                _ if method.is_adaptive() => 820,
                _ => 290,
            };
            of_links + 80 * usize::from(has_contact)
        }),
    }))
}

fn read_stiffness(model: &Section) -> Checked<[f64; 3]> {
    let table = model.table(&STIFFNESS)?;
    Ok([
        table.number(&STRUCTURAL)?,
        table.number(&SHEAR)?,
        table.number(&BEND)?,
    ])
}

fn read_counts(model: &Section) -> Checked<[f64; 2]> {
    let mut counts = [0.0; 2];
    model.per_part(&PARTICLES, None, &mut counts)?;
    let count = counts[0] * counts[1];
    if count > MOST_PARTICLES as f64 {
        let complaint = format!("makes {count} particles, and a cloth may have {MOST_PARTICLES}");
        return model.fault(&PARTICLES, complaint);
    }
    Ok(counts)
}

fn read_grid(model: &Section, origin: DVec3, properties: LinkProperties) -> Checked<Network> {
    let (counts, mut size) = (read_counts(model)?, [0.0; 2]);
    model.per_part(&SIZE, None, &mut size)?;
    let down = if model.flag(&UPRIGHT)? {
        DVec3::NEG_Y
    } else {
        DVec3::Z
    };
    let steps = [
        DVec3::X * (size[0] / (counts[0] - 1.0)),
        down * (size[1] / (counts[1] - 1.0)),
    ];
    Ok(weave::grid(
        counts.map(|count| count as usize),
        origin,
        steps,
        properties,
    ))
}

fn read_shape(model: &Section, origin: DVec3, properties: LinkProperties) -> Checked<Network> {
    if let Some(key) = [&PARTICLES, &SIZE, &UPRIGHT]
        .into_iter()
        .find(|key| model.has(key))
    {
        return model.fault(
            key,
            "describes a grid, and cannot stand beside model.mesh; take one of them out",
        );
    }
    let mut files = Vec::new();
    let network = weave::mesh(read_mesh(model, &MESH, &mut files)?, origin, properties);
    Ok(Network { files, ..network })
}
