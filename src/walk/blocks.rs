//! A walk cut into blocks: boxes of elements, each of which is a strided view of every operand.

use smallvec::SmallVec;

use super::{Axis, Strides, Walk};
use crate::error::Result;
use crate::layout::PerAxis;

/// Runs of a multiple of this many elements fill whole cache lines and whole vectors, in any dtype.
pub(super) const GRAIN: usize = 64;

/// The blocks of a walk. They hold each element once. Axes are listed the outermost first, as a view lists them.
#[derive(Default)]
pub struct Blocks {
    sizes: PerAxis,
    /// The size of a block along each axis. The last one along an axis may be smaller.
    extents: PerAxis,
    /// Those of the first operand, then those of the second, and so on.
    strides: SmallVec<[usize; 16]>,
}

/// One of [`Blocks`].
pub struct Block {
    first: PerAxis,
    sizes: PerAxis,
    count: usize,
}

impl Blocks {
    /// Makes these the blocks of `walk`, which has elements. They are too large to return cheaply.
    ///
    /// Each has at most `most` elements, or one row if the walk keeps rows whole and that is more.
    #[inline]
    pub fn cut<S: Strides>(&mut self, walk: &Walk<S>, most: usize) -> Result<()> {
        self.cut_as(walk, most, true)
    }

    /// As [`Self::cut`], but the elements of each block follow those of the one before in the walk's order.
    #[inline]
    pub fn cut_in_order<S: Strides>(&mut self, walk: &Walk<S>, most: usize) -> Result<()> {
        self.cut_as(walk, most, false)
    }

    #[inline(always)]
    fn cut_as<S: Strides>(&mut self, walk: &Walk<S>, most: usize, may_cross: bool) -> Result<()> {
        let (axes, operands) = (walk.axes(), walk.inner().strides.operands());
        assert!(axes[0].size > 0 && self.sizes.is_empty(), "there is nothing to cut, or it was cut already");
        self.strides.try_reserve_exact(operands * axes.len())?;
        for operand in 0..operands {
            axes.iter().rev().for_each(|axis| self.strides.push(axis.strides.of(operand)));
        }
        for &Axis { size, .. } in axes.iter().rev() {
            self.sizes.push(size);
            self.extents.push(size);
        }
        if walk.count() > most {
            self.cut_to_fit(axes.len() - walk.row_axes, most, may_cross);
        }
        Ok(())
    }

    /// Fills a block from the innermost axis outwards. Only the first `divisible` axes are cut.
    fn cut_to_fit(&mut self, divisible: usize, most: usize, may_cross: bool) {
        let (sizes, extents) = (&self.sizes[..], &mut self.extents[..]);
        extents[..divisible].fill(1);
        let mut inner: usize = extents.iter().product();
        // A transposed operand is read along another axis than the innermost. So that whole cache lines of it are
        // used, that axis is first given about the side of a square block.
        let finest_axis = |strides: &[usize]| {
            let innermost = strides[strides.len() - 1];
            (0..divisible).filter(|&axis| (1..innermost).contains(&strides[axis])).min_by_key(|&axis| strides[axis])
        };
        let crossing = self.strides.chunks_exact(sizes.len()).find_map(finest_axis).filter(|_| may_cross);
        let mut reserved = crossing.map_or(1, |axis| sizes[axis].min(1 << ((most / inner).max(1).ilog2() / 2)));
        for axis in (0..divisible).rev() {
            if crossing == Some(axis) {
                reserved = 1;
            }
            let (size, room) = (sizes[axis], (most / (inner * reserved)).max(1));
            extents[axis] = if size <= room {
                size
            } else {
                // Equal shares, in as much of the grain as wastes at most a quarter of the room. A block that is not
                // whole vectors costs each kernel a tail.
                let mut unit = GRAIN >> inner.trailing_zeros().min(GRAIN.ilog2());
                while room % unit > room / 4 {
                    unit /= 2;
                }
                size.div_ceil(size.div_ceil(room / unit * unit)).next_multiple_of(unit)
            };
            inner *= extents[axis];
            if !may_cross && extents[axis] < size {
                break;
            }
        }
    }

