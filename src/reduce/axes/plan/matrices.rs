//! Which matrices the kernels are to see: their form, and their sizes.

use super::{Access, MOST_OUTPUTS, OUT, STACKED_ELEMENTS, Strides, X, fineness};
use crate::reduce::kernels::matrix::{Form, most_column_terms, row_roundings};
use crate::simd::Isa;
use crate::sys::LINE_BYTES;
use crate::walk::{Axis, Walk};

/// The outputs of a group. With few terms for each, more of them share the cost of a pass.
const OUTPUTS: usize = 1024;
const FEW_TERMS: usize = 16;
/// A block that is read again stays in the second cache, perhaps beside a buffer. Smaller ones spend more on calls than
/// the first cache saves, unless they are copied, or only one of many is read again.
const COPIED_BYTES: usize = 32 << 10;
const SEARCHED_BYTES: usize = 64 << 10;
const REREAD_BYTES: usize = 128 << 10;
const STREAMED_BYTES: usize = 512 << 10;
/// Whole rows that share cache lines are copied together, up to this size in all.
const TRANSPOSED_BYTES: usize = 3 << 20;
/// A pipeline takes whole rows up to the first size, and needs several to keep its stages busy. Threads share a longer row.
const PIPELINED_ROW_BYTES: usize = 640 << 10;
const PIPELINED_BYTES: usize = 2 << 20;
const PIPELINED_ROWS: usize = 8;
/// Shorter runs of terms, or of outputs, are transposed.
const SHORTEST_ROW: usize = 5;
const FEWEST_COLUMNS: usize = 8;
/// A smaller matrix costs more in calls than a copy of several into one does.
const SMALL_MATRIX: usize = 128;
/// The same where it has only some of the terms, which are mapped. Each block then has totals to merge in every pass.
const SMALL_MAPPED_BLOCK: usize = 2048;
/// With fewer, merging the parts of a vector takes longer than filling it saves.
const FEWEST_INTERLEAVED_TERMS: usize = 16;
/// The least that is read in order from each of several rows.
const STREAM_BYTES: usize = 1 << 10;
/// A smaller stack does not pay for its second fold.
const FEWEST_STACKED: usize = 4;
const SMALL_STACK_BYTES: usize = 2 << 10;

/// The merged axes of a reduction, the finest first.
pub struct Axes<'a> {
    pub isa: Isa,
    pub access: Access,
    /// Of a lane, in bytes.
    pub size: usize,
    pub kept: &'a Walk<Strides>,
    pub reduced: &'a Walk<Strides>,
    /// Whether `x` needs a copy anyway.
    pub is_converted: bool,
    /// Whether `out` has a lane for each element of `x`.
    pub writes_lanes: bool,
    pub threads: usize,
}

pub struct Matrices {
    pub form: Form,
    /// Whether those of `x` lie where they are.
    pub is_direct: bool,
    /// The outputs of a group, and the terms of a block.
    pub group: usize,
    pub block: usize,
    /// As in a [`super::Plan`].
    pub batch_strides: Option<[usize; 2]>,
    pub stack_strides: Option<[usize; 2]>,
}

