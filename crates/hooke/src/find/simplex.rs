//! The least value of a function, by Nelder and Mead's method, which needs no slopes and passes
//! kinks and failures. Its factors are those of Gao and Han (2012), which suit many unknowns too.

use crate::analysis::linear::{largest, plus};

/// It has converged when the simplex is this small.
const LEAST_SIZE: f64 = 1e-9;
/// The best value is noted when it is this small, to see if it then settles.
const NEARLY: f64 = 1e-6;
/// Evaluations for each unknown.
const MOST_EVALUATIONS: usize = 1500;

#[derive(Clone)]
pub struct Least {
    pub place: Vec<f64>,
    pub value: f64,
    /// How much it fell at the very end. It is infinite if the search did not converge.
    pub last_fall: f64,
}

/// From a place with its value, and first steps of this size. A failure has an infinite value. It
/// ends early once a value `is_enough`.
pub fn descend(
    function: &dyn Fn(&[f64]) -> f64,
    start: (Vec<f64>, f64),
    size: f64,
    is_enough: &dyn Fn(f64) -> bool,
) -> Least {
    let (count, at) = (start.0.len(), |place: Vec<f64>| (function(&place), place));
    let n = count.max(2) as f64;
    let [longer, shorter, smaller] = [1.0 + 2.0 / n, 0.75 - 0.5 / n, 1.0 - 1.0 / n];
    let corner = |axis: usize| {
        at((0..count)
            .map(|i| start.0[i] + size * f64::from(i == axis))
            .collect())
    };
    let mut corners: Vec<_> = [(start.1, start.0.clone())]
        .into_iter()
        .chain((0..count).map(corner))
        .collect();
    let (mut nearly, mut last_fall) = (None, f64::INFINITY);
    for _ in 0..MOST_EVALUATIONS * count / 2 {
        corners.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (best, worst) = (corners[0].clone(), corners[count].clone());
        let size = largest(corners.iter().flat_map(|own| plus(&own.1, -1.0, &best.1)));
        if size <= NEARLY {
            nearly.get_or_insert(best.0);
        }
        if size <= LEAST_SIZE || is_enough(best.0) {
            last_fall = nearly.map_or(0.0, |value| value - best.0);
            break;
        }
        let add = |sum: Vec<f64>, own: &(f64, Vec<f64>)| plus(&sum, 1.0 / count as f64, &own.1);
        let middle = corners[..count].iter().fold(vec![0.0; count], add);
        let beyond = |factor: f64| at(plus(&middle, factor, &plus(&middle, -1.0, &worst.1)));
        let mirrored = beyond(1.0);
        if mirrored.0 < best.0 {
            corners[count] = Some(beyond(longer))
                .filter(|own| own.0 < mirrored.0)
                .unwrap_or(mirrored);
        } else if mirrored.0 < corners[count - 1].0 {
            corners[count] = mirrored;
        } else if let inner = beyond(if mirrored.0 < worst.0 {
            shorter
        } else {
            -shorter
        }) && inner.0 < worst.0.min(mirrored.0)
        {
            corners[count] = inner;
        } else {
            for own in &mut corners[1..] {
                *own = at(plus(&best.1, smaller, &plus(&own.1, -1.0, &best.1)));
            }
        }
    }
    corners.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (value, place) = corners.swap_remove(0);
    Least {
        place,
        value,
        last_fall,
    }
}
