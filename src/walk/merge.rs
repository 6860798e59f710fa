//! Merging axes: two nested loops become one wherever every operand's strides allow it.

use crate::layout::PerAxis;

/// Each operand's stride along one axis, in elements. For a fixed number of operands it is an array.
pub trait Strides: Copy {
    fn operands(&self) -> usize;
    fn of(&self, operand: usize) -> usize;
}

impl<const N: usize> Strides for [usize; N] {
    #[inline(always)]
    fn operands(&self) -> usize {
        N
    }

    #[inline(always)]
    fn of(&self, operand: usize) -> usize {
        self[operand]
    }
}

/// One loop over several operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis<S> {
    pub size: usize,
    pub strides: S,
}

impl<const N: usize> Axis<[usize; N]> {
    /// A loop that runs once. Its strides are 1, so that it counts as dense.
    pub const SINGLE: Self = Axis { size: 1, strides: [1; N] };
}

impl<S: Strides> Axis<S> {
    /// Takes in `outer`, if that carries on in every operand where this axis ends.
    #[inline(always)]
    pub(super) fn absorb(&mut self, outer: &Self) -> bool {
        let mut continues = true;
        for operand in 0..self.strides.operands() {
            continues &= outer.strides.of(operand) == self.strides.of(operand).wrapping_mul(self.size);
        }
        if continues {
            self.size *= outer.size;
        }
        continues
    }
}

/// Appends to `merged` the fewest axes that visit the same offsets in the same order as `axes`. Both list the innermost
/// first. Axes of size 1 are dropped, so a single element needs none.
#[inline(always)]
pub fn merge_axes<S: Strides>(axes: impl IntoIterator<Item = Axis<S>>, merged: &mut PerAxis<Axis<S>>) {
    // A plain loop, since the compiler leaves a filter's search out of line, which a small call feels.
    let mut open: Option<Axis<S>> = None;
    for outer in axes {
        if outer.size != 1
            && !open.as_mut().is_some_and(|inner| inner.absorb(&outer))
            && let Some(inner) = open.replace(outer)
        {
            merged.push(inner);
        }
    }
    if let Some(last) = open {
        merged.push(last);
    }
}
