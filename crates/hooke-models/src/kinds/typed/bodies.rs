//! The `bodies` of a typed model: reading them, and drawing one.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::{Range, RangeInclusive};

use glam::{DAffine3, DQuat, DVec3, EulerRot};
use hooke_expr::Builder;
use hooke_schema::key::Key;
use hooke_schema::node::{Node, Value};
use hooke_schema::{Checked, Section};

use super::expansion::{Parsed, parse};
use super::family::Pattern;
use super::keys::{ANGLE, BODIES, LINK, PLACE, RADIUS, ROTATION, SHAPE, SIDES, SIZE};
use crate::picture::{Handle, Picture, Point, Role, Solid};

pub const MOST_BODIES: usize = 10_000;
/// The straight pieces of a curve, and of a ring.
const CURVE_PIECES: usize = 128;
const RING_PIECES: u32 = 48;
const SPOKES: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Connector {
    Rod,
    Spring,
    Track,
    None,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BodyShape {
    Solid(Solid),
    Pivot,
    None,
    Wheel,
    Ring,
    Wall,
    /// One of its points.
    Curve,
}

impl BodyShape {
    /// Whether it stands apart from the chain of links.
    pub fn is_scenery(self) -> bool {
        matches!(self, Self::Ring | Self::Wall | Self::Curve)
    }
}

pub const BALL: BodyShape = BodyShape::Solid(Solid::Ball);

/// The axis of the bodies that is drawn upward.
#[derive(Clone, Copy)]
pub enum Up {
    Y,
    Z,
}

impl Up {
    pub fn drawn(self, [x, y, z]: Point) -> Point {
        match self {
            Self::Y => [x, y, z],
            Self::Z => [x, z, -y],
        }
    }

    /// The same, as a rotation.
    fn turn(self) -> DQuat {
        match self {
            Self::Y => DQuat::IDENTITY,
            Self::Z => DQuat::from_rotation_x(-FRAC_PI_2),
        }
    }
}

#[derive(Clone)]
pub struct Body {
    pub link: Connector,
    pub shape: BodyShape,
    size: f64,
    /// Where its radius or its sides, and its rotation, stand among the numbers of the solids.
    extent: Range<usize>,
    rotation: Range<usize>,
}

/// The bodies, with their expressions' places in the builder.
#[derive(Default)]
pub struct Bodies {
    pub all: Vec<Body>,
    pub places: Vec<usize>,
    pub solids: Vec<usize>,
    /// Whether any is one of a family of balls.
    pub has_many_balls: bool,
}

impl Bodies {
    pub fn read(model: &Section, builder: &mut Builder) -> Checked<Self> {
        static ORIGIN: Node = Node::new(Value::Number(0.0));
        let mut bodies = Self::default();
        for table in &model.tables(&BODIES)? {
            let mut of_key = |key: &'static Key| {
                let node = Some(table.node(key.name)).filter(|node| !node.is_absent());
                parse(builder, table, (key.name, node.unwrap_or(&ORIGIN)), 1)
            };
            let place = PLACE.iter().map(&mut of_key).collect::<Checked<Vec<_>>>()?;
            let extent = match (table.has(&RADIUS), table.has(&SIDES)) {
                (true, true) => {
                    return table.fault(&SIDES, "cannot stand beside `radius`; give one of them");
                }
                (true, false) => vec![of_key(&RADIUS)?],
                _ => parse_list(builder, table, &SIDES, 3..=3)?,
            };
            let rotation = match (table.has(&ANGLE), table.has(&ROTATION)) {
                (true, true) => {
                    return table.fault(&ANGLE, "cannot stand beside `rotation`; give one of them");
                }
                (true, false) => vec![parse(
                    builder,
                    table,
                    (ANGLE.name, table.node(ANGLE.name)),
                    1,
                )?],
                _ => parse_list(builder, table, &ROTATION, 3..=4)?,
            };
            let parsed = place.iter().chain(&extent).chain(&rotation);
            let family = Pattern::over(parsed.flat_map(Parsed::free_names), builder);
            let (body, shape) = (Body::read(table)?, family.shape());
            let each = if body.shape == BodyShape::Curve {
                CURVE_PIECES + 1
            } else {
                1
            };
            if family.count().saturating_mul(each) > MOST_BODIES - bodies.all.len() {
                return model.fault(&BODIES, format!("comes to more than {MOST_BODIES} bodies"));
            }
            let begins_afresh =
                shape.len() > 1 || (family.is_family() && body.link == Connector::Track);
            for member in 0..family.count() {
                if body.shape == BodyShape::Curve {
                    bodies.add_curve(builder, &place, &family.values(member))?;
                    continue;
                }
                let mut add = |parsed: &[Parsed], places: &mut Vec<usize>| -> Checked<_> {
                    for own in parsed {
                        places.push(own.add(builder, &family.values(member))?);
                    }
                    Ok(places.len() - parsed.len()..places.len())
                };
                add(&place, &mut bodies.places)?;
                let is_first = member.is_multiple_of(shape.get(1).copied().unwrap_or(usize::MAX));
                bodies.all.push(Body {
                    link: if is_first && begins_afresh {
                        Connector::None
                    } else {
                        body.link
                    },
                    extent: add(&extent, &mut bodies.solids)?,
                    rotation: add(&rotation, &mut bodies.solids)?,
                    ..body
                });
            }
            bodies.has_many_balls |= family.is_family() && body.shape == BALL;
        }
        Ok(bodies)
    }

    fn add_curve(
        &mut self,
        builder: &mut Builder,
        place: &[Parsed],
        indices: &[(&str, usize)],
    ) -> Checked<()> {
        for point in 0..=CURVE_PIECES {
            for axis in place {
                let along = point as f64 / CURVE_PIECES as f64;
                let added = builder.with_value("s", along, |builder| axis.add(builder, indices));
                self.places.push(added?);
            }
            let link = if point == 0 {
                Connector::None
            } else {
                Connector::Track
            };
            self.all.push(Body {
                shape: BodyShape::Curve,
                ..Body::ball(link, 1.0)
            });
        }
        Ok(())
    }
}

