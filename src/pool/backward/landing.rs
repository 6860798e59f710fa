//! What a scatter does with a value at its place: gradients add up, and unpooled values replace each other.

use crate::element::Dtype;

#[derive(Clone, Copy, PartialEq)]
pub enum Landing {
    Add,
    Replace,
}

impl Landing {
    /// The type that elements of `dtype` land in.
    pub fn dtype(self, dtype: Dtype) -> Dtype {
        if self == Landing::Add { dtype.widened_half() } else { dtype }
    }
}

/// Evaluates `$body` with `$land` as the closure `|slot: &mut T, value: T|` for elements of `$dtype`.
macro_rules! with_landing {
    (@match $key:expr, $land:ident, $operator:tt, $body:expr, $($pattern:pat => $type:ty),+) => {
        match $key {
            $($pattern => {
                let $land = |slot: &mut $type, value: $type| *slot $operator value;
                $body
            })+
            other => unreachable!("no elements of {other} land this way"),
        }
    };
    ($landing:expr, $dtype:expr, $land:ident => $body:expr) => {
        match $landing {
            Landing::Add => with_landing!(@match $dtype, $land, +=, $body, Dtype::Float32 => f32, Dtype::Float64 => f64,
                Dtype::Complex32 => num_complex::Complex32, Dtype::Complex64 => num_complex::Complex64),
            Landing::Replace => with_landing!(@match $dtype.size(), $land, =, $body,
                1 => [u8; 1], 2 => [u8; 2], 4 => [u8; 4], 8 => [u8; 8], 16 => [u8; 16]),
        }
    };
}

pub(super) use with_landing;
