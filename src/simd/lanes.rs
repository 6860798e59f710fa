//! What an instruction set must provide. Kernels use these through [`Vector`](super::Vector), which documents each.

use super::{Float, Lane};

pub const MAX_VECTOR_BYTES: usize = 64;

#[allow(clippy::missing_safety_doc, reason = "the contracts stand on the methods of Vector that wrap these")]
pub trait Lanes: Copy + Send + Sync + 'static {
    /// The width of a register.
    const BYTES: usize;
    /// The bytes of the narrowest lane that [`Self::load_masked`] has an instruction for.
    const NARROWEST_MASKED_LANE: usize = usize::MAX;
    /// Whether `max` and `min` are instructions that raise the invalid flag on any NaN, even a quiet one.
    const MAX_SIGNALS_NAN: bool = false;
    /// Whether there is an instruction for [`Self::permute_pair`], for lanes of two bytes or more.
    const PERMUTES_PAIRS: bool = false;
    type Register<T: Lane>: Copy + Send + Sync;
    /// One truth value for each lane as wide as `B`.
    type Mask<B: Lane>: Copy + Send + Sync;

    /// # Safety
    /// The processor must have this instruction set.
    unsafe fn assume() -> Self;
    /// Runs `body`, an `#[inline(always)]` closure, in a function compiled for this instruction set.
    fn enter<R>(self, body: impl FnOnce() -> R) -> R;

    fn splat<T: Lane>(self, value: T) -> Self::Register<T>;
    unsafe fn load_first<T: Lane>(self, from: *const T, count: usize) -> Self::Register<T>;
    unsafe fn store_first<T: Lane>(self, to: *mut T, count: usize, a: Self::Register<T>);
    unsafe fn load_blocks<T: Lane>(self, from: *const T, step: usize) -> Self::Register<T>;

    #[inline(always)]
    unsafe fn load_masked<T: Lane>(
        self,
        mask: Self::Mask<T::Bits>,
        from: *const T,
        fill: Self::Register<T>,
    ) -> Self::Register<T> {
        // SAFETY: the contracts are the same.
        unsafe { load_lane_by_lane(self, mask, from, fill) }
    }

    #[inline(always)]
    unsafe fn load_narrow_masked<N: Lane, B: Lane<Bits = B>>(
        self,
        mask: Self::Mask<B>,
        from: *const N,
    ) -> Self::Register<N> {
        let mut chosen = self.select::<B>(mask, self.splat(B::from_raw(1)), self.splat(B::default()));
        let mut narrow = self.splat(N::default());
        for (index, _) in lanes_of::<Self, B>(&mut chosen).iter().enumerate().filter(|(_, lane)| lane.to_raw() != 0) {
            // SAFETY: this lane is chosen.
            lanes_of::<Self, N>(&mut narrow)[index] = unsafe { from.wrapping_add(index).read() };
        }
        narrow
    }

    #[inline(always)]
    fn permute_pair<T: Lane>(
        self,
        a: Self::Register<T>,
        b: Self::Register<T>,
        mut sources: Self::Register<T::Bits>,
    ) -> Self::Register<T> {
        let (mut pair, mut result, lanes) = ([a, b], a, Self::BYTES / T::BYTES);
        for (lane, source) in lanes_of::<Self, T>(&mut result).iter_mut().zip(lanes_of::<Self, T::Bits>(&mut sources)) {
            let source = source.to_raw() as usize;
            *lane = lanes_of::<Self, T>(&mut pair[source / lanes % 2])[source % lanes];
        }
        result
    }

    #[inline(always)]
    fn lanes_between<B: Lane<Bits = B>>(self, first: usize, end: usize) -> Self::Mask<B> {
        let mut numbers = self.splat(B::default());
        for (number, lane) in (0..).zip(lanes_of::<Self, B>(&mut numbers)) {
            *lane = B::from_raw(number);
        }
        let (before, end) = (self.splat(B::from_raw(first as i64 - 1)), self.splat(B::from_raw(end as i64)));
        self.mask_and::<B>(self.less::<B>(before, numbers), self.less::<B>(numbers, end))
    }

    fn and<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn or<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn xor<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;

    fn add<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn sub<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn mul<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn div<T: Float>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn round_even<T: Float>(self, a: Self::Register<T>) -> Self::Register<T>;
    fn max<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn min<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn min_unsigned(self, a: Self::Register<i16>, b: Self::Register<i16>) -> Self::Register<i16>;
    fn max_unsigned(self, a: Self::Register<i16>, b: Self::Register<i16>) -> Self::Register<i16>;
    fn mul_high_unsigned(self, a: Self::Register<i16>, b: Self::Register<i16>) -> Self::Register<i16>;

    fn less<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Mask<T::Bits>;
    fn less_equal<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Mask<T::Bits>;
    fn equal<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Mask<T::Bits>;
    fn unordered<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Mask<T::Bits>;
    fn mask_and<B: Lane>(self, a: Self::Mask<B>, b: Self::Mask<B>) -> Self::Mask<B>;
    fn mask_or<B: Lane>(self, a: Self::Mask<B>, b: Self::Mask<B>) -> Self::Mask<B>;
    fn mask_not<B: Lane>(self, a: Self::Mask<B>) -> Self::Mask<B>;
    fn mask_any<B: Lane>(self, a: Self::Mask<B>) -> bool;
    fn select<T: Lane>(
        self,
        mask: Self::Mask<T::Bits>,
        yes: Self::Register<T>,
        no: Self::Register<T>,
    ) -> Self::Register<T>;

    fn permute<T: Lane>(self, a: Self::Register<T>, sources: Self::Register<u8>) -> Self::Register<T>;
    fn zip_blocks<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> [Self::Register<T>; 2];
    fn unzip<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> [Self::Register<T>; 2];

    #[inline(always)]
    fn compress<T: Lane<Bits = i32>>(
        self,
        mask: Self::Mask<i32>,
        mut a: Self::Register<T>,
    ) -> (Self::Register<T>, usize) {
        let (mut chosen, mut count) = (self.select::<i32>(mask, self.splat(1), self.splat(0)), 0);
        let lanes = lanes_of::<Self, T>(&mut a);
        for (lane, &mut is_chosen) in lanes_of::<Self, i32>(&mut chosen).iter_mut().enumerate() {
            lanes[count] = lanes[lane];
            count += is_chosen as usize;
        }
        (a, count)
    }

    #[inline(always)]
    fn mask_bits<B: Lane<Bits = B>>(self, mask: Self::Mask<B>) -> u32 {
        let mut chosen = self.select::<B>(mask, self.splat(B::from_raw(1)), self.splat(B::default()));
        lanes_of::<Self, B>(&mut chosen).iter().rfold(0, |bits, lane| bits << 1 | lane.to_raw() as u32)
    }

    /// A register of one block needs no more than this.
    #[inline(always)]
    fn permute_blocks(self, a: Self::Register<u8>, sources: Self::Register<u8>) -> Self::Register<u8> {
        const { assert!(Self::BYTES == 16) };
        self.permute::<u8>(a, sources)
    }

    #[inline(always)]
    fn order_unzipped<T: Lane>(self, a: Self::Register<T>) -> Self::Register<T> {
        a
    }
}

