//! Which instruction set runs.

use std::ffi::CStr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::{Lanes, Portable, Simd};

/// An instruction set that this processor has: there is no way to make one that it lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Level);

/// From the narrowest to the widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
enum Level {
    Portable,
    Neon,
    Avx2,
    Avx512,
}

impl Level {
    const ALL: [Level; 4] = [Level::Portable, Level::Neon, Level::Avx2, Level::Avx512];

    fn name(self) -> &'static CStr {
        match self {
            Level::Portable => c"portable",
            Level::Neon => c"neon",
            Level::Avx2 => c"avx2",
            Level::Avx512 => c"avx512",
        }
    }

    fn is_present(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        use std::arch::is_x86_feature_detected as has;
        match self {
            Level::Portable => true,
            Level::Neon => cfg!(target_arch = "aarch64"),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => has!("avx2") && has!("fma") && has!("f16c") && has!("bmi2") && has!("popcnt"),
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => {
                Level::Avx2.is_present() && has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl")
            }
            #[cfg(not(target_arch = "x86_64"))]
            Level::Avx2 | Level::Avx512 => false,
        }
    }
}

impl Isa {
    pub const PORTABLE: Isa = Isa(Level::Portable);

    /// The widest set that the processor has and `NDPOOL_ISA` allows. A name that is not known caps nothing.
    #[inline]
    pub fn detect() -> Isa {
        // Not a `OnceLock`: a fork could leave that locked for ever.
        static CHOICE: AtomicUsize = AtomicUsize::new(usize::MAX);
        Level::ALL.get(CHOICE.load(Relaxed)).copied().map(Isa).unwrap_or_else(|| {
            let choice = Isa::from_environment();
            CHOICE.store(choice.0 as usize, Relaxed);
            choice
        })
    }

    #[cold]
    fn from_environment() -> Isa {
        let wanted = std::env::var("NDPOOL_ISA").unwrap_or_default();
        let is_wanted = |level: &Level| level.name().to_bytes().eq_ignore_ascii_case(wanted.trim().as_bytes());
        let cap = Level::ALL.into_iter().find(is_wanted).unwrap_or(Level::Avx512);
        Isa::available().filter(|isa| isa.0 <= cap).last().unwrap_or(Isa::PORTABLE)
    }

    /// Every set that the processor has, the narrowest first.
    pub fn available() -> impl Iterator<Item = Isa> {
        Level::ALL.into_iter().filter(|level| level.is_present()).map(Isa)
    }

    /// This set, or the next if its vectors have more than so many `bytes`. AVX-512 includes AVX2.
    pub fn at_most(self, bytes: usize) -> Isa {
        if self.0 == Level::Avx512 && self.vector_bytes() > bytes { Isa(Level::Avx2) } else { self }
    }

    pub fn c_name(self) -> &'static CStr {
        self.0.name()
    }

    pub fn name(self) -> &'static str {
        self.c_name().to_str().expect("the names are ASCII")
    }

    #[inline(always)]
    pub fn vector_bytes(self) -> usize {
        match self.0 {
            Level::Portable | Level::Neon => 16,
            Level::Avx2 => 32,
            Level::Avx512 => 64,
        }
    }

    /// As [`Lanes::NARROWEST_MASKED_LANE`].
    pub fn narrowest_masked_lane(self) -> usize {
        match self.0 {
            Level::Portable | Level::Neon => usize::MAX,
            Level::Avx2 => 4,
            Level::Avx512 => 1,
        }
    }

    /// As [`super::Floats::INTERLEAVES`].
    pub fn interleaves(self) -> bool {
        self != Isa::PORTABLE
    }

    /// As [`Lanes::MAX_SIGNALS_NAN`].
    pub fn max_signals_nan(self) -> bool {
        matches!(self.0, Level::Avx2 | Level::Avx512)
    }

    /// Hands `kernel` this set's token, without entering the set: for choosing function pointers.
    #[inline(always)]
    pub fn select<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            // SAFETY: an `Isa` names only a set that was detected.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => kernel.run(unsafe { super::avx2::Avx2::assume() }),
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => kernel.run(unsafe { super::avx512::Avx512::assume() }),
            // SAFETY: as above.
            #[cfg(target_arch = "aarch64")]
            Level::Neon => kernel.run(unsafe { super::neon::Neon::assume() }),
            _ => kernel.run(Portable),
        }
    }
}

/// A closure that is generic over the instruction set. Mark `run` `#[inline(always)]`.
pub trait Kernel {
    type Output;

    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// Runs `kernel`, compiled for `isa`.
#[inline]
pub fn dispatch<K: Kernel>(isa: Isa, kernel: K) -> K::Output {
    struct Entering<K>(K);

    impl<K: Kernel> Kernel for Entering<K> {
        type Output = K::Output;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> K::Output {
            simd.enter(
                #[inline(always)]
                || self.0.run(simd),
            )
        }
    }

    isa.select(Entering(kernel))
}

/// Runs `body`, an `inlined!` closure, compiled for `isa`: its plain loops are then vectorised for that. It should
/// be a `move` closure, or the compiler must assume that each store changes what it has captured. So it must return
/// what it finds: a captured flag would be a copy.
#[inline(always)]
pub fn vectorised<R>(isa: Isa, body: impl FnOnce() -> R) -> R {
    struct Body<F>(F);

    impl<R, F: FnOnce() -> R> Kernel for Body<F> {
        type Output = R;

        #[inline(always)]
        fn run<S: Simd>(self, _: S) -> R {
            self.0()
        }
    }

    dispatch(isa, Body(body))
}
