//! An output and its inputs, cut into the same blocks and shared out among threads.

use std::ops::Range;

use smallvec::SmallVec;

use super::{InputView, View, ViewMut};
use crate::element::Dtype;
use crate::error::Result;
use crate::parallel;
use crate::walk::{Block, Blocks, Cut, Shape, Walk};

/// Operand 0 is the output, and the inputs follow. They broadcast to it.
pub struct Zip<'a> {
    output: ViewMut<'a>,
    inputs: &'a [InputView<'a>],
    blocks: Blocks,
}

/// One thread's place in a range of blocks that no other thread has.
pub struct Cursor<'a> {
    zip: &'a Zip<'a>,
    block: Block,
    /// The blocks after this one.
    left: usize,
}

impl<'a> Zip<'a> {
    /// The output has elements. No block divides its last `row_rank` axes.
    #[inline]
    pub fn new(output: ViewMut<'a>, inputs: &'a [InputView<'a>], row_rank: usize, cut: Cut) -> Result<Self> {
        let mut shapes = SmallVec::<[Shape; 8]>::new();
        shapes.try_reserve_exact(1 + inputs.len())?;
        shapes.push(output.shape());
        inputs.iter().for_each(|input| shapes.push(input.or(output.as_view()).shape()));
        let blocks = Blocks::new(&Walk::of_many(&shapes, row_rank), cut)?;
        drop(shapes);
        Ok(Zip { output, inputs, blocks })
    }

    #[inline]
    pub fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    /// The number of operands.
    #[inline]
    pub fn operands(&self) -> usize {
        1 + self.inputs.len()
    }

    /// All of an operand.
    #[inline]
    pub fn operand(&self, operand: usize) -> View<'_> {
        let output = self.output.as_view();
        if operand == 0 { output } else { self.inputs[operand - 1].or(output) }
    }

    /// Cuts the blocks into up to `tasks` ranges, and calls `body(worker, cursor)` at the first block of each. `worker`
    /// is under `workers`, and no two calls at once have the same.
    #[inline]
    pub fn for_each_range(&mut self, workers: usize, tasks: usize, body: impl Fn(usize, &mut Cursor) + Sync) {
        let (zip, count) = (&*self, self.blocks.count());
        let run = |worker: usize, numbers: Range<usize>| {
            body(worker, &mut Cursor { zip, block: zip.blocks.block(numbers.start), left: numbers.len() - 1 })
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
        Some(self.zip.blocks.advance(&mut self.block))
    }

    #[inline]
    pub fn block(&self) -> &Block {
        &self.block
    }

    /// The address, dtype and strides of an operand's block.
    #[inline]
    fn locate(&self, operand: usize) -> (*const u8, Dtype, &[usize]) {
        let (whole, strides) = (self.zip.operand(operand), self.zip.blocks.strides(operand));
        (whole.as_ptr().wrapping_add(self.block.offset(strides) * whole.dtype().size()), whole.dtype(), strides)
    }

    /// An operand's block, to read.
    #[inline]
    pub fn read(&self, operand: usize) -> View<'_> {
        let (data, dtype, strides) = self.locate(operand);
        // SAFETY: a block lies within its operand. If it is the output's, only this cursor can write it.
        unsafe { View::from_raw_parts(data, dtype, self.block.sizes(), strides) }
    }

    /// The output's block, and a way to get that of the input with an operand's number.
    #[inline]
    pub fn write<'b>(&'b mut self) -> (ViewMut<'b>, impl Fn(usize) -> InputView<'b>) {
        let cursor: &'b Cursor = self;
        let (data, dtype, strides) = cursor.locate(0);
        // SAFETY: the zip has the output alone, no other cursor has this block, and this one is borrowed exclusively.
        let output = unsafe { ViewMut::from_raw_parts(data.cast_mut(), dtype, cursor.block.sizes(), strides) };
        (output, move |operand| match cursor.zip.inputs[operand - 1] {
            InputView::Apart(_) => InputView::Apart(cursor.read(operand)),
            InputView::InPlace => InputView::InPlace,
        })
    }
}
