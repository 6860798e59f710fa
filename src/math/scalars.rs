//! A caller's numbers as scalars of the kernels.
//!
//! A float is rounded. An integer type's result must be that of exact arithmetic and then saturation, so a number that
//! the type cannot hold is put in terms of some that it can.

use super::{Application, Arity, Function, Scalar};
use crate::element::Dtype;
use crate::error::{Result, refuse};

/// A function of `x` and some `numbers`, as one application, and perhaps a second to its result.
#[inline(always)]
pub fn with_numbers(function: Function, dtype: Dtype, numbers: &[f64]) -> Result<(Application, Option<Application>)> {
    match *numbers {
        [] => Ok((Application::of(function), None)),
        [a] if !dtype.is_integer() => Ok((Application::with(function, Scalar::of_real(dtype, a)), None)),
        [a] if function.is_comparison() => Ok((comparison(function, dtype, a), None)),
        [a] => arithmetic(function, dtype, a),
        [low, high, ..] => Ok((bounded(function, dtype, low, high)?, None)),
    }
}

fn limits(dtype: Dtype) -> [i128; 2] {
    dtype.limits().map(i128::from)
}

fn saturated(dtype: Dtype, value: i128) -> Scalar {
    let [lowest, highest] = limits(dtype);
    Scalar(value.clamp(lowest, highest) as i64)
}

fn bounded(function: Function, dtype: Dtype, low: f64, high: f64) -> Result<Application> {
    debug_assert!(function.arity() == Arity::Bounded);
    if low.is_nan() || high.is_nan() || low > high {
        refuse!(Argument, "low is {low:?} and high is {high:?}, but they must be numbers with low <= high");
    }
    if dtype.is_integer() && low.ceil() > high.floor() {
        refuse!(Range, "low is {low:?} and high is {high:?}, but x is {dtype}, and no whole number lies between them");
    }
    let scalars = match dtype.is_integer() {
        true => [low.ceil(), high.floor()].map(|bound| saturated(dtype, bound as i128)),
        false => [low, high].map(|bound| Scalar::of_real(dtype, bound)),
    };
    Ok(Application { function, scalars: scalars.map(Some) })
}

fn comparison(function: Function, dtype: Dtype, a: f64) -> Application {
    use Function::*;
    let [lowest, highest] = limits(dtype);
    let constant = |holds: bool| Application::with(if holds { Ge } else { Lt }, Scalar(lowest as i64));
    let whole = if matches!(function, Lt | Ge) { a.ceil() } else { a.floor() } as i128;
    match function {
        _ if a.is_nan() => constant(function == Ne),
        Eq | Ne if a.fract() != 0.0 => constant(function == Ne),
        _ if whole < lowest => constant(matches!(function, Gt | Ge | Ne)),
        _ if whole > highest => constant(matches!(function, Lt | Le | Ne)),
        _ => Application::with(function, Scalar(whole as i64)),
    }
}

fn arithmetic(function: Function, dtype: Dtype, a: f64) -> Result<(Application, Option<Application>)> {
    use Function::*;
    if a.fract() != 0.0 {
        refuse!(Range, "a is {a:?}, but must be a whole number, since x is {dtype}");
    }
    let ([lowest, highest], whole) = (limits(dtype), a as i128);
    let with = |function: Function, value: i128| Application::with(function, saturated(dtype, value));
    if function == Mul {
        // The highest value takes -1 only to the one above the lowest.
        return Ok((with(Mul, whole), (whole > highest && lowest < 0).then(|| with(Mul, 2))));
    }
    let (function, size) = (if (function == Add) == (whole >= 0) { Add } else { Sub }, whole.saturating_abs());
    Ok(if size <= highest {
        (with(function, size), None)
    } else if size < highest - lowest {
        (with(function, highest), Some(with(function, size - highest)))
    } else {
        let limit = saturated(dtype, if function == Add { highest } else { lowest });
        (Application { function: Clamp, scalars: [Some(limit); 2] }, None)
    })
}
