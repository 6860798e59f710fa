//! Puts a stage together: its steps are listed first, and its tiles and scratch then follow from their buffers.

use smallvec::SmallVec;

use super::space::{CHANNELS, ROW_MAJOR, Space, WIDTH, volume};
use super::tiling::{LeastTile, Needs, Tiled};
use super::{Buffer, Fallback, Location, Region, Request, Role, Stage, Step, StepWindows, Steps, Tile, Tiling};
use crate::element::Dtype;
use crate::pool::kernels::{COPY, Kernel, Memo, Settings, Workspace};
use crate::simd::Isa;
use crate::storage::ALIGNMENT;

/// Scratch is written and read back, so it weighs this much more than operands, which only stream through.
const SCRATCH_WEIGHT: usize = 4;
/// About what one core gets through in a nanosecond.
const WEIGHT_A_NANOSECOND: usize = 64;
/// A thread's scratch is kept under this where the windows allow, or under twice the input's bytes if that is more.
const MOST_SCRATCH: usize = 12 << 20;

/// The cycles that a copy takes to start, and to transpose a vector.
const COPY_STARTING_CYCLES: f64 = 600.0;
const TRANSPOSING_CYCLES: f64 = 3.5;
/// Those that it takes for each cache line of an operand, which it reads or writes out of order.
const READING_CYCLES: f64 = 3.5;
const WRITING_CYCLES: f64 = 8.0;
/// A tile keeps so many pixels of a plane together, if it transposes them.
const TRANSPOSED_PIXELS: usize = 1024;

/// With more tiles than this, each is so large that binding it takes no time to speak of.
const MOST_BOUND_TILES: usize = 8;

pub struct Builder<'a> {
    pub request: &'a Request,
    pub isa: Isa,
    pub space: Space,
    pub tiled: Tiled,
    /// A tile with everything in it.
    pub everything: Tile,
    pub least: LeastTile,
    /// That of the steps that are added from now on.
    pub role: Role,
    pub fallback: Fallback,
    steps: Steps,
    scratch_buffers: usize,
    /// What kernels asked for, each with the regions of its outputs, and whether all its rows may be joined into one.
    workspaces: SmallVec<[(Workspace, [Region; 3], bool); 4]>,
    keeps_rows: bool,
    /// An estimate for the steps that ordinary data goes through.
    cycles: f64,
}

impl StepWindows {
    /// For a step that pools nothing.
    pub const NONE: StepWindows = StepWindows {
        pooled: [false; 3],
        is_transposed: false,
        inputs: Region::Reads,
        first_index: 0,
        index_steps: [0; 3],
        may_join_rows: false,
    };
}

impl Buffer {
    /// The same memory, with each part of a complex number as a channel.
    pub fn as_reals(self) -> Buffer {
        Buffer { dtype: self.dtype.real(), parts: self.parts << u32::from(self.dtype.is_complex()), ..self }
    }

    /// The same memory, with halves as their bits.
    pub fn as_bits(self) -> Buffer {
        Buffer { dtype: if self.dtype.is_half() { Dtype::Int16 } else { self.dtype }, ..self }
    }

    fn bytes(&self, tile: &Tile) -> usize {
        aligned(volume(self.sizes(tile)).saturating_mul(self.dtype.size()))
    }
}

fn aligned(bytes: usize) -> usize {
    bytes.checked_next_multiple_of(ALIGNMENT).unwrap_or(usize::MAX)
}

// A plan is made once, and its many calls of these would take more room than time.
impl<'a> Builder<'a> {
    /// The stage whose steps `add_steps` lists, on this `space` or with its planes as channels if that is cheaper.
    pub fn cheapest_stage(request: &'a Request, space: Space, tiled: Tiled, add_steps: impl Fn(&mut Self)) -> Stage {
        let listed = |space| {
            let mut builder = Builder::new(request, space, tiled);
            add_steps(&mut builder);
            builder
        };
        let transposed = space.with_planes_as_channels();
        let builder = listed(space);
        #[cfg(test)]
        let builder = Builder { cycles: builder.cycles + crate::pool::tests::handicap("transposed"), ..builder };
        let least_copying =
            TRANSPOSING_CYCLES * (0..2).map(|number| builder.vectors(builder.operand(number))).sum::<f64>();
        let other = transposed.filter(|_| builder.cycles > least_copying).map(listed);
        other.filter(|other| other.cycles < builder.cycles).unwrap_or(builder).finish()
    }

