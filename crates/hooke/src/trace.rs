//! A curve of any length in bounded memory.

use serde::{Deserialize, Serialize};

const MOST_BUCKETS: usize = 4096;

/// The points of a stretch of time share a bucket, which keeps their lowest and their highest, so
/// that no peak is lost.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Trace {
    buckets: Vec<[[f64; 2]; 2]>,
    /// The first and the last point, which stay whatever their height.
    ends: Option<[[f64; 2]; 2]>,
    /// The time that a bucket covers. Until there are too many, each point has its own.
    width: f64,
}

fn merge([low, high]: [[f64; 2]; 2], other: [[f64; 2]; 2]) -> [[f64; 2]; 2] {
    [
        if other[0][1] < low[1] || low[1].is_nan() {
            other[0]
        } else {
            low
        },
        if other[1][1] > high[1] || high[1].is_nan() {
            other[1]
        } else {
            high
        },
    ]
}

impl Trace {
    pub fn push(&mut self, point: [f64; 2]) {
        let ends = self.ends.get_or_insert([point; 2]);
        ends[1] = point;
        let start = ends[0][0];
        if self.buckets.len() == MOST_BUCKETS {
            self.width = (point[0] - start).abs() / (MOST_BUCKETS / 2) as f64;
            for bucket in std::mem::take(&mut self.buckets) {
                self.add(bucket, start);
            }
        }
        self.add([point; 2], start);
    }

    fn add(&mut self, bucket: [[f64; 2]; 2], start: f64) {
        let place = |[low, _]: [[f64; 2]; 2]| ((low[0] - start).abs() / self.width).floor();
        let is_full = self.buckets.len() == MOST_BUCKETS - 1;
        match self.buckets.last_mut() {
            Some(last) if self.width > 0.0 && place(*last) == place(bucket) => {
                *last = merge(*last, bucket)
            }
            // Many points at one time.
            Some(last) if is_full && bucket[0][0] == start => *last = merge(*last, bucket),
            _ => self.buckets.push(bucket),
        }
    }

    pub fn points(&self) -> Vec<[f64; 2]> {
        let Some([first, last]) = self.ends else {
            return Vec::new();
        };
        let is_rising = first[0] < last[0];
        let in_order = |&[low, high]: &[[f64; 2]; 2]| {
            if (low[0] < high[0]) == is_rising {
                [low, high]
            } else {
                [high, low]
            }
        };
        let inner = self.buckets.iter().flat_map(in_order);
        let mut points: Vec<_> = [first].into_iter().chain(inner).chain([last]).collect();
        points.dedup();
        points
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_trace_stays_small_and_in_order_and_keeps_its_spike() {
        let mut trace = super::Trace::default();
        (0..100_000).for_each(|i| {
            trace.push([
                f64::from(i),
                if i == 77_777 { 9.0 } else { f64::from(i).sin() },
            ])
        });
        let points = trace.points();
        assert!(
            points.len() <= 2 * super::MOST_BUCKETS + 2
                && points.is_sorted_by_key(|point| point[0])
                && points.contains(&[77_777.0, 9.0])
        );
    }
}
