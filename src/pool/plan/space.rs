//! A call's operands on the five axes that kernels know: planes, depth, height, width and channels.
//!
//! The order in memory decides, not the declared layout. The batch gives the planes, unless a pooled axis has a smaller
//! stride than the channels. Each channel is then a plane of its own, with one channel.

use smallvec::SmallVec;

use super::{OperandLayout, Region, Request};
use crate::element::Dtype;
use crate::layout::contiguous_count;
use crate::layout::sort_few;
use crate::pool::shape::{Axes, Axis, Divisor, Geometry};

pub const WIDTH: usize = 3;
pub const CHANNELS: usize = 4;

#[derive(Clone)]
pub struct Space {
    /// More than 1 only if the planes of one item of the batch do not carry on into the next.
    pub items: usize,
    pub planes: usize,
    pub channels: usize,
    /// Whether the channels are [planes in memory](Self::with_planes_as_channels).
    pub is_transposed: bool,
    /// The windows, for counting taps and numbering them.
    pub forward: Axes,
    /// The same, but that an axis with one input and one output is the identity.
    pub axes: Axes,
    pub divisor: Divisor,
    /// What a step along each axis adds to a uint8 index.
    pub tap_number_steps: [i64; 3],
    /// How int64 indices number the input.
    pub numbering: Strides,
    pub operands: SmallVec<[Operand; 5]>,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub dtype: Dtype,
    pub side: Region,
    pub strides: Strides,
    /// In bytes. Only the scratch that stages share may hold two operands.
    pub start: usize,
}

#[derive(Clone, Copy)]
pub struct Strides {
    pub item: usize,
    pub axes: [usize; 5],
}

/// The strides of a box with no gaps, whose axes lie in memory in this `order`.
pub fn dense_strides(sizes: [usize; 5], order: [u8; 5]) -> [usize; 5] {
    let (mut strides, mut stride) = ([0; 5], 1_usize);
    for axis in order.into_iter().rev().map(usize::from) {
        (strides[axis], stride) = (stride, stride.saturating_mul(sizes[axis]));
    }
    strides
}

pub const ROW_MAJOR: [u8; 5] = [0, 1, 2, 3, 4];

/// The elements in a box of these sizes. It saturates.
pub fn volume(sizes: [usize; 5]) -> usize {
    sizes.into_iter().fold(1, usize::saturating_mul)
}

impl Space {
    /// Panics unless each operand fits the geometry.
    pub fn of(request: &Request) -> Space {
        let (geometry, sides) = (&request.geometry, request.operation.sides());
        assert_eq!(request.operands.len(), sides.len());
        let operand = |(layout, &side): (&OperandLayout, &Region)| Operand {
            dtype: layout.dtype,
            side,
            strides: Strides { item: 0, axes: strides_of(layout, geometry, side) },
            start: 0,
        };
        let operands: SmallVec<_> = request.operands.iter().zip(sides).map(operand).collect();
        // Without int64 indices the numbering is not used, and must not keep any axes apart.
        let has_offsets =
            operands.iter().any(|operand: &Operand| operand.dtype == Dtype::Int64) && !geometry.is_empty();
        let mut space = Space {
            items: 1,
            planes: geometry.batch,
            channels: geometry.channels,
            is_transposed: false,
            forward: geometry.axes,
            axes: geometry.axes,
            divisor: geometry.divisor,
            tap_number_steps: geometry.tap_number_steps(),
            numbering: Strides { item: 0, axes: if has_offsets { geometry.index_strides() } else { [0; 5] } },
            operands,
        };
        // Indices that may name any element of the tensor need all of it as one item, on the caller's own axes.
        if !(geometry.is_empty() || request.is_general && has_offsets) {
            space.separate_planes();
            space.simplify_axes();
        }
        space
    }

    pub fn sizes(&self, side: Region) -> [usize; 5] {
        let [depth, height, width] =
            self.axes.each_ref().map(if side == Region::Outputs { Axis::outputs } else { Axis::inputs });
        [self.planes, depth, height, width, self.channels]
    }

    /// Adds an operand with the sizes of a `side`, at the end of the `shared_bytes` of scratch between stages.
    pub fn add_shared(&mut self, dtype: Dtype, side: Region, shared_bytes: &mut usize) -> Operand {
        let sizes = self.sizes(side);
        let (strides, start) = (Strides { item: volume(sizes), axes: dense_strides(sizes, ROW_MAJOR) }, *shared_bytes);
        *shared_bytes += self.items * volume(sizes) * dtype.size();
        self.operands.push(Operand { dtype, side, strides, start });
        self.operands[self.operands.len() - 1]
    }

    /// The numbering of a tensor with the inputs' sizes, and all operands' strides.
    fn all_strides(&mut self) -> impl Iterator<Item = (Region, &mut Strides)> {
        let operands = self.operands.iter_mut().map(|operand| (operand.side, &mut operand.strides));
        operands.chain([(Region::Inputs, &mut self.numbering)])
    }

