//! Each window adds its value to its winner, which costs the same however much the windows overlap.
//!
//! Only the adding is scalar. Vector loops first work out where each value goes.

use super::landing::{Landing, with_landing};
use crate::element::Dtype;
use crate::pool::memory::{Block, CHANNELS, WIDTH, Workspace, room_for, tap_steps, volume};
use crate::pool::select::NO_TAP;
use crate::pool::shape::Axes;
use crate::simd::{Kernel, Lane, Simd, Vector, dispatch};

/// The outputs of a tile, and the block that they land in. What falls outside it is dropped. All blocks are dense.
#[derive(Clone, Copy)]
pub struct Scatter<'a> {
    pub landing: Landing,
    /// The windows from `totals` to `values`.
    pub axes: &'a Axes,
    pub values: &'a Block,
    /// Checked uint8 tap numbers, or codes that are offsets in the totals from each window's first tap.
    pub winners: &'a Block,
    pub totals: &'a Block,
    /// Int32 or int64: wide enough for the offset of any real tap, and as wide as the codes.
    pub offset: Dtype,
}

/// Rows are located until this many outputs wait, and then landed while their offsets are still in cache.
const CHUNK: usize = 2048;

/// The sizes of the origins of a row, and of the offsets that wait. Each has room for a vector to overrun.
fn list_sizes(outputs: [usize; 5]) -> [[usize; 5]; 2] {
    let row = outputs[WIDTH] * outputs[CHANNELS] + 16;
    [row, row + CHUNK.min(volume(outputs))].map(|count| [1, 1, 1, 1, count])
}

impl Scatter<'_> {
    pub fn scratch(offset: Dtype, outputs: [usize; 5]) -> usize {
        list_sizes(outputs).into_iter().map(|sizes| room_for(offset, sizes)).fold(0, usize::saturating_add)
    }

    pub fn run(self, mut workspace: Workspace) {
        assert!(self.winners.sizes() == self.values.sizes() && self.values.dtype() == self.totals.dtype());
        let [row, offsets] = list_sizes(self.values.sizes()).map(|sizes| workspace.block(self.offset, sizes));
        dispatch(workspace.isa, Locate { scatter: self, row, offsets });
    }

    /// Lands the values from number `first` on.
    #[inline(never)]
    fn land<O: Offset>(&self, first: usize, offsets: &[O]) {
        // SAFETY: the blocks have one type. The totals are this task's, and nothing writes the values.
        unsafe {
            with_landing!(self.landing, self.totals.dtype(), land => {
                land_all(self.totals.elements(), &self.values.shared_elements()[first..][..offsets.len()], offsets, land)
            })
        }
    }
}

/// An offset in the totals, which wraps.
trait Offset: Lane {
    fn index(self) -> usize;
    fn times(self, other: Self) -> Self;
}

macro_rules! offsets {
    ($($signed:ty, $unsigned:ty;)+) => {$(
        impl Offset for $signed {
            #[inline(always)]
            fn index(self) -> usize {
                self as $unsigned as usize
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
        }
    )+};
}

offsets! { i32, u32; i64, u64; }

#[inline(never)]
fn land_all<T: Copy, O: Offset>(slots: &mut [T], values: &[T], offsets: &[O], land: impl Fn(&mut T, T)) {
    let mut put = |(offset, value): (O, &T)| {
        if let Some(slot) = slots.get_mut(offset.index()) {
            land(slot, *value);
        }
    };
    // A batch of offsets is read before any value lands, so that no load of one waits behind a store.
    let ((value_batches, last_values), (offset_batches, last_offsets)) =
        (values.as_chunks::<8>(), offsets.as_chunks::<8>());
    for (values, &offsets) in value_batches.iter().zip(offset_batches) {
        offsets.into_iter().zip(values).for_each(&mut put);
    }
    last_offsets.iter().copied().zip(last_values).for_each(put);
}

/// Works out each winner's place in the totals, and has them landed.
struct Locate<'a> {
    scatter: Scatter<'a>,
    row: Block,
    offsets: Block,
}

impl Kernel for Locate<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        if self.scatter.offset == Dtype::Int32 { self.run_as::<S, i32>(simd) } else { self.run_as::<S, i64>(simd) }
    }
}

