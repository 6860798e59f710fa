//! A call's plan: the kernels that it runs, on which tiles, through which scratch.
//!
//! [`Plan::new`] is a pure function, and makes every choice. A plan is up to three stages, and a [`Stage`] is a list of
//! steps that each of its tiles goes through. A [`Step`] is one kernel, and the buffers that it reads and writes.

mod backward;
mod binding;
mod builder;
mod forward;
mod gaps;
mod integers;
mod norm;
mod passes;
mod space;
mod tiling;

use std::fmt;

use smallvec::SmallVec;

pub use binding::{Binding, Placed};
use space::Space;
pub use tiling::{Tile, Tiling};

use super::kernels::{Function, Kernel, Memo, Settings};
use super::shape::Geometry;
use crate::element::Dtype;
use crate::layout::{Sizes, contiguous_count};
use crate::reduce::{Extremum, Quantization};
use crate::simd::Isa;
use crate::sys::{Caches, Exception};
use crate::tensor::View;

/// What a call computes. Its operands are listed with it, the outputs first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// Output; input.
    Extreme(Extremum),
    /// Output, indices; input.
    IndexedExtreme(Extremum),
    /// Output; input.
    Average,
    /// Output; input. Their dtypes may differ.
    QuantizedAverage(Quantization),
    /// Output; input.
    Lp(f64),
    /// The input's gradient; the output's, and the input.
    ExtremeBackward(Extremum),
    /// The input's gradient; the output's, and the indices.
    IndexedBackward,
    /// The input's gradient; the output's.
    AverageBackward,
    /// The input's gradient; the output's, and the input.
    LpBackward(f64),
    /// The unpooled values; the pooled ones, and the indices.
    Unpool,
    /// The gradient of the pooled values; that of the unpooled ones, and the indices.
    UnpoolBackward,
}

impl Operation {
    /// For each operand, whether it has the sizes of the windows' inputs or of their outputs.
    fn sides(self) -> &'static [Region] {
        use Region::{Inputs, Outputs};
        match self {
            Operation::Extreme(_) | Operation::Average | Operation::QuantizedAverage(_) | Operation::Lp(_) => {
                &[Outputs, Inputs]
            }
            Operation::IndexedExtreme(_) => &[Outputs, Outputs, Inputs],
            Operation::ExtremeBackward(_) | Operation::LpBackward(_) => &[Inputs, Outputs, Inputs],
            Operation::IndexedBackward | Operation::Unpool => &[Inputs, Outputs, Outputs],
            Operation::AverageBackward => &[Inputs, Outputs],
            Operation::UnpoolBackward => &[Outputs, Inputs, Outputs],
        }
    }

    /// How many of the operands are written.
    pub fn outputs(self) -> usize {
        1 + usize::from(matches!(self, Operation::IndexedExtreme(_)))
    }
}

/// All of an operand but its address. It has the geometry's sizes, or is contiguous with as many elements.
#[derive(Clone, Debug)]
pub struct OperandLayout {
    pub dtype: Dtype,
    sizes: Box<[usize]>,
    strides: Box<[usize]>,
    /// Of its elements, if they are contiguous.
    count: Option<usize>,
}

impl OperandLayout {
    pub fn new(dtype: Dtype, sizes: &[usize], strides: &[usize]) -> Self {
        OperandLayout { dtype, sizes: sizes.into(), strides: strides.into(), count: contiguous_count(sizes, strides) }
    }

    pub fn is(&self, dtype: Dtype, sizes: &[usize], strides: &[usize]) -> bool {
        self.dtype == dtype && *self.sizes == *sizes && *self.strides == *strides
    }

    #[inline]
    pub fn describes(&self, view: View) -> bool {
        self.dtype == view.dtype()
            && match view.known_contiguous_count() {
                count @ Some(_) => count == self.count,
                None => *self.sizes == *view.sizes() && *self.strides == *view.strides(),
            }
    }
}

/// All that a plan depends on.
#[derive(Clone, Debug)]
pub struct Request {
    pub isa: Isa,
    pub operation: Operation,
    pub geometry: Geometry,
    pub operands: Vec<OperandLayout>,
    /// Whether the plan may rely on the processor's flags for floating-point exceptions.
    pub has_exception_flags: bool,
    pub caches: Caches,
    /// Whether the plan must serve any data. Without this, it may reject rare values, such as an index outside its own
    /// plane, before it has written anything.
    pub is_general: bool,
}

impl Request {
    fn skips_nan(&self) -> bool {
        self.geometry.skips_nan && !self.operands[0].dtype.is_integer()
    }
}

pub struct Plan {
    pub request: Request,
    pub stages: Vec<Stage>,
    /// The scratch that one stage leaves for the next. The stages see it as further operands.
    pub shared_bytes: usize,
    /// The most that a stage needs on one thread.
    pub scratch_bytes: usize,
    pub has_several_tiles: bool,
}

