//! Choosing and ordering a tape's instructions.
//!
//! An instruction's time goes mostly to its loads and its store, so each takes in as many
//! operations as it can.

use crate::function::{Binary, Unary};
use crate::graph::{Graph, ONE, Term};
use crate::operation::Operation;
use crate::table::Lookup;

/// Up to this power, multiplying is quicker than the power function, and about as exact.
const HIGHEST_MULTIPLIED_POWER: f64 = 16.0;
/// Instructions are reordered among so many at a time. More would need more registers.
const WINDOW: usize = 48;

/// What is computed from the operands a, b, c and d.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// a·b + c, a·b − c and c − a·b.
    MultiplyAdd,
    MultiplySubtract,
    SubtractProduct,
    /// a·b·c, a·b·c + d and a·b + c·d.
    MultiplyThree,
    MultiplyThreeAdd,
    AddProducts,
    Sine,
    /// The cosine of a goes to c.
    SineAndCosine,
    Unary(Unary),
    Binary(Binary),
    /// In the tape's table number b.
    Table(Lookup),
}

/// Its places are terms while it is compiled, and registers afterwards.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub code: Code,
    pub out: u32,
    pub operands: [u32; 4],
}

impl Instruction {
    fn new(code: Code, out: Term, terms: &[Term]) -> Self {
        Self {
            code,
            out: out as u32,
            operands: std::array::from_fn(|k| terms.get(k).map_or(0, |&term| term as u32)),
        }
    }

    /// How many operands it reads.
    pub fn reads(&self) -> usize {
        match self.code {
            Code::Sine | Code::SineAndCosine | Code::Unary(_) | Code::Table(_) => 1,
            Code::MultiplyAdd
            | Code::MultiplySubtract
            | Code::SubtractProduct
            | Code::MultiplyThree => 3,
            Code::MultiplyThreeAdd | Code::AddProducts => 4,
            _ => 2,
        }
    }
}

/// Whole and half powers become products and a root. That waits until now, since their derivatives
/// would not be finite at zero.
pub fn without_powers(graph: &mut Graph, operation: Operation) -> Term {
    let Operation::Binary(function, base, exponent) = operation else {
        return graph.as_typed(operation);
    };
    let power = match (function, graph.operation(exponent)) {
        (Binary::Power, Operation::Constant(power))
            if (2.0 * power).fract() == 0.0 && power.abs() <= HIGHEST_MULTIPLIED_POWER =>
        {
            power
        }
        _ => return graph.binary(function, base, exponent),
    };
    let mut product = if power.fract() == 0.0 {
        ONE
    } else {
        graph.unary(Unary::Sqrt, base)
    };
    let (mut bits, mut factor) = (power.abs() as u32, base);
    while bits > 0 {
        if bits & 1 == 1 {
            product = graph.binary(Binary::Multiply, product, factor);
        }
        (bits, factor) = (bits >> 1, graph.binary(Binary::Multiply, factor, factor));
    }
    if power < 0.0 {
        graph.binary(Binary::Divide, ONE, product)
    } else {
        product
    }
}

