//! The Taylor method's order, error and step (after Jorba and Zou, Experimental Mathematics 14,
//! 2005).
//!
//! A series is in powers of (t − t₀)/unit, and the unit is about a step, so no term overflows in
//! any system of units. The step is the share of the unit at which the last two terms meet the
//! tolerance.
//!
//! Those terms can be small where later ones are not, and a series knows nothing of a kink. So each
//! step is checked by its defect: the difference between its polynomial's slope at its end, and the
//! true rate there, which the next series begins with.

use std::ops::RangeInclusive;

use hooke_simd::Arithmetic;

pub const ORDERS: RangeInclusive<usize> = 6..=20;
/// The last term but one counts for this much. It is about six times the last.
const LOWER_WEIGHT: f64 = 0.125;
/// A smooth step's defect is order + 1 times its error, which may be up to so many tolerances. Most
/// are under 0.3.
const MOST_ERROR: f64 = 5.0;
/// A defect that is larger by this factor comes from a kink or a singular point.
const MOST_EXCESS: f64 = 100.0;
/// Below this share, the series is found again in a better unit.
const LEAST_SHARE: f64 = 0.25;
const GREATEST_SHARE: f64 = 1e6;
/// Where the last terms are zero, they say nothing of the step.
const SHARE_WITHOUT_TERMS: f64 = 10.0;
/// By which a number exceeds the power of 2 that its bits stand for, as a logarithm.
const MEAN_EXCESS: f64 = 0.057;
/// A run that needs more new units in a row has no series.
pub const MOST_NEW_UNITS: u32 = 6;
/// The clock must resolve a step to so many of its roundings.
const FEWEST_ROUNDINGS: f64 = 1024.0;

/// The work for a length of time goes as order²/tolerance^(1/order), which is least at
/// −ln(tolerance)/2. What a step costs beside its products moves that up.
///
/// It is even, so that a decay under its `atol` does not change sign, however long the step.
pub fn order(tolerance: f64) -> usize {
    (2 * (1.25 - tolerance.ln() / 4.0).round() as usize).clamp(*ORDERS.start(), *ORDERS.end())
}

/// It is short, since a series in too long a unit must be found again.
pub fn first_unit(t: f64, direction: f64) -> f64 {
    direction * (1e-6_f64).max(1e3 * FEWEST_ROUNDINGS * f64::EPSILON * t.abs())
}

/// A series' value at a share of its unit, and its slope there. Its odd and its even terms are
/// summed side by side, in z = share²: the value is y₀ + share·O(z) + z·E(z).
#[inline(always)]
pub fn sum<M: Arithmetic>(m: M, terms: &[M::N], share: M::N) -> [M::N; 2] {
    let z = share * share;
    let ([odd, odd_slope], [even, even_slope]) =
        (horner(m, &terms[1..], z), horner(m, &terms[2..], z));
    let half_rest = m.mul_add(share, m.mul_add(z, even_slope, even), z * odd_slope);
    [
        m.mul_add(share, m.mul_add(share, even, odd), terms[0]),
        m.mul_add(m.splat(2.0), half_rest, odd),
    ]
}

/// The value and the slope of the polynomial that has every other one of these terms.
#[inline(always)]
fn horner<M: Arithmetic>(m: M, terms: &[M::N], z: M::N) -> [M::N; 2] {
    let last = (terms.len() - 1) / 2;
    let (mut value, mut slope) = (
        m.mul_add(terms[2 * last], z, terms[2 * last - 2]),
        terms[2 * last],
    );
    for k in (0..last - 1).rev() {
        slope = m.mul_add(slope, z, value);
        value = m.mul_add(value, z, terms[2 * k]);
    }
    [value, slope]
}

/// The most that a series moves within a share of its unit.
#[inline(always)]
pub fn reach<M: Arithmetic>(m: M, terms: &[M::N], share: M::N) -> M::N {
    let mut reach = m.splat(0.0);
    for k in (1..terms.len()).rev() {
        reach = m.mul_add(reach, share, m.abs(terms[k]));
    }
    reach * share
}

/// Sums over the components of squares, in units of the tolerance.
#[derive(Clone, Copy)]
pub struct Errors<N> {
    /// Of the new series, over its unit.
    pub last_terms: N,
    /// Of the step that led to it.
    pub defect: N,
}

impl<N: hooke_simd::Number> Errors<N> {
    /// Adds a component's last terms, and returns one over its tolerance. That allows for the
    /// rounding of its change over a unit, which is made of numbers of this `magnitude`.
    #[inline(always)]
    pub fn add_terms<M: Arithmetic<N = N>>(
        &mut self,
        m: M,
        terms: &[N],
        [rtol, atol]: [N; 2],
        magnitude: N,
    ) -> N {
        let (order, size) = (
            terms.len() - 1,
            m.abs(terms[0]) + m.abs(terms[1]) + m.abs(terms[2]),
        );
        let weight = m.splat(1.0)
            / m.mul_add(
                rtol,
                size,
                m.mul_add(m.splat(f64::EPSILON), magnitude, atol),
            );
        let (lower, last) = (
            terms[order - 1] * (m.splat(LOWER_WEIGHT) * weight),
            terms[order] * weight,
        );
        self.last_terms = m.mul_add(last, last, lower * lower) + self.last_terms;
        weight
    }

