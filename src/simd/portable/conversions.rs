use half::f16;

use super::Portable;
use super::lanes::from_fn;
use crate::simd::{Conversions, Lane};

impl Conversions for Portable {
    #[inline(always)]
    fn widen<N: Lane, W: Lane, const SIGNED: bool>(self, a: N::Array) -> W::Array {
        let kept = if SIGNED { -1 } else { (u64::MAX >> (64 - 8 * N::BYTES)) as i64 };
        from_fn(|lane| W::from_raw(a.as_ref()[lane].to_raw() & kept))
    }

    #[inline(never)]
    fn narrow<W: Lane, N: Lane>(self, a: W::Array) -> N::Array {
        from_fn(|lane| N::from_raw(a.as_ref().get(lane).map_or(0, |wide| wide.to_raw())))
    }

    #[inline(always)]
    fn add_pairs<const SIGNED: bool>(self, a: [u8; 16]) -> [i16; 8] {
        let wide = |byte: u8| if SIGNED { i16::from(byte as i8) } else { byte.into() };
        from_fn(|lane| wide(a[2 * lane]) + wide(a[2 * lane + 1]))
    }

    #[inline(never)]
    fn widen_f16(self, a: [i16; 8]) -> [f32; 4] {
        from_fn(|lane| f16::from_bits(a[lane] as u16).to_f32_const())
    }

    #[inline(never)]
    fn narrow_to_f16(self, a: [f32; 4]) -> [i16; 8] {
        from_fn(|lane| a.get(lane).map_or(0, |&value| f16::from_f32_const(value).to_bits() as i16))
    }

    #[inline(always)]
    fn widen_bf16(self, a: [i16; 8]) -> [f32; 4] {
        from_fn(|lane| f32::from_bits((a[lane] as u32) << 16))
    }

    #[inline(always)]
    fn to_floats(self, a: [i32; 4]) -> [f32; 4] {
        a.map(|value| value as f32)
    }

    #[inline(never)]
    fn to_integers(self, a: [f32; 4]) -> [i32; 4] {
        a.map(|value| value.round_ties_even() as i32)
    }
}
