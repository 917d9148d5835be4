//! An axis over any finite numbers, with its ticks and their labels.

use hooke_schema::format::{exact, figure, round_step};

use super::Scale;

/// A smaller value counts as zero.
const LEAST: f64 = 1e-290;
/// Where the values are so many times their range, the ticks count from an offset.
const MOST_SIZE_OVER_RANGE: f64 = 1e5;

/// A logarithmic axis of fewer decades has its ticks at even steps of the value.
const NARROW: f64 = 1.3;

impl Scale {
    /// The two edges of each cell, halfway to its neighbours in order of size.
    pub(super) fn cell_edges(&self, centers: &[f64]) -> Vec<[f64; 2]> {
        let places = centers.iter().map(|&center| self.place(center));
        let mut sorted: Vec<f64> = places.clone().filter(|own| own.is_finite()).collect();
        sorted.sort_by(f64::total_cmp);
        sorted.dedup();
        let edges = |place: f64| {
            let rank = sorted.partition_point(|&other| other < place);
            let below = rank.checked_sub(1).map(|rank| place - sorted[rank]);
            let above = sorted.get(rank + 1).map(|next| next - place);
            let lone = place.abs().max(1.0);
            [
                place - below.or(above).unwrap_or(lone) / 2.0,
                place + above.or(below).unwrap_or(lone) / 2.0,
            ]
        };
        places.map(edges).collect()
    }

    pub(super) fn place(&self, value: f64) -> f64 {
        let value = self.factor * value;
        if self.is_log { value.log10() } else { value }
    }
}

/// Its numbers are places, which on a logarithmic scale are logarithms.
#[derive(Clone)]
pub struct Axis {
    low: f64,
    high: f64,
    is_log: bool,
    offset: f64,
    pub label: String,
    names: Vec<String>,
}

impl Axis {
    /// Over the finite places, widened by `margin` of their range, and never empty.
    pub(super) fn new(scale: &Scale, places: impl Iterator<Item = f64>, margin: f64) -> Self {
        let finite = places.filter(|place| place.is_finite()).map(|x| (x, x));
        let (low, high) = finite
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0.0, 1.0));
        let (size, half) = (low.abs().max(high.abs()), high / 2.0 - low / 2.0);
        let pad = match half <= (1e-12 * size).max(LEAST) {
            true if size > LEAST => 0.1 * size,
            true => 1.0,
            false => 2.0 * margin * half,
        };
        let mut axis = Self {
            low: (low - pad).max(f64::MIN),
            high: (high + pad).min(f64::MAX),
            is_log: scale.is_log,
            offset: 0.0,
            label: scale.label.clone(),
            names: scale.names.clone(),
        };
        if !scale.is_log && size / MOST_SIZE_OVER_RANGE > axis.half_range() {
            let digits = (size / axis.half_range()).log10() as usize + 2;
            axis.offset = figure(low, digits).parse().unwrap_or(low);
            axis.label = format!("{}, from {}", scale.label, exact(axis.offset));
        }
        axis
    }

    /// The whole may overflow.
    fn half_range(&self) -> f64 {
        self.high / 2.0 - self.low / 2.0
    }

    /// Widens one of two axes of so many pixels, so that they have one scale.
    pub fn equalise(axes: [&mut Self; 2], pixels: [f64; 2]) {
        let scale = (axes[0].half_range() / pixels[0]).max(axes[1].half_range() / pixels[1]);
        for (axis, pixels) in axes.into_iter().zip(pixels) {
            let middle = axis.place_at(0.5);
            (axis.low, axis.high) = (middle - scale * pixels, middle + scale * pixels);
        }
    }

    /// The lengths at which two axes have one scale, and fit within so many pixels.
    pub fn equal_lengths(axes: [&Self; 2], pixels: [f64; 2]) -> [f64; 2] {
        let scale = (axes[0].half_range() / pixels[0]).max(axes[1].half_range() / pixels[1]);
        axes.map(|axis| axis.half_range() / scale)
    }

    /// From 0 at its low end to 1 at its high one.
    pub fn share(&self, place: f64) -> f64 {
        (place / 2.0 - self.low / 2.0) / self.half_range()
    }

    pub fn place_at(&self, share: f64) -> f64 {
        (1.0 - share) * self.low + share * self.high
    }

    /// At most about so many places, each with its label.
    pub fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        let places = self.places(most as f64).into_iter();
        places.map(|place| (place, self.tick(place))).collect()
    }

    fn tick(&self, place: f64) -> String {
        if let Some(name) = self.names.get(place as usize) {
            return name.clone();
        }
        let (span, shown) = (2.0 * self.half_range(), place - self.offset);
        match self.is_log {
            true if self.low.abs().max(self.high.abs()) > 3.5 && span >= NARROW => {
                let value = figure(10.0_f64.powf(place), 2).parse().unwrap_or(f64::NAN);
                let only_decades = span > 3.0 && place == place.round();
                if only_decades {
                    format!("10^{place}")
                } else {
                    format!("{value:e}")
                }
            }
            true => figure(10.0_f64.powf(place), (-span.log10()).max(0.0) as usize + 3),
            false if shown.abs() < 1e-3 * self.half_range() => "0".to_owned(),
            false => figure(shown, (shown.abs() / span).log10().max(0.0) as usize + 3),
        }
    }

    fn places(&self, most: f64) -> Vec<f64> {
        if !self.names.is_empty() {
            (0..self.names.len()).map(|place| place as f64).collect()
        } else if !self.is_log {
            round_values([self.low, self.high], self.offset, most)
        } else if 2.0 * self.half_range() < NARROW {
            let ends = [self.low, self.high].map(|end| 10.0_f64.powf(end));
            round_values(ends, 0.0, most)
                .into_iter()
                .map(f64::log10)
                .collect()
        } else {
            let stride = (2.0 * self.half_range() / most).ceil();
            let within: &[f64] =
                if 6.0 * self.half_range() <= most.min(9.0) || self.half_range() < 1.0 {
                    &[1.0, 2.0, 5.0]
                } else {
                    &[1.0]
                };
            let decades = (self.low / stride).floor() as i64..=(self.high / stride).ceil() as i64;
            let places =
                decades.flat_map(|k| within.iter().map(move |x| k as f64 * stride + x.log10()));
            places
                .filter(|place| (self.low - 1e-9..=self.high + 1e-9).contains(place))
                .collect()
        }
    }
}

