//! A trace as code for whole vectors of AVX2 or AVX-512, which Cranelift does not have.
//!
//! A trace has no branch, so each value's next use is known, and the register to give up is the one
//! that is needed last (Belady, 1966). The code is cut into parts at each call, which its runner
//! makes.

use std::iter::repeat_n;

use super::common::SLICES;
use super::constants::Constants;
use super::x86::{self, Assembler, Opcode, Operand};
use crate::Trace;
use crate::function::{Binary, Unary};
use crate::trace::{Call, Node, Slot};

/// The function's arguments after the slices. The scratch space begins with the two operands of a
/// call, and then the trace's argument for each vector that the code serves.
const SCRATCH: usize = SLICES;
const CONSTANTS: usize = SLICES + 1;
pub const FIRST_ARGUMENT: usize = 2;
/// A longer trace has enough independent work of its own.
const MOST_TO_INTERLEAVE: usize = 1000;
/// The constants begin with the table of sixteenths.
const FIRST_CONSTANT: usize = 2;

/// A function without a call, and the call that follows it.
pub struct Part {
    pub offset: usize,
    /// With the places of its results in the scratch space.
    pub call: Option<(Call, [usize; 2])>,
}

pub struct Assembled {
    pub bytes: Vec<u8>,
    pub parts: Vec<Part>,
    /// How many neighbouring vectors of each element it serves.
    pub served: usize,
    /// How many vectors of each slice the code touches, and then of the scratch space.
    pub lengths: [usize; SLICES + 2],
    /// Whole vectors.
    pub constants: Vec<f64>,
}

#[derive(Clone, Default)]
struct Value {
    register: Option<u8>,
    slot: Option<Slot>,
    /// The nodes that are still to use it, the next one last.
    uses: Vec<u32>,
}

struct Allocator<'a> {
    code: Assembler,
    nodes: &'a [Node],
    values: Vec<Value>,
    /// What each register holds.
    holders: Vec<Option<usize>>,
    /// A bit for each register that the present instruction needs.
    locked: u32,
    free_spills: Vec<usize>,
    first_spill: usize,
    lengths: [usize; SLICES + 2],
    constants: Constants,
}

/// An element of a slice is so many vectors of this width.
///
/// A short trace is mostly one chain, in which each operation waits for the last. So its code takes
/// turns among all the vectors.
pub fn assemble(trace: &Trace, [width, vectors]: [usize; 2]) -> Assembled {
    let can_interleave = trace.calls.is_empty() && trace.nodes.len() <= MOST_TO_INTERLEAVE;
    let served = if can_interleave { vectors } else { 1 };
    let trace = &interleaved(trace, [served, vectors]);
    let (is_needed, stores) = trace.needed(false);
    let mut own = Allocator::new(trace, &is_needed, width, FIRST_ARGUMENT + served);
    let (mut parts, mut offset, mut stores) = (Vec::new(), 0, stores.into_iter().peekable());
    for place in (0..trace.nodes.len()).filter(|&place| is_needed[place]) {
        if let Node::Call(call, a, b) = trace.nodes[place] {
            let results = own.call(place, [a, b]);
            parts.push(Part {
                offset,
                call: Some((trace.calls[call].clone(), results)),
            });
            offset = own.code.bytes.len();
        } else {
            own.compute(place);
        }
        while let Some((_, slot)) = stores.next_if(|store| store.0 == place) {
            own.store(place, slot);
            own.values[place].slot.get_or_insert(slot);
        }
        own.release_if_unused(place);
    }
    own.code.end_function();
    parts.push(Part { offset, call: None });
    let mut constants = own.code.table_of_sixteenths();
    constants.extend(
        own.constants
            .values
            .iter()
            .flat_map(|&value| repeat_n(value, width)),
    );
    Assembled {
        bytes: own.code.bytes,
        parts,
        served,
        lengths: own.lengths,
        constants,
    }
}

/// Each node once for each vector that is served, with its slot counted in vectors.
fn interleaved(trace: &Trace, [served, vectors]: [usize; 2]) -> Trace {
    let slot = |Slot { slice, index }, k| Slot {
        slice,
        index: index * vectors + k,
    };
    let node = |node: Node, k: usize| match node {
        Node::Argument => Node::Load(Slot {
            slice: SCRATCH,
            index: FIRST_ARGUMENT + k,
        }),
        Node::Load(own) => Node::Load(slot(own, k)),
        _ => node.with_operands(|place| place * served + k),
    };
    let stores = trace
        .stores
        .iter()
        .flat_map(|&(place, own)| (0..served).map(move |k| (place * served + k, slot(own, k))));
    Trace {
        nodes: trace
            .nodes
            .iter()
            .flat_map(|&own| (0..served).map(move |k| node(own, k)))
            .collect(),
        calls: trace.calls.clone(),
        stores: stores.collect(),
        offers: Vec::new(),
    }
}

