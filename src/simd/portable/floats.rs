//! Baseline x86-64 has no fused multiply-add, and the library's stand-in is slow. So the usual operands take an
//! exact sequence of plain operations here, and only the doubtful ones go to `mul_add`.

use std::array;

use super::Portable;
use super::lanes::from_fn;
use crate::simd::{ColumnPair, Float, Floats, Lane};

const HAS_FUSED_INSTRUCTION: bool = !cfg!(target_arch = "x86_64") || cfg!(target_feature = "fma");

/// The product is exact in float64. Rounding twice can only go wrong from a tie, or among the subnormals.
#[inline(always)]
fn fused_f32(a: f64, b: f64, c: f64) -> (f64, bool) {
    let sum = a * b + c;
    let is_tie = sum.to_bits() as u32 & 0x1fff_ffff == 0x1000_0000;
    (sum, is_tie | ((sum.abs() < f64::from(f32::MIN_POSITIVE)) & (sum != 0.0)))
}

/// Dekker's exact product and Knuth's exact sum. Their two errors are added with a rounding, which can only
/// matter if it lands on half a unit of the result: a number with a short mantissa.
#[inline(always)]
fn fused_f64(a: f64, b: f64, c: f64) -> (f64, bool) {
    let halves = |value: f64| {
        let spread = value * f64::from((1 << 27) + 1);
        let high = spread - (spread - value);
        (high, value - high)
    };
    let ((a_high, a_low), (b_high, b_low), product) = (halves(a), halves(b), a * b);
    let product_error = (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low;
    let sum = product + c;
    let taken = sum - product;
    let sum_error = (product - (sum - taken)) + (c - taken);
    // Subtracting keeps the sign of a zero sum.
    let excess = 0.0 - sum_error - product_error;
    let result = sum - excess;
    let may_be_tie = (excess.to_bits() << 16 == 0) & (sum_error != 0.0) & (product_error != 0.0);
    let underflows = (product.abs() < 1e-290) & (a != 0.0) & (b != 0.0);
    (result, may_be_tie | underflows | !result.is_finite())
}

#[inline(always)]
fn negated<T: Float>(a: T::Array) -> T::Array {
    from_fn(|lane| -a.as_ref()[lane])
}

impl Floats for Portable {
    const INTERLEAVES: bool = false;

    #[inline(never)]
    fn mul_add<T: Float>(self, a: T::Array, b: T::Array, c: T::Array) -> T::Array {
        let operands = |lane: usize| (a.as_ref()[lane].to_f64(), b.as_ref()[lane].to_f64(), c.as_ref()[lane].to_f64());
        if !HAS_FUSED_INSTRUCTION {
            let (mut results, mut doubtful) = (a, false);
            for (lane, result) in results.as_mut().iter_mut().enumerate() {
                let (a, b, c) = operands(lane);
                let (value, doubt) = if T::BYTES == 4 { fused_f32(a, b, c) } else { fused_f64(a, b, c) };
                (*result, doubtful) = (T::from_f64(value), doubtful | doubt);
            }
            if !doubtful {
                return results;
            }
        }
        from_fn(|lane| {
            let (a, b, c) = operands(lane);
            T::from_f64(if T::BYTES == 4 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) })
        })
    }

    #[inline(always)]
    fn mul_sub<T: Float>(self, a: T::Array, b: T::Array, c: T::Array) -> T::Array {
        self.mul_add::<T>(a, b, negated::<T>(c))
    }

    #[inline(always)]
    fn sub_mul<T: Float>(self, c: T::Array, a: T::Array, b: T::Array) -> T::Array {
        self.mul_add::<T>(negated::<T>(a), b, c)
    }

    /// A float32 root taken in float64 still rounds correctly.
    #[inline(never)]
    fn sqrt<T: Float>(self, a: T::Array) -> T::Array {
        from_fn(|lane| T::from_f64(a.as_ref()[lane].to_f64().sqrt()))
    }

    #[inline(never)]
    fn floor<T: Float>(self, a: T::Array) -> T::Array {
        const FIRST_WITHOUT_FRACTION: f64 = 1.0 / f64::EPSILON;
        from_fn(|lane| {
            let value = a.as_ref()[lane].to_f64();
            let shift = if value.abs() < FIRST_WITHOUT_FRACTION { FIRST_WITHOUT_FRACTION } else { 0.0 };
            let nearest = (value.abs() + shift - shift).copysign(value);
            T::from_f64(nearest - if nearest > value { 1.0 } else { 0.0 })
        })
    }

    #[inline(always)]
    fn shift_left<T: Lane>(self, a: T::Array, count: u32) -> T::Array {
        from_fn(|lane| T::from_raw(a.as_ref()[lane].to_raw() << count))
    }

    #[inline(always)]
    fn shift_right<T: Lane>(self, a: T::Array, count: u32) -> T::Array {
        let own_bits = u64::MAX >> (64 - 8 * T::BYTES);
        from_fn(|lane| T::from_raw(((a.as_ref()[lane].to_raw() as u64 & own_bits) >> count) as i64))
    }

    #[inline(always)]
    fn look_up_f32(self, table: &ColumnPair<f32>, rows: [i32; 4]) -> [[f32; 4]; 2] {
        array::from_fn(|column| from_fn(|lane| table.columns[column][rows[lane] as usize % 8]))
    }

    #[inline(always)]
    fn look_up_f64(self, table: &ColumnPair<f64>, rows: [i64; 2]) -> [[f64; 2]; 2] {
        array::from_fn(|column| from_fn(|lane| table.rows[rows[lane] as usize % 16][column]))
    }
}
