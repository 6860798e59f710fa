use std::arch::asm;
use std::arch::x86_64::*;

use super::Avx2;
use crate::simd::intrinsic::recast;
use crate::simd::lane::kind::*;
use crate::simd::{ColumnPair, Float, Floats, Lane};

impl Floats for Avx2 {
    const DIVIDES_SLOWLY: bool = true;

    #[inline(always)]
    fn abreast<T: Lane>(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        #[inline]
        #[target_feature(enable = "avx2")]
        fn tie(mut a: __m256i, mut b: __m256i) -> [__m256i; 2] {
            // SAFETY: it has no instruction.
            unsafe {
                asm!("/* {} {} */", inout(ymm_reg) a, inout(ymm_reg) b, options(pure, nomem, nostack, preserves_flags))
            };
            [a, b]
        }
        on_registers!(tie, (a, b))
    }

    #[inline(always)]
    fn mul_add<T: Float>(self, a: __m256i, b: __m256i, c: __m256i) -> __m256i {
        by_lane!(T::KIND, (a, b, c), F32 => _mm256_fmadd_ps, F64 => _mm256_fmadd_pd)
    }

    #[inline(always)]
    fn mul_sub<T: Float>(self, a: __m256i, b: __m256i, c: __m256i) -> __m256i {
        by_lane!(T::KIND, (a, b, c), F32 => _mm256_fmsub_ps, F64 => _mm256_fmsub_pd)
    }

    #[inline(always)]
    fn sub_mul<T: Float>(self, c: __m256i, a: __m256i, b: __m256i) -> __m256i {
        by_lane!(T::KIND, (a, b, c), F32 => _mm256_fnmadd_ps, F64 => _mm256_fnmadd_pd)
    }

    #[inline(always)]
    fn sqrt<T: Float>(self, a: __m256i) -> __m256i {
        by_lane!(T::KIND, (a), F32 => _mm256_sqrt_ps, F64 => _mm256_sqrt_pd)
    }

    #[inline(always)]
    fn floor<T: Float>(self, a: __m256i) -> __m256i {
        const DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
        by_lane!(T::KIND, (a), F32 => _mm256_round_ps::<DOWN>, F64 => _mm256_round_pd::<DOWN>)
    }

    #[inline(always)]
    fn keep<T: Float>(self, mask: __m256i, a: __m256i) -> __m256i {
        on_registers!(_mm256_and_si256, (mask, a))
    }

    #[inline(always)]
    fn shift_left<T: Lane>(self, a: __m256i, count: u32) -> __m256i {
        by_lane!(T::BYTES, (a, [u64::from(count), 0]), 4 => _mm256_sll_epi32, 8 => _mm256_sll_epi64)
    }

    #[inline(always)]
    fn shift_right<T: Lane>(self, a: __m256i, count: u32) -> __m256i {
        by_lane!(T::BYTES, (a, [u64::from(count), 0]), 4 => _mm256_srl_epi32, 8 => _mm256_srl_epi64)
    }

    #[inline(always)]
    fn look_up_f32(self, table: &ColumnPair<f32>, rows: __m256i) -> [__m256i; 2] {
        let [left, right] = &table.columns;
        // SAFETY: the token proves AVX2, and each load takes eight of a column's sixteen values.
        unsafe {
            [
                _mm256_permutevar8x32_epi32(_mm256_loadu_si256(left.as_ptr().cast()), rows),
                _mm256_permutevar8x32_epi32(_mm256_loadu_si256(right.as_ptr().cast()), rows),
            ]
        }
    }

    /// A load for each lane: it beats both a gather and the eight permutes that sixteen rows would take.
    #[inline(always)]
    fn look_up_f64(self, table: &ColumnPair<f64>, rows: __m256i) -> [__m256i; 2] {
        // SAFETY: the token proves AVX2, any bits are four integers, and each load takes one row.
        unsafe {
            let rows: [usize; 4] = recast(rows);
            let row = |lane: usize| table.rows[rows[lane] % 16].as_ptr().cast();
            let (even, odd) = (_mm256_loadu2_m128i(row(2), row(0)), _mm256_loadu2_m128i(row(3), row(1)));
            [_mm256_unpacklo_epi64(even, odd), _mm256_unpackhi_epi64(even, odd)]
        }
    }
}
