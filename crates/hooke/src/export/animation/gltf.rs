//! An animation as binary glTF 2.0.

use std::collections::HashMap;
use std::io::{self, Write};

use glam::{DVec3, Quat, Vec3};
use hooke_models::picture::Shape;
use serde_json::{Value, json};

use super::Animation;

// The numbers of OpenGL, which glTF keeps.
const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const VERTICES: Option<u32> = Some(34962);
const INDICES: Option<u32> = Some(34963);

/// Its triangles, and then its lines.
pub fn elements(shape: &Shape) -> impl Iterator<Item = &[u32]> {
    (shape.triangles.iter().map(|own| &own[..])).chain(shape.lines.iter().map(|own| &own[..]))
}

/// A point with one place in the texture.
#[derive(Clone, Copy)]
struct Vertex {
    point: u32,
    texture: [f32; 2],
    /// From this frame on it lies at that point, so that a torn element has no size.
    collapse: Option<(u32, u32)>,
}

/// The vertices, and the elements' corners among them. `tears` gives the frame at which one does.
fn vertices(shape: &Shape, tears: impl Fn(usize) -> Option<u32>) -> (Vec<Vertex>, Vec<u32>) {
    let vertex = |point, texture, collapse| Vertex {
        point,
        texture,
        collapse,
    };
    let mut all: Vec<_> = (0..shape.points.len() as u32)
        .map(|own| vertex(own, [0.0; 2], None))
        .collect();
    let (mut known, mut is_taken, mut corners) =
        (HashMap::new(), vec![false; all.len()], Vec::new());
    for (index, element) in elements(shape).enumerate() {
        for (k, &point) in element.iter().enumerate() {
            // An OBJ file's texture runs upward, and this one's downward.
            let texture =
                (shape.texture.get(index)).map_or([0.0; 2], |own| [own[k][0], 1.0 - own[k][1]]);
            let own = vertex(
                point,
                texture,
                tears(index).map(|frame| (frame, element[0])),
            );
            let key = (point, texture.map(f32::to_bits), own.collapse);
            corners.push(*known.entry(key).or_insert_with(|| {
                // Each point's first vertex keeps its number.
                if own.collapse.is_none() && !std::mem::replace(&mut is_taken[point as usize], true)
                {
                    all[point as usize] = own;
                    return point;
                }
                all.push(own);
                all.len() as u32 - 1
            }));
        }
    }
    (all, corners)
}

pub fn count_vertices(shape: &Shape) -> usize {
    vertices(shape, |_| None).0.len()
}

/// Each point's: the sum of its triangles', by their areas.
fn normals<'a>(points: &[[f32; 3]], triangles: impl Iterator<Item = &'a [u32; 3]>) -> Vec<Vec3> {
    let mut sums = vec![DVec3::ZERO; points.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| Vec3::from(points[corner as usize]).as_dvec3());
        triangle
            .iter()
            .for_each(|&corner| sums[corner as usize] += (b - a).cross(c - a));
    }
    sums.into_iter()
        .map(|sum| sum.normalize_or(DVec3::Y).as_vec3())
        .collect()
}

#[derive(Default)]
struct Document {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    meshes: Vec<Value>,
    nodes: Vec<Value>,
    samplers: Vec<Value>,
    channels: Vec<Value>,
}

