//! An output and its inputs, cut into the same blocks and shared out among threads.

use std::ops::Range;

use smallvec::SmallVec;

use super::{InputView, View, ViewMut};
use crate::element::Dtype;
use crate::error::Result;
use crate::parallel;
use crate::walk::{Axis, Block, Blocks, Shape, Strides, Walk};

/// Operand 0 is the output, which the zip has alone. The inputs follow, and broadcast to it.
pub struct Zip<'a> {
    inputs: &'a [InputView<'a>],
    blocks: Blocks,
    operands: SmallVec<[Operand<'a>; 4]>,
}

struct Operand<'a> {
    /// For the output, and an input that is in place, only the address and the dtype are used while blocks are written.
    whole: View<'a>,
    /// Whether each of its blocks lies in row-major order with no gaps.
    is_contiguous: bool,
    /// Whether each is one element, repeated, of an input that is apart from the output.
    is_constant: bool,
}

impl Operand<'_> {
    #[inline]
    fn has_slices(&self, dtype: Dtype) -> bool {
        self.is_contiguous && self.whole.dtype() == dtype
    }

    #[inline]
    fn has_scalars(&self, dtype: Dtype) -> bool {
        self.is_constant && self.whole.dtype() == dtype
    }
}

/// How large the blocks are.
#[derive(Clone, Copy)]
pub struct BlockSize {
    /// No block divides so many last axes, which make up a row.
    pub row_rank: usize,
    /// A block has at most so many elements, or one row if that is more.
    pub most: usize,
    /// A run of this length shares no block with the next, if an operand would then need a copy.
    pub long_run: usize,
}

impl BlockSize {
    #[inline(always)]
    fn cut<S: Strides>(self, blocks: &mut Blocks, walk: &Walk<S>) -> Result<()> {
        let Axis { size, strides } = walk.inner();
        let is_alone = (self.long_run..self.most).contains(&size)
            && (0..strides.operands()).all(|operand| strides.of(operand) <= 1)
            && !walk.do_runs_join();
        blocks.cut(walk, if is_alone { size } else { self.most })
    }
}

/// One thread's place in a range of blocks that no other thread has.
pub struct Cursor<'a> {
    inputs: &'a [InputView<'a>],
    blocks: &'a Blocks,
    operands: &'a [Operand<'a>],
    block: Block,
    /// The blocks after this one.
    left: usize,
}

impl<'a> Zip<'a> {
    /// Lends `body` the zip, which is too large to return cheaply. The output has elements.
    #[inline(always)]
    pub fn with(
        output: ViewMut,
        inputs: &[InputView],
        size: BlockSize,
        body: impl FnOnce(&mut Zip) -> Result<()>,
    ) -> Result<()> {
        let mut zip = Zip { inputs, blocks: Blocks::default(), operands: SmallVec::new() };
        zip.cut(output.as_view(), size)?;
        body(&mut zip)
    }

    fn cut(&mut self, output: View<'a>, size: BlockSize) -> Result<()> {
        let inputs = self.inputs;
        let whole = |operand: usize| if operand == 0 { output } else { inputs[operand - 1].or(output) };
        if inputs.len() <= 2 {
            // A walk of a fixed width is quicker to make. The last operand stands in for any that are missing.
            let shape = |operand: usize| whole(operand.min(inputs.len())).shape();
            size.cut(&mut self.blocks, &Walk::keeping_rows([shape(0), shape(1), shape(2)], size.row_rank))?;
        } else {
            let mut shapes = SmallVec::<[Shape; 8]>::new();
            shapes.try_reserve_exact(1 + inputs.len())?;
            shapes.extend((0..=inputs.len()).map(|operand| whole(operand).shape()));
            size.cut(&mut self.blocks, &Walk::of_many(&shapes, size.row_rank))?;
        }
        self.operands.try_reserve_exact(1 + inputs.len())?;
        for operand in 0..1 + inputs.len() {
            let is_contiguous = self.blocks.is_contiguous(operand);
            let is_apart = operand > 0 && matches!(inputs[operand - 1], InputView::Apart(_));
            let is_constant = is_apart && !is_contiguous && self.blocks.is_constant(operand);
            self.operands.push(Operand { whole: whole(operand), is_contiguous, is_constant });
        }
        Ok(())
    }

