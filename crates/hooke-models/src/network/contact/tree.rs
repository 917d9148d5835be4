//! A surface's triangles in small fans, and a binary tree of those.
//!
//! It depends only on the shape at rest, so it is made once and its boxes are fitted anew.

use glam::DVec3;

use crate::network::groups::{Groups, Lists};

pub const MOST_TRIANGLES: usize = 8;
pub const MOST_VERTICES: usize = MOST_TRIANGLES + 2;
/// A vertex of more triangles is a *hub*: their boxes all overlap, and are told apart otherwise.
const MOST_AT_A_VERTEX: usize = 12;
/// A rim that turns inward by more than 20° may close over itself without a fold.
const WIDEST_RIM_ANGLE: f64 = 200.0_f64.to_radians();

/// Triangles in a row about a vertex; or else one edge, or one vertex.
#[derive(Clone, Copy, Default)]
pub struct Fan {
    /// The middle one, and then those around it.
    vertices: [u32; MOST_VERTICES],
    count: u8,
    /// Each vertex and edge is tested by one fan alone. These have a bit for each of its own: the
    /// vertices, the edges to them from the middle, and the edges to them from the last.
    owned: [u16; 3],
    /// Whether it can meet a neighbour only across a fold.
    pub is_regular: bool,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub children: [u32; 2],
    /// The middle of all its fans.
    pub hub: Option<u32>,
}

#[derive(Default)]
pub struct Tree {
    pub fans: Vec<Fan>,
    /// First one for each fan, and then each after its children.
    pub nodes: Vec<Node>,
    /// Of each regular fan, those with which it shares a vertex, and itself.
    pub neighbours: Lists,
}

impl Fan {
    /// One vertex, or the edge between two.
    pub fn bare(vertices: &[u32]) -> Self {
        let mut fan = Self {
            owned: [0b11, 0b10, 0],
            ..Self::default()
        };
        vertices.iter().for_each(|&vertex| fan.push(vertex));
        fan
    }

    fn push(&mut self, vertex: u32) {
        self.vertices[usize::from(self.count)] = vertex;
        self.count += 1;
    }

    pub fn vertices(&self) -> &[u32] {
        &self.vertices[..usize::from(self.count)]
    }

    fn own(&self, kind: usize) -> impl Iterator<Item = usize> + use<> {
        hooke_simd::lanes_in(u64::from(self.owned[kind]) & ((1 << self.count) - 1))
    }

    /// These give places in `vertices`.
    pub fn own_vertices(&self) -> impl Iterator<Item = usize> + use<> {
        self.own(0)
    }

    pub fn own_edges(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        (self.own(1).map(|k| [0, k])).chain(self.own(2).map(|k| [k - 1, k]))
    }

    pub fn triangles(&self) -> impl Iterator<Item = [usize; 3]> + use<> {
        (2..usize::from(self.count)).map(|k| [0, k - 1, k])
    }
}

/// Triangles, and those at each vertex.
struct Topology<'a> {
    triangles: &'a [[u32; 3]],
    at_vertex: Lists,
}

