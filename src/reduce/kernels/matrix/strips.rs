//! Softmax down columns of float32, a strip of four vectors' width at a time. The strip waits in a dense buffer, which a
//! cache holds whatever the stride of the rows, and memory is busy with the next strip during its exponentials.

use super::Matrix;
use super::running_sum::{MOST_SOFTMAX_ROUNDINGS, RunningSums};
use crate::element::Dtype;
use crate::math::{exps_of_negatives, log_of};
use crate::simd::{self, Isa, MAX_VECTOR_BYTES, Simd, Vector, opaque, prefetch, rolled};
use crate::sys::LINE_BYTES;

const VECTORS: usize = 4;
/// Of the buffer, for each term.
pub const STRIP_BYTES: usize = VECTORS * MAX_VECTOR_BYTES;
const BYTES_AHEAD: usize = 2 * STRIP_BYTES;

type Across<S> = [Vector<S, f32>; VECTORS];

struct Call<'a> {
    to: &'a Matrix,
    from: &'a Matrix,
    buffer: *mut u8,
    takes_logarithm: bool,
}

#[derive(Clone, Copy)]
pub struct StripKernel(unsafe fn(&Call));

impl StripKernel {
    /// If there is one for matrices of so many `outputs`.
    pub fn of(outputs: usize, lanes: Dtype, isa: Isa) -> Option<StripKernel> {
        struct Choice(usize);

        impl simd::Kernel for Choice {
            type Output = Option<StripKernel>;

            fn run<S: Simd>(self, _: S) -> Option<StripKernel> {
                // A second strip that mostly overlaps the first costs more than strips save.
                let (Choice(outputs), width) = (self, VECTORS * Vector::<S, f32>::LANES);
                if const { !S::INTERLEAVES } || outputs != width && outputs < width + width / 3 {
                    return None;
                }
                // SAFETY: it is called only as `StripKernel::call` allows.
                Some(StripKernel(|call| unsafe { S::assume().enter(inlined!(|| run(S::assume(), call))) }))
            }
        }

        isa.select(Choice(outputs)).filter(|_| lanes == Dtype::Float32)
    }

    /// # Safety
    /// The matrices are valid columns of float32, as many as the kernel was chosen for. They are the same or apart. The
    /// `buffer` is apart from both, and has [`STRIP_BYTES`] for each term.
    #[inline]
    pub unsafe fn call(self, to: &Matrix, from: &Matrix, buffer: *mut u8, takes_logarithm: bool) {
        // SAFETY: the contracts are the same, and an `Isa` names only a set that the processor has.
        unsafe { self.0(&Call { to, from, buffer, takes_logarithm }) }
    }
}

/// # Safety
/// As for [`StripKernel::call`].
#[inline(always)]
unsafe fn run<S: Simd>(simd: S, call: &Call) {
    let (&Call { to: &to, from: &from, takes_logarithm, .. }, buffer) = (call, call.buffer.cast::<Across<S>>());
    let (width, splat) =
        (VECTORS * Vector::<S, f32>::LANES, named_inlined!(|value| [Vector::splat(simd, value); VECTORS]));
    let (mut number, mut column, mut waiting) = (0, 0, None::<*mut f32>);
    let (mut factors, mut offsets) = (splat(1.0), splat(0.0));
    // SAFETY: each strip lies within its matrix, and the buffer has room for one.
    unsafe {
        loop {
            // The last strip overlaps the one before. Each row is read before that one's is written, so it works in place.
            let start = named_inlined!(|of: Matrix| {
                of.data.cast::<f32>().wrapping_add(number * of.batch_stride + column.min(of.outputs - width))
            });
            let (source, target, is_past_end) = (start(from), start(to), number == from.batch);
            let mut largest = splat(f32::NEG_INFINITY);
            for row in rolled(from.terms) {
                let x = if is_past_end {
                    largest
                } else {
                    source.add(row * from.stride).cast::<Across<S>>().read_unaligned()
                };
                if let Some(waiting) = waiting {
                    let mut results = buffer.add(row).read_unaligned();
                    for vector in 0..VECTORS {
                        results[vector] = results[vector].mul_add(factors[vector], offsets[vector]);
                    }
                    waiting.add(row * to.stride).cast::<Across<S>>().write_unaligned(results);
                }
                buffer.add(row).write_unaligned(x);
                // A maximum may drop a NaN, which reaches every result through the sum.
                for vector in 0..VECTORS {
                    largest[vector] = largest[vector].max(x[vector]);
                }
            }
            if is_past_end {
                return;
            }
            let mut sums = RunningSums::<S, f32, VECTORS>::of_exponentials(simd, MOST_SOFTMAX_ROUNDINGS - 1);
            for row in rolled(from.terms) {
                prefetch_strip::<S>(source.wrapping_add(row * from.stride).wrapping_byte_add(BYTES_AHEAD));
                prefetch_strip::<S>(target.wrapping_add(row * to.stride));
                let mut centred = buffer.add(row).read_unaligned();
                for vector in 0..VECTORS {
                    centred[vector] = centred[vector] - largest[vector];
                }
                buffer.add(row).write_unaligned(centred);
                let exps = exps_of_negatives(centred);
                if !takes_logarithm {
                    buffer.add(row).write_unaligned(exps);
                }
                sums.add(exps);
            }
            let totals = [sums.total(0), sums.total(1), sums.total(2), sums.total(3)];
            if takes_logarithm {
                let mut logs = totals;
                for vector in rolled(VECTORS) {
                    logs[vector] = -log_of(logs[vector]);
                }
                offsets = logs;
            } else {
                for vector in 0..VECTORS {
                    factors[vector] = Vector::splat(simd, 1.0) / totals[vector];
                }
            }
            (waiting, column) = (Some(target), opaque(column + width));
            if column >= from.outputs {
                (number, column) = (number + 1, 0);
            }
        }
    }
}

#[inline(always)]
fn prefetch_strip<S: Simd>(row: *const f32) {
    for line in 0..(VECTORS * S::BYTES).div_ceil(LINE_BYTES) {
        prefetch(row.wrapping_byte_add(line * LINE_BYTES).cast());
    }
}
