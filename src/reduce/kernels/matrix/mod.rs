//! Kernels on a matrix that holds some terms of each of several outputs. A fold reduces each output's terms, and a map
//! changes them. Either may have parameters: a number for each output. A pipeline does all of a normaliser's at once
//! for rows, and strips do so for the softmax of columns.

mod fold;
mod map;
mod pipeline;
mod running_sum;
mod strips;
mod terms;

pub use fold::{FoldKernel, HALVED_BYTES, band_rows, most_column_terms, row_roundings};
pub use map::{Map, MapKernel, Sums, are_columns_one_run};
pub use pipeline::{Pipeline, PipelineKernel};
pub use running_sum::MOST_SOFTMAX_ROUNDINGS;
pub use strips::{STRIP_BYTES, StripKernel};
pub use terms::Fold;

use crate::simd::{Simd, prefetch};
use crate::sys::LINE_BYTES;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// The terms of an output are adjacent.
    Rows,
    /// The outputs are adjacent, so each has a lane of its own.
    Columns,
    /// Columns so few that a vector holds several terms of each, and with no gaps.
    Interleaved,
}

#[derive(Clone, Copy)]
pub struct Matrix {
    pub data: *mut u8,
    pub outputs: usize,
    pub terms: usize,
    /// In elements, along the axis that is not dense.
    pub stride: usize,
    /// A kernel that reaches an element prefetches so many bytes after it. This wraps, so any address can be reached.
    /// With 0, most kernels prefetch nothing.
    pub ahead: usize,
    /// Columns may be a batch of matrices, so many elements apart. The outputs of each follow those of the one before.
    pub batch: usize,
    pub batch_stride: usize,
    /// Whether they have been rounded already.
    pub are_terms_sums: bool,
}

impl Matrix {
    /// A batch of one, which prefetches nothing.
    #[inline]
    pub fn new(data: *mut u8, outputs: usize, terms: usize, stride: usize) -> Matrix {
        Matrix { data, outputs, terms, stride, ahead: 0, batch: 1, batch_stride: 0, are_terms_sums: false }
    }

    /// The number of its runs of adjacent elements, and their length.
    #[inline(always)]
    pub fn runs(&self, form: Form) -> (usize, usize) {
        if form == Form::Rows { (self.outputs, self.terms) } else { (self.terms, self.outputs) }
    }
}

/// Asks for the elements that lie `ahead` of so many vectors.
#[inline(always)]
fn prefetch_vectors<S: Simd, T>(at: *const T, ahead: usize, vectors: usize) {
    // Asking for the very lines that are read would hide the stream from the processor's own prefetcher.
    if vectors > 1 && ahead == 0 {
        return;
    }
    let start = at.cast::<u8>().wrapping_add(ahead);
    for line in 0..(vectors * S::BYTES).div_ceil(LINE_BYTES) {
        prefetch(start.wrapping_add(line * LINE_BYTES));
    }
}
