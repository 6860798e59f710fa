//! How far ahead of its loads a kernel asks for memory.

use super::Job;
use crate::reduce::kernels::matrix::{Form, HALVED_BYTES, Matrix, band_rows};
use crate::sys::Caches;

/// Along one stream that the last cache holds.
const NEAR_BYTES: usize = 3 << 10;
/// Along one of which some may come from memory. It is slower where none does.
const FAR_BYTES: usize = 14 << 10;
const MOST_CACHED_BYTES: usize = 14 << 20;
/// Along each row of a band.
const ROW_BYTES: usize = NEAR_BYTES / 4;
/// With up to so many rows, much of a matrix is its first band, which no band before it asks for.
const FEW_ROWS: usize = 128;

/// What a pass does with the elements of an operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Visit {
    /// It only folds them, and no other pass reads them.
    Only,
    First,
    /// It finds them in the cache.
    Again,
}

impl Job<'_> {
    fn bytes(&self) -> usize {
        (self.plan.outputs * self.plan.terms).saturating_mul(self.lanes.size())
    }

    pub fn bytes_ahead(&self) -> usize {
        if self.bytes() > MOST_CACHED_BYTES { FAR_BYTES } else { NEAR_BYTES }
    }

    /// For an operand's block where it lies. A pass that finds it in the cache fetches the next group's, so that memory
    /// is busy while the core is.
    pub fn ahead_of(&self, matrix: &Matrix, form: Form, visit: Visit) -> usize {
        let (plan, size) = (self.plan, self.lanes.size());
        // Where the rows are cut, the next group lies beside this one.
        let is_cut = form == Form::Columns && matrix.outputs < matrix.stride && matrix.batch == 1;
        let elements_to_next = match form {
            _ if matrix.batch > 1 => matrix.batch.wrapping_mul(matrix.batch_stride),
            Form::Rows => matrix.outputs.wrapping_mul(matrix.stride),
            _ if is_cut => matrix.outputs,
            _ if plan.stack_strides.is_some() => matrix.terms.wrapping_mul(matrix.stride),
            _ => plan.terms.wrapping_mul(matrix.stride),
        };
        let is_halved = form == Form::Rows && matrix.terms * size >= HALVED_BYTES;
        match form {
            _ if visit == Visit::Again && self.bytes() <= Caches::SECOND_LEVEL_BYTES => 0,
            _ if visit == Visit::Again => elements_to_next.wrapping_mul(size),
            _ if is_cut && plan.is_group_cached && visit != Visit::Only => elements_to_next.wrapping_mul(size),
            // Small matrices are read a few at a time.
            Form::Columns if matrix.batch > 1 && matrix.batch_stride <= NEAR_BYTES / size => {
                self.bytes_ahead() + 4 * matrix.batch_stride * size
            }
            Form::Columns if is_cut && matrix.terms <= FEW_ROWS => ROW_BYTES,
            Form::Columns => matrix.stride.wrapping_mul(band_rows(matrix.outputs * size) * size),
            // The processor's own prefetcher serves two long streams better.
            _ if is_halved && visit == Visit::Only && self.bytes() > MOST_CACHED_BYTES / 2 => 0,
            _ => self.bytes_ahead(),
        }
    }
}
