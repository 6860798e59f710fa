//! Runs a chain of functions over strided views, in one pass over memory.
//!
//! The operands are cut into blocks that stay in cache, and every step runs on one block before the next. An operand
//! whose blocks are not slices of the type that kernels compute in is copied through a buffer. A single step on long
//! contiguous runs needs neither blocks nor buffers.

use std::sync::Mutex;

use smallvec::SmallVec;

use super::Function;
use super::kernels::{Kernel, Precision, Program, Slots, Values, apply_along_runs};
use crate::element::{Dtype, Element};
use crate::error::Result;
use crate::layout::{MAX_AXES, Sizes};
use crate::parallel::{self, Execution};
use crate::simd::Isa;
use crate::storage::Scratch;
use crate::tensor::{Cursor, InputView, View, ViewMut, Zip, copy};
use crate::trace;
use crate::walk::{Shape, Walk};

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
/// Blocks shrink until all slots fit the second cache.
const ALL_SLOTS_BYTES: usize = 256 << 10;
/// Kernels take this many values at a time with no tail.
const BATCH: usize = 64;
/// An operand of this size is unlikely to be in the second cache.
const PREFETCHED_BYTES: usize = 1 << 20;

/// One function of a chain, on numbered slots that each hold a value for every element.
///
/// Slot 0 is the output, which only the last step writes. The inputs follow, and then the intermediate results.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub function: Function,
    pub out: usize,
    pub x: usize,
    /// A unary function has `x` here too.
    pub y: usize,
    /// Stands in for `y`. It is rounded to the type that kernels compute in, which for a half is float32.
    pub scalar: Option<f64>,
}

/// Runs `steps` on the `inputs`, which have one real floating dtype and broadcast to `out`. Each step's results are
/// rounded to that dtype, and the last are then converted to that of `out`.
#[inline(always)]
pub fn run_chain(execution: Execution, steps: &[Step], out: ViewMut, inputs: &[InputView]) -> Result<()> {
    match inputs[0].or(out.as_view()).dtype() {
        Dtype::Float64 => run::<f64>(execution, Dtype::Float64, steps, out, inputs),
        dtype => run::<f32>(execution, dtype, steps, out, inputs),
    }
}

/// The start of a chain's note for the trace.
pub fn describe_chain(dtype: Dtype, sizes: &[usize], functions: impl ExactSizeIterator<Item = Function>) -> String {
    const MOST_NAMES: usize = 16;
    let rest = functions.len().saturating_sub(MOST_NAMES);
    let mut names: Vec<_> = functions.take(MOST_NAMES).map(|function| function.name().to_owned()).collect();
    names.extend((rest > 0).then(|| format!("{rest} more")));
    format!("{} on {dtype} {}", names.join("+"), Sizes(sizes))
}

/// About how long one thread takes for functions of this total cost, on `count` values of `T`.
#[inline]
fn nanoseconds<T>(isa: Isa, count: usize, cost: usize) -> usize {
    // A core retires about ten vector instructions in a nanosecond.
    (count / 10).saturating_mul(cost * size_of::<T>()) / isa.vector_bytes()
}

/// Kernels compute in `T`, and the inputs have `dtype`.
#[inline(always)]
fn run<T: Precision + Element>(
    execution: Execution,
    dtype: Dtype,
    steps: &[Step],
    mut out: ViewMut,
    inputs: &[InputView],
) -> Result<()> {
    if let &[step] = steps
        && dtype == T::DTYPE
        && out.dtype() == T::DTYPE
        && run_unbuffered::<T>(execution, step, out.reborrow(), inputs)
    {
        return Ok(());
    }
    run_in_blocks::<T>(execution, dtype, steps, out, inputs)
}

/// Runs one step on its operands where they lie and returns true, unless blocks would be faster.
#[inline(always)]
fn run_unbuffered<T: Precision + Element>(
    execution: Execution,
    step: Step,
    mut out: ViewMut,
    inputs: &[InputView],
) -> bool {
    let (kernel, count) = (T::kernel(step.function, execution.isa), out.count());
    let workers = match count / LONG_RUN {
        0 | 1 => 1,
        tasks => parallel::workers(execution, tasks, nanoseconds::<T>(execution.isa, count, step.function.cost())),
    };
    let (x, y, scalar) = (&inputs[step.x - 1], &inputs[step.y - 1], step.scalar.map(Element::convert::<T>));

    // Most small calls are one run, and making a walk would take longer than they do.
    if workers == 1
        && let Some(results) = out.as_mut_slice::<T>()
        && let Some(x) = values(x, count)
        && let Some(y) = match scalar {
            Some(scalar) => Some(Values::Scalar(scalar)),
            None if step.y == step.x => Some(x),
            None => values(y, count),
        }
    {
        kernel.apply(results, x, y);
    } else if !run_along_runs(kernel, workers, out.reborrow(), [x, y], scalar) {
        return false;
    }
    let (isa, function, sizes) = (execution.isa, step.function, out.sizes());
    trace::note(move || {
        let chain = describe_chain(T::DTYPE, sizes, [function].into_iter());
        format!("{chain}, {} kernels, unbuffered, threads {workers}", isa.name())
    });
    true
}

