//! Runs a kernel over operands that are not long dense rows of its own type: strided ones, short rows and halves.
//!
//! The elements are cut into small boxes. An operand that is not dense over a box is copied into a buffer, once
//! for all the boxes that share that part of it.

use std::ops::Range;

use super::{Kernel, Source};
use crate::element::Element;
use crate::error::Result;
use crate::layout::PerAxis;
use crate::parallel::{self, Execution};
use crate::pool::raw::{View, copy};
use crate::simd::Isa;
use crate::storage::Scratch;
use crate::walk::{Axis, Walk};

/// Three buffers fit the first cache.
const BUFFER_BYTES: usize = 8192;
/// An axis is cut at multiples of this where it can be, so that boxes start on cache lines.
const GRAIN: usize = 16;

/// Cuts `0..count` at multiples of `grain`, and calls `body(worker, share)` for each share. Each worker gets a few,
/// so that one that is held up can be helped.
#[inline]
pub fn in_shares(workers: usize, count: usize, grain: usize, body: impl Fn(usize, Range<usize>) + Sync) {
    if workers == 1 {
        return body(0, 0..count);
    }
    let share = count.div_ceil(4 * workers).next_multiple_of(grain);
    parallel::run(workers, count.div_ceil(share), &|worker, task| {
        body(worker, task * share..count.min((task + 1) * share))
    });
}

pub struct Tiles<'a, T> {
    kernel: Kernel<T>,
    /// `[out, x, y]`.
    views: [View<'a>; 3],
    /// The innermost first.
    axes: PerAxis<Axis<[usize; 3]>>,
    /// A whole box's size along each axis.
    extents: PerAxis,
}

impl<'a, T: Element> Tiles<'a, T> {
    /// `walk` is that of `views`, which have elements.
    pub fn new(kernel: Kernel<T>, views: [View<'a>; 3], walk: &Walk<[usize; 3]>) -> Self {
        let mut axes = PerAxis::from_slice(walk.axes());
        let mut room = BUFFER_BYTES / size_of::<T>();
        // A box also reaches along the axis on which a transposed input is dense, to use its whole cache lines.
        let row = axes[0];
        let crosses =
            |axis: &Axis<[usize; 3]>| (1..3).any(|input| (1..row.strides[input]).contains(&axis.strides[input]));
        let crossing = (1..axes.len()).filter(|&place| crosses(&axes[place]));
        let mut reserved = 1;
        if let Some(place) = crossing.min_by_key(|&place| axes[place].strides.into_iter().filter(|&s| s > 0).min()) {
            axes[1..=place].rotate_right(1);
            reserved = axes[1].size.min(2 * GRAIN);
        }
        let mut extents = PerAxis::new();
        for axis in &axes {
            let most = room / std::mem::replace(&mut reserved, 1);
            let extent = if axis.size <= most || most < GRAIN { axis.size.min(most) } else { most / GRAIN * GRAIN };
            extents.push(extent);
            room /= extent;
        }
        Self { kernel, views, axes, extents }
    }

    /// # Safety
    /// The inputs are readable. The output is writable, does not overlap itself, and is either identical to an input
    /// or apart from it.
    pub unsafe fn run(&self, execution: Execution, nanoseconds: usize) -> Result<()> {
        let count = self.axes.iter().zip(&self.extents).map(|(axis, &extent)| axis.size.div_ceil(extent)).product();
        let workers = parallel::workers(execution, count, nanoseconds);
        let scratch = Scratch::take(workers * 3 * BUFFER_BYTES)?;
        let buffers = View { data: scratch.as_ptr(), dtype: T::DTYPE, sizes: &[], strides: &[] };
        in_shares(workers, count, 1, |worker, share| {
            let mut own = buffers;
            own.data = own.data.wrapping_add(worker * 3 * BUFFER_BYTES);
            // SAFETY: no two shares have a box in common, and no two at once have the same buffers.
            unsafe { self.run_boxes(execution.isa, own, share) }
        });
        Ok(())
    }

    /// # Safety
    /// As for [`Self::run`], and there are three buffers at `buffers` for this call alone.
    unsafe fn run_boxes(&self, isa: Isa, buffers: View, numbers: Range<usize>) {
        let strides = [0, 1, 2].map(|operand| self.axes.iter().map(|axis| axis.strides[operand]).collect::<PerAxis>());
        let inputs = if matches!(self.kernel, Kernel::Unary(_)) { 1..2 } else { 1..3 };
        let (mut sizes, mut packed) = (self.extents.clone(), self.extents.clone());
        // Where the part that each buffer holds begins. Those parts have the sizes of the last box.
        let mut held = [None; 3];
        for mut number in numbers {
            let (mut offsets, mut count) = ([0; 3], 1);
            for (place, (axis, &extent)) in self.axes.iter().zip(&self.extents).enumerate() {
                let boxes = axis.size.div_ceil(extent);
                let first = number % boxes * extent;
                let size = extent.min(axis.size - first);
                if size != sizes[place] {
                    held = [None; 3];
                }
                (sizes[place], packed[place], count, number) = (size, count, count * size, number / boxes);
                offsets = [0, 1, 2].map(|operand| offsets[operand] + first * axis.strides[operand]);
            }
            let part = |operand: usize| {
                let View { data, dtype, .. } = self.views[operand];
                let data = data.wrapping_add(offsets[operand] * dtype.size());
                View { data, dtype, sizes: &sizes, strides: &strides[operand] }
            };
            let buffer = |operand: usize| {
                let data = buffers.data.wrapping_add(operand * BUFFER_BYTES);
                View { data, sizes: &sizes, strides: &packed, ..buffers }
            };
            let is_buffered = [0, 1, 2].map(|operand| {
                let is_dense = |place: usize| sizes[place] == 1 || strides[operand][place] == packed[place];
                self.views[operand].dtype != T::DTYPE || !(0..sizes.len()).all(is_dense)
            });
            let run = |operand: usize| if is_buffered[operand] { buffer(operand) } else { part(operand) }.data.cast();

            // SAFETY: each part lies within its view and fits its buffer, and each run is `count` dense values.
            unsafe {
                for input in inputs.clone() {
                    if is_buffered[input] && held[input].replace(offsets[input]) != Some(offsets[input]) {
                        copy(isa, buffer(input), part(input));
                    }
                }
                match self.kernel {
                    Kernel::Unary(kernel) => kernel(run(0), run(1), count),
                    Kernel::Binary(kernel) => kernel(run(0), Source::Run(run(1)), Source::Run(run(2)), count),
                }
                if is_buffered[0] {
                    copy(isa, part(0), buffer(0));
                }
            }
        }
    }
}