impl Topology<'_> {
    /// The triangles with this side, each with whether it runs from `a` to `b`, and its far corner.
    fn on_edge(&self, [a, b]: [u32; 2]) -> impl Iterator<Item = (usize, bool, u32)> {
        let [at_a, at_b] = [a, b].map(|end| self.at_vertex.of(end as usize));
        let fewer = if at_a.len() < at_b.len() { at_a } else { at_b };
        fewer.iter().filter_map(move |&index| {
            let corners = self.triangles[index as usize];
            let place = |end: u32| corners.iter().position(|&own| own == end);
            let (first, second) = place(a).zip(place(b))?;
            let is_forward = second == (first + 1) % 3;
            Some((index as usize, is_forward, corners[3 - first - second]))
        })
    }

    /// Whether each vertex has a few triangles, which face one way, and lies on no rim that turns
    /// inward.
    fn regular_vertices(&self, rest: &[DVec3]) -> Vec<bool> {
        let is_regular = |vertex: usize| {
            let around = self.at_vertex.of(vertex);
            if around.len() > MOST_AT_A_VERTEX {
                return false;
            }
            let mut sides = [[0; 2]; MOST_AT_A_VERTEX];
            for (side, &index) in sides.iter_mut().zip(around) {
                *side = turned_to(self.triangles[index as usize], vertex as u32);
            }
            let sides = &sides[..around.len()];
            let count =
                |end: usize, other: u32| sides.iter().filter(|own| own[end] == other).count();
            let angle = |side: &[u32; 2]| {
                let [a, b] = side.map(|end| rest[end as usize] - rest[vertex]);
                a.angle_between(b)
            };
            sides.iter().all(|&[a, b]| count(0, a) + count(1, b) == 2)
                && match sides.iter().filter(|side| count(1, side[0]) == 0).count() {
                    0 => true,
                    1 => sides.iter().map(angle).sum::<f64>() < WIDEST_RIM_ANGLE,
                    _ => false,
                }
        };
        (0..rest.len()).map(is_regular).collect()
    }

    /// Whole rings of triangles go first, and then what is left between them.
    fn fans(&self, count: usize) -> Vec<Fan> {
        let valence = |vertex: u32| self.at_vertex.of(vertex as usize).len();
        let mut left: Vec<usize> = (0..count as u32).map(valence).collect();
        let (mut is_taken, mut fans) = (vec![false; self.triangles.len()], Vec::new());
        for takes_any in [false, true] {
            for (seed, &corners) in self.triangles.iter().enumerate() {
                let middle = corners.into_iter().max_by_key(|&own| left[own as usize]);
                let middle = middle.unwrap_or_default();
                let is_whole = left[middle as usize] == valence(middle) && valence(middle) > 4;
                if !is_taken[seed] && (takes_any || is_whole) {
                    let fan = self.grow(seed, middle, &mut is_taken);
                    let corners = fan.triangles().flatten();
                    corners.for_each(|k| left[fan.vertices[k] as usize] -= 1);
                    fans.push(fan);
                }
            }
        }
        fans
    }

    /// The fan from a triangle, both ways about one of its corners.
    fn grow(&self, seed: usize, middle: u32, is_taken: &mut [bool]) -> Fan {
        let mut fan = Fan::default();
        let [first, second] = turned_to(self.triangles[seed], middle);
        for vertex in [middle, second, first] {
            fan.push(vertex);
        }
        is_taken[seed] = true;
        for is_forward in [false, true] {
            while usize::from(fan.count) < MOST_VERTICES
                && let Some((next, _, far)) = self
                    .on_edge([middle, fan.vertices[usize::from(fan.count) - 1]])
                    .find(|own| own.1 == is_forward && !is_taken[own.0])
            {
                is_taken[next] = true;
                fan.push(far);
            }
            if !is_forward {
                fan.vertices[1..usize::from(fan.count)].reverse();
            }
        }
        fan
    }

    /// An edge is its first triangle's, and a vertex its first fan's.
    fn share_out(&self, fans: &mut [Fan], count: usize) {
        let mut is_owned = vec![false; count];
        for fan in fans {
            for (k, &vertex) in fan.vertices[..usize::from(fan.count)].iter().enumerate() {
                fan.owned[0] |= u16::from(!is_owned[vertex as usize]) << k;
                is_owned[vertex as usize] = true;
            }
            for [_, k, next] in fan.triangles() {
                let [middle, a, b] = [0, k, next].map(|k| fan.vertices[k]);
                let is_first = |edge, far| {
                    let first = self.on_edge(edge).next();
                    u16::from(first.is_some_and(|own| own.1 && own.2 == far))
                };
                fan.owned[1] |= is_first([middle, a], b) << k | is_first([b, middle], a) << next;
                fan.owned[2] |= is_first([a, b], middle) << next;
            }
        }
    }
}