/// It is empty if the key is absent.
fn parse_list<'a>(
    builder: &mut Builder,
    table: &'a Section<'a>,
    key: &'static Key,
    lengths: RangeInclusive<usize>,
) -> Checked<Vec<Parsed<'a>>> {
    let items = table.list(key)?;
    if table.has(key) && !lengths.contains(&items.len()) {
        let complaint = format!("must be {}, but has {}", key.expectation(), items.len());
        return table.fault(key, complaint);
    }
    let parsed = items
        .iter()
        .map(|node| parse(builder, table, (key.name, node), 1));
    parsed.collect()
}

impl Body {
    pub fn ball(link: Connector, size: f64) -> Self {
        Self {
            link,
            shape: BALL,
            size,
            extent: 0..0,
            rotation: 0..0,
        }
    }

    fn read(table: &Section) -> Checked<Self> {
        use Connector::{Rod, Spring, Track};
        let solids = [Solid::Ball, Solid::Box, Solid::Cylinder, Solid::Cone].map(BodyShape::Solid);
        let others = {
            use BodyShape::{Curve, Pivot, Ring, Wall, Wheel};
            [Pivot, BodyShape::None, Wheel, Ring, Wall, Curve]
        };
        let shape = match table.has(&SIDES) && !table.has(&SHAPE) {
            true => BodyShape::Solid(Solid::Box),
            false => [&solids[..], &others].concat()[table.pick(&SHAPE)?],
        };
        let link = [Rod, Spring, Track, Connector::None][table.pick(&LINK)?];
        let link = if shape.is_scenery() {
            Connector::None
        } else {
            link
        };
        Ok(Self {
            shape,
            ..Self::ball(link, table.number(&SIZE)?)
        })
    }

