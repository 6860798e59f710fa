//! Runs a chain of functions in one pass over memory: every step on one block, then the next block.

use std::ops::Range;
use std::sync::Mutex;

use super::blocks::{Block, Blocks, GRAIN};
use super::program::Program;
use crate::element::{Dtype, Element};
use crate::error::Result;
use crate::expr::{Grid, Plan, Stage, list, listed};
use crate::math::Precision;
use crate::parallel::{self, Execution};
use crate::simd::Isa;
use crate::storage::Scratch;
use crate::tensor::{View, copy};

/// Long enough to hide the cost of a call, and short enough for the next block to arrive while this one is computed.
const BLOCK_BYTES: usize = 2048;
/// Copies and conversions cost more to start than kernels do.
const COPIED_BLOCK_BYTES: usize = 8192;
/// Blocks shrink until all places fit the second cache.
const ALL_PLACES_BYTES: usize = 256 << 10;

struct Chain<'a, T> {
    isa: Isa,
    /// What each step rounds to. Halves are computed in `f32`.
    dtype: Dtype,
    program: Program<T>,
    blocks: Blocks,
    /// The result and the inputs, as the program numbers them.
    views: &'a [View<'a>],
    /// For each view, whether its blocks pass through a buffer, as they are not runs of `T`.
    is_buffered: Vec<bool>,
}

/// What one thread needs.
struct Worker<T> {
    /// Where each place of the program is for the present block. One more is room for a block of halves.
    places: Vec<*mut T>,
    /// The offset of the block that each input's buffer holds. A broadcast input is copied once for many blocks.
    held: Vec<Option<usize>>,
    _buffers: Scratch,
}

// SAFETY: the pointers are into the worker's own buffers, or are set anew for each block.
unsafe impl<T> Send for Worker<T> {}

/// Runs `chain`, whose functions compute in `T`. `views` are of its result, which may have any dtype, and of `inputs`.
///
/// # Safety
/// The inputs are readable. The result has elements, is writable, does not overlap itself, and is either identical to
/// an input or apart from it.
pub unsafe fn run<T: Precision + Element>(
    execution: Execution,
    plan: &Plan,
    chain: &Stage,
    inputs: &[usize],
    views: &[View],
) -> Result<()> {
    let (isa, dtype) = (execution.isa, plan.nodes[chain.start].expr.dtype());
    let (program, grid) = (Program::<T>::new(isa, plan, chain, inputs)?, Grid::of(views)?);
    let is_plain = grid.sizes.len() == 1 && dtype == T::DTYPE;
    let bytes = if is_plain { BLOCK_BYTES } else { COPIED_BLOCK_BYTES }.min(ALL_PLACES_BYTES / program.places);
    let blocks = Blocks::new(grid, (bytes / size_of::<T>() / GRAIN).max(1) * GRAIN);
    let is_buffered = listed(
        (0..views.len()).map(|view| dtype != T::DTYPE || views[view].dtype != T::DTYPE || !blocks.is_dense(view)),
    )?;
    let chain = Chain { isa, dtype, program, blocks, views, is_buffered };

    // A core retires about ten vector instructions in a nanosecond.
    let vectors = views[0].count() / (isa.vector_bytes() / size_of::<T>());
    let (count, nanoseconds) = (chain.blocks.count(), vectors.saturating_mul(chain.program.cost) / 10);
    let threads = parallel::workers(execution, count, nanoseconds);
    let mut workers = list(threads)?;
    for _ in 0..threads {
        workers.push(Mutex::new(chain.worker()?));
    }
    let share = count.div_ceil(if threads == 1 { 1 } else { 8 * threads });
    parallel::run(threads, count.div_ceil(share), &|worker, task| {
        let mut worker = workers[worker].lock().expect("no task has panicked");
        // SAFETY: the caller vouches for the views, and no two tasks have a block in common.
        unsafe { chain.run_blocks(&mut worker, task * share..count.min((task + 1) * share)) }
    });
    Ok(())
}

impl<T: Element> Chain<'_, T> {
    fn worker(&self) -> Result<Worker<T>> {
        let (places, length) = (self.program.places + 1, self.blocks.capacity().next_multiple_of(GRAIN));
        let buffers = Scratch::take(places * length * size_of::<T>())?;
        let places = listed((0..places).map(|place| buffers.as_ptr::<T>().wrapping_add(place * length)))?;
        Ok(Worker { places, held: listed(self.views.iter().map(|_| None))?, _buffers: buffers })
    }

    /// # Safety
    /// As for [`run`], and no other thread uses these blocks of the result.
    unsafe fn run_blocks(&self, worker: &mut Worker<T>, numbers: Range<usize>) {
        let Worker { places, held, .. } = worker;
        let (mut block, mut is_reshaped) = (self.blocks.block(numbers.start), true);
        for _ in numbers {
            if is_reshaped {
                held.fill(None);
            }
            // SAFETY: a block lies within each view and fits each buffer, so every place holds `count` values.
            unsafe {
                for (operand, strides) in self.blocks.grid.strides.iter().enumerate() {
                    let offset = block.offset(strides);
                    if !self.is_buffered[operand] {
                        places[operand] = self.views[operand].data.cast::<T>().add(offset);
                    } else if operand > 0 && held[operand].replace(offset) != Some(offset) {
                        self.transfer(&block, operand, places[operand]);
                    }
                }
                let count = block.count();
                for step in &self.program.steps {
                    step.run(places, count);
                    // Storing the result as halves rounds it anyway.
                    if self.dtype != T::DTYPE && (step.out != 0 || self.views[0].dtype != self.dtype) {
                        self.round(places[step.out], places[self.program.places], count);
                    }
                }
                if self.is_buffered[0] {
                    self.transfer(&block, 0, places[0]);
                }
            }
            is_reshaped = self.blocks.advance(&mut block);
        }
    }

    /// Copies a block of an input into `buffer`, or one of the result out of it.
    ///
    /// # Safety
    /// As for [`Self::run_blocks`], and the block fits the buffer.
    unsafe fn transfer(&self, block: &Block, operand: usize, buffer: *mut T) {
        let (View { data, dtype, .. }, strides) = (self.views[operand], &self.blocks.grid.strides[operand]);
        let data = data.wrapping_add(block.offset(strides) * dtype.size());
        let part = View { data, dtype, sizes: &block.sizes, strides };
        let buffer = View { data: buffer.cast(), dtype: T::DTYPE, strides: &block.packed_strides(), ..part };
        // SAFETY: the part is within its view, and the buffer is the worker's own.
        unsafe { if operand == 0 { copy(self.isa, part, buffer) } else { copy(self.isa, buffer, part) } }
    }

    /// Rounds values to the chain's dtype, as an eager call does by storing them.
    ///
    /// # Safety
    /// `values` and `room` are two buffers of `count` values.
    unsafe fn round(&self, values: *mut T, room: *mut T, count: usize) {
        let wide = View { data: values.cast(), dtype: T::DTYPE, sizes: &[count], strides: &[1] };
        let narrow = View { data: room.cast(), dtype: self.dtype, ..wide };
        // SAFETY: a half is narrower than `T`.
        unsafe {
            copy(self.isa, narrow, wide);
            copy(self.isa, wide, narrow);
        }
    }
}
