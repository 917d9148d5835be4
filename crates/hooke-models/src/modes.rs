//! The highest natural frequency of a row of masses.

/// The largest ω of mᵢẍᵢ = −anchorᵢ·xᵢ + the pulls of the links, where link i joins masses i and
/// i + 1.
///
/// ω² is above every eigenvalue exactly when ω²M − K is positive definite, which its pivots tell;
/// bisection does the rest.
pub fn highest_frequency(
    masses: &[f64],
    anchor: impl Fn(usize) -> f64,
    link: impl Fn(usize) -> f64,
) -> f64 {
    let before = |i: usize| {
        if i == 0 || i == masses.len() {
            0.0
        } else {
            link(i - 1)
        }
    };
    let diagonal = |i: usize| anchor(i) + before(i) + before(i + 1);
    let is_above_all = |squared: f64| {
        let mut pivot = 1.0;
        masses.iter().enumerate().all(|(i, mass)| {
            pivot = squared * mass - diagonal(i) - before(i) / pivot * before(i);
            pivot > 0.0
        })
    };
    let mut low = masses
        .iter()
        .enumerate()
        .map(|(i, mass)| diagonal(i) / mass)
        .fold(0.0, f64::max);
    let mut high = 2.0 * low;
    for _ in 0..24 {
        let middle = (low + high) / 2.0;
        *if is_above_all(middle) {
            &mut high
        } else {
            &mut low
        } = middle;
    }
    high.sqrt()
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_finds_the_fast_mode_of_two_coupled_masses() {
        let omega = super::highest_frequency(&[2.0, 2.0], |_| 3.0, |_| 5.0);
        assert!((omega * omega - (3.0 + 2.0 * 5.0) / 2.0).abs() < 1e-6);
    }
}
