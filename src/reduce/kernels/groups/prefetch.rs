//! How far ahead of its loads a kernel asks for memory.

use super::Job;
use crate::reduce::kernels::matrix::{Form, HALVED_BYTES, Matrix, band_rows};

/// Along one stream that the last cache holds.
const NEAR_BYTES: usize = 3 << 10;
/// Along one of which some may come from memory. It is slower where none does.
const FAR_BYTES: usize = 14 << 10;
const MOST_CACHED_BYTES: usize = 8 << 20;
/// Along each row of a band.
const ROW_BYTES: usize = NEAR_BYTES / 4;
/// With up to so many rows, much of a matrix is its first band, which no band before it asks for.
const FEW_ROWS: usize = 64;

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
    fn is_beyond_caches(&self) -> bool {
        self.plan.outputs * self.plan.terms > MOST_CACHED_BYTES / self.lanes.size()
    }

    pub fn bytes_ahead(&self) -> usize {
        if self.is_beyond_caches() { FAR_BYTES } else { NEAR_BYTES }
    }

    /// For an operand's block where it lies. A pass that finds it in the cache fetches the next group's, so that memory
    /// is busy while the core is.
    pub fn ahead_of(&self, matrix: &Matrix, visit: Visit) -> usize {
        let (plan, size) = (self.plan, self.lanes.size());
        // Where the rows are cut, the next group lies beside this one.
        let is_cut = plan.form == Form::Columns && matrix.outputs < matrix.stride && matrix.batch == 1;
        let elements_to_next = match plan.form {
            _ if matrix.batch > 1 => matrix.batch.wrapping_mul(matrix.batch_stride),
            Form::Rows => matrix.outputs.wrapping_mul(matrix.stride),
            _ if is_cut => matrix.outputs,
            _ => plan.terms.wrapping_mul(matrix.stride),
        };
        match plan.form {
            _ if visit == Visit::Again => elements_to_next.wrapping_mul(size),
            _ if is_cut && plan.is_group_cached && visit != Visit::Only => elements_to_next.wrapping_mul(size),
            Form::Columns if is_cut && matrix.terms <= FEW_ROWS => ROW_BYTES,
            Form::Columns => matrix.stride.wrapping_mul(band_rows(matrix.outputs * size) * size),
            // The processor's own prefetcher serves two long streams better.
            Form::Rows if visit == Visit::Only && matrix.terms * size >= HALVED_BYTES && self.is_beyond_caches() => 0,
            _ => self.bytes_ahead(),
        }
    }
}
