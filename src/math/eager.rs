//! A function over whole tensors: the checks, and the choice between rows as they lie and tiles.

use super::tiles::Tiles;
use super::{Function, Kernel, Precision, Source};
use crate::element::{Dtype, Element};
use crate::error::{Result, refuse};
use crate::layout::{PerAxis, broadcast};
use crate::parallel::{self, Execution};
use crate::tensor::{InPlace, Input, Output, Tensor, View, Walk, borrow, fill};

/// Shorter rows cost more in calls and tails than a copy into a tile does.
const SHORT_ROW: usize = 32;
/// Shorter rows are joined into tiles, if that copies next to nothing.
const LONG_ROW: usize = 256;

/// What a function gets beside `x`.
#[derive(Clone, Copy)]
pub enum Second<'a> {
    Nothing,
    Tensor(&'a Tensor),
    /// It is first rounded to the dtype of `x`.
    Scalar(f64),
}

/// Checks the dtypes and sizes of `x` and of `y`, if there is one, and gives the sizes of the result.
#[inline]
pub fn check_operands((dtype, sizes): (Dtype, &[usize]), y: Option<(Dtype, &[usize])>) -> Result<PerAxis> {
    if dtype.is_integer() || dtype.is_complex() {
        refuse!(Dtype, "x is {dtype}, but must be float32, float64, float16 or bfloat16");
    }
    match y {
        None => Ok(PerAxis::from_slice(sizes)),
        Some((other, _)) if other != dtype => refuse!(Dtype, "y is {other}, but must be {dtype} like x"),
        Some((_, other)) => broadcast(sizes, other).map_err(|error| error.about("x and y")),
    }
}

/// Sets `out` to `function` of each element of `x`, and of `second` if it is binary.
///
/// # Safety
/// No other thread uses `out` or writes an operand.
pub unsafe fn apply(execution: Execution, function: Function, out: &Tensor, x: &Tensor, second: Second) -> Result<()> {
    let dtype = x.dtype();
    let y = if let Second::Tensor(y) = second { Some(y) } else { None };
    let sizes = check_operands((dtype, x.sizes()), y.map(|y| (y.dtype(), y.sizes())))?;
    if out.dtype() != dtype {
        refuse!(Dtype, "out is {}, but must be {dtype} like x", out.dtype());
    }
    let (output, x) = (Output { name: "out", tensor: out, sizes: &sizes }, Input { name: "x", tensor: x });
    let run = if dtype == Dtype::Float64 { run::<f64> } else { run::<f32> };
    // SAFETY: `borrow` gives views as `run` needs them. The scalar is a local as wide as any of these dtypes.
    unsafe {
        if let Some(tensor) = y {
            let body = |[out]: [View; 1], [x, y]: [View; 2]| run(execution, function, [out, x, y]);
            return borrow(execution, [output], [x, Input { name: "y", tensor }], InPlace::IfIdentical, body);
        }
        let mut room = 0u64;
        let scalar = View { data: (&raw mut room).cast(), dtype, sizes: &[1], strides: &[1] };
        if let Second::Scalar(value) = second {
            fill(execution.isa, scalar, value);
        }
        borrow(execution, [output], [x], InPlace::IfIdentical, |[out], [x]| run(execution, function, [out, x, scalar]))
    }
}

/// Runs the kernel that computes in `T` over the views `[out, x, y]`. A unary function ignores `y`.
///
/// # Safety
/// The views have one dtype, and the inputs broadcast to `out`. That is writable, does not overlap itself, and is
/// either identical to an input or apart from it.
unsafe fn run<T: Precision + Element>(execution: Execution, function: Function, views: [View; 3]) -> Result<()> {
    let (kernel, walk) = (T::kernel(function, execution.isa), Walk::new(views));
    let count = walk.count();
    if count == 0 {
        return Ok(());
    }
    // A core retires about ten vector instructions in a nanosecond.
    let nanoseconds = (count / 10).saturating_mul(function.cost() * size_of::<T>()) / execution.isa.vector_bytes();
    if views[0].dtype != T::DTYPE || !suits_rows(kernel, &walk) {
        // SAFETY: the contracts are the same.
        return unsafe { Tiles::new(kernel, views, &walk).run(execution, nanoseconds.saturating_mul(2)) };
    }

    let [_, x_stride, y_stride] = walk.row().strides;
    let run_rows = |range| {
        for ([out, x, y], length) in walk.rows(range) {
            // SAFETY: along a row `out` is dense, and each input is dense or one value.
            unsafe {
                let source = |at: *mut T, stride| if stride == 0 { Source::Scalar(*at) } else { Source::Run(at) };
                match kernel {
                    Kernel::Unary(run) => run(out.cast(), x.cast(), length),
                    Kernel::Binary(run) => {
                        run(out.cast(), source(x.cast(), x_stride), source(y.cast(), y_stride), length)
                    }
                }
            }
        }
    };
    match parallel::workers(execution, count / LONG_ROW, nanoseconds) {
        1 => run_rows(0..count),
        workers => {
            let share = count.div_ceil(4 * workers).next_multiple_of(LONG_ROW);
            parallel::run(workers, count.div_ceil(share), &|_, task| {
                run_rows(task * share..count.min((task + 1) * share))
            });
        }
    }
    Ok(())
}

/// Whether the kernel can take the rows as they lie, and they are long enough for that to be the faster way.
fn suits_rows<T>(kernel: Kernel<T>, walk: &Walk<3>) -> bool {
    let row = walk.row();
    let is_dense = match kernel {
        Kernel::Unary(_) => matches!(row.strides, [1, 1, _]),
        Kernel::Binary(_) => matches!(row.strides, [1, 0 | 1, 0 | 1]),
    };
    is_dense
        && walk.axes().get(1).is_none_or(|rows| {
            let joins_or_repeats =
                |operand: usize| [0, row.size * row.strides[operand]].contains(&rows.strides[operand]);
            let join_for_free = rows.size >= SHORT_ROW && (0..3).all(joins_or_repeats);
            row.size >= if join_for_free { LONG_ROW } else { SHORT_ROW }
        })
}
