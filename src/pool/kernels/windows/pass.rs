//! What every window kernel starts from: an accumulator on the tile's buffers, their strides, and its rows.

use std::mem::MaybeUninit;
use std::ops::Deref;
use std::sync::OnceLock;

use super::entry::{Entry, Layout, Memo, Slot, Types, keep};
use super::spans::{Span, write_spans};
use crate::pool::kernels::Windows;
use crate::reduce::kernels::{Accumulator, Bits, Division, First, Masked, Offset, Partial, Partials, Reducer, Whole};
use crate::simd::{Lane, Mask, Simd, Vector};

/// A kernel may read the input at any index within the windows' inputs, and write the output at any within their
/// outputs. None of the sizes is 0, and the channels of a pixel lie side by side.
pub struct Pass<'a, S: Simd, R: Reducer> {
    pub accumulator: Accumulator<S, R>,
    pub windows: &'a Windows,
    pub layout: Layout,
    pub divides_by_counts: bool,
    pub prefetches: bool,
    /// Copies of those in `windows`, which the compiler knows that no store changes.
    pub first_index: i64,
    pub index_steps: [i64; 3],
    workspace: &'a mut [u8],
    memo: Option<&'a Memo>,
}

/// A row of inputs and its row of outputs, in a pass that pools only the width.
pub struct Line {
    pub input: Offset,
    pub output: Offset,
    /// The factor of an average's divisor for depth and height.
    pub count: f64,
}

impl<S: Simd, R: Reducer> Deref for Pass<'_, S, R> {
    type Target = Layout;

    #[inline(always)]
    fn deref(&self) -> &Layout {
        &self.layout
    }
}

impl<'a, S: Simd, R: Reducer> Pass<'a, S, R> {
    pub const LANES: usize = Accumulator::<S, R>::LANES;
    pub const TYPES: Types = ([size_of::<R::Input>(), R::Lane::BYTES], R::INPUT_INDICES, R::FINDS_INDEX);
    /// Whether one instruction loads some lanes of the input, and one those of its indices.
    pub const HAS_MASKED_LOADS: bool = S::NARROWEST_MASKED_LANE <= if R::MATCHES { 1 } else { size_of::<R::Input>() };

    /// Whether that is as quick as loading all. AVX2's takes ten times as long on the first Zen.
    pub const HAS_QUICK_MASKS: bool = Self::HAS_MASKED_LOADS && S::NARROWEST_MASKED_LANE == 1;

    /// # Safety
    /// `entry` was made for this reducer's [`Self::TYPES`].
    #[inline(always)]
    pub unsafe fn new(simd: S, entry: &'a mut Entry) -> Self {
        let Entry { layout, memory, settings, windows, memo, .. } = *entry;
        let Windows { first_index, index_steps, .. } = *windows;
        let key_constants = R::key_constants(layout.accumulation.input, layout.extremum);
        Pass {
            accumulator: Accumulator::new(simd, memory, key_constants, &settings.epilogue),
            windows,
            layout: *layout,
            first_index,
            index_steps,
            prefetches: settings.prefetches,
            divides_by_counts: R::IS_SUM && !R::MATCHES && settings.divides_by_counts,
            workspace: entry.workspace,
            memo,
        }
    }

