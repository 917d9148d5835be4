//! Every value of one key at which two quantities are equal, from a scan of its range.

use std::cell::RefCell;

use hooke_ode::engine::narrow;
use rayon::prelude::*;

use super::simplex::descend;
use super::trials::{Trial, Trials};

/// The edge of the failed runs is approached by so many halvings.
const HALVINGS: usize = 24;
/// A change of sign is a jump if this share of it is left when its place is known to rounding.
const JUMP: f64 = 1e-3;
/// A difference that comes within this share of its neighbours, and turns back, touches zero.
const TOUCHES: f64 = 1e-6;

/// A value of the key, and the difference there, which is NaN if the run has failed.
type Sample = [f64; 2];

#[derive(Default)]
pub struct Roots {
    pub places: Vec<f64>,
    /// The stretches throughout which they are equal. Their ends within the range are places too.
    pub stretches: Vec<[f64; 2]>,
    /// Where the difference changes its sign without passing zero.
    pub jumps: Vec<f64>,
    /// The sample with the least difference.
    pub nearest: Option<Sample>,
}

/// A lone quantity is a condition, which is 1 where it holds.
pub fn sample(trial: &Trial) -> Sample {
    [
        trial.keys[0],
        trial.values[0] - trial.values.get(1).unwrap_or(&1.0),
    ]
}

/// Whether it turns or changes its sign so often that a scan may have missed some.
pub fn is_rough(samples: &[Sample]) -> bool {
    let turns = samples
        .array_windows()
        .filter(|[a, b, c]| (b[1] - a[1]) * (c[1] - b[1]) < 0.0);
    6 * turns.count() > samples.len()
}

impl Roots {
    /// The samples are in rising order.
    pub fn new(trials: &Trials, mut samples: Vec<Sample>) -> Self {
        let difference = |x: f64| sample(&trials.run(&[x]))[1];
        let more = (0..samples.len()).into_par_iter().flat_map_iter(|index| {
            let mut found = toward_failure(&difference, &samples, index);
            found.extend(bottom_of_dip(&difference, &samples, index));
            found
        });
        samples.extend(more.collect::<Vec<_>>());
        samples.sort_by(|a, b| a[0].total_cmp(&b[0]));
        samples.dedup_by_key(|own| own[0]);
        let pairs = samples
            .par_array_windows()
            .map(|&pair| between(&difference, pair));
        let changes: Vec<_> = pairs.collect();
        let known = samples.iter().filter(|own| !own[1].is_nan());
        let mut roots = Self {
            nearest: known
                .min_by(|a, b| a[1].abs().total_cmp(&b[1].abs()))
                .copied(),
            ..Self::default()
        };
        let mut first = 0;
        for run in samples.chunk_by(|a, b| a[1] == 0.0 && b[1] == 0.0) {
            let (before, after) = (
                changes.get(usize::wrapping_sub(first, 1)),
                changes.get(first + run.len() - 1),
            );
            first += run.len();
            let edges = [before, after].map(|own| own.copied().flatten());
            match edges {
                _ if run[0][1] == 0.0 => roots.add_zeros(run, edges.map(|own| own?.ok()), &samples),
                _ if samples.get(first).is_some_and(|next| next[1] == 0.0) => {}
                [_, Some(Ok(place))] => roots.places.push(place),
                [_, Some(Err(place))] => roots.jumps.push(place),
                _ => {}
            }
        }
        // A root at an end of the range has no change of sign beside it.
        for [end, next] in [
            samples.first_chunk().copied(),
            samples.last_chunk().map(|&[a, b]| [b, a]),
        ]
        .into_iter()
        .flatten()
        {
            let is_near = end[1] * next[1] > 0.0 && end[1].abs() <= TOUCHES * next[1].abs();
            roots.places.extend(is_near.then_some(end[0]));
        }
        roots.places.sort_by(f64::total_cmp);
        roots
    }

