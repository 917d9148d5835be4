//! Laying out a cloth's links and triangles, on a grid or along a mesh.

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

/// Face edges are structural. Shear links cut each corner of a face with more than three, and bend
/// links join the far corners of the two triangles on an edge.
pub fn mesh(Mesh { vertices, faces }: Mesh, origin: DVec3, properties: LinkProperties) -> Network {
    let originals = originals(&vertices);
    let mut network = Network {
        rest: vertices.iter().map(|&vertex| origin + vertex).collect(),
        ..Network::default()
    };
    network.twins = (0..)
        .zip(originals.iter().copied())
        .filter(|(copy, original)| copy != original)
        .collect();
    let mut pairs: [Vec<[u32; 2]>; 3] = Default::default();
    for face in faces {
        let mut seen = HashSet::new();
        let face: Vec<u32> = face
            .into_iter()
            .map(|corner| originals[corner as usize])
            .filter(|&corner| seen.insert(corner))
            .collect();
        let fan = (2..face.len()).map(|k| [face[0], face[k - 1], face[k]]);
        let before = network.triangles.len();
        network.triangles.extend(
            fan.filter(|triangle| has_area(triangle.map(|corner| vertices[corner as usize]))),
        );
        if network.triangles.len() > before {
            let apart = |gap: usize| {
                (0..face.len())
                    .map(|k| [face[k], face[(k + gap) % face.len()]])
                    .collect::<Vec<_>>()
            };
            pairs[LinkFamily::Structural as usize].extend(apart(1));
            pairs[LinkFamily::Shear as usize].extend(apart(2));
        }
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
