//! Sums over whole planes, which are reductions along an axis and use those kernels.

use bytemuck::Pod;

use super::entry::{BYTES_AHEAD, Entry, enter};
use super::{PassShape, Workspace};
use crate::element::Dtype;
use crate::pool::kernels::{Body, Call, Estimate, Function, Kernel, TileNeed, Verdict};
use crate::reduce::kernels::matrix::{Fold, FoldKernel, Form, Matrix, row_roundings};
use crate::reduce::{Accumulation, Reduction};
use crate::simd::{Float, Isa, vectorised};

pub static GLOBAL: Kernel = Kernel { name: "global", body: Body::Windowed { function, estimate } };

/// The outputs that are summed at once.
const GROUP: usize = 1024;

fn function(_: Isa, &Accumulation { reduction, input, accumulator, output, .. }: &Accumulation) -> Option<Function> {
    match (reduction, [input, accumulator, output]) {
        (Reduction::Sum, [Dtype::Float32, Dtype::Float32, Dtype::Float32]) => Some(run::<f32>),
        (Reduction::Sum, [Dtype::Float64, Dtype::Float64, Dtype::Float64]) => Some(run::<f64>),
        _ => None,
    }
}

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let (width, taps) = (shape.width(), shape.width().inputs());
    let is_whole = width.outputs() == 1 && width.run_of(0).taps == taps && taps > 0;
    let is_alone = shape.pools_width_alone() && shape.rows() == shape.planes as f64;
    if !is_whole || !is_alone || shape.is_transposed || shape.divides_by_counts {
        return None;
    }
    let (roundings, each_plane) = match shape.channels {
        1 if shape.has_dense_rows => {
            (row_roundings(taps.div_ceil(shape.lanes), false), 5.0 + 0.6 * taps.div_ceil(shape.lanes) as f64)
        }
        _ if shape.is_narrow() => return None,
        _ => (7 + taps / 8, 60.0 + shape.vectors() * (2.0 + 0.8 * taps as f64)),
    };
    let workspace = Workspace { bytes: GROUP * size_of::<f64>(), ..Workspace::NONE };
    let cycles = 60.0 + shape.planes as f64 * each_plane;
    shape.allows_chain(roundings).then_some(Estimate { cycles, workspace, tiles: TileNeed::Any })
}

fn run<T: Float + Pod>(mut call: Call) -> Verdict {
    enter(&mut call, ([T::BYTES; 2], None, false), sum::<T>)
}

fn sum<T: Float + Pod>(&mut Entry { isa, layout, memory, settings, windows, ref mut workspace, .. }: &mut Entry) {
    let (terms, divisor) = (windows.axes[2].inputs(), T::from_f64(settings.epilogue.divisor));
    assert!([0, 1, 2].map(|axis| windows.axes[axis].outputs()) == [1; 3], "the window is not a whole plane");
    // With one channel, the planes are the rows of one matrix. With more, each plane is a matrix.
    let is_rows = layout.channels == 1 && layout.has_dense_rows;
    let (form, matrices, outputs) =
        if is_rows { (Form::Rows, 1, layout.planes) } else { (Form::Columns, layout.planes, layout.channels) };
    let [input_step, output_step] = if is_rows { [layout.input[0].value, layout.output[0].value] } else { [1; 2] };
    let stride = if is_rows { input_step } else { layout.input[3].value };
    let ahead = if settings.prefetches && is_rows { BYTES_AHEAD } else { 0 };
    let (kernel, totals) =
        (FoldKernel::of(Fold::Sum, form, layout.accumulation.input, isa), &mut workspace[..GROUP * T::BYTES]);
    for (plane, first) in (0..matrices).flat_map(|plane| (0..outputs).step_by(GROUP).map(move |first| (plane, first))) {
        let count = GROUP.min(outputs - first);
        // SAFETY: the matrix and its outputs lie within the views that `enter` checked, and `totals` holds a group.
        unsafe {
            let data =
                memory.input.cast::<T>().add(plane * layout.input[0].value + first * input_step).cast_mut().cast();
            let out = memory.output.cast::<T>().add(plane * layout.output[0].value + first * output_step);
            kernel.call(
                &Matrix { ahead, ..Matrix::new(data, count, terms, stride) },
                std::ptr::null(),
                0,
                [totals.as_mut_ptr(); 2],
            );
            let totals = &bytemuck::cast_slice::<_, T>(totals)[..count];
            vectorised(
                isa,
                inlined!(move || for (output, &total) in totals.iter().enumerate() {
                    out.add(output * output_step).write(total / divisor);
                }),
            );
        }
    }
}