/// An instruction for each term that varies, but for those that another instruction takes in.
pub fn instructions(graph: &mut Graph, outputs: &[Term], fuses: bool) -> Vec<Instruction> {
    let mut terms = graph.needed_by(outputs);
    let mut readers = vec![0_u32; terms.last().map_or(0, |last| last + 1)];
    terms.retain(|&term| !graph.is_steady(term));
    let reads = terms
        .iter()
        .flat_map(|&term| graph.operation(term).operands());
    reads
        .chain(outputs.iter().copied())
        .for_each(|term| readers[term] += 1);
    let (mut is_taken, mut all) = (vec![false; readers.len()], Vec::new());
    for &term in terms.iter().rev() {
        match graph.operation(term) {
            _ if is_taken[term] => {}
            Operation::Unary(function @ (Unary::Sin | Unary::Cos), angle) => {
                let [sine, cosine] =
                    [Unary::Sin, Unary::Cos].map(|function| graph.unary(function, angle));
                let other = if function == Unary::Sin { cosine } else { sine };
                let is_paired = readers.get(other).is_some_and(|&count| count > 0);
                // The earlier of a pair computes both.
                if !is_paired || term < other {
                    let code = if is_paired || term == cosine {
                        Code::SineAndCosine
                    } else {
                        Code::Sine
                    };
                    all.push(Instruction::new(code, sine, &[angle, 0, cosine]));
                }
            }
            Operation::Unary(function, a) => {
                all.push(Instruction::new(Code::Unary(function), term, &[a]))
            }
            Operation::Table(_, lookup, a) => {
                all.push(Instruction::new(Code::Table(lookup), term, &[a]))
            }
            Operation::Binary(function, a, b) => {
                let mut take_product = |term: Term| match graph.operation(term) {
                    Operation::Binary(Binary::Multiply, a, b)
                        if fuses && readers[term] == 1 && !graph.is_steady(term) =>
                    {
                        is_taken[term] = true;
                        Some([a, b])
                    }
                    _ => None,
                };
                let (code, operands) = choose(function, a, b, &mut take_product);
                all.push(Instruction::new(code, term, &operands));
            }
            _ => {}
        }
    }
    all.reverse();
    all.chunks_mut(WINDOW).for_each(spread_dependencies);
    all
}

/// `take_product` gives the factors of a term that may be taken in, and counts it as taken.
fn choose(
    function: Binary,
    a: Term,
    b: Term,
    take_product: &mut impl FnMut(Term) -> Option<[Term; 2]>,
) -> (Code, [Term; 4]) {
    // The factors of either, then the other.
    let mut either = |a, b| {
        take_product(a)
            .map(|[x, y]| [x, y, b])
            .or_else(|| take_product(b).map(|[x, y]| [x, y, a]))
    };
    match function {
        Binary::Add => match either(a, b) {
            None => (Code::Add, [a, b, 0, 0]),
            Some([x, y, rest]) => match either(x, y) {
                Some([u, v, w]) => (Code::MultiplyThreeAdd, [u, v, w, rest]),
                None => either(rest, rest)
                    .map_or((Code::MultiplyAdd, [x, y, rest, 0]), |[u, v, _]| {
                        (Code::AddProducts, [x, y, u, v])
                    }),
            },
        },
        Binary::Subtract => match either(a, b) {
            None => (Code::Subtract, [a, b, 0, 0]),
            Some([x, y, rest]) => (
                if rest == b {
                    Code::MultiplySubtract
                } else {
                    Code::SubtractProduct
                },
                [x, y, rest, 0],
            ),
        },
        Binary::Multiply => either(a, b).map_or((Code::Multiply, [a, b, 0, 0]), |[x, y, z]| {
            (Code::MultiplyThree, [x, y, z, 0])
        }),
        Binary::Divide => (Code::Divide, [a, b, 0, 0]),
        _ => (Code::Binary(function), [a, b, 0, 0]),
    }
}

/// Orders them by the length of the chain that each waits for, so that neighbours can run at the
/// same time.
fn spread_dependencies(window: &mut [Instruction]) {
    let mut ranked: Vec<(usize, Instruction)> = Vec::with_capacity(window.len());
    for &instruction in &*window {
        let feeds = |earlier: &Instruction| {
            let cosine = (earlier.code == Code::SineAndCosine).then_some(earlier.operands[2]);
            instruction.operands[..instruction.reads()]
                .iter()
                .any(|&term| term == earlier.out || Some(term) == cosine)
        };
        let depth = ranked
            .iter()
            .filter(|earlier| feeds(&earlier.1))
            .map(|earlier| earlier.0 + 1)
            .max();
        ranked.push((depth.unwrap_or(0), instruction));
    }
    ranked.sort_by_key(|ranked| ranked.0);
    window
        .iter_mut()
        .zip(ranked)
        .for_each(|(place, (_, instruction))| *place = instruction);
}
