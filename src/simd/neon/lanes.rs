use std::arch::aarch64::*;

use super::Neon;
use crate::simd::lane::kind::*;
use crate::simd::{Float, Lane, Lanes};

impl Lanes for Neon {
    const BYTES: usize = 16;
    type Register<T: Lane> = uint8x16_t;
    type Mask<B: Lane> = uint8x16_t;

    #[inline(always)]
    unsafe fn assume() -> Self {
        Neon(())
    }

    #[inline(always)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }

    #[inline(always)]
    fn splat<T: Lane>(self, value: T) -> uint8x16_t {
        let bits = value.to_raw();
        match T::BYTES {
            8 => on_registers!(vdupq_n_s64, (bits)),
            4 => on_registers!(vdupq_n_s32, (bits as i32)),
            2 => on_registers!(vdupq_n_s16, (bits as i16)),
            _ => on_registers!(vdupq_n_s8, (bits as i8)),
        }
    }

    #[inline(always)]
    unsafe fn load_first<T: Lane>(self, from: *const T, count: usize) -> uint8x16_t {
        let (bytes, from) = (count * T::BYTES, from.cast::<u8>());
        // SAFETY: each bit of `bytes` reads that many bytes after those of the higher bits, `bytes` in all.
        unsafe {
            if bytes == 16 {
                return vld1q_u8(from);
            }
            let mut rest = 0u64;
            if bytes & 1 != 0 {
                rest = u64::from(*from.add(bytes & 14));
            }
            if bytes & 2 != 0 {
                rest = rest << 16 | u64::from(from.add(bytes & 12).cast::<u16>().read_unaligned());
            }
            if bytes & 4 != 0 {
                rest = rest << 32 | u64::from(from.add(bytes & 8).cast::<u32>().read_unaligned());
            }
            let (low, high) = if bytes & 8 != 0 { (from.cast::<u64>().read_unaligned(), rest) } else { (rest, 0) };
            vcombine_u8(vcreate_u8(low), vcreate_u8(high))
        }
    }

    #[inline(always)]
    unsafe fn store_first<T: Lane>(self, to: *mut T, count: usize, a: uint8x16_t) {
        let (bytes, to) = (count * T::BYTES, to.cast::<u8>());
        // SAFETY: each bit of `bytes` writes that many bytes after those of the higher bits, `bytes` in all.
        unsafe {
            if bytes == 16 {
                return vst1q_u8(to, a);
            }
            let mut rest = vgetq_lane_u64::<0>(vreinterpretq_u64_u8(a));
            if bytes & 8 != 0 {
                to.cast::<u64>().write_unaligned(rest);
                rest = vgetq_lane_u64::<1>(vreinterpretq_u64_u8(a));
            }
            if bytes & 4 != 0 {
                to.add(bytes & 8).cast::<u32>().write_unaligned(rest as u32);
                rest >>= 32;
            }
            if bytes & 2 != 0 {
                to.add(bytes & 12).cast::<u16>().write_unaligned(rest as u16);
                rest >>= 16;
            }
            if bytes & 1 != 0 {
                *to.add(bytes & 14) = rest as u8;
            }
        }
    }

    #[inline(always)]
    unsafe fn load_blocks<T: Lane>(self, from: *const T, _step: usize) -> uint8x16_t {
        // SAFETY: the caller says that the one block is readable.
        unsafe { vld1q_u8(from.cast()) }
    }

