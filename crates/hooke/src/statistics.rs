//! The statistics of earthquakes, in constant memory.

use std::collections::BTreeMap;

use hooke_models::catalog::{Catalog, Earthquake};
use serde::{Deserialize, Serialize};

/// With fewer earthquakes in the range of the fit, there is no exponent.
pub(crate) const FEWEST_FITTED: u64 = 10;
const BINS_IN_A_MAGNITUDE: f64 = 8.0;
const MOST_REMEMBERED: usize = 3000;
/// The range of the fit is cut into so many even parts, to compare the counts with the law.
const PARTS_OF_THE_FIT: usize = 32;
/// A fit is poor if a share of the earthquakes is out by this, and by more than chance would give
/// once in a hundred times (Kolmogorov and Smirnov's 1.63/√n).
const POOR_FIT: f64 = 0.1;
const CHANCE: f64 = 1.63;

/// The counts of a catalogue of earthquakes, and the exponent of their moments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statistics {
    catalog: Catalog,
    count: u64,
    fitted: u64,
    /// The sum of their ln(moment/low).
    excess: f64,
    in_parts: [u64; PARTS_OF_THE_FIT],
    bins: BTreeMap<i32, u64>,
    latest: Vec<Earthquake>,
}

impl Statistics {
    pub(crate) fn new(catalog: Catalog) -> Self {
        Self {
            catalog,
            count: 0,
            fitted: 0,
            excess: 0.0,
            in_parts: [0; PARTS_OF_THE_FIT],
            bins: BTreeMap::new(),
            latest: Vec::new(),
        }
    }

    /// How many lie in the range of the fit.
    pub fn fitted(&self) -> u64 {
        self.fitted
    }

    /// The last two or three thousand earthquakes, in order.
    pub fn latest(&self) -> &[Earthquake] {
        &self.latest
    }

    /// Returns whether it counts.
    pub(crate) fn add(&mut self, quake: &Earthquake) -> bool {
        if self.latest.len() == MOST_REMEMBERED {
            self.latest.drain(..MOST_REMEMBERED / 3);
        }
        self.latest.push(*quake);
        if quake.start < self.catalog.after {
            return false;
        }
        self.count += 1;
        *self
            .bins
            .entry((quake.magnitude().max(-100.0) * BINS_IN_A_MAGNITUDE).floor() as i32)
            .or_default() += 1;
        if let Some([low, high]) = self
            .catalog
            .fit
            .filter(|[low, high]| (*low..=*high).contains(&quake.moment.abs()))
        {
            let excess = (quake.moment.abs() / low).ln();
            let part = (PARTS_OF_THE_FIT as f64 * excess / (high / low).ln()) as usize;
            self.in_parts[part.min(PARTS_OF_THE_FIT - 1)] += 1;
            (self.fitted, self.excess) = (self.fitted + 1, self.excess + excess);
        }
        true
    }

    /// The maximum-likelihood B in N(>M) ∝ M^−B, truncated to the range of the fit, and its
    /// standard error.
    ///
    /// With y = ln(M/low) and L = ln(high/low), y/L has the mean 1/z − 1/(eᶻ − 1) and the variance
    /// 1/z² − 1/(2·sinh(z/2))², where z = BL. The likelihood is greatest where that mean is the
    /// sample's.
    pub fn exponent(&self) -> Option<[f64; 2]> {
        let [low, high] = self.catalog.fit.filter(|_| self.fitted >= FEWEST_FITTED)?;
        let (range, count) = ((high / low).ln(), self.fitted as f64);
        let mean = |z: f64| {
            if z.abs() < 1e-3 {
                0.5 - z / 12.0
            } else {
                1.0 / z - 1.0 / z.exp_m1()
            }
        };
        let mut bracket = [-1e6, 1e6];
        for _ in 0..80 {
            let middle = (bracket[0] + bracket[1]) / 2.0;
            bracket[usize::from(mean(middle) < self.excess / count / range)] = middle;
        }
        let z = bracket[0];
        let variance = if z.abs() < 1e-2 {
            1.0 / 12.0
        } else {
            z.powi(-2) - (2.0 * (z / 2.0).sinh()).powi(-2)
        };
        Some([z / range, 1.0 / (range * (count * variance).sqrt())])
    }

