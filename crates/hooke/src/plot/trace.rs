//! A curve of any length in bounded memory.

const MOST_BUCKETS: usize = 2048;

/// Neighbouring points share a bucket, which keeps their lowest and their highest, so that no peak
/// is lost.
#[derive(Clone, Default)]
pub struct Trace {
    buckets: Vec<[[f64; 2]; 2]>,
    /// A bucket holds two to this power of points.
    doublings: u32,
    count: u64,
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
        if self.count >> self.doublings == MOST_BUCKETS as u64 {
            self.buckets = self
                .buckets
                .chunks(2)
                .map(|pair| merge(pair[0], pair[1]))
                .collect();
            self.doublings += 1;
        }
        match self
            .buckets
            .get_mut((self.count >> self.doublings) as usize)
        {
            Some(bucket) => *bucket = merge(*bucket, [point; 2]),
            None => self.buckets.push([point; 2]),
        }
        self.count += 1;
    }

    pub fn points(&self) -> Vec<[f64; 2]> {
        let is_rising = self
            .buckets
            .first()
            .zip(self.buckets.last())
            .is_some_and(|(a, b)| a[0][0] < b[0][0]);
        let in_order = |&[low, high]: &[[f64; 2]; 2]| {
            if (low[0] < high[0]) == is_rising {
                [low, high]
            } else {
                [high, low]
            }
        };
        let mut points: Vec<_> = self.buckets.iter().flat_map(in_order).collect();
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
            points.len() <= 4096
                && points.is_sorted_by_key(|point| point[0])
                && points.contains(&[77_777.0, 9.0])
        );
    }
}
