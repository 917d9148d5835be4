//! Laying out a cloth's links and triangles, on a grid or along a mesh.
//!
//! The masses are left as shares: one for each vertex that a face uses.

use std::collections::{HashMap, HashSet};

use glam::DVec3;

use super::obj::Mesh;
use crate::network::{LINK_PATTERNS, Link, LinkFamily, Network, Sheet};

/// The stiffness of each `LinkFamily`, and the damping of all.
#[derive(Clone, Copy)]
pub struct LinkProperties {
    pub stiffness: [f64; 3],
    pub damping: f64,
}

impl LinkProperties {
    fn link(self, ends: [u32; 2], family: LinkFamily, rest: f64) -> Option<Link> {
        let stiffness = self.stiffness[family as usize];
        (stiffness > 0.0).then_some(Link {
            ends,
            family,
            rest,
            stiffness,
            damping: self.damping,
        })
    }
}

/// `across` and `down` lead from a particle to the next in its row and in its column.
pub fn grid(
    [columns, rows]: [usize; 2],
    origin: DVec3,
    [across, down]: [DVec3; 2],
    properties: LinkProperties,
) -> Network {
    let at = |row: usize, column: usize| (row * columns + column) as u32;
    let cells = |rows: usize, columns: usize| {
        (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
    };
    let rests = LINK_PATTERNS.map(|pattern| {
        (pattern.columns as f64 * across + (pattern.rows[1] as f64 - pattern.rows[0] as f64) * down)
            .length()
    });
    let mut links = Vec::with_capacity(LINK_PATTERNS.len() * rows * columns);
    for (pattern, rest) in LINK_PATTERNS.iter().zip(rests) {
        let places = cells(
            rows.saturating_sub(pattern.height()),
            columns.saturating_sub(pattern.columns),
        );
        let ends = places.map(|(row, column)| {
            [
                at(row + pattern.rows[0], column),
                at(row + pattern.rows[1], column + pattern.columns),
            ]
        });
        links.extend(ends.filter_map(|ends| properties.link(ends, pattern.family, rest)));
    }
    let triangles = cells(rows - 1, columns - 1).flat_map(|(row, column)| {
        let corners = [
            at(row, column),
            at(row + 1, column),
            at(row + 1, column + 1),
            at(row, column + 1),
        ];
        // The diagonals alternate, so that the wind and the picture have no grain.
        let [a, b, c, d] = [0, 1, 2, 3].map(|k| corners[(k + row + column) % 4]);
        [[a, b, c], [a, c, d]]
    });
    Network {
        rest: cells(rows, columns)
            .map(|(row, column)| origin + column as f64 * across + row as f64 * down)
            .collect(),
        masses: vec![1.0; rows * columns],
        links,
        triangles: triangles.collect(),
        sheet: Some(Sheet {
            columns,
            rows,
            rests,
            stiffness: properties.stiffness,
        }),
        ..Network::default()
    }
}

/// Face edges are structural. Shear links cut each corner of a convex face with more than three, or
/// follow a concave one's triangles. Bend links join the far corners of the two triangles on an
/// edge.
pub fn mesh(Mesh { vertices, faces }: Mesh, origin: DVec3, properties: LinkProperties) -> Network {
    let originals = originals(&vertices);
    let mut network = Network {
        rest: vertices.iter().map(|&vertex| origin + vertex).collect(),
        masses: vec![0.0; vertices.len()],
        ..Network::default()
    };
    network.twins = (0..)
        .zip(originals.iter().copied())
        .filter(|(copy, original)| copy != original)
        .collect();
    let mut pairs: [Vec<[u32; 2]>; 3] = Default::default();
    let mut is_used = vec![false; vertices.len()];
    for written in faces {
        let mut seen = HashSet::new();
        let face: Vec<u32> = written
            .iter()
            .map(|&corner| originals[corner as usize])
            .filter(|&corner| seen.insert(corner))
            .collect();
        let corners: Vec<DVec3> = face
            .iter()
            .map(|&corner| vertices[corner as usize])
            .collect();
        let (triangles, is_convex) = triangulate(&corners);
        if !triangles.is_empty() {
            written
                .iter()
                .for_each(|&corner| is_used[corner as usize] = true);
            let count = face.len();
            let apart = |gap: usize| (0..count).map(move |k| [k, (k + gap) % count]);
            let sides = triangles
                .iter()
                .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
            // To cut a concave corner, a link would leave the face.
            let across: Vec<_> = if is_convex {
                apart(2).collect()
            } else {
                sides.collect()
            };
            let named = |pair: [usize; 2]| pair.map(|k| face[k]);
            pairs[LinkFamily::Structural as usize].extend(apart(1).map(named));
            pairs[LinkFamily::Shear as usize].extend(across.into_iter().map(named));
        }
        network
            .triangles
            .extend(triangles.iter().map(|triangle| triangle.map(|k| face[k])));
    }
    for (&original, is_used) in originals.iter().zip(is_used) {
        network.masses[original as usize] += f64::from(is_used);
    }
    let mut far_corners = HashMap::new();
    for &[a, b, c] in &network.triangles {
        for [from, to, far] in [[a, b, c], [b, c, a], [c, a, b]] {
            pairs[LinkFamily::Bend as usize].extend(
                far_corners
                    .insert([from.min(to), from.max(to)], far)
                    .map(|other| [other, far]),
            );
        }
    }
    let mut linked = HashSet::new();
    for (family, pairs) in [LinkFamily::Structural, LinkFamily::Shear, LinkFamily::Bend]
        .into_iter()
        .zip(pairs)
    {
        for [a, b] in pairs
            .into_iter()
            .filter(|&[a, b]| a != b && linked.insert([a.min(b), a.max(b)]))
        {
            network.links.extend(properties.link(
                [a, b],
                family,
                vertices[a as usize].distance(vertices[b as usize]),
            ));
        }
    }
    network
}

/// A face's triangles that have an area, by their corners' places in it, and whether it is convex.
fn triangulate(corners: &[DVec3]) -> (Vec<[usize; 3]>, bool) {
    let area = |[a, b, c]: [usize; 3]| (corners[b] - corners[a]).cross(corners[c] - corners[a]);
    let (count, fan) = (corners.len(), (2..corners.len()).map(|k| [0, k - 1, k]));
    let normal = fan.clone().map(area).sum::<DVec3>().normalize_or_zero();
    let is_flat = |triangle: &[usize; 3]| !has_area(triangle.map(|k| corners[k]));
    let mut turns = (0..count).map(|k| [k, (k + 1) % count, (k + 2) % count]);
    let is_convex = turns.all(|turn| is_flat(&turn) || area(turn).dot(normal) >= 0.0);
    let mut triangles: Vec<[usize; 3]> = if is_convex {
        fan.collect()
    } else {
        let (right, up) = normal.any_orthonormal_pair();
        let in_plane = |&corner: &DVec3| [right, up].map(|axis| (corner - corners[0]).dot(axis));
        let plane: Vec<f64> = corners.iter().flat_map(in_plane).collect();
        let ears = earcutr::earcut(&plane, &[], 2).unwrap_or_default();
        let facing = |&[a, b, c]: &[usize; 3]| {
            if area([a, b, c]).dot(normal) < 0.0 {
                [a, c, b]
            } else {
                [a, b, c]
            }
        };
        ears.as_chunks().0.iter().map(facing).collect()
    };
    triangles.retain(|triangle| !is_flat(triangle));
    (triangles, is_convex)
}

fn has_area([a, b, c]: [DVec3; 3]) -> bool {
    (b - a).cross(c - a).length() > 1e-12 * (b - a).length() * (c - a).length()
}

/// For each vertex, the first one at its point, to within a billionth of the mesh's size.
fn originals(vertices: &[DVec3]) -> Vec<u32> {
    let size = vertices
        .iter()
        .map(|vertex| vertex.distance(vertices[0]))
        .fold(f64::MIN_POSITIVE, f64::max);
    let mut first_at = HashMap::new();
    let point = |vertex: DVec3| {
        ((vertex - vertices[0]) / size * 1e9)
            .round()
            .to_array()
            .map(|x| x as i64)
    };
    (0..)
        .zip(vertices)
        .map(|(index, &vertex)| *first_at.entry(point(vertex)).or_insert(index))
        .collect()
}
