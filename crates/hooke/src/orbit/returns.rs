//! Guesses of an orbit, from the moments at which a run comes back near an earlier state.

use super::Space;
use super::closing::Guess;
use crate::analysis::linear::{largest, plus};
use crate::analysis::scales::Scales;
use crate::{Observer, Run};

/// A track ends when it holds so many numbers.
const MOST_NUMBERS: usize = 2_000_000;
/// The states whose returns are sought, as shares of the track; and the returns tried of each.
const PLACES: [f64; 8] = [0.0, 0.02, 0.06, 0.15, 0.3, 0.45, 0.6, 0.8];
const RETURNS_TRIED: usize = 3;
/// A return misses by less than this share of the range so far.
const WIDEST_GAP: f64 = 0.6;

/// The moments of a run, close together: each one's time, and its state with its discrete part.
pub struct Track<'a> {
    space: &'a Space<'a>,
    moments: Vec<(f64, Vec<f64>)>,
}

impl<'a> Track<'a> {
    /// Up to a stop or a failure. None if it is cancelled.
    pub fn new(
        space: &'a Space,
        state: &[f64],
        duration: f64,
        observer: &dyn Observer,
    ) -> Option<Self> {
        let mut moments = vec![(space.start.time(), state.to_vec())];
        let mut run = Run::of(space.run(state, duration))
            .without_rows()
            .in_detail();
        run.follow(observer, |run, _| {
            moments.push((
                run.simulation().time(),
                run.simulation().whole_state().to_vec(),
            ));
            moments.len() * (state.len() + 4) < MOST_NUMBERS
        })?;
        Some(Self { space, moments })
    }

    fn scales_from(&self, first: usize) -> Scales {
        let count = self.space.is_angle.len();
        Scales::unknown(self.space.start.scene(), &self.moments[first].1[..count])
    }

    /// The time and the gap of each passage through the plane that crosses the motion at a moment.
    fn returns_to(&self, first: usize) -> Vec<[f64; 2]> {
        let ((start, origin), mut scales) = (&self.moments[first], self.scales_from(first));
        let direction = (self.moments[self.moments.len() - 1].0 - start).signum();
        let rates: Vec<f64> = self
            .space
            .rates(origin)
            .iter()
            .map(|own| direction * own)
            .collect();
        let mut found = Vec::new();
        let mut before = (*start, vec![0.0; rates.len()]);
        for (t, state) in &self.moments[first + 1..] {
            let offset = self.space.offset(origin, state);
            scales.widen(&plus(origin, 1.0, &offset));
            let scaled = |x: &[f64]| -> Vec<f64> {
                let pairs = x.iter().zip(&scales.sizes);
                pairs
                    .map(|(x, size)| x / size.max(f64::MIN_POSITIVE))
                    .collect()
            };
            let normal = scaled(&rates);
            let height = |x: &[f64]| {
                scaled(x)
                    .iter()
                    .zip(&normal)
                    .map(|(a, b)| a * b)
                    .sum::<f64>()
            };
            let [below, above] = [height(&before.1), height(&offset)];
            if below < 0.0 && above >= 0.0 {
                let share = below / (below - above);
                let crossing = plus(&before.1, share, &plus(&offset, -1.0, &before.1));
                found.push([
                    direction * (before.0 + share * (t - before.0) - start),
                    largest(scaled(&crossing)),
                ]);
            }
            before = (*t, offset);
        }
        found.retain(|&[time, gap]| gap < WIDEST_GAP && time > 0.0);
        found
    }

    /// The start's come first. Short and close returns are preferred, or those near a given period.
    pub fn guesses(&self, period: Option<f64>) -> impl Iterator<Item = Guess> {
        PLACES.into_iter().flat_map(move |share| {
            let first = (share * self.moments.len() as f64) as usize;
            let ranked = (1..)
                .zip(self.returns_to(first))
                .map(|(count, [time, gap])| {
                    // A gap below the error of the interpolation means nothing.
                    let usual = gap.max(1e-4) * f64::from(count).powi(2);
                    (period.map_or(usual, |own| (time / own).ln().abs()), time)
                });
            let mut ranked: Vec<_> = ranked
                .filter(|own| period.is_none() || own.0 < 0.4)
                .collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            let periods = ranked
                .into_iter()
                .take(RETURNS_TRIED)
                .map(|own| own.1)
                .chain(period);
            periods.map(move |period| Guess {
                state: self.moments[first].1.clone(),
                period,
            })
        })
    }

    /// Its state that is nearest to another, if that is nearer than its first.
    pub fn nearer_to(&self, other: &[f64]) -> Option<Vec<f64>> {
        let mut scales = self.scales_from(0);
        self.moments
            .iter()
            .for_each(|own| scales.widen(&own.1[..other.len()]));
        scales.widen(other);
        let distance = |state: &[f64]| {
            let pairs = self
                .space
                .offset(other, state)
                .into_iter()
                .zip(&scales.sizes);
            pairs
                .map(|(x, size)| x / size.max(f64::MIN_POSITIVE))
                .fold(0.0, f64::hypot)
        };
        let states = self.moments.iter().map(|own| (distance(&own.1), &own.1));
        let (least, state) = states.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (least < 0.999 * distance(&self.moments[0].1)).then(|| state.clone())
    }
}
