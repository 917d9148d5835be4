//! A tape as vector code.
//!
//! A call would push every value out of its register, so sines are worked out in the code itself.
//! That holds for angles within reach of the quick reduction, and the rest are for the interpreter.

use std::sync::Arc;

use hooke_simd::{Arithmetic, Lanes, Level, Math, REACH, Reduced, Simd, Vector};

use crate::function::{Binary, Unary};
use crate::table::Lookup;
use crate::{Functions, Recorder, Symbol, Table, Tape, VectorCode, compile_for_lanes};

pub struct TapeCode {
    code: VectorCode,
    /// The register that gets the largest angle, if there are sines.
    largest_angle: Option<usize>,
}

impl TapeCode {
    /// For lanes of so many vectors, given the lengths of the state's parts and of `out`.
    pub fn new(tape: &Tape, level: Level, vectors: usize, lengths: [usize; 3]) -> Option<Self> {
        let mut largest_angle = None;
        let code = compile_for_lanes(level, [2 * tape.len(), vectors], |recorder| {
            let mut functions = InlineSines {
                recorder,
                largest: None,
            };
            tape.record((recorder, &mut functions), lengths);
            if let Some(largest) = functions.largest {
                recorder.store(2, *largest_angle.insert(tape.registers() - 1), largest);
            }
        })?;
        Some(Self {
            code,
            largest_angle,
        })
    }

    /// As `Tape::run`. Returns false if that must do it again, for large angles.
    #[inline(always)]
    pub fn run<S: Simd, const K: usize>(
        &mut self,
        m: Vector<S, K>,
        t: &Lanes<S, K>,
        state: [&[Lanes<S, K>]; 2],
        registers: &mut [Lanes<S, K>],
        out: &mut [Lanes<S, K>],
    ) -> bool {
        self.code.run(m.0, t, state, [registers, out]);
        match self.largest_angle {
            Some(register) => m.below(m.splat(REACH), registers[register]) == 0,
            None => true,
        }
    }
}

struct InlineSines<'a> {
    recorder: &'a Recorder,
    largest: Option<Symbol<'a>>,
}

impl<'a> Functions<Symbol<'a>> for InlineSines<'a> {
    fn sines(&mut self, angle: Symbol<'a>) -> (Symbol<'a>, Symbol<'a>) {
        let m = self.recorder;
        // In this order, a NaN does not hide an earlier angle.
        self.largest = Some(m.max(m.abs(angle), self.largest.unwrap_or_else(|| m.splat(0.0))));
        let reduced = Reduced::new(m, angle);
        reduced.turn(m, m.sixteenths(reduced.rounded))
    }

    fn sines_of_rounded(&mut self, angle: Symbol<'a>) -> (Symbol<'a>, Symbol<'a>) {
        self.sines(angle)
    }

    fn unary(&mut self, function: Unary, x: Symbol<'a>) -> Symbol<'a> {
        self.recorder.unary(function, x)
    }

    fn binary(&mut self, function: Binary, a: Symbol<'a>, b: Symbol<'a>) -> Symbol<'a> {
        self.recorder.binary(function, a, b)
    }

    fn look_up(&mut self, table: &Arc<Table>, lookup: Lookup, x: Symbol<'a>) -> Symbol<'a> {
        self.recorder.look_up(table, lookup, x)
    }
}
