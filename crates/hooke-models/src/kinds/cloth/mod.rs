//! Cloth: a network laid out as a grid, or along a mesh.

mod obj;
mod weave;

use std::sync::Arc;

use glam::DVec3;
use hooke_ode::Method;
use hooke_schema::format::figure;
use hooke_schema::key::Allowed::{Between, NotNegative, Stiffness, Whole};
use hooke_schema::key::{Allowed, Form, Key, most_parts};
use hooke_schema::{Checked, Section};
use weave::LinkProperties;

use crate::Kind;
use crate::keys::DAMPING;
use crate::network::keys::{
    GRAVITY, LINK_DAMPING, OBSTACLE, TEAR, THICKNESS, read_surroundings, read_vector,
};
use crate::network::{MOST_FOR_IMPLICIT, SELF_COLLISION_NEEDS};
use crate::network::{Network, NetworkModel, Wind};
use crate::{Facts, Links, Size};

const MOST_PARTICLES: usize = most_parts(4_000_000, 300_000) as usize;
const EXTENT: Allowed = Between(1e-12, 1e30);
/// Past this many link lengths, every particle would collide with hundreds of others.
const THICKEST: f64 = 4.0;

static PARTICLES: Key = Key::per_part(
    "particles",
    Whole(2, 1_000_000),
    "",
    "Columns and rows. Particle row·columns + column stands at origin + (column·dx, 0, row·dz).",
)
.or(32.0)
.slider(2.0, 128.0);
static SIZE: Key = Key::per_part(
    "size",
    EXTENT,
    "m",
    "Across the columns, and across the rows.",
)
.or(1.0)
.slider(0.2, 3.0);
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
static MASS: Key = Key::number("mass", EXTENT, "kg", "Of the whole cloth, shared equally.")
    .or(0.2)
    .slider(0.02, 20.0);
static PINS: Key = Key::new(
    "pins",
    Form::Other("corners, edge, side, none, or a list of indices"),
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
.slider(10.0, 1e5);
static SHEAR: Key = Key::number("shear", Stiffness, "N/m", "Across both diagonals.")
    .or(100.0)
    .slider(0.01, 1000.0);
static BEND: Key = Key::number("bend", Stiffness, "N/m", "To the next particle but one.")
    .or(1.0)
    .slider(0.01, 1000.0);
static STIFFNESS: Key = Key::new(
    "stiffness",
    Form::Table(&[&STRUCTURAL, &SHEAR, &BEND]),
    "Of each link. 0 leaves a family out.",
);
static TETHERS: Key = Key::new(
    "tethers",
    Form::Flag,
    "With rigid structural links and no `tear`, keeps each particle within reach of its two \
     nearest pins.",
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
.slider(-15.0, 15.0);
static GUSTS: Key = Key::number(
    "gusts",
    NotNegative,
    "",
    "Eddies that the wind carries, as a share of its speed.",
)
.or(0.0)
.slider(0.0, 1.0);
static SELF_COLLISION: Key = Key::new(
    "self_collision",
    Form::Flag,
    "Particles keep max(thickness, 0.7 × the usual link) apart, or their distance at rest if that \
     is less.",
)
.or_else("false");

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
        &TEAR,
        &OBSTACLE,
    ],
    read: |model| Ok(Arc::new(NetworkModel::new(read(model)?))),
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
        read_mesh(model, origin, properties)?
    } else {
        read_grid(model, origin, properties)?
    };
    let share = model.number(&MASS)? / network.masses.iter().sum::<f64>();
    network.masses.iter_mut().for_each(|mass| *mass *= share);
    network.pinned = read_pins(model, &network)?;
    for &(copy, original) in &network.twins {
        network.pinned[original as usize] |= std::mem::take(&mut network.pinned[copy as usize]);
    }
    network.self_collision = model.flag(&SELF_COLLISION)?;
    read_surroundings(model, &mut network)?;
    let wants_tethers = !model.has(&TETHERS) || model.flag(&TETHERS)?;
    network.has_tethers = wants_tethers
        && stiffness[0].is_infinite()
        && network.tear.is_none()
        && network.pinned.contains(&true);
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
        model.note_unused(
            &TETHERS,
            "it needs pins, rigid structural links and no tear",
        );
    }
    let thickest = THICKEST * network.usual_link();
    if network.self_collision && network.thickness > thickest {
        let most = figure(thickest, 2);
        return model.fault(
            &THICKNESS,
            format!("spans too many links for self_collision; make it at most {most}"),
        );
    }
    Ok(network)
}

fn size(model: &Section) -> Checked<Option<Size>> {
    if model.has(&MESH) {
        return Ok(None);
    }
    let ([columns, rows], self_collision) = (read_counts(model)?, model.flag(&SELF_COLLISION)?);
    let is_rigid = read_stiffness(model)?.contains(&f64::INFINITY);
    let is_plain = !self_collision && !model.has(&TEAR) && model.number(&LINK_DAMPING)? == 0.0;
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
            fixed_step_reason: self_collision.then_some(SELF_COLLISION_NEEDS),
            most_for_implicit: MOST_FOR_IMPLICIT,
            ..Facts::default()
        },
        bytes_under: Box::new(move |method| match method {
            Method::Xpbd if is_plain => 135,
            _ if method.is_adaptive() => 820,
            _ => 290,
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

fn read_mesh(model: &Section, origin: DVec3, properties: LinkProperties) -> Checked<Network> {
    if let Some(key) = [&PARTICLES, &SIZE, &UPRIGHT]
        .into_iter()
        .find(|key| model.has(key))
    {
        return model.fault(
            key,
            "describes a grid, and cannot stand beside model.mesh; take one of them out",
        );
    }
    let (path, text) = model.file(&MESH)?;
    let name = path.display();
    let mesh = obj::parse(&text).or_else(|(line, why)| {
        model.fault(&MESH, format!("is broken at {name}, line {line}: {why}"))
    })?;
    let network = weave::mesh(mesh, origin, properties);
    if network.triangles.is_empty() {
        return model.fault(
            &MESH,
            format!(
                "has no face with an area in {name}; export the mesh as Wavefront OBJ, with its \
                 faces"
            ),
        );
    }
    Ok(Network {
        source: Some(path),
        ..network
    })
}

fn read_pins(model: &Section, network: &Network) -> Checked<Vec<bool>> {
    const WORDS: [&str; 4] = ["none", "corners", "edge", "side"];
    let mut pinned = vec![false; network.rest.len()];
    if model.is_list(&PINS) {
        let key = Key::number(PINS.name, Whole(0, pinned.len() as u64 - 1), "", "");
        for (index, item) in model.list(&PINS)?.iter().enumerate() {
            pinned[model.number_in(item, &key, Some(index))? as usize] = true;
        }
        return Ok(pinned);
    }
    let word = if model.has(&PINS) {
        WORDS[model.word(PINS.name, WORDS.into_iter())?]
    } else {
        ""
    };
    match (word, &network.sheet) {
        ("none", _) | ("", None) => {}
        (_, None) => {
            return model.fault(
                &PINS,
                "must be a list of vertices, from 0, or none: a mesh has no rows",
            );
        }
        ("edge", Some(sheet)) => pinned[..sheet.columns].fill(true),
        ("side", Some(sheet)) => pinned
            .iter_mut()
            .step_by(sheet.columns)
            .for_each(|pin| *pin = true),
        (_, Some(sheet)) => (pinned[0], pinned[sheet.columns - 1]) = (true, true),
    }
    Ok(pinned)
}