    /// The number of blocks.
    #[inline]
    pub fn count(&self) -> usize {
        let along = |(&size, &extent): (&usize, &usize)| if size == extent { 1 } else { size.div_ceil(extent) };
        self.sizes.iter().zip(&self.extents).map(along).product()
    }

    /// The elements in the largest block.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.extents.iter().product()
    }

    /// An operand's strides, which are those of each of its blocks.
    #[inline]
    pub fn strides(&self, operand: usize) -> &[usize] {
        &self.strides[operand * self.sizes.len()..][..self.sizes.len()]
    }

    /// Where `block` starts in each operand.
    #[inline]
    pub fn offsets(&self, block: &Block) -> impl Iterator<Item = usize> {
        let (first, mut rest) = (&block.first[..], &self.strides[..]);
        std::iter::from_fn(move || Some(dot(first, rest.split_off(..first.len())?)))
    }

    /// Whether each block of an operand lies in memory in row-major order, with no gaps.
    #[inline]
    pub fn is_contiguous(&self, operand: usize) -> bool {
        let (mut inner, mut is_whole) = (1, true);
        self.sizes.iter().zip(&self.extents).zip(self.strides(operand)).rev().all(|((&size, &extent), &stride)| {
            let continues = extent == 1 || is_whole && stride == inner;
            inner *= extent;
            // The last block along an axis that is cut may be shorter, and then falls short of the next stride.
            is_whole &= extent == 1 || extent == size;
            continues
        })
    }

    /// Whether each block of an operand is one element, repeated.
    #[inline]
    pub fn is_constant(&self, operand: usize) -> bool {
        self.extents.iter().zip(self.strides(operand)).all(|(&extent, &stride)| extent == 1 || stride == 0)
    }

    /// The distance from most elements of an operand to one that is visited at least so many `later`. Its runs are
    /// contiguous. Where one is much longer than that, the gap after it is ignored.
    pub fn distance(&self, operand: usize, later: usize) -> usize {
        match (&self.sizes[..], self.strides(operand)) {
            (&[.., run], &[.., stride, _]) if stride != run && run < 8 * later => {
                later.div_ceil(run).wrapping_mul(stride)
            }
            _ => later,
        }
    }

    /// The block with a number under [`Self::count`]. They are numbered in row-major order.
    #[inline(always)]
    pub fn block(&self, mut number: usize) -> Block {
        let zeros = PerAxis::from_elem(0, self.sizes.len());
        let mut block = Block { first: zeros, sizes: PerAxis::from_slice(&self.extents), count: 0 };
        for (axis, (&size, &extent)) in self.sizes.iter().zip(&self.extents).enumerate().rev() {
            if number == 0 {
                break;
            }
            let along = size.div_ceil(extent);
            (block.first[axis], number) = (number % along * extent, number / along);
            block.sizes[axis] = extent.min(size - block.first[axis]);
        }
        block.count = block.sizes.iter().product();
        block
    }

    /// Makes `block` the next one, with no division, and tells whether that has other sizes.
    #[inline]
    pub fn advance(&self, block: &mut Block) -> bool {
        let mut is_reshaped = false;
        let own = block.first.iter_mut().zip(&mut block.sizes);
        for ((first, size), (&whole, &extent)) in own.zip(self.sizes.iter().zip(&self.extents)).rev() {
            *first = if *first + extent < whole { *first + extent } else { 0 };
            is_reshaped |= std::mem::replace(size, extent.min(whole - *first)) != *size;
            if *first > 0 {
                break;
            }
        }
        if is_reshaped {
            block.count = block.sizes.iter().product();
        }
        is_reshaped
    }
}

impl Block {
    #[inline]
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// The number of elements.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Where the block starts in an operand that has these of [`Blocks::strides`].
    #[inline]
    pub fn offset(&self, strides: &[usize]) -> usize {
        dot(&self.first, strides)
    }
}

#[inline(always)]
fn dot(indices: &[usize], strides: &[usize]) -> usize {
    // Merging leaves few axes of most walks, and then setting a loop up would cost more than its work.
    match (indices, strides) {
        ([i], [a]) => i * a,
        ([i, j], [a, b]) => i * a + j * b,
        ([i, j, k], [a, b, c]) => i * a + j * b + k * c,
        _ => indices.iter().zip(strides).map(|(index, stride)| index * stride).sum(),
    }
}
