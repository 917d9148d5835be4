//! The keys that cloth and springs share.

use std::sync::Arc;

use glam::DVec3;
use hooke_expr::{Expression, Meaning};
use hooke_schema::format::{exact, figure};
use hooke_schema::key::Allowed::{Any, NotNegative, Positive, Whole};
use hooke_schema::key::{Form, Key, Variant};
use hooke_schema::{Checked, Section};

use super::mesh::Mesh;
use super::obstacle::{Convex, Obstacle, Solid};
use super::script::{Move, Script};
use super::{Network, obj};
use crate::extensions::MeshFile;
use crate::keys::{DAMPING, start_time};

const MOST_OBSTACLES: usize = 1000;
const MOST_MOVES: usize = 1000;

pub static GRAVITY: Key = Key::number("gravity", Any, "m/s²", "Pulls along −y.")
    .or(9.81)
    .slider(0.0, 25.0)
    .titled("Gravity");
pub static LINK_DAMPING: Key = Key::number(
    "link_damping",
    NotNegative,
    "N·s/m",
    "A link also pulls with this × its rate of stretching.",
)
.or(0.0)
.slider(0.0, 1.0)
.titled("Damping of the links");
pub static THICKNESS: Key = Key::number(
    "thickness",
    NotNegative,
    "m",
    "It keeps this far from what it touches.",
)
.or(0.005);
pub static TEAR: Key = Key::number(
    "tear",
    Positive,
    "",
    "A link breaks past this strain. A rigid one has none, and never does.",
)
.or_else("none")
.slider(0.01, 2.0)
.titled("Strain that tears");

const fn place(name: &'static str, help: &'static str) -> Key {
    Key {
        unit: "m",
        ..Key::new(name, Form::Vector, help)
    }
}

const THREE_FORMULAS: Form = Form::Other("three expressions, [x, y, z]");

static HEIGHT: Key = Key::number("height", Any, "m", "Its y.").or(0.0);
static CENTER: Key = place("center", "Its middle.");
static RADIUS: Key = Key::number("radius", Positive, "m", "Its size.")
    .slider(0.05, 1.0)
    .titled("Radius of [solid]");
static SIZE: Key = Key::per_part("size", Positive, "m", "Its whole edges, along x, y and z.");
static FROM: Key = place("from", "One end of its axis.");
static TO: Key = place("to", "The other end.");
static THIN_RADIUS: Key = Key::number("radius", Positive, "m", "Its size.")
    .slider(0.005, 0.3)
    .titled("Radius of [solid]");
static FILE: Key = Key::new(
    "file",
    Form::Other("a file's name"),
    "A Wavefront OBJ file, relative to the scene.",
);
static MESH_CENTER: Key = place("center", "Where the file's origin is put.").or(0.0);
static FRICTION: Key = Key::number("friction", NotNegative, "", "Coulomb's coefficient.")
    .or(0.3)
    .slider(0.0, 2.0)
    .titled("Friction on [solid]");
static OFFSET: Key = Key {
    unit: "m",
    ..Key::new(
        "offset",
        THREE_FORMULAS,
        "How far it has moved, at the time `t`.",
    )
}
.or_else("none");
static SPIN: Key = Key {
    unit: "rad",
    ..Key::new(
        "spin",
        Form::Other("an expression"),
        "How far it has turned, at the time `t`.",
    )
}
.or_else("none");
static AXIS: Key = Key::new(
    "axis",
    Form::Vector,
    "What it turns about, through its centre.",
)
.or_else("[0, 1, 0]");
pub static OBSTACLE: Key = Key::new(
    "obstacle",
    Form::Choices(
        "shape",
        &[
            Variant {
                name: "floor",
                help: "a level plane.",
                keys: &[&HEIGHT, &FRICTION, &OFFSET, &SPIN, &AXIS],
            },
            Variant {
                name: "sphere",
                help: "a solid ball.",
                keys: &[&CENTER, &RADIUS, &FRICTION, &OFFSET, &SPIN, &AXIS],
            },
            Variant {
                name: "box",
                help: "a solid block.",
                keys: &[&CENTER, &SIZE, &FRICTION, &OFFSET, &SPIN, &AXIS],
            },
            Variant {
                name: "capsule",
                help: "a rod with round ends.",
                keys: &[&FROM, &TO, &THIN_RADIUS, &FRICTION, &OFFSET, &SPIN, &AXIS],
            },
            Variant {
                name: "mesh",
                help: "any surface, which need not be closed.",
                keys: &[&FILE, &MESH_CENTER, &FRICTION, &OFFSET, &SPIN, &AXIS],
            },
        ],
    ),
    "What it cannot enter.",
);