    pub fn new(request: &'a Request, space: Space, tiled: Tiled) -> Self {
        let mut pooled = [if tiled == Tiled::Planes { usize::MAX } else { 1 }; 3];
        if space.is_transposed {
            // A transposition needs a long stretch of each plane.
            let sizes = space.sizes(Region::Inputs);
            let is_short = |axis: usize| sizes[axis + 1..=WIDTH].iter().product::<usize>() <= TRANSPOSED_PIXELS;
            (0..3).filter(|&axis| is_short(axis)).for_each(|axis| pooled[axis] = usize::MAX - 1);
            pooled[2] = pooled[2].max(TRANSPOSED_PIXELS / 4);
        }
        Builder {
            request,
            isa: request.isa,
            everything: Tile::largest(&space, tiled, space.sizes(tiled.side())),
            space,
            tiled,
            least: LeastTile { pooled, keeps_channels: false, keeps_planes: false, shares_slices: false },
            role: Role::Always,
            fallback: Fallback::default(),
            steps: Vec::new(),
            scratch_buffers: 0,
            workspaces: SmallVec::new(),
            keeps_rows: false,
            cycles: 0.0,
        }
    }

    /// The tile's own part of an operand.
    pub fn operand(&self, number: usize) -> Buffer {
        let operand = &self.space.operands[number];
        Buffer {
            location: Location::Operand(number),
            dtype: operand.dtype,
            regions: [operand.side; 3],
            parts: 1,
            order: ROW_MAJOR,
        }
    }

    /// All that the tile's windows read of an operand.
    pub fn reads(&self, number: usize) -> Buffer {
        Buffer { regions: [Region::Reads; 3], ..self.operand(number) }
    }

    /// New scratch with the sizes of `model`.
    pub fn scratch(&mut self, dtype: Dtype, model: Buffer) -> Buffer {
        self.scratch_buffers += 1;
        Buffer { location: Location::Scratch(self.scratch_buffers - 1), dtype, ..model }
    }

    /// Adds a step whose kernel is the same for all types.
    #[inline(never)]
    pub fn step(&mut self, kernel: &'static Kernel, settings: Settings, outputs: &[Buffer], inputs: &[Buffer]) {
        self.step_with(kernel, settings, StepWindows::NONE, outputs, inputs);
    }

    #[inline(never)]
    pub fn step_with(
        &mut self,
        kernel: &'static Kernel,
        settings: Settings,
        step_windows: StepWindows,
        outputs: &[Buffer],
        inputs: &[Buffer],
    ) {
        let function = kernel.function(self.isa, settings.accumulation.as_ref()).expect("the kernel takes these types");
        let buffers: SmallVec<[Buffer; 4]> = outputs.iter().chain(inputs).copied().collect();
        // The executor relies on these: a step's outputs are apart from its other buffers, from other tiles', and from
        // the call's inputs.
        for (number, output) in outputs.iter().enumerate() {
            assert!(buffers[number + 1..].iter().all(|other| other.location != output.location));
            let inputs = self.request.operation.outputs()..self.request.operands.len();
            assert!(!matches!(output.location, Location::Operand(number) if inputs.contains(&number)));
            let is_own = |&region: &Region| region == self.tiled.side() || self.tiled == Tiled::Planes;
            assert!(matches!(output.location, Location::Scratch(_)) || output.regions.iter().all(is_own));
        }
        let (role, outputs) = (self.role, outputs.len());
        self.steps.push(Box::new(Step {
            kernel,
            function,
            settings,
            role,
            buffers,
            outputs,
            step_windows,
            bindings: Vec::new(),
        }));
    }

    pub fn reserve(&mut self, workspace: Workspace, regions: [Region; 3], may_join_rows: bool) {
        self.workspaces.push((workspace, regions, may_join_rows));
    }

    /// The vectors that a buffer holds in the whole call.
    #[inline(never)]
    pub fn vectors(&self, buffer: Buffer) -> f64 {
        let elements = buffer.sizes(&self.everything).iter().map(|&size| size as f64).product::<f64>();
        elements * buffer.dtype.size() as f64 / self.isa.vector_bytes() as f64
    }

    pub fn add_cycles(&mut self, cycles: f64) {
        self.cycles += if self.role == Role::Retry { 0.0 } else { cycles };
    }

