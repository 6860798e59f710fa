//! How a reduction along axes is cut up: the outputs into groups, and each output's terms into blocks. A kernel sees one
//! block of one group at a time, as a matrix. Nothing here depends on the thread count, so neither do the bits.

use std::fmt;

use crate::element::Dtype;
use crate::error::Result;
use crate::layout::{PerAxis, sort_few};
use crate::reduce::kernels::matrix::{Form, MOST_INTERLEAVED_VECTORS, most_column_terms};
use crate::simd::{Isa, MAX_VECTOR_BYTES};
use crate::sys::Caches;
use crate::walk::{Axis, Blocks, Walk};

/// The operands that a plan has strides for. The last two are the weight and the bias, or the first of them the indices.
pub const X: usize = 0;
pub const OUT: usize = 1;
pub const EXTRA: [usize; 2] = [2, 3];
/// Not memory: it numbers an output's terms in the order in which they are visited.
pub const POSITION: usize = 4;
pub type Strides = [usize; 5];

/// The outputs of a group. One fold of a few rows keeps so little for each that it can take more.
const OUTPUTS: usize = 1024;
pub const MOST_OUTPUTS: usize = 2048;
const FEW_ROWS: usize = 16;
/// A block that is read again stays in the second cache, perhaps beside a buffer. Smaller ones spend more on calls than
/// the first cache saves, unless they are copied, or only one of many is read again.
const COPIED_BYTES: usize = 32 << 10;
const SEARCHED_BYTES: usize = 64 << 10;
const REREAD_BYTES: usize = 128 << 10;
const STREAMED_BYTES: usize = 512 << 10;
/// Whole rows that share cache lines are copied together, up to this size in all.
const TRANSPOSED_BYTES: usize = 1 << 20;
/// Shorter runs of terms, or of outputs, are transposed.
const SHORTEST_ROW: usize = 5;
const FEWEST_COLUMNS: usize = 8;
/// A smaller matrix costs more in calls than a copy of several into one does.
const SMALL_MATRIX: usize = 128;
const SMALL_BATCHED_MATRIX: usize = 80;
/// With fewer, merging the parts of a vector takes longer than filling it saves.
const FEWEST_INTERLEAVED_TERMS: usize = 32;
/// The least that is read in order from each of several rows.
const STREAM_BYTES: usize = 1 << 10;
/// Few groups are cut into about so many chunks in all, for threads to share.
const TASKS: usize = 256;
const LEAST_CHUNK: usize = 32 << 10;
const MOST_CHUNK_OUTPUTS: usize = 64 << 10;

/// What usually happens to each block.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Access {
    Folded,
    FoldedTwice,
    /// Only those that hold a winner are folded again, so short ones save time.
    Searched,
    /// It goes through a buffer.
    Mapped,
    /// Each output's terms are one row of one block.
    WholeRows,
}

#[derive(Clone, Copy)]
pub struct Request {
    /// A bit for each axis that is reduced.
    pub reduced: u32,
    /// Float32, float64 or int64.
    pub lanes: Dtype,
    pub access: Access,
    /// Whether the terms are visited in row-major order, and not in that of memory.
    pub keeps_order: bool,
}

pub struct Plan {
    pub isa: Isa,
    pub access: Access,
    pub form: Form,
    pub groups: Blocks,
    pub blocks: Blocks,
    pub group_count: usize,
    pub block_count: usize,
    /// The blocks in a chunk. Each chunk has totals of its own, which are then merged in order.
    pub chunk: usize,
    pub chunk_count: usize,
    /// The outputs of the largest group, and those that a kernel's last vector may reach past them.
    pub width: usize,
    /// Of one output.
    pub terms: usize,
    pub outputs: usize,
    /// For `X` and for `OUT`, if each block is a matrix where it lies.
    pub matrix_strides: [Option<usize>; 2],
    /// For the same two, if a group is a batch of matrices.
    pub batch_strides: Option<[usize; 2]>,
    pub is_reordered: bool,
    /// Whether the second cache holds the elements of a group, and of the next.
    pub is_group_cached: bool,
    /// Whether what one pass makes waits for the next in a buffer, and not in `out`.
    pub keeps_in_buffer: bool,
}