pub const SOME_PARTICLES: Form = Form::Other("corners, edge, side, none, or a list of indices");
static MOVED: Key = Key::new(
    "particles",
    SOME_PARTICLES,
    "Those that follow it. A grid's have the names of `pins`.",
);
static COURSE: Key = Key {
    unit: "m",
    ..Key::new(
        "to",
        THREE_FORMULAS,
        "Where each is at the time `t`, given its own starting `x`, `y` and `z`.",
    )
};
pub static MOVE: Key = Key::new(
    "move",
    Form::Tables(&[&MOVED, &COURSE]),
    "Particles that follow a script.",
);

pub fn read_vector(table: &Section, key: &'static Key) -> Checked<DVec3> {
    let mut vector = [0.0; 3];
    table
        .per_part(key, None, &mut vector)
        .map(|()| vector.into())
}

/// The particles that a key lists or names. A mesh's repeated vertex stands for its original.
pub fn read_particles(table: &Section, key: &'static Key, network: &Network) -> Checked<Vec<u32>> {
    const WORDS: [&str; 4] = ["none", "corners", "edge", "side"];
    let count = network.count() as u32;
    if table.is_list(key) {
        let index = Key::number(key.name, Whole(0, u64::from(count) - 1), "", "");
        let read = |(place, item)| {
            let particle = table.number_in(item, &index, Some(place))? as u32;
            let twin = network.twins.binary_search_by_key(&particle, |twin| twin.0);
            Ok(twin.map_or(particle, |twin| network.twins[twin].1))
        };
        return table.list(key)?.iter().enumerate().map(read).collect();
    }
    if table.text(key).ok().flatten().is_none() {
        return table.mismatch(key);
    }
    let columns = network.sheet.map(|sheet| sheet.columns as u32);
    Ok(
        match (WORDS[table.word(key.name, WORDS.into_iter())?], columns) {
            ("none", _) => Vec::new(),
            (_, None) => {
                return table.fault(
                    key,
                    "must be a list of indices, from 0, or none: only a grid has rows",
                );
            }
            ("edge", Some(columns)) => (0..columns).collect(),
            ("side", Some(columns)) => (0..count).step_by(columns as usize).collect(),
            (_, Some(columns)) => vec![0, columns - 1],
        },
    )
}

/// The mesh in the file that a key names. The file is added to the network's.
pub fn read_mesh(table: &Section, key: &Key, files: &mut Vec<MeshFile>) -> Checked<Mesh> {
    let (path, text) = table.file(key)?;
    let name = path.display();
    let polygons = obj::parse(&text).or_else(|(line, why)| {
        table.fault(key, format!("is broken at {name}, line {line}: {why}"))
    })?;
    let mesh = Mesh::new(polygons);
    if mesh.triangles.is_empty() {
        let cure = "export the mesh as Wavefront OBJ, with its faces";
        return table.fault(key, format!("has no face with an area in {name}; {cure}"));
    }
    files.push(MeshFile {
        key: table.path(key.name),
        path,
    });
    Ok(mesh)
}

/// An expression of the time, and of these names.
fn scope(names: &'static [&str]) -> impl Fn(&str) -> Result<Meaning, String> {
    move |name| match names.iter().position(|&own| own == name) {
        Some(index) => Ok(Meaning::State(index)),
        None if name == "t" => Ok(Meaning::Time),
        None => {
            let known = ["t"].iter().chain(names).map(|own| format!("`{own}`"));
            Err(format!(
                "`{name:.40}` means nothing here; use {}",
                known.collect::<Vec<_>>().join(", ")
            ))
        }
    }
}

fn read_script(table: &Section, key: &Key, names: &'static [&str]) -> Checked<Script> {
    let items = table.list(key)?;
    match items.len() {
        3 => {}
        0 => return table.mismatch(key),
        count => return table.fault(key, format!("is a list of {count}; give x, y and z")),
    }
    let read =
        |k: usize| table.expression_in(&items[k], &format!("{}.{k}", key.name), &scope(names));
    Ok(Script([read(0)?, read(1)?, read(2)?]))
}

fn no_value<T>(table: &Section, key: &Key, t: f64) -> Checked<T> {
    table.fault(key, format!("has no value at the start, t = {}", exact(t)))
}

