//! A box of indices in a [`Block`](super::Block), and the boxes that windows tie to it.

use std::array::from_fn;
use std::ops::Range;

use crate::pool::shape::Axes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub start: [usize; 5],
    pub sizes: [usize; 5],
}

impl Region {
    /// The indices along one of the three pooled axes.
    #[inline]
    pub fn range(&self, pooled: usize) -> Range<usize> {
        self.start[pooled + 1]..self.start[pooled + 1] + self.sizes[pooled + 1]
    }

    #[inline]
    fn with_ranges(mut self, range: impl Fn(usize) -> Range<usize>) -> Region {
        for pooled in 0..3 {
            let range = range(pooled);
            (self.start[pooled + 1], self.sizes[pooled + 1]) = (range.start, range.len());
        }
        self
    }

    /// The inputs that these outputs read, and the windows between the two.
    #[inline]
    pub fn inputs_under(&self, axes: &Axes) -> (Region, Axes) {
        let inputs = self.with_ranges(|pooled| axes[pooled].inputs_of(self.range(pooled)));
        (inputs, self.windows_on(&inputs, axes))
    }

    /// The outputs whose windows reach over these inputs.
    pub fn outputs_over(&self, axes: &Axes) -> Region {
        self.with_ranges(|pooled| axes[pooled].outputs_over(self.range(pooled)))
    }

    /// The windows of these outputs, as seen from `inputs`.
    #[inline]
    pub fn windows_on(&self, inputs: &Region, axes: &Axes) -> Axes {
        from_fn(|pooled| axes[pooled].crop(self.range(pooled), inputs.range(pooled)))
    }

    /// The sizes of [`Self::inputs_under`], at most, for outputs of these sizes.
    #[inline]
    pub fn most_inputs(axes: &Axes, [planes, depth, height, width, channels]: [usize; 5]) -> [usize; 5] {
        [planes, axes[0].most_inputs(depth), axes[1].most_inputs(height), axes[2].most_inputs(width), channels]
    }

    /// The sizes of [`Self::outputs_over`], at most, for inputs of these sizes.
    pub fn most_outputs(axes: &Axes, [planes, depth, height, width, channels]: [usize; 5]) -> [usize; 5] {
        [planes, axes[0].most_outputs(depth), axes[1].most_outputs(height), axes[2].most_outputs(width), channels]
    }

    /// This region as a part of `outer`, which holds it.
    pub fn within(&self, outer: &Region) -> Region {
        Region { start: from_fn(|axis| self.start[axis] - outer.start[axis]), sizes: self.sizes }
    }

    /// The indices that are in both.
    pub fn common(&self, other: &Region) -> Region {
        self.with_ranges(|pooled| {
            let (own, others) = (self.range(pooled), other.range(pooled));
            own.start.max(others.start)..own.end.min(others.end)
        })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.sizes.contains(&0)
    }
}
