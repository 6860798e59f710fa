//! Plain loops over a tile's windows, for the work that is done element by element.

use super::{Block, CHANNELS, WIDTH};
use crate::pool::shape::Axes;

/// Outputs that lie side by side, and the numbers of their windows' first taps, which may be pads and so may wrap.
#[derive(Clone, Copy)]
pub struct Line {
    index: [usize; 5],
    length: usize,
    origin: usize,
    origin_step: usize,
    is_row: bool,
}

impl Line {
    /// # Safety
    /// `block` is one of those that [`for_each_line`] was given, with elements of type `T`. Nothing else touches the
    /// line while the slice lives.
    #[inline(always)]
    pub unsafe fn of<'a, T>(&self, block: &Block) -> &'a mut [T] {
        // SAFETY: the line's elements are in the block, and side by side.
        unsafe { std::slice::from_raw_parts_mut(block.address(self.index).cast(), self.length) }
    }

    /// # Safety
    /// As for [`Self::of`], but others may read the line.
    #[inline(always)]
    pub unsafe fn read<'a, T>(&self, block: &Block) -> &'a [T] {
        // SAFETY: the line's elements are in the block, and side by side.
        unsafe { std::slice::from_raw_parts(block.address(self.index).cast(), self.length) }
    }

    #[inline(always)]
    pub fn index_of(&self, element: usize) -> [usize; 5] {
        let [plane, depth, height, width, _] = self.index;
        if self.is_row { [plane, depth, height, element, 0] } else { [plane, depth, height, width, element] }
    }

    #[inline(always)]
    pub fn origin_of(&self, element: usize) -> usize {
        self.origin.wrapping_add(element.wrapping_mul(self.origin_step))
    }
}

/// Visits each pixel of `outputs`, or each row where those are single elements side by side. `strides` number the inputs.
#[inline(always)]
pub fn for_each_line<const N: usize>(
    outputs: [&Block; N],
    axes: &Axes,
    strides: [usize; 5],
    mut visit: impl FnMut(Line),
) {
    let origin =
        |pooled: usize, output: usize| (axes[pooled].origin(output) as usize).wrapping_mul(strides[pooled + 1]);
    let sizes @ [.., width, channels] = outputs[0].sizes();
    assert!(outputs.iter().all(|block| block.sizes() == sizes && block.is_dense_from(CHANNELS)));
    let is_by_row =
        channels == 1 && axes[2].adaptive.is_none() && outputs.iter().all(|block| block.is_dense_from(WIDTH));
    let (lines, length, origin_step) = if is_by_row {
        (1, width, (axes[2].window.stride as usize).wrapping_mul(strides[WIDTH]))
    } else {
        (width, channels, strides[CHANNELS])
    };
    outputs[0].for_each_row(
        #[inline(always)]
        |mut index| {
            let row = (index[0] * strides[0]).wrapping_add(origin(0, index[1])).wrapping_add(origin(1, index[2]));
            for line in 0..lines {
                index[WIDTH] = line;
                visit(Line {
                    index,
                    length,
                    origin: row.wrapping_add(origin(2, line)),
                    origin_step,
                    is_row: is_by_row,
                });
            }
        },
    );
}

/// What one tap along each axis adds to an input's number under `strides`.
pub fn tap_steps(axes: &Axes, strides: [usize; 5]) -> [i64; 3] {
    std::array::from_fn(|pooled| axes[pooled].window.dilation.wrapping_mul(strides[pooled + 1] as i64))
}

/// Every index of a block of these sizes, in row-major order.
pub fn indices(sizes: [usize; 5]) -> impl Iterator<Item = [usize; 5]> {
    std::iter::successors((!sizes.contains(&0)).then_some([0; 5]), move |&(mut index)| {
        let axis = (0..5).rfind(|&axis| index[axis] + 1 < sizes[axis])?;
        index[axis] += 1;
        index[axis + 1..].fill(0);
        Some(index)
    })
}

/// The inputs of the window of one output, in row-major order.
pub fn real_taps(axes: &Axes, output: [usize; 5]) -> impl Iterator<Item = [usize; 5]> + Clone {
    let along = |pooled: usize| {
        let (run, dilation) = (axes[pooled].run_of(output[pooled + 1]), axes[pooled].window.dilation as usize);
        (0..run.taps).map(move |tap| run.first_input + tap * dilation)
    };
    let (depths, heights, widths) = (along(0), along(1), along(2));
    let rows = depths.flat_map(move |depth| heights.clone().map(move |height| (depth, height)));
    rows.flat_map(move |(depth, height)| widths.clone().map(move |width| [output[0], depth, height, width, output[4]]))
}
