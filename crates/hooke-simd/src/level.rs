//! Choosing the instruction set at run time.
//!
//! Every kernel is compiled once for each level, so there are only those that pay: SSE4.2 has the
//! width of SSE2, and runs its code.

use std::sync::LazyLock;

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

impl Level {
    /// The numbers in a vector, if it is AVX2 or AVX-512.
    pub fn x86_width(self) -> Option<usize> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => Some(8),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => Some(4),
            Self::Baseline(_) => None,
        }
    }

    /// As `HOOKE_SIMD` has it.
    fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            Self::Baseline(_) => "baseline",
        }
    }
}

/// The names of the levels, the best first.
const NAMES: [&str; 3] = ["avx512", "avx2", "baseline"];

/// The names of the levels that `HOOKE_SIMD` allows, or else what is wrong with it.
pub fn allowed_levels() -> Result<&'static [&'static str], String> {
    let Some(given) = std::env::var_os("HOOKE_SIMD").filter(|given| !given.is_empty()) else {
        return Ok(&NAMES);
    };
    let best = NAMES
        .iter()
        .position(|name| given.eq_ignore_ascii_case(name));
    best.map(|best| &NAMES[best..]).ok_or_else(|| {
        format!(
            "HOOKE_SIMD is {given:?}; it must be one of {}, or unset.",
            NAMES.join(", ")
        )
    })
}

/// The best instruction set that the processor has, and that `HOOKE_SIMD` allows.
pub fn level() -> Level {
    static BEST: LazyLock<Level> = LazyLock::new(|| {
        let allowed = allowed_levels().unwrap_or(&NAMES);
        let best = every_level().find(|level| allowed.contains(&level.name()));
        best.expect("the target has its baseline")
    });
    *BEST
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
