//! The element types.

#[allow(unsafe_code, reason = "on x86-64, a conversion to an integer that vectorises")]
mod convert;
mod exact;
#[cfg(test)]
mod tests;

use std::ffi::CStr;
use std::fmt;

pub use convert::{Element, round_to_odd};

use crate::error::{Error, Result, refuse};

/// The type of a tensor's elements. The numbers are part of the C interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
pub enum Dtype {
    Float32 = 0,
    Float64 = 1,
    /// Two float32.
    Complex32 = 2,
    /// Two float64.
    Complex64 = 3,
    Int64 = 4,
    Int32 = 5,
    Int16 = 6,
    Int8 = 7,
    Uint8 = 8,
    Float16 = 9,
    Bfloat16 = 10,
    Uint16 = 11,
}

impl Dtype {
    /// Every dtype, in the order of their numbers.
    pub const ALL: [Dtype; 12] = {
        use Dtype::*;
        [Float32, Float64, Complex32, Complex64, Int64, Int32, Int16, Int8, Uint8, Float16, Bfloat16, Uint16]
    };

    pub const fn c_name(self) -> &'static CStr {
        match self {
            Dtype::Float32 => c"float32",
            Dtype::Float64 => c"float64",
            Dtype::Complex32 => c"complex32",
            Dtype::Complex64 => c"complex64",
            Dtype::Int64 => c"int64",
            Dtype::Int32 => c"int32",
            Dtype::Int16 => c"int16",
            Dtype::Int8 => c"int8",
            Dtype::Uint8 => c"uint8",
            Dtype::Float16 => c"float16",
            Dtype::Bfloat16 => c"bfloat16",
            Dtype::Uint16 => c"uint16",
        }
    }

    /// The bytes in one element.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Dtype::Int8 | Dtype::Uint8 => 1,
            Dtype::Int16 | Dtype::Uint16 | Dtype::Float16 | Dtype::Bfloat16 => 2,
            Dtype::Float32 | Dtype::Int32 => 4,
            Dtype::Float64 | Dtype::Complex32 | Dtype::Int64 => 8,
            Dtype::Complex64 => 16,
        }
    }

    /// What an element's address must be a multiple of.
    pub const fn alignment(self) -> usize {
        if self.is_complex() { self.size() / 2 } else { self.size() }
    }

    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self, Dtype::Complex32 | Dtype::Complex64)
    }

    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self, Dtype::Int64 | Dtype::Int32 | Dtype::Int16 | Dtype::Int8 | Dtype::Uint8 | Dtype::Uint16)
    }

    #[inline]
    pub const fn is_half(self) -> bool {
        matches!(self, Dtype::Float16 | Dtype::Bfloat16)
    }

    /// Float32 for float16 and bfloat16, and any other type as it is.
    #[inline]
    pub fn widened_half(self) -> Dtype {
        if self.is_half() { Dtype::Float32 } else { self }
    }

    /// The type of a complex number's parts, and any other type as it is.
    pub fn real(self) -> Dtype {
        match self {
            Dtype::Complex32 => Dtype::Float32,
            Dtype::Complex64 => Dtype::Float64,
            real => real,
        }
    }

    /// The least and the greatest value of an integer type.
    pub const fn limits(self) -> [i64; 2] {
        let spare_bits = 64 - 8 * self.size() as u32;
        match self {
            Dtype::Uint8 | Dtype::Uint16 => [0, (u64::MAX >> spare_bits) as i64],
            _ => [i64::MIN >> spare_bits, i64::MAX >> spare_bits],
        }
    }
}

impl TryFrom<i32> for Dtype {
    type Error = Error;

    fn try_from(code: i32) -> Result<Self> {
        match Self::ALL.get(code as usize) {
            Some(&dtype) => Ok(dtype),
            None => refuse!(Dtype, "dtype {code} does not exist: the dtypes are 0 to {}", Self::ALL.len() - 1),
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.c_name().to_string_lossy())
    }
}

/// Evaluates `$body` with `$T` as the [`Element`] type of a [`Dtype`]: `with_element!(dtype, T => size_of::<T>())`.
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_element!(@each $dtype, $T, $body, Float32 f32, Float64 f64,
            Complex32 ::num_complex::Complex<f32>, Complex64 ::num_complex::Complex<f64>,
            Int64 i64, Int32 i32, Int16 i16, Int8 i8, Uint8 u8, Uint16 u16,
            Float16 ::half::f16, Bfloat16 ::half::bf16)
    };
    (@each $dtype:expr, $T:ident, $body:expr, $($name:ident $type:ty),+) => {
        match $dtype {
            $($crate::element::Dtype::$name => {
                type $T = $type;
                $body
            })+
        }
    };
}

pub use with_element;
