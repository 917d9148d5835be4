//! The derivatives taken within one step, and weighted sums of them.

/// A row of a tableau without its zeros: each term is a stage and its weight.
pub(super) struct Row(Box<[(usize, f64)]>);

impl Row {
    pub fn new(weights: &[f64]) -> Self {
        Self(weights.iter().copied().enumerate().filter(|&(_, weight)| weight != 0.0).collect())
    }
}

pub(super) struct Stages(Vec<f64>);

impl Stages {
    pub fn new(count: usize, n: usize) -> Self {
        Self(vec![0.0; count * n])
    }

    #[inline(always)]
    pub fn get(&self, stage: usize, n: usize) -> &[f64] {
        &self.0[stage * n..][..n]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, stage: usize, n: usize) -> &mut [f64] {
        &mut self.0[stage * n..][..n]
    }

    #[inline(always)]
    pub fn copy(&mut self, from: usize, to: usize, n: usize) {
        self.0.copy_within(from * n..(from + 1) * n, to * n);
    }

    /// Writes `base` + h·Σ wⱼkⱼ to `out`.
    #[inline(always)]
    pub fn advance(&self, row: &Row, h: f64, base: &[f64], out: &mut [f64], n: usize) {
        let (base, out) = (&base[..n], &mut out[..n]);
        self.for_each_sum(row, h, n, |i, sum| out[i] = base[i] + sum);
    }

    /// Visits each component's h·Σ wⱼkⱼ. A few components at a time keep their sums in registers.
    #[inline(always)]
    pub fn for_each_sum(&self, row: &Row, h: f64, n: usize, mut visit: impl FnMut(usize, f64)) {
        let mut done = 0;
        self.sum_in_blocks::<8>(row, h, n, &mut done, &mut visit);
        self.sum_in_blocks::<4>(row, h, n, &mut done, &mut visit);
        self.sum_in_blocks::<2>(row, h, n, &mut done, &mut visit);
        self.sum_in_blocks::<1>(row, h, n, &mut done, &mut visit);
    }

    #[inline(always)]
    fn sum_in_blocks<const BLOCK: usize>(
        &self,
        row: &Row,
        h: f64,
        n: usize,
        done: &mut usize,
        visit: &mut impl FnMut(usize, f64),
    ) {
        while *done + BLOCK <= n {
            let mut sums = [0.0; BLOCK];
            for &(stage, weight) in &row.0 {
                let rates = &self.0[stage * n + *done..][..BLOCK];
                for (sum, rate) in sums.iter_mut().zip(rates) {
                    *sum += h * weight * rate;
                }
            }
            for (k, sum) in sums.into_iter().enumerate() {
                visit(*done + k, sum);
            }
            *done += BLOCK;
        }
    }
}
