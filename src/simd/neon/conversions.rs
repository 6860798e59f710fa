use std::arch::aarch64::*;

use super::Neon;
use crate::simd::{Conversions, Lane};

#[inline(always)]
fn low_half(_: Neon, a: uint8x16_t) -> uint8x8_t {
    on_registers!(vget_low_u8, (a))
}

/// Doubles the width of lanes that have so many `bytes`.
#[inline(always)]
fn doubled<const SIGNED: bool>(simd: Neon, a: uint8x16_t, bytes: usize) -> uint8x16_t {
    by_lane!((bytes, SIGNED), (low_half(simd, a)), (1, false) => vmovl_u8, (1, true) => vmovl_s8,
        (2, false) => vmovl_u16, (2, true) => vmovl_s16, (4, false) => vmovl_u32)
}

impl Conversions for Neon {
    #[inline(always)]
    fn widen<N: Lane, W: Lane, const SIGNED: bool>(self, mut a: uint8x16_t) -> uint8x16_t {
        for step in N::BYTES.ilog2()..W::BYTES.ilog2() {
            a = doubled::<SIGNED>(self, a, 1 << step);
        }
        a
    }

    #[inline(always)]
    fn narrow<W: Lane, N: Lane>(self, mut a: uint8x16_t) -> uint8x16_t {
        for _ in N::BYTES.ilog2()..W::BYTES.ilog2() {
            a = by_lane!(N::BYTES, (a, a), 1 => vuzp1q_u8, 2 => vuzp1q_u16);
        }
        a
    }

    #[inline(always)]
    fn add_pairs<const SIGNED: bool>(self, a: uint8x16_t) -> uint8x16_t {
        by_lane!(SIGNED, (a), false => vpaddlq_u8, true => vpaddlq_s8)
    }

    #[inline(always)]
    fn widen_f16(self, a: uint8x16_t) -> uint8x16_t {
        on_registers!(vcvt_f32_f16, (low_half(self, a)))
    }

    #[inline(always)]
    fn narrow_to_f16(self, a: uint8x16_t) -> uint8x16_t {
        let halves: uint8x8_t = on_registers!(vcvt_f16_f32, (a));
        on_registers!(vcombine_u8, (halves, halves))
    }

    #[inline(always)]
    fn widen_bf16(self, a: uint8x16_t) -> uint8x16_t {
        on_registers!(vshll_n_u16::<16>, (low_half(self, a)))
    }

    #[inline(always)]
    fn to_floats(self, a: uint8x16_t) -> uint8x16_t {
        on_registers!(vcvtq_f32_s32, (a))
    }

    #[inline(always)]
    fn to_integers(self, a: uint8x16_t) -> uint8x16_t {
        on_registers!(vcvtnq_s32_f32, (a))
    }
}
