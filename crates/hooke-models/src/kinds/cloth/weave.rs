//! Laying out a cloth's links and triangles, on a grid or along a mesh.
//!
//! The masses are left as shares: equal on a grid, and by area on a mesh.

use std::collections::{HashMap, HashSet};

use glam::DVec3;

use crate::network::{LINK_PATTERNS, Link, LinkFamily, Mesh, Network, Sheet};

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
pub fn mesh(mesh: Mesh, origin: DVec3, properties: LinkProperties) -> Network {
    let (vertices, mut pairs) = (&mesh.vertices, <[Vec<[u32; 2]>; 3]>::default());
    let mut masses = vec![0.0; vertices.len()];
    for face in &mesh.faces {
        let (corners, triangles) = (&face.corners, &mesh.triangles[face.triangles.clone()]);
        let around = |k: usize| corners[k % corners.len()];
        let apart = |gap: usize| (0..corners.len()).map(move |k| [around(k), around(k + gap)]);
        pairs[LinkFamily::Structural as usize].extend(apart(1));
        let shear = &mut pairs[LinkFamily::Shear as usize];
        // To cut a concave corner, a link would leave the face.
        match face.is_convex {
            true => shear.extend(apart(2)),
            false => shear.extend(
                triangles
                    .iter()
                    .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]),
            ),
        }
        let mut weigh = |triangle: [u32; 3], share: f64| {
            let [a, b, c] = triangle.map(|corner| vertices[corner as usize]);
            let area = (b - a).cross(c - a).length();
            for corner in triangle {
                masses[corner as usize] += share * area;
            }
        };
        // A quadrilateral is cut along both diagonals, so that a symmetric mesh stays so.
        if face.is_convex && corners.len() == 4 {
            (0..4).for_each(|k| weigh([k, k + 1, k + 2].map(around), 0.5));
        } else {
            triangles.iter().for_each(|&triangle| weigh(triangle, 1.0));
        }
    }
    let twins = (0..)
        .zip(mesh.originals)
        .filter(|(copy, original)| copy != original);
    let mut network = Network {
        rest: vertices.iter().map(|&vertex| origin + vertex).collect(),
        masses,
        twins: twins.collect(),
        triangles: mesh.triangles,
        texture: mesh.texture,
        ..Network::default()
    };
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
