//! How a reduction along axes is cut up: the outputs into groups, and each output's terms into blocks. A kernel sees one
//! block of one group at a time, as a matrix. The thread count sets only how many long rows share a pipeline, which
//! changes no bits.

mod matrices;

use std::fmt;

use matrices::{Axes, Matrices};

use crate::element::Dtype;
use crate::error::Result;
use crate::layout::{PerAxis, sort_few};
use crate::reduce::kernels::matrix::{Form, are_columns_one_run};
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

/// Of a group.
pub const MOST_OUTPUTS: usize = 4096;
/// The most in a row of a stack, or in one of each stack of a batch.
pub const STACKED_ELEMENTS: usize = 1024;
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
    /// If each block of `X` is a stack of matrices of rows with no gaps, they lie so far apart, and so do the stacks of a
    /// group.
    pub stack_strides: Option<[usize; 2]>,
    pub is_reordered: bool,
    /// Whether the second cache holds the elements of a group, and of the next.
    pub is_group_cached: bool,
    /// Whether what one pass makes waits for the next in a buffer, and not in `out`.
    pub keeps_in_buffer: bool,
}

/// An axis that only repeats is the coarsest.
fn fineness(axis: &Axis<Strides>) -> usize {
    axis.strides[X].wrapping_sub(1)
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
            stack_strides: None,
            is_reordered,
            is_group_cached,
            keeps_in_buffer,
        }
    }

    /// The `axes` are those of `x`, the last first, and it has elements. The flags say whether `x` needs a copy anyway,
    /// and whether `out` does.
    pub fn cut(
        &mut self,
        request: &Request,
        axes: &[Axis<Strides>],
        are_converted: [bool; 2],
        threads: usize,
    ) -> Result<()> {
        let is_reduced = |place: usize| request.reduced >> (axes.len() - 1 - place) & 1 == 1;
        let (mut kept, mut reduced) = (PerAxis::new(), PerAxis::new());
        for (place, &axis) in axes.iter().enumerate().filter(|(_, axis)| axis.size > 1) {
            if is_reduced(place) { reduced.push(axis) } else { kept.push(axis) }
        }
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
        let (is_converted, writes_lanes) = (are_converted[X], !are_converted[OUT]);
        let Matrices { form, is_direct, group, block, batch_strides, stack_strides } =
            Axes { isa: self.isa, access, size, kept, reduced, is_converted, writes_lanes, threads }.matrices();
        (self.batch_strides, self.stack_strides) = (batch_strides, stack_strides);
        let (dense, outer) = if form == Form::Rows { (along, across) } else { (across, along) };
        let is_out_direct = !are_converted[OUT]
            && (group <= across.size || batch_strides.is_some())
            && block <= along.size
            && dense.strides[OUT] == 1
            && (form != Form::Interleaved || outer.strides[OUT] == across.size);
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
        let is_one_run = form != Form::Rows && are_columns_one_run(dense.size, outer.strides[OUT], size);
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
        let form = format!("{:?}", self.form).to_lowercase();
        let place = match self.stack_strides {
            Some(_) => "stacked",
            None if self.is_matrix(X) => "in place",
            None => "copied",
        };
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
