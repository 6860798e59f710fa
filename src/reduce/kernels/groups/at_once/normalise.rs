//! Softmax and the norms of layers, in a pipeline.

use crate::layout::PerAxis;
use crate::reduce::axes::plan::{MOST_OUTPUTS, OUT, X};
use crate::reduce::kernels::groups::blocks::Place;
use crate::reduce::kernels::groups::{Group, Kept, Team};
use crate::reduce::kernels::matrix::{Form, Matrix, Pipeline, PipelineKernel};

impl Group<'_, '_> {
    /// Normalises rows in a `pipeline`, and calls `rest` on any that it leaves. Only a norm has an `epsilon`.
    pub fn normalise_at_once(&mut self, pipeline: Pipeline, epsilon: f64, rest: &dyn Fn(&mut Group)) {
        let (job, kept, plan, size) = (self.job, self.kept, self.job.plan, self.job.lanes.size());
        let kernel = PipelineKernel::of(pipeline, plan.terms, job.lanes, plan.isa).filter(|_| plan.form == Form::Rows);
        let Some((buffers, kernel)) = self.team.of_one_block(plan).zip(kernel) else { return rest(self) };
        let place = Place { kept, reduced: job.first_block, number: 0 };
        let weights = if pipeline.is_norm() { job.weights(buffers, place) } else { [std::ptr::null(); 2] };
        let (mut x, mut out) = (job.read(buffers, place), job.packed(place, buffers.work.as_mut_ptr()));
        if plan.is_matrix(X) {
            x.ahead = job.bytes_ahead();
        }
        if plan.is_matrix(OUT) {
            out = Matrix { ahead: job.bytes_ahead(), ..job.matrix_of(OUT, place) };
        }
        let from = |matrix: &Matrix, row: usize| Matrix {
            data: matrix.data.wrapping_add(row * matrix.stride * size),
            outputs: kept.count - row,
            ..*matrix
        };
        // A bit for each row that is left.
        let (mut left, mut row) = ([0_u64; MOST_OUTPUTS / 64], 0);
        // SAFETY: `out` is the thread's buffer or its block of the output, and `x` is that or apart from it.
        unsafe {
            while row < kept.count {
                row += kernel.call(&from(&out, row), &from(&x, row), weights, epsilon);
                if row < kept.count {
                    // In place, its terms must outlast the writing of the buffer.
                    from(&out, row).data.copy_from(from(&x, row).data, plan.terms * size);
                    left[row / 64] |= 1 << (row % 64);
                    row += 1;
                }
            }
        }
        if !plan.is_matrix(OUT) {
            job.write_block(place, buffers.work);
        }
        for (word, mut bits) in left.into_iter().take(kept.count.div_ceil(64)).enumerate() {
            while bits != 0 {
                self.with_one_output(64 * word + bits.trailing_zeros() as usize, rest);
                bits &= bits - 1;
            }
        }
    }

    /// Calls `body` on a group that has only this `output`. Panics unless the group is one block.
    #[cold]
    fn with_one_output(&mut self, output: usize, body: &dyn Fn(&mut Group)) {
        let (job, kept) = (self.job, self.kept);
        let (mut offsets, mut outer) = (kept.offsets, output);
        for (axis, &size) in kept.sizes.iter().enumerate().rev() {
            for operand in [X, OUT] {
                offsets[operand] += outer % size * job.plan.groups.strides(operand)[axis];
            }
            outer /= size;
        }
        // With a number of its own, it takes no buffer for its own that holds another group's block.
        let number = kept.number + (output + 1) * job.plan.group_count;
        let kept = &Kept { number, sizes: &PerAxis::from_elem(1, kept.sizes.len()), count: 1, offsets };
        let team = Team::Alone(self.team.of_one_block(job.plan).expect("it is one block"));
        body(&mut Group { job, kept, team, state: self.state, passes: 0 });
    }
}
