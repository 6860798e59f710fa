//! Runs a chain of functions in one pass over memory: every step on one block, then the next block.

use std::ops::Range;
use std::sync::Mutex;

use super::between::{LINE_BYTES, prefetch, round_to_half};
use super::blocks::{Block, Blocks, GRAIN};
use super::program::Program;
use crate::element::{Dtype, Element};
use crate::error::Result;
use crate::expr::{Grid, Plan, Stage, list, listed};
use crate::math::Precision;
use crate::parallel::{self, Execution};
use crate::pool::raw::{View, copy};
use crate::simd::Isa;
use crate::storage::Scratch;

/// Long enough to hide the cost of a call, and short enough for a usual chain's places to fit the first cache.
const BLOCK_BYTES: usize = 3072;
/// Blocks shrink until all places fit the second cache.
const ALL_PLACES_BYTES: usize = 256 << 10;
/// An operand of this size is unlikely to be in the second cache.
const STREAM_BYTES: usize = 1 << 20;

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
    /// The views whose block after next is fetched while this one is computed, a few elements at each step.
    streams: Vec<usize>,
    prefetched_a_step: usize,
}

/// What one thread needs.
struct Worker<T> {
    /// Where each place of the program is for the present block.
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
    let (program, grid) =
        (Program::<T>::new(isa, plan, chain, inputs)?, Grid::of(&listed(views.iter().map(View::shape))?)?);
    let bytes = BLOCK_BYTES.min(ALL_PLACES_BYTES / program.places);
    let blocks = Blocks::new(grid, (bytes / size_of::<T>() / GRAIN).max(1) * GRAIN);
    let is_buffered = listed(
        (0..views.len()).map(|view| dtype != T::DTYPE || views[view].dtype != T::DTYPE || !blocks.is_dense(view)),
    )?;
    let mut streams = listed(0..views.len())?;
    streams.retain(|&view| !is_buffered[view] && views[view].count() * size_of::<T>() >= STREAM_BYTES);
    let prefetched_a_step =
        blocks.capacity().div_ceil(program.steps.len()).next_multiple_of(LINE_BYTES / size_of::<T>());
    let chain = Chain { isa, dtype, program, blocks, views, is_buffered, streams, prefetched_a_step };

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
        let (places, length) = (self.program.places, self.blocks.capacity().next_multiple_of(GRAIN));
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
                let mut ahead = 0;
                for step in &self.program.steps {
                    let until = (ahead + self.prefetched_a_step).min(count);
                    for &stream in &self.streams {
                        prefetch(places[stream].wrapping_add(2 * count), ahead..until);
                    }
                    ahead = until;
                    step.run(places, count);
                    // Every place of a chain of halves is a buffer of `f32`. Storing the result rounds it anyway.
                    if self.dtype != T::DTYPE && (step.out != 0 || self.views[0].dtype != self.dtype) {
                        round_to_half(self.isa, self.dtype, places[step.out].cast(), count);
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
}
