//! A trace as one straight block of Cranelift's instructions.
//!
//! A value that has a place in memory is loaded again when it has not been used for a while. That
//! leaves the allocator few values to keep, and few to spill.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{
    AbiParam, Function, InstBuilder, MemFlagsData, SigRef, Signature, StackSlot, StackSlotData,
    StackSlotKind, Value,
};

use super::common::SLICES;
use super::constants::Constants;
use crate::Trace;
use crate::function::{Binary, Unary};
use crate::trace::{Node, Slot};

/// A value stays in its register for so many operations after a use. From 6 to 24 measured alike.
const KEPT_FOR: usize = 12;
/// The constants come as one more slice.
const CONSTANTS: usize = SLICES;

/// Of the function that takes all the calls, and of the first argument for each.
pub struct Addresses<'a> {
    pub function: usize,
    pub callee: &'a dyn Fn(usize) -> usize,
}

pub struct Emitted {
    /// How much of each slice the code touches.
    pub lengths: [usize; SLICES],
    pub constants: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct Held {
    /// With the count of operations at its last use.
    value: Option<(Value, usize)>,
    slot: Option<Slot>,
}

struct Emitter<'a> {
    cursor: FuncCursor<'a>,
    nodes: &'a [Node],
    /// The number, and then the start of each slice.
    arguments: Vec<Value>,
    held: Vec<Held>,
    operations: usize,
    lengths: [usize; SLICES + 1],
    constants: Constants,
    callee: SigRef,
    cosine: StackSlot,
}

/// The function takes a number, the start of each slice, and that of the constants.
pub fn emit(trace: &Trace, addresses: &Addresses, function: &mut Function) -> Emitted {
    let (is_needed, stores) = trace.needed(true);
    let (mut emitter, mut stores) = (
        Emitter::new(&trace.nodes, function),
        stores.iter().peekable(),
    );
    for place in (0..trace.nodes.len()).filter(|&place| is_needed[place]) {
        emitter.compute(place, addresses);
        while let Some(&(_, slot)) = stores.next_if(|store| store.0 == place) {
            emitter.store(place, slot);
        }
    }
    emitter.cursor.ins().return_(&[]);
    Emitted {
        lengths: std::array::from_fn(|slice| emitter.lengths[slice]),
        constants: emitter.constants.values,
    }
}

