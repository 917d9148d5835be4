//! The root finder of events and switches.

/// Narrows a crossing of `f` to rounding, from `near`, where f > 0, and `far`, where f ≤ 0. Each is a time
/// with its value, and so is each end of the bracket that comes back.
///
/// It is regula falsi with the Illinois rule, and bisection whenever three rounds have not halved the
/// bracket, so a kink or a jump costs a bounded number of evaluations.
pub fn find_crossing(
    mut f: impl FnMut(f64) -> f64,
    mut near: (f64, f64),
    mut far: (f64, f64),
) -> [(f64, f64); 2] {
    let resolution = f64::EPSILON * near.0.abs().max(far.0.abs());
    let (mut near_weight, mut far_weight) = (near.1, far.1);
    let mut moved_near = None;
    let mut earlier_width = f64::INFINITY;
    for round in 1.. {
        let width = (far.0 - near.0).abs();
        let mut fraction = near_weight / (near_weight - far_weight);
        if round % 3 == 0 {
            fraction = if width > earlier_width / 2.0 { 0.5 } else { fraction };
            earlier_width = width;
        }
        // At least a rounding error from either end, so that a converged end brings the other one to it.
        let margin = (resolution / width).min(0.5);
        let fraction = if fraction.is_nan() { 0.5 } else { fraction.clamp(margin, 1.0 - margin) };
        let t = near.0 + fraction * (far.0 - near.0);
        if width <= resolution / 2.0 || t == near.0 || t == far.0 {
            break;
        }
        let value = f(t);
        let is_near = value > 0.0;
        let other_factor = if moved_near.replace(is_near) == Some(is_near) { 0.5 } else { 1.0 };
        if is_near {
            (near, near_weight, far_weight) = ((t, value), value, far_weight * other_factor);
        } else {
            (far, far_weight, near_weight) = ((t, value), value, near_weight * other_factor);
        }
    }
    [near, far]
}
