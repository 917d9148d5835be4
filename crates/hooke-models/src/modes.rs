//! The highest natural frequency of a row of masses.

/// The largest ω of mᵢẍᵢ = −anchorᵢ·xᵢ + the pulls of the links, where link i joins masses i and
/// i + 1.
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
    let row = |i: usize| [0.0, -before(i), anchor(i) + before(i) + before(i + 1)];
    highest_of_band(masses.len(), 24, |i| (masses[i], row(i)))
}

/// The largest ω of Mẍ = −Kx, from above, to about so many bits. `row` gives a mass, and the three
/// entries of K's row that end at the diagonal. The others of a row must add up to under three
/// times that one.
///
/// ω² is above every eigenvalue exactly when ω²M − K is positive definite, which the pivots of its
/// LDLᵀ tell; bisection does the rest.
pub fn highest_of_band(count: usize, bits: u32, row: impl Fn(usize) -> (f64, [f64; 3])) -> f64 {
    let is_above_all = |squared: f64| {
        // The last two pivots, and the factor between their rows.
        let ([mut older, mut newer], mut between) = ([1.0; 2], 0.0);
        (0..count).map(&row).all(|(mass, [far, near, own])| {
            let (far, near) = (-far, -near + far * between);
            let pivot = squared * mass - own - far / older * far - near / newer * near;
            (between, older, newer) = (near / newer, newer, pivot);
            pivot > 0.0
        })
    };
    let diagonal = (0..count).map(&row).map(|(mass, row)| row[2] / mass);
    let mut low = diagonal.fold(0.0, f64::max);
    let mut high = if is_above_all(2.0 * low) { 2.0 } else { 4.0 } * low;
    for _ in 0..bits {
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

    #[test]
    fn it_finds_the_fast_mode_of_a_hinged_beam() {
        let row = |i: usize| match i {
            0 => [0.0, 0.0, 5.0],
            1 => [0.0, -4.0, 6.0],
            _ => [1.0, -4.0, if i == 6 { 5.0 } else { 6.0 }],
        };
        let expected = 4.0 * (7.0 * std::f64::consts::PI / 16.0).sin().powi(2);
        assert!((super::highest_of_band(7, 30, |i| (1.0, row(i))) - expected).abs() < 1e-7);
    }
}