impl Locate<'_> {
    #[inline(always)]
    fn run_as<S: Simd, O: Offset>(self, simd: S) {
        let Scatter { axes, values, totals, .. } = self.scatter;
        let ([.., width, channels], strides, lanes) = (values.sizes(), totals.strides(), Vector::<S, O>::LANES);
        // SAFETY: both blocks are this task's scratch, of this type.
        let (row, offsets) = unsafe { (self.row.elements::<O>(), self.offsets.elements::<O>()) };
        self.write_row_origins(row);
        let (row, count) = (&row[..(width * channels).next_multiple_of(lanes)], volume(values.sizes()));
        let origin =
            |pooled: usize, output: usize| axes[pooled].origin(output).wrapping_mul(strides[pooled + 1] as i64);
        let (mut landed, mut waiting) = (0, 0);
        values.for_each_row(
            #[inline(always)]
            |[plane, depth, height, ..]| {
                let shift =
                    ((plane * strides[0]) as i64).wrapping_add(origin(0, depth)).wrapping_add(origin(1, height));
                let shift = Vector::splat(simd, O::from_raw(shift));
                for (origins, slots) in row.chunks_exact(lanes).zip(offsets[waiting..].chunks_exact_mut(lanes)) {
                    (Vector::from_slice(simd, origins) + shift).to_slice(slots);
                }
                waiting += width * channels;
                if waiting >= CHUNK || landed + waiting == count {
                    self.add_winners(landed, &mut offsets[..waiting]);
                    self.scatter.land(landed, &offsets[..waiting]);
                    (landed, waiting) = (landed + waiting, 0);
                }
            },
        );
    }

    /// The offset of the first tap of each window in a row, from the start of that row.
    #[inline(always)]
    fn write_row_origins<O: Offset>(&self, row: &mut [O]) {
        let (axis, [.., width, channels]) = (&self.scatter.axes[2], self.scatter.values.sizes());
        if channels == 1 && axis.adaptive.is_none() {
            let (mut next, step) = (O::from_raw(axis.origin(0)), O::from_raw(axis.window.stride));
            for slot in &mut row[..width] {
                (*slot, next) = (next, next.plus(step));
            }
            return;
        }
        for (pixel, slots) in row.chunks_exact_mut(channels).take(width).enumerate() {
            let mut next = O::from_raw(axis.origin(pixel).wrapping_mul(channels as i64));
            for slot in slots {
                (*slot, next) = (next, next.plus(O::from_raw(1)));
            }
        }
    }

    /// Moves the offsets of the outputs from number `first` on, from their windows' first taps to their winners.
    #[inline(always)]
    fn add_winners<O: Offset>(&self, first: usize, offsets: &mut [O]) {
        let Scatter { axes, winners, totals, .. } = self.scatter;
        if winners.dtype() != Dtype::Uint8 {
            // SAFETY: codes are as wide as offsets, and nothing writes them now.
            for (offset, &code) in offsets.iter_mut().zip(unsafe { &winners.shared_elements::<O>()[first..] }) {
                *offset = offset.plus(code);
            }
            return;
        }
        // A tap is so many steps along the width, corrected for each row and each plane of the kernel before it.
        let ([_, height, width], [d, h, w]) = (axes.map(|axis| axis.window.kernel), tap_steps(axes, totals.strides()));
        let [a_tap, a_row, a_plane] =
            [w, h.wrapping_sub(width.wrapping_mul(w)), d.wrapping_sub(height.wrapping_mul(h))].map(O::from_raw);
        let [over_row, over_plane] = [width, height * width].map(|taps| (1_u32 << 16).div_ceil(taps as u32));
        let count = |tap: u8, reciprocal: u32| O::from_raw(((u32::from(tap) * reciprocal) >> 16).into());
        // SAFETY: nothing writes the indices.
        for (offset, &tap) in offsets.iter_mut().zip(unsafe { &winners.shared_elements::<u8>()[first..] }) {
            let along = O::from_raw(tap.into()).times(a_tap).plus(count(tap, over_row).times(a_row));
            let place = offset.plus(along).plus(count(tap, over_plane).times(a_plane));
            *offset = if tap == NO_TAP { O::from_raw(-1) } else { place };
        }
    }
}