/// An input as `count` values side by side, or as one value for them all.
#[inline(always)]
fn values<'a, T: Element>(input: &InputView<'a>, count: usize) -> Option<Values<'a, T>> {
    let InputView::Apart(view) = input else { return Some(Values::InPlace) };
    match view.as_slice()? {
        all if all.len() == count => Some(Values::Slice(all)),
        &[one] => Some(Values::Scalar(one)),
        _ => None,
    }
}

#[inline(never)]
fn run_along_runs<T: Element>(
    kernel: Kernel<T>,
    workers: usize,
    out: ViewMut,
    [x, y]: [&InputView; 2],
    scalar: Option<T>,
) -> bool {
    let Shape { sizes, strides } = Shape::SCALAR;
    let y = if scalar.is_some() { InputView::Apart(View::from_slice(scalar.as_slice(), sizes, strides)) } else { *y };
    apply_along_runs(kernel, out, [*x, y], |walk| has_long_runs(walk).then_some(workers))
}

/// Whether one kernel call for each run is faster than one for each block.
fn has_long_runs(walk: &Walk<[usize; 3]>) -> bool {
    let inner = walk.inner();
    walk.axes().get(1).is_none_or(|next| {
        // Such an operand needs no buffer, or one that is filled once for many blocks.
        let continues_or_repeats =
            |operand: usize| [0, inner.size * inner.strides[operand]].contains(&next.strides[operand]);
        let join_for_free = next.size * inner.size >= 16 * LONG_RUN && (0..3).all(continues_or_repeats);
        inner.size >= if join_for_free { LONG_RUN } else { SHORT_RUN } || walk.count() <= FEW_RUNS * inner.size
    })
}

/// What one thread needs. No two share a cache line.
#[repr(align(64))]
struct Worker<'a, T> {
    slots: Slots<'a, T>,
    /// Each input that needs a buffer, and the offset of the block in it. A broadcast one is copied once for many.
    buffered: SmallVec<[(usize, Option<usize>); 4]>,
}

#[inline(never)]
fn run_in_blocks<T: Precision + Element>(
    execution: Execution,
    dtype: Dtype,
    steps: &[Step],
    out: ViewMut,
    inputs: &[InputView],
) -> Result<()> {
    let (isa, sizes, count, is_single) = (execution.isa, out.sizes(), out.count(), steps.len() == 1);
    if count == 0 {
        return Ok(());
    }
    let mut program = Program::<T>::new(isa, steps, inputs.len(), dtype, out.dtype())?;
    let bytes = if is_single { SINGLE_STEP_BLOCK_BYTES } else { BLOCK_BYTES.min(ALL_SLOTS_BYTES / program.slots()) };
    Zip::with(out, inputs, 0, (bytes / size_of::<T>() / BATCH).max(1) * BATCH, |zip| {
        let (blocks, length) = (zip.blocks().count(), zip.blocks().capacity().next_multiple_of(BATCH));
        // The processor's own prefetcher keeps up with one step, but idles while several run on the same block.
        if !is_single && count * size_of::<T>() >= PREFETCHED_BYTES {
            for operand in (0..=inputs.len()).filter(|&operand| zip.has_slices::<T>(operand)) {
                if zip.operand(operand).count() * size_of::<T>() >= PREFETCHED_BYTES {
                    program.prefetch(operand, length)?;
                }
            }
        }
        // A single step is here for its copies, which take about as long again.
        let cost = steps.iter().map(|step| step.function.cost()).sum::<usize>() * if is_single { 2 } else { 1 };
        let threads = parallel::workers(execution, blocks, nanoseconds::<T>(isa, count, cost));

        let share = program.slots() * length;
        let mut scratch = Scratch::take(threads * share * size_of::<T>())?;
        let mut workers = SmallVec::<[Mutex<Worker<T>>; 1]>::new();
        workers.try_reserve_exact(threads)?;
        for buffers in scratch.slice_mut().chunks_exact_mut(share) {
            let mut buffered = SmallVec::new();
            buffered.try_reserve_exact(inputs.len())?;
            (1..=inputs.len())
                .filter(|&input| !zip.has_slices::<T>(input))
                .for_each(|input| buffered.push((input, None)));
            workers.push(Mutex::new(Worker { slots: Slots::new(&program, buffers, length)?, buffered }));
        }
        let is_out_buffered = !zip.has_slices::<T>(0);
        zip.for_each_range(threads, 8 * threads, |worker, cursor| {
            workers[worker].lock().expect("no task has panicked").run(isa, &program, is_out_buffered, cursor)
        });
        trace::note(|| {
            let chain = describe_chain(dtype, sizes, steps.iter().map(|step| step.function));
            let (isa, block) = (isa.name(), zip.blocks().block(0));
            format!("{chain}, {isa} kernels, blocks {blocks} of {}, threads {threads}", Sizes(block.sizes()))
        });
        Ok(())
    })
}

impl<T: Precision + Element> Worker<'_, T> {
    /// Computes every block from the cursor's on.
    fn run(&mut self, isa: Isa, program: &Program<T>, is_out_buffered: bool, cursor: &mut Cursor) {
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
                    copy(isa, ViewMut::from_slice(slots.buffer(*input), sizes, strides), cursor.read(*input));
                }
            }
            program.run(slots, cursor);
            if is_out_buffered {
                copy(isa, cursor.write().0, View::from_slice(slots.buffer(0), sizes, strides));
            }
            let Some(has_other_sizes) = cursor.advance() else { return };
            is_reshaped = has_other_sizes;
        }
    }
}
