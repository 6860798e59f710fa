//! The gradient of windows that do not overlap, on wide pixels: each pixel of the source is loaded once for a row, and
//! written to the pixels of its window there.

use super::spans::Span;
use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::reduce::kernels::Reducer;
use crate::simd::Simd;

pub static SPREAD: Kernel =
    window_kernel!("spread", estimate, run, if <S, R> S::INTERLEAVES && R::IS_SUM && !R::CONVERTS);

/// A longer window is written in parts, so that memory is written nearly in order.
const MOST_PIXELS: usize = 8;

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let width = shape.width();
    let is_plain = width.adaptive.is_none() && width.window.dilation == 1;
    (shape.is_transposed && is_plain && shape.most_rows() * width.most_taps() == 1).then(|| {
        let parts = width.inputs() as f64 * (width.window.kernel as f64 / MOST_PIXELS as f64).ceil();
        let pixel = 1.0 + shape.blocks(4) + shape.vectors() * shape.term_cycles();
        let cycles = shape.rows() * (10.0 + width.outputs() as f64 * pixel + parts * (4.0 + 3.0 * shape.blocks(4)));
        Estimate {
            cycles,
            workspace: Workspace { bytes: 0, bytes_an_output: [size_of::<Span>(), size_of::<Span>(), 0] },
            tiles: TileNeed::Any,
        }
    })
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(mut pass: Pass<S, R>) {
    let (depths, heights) = (pass.spans(0), pass.spans(1));
    let (pass, accumulator, width, lanes) = (&pass, &pass.accumulator, pass.windows.axes[2], Pass::<S, R>::LANES);
    let (window, clip) = (width.window, |output: i64| output.max(0).min(width.window.output) as usize);
    for plane in 0..pass.planes {
        for ((z, depth), (y, height)) in
            depths.iter().enumerate().flat_map(|depth| heights.iter().enumerate().map(move |height| (depth, height)))
        {
            let input = pass.input[0] * plane + pass.input[1] * depth.first + pass.input[2] * height.first;
            let (output, sources) = (
                pass.output[0] * plane + pass.output[1] * z + pass.output[2] * y,
                width.inputs() * depth.taps * height.taps,
            );
            let mut written = 0;
            // One more turn, with no window, clears the rest of the row.
            for source in 0..=sources {
                // A transposed window has its first tap on its last pixel.
                let last = if source < sources { source as i64 * width.spacing + window.pad } else { i64::MAX - 1 };
                let (first, end) = (clip(last + 1 - window.kernel).max(written), clip(last + 1));
                for lane in (0..pass.channels).step_by(lanes).take(if written < first { usize::MAX } else { 0 }) {
                    for x in written..first {
                        // SAFETY: it stays within a pixel of the row.
                        unsafe {
                            accumulator.store_within(
                                pass.channels - lane,
                                accumulator.identity(),
                                output + pass.output[3] * x + lane,
                            )
                        };
                    }
                }
                let index = pass.first_index.wrapping_add(depth.index).wrapping_add(height.index);
                for part in (first..end).step_by(MOST_PIXELS) {
                    // SAFETY: the source is real if it has any pixels to write, and the vectors lie within a pixel.
                    for_each_block!(pass.channels, 4, |access, N, lane| unsafe {
                        let mut read = [accumulator.identity(); N];
                        unrolled!(n in 0..N => {
                            read[n] = accumulator.read(access, input + pass.input[3] * source + lane + n * lanes);
                            read[n].value = R::scale(read[n].value, accumulator.factor, accumulator.divides);
                        });
                        for x in part..end.min(part + MOST_PIXELS) {
                            let index = accumulator
                                .index(index.wrapping_add((last - x as i64).wrapping_mul(pass.index_steps[2])));
                            unrolled!(n in 0..N => {
                                let at = output + pass.output[3] * x + lane + n * lanes;
                                accumulator.store(access, accumulator.term(read[n], index), at)
                            });
                        }
                    });
                }
                written = end.max(first);
            }
        }
    }
}
