//! The position of the extreme of a long row.

use std::mem::MaybeUninit;

use crate::element::Dtype;
use crate::reduce::Extremum;
use crate::reduce::kernels::groups::Group;
use crate::reduce::kernels::groups::blocks::Place;
use crate::reduce::kernels::matrix::{Fold, FoldKernel, Form, Matrix};
use crate::simd::MAX_VECTOR_BYTES;

const MOST_SEARCHED_ROWS: usize = MAX_VECTOR_BYTES / 4;
/// Long rows are searched in segments of about this size, unless a group would then have too many. Shorter ones would go
/// abreast, which is slower here.
const SEGMENT_BYTES: usize = 3200;
const MOST_SEGMENTS: usize = 256;

impl Group<'_, '_> {
    /// Sets each total as a fold that finds the first extreme would, and says whether it could: the rows must be long. It
    /// finds the extreme of each segment of a row, and reads only the winning segment again.
    pub fn find_at_once(&mut self, extremum: Extremum) -> bool {
        let (job, kept, plan, size) = (self.job, self.kept, self.job.plan, self.job.lanes.size());
        let is_long = plan.form == Form::Rows
            && plan.terms * size >= 4 * SEGMENT_BYTES
            && kept.count <= MOST_SEARCHED_ROWS
            && job.lanes != Dtype::Int64;
        let flipped_bits = self.flipped_bits(extremum);
        let Some(buffers) = self.team.of_one_block(plan).filter(|_| is_long) else { return false };
        let x = job.read(buffers, Place { kept, reduced: job.first_block, number: 0 });
        // They overlap a little, so that all are as long.
        let segments = (x.terms * size / SEGMENT_BYTES).min(MOST_SEGMENTS / x.outputs);
        let (step, length) = (x.terms / segments, x.terms / segments + x.terms % segments);
        let segment = |row: usize, number: usize| x.data.wrapping_add((row * x.stride + number * step) * size);
        let (mut extremes, mut arrays) =
            ([MaybeUninit::<Lanes>::uninit(); MOST_SEGMENTS / MOST_SEARCHED_ROWS + 1], [Lanes::default(); 3]);
        let [best, winners, found] = arrays.each_mut().map(|lanes| lanes.0.as_mut_ptr().cast::<u8>());
        let (extremes, kernel) =
            (extremes.as_mut_ptr().cast::<u8>(), |fold| FoldKernel::of(fold, Form::Rows, job.lanes, plan.isa));
        // SAFETY: each segment lies within its row. The arrays have room for whole vectors, and are written before they
        // are read.
        unsafe {
            job.with_largest(&mut |largest| {
                for row in 0..x.outputs {
                    let matrix =
                        Matrix { ahead: job.bytes_ahead(), ..Matrix::new(segment(row, 0), segments, length, step) };
                    kernel(largest).call(&matrix, best, flipped_bits, [extremes.add(row * segments * size); 2]);
                }
            });
            let all = Matrix::new(extremes, x.outputs, segments, segments);
            kernel(Fold::Largest).call(&all, best, flipped_bits, [best; 2]);
            let has_nan = (0..x.outputs).any(|row| lane(best, size, row).is_nan());
            let finding = kernel(if has_nan { Fold::FindSigned } else { Fold::Find });
            finding.call(&all, best, 0, [winners; 2]);
            for (row, total) in self.state.outputs.totals(x.outputs).values[0].iter_mut().enumerate() {
                let (winner, wanted) = (-lane(winners, size, row) as usize, best.add(row * size));
                finding.call(&Matrix::new(segment(row, winner), 1, length, 0), wanted, 0, [found; 2]);
                *total = lane(found, size, 0) - (winner * step) as f64;
            }
        }
        true
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([f64; MOST_SEARCHED_ROWS]);

/// # Safety
/// The array of floats of that `size` has this lane.
#[inline(always)]
unsafe fn lane(array: *const u8, size: usize, number: usize) -> f64 {
    // SAFETY: the contracts are the same.
    unsafe {
        if size == 4 { array.cast::<f32>().add(number).read().into() } else { array.cast::<f64>().add(number).read() }
    }
}
