use super::Portable;
use crate::simd::{Float, Lane, Lanes};

#[inline(always)]
pub(super) fn from_fn<T: Lane>(lane: impl Fn(usize) -> T) -> T::Array {
    let mut lanes = T::Array::default();
    for (index, value) in lanes.as_mut().iter_mut().enumerate() {
        *value = lane(index);
    }
    lanes
}

#[inline(always)]
fn zip<T: Lane, U: Lane>(a: T::Array, b: T::Array, combine: impl Fn(T, T) -> U) -> U::Array {
    from_fn(|lane| combine(a.as_ref()[lane], b.as_ref()[lane]))
}

#[inline(always)]
fn compare<T: Lane>(a: T::Array, b: T::Array, holds: impl Fn(T, T) -> bool) -> <T::Bits as Lane>::Array {
    zip(a, b, |a, b| T::Bits::from_raw(-i64::from(holds(a, b))))
}

/// Methods that combine two registers lane by lane.
macro_rules! lanewise {
    ($($name:ident<$bound:ident>: $combine:expr;)+) => {$(
        #[inline(always)]
        fn $name<T: $bound>(self, a: T::Array, b: T::Array) -> T::Array {
            zip::<T, T>(a, b, $combine)
        }
    )+};
}

macro_rules! comparisons {
    ($($name:ident: $holds:expr;)+) => {$(
        #[inline(always)]
        fn $name<T: Lane>(self, a: T::Array, b: T::Array) -> <T::Bits as Lane>::Array {
            compare::<T>(a, b, $holds)
        }
    )+};
}

impl Lanes for Portable {
    const BYTES: usize = 16;
    type Register<T: Lane> = T::Array;
    type Mask<B: Lane> = B::Array;

    #[inline(always)]
    unsafe fn assume() -> Self {
        Portable
    }

    #[inline(always)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }

    #[inline(always)]
    fn splat<T: Lane>(self, value: T) -> T::Array {
        from_fn(|_| value)
    }

    #[inline(never)]
    unsafe fn load_first<T: Lane>(self, from: *const T, count: usize) -> T::Array {
        let mut lanes = T::Array::default();
        // SAFETY: the caller says that `count` values are readable, and that they fit a register.
        unsafe { from.copy_to_nonoverlapping(lanes.as_mut().as_mut_ptr(), count) };
        lanes
    }

    #[inline(never)]
    unsafe fn store_first<T: Lane>(self, to: *mut T, count: usize, a: T::Array) {
        // SAFETY: the caller says that `count` values are writable, and that a register has as many.
        unsafe { to.copy_from_nonoverlapping(a.as_ref().as_ptr(), count) }
    }

    #[inline(always)]
    unsafe fn load_blocks<T: Lane>(self, from: *const T, _step: usize) -> T::Array {
        // SAFETY: the caller says that the one block is readable.
        unsafe { from.cast::<T::Array>().read_unaligned() }
    }

    lanewise! {
        and<Lane>: |a, b| T::from_raw(a.to_raw() & b.to_raw());
        or<Lane>: |a, b| T::from_raw(a.to_raw() | b.to_raw());
        xor<Lane>: |a, b| T::from_raw(a.to_raw() ^ b.to_raw());
        add<Lane>: T::plus;
        sub<Lane>: T::minus;
        mul<Lane>: T::times;
        div<Float>: |a, b| a / b;
        max<Lane>: |a, b| if a > b { a } else { b };
        min<Lane>: |a, b| if a < b { a } else { b };
        mask_and<Lane>: |a, b| T::from_raw(a.to_raw() & b.to_raw());
        mask_or<Lane>: |a, b| T::from_raw(a.to_raw() | b.to_raw());
    }

    comparisons! {
        less: |a, b| a < b;
        less_equal: |a, b| a <= b;
        equal: |a, b| a == b;
        unordered: |a, b| a.partial_cmp(&b).is_none();
    }

    #[inline(always)]
    fn min_unsigned(self, a: [i16; 8], b: [i16; 8]) -> [i16; 8] {
        zip::<i16, i16>(a, b, |a, b| (a as u16).min(b as u16) as i16)
    }

    #[inline(always)]
    fn mul_high_unsigned(self, a: [i16; 8], b: [i16; 8]) -> [i16; 8] {
        zip::<i16, i16>(a, b, |a, b| ((u32::from(a as u16) * u32::from(b as u16)) >> 16) as i16)
    }

    #[inline(always)]
    fn max_unsigned(self, a: [i16; 8], b: [i16; 8]) -> [i16; 8] {
        zip::<i16, i16>(a, b, |a, b| (a as u16).max(b as u16) as i16)
    }

    #[inline(never)]
    fn round_even<T: Float>(self, a: T::Array) -> T::Array {
        from_fn(|lane| a.as_ref()[lane].round_even())
    }

    #[inline(always)]
    fn mask_not<B: Lane>(self, a: B::Array) -> B::Array {
        from_fn(|lane| B::from_raw(!a.as_ref()[lane].to_raw()))
    }

    #[inline(always)]
    fn mask_any<B: Lane>(self, a: B::Array) -> bool {
        a.as_ref().iter().fold(0, |any, lane| any | lane.to_raw()) != 0
    }

    #[inline(always)]
    fn select<T: Lane>(self, mask: <T::Bits as Lane>::Array, yes: T::Array, no: T::Array) -> T::Array {
        from_fn(|lane| if mask.as_ref()[lane].to_raw() < 0 { yes.as_ref()[lane] } else { no.as_ref()[lane] })
    }

    #[inline(never)]
    fn permute<T: Lane>(self, a: T::Array, sources: [u8; 16]) -> T::Array {
        from_fn(|lane| a.as_ref()[usize::from(sources[lane * T::BYTES] % 16) / T::BYTES])
    }

    #[inline(always)]
    fn zip_blocks<T: Lane>(self, a: T::Array, b: T::Array) -> [T::Array; 2] {
        [0, 8 / T::BYTES].map(|first| from_fn(|lane| [a, b][lane % 2].as_ref()[first + lane / 2]))
    }

    #[inline(always)]
    fn unzip<T: Lane>(self, a: T::Array, b: T::Array) -> [T::Array; 2] {
        let lanes = 16 / T::BYTES;
        [0, 1].map(|first| from_fn(|lane| [a, b][2 * lane / lanes].as_ref()[(2 * lane + first) % lanes]))
    }
}
