use std::arch::x86_64::*;

use super::Avx512;
use crate::simd::{Conversions, Lane, Lanes};

#[inline(always)]
fn low_half(_: Avx512, a: __m512i) -> __m256i {
    on_registers!(_mm512_castsi512_si256, (a))
}

impl Conversions for Avx512 {
    #[inline(always)]
    fn widen<N: Lane, W: Lane, const SIGNED: bool>(self, a: __m512i) -> __m512i {
        if const { W::BYTES == 2 * N::BYTES } {
            return by_lane!(const { (N::BYTES, SIGNED) }, (low_half(self, a)),
                (1, false) => _mm512_cvtepu8_epi16, (1, true) => _mm512_cvtepi8_epi16,
                (2, false) => _mm512_cvtepu16_epi32, (2, true) => _mm512_cvtepi16_epi32);
        }
        let low: __m128i = on_registers!(_mm512_castsi512_si128, (a));
        by_lane!(const { (W::BYTES, SIGNED) }, (low), (8, false) => _mm512_cvtepu8_epi64,
            (4, false) => _mm512_cvtepu8_epi32, (4, true) => _mm512_cvtepi8_epi32)
    }

    #[inline(always)]
    fn narrow<W: Lane, N: Lane>(self, a: __m512i) -> __m512i {
        if const { W::BYTES == 2 * N::BYTES } {
            let low: __m256i = by_lane!(W::BYTES, (a), 4 => _mm512_cvtepi32_epi16, 2 => _mm512_cvtepi16_epi8);
            return on_registers!(_mm512_zextsi256_si512, (low));
        }
        let low: __m128i = by_lane!(W::BYTES, (a), 8 => _mm512_cvtepi64_epi8, 4 => _mm512_cvtepi32_epi8);
        on_registers!(_mm512_zextsi128_si512, (low))
    }

    #[inline(always)]
    fn add_pairs<const SIGNED: bool>(self, a: __m512i) -> __m512i {
        let [unsigned, signed] = if SIGNED { [self.splat(1_u8), a] } else { [a, self.splat(1_u8)] };
        on_registers!(_mm512_maddubs_epi16, (unsigned, signed))
    }

    #[inline(always)]
    fn widen_f16(self, a: __m512i) -> __m512i {
        on_registers!(_mm512_cvtph_ps, (low_half(self, a)))
    }

    #[inline(always)]
    fn narrow_to_f16(self, a: __m512i) -> __m512i {
        let halves: __m256i = on_registers!(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>, (a));
        on_registers!(_mm512_zextsi256_si512, (halves))
    }

    #[inline(always)]
    fn widen_bf16(self, a: __m512i) -> __m512i {
        let wide = self.widen::<i16, i32, false>(a);
        on_registers!(_mm512_slli_epi32::<16>, (wide))
    }

    #[inline(always)]
    fn to_floats(self, a: __m512i) -> __m512i {
        on_registers!(_mm512_cvtepi32_ps, (a))
    }

    #[inline(always)]
    fn to_integers(self, a: __m512i) -> __m512i {
        on_registers!(_mm512_cvtps_epi32, (a))
    }
}
