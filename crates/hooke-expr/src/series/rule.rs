//! How each kind of series gets its terms.
//!
//! A sum of products takes its newest terms last, so that most of it can be done while they are
//! still being found. Sums start from −0, which changes no bit of what is added to it.

use std::sync::Arc;

use hooke_simd::Arithmetic;

use crate::Functions;
use crate::function::{Binary, Unary};
use crate::table::{Lookup, Table};

pub const MOST_ORDER: usize = 31;
pub const INVERSES: [f64; MOST_ORDER + 1] = {
    let (mut all, mut k) = ([0.0; _], 1);
    while k <= MOST_ORDER {
        all[k] = 1.0 / k as f64;
        k += 1;
    }
    all
};

/// Where a series is in memory.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub first: u32,
    /// 1, or 0 if each term takes the place of the last.
    pub stride: u8,
    /// Its later terms are zero, and are never read.
    pub degree: u8,
    /// Whether its magnitude lies before its first term. If not, that is the size of its value.
    pub has_magnitude: bool,
}

/// A steady factor times a series, or times the product of two.
pub struct Addend {
    pub factor: Place,
    pub first: Place,
    pub second: Option<Place>,
}

/// An argument of a function, and the function's slope along it: a steady factor times a series.
pub struct Argument {
    pub series: Place,
    /// Its terms j·aⱼ.
    pub weighted: Place,
    pub factor: Place,
    pub slope: Place,
}

pub enum Function {
    Unary(Unary),
    Binary(Binary),
    Table(Arc<Table>, Lookup),
}

pub enum Rule {
    Sum(Box<[Addend]>),
    /// With a place for the inverse of the divisor's value.
    Quotient([Place; 3]),
    /// With a place for the slope.
    Root([Place; 2]),
    /// The angle, its weighted terms, and the cosine.
    Sines([Place; 3]),
    /// Of its operands' values. The arguments are those that it has a slope along.
    Function(Function, [Place; 2], Box<[Argument]>),
    /// `When` or `Gate`, decided by the value of its first operand.
    Choice(Binary, [Place; 2]),
}

impl Place {
    #[inline(always)]
    pub fn at(self, k: usize) -> usize {
        self.first as usize + k * usize::from(self.stride)
    }

    #[inline(always)]
    pub fn degree(self) -> usize {
        self.degree.into()
    }

    #[inline(always)]
    fn term<M: Arithmetic>(self, m: M, k: usize, memory: &[M::N]) -> M::N {
        if k <= self.degree() {
            memory[self.at(k)]
        } else {
            m.splat(-0.0)
        }
    }

    #[inline(always)]
    pub fn magnitude<M: Arithmetic>(self, m: M, memory: &[M::N]) -> M::N {
        match self.has_magnitude {
            true => memory[self.at(0) - 1],
            false => m.abs(memory[self.at(0)]),
        }
    }
}

/// Which term is being found, and how.
#[derive(Clone, Copy)]
pub struct Turn {
    pub k: usize,
    /// Whether each sum is made in two parts. That takes more operations, but a few series are then
    /// found sooner, as each term waits for the one before.
    pub splits_sums: bool,
}

/// Σ aⱼbₖ₋ⱼ over 0 < j < k, from the middle outward.
#[inline(always)]
fn inner_sum<M: Arithmetic>(
    m: M,
    [a, b]: [Place; 2],
    Turn { k, splits_sums }: Turn,
    memory: &[M::N],
) -> M::N {
    let (low, high) = (k.saturating_sub(b.degree()).max(1), a.degree().min(k - 1));
    let (mut left, mut right) = (m.splat(-0.0), m.splat(-0.0));
    if low > high {
        return left;
    }
    let count = high + 1 - low;
    let (a, b) = (
        &memory[a.first as usize + low..][..count],
        &memory[b.first as usize + k - high..][..count],
    );
    if count % 2 == 1 {
        left = a[count / 2] * b[count / 2];
    }
    for j in (0..count / 2).rev() {
        left = m.mul_add(a[j], b[count - 1 - j], left);
        match splits_sums {
            true => right = m.mul_add(a[count - 1 - j], b[j], right),
            false => left = m.mul_add(a[count - 1 - j], b[j], left),
        }
    }
    left + right
}

