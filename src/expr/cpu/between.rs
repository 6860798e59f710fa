//! What happens between two steps of a chain.

use std::ops::Range;

use crate::element::Dtype;
use crate::simd::{Isa, Kernel, Simd, Vector, dispatch};

pub const LINE_BYTES: usize = 64;

/// Asks for these elements after `start` to be brought into the second cache. They need not exist.
#[inline(always)]
pub fn prefetch<T>(start: *const T, elements: Range<usize>) {
    for element in elements.step_by(LINE_BYTES / size_of::<T>()) {
        let _line = start.wrapping_add(element);
        // SAFETY: a prefetch never faults, and every x86-64 has this one.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch(_line.cast(), std::arch::x86_64::_MM_HINT_T1)
        };
    }
}

/// Rounds `count` values to float16 or bfloat16 in place, as an eager call does by storing them.
///
/// # Safety
/// The values are writable, and so are those behind them up to a whole vector.
pub unsafe fn round_to_half(isa: Isa, dtype: Dtype, values: *mut f32, count: usize) {
    dispatch(isa, Rounding { dtype, values, count });
}

struct Rounding {
    dtype: Dtype,
    values: *mut f32,
    count: usize,
}

impl Kernel for Rounding {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let mut room = [0_u16; LINE_BYTES];
        let halves = room.as_mut_ptr();
        for first in (0..self.count).step_by(Vector::<S, f32>::LANES) {
            // SAFETY: the caller of `round_to_half` vouches for whole vectors, and none has more lanes than `room`.
            unsafe {
                let at = self.values.add(first);
                let wide = Vector::<S, f32>::load(simd, at);
                if self.dtype == Dtype::Float16 {
                    wide.store_f16(halves);
                    Vector::load_f16(simd, halves).store(at);
                } else {
                    wide.store_bf16(halves);
                    Vector::load_bf16(simd, halves).store(at);
                }
            }
        }
    }
}
