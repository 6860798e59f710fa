//! Windows of 2 or 4 narrow pixels that lie end to end: neighbours are merged, and then neighbouring pairs.

use super::pairing::{Pairing, can_pair};
use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel};
use crate::reduce::kernels::{Partials, Reducer, Whole};
use crate::simd::{Lane, Simd};

pub static PAIRWISE: Kernel = window_kernel!("pairwise", estimate, run, if <S, R> S::INTERLEAVES && R::Lane::BYTES >= 4 && R::IS_COMMON && !R::MATCHES);

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let (width, window) = (shape.width(), &shape.width().window);
    let is_plain = width.is_unclipped()
        && matches!(window.kernel, 2 | 4)
        && window.stride == window.kernel
        && window.dilation == 1;
    let pairs = shape.has_dense_rows && can_pair(shape.channels, shape.lanes, shape.accumulation.accumulator.size());
    (is_plain && pairs && shape.pools_width_alone() && !shape.divides_by_counts).then(|| {
        let vectors = width.outputs().div_ceil(shape.lanes / shape.channels) as f64;
        let cycles = shape.rows() * (12.0 + vectors * (1.0 + window.kernel as f64 * (0.5 + shape.term_cycles())));
        Estimate { cycles, workspace: Workspace::NONE, reads_each_tap: true }
    })
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(pass: Pass<S, R>) {
    assert!(pass.has_dense_rows && pass.channels < Pass::<S, R>::LANES);
    let (pass, accumulator, width, channels) = (&pass, &pass.accumulator, &pass.windows.axes[2], pass.channels);
    let (kernel, step, lanes) =
        (width.window.kernel as usize, Pass::<S, R>::LANES / channels * channels, width.outputs() * channels);
    let (pairing, index_step) = (Pairing::<S, R::Lane>::new(accumulator.simd, channels), pass.index_steps[2]);
    // Each pixel of the two vectors stands for so many `taps`.
    let halved = named_inlined!(|first: Partials<S, R>, second: Partials<S, R>, taps: i64| {
        let [even, odd] = pairing.unzip_partials(first, second);
        pairing.in_order(R::merge(even, odd.with_index_plus(index_step.wrapping_mul(taps))))
    });
    pass.for_each_line(
        None,
        inlined!(|line| {
            let (input, mut lane) = (line.input + width.origin(0) as usize * channels, 0);
            let windows = named_inlined!(|read: [Partials<S, R>; 4], kernel: usize| {
                let result = halved(read[0], read[1], 1);
                if kernel == 2 { result } else { halved(result, halved(read[2], read[3], 1), 2) }.with_index_plus(pass.first_index)
            });
            let mut read = [accumulator.identity(); 4];
            // SAFETY: the loads end with the last window, and the stores with the row. Lanes past a vector's own are
            // written again by the next turn.
            unsafe {
                unrolled!(pairs in 1..3 => while kernel == 2 * pairs && lane + Pass::<S, R>::LANES <= lanes {
                    unrolled!(vector in 0..4 => if vector < 2 * pairs { read[vector] = accumulator.read(Whole, input + (lane * 2 * pairs + vector * step)) });
                    accumulator.finish(Whole, windows(read, 2 * pairs), line.output + lane);
                    lane += step;
                });
                while lane < lanes {
                    for (read, at) in read.iter_mut().zip((lane * kernel..lanes * kernel).step_by(step)) {
                        *read = accumulator.read_within(lanes * kernel - at, input + at);
                    }
                    accumulator.finish_within(lanes - lane, windows(read, kernel), line.output + lane);
                    lane += step;
                }
            }
        }),
    );
}
