//! The values of some keys at which a quantity is least, from a scan of their ranges.

use std::f64::consts::PI;

use rayon::prelude::*;

use super::simplex::{Least, descend};
use super::trials::{Trials, at_shares};
use crate::analysis::linear::{largest, plus};

/// So many of the scan's valleys are followed down.
const MOST_VALLEYS: usize = 12;
/// A simplex may flatten before the bottom, so it starts afresh there, up to so many times.
const MOST_RESTARTS: usize = 5;
/// As shares of the scan's range of values: values that tie, and a fall that has not settled.
const TIE: f64 = 1e-7;
const UNSETTLED: f64 = 1e-2;
/// As shares of the keys' ranges: two places that are one, and a place that is at an end.
const SAME_PLACE: f64 = 2e-3;
const AT_AN_END: f64 = 1e-8;

pub struct Extremes {
    /// The shares of the ranges, and the value, of each that ties for the least.
    pub best: Vec<(Vec<f64>, f64)>,
    pub has_settled: bool,
}

/// The search has no bounds, since any angle gives a share from 0 to 1.
fn shares_of(angles: &[f64]) -> Vec<f64> {
    let share = |angle: &f64| match (PI / 2.0 * angle).sin().powi(2) {
        ..AT_AN_END => 0.0,
        share if share > 1.0 - AT_AN_END => 1.0,
        share => share,
    };
    angles.iter().map(share).collect()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    largest(plus(a, -1.0, b))
}

impl Extremes {
    /// The scan has each point's shares of the ranges, and its value times `sign`, where it has one.
    pub fn new(trials: &Trials, sign: f64, mut scan: Vec<(Vec<f64>, f64)>, spacing: f64) -> Self {
        scan.sort_by(|a, b| a.1.total_cmp(&b.1));
        // From the best to the median, which a pole leaves as it is.
        let usual = Some(scan[scan.len() / 2].1 - scan[0].1).filter(|&own| own > 0.0);
        let usual = usual.unwrap_or(scan[scan.len() - 1].1 - scan[0].1);
        let is_valley = |&index: &usize| {
            scan[..index]
                .iter()
                .all(|lower| distance(&lower.0, &scan[index].0) > 1.5 * spacing)
        };
        let valleys: Vec<usize> = (0..scan.len().min(4000))
            .filter(is_valley)
            .take(MOST_VALLEYS)
            .collect();
        let value = |shares: &[f64]| {
            let value = trials.run(&at_shares(&trials.ranges, shares)).values[0];
            if value.is_nan() {
                f64::INFINITY
            } else {
                sign * value
            }
        };
        let function = |angles: &[f64]| value(&shares_of(angles));
        let is_cancelled = |_| trials.observer.is_cancelled();
        let follow = |&index: &usize| {
            let angles = scan[index]
                .0
                .iter()
                .map(|share| share.sqrt().asin() * 2.0 / PI);
            let mut least = descend(
                &function,
                (angles.collect(), scan[index].1),
                spacing / 2.0,
                &is_cancelled,
            );
            for _ in (0..MOST_RESTARTS).take_while(|_| scan[index].0.len() > 1) {
                let again = descend(
                    &function,
                    (least.place.clone(), least.value),
                    spacing / 8.0,
                    &is_cancelled,
                );
                if std::mem::replace(&mut least, again).value - least.value <= TIE * usual {
                    break;
                }
            }
            least
        };
        let mut found: Vec<Least> = valleys.par_iter().map(follow).collect();
        found.sort_by(|a, b| a.value.total_cmp(&b.value));
        let mut best: Vec<(Vec<f64>, f64)> = Vec::new();
        for own in found
            .iter()
            .filter(|own| own.value - found[0].value <= TIE * usual)
        {
            let shares = shares_of(&own.place);
            // Two with nothing worse between them lie on one level stretch.
            let is_apart = |other: &(Vec<f64>, f64)| {
                let between = plus(&shares, 0.382, &plus(&other.0, -1.0, &shares));
                distance(&other.0, &shares) > SAME_PLACE
                    && value(&between) - own.value > TIE * usual
            };
            if best.iter().all(is_apart) {
                best.push((shares, own.value));
            }
        }
        Self {
            best,
            has_settled: found[0].last_fall <= UNSETTLED * usual,
        }
    }
}