impl Plan {
    pub fn new(request: Request) -> Plan {
        let (space, operation, stages) = (Space::of(&request), request.operation, Vec::with_capacity(2));
        let mut plan = Plan { request, stages, shared_bytes: 0, scratch_bytes: 0, has_several_tiles: false };
        match operation {
            _ if plan.request.geometry.is_empty() => {}
            Operation::Extreme(_)
            | Operation::IndexedExtreme(_)
            | Operation::Average
            | Operation::QuantizedAverage(_)
            | Operation::Lp(_) => {
                forward::plan(&mut plan, operation, space, [0, operation.outputs()]);
            }
            Operation::LpBackward(p) => norm::backward(&mut plan, space, p),
            _ => backward::plan(&plan.request, space, &mut plan.stages),
        }
        plan.scratch_bytes = plan.stages.iter().map(Stage::scratch_bytes).max().unwrap_or(0);
        plan.has_several_tiles = plan.stages.iter().any(|stage| stage.tiling.count() > 1);
        plan
    }
}

pub struct Stage {
    space: Space,
    pub tiling: Tiling,
    pub steps: Steps,
    pub fallback: Fallback,
    /// Where each scratch buffer starts, in bytes. Two that are never needed at once may start at the same place.
    scratch_offsets: SmallVec<[usize; 16]>,
    /// The bytes of all scratch buffers, which the kernels' workspace follows.
    pub buffer_bytes: usize,
    pub workspace_bytes: usize,
    /// A rough time on one thread.
    pub nanoseconds: usize,
}

/// Each is an allocation of its own: only small ones may be made where a failure cannot be reported.
type Steps = Vec<Box<Step>>;

pub struct Step {
    pub kernel: &'static Kernel,
    pub function: Function,
    pub settings: Settings,
    pub role: Role,
    /// The outputs, then the inputs.
    buffers: SmallVec<[Buffer; 4]>,
    pub outputs: usize,
    step_windows: StepWindows,
    /// If the stage has only a few tiles, the step is bound to each in advance.
    pub bindings: Vec<(Binding, Memo)>,
}

/// When a step runs. A stage has at most one series of attempts, and its retries follow that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Always,
    /// The quick way, which is right for nearly all data.
    Attempt,
    /// The way for a tile whose attempt has failed.
    Retry,
}

/// How a stage's attempts fail, besides by a kernel's verdict.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fallback {
    pub exception: Option<Exception>,
    /// Whether the retries alone give the same bits. If they do, attempts that keep failing are left out.
    pub replaces_attempt: bool,
}

/// The windows that a step applies.
#[derive(Clone, Copy, Debug)]
struct StepWindows {
    /// Which of depth, height and width it pools. Along the others, each output has one input.
    pooled: [bool; 3],
    /// Whether it goes from the windows' outputs to their inputs.
    is_transposed: bool,
    /// The inputs that the windows are seen from.
    inputs: Region,
    /// The index of a window's first tap, and what a step along each axis adds to it.
    first_index: i64,
    index_steps: [i64; 3],
    /// Whether rows whose windows lie end to end may be taken as one.
    may_join_rows: bool,
}

/// The part of a pooled axis that a buffer covers, for one tile.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Region {
    Inputs,
    Outputs,
    /// All the inputs that those outputs read. For a tile of a gradient, that is more than its own inputs.
    Reads,
}

/// A tile's part of an operand, or its scratch: planes, depth, height, width and channels.
#[derive(Clone, Copy, Debug)]
struct Buffer {
    location: Location,
    dtype: Dtype,
    regions: [Region; 3],
    /// The channels that it has for each of the call's: 2 for the parts of complex numbers, say.
    parts: usize,
    /// For scratch, which has no gaps: its axes from the outermost in memory to the innermost.
    order: [u8; 5],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Location {
    /// By its number among the operands.
    Operand(usize),
    /// By its number among the stage's scratch buffers.
    Scratch(usize),
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Request { isa, geometry, operands, .. } = &self.request;
        let [inputs, outputs] =
            [geometry.input_sizes(), geometry.output_sizes()].map(|sizes| geometry.for_caller(sizes));
        write!(formatter, "{} {} pooled to {}, {}", operands[0].dtype, Sizes(&inputs), Sizes(&outputs), isa.name())?;
        for stage in &self.stages {
            formatter.write_str(";")?;
            for steps in stage.steps.chunk_by(|a, b| (a.role == Role::Retry) == (b.role == Role::Retry)) {
                let names = steps.iter().map(|step| step.kernel.name).collect::<Vec<_>>().join(" ");
                match steps[0].role {
                    Role::Retry => write!(formatter, " (retry: {names})")?,
                    _ => write!(formatter, " {names}")?,
                }
            }
            let (tiling, scratch) = (&stage.tiling, stage.buffer_bytes.saturating_add(stage.workspace_bytes));
            write!(formatter, ", tiles {} of {}, scratch {scratch} B", tiling.count(), Sizes(&tiling.tile))?;
        }
        Ok(())
    }
}
