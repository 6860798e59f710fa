//! Runs a plan of a reduction along axes. The caller's code gets one [`Group`] of outputs at a time, on any thread, and
//! makes passes over their terms.

mod at_once;
mod blocks;
mod outputs;
mod pass;
mod prefetch;
mod stacks;
mod totals;

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use smallvec::SmallVec;

use blocks::Buffers;
use outputs::Outputs;
pub use outputs::{Field, Output};
pub use pass::{Parameter, Step};

use crate::element::Dtype;
use crate::error::{Error, Result};
use crate::layout::{PerAxis, Sizes};
use crate::parallel::{self, Execution};
use crate::reduce::axes::plan::{EXTRA, OUT, Plan, Request, X};
use crate::reduce::kernels::matrix::Form;
use crate::simd::MAX_VECTOR_BYTES;
use crate::storage::Scratch;
use crate::tensor::{InputView, View, ViewMut};
use crate::trace;
use crate::walk::{Axis, Block, Shape};

/// About what one core reduces in a nanosecond.
const BYTES_A_NANOSECOND: usize = 64;

/// Some elements of a contiguous tensor that is never stored. Each axis may stand for several of the tensor's in a row.
pub struct Region<'a> {
    pub offset: usize,
    pub shape: Shape<'a>,
    /// The strides with which they are to be written.
    pub packed: &'a [usize],
}

pub type Producer<'a> = dyn Fn(&Region, &mut [u8]) -> Result<()> + Sync + 'a;

/// The elements that are reduced.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Stored(InputView<'a>),
    /// The first, with NaN wherever the second has it. They have the same dtype, sizes and strides.
    Paired(View<'a>, View<'a>),
    Computed(Dtype, Shape<'a>, &'a Producer<'a>),
}

impl<'a> Input<'a> {
    /// Its dtype, sizes and strides.
    pub fn describe(&self, out: View<'a>) -> (Dtype, Shape<'a>) {
        match *self {
            Input::Stored(view) => (view.or(out).dtype(), view.or(out).shape()),
            Input::Paired(view, _) => (view.dtype(), view.shape()),
            Input::Computed(dtype, shape, _) => (dtype, shape),
        }
    }
}

/// `x` has elements. Each output has its rank, and its sizes along the axes that are kept.
pub struct Operands<'a> {
    pub x: Input<'a>,
    pub out: ViewMut<'a>,
    /// It has the sizes of `out`.
    pub indices: Option<ViewMut<'a>>,
    /// The weight and the bias, which have the sizes of the last axes of `x`. Those are the reduced ones.
    pub weights: [Option<InputView<'a>>; 2],
}

/// What all groups share.
struct Job<'a> {
    plan: &'a Plan,
    first_block: &'a Block,
    x: Input<'a>,
    lanes: Dtype,
    /// By the plan's numbers. Those that are written are ours alone, and each group writes its own part.
    views: [Option<View<'a>>; 4],
    /// Whether `out` has an element for each term.
    is_elementwise: bool,
    has_indices: bool,
    /// Whether the terms are integers, whose sums keep what they lost apart.
    is_exact: bool,
    /// The last reduced axis.
    axis: usize,
    failure: Mutex<Option<Error>>,
}

pub struct Group<'a, 'b> {
    job: &'a Job<'a>,
    kept: &'a Kept<'a>,
    team: Team<'a, 'b>,
    state: &'a mut State<'b>,
    /// Those that it has made so far.
    passes: usize,
}

/// Which outputs a group has.
struct Kept<'a> {
    number: usize,
    sizes: &'a [usize],
    count: usize,
    /// Of the first, in each operand.
    offsets: [usize; 4],
}

/// The buffers of the threads that make a group's passes.
enum Team<'a, 'b> {
    Alone(&'a mut Buffers<'b>),
    Shared(&'a [Mutex<Buffers<'b>>]),
}

impl<'b> Team<'_, 'b> {
    /// The buffers, if a group is one block. Its totals may then stay in lanes.
    #[inline]
    fn of_one_block(&mut self, plan: &Plan) -> Option<&mut Buffers<'b>> {
        match self {
            Team::Alone(buffers) if plan.block_count == 1 => Some(buffers),
            _ => None,
        }
    }
}

type Body<'a> = dyn Fn(&mut Group, &mut [u8]) + Sync + 'a;