    pub fn turns(&self) -> bool {
        !self.rotation.is_empty()
    }

    /// The handle has the radius of a ball of size 1. It draws nothing while a number has no value.
    pub fn draw(&self, handle: Handle, (solids, up): (&[f64], Up), picture: &mut Picture) {
        let Handle {
            at, radius: usual, ..
        } = handle;
        let half = match (&solids[self.extent.clone()], self.shape) {
            (&[x, y, z], _) => DVec3::new(x, y, z) / 2.0,
            (given, shape) => {
                let width = if shape == BodyShape::Solid(Solid::Box) {
                    1.5
                } else {
                    1.0
                };
                DVec3::new(width, 1.0, 1.0) * given.first().copied().unwrap_or(usual * self.size)
            }
        }
        .abs();
        let turn = match solids[self.rotation.clone()] {
            [angle] => DQuat::from_rotation_z(angle),
            [a, b, c] => DQuat::from_euler(EulerRot::ZXZ, a, b, c),
            [0.0, 0.0, 0.0, 0.0] => DQuat::IDENTITY,
            [w, x, y, z] => DQuat::from_xyzw(x, y, z, w).normalize(),
            _ => DQuat::IDENTITY,
        };
        let placing = DAffine3::from_scale_rotation_translation(half, up.turn() * turn, at.into());
        let (has_sides, turns) = (self.extent.len() == 3, self.turns());
        match self.shape {
            _ if !placing.is_finite() => {}
            BALL if !has_sides && !turns => picture.body(handle.part, at, half.y),
            BodyShape::Solid(solid) => {
                picture.solid(solid, placing, turns, Role::Body);
                let radius = half.element_sum() / 2.7;
                picture.handles.push(Handle { radius, ..handle });
                has_sides.then(|| mark_corners(placing, picture));
            }
            BodyShape::Wall => {
                picture.solid(Solid::Box, placing, false, Role::Support);
                mark_corners(placing, picture);
            }
            BodyShape::Ring => draw_ring(placing, 0.16 * usual, Role::Support, picture),
            BodyShape::Wheel => {
                let rim = placing * DAffine3::from_scale(DVec3::splat(0.93));
                draw_ring(rim, 0.07 * half.y, Role::Body, picture);
                for spoke in 0..SPOKES {
                    // One differs, so that the turning can be followed.
                    let role = if spoke == 0 {
                        Role::Actuator
                    } else {
                        Role::Link
                    };
                    picture.rod(at, on_ring(rim, spoke, SPOKES), 0.035 * half.y, role);
                }
                picture.sphere(at, 0.13 * half.y, Role::Body);
                picture.handles.push(Handle {
                    radius: half.y,
                    ..handle
                });
            }
            BodyShape::Pivot => picture.sphere(at, 0.4 * half.y, Role::Support),
            // It counts toward the frame too.
            BodyShape::None | BodyShape::Curve => picture.sphere(at, 0.0, Role::Support),
        }
    }
}

/// So that a true size counts toward the frame.
fn mark_corners(placing: DAffine3, picture: &mut Picture) {
    for corner in 0..8 {
        let signs = [1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 });
        picture.sphere(
            placing.transform_point3(signs.into()).into(),
            0.0,
            Role::Support,
        );
    }
}

fn on_ring(placing: DAffine3, place: u32, count: u32) -> Point {
    let (sin, cos) = (TAU * f64::from(place) / f64::from(count)).sin_cos();
    placing.transform_point3(DVec3::new(cos, sin, 0.0)).into()
}

fn draw_ring(placing: DAffine3, thickness: f64, role: Role, picture: &mut Picture) {
    for piece in 0..RING_PIECES {
        let [from, to] = [piece, piece + 1].map(|own| on_ring(placing, own, RING_PIECES));
        picture.rod(from, to, thickness, role);
        picture.sphere(from, 0.0, Role::Support);
    }
}
