//! A whole call's windows, and how the caller's axes map to ours: batch, depth, height, width, channels.

use std::ops::Deref;

use super::{Axes, Axis};

/// The uint8 index of a window with no real tap.
pub const NO_TAP: u8 = 255;

/// What the sum of a window is divided by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Divisor {
    /// The product of each axis's [`Run::counted`](super::Run::counted).
    Count,
    Fixed(i64),
}

/// How int64 indices number the input.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct IndexOrder {
    pub whole_tensor: bool,
    pub column_major: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    pub batch: usize,
    pub channels: usize,
    pub axes: Axes,
    pub divisor: Divisor,
    /// Of an integer average, which else rounds half to even.
    pub rounds_half_away: bool,
    pub skips_nan: bool,
    /// If NaN is skipped, a window with fewer numbers gives NaN. At least 1.
    pub min_count: usize,
    pub index_order: IndexOrder,
    /// The caller's axis for each of ours, or `ABSENT`.
    caller_axes: [usize; 5],
    /// The number of the caller's axes.
    rank: usize,
}

const ABSENT: usize = 5;

/// A tensor's sizes in the caller's order.
#[derive(Clone, Copy, Debug)]
pub struct CallerSizes([usize; ABSENT + 1], usize);

impl Deref for CallerSizes {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.0[..self.1]
    }
}

impl Geometry {
    /// A call with `pooled` axes, which [`Self::push`] then adds in the caller's order.
    #[inline]
    pub(super) fn new(batch: Option<usize>, channels: usize, pooled: usize, channels_first: bool) -> Geometry {
        let leading = usize::from(batch.is_some());
        let channel_place = if channels_first { leading } else { leading + pooled };
        Geometry {
            batch: batch.unwrap_or(1),
            channels,
            axes: [Axis::identity(1); 3],
            divisor: Divisor::Count,
            rounds_half_away: false,
            skips_nan: false,
            min_count: 1,
            index_order: IndexOrder::default(),
            caller_axes: [if batch.is_some() { 0 } else { ABSENT }, ABSENT, ABSENT, ABSENT, channel_place],
            rank: leading + pooled + 1,
        }
    }

    /// Adds the caller's axis `place`. One that does nothing is left out, so that an N x 1 image pools as a signal.
    #[inline]
    pub(super) fn push(&mut self, place: usize, axis: Axis) {
        if !(axis.is_identity() && axis.inputs() == 1) {
            self.axes = [self.axes[1], self.axes[2], axis];
            (self.caller_axes[1], self.caller_axes[2], self.caller_axes[3]) =
                (self.caller_axes[2], self.caller_axes[3], place);
        }
    }

    #[inline]
    pub fn input_sizes(&self) -> [usize; 5] {
        let [depth, height, width] = &self.axes;
        [self.batch, depth.inputs(), height.inputs(), width.inputs(), self.channels]
    }

    #[inline]
    pub fn output_sizes(&self) -> [usize; 5] {
        let [depth, height, width] = &self.axes;
        [self.batch, depth.outputs(), height.outputs(), width.outputs(), self.channels]
    }

    #[inline]
    pub fn for_caller(&self, sizes: [usize; 5]) -> CallerSizes {
        let mut ordered = [1; ABSENT + 1];
        for (place, size) in self.caller_axes.into_iter().zip(sizes) {
            ordered[place] = size;
        }
        CallerSizes(ordered, self.rank)
    }

    /// Our strides, from those of a tensor with the caller's axes.
    #[inline]
    pub fn strides_from_caller(&self, strides: &[usize]) -> [usize; 5] {
        std::array::from_fn(|axis| strides.get(self.caller_axes[axis]).copied().unwrap_or(0))
    }

    /// With no batch or no channels there is nothing to do, however large the other axes are.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.batch == 0 || self.channels == 0
    }

    /// The elements in one channel of one input of the batch.
    pub fn pixels(&self) -> usize {
        self.axes.iter().map(Axis::inputs).product()
    }

    /// The order of the caller's axes, whatever the order in memory.
    pub fn is_channels_last(&self) -> bool {
        self.caller_axes[4] + 1 == self.rank
    }

    /// The strides by which int64 indices number the input.
    pub fn index_strides(&self) -> [usize; 5] {
        let IndexOrder { whole_tensor, column_major } = self.index_order;
        let [_, depth, height, width, channels] = self.input_sizes();
        let [d, h, w] = if column_major { [1, depth, depth * height] } else { [height * width, width, 1] };
        match (whole_tensor, self.is_channels_last()) {
            (false, _) => [0, d, h, w, 0],
            (true, true) => [self.pixels() * channels, d * channels, h * channels, w * channels, 1],
            (true, false) => [self.pixels() * channels, d, h, w, self.pixels()],
        }
    }

    /// What a step to the next pixel of a plane adds to an int64 index.
    pub fn index_unit(&self) -> usize {
        if self.index_order.whole_tensor && self.is_channels_last() { self.channels } else { 1 }
    }

    /// How many elements int64 indices number.
    pub fn index_count(&self) -> usize {
        self.pixels().saturating_mul(if self.index_order.whole_tensor { self.batch * self.channels } else { 1 })
    }

    /// The taps of the whole kernel, pads included. It saturates.
    pub fn kernel_taps(&self) -> i64 {
        self.axes.iter().fold(1, |taps, axis| taps.saturating_mul(axis.window.kernel))
    }

    /// What a step along each axis adds to a tap's row-major number in the kernel.
    pub fn tap_number_steps(&self) -> [i64; 3] {
        let [_, height, width] = self.axes.map(|axis| axis.window.kernel);
        [height.wrapping_mul(width), width, 1]
    }
}