impl<'a> Allocator<'a> {
    fn new(trace: &'a Trace, is_needed: &[bool], width: usize, first_spill: usize) -> Self {
        let code = Assembler::new(width);
        let mut own = Self {
            holders: vec![None; code.registers()],
            code,
            nodes: &trace.nodes,
            values: vec![Value::default(); trace.nodes.len()],
            locked: 0,
            free_spills: Vec::new(),
            first_spill,
            lengths: [0; _],
            constants: Constants::default(),
        };
        own.lengths[SCRATCH] = first_spill;
        let mut is_read = vec![false; is_needed.len()];
        trace
            .stores
            .iter()
            .for_each(|store| is_read[store.0] = true);
        for place in (0..is_needed.len()).rev().filter(|&place| is_needed[place]) {
            // A negation that only multiply-adds use is never made.
            if is_read[place] || own.unsigned(place).0 == place {
                for operand in own.operands(place) {
                    own.values[operand].uses.push(place as u32);
                    is_read[operand] = true;
                }
            }
        }
        own
    }

    /// What a node negates, if it does.
    fn unsigned(&self, place: usize) -> (usize, bool) {
        match self.nodes[place] {
            Node::Unary(Unary::Negate, a) => (a, true),
            _ => (place, false),
        }
    }

    fn operands(&self, place: usize) -> Vec<usize> {
        match self.nodes[place] {
            Node::MultiplyAdd(a, b, c) => {
                [a, b, c].map(|operand| self.unsigned(operand).0).to_vec()
            }
            Node::Cosine(_) => Vec::new(),
            node => node.operands().collect(),
        }
    }

    fn address(&mut self, Slot { slice, index }: Slot) -> Operand {
        self.lengths[slice] = self.lengths[slice].max(index + 1);
        let offset = i32::try_from(index * self.code.width * size_of::<f64>());
        Operand::Memory(slice, offset.expect("a trace that is compiled is small"))
    }

    fn constant(&mut self, value: f64) -> Slot {
        Slot {
            slice: CONSTANTS,
            index: FIRST_CONSTANT + self.constants.index(value),
        }
    }

    fn new_spill(&mut self) -> Slot {
        let index = self.free_spills.pop().unwrap_or(self.lengths[SCRATCH]);
        self.lengths[SCRATCH] = self.lengths[SCRATCH].max(index + 1);
        Slot {
            slice: SCRATCH,
            index,
        }
    }

    fn evict(&mut self, register: usize) {
        let Some(place) = self.holders[register].take() else {
            return;
        };
        self.values[place].register = None;
        if self.values[place].slot.is_none() {
            let slot = self.new_spill();
            let address = self.address(slot);
            self.code.add(x86::STORE, register as u8, 0, address);
            self.values[place].slot = Some(slot);
        }
    }

    fn next_use(&self, place: usize) -> u32 {
        self.values[place].uses.last().copied().unwrap_or(0)
    }

    /// An empty register, which is then locked.
    fn allocate(&mut self) -> u8 {
        let unlocked = (0..self.holders.len()).filter(|register| self.locked >> register & 1 == 0);
        let needed_last = unlocked.max_by_key(|&register| {
            self.holders[register].map_or(u32::MAX, |place| self.next_use(place))
        });
        let register = needed_last.expect("an instruction locks at most four");
        self.evict(register);
        self.locked |= 1 << register;
        register as u8
    }

    fn hold(&mut self, place: usize, register: u8) {
        (
            self.holders[usize::from(register)],
            self.values[place].register,
        ) = (Some(place), Some(register));
    }

    /// Where a value is, in a register or in memory.
    fn operand(&mut self, place: usize) -> Operand {
        match self.values[place] {
            Value {
                register: Some(register),
                ..
            } => {
                self.locked |= 1 << register;
                Operand::Register(register)
            }
            Value { slot, .. } => self.address(slot.expect("an operand comes before its use")),
        }
    }

    fn register(&mut self, place: usize) -> u8 {
        match self.operand(place) {
            Operand::Register(register) => register,
            address => {
                let register = self.allocate();
                self.code.add(x86::LOAD, register, 0, address);
                self.hold(place, register);
                register
            }
        }
    }

    /// Of two that commute, the one that is better in a register comes first.
    fn in_order(&self, [a, b]: [usize; 2]) -> [usize; 2] {
        let rank = |place: usize| {
            let Value { register, uses, .. } = &self.values[place];
            (
                register.is_none(),
                uses.iter().nth_back(1).copied().unwrap_or(u32::MAX),
            )
        };
        if rank(b) < rank(a) { [b, a] } else { [a, b] }
    }

