//! What a model looks like, as plain shapes. A renderer needs to know no model.

/// In metres, with y up.
pub type Point = [f64; 3];

/// A shape's part in the picture. The viewer chooses the colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Body,
    Link,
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
pub enum Look {
    #[default]
    Usual,
    Families,
    Strain,
}

/// Triangles, lit smoothly on both sides.
#[derive(Clone, Debug)]
pub struct Surface {
    pub points: Vec<Point>,
    /// Each point's place in a pattern of unit checks; empty for none.
    pub pattern: Vec<[f32; 2]>,
    pub triangles: Vec<[u32; 3]>,
    pub role: Role,
}

/// A model's geometry, for other programs.
#[derive(Clone, Debug)]
pub struct Shape {
    pub points: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
    pub lines: Vec<[u32; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Sphere {
    pub center: Point,
    pub radius: f64,
    pub role: Role,
}

#[derive(Clone, Copy, Debug)]
pub struct Rod {
    pub ends: [Point; 2],
    pub radius: f64,
    pub role: Role,
}

/// A place at which the model can be taken hold of.
#[derive(Clone, Copy, Debug)]
pub struct Handle {
    pub part: usize,
    pub at: Point,
    pub radius: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Picture {
    /// What the viewer has asked for.
    pub look: Look,
    /// From a survey, for a model that does not know its bounds.
    pub frame: Frame,
    pub labels: Vec<(Point, String)>,
    pub surfaces: Vec<Surface>,
    pub spheres: Vec<Sphere>,
    pub rods: Vec<Rod>,
    pub handles: Vec<Handle>,
}

/// The box that a model's motion is expected to fill.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: Point,
    pub high: Point,
    /// Whether its bottom is a floor, which nothing passes.
    pub is_solid_below: bool,
}

impl Bounds {
    pub fn new(low: Point, high: Point) -> Self {
        Self { low, high, is_solid_below: false }
    }
}

/// The box that a motion was seen to fill, and how much each axis is drawn out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub(crate) seen: [Point; 2],
    /// With margins, unstretched.
    pub(crate) low: Point,
    pub(crate) high: Point,
    pub stretch: Point,
    /// If so, its lengths are not metres.
    pub has_axes: bool,
}

impl Default for Frame {
    fn default() -> Self {
        Self { seen: [[0.0; 3]; 2], low: [-1.0; 3], high: [1.0; 3], stretch: [1.0; 3], has_axes: false }
    }
}

impl Frame {
    pub fn stretched(&self, point: Point) -> Point {
        [0, 1, 2].map(|k| point[k] * self.stretch[k])
    }

    pub fn unstretched(&self, point: Point) -> Point {
        [0, 1, 2].map(|k| point[k] / self.stretch[k])
    }

    pub(crate) fn size(&self) -> f64 {
        (0..3).map(|k| (self.high[k] - self.low[k]) * self.stretch[k]).fold(0.0, f64::max)
    }

    /// Whether an unstretched point has strayed well outside it.
    pub fn has_lost(&self, point: Point) -> bool {
        let beyond = |k: usize| (self.low[k] - point[k]).max(point[k] - self.high[k]) * self.stretch[k];
        (0..3).any(|k| beyond(k) > 0.08 * self.size()) && point.iter().all(|x| x.abs() < 1e100)
    }

    pub fn bounds(&self) -> Bounds {
        let (mut low, mut high) = (self.stretched(self.low), self.stretched(self.high));
        let room_for_labels = if self.has_axes { 0.06 * self.size() } else { 0.0 };
        (0..2).for_each(|k| (low[k], high[k]) = (low[k] - room_for_labels, high[k] + room_for_labels));
        Bounds::new(low, high)
    }
}

impl Picture {
    pub fn clear(&mut self) {
        self.surfaces.clear();
        self.spheres.clear();
        self.rods.clear();
        self.handles.clear();
        self.labels.clear();
    }

    pub(crate) fn sphere(&mut self, center: Point, radius: f64, role: Role) {
        self.spheres.push(Sphere { center, radius, role });
    }

    pub(crate) fn rod(&mut self, from: Point, to: Point, radius: f64, role: Role) {
        self.rods.push(Rod { ends: [from, to], radius, role });
    }

    /// A coil of wire, with straight leads at its ends.
    pub(crate) fn spring(&mut self, from: Point, to: Point, turns: usize, radius: f64) {
        const SEGMENTS_IN_A_TURN: usize = 14;
        const LEAD: f64 = 0.1;
        let axis = [0, 1, 2].map(|k| to[k] - from[k]);
        let unit = |v: Point| v.map(|x| x / v[0].hypot(v[1]).hypot(v[2]).max(f64::MIN_POSITIVE));
        let cross = |a: Point, b: Point| [1, 2, 0].map(|k| a[k] * b[(k + 1) % 3] - a[(k + 1) % 3] * b[k]);
        let across =
            unit(cross(axis, if unit(axis)[2].abs() < 0.9 { [0.0, 0.0, 1.0] } else { [0.0, 1.0, 0.0] }));
        let beside = unit(cross(axis, across));
        let (count, wire) = (turns * SEGMENTS_IN_A_TURN, 0.14 * radius);
        let mut last = from;
        for segment in 0..=count {
            let along = LEAD + (1.0 - 2.0 * LEAD) * segment as f64 / count as f64;
            let opening = (segment.min(count - segment) as f64 / 4.0).min(1.0) * radius;
            let (sin, cos) = (std::f64::consts::TAU * segment as f64 / SEGMENTS_IN_A_TURN as f64).sin_cos();
            let next =
                [0, 1, 2].map(|k| from[k] + along * axis[k] + opening * (cos * across[k] + sin * beside[k]));
            self.rod(std::mem::replace(&mut last, next), next, wire, Role::Link);
        }
        self.rod(last, to, wire, Role::Link);
    }

    /// A box, given its middle and the halves of its sides.
    pub(crate) fn cuboid(&mut self, middle: Point, half: Point, role: Role) {
        let corner = |index: usize| {
            let (axis, mut at) = (index / 8, middle);
            for (k, bit) in [4, 1, 2].into_iter().enumerate() {
                at[(axis + k) % 3] += half[(axis + k) % 3] * if index & bit == 0 { -1.0 } else { 1.0 };
            }
            at
        };
        let triangles =
            (0..6).flat_map(|face| [[0, 1, 3], [0, 3, 2]].map(|triangle| triangle.map(|k| 4 * face + k)));
        self.surfaces.push(Surface {
            points: (0..24).map(corner).collect(),
            pattern: Vec::new(),
            triangles: triangles.collect(),
            role,
        });
    }

    /// A sphere that can be dragged.
    pub(crate) fn body(&mut self, part: usize, at: Point, radius: f64) {
        self.sphere(at, radius, Role::Body);
        self.handles.push(Handle { part, at, radius });
    }
}

/// A colour, in sRGB, for a share from 0 to 1. It runs from indigo through rose to yellow, and brightens all
/// the way, so that it reads without colour vision too.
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
    [0, 1, 2]
        .map(|k| (STOPS[below][k] + (place - below as f64) * (STOPS[below + 1][k] - STOPS[below][k])) as u8)
}
