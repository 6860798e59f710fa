//! The gradient of long windows that overlap little, on narrow pixels. From the start or the end of one window to the
//! next, all pixels get the same sum, so it is worked out once and fills that run of the row.

use std::ops::Range;

use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::pool::shape::Axis;
use crate::reduce::kernels::{Partial, Partials, Reducer, Whole};
use crate::simd::Simd;

pub static BROADCAST: Kernel = window_kernel!("broadcast", estimate, run, if <S, R> R::SPREADS && !R::MATCHES);

#[inline(always)]
fn is_tiled(axis: &Axis) -> bool {
    axis.is_regular() && axis.window.stride == axis.window.kernel && axis.window.pad == 0
}

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let (width, taps) = (shape.width(), shape.width().most_taps());
    // It follows the forward windows, so it cannot serve a pass that leaves the width alone.
    let suits = shape.is_transposed && !width.is_identity() && shape.pools_width_alone() && shape.has_narrow_rows();
    (suits && width.window.dilation == 1 && shape.allows_chain(taps)).then(|| {
        let vectors = width.outputs() as f64 / (shape.lanes / shape.channels) as f64;
        let runs = width.inputs() as f64 * taps.min(2) as f64;
        let run = if is_tiled(&shape.forward[2]) { 4.0 } else { 8.0 + 2.0 * taps as f64 };
        let cycles = shape.rows() * (30.0 + runs * run + 1.5 * vectors);
        Estimate { cycles, workspace: Workspace::NONE, tiles: TileNeed::Any }
    })
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(mut pass: Pass<S, R>) {
    pass.accumulator = pass.accumulator.keeping_lanes();
    assert!(pass.has_dense_rows && pass.channels < Pass::<S, R>::LANES);
    let (accumulator, forward, channels) = (&pass.accumulator, pass.windows.forward[2], pass.channels);
    let lanes = Pass::<S, R>::LANES;
    let (pixels, row_lanes) = (lanes / channels, forward.inputs() * channels);
    let repetition = pass.every_nth_pixel(0, pixels);
    // The lanes that a window covers. One past the last covers none, after all others.
    let lanes_of = named_inlined!(|window: usize| {
        let inputs = if window < forward.outputs() {
            forward.inputs_of(window..window + 1)
        } else {
            forward.inputs()..forward.inputs()
        };
        inputs.start * channels..inputs.end * channels
    });
    // Windows that lie end to end need no search for the runs. These have room for whole vectors.
    let run_lanes =
        if is_tiled(&forward) { (forward.window.kernel as usize).saturating_mul(channels) } else { usize::MAX };
    let whole = (row_lanes.saturating_sub(lanes) / run_lanes).min(forward.outputs().saturating_sub(lanes / channels));
    let spread = named_inlined!(|sum: Partials<S, R>| Partial {
        value: accumulator.scaled(sum, accumulator.divides).value.permute(repetition),
        ..sum
    });
    pass.for_each_line(
        None,
        inlined!(|line| {
            for window in 0..whole {
                // SAFETY: both rows have room. Lanes past the window are written again by the next.
                unsafe {
                    let read = accumulator.read(Whole, line.input + window * channels);
                    let (value, output, mut lane) = (spread(read), line.output + window * run_lanes, 0);
                    while lane < run_lanes {
                        accumulator.store(Whole, value, output + lane);
                        lane += pixels * channels;
                    }
                }
            }
            // The windows that hold the lane, where the first of them ends, and where the next after them starts.
            let (mut windows, Range { mut start, mut end }) = (whole..whole, lanes_of(whole));
            let mut lane = whole * run_lanes;
            while lane < row_lanes {
                while start <= lane {
                    windows.end += 1;
                    start = lanes_of(windows.end).start;
                }
                while end <= lane {
                    windows.start += 1;
                    end = lanes_of(windows.start).end;
                }
                let mut sum = accumulator.identity();
                for window in windows.clone() {
                    // SAFETY: this is one pixel of the row.
                    sum = R::merge(sum, unsafe { accumulator.read_within(channels, line.input + window * channels) });
                }
                let sum = spread(sum);
                while lane < start.min(end) {
                    // SAFETY: it stays within the row. Lanes past the run are written again by the next.
                    unsafe { accumulator.store_within(row_lanes - lane, sum, line.output + lane) };
                    lane += pixels * channels;
                }
                lane = start.min(end);
            }
        }),
    );
}