/// The other two corners, in their order after this one.
fn turned_to([a, b, c]: [u32; 3], corner: u32) -> [u32; 2] {
    match corner {
        _ if corner == a => [b, c],
        _ if corner == b => [c, a],
        _ => [a, b],
    }
}

impl Tree {
    pub fn of_triangles(triangles: &[[u32; 3]], rest: &[DVec3]) -> Self {
        let topology = Topology {
            triangles,
            at_vertex: Lists::inverse_of(rest.len(), triangles.iter().map(|own| &own[..])),
        };
        let (mut fans, is_regular) = (topology.fans(rest.len()), topology.regular_vertices(rest));
        topology.share_out(&mut fans, rest.len());
        for fan in &mut fans {
            fan.is_regular = fan.vertices().iter().all(|&own| is_regular[own as usize]);
        }
        let at_vertex = Lists::inverse_of(rest.len(), fans.iter().map(Fan::vertices));
        let mut neighbours = Lists::default();
        for fan in &fans {
            let vertices = fan.vertices().iter().filter(|_| fan.is_regular);
            neighbours.push_distinct(
                vertices
                    .flat_map(|&own| at_vertex.of(own as usize))
                    .copied(),
            );
        }
        let is_hub = |vertex: u32| topology.at_vertex.of(vertex as usize).len() > MOST_AT_A_VERTEX;
        Self {
            neighbours,
            ..Self::of_fans(fans, rest, is_hub)
        }
    }

    /// Each connected piece has a branch of its own, since pieces may drift far apart.
    pub fn of_fans(fans: Vec<Fan>, rest: &[DVec3], is_hub: impl Fn(u32) -> bool) -> Self {
        let mut pieces = Groups::new(rest.len());
        for fan in &fans {
            for &vertex in fan.vertices() {
                pieces.join(fan.vertices[0], vertex);
            }
        }
        let center = |fan: &Fan| {
            let places = fan.vertices().iter().map(|&own| rest[own as usize]);
            places.sum::<DVec3>() / f64::from(fan.count)
        };
        let mut branches: Vec<_> = (fans.iter().zip(0..))
            .map(|(fan, node)| Branch {
                piece: pieces.root(fan.vertices[0]),
                center: center(fan),
                node,
            })
            .collect();
        branches.sort_by_key(|own| own.piece);
        let mut nodes = (fans.iter())
            .map(|fan| Node {
                children: [0; 2],
                hub: Some(fan.vertices[0]).filter(|&middle| is_hub(middle)),
            })
            .collect();
        let mut roots: Vec<_> = branches
            .chunk_by_mut(|a, b| a.piece == b.piece)
            .map(|piece| join(piece, &mut nodes))
            .collect();
        if !roots.is_empty() {
            join(&mut roots, &mut nodes);
        }
        Self {
            fans,
            nodes,
            neighbours: Lists::default(),
        }
    }
}

#[derive(Clone, Copy)]
struct Branch {
    piece: u32,
    center: DVec3,
    node: u32,
}

/// Halves them across their widest direction, again and again.
fn join(branches: &mut [Branch], nodes: &mut Vec<Node>) -> Branch {
    if let [only] = branches {
        return *only;
    }
    let [low, high] = (branches.iter()).fold([DVec3::MAX, DVec3::MIN], |[low, high], own| {
        [low.min(own.center), high.max(own.center)]
    });
    let (axis, half) = ((high - low).max_position(), branches.len() / 2);
    branches.select_nth_unstable_by(half, |a, b| a.center[axis].total_cmp(&b.center[axis]));
    let (first, second) = branches.split_at_mut(half);
    let [first, second] = [join(first, nodes), join(second, nodes)];
    let [hub, other_hub] = [first, second].map(|own| nodes[own.node as usize].hub);
    nodes.push(Node {
        children: [first.node, second.node],
        hub: hub.filter(|_| hub == other_hub),
    });
    Branch {
        center: low.midpoint(high),
        node: nodes.len() as u32 - 1,
        ..first
    }
}
