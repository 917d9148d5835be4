//! Choosing the instruction set at run time.
//!
//! Every kernel is compiled once for each level, so there are only those that pay: SSE4.2 has the
//! width of SSE2, and runs its code.

/// An instruction set that the processor has.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    /// What every processor of the target has.
    Baseline(Baseline),
}

cfg_select! {
    all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse2") => {
        type Baseline = fearless_simd::Sse2;

        fn baseline() -> Option<Baseline> {
            fearless_simd::Level::baseline().as_sse2()
        }
    }
    all(target_arch = "aarch64", target_feature = "neon") => {
        type Baseline = fearless_simd::Neon;

        fn baseline() -> Option<Baseline> {
            fearless_simd::Level::baseline().as_neon()
        }
    }
    all(target_arch = "wasm32", target_feature = "simd128") => {
        type Baseline = fearless_simd::WasmSimd128;

        fn baseline() -> Option<Baseline> {
            fearless_simd::Level::baseline().as_wasm_simd128()
        }
    }
    _ => {
        type Baseline = fearless_simd::Fallback;

        fn baseline() -> Option<Baseline> {
            Some(Baseline::new())
        }
    }
}

/// The best instruction set that the processor has.
pub fn level() -> Level {
    every_level().next().expect("the target has its baseline")
}

/// Every instruction set that the processor has, the best first.
pub fn every_level() -> impl Iterator<Item = Level> {
    let levels = [
        #[cfg(target_arch = "x86_64")]
        fearless_simd::Level::new().as_avx512().map(Level::Avx512),
        #[cfg(target_arch = "x86_64")]
        fearless_simd::Level::new().as_avx2().map(Level::Avx2),
        baseline().map(Level::Baseline),
    ];
    levels.into_iter().flatten()
}

/// Evaluates `$body` in code compiled for the level, with `$simd` as its token.
///
/// Whatever the body calls must be `#[inline(always)]`: a function or closure that is not inlined
/// loses the instruction set.
#[macro_export]
macro_rules! dispatch {
    ($level:expr, |$simd:ident| $body:expr) => {
        $crate::match_level!($level, |$simd| $crate::Simd::vectorize(
            $simd,
            #[inline(always)]
            || $body
        ))
    };
}

/// As `dispatch!`, for a body that only builds a kernel, and need not be compiled for the level.
#[macro_export]
macro_rules! match_level {
    ($level:expr, |$simd:ident| $body:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            $crate::Level::Avx512($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::Level::Avx2($simd) => $body,
            $crate::Level::Baseline($simd) => $body,
        }
    };
}
