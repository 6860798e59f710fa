use std::arch::asm;
use std::arch::x86_64::*;

use super::Avx512;
use crate::simd::intrinsic::recast;
use crate::simd::lane::kind::*;
use crate::simd::{ColumnPair, Float, Floats, Lane};

impl Floats for Avx512 {
    const DIVIDES_SLOWLY: bool = true;

    #[inline(always)]
    fn abreast<T: Lane>(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        #[inline]
        #[target_feature(enable = "avx512f")]
        fn tie(mut a: __m512i, mut b: __m512i) -> [__m512i; 2] {
            // SAFETY: it has no instruction.
            unsafe {
                asm!("/* {} {} */", inout(zmm_reg) a, inout(zmm_reg) b, options(pure, nomem, nostack, preserves_flags))
            };
            [a, b]
        }
        on_registers!(tie, (a, b))
    }

    #[inline(always)]
    fn mul_add<T: Float>(self, a: __m512i, b: __m512i, c: __m512i) -> __m512i {
        by_lane!(T::KIND, (a, b, c), F32 => _mm512_fmadd_ps, F64 => _mm512_fmadd_pd)
    }

    #[inline(always)]
    fn mul_sub<T: Float>(self, a: __m512i, b: __m512i, c: __m512i) -> __m512i {
        by_lane!(T::KIND, (a, b, c), F32 => _mm512_fmsub_ps, F64 => _mm512_fmsub_pd)
    }

    #[inline(always)]
    fn sub_mul<T: Float>(self, c: __m512i, a: __m512i, b: __m512i) -> __m512i {
        by_lane!(T::KIND, (a, b, c), F32 => _mm512_fnmadd_ps, F64 => _mm512_fnmadd_pd)
    }

    #[inline(always)]
    fn sqrt<T: Float>(self, a: __m512i) -> __m512i {
        by_lane!(T::KIND, (a), F32 => _mm512_sqrt_ps, F64 => _mm512_sqrt_pd)
    }

    #[inline(always)]
    fn floor<T: Float>(self, a: __m512i) -> __m512i {
        const DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
        by_lane!(T::KIND, (a), F32 => _mm512_roundscale_ps::<DOWN>, F64 => _mm512_roundscale_pd::<DOWN>)
    }

    #[inline(always)]
    fn exponent<T: Float>(self, a: __m512i) -> __m512i {
        by_lane!(T::KIND, (a), F32 => _mm512_getexp_ps, F64 => _mm512_getexp_pd)
    }

    #[inline(always)]
    fn shift_left<T: Lane>(self, a: __m512i, count: u32) -> __m512i {
        by_lane!(T::BYTES, (a, [u64::from(count), 0]), 4 => _mm512_sll_epi32, 8 => _mm512_sll_epi64)
    }

    #[inline(always)]
    fn shift_right<T: Lane>(self, a: __m512i, count: u32) -> __m512i {
        by_lane!(T::BYTES, (a, [u64::from(count), 0]), 4 => _mm512_srl_epi32, 8 => _mm512_srl_epi64)
    }

    #[inline(always)]
    fn look_up_f32(self, table: &ColumnPair<f32>, rows: __m512i) -> [__m512i; 2] {
        let [left, right] = table.columns;
        [on_registers!(_mm512_permutexvar_epi32, (rows, left)), on_registers!(_mm512_permutexvar_epi32, (rows, right))]
    }

    #[inline(always)]
    fn look_up_f64(self, table: &ColumnPair<f64>, rows: __m512i) -> [__m512i; 2] {
        // SAFETY: the token proves AVX-512, and the two columns are the bits of four registers.
        unsafe {
            let [left, right]: [[__m512i; 2]; 2] = recast(table.columns);
            [_mm512_permutex2var_epi64(left[0], rows, left[1]), _mm512_permutex2var_epi64(right[0], rows, right[1])]
        }
    }
}