fn read_obstacle(
    shape: &str,
    table: &Section,
    start: f64,
    files: &mut Vec<MeshFile>,
) -> Checked<Obstacle> {
    let round = |half, radius| Solid::Convex(Convex::Round { half, radius });
    let (center, solid) = match shape {
        "floor" => (
            DVec3::Y * table.number(&HEIGHT)?,
            Solid::Convex(Convex::Floor),
        ),
        "sphere" => (
            read_vector(table, &CENTER)?,
            round(DVec3::ZERO, table.number(&RADIUS)?),
        ),
        "box" => {
            let (center, half) = (
                read_vector(table, &CENTER)?,
                read_vector(table, &SIZE)? / 2.0,
            );
            (center, Solid::Convex(Convex::Box { half }))
        }
        "capsule" => {
            let (from, to) = (read_vector(table, &FROM)?, read_vector(table, &TO)?);
            (
                from.midpoint(to),
                round((to - from) / 2.0, table.number(&THIN_RADIUS)?),
            )
        }
        _ => {
            let mesh = Arc::new(read_mesh(table, &FILE, files)?.into_solid());
            (read_vector(table, &MESH_CENTER)?, Solid::Mesh(mesh))
        }
    };
    let offset = table
        .has(&OFFSET)
        .then(|| read_script(table, &OFFSET, &[]))
        .transpose()?;
    if offset
        .as_ref()
        .is_some_and(|own| !own.at(start, center, &mut Vec::new()).is_finite())
    {
        return no_value(table, &OFFSET, start);
    }
    Ok(Obstacle {
        solid,
        center,
        friction: table.number(&FRICTION)?,
        offset,
        spin: read_spin(table, start)?,
    })
}

fn read_spin(table: &Section, start: f64) -> Checked<Option<(Expression, DVec3)>> {
    let axis = if table.has(&AXIS) {
        read_vector(table, &AXIS)?
    } else {
        DVec3::Y
    };
    if !table.has(&SPIN) {
        table.note_unused(&AXIS, "it has no spin");
        return Ok(None);
    }
    let angle = table.expression(SPIN.name, &scope(&[]))?;
    if !angle.evaluate(start, &[], &mut Vec::new()).is_finite() {
        return no_value(table, &SPIN, start);
    }
    table.note(|| {
        (!angle.reads_time()).then(|| {
            format!(
                "{} is an angle, and turns it once. For a steady turning, multiply it by t.",
                table.path(SPIN.name)
            )
        })
    });
    match axis.try_normalize() {
        Some(axis) => Ok(Some((angle, axis))),
        None => table.fault(&AXIS, "has no direction; give one, such as [0, 1, 0]"),
    }
}

fn read_moves(model: &Section, start: f64, network: &mut Network) -> Checked<()> {
    model.limit(&MOVE, MOST_MOVES)?;
    let mut movers = vec![None; network.count()];
    for (index, table) in model.tables(&MOVE)?.iter().enumerate() {
        let (mut particles, mut farthest) = (read_particles(table, &MOVED, network)?, 0.0_f64);
        particles.sort_unstable();
        particles.dedup();
        let (to, values) = (
            read_script(table, &COURSE, &["x", "y", "z"])?,
            &mut Vec::new(),
        );
        for particle in particles.iter().map(|&own| own as usize) {
            if let Some(other) = movers[particle].replace(index) {
                let complaint =
                    format!("has particle {particle}, which model.move.{other} moves too");
                return table.fault(&MOVED, format!("{complaint}; leave it in one of them"));
            }
            let place = to.at(start, network.rest[particle], values);
            if !place.is_finite() {
                return no_value(table, &COURSE, start);
            }
            farthest = farthest.max(place.distance(network.rest[particle]));
            network.pinned[particle] = true;
        }
        table.warn(|| {
            (network.is_cloth() && farthest > 0.5 * network.usual_link()).then(|| {
                format!(
                    "{} starts a particle {} m from its place in the cloth, which jerks its links. \
                     Make it [\"x\", \"y\", \"z\"] at the start, and move on from there.",
                    table.path(COURSE.name),
                    figure(farthest, 2)
                )
            })
        });
        network.moves.push(Move { particles, to });
    }
    Ok(())
}

/// The network must have its particles and links.
pub fn read_surroundings(model: &Section, network: &mut Network) -> Checked<()> {
    (network.damping, network.gravity) = (model.number(&DAMPING)?, model.number(&GRAVITY)?);
    (network.thickness, network.start_time) = (model.number(&THICKNESS)?, start_time(model)?);
    network.tear = model.has(&TEAR).then(|| model.number(&TEAR)).transpose()?;
    model.limit(&OBSTACLE, MOST_OBSTACLES)?;
    for (shape, table) in model.choices(&OBSTACLE)? {
        let obstacle = read_obstacle(shape, &table, network.start_time, &mut network.files)?;
        network.obstacles.push(obstacle);
    }
    read_moves(model, network.start_time, network)?;
    if network.obstacles.is_empty() && network.self_collision == Some(false) {
        model.note_unused(&THICKNESS, "there is nothing to touch");
    }
    model.warn(|| {
        (network.tear.is_some() && network.has_rigid_links()).then(|| {
            "model.tear needs a stiffness: a rigid link has no strain, and never breaks. Give the \
             links that should tear a finite stiffness."
                .to_owned()
        })
    });
    Ok(())
}