/// The same of a series with itself, which has each product twice.
#[inline(always)]
fn inner_square<M: Arithmetic>(m: M, a: Place, k: usize, memory: &[M::N]) -> M::N {
    let (a, mut half) = (&memory[a.first as usize..][..k], m.splat(-0.0));
    for j in (1..k.div_ceil(2)).rev() {
        half = m.mul_add(a[j], a[k - j], half);
    }
    match k % 2 {
        0 => m.mul_add(a[k / 2], a[k / 2], half + half),
        _ => half + half,
    }
}

#[inline(always)]
fn product<M: Arithmetic>(m: M, [a, b]: [Place; 2], turn: Turn, memory: &[M::N]) -> M::N {
    let (k, first, second) = (turn.k, memory[a.at(0)], memory[b.at(0)]);
    if a == b && k <= a.degree() {
        return m.mul_add(
            first + first,
            memory[a.at(k)],
            inner_square(m, a, k, memory),
        );
    }
    let mut sum = inner_sum(m, [a, b], turn, memory);
    if k <= b.degree() {
        sum = m.mul_add(first, memory[b.at(k)], sum);
    }
    if k <= a.degree() {
        sum = m.mul_add(memory[a.at(k)], second, sum);
    }
    sum
}

/// Σ j·aⱼ·sₖ₋ⱼ/k, where `newest` is aₖ.
#[inline(always)]
fn chained<M: Arithmetic>(
    m: M,
    newest: M::N,
    [weighted, slope]: [Place; 2],
    turn: Turn,
    memory: &[M::N],
) -> M::N {
    let earlier = inner_sum(m, [weighted, slope], turn, memory);
    m.mul_add(
        newest,
        memory[slope.at(0)],
        earlier * m.splat(INVERSES[turn.k]),
    )
}

#[inline(always)]
fn choose<M: Arithmetic>(m: M, function: Binary, test: M::N, value: M::N) -> M::N {
    m.where_positive(
        if function == Binary::When {
            m.abs(test)
        } else {
            test
        },
        value,
    )
}

impl Rule {
    /// For one term, on average.
    pub fn operations(&self, order: usize) -> usize {
        let sum = 2 + order / 2;
        match self {
            Self::Sum(addends) => addends
                .iter()
                .map(|own| own.second.map_or(1, |_| sum))
                .sum(),
            Self::Quotient(_) | Self::Root(_) => sum,
            Self::Sines(_) => 2 * sum,
            Self::Function(_, _, arguments) => arguments.len() * sum,
            Self::Choice(..) => 2,
        }
    }

    #[inline(always)]
    pub fn find_value<M: Arithmetic>(
        &self,
        (m, functions): (M, &mut impl Functions<M::N>),
        out: Place,
        memory: &mut [M::N],
    ) {
        let out = out.at(0);
        match self {
            Self::Sum(addends) => {
                let mut sum = m.splat(-0.0);
                for Addend {
                    factor,
                    first,
                    second,
                } in addends
                {
                    let mut value = memory[first.at(0)];
                    if let Some(second) = second {
                        value = value * memory[second.at(0)];
                    }
                    sum = m.mul_add(memory[factor.at(0)], value, sum);
                }
                memory[out] = sum;
            }
            Self::Quotient([a, b, inverse]) => {
                memory[inverse.at(0)] = m.splat(1.0) / memory[b.at(0)];
                memory[out] = memory[a.at(0)] * memory[inverse.at(0)];
            }
            Self::Root([a, slope]) => {
                // A root at zero is taken to stay there, as it does in a contact that is open.
                let root = m.sqrt(memory[a.at(0)]);
                (memory[out], memory[slope.at(0)]) =
                    (root, m.where_positive(root, m.splat(0.5) / root));
            }
            Self::Sines([angle, _, cosine]) => {
                (memory[out], memory[cosine.at(0)]) = functions.sines(memory[angle.at(0)]);
            }
            Self::Function(function, [a, b], _) => {
                let (a, b, out) = (memory[a.at(0)], memory[b.at(0)], &mut memory[out]);
                match function {
                    Function::Unary(function) => function.apply_lanes((m, functions), a, out),
                    Function::Binary(function) => *out = functions.binary(*function, a, b),
                    Function::Table(table, lookup) => *out = functions.look_up(table, *lookup, a),
                }
            }
            Self::Choice(function, [test, a]) => {
                memory[out] = choose(m, *function, memory[test.at(0)], memory[a.at(0)]);
            }
        }
    }

