//! Runs a chain of functions over strided views, in one pass over memory.
//!
//! The operands are cut into blocks that stay in cache, and every step runs on one block before the next. An operand
//! whose blocks are not slices of the type that kernels compute in is copied through a buffer, unless each is one
//! value. A single step on long contiguous runs needs neither blocks nor buffers.

use std::sync::Mutex;

use smallvec::SmallVec;

use super::kernels::{Program, Slots, apply_along_runs, apply_to_one_run};
use super::{Function, Step};
use crate::element::Dtype;
use crate::error::Result;
use crate::layout::{MAX_AXES, Sizes};
use crate::parallel::{self, Execution};
use crate::simd::Isa;
use crate::storage::Scratch;
use crate::tensor::{BlockSize, Cursor, InputView, View, ViewMut, Zip, copy};
use crate::trace;
use crate::walk::Walk;

/// Shorter runs cost more in calls and tails than a copy into a buffer does.
const SHORT_RUN: usize = 96;
/// Shorter runs are joined into blocks, if that copies next to nothing.
const LONG_RUN: usize = 256;
/// Up to this many runs, however short, are done sooner than blocks are set up.
const FEW_RUNS: usize = 8;

/// A single step's three slots fit the first cache.
const SINGLE_STEP_BLOCK_BYTES: usize = 8192;
/// Long enough to hide the cost of a call, and short enough for a usual chain's slots to fit the first cache.
const BLOCK_BYTES: usize = 3072;
/// A short chain has room there for longer ones, and fewer steps to share the cost of each.
const FEW_SLOTS: usize = 5;
const FEW_SLOTS_BLOCK_BYTES: usize = 4096;
/// Blocks shrink until all slots fit the second cache.
const ALL_SLOTS_BYTES: usize = 256 << 10;
/// Kernels take this many values at a time with no tail.
const BATCH: usize = 64;
/// An operand of this size is unlikely to be in the second cache.
const PREFETCHED_BYTES: usize = 1 << 20;

/// Runs `steps` on the `inputs`, which broadcast to `out` and have this real `dtype`, but for a mask that is uint8. Each
/// step's results are rounded to the dtype, and the last are then converted to that of `out`.
#[inline(always)]
pub fn run_chain(execution: Execution, dtype: Dtype, steps: &[Step], out: ViewMut, inputs: &[InputView]) -> Result<()> {
    run_chain_on_parts(execution, dtype, steps, out, [inputs; 2])
}

/// As [`run_chain`], for `inputs` that are parts of some `wholes`. The sizes of those say whether they are in the cache.
#[inline(always)]
pub fn run_chain_on_parts(
    execution: Execution,
    dtype: Dtype,
    steps: &[Step],
    mut out: ViewMut,
    [inputs, wholes]: [&[InputView]; 2],
) -> Result<()> {
    if let [step] = steps
        && !dtype.is_half()
        && out.dtype() == dtype
        && run_unbuffered(execution, step, out.reborrow(), inputs)
    {
        return Ok(());
    }
    run_in_blocks(execution, dtype, steps, out, [inputs, wholes])
}

/// The start of a chain's note for the trace.
pub fn describe_chain(dtype: Dtype, sizes: &[usize], functions: impl ExactSizeIterator<Item = Function>) -> String {
    const MOST_NAMES: usize = 16;
    let rest = functions.len().saturating_sub(MOST_NAMES);
    let mut names: Vec<_> = functions.take(MOST_NAMES).map(|function| function.name().to_owned()).collect();
    names.extend((rest > 0).then(|| format!("{rest} more")));
    format!("{} on {dtype} {}", names.join("+"), Sizes(sizes))
}

/// About how long one thread takes for functions of this total cost, on `count` values in `lanes` of this type.
#[inline]
fn nanoseconds(isa: Isa, lanes: Dtype, count: usize, cost: usize) -> usize {
    // A core retires about ten vector instructions in a nanosecond.
    (count / 10).saturating_mul(cost * lanes.size()) / isa.vector_bytes()
}

/// Runs one step on its operands where they lie and returns true, unless blocks would be faster.
#[inline(always)]
fn run_unbuffered(execution: Execution, step: &Step, mut out: ViewMut, inputs: &[InputView]) -> bool {
    let (isa, function, dtype, sizes, count) = (execution.isa, step.function, out.dtype(), out.sizes(), out.count());
    let workers = match count / LONG_RUN {
        0 | 1 => 1,
        tasks => parallel::workers(execution, tasks, nanoseconds(isa, dtype, count, function.cost())),
    };
    // Most small calls are one run, and making a walk would take longer than they do.
    let is_done = workers == 1 && apply_to_one_run(isa, step, out.reborrow(), inputs)
        || apply_along_runs(isa, step, out, inputs, &|walk| has_long_runs(walk).then_some(workers));
    if is_done {
        trace::note(move || {
            let chain = describe_chain(dtype, sizes, [function].into_iter());
            format!("{chain}, {} kernels, unbuffered, threads {workers}", isa.name())
        });
    }
    is_done
}

/// Whether one kernel call for each run is faster than one for each block.
fn has_long_runs(walk: &Walk<[usize; 3]>) -> bool {
    let inner = walk.inner();
    walk.axes().get(1).is_none_or(|next| {
        // Each operand then needs no buffer, or one that is filled once for many blocks.
        let join_for_free = next.size * inner.size >= 16 * LONG_RUN && walk.do_runs_join();
        inner.size >= if join_for_free { LONG_RUN } else { SHORT_RUN } || walk.count() <= FEW_RUNS * inner.size
    })
}