    /// One of the kernel's four tables, by its `number`. `write` fills the start of room for the `most` entries, and
    /// returns that part.
    #[inline(always)]
    pub fn table<T: Copy + Send + Sync + 'static>(
        &mut self,
        number: usize,
        most: usize,
        write: impl FnOnce(&mut [MaybeUninit<T>]) -> &[T],
    ) -> &'a [T] {
        let slot = self.slot(number);
        if let Some(table) = slot.and_then(OnceLock::get).and_then(|table| table.downcast_ref::<Vec<T>>()) {
            return table;
        }
        let table = write(self.room(most));
        if let Some(slot) = slot {
            keep(slot, table);
        }
        table
    }

    /// Where that table is kept, if the step has a memo.
    #[inline(always)]
    pub fn slot(&self, number: usize) -> Option<&'a Slot> {
        self.memo.map(|memo| &memo.tables[number])
    }

    /// The table of an axis, which has that axis's number.
    #[inline(always)]
    pub fn spans(&mut self, axis: usize) -> &'a [Span] {
        self.first_spans(axis, self.windows.axes[axis].outputs())
    }

    /// Its first so many entries. A pass that divides by counts needs them all.
    #[inline(always)]
    pub fn first_spans(&mut self, axis: usize, count: usize) -> &'a [Span] {
        let (windows, with_counts) = (self.windows, self.divides_by_counts);
        self.table(axis, count, inlined!(|room| write_spans(windows, axis, with_counts, room)))
    }

    /// Memory for so many `T`s from the workspace.
    #[inline(always)]
    pub fn room<T>(&mut self, count: usize) -> &'a mut [MaybeUninit<T>] {
        let skipped = self.workspace.as_ptr().align_offset(align_of::<T>());
        let bytes = self.workspace.split_off_mut(..skipped + count * size_of::<T>()).expect("the plan has made room");
        // SAFETY: the bytes are aligned and enough, and any are valid for `MaybeUninit`.
        unsafe { std::slice::from_raw_parts_mut(bytes.as_mut_ptr().add(skipped).cast(), count) }
    }

    /// What [`Self::for_each_line`] needs. If the pass divides by counts, it takes the tables of depth and height.
    #[inline(always)]
    pub fn line_counts(&mut self) -> Option<[&'a [Span]; 2]> {
        if self.divides_by_counts { Some([self.spans(0), self.spans(1)]) } else { None }
    }

    #[inline(always)]
    pub fn for_each_line(&self, counts: Option<[&[Span]; 2]>, mut visit: impl FnMut(Line)) {
        for plane in 0..self.planes {
            for z in 0..self.windows.axes[0].outputs() {
                let (mut input, mut output) =
                    (self.input[0] * plane + self.input[1] * z, self.output[0] * plane + self.output[1] * z);
                for y in 0..self.windows.axes[1].outputs() {
                    visit(Line {
                        input: input.opaque(),
                        output: output.opaque(),
                        count: counts.map_or(1.0, |[depths, heights]| depths[z].count * heights[y].count),
                    });
                    (input, output) = (input + self.input[2], output + self.output[2]);
                }
            }
        }
    }

    /// Whether the input has a whole vector at `at`, though perhaps of other rows.
    #[inline(always)]
    pub fn has_vector_at(&self, at: Offset) -> bool {
        at.value < self.dense_inputs.saturating_sub(Self::LANES - 1)
    }

    /// Reads a whole vector. The lanes that `mask` leaves out become the identity.
    ///
    /// # Safety
    /// The input [has a vector](Self::has_vector_at) at `at`.
    #[inline(always)]
    pub unsafe fn read_blended(&self, mask: Mask<S, Bits<R>>, at: Offset) -> Partials<S, R> {
        // SAFETY: the caller says so.
        let read = unsafe { self.accumulator.read(Whole, at) };
        let blended = Partial::select(mask, read, self.accumulator.identity());
        // It does not matter which index a value of 0 has.
        if const { R::MATCHES } { Partial { index: read.index, ..blended } } else { blended }
    }

    /// Reads the lanes from `first` up to `end`. The others are the identity.
    ///
    /// # Safety
    /// Those lanes of the input can be read at `at`.
    #[inline(always)]
    pub unsafe fn read_between(&self, [first, end]: [usize; 2], at: Offset) -> Partials<S, R> {
        let (accumulator, mask) = (&self.accumulator, Mask::between(self.accumulator.simd, first, end));
        // SAFETY: each way touches only those lanes, or others of the input.
        unsafe {
            if const { Self::HAS_QUICK_MASKS } {
                accumulator.read(Masked { mask }, at)
            } else if self.has_vector_at(at) {
                self.read_blended(mask, at)
            } else if end == first + Self::LANES {
                accumulator.read(Whole, at)
            } else if end <= first {
                accumulator.identity()
            } else if const { Self::HAS_MASKED_LOADS } {
                accumulator.read(Masked { mask }, at)
            } else {
                let read = accumulator.read(First(end - first), at + first).permute(self.shift(-(first as isize)));
                Partial::select(mask, read, accumulator.identity())
            }
        }
    }

    /// As [`Layout::tap_step`].
    #[inline(always)]
    pub fn tap_step(&self, axis: usize) -> (Offset, i64) {
        self.layout.tap_step(self.windows, axis)
    }

    /// The accumulator for windows that are divided by `count`, if the pass divides by counts.
    #[inline(always)]
    pub fn dividing_by(&self, count: f64) -> Accumulator<S, R> {
        let accumulator = self.accumulator;
        if self.divides_by_counts {
            accumulator.with_division(Division::by(accumulator.simd, count))
        } else {
            accumulator
        }
    }

    /// As [`Self::dividing_by`], with a further factor for each lane.
    #[inline(always)]
    pub fn dividing_lanes_by(&self, counts: Vector<S, R::Lane>, factor: f64) -> Accumulator<S, R> {
        if const { !R::IS_SUM } || !self.divides_by_counts {
            return self.accumulator;
        }
        let divisor = counts * Vector::splat(counts.simd, R::Lane::from_f64(factor));
        self.accumulator.with_division(Division::by_lanes(divisor))
    }

    /// The lanes from `first` up to `end`, which may lie on either side of the vector.
    #[inline(always)]
    pub fn lanes_between(&self, first: isize, end: isize) -> Mask<S, Bits<R>> {
        let clip = |lane: isize| lane.clamp(0, Self::LANES as isize) as usize;
        Mask::between(self.accumulator.simd, clip(first), clip(end))
    }

    /// The permutation in which pixel `i` of a vector takes pixel `i * stride`, for so many narrow `pixels`.
    #[inline(always)]
    pub fn every_nth_pixel(&self, stride: usize, pixels: usize) -> Vector<S, u8> {
        let mut sources = self.shift(0).cast::<Bits<R>>();
        for first in (1..pixels).map(|pixel| (pixel * self.channels) as isize) {
            sources =
                self.lanes_between(first, isize::MAX).select(self.shift(first * (stride as isize - 1)).cast(), sources);
        }
        sources.cast()
    }

    /// The permutation in which each lane takes the one that is `distance` further on. It wraps around the vector.
    #[inline(always)]
    pub fn shift(&self, distance: isize) -> Vector<S, u8> {
        let simd = self.accumulator.simd;
        let sources = Vector::byte_positions(simd) + Vector::splat(simd, (distance * R::Lane::BYTES as isize) as u8);
        sources & Vector::splat(simd, S::BYTES as u8 - 1)
    }
}
