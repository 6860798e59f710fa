//! The one floating-point mode that every kernel runs in, whatever the host has set, and the exception flags.

use std::hint::black_box;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

/// While this lives, its thread rounds to nearest, keeps subnormals and traps nothing.
pub struct StandardFloatMode {
    host: Option<register::Bits>,
}

impl StandardFloatMode {
    #[inline(always)]
    pub fn enter() -> Self {
        let mode = register::read();
        // Writing the register stalls the processor, and nearly every host is in this mode already.
        let differs = mode & register::CONTROLS != register::STANDARD;
        if differs {
            register::write(register::STANDARD);
        }
        StandardFloatMode { host: differs.then_some(mode) }
    }
}

impl Drop for StandardFloatMode {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(mode) = self.host {
            register::write(mode);
        }
    }
}

/// A floating-point exception, which the processor records in a flag at no cost to the arithmetic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exception {
    Invalid,
    Overflow,
}

impl Exception {
    /// Whether the flags work here. They do not on a processor that this file does not know, nor under valgrind.
    pub fn are_recorded() -> bool {
        // Not a `OnceLock`: a fork could leave that locked for ever.
        static ANSWER_PLUS_ONE: AtomicU8 = AtomicU8::new(0);
        if ANSWER_PLUS_ONE.load(Relaxed) == 0 {
            let multiply = black_box::<fn(f32, f32) -> f32>(|a, b| a * b);
            let works = Exception::Overflow.watch(|| black_box(multiply(f32::MAX, 2.0))).1
                && Exception::Invalid.watch(|| black_box(multiply(f32::INFINITY, 0.0))).1;
            ANSWER_PLUS_ONE.store(1 + u8::from(works), Relaxed);
        }
        ANSWER_PLUS_ONE.load(Relaxed) == 2
    }

    /// Runs `body`, and says whether an operation in it raised this exception. The host's own flag is left as it was.
    ///
    /// The compiler may move arithmetic that it can see, so `body` must do its own behind a function pointer.
    #[inline(always)]
    pub fn watch<R>(self, body: impl FnOnce() -> R) -> (R, bool) {
        let flag = if self == Exception::Invalid { register::INVALID } else { register::OVERFLOW };
        let before = register::read_flags() & flag;
        if before != 0 {
            register::write_flags(register::read_flags() & !flag);
        }
        let result = body();
        let after = register::read_flags();
        if after & flag != before {
            register::write_flags(after & !flag | before);
        }
        (result, after & flag != 0)
    }
}

/// MXCSR. Its low six bits record exceptions and control nothing.
#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type Bits = u32;
    pub const CONTROLS: Bits = !0x3f;
    pub const STANDARD: Bits = 0x1f80;
    pub const INVALID: Bits = 1;
    pub const OVERFLOW: Bits = 8;

    pub use {read as read_flags, write as write_flags};

    #[inline(always)]
    pub fn read() -> Bits {
        let mut mode = 0;
        // SAFETY: this writes the four bytes of `mode` and nothing else.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack, preserves_flags)) };
        mode
    }

    #[inline(always)]
    pub fn write(mode: Bits) {
        // SAFETY: the mode is the one that Rust assumes, or the host's own on the way back to it.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack)) };
    }
}

/// FPCR, and FPSR for the flags.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Bits = u64;
    pub const CONTROLS: Bits = !0;
    pub const STANDARD: Bits = 0;

    #[inline(always)]
    pub fn read() -> Bits {
        let mode;
        // SAFETY: this only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) mode, options(nostack, preserves_flags)) };
        mode
    }

    #[inline(always)]
    pub fn write(mode: Bits) {
        // SAFETY: the mode is the one that Rust assumes, or the host's own on the way back to it.
        unsafe { asm!("msr fpcr, {}", in(reg) mode, options(nostack, preserves_flags)) };
    }

    pub const INVALID: Bits = 1;
    pub const OVERFLOW: Bits = 4;

    #[inline(always)]
    pub fn read_flags() -> Bits {
        let flags;
        // SAFETY: this only reads the register.
        unsafe { asm!("mrs {}, fpsr", out(reg) flags, options(nostack, preserves_flags)) };
        flags
    }

    #[inline(always)]
    pub fn write_flags(flags: Bits) {
        // SAFETY: the flags control nothing.
        unsafe { asm!("msr fpsr, {}", in(reg) flags, options(nostack)) };
    }
}

/// Elsewhere the host's mode is left alone, and no flag is ever seen.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type Bits = u32;
    pub const CONTROLS: Bits = !0;
    pub const STANDARD: Bits = 0;

    pub const INVALID: Bits = 0;
    pub const OVERFLOW: Bits = 0;

    pub use {read as read_flags, write as write_flags};

    pub fn read() -> Bits {
        STANDARD
    }

    pub fn write(_: Bits) {}
}