/// What one thread needs. No two share a cache line.
#[repr(align(64))]
struct Worker<'a> {
    slots: Slots<'a>,
    /// Each input that needs a buffer, and the offset of the block in it. A broadcast one is copied once for many.
    buffered: SmallVec<[(usize, Option<usize>); 4]>,
}

#[inline(never)]
fn run_in_blocks(
    execution: Execution,
    dtype: Dtype,
    steps: &[Step],
    out: ViewMut,
    [inputs, wholes]: [&[InputView]; 2],
) -> Result<()> {
    let (isa, sizes, count, is_single) = (execution.isa, out.sizes(), out.count(), steps.len() == 1);
    if count == 0 {
        return Ok(());
    }
    let lanes = dtype.widened_half();
    let mut program = Program::new(isa, steps, inputs.len(), dtype, out.dtype())?;
    let bytes = match program.slots() {
        _ if is_single => SINGLE_STEP_BLOCK_BYTES,
        ..=FEW_SLOTS => FEW_SLOTS_BLOCK_BYTES,
        slots => BLOCK_BYTES.min(ALL_SLOTS_BYTES / slots),
    };
    // A conversion needs its copy anyway, and is quicker on more at once.
    let is_converted = out.dtype() != lanes || inputs.iter().any(|input| input.or(out.as_view()).dtype() != lanes);
    let long_run = match steps.len() {
        _ if is_converted => usize::MAX,
        1 => 2 * LONG_RUN,
        // A run that is used where it lies can be prefetched, but each step costs a call for it.
        steps => steps * LONG_RUN / 2,
    };
    let size = BlockSize { row_rank: 0, most: (bytes / lanes.size() / BATCH).max(1) * BATCH, long_run };
    Zip::with(out, inputs, size, |zip| {
        let (blocks, length) = (zip.blocks().count(), zip.blocks().capacity().next_multiple_of(BATCH));
        // The processor's own prefetcher keeps up with one step, but idles while several run on the same block.
        let is_large = |operand: usize| {
            let whole = match operand.checked_sub(1).map(|input| wholes[input]) {
                Some(InputView::Apart(view)) => view.count(),
                _ => count,
            };
            whole.saturating_mul(lanes.size()) >= PREFETCHED_BYTES
        };
        for operand in (0..=inputs.len()).filter(|&operand| !is_single && is_large(operand)) {
            if zip.has_slices(operand, lanes) {
                program.prefetch(zip, operand)?;
            }
        }
        // A single step is here for its copies, which take about as long again.
        let cost = steps.iter().map(|step| step.function.cost()).sum::<usize>() * if is_single { 2 } else { 1 };
        let threads = parallel::workers(execution, blocks, nanoseconds(isa, lanes, count, cost));

        let share = program.slots() * length * lanes.size();
        let mut scratch = Scratch::take(threads * share)?;
        let mut workers = SmallVec::<[Mutex<Worker>; 1]>::new();
        workers.try_reserve_exact(threads)?;
        for buffers in scratch.slice_mut().chunks_exact_mut(share) {
            let mut buffered = SmallVec::new();
            buffered.try_reserve_exact(inputs.len())?;
            (1..=inputs.len())
                .filter(|&input| !zip.has_slices(input, lanes) && !zip.has_scalars(input, lanes))
                .for_each(|input| buffered.push((input, None)));
            workers.push(Mutex::new(Worker { slots: Slots::new(&program, buffers, length * lanes.size())?, buffered }));
        }
        let is_out_buffered = !zip.has_slices(0, lanes);
        zip.for_each_range(threads, 8 * threads, |worker, cursor| {
            workers[worker].lock().expect("no task has panicked").run(isa, lanes, &program, is_out_buffered, cursor)
        });
        trace::note(|| {
            let chain = describe_chain(dtype, sizes, steps.iter().map(|step| step.function));
            let (isa, block) = (isa.name(), zip.blocks().block(0));
            format!("{chain}, {isa} kernels, blocks {blocks} of {}, threads {threads}", Sizes(block.sizes()))
        });
        Ok(())
    })
}

impl Worker<'_> {
    /// Computes every block from the cursor's on.
    fn run(&mut self, isa: Isa, lanes: Dtype, program: &Program, is_out_buffered: bool, cursor: &mut Cursor) {
        let (Worker { slots, buffered }, mut is_reshaped) = (self, true);
        // Those of a buffer that holds the block.
        let (rank, mut sizes, mut strides) = (cursor.block().sizes().len(), [0; MAX_AXES], [0; MAX_AXES]);
        let (sizes, strides) = (&mut sizes[..rank], &mut strides[..rank]);
        loop {
            if is_reshaped && (is_out_buffered || !buffered.is_empty()) {
                buffered.iter_mut().for_each(|(_, held)| *held = None);
                let mut inner = 1;
                for (axis, &size) in cursor.block().sizes().iter().enumerate().rev() {
                    (sizes[axis], strides[axis], inner) = (size, inner, inner * size);
                }
            }
            for (input, held) in buffered.iter_mut() {
                let offset = cursor.offset(*input);
                if held.replace(offset) != Some(offset) {
                    copy(isa, ViewMut::from_bytes(slots.buffer(*input), lanes, sizes, strides), cursor.read(*input));
                }
            }
            program.run(slots, cursor);
            if is_out_buffered {
                copy(isa, cursor.write().0, View::from_bytes(slots.buffer(0), lanes, sizes, strides));
            }
            let Some(has_other_sizes) = cursor.advance() else { return };
            is_reshaped = has_other_sizes;
        }
    }
}
