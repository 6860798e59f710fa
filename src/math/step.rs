//! One function of a chain, and its operands.

use super::Function;
use crate::element::{Dtype, Element};
use crate::simd::Lane;

/// A number as the bits of the lanes that kernels compute in. Those above the lane's own mean nothing.
#[derive(Clone, Copy, Debug)]
pub struct Scalar(pub i64);

impl Scalar {
    /// For a floating `dtype`. Unless that is float64, the value is rounded to float32.
    #[inline]
    pub fn of_real(dtype: Dtype, value: f64) -> Scalar {
        Scalar(if dtype == Dtype::Float64 { value.to_raw() } else { value.convert::<f32>().to_raw() })
    }

    #[inline(always)]
    pub fn lane<T: Lane>(self) -> T {
        T::from_raw(self.0)
    }
}

/// A function, with the scalars that stand in for its `y` and its `z`.
#[derive(Clone, Copy, Debug)]
pub struct Application {
    pub function: Function,
    pub scalars: [Option<Scalar>; 2],
}

impl Application {
    #[inline]
    pub fn of(function: Function) -> Application {
        Application { function, scalars: [None; 2] }
    }

    #[inline]
    pub fn with(function: Function, y: Scalar) -> Application {
        Application { function, scalars: [Some(y), None] }
    }

    /// `slots` are those of the operands that are not scalars.
    #[inline(always)]
    pub fn step(self, out: usize, slots: &[usize]) -> Step {
        let operand = |number: usize| match (self.scalars[number - 1], slots.get(number)) {
            (None, Some(&slot)) => Operand::Slot(slot),
            (scalar, _) => Operand::Scalar(scalar.unwrap_or(Scalar(0))),
        };
        Step { function: self.function, out, operands: [Operand::Slot(slots[0]), operand(1), operand(2)] }
    }
}

/// One function of a chain, on numbered slots that each hold a value for every element.
///
/// Slot 0 is the output, which only the last step writes. The inputs follow, and then the intermediate results.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub function: Function,
    pub out: usize,
    /// `x`, `y` and `z`. One that the function lacks is a scalar.
    pub operands: [Operand; 3],
}

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Slot(usize),
    Scalar(Scalar),
}
