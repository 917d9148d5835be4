//! Finding where a network passes through itself, or lies in a solid.

use glam::DVec3;

use super::geometry::Body;
use super::search::Search;
use super::tree::Fan;
use crate::network::Network;

/// A particle's marks: it belongs to a part that passes through the cloth, or into a solid.
pub const ITSELF: u8 = 1;
pub const A_SOLID: u8 = 2;

/// Edges are moved this way by a billionth of their length, so that one which only touches a
/// triangle is above it, and none passes exactly through a side.
const NUDGE: DVec3 = DVec3::new(0.137e-9, 1e-9, 0.291e-9);

/// Each particle's marks, or nothing if none has any. `places` has the solids' corners too.
pub fn mark(
    network: &Network,
    search: &mut Search,
    t: f64,
    places: &[DVec3],
    broken: &[f64],
) -> Vec<u8> {
    let mut marks = vec![0; places.len()];
    search.visit_at_rest(places, broken, |[first, second]| {
        let mark = second.0.obstacle.map_or(ITSELF, |_| A_SOLID);
        // A round solid has no triangles, and is left to its formula.
        for (own, other) in [(first, second), (second, first)]
            .into_iter()
            .filter(|_| second.0.radius == 0.0)
        {
            let nudge = own.0.obstacle.map_or(NUDGE, |_| -NUDGE);
            for edge in own.1.own_edges().map(|edge| named(own, edge)) {
                for triangle in other.1.triangles().map(|corners| named(other, corners)) {
                    let [p, q] = edge.map(|end| places[end]);
                    let ends = [p, q].map(|end| end + nudge * p.distance(q));
                    if !edge.iter().any(|end| triangle.contains(end))
                        && crosses(ends, triangle.map(|corner| places[corner]))
                    {
                        edge.iter()
                            .chain(&triangle)
                            .for_each(|&own| marks[own] |= mark);
                    }
                }
            }
        }
    });
    marks[network.count()..].fill(0);
    for (convex, obstacle) in network
        .obstacles
        .iter()
        .filter_map(|own| Some((own.convex()?, own)))
    {
        let inward = obstacle.pose(t).inverse();
        for particle in (0..network.count()).filter(|&own| network.masses[own] > 0.0) {
            let distance = convex.distance(inward.transform_point3(places[particle])).0;
            marks[particle] |= A_SOLID * u8::from(distance < -1e-9 * network.usual_link());
        }
    }
    if marks.iter().all(|&own| own == 0) {
        marks.clear();
    }
    marks
}

fn named<const N: usize>((body, fan): (&Body, &Fan), part: [usize; N]) -> [usize; N] {
    part.map(|k| body.vertices.start + fan.vertices()[k] as usize)
}

fn crosses([p, q]: [DVec3; 2], [a, b, c]: [DVec3; 3]) -> bool {
    let normal = (b - a).cross(c - a);
    let turn = |from: DVec3, to: DVec3| (from - p).cross(to - p).dot(q - p) > 0.0;
    (normal.dot(p - a) > 0.0) != (normal.dot(q - a) > 0.0)
        && turn(a, b) == turn(b, c)
        && turn(b, c) == turn(c, a)
}