/// What a group keeps between its passes.
#[repr(align(64))]
struct State<'a> {
    outputs: &'a mut Outputs,
    /// For each [`Parameter`], a lane for each output.
    parameters: &'a mut [u8],
    /// The blocks that a fold is to read, and then the totals of each chunk that is done at once.
    chunks: &'a mut [f64],
    spare: &'a mut [u8],
}

/// Calls `body` on each group, with so many `spare` bytes for each of its outputs and each thread. `name` is for the
/// trace. Gives whether the terms were visited in another order than the row-major one.
pub fn for_each_group(
    execution: Execution,
    name: &str,
    request: &Request,
    operands: Operands,
    spare: [usize; 2],
    body: &Body,
) -> Result<bool> {
    let Operands { x, out, indices, weights } = operands;
    let (out, indices) = (out.as_view(), indices.as_ref().map(ViewMut::as_view));
    let ((dtype, shape), [weight, bias]) = (x.describe(out), weights.map(|view| Some(view?.or(out))));
    let stored = match x {
        Input::Stored(view) => Some(view.or(out)),
        Input::Paired(view, other) => {
            Some(view).filter(|_| (view.sizes(), view.strides()) == (other.sizes(), other.strides()))
        }
        Input::Computed(..) => None,
    };
    let (views, is_elementwise) = ([stored, Some(out), indices.or(weight), bias], out.sizes() == shape.sizes);
    assert!(out.sizes().len() == shape.sizes.len() && indices.is_none_or(|indices| indices.sizes() == out.sizes()));
    assert!([weight, bias].iter().flatten().all(|view| shape.sizes.ends_with(view.sizes())));
    let mut axes = PerAxis::new();
    for (from_last, axis) in (0..shape.sizes.len()).rev().enumerate() {
        let (size, is_reduced) = (shape.sizes[axis], request.reduced >> axis & 1 == 1);
        assert!(size > 0 && (is_reduced || out.sizes()[axis] == size), "the operands do not fit");
        let stride = |operand: usize| match views[operand] {
            Some(view) if from_last < view.sizes().len() && (is_elementwise || !is_reduced) => {
                view.strides()[view.sizes().len() - 1 - from_last]
            }
            _ => 0,
        };
        axes.push(Axis { size, strides: [shape.strides[axis], stride(OUT), stride(EXTRA[0]), stride(EXTRA[1]), 0] });
    }
    let lanes = request.lanes;
    let (mut plan, is_paired) = (Plan::empty(execution.isa), matches!(x, Input::Paired(..)));
    plan.cut(
        request,
        &axes,
        [dtype != lanes || is_paired, out.dtype() != lanes || !is_elementwise],
        execution.threads,
    )?;
    let (plan, first_block) = (&plan, &plan.blocks.block(0));
    let (axis, has_indices) = (request.reduced.max(1).ilog2() as usize, indices.is_some());
    let (is_exact, failure) = (dtype.is_integer(), Mutex::new(None));
    let job = Job { plan, first_block, x, lanes, views, is_elementwise, has_indices, is_exact, axis, failure };
    let threads = job.run(execution, spare, body)?;
    trace::note(|| format!("{name} on {dtype} {}, {}, threads {threads}", Sizes(shape.sizes), job.plan));
    job.failure.into_inner().expect("no task has panicked").map_or(Ok(job.plan.is_reordered), Err)
}

/// The first `bytes` of some `memory`, which keeps its alignment.
fn cut<'a>(memory: &mut &'a mut [u8], bytes: usize) -> &'a mut [u8] {
    memory.split_off_mut(..bytes.next_multiple_of(MAX_VECTOR_BYTES)).expect("there is room")
}

