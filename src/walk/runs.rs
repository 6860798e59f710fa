//! A walk as runs of elements along its innermost axis.

use std::array::from_fn;
use std::ops::Range;

use super::{Axis, Walk};
use crate::layout::MAX_AXES;

pub struct Runs<'a, const N: usize> {
    axes: &'a [Axis<[usize; N]>],
    /// Of the next run's first element.
    index: [usize; MAX_AXES],
    offsets: [usize; N],
    left: usize,
}

impl<const N: usize> Walk<[usize; N]> {
    /// The elements numbered in `range`, which ends by [`Walk::count`]. Each item is each operand's first offset, and a
    /// length. The first and the last run may be shorter than the innermost axis.
    #[inline(always)]
    pub fn runs(&self, range: Range<usize>) -> Runs<'_, N> {
        let mut runs = Runs { axes: &self.axes, index: [0; MAX_AXES], offsets: [0; N], left: range.len() };
        let mut number = if range.is_empty() { 0 } else { range.start };
        for (index, axis) in runs.index.iter_mut().zip(&self.axes) {
            if number == 0 {
                break;
            }
            (*index, number) = (number % axis.size, number / axis.size);
            runs.offsets = from_fn(|operand| runs.offsets[operand] + *index * axis.strides[operand]);
        }
        runs
    }
}

impl<const N: usize> Iterator for Runs<'_, N> {
    type Item = ([usize; N], usize);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.left == 0 {
            return None;
        }
        let run = (self.offsets, (self.axes[0].size - self.index[0]).min(self.left));
        self.left -= run.1;
        for (place, (index, axis)) in self.index.iter_mut().zip(self.axes).enumerate() {
            if place > 0 && *index + 1 < axis.size {
                *index += 1;
                self.offsets = from_fn(|operand| self.offsets[operand] + axis.strides[operand]);
                break;
            }
            self.offsets = from_fn(|operand| self.offsets[operand] - *index * axis.strides[operand]);
            *index = 0;
        }
        Some(run)
    }
}