    #[inline(never)]
    fn copy(&mut self, to: Buffer, from: Buffer) {
        // Narrower elements take more shuffles.
        let transposing = TRANSPOSING_CYCLES + 3.0 * (4 / to.dtype.size()).saturating_sub(1) as f64;
        let line = if matches!(to.location, Location::Operand(_)) { WRITING_CYCLES } else { READING_CYCLES };
        let each = transposing + line * self.isa.vector_bytes() as f64 / ALIGNMENT as f64;
        self.add_cycles(COPY_STARTING_CYCLES + each * self.vectors(to));
        self.step(&COPY, Settings::default(), &[to], &[from]);
    }

    /// A copy in new scratch, converted to `dtype`.
    #[inline(never)]
    pub fn copied(&mut self, buffer: Buffer, dtype: Dtype) -> Buffer {
        let copy = self.scratch(dtype, buffer);
        self.copy(copy, buffer);
        copy
    }

    /// Whether the windowed kernels can use `buffer` where it lies: each pixel is contiguous, and so is each row of
    /// pixels that do not fill a vector.
    #[inline(never)]
    pub fn suits_kernels(&self, buffer: Buffer) -> bool {
        let placed = buffer.placed(&self.space, &self.everything);
        let is_narrow = placed.sizes[CHANNELS] * buffer.dtype.size() < self.isa.vector_bytes();
        placed.is_dense_from(if is_narrow { WIDTH } else { CHANNELS })
    }

    /// `buffer` if it has this `dtype` and suits the kernels, and else a copy that does.
    #[inline(never)]
    pub fn readable(&mut self, buffer: Buffer, dtype: Dtype) -> Buffer {
        if buffer.dtype == dtype && self.suits_kernels(buffer) { buffer } else { self.copied(buffer, dtype) }
    }

    /// As [`Self::readable`], for a buffer that is to be written. [`Self::write_back`] follows.
    #[inline(never)]
    pub fn writable(&mut self, buffer: Buffer, dtype: Dtype) -> Buffer {
        if buffer.dtype == dtype && self.suits_kernels(buffer) { buffer } else { self.scratch(dtype, buffer) }
    }

    /// As [`Self::writable`], for a kernel that needs a [slice](Self::is_slice).
    pub fn writable_slice(&mut self, buffer: Buffer, dtype: Dtype) -> Buffer {
        if self.is_slice(buffer, dtype) { buffer } else { self.scratch(dtype, buffer) }
    }

    /// Copies `result` to `buffer`, unless it was written there.
    #[inline(never)]
    pub fn write_back(&mut self, buffer: Buffer, result: Buffer) {
        if buffer.location != result.location {
            self.copy(buffer, result);
        }
    }

    /// Of the five axes, the outermost pooled one that has more than one element.
    pub fn outermost_axis(&self) -> usize {
        let (inputs, outputs) = (self.space.sizes(Region::Inputs), self.space.sizes(Region::Outputs));
        (1..WIDTH).find(|&axis| inputs[axis].max(outputs[axis]) > 1).unwrap_or(WIDTH)
    }

    /// Lets tiles cut only the planes and the [outermost axis](Self::outermost_axis).
    pub fn keep_rows_whole(&mut self) {
        let outermost = self.outermost_axis();
        self.least.pooled[outermost..].fill(usize::MAX);
        self.keeps_rows = true;
    }

    /// Whether each tile of `buffer` is one slice of `dtype`. That can hold for an operand only if the tiles keep their
    /// rows whole, and all their channels.
    pub fn is_slice(&self, buffer: Buffer, dtype: Dtype) -> bool {
        let is_whole = self.keeps_rows && (self.least.keeps_channels || self.space.channels == 1);

        buffer.dtype == dtype && (matches!(buffer.location, Location::Scratch(_)) || is_whole && self.is_dense(buffer))
    }

    pub fn is_dense(&self, buffer: Buffer) -> bool {
        buffer.placed(&self.space, &self.everything).is_dense_from(0)
    }

    /// `buffer` if it [`Self::is_slice`], and else a copy that is.
    pub fn slice(&mut self, buffer: Buffer, dtype: Dtype) -> Buffer {
        if self.is_slice(buffer, dtype) { buffer } else { self.copied(buffer, dtype) }
    }

