//! Logarithms and powers that are good enough to choose a step by, without a branch or a call.

/// From here to twice it, a number's low bits count whole units.
const UNITS: f64 = (1_u64 << 52) as f64;

/// log₂(1 + f) ≈ f + c·f·(1 − f) is exact at both ends of the mantissa, and c = 0.3466 evens out
/// its error, which is within 0.008. Each step waits for this, and has no use for the exact
/// functions' digits.
#[inline(always)]
pub fn rough_log2(x: f64) -> f64 {
    let fraction = f64::from_bits(x.to_bits() & ((1 << 52) - 1) | 1.0_f64.to_bits()) - 1.0;
    let exponent = f64::from_bits(x.abs().to_bits() >> 52 | UNITS.to_bits()) - (UNITS + 1023.0);
    exponent + fraction * (1.3466 - 0.3466 * fraction)
}

/// A quadratic fitted to 2ʳ on ±½, to within 0.4%. It is level beyond ±1000.
#[inline(always)]
pub fn rough_exp2(x: f64) -> f64 {
    let x = x.clamp(-1000.0, 1000.0);
    let rounded = x + (UNITS + 1023.0);
    let rest = x - (rounded - (UNITS + 1023.0));
    f64::from_bits(rounded.to_bits() << 52) * (1.0 + rest * (0.705 + 0.2426 * rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rough_functions_are_as_close_as_they_say() {
        for x in (-4000..=4000).map(|k| f64::from(k) / 1000.0) {
            assert!((rough_exp2(x) / x.exp2() - 1.0).abs() < 0.004, "{x}");
            assert!(
                (rough_log2((50.0 * x).exp2()) - 50.0 * x).abs() < 0.008,
                "{x}"
            );
        }
    }
}