    #[inline(always)]
    pub fn add_defect<M: Arithmetic<N = N>>(&mut self, m: M, defect: N) {
        self.defect = m.mul_add(defect, defect, self.defect);
    }
}

/// The next step of a series.
#[derive(Clone, Copy)]
pub struct Plan {
    /// It is the present time if the series is only to be found again.
    pub stop: f64,
    pub share: f64,
    /// Of the next series, and that over the present one.
    pub unit: f64,
    pub ratio: f64,
}

/// Nothing here branches or calls, so a loop over SIMD lanes becomes vector code.
#[derive(Clone, Copy)]
pub struct Planner {
    /// −1/(2·order).
    exponent: f64,
    /// For `ideal_share`.
    offset: u64,
    slope: u32,
    most_defect: f64,
}

impl Planner {
    pub fn new(order: usize, dimension: usize) -> Self {
        let power = 2.0 * order as f64;
        Self {
            exponent: -1.0 / power,
            offset: ((1023.0 + ((dimension as f64).log2() + 1023.0) / power - MEAN_EXCESS)
                * 2_f64.powi(52)) as u64,
            slope: (2_f64.powi(32) / power) as u32,
            most_defect: (MOST_ERROR * (order + 1) as f64).powi(2) * dimension as f64,
        }
    }

    /// (last terms/dimension)^exponent, to 4%: a number's bits are nearly its logarithm. Each step
    /// waits for this. Terms that are not numbers count as huge.
    #[inline(always)]
    fn ideal_share(self, last_terms: f64) -> f64 {
        f64::from_bits(self.offset - (last_terms.abs().to_bits() >> 32) * u64::from(self.slope))
    }

    #[inline(always)]
    pub fn plan(self, [now, unit]: [f64; 2], last_terms: f64, [end, max_step]: [f64; 2]) -> Plan {
        let lesser = |a: f64, b: f64| if a < b { a } else { b };
        let ideal = self.ideal_share(last_terms);
        let most = if last_terms == 0.0 {
            SHARE_WITHOUT_TERMS
        } else {
            GREATEST_SHARE
        };
        let length = lesser(ideal * unit.abs(), lesser(most * unit.abs(), max_step));
        let plan = Plan::new([now, unit], length, end);
        match ideal < LEAST_SHARE {
            true => Plan {
                stop: now,
                share: 0.0,
                ..plan
            },
            false => plan,
        }
    }

    /// The greatest defect that passes.
    #[inline(always)]
    pub fn most_defect(self) -> f64 {
        self.most_defect
    }

    /// What to multiply a step by, after it has failed with this defect. None if that is so large
    /// that the series is not to be believed.
    pub fn cut(self, defect: f64) -> Option<f64> {
        let excess = defect / self.most_defect;
        (excess <= MOST_EXCESS * MOST_EXCESS).then(|| 0.8 * excess.powf(self.exponent))
    }
}

impl Plan {
    /// A step of no length, to a run's first series.
    #[inline(always)]
    pub fn staying(now: f64, unit: f64) -> Self {
        Self {
            stop: now,
            share: 0.0,
            unit,
            ratio: 1.0,
        }
    }

    #[inline(always)]
    pub fn new([now, unit]: [f64; 2], length: f64, end: f64) -> Self {
        let (next, inverse) = (length.copysign(unit), 1.0 / unit);
        let stop = if (end - now).abs() <= length {
            end
        } else {
            now + next
        };
        Self {
            stop,
            share: (stop - now) * inverse,
            unit: next,
            ratio: next * inverse,
        }
    }

    /// Whether the clock cannot follow such steps.
    #[inline(always)]
    pub fn is_too_fine(self) -> bool {
        self.unit.abs() < FEWEST_ROUNDINGS * f64::EPSILON * self.stop.abs() + 1e-150
    }
}

/// Whether a step of one unit is as long as stability allows, given each component's last term, the
/// one two before it, and its weight.
///
/// At that limit the last terms are those of the fastest mode, (λ·unit)ᵏ/k!, and |λ|·unit is about
/// 1.3 + 0.37·order. Two terms apart, since one swaps an oscillator's positions and velocities.
pub fn is_at_stability_limit(order: usize, components: impl Iterator<Item = [f64; 3]>) -> bool {
    let [last, earlier] = components.fold([0.0, 0.0], |[a, b], [last, earlier, weight]| {
        [a + (last * weight).powi(2), b + (earlier * weight).powi(2)]
    });
    let order = order as f64;
    let rate_squared = (last / earlier).sqrt() * order * (order - 1.0);
    rate_squared.sqrt() > 0.75 * (1.3 + 0.37 * order)
}