    /// The greatest of its value, and of its operands' magnitudes times its slopes along them.
    #[inline(always)]
    pub fn find_magnitude<M: Arithmetic>(&self, m: M, out: Place, memory: &mut [M::N]) {
        let value = m.abs(memory[out.at(0)]);
        let mut most = value;
        match self {
            Self::Sum(addends) => {
                for Addend {
                    factor,
                    first,
                    second,
                } in addends
                {
                    let mut own = first.magnitude(m, memory);
                    if let Some(second) = second {
                        own = own * m.abs(memory[second.at(0)]);
                        own = m.max(
                            own,
                            m.abs(memory[first.at(0)]) * second.magnitude(m, memory),
                        );
                    }
                    most = m.max(most, m.abs(memory[factor.at(0)]) * own);
                }
            }
            Self::Quotient([a, b, inverse]) => {
                most = m.max(a.magnitude(m, memory), value * b.magnitude(m, memory))
                    * m.abs(memory[inverse.at(0)]);
            }
            Self::Root([a, slope]) => {
                most = m.max(most, a.magnitude(m, memory) * memory[slope.at(0)])
            }
            Self::Sines([angle, _, cosine]) => {
                let (angle, other) = (angle.magnitude(m, memory), m.abs(memory[cosine.at(0)]));
                memory[cosine.at(0) - 1] = m.max(other, angle * value);
                most = m.max(most, angle * other);
            }
            Self::Function(_, _, arguments) => {
                for Argument {
                    series,
                    factor,
                    slope,
                    ..
                } in arguments
                {
                    let slope = m.abs(memory[factor.at(0)] * memory[slope.at(0)]);
                    most = m.max(most, slope * series.magnitude(m, memory));
                }
            }
            Self::Choice(function, [test, a]) => {
                most = choose(m, *function, memory[test.at(0)], a.magnitude(m, memory));
            }
        }
        memory[out.at(0) - 1] = most;
    }

    /// For k from 1 to its degree.
    #[inline(always)]
    pub fn find_term<M: Arithmetic>(&self, m: M, turn: Turn, out: Place, memory: &mut [M::N]) {
        let (k, weight) = (turn.k, m.splat(turn.k as f64));
        match self {
            Self::Sum(addends) => {
                let mut sum = m.splat(-0.0);
                for &Addend {
                    factor,
                    first,
                    second,
                } in addends
                {
                    if let Some(second) = second {
                        sum = m.mul_add(
                            memory[factor.at(0)],
                            product(m, [first, second], turn, memory),
                            sum,
                        );
                    } else if k <= first.degree() {
                        sum = m.mul_add(memory[factor.at(0)], memory[first.at(k)], sum);
                    }
                }
                memory[out.at(k)] = sum;
            }
            &Self::Quotient([a, b, inverse]) => {
                let rest = a.term(m, k, memory) - inner_sum(m, [out, b], turn, memory);
                memory[out.at(k)] = m.mul_add(-memory[out.at(0)], b.term(m, k, memory), rest)
                    * memory[inverse.at(0)];
            }
            Self::Root([a, slope]) => {
                memory[out.at(k)] =
                    (a.term(m, k, memory) - inner_square(m, out, k, memory)) * memory[slope.at(0)];
            }
            &Self::Sines([angle, weighted, cosine]) => {
                let newest = angle.term(m, k, memory);
                memory[weighted.at(k)] = weight * newest;
                memory[out.at(k)] = chained(m, newest, [weighted, cosine], turn, memory);
                memory[cosine.at(k)] = -chained(m, newest, [weighted, out], turn, memory);
            }
            Self::Function(_, _, arguments) => {
                let mut sum = m.splat(-0.0);
                for &Argument {
                    series,
                    weighted,
                    factor,
                    slope,
                } in arguments
                {
                    let newest = series.term(m, k, memory);
                    memory[weighted.at(k)] = weight * newest;
                    sum = m.mul_add(
                        memory[factor.at(0)],
                        chained(m, newest, [weighted, slope], turn, memory),
                        sum,
                    );
                }
                memory[out.at(k)] = sum;
            }
            Self::Choice(function, [test, a]) => {
                memory[out.at(k)] = choose(m, *function, memory[test.at(0)], memory[a.at(k)]);
            }
        }
    }
}
