//! Folds a block that is a stack of small matrices of rows, as when the channels of a batch of small images are summed.
//! Each matrix lies in one run, so the stack is folded as columns, and then the one matrix of their totals as rows.

use super::blocks::{Buffers, Place};
use super::prefetch::Visit;
use super::{Input, Job};
use crate::element::Dtype;
use crate::reduce::axes::plan::{STACKED_ELEMENTS, X};
use crate::reduce::kernels::matrix::{Fold, FoldKernel, Form, Matrix};
use crate::simd::MAX_VECTOR_BYTES;

/// For the parameters of the columns, or for either of their totals.
const ARRAY_BYTES: usize = STACKED_ELEMENTS * size_of::<f64>() + MAX_VECTOR_BYTES;
pub const BUFFER_BYTES: usize = 3 * ARRAY_BYTES;

impl Job<'_> {
    /// The block as columns, if the plan has stacks.
    #[inline]
    pub fn read_stack(&self, buffers: &mut Buffers, place: Place, visit: Visit) -> Option<Matrix> {
        let ([stride, batch_stride], length) = (self.plan.stack_strides?, *place.reduced.sizes().last()?);
        let (outputs, height) = (*place.kept.sizes.last()?, place.reduced.count() / length);
        let (width, batch) = (outputs * length, place.kept.count / outputs);
        if let Input::Computed(..) = self.x {
            let packed = self.compute(buffers, place);
            let batch_stride = if batch > 1 { packed[place.kept.sizes.len() - 2] } else { 0 };
            let stack = Matrix::new(buffers.source.as_mut_ptr(), width, height, packed[packed.len() - 2]);
            return Some(Matrix { batch, batch_stride, ..stack });
        }
        let data = Self::address(self.views[X].expect("x is stored"), self.offset(X, place));
        let mut stack = Matrix { batch, batch_stride, ..Matrix::new(data, width, height, stride) };
        stack.ahead = self.ahead_of(&stack, Form::Columns, visit);
        Some(stack)
    }

    /// # Safety
    /// As for [`FoldKernel::call`] on the rows of so many `outputs`, which fill a row of each `stack` of a batch. The
    /// fold finds nothing.
    #[inline(never)]
    pub unsafe fn fold_stack(
        &self,
        buffer: &mut [u8],
        (stack, outputs): (&Matrix, usize),
        (fold, parameters, flipped_bits): (Fold, &[u8], i64),
        totals: [*mut u8; 2],
    ) {
        let (length, kernel) = (stack.batch * stack.outputs / outputs, |fold, form| {
            FoldKernel::of(fold, form, self.floats(), self.plan.isa)
        });
        let (repeated, columns) = buffer[..BUFFER_BYTES].split_at_mut(ARRAY_BYTES);
        if fold == Fold::Moments {
            let repeat = if self.lanes == Dtype::Float32 { repeat::<4> } else { repeat::<8> };
            repeat(repeated, &parameters[..outputs * self.lanes.size()], length);
        }
        let columns = [0, ARRAY_BYTES].map(|start| columns.as_mut_ptr().wrapping_add(start));
        // SAFETY: the plan keeps those rows within each of the three arrays.
        unsafe {
            kernel(fold, Form::Columns).call(stack, repeated.as_ptr(), flipped_bits, columns);
            let merging = kernel(if fold.is_sum() { Fold::Sum } else { fold }, Form::Rows);
            for (from, to) in columns.into_iter().zip(totals).take(fold.totals()) {
                let rows = Matrix { are_terms_sums: true, ..Matrix::new(from, outputs, length, length) };
                merging.call(&rows, std::ptr::null(), flipped_bits, [to; 2]);
            }
        }
    }
}

/// Writes each lane of `SIZE` bytes so many `times` in a row.
fn repeat<const SIZE: usize>(to: &mut [u8], lanes: &[u8], times: usize) {
    for (run, &lane) in to.as_chunks_mut::<SIZE>().0.chunks_mut(times).zip(lanes.as_chunks().0) {
        run.fill(lane);
    }
}
