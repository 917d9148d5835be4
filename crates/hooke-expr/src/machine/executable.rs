//! Running what has been compiled. All the unsafe code of machine code is here.
//!
//! The code has no branch, and touches only fixed places: its own stack, scratch space and
//! constants, and the slices within lengths that are checked at each run. It stores only to the
//! last two slices.
#![allow(unsafe_code)]

use std::mem::transmute;
use std::sync::Mutex;

use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use hooke_simd::{Aligned, Lanes, Level, Scalar, Simd, Sines, Vector, dispatch};

use super::common::SLICES;
use super::emit::{Addresses, Emitted, emit};
use super::vector::{Assembled, FIRST_ARGUMENT, Part, assemble};
use crate::Trace;
use crate::trace::Call;

/// A number, the four slices, and the constants.
type Entry = unsafe extern "C" fn(f64, *const f64, *const f64, *mut f64, *mut f64, *const f64);
/// The four slices, the scratch space, and the constants.
type VectorEntry = cfg_select! {
    target_arch = "x86_64" => { unsafe extern "sysv64" fn(*const f64, *const f64, *mut f64, *mut f64, *mut f64, *const f64) }
    _ => { unsafe extern "C" fn(*const f64, *const f64, *mut f64, *mut f64, *mut f64, *const f64) }
};

/// The owner of some code. The lock is only there to make it `Sync`.
struct Memory(Mutex<Option<JITModule>>);

impl Memory {
    /// With the address of the function that `define` defines. None where the system refuses memory
    /// that can be executed.
    fn new(define: impl FnOnce(&mut JITModule, FuncId) -> Option<()>) -> Option<(Self, *const u8)> {
        let mut flags = settings::builder();
        for (name, value) in [
            ("enable_verifier", "false"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            ("unwind_info", "false"),
        ] {
            flags.set(name, value).ok()?;
        }
        let target = cranelift_native::builder()
            .ok()?
            .finish(settings::Flags::new(flags))
            .ok()?;
        let mut memory = Self(Mutex::new(Some(JITModule::new(JITBuilder::with_isa(
            target,
            default_libcall_names(),
        )))));
        let module = memory.0.get_mut().ok()?.as_mut()?;
        let id = module
            .declare_anonymous_function(&module.make_signature())
            .ok()?;
        define(module, id)?;
        module.finalize_definitions().ok()?;
        let address = module.get_finalized_function(id);
        Some((memory, address))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(module) = self.0.get_mut().ok().and_then(Option::take) {
            // SAFETY: the code is only reached through a `run`, which borrows what owns this.
            unsafe { module.free_memory() };
        }
    }
}

pub struct MachineCode {
    entry: Entry,
    lengths: [usize; SLICES],
    constants: Vec<f64>,
    /// The code has their addresses.
    _callees: Vec<Callee>,
    _memory: Memory,
}

struct Callee(Call, Level);

extern "C" fn call(Callee(call, level): &Callee, a: f64, b: f64, cosine: &mut f64) -> f64 {
    dispatch!(*level, |simd| {
        let value;
        (value, *cosine) = call.apply(&mut Sines::new(Scalar(simd), true), a, b);
        value
    })
}

#[inline(always)]
fn check_lengths(given: [usize; SLICES], touched: &[usize]) {
    assert!((0..SLICES).fold(true, |fit, slice| fit & (given[slice] >= touched[slice])));
}

impl MachineCode {
    pub const IS_AVAILABLE: bool = true;

    pub fn compile(trace: Trace, level: Level) -> Option<Self> {
        let callees = Vec::from_iter(trace.calls.iter().map(|call| Callee(call.clone(), level)));
        let addresses = Addresses {
            function: (call as *const ()).expose_provenance(),
            callee: &|index| (&raw const callees[index]).expose_provenance(),
        };
        let mut emitted = None;
        let (memory, address) = Memory::new(|module, id| {
            let mut context = module.make_context();
            emitted = Some(emit(&trace, &addresses, &mut context.func));
            module.define_function(id, &mut context).ok()
        })?;
        let Emitted { lengths, constants } = emitted?;
        Some(Self {
            // SAFETY: `emit` gave the function this signature, in the target's C convention.
            entry: unsafe { transmute::<*const u8, Entry>(address) },
            lengths,
            constants,
            _callees: callees,
            _memory: memory,
        })
    }

