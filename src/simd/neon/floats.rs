use std::arch::aarch64::*;

use super::Neon;
use crate::simd::intrinsic::recast;
use crate::simd::lane::kind::*;
use crate::simd::{ColumnPair, Float, Floats, Lane, Lanes};

/// Shifts left, or right if `count` is negative.
#[inline(always)]
fn shift<T: Lane>(simd: Neon, a: uint8x16_t, count: i64) -> uint8x16_t {
    let counts = simd.splat(T::from_raw(count));
    by_lane!(T::BYTES, (a, counts), 4 => vshlq_u32, 8 => vshlq_u64)
}

impl Floats for Neon {
    #[inline(always)]
    fn mul_add<T: Float>(self, a: uint8x16_t, b: uint8x16_t, c: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (c, a, b), F32 => vfmaq_f32, F64 => vfmaq_f64)
    }

    #[inline(always)]
    fn mul_sub<T: Float>(self, a: uint8x16_t, b: uint8x16_t, c: uint8x16_t) -> uint8x16_t {
        self.mul_add::<T>(a, b, by_lane!(T::KIND, (c), F32 => vnegq_f32, F64 => vnegq_f64))
    }

    #[inline(always)]
    fn sub_mul<T: Float>(self, c: uint8x16_t, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (c, a, b), F32 => vfmsq_f32, F64 => vfmsq_f64)
    }

    #[inline(always)]
    fn sqrt<T: Float>(self, a: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (a), F32 => vsqrtq_f32, F64 => vsqrtq_f64)
    }

    #[inline(always)]
    fn floor<T: Float>(self, a: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (a), F32 => vrndmq_f32, F64 => vrndmq_f64)
    }

    #[inline(always)]
    fn shift_left<T: Lane>(self, a: uint8x16_t, count: u32) -> uint8x16_t {
        shift::<T>(self, a, i64::from(count))
    }

    #[inline(always)]
    fn shift_right<T: Lane>(self, a: uint8x16_t, count: u32) -> uint8x16_t {
        shift::<T>(self, a, -i64::from(count))
    }

    #[inline(always)]
    fn look_up_f32(self, table: &ColumnPair<f32>, rows: uint8x16_t) -> [uint8x16_t; 2] {
        let [left, right] = &table.columns;
        // SAFETY: the token proves NEON, and each load takes eight of a column's sixteen values.
        unsafe {
            let rows = vandq_u32(vreinterpretq_u32_u8(rows), vdupq_n_u32(7));
            let bytes = vreinterpretq_u8_u32(vmlaq_n_u32(vdupq_n_u32(0x0302_0100), rows, 0x0404_0404));
            [
                vqtbl2q_u8(vld1q_u8_x2(left.as_ptr().cast()), bytes),
                vqtbl2q_u8(vld1q_u8_x2(right.as_ptr().cast()), bytes),
            ]
        }
    }

    #[inline(always)]
    fn look_up_f64(self, table: &ColumnPair<f64>, rows: uint8x16_t) -> [uint8x16_t; 2] {
        // SAFETY: any bits are two integers, and a row is the bits of a register.
        let (first, second) = unsafe {
            let rows: [usize; 2] = recast(rows);
            (recast(table.rows[rows[0] % 16]), recast(table.rows[rows[1] % 16]))
        };
        self.zip_blocks::<f64>(first, second)
    }
}
