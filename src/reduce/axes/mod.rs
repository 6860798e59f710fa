//! Reductions along axes, and the functions that normalise by them.
//!
//! This file has the checks of a call. `plan` cuts the work up, and `statistics`, `normalise` and `top` say which passes
//! each group of outputs gets.

mod moments;
mod normalise;
pub mod plan;
mod statistics;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod top;

pub use normalise::{Normalisation, Normaliser};
pub use top::TopK;

use super::Extremum;
pub use super::kernels::groups::{Input, Region};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::{PerAxis, Sizes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    Sum,
    Mean,
    Extreme(Extremum),
    /// The index of the extreme, along one axis.
    Position(Extremum),
    Variance,
    Deviation,
    LogSumExp,
    /// With its `p`.
    Norm(f64),
}

impl Statistic {
    pub fn name(self) -> &'static str {
        match self {
            Statistic::Sum => "sum",
            Statistic::Mean => "mean",
            Statistic::Extreme(Extremum::Max) => "max",
            Statistic::Extreme(Extremum::Min) => "min",
            Statistic::Position(Extremum::Max) => "argmax",
            Statistic::Position(Extremum::Min) => "argmin",
            Statistic::Variance => "var",
            Statistic::Deviation => "std",
            Statistic::LogSumExp => "logsumexp",
            Statistic::Norm(_) => "norm",
        }
    }

    /// The result when there are no terms. An extreme has none.
    pub fn of_nothing(self) -> f64 {
        match self {
            Statistic::Sum | Statistic::Norm(_) => 0.0,
            Statistic::LogSumExp => f64::NEG_INFINITY,
            _ => f64::NAN,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub skips_nan: bool,
    pub is_unbiased: bool,
    pub keeps_axes: bool,
    pub rounds_half_away: bool,
}

/// A statistic along some axes, checked against the dtype and the sizes of its input.
#[derive(Clone, Copy, Debug)]
pub struct AxisReduction {
    pub statistic: Statistic,
    pub options: Options,
    /// A bit for each axis.
    pub reduced: u32,
}

/// Checks a caller's axis, which counts from the end if it is negative.
pub fn checked_axis(name: impl std::fmt::Display, axis: i32, sizes: &[usize]) -> Result<usize> {
    let rank = sizes.len() as i32;
    if !(-rank..rank).contains(&axis) {
        refuse!(Range, "{name} is {axis}, but must be one of the {rank} axes of x, which is {}", Sizes(sizes));
    }
    Ok(axis.rem_euclid(rank) as usize)
}

/// A bit for each of a caller's `axes`, or for every axis if there are none.
pub fn checked_axes(axes: &[i32], sizes: &[usize]) -> Result<u32> {
    let mut bits = if axes.is_empty() { (1 << sizes.len()) - 1 } else { 0 };
    for (place, &axis) in axes.iter().enumerate() {
        let number = checked_axis(format_args!("axes[{place}]"), axis, sizes)?;
        if bits >> number & 1 == 1 {
            refuse!(Argument, "axes[{place}] is {axis}, which repeats axis {number}");
        }
        bits |= 1 << number;
    }
    Ok(bits)
}

pub fn check_floating(dtype: Dtype) -> Result<()> {
    if dtype.is_integer() || dtype.is_complex() {
        refuse!(Dtype, "x is {dtype}, but must be float32, float64, float16 or bfloat16");
    }
    Ok(())
}

pub fn check_real(dtype: Dtype) -> Result<()> {
    if dtype.is_complex() {
        refuse!(Dtype, "x is {dtype}, but must be real");
    }
    Ok(())
}

/// Refuses an operand or an output whose dtype is not the `wanted` one.
pub fn check_dtype(name: &str, dtype: Dtype, wanted: Dtype, x: Dtype) -> Result<()> {
    if dtype != wanted {
        refuse!(Dtype, "{name} is {dtype}, but must be {wanted}{}", if wanted == x { " like x" } else { "" });
    }
    Ok(())
}

/// The narrowest lanes that hold every value of a real `dtype`.
fn exact_lanes(dtype: Dtype) -> Dtype {
    match dtype {
        Dtype::Int64 => Dtype::Int64,
        Dtype::Float64 | Dtype::Int32 => Dtype::Float64,
        _ => Dtype::Float32,
    }
}

impl AxisReduction {
    pub fn new(statistic: Statistic, options: Options, reduced: u32, dtype: Dtype, sizes: &[usize]) -> Result<Self> {
        let reduction = AxisReduction { statistic, options, reduced };
        match statistic {
            Statistic::Sum | Statistic::Mean => {}
            Statistic::Extreme(_) | Statistic::Position(_) => {
                check_real(dtype)?;
                if reduction.terms(sizes) == 0 {
                    refuse!(
                        Shape,
                        "x is {}, but a reduced axis must not be empty: nothing has no {}",
                        Sizes(sizes),
                        statistic.name()
                    );
                }
            }
            Statistic::Norm(p) if p.is_nan() || p <= 0.0 => refuse!(Argument, "p is {p:?}, but must be above 0"),
            _ => check_floating(dtype)?,
        }
        Ok(reduction)
    }

    pub fn is_reduced(&self, axis: usize) -> bool {
        self.reduced >> axis & 1 == 1
    }

    /// Of each output, for an input of these `sizes`.
    pub fn terms(&self, sizes: &[usize]) -> usize {
        let reduced = (0..sizes.len()).filter(|&axis| self.is_reduced(axis));
        reduced.fold(usize::from(!sizes.is_empty()), |terms, axis| terms * sizes[axis])
    }

    pub fn result_dtype(&self, x: Dtype) -> Dtype {
        match self.statistic {
            Statistic::Position(_) => Dtype::Int64,
            Statistic::Sum if x.is_integer() => Dtype::Int64,
            _ => x,
        }
    }

    pub fn result_sizes(&self, sizes: &[usize]) -> PerAxis {
        let mut result = PerAxis::new();
        for (axis, &size) in sizes.iter().enumerate() {
            if !self.is_reduced(axis) || self.options.keeps_axes {
                result.push(if self.is_reduced(axis) { 1 } else { size });
            }
        }
        if result.is_empty() {
            result.push(1);
        }
        result
    }
}
