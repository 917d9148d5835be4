//! A quantity's polynomial over a part of a step, from samples at Gauss and Lobatto's nodes.
//!
//! Its variable u runs from −1 to 1. The even and the odd part are each a polynomial in u², so one
//! small matrix gives the coefficients of both.

use hooke_simd::{Mask, Math, Number};

use super::Signal;

/// A turning point needs only half the digits of its value.
const NEWTON_STEPS: usize = 2;

/// A node at 0, and so many pairs of them.
pub struct Rule<const PAIRS: usize> {
    nodes: [f64; PAIRS],
    middle_weight: f64,
    weights: [f64; PAIRS],
    /// From the sum, and from the difference, of each pair's values to the coefficients.
    to_even: [[f64; PAIRS]; PAIRS],
    to_odd: [[f64; PAIRS]; PAIRS],
    /// From the highest odd and even coefficient to the polynomial's error: they are divided as for
    /// Chebyshev's series.
    to_error: [f64; 2],
    /// A panel is smooth if its error is below this share of its change.
    smooth: f64,
}

/// A fixed step's own cubic is no error.
pub static FIVE_NODES: Rule<2> = Rule::new(
    [0.654_653_670_707_977_2, 1.0],
    (32.0 / 45.0, [49.0 / 90.0, 0.1]),
    [0.0, 1.0 / 8.0],
    1e-4,
);
pub static NINE_NODES: Rule<4> = Rule::new(
    [
        0.363_117_463_826_178_2,
        0.677_186_279_510_737_7,
        0.899_757_995_411_460_2,
        1.0,
    ],
    (
        4096.0 / 11025.0,
        [
            0.346_428_510_973_046_3,
            0.274_538_712_500_161_7,
            0.165_495_361_560_805_5,
            1.0 / 36.0,
        ],
    ),
    [1.0 / 256.0, 1.0 / 128.0],
    1e-5,
);

impl<const PAIRS: usize> Rule<PAIRS> {
    const fn new(
        nodes: [f64; PAIRS],
        (middle_weight, weights): (f64, [f64; PAIRS]),
        to_error: [f64; 2],
        smooth: f64,
    ) -> Self {
        let (mut to_even, mut to_odd, mut j) = ([[0.0; PAIRS]; PAIRS], [[0.0; PAIRS]; PAIRS], 0);
        while j < PAIRS {
            let (basis, mut k) = (lagrange(nodes, j), 0);
            while k < PAIRS {
                to_odd[k][j] = basis[k] / (2.0 * nodes[j]);
                to_even[k][j] = to_odd[k][j] / nodes[j];
                k += 1;
            }
            j += 1;
        }
        Self {
            nodes,
            middle_weight,
            weights,
            to_even,
            to_odd,
            to_error,
            smooth,
        }
    }
}

/// The coefficients of the polynomial in u² that is 1 at this node, and 0 at the others.
const fn lagrange<const PAIRS: usize>(nodes: [f64; PAIRS], own: usize) -> [f64; PAIRS] {
    let (mut basis, mut other) = ([0.0; PAIRS], 0);
    basis[0] = 1.0;
    while other < PAIRS {
        let (root, mut k) = (nodes[other] * nodes[other], PAIRS);
        while other != own && k > 0 {
            k -= 1;
            let lower = if k > 0 { basis[k - 1] } else { 0.0 };
            basis[k] = (lower - root * basis[k]) / (nodes[own] * nodes[own] - root);
        }
        other += 1;
    }
    basis
}

pub struct Panel<N, const PAIRS: usize> {
    /// Its first and last time, and the values then.
    pub ends: [N; 2],
    pub at_ends: [N; 2],
    pub middle: N,
    /// The coefficients of u, u³, … and of u², u⁴, …
    odd: [N; PAIRS],
    even: [N; PAIRS],
    /// Among the samples.
    pub least: N,
    pub greatest: N,
    /// How far the quantity ranges, and how far the polynomial may be from it.
    pub spread: N,
    pub error: N,
    pub is_smooth: Mask,
    /// The integrals of the quantity and of its square.
    pub area: N,
    pub squares: N,
}

