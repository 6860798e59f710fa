//! Softmax and the norms of layers: rows in a pipeline, and columns in strips.

use std::ops::Range;
use std::ptr::null_mut;

use crate::layout::PerAxis;
use crate::reduce::axes::plan::{MOST_OUTPUTS, OUT, X};
use crate::reduce::kernels::groups::blocks::{Buffers, Place};
use crate::reduce::kernels::groups::{Group, Job, Kept, Team};
use crate::reduce::kernels::matrix::{Form, Matrix, Pipeline, PipelineKernel, StripKernel};

impl Job<'_> {
    /// A block of `out` where it lies, or else the buffer that is to be copied there.
    #[inline(never)]
    fn destination(&self, buffers: &mut Buffers, place: Place) -> Matrix {
        if self.plan.is_matrix(OUT) {
            self.matrix_of(OUT, place)
        } else {
            self.packed(place, buffers.work.as_mut_ptr())
        }
    }
}

impl Group<'_, '_> {
    /// Normalises what it can, and calls `rest` on any outputs that it leaves. Only a norm has an `epsilon`.
    pub fn normalise_at_once(&mut self, pipeline: Pipeline, epsilon: f64, rest: &dyn Fn(&mut Group)) {
        match self.job.plan.form {
            Form::Rows => self.normalise_rows(pipeline, epsilon, rest),
            Form::Columns if !pipeline.is_norm() => self.softmax_of_columns(pipeline == Pipeline::LogSoftmax, rest),
            _ => rest(self),
        }
    }

    fn softmax_of_columns(&mut self, takes_logarithm: bool, rest: &dyn Fn(&mut Group)) {
        let (job, plan) = (self.job, self.job.plan);
        let place = Place { kept: self.kept, reduced: job.first_block, number: 0 };
        let kernel = StripKernel::of(job.packed(place, null_mut()).outputs, job.lanes, plan.isa);
        let Some((buffers, kernel)) = self.team.of_one_block(plan).zip(kernel) else { return rest(self) };
        let (x, out) = (job.read(buffers, place), job.destination(buffers, place));
        // SAFETY: `out` is the thread's buffer or its block of the output, `x` is that or apart from it, and the buffer
        // for columns was sized for a strip.
        unsafe { kernel.call(&out, &x, buffers.columns.as_mut_ptr(), takes_logarithm) };
        if !plan.is_matrix(OUT) {
            job.write_block(place, buffers.work);
        }
    }

    fn normalise_rows(&mut self, pipeline: Pipeline, epsilon: f64, rest: &dyn Fn(&mut Group)) {
        let (job, kept, plan, size) = (self.job, self.kept, self.job.plan, self.job.lanes.size());
        let kernel = PipelineKernel::of(pipeline, plan.terms, job.lanes, plan.isa);
        let Some((buffers, kernel)) = self.team.of_one_block(plan).zip(kernel) else { return rest(self) };
        let place = Place { kept, reduced: job.first_block, number: 0 };
        let weights = if pipeline.is_norm() { job.weights(buffers, place) } else { [std::ptr::null(); 2] };
        let (mut x, mut out) = (job.read(buffers, place), job.destination(buffers, place));
        if plan.is_matrix(X) {
            x.ahead = job.bytes_ahead();
        }
        if plan.is_matrix(OUT) {
            out.ahead = job.bytes_ahead();
        }
        let mut left = [0; MOST_OUTPUTS / 64];
        // SAFETY: `out` is the thread's buffer or its block of the output, and `x` is that or apart from it.
        unsafe { kernel.call(&out, &x, weights, epsilon, &mut left) };
        let is_left = |row: &usize| left[row / 64] >> (row % 64) & 1 == 1;
        let searched = if left.iter().all(|&bits| bits == 0) { 0 } else { kept.count };
        if !plan.is_matrix(OUT) {
            // The buffer may be written over `x`, so a row that is left keeps its terms.
            for row in (0..searched).filter(is_left) {
                let start = |matrix: &Matrix| matrix.data.wrapping_add(row * matrix.stride * size);
                // SAFETY: this is a row of both.
                unsafe { start(&out).copy_from(start(&x), plan.terms * size) };
            }
            job.write_block(place, buffers.work);
        }
        let (mut next, inner) = (0, kept.sizes[kept.sizes.len() - 1]);
        while let Some(first) = (next..searched).find(is_left) {
            next = first + (first..(first + 1).next_multiple_of(inner)).take_while(is_left).count();
            self.with_outputs(first..next, rest);
        }
    }

    /// Calls `body` on a group of only these `outputs`, which lie along one axis. Panics unless this group is one block.
    #[cold]
    fn with_outputs(&mut self, outputs: Range<usize>, body: &dyn Fn(&mut Group)) {
        let (job, kept, rank) = (self.job, self.kept, self.kept.sizes.len());
        let (mut offsets, mut sizes, mut outer) = (kept.offsets, PerAxis::from_elem(1, rank), outputs.start);
        for (axis, &size) in kept.sizes.iter().enumerate().rev() {
            for operand in [X, OUT] {
                offsets[operand] += outer % size * job.plan.groups.strides(operand)[axis];
            }
            outer /= size;
        }
        sizes[rank - 1] = outputs.len();
        // The buffers remember a block by its group's number, so this one needs a new one.
        let number = kept.number + (outputs.start + 1) * job.plan.group_count;
        let kept = &Kept { number, sizes: &sizes, count: outputs.len(), offsets };
        let team = Team::Alone(self.team.of_one_block(job.plan).expect("it is one block"));
        body(&mut Group { job, kept, team, state: self.state, passes: 0 });
    }
}
