use std::arch::asm;
use std::arch::x86_64::*;

use super::Avx2;
use crate::simd::lane::kind::*;
use crate::simd::lanes::{evens_first, load_lane_by_lane};
use crate::simd::{Float, Lane, Lanes};

/// A method of the closure, not a free function: the compiler then builds each kernel with its own module, in parallel.
trait Entry<R>: FnOnce() -> R + Sized {
    /// # Safety
    /// The processor has these features.
    #[target_feature(enable = "avx2,fma,f16c,bmi2,popcnt")]
    unsafe fn with_avx2(self) -> R {
        self()
    }
}

impl<R, F: FnOnce() -> R> Entry<R> for F {}

impl Lanes for Avx2 {
    const BYTES: usize = 32;
    const NARROWEST_MASKED_LANE: usize = 4;
    const MAX_SIGNALS_NAN: bool = true;
    type Register<T: Lane> = __m256i;
    type Mask<B: Lane> = __m256i;

    #[inline(always)]
    unsafe fn assume() -> Self {
        Avx2(())
    }

    #[inline(always)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        // SAFETY: the token proves these features.
        unsafe { body.with_avx2() }
    }

    #[inline(always)]
    fn splat<T: Lane>(self, value: T) -> __m256i {
        let bits = value.to_raw();
        match T::BYTES {
            8 => on_registers!(_mm256_set1_epi64x, (bits)),
            4 => on_registers!(_mm256_set1_epi32, (bits as i32)),
            2 => on_registers!(_mm256_set1_epi16, (bits as i16)),
            _ => on_registers!(_mm256_set1_epi8, (bits as i8)),
        }
    }

    #[inline(always)]
    unsafe fn load_first<T: Lane>(self, from: *const T, count: usize) -> __m256i {
        let (words, spare) = (count * T::BYTES / 4, count * T::BYTES % 4);
        // SAFETY: a masked load touches only the chosen words, and the loop only the bytes left after them.
        unsafe {
            let (position, end) = (_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(words as i32));
            let whole = _mm256_maskload_epi32(from.cast(), _mm256_cmpgt_epi32(end, position));
            if spare == 0 {
                return whole;
            }
            let byte = |index: usize| i32::from(*from.cast::<u8>().add(4 * words + index)) << (8 * index);
            let last = _mm256_set1_epi32(byte(0) | byte(spare / 2) | byte(spare - 1));
            _mm256_blendv_epi8(whole, last, _mm256_cmpeq_epi32(end, position))
        }
    }

    /// In pieces of halving size: a masked store takes dozens of cycles on Zen.
    #[inline(always)]
    unsafe fn store_first<T: Lane>(self, to: *mut T, count: usize, a: __m256i) {
        let (bytes, to) = (count * T::BYTES, to.cast::<u8>());
        // SAFETY: each bit of `bytes` writes that many bytes after those of the higher bits, `bytes` in all.
        unsafe {
            if bytes == 32 {
                return _mm256_storeu_si256(to.cast(), a);
            }
            let mut rest = _mm256_castsi256_si128(a);
            if bytes & 16 != 0 {
                _mm_storeu_si128(to.cast(), rest);
                rest = _mm256_extracti128_si256::<1>(a);
            }
            if bytes & 8 != 0 {
                _mm_storeu_si64(to.add(bytes & 16), rest);
                rest = _mm_srli_si128::<8>(rest);
            }
            if bytes & 4 != 0 {
                _mm_storeu_si32(to.add(bytes & 24), rest);
                rest = _mm_srli_si128::<4>(rest);
            }
            if bytes & 2 != 0 {
                _mm_storeu_si16(to.add(bytes & 28), rest);
                rest = _mm_srli_si128::<2>(rest);
            }
            if bytes & 1 != 0 {
                *to.add(bytes & 30) = _mm_cvtsi128_si32(rest) as u8;
            }
        }
    }

    #[inline(always)]
    unsafe fn load_blocks<T: Lane>(self, from: *const T, step: usize) -> __m256i {
        // SAFETY: the caller says that both blocks are readable.
        unsafe { _mm256_loadu2_m128i(from.add(step).cast(), from.cast()) }
    }

    #[inline(always)]
    unsafe fn load_masked<T: Lane>(self, mask: __m256i, from: *const T, fill: __m256i) -> __m256i {
        // SAFETY: both ways touch only the chosen lanes.
        unsafe {
            if const { T::BYTES < 4 } {
                return load_lane_by_lane(self, mask, from, fill);
            }
            _mm256_or_si256(_mm256_maskload_epi32(from.cast(), mask), _mm256_andnot_si256(mask, fill))
        }
    }

    #[inline(always)]
    fn and<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        on_registers!(_mm256_and_si256, (a, b))
    }

    #[inline(always)]
    fn or<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        on_registers!(_mm256_or_si256, (a, b))
    }

    #[inline(always)]
    fn xor<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        on_registers!(_mm256_xor_si256, (a, b))
    }

    #[inline(always)]
    fn add<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        by_lane!(T::KIND, (a, b), F32 => _mm256_add_ps, F64 => _mm256_add_pd, I64 => _mm256_add_epi64,
            I32 => _mm256_add_epi32, I16 => _mm256_add_epi16, I8 | U8 => _mm256_add_epi8)
    }

    #[inline(always)]
    fn sub<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        by_lane!(T::KIND, (a, b), F32 => _mm256_sub_ps, F64 => _mm256_sub_pd, I64 => _mm256_sub_epi64,
            I32 => _mm256_sub_epi32, I16 => _mm256_sub_epi16, I8 | U8 => _mm256_sub_epi8)
    }

    #[inline(always)]
    fn mul<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        by_lane!(T::KIND, (a, b), F32 => _mm256_mul_ps, F64 => _mm256_mul_pd, I32 => _mm256_mullo_epi32,
            I16 => _mm256_mullo_epi16)
    }

    #[inline(always)]
    fn div<T: Float>(self, a: __m256i, b: __m256i) -> __m256i {
        by_lane!(T::KIND, (a, b), F32 => _mm256_div_ps, F64 => _mm256_div_pd)
    }

    #[inline(always)]
    fn round_even<T: Float>(self, a: __m256i) -> __m256i {
        const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
        by_lane!(T::KIND, (a), F32 => _mm256_round_ps::<NEAREST>, F64 => _mm256_round_pd::<NEAREST>)
    }

    #[inline(always)]
    fn max<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        if const { T::KIND == I64 } {
            return self.select::<T>(self.less::<T>(b, a), a, b);
        }
        by_lane!(T::KIND, (a, b), F32 => _mm256_max_ps, F64 => _mm256_max_pd, I32 => _mm256_max_epi32,
            I16 => _mm256_max_epi16, I8 => _mm256_max_epi8, U8 => _mm256_max_epu8)
    }

    #[inline(always)]
    fn min<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        if const { T::KIND == I64 } {
            return self.select::<T>(self.less::<T>(a, b), a, b);
        }
        by_lane!(T::KIND, (a, b), F32 => _mm256_min_ps, F64 => _mm256_min_pd, I32 => _mm256_min_epi32,
            I16 => _mm256_min_epi16, I8 => _mm256_min_epi8, U8 => _mm256_min_epu8)
    }

    #[inline(always)]
    fn min_unsigned(self, a: __m256i, b: __m256i) -> __m256i {
        on_registers!(_mm256_min_epu16, (a, b))
    }

    #[inline(always)]
    fn mul_high_unsigned(self, a: __m256i, b: __m256i) -> __m256i {
        // In a loop, the compiler turns the intrinsic into products of 32 bits.
        #[inline]
        #[target_feature(enable = "avx2")]
        fn multiply(mut a: __m256i, b: __m256i) -> __m256i {
            // SAFETY: it touches only these registers.
            unsafe {
                asm!(
                    "vpmulhuw {0}, {0}, {1}",
                    inout(ymm_reg) a,
                    in(ymm_reg) b,
                    options(pure, nomem, nostack, preserves_flags),
                )
            };
            a
        }
        on_registers!(multiply, (a, b))
    }

    #[inline(always)]
    fn max_unsigned(self, a: __m256i, b: __m256i) -> __m256i {
        on_registers!(_mm256_max_epu16, (a, b))
    }

    #[inline(always)]
    fn less<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        if const { T::KIND == U8 } {
            return self.mask_not::<i8>(self.equal::<T>(self.max::<T>(a, b), a));
        }
        by_lane!(T::KIND, (b, a), F32 => _mm256_cmp_ps::<_CMP_GT_OQ>, F64 => _mm256_cmp_pd::<_CMP_GT_OQ>,
            I64 => _mm256_cmpgt_epi64, I32 => _mm256_cmpgt_epi32, I16 => _mm256_cmpgt_epi16, I8 => _mm256_cmpgt_epi8)
    }

    #[inline(always)]
    fn less_equal<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        if !T::IS_FLOAT {
            return self.mask_not::<T>(self.less::<T>(b, a));
        }
        by_lane!(T::KIND, (a, b), F32 => _mm256_cmp_ps::<_CMP_LE_OQ>, F64 => _mm256_cmp_pd::<_CMP_LE_OQ>)
    }

    #[inline(always)]
    fn equal<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        by_lane!(T::KIND, (a, b), F32 => _mm256_cmp_ps::<_CMP_EQ_OQ>, F64 => _mm256_cmp_pd::<_CMP_EQ_OQ>,
            I64 => _mm256_cmpeq_epi64, I32 => _mm256_cmpeq_epi32, I16 => _mm256_cmpeq_epi16,
            I8 | U8 => _mm256_cmpeq_epi8)
    }

    #[inline(always)]
    fn unordered<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        by_lane!(T::KIND, (a, b), F32 => _mm256_cmp_ps::<_CMP_UNORD_Q>, F64 => _mm256_cmp_pd::<_CMP_UNORD_Q>)
    }

    #[inline(always)]
    fn mask_and<B: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        self.and::<B>(a, b)
    }

    #[inline(always)]
    fn mask_or<B: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        self.or::<B>(a, b)
    }

    #[inline(always)]
    fn mask_not<B: Lane>(self, a: __m256i) -> __m256i {
        self.xor::<B>(a, self.splat(-1i32))
    }

    #[inline(always)]
    fn mask_any<B: Lane>(self, a: __m256i) -> bool {
        let signs: i32 = by_lane!(B::BYTES, (a), 8 => _mm256_movemask_pd, 4 => _mm256_movemask_ps,
            _ => _mm256_movemask_epi8);
        signs != 0
    }

    #[inline(always)]
    fn mask_bits<B: Lane<Bits = B>>(self, a: __m256i) -> u32 {
        let signs: i32 = by_lane!(B::BYTES, (a), 8 => _mm256_movemask_pd, _ => _mm256_movemask_ps);
        signs as u32
    }

    #[inline(always)]
    fn compress<T: Lane<Bits = i32>>(self, mask: __m256i, a: __m256i) -> (__m256i, usize) {
        /// For each mask, the numbers of its lanes, a byte each.
        static CHOSEN: [i64; 256] = {
            let (mut table, mut mask) = ([0; 256], 255_usize);
            while mask > 0 {
                let mut lane = 8;
                while lane > 0 {
                    lane -= 1;
                    if mask >> lane & 1 == 1 {
                        table[mask] = table[mask] << 8 | lane;
                    }
                }
                mask -= 1;
            }
            table
        };
        let signs: i32 = on_registers!(_mm256_movemask_ps, (mask));
        let bytes: __m128i = on_registers!(_mm_cvtsi64_si128, (CHOSEN[usize::from(signs as u8)]));
        let sources: __m256i = on_registers!(_mm256_cvtepu8_epi32, (bytes));
        (on_registers!(_mm256_permutevar8x32_epi32, (a, sources)), signs.count_ones() as usize)
    }

    #[inline(always)]
    fn select<T: Lane>(self, mask: __m256i, yes: __m256i, no: __m256i) -> __m256i {
        by_lane!(T::BYTES, (no, yes, mask), 8 => _mm256_blendv_pd, 4 => _mm256_blendv_ps, _ => _mm256_blendv_epi8)
    }

    #[inline(always)]
    fn permute<T: Lane>(self, a: __m256i, sources: __m256i) -> __m256i {
        // SAFETY: the token proves AVX2, and only registers are touched.
        unsafe {
            if const { T::BYTES >= 4 } {
                return _mm256_permutevar8x32_epi32(a, _mm256_srli_epi32::<2>(sources));
            }
            // A byte shuffle stays within a half, so shuffle the swapped halves too. A set top bit gives 0.
            let own_half = _mm256_setr_epi64x(0, 0, 0x1010_1010_1010_1010, 0x1010_1010_1010_1010);
            let crosses =
                _mm256_slli_epi16::<3>(_mm256_and_si256(_mm256_xor_si256(sources, own_half), self.splat(16u8)));
            let near = _mm256_or_si256(sources, crosses);
            let far = _mm256_xor_si256(near, self.splat(0x80u8));
            let swapped = _mm256_permute2x128_si256::<1>(a, a);
            _mm256_or_si256(_mm256_shuffle_epi8(a, near), _mm256_shuffle_epi8(swapped, far))
        }
    }

    #[inline(always)]
    fn permute_blocks(self, a: __m256i, sources: __m256i) -> __m256i {
        on_registers!(_mm256_shuffle_epi8, (a, sources))
    }

    #[inline(always)]
    fn zip_blocks<T: Lane>(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        [
            by_lane!(T::BYTES, (a, b), 8 => _mm256_unpacklo_epi64, 4 => _mm256_unpacklo_epi32,
                2 => _mm256_unpacklo_epi16, _ => _mm256_unpacklo_epi8),
            by_lane!(T::BYTES, (a, b), 8 => _mm256_unpackhi_epi64, 4 => _mm256_unpackhi_epi32,
                2 => _mm256_unpackhi_epi16, _ => _mm256_unpackhi_epi8),
        ]
    }

    #[inline(always)]
    fn unzip<T: Lane>(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        if const { T::BYTES < 4 } {
            let sources = [evens_first::<T>(); 2];
            let a = on_registers!(_mm256_shuffle_epi8, (a, sources));
            return self.zip_blocks::<i64>(a, on_registers!(_mm256_shuffle_epi8, (b, sources)));
        }
        [
            by_lane!(T::BYTES, (a, b), 4 => _mm256_shuffle_ps::<0b10_00_10_00>, 8 => _mm256_unpacklo_pd),
            by_lane!(T::BYTES, (a, b), 4 => _mm256_shuffle_ps::<0b11_01_11_01>, 8 => _mm256_unpackhi_pd),
        ]
    }

    #[inline(always)]
    fn order_unzipped<T: Lane>(self, a: __m256i) -> __m256i {
        on_registers!(_mm256_permute4x64_pd::<0b11_01_10_00>, (a))
    }
}