impl<N: Number, const PAIRS: usize> Panel<N, PAIRS> {
    #[inline(always)]
    pub fn sample<M: Math<N = N>>(
        (m, rule): (M, &Rule<PAIRS>),
        ends: [N; 2],
        signal: &mut dyn Signal<N>,
    ) -> Self {
        let half = m.splat(0.5) * (ends[1] - ends[0]);
        // The middle, and then each pair.
        let (mut times, count) = ([ends[0] + half; 9], 2 * PAIRS + 1);
        for j in 0..PAIRS - 1 {
            let offset = m.splat(rule.nodes[j]) * half;
            [times[2 * j + 1], times[2 * j + 2]] = [times[0] - offset, times[0] + offset];
        }
        [times[count - 2], times[count - 1]] = ends;
        let mut values = times;
        signal.sample(&times[..count], &mut values[..count]);

        let (middle, zero) = (values[0], m.splat(0.0));
        let (mut odd, mut even, mut least, mut greatest) =
            ([zero; PAIRS], [zero; PAIRS], middle, middle);
        let mut area = m.splat(rule.middle_weight) * middle;
        let mut squares = area * middle;
        for j in 0..PAIRS {
            let (before, after) = (values[2 * j + 1], values[2 * j + 2]);
            let (sum, difference) = ((before - middle) + (after - middle), after - before);
            for k in 0..PAIRS {
                even[k] = m.mul_add(m.splat(rule.to_even[k][j]), sum, even[k]);
                odd[k] = m.mul_add(m.splat(rule.to_odd[k][j]), difference, odd[k]);
            }
            least = m.min(least, m.min(before, after));
            greatest = m.max(greatest, m.max(before, after));
            let weight = m.splat(rule.weights[j]);
            area = m.mul_add(weight, before + after, area);
            squares = m.mul_add(weight, m.mul_add(before, before, after * after), squares);
        }
        let unseen = signal.unseen().unwrap_or(zero);
        let error = m.mul_add(
            m.splat(rule.to_error[0]),
            m.abs(odd[PAIRS - 1]),
            m.mul_add(m.splat(rule.to_error[1]), m.abs(even[PAIRS - 1]), unseen),
        );
        Self {
            ends,
            at_ends: [values[count - 2], values[count - 1]],
            middle,
            odd,
            even,
            least,
            greatest,
            spread: greatest - least + unseen,
            error,
            is_smooth: m.at_most(error, m.splat(rule.smooth) * (greatest - least)),
            area: half * area,
            squares: half * squares,
        }
    }

    #[inline(always)]
    pub fn time<M: Math<N = N>>(&self, m: M, place: N) -> N {
        let share = m.mul_add(m.splat(0.5), place, m.splat(0.5));
        m.mul_add(share, self.ends[1] - self.ends[0], self.ends[0])
    }

    /// The coefficient of a power from 1 up.
    #[inline(always)]
    fn coefficient(&self, power: usize) -> N {
        match power % 2 {
            1 => self.odd[power / 2],
            _ => self.even[power / 2 - 1],
        }
    }

    /// The lanes in which its slope keeps its sign, or its curvature does.
    #[inline(always)]
    pub fn turns_at_most_once<M: Math<N = N>>(&self, m: M) -> Mask {
        let (mut slope, mut curvature) = (m.splat(0.0), m.splat(0.0));
        for power in 3..2 * PAIRS + 1 {
            let size = m.abs(self.coefficient(power));
            slope = m.mul_add(m.splat(power as f64), size, slope);
            curvature = m.mul_add(m.splat((power * (power - 1)) as f64), size, curvature);
        }
        let bend = m.abs(self.even[0] + self.even[0]);
        m.below(slope + bend, m.abs(self.odd[0])) | m.below(curvature, bend)
    }

    /// The slopes at its ends are the first of these, less and plus the second.
    #[inline(always)]
    fn end_slopes<M: Math<N = N>>(&self, m: M) -> [N; 2] {
        let mut parts = [m.splat(0.0); 2];
        for k in 0..PAIRS {
            parts[0] = m.mul_add(m.splat((2 * k + 1) as f64), self.odd[k], parts[0]);
            parts[1] = m.mul_add(m.splat((2 * k + 2) as f64), self.even[k], parts[1]);
        }
        parts
    }

    /// The lanes in which the slopes at its ends have opposite signs.
    #[inline(always)]
    pub fn turns<M: Math<N = N>>(&self, m: M) -> Mask {
        let [mean, change] = self.end_slopes(m);
        m.below(m.abs(mean), m.abs(change))
    }

    /// The u of a turning point, in the lanes in which it `turns`.
    #[inline(always)]
    pub fn turning_point<M: Math<N = N>>(&self, m: M) -> N {
        let ([mean, change], one) = (self.end_slopes(m), m.splat(1.0));
        let mut place = -mean / change;
        for _ in 0..NEWTON_STEPS {
            // The even and the odd powers apart, which do not wait for each other.
            let (square, mut sums) = (place * place, [m.splat(0.0); 4]);
            for lower in 0..PAIRS {
                let k = PAIRS - 1 - lower;
                let odd = m.splat((2 * k + 1) as f64) * self.odd[k];
                let even = m.splat((2 * k + 2) as f64) * self.even[k];
                sums[0] = m.mul_add(sums[0], square, odd);
                sums[1] = m.mul_add(sums[1], square, even);
                sums[2] = m.mul_add(sums[2], square, m.splat((2 * k + 1) as f64) * even);
                if k > 0 {
                    sums[3] = m.mul_add(sums[3], square, m.splat((2 * k) as f64) * odd);
                }
            }
            let slope = m.mul_add(sums[1], place, sums[0]);
            let curvature = m.mul_add(sums[3], place, sums[2]);
            let next = place - slope / curvature;
            place = m.select(m.at_most(m.abs(next), one), next, place);
        }
        place
    }

    /// The integral from its start to a u.
    #[inline(always)]
    pub fn area_up_to<M: Math<N = N>>(&self, m: M, place: N) -> N {
        let (mut at_place, mut at_start) = (m.splat(0.0), m.splat(0.0));
        for lower in 0..2 * PAIRS {
            let power = 2 * PAIRS - lower;
            let term = m.splat(1.0 / (power + 1) as f64) * self.coefficient(power);
            (at_place, at_start) = ((at_place + term) * place, -(at_start + term));
        }
        let integral = m.mul_add(at_place + self.middle, place, at_start + self.middle);
        m.splat(0.5) * (self.ends[1] - self.ends[0]) * integral
    }
}
