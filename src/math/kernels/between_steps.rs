//! What happens between two steps of a chain.

use crate::element::Dtype;
use crate::simd::{Isa, Kernel, Simd, Vector, dispatch};
use crate::sys::LINE_BYTES;

/// Asks for `lines` from `start` on to be brought into the second cache. They need not exist.
#[inline(always)]
pub fn prefetch(start: *const u8, lines: usize) {
    for line in 0..lines {
        // Hiding the address keeps the loop rolled. Unrolled, a chain over large arrays takes up to 1.5 times as long.
        let _line = std::hint::black_box(start.wrapping_add(line * LINE_BYTES));
        // SAFETY: a prefetch never faults, and every x86-64 has this one.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch(_line.cast(), std::arch::x86_64::_MM_HINT_T1)
        };
    }
}

/// Rounds the values to the nearest of `half`, which is float16 or bfloat16.
pub fn round_to_half(isa: Isa, half: Dtype, values: &mut [f32]) {
    dispatch(isa, Rounding { half, values });
}

struct Rounding<'a> {
    half: Dtype,
    values: &'a mut [f32],
}

impl Kernel for Rounding<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let mut vectors = self.values.chunks_exact_mut(Vector::<S, f32>::LANES);
        for values in &mut vectors {
            // SAFETY: the chunk is one vector.
            unsafe { rounded(simd, self.half, Vector::load(simd, values.as_ptr())).store(values.as_mut_ptr()) };
        }
        let rest = vectors.into_remainder();
        if !rest.is_empty() {
            let (at, count) = (rest.as_mut_ptr(), rest.len());
            // SAFETY: only the `count` values are read and written, which are fewer than a vector.
            unsafe { rounded(simd, self.half, Vector::load_first(simd, at, count)).store_first(at, count) };
        }
    }
}

#[inline(always)]
fn rounded<S: Simd>(simd: S, half: Dtype, wide: Vector<S, f32>) -> Vector<S, f32> {
    let mut room = [0_u16; LINE_BYTES];
    let halves = room.as_mut_ptr();
    // SAFETY: no vector has more lanes than `room`.
    unsafe {
        if half == Dtype::Float16 {
            wide.store_f16(halves);
            Vector::load_f16(simd, halves)
        } else {
            wide.store_bf16(halves);
            Vector::load_bf16(simd, halves)
        }
    }
}