    /// Makes each channel a plane, if a pooled axis is finer in memory than the channels.
    fn separate_planes(&mut self) {
        let largest = self.operands.iter().find(|operand| operand.side == Region::Inputs).expect("there is an input");
        let (sizes, strides, channels) = (self.sizes(Region::Inputs), largest.strides.axes, self.channels);
        if channels == 1
            || !(1..CHANNELS).any(|axis| sizes[axis] > 1 && (1..strides[CHANNELS]).contains(&strides[axis]))
        {
            return;
        }
        let carries_on =
            self.all_strides().all(|(_, strides)| strides.axes[0] == strides.axes[CHANNELS].wrapping_mul(channels));
        (self.items, self.planes) = if carries_on { (1, self.planes * channels) } else { (self.planes, channels) };
        self.channels = 1;
        for (_, strides) in self.all_strides() {
            (strides.item, strides.axes[0]) = (strides.axes[0], strides.axes[CHANNELS]);
        }
    }

    /// The same operands with each plane as a channel. Kernels then work on transposed copies, in which every
    /// vector is full, however short the rows or long the stride.
    pub fn with_planes_as_channels(&self) -> Option<Space> {
        let dtype = self.operands[0].dtype;
        let is_common = matches!(dtype, Dtype::Float32 | Dtype::Float64) || dtype.size() <= 2;
        (is_common && self.channels == 1 && self.planes >= 16).then(|| {
            let mut space = Space { planes: 1, channels: self.planes, is_transposed: true, ..self.clone() };
            space.all_strides().for_each(|(_, strides)| strides.axes[CHANNELS] = strides.axes[0]);
            space
        })
    }

    /// Joins neighbouring global axes into one, and moves each axis of one element outermost. Neither changes the order
    /// of the taps, and both give the kernels longer rows.
    fn simplify_axes(&mut self) {
        for inner in [1, 2] {
            let (outer_size, size) = (self.forward[inner - 1].window.input, self.forward[inner].window.input);
            let carries_on = self.all_strides().all(|(side, strides)| {
                side == Region::Outputs || strides.axes[inner] == strides.axes[inner + 1].wrapping_mul(size as usize)
            });
            if carries_on && self.forward[inner - 1].is_global() && self.forward[inner].is_global() {
                (self.forward[inner - 1], self.forward[inner]) =
                    (Axis::identity(1), Axis::adaptive(outer_size * size, 1));
            }
        }
        let is_single = |axis: &Axis| axis.inputs() == 1 && axis.outputs() == 1 && axis.run_of(0).taps == 1;
        let mut order = [0, 1, 2];
        sort_few(&mut order, |&axis| !is_single(&self.forward[axis]));
        self.forward = order.map(|axis| self.forward[axis]);
        self.axes = self.forward.map(|axis| if is_single(&axis) { Axis::identity(1) } else { axis });
        self.tap_number_steps = order.map(|axis| self.tap_number_steps[axis]);
        for (_, strides) in self.all_strides() {
            let pooled = order.map(|axis| strides.axes[axis + 1]);
            strides.axes[1..=WIDTH].copy_from_slice(&pooled);
        }
    }

    /// What one tap along each axis adds to an offset under these `strides`.
    pub fn offset_steps(&self, strides: [usize; 5]) -> [i64; 3] {
        std::array::from_fn(|axis| self.forward[axis].window.dilation.wrapping_mul(strides[axis + 1] as i64))
    }

    /// The most real taps that a window has. It saturates.
    pub fn most_taps(&self) -> usize {
        self.axes.iter().map(Axis::most_taps).fold(1, usize::saturating_mul)
    }

    /// Whether each window's divisor is the count of its real taps.
    pub fn divides_by_real_taps(&self) -> bool {
        let counts_no_pad = |axis: &Axis| axis.last_padded_count.is_none() || axis.is_unclipped();
        self.divisor == Divisor::Count && self.forward.iter().all(counts_no_pad) && !self.may_have_empty_windows()
    }

    pub fn may_have_empty_windows(&self) -> bool {
        self.axes.iter().any(Axis::may_have_empty_windows)
    }
}

/// An operand's strides along batch, depth, height, width and channels.
fn strides_of(layout: &OperandLayout, geometry: &Geometry, side: Region) -> [usize; 5] {
    let sizes = if side == Region::Outputs { geometry.output_sizes() } else { geometry.input_sizes() };
    if layout.sizes[..] == geometry.for_caller(sizes)[..] {
        return geometry.strides_from_caller(&layout.strides);
    }
    assert_eq!(contiguous_count(&layout.sizes, &layout.strides), Some(volume(sizes)), "an operand has other sizes");
    dense_strides(sizes, ROW_MAJOR)
}
