//! Each lane's meters.

use hooke_ode::engine::slope_terms;
use hooke_simd::{Arithmetic, Lanes, Mask, Math, Simd, Vector};

use super::Member;
use crate::meter::{Dense, Meter, Reading};

/// They work on two vectors at a time, whose samples fit the registers.
type Part<S> = Lanes<S, 2>;

pub struct LaneMeters<S: Simd> {
    m: Vector<S, 2>,
    /// For each part of the lanes, one for each request.
    parts: Vec<Vec<LaneMeter<S>>>,
    /// Of time.
    direction: f64,
    /// The earliest time from which a request counts, times the direction, in each lane.
    earliest: Vec<Part<S>>,
}

struct LaneMeter<S: Simd> {
    meter: Meter<Part<S>>,
    dense: Dense<Part<S>>,
    after: Part<S>,
}

/// The polynomials of a step, in lanes of `K` vectors.
pub enum Polynomials<'a, S: Simd, const K: usize> {
    /// Each component's terms in turn, in powers of the time over the unit.
    Powers {
        unit: Lanes<S, K>,
        terms: &'a [Lanes<S, K>],
        count: usize,
    },
    /// The states at the ends, the rates there unless it is a chord, and the terms after Hermite's
    /// cubic, one after another.
    Hermite {
        states: [&'a [Lanes<S, K>]; 2],
        rates: Option<[&'a [Lanes<S, K>]; 2]>,
        later: &'a [Lanes<S, K>],
    },
}

impl<S: Simd> LaneMeters<S> {
    /// For lanes of so many vectors. None if the pattern has no requests.
    pub fn new(simd: S, vectors: usize, pattern: &Member) -> Option<Self> {
        let (m, is_adaptive) = (Vector(simd), pattern.settings.method.is_adaptive());
        let part = |_| {
            let meters = pattern.requests.iter().map(|request| LaneMeter {
                meter: Meter::new(m, request.wanted, is_adaptive),
                dense: Dense::new(&request.expression, |x| m.splat(x)),
                after: m.splat(0.0),
            });
            meters.collect()
        };
        (!pattern.requests.is_empty()).then(|| Self {
            m,
            parts: (0..vectors / 2).map(part).collect(),
            direction: pattern.settings.direction(),
            earliest: vec![m.splat(0.0); vectors / 2],
        })
    }

    pub fn admit(&mut self, lane: usize, member: &Member) {
        let (part, lane) = (lane / Part::<S>::COUNT, lane % Part::<S>::COUNT);
        let mut earliest = f64::INFINITY;
        for (own, request) in self.parts[part].iter_mut().zip(member.requests) {
            own.meter.clear(self.m, lane);
            own.after.set(lane, request.after);
            earliest = earliest.min(self.direction * request.after);
            let constants = request.expression.constants();
            for (operation, constant) in own.dense.operations.iter_mut().zip(constants) {
                operation.set(lane, constant);
            }
        }
        self.earliest[part].set(lane, earliest);
    }

    /// The lanes in which a step that ends at these times is measured.
    #[inline(always)]
    pub fn due<const K: usize>(&self, end: &Lanes<S, K>) -> Mask {
        let (m, mut lanes) = (self.m, 0);
        for part in 0..K / 2 {
            let end = m.splat(self.direction) * end.part(part);
            lanes |= m.below(self.earliest[part], end) << (part * Part::<S>::COUNT);
        }
        lanes
    }

    /// Takes what it needs of a step's polynomials.
    #[inline(always)]
    pub fn load<const K: usize>(&mut self, ends: [&Lanes<S, K>; 2], step: &Polynomials<S, K>) {
        let one = self.m.splat(1.0);
        for part in 0..K / 2 {
            let (start, h) = (ends[0].part(part), ends[1].part(part) - ends[0].part(part));
            for LaneMeter { dense, .. } in &mut self.parts[part] {
                dense.start = start;
                dense.terms.clear();
                match *step {
                    Polynomials::Powers { unit, terms, count } => {
                        (dense.has_powers, dense.inverse_unit) = (true, one / unit.part(part));
                        for &i in &dense.components {
                            for term in &terms[i * count..][..count] {
                                dense.terms.push(term.part(part));
                            }
                        }
                    }
                    Polynomials::Hermite {
                        states: [before, after],
                        rates,
                        later,
                    } => {
                        dense.inverse_unit = one / h;
                        for &i in &dense.components {
                            let chord = after[i].part(part) - before[i].part(part);
                            dense.terms.extend([before[i].part(part), chord]);
                            if let Some([first, last]) = rates {
                                let rates = [first[i].part(part), last[i].part(part)];
                                dense.terms.extend(slope_terms(chord, h, rates));
                            }
                            for k in 0..later.len() / before.len() {
                                dense.terms.push(later[k * before.len() + i].part(part));
                            }
                        }
                    }
                }
            }
        }
    }

    /// Measures these lanes, from the start of the step that was loaded.
    #[inline(always)]
    pub fn cover<const K: usize>(&mut self, lanes: Mask, end: &Lanes<S, K>) {
        let (m, sign) = (self.m, self.m.splat(self.direction));
        for part in 0..K / 2 {
            let (lanes, to) = (lanes >> (part * Part::<S>::COUNT), end.part(part));
            for own in &mut self.parts[part] {
                let from = m.max(sign * own.dense.start, sign * own.after);
                let lanes = lanes & m.below(from, sign * to);
                if lanes != 0 {
                    let signal = &mut own.dense.signal(m);
                    own.meter.cover(m, lanes, [sign * from, to], signal);
                }
            }
        }
    }

    pub fn readings(&self, lane: usize) -> Vec<Reading> {
        let (part, lane) = (lane / Part::<S>::COUNT, lane % Part::<S>::COUNT);
        let meters = self.parts[part].iter();
        meters.map(|own| own.meter.reading(self.m, lane)).collect()
    }
}