    /// Samples that are exactly zero, with the edges that were found beside them.
    fn add_zeros(&mut self, run: &[Sample], edges: [Option<f64>; 2], all: &[Sample]) {
        let ends = [
            edges[0].unwrap_or(run[0][0]),
            edges[1].unwrap_or(run[run.len() - 1][0]),
        ];
        if ends[1] - ends[0]
            <= 1e-7 * (all[all.len() - 1][0] - all[0][0]).min(run[0][0].abs().max(1e-3))
        {
            return self.places.push(run[0][0]);
        }
        self.stretches.push(ends);
        self.places.extend(edges.into_iter().flatten());
    }
}

/// Samples ever nearer to a failed neighbour, since a root may lie just before it.
fn toward_failure(difference: &impl Fn(f64) -> f64, all: &[Sample], index: usize) -> Vec<Sample> {
    let mut found = Vec::new();
    if let Some(&[a, b]) = all[index..]
        .first_chunk()
        .filter(|[a, b]| a[1].is_nan() != b[1].is_nan())
    {
        let mut ends = if b[1].is_nan() {
            [a[0], b[0]]
        } else {
            [b[0], a[0]]
        };
        for _ in 0..HALVINGS {
            let middle = ends[0].midpoint(ends[1]);
            let value = difference(middle);
            ends[usize::from(value.is_nan())] = middle;
            found.extend((!value.is_nan()).then_some([middle, value]));
        }
    }
    found
}

/// Where the samples dip toward zero, two roots may lie between them. One that only touches zero is
/// given as zero.
fn bottom_of_dip(difference: &impl Fn(f64) -> f64, all: &[Sample], index: usize) -> Option<Sample> {
    let [a, b, c] = [
        index.saturating_sub(1),
        index,
        (index + 1).min(all.len() - 1),
    ]
    .map(|own| all[own]);
    let (sign, width) = (b[1].signum(), c[0] - a[0]);
    let [left, low, right] = [a, b, c].map(|own| sign * own[1]);
    let is_dip = (low < left || index == 0) && low <= right && low > 0.0;
    (is_dip && low < 4.0 * (left.max(right) - low)).then_some(())?;
    let best = RefCell::new(b);
    let size = |share: &[f64]| {
        let x = b[0] + share[0] * width;
        let value = if (a[0]..=c[0]).contains(&x) {
            difference(x)
        } else {
            f64::NAN
        };
        if sign * value < sign * best.borrow()[1] {
            *best.borrow_mut() = [x, value];
        }
        if value.is_nan() {
            f64::INFINITY
        } else {
            sign * value
        }
    };
    let touch = TOUCHES * left.max(right);
    descend(&size, (vec![0.0], low), 0.2, &|value| {
        value < -touch || value == 0.0
    });
    let [x, value] = best.into_inner();
    Some([
        x,
        if value.abs() <= touch && x != b[0] {
            0.0
        } else {
            value
        },
    ])
}

/// A root, or the edge of a stretch of zeros. The error is a jump.
fn between(difference: &impl Fn(f64) -> f64, pair: [Sample; 2]) -> Option<Result<f64, f64>> {
    let [a, b] = if pair[0][1] == 0.0 {
        [pair[1], pair[0]]
    } else {
        pair
    };
    let sign = a[1].signum();
    if a[1] != 0.0 && b[1] == 0.0 && !a[1].is_nan() {
        let side = |x: f64| if difference(x) == 0.0 { -1.0 } else { 1.0 };
        let is_alone = side(b[0] + 1e-6 * (a[0] - b[0])) > 0.0;
        return Some(Ok(if is_alone {
            b[0]
        } else {
            narrow(side, (a[0], 1.0), (b[0], -1.0))[1].0
        }));
    }
    (sign * b[1] < 0.0).then_some(())?;
    let [near, far] = narrow(
        |x| sign * difference(x),
        (a[0], sign * a[1]),
        (b[0], sign * b[1]),
    );
    Some(
        match near.1 - far.1 <= JUMP * (a[1] - b[1]).abs() || far.1 == 0.0 {
            true => Ok(if near.1 < -far.1 { near.0 } else { far.0 }),
            false => Err(far.0),
        },
    )
}