impl Axes<'_> {
    #[inline(always)]
    pub fn matrices(&self) -> Matrices {
        if let Some(stacks) = self.stacks() {
            return stacks;
        }
        let (across, along, terms) = (self.kept.inner(), self.reduced.inner(), self.reduced.count());
        // Columns whose matrices would be small go to a kernel in batches.
        let batch =
            self.kept.axes().get(1).filter(|_| across.strides[X] == 1 && terms == along.size && !self.is_converted);
        let smallest = match batch {
            Some(_) => self.smallest_in_batch(),
            None if self.access == Access::Mapped && terms > along.size => SMALL_MAPPED_BLOCK,
            None => SMALL_MATRIX,
        };
        let is_large = along.size * across.size >= smallest.min(terms * self.kept.count());
        let form = self.form(is_large, batch.is_some());
        let dense = if form == Form::Rows { along } else { across };
        let is_direct = dense.strides[X] == 1 && is_large && !self.is_converted;
        let room = self.room(form, is_direct);
        let ((mut group, block), mut batch_strides) = (self.sizes(form, is_direct, room), None);
        if let Some(batch) = batch.filter(|_| is_direct && form != Form::Rows && (group, block) == (across.size, terms))
        {
            let count = (room / block).min(self.most_columns()) / group;
            if count > 1 {
                (group, batch_strides) = (group * count.min(batch.size), Some([X, OUT].map(|of| batch.strides[of])));
            }
        }
        Matrices { form, is_direct, group, block, batch_strides, stack_strides: None }
    }

    fn lanes(&self) -> usize {
        self.isa.vector_bytes() / self.size
    }

    fn most_columns(&self) -> usize {
        match self.access {
            _ if self.reduced.count() >= FEW_TERMS => OUTPUTS,
            // Its totals are not read again, so the first cache need not hold them.
            Access::Folded => MOST_OUTPUTS * size_of::<f32>() / self.size,
            _ => 2 * OUTPUTS,
        }
    }

    fn is_across_finer(&self, than: &Axis<Strides>) -> bool {
        self.kept.count() > 1 && fineness(&self.kept.inner()) < fineness(than)
    }

    /// As [`SMALL_MATRIX`]. Each pass pays for each matrix, but least where its rows are whole vectors.
    fn smallest_in_batch(&self) -> usize {
        match self.access {
            _ if self.kept.inner().size.is_multiple_of(self.lanes()) => 16,
            Access::Folded => 16,
            Access::FoldedTwice | Access::Searched => 40,
            Access::Mapped | Access::WholeRows => 80,
        }
    }

    #[inline(always)]
    fn form(&self, is_large: bool, is_batch: bool) -> Form {
        let (across, along, access) = (self.kept.inner(), self.reduced.inner(), self.access);
        let is_packed = access < Access::Mapped && across.strides[X] == along.size && along.size > 1;
        let shortest_mapped = if access == Access::Mapped { (2 * self.lanes()).min(LINE_BYTES / self.size) } else { 0 };
        let has_rows = along.strides[X] == 1 && (along.size >= SHORTEST_ROW.max(shortest_mapped) || is_packed);
        let is_wide = across.size >= FEWEST_COLUMNS;
        let masks_loads = self.isa.narrowest_masked_lane() <= self.size;
        let has_columns = across.strides[X] == 1 && (is_wide || is_batch && is_large && masks_loads);
        let is_interleaved = self.isa.interleaves()
            && across.strides[X] == 1
            && along.strides[X] == across.size
            && (2..=self.lanes()).contains(&across.size);
        let is_tall = along.size >= if is_batch { FEWEST_INTERLEAVED_TERMS } else { SMALL_MATRIX };
        match access {
            Access::WholeRows => Form::Rows,
            _ if is_interleaved && is_large && is_tall => Form::Interleaved,
            _ if has_rows || self.kept.count() < FEWEST_COLUMNS => Form::Rows,
            _ if has_columns || self.reduced.count() < 4 * SHORTEST_ROW => Form::Columns,
            _ if is_wide && self.is_across_finer(&along) => Form::Columns,
            _ => Form::Rows,
        }
    }

    /// The elements of a block.
    #[inline(always)]
    fn room(&self, form: Form, is_direct: bool) -> usize {
        let row_bytes = if form == Form::Rows { self.reduced.count().saturating_mul(self.size) } else { 0 };
        let bytes = match self.access {
            _ if !is_direct => COPIED_BYTES,
            Access::Searched if row_bytes > STREAMED_BYTES => SEARCHED_BYTES,
            // Such a row is searched by segments.
            Access::Searched if row_bytes > REREAD_BYTES => STREAMED_BYTES,
            Access::Folded => STREAMED_BYTES,
            _ => REREAD_BYTES,
        };
        bytes / self.size
    }

    /// The outputs and the terms of one matrix.
    #[inline(always)]
    fn sizes(&self, form: Form, is_direct: bool, room: usize) -> (usize, usize) {
        let (across, along, terms, size) = (self.kept.inner(), self.reduced.inner(), self.reduced.count(), self.size);
        let (most_outputs, most_terms) = if is_direct { (across.size, along.size) } else { (self.kept.count(), terms) };
        let is_pipelined = is_direct && self.writes_lanes && self.access == Access::Mapped && self.isa.interleaves();
        match form {
            Form::Rows if is_pipelined && terms == along.size && terms <= PIPELINED_ROW_BYTES / size => {
                let wanted = if along.strides[OUT] == 1 { self.kept.count() / self.threads } else { 1 };
                let fewest = wanted.min(PIPELINED_BYTES / size / terms).clamp(1, PIPELINED_ROWS);
                ((room / terms).clamp(fewest, OUTPUTS).min(most_outputs), terms)
            }
            Form::Rows => {
                // Outputs that share cache lines are copied together.
                let together = if self.is_across_finer(&along) { across.size.min(LINE_BYTES / size) } else { 1 };
                let block = if self.access == Access::WholeRows { terms } else { most_terms.min(room / together) };
                let fewest = if together > 1 { (TRANSPOSED_BYTES / size / block).clamp(1, together) } else { 1 };
                ((room / block).clamp(fewest, OUTPUTS).min(most_outputs), block)
            }
            Form::Columns => {
                let block = most_terms.min(most_column_terms(most_outputs.min(MOST_OUTPUTS) * size, 0));
                let fewest = match self.access {
                    // A fused chain is slower on parts of rows, and must get the same plan for the same bits.
                    Access::Folded if is_direct && most_outputs <= self.most_columns() => most_outputs,
                    _ if self.is_across_finer(&along) => STREAM_BYTES / size,
                    _ => 1,
                };
                let group = (room / block).clamp(fewest, self.most_columns()).min(most_outputs);
                (group, block.min(2 * room / group))
            }
            Form::Interleaved => (across.size, most_terms.min(room / across.size)),
        }
    }

    /// If it pays to make each block a stack. That is where a kept axis lies between two reduced ones, or where rows with
    /// gaps between them are reduced together.
    #[inline(always)]
    fn stacks(&self) -> Option<Matrices> {
        let (&[along, down, ..], across, size) = (self.reduced.axes(), self.kept.inner(), self.size) else {
            return None;
        };
        if self.is_converted
            || self.access > Access::FoldedTwice
            || along.strides[X] != 1
            || along.size > STACKED_ELEMENTS
        {
            return None;
        }
        let is_between = across.strides[X] == along.size && down.strides[X] >= across.size * along.size;
        let outputs = if is_between { across.size.min(STACKED_ELEMENTS / along.size) } else { 1 };
        let (bytes, vectors) = (outputs * along.size * size, along.size.div_ceil(self.lanes()));
        let height = down.size.min(most_column_terms(bytes, row_roundings(vectors, true))).min(REREAD_BYTES / bytes);
        let is_whole = is_between && outputs == across.size && height * along.size == self.reduced.count();
        let batch = self.kept.axes().get(1).filter(|_| is_whole);
        let count =
            batch.map_or(1, |batch| batch.size.min((STACKED_ELEMENTS * size).min(REREAD_BYTES / height) / bytes));

        let is_small =
            height < down.size.clamp(FEWEST_STACKED, 4 * FEWEST_STACKED) || count * height * bytes < SMALL_STACK_BYTES;
        // One at a time, large matrices of long rows waste less than a second fold does.
        let are_large = is_between && across.size * along.size >= COPIED_BYTES / size && along.size >= 8 * height;
        let shares_lines = !is_between && bytes < LINE_BYTES && self.is_across_finer(&down);
        (!is_small && !are_large && !shares_lines).then_some(Matrices {
            form: Form::Rows,
            is_direct: false,
            group: count * outputs,
            block: height * along.size,
            batch_strides: None,
            stack_strides: Some([down.strides[X], batch.map_or(0, |batch| batch.strides[X])]),
        })
    }
}
