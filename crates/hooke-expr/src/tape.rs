//! Formulas compiled for a hot loop: instructions on registers, each of which is one number or a
//! vector.
//!
//! The registers are the state, the time, the steady values, and then working space.

use std::collections::HashMap;
use std::sync::Arc;

use hooke_simd::{Arithmetic, Level, Scalar, Sines, dispatch};

use crate::graph::{Graph, Term};
use crate::instruction::{Code, Instruction, instructions, without_powers};
use crate::operation::Operation;
use crate::{Formulas, Functions, Recorder, Symbol, Table, Tiered};

pub struct Tape {
    dimension: usize,
    steady: Formulas,
    instructions: Vec<Instruction>,
    tables: Vec<Arc<Table>>,
    outputs: Vec<u32>,
    registers: usize,
    tiered: Tiered,
}

impl Tape {
    /// With `fuses`, a product and a sum are rounded as one, so that x·x − y·y need not be zero
    /// where x = y.
    pub fn new(formulas: &Formulas, dimension: usize, fuses: bool) -> Option<Self> {
        let mut graph = Graph::default();
        let outputs = graph.add_with(formulas, without_powers);
        let instructions = instructions(&mut graph, &outputs, fuses);
        (!graph.is_overfull()).then(|| Self::allocate(&graph, instructions, &outputs, dimension))
    }

    /// Gives each term a register. One that has been read for the last time is used again.
    fn allocate(
        graph: &Graph,
        mut instructions: Vec<Instruction>,
        outputs: &[Term],
        dimension: usize,
    ) -> Self {
        let reads = instructions
            .iter()
            .enumerate()
            .flat_map(|(index, instruction)| {
                instruction.operands[..instruction.reads()]
                    .iter()
                    .map(move |&term| (term as Term, index))
            });
        let reads: Vec<(Term, usize)> = reads
            .chain(outputs.iter().map(|&term| (term, usize::MAX)))
            .collect();
        let last_read: HashMap<Term, usize> = reads.iter().copied().collect();
        let (mut places, mut steady) = (HashMap::new(), Vec::new());
        for &(term, _) in &reads {
            let place = match graph.operation(term) {
                Operation::State(index) => index,
                Operation::Time => dimension,
                _ if graph.is_steady(term) && !places.contains_key(&term) => {
                    steady.push(term);
                    dimension + steady.len()
                }
                _ => continue,
            };
            places.insert(term, place as u32);
        }
        let mut tables = Vec::new();
        for instruction in &mut instructions {
            if let Operation::Table(table, ..) = graph.operation(instruction.out as Term) {
                instruction.operands[1] = tables.len() as u32;
                tables.push(table);
            }
        }
        let first_free = (dimension + 1 + steady.len()) as u32;
        let (mut free, mut registers) = (Vec::new(), first_free);
        for (index, instruction) in instructions.iter_mut().enumerate() {
            let (reads, terms) = (instruction.reads(), instruction.operands);
            for (k, operand) in instruction.operands.iter_mut().enumerate().take(reads) {
                let term = *operand as Term;
                *operand = places[&term];
                if *operand >= first_free
                    && last_read[&term] == index
                    && !terms[..k].contains(&terms[k])
                {
                    free.push(*operand);
                }
            }
            let cosine =
                (instruction.code == Code::SineAndCosine).then_some(&mut instruction.operands[2]);
            for out in [&mut instruction.out].into_iter().chain(cosine) {
                let register = free.pop().unwrap_or_else(|| {
                    registers += 1;
                    registers - 1
                });
                places.insert(std::mem::replace(out, register) as Term, register);
            }
        }
        let outputs = outputs.iter().map(|term| places[term]).collect();
        Self {
            dimension,
            steady: graph.formulas(&steady),
            tiered: Tiered::new(2 * instructions.len()),
            instructions,
            tables,
            outputs,
            registers: registers as usize,
        }
    }

    /// What follows from the parameters alone.
    pub fn steady_values(&self, parameters: &[f64]) -> Vec<f64> {
        self.steady.evaluate(0.0, &[], parameters)
    }

    /// A run's `out` may leave out the last outputs, which are then in these registers.
    pub fn outputs(&self) -> &[u32] {
        &self.outputs
    }

    /// The last is spare.
    pub fn registers(&self) -> usize {
        self.registers + 1
    }

    pub(crate) fn len(&self) -> usize {
        self.instructions.len()
    }

