//! Kernels on a matrix that holds some terms of each of several outputs. A fold reduces each output's terms, and a map
//! changes them. Either may have parameters: a number for each output.

mod fold;
mod map;
mod terms;

pub use fold::{FoldKernel, MOST_COLUMN_TERMS, MOST_INTERLEAVED_VECTORS};
pub use map::{Map, MapKernel};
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
}

impl Matrix {
    pub fn dense(form: Form, data: *mut u8, outputs: usize, terms: usize) -> Matrix {
        Matrix { data, outputs, terms, stride: if form == Form::Rows { terms } else { outputs }, ahead: 0 }
    }

    /// The number of its runs of adjacent elements, and their length.
    #[inline(always)]
    pub fn runs(&self, form: Form) -> (usize, usize) {
        if form == Form::Rows { (self.outputs, self.terms) } else { (self.terms, self.outputs) }
    }
}