#[inline(always)]
fn lanes_of<S: Lanes, T: Lane>(register: &mut S::Register<T>) -> &mut [T] {
    // SAFETY: a register is its lanes side by side, and any bits are valid for both.
    unsafe { std::slice::from_raw_parts_mut(std::ptr::from_mut(register).cast(), S::BYTES / T::BYTES) }
}

/// [`Lanes::load_masked`], where there is no instruction for it.
///
/// # Safety
/// The lanes that `mask` chooses are readable.
#[inline(always)]
pub(super) unsafe fn load_lane_by_lane<S: Lanes, T: Lane>(
    simd: S,
    mask: S::Mask<T::Bits>,
    from: *const T,
    mut fill: S::Register<T>,
) -> S::Register<T> {
    let mut chosen = simd.select::<T>(mask, simd.splat(T::from_raw(1)), simd.splat(T::default()));
    for (index, (lane, is_chosen)) in
        lanes_of::<S, T>(&mut fill).iter_mut().zip(lanes_of::<S, T>(&mut chosen)).enumerate()
    {
        if is_chosen.to_raw() != 0 {
            // SAFETY: this lane is chosen. A volatile read keeps the compiler from unrolling this rare loop.
            *lane = unsafe { from.wrapping_add(index).read_volatile() };
        }
    }
    fill
}

/// The byte shuffle of a 16-byte block that puts its even lanes before its odd ones.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) const fn evens_first<T: Lane>() -> [u8; 16] {
    match T::BYTES {
        1 => [0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15],
        _ => [0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15],
    }
}