    pub fn load<N: Copy>(&self, steady_values: &[N], registers: &mut [N]) {
        registers[self.dimension + 1..][..steady_values.len()].copy_from_slice(steady_values);
    }

    /// As `run`, for single numbers: in machine code, once it has that. The state's parts and `out`
    /// must have the same lengths each time.
    #[inline(always)]
    pub fn run_singly(
        &self,
        level: Level,
        t: f64,
        state: [&[f64]; 2],
        registers: &mut [f64],
        out: &mut [f64],
    ) {
        match self.tiered.code() {
            Some(code) => code.run(t, state, [registers, out]),
            None => self.interpret(level, t, state, registers, out),
        }
    }

    #[inline(never)]
    fn interpret(
        &self,
        level: Level,
        t: f64,
        state: [&[f64]; 2],
        registers: &mut [f64],
        out: &mut [f64],
    ) {
        let lengths = [state[0].len(), state[1].len(), out.len()];
        self.tiered.count_run(level, |recorder| {
            self.record((recorder, &mut &*recorder), lengths)
        });
        dispatch!(level, |simd| {
            let m = Scalar(simd);
            self.run((m, &mut Sines::new(m, true)), t, state, registers, out);
        });
    }

    /// The slices are the state's two parts, the registers and `out`, and these are the lengths
    /// of all but the registers.
    pub(crate) fn record<'a>(
        &self,
        (recorder, functions): (&'a Recorder, &mut impl Functions<Symbol<'a>>),
        [first, second, written]: [usize; 3],
    ) {
        let (first, second) = (recorder.load(0, first), recorder.load(1, second));
        let mut registers = recorder.load(2, self.registers);
        for (register, constant) in registers[self.dimension + 1..]
            .iter_mut()
            .zip(self.steady.constants())
        {
            *register = constant.map_or(*register, |value| recorder.splat(value));
        }
        self.run(
            (recorder, functions),
            recorder.argument(),
            [&first, &second],
            &mut registers,
            &mut [],
        );
        for (output, &register) in self.outputs.iter().enumerate() {
            let (slice, index) = if output < written {
                (3, output)
            } else {
                (2, register as usize)
            };
            recorder.store(slice, index, registers[register as usize]);
        }
    }

    /// The state is in two parts. The registers must have been loaded.
    #[inline(always)]
    pub fn run<M: Arithmetic>(
        &self,
        (m, functions): (M, &mut impl Functions<M::N>),
        t: M::N,
        [first, second]: [&[M::N]; 2],
        r: &mut [M::N],
        out: &mut [M::N],
    ) {
        // A call to copy so few would cost more than the copying.
        #[allow(clippy::manual_memcpy)]
        for i in 0..self.dimension {
            r[i] = if i < first.len() {
                first[i]
            } else {
                second[i - first.len()]
            };
        }
        r[self.dimension] = t;
        for Instruction {
            code,
            out,
            operands,
        } in &self.instructions
        {
            let (out, [a, b, c, d]) = (*out as usize, operands.map(|operand| operand as usize));
            // Each arm stores its own result, which keeps vectors in their registers.
            match *code {
                Code::Add => r[out] = r[a] + r[b],
                Code::Subtract => r[out] = r[a] - r[b],
                Code::Multiply => r[out] = r[a] * r[b],
                Code::Divide => r[out] = r[a] / r[b],
                Code::MultiplyAdd => r[out] = m.mul_add(r[a], r[b], r[c]),
                Code::MultiplySubtract => r[out] = m.mul_add(r[a], r[b], -r[c]),
                Code::SubtractProduct => r[out] = m.mul_add(-r[a], r[b], r[c]),
                Code::MultiplyThree => r[out] = r[a] * r[b] * r[c],
                Code::MultiplyThreeAdd => r[out] = m.mul_add(r[a] * r[b], r[c], r[d]),
                Code::AddProducts => r[out] = m.mul_add(r[a], r[b], r[c] * r[d]),
                Code::Sine => r[out] = functions.sines(r[a]).0,
                Code::SineAndCosine => (r[out], r[c]) = functions.sines(r[a]),
                Code::Unary(function) => function.apply_lanes((m, functions), r[a], &mut r[out]),
                Code::Binary(function) => {
                    function.apply_lanes((m, functions), [r[a], r[b]], &mut r[out])
                }
                Code::Table(lookup) => r[out] = functions.look_up(&self.tables[b], lookup, r[a]),
            }
        }
        for (out, &register) in out.iter_mut().zip(&self.outputs) {
            *out = r[register as usize];
        }
    }
}
