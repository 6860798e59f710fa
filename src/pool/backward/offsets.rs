//! Scatters by int64 indices, which may point anywhere in a plane: saved gradients, and unpooling.

use super::landing::{Landing, with_landing};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::parallel::Execution;
use crate::pool::memory::{Block, CHANNELS, Frame, Needs, Operand, Region, Tiling, WIDTH, room_for, volume};
use crate::pool::raw::{self, View};
use crate::pool::shape::Geometry;
use crate::tensor::Tensor;
use crate::walk::Walk;

pub fn scatter(
    execution: Execution,
    geometry: &Geometry,
    landing: Landing,
    [target, source, indices]: [&Block; 3],
) -> Result<()> {
    let isa = execution.isa;
    let dtype = landing.dtype(target.dtype());
    if !check_offsets(geometry, indices)? {
        return scatter_anywhere(execution, geometry, landing, dtype, [target, source, indices]);
    }
    let index_strides = geometry.index_strides();
    let frame = Frame::of(target, &[source.strides(), indices.strides(), index_strides]);
    let (items, sizes) = frame.split(target.sizes());
    let outputs_of = |[planes, .., channels]: [usize; 5]| {
        let [_, depth, height, width, _] = source.sizes();
        [planes, depth, height, width, channels]
    };
    let (source, indices) = (Operand::new(isa, frame, source, dtype), Operand::new(isa, frame, indices, Dtype::Int64));
    let needs = |inputs| {
        let outputs = outputs_of(inputs);
        let scratch = [room_for(dtype, inputs), source.scratch(outputs), indices.scratch(outputs)];
        Needs::new([source.bytes(inputs), source.bytes(outputs), indices.bytes(outputs)], scratch)
    };
    // The totals lie in the order of the indices.
    let order = if geometry.index_order.column_major { [0, 3, 2, 1, 4] } else { [0, 1, 2, 3, 4] };
    Tiling::new((items, sizes), dtype.size(), || [usize::MAX; 3], needs).run(
        execution,
        |mut workspace, item, inputs| {
            let outputs = Region { start: inputs.start, sizes: outputs_of(inputs.sizes) };
            let (values, offsets) =
                (source.read(&mut workspace, item, &outputs), indices.read(&mut workspace, item, &outputs));
            let totals = workspace.block(dtype, order.map(|axis| inputs.sizes[axis]));
            totals.fill(isa, 0.0);
            let (item_start, strides) = frame.numbering(index_strides, item);
            let start = item_start + inputs.start[0] * strides[0] + inputs.start[CHANNELS] * strides[CHANNELS];
            let tile = Tile { values, offsets, totals, start, strides, pixel_stride: strides[order[WIDTH]] };
            with_landing!(landing, dtype, land => tile.scatter(land));
            frame.part(target, item, inputs).copy_from(isa, &totals.permuted(order));
        },
    )
}

/// Whole planes, some channels of each.
struct Tile {
    values: Block,
    offsets: Block,
    totals: Block,
    /// The index of the tile's first input, and the strides by which indices count.
    start: usize,
    strides: [usize; 5],
    pixel_stride: usize,
}

impl Tile {
    fn scatter<T: Copy>(&self, land: impl Fn(&mut T, T)) {
        let Tile { values, offsets, totals, strides, pixel_stride, .. } = *self;
        let [.., width, channels] = values.sizes();
        // SAFETY: the block is this task's scratch, of this type.
        let slots = unsafe { totals.elements::<T>() };
        values.for_each_row(|row| {
            let (first_index, first_slot) = (self.start + row[0] * strides[0], row[0] * totals.strides()[0]);
            let (value_row, offset_row) = (values.address(row).cast::<T>(), offsets.address(row).cast::<i64>());
            for pixel in 0..width {
                for channel in 0..channels {
                    // SAFETY: both blocks have these types and this element, with their channels side by side.
                    let (value, offset) = unsafe {
                        (
                            *value_row.add(pixel * values.strides()[WIDTH] + channel),
                            *offset_row.add(pixel * offsets.strides()[WIDTH] + channel),
                        )
                    };
                    if offset >= 0 {
                        let offset = offset as usize - first_index - channel * strides[CHANNELS];
                        let place = if pixel_stride == 1 { offset } else { offset / pixel_stride };
                        land(&mut slots[first_slot + place * channels + channel], value);
                    }
                }
            }
        });
    }
}

/// Refuses an index that is out of range. Returns whether each is in the plane of its own output.
pub fn check_offsets(geometry: &Geometry, indices: &Block) -> Result<bool> {
    let is_whole = geometry.index_order.whole_tensor;
    let count = if is_whole { volume(geometry.input_sizes()) } else { geometry.plane() };
    let walk = Walk::new([indices.view().shape()]);
    let step = walk.inner().strides[0];
    for ([row], length) in walk.runs(0..walk.count()) {
        let row = indices.data().wrapping_add(row * size_of::<i64>());
        // SAFETY: the walk stays within the block, which is of int64.
        let mut row = (0..length).map(|element| unsafe { *row.cast::<i64>().add(element * step) });
        if let Some(index) = row.find(|index| index.wrapping_add(1) as usize > count) {
            let what = if is_whole { "the whole tensor" } else { "a channel's plane" };
            refuse!(Range, "indices holds {index}, but {what} has {count} elements, and only -1 means none");
        }
    }
    if !is_whole {
        return Ok(true);
    }
    let [item_stride, .., channel_stride] = geometry.index_strides();
    let (plane, channels) = (geometry.plane(), geometry.channels);
    Ok(crate::pool::memory::indices(indices.sizes()).all(|at| {
        let index = indices.get::<i64>(at);
        let offset = (index as usize).wrapping_sub(at[0] * item_stride + at[CHANNELS] * channel_stride);
        index < 0
            || if channel_stride == plane { offset < plane } else { offset < item_stride && offset % channels == 0 }
    }))
}

/// For whole-tensor indices that leave their planes, which no forward pass writes: one thread, and a full copy.
#[cold]
fn scatter_anywhere(
    execution: Execution,
    geometry: &Geometry,
    landing: Landing,
    dtype: Dtype,
    blocks: [&Block; 3],
) -> Result<()> {
    let [target, source, indices] = blocks;
    let order = if geometry.is_channels_last() { [0, 1, 2, 3, 4] } else { [0, 4, 1, 2, 3] };
    let (source, indices) = (source.permuted(order), indices.permuted(order));
    let (totals, values) = (Tensor::zeroed(dtype, &[volume(target.sizes())])?, Tensor::zeroed(dtype, &source.sizes())?);
    let (totals, values) = (View::from(totals.view("output")?), View::from(values.view("input")?));
    let offsets = crate::pool::memory::indices(indices.sizes()).map(|at| usize::try_from(indices.get::<i64>(at)));
    let moves = offsets.enumerate().filter_map(|(from, to)| Some((from, to.ok()?)));
    // SAFETY: the two new tensors are ours alone and have this dtype, and the indices were checked against their size.
    unsafe {
        raw::copy(execution.isa, values, source.view());
        let element = |view: View, index: usize| view.data.add(index * dtype.size());
        with_landing!(landing, dtype, land => for (from, to) in moves {
            land(&mut *element(totals, to).cast(), *element(values, from).cast());
        });
        let (sizes, strides) = (target.sizes(), geometry.index_strides());
        raw::copy(execution.isa, target.view(), View { sizes: &sizes, strides: &strides, ..totals });
    }
    Ok(())
}