    #[inline(always)]
    pub fn run(&self, argument: f64, [a, b]: [&[f64]; 2], [c, d]: [&mut [f64]; 2]) {
        check_lengths([a.len(), b.len(), c.len(), d.len()], &self.lengths);
        // SAFETY: see above. It calls only `call`, with callees that live as long as `self`.
        unsafe {
            (self.entry)(
                argument,
                a.as_ptr(),
                b.as_ptr(),
                c.as_mut_ptr(),
                d.as_mut_ptr(),
                self.constants.as_ptr(),
            )
        };
    }
}

pub struct VectorCode {
    parts: Vec<(VectorEntry, Part)>,
    /// In elements.
    lengths: [usize; SLICES],
    /// The vectors that one run of the parts serves: one, or all.
    served: usize,
    /// The numbers in a vector, and the vectors in an element of a slice.
    shape: [usize; 2],
    scratch: Aligned,
    constants: Aligned,
    _memory: Memory,
}

impl VectorCode {
    pub fn compile(trace: &Trace, level: Level, vectors: usize) -> Option<Self> {
        // A level is proof that the processor has its instructions.
        let width = level.x86_width()?;
        let Assembled {
            bytes,
            parts,
            served,
            lengths,
            constants: numbers,
        } = assemble(trace, [width, vectors]);
        let (memory, address) =
            Memory::new(|module, id| module.define_function_bytes(id, 16, &bytes, &[]).ok())?;
        // SAFETY: each part is a function of this signature.
        let entry =
            |part: &Part| unsafe { transmute::<*const u8, VectorEntry>(address.add(part.offset)) };
        let mut constants = Aligned::zeros(numbers.len());
        constants.copy_from_slice(&numbers);
        Some(Self {
            parts: parts.into_iter().map(|part| (entry(&part), part)).collect(),
            lengths: std::array::from_fn(|slice| lengths[slice].div_ceil(vectors)),
            served,
            shape: [width, vectors],
            scratch: Aligned::zeros(lengths[SLICES] * width),
            constants,
            _memory: memory,
        })
    }

    #[inline(always)]
    pub fn run<S: Simd, const K: usize>(
        &mut self,
        simd: S,
        argument: &Lanes<S, K>,
        [a, b]: [&[Lanes<S, K>]; 2],
        [c, d]: [&mut [Lanes<S, K>]; 2],
    ) {
        let (width, scratch) = (Lanes::<S, 1>::COUNT, &mut *self.scratch);
        assert!(
            self.shape == [width, K] && size_of::<Lanes<S, K>>() == K * width * size_of::<f64>()
        );
        check_lengths([a.len(), b.len(), c.len(), d.len()], &self.lengths);
        let [a, b] = [a.as_ptr(), b.as_ptr()].map(<*const _>::cast::<f64>);
        let [c, d] = [c.as_mut_ptr(), d.as_mut_ptr()].map(<*mut _>::cast::<f64>);
        for vector in (0..K).step_by(self.served) {
            let first = vector * width;
            for k in 0..self.served {
                argument
                    .part::<1>(vector + k)
                    .store(&mut scratch[(FIRST_ARGUMENT + k) * width..]);
            }
            for (entry, part) in &self.parts {
                // SAFETY: see above. An element is K vectors and nothing else, as was just checked.
                unsafe {
                    entry(
                        a.wrapping_add(first),
                        b.wrapping_add(first),
                        c.wrapping_add(first),
                        d.wrapping_add(first),
                        scratch.as_mut_ptr(),
                        self.constants.as_ptr(),
                    );
                }
                if let Some((call, [value, cosine])) = &part.call {
                    let (x, y) = (
                        Lanes::load(simd, scratch),
                        Lanes::load(simd, &scratch[width..]),
                    );
                    let results = call.apply(&mut Sines::new(Vector::<S, 1>(simd), true), x, y);
                    results.1.store(&mut scratch[cosine * width..]);
                    results.0.store(&mut scratch[value * width..]);
                }
            }
        }
    }
}
