//! The Rust type of each dtype, and how a value of one becomes a value of another.

use half::{bf16, f16};
use num_complex::Complex;

use super::Dtype;

/// The Rust type of a [`Dtype`].
///
/// A conversion to a floating type rounds once, to nearest. One to an integer truncates and saturates, with
/// NaN as 0. One from complex to real drops the imaginary part; callers refuse it first.
pub trait Element: bytemuck::Pod + Default + PartialEq + Send + Sync {
    const DTYPE: Dtype;

    fn from_f32(value: f32) -> Self;
    fn from_f64(value: f64) -> Self;
    fn from_i32(value: i32) -> Self;
    fn from_i64(value: i64) -> Self;

    #[inline(always)]
    fn from_parts(real: f64, _imaginary: f64) -> Self {
        Self::from_f64(real)
    }

    fn convert<T: Element>(self) -> T;
}

/// One constructor for each `name(source type)`, all with the same body.
macro_rules! constructors {
    ($($name:ident($source:ty)),+: $value:ident => $body:expr) => {$(
        #[inline(always)]
        fn $name($value: $source) -> Self {
            $body
        }
    )+};
}

macro_rules! element {
    ($type:ty, $dtype:ident, $value:ident => $widened:expr, { $($constructors:tt)+ }) => {
        impl Element for $type {
            const DTYPE: Dtype = Dtype::$dtype;

            $($constructors)+

            #[inline(always)]
            fn convert<T: Element>(self) -> T {
                let $value = self;
                $widened
            }
        }
    };
}

macro_rules! float {
    ($type:ty, $dtype:ident, $complex:ident, $via:ident) => {
        element!($type, $dtype, x => T::$via(x), {
            constructors!(from_f32(f32), from_f64(f64), from_i32(i32), from_i64(i64): x => x as Self);
        });
        element!(Complex<$type>, $complex, x => T::from_parts(x.re as f64, x.im as f64), {
            constructors!(from_f32(f32), from_f64(f64), from_i32(i32), from_i64(i64): x => Self::new(x as $type, 0.0));

            #[inline(always)]
            fn from_parts(real: f64, imaginary: f64) -> Self {
                Self::new(real as $type, imaginary as $type)
            }
        });
    };
}

float!(f32, Float32, Complex32, from_f32);
float!(f64, Float64, Complex64, from_f64);

/// Arm's conversion saturates by itself, and the maximum that a comparison compiles to there keeps a signalling NaN.
#[cfg(not(target_arch = "x86_64"))]
macro_rules! truncate {
    ($x:ident, $float:ty) => {
        $x as Self
    };
}

/// A float to an integer type whose limits it holds exactly. Unlike `as`, this form vectorises.
#[cfg(target_arch = "x86_64")]
macro_rules! truncate {
    ($x:ident, $float:ty) => {{
        // Where the lower limit is 0, the next line sends NaN there already.
        let number = if Self::MIN != 0 && $x.is_nan() { 0.0 } else { $x };
        let above = if number > Self::MIN as $float { number } else { Self::MIN as $float };
        let within = if above < Self::MAX as $float { above } else { Self::MAX as $float };
        // SAFETY: `within` is finite and lies between the limits of a type no wider than i32.
        unsafe { within.to_int_unchecked::<i32>() as Self }
    }};
}

macro_rules! integer {
    ($type:ty, $dtype:ident, $x:ident => $from_f32:expr) => {
        element!($type, $dtype, x => T::from_i32(x as i32), {
            constructors!(from_f32(f32): $x => $from_f32);
            constructors!(from_f64(f64): x => truncate!(x, f64));
            constructors!(from_i32(i32), from_i64(i64): x => x.clamp(Self::MIN as _, Self::MAX as _) as Self);
        });
    };
}

integer!(u8, Uint8, x => truncate!(x, f32));
integer!(i8, Int8, x => truncate!(x, f32));
integer!(i16, Int16, x => truncate!(x, f32));
integer!(u16, Uint16, x => truncate!(x, f32));
integer!(i32, Int32, x => Self::from_f64(x as f64));
element!(i64, Int64, x => T::from_i64(x), {
    constructors!(from_f32(f32), from_f64(f64), from_i32(i32), from_i64(i64): x => x as Self);
});

macro_rules! half_float {
    ($type:ty, $dtype:ident) => {
        element!($type, $dtype, x => T::from_f32(x.to_f32()), {
            constructors!(from_f32(f32): x => <$type>::from_f32(x));
            constructors!(from_f64(f64): x => <$type>::from_f32(round_to_odd(x)));
            constructors!(from_i32(i32): x => <Self as Element>::from_f64(x as f64));
            constructors!(from_i64(i64): x => <Self as Element>::from_f64(with_sticky_low_bits(x)));
        });
    };
}

half_float!(f16, Float16);
half_float!(bf16, Bfloat16);

/// Narrows so that a second rounding, to a half, gives what one rounding would: an inexact result is made odd.
///
/// It keeps 13 bits, two more than a float16 has. Float32 holds those of any value that does not round to 0 or overflow.
#[inline(always)]
pub fn round_to_odd(value: f64) -> f32 {
    const LOST: u64 = (1 << 40) - 1;
    let bits = value.to_bits();
    f64::from_bits((bits | ((bits & LOST) + LOST)) & !LOST) as f32
}

/// Likewise for an integer past 2^53: the bits that a float64 would lose fold into the last one that it keeps.
#[inline(always)]
fn with_sticky_low_bits(value: i64) -> f64 {
    const LOST: i64 = (1 << 11) - 1;
    let exact = value.unsigned_abs() < 1 << 53 || value & LOST == 0;
    (if exact { value } else { value & !LOST | (LOST + 1) }) as f64
}
