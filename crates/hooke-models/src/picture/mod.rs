//! What a model looks like, as plain shapes. A renderer needs to know no model.

mod frame;
mod solid;

use glam::DVec3;

pub use self::frame::Frame;
pub(crate) use self::frame::magnification;
pub(crate) use self::solid::Solid;

/// In metres, with y up.
pub type Point = [f64; 3];

/// A shape's part in the picture. The viewer chooses the colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// What moves.
    Body,
    /// What joins the bodies.
    Link,
    /// What holds them.
    Support,
    /// What drives or damps the model from outside.
    Actuator,
    /// One of a few kinds of link, from 0.
    Family(u8),
    /// A link's length over its rest length, less one.
    Strain(f32),
}

/// A way to show a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Look {
    /// As it would really look.
    #[default]
    Usual,
    /// Its links, by their kind.
    Families,
    /// Its links, by their strain.
    Strain,
    /// Its blocks, by the springs' pull on them.
    Stress,
}

/// Triangles, lit smoothly on both sides.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Surface {
    /// The corners.
    pub points: Vec<Point>,
    /// Each point's place in a pattern of unit checks; empty for none.
    pub pattern: Vec<[f32; 2]>,
    /// Each point's colour, in sRGB; empty for that of its role.
    pub colors: Vec<[u8; 3]>,
    /// Each is three places in `points`.
    pub triangles: Vec<[u32; 3]>,
    /// Its part in the picture.
    pub role: Role,
}

impl Surface {
    pub(crate) fn new(role: Role) -> Self {
        Self {
            points: Vec::new(),
            pattern: Vec::new(),
            colors: Vec::new(),
            triangles: Vec::new(),
            role,
        }
    }
}

/// What the colours of [`gradient`] stand for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ColorScale {
    /// The quantity.
    pub name: &'static str,
    /// Its unit.
    pub unit: &'static str,
    /// The values at the gradient's ends.
    pub range: [f64; 2],
    /// What one further colour stands for.
    pub marked: Option<(&'static str, [u8; 3])>,
}

/// A model's geometry, for other programs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Shape {
    /// The corners.
    pub points: Vec<Point>,
    /// Each is three places in `points`.
    pub triangles: Vec<[u32; 3]>,
    /// Where each triangle's corners lie in a texture, whose second axis runs upward.
    pub texture: Vec<[[f32; 2]; 3]>,
    /// Each is two places in `points`.
    pub lines: Vec<[u32; 2]>,
}

/// A ball.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sphere {
    /// Its middle.
    pub center: Point,
    /// In metres.
    pub radius: f64,
    /// Its part in the picture.
    pub role: Role,
}

/// A cylinder with round ends.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Rod {
    /// The ends of its axis.
    pub ends: [Point; 2],
    /// In metres.
    pub radius: f64,
    /// Its part in the picture.
    pub role: Role,
}

/// A place at which the model can be taken hold of.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Handle {
    /// The number of the part that it holds.
    pub part: usize,
    /// Its middle.
    pub at: Point,
    /// In metres.
    pub radius: f64,
}

/// The shapes of a model at one moment.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Picture {
    /// What the viewer has asked for.
    pub look: Look,
    /// For a model that does not know its bounds, or whose motion is magnified.
    pub frame: Frame,
    /// Words, each centred on a point.
    pub labels: Vec<(Point, String)>,
    /// That of its surfaces, if they have one.
    pub color_scale: Option<ColorScale>,
    /// Cloth, boxes and obstacles.
    pub surfaces: Vec<Surface>,
    /// Bobs, beads and pivots.
    pub spheres: Vec<Sphere>,
    /// Links, cords and the wire of springs.
    pub rods: Vec<Rod>,
    /// In rising order of their parts. They are not drawn.
    pub handles: Vec<Handle>,
}

/// The box that a model's motion is expected to fill.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The corner with the least coordinates.
    pub low: Point,
    /// The opposite corner.
    pub high: Point,
    /// Whether its bottom is a floor, which nothing passes.
    pub is_solid_below: bool,
}

impl Bounds {
    /// Without a floor.
    pub fn new(low: Point, high: Point) -> Self {
        Self {
            low,
            high,
            is_solid_below: false,
        }
    }
}

impl Picture {
    /// Empties it, and keeps its look and frame.
    pub fn clear(&mut self) {
        self.surfaces.clear();
        self.spheres.clear();
        self.rods.clear();
        self.handles.clear();
        self.labels.clear();
        self.color_scale = None;
    }

    pub(crate) fn sphere(&mut self, center: Point, radius: f64, role: Role) {
        self.spheres.push(Sphere {
            center,
            radius,
            role,
        });
    }

    pub(crate) fn rod(&mut self, from: Point, to: Point, radius: f64, role: Role) {
        self.rods.push(Rod {
            ends: [from, to],
            radius,
            role,
        });
    }

    /// A coil of wire, with straight leads at its ends.
    pub(crate) fn spring(&mut self, from: Point, to: Point, turns: usize, radius: f64) {
        const SEGMENTS_IN_A_TURN: usize = 14;
        const LEAD: f64 = 0.1;
        let axis = DVec3::from(to) - DVec3::from(from);
        let across = axis
            .cross(if axis.normalize_or_zero().z.abs() < 0.9 {
                DVec3::Z
            } else {
                DVec3::Y
            })
            .normalize_or_zero();
        let beside = axis.cross(across).normalize_or_zero();
        let (count, wire) = (turns * SEGMENTS_IN_A_TURN, 0.14 * radius);
        let mut last = from;
        for segment in 0..=count {
            let along = LEAD + (1.0 - 2.0 * LEAD) * segment as f64 / count as f64;
            let opening = (segment.min(count - segment) as f64 / 4.0).min(1.0) * radius;
            let (sin, cos) =
                (std::f64::consts::TAU * segment as f64 / SEGMENTS_IN_A_TURN as f64).sin_cos();
            let next =
                (DVec3::from(from) + along * axis + opening * (cos * across + sin * beside)).into();
            self.rod(std::mem::replace(&mut last, next), next, wire, Role::Link);
        }
        self.rod(last, to, wire, Role::Link);
    }

    /// A sphere that can be dragged.
    pub(crate) fn body(&mut self, part: usize, at: Point, radius: f64) {
        self.sphere(at, radius, Role::Body);
        self.handles.push(Handle { part, at, radius });
    }
}

/// A colour, in sRGB, for a share from 0 to 1. It runs from indigo through rose to yellow, and
/// brightens all the way, so that it reads without colour vision too.
pub fn gradient(share: f64) -> [u8; 3] {
    const STOPS: [[f64; 3]; 6] = [
        [30.0, 20.0, 110.0],
        [100.0, 25.0, 165.0],
        [175.0, 45.0, 145.0],
        [228.0, 100.0, 98.0],
        [252.0, 168.0, 55.0],
        [245.0, 240.0, 80.0],
    ];
    let place = share.clamp(0.0, 1.0) * 5.0;
    let below = (place as usize).min(4);
    [0, 1, 2].map(|k| {
        (STOPS[below][k] + (place - below as f64) * (STOPS[below + 1][k] - STOPS[below][k])) as u8
    })
}
