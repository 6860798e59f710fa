//! Binds a step to a tile: where its buffers lie, and which windows are between them. Plain arithmetic.

use std::array::from_fn;

use smallvec::SmallVec;

use super::space::{CHANNELS, Space, WIDTH, dense_strides};
use super::{Buffer, Location, Region, Stage, Step, StepWindows, Tile};
use crate::addressing::window::WindowAxis;
use crate::element::Dtype;
use crate::layout::contiguous_count;
use crate::pool::kernels::Windows;
use crate::pool::shape::Axis;

pub struct Binding {
    pub windows: Windows,
    /// The outputs, then the inputs.
    pub buffers: SmallVec<[Placed; 5]>,
}

/// A buffer for one tile.
#[derive(Clone, Copy)]
pub struct Placed {
    pub location: Location,
    /// In bytes, from the start of the operand or of a thread's scratch.
    pub offset: usize,
    pub dtype: Dtype,
    pub sizes: [usize; 5],
    pub strides: [usize; 5],
}

impl Placed {
    /// Whether there are no gaps along `axis` and those inside it.
    pub(super) fn is_dense_from(&self, axis: usize) -> bool {
        contiguous_count(&self.sizes[axis..], &self.strides[axis..]).is_some()
    }
}

impl Stage {
    pub fn tile(&self, number: usize) -> Tile {
        self.tiling.tile(&self.space, number)
    }

    pub fn bind(&self, step: &Step, tile: &Tile) -> Binding {
        let mut binding = Binding::new(&self.space, &step.step_windows, &step.buffers, tile);
        for placed in &mut binding.buffers {
            if let Location::Scratch(number) = placed.location {
                placed.offset = self.scratch_offsets[number];
            }
        }
        binding
    }
}

impl Buffer {
    pub(super) fn sizes(&self, tile: &Tile) -> [usize; 5] {
        let [depth, height, width] = from_fn(|axis| tile.range(axis, self.regions[axis]).len());
        [tile.planes.len(), depth, height, width, tile.channels.len() * self.parts]
    }

    /// Scratch is placed at offset 0.
    pub(super) fn placed(&self, space: &Space, tile: &Tile) -> Placed {
        let (sizes, Buffer { location, dtype, parts, .. }) = (self.sizes(tile), *self);
        let Location::Operand(number) = location else {
            return Placed { location, offset: 0, dtype, sizes, strides: dense_strides(sizes, self.order) };
        };
        let operand = &space.operands[number];
        let first = tile.start(self.regions, operand.strides.item, operand.strides.axes);
        let offset = first.wrapping_mul(operand.dtype.size()).wrapping_add(operand.start);
        let mut strides = operand.strides.axes.map(|stride| stride.wrapping_mul(parts));
        if parts > 1 || tile.channels.len() == 1 {
            assert!(operand.strides.axes[CHANNELS] == 1 || tile.channels.len() == 1, "the parts are not side by side");
            strides[CHANNELS] = 1;
        }
        Placed { location, offset, dtype, sizes, strides }
    }
}

impl Tile {
    /// The offset of the tile's first element. It can wrap only if there is none.
    fn start(&self, regions: [Region; 3], item_stride: usize, strides: [usize; 5]) -> usize {
        let [depth, height, width] = from_fn(|axis| self.range(axis, regions[axis]).start);
        let steps = [self.planes.start, depth, height, width, self.channels.start].into_iter().zip(strides);
        steps.fold(self.item * item_stride, |start, (index, stride)| start.wrapping_add(index.wrapping_mul(stride)))
    }
}

impl Binding {
    pub(super) fn new(space: &Space, step_windows: &StepWindows, buffers: &[Buffer], tile: &Tile) -> Binding {
        let buffers: SmallVec<[Placed; 5]> = buffers.iter().map(|buffer| buffer.placed(space, tile)).collect();
        let forward = from_fn(|axis| {
            space.forward[axis].crop(tile.range(axis, Region::Outputs), tile.range(axis, step_windows.inputs))
        });
        let axes = from_fn(|axis| match step_windows.pooled[axis] {
            false => Axis::identity(buffers[0].sizes[axis + 1]),
            true if step_windows.is_transposed => forward[axis].transposed(),
            true => forward[axis],
        });
        let numbering = space.numbering.axes;
        let windows = Windows {
            axes,
            forward,
            first_index: step_windows.first_index,
            index_steps: step_windows.index_steps,
            numbering,
            first_number: tile.start(
                [step_windows.inputs; 3],
                space.numbering.item,
                [numbering[0], 0, 0, 0, numbering[CHANNELS]],
            ),
            first_inputs: from_fn(|axis| tile.range(axis, step_windows.inputs).start),
        };
        let mut binding = Binding { windows, buffers };
        for _ in 0..step_windows.inner_axes() {
            binding.move_width_aside();
        }
        if step_windows.may_join_rows {
            binding.join_rows(step_windows.is_transposed);
        }
        binding
    }

    /// Makes one row of all, if there are no gaps between them and the windows cover each exactly once.
    fn join_rows(&mut self, is_transposed: bool) {
        let (width, rows) = (self.windows.forward[2], self.buffers[0].sizes[..WIDTH].iter().product::<usize>() as i64);
        let WindowAxis { input, output, kernel, stride, dilation, .. } = width.window;
        let lies_end_to_end =
            width.is_unclipped() && dilation == 1 && (output == 1 || stride == kernel) && input == output * kernel;
        if !(rows > 1 && output > 0 && lies_end_to_end && self.buffers.iter().all(|placed| placed.is_dense_from(0))) {
            return;
        }
        let joined =
            Axis::regular(WindowAxis { input: input * rows, output: output * rows, stride: kernel, ..width.window });
        self.windows.forward = [Axis::identity(1), Axis::identity(1), joined];
        self.windows.axes =
            [Axis::identity(1), Axis::identity(1), if is_transposed { joined.transposed() } else { joined }];
        for Placed { sizes, strides, .. } in &mut self.buffers {
            (*sizes, strides[WIDTH]) = ([1, 1, 1, sizes[WIDTH] * rows as usize, sizes[CHANNELS]], sizes[CHANNELS]);
        }
    }

    /// Makes the height the width, and the depth the height. The old width, which is not pooled, joins the channels if
    /// it has no gaps, and else becomes the depth. So a kernel for one axis needs to know only the width.
    fn move_width_aside(&mut self) {
        let joins = self.buffers.iter().all(|placed| placed.is_dense_from(WIDTH));
        for Placed { sizes, strides, .. } in &mut self.buffers {
            if joins {
                (sizes[CHANNELS], sizes[WIDTH]) = (sizes[CHANNELS] * sizes[WIDTH], 1);
            }
            sizes[1..=WIDTH].rotate_right(1);
            strides[1..=WIDTH].rotate_right(1);
        }
        let Windows { axes, forward, index_steps, .. } = &mut self.windows;
        for axes in [axes, forward] {
            *axes = [if joins { Axis::identity(1) } else { axes[2] }, axes[0], axes[1]];
        }
        index_steps.rotate_right(1);
    }
}

impl StepWindows {
    /// How many axes lie inside the last pooled one.
    pub(super) fn inner_axes(&self) -> usize {
        self.pooled.iter().rev().position(|&is_pooled| is_pooled).unwrap_or(0)
    }
}
