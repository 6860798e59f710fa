use std::arch::asm;
use std::arch::x86_64::*;
use std::convert::identity;

use super::Avx512;
use crate::simd::lane::kind::*;
use crate::simd::lanes::evens_first;
use crate::simd::{Float, Lane, Lanes};

/// A mask of the first `count` lanes, up to 64.
#[inline(always)]
fn first(_: Avx512, count: usize) -> u64 {
    on_registers!(_bzhi_u64, (u64::MAX, count as u32))
}

/// A method of the closure, not a free function: the compiler then builds each kernel with its own module, in parallel.
trait Entry<R>: FnOnce() -> R + Sized {
    /// # Safety
    /// The processor has these features.
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,f16c,bmi2,popcnt")]
    unsafe fn with_avx512(self) -> R {
        self()
    }
}

impl<R, F: FnOnce() -> R> Entry<R> for F {}

impl Lanes for Avx512 {
    const BYTES: usize = 64;
    const NARROWEST_MASKED_LANE: usize = 1;
    const MAX_SIGNALS_NAN: bool = true;
    const PERMUTES_PAIRS: bool = true;
    type Register<T: Lane> = __m512i;
    /// The bits past the last lane are 0.
    type Mask<B: Lane> = u64;

    #[inline(always)]
    unsafe fn assume() -> Self {
        Avx512(())
    }