    /// Says so if the moments in the range of the fit follow no power law.
    pub fn fit_warning(&self) -> Option<String> {
        let ([exponent, _], [low, high]) = self.exponent().zip(self.catalog.fit)?;
        let (z, count) = (exponent * (high / low).ln(), self.fitted as f64);
        let (mut below, mut gap) = (0, 0.0_f64);
        for (part, within) in (1..).zip(self.in_parts) {
            below += within;
            let share = f64::from(part) / PARTS_OF_THE_FIT as f64;
            // In a form that cannot overflow, whatever the sign of z.
            let law = (-z.abs() * share).exp_m1() / (-z.abs()).exp_m1();
            let law = law * (z.min(0.0) * (1.0 - share)).exp();
            gap = gap.max((below as f64 / count - law).abs());
        }
        (gap > POOR_FIT.max(CHANCE / count.sqrt())).then(|| {
            format!(
                "the moments in model.catalog.fit follow no power law: the fit is out by {:.0}% of \
                 them, so its exponent means little. Fit a range in which the plot is straight.",
                100.0 * gap
            )
        })
    }

    pub(crate) fn measures(&self) -> Vec<f64> {
        let [exponent, error] = self.exponent().unwrap_or([f64::NAN; 2]);
        [self.count as f64, exponent, error][..self.catalog.measure_names().len()].to_vec()
    }

    /// Magnitudes, each with the number of earthquakes at least so large.
    pub fn survivors(&self) -> Vec<[f64; 2]> {
        let from_the_top = self.bins.iter().rev().scan(0, |above, (&bin, count)| {
            *above += count;
            Some([f64::from(bin) / BINS_IN_A_MAGNITUDE, *above as f64])
        });
        from_the_top.collect()
    }

    /// The fitted law across its range, on the scale of `survivors`.
    pub fn fitted_curve(&self) -> Vec<[f64; 2]> {
        let Some(([exponent, _], [low, high])) = self.exponent().zip(self.catalog.fit) else {
            return Vec::new();
        };
        let beyond = self
            .survivors()
            .iter()
            .filter(|point| point[0] >= high.ln())
            .map(|point| point[1])
            .fold(0.0, f64::max);
        let tail = |share: f64| (high / low).powf(-exponent * share);
        let point = |share: f64| {
            [
                low.ln() + share * (high / low).ln(),
                beyond + self.fitted as f64 * (tail(share) - tail(1.0)) / (1.0 - tail(1.0)),
            ]
        };
        (0..50).map(|k| point(f64::from(k) / 50.0)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponent_of_an_exact_power_law_is_found_with_its_error() {
        for exponent in [0.05, 0.5, 2.0] {
            let mut statistics = Statistics::new(Catalog {
                after: 0.0,
                fit: Some([0.01, 10.0]),
            });
            for k in 0..200_000 {
                let moment = 0.005 * ((f64::from(k) + 0.5) / 200_000.0).powf(-1.0 / exponent);
                let mut quake = Earthquake::default();
                quake.moment = moment;
                statistics.add(&quake);
            }
            let [found, error] = statistics.exponent().unwrap();
            assert!((found - exponent).abs() < 1e-3, "{found} for {exponent}");
            assert_eq!(statistics.fit_warning(), None);
            // A steep law hardly feels the truncation, and has the plain error B/√n.
            assert!(
                exponent < 1.0
                    || (error * (statistics.fitted as f64).sqrt() / exponent - 1.0).abs() < 1e-3
            );
        }
    }
}