impl Plan {
    /// It is too large to return cheaply, so [`Self::cut`] fills this in.
    #[inline(always)]
    pub fn empty(isa: Isa) -> Plan {
        let (form, groups, blocks) = (Form::Rows, Blocks::default(), Blocks::default());
        let (group_count, block_count, chunk, chunk_count, width, terms, outputs) = Default::default();
        let (matrix_strides, batch_strides, is_reordered, is_group_cached, keeps_in_buffer) = Default::default();
        Plan {
            isa,
            access: Access::Folded,
            form,
            groups,
            blocks,
            group_count,
            block_count,
            chunk,
            chunk_count,
            width,
            terms,
            outputs,
            matrix_strides,
            batch_strides,
            is_reordered,
            is_group_cached,
            keeps_in_buffer,
        }
    }

    /// The `axes` are those of `x`, the last first, and it has elements. The flags say whether `x` needs a copy anyway,
    /// and whether `out` does.
    pub fn cut(&mut self, request: &Request, axes: &[Axis<Strides>], are_converted: [bool; 2]) -> Result<()> {
        let is_reduced = |place: usize| request.reduced >> (axes.len() - 1 - place) & 1 == 1;
        let (mut kept, mut reduced) = (PerAxis::new(), PerAxis::new());
        for (place, &axis) in axes.iter().enumerate().filter(|(_, axis)| axis.size > 1) {
            if is_reduced(place) { reduced.push(axis) } else { kept.push(axis) }
        }
        // An axis that only repeats goes last.
        let fineness = |axis: &Axis<Strides>| axis.strides[X].wrapping_sub(1);
        let is_reordered = !request.keeps_order && !reduced.is_sorted_by_key(fineness);
        if is_reordered {
            sort_few(&mut reduced, fineness);
        }
        sort_few(&mut kept, fineness);
        let mut terms = 1;
        for axis in &mut reduced {
            (axis.strides[POSITION], terms) = (terms, terms * axis.size);
        }
        let kept = &Walk::of_axes(&kept);
        let reduced = &Walk::of_axes(&reduced);
        let (outputs, across, along) = (kept.count(), kept.inner(), reduced.inner());

        let (size, access) = (request.lanes.size(), request.access);
        let lanes = self.isa.vector_bytes() / size;
        let is_packed = access < Access::Mapped && across.strides[X] == along.size && along.size > 1;
        let has_rows = along.strides[X] == 1
            && (along.size >= SHORTEST_ROW.max(if access == Access::Mapped { lanes } else { 0 }) || is_packed);
        // Columns whose matrices would be small go to a kernel in batches.
        let batch = kept.axes().get(1).filter(|_| across.strides[X] == 1 && terms == along.size && !are_converted[X]);
        let smallest = match batch {
            Some(_) if access == Access::Folded => SMALL_BATCHED_MATRIX / 2,
            Some(_) => SMALL_BATCHED_MATRIX,
            None => SMALL_MATRIX,
        };
        let is_large = along.size * across.size >= smallest.min(terms * outputs);
        let masks_loads = self.isa.narrowest_masked_lane() <= size;
        let has_columns =
            across.strides[X] == 1 && (across.size >= FEWEST_COLUMNS || batch.is_some() && is_large && masks_loads);
        let is_across_finer = outputs > 1 && fineness(&across) < fineness(&along);
        let is_interleaved = self.isa != Isa::PORTABLE
            && across.strides[X] == 1
            && along.strides[X] == across.size
            && (2..=lanes).contains(&across.size);
        let form = match access {
            Access::WholeRows => Form::Rows,
            _ if is_interleaved
                && is_large
                && along.size >= if batch.is_some() { FEWEST_INTERLEAVED_TERMS } else { SMALL_MATRIX } =>
            {
                Form::Interleaved
            }
            _ if has_rows || outputs < FEWEST_COLUMNS => Form::Rows,
            _ if has_columns || terms < 4 * SHORTEST_ROW || is_across_finer && across.size >= FEWEST_COLUMNS => {
                Form::Columns
            }
            _ => Form::Rows,
        };
        let (dense, outer) = if form == Form::Rows { (along, across) } else { (across, along) };
        let is_direct = dense.strides[X] == 1 && is_large && !are_converted[X];

        let room = match access {
            _ if !is_direct => COPIED_BYTES,
            Access::Searched if form == Form::Rows && terms > STREAMED_BYTES / size => SEARCHED_BYTES,
            // Such a row is searched by segments.
            Access::Searched if form == Form::Rows && terms > REREAD_BYTES / size => STREAMED_BYTES,
            Access::Folded => STREAMED_BYTES,
            _ => REREAD_BYTES,
        } / size;
        let (most_outputs, most_terms) = if is_direct { (across.size, along.size) } else { (outputs, terms) };
        let (mut group, block) = match form {
            Form::Rows => {
                // Outputs that share cache lines are copied together.
                let together = if is_across_finer { across.size.min(64 / size) } else { 1 };
                let longest = room / together;
                let block = if access == Access::WholeRows { terms } else { most_terms.min(longest) };
                let fewest = (TRANSPOSED_BYTES / size / block).clamp(1, together);
                ((room / block).clamp(fewest, OUTPUTS).min(most_outputs), block)
            }
            Form::Columns => {
                let block = most_terms.min(most_column_terms(most_outputs * size));
                let least = if is_across_finer { STREAM_BYTES / size } else { 1 };
                let most = if access == Access::Folded && terms < FEW_ROWS { MOST_OUTPUTS } else { OUTPUTS };
                let group = (room / block).clamp(least, most).min(most_outputs);
                (group, block.min(2 * room / group))
            }
            Form::Interleaved => {
                (across.size, most_terms.min(room / across.size).min(MOST_INTERLEAVED_VECTORS * (lanes / across.size)))
            }
        };
        let is_out_direct = !are_converted[OUT]
            && group <= across.size
            && block <= along.size
            && dense.strides[OUT] == 1
            && (form != Form::Interleaved || outer.strides[OUT] == across.size);
        if let Some(batch) = batch.filter(|_| is_direct && form != Form::Rows && (group, block) == (across.size, terms))
        {
            let count = (room / block).min(OUTPUTS) / group;
            if count > 1 {
                (group, self.batch_strides) =
                    (group * count.min(batch.size), Some([X, OUT].map(|of| batch.strides[of])));
            }
        }
        self.groups.cut_in_order(kept, group)?;
        self.blocks.cut_in_order(reduced, block)?;
        (self.group_count, self.block_count) = (self.groups.count(), self.blocks.count());
        (self.chunk, self.chunk_count) = (self.block_count, 1);
        if self.block_count > 1 {
            let most = (TASKS / self.group_count)
                .min(MOST_CHUNK_OUTPUTS / group)
                .min(terms.saturating_mul(group) / LEAST_CHUNK);
            self.chunk = self.block_count.div_ceil(most.max(1));
            self.chunk_count = self.block_count.div_ceil(self.chunk);
        }
        self.matrix_strides = [is_direct.then_some(outer.strides[X]), is_out_direct.then_some(outer.strides[OUT])];
        let slack = if self.batch_strides.is_some() { lanes } else { 0 };
        (self.form, self.terms, self.outputs, self.width) =
            (form, terms, outputs, (group + slack).next_multiple_of(MAX_VECTOR_BYTES / 4));
        // In place, each short run would wait for the part of a vector that ends the one before.
        let is_one_run = form != Form::Rows && outer.strides[OUT] == dense.size;
        let is_ragged = dense.size % lanes != 0 && dense.size < 16 * lanes && !is_one_run;
        self.keeps_in_buffer = self.block_count == 1 && (is_ragged || !is_out_direct);
        self.is_group_cached = terms.saturating_mul(group * size) <= Caches::SECOND_LEVEL_BYTES / 4;
        (self.is_reordered, self.access) = (is_reordered, access);
        Ok(())
    }

    /// Whole rows, which may be of any length, go through no steps and get no buffer for them.
    #[inline]
    pub fn has_steps(&self) -> bool {
        self.access != Access::WholeRows
    }

    #[inline]
    pub fn is_matrix(&self, operand: usize) -> bool {
        self.matrix_strides[operand].is_some()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Plan { isa, groups, blocks, .. } = self;
        let (form, place) =
            (format!("{:?}", self.form).to_lowercase(), if self.is_matrix(X) { "in place" } else { "copied" });
        write!(
            formatter,
            "{} kernels on {form} {place}, groups {} of {}, ",
            isa.name(),
            groups.count(),
            groups.capacity()
        )?;
        write!(formatter, "blocks {} of {}", blocks.count(), blocks.capacity())
    }
}