impl Document {
    /// Returns the accessor's number.
    fn add(
        &mut self,
        numbers: impl Iterator<Item = [u8; 4]>,
        target: Option<u32>,
        mut accessor: Value,
    ) -> usize {
        let first = self.bytes.len();
        self.bytes.extend(numbers.flatten());
        let mut view =
            json!({"buffer": 0, "byteOffset": first, "byteLength": self.bytes.len() - first});
        target
            .into_iter()
            .for_each(|target| view["target"] = target.into());
        accessor["bufferView"] = self.views.len().into();
        self.views.push(view);
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    fn floats<const N: usize>(
        &mut self,
        items: impl Iterator<Item = [f32; N]>,
        target: Option<u32>,
    ) -> usize {
        let items: Vec<_> = items.collect();
        let extreme = |pick: fn(f32, f32) -> f32| {
            let of_part = |k: usize| items.iter().map(|own| own[k]).reduce(pick);
            (0..N).map(of_part).collect::<Vec<_>>()
        };
        let accessor = json!({
            "componentType": FLOAT,
            "count": items.len(),
            "type": (["SCALAR", "VEC2", "VEC3", "VEC4"][N - 1]),
            "min": extreme(f32::min),
            "max": extreme(f32::max),
        });
        self.add(
            items.as_flattened().iter().map(|own| own.to_le_bytes()),
            target,
            accessor,
        )
    }

    fn vectors(&mut self, items: impl Iterator<Item = Vec3>) -> usize {
        self.floats(items.map(Into::into), VERTICES)
    }

    fn indices(&mut self, corners: &[u32]) -> usize {
        let accessor =
            json!({"componentType": UNSIGNED_INT, "count": corners.len(), "type": "SCALAR"});
        self.add(
            corners.iter().map(|own| own.to_le_bytes()),
            INDICES,
            accessor,
        )
    }

    fn add_node(&mut self, name: &str, primitive: Value, place: DVec3, turn: Quat) {
        self.nodes.push(json!({
            "name": name,
            "mesh": self.meshes.len(),
            "translation": place.to_array(),
            "rotation": turn.to_array(),
        }));
        self.meshes
            .push(json!({"name": name, "primitives": [primitive]}));
    }

    /// Of the last node.
    fn animate(&mut self, path: &str, times: usize, values: usize) {
        let target = json!({"node": self.nodes.len() - 1, "path": path});
        self.channels
            .push(json!({"sampler": self.samplers.len(), "target": target}));
        self.samplers
            .push(json!({"input": times, "output": values, "interpolation": "LINEAR"}));
    }

    fn add_network(&mut self, animation: &Animation, times: usize) {
        let Animation { shape, frames, .. } = animation;
        let (count, is_surface) = (animation.frames(), !shape.triangles.is_empty());
        let (vertices, corners) = vertices(shape, |own| {
            Some(frames.lifetimes[own]).filter(|&own| own < count as u32)
        });
        let at_frame = |frame: usize| {
            let whole = (shape.triangles.iter().zip(&frames.lifetimes))
                .filter(|own| frame < *own.1 as usize);
            let normals = normals(&frames.points[frame], whole.map(|own| own.0));
            let of_vertex = |own: &Vertex| {
                let collapse = own.collapse.filter(|collapse| frame >= collapse.0 as usize);
                let point = collapse.map_or(own.point, |collapse| collapse.1) as usize;
                [frames.points[frame][point].into(), normals[point]]
            };
            vertices.iter().map(of_vertex).collect::<Vec<[Vec3; 2]>>()
        };
        let (first, names) = (
            at_frame(0),
            &["POSITION", "NORMAL"][..1 + usize::from(is_surface)],
        );
        let mut attributes = |values: &[[Vec3; 2]], is_change: bool| {
            let mut attribute = |k: usize| {
                let less = |(own, first): (&[Vec3; 2], &[Vec3; 2])| {
                    own[k] - first[k] * f32::from(is_change)
                };
                self.vectors(values.iter().zip(&first).map(less))
            };
            Value::from_iter(
                names
                    .iter()
                    .enumerate()
                    .map(|(k, &name)| (name, attribute(k))),
            )
        };
        let mut primitive = json!({"attributes": attributes(&first, false), "material": 0});
        if count > 1 {
            primitive["targets"] = (1..count)
                .map(|frame| attributes(&at_frame(frame), true))
                .collect();
        }
        if is_surface {
            primitive["attributes"]["TEXCOORD_0"] = self
                .floats(vertices.iter().map(|own| own.texture), VERTICES)
                .into();
        }
        // Points, lines or triangles.
        primitive["mode"] = (if is_surface {
            4
        } else {
            u32::from(!corners.is_empty())
        })
        .into();
        if !corners.is_empty() {
            primitive["indices"] = self.indices(&corners).into();
        }
        self.add_node(
            animation.scene.kind(),
            primitive,
            animation.origin(),
            Quat::IDENTITY,
        );
        if count > 1 {
            let weights =
                (0..count).flat_map(|frame| (1..count).map(move |own| [f32::from(own == frame)]));
            let weights = self.floats(weights, None);
            self.animate("weights", times, weights);
        }
    }

    fn add_obstacles(&mut self, animation: &Animation, times: usize) {
        let Some(particles) = animation.scene.model.extensions().particles else {
            return;
        };
        let poses: Vec<_> = animation
            .frames
            .times
            .iter()
            .map(|&t| particles.obstacle_poses(t))
            .collect();
        for (index, shape) in particles
            .obstacle_shapes()
            .iter()
            .enumerate()
            .filter(|own| !own.1.triangles.is_empty())
        {
            let points: Vec<_> = shape
                .points
                .iter()
                .map(|own| own.map(|x| x as f32))
                .collect();
            let primitive = json!({
                "attributes": {
                    "POSITION": self.floats(points.iter().copied(), VERTICES),
                    "NORMAL": self.vectors(normals(&points, shape.triangles.iter()).into_iter()),
                },
                "indices": self.indices(shape.triangles.as_flattened()),
                "material": 1,
            });
            let (start, poses) = (poses[0][index], poses.iter().map(|own| own[index]));
            let turn = |pose: glam::DAffine3| Quat::from_mat3(&pose.matrix3.as_mat3()).normalize();
            self.add_node(
                &format!("obstacle {index}"),
                primitive,
                start.translation,
                turn(start),
            );
            if poses.clone().any(|own| own != start) {
                let places = self.floats(
                    poses.clone().map(|own| own.translation.as_vec3().into()),
                    None,
                );
                let turns = self.floats(poses.map(|own| turn(own).into()), None);
                self.animate("translation", times, places);
                self.animate("rotation", times, turns);
            }
        }
    }
}

pub fn write(animation: &Animation, mut file: impl Write) -> io::Result<()> {
    let mut document = Document::default();
    let times = document.floats(
        animation
            .frames
            .times
            .iter()
            .map(|&t| [animation.elapsed(t)]),
        None,
    );
    document.add_network(animation, times);
    document.add_obstacles(animation, times);
    let material = |name: &str, color: [f64; 4]| {
        let surface =
            json!({"baseColorFactor": color, "metallicFactor": 0, "roughnessFactor": 0.9});
        json!({"name": name, "doubleSided": true, "pbrMetallicRoughness": surface})
    };
    let materials = [
        material("fabric", [0.1, 0.3, 0.7, 1.0]),
        material("solid", [0.4, 0.4, 0.4, 1.0]),
    ];
    let mut root = json!({
        "asset": {"version": "2.0", "generator": "Hooke"},
        "scene": 0,
        "scenes": [{"name": animation.scene.title(), "nodes": Vec::from_iter(0..document.nodes.len())}],
        "materials": materials[..document.nodes.len().min(2)],
        "nodes": document.nodes,
        "meshes": document.meshes,
        "accessors": document.accessors,
        "bufferViews": document.views,
        "buffers": [{"byteLength": document.bytes.len()}],
    });
    if !document.channels.is_empty() {
        root["animations"] =
            json!([{"name": "run", "samplers": document.samplers, "channels": document.channels}]);
    }
    let mut text = root.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let length = |bytes: usize| {
        u32::try_from(bytes)
            .map(u32::to_le_bytes)
            .map_err(io::Error::other)
    };
    let whole = length(28 + text.len() + document.bytes.len())?;
    file.write_all(
        [
            *b"glTF",
            2_u32.to_le_bytes(),
            whole,
            length(text.len())?,
            *b"JSON",
        ]
        .as_flattened(),
    )?;
    file.write_all(&text)?;
    file.write_all([length(document.bytes.len())?, *b"BIN\0"].as_flattened())?;
    file.write_all(&document.bytes)?;
    file.flush()
}
