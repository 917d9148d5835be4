//! The few instructions of AVX2 and AVX-512 that vector code needs, as bytes (Intel's Software
//! Developer's Manual, volume 2, sections 2.3 and 2.7).

use hooke_simd::SIXTEENTHS;

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register(u8),
    /// So many bytes past the address that is this argument of the function.
    Memory(usize, i32),
}

/// An instruction with the 66 prefix: its map of opcodes, and its place there.
#[derive(Clone, Copy, PartialEq)]
pub struct Opcode(u8, u8);

pub const LOAD: Opcode = Opcode(1, 0x10);
pub const STORE: Opcode = Opcode(1, 0x11);
pub const SQRT: Opcode = Opcode(1, 0x51);
pub const AND: Opcode = Opcode(1, 0x54);
pub const XOR: Opcode = Opcode(1, 0x57);
pub const ADD: Opcode = Opcode(1, 0x58);
pub const MULTIPLY: Opcode = Opcode(1, 0x59);
pub const SUBTRACT: Opcode = Opcode(1, 0x5c);
pub const MIN: Opcode = Opcode(1, 0x5d);
pub const DIVIDE: Opcode = Opcode(1, 0x5e);
pub const MAX: Opcode = Opcode(1, 0x5f);
const COMPARE: Opcode = Opcode(1, 0xc2);
const GREATER: u8 = 0x1e;
/// `vpermt2pd`.
const PICK_FROM_TWO: Opcode = Opcode(2, 0x7f);
/// `vpshufd`, `vpermps` and `vblendps`, which work on the halves of doubles.
const SHUFFLE_HALVES: Opcode = Opcode(1, 0x70);
const PICK_HALVES: Opcode = Opcode(2, 0x16);
const BLEND_HALVES: Opcode = Opcode(3, 0x0c);
/// `vpsllq` has this in the place of its result.
const SHIFT: Opcode = Opcode(1, 0x73);
const LEFT: u8 = 6;
/// It takes the fourth bit to the sign.
const SIXTEENTHS_SHIFT: u8 = 60;

/// out = ±a·b ± out.
pub fn multiply_add(negates_product: bool, negates_addend: bool) -> Opcode {
    Opcode(
        2,
        0xb8 + 4 * u8::from(negates_product) + 2 * u8::from(negates_addend),
    )
}

/// The registers of the six arguments, in the System V convention: rdi, rsi, rdx, rcx, r8 and r9.
const ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];

pub struct Assembler {
    /// The numbers in a vector: 4, or 8 under AVX-512.
    pub width: usize,
    pub bytes: Vec<u8>,
}

impl Assembler {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            bytes: Vec::new(),
        }
    }

    pub fn registers(&self) -> usize {
        4 * self.width
    }

    /// An instruction with one source has `a` = 0.
    pub fn add(&mut self, opcode: Opcode, out: u8, a: u8, b: Operand) {
        self.encode(opcode, [out, a], b, 0);
    }

    /// `value` where `test` is above `zero`, and zero elsewhere. `out` must differ from `value`.
    pub fn where_positive(&mut self, out: u8, test: u8, zero: Operand, value: Operand) {
        // AVX-512 compares into the mask k1, and a load under that mask zeroes the other lanes.
        const UNDER_K1: u8 = 0x81;
        self.add(COMPARE, if self.width == 8 { 1 } else { out }, test, zero);
        self.bytes.push(GREATER);
        match self.width {
            8 => self.encode(LOAD, [out, 0], value, UNDER_K1),
            _ => self.add(AND, out, out, value),
        }
    }

    /// The two vectors that `sixteenths` reads.
    ///
    /// AVX2 can pick from only eight halves of numbers, so its vectors are the low and the high
    /// halves of half a turn. Each entry undoes the index bits that come along with the sign.
    pub fn table_of_sixteenths(&self) -> Vec<f64> {
        if self.width == 8 {
            return SIXTEENTHS[..16].to_vec();
        }
        let half = |k: usize, shift: u32| {
            (SIXTEENTHS[k].to_bits() ^ (k as u64) << SIXTEENTHS_SHIFT) >> shift & 0xffff_ffff
        };
        let vector = |shift| {
            (0..4).map(move |k| f64::from_bits(half(2 * k, shift) | half(2 * k + 1, shift) << 32))
        };
        vector(0).chain(vector(32)).collect()
    }

    /// The sine of as many sixteenths of a turn as the lowest bits say. The three registers must
    /// differ.
    pub fn sixteenths(&mut self, [out, spare]: [u8; 2], bits: u8, [first, second]: [Operand; 2]) {
        const LOW_HALVES_TWICE: u8 = 0xa0;
        const HIGH_HALVES_FROM_SECOND: u8 = 0xaa;
        if self.width == 8 {
            self.add(LOAD, out, 0, first);
            return self.add(PICK_FROM_TWO, out, bits, second);
        }
        self.add(SHUFFLE_HALVES, spare, 0, Operand::Register(bits));
        self.bytes.push(LOW_HALVES_TWICE);
        self.add(PICK_HALVES, out, spare, first);
        self.add(PICK_HALVES, spare, spare, second);
        self.add(BLEND_HALVES, out, out, Operand::Register(spare));
        self.bytes.push(HIGH_HALVES_FROM_SECOND);
        self.add(SHIFT, LEFT, spare, Operand::Register(bits));
        self.bytes.push(SIXTEENTHS_SHIFT);
        self.add(XOR, out, out, Operand::Register(spare));
    }

    /// `vzeroupper`, and `ret`.
    pub fn end_function(&mut self) {
        self.bytes.extend([0xc5, 0xf8, 0x77, 0xc3]);
    }

    fn encode(&mut self, Opcode(map, opcode): Opcode, [out, a]: [u8; 2], b: Operand, masking: u8) {
        let base = match b {
            Operand::Register(register) => register,
            Operand::Memory(argument, _) => ARGUMENTS[argument],
        };
        // The high bits of the registers' numbers are inverted.
        let bit = |number: u8, from: u8, to: u8| (!number >> from & 1) << to;
        let (extension, source) = (
            bit(out, 3, 7) | bit(base, 4, 6) | bit(base, 3, 5) | map,
            (!a & 15) << 3,
        );
        // The last byte of each says: doubles, the 66 prefix, and the whole width.
        let scale = if self.width == 8 {
            self.bytes.extend([
                0x62,
                extension | bit(out, 4, 4),
                source | 0x85,
                masking | 0x40 | bit(a, 4, 3),
            ]);
            64
        } else {
            let doubles = u8::from(Opcode(map, opcode) != PICK_HALVES) << 7;
            self.bytes
                .extend([0xc4, extension, source | doubles | 0x05]);
            1
        };
        let fields = (out & 7) << 3 | base & 7;
        match b {
            Operand::Register(_) => self.bytes.extend([opcode, 0xc0 | fields]),
            Operand::Memory(_, offset) => match i8::try_from(offset / scale) {
                Ok(short) => self.bytes.extend([opcode, 0x40 | fields, short as u8]),
                Err(_) => self.bytes.extend(
                    [opcode, 0x80 | fields]
                        .into_iter()
                        .chain(offset.to_le_bytes()),
                ),
            },
        }
    }
}