    #[inline(always)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        // SAFETY: the token proves these features.
        unsafe { body.with_avx512() }
    }

    #[inline(always)]
    fn splat<T: Lane>(self, value: T) -> __m512i {
        let bits = value.to_raw();
        match T::BYTES {
            8 => on_registers!(_mm512_set1_epi64, (bits)),
            4 => on_registers!(_mm512_set1_epi32, (bits as i32)),
            2 => on_registers!(_mm512_set1_epi16, (bits as i16)),
            _ => on_registers!(_mm512_set1_epi8, (bits as i8)),
        }
    }

    #[inline(always)]
    unsafe fn load_first<T: Lane>(self, from: *const T, count: usize) -> __m512i {
        let mask = first(self, count);
        // SAFETY: a masked load touches only the first `count` lanes.
        unsafe {
            match T::BYTES {
                8 => _mm512_maskz_loadu_epi64(mask as u8, from.cast()),
                4 => _mm512_maskz_loadu_epi32(mask as u16, from.cast()),
                2 => _mm512_maskz_loadu_epi16(mask as u32, from.cast()),
                _ => _mm512_maskz_loadu_epi8(mask, from.cast()),
            }
        }
    }

    #[inline(always)]
    unsafe fn store_first<T: Lane>(self, to: *mut T, count: usize, a: __m512i) {
        let mask = first(self, count);
        // SAFETY: a masked store touches only the first `count` lanes.
        unsafe {
            match T::BYTES {
                8 => _mm512_mask_storeu_epi64(to.cast(), mask as u8, a),
                4 => _mm512_mask_storeu_epi32(to.cast(), mask as u16, a),
                2 => _mm512_mask_storeu_epi16(to.cast(), mask as u32, a),
                _ => _mm512_mask_storeu_epi8(to.cast(), mask, a),
            }
        }
    }

    #[inline(always)]
    unsafe fn load_blocks<T: Lane>(self, from: *const T, step: usize) -> __m512i {
        // SAFETY: the caller says that all four blocks are readable.
        unsafe {
            let a = _mm512_castsi128_si512(_mm_loadu_si128(from.cast()));
            let a = _mm512_inserti32x4::<1>(a, _mm_loadu_si128(from.add(step).cast()));
            let a = _mm512_inserti32x4::<2>(a, _mm_loadu_si128(from.add(2 * step).cast()));
            _mm512_inserti32x4::<3>(a, _mm_loadu_si128(from.add(3 * step).cast()))
        }
    }

    #[inline(always)]
    unsafe fn load_masked<T: Lane>(self, mask: u64, from: *const T, fill: __m512i) -> __m512i {
        // SAFETY: a masked load touches only the chosen lanes.
        unsafe {
            match T::BYTES {
                8 => _mm512_mask_loadu_epi64(fill, mask as u8, from.cast()),
                4 => _mm512_mask_loadu_epi32(fill, mask as u16, from.cast()),
                2 => _mm512_mask_loadu_epi16(fill, mask as u32, from.cast()),
                _ => _mm512_mask_loadu_epi8(fill, mask, from.cast()),
            }
        }
    }

    #[inline(always)]
    unsafe fn load_narrow_masked<N: Lane, B: Lane<Bits = B>>(self, mask: u64, from: *const N) -> __m512i {
        // SAFETY: a masked load touches only the chosen values.
        unsafe {
            match (N::BYTES, B::BYTES) {
                (1, 2) => _mm512_zextsi256_si512(_mm256_maskz_loadu_epi8(mask as u32, from.cast())),
                (1, _) => _mm512_zextsi128_si512(_mm_maskz_loadu_epi8(mask as u16, from.cast())),
                _ => _mm512_zextsi256_si512(_mm256_maskz_loadu_epi16(mask as u16, from.cast())),
            }
        }
    }

    #[inline(always)]
    fn permute_pair<T: Lane>(self, a: __m512i, b: __m512i, sources: __m512i) -> __m512i {
        by_lane!(T::BYTES, (a, sources, b), 2 => _mm512_permutex2var_epi16, 4 => _mm512_permutex2var_ps,
            8 => _mm512_permutex2var_pd)
    }

    #[inline(always)]
    fn lanes_between<B: Lane<Bits = B>>(self, start: usize, end: usize) -> u64 {
        first(self, end) & !first(self, start)
    }

    #[inline(always)]
    fn and<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        on_registers!(_mm512_and_si512, (a, b))
    }

    #[inline(always)]
    fn or<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        on_registers!(_mm512_or_si512, (a, b))
    }

    #[inline(always)]
    fn xor<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        on_registers!(_mm512_xor_si512, (a, b))
    }

    #[inline(always)]
    fn add<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        by_lane!(T::KIND, (a, b), F32 => _mm512_add_ps, F64 => _mm512_add_pd, I64 => _mm512_add_epi64,
            I32 => _mm512_add_epi32, I16 => _mm512_add_epi16, I8 | U8 => _mm512_add_epi8)
    }

    #[inline(always)]
    fn sub<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        by_lane!(T::KIND, (a, b), F32 => _mm512_sub_ps, F64 => _mm512_sub_pd, I64 => _mm512_sub_epi64,
            I32 => _mm512_sub_epi32, I16 => _mm512_sub_epi16, I8 | U8 => _mm512_sub_epi8)
    }

    #[inline(always)]
    fn mul<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        by_lane!(T::KIND, (a, b), F32 => _mm512_mul_ps, F64 => _mm512_mul_pd, I32 => _mm512_mullo_epi32,
            I16 => _mm512_mullo_epi16)
    }

    #[inline(always)]
    fn div<T: Float>(self, a: __m512i, b: __m512i) -> __m512i {
        by_lane!(T::KIND, (a, b), F32 => _mm512_div_ps, F64 => _mm512_div_pd)
    }

    #[inline(always)]
    fn round_even<T: Float>(self, a: __m512i) -> __m512i {
        const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
        by_lane!(T::KIND, (a), F32 => _mm512_roundscale_ps::<NEAREST>, F64 => _mm512_roundscale_pd::<NEAREST>)
    }

    #[inline(always)]
    fn max<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        by_lane!(T::KIND, (a, b), F32 => _mm512_max_ps, F64 => _mm512_max_pd, I64 => _mm512_max_epi64,
            I32 => _mm512_max_epi32, I16 => _mm512_max_epi16, I8 => _mm512_max_epi8, U8 => _mm512_max_epu8)
    }

    #[inline(always)]
    fn min<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        by_lane!(T::KIND, (a, b), F32 => _mm512_min_ps, F64 => _mm512_min_pd, I64 => _mm512_min_epi64,
            I32 => _mm512_min_epi32, I16 => _mm512_min_epi16, I8 => _mm512_min_epi8, U8 => _mm512_min_epu8)
    }

    #[inline(always)]
    fn min_unsigned(self, a: __m512i, b: __m512i) -> __m512i {
        on_registers!(_mm512_min_epu16, (a, b))
    }

    #[inline(always)]
    fn mul_high_unsigned(self, a: __m512i, b: __m512i) -> __m512i {
        // In a loop, the compiler turns the intrinsic into products of 32 bits.
        #[inline]
        #[target_feature(enable = "avx512bw")]
        fn multiply(mut a: __m512i, b: __m512i) -> __m512i {
            // SAFETY: it touches only these registers.
            unsafe {
                asm!(
                    "vpmulhuw {0}, {0}, {1}",
                    inout(zmm_reg) a,
                    in(zmm_reg) b,
                    options(pure, nomem, nostack, preserves_flags),
                )
            };
            a
        }
        on_registers!(multiply, (a, b))
    }

    #[inline(always)]
    fn max_unsigned(self, a: __m512i, b: __m512i) -> __m512i {
        on_registers!(_mm512_max_epu16, (a, b))
    }

    #[inline(always)]
    fn less<T: Lane>(self, a: __m512i, b: __m512i) -> u64 {
        by_lane!(T::KIND, (a, b) as u64, F32 => _mm512_cmp_ps_mask::<_CMP_LT_OQ>,
            F64 => _mm512_cmp_pd_mask::<_CMP_LT_OQ>, I64 => _mm512_cmplt_epi64_mask, I32 => _mm512_cmplt_epi32_mask,
            I16 => _mm512_cmplt_epi16_mask, I8 => _mm512_cmplt_epi8_mask, U8 => _mm512_cmplt_epu8_mask)
    }

    #[inline(always)]
    fn less_equal<T: Lane>(self, a: __m512i, b: __m512i) -> u64 {
        by_lane!(T::KIND, (a, b) as u64, F32 => _mm512_cmp_ps_mask::<_CMP_LE_OQ>,
            F64 => _mm512_cmp_pd_mask::<_CMP_LE_OQ>, I64 => _mm512_cmple_epi64_mask, I32 => _mm512_cmple_epi32_mask,
            I16 => _mm512_cmple_epi16_mask, I8 => _mm512_cmple_epi8_mask, U8 => _mm512_cmple_epu8_mask)
    }

    #[inline(always)]
    fn equal<T: Lane>(self, a: __m512i, b: __m512i) -> u64 {
        by_lane!(T::KIND, (a, b) as u64, F32 => _mm512_cmp_ps_mask::<_CMP_EQ_OQ>,
            F64 => _mm512_cmp_pd_mask::<_CMP_EQ_OQ>, I64 => _mm512_cmpeq_epi64_mask, I32 => _mm512_cmpeq_epi32_mask,
            I16 => _mm512_cmpeq_epi16_mask, I8 | U8 => _mm512_cmpeq_epi8_mask)
    }

    #[inline(always)]
    fn unordered<T: Lane>(self, a: __m512i, b: __m512i) -> u64 {
        by_lane!(T::KIND, (a, b) as u64, F32 => _mm512_cmp_ps_mask::<_CMP_UNORD_Q>,
            F64 => _mm512_cmp_pd_mask::<_CMP_UNORD_Q>)
    }

    #[inline(always)]
    fn mask_and<B: Lane>(self, a: u64, b: u64) -> u64 {
        a & b
    }

    #[inline(always)]
    fn mask_or<B: Lane>(self, a: u64, b: u64) -> u64 {
        a | b
    }

    #[inline(always)]
    fn mask_not<B: Lane>(self, a: u64) -> u64 {
        a ^ (u64::MAX >> (64 - 64 / B::BYTES))
    }

    #[inline(always)]
    fn mask_any<B: Lane>(self, a: u64) -> bool {
        a != 0
    }

    #[inline(always)]
    fn mask_bits<B: Lane<Bits = B>>(self, a: u64) -> u32 {
        a as u32 & ((1 << (Self::BYTES / B::BYTES)) - 1)
    }

    #[inline(always)]
    fn compress<T: Lane<Bits = i32>>(self, mask: u64, a: __m512i) -> (__m512i, usize) {
        (on_registers!(_mm512_mask_compress_epi32, (a, mask as u16, a)), (mask as u16).count_ones() as usize)
    }

    #[inline(always)]
    fn select<T: Lane>(self, mask: u64, yes: __m512i, no: __m512i) -> __m512i {
        match T::KIND {
            F32 => on_registers!(_mm512_mask_blend_ps, (mask as u16, no, yes)),
            F64 => on_registers!(_mm512_mask_blend_pd, (mask as u8, no, yes)),
            I64 => on_registers!(_mm512_mask_blend_epi64, (mask as u8, no, yes)),
            I32 => on_registers!(_mm512_mask_blend_epi32, (mask as u16, no, yes)),
            I16 => on_registers!(_mm512_mask_blend_epi16, (mask as u32, no, yes)),
            _ => on_registers!(_mm512_mask_blend_epi8, (mask, no, yes)),
        }
    }

    #[inline(always)]
    fn permute<T: Lane>(self, a: __m512i, sources: __m512i) -> __m512i {
        // SAFETY: the token proves AVX-512 F and BW, and only registers are touched.
        unsafe {
            if const { T::BYTES >= 4 } {
                return _mm512_permutexvar_epi32(_mm512_srli_epi32::<2>(sources), a);
            }
            let for_even = _mm512_permutexvar_epi16(_mm512_srli_epi16::<1>(sources), a);
            if const { T::BYTES == 2 } {
                return for_even;
            }
            // Bytes cannot cross blocks without VBMI: fetch the word that holds each, then pick its half.
            let for_odd = _mm512_permutexvar_epi16(_mm512_srli_epi16::<9>(sources), a);
            let own_word = _mm512_set4_epi32(0x0e0e_0c0c, 0x0a0a_0808, 0x0606_0404, 0x0202_0000);
            let half = _mm512_or_si512(own_word, _mm512_and_si512(sources, self.splat(1u8)));
            _mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(for_even, half), 0xaaaa_aaaa_aaaa_aaaa, for_odd, half)
        }
    }

    #[inline(always)]
    fn permute_blocks(self, a: __m512i, sources: __m512i) -> __m512i {
        on_registers!(_mm512_shuffle_epi8, (a, sources))
    }

    #[inline(always)]
    fn zip_blocks<T: Lane>(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        [
            by_lane!(T::BYTES, (a, b), 8 => _mm512_unpacklo_epi64, 4 => _mm512_unpacklo_epi32,
                2 => _mm512_unpacklo_epi16, _ => _mm512_unpacklo_epi8),
            by_lane!(T::BYTES, (a, b), 8 => _mm512_unpackhi_epi64, 4 => _mm512_unpackhi_epi32,
                2 => _mm512_unpackhi_epi16, _ => _mm512_unpackhi_epi8),
        ]
    }

    #[inline(always)]
    fn unzip<T: Lane>(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        const EVEN_OF_16: [i32; 16] = [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30];
        const EVEN_OF_8: [i64; 8] = [0, 2, 4, 6, 8, 10, 12, 14];
        if const { T::BYTES == 4 } {
            let even: __m512i = on_registers!(identity::<__m512i>, (EVEN_OF_16));
            return [
                self.permute_pair::<T>(a, b, even),
                self.permute_pair::<T>(a, b, self.add::<i32>(even, self.splat(1))),
            ];
        }
        let (sources, even) = ([evens_first::<T>(); 4], on_registers!(identity::<__m512i>, (EVEN_OF_8)));
        let [a, b] = match T::BYTES {
            8 => [a, b],
            _ => [on_registers!(_mm512_shuffle_epi8, (a, sources)), on_registers!(_mm512_shuffle_epi8, (b, sources))],
        };
        let odd = self.add::<i64>(even, self.splat(1_i64));
        [self.permute_pair::<i64>(a, b, even), self.permute_pair::<i64>(a, b, odd)]
    }
}