    fn release_if_unused(&mut self, place: usize) {
        let value = &mut self.values[place];
        if value.uses.is_empty() {
            value
                .register
                .take()
                .into_iter()
                .for_each(|register| self.holders[usize::from(register)] = None);
            let spill = value
                .slot
                .take_if(|slot| slot.slice == SCRATCH && slot.index >= self.first_spill);
            self.free_spills.extend(spill.map(|slot| slot.index));
        }
    }

    /// After a node's instruction.
    fn finish(&mut self, place: usize) {
        for operand in self.operands(place) {
            self.values[operand].uses.pop();
            self.release_if_unused(operand);
        }
        self.locked = 0;
    }

    fn store(&mut self, place: usize, slot: Slot) {
        let (register, address) = (self.register(place), self.address(slot));
        self.code.add(x86::STORE, register, 0, address);
        self.locked = 0;
    }

    /// Ends a part. Returns the places of the results.
    fn call(&mut self, place: usize, operands: [usize; 2]) -> [usize; 2] {
        for (k, operand) in operands.into_iter().enumerate() {
            self.store(
                operand,
                Slot {
                    slice: SCRATCH,
                    index: k,
                },
            );
        }
        self.finish(place);
        (0..self.holders.len()).for_each(|register| self.evict(register));
        self.code.end_function();
        let results = [self.new_spill(), self.new_spill()];
        self.values[place].slot = Some(results[0]);
        match self.nodes.get(place + 1) {
            Some(Node::Cosine(_)) => self.values[place + 1].slot = Some(results[1]),
            _ => self.free_spills.push(results[1].index),
        }
        results.map(|slot| slot.index)
    }

    fn compute(&mut self, place: usize) {
        let out = match self.nodes[place] {
            Node::Constant(value) => return self.values[place].slot = Some(self.constant(value)),
            Node::Load(slot) => return self.values[place].slot = Some(slot),
            Node::Argument | Node::Call(..) | Node::Cosine(_) => return,
            Node::Unary(Unary::Negate, a) if self.next_use(a) != place as u32 => return,
            Node::Unary(Unary::Negate, a) => self.with_bits(x86::XOR, a, 1 << 63),
            Node::Unary(Unary::Abs, a) => self.with_bits(x86::AND, a, u64::MAX >> 1),
            Node::Unary(_, a) => {
                let a = self.operand(a);
                self.instruction(x86::SQRT, 0, a)
            }
            Node::Binary(function, a, b) => self.binary(function, [a, b]),
            Node::MultiplyAdd(a, b, c) => self.multiply_add([a, b, c]),
            Node::Sixteenths(bits) => self.sixteenths(bits),
        };
        self.finish(place);
        self.hold(place, out);
    }

    fn instruction(&mut self, opcode: Opcode, a: u8, b: Operand) -> u8 {
        let out = self.allocate();
        self.code.add(opcode, out, a, b);
        out
    }

    fn with_bits(&mut self, opcode: Opcode, a: usize, bits: u64) -> u8 {
        let (a, bits) = (self.register(a), self.constant(f64::from_bits(bits)));
        let bits = self.address(bits);
        self.instruction(opcode, a, bits)
    }

    fn sixteenths(&mut self, bits: usize) -> u8 {
        let (bits, out, spare) = (self.register(bits), self.allocate(), self.allocate());
        let table = [0, 1].map(|index| {
            self.address(Slot {
                slice: CONSTANTS,
                index,
            })
        });
        self.code.sixteenths([out, spare], bits, table);
        out
    }

    fn binary(&mut self, function: Binary, operands: [usize; 2]) -> u8 {
        let commutes = matches!(function, Binary::Add | Binary::Multiply);
        let [a, b] = if commutes {
            self.in_order(operands)
        } else {
            operands
        };
        let (a, b) = (self.register(a), self.operand(b));
        let opcode = match function {
            Binary::Add => x86::ADD,
            Binary::Subtract => x86::SUBTRACT,
            Binary::Multiply => x86::MULTIPLY,
            Binary::Divide => x86::DIVIDE,
            Binary::Min => x86::MIN,
            Binary::Max => x86::MAX,
            _ => {
                let (zero, out) = (self.constant(0.0), self.allocate());
                let zero = self.address(zero);
                self.code.where_positive(out, a, zero, b);
                return out;
            }
        };
        self.instruction(opcode, a, b)
    }

    fn multiply_add(&mut self, operands: [usize; 3]) -> u8 {
        let [a, b, c] = operands.map(|operand| self.unsigned(operand));
        let ([first, second], addend) = (self.in_order([a.0, b.0]), self.operand(c.0));
        let (first, second) = (self.register(first), self.operand(second));
        let out = match addend {
            Operand::Register(register) if self.values[c.0].uses.len() == 1 => register,
            _ => self.instruction(x86::LOAD, 0, addend),
        };
        self.code
            .add(x86::multiply_add(a.1 != b.1, c.1), out, first, second);
        out
    }
}