impl Job<'_> {
    /// The type of the lanes to a kernel.
    fn floats(&self) -> Dtype {
        if self.lanes == Dtype::Float32 { Dtype::Float32 } else { Dtype::Float64 }
    }

    /// Gives the number of threads.
    fn run(&self, execution: Execution, spare: [usize; 2], body: &Body) -> Result<usize> {
        let plan @ &Plan { width, group_count: groups, chunk_count: chunks, .. } = self.plan;
        let is_direct = plan.is_matrix(X) || plan.stack_strides.is_some();
        let slowdown = if is_direct && !self.is_elementwise && self.views[X].is_some() { 1 } else { 3 };
        let nanoseconds = (plan.outputs * plan.terms / BYTES_A_NANOSECOND).saturating_mul(self.lanes.size() * slowdown);
        let threads = parallel::workers(execution, groups * chunks, nanoseconds);
        // Threads share the groups if there are enough, and else the chunks of each pass.
        let shares_groups = threads == 1 || chunks < threads || groups >= 4 * threads;
        let (owners, open_chunks) = if shares_groups { (threads, 1) } else { (1, chunks) };

        let spare = spare[0].saturating_mul(plan.groups.capacity()).saturating_add(spare[1]);
        let state_sizes =
            [size_of::<Outputs>(), Parameter::COUNT * 8 * width, 8 * width + open_chunks * totals::bytes(width), spare];
        let buffer_sizes = Buffers::sizes(self);
        let total = |count: usize, sizes: &[usize]| {
            sizes
                .iter()
                .fold(0_usize, |all, size| all.saturating_add(*size).saturating_add(MAX_VECTOR_BYTES))
                .saturating_mul(count)
        };
        let mut scratch = Scratch::take(total(owners, &state_sizes).saturating_add(total(threads, &buffer_sizes)))?;
        let memory = &mut scratch.slice_mut::<u8>();
        let mut state = || {
            let [outputs, parameters, chunks, spare] = state_sizes.map(|bytes| cut(memory, bytes));
            State {
                outputs: bytemuck::from_bytes_mut(outputs),
                parameters,
                chunks: bytemuck::cast_slice_mut(chunks),
                spare,
            }
        };
        if threads == 1 {
            let (mut state, mut buffers) = (state(), Buffers::new(buffer_sizes.map(|bytes| cut(memory, bytes))));
            self.run_groups(0..groups, &mut state, Team::Alone(&mut buffers), body);
            return Ok(1);
        }
        let (mut states, mut buffers) = (SmallVec::<[_; 2]>::new(), SmallVec::<[_; 2]>::new());
        states.try_reserve_exact(owners)?;
        buffers.try_reserve_exact(threads)?;
        states.extend((0..owners).map(|_| Mutex::new(state())));
        buffers.extend((0..threads).map(|_| Mutex::new(Buffers::new(buffer_sizes.map(|bytes| cut(memory, bytes))))));
        if !shares_groups {
            self.run_groups(0..groups, &mut lock(&states[0]), Team::Shared(&buffers), body);
            return Ok(threads);
        }
        let share = groups.div_ceil(8 * threads);
        parallel::run(threads, groups.div_ceil(share), &|worker, task| {
            let numbers = task * share..groups.min((task + 1) * share);
            self.run_groups(numbers, &mut lock(&states[worker]), Team::Alone(&mut lock(&buffers[worker])), body);
        });
        Ok(threads)
    }

    #[inline(never)]
    fn run_groups<'a, 'b>(
        &'a self,
        numbers: Range<usize>,
        state: &'a mut State<'b>,
        mut team: Team<'a, 'b>,
        body: &Body,
    ) {
        let (groups, spare) = (&self.plan.groups, std::mem::take(&mut state.spare));
        let mut kept = groups.block(numbers.start);
        for number in numbers.clone() {
            if number > numbers.start {
                groups.advance(&mut kept);
            }
            let team = match &mut team {
                Team::Alone(buffers) => Team::Alone(buffers),
                Team::Shared(all) => Team::Shared(all),
            };
            let mut offsets = [0; 4];
            offsets.iter_mut().zip(groups.offsets(&kept)).for_each(|(own, offset)| *own = offset);
            body(
                &mut Group {
                    job: self,
                    kept: &Kept { number, sizes: kept.sizes(), count: kept.count(), offsets },
                    team,
                    state,
                    passes: 0,
                },
                spare,
            );
        }
        state.spare = spare;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no task has panicked")
}

impl Group<'_, '_> {
    /// The number of its outputs.
    pub fn count(&self) -> usize {
        self.kept.count
    }

    /// Of each output.
    pub fn terms(&self) -> usize {
        self.job.plan.terms
    }

    /// Whether an extreme is the first of its equals, so that a zero has the right sign.
    pub fn merges_in_order(&self) -> bool {
        self.job.plan.form == Form::Columns && !self.job.plan.is_reordered
    }

    pub fn lanes(&self) -> Dtype {
        self.job.lanes
    }
}
