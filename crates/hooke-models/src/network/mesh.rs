//! A file's polygons as triangles, with the vertices at one point made one.

use std::collections::{HashMap, HashSet};

use glam::DVec3;

use super::obj::Polygons;
use super::obstacle::SolidMesh;

pub struct Mesh {
    pub vertices: Vec<DVec3>,
    /// For each vertex, the first one at its point. The faces and triangles name only those.
    pub originals: Vec<u32>,
    /// Those that have an area.
    pub faces: Vec<Face>,
    pub triangles: Vec<[u32; 3]>,
    /// At each triangle's corners, or empty if the file has none.
    pub texture: Vec<[[f32; 2]; 3]>,
}

pub struct Face {
    pub corners: Vec<u32>,
    pub is_convex: bool,
    /// Its places in `Mesh::triangles`.
    pub triangles: std::ops::Range<usize>,
}

impl Mesh {
    pub fn new(
        Polygons {
            vertices,
            texture,
            faces,
        }: Polygons,
    ) -> Self {
        let mut mesh = Self {
            originals: originals(&vertices),
            vertices,
            faces: Vec::new(),
            triangles: Vec::new(),
            texture: Vec::new(),
        };
        let has_texture = faces
            .iter()
            .flatten()
            .any(|own| own.texture < texture.len());
        let mut seen = HashSet::new();
        for mut face in faces {
            seen.clear();
            face.retain_mut(|corner| {
                corner.vertex = mesh.originals[corner.vertex as usize];
                seen.insert(corner.vertex)
            });
            let places: Vec<DVec3> = face
                .iter()
                .map(|own| mesh.vertices[own.vertex as usize])
                .collect();
            let ((triangles, is_convex), first) = (triangulate(&places), mesh.triangles.len());
            for corners in triangles.iter().map(|own| own.map(|k| face[k])) {
                mesh.triangles.push(corners.map(|own| own.vertex));
                let at = corners.map(|own| texture.get(own.texture).copied().unwrap_or_default());
                mesh.texture.extend(has_texture.then_some(at));
            }
            mesh.faces.extend((!triangles.is_empty()).then(|| Face {
                corners: face.iter().map(|own| own.vertex).collect(),
                is_convex,
                triangles: first..mesh.triangles.len(),
            }));
        }
        mesh
    }

    /// Without the vertices that no triangle names.
    pub fn into_solid(self) -> SolidMesh {
        let (mut numbers, mut points) = (vec![None; self.vertices.len()], Vec::new());
        let mut renumber = |corner: u32| {
            *numbers[corner as usize].get_or_insert_with(|| {
                points.push(self.vertices[corner as usize]);
                points.len() as u32 - 1
            })
        };
        let triangles = self
            .triangles
            .iter()
            .map(|own| own.map(&mut renumber))
            .collect();
        SolidMesh::new(points, triangles)
    }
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
