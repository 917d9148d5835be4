//! All that can touch, as vertices in trees: the particles, and then each obstacle's corners.

use std::ops::Range;
use std::sync::Arc;

use glam::DVec3;

use super::tree::{Fan, Tree};
use crate::network::obstacle::Solid;
use crate::network::{Network, StateView};

/// The share of its size by which a vertex may leave its foreseen path. With more, a flat cloth
/// could no longer be told from a folded one; with less, the searches come more often.
const TOLERANCE: f64 = 0.1;
/// The least gaps of a cloth, as shares of a size: to itself, and to a solid.
const LEAST_OWN_GAP: f64 = 0.05;
const LEAST_SOLID_GAP: f64 = 0.02;
/// The particles keep the whole thickness from a convex solid by its formula, which is quicker. So
/// the triangles between them act only where they dip by a fifth of it.
const CONVEX_SHARE: f64 = 0.8;

/// The vertices of one tree, which numbers them from 0.
#[derive(Clone)]
pub struct Body {
    pub tree: Arc<Tree>,
    pub vertices: Range<usize>,
    pub obstacle: Option<u16>,
    /// An obstacle's.
    pub radius: f64,
    pub gap: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Margins {
    /// The least height of a particle's triangles.
    pub size: f64,
    pub tolerance: f64,
    /// How far it keeps from other parts of the cloth.
    pub gap: f64,
}

pub struct Geometry {
    /// An obstacle's are in its own coordinates.
    pub rest: Vec<DVec3>,
    pub margins: Vec<Margins>,
    /// The triangles and the loose particles, before anything tears.
    whole: [Body; 2],
    solids: Vec<Body>,
}

impl Geometry {
    pub fn new(network: &Network) -> Self {
        let (link, thickness) = (network.usual_link(), network.thickness);
        let mut sizes = vec![link; network.count()];
        for triangle in &network.triangles {
            let [a, b, c] = triangle.map(|corner| network.rest[corner as usize]);
            let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
            let height = (b - a).cross(c - a).length() / longest;
            for corner in triangle.map(|own| own as usize) {
                sizes[corner] = sizes[corner].min(height);
            }
        }
        let of_particle = |size: f64| Margins {
            size,
            tolerance: TOLERANCE * size,
            gap: thickness.clamp(LEAST_OWN_GAP * size, size),
        };
        let mut geometry = Self {
            rest: network.rest.clone(),
            margins: sizes.into_iter().map(of_particle).collect(),
            whole: particle_bodies(network, &network.triangles),
            solids: Vec::new(),
        };
        let least_gap = link
            * if network.is_cloth() {
                LEAST_SOLID_GAP
            } else {
                1e-6
            };
        for (obstacle, index) in network.obstacles.iter().zip(0..) {
            let (mesh, first) = (obstacle.solid.mesh(), geometry.rest.len());
            let tree = match mesh.points.len() {
                0 => continue,
                count @ ..=2 => {
                    Tree::of_fans(vec![Fan::bare(&[0, 1][..count])], &mesh.points, |_| false)
                }
                _ => Tree::of_triangles(&mesh.triangles, &mesh.points),
            };
            geometry.rest.extend(&mesh.points);
            let margins = Margins {
                tolerance: TOLERANCE * link * f64::from(obstacle.moves()),
                ..Margins::default()
            };
            geometry.margins.resize(geometry.rest.len(), margins);
            let is_convex = matches!(obstacle.solid, Solid::Convex(_));
            geometry.solids.push(Body {
                tree: Arc::new(tree),
                vertices: first..geometry.rest.len(),
                obstacle: Some(index),
                radius: obstacle.solid.radius(),
                gap: least_gap.max(thickness * if is_convex { CONVEX_SHARE } else { 1.0 }),
            });
        }
        geometry
    }

    /// The whole triangles, the particles that are in none, and then the obstacles.
    pub fn bodies(&self, network: &Network, broken: &[f64]) -> Vec<Body> {
        let particles = match network.is_cloth() && broken.contains(&1.0) {
            true => {
                let triangles = network.whole_triangles(StateView::of_links(broken));
                particle_bodies(network, &triangles.collect::<Vec<_>>())
            }
            false => self.whole.clone(),
        };
        particles.into_iter().chain(self.solids.clone()).collect()
    }

    /// Writes where the corners of the obstacles are, or only of those that move.
    pub fn place_solids(&self, network: &Network, t: f64, are_all: bool, places: &mut [DVec3]) {
        for body in &self.solids {
            let obstacle = &network.obstacles[usize::from(body.obstacle.unwrap_or_default())];
            if are_all || obstacle.moves() {
                let pose = obstacle.pose(t);
                for vertex in body.vertices.clone() {
                    places[vertex] = pose.transform_point3(self.rest[vertex]);
                }
            }
        }
    }
}

fn particle_bodies(network: &Network, triangles: &[[u32; 3]]) -> [Body; 2] {
    let mut is_loose: Vec<bool> = network
        .inverse_masses()
        .iter()
        .map(|&own| own > 0.0)
        .collect();
    (triangles.as_flattened().iter()).for_each(|&corner| is_loose[corner as usize] = false);
    let loose = (0..).zip(is_loose).filter(|own| own.1);
    let fans = loose.map(|(particle, _)| Fan::bare(&[particle])).collect();
    let trees = [
        Tree::of_triangles(triangles, &network.rest),
        Tree::of_fans(fans, &network.rest, |_| false),
    ];
    trees.map(|tree| Body {
        tree: Arc::new(tree),
        vertices: 0..network.count(),
        obstacle: None,
        radius: 0.0,
        gap: 0.0,
    })
}
