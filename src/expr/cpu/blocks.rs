//! Cuts a grid into boxes of elements that stay in cache while a whole chain runs over them.

use crate::expr::Grid;
use crate::layout::PerAxis;

/// Kernels take this many values at a time with no tail.
pub const GRAIN: usize = 64;
/// The rows that a block takes of a transposed input, to use whole cache lines of it.
const CROSSING_ROWS: usize = 16;

pub struct Blocks {
    pub grid: Grid,
    /// The size of a whole block along each axis.
    extents: PerAxis,
}

/// One block. Its elements are numbered with the grid's first axis fastest.
pub struct Block {
    first: PerAxis,
    pub sizes: PerAxis,
}

impl Blocks {
    /// No block has more than `most` elements, which is a multiple of [`GRAIN`].
    pub fn new(grid: Grid, most: usize) -> Blocks {
        let finer = |strides: &PerAxis| {
            let moving = (0..strides.len()).filter(|&axis| strides[axis] > 0);
            moving.min_by_key(|&axis| strides[axis]).filter(|&axis| axis > 0 && strides[0] > 0)
        };
        let mut extents = PerAxis::from_elem(1, grid.sizes.len());
        if let Some(axis) = grid.strides.iter().find_map(finer) {
            extents[axis] = grid.sizes[axis].min(CROSSING_ROWS);
        }
        for (axis, &size) in grid.sizes.iter().enumerate() {
            let room = most / (extents.iter().product::<usize>() / extents[axis]);
            let even_share = size.div_ceil(size.div_ceil(room));
            extents[axis] = if axis == 0 { even_share.next_multiple_of(GRAIN).min(room).min(size) } else { even_share };
        }
        Blocks { grid, extents }
    }

    pub fn count(&self) -> usize {
        self.grid.sizes.iter().zip(&self.extents).map(|(size, &extent)| size.div_ceil(extent)).product()
    }

    /// The elements in the largest block.
    pub fn capacity(&self) -> usize {
        self.extents.iter().product()
    }

    /// Whether each block of an operand lies in memory as one run, in the order of its elements.
    pub fn is_dense(&self, operand: usize) -> bool {
        let (mut run, mut is_whole) = (1, true);
        (0..self.extents.len()).all(|axis| {
            let continues = self.extents[axis] == 1 || is_whole && self.grid.strides[operand][axis] == run;
            run *= self.extents[axis];
            is_whole &= self.extents[axis] == 1 || self.extents[axis] == self.grid.sizes[axis];
            continues
        })
    }

    pub fn block(&self, mut number: usize) -> Block {
        let mut block = Block { first: PerAxis::new(), sizes: PerAxis::new() };
        for (&size, &extent) in self.grid.sizes.iter().zip(&self.extents) {
            let along = size.div_ceil(extent);
            block.first.push(number % along * extent);
            block.sizes.push(extent.min(size - number % along * extent));
            number /= along;
        }
        block
    }

    /// Makes `block` the next one, and tells whether that has other sizes.
    #[inline]
    pub fn advance(&self, block: &mut Block) -> bool {
        let mut is_reshaped = false;
        for (axis, (&size, &extent)) in self.grid.sizes.iter().zip(&self.extents).enumerate() {
            let first = Some(block.first[axis] + extent).filter(|&next| next < size).unwrap_or(0);
            is_reshaped |= block.sizes[axis] != extent.min(size - first);
            (block.first[axis], block.sizes[axis]) = (first, extent.min(size - first));
            if first > 0 {
                break;
            }
        }
        is_reshaped
    }
}

impl Block {
    #[inline]
    pub fn count(&self) -> usize {
        self.sizes.iter().product()
    }

    /// Where the block starts in an operand, in elements.
    #[inline]
    pub fn offset(&self, strides: &[usize]) -> usize {
        self.first.iter().zip(strides).map(|(index, stride)| index * stride).sum()
    }

    /// The strides of a buffer that holds the block with no gaps.
    pub fn packed_strides(&self) -> PerAxis {
        self.sizes.iter().scan(1, |run, size| Some(std::mem::replace(run, *run * size))).collect()
    }
}
