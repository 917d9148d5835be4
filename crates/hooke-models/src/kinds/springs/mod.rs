//! Any network of particles and links, listed one by one.

use glam::DVec3;
use hooke_schema::key::Allowed::{Between, NotNegative, Stiffness, Whole};
use hooke_schema::key::{Form, Key};
use hooke_schema::{Checked, Section};

use crate::Kind;
use crate::keys::DAMPING;
use crate::network::keys::{
    GRAVITY, LINK_DAMPING, MOVE, OBSTACLE, TEAR, THICKNESS, read_surroundings, read_vector,
};
use crate::network::{Link, LinkFamily, Network, NetworkModel};

static POSITION: Key = Key {
    unit: "m",
    ..Key::new("position", Form::Vector, "Where it starts.")
};
static VELOCITY: Key = Key {
    unit: "m/s",
    ..Key::new("velocity", Form::Vector, "Its starting velocity.")
}
.or(0.0);
static MASS: Key = Key::number("mass", Between(1e-30, 1e30), "kg", "Its mass.").or(1.0);
static PINNED: Key = Key::new("pinned", Form::Flag, "Holds it still.").or_else("false");
static PARTICLE: Key = Key::new(
    "particle",
    Form::Tables(&[&POSITION, &VELOCITY, &MASS, &PINNED]),
    "At least one.",
);

static BETWEEN: Key = Key::new(
    "between",
    Form::Other("two indices, as [0, 1]"),
    "The particles that it joins, from 0.",
);
static STIFFNESS: Key = Key::number(
    "stiffness",
    Stiffness,
    "N/m",
    "It pulls with stiffness·(its length − `length`).",
);
static LENGTH: Key =
    Key::number("length", NotNegative, "m", "At rest.").or_else("the starting distance");
static LINK: Key = Key::new(
    "link",
    Form::Tables(&[&BETWEEN, &STIFFNESS, &LENGTH, &OWN_DAMPING]),
    "A spring, or a rod.",
);
static OWN_DAMPING: Key = Key::number("link_damping", NotNegative, "N·s/m", "This link's own.")
    .or_else("`model.link_damping`");

pub static KIND: Kind = Kind {
    name: "springs",
    keys: &[
        &PARTICLE,
        &LINK,
        &LINK_DAMPING,
        &GRAVITY,
        &DAMPING,
        &THICKNESS,
        &TEAR,
        &OBSTACLE,
        &MOVE,
    ],
    read: |model| Ok(NetworkModel::checked(model, read(model)?)),
    size: |_| Ok(None),
};

fn read(model: &Section) -> Checked<Network> {
    let mut network = Network {
        self_collision: Some(false),
        ..Network::default()
    };
    for particle in model.tables(&PARTICLE)? {
        network.rest.push(read_vector(&particle, &POSITION)?);
        network.velocities.push(read_vector(&particle, &VELOCITY)?);
        network.masses.push(particle.number(&MASS)?);
        network.pinned.push(particle.flag(&PINNED)?);
        if particle.flag(&PINNED)? && read_vector(&particle, &VELOCITY)? != DVec3::ZERO {
            particle.note_unused(&VELOCITY, "a pinned particle stays still");
        }
    }
    if network.rest.is_empty() {
        return model.fault(
            &PARTICLE,
            "is missing; add a [[model.particle]] table with position = [x, y, z]",
        );
    }
    let index = Key::number(
        BETWEEN.name,
        Whole(0, network.rest.len() as u64 - 1),
        "",
        "",
    );
    let usual_damping = model.number(&LINK_DAMPING)?;
    for link in model.tables(&LINK)? {
        let [first, second] = link.list(&BETWEEN)? else {
            return link.mismatch(&BETWEEN);
        };
        let ends = [
            link.number_in(first, &index, Some(0))? as u32,
            link.number_in(second, &index, Some(1))? as u32,
        ];
        if ends[0] == ends[1] {
            return link.fault(
                &BETWEEN,
                format!(
                    "joins particle {} to itself; name two different ones",
                    ends[0]
                ),
            );
        }
        let [a, b] = ends.map(|end| network.rest[end as usize]);
        network.links.push(Link {
            ends,
            family: LinkFamily::Structural,
            rest: link.optional_number(&LENGTH)?.unwrap_or(a.distance(b)),
            stiffness: link.number(&STIFFNESS)?,
            damping: link.optional_number(&OWN_DAMPING)?.unwrap_or(usual_damping),
        });
    }
    read_surroundings(model, &mut network)?;
    Ok(network)
}
