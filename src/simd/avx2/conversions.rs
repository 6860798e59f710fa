use std::arch::x86_64::*;

use super::Avx2;
use crate::simd::{Conversions, Lane, Lanes};

#[inline(always)]
fn low_half(_: Avx2, a: __m256i) -> __m128i {
    on_registers!(_mm256_castsi256_si128, (a))
}

impl Conversions for Avx2 {
    #[inline(always)]
    fn widen<N: Lane, W: Lane, const SIGNED: bool>(self, a: __m256i) -> __m256i {
        by_lane!(const { (N::BYTES, W::BYTES, SIGNED) }, (low_half(self, a)), (1, 8, false) => _mm256_cvtepu8_epi64,
            (1, 4, false) => _mm256_cvtepu8_epi32, (1, 4, true) => _mm256_cvtepi8_epi32,
            (1, 2, false) => _mm256_cvtepu8_epi16, (1, 2, true) => _mm256_cvtepi8_epi16,
            (2, 4, false) => _mm256_cvtepu16_epi32, (2, 4, true) => _mm256_cvtepi16_epi32)
    }

    #[inline(always)]
    fn narrow<W: Lane, N: Lane>(self, a: __m256i) -> __m256i {
        // Each half gathers its lanes' low bytes at its start, and the two starts are then put side by side.
        let low_bytes: i64 = match const { (W::BYTES, N::BYTES) } {
            (8, 1) => 0x0800,
            (4, 1) => 0x0c08_0400,
            (2, 1) => 0x0e0c_0a08_0604_0200,
            _ => 0x0d0c_0908_0504_0100,
        };
        let gathered: __m256i = on_registers!(_mm256_shuffle_epi8, (a, self.splat(low_bytes)));
        if const { W::BYTES == 2 * N::BYTES } {
            return on_registers!(_mm256_permute4x64_epi64::<0b11_01_10_00>, (gathered));
        }
        let halves: [__m128i; 2] = [low_half(self, gathered), on_registers!(_mm256_extracti128_si256::<1>, (gathered))];
        let joined: __m128i =
            by_lane!(W::BYTES, (halves[0], halves[1]), 4 => _mm_unpacklo_epi32, 8 => _mm_unpacklo_epi16);
        on_registers!(_mm256_zextsi128_si256, (joined))
    }

    #[inline(always)]
    fn add_pairs<const SIGNED: bool>(self, a: __m256i) -> __m256i {
        let [unsigned, signed] = if SIGNED { [self.splat(1_u8), a] } else { [a, self.splat(1_u8)] };
        on_registers!(_mm256_maddubs_epi16, (unsigned, signed))
    }

    #[inline(always)]
    fn widen_f16(self, a: __m256i) -> __m256i {
        on_registers!(_mm256_cvtph_ps, (low_half(self, a)))
    }

    #[inline(always)]
    fn narrow_to_f16(self, a: __m256i) -> __m256i {
        let halves: __m128i = on_registers!(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>, (a));
        on_registers!(_mm256_zextsi128_si256, (halves))
    }

    /// A load broadcasts at no cost, so this is one shuffle, where widening and shifting are two.
    #[inline(always)]
    fn widen_bf16(self, a: __m256i) -> __m256i {
        // A set top bit gives 0.
        const SOURCES: [u32; 8] =
            [0x0100_8080, 0x0302_8080, 0x0504_8080, 0x0706_8080, 0x0908_8080, 0x0b0a_8080, 0x0d0c_8080, 0x0f0e_8080];
        let twice: __m256i = on_registers!(_mm256_broadcastsi128_si256, (low_half(self, a)));
        on_registers!(_mm256_shuffle_epi8, (twice, SOURCES))
    }

    #[inline(always)]
    fn to_floats(self, a: __m256i) -> __m256i {
        on_registers!(_mm256_cvtepi32_ps, (a))
    }

    #[inline(always)]
    fn to_integers(self, a: __m256i) -> __m256i {
        on_registers!(_mm256_cvtps_epi32, (a))
    }
}
