//! The keys that cloth and springs share.

use glam::DVec3;
use hooke_schema::key::Allowed::{Any, NotNegative, Positive};
use hooke_schema::key::{Form, Key, Variant};
use hooke_schema::{Checked, Section};

use super::Network;
use super::obstacle::{Obstacle, Solid};
use crate::keys::DAMPING;

const MOST_OBSTACLES: usize = 1000;

pub static GRAVITY: Key = Key::number("gravity", Any, "m/s²", "Pulls along −y.")
    .or(9.81)
    .slider(0.0, 25.0);
pub static LINK_DAMPING: Key = Key::number(
    "link_damping",
    NotNegative,
    "N·s/m",
    "A link also pulls with this × its rate of stretching.",
)
.or(0.0)
.slider(0.0, 1.0);
pub static THICKNESS: Key = Key::number(
    "thickness",
    NotNegative,
    "m",
    "Particles keep this far from obstacles.",
)
.or(0.005);
pub static TEAR: Key = Key::number("tear", Positive, "", "A link breaks past this strain.")
    .or_else("none")
    .slider(0.01, 2.0);

static HEIGHT: Key = Key::number("height", Any, "m", "Its y.").or(0.0);
static CENTER: Key = Key {
    unit: "m",
    ..Key::new("center", Form::Vector, "Its middle.")
};
static RADIUS: Key = Key::number("radius", Positive, "m", "Its size.").slider(0.05, 1.0);
static FRICTION: Key = Key::number("friction", NotNegative, "", "Coulomb's coefficient.")
    .or(0.3)
    .slider(0.0, 2.0);
pub static OBSTACLE: Key = Key::new(
    "obstacle",
    Form::Choices(
        "shape",
        &[
            Variant {
                name: "floor",
                help: "a level plane.",
                keys: &[&HEIGHT, &FRICTION],
            },
            Variant {
                name: "sphere",
                help: "a solid ball.",
                keys: &[&CENTER, &RADIUS, &FRICTION],
            },
        ],
    ),
    "What the particles cannot enter.",
);

pub fn read_vector(table: &Section, key: &'static Key) -> Checked<DVec3> {
    let mut vector = [0.0; 3];
    table
        .per_part(key, None, &mut vector)
        .map(|()| vector.into())
}

pub fn read_surroundings(model: &Section, network: &mut Network) -> Checked<()> {
    (network.damping, network.gravity) = (model.number(&DAMPING)?, model.number(&GRAVITY)?);
    network.thickness = model.number(&THICKNESS)?;
    network.tear = model.has(&TEAR).then(|| model.number(&TEAR)).transpose()?;
    model.limit(&OBSTACLE, MOST_OBSTACLES)?;
    for (shape, table) in model.choices(&OBSTACLE)? {
        let solid = match shape {
            "floor" => Solid::Floor {
                height: table.number(&HEIGHT)?,
            },
            _ => Solid::Sphere {
                center: read_vector(&table, &CENTER)?,
                radius: table.number(&RADIUS)?,
            },
        };
        network.obstacles.push(Obstacle {
            solid,
            friction: table.number(&FRICTION)?,
        });
    }
    if !network.has_contact() {
        model.note_unused(&THICKNESS, "there is nothing to touch");
    }
    Ok(())
}