    /// For each scratch buffer, a slot of memory that no other has between the first step that uses it and the last.
    fn assign_slots(&self) -> SmallVec<[usize; 16]> {
        let mut last_steps = SmallVec::<[usize; 16]>::new();
        let assign = |number: usize| {
            let uses = |step: &Step| step.buffers.iter().any(|buffer| buffer.location == Location::Scratch(number));
            let (first, last) = (
                self.steps.iter().position(|step| uses(step)).unwrap_or(0),
                self.steps.iter().rposition(|step| uses(step)).unwrap_or(0),
            );
            let slot = last_steps.iter().position(|&busy_until| busy_until < first).unwrap_or(last_steps.len());
            last_steps.resize(last_steps.len().max(slot + 1), 0);
            last_steps[slot] = last;
            slot
        };
        (0..self.scratch_buffers).map(assign).collect()
    }

    /// The bytes that a tile of `sizes` has in each operand, and in each slot. Retries count only `with_retries`.
    fn bytes(&self, slots: &[usize], sizes: [usize; 5], with_retries: bool) -> ([usize; 5], SmallVec<[usize; 16]>) {
        let tile = Tile::largest(&self.space, self.tiled, sizes);
        let (mut operands, mut scratch) = ([0; 5], SmallVec::from_elem(0, slots.len()));
        let steps = self.steps.iter().filter(|step| with_retries || step.role != Role::Retry);
        for buffer in steps.flat_map(|step| &step.buffers) {
            let bytes = match buffer.location {
                Location::Operand(number) => &mut operands[number],
                Location::Scratch(number) => &mut scratch[slots[number]],
            };
            *bytes = buffer.bytes(&tile).max(*bytes);
        }
        (operands, scratch)
    }

    fn workspace_bytes(&self, sizes: [usize; 5]) -> usize {
        let tile = Tile::largest(&self.space, self.tiled, sizes);
        let bytes = |&(workspace, regions, may_join_rows): &(Workspace, [Region; 3], bool)| {
            let [depth, height, width] = std::array::from_fn(|axis| tile.range(axis, regions[axis]).len());
            workspace.bytes_for([
                depth,
                height,
                if may_join_rows { volume([sizes[0], depth, height, width, 1]) } else { width },
            ])
        };
        aligned(self.workspaces.iter().map(bytes).max().unwrap_or(0))
    }

    pub fn finish(self) -> Stage {
        let (slots, total) =
            (self.assign_slots(), |bytes: &[usize]| bytes.iter().copied().fold(0, usize::saturating_add));
        let needs = |sizes| {
            let (operands, scratch) = self.bytes(&slots, sizes, false);
            let scratch_weight = total(&scratch).saturating_mul(SCRATCH_WEIGHT);
            Needs {
                weight: scratch_weight.saturating_add(total(&operands)),
                scratch_weight,
                scratch: total(&self.bytes(&slots, sizes, true).1).saturating_add(self.workspace_bytes(sizes)),
            }
        };
        let input_bytes =
            [self.space.items, volume(self.space.sizes(Region::Inputs)), self.space.operands[0].dtype.size()];
        let most_scratch = input_bytes.into_iter().fold(2, usize::saturating_mul).max(MOST_SCRATCH);
        let tiling = Tiling::new(&self.space, self.tiled, self.least, most_scratch, &needs);
        let slot_bytes = self.bytes(&slots, tiling.tile, true).1;
        let mut stage = Stage {
            scratch_offsets: slots.iter().map(|&slot| total(&slot_bytes[..slot])).collect(),
            buffer_bytes: total(&slot_bytes),
            workspace_bytes: self.workspace_bytes(tiling.tile),
            nanoseconds: needs(tiling.tile).weight.saturating_mul(tiling.count()) / WEIGHT_A_NANOSECOND,
            tiling,
            fallback: self.fallback,
            space: self.space,
            steps: Vec::new(),
        };
        let (mut steps, tiles) = (self.steps, stage.tiling.count());
        for step in steps.iter_mut().filter(|step| step.role != Role::Retry && tiles <= MOST_BOUND_TILES) {
            // With no memory for them, each call binds its tiles itself.
            let mut bindings = Vec::new();
            if bindings.try_reserve_exact(tiles).is_ok() {
                bindings.extend((0..tiles).map(|number| (stage.bind(step, &stage.tile(number)), Memo::default())));
            }
            step.bindings = bindings;
        }
        stage.steps = steps;
        stage
    }
}