/// At most about so many, at even steps from an offset.
fn round_values([low, high]: [f64; 2], offset: f64, most: f64) -> Vec<f64> {
    // Round steps are at most 2.5 times apart.
    let step = round_step((high / 2.0 - low / 2.0) * (5.0 / most));
    let [first, last] = [low, high].map(|end| (end - offset) / step);
    let counts = (first - 1e-9).ceil() as i64..=(last + 1e-9).floor() as i64;
    counts.map(|count| offset + count as f64 * step).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logarithmic_axis_of_any_width_has_labels_that_differ() {
        for (low, ratio) in [1.0, 3e-9, 7e12].into_iter().flat_map(|low| {
            [1.000_001, 1.02, 3.0, 30.0, 500.0, 1e5, 1e40].map(|ratio: f64| (low, ratio))
        }) {
            let places = [low, low * ratio].map(f64::log10).into_iter();
            let ticks = Axis::new(&Scale::new("x", "", true), places, 0.05).ticks(8);
            let differ = ticks.array_windows().all(|[a, b]| a.1 != b.1);
            assert!(differ && (2..=10).contains(&ticks.len()), "{ticks:?}");
        }
    }

    #[test]
    fn any_range_has_a_few_short_labels_that_differ() {
        let ranges = [
            [0.0, 1.3e-16],
            [f64::MIN, f64::MAX],
            [1.7e308; 2],
            [1e-250, 3e-250],
        ];
        for ends in ranges
            .into_iter()
            .chain([[1.7e9, 1.7e9 + 10.0], [8e-13, 8.000_000_03e-13]])
        {
            let axis = Axis::new(&Scale::new("x", "", false), ends.into_iter(), 0.05);
            let mut labels: Vec<_> = axis.ticks(8).into_iter().map(|tick| tick.1).collect();
            let count = labels.len();
            labels.dedup();
            assert!(
                (3..=9).contains(&count) && labels.len() == count,
                "{labels:?}"
            );
            assert!(labels.iter().all(|label| label.len() <= 9), "{labels:?}");
        }
    }
}
