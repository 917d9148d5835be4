//! Machine code from a trace, made once the interpreter has shown that it will be of use.

cfg_select! {
    all(any(unix, windows), any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod common;
        mod constants;
        mod emit;
        mod executable;
        mod vector;
        mod x86;

        pub use executable::{MachineCode, VectorCode};
    }
    _ => {
        mod unavailable;

        pub use unavailable::{MachineCode, VectorCode};
    }
}

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use hooke_simd::Level;

use crate::Recorder;

/// Compiling begins after so many runs, and so many operations more: about a quarter of what it
/// costs, since nothing waits for it.
const RUNS_TO_COMPILE: usize = 100;
const OPERATIONS_TO_COMPILE: usize = 100_000;
/// More would take seconds to compile, and their code would not stay in the cache.
const MOST_OPERATIONS: usize = 200_000;

/// Vector code for about so many operations, in elements of so many vectors, where the level has
/// any. It costs a few dozen runs of the interpreter, so it is made at once.
pub fn compile_for_lanes(
    level: Level,
    [operations, vectors]: [usize; 2],
    record: impl FnOnce(&Recorder),
) -> Option<VectorCode> {
    let recorder = (operations <= MOST_OPERATIONS).then(|| Recorder::new(level))?;
    record(&recorder);
    VectorCode::compile(&recorder.finish(), level, vectors)
}

static IS_EAGER: AtomicBool = AtomicBool::new(false);

/// From now on, each computation is compiled at its first run, which waits for that. It changes no
/// result, and is for timing the pace that a long run has.
pub fn compile_eagerly() {
    IS_EAGER.store(true, Relaxed);
}

/// The machine code of one computation, once it has any. The runs of a model share it.
pub struct Tiered {
    /// The runs that are left to the interpreter before it is compiled.
    runs_left: AtomicUsize,
    code: Arc<OnceLock<MachineCode>>,
}

impl Tiered {
    /// For about so many operations.
    pub fn new(operations: usize) -> Self {
        let runs = match operations <= MOST_OPERATIONS && MachineCode::IS_AVAILABLE {
            true => RUNS_TO_COMPILE + OPERATIONS_TO_COMPILE / (operations + 10),
            false => 0,
        };
        Self {
            runs_left: runs.into(),
            code: Arc::default(),
        }
    }

    #[inline(always)]
    pub fn code(&self) -> Option<&MachineCode> {
        self.code.get()
    }

    /// Counts a run of the interpreter. After enough of them, another thread compiles what `record`
    /// records, and nothing waits for it.
    #[inline(always)]
    pub fn count_run(&self, level: Level, record: impl FnOnce(&Recorder)) {
        // Threads may lose each other's counts, which only puts the compiling off.
        match self.runs_left.load(Relaxed) {
            0 => {}
            left if left > 1 && !IS_EAGER.load(Relaxed) => self.runs_left.store(left - 1, Relaxed),
            _ => self.compile(level, record),
        }
    }

    #[cold]
    #[inline(never)]
    fn compile(&self, level: Level, record: impl FnOnce(&Recorder)) {
        if self.runs_left.swap(0, Relaxed) == 0 {
            return;
        }
        let (recorder, code) = (Recorder::new(level), self.code.clone());
        record(&recorder);
        let trace = recorder.finish();
        let compile = move || {
            if let Some(made) = MachineCode::compile(trace, level) {
                _ = code.set(made);
            }
        };
        match IS_EAGER.load(Relaxed) {
            true => compile(),
            // Without a thread, the interpreter goes on.
            false => _ = std::thread::Builder::new().spawn(compile),
        }
    }
}
