//! Kernels on a matrix that holds some terms of each of several outputs. A fold reduces each output's terms, and a map
//! changes them. Either may have parameters: a number for each output.

mod fold;
mod map;
mod terms;

pub use fold::{FoldKernel, MOST_INTERLEAVED_VECTORS, NARROW_BYTES, most_column_terms};
pub use map::{Map, MapKernel, Sums};
pub use terms::Fold;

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
    pub ahead: usize,
    /// Columns may be a batch of matrices, so many elements apart. The outputs of each follow those of the one before.
    pub batch: usize,
    pub batch_stride: usize,
}

impl Matrix {
    /// A batch of one, which prefetches nothing.
    #[inline]
    pub fn new(data: *mut u8, outputs: usize, terms: usize, stride: usize) -> Matrix {
        Matrix { data, outputs, terms, stride, ahead: 0, batch: 1, batch_stride: 0 }
    }

    /// The same sizes with no gaps, at `data`.
    #[inline]
    pub fn packed_at(&self, form: Form, data: *mut u8) -> Matrix {
        Matrix { data, stride: self.runs(form).1, ahead: 0, batch_stride: self.outputs * self.terms, ..*self }
    }

    /// The number of its runs of adjacent elements, and their length.
    #[inline(always)]
    pub fn runs(&self, form: Form) -> (usize, usize) {
        if form == Form::Rows { (self.outputs, self.terms) } else { (self.terms, self.outputs) }
    }
}
