//! The solids that a network cannot enter, and their motion.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DMat3, DVec3};
use hooke_expr::Expression;

use super::script::{INSTANT, Script};

/// The cosine of the angle from which an edge is drawn sharp.
const CREASE: f64 = 0.7;

/// About its own centre, before it turns.
#[derive(Clone, Debug)]
pub enum Solid {
    Convex(Convex),
    Mesh(Arc<SolidMesh>),
}

/// A solid with a formula for the distance from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Convex {
    /// All that lies below y = 0.
    Floor,
    /// All within the radius of the line from −`half` to `half`: a capsule, or a sphere.
    Round {
        half: DVec3,
        radius: f64,
    },
    Box {
        half: DVec3,
    },
}

#[derive(Debug)]
pub struct SolidMesh {
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    /// The corners of the box around its points.
    pub bounds: [DVec3; 2],
    creased: OnceLock<(Vec<u32>, Vec<[u32; 3]>)>,
}

impl SolidMesh {
    pub fn new(points: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Self {
        let grow = |[low, high]: [DVec3; 2], &at| [low.min(at), high.max(at)];
        Self {
            bounds: points.iter().fold([DVec3::MAX, DVec3::MIN], grow),
            points,
            triangles,
            creased: OnceLock::new(),
        }
    }

    /// For drawing: its points, each repeated on every side of a sharp edge, and triangles of those.
    pub fn creased(&self) -> &(Vec<u32>, Vec<[u32; 3]>) {
        self.creased.get_or_init(|| {
            let (mut points, mut sides) = (
                Vec::new(),
                vec![Vec::<(DVec3, u32)>::new(); self.points.len()],
            );
            let mut split = |triangle: &[u32; 3]| {
                let [a, b, c] = triangle.map(|corner| self.points[corner as usize]);
                let normal = (b - a).cross(c - a).normalize_or_zero();
                triangle.map(|corner| {
                    let sides = &mut sides[corner as usize];
                    let side = sides
                        .iter()
                        .find(|side| side.0.dot(normal) > CREASE)
                        .copied();
                    side.map(|side| side.1).unwrap_or_else(|| {
                        sides.push((normal, points.len() as u32));
                        points.push(corner);
                        points.len() as u32 - 1
                    })
                })
            };
            let triangles = self.triangles.iter().map(&mut split).collect();
            (points, triangles)
        })
    }
}

#[derive(Clone, Debug)]
pub struct Obstacle {
    pub solid: Solid,
    pub center: DVec3,
    pub friction: f64,
    pub offset: Option<Script>,
    /// An angle, and the unit vector that it is about.
    pub spin: Option<(Expression, DVec3)>,
}

impl Convex {
    /// The distance from its surface, which is negative inside, and the direction outward.
    pub fn distance(self, at: DVec3) -> (f64, DVec3) {
        match self {
            Self::Floor => (at.y, DVec3::Y),
            Self::Round { half, radius } => {
                let along = at.dot(half) / half.length_squared().max(f64::MIN_POSITIVE);
                let away = at - half * along.clamp(-1.0, 1.0);
                (away.length() - radius, away.normalize_or(DVec3::Y))
            }
            Self::Box { half } => {
                let (away, beyond) = (at - at.clamp(-half, half), at.abs() - half);
                let nearest_face = DVec3::AXES[beyond.max_position()] * at.signum();
                (
                    away.length() + beyond.max_element().min(0.0),
                    away.normalize_or(nearest_face),
                )
            }
        }
    }
}

impl Solid {
    /// Its corners and triangles. A round one has only the ends of its line, and a floor nothing.
    pub fn mesh(&self) -> Arc<SolidMesh> {
        let of_points = |points| SolidMesh::new(points, Vec::new());
        Arc::new(match *self {
            Self::Mesh(ref mesh) => return mesh.clone(),
            Self::Convex(Convex::Floor) => of_points(Vec::new()),
            Self::Convex(Convex::Round { half, .. }) if half == DVec3::ZERO => {
                of_points(vec![half])
            }
            Self::Convex(Convex::Round { half, .. }) => of_points(vec![-half, half]),
            Self::Convex(Convex::Box { half }) => box_mesh(half),
        })
    }

    /// How far it reaches beyond its `mesh`.
    pub fn radius(&self) -> f64 {
        match *self {
            Self::Convex(Convex::Round { radius, .. }) => radius,
            _ => 0.0,
        }
    }
}

/// Bit k of a corner's number says on which side it lies along axis k.
fn box_mesh(half: DVec3) -> SolidMesh {
    let corner = |bits: u32| {
        half * DVec3::from([1, 2, 4].map(|bit| [-1.0, 1.0][usize::from(bits & bit != 0)]))
    };
    let faces = [[1, 2, 4], [2, 4, 1], [4, 1, 2]]
        .into_iter()
        .flat_map(|[out, a, b]| {
            [
                [0, b, a + b],
                [0, a + b, a],
                [out, out + a, 7],
                [out, 7, out + b],
            ]
        });
    SolidMesh::new((0..8).map(corner).collect(), faces.collect())
}

impl Obstacle {
    pub fn moves(&self) -> bool {
        self.offset.is_some() || self.spin.is_some()
    }

    /// Whether it stands still, at a place that its key `center` gives.
    pub fn can_be_dragged(&self) -> bool {
        let is_centered = match self.convex() {
            Some(Convex::Floor) => false,
            Some(Convex::Round { half, .. }) => half == DVec3::ZERO,
            _ => true,
        };
        is_centered && !self.moves()
    }

    pub fn convex(&self) -> Option<Convex> {
        match self.solid {
            Solid::Convex(convex) => Some(convex),
            Solid::Mesh(_) => None,
        }
    }

    /// As `Convex::distance`, if it stands still. A mesh counts as the box around it.
    pub fn distance(&self, at: DVec3) -> (f64, DVec3) {
        match &self.solid {
            Solid::Convex(convex) => convex.distance(at - self.center),
            Solid::Mesh(mesh) => {
                let ([low, high], at) = (mesh.bounds, at - self.center);
                let half = (high - low) / 2.0;
                Convex::Box { half }.distance(at - low.midpoint(high))
            }
        }
    }

    /// About that of its fastest part. Turning moves no floor or sphere into new room.
    pub fn speed(&self, t: f64) -> f64 {
        let [now, soon] = [t, t + INSTANT * t.abs().max(1.0)];
        let corners = match &self.solid {
            _ if !self.moves() => return 0.0,
            Solid::Convex(Convex::Floor) => [DVec3::ZERO; 2],
            solid => solid.mesh().bounds,
        };
        let moved = |at: DVec3| {
            self.pose(soon)
                .transform_point3(at)
                .distance(self.pose(now).transform_point3(at))
        };
        moved(corners[0]).max(moved(corners[1])) / (soon - now)
    }

    /// From the solid's own coordinates to the scene's.
    pub fn pose(&self, t: f64) -> DAffine3 {
        let values = &mut Vec::new();
        let offset = (self.offset.as_ref()).map(|own| own.at(t, self.center, values));
        let turn = (self.spin.as_ref())
            .map(|(angle, axis)| DMat3::from_axis_angle(*axis, angle.evaluate(t, &[], values)));
        DAffine3::from_mat3_translation(
            turn.unwrap_or(DMat3::IDENTITY),
            self.center + offset.unwrap_or_default(),
        )
    }
}
