//! A function over whole tensors: the checks, and the choice between rows as they lie and tiles.

use super::tiles::{Tiles, in_shares};
use super::{Function, Kernel, Precision, Source};
use crate::element::{Dtype, Element, with_element};
use crate::error::{Result, refuse};
use crate::layout::{PerAxis, broadcast};
use crate::parallel::{self, Execution};
use crate::pool::raw::View;
use crate::tensor::{Input, InputView, Output, Tensor, ViewMut, borrow_in_place};
use crate::walk::Walk;

/// Shorter rows cost more in calls and tails than a copy into a tile does.
const SHORT_ROW: usize = 96;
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

#[inline]
fn check_dtypes(x: Dtype, name: &str, other: Dtype) -> Result<()> {
    if x.is_integer() || x.is_complex() {
        refuse!(Dtype, "x is {x}, but must be float32, float64, float16 or bfloat16");
    }
    if other != x {
        refuse!(Dtype, "{name} is {other}, but must be {x} like x");
    }
    Ok(())
}

/// Checks the dtypes and sizes of `x` and of `y`, if there is one, and gives the sizes of the result.
pub fn check_operands(x: (Dtype, &[usize]), y: Option<(Dtype, &[usize])>) -> Result<PerAxis> {
    let y = y.unwrap_or(x);
    check_dtypes(x.0, "y", y.0)?;
    broadcast(x.1, y.1).map_err(|error| error.about("x and y"))
}

/// Sets `out` to `function` of each element of `x`, and of `second` if it is binary.
///
/// # Safety
/// No other thread uses `out` or writes an operand.
#[inline]
pub unsafe fn apply(execution: Execution, function: Function, out: &Tensor, x: &Tensor, second: Second) -> Result<()> {
    let dtype = x.dtype();
    let sizes = match second {
        Second::Tensor(y) if y.dtype() != dtype || !y.layout().has_sizes(x.sizes()) => {
            &check_operands((dtype, x.sizes()), Some((y.dtype(), y.sizes())))?[..]
        }
        _ => x.sizes(),
    };
    check_dtypes(dtype, "out", out.dtype())?;
    let (output, x) = (Output { name: "out", tensor: out, sizes }, Input { name: "x", tensor: x });
    let run = if dtype == Dtype::Float64 { run::<f64> } else { run::<f32> };
    // SAFETY: `borrow` gives views as `run` needs them. If `sizes` are those of `out` itself, it is not resized.
    // `room` holds an element of any dtype.
    unsafe {
        if let Second::Tensor(tensor) = second {
            let body = |out: ViewMut, [x, y]: [InputView; 2]| {
                run(execution, function, &[View::of(&out), x.or(out.as_view()).into(), y.or(out.as_view()).into()])
            };
            return borrow_in_place(execution, output, [x, Input { name: "y", tensor }], body);
        }
        let mut room = [0u64; 2];
        let scalar = View { data: room.as_mut_ptr().cast(), dtype, sizes: &[1], strides: &[1] };
        if let Second::Scalar(value) = second {
            with_element!(dtype, E => scalar.data.cast::<E>().write(value.convert()));
        }
        borrow_in_place(execution, output, [x], |out, [x]| {
            run(execution, function, &[View::of(&out), x.or(out.as_view()).into(), scalar])
        })
    }
}

/// Runs the kernel that computes in `T` over the views `[out, x, y]`. A unary function ignores `y`.
///
/// # Safety
/// The views have one dtype, and the inputs broadcast to `out`. That is writable, does not overlap itself, and is
/// either identical to an input or apart from it.
unsafe fn run<T: Precision + Element>(execution: Execution, function: Function, views: &[View; 3]) -> Result<()> {
    let (kernel, count) = (T::kernel(function, execution.isa), views[0].count());
    if count == 0 {
        return Ok(());
    }
    // A core retires about ten vector instructions in a nanosecond.
    let nanoseconds = (count / 10).saturating_mul(function.cost() * size_of::<T>()) / execution.isa.vector_bytes();
    let (is_native, workers) =
        (views[0].dtype == T::DTYPE, parallel::workers(execution, count / LONG_ROW, nanoseconds));

    // Most small calls are one row, and planning a walk would take longer than they do.
    if is_native
        && workers == 1
        && let (Some(1), Some(x), Some(y)) = (step(&views[0], count), step(&views[1], count), step(&views[2], count))
    {
        // SAFETY: each view is `count` dense values, or one. A unary function's `x` has the sizes of `out`.
        unsafe { run_row(kernel, [views[0].data, views[1].data, views[2].data], [x, y], count) };
        return Ok(());
    }

    let walk = Walk::new(views.map(|view| view.shape()));
    if !(is_native && suits_rows(kernel, &walk)) {
        // SAFETY: the contracts are the same.
        return unsafe { Tiles::new(kernel, *views, &walk).run(execution, nanoseconds.saturating_mul(2)) };
    }
    let [_, x_step, y_step] = walk.inner().strides;
    in_shares(workers, count, LONG_ROW, |_, share| {
        let at = |offsets: [usize; 3]| {
            [0, 1, 2].map(|operand| views[operand].data.wrapping_add(offsets[operand] * size_of::<T>()))
        };
        // SAFETY: `suits_rows` has checked the strides, and no two shares have an element in common.
        walk.runs(share).for_each(|(starts, length)| unsafe { run_row(kernel, at(starts), [x_step, y_step], length) });
    });
    Ok(())
}

/// 1 if the view is `count` values side by side in row-major order, and 0 if it is one value for them all.
#[inline]
fn step(view: &View, count: usize) -> Option<usize> {
    let extend =
        |inner: usize, (&size, &stride): (&usize, &usize)| (size == 1 || stride == inner).then(|| inner * size);
    let dense = view.sizes.iter().zip(view.strides).rev().try_fold(1, extend)?;
    (dense == count || dense == 1).then_some(usize::from(dense == count))
}

/// # Safety
/// As for [`Kernel`]: an input with a step of 1 is a run, and one with 0 is a binary function's one value.
#[inline]
unsafe fn run_row<T: Copy>(kernel: Kernel<T>, [out, x, y]: [*mut u8; 3], steps: [usize; 2], count: usize) {
    // SAFETY: the contracts are the same.
    unsafe {
        let source = |at: *mut T, step| if step == 0 { Source::Scalar(*at) } else { Source::Run(at) };
        match kernel {
            Kernel::Unary(run) => run(out.cast(), x.cast(), count),
            Kernel::Binary(run) => run(out.cast(), source(x.cast(), steps[0]), source(y.cast(), steps[1]), count),
        }
    }
}

/// Whether the kernel can take the rows as they lie, and they are long enough for that to be the faster way.
fn suits_rows<T>(kernel: Kernel<T>, walk: &Walk<[usize; 3]>) -> bool {
    let row = walk.inner();
    let is_dense = match kernel {
        Kernel::Unary(_) => matches!(row.strides, [1, 1, _]),
        Kernel::Binary(_) => matches!(row.strides, [1, 0 | 1, 0 | 1]),
    };
    is_dense
        && walk.axes().get(1).is_none_or(|rows| {
            let joins_or_repeats =
                |operand: usize| [0, row.size * row.strides[operand]].contains(&rows.strides[operand]);
            let join_for_free = rows.size * row.size >= 16 * LONG_ROW && (0..3).all(joins_or_repeats);
            row.size >= if join_for_free { LONG_ROW } else { SHORT_ROW }
        })
}