impl<'a> Emitter<'a> {
    fn new(nodes: &'a [Node], function: &'a mut Function) -> Self {
        let types = [F64, I64, I64, I64, I64, I64];
        function.signature.params = types.map(AbiParam::new).to_vec();
        let block = function.dfg.make_block();
        let arguments = types.map(|kind| function.dfg.append_block_param(block, kind));
        let call_conv = function.signature.call_conv;
        let callee = function.import_signature(Signature {
            params: [I64, F64, F64, I64].map(AbiParam::new).to_vec(),
            returns: vec![AbiParam::new(F64)],
            call_conv,
        });
        let cosine =
            function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3));
        let mut cursor = FuncCursor::new(function);
        cursor.insert_block(block);
        Self {
            cursor,
            nodes,
            arguments: arguments.to_vec(),
            held: vec![Held::default(); nodes.len()],
            operations: 0,
            lengths: [0; _],
            constants: Constants::default(),
            callee,
            cosine,
        }
    }

    fn address(&mut self, Slot { slice, index }: Slot) -> (Value, i32) {
        self.lengths[slice] = self.lengths[slice].max(index + 1);
        let offset = i32::try_from(index * size_of::<f64>());
        (
            self.arguments[1 + slice],
            offset.expect("a trace that is compiled is small"),
        )
    }

    fn constant(&mut self, value: f64) -> Slot {
        Slot {
            slice: CONSTANTS,
            index: self.constants.index(value),
        }
    }

    fn load(&mut self, slot: Slot) -> Value {
        let (base, offset) = self.address(slot);
        self.cursor
            .ins()
            .load(F64, MemFlagsData::trusted(), base, offset)
    }

    fn store(&mut self, place: usize, slot: Slot) {
        let (value, (base, offset)) = (self.value(place), self.address(slot));
        self.cursor
            .ins()
            .store(MemFlagsData::trusted(), value, base, offset);
        self.held[place].slot.get_or_insert(slot);
    }

    fn value(&mut self, place: usize) -> Value {
        let Held { value, slot } = self.held[place];
        let value = match (value, slot, self.nodes[place]) {
            (None, None, Node::Unary(Unary::Negate, a)) => {
                // One instruction, where Cranelift's negation takes three.
                let (a, minus_one) = (self.value(a), self.constant(-1.0));
                let minus_one = self.load(minus_one);
                return self.cursor.ins().fmul(a, minus_one);
            }
            (Some((value, used)), ..) if slot.is_none() || self.operations - used <= KEPT_FOR => {
                value
            }
            _ => self.load(slot.expect("an operand comes before its use")),
        };
        self.held[place].value = Some((value, self.operations));
        value
    }

    fn compute(&mut self, place: usize, addresses: &Addresses) {
        let value = match self.nodes[place] {
            Node::Constant(value) => return self.held[place].slot = Some(self.constant(value)),
            Node::Load(slot) => return self.held[place].slot = Some(slot),
            Node::Unary(Unary::Negate, _) => return,
            Node::Argument => self.arguments[0],
            Node::Unary(function, a) => match (function, self.value(a)) {
                (Unary::Abs, a) => {
                    // Two instructions, where Cranelift's takes three.
                    let all_but_the_sign = self.constant(f64::from_bits(u64::MAX >> 1));
                    let all_but_the_sign = self.load(all_but_the_sign);
                    self.cursor.ins().band(a, all_but_the_sign)
                }
                (_, a) => self.cursor.ins().sqrt(a),
            },
            Node::Binary(function, a, b) => {
                let operands = [a, b].map(|operand| self.value(operand));
                self.binary(function, operands)
            }
            Node::MultiplyAdd(a, b, c) => {
                // Cranelift folds these negations into the instruction.
                let [c, a, b] = [c, a, b].map(|operand| match self.nodes[operand] {
                    Node::Unary(Unary::Negate, inner) => {
                        let inner = self.value(inner);
                        self.cursor.ins().fneg(inner)
                    }
                    _ => self.value(operand),
                });
                self.cursor.ins().fma(a, b, c)
            }
            Node::Call(call, a, b) => {
                let [a, b] = [a, b].map(|operand| self.value(operand));
                let [function, callee] = [addresses.function, (addresses.callee)(call)]
                    .map(|address| self.cursor.ins().iconst(I64, address as i64));
                let cosine = self.cursor.ins().stack_addr(I64, self.cosine, 0);
                let call =
                    self.cursor
                        .ins()
                        .call_indirect(self.callee, function, &[callee, a, b, cosine]);
                // A call may change every register.
                self.operations += KEPT_FOR;
                self.cursor.func.dfg.first_result(call)
            }
            Node::Sixteenths(_) => unreachable!("scalar code calls for its sines"),
            Node::Cosine(_) => {
                let cosine = self.cursor.ins().stack_addr(I64, self.cosine, 0);
                self.cursor
                    .ins()
                    .load(F64, MemFlagsData::trusted(), cosine, 0)
            }
        };
        self.operations += 1;
        self.held[place].value = Some((value, self.operations));
    }

    fn binary(&mut self, function: Binary, [a, b]: [Value; 2]) -> Value {
        let ([low, high], [chosen, other]) = match function {
            Binary::Add => return self.cursor.ins().fadd(a, b),
            Binary::Subtract => return self.cursor.ins().fsub(a, b),
            Binary::Multiply => return self.cursor.ins().fmul(a, b),
            Binary::Divide => return self.cursor.ins().fdiv(a, b),
            Binary::Min => ([a, b], [a, b]),
            Binary::Max => ([b, a], [a, b]),
            _ => {
                let zero = self.cursor.ins().f64const(0.0);
                ([zero, a], [b, zero])
            }
        };
        let is_below = self.cursor.ins().fcmp(FloatCC::LessThan, low, high);
        self.cursor.ins().select(is_below, chosen, other)
    }
}