    #[inline(always)]
    fn and<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        on_registers!(vandq_u8, (a, b))
    }

    #[inline(always)]
    fn or<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        on_registers!(vorrq_u8, (a, b))
    }

    #[inline(always)]
    fn xor<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        on_registers!(veorq_u8, (a, b))
    }

    #[inline(always)]
    fn add<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (a, b), F32 => vaddq_f32, F64 => vaddq_f64, I64 => vaddq_s64, I32 => vaddq_s32,
            I16 => vaddq_s16, I8 | U8 => vaddq_u8)
    }

    #[inline(always)]
    fn sub<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (a, b), F32 => vsubq_f32, F64 => vsubq_f64, I64 => vsubq_s64, I32 => vsubq_s32,
            I16 => vsubq_s16, I8 | U8 => vsubq_u8)
    }

    #[inline(always)]
    fn mul<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (a, b), F32 => vmulq_f32, F64 => vmulq_f64, I32 => vmulq_s32, I16 => vmulq_s16)
    }

    #[inline(always)]
    fn div<T: Float>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (a, b), F32 => vdivq_f32, F64 => vdivq_f64)
    }

    #[inline(always)]
    fn round_even<T: Float>(self, a: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (a), F32 => vrndnq_f32, F64 => vrndnq_f64)
    }

    #[inline(always)]
    fn max<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        // The float instruction orders zeros and keeps NaN, unlike the other sets.
        if const { T::IS_FLOAT || T::KIND == I64 } {
            return self.select::<T>(self.less::<T>(b, a), a, b);
        }
        by_lane!(T::KIND, (a, b), I32 => vmaxq_s32, I16 => vmaxq_s16, I8 => vmaxq_s8, U8 => vmaxq_u8)
    }

    #[inline(always)]
    fn min<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        if const { T::IS_FLOAT || T::KIND == I64 } {
            return self.select::<T>(self.less::<T>(a, b), a, b);
        }
        by_lane!(T::KIND, (a, b), I32 => vminq_s32, I16 => vminq_s16, I8 => vminq_s8, U8 => vminq_u8)
    }

    #[inline(always)]
    fn min_unsigned(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        on_registers!(vminq_u16, (a, b))
    }

    #[inline(always)]
    fn mul_high_unsigned(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        let ([a_low, b_low], high): ([uint16x4_t; 2], uint8x16_t) = (
            [on_registers!(vget_low_u16, (a)), on_registers!(vget_low_u16, (b))],
            on_registers!(vmull_high_u16, (a, b)),
        );
        let low: uint8x16_t = on_registers!(vmull_u16, (a_low, b_low));
        on_registers!(vuzp2q_u16, (low, high))
    }

    #[inline(always)]
    fn max_unsigned(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        on_registers!(vmaxq_u16, (a, b))
    }

    #[inline(always)]
    fn less<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (a, b), F32 => vcltq_f32, F64 => vcltq_f64, I64 => vcltq_s64, I32 => vcltq_s32,
            I16 => vcltq_s16, I8 => vcltq_s8, U8 => vcltq_u8)
    }

    #[inline(always)]
    fn less_equal<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (a, b), F32 => vcleq_f32, F64 => vcleq_f64, I64 => vcleq_s64, I32 => vcleq_s32,
            I16 => vcleq_s16, I8 => vcleq_s8, U8 => vcleq_u8)
    }

    #[inline(always)]
    fn equal<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        by_lane!(T::KIND, (a, b), F32 => vceqq_f32, F64 => vceqq_f64, I64 => vceqq_s64, I32 => vceqq_s32,
            I16 => vceqq_s16, I8 | U8 => vceqq_u8)
    }

    #[inline(always)]
    fn unordered<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        // The maximum is NaN where either is.
        let larger = by_lane!(T::KIND, (a, b), F32 => vmaxq_f32, F64 => vmaxq_f64);
        self.mask_not::<T>(self.equal::<T>(larger, larger))
    }

    #[inline(always)]
    fn mask_and<B: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        self.and::<B>(a, b)
    }

    #[inline(always)]
    fn mask_or<B: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        self.or::<B>(a, b)
    }

    #[inline(always)]
    fn mask_not<B: Lane>(self, a: uint8x16_t) -> uint8x16_t {
        on_registers!(vmvnq_u8, (a))
    }

    #[inline(always)]
    fn mask_any<B: Lane>(self, a: uint8x16_t) -> bool {
        let largest: u32 = on_registers!(vmaxvq_u32, (a));
        largest != 0
    }

    #[inline(always)]
    fn select<T: Lane>(self, mask: uint8x16_t, yes: uint8x16_t, no: uint8x16_t) -> uint8x16_t {
        on_registers!(vbslq_u8, (mask, yes, no))
    }

    #[inline(always)]
    fn permute<T: Lane>(self, a: uint8x16_t, sources: uint8x16_t) -> uint8x16_t {
        on_registers!(vqtbl1q_u8, (a, sources))
    }

    #[inline(always)]
    fn zip_blocks<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> [uint8x16_t; 2] {
        [
            by_lane!(T::BYTES, (a, b), 8 => vzip1q_u64, 4 => vzip1q_u32, 2 => vzip1q_u16, _ => vzip1q_u8),
            by_lane!(T::BYTES, (a, b), 8 => vzip2q_u64, 4 => vzip2q_u32, 2 => vzip2q_u16, _ => vzip2q_u8),
        ]
    }

    #[inline(always)]
    fn unzip<T: Lane>(self, a: uint8x16_t, b: uint8x16_t) -> [uint8x16_t; 2] {
        [
            by_lane!(T::BYTES, (a, b), 1 => vuzp1q_u8, 2 => vuzp1q_u16, 4 => vuzp1q_u32, 8 => vuzp1q_u64),
            by_lane!(T::BYTES, (a, b), 1 => vuzp2q_u8, 2 => vuzp2q_u16, 4 => vuzp2q_u32, 8 => vuzp2q_u64),
        ]
    }
}