    #[inline]
    pub fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    /// Whether each block of an operand is a slice of this `dtype`, in row-major order.
    #[inline]
    pub fn has_slices(&self, operand: usize, dtype: Dtype) -> bool {
        self.operands[operand].has_slices(dtype)
    }

    /// Whether each block of an operand is one element of this `dtype`, repeated.
    #[inline]
    pub fn has_scalars(&self, operand: usize, dtype: Dtype) -> bool {
        self.operands[operand].has_scalars(dtype)
    }

    /// Cuts the blocks into up to `tasks` ranges, and calls `body(worker, cursor)` at the first block of each. `worker`
    /// is under `workers`, and no two calls at once have the same.
    #[inline]
    pub fn for_each_range(&mut self, workers: usize, tasks: usize, body: impl Fn(usize, &mut Cursor) + Sync) {
        let (inputs, blocks, operands, count) = (self.inputs, &self.blocks, &self.operands[..], self.blocks.count());
        let run = |worker: usize, numbers: Range<usize>| {
            body(
                worker,
                &mut Cursor { inputs, blocks, operands, block: blocks.block(numbers.start), left: numbers.len() - 1 },
            )
        };
        if workers == 1 {
            return run(0, 0..count);
        }
        let share = count.div_ceil(tasks);
        parallel::run(workers, count.div_ceil(share), &|worker, task| {
            run(worker, task * share..count.min((task + 1) * share))
        });
    }
}

impl Cursor<'_> {
    /// Moves to the next block, if there is one, and tells whether that has other sizes.
    #[inline]
    pub fn advance(&mut self) -> Option<bool> {
        self.left = self.left.checked_sub(1)?;
        Some(self.blocks.advance(&mut self.block))
    }

    #[inline]
    pub fn block(&self) -> &Block {
        &self.block
    }

    /// Where the block starts in an operand, in elements.
    #[inline]
    pub fn offset(&self, operand: usize) -> usize {
        self.block.offset(self.blocks.strides(operand))
    }

    /// For each operand, the address of its block, if [`Zip::has_slices`] or [`Zip::has_scalars`], and whether it is
    /// the latter. The output's may be written while the cursor is borrowed exclusively.
    #[inline]
    pub fn addresses(&self, dtype: Dtype) -> impl Iterator<Item = Option<(*mut u8, bool)>> {
        let size = dtype.size();
        self.operands.iter().zip(self.blocks.offsets(&self.block)).map(move |(operand, offset)| {
            let address = operand.whole.as_ptr().wrapping_add(offset * size).cast_mut();
            (operand.has_slices(dtype) || operand.has_scalars(dtype)).then_some((address, operand.is_constant))
        })
    }

    /// An operand's block, to read.
    #[inline(always)]
    pub fn read(&self, operand: usize) -> View<'_> {
        let (Operand { whole, is_contiguous, .. }, strides) = (&self.operands[operand], self.blocks.strides(operand));
        let data = whole.as_ptr().wrapping_add(self.block.offset(strides) * whole.dtype().size());
        let count = is_contiguous.then_some(self.block.count());
        // SAFETY: a block lies within its operand. If it is the output's, only this cursor can write it.
        unsafe { View::from_raw_parts(data, whole.dtype(), self.block.sizes(), strides).knowing(count) }
    }

    /// The output's block, and a way to get that of the input with an operand's number.
    #[inline]
    pub fn write<'b>(&'b mut self) -> (ViewMut<'b>, impl Fn(usize) -> InputView<'b>) {
        let cursor: &'b Cursor = self;
        // SAFETY: the zip has the output alone, no other cursor has this block, and this one is borrowed exclusively.
        let output = unsafe { ViewMut::from_view(cursor.read(0)) };
        (output, move |operand| match cursor.inputs[operand - 1] {
            InputView::Apart(_) => InputView::Apart(cursor.read(operand)),
            InputView::InPlace => InputView::InPlace,
        })
    }
}
