//! Cones of normals (Volino and Magnenat-Thalmann, 1994), which show that a small part of a surface
//! has no fold, and so cannot reach itself.
//!
//! A cone is a set of 32 fixed directions: those that every normal leans toward. That of two parts
//! is the intersection of theirs.

use glam::Vec3A;

use super::forecast::Outlook;
use super::tree::{Fan, MOST_VERTICES};

pub type Cone = u32;

/// The x, y and z of the axes through the corners and the faces of an icosahedron. No direction is
/// more than 23° from one of them.
const AXES: [[f32; 16]; 3] = {
    let (a, b) = (0.525_731_1, 0.850_650_8);
    let (c, d, e) = (0.577_350_3, 0.934_172_4, 0.356_822_1);
    [
        [0.0, 0.0, a, -a, b, b, 0.0, 0.0, d, d, e, -e, c, c, c, c],
        [a, -a, b, b, 0.0, 0.0, d, d, e, -e, 0.0, 0.0, c, c, -c, -c],
        [b, b, 0.0, 0.0, a, -a, e, -e, 0.0, 0.0, d, d, c, -c, c, -c],
    ]
};

/// For the rest of the forecast.
///
/// With sides u and v that move evenly by Δu and Δv, u × v keeps within |Δu × Δv|/4 of the chord
/// between its two ends. Corners that stray by r change it by at most r·perimeter + 4r².
#[inline(always)]
pub fn cone(fan: &Fan, outlook: Outlook) -> Cone {
    let (vertices, forecast) = (fan.vertices(), outlook.forecast);
    let middle = &forecast.paths[vertices[0] as usize];
    let unit = 1.0 / outlook.margins[vertices[0] as usize].size;
    let (mut spokes, mut tolerance) = ([[Vec3A::ZERO; 2]; MOST_VERTICES], 0.0);
    let (mut longest, mut fastest) = (0.0_f32, 0.0_f32);
    for (spoke, &vertex) in spokes.iter_mut().zip(vertices) {
        let path = forecast.paths[vertex as usize].less(middle);
        for (end, steps) in spoke.iter_mut().zip(forecast.rest()) {
            *end = (unit * path.at(steps)).as_vec3a();
            longest = longest.max(end.length_squared());
        }
        tolerance = outlook.margins[vertex as usize].tolerance.max(tolerance);
        fastest = fastest.max(spoke[0].distance_squared(spoke[1]));
    }
    let (mut low, mut high, mut widest) = ([f32::MAX; 16], [f32::MIN; 16], 0.0_f32);
    for [_, a, b] in fan.triangles() {
        for end in 0..2 {
            let [x, y, z] = spokes[a][end].cross(spokes[b][end]).to_array();
            widest = widest.max(spokes[a][end].distance_squared(spokes[b][end]));
            for k in 0..16 {
                let lean = AXES[0][k] * x + AXES[1][k] * y + AXES[2][k] * z;
                low[k] = if low[k] < lean { low[k] } else { lean };
                high[k] = if high[k] > lean { high[k] } else { lean };
            }
        }
    }
    let (stray, perimeter) = (
        (unit * tolerance) as f32,
        2.0 * longest.sqrt() + widest.sqrt(),
    );
    let (margin, mut cone) = (stray * (perimeter + 4.0 * stray) + fastest / 4.0, 0);
    for k in 0..16 {
        cone |= Cone::from(low[k] > margin) << k | Cone::from(high[k] < -margin) << (16 + k);
    }
    cone
}
