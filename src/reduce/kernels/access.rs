//! Which lanes a load or a store touches, so that an accumulator need not know about the ends of rows.

use half::{bf16, f16};

use crate::element::Element;
use crate::simd::{Lane, Mask, Simd, Vector};

/// `B` is the integer as wide as a lane. A load or a store is sound if the lanes that it touches are valid.
#[allow(clippy::missing_safety_doc, reason = "stated once, above")]
pub trait Access<S: Simd, B: Lane>: Copy {
    /// How many lanes from the first on are touched, or `None` for all.
    fn count(self) -> Option<usize>;

    /// The lanes that are not touched are `fill`'s under a mask, and else 0.
    #[inline(always)]
    unsafe fn load<T: Lane<Bits = B>>(self, from: *const T, fill: Vector<S, T>) -> Vector<S, T> {
        // SAFETY: these are the lanes that it touches.
        unsafe {
            match self.count() {
                None => Vector::load(fill.simd, from),
                Some(count) => Vector::load_first(fill.simd, from, count),
            }
        }
    }

    #[inline(always)]
    unsafe fn store<T: Lane<Bits = B>>(self, vector: Vector<S, T>, to: *mut T) {
        // SAFETY: these are the lanes that it touches.
        unsafe {
            match self.count() {
                None => vector.store(to),
                Some(count) => vector.store_first(to, count),
            }
        }
    }

    /// Reads a narrower value for each lane. Those of the lanes that are not touched are 0.
    #[inline(always)]
    unsafe fn load_narrow<N: Lane>(self, simd: S, from: *const N) -> Vector<S, N> {
        // SAFETY: either way it reads a value for each lane that it touches.
        unsafe {
            match self.count() {
                None => Vector::load_narrow::<B>(simd, from),
                Some(count) => Vector::load_first(simd, from, count),
            }
        }
    }

    #[inline(always)]
    unsafe fn store_narrow<N: Lane>(self, narrow: Vector<S, N>, to: *mut N) {
        // SAFETY: either way it writes a value for each lane that it touches.
        unsafe {
            match self.count() {
                None => narrow.store_narrow::<B>(to),
                Some(count) => narrow.store_first(to, count),
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Whole;

impl<S: Simd, B: Lane> Access<S, B> for Whole {
    #[inline(always)]
    fn count(self) -> Option<usize> {
        None
    }
}

/// So many lanes from the first on, at most all.
#[derive(Clone, Copy)]
pub struct First(pub usize);

impl<S: Simd, B: Lane> Access<S, B> for First {
    #[inline(always)]
    fn count(self) -> Option<usize> {
        Some(self.0)
    }
}

/// The lanes of a mask, for loads.
#[derive(Clone, Copy)]
pub struct Masked<S: Simd, B: Lane> {
    pub mask: Mask<S, B>,
}

impl<S: Simd, B: Lane<Bits = B>> Access<S, B> for Masked<S, B> {
    #[inline(always)]
    fn count(self) -> Option<usize> {
        unreachable!("a mask serves only loads")
    }

    #[inline(always)]
    unsafe fn load<T: Lane<Bits = B>>(self, from: *const T, fill: Vector<S, T>) -> Vector<S, T> {
        // SAFETY: these are the lanes that it touches.
        unsafe { Vector::load_masked(self.mask, from, fill) }
    }

    #[inline(always)]
    unsafe fn load_narrow<N: Lane>(self, _: S, from: *const N) -> Vector<S, N> {
        // SAFETY: these are the lanes that it touches.
        unsafe { self.mask.load_narrow(from) }
    }
}

/// An element type that is loaded into lanes of type `T`.
pub trait Format<T: Lane>: Element {
    /// Only a sum has lanes of another type, so the `fill` of one is 0.
    ///
    /// # Safety
    /// As for [`Access`].
    unsafe fn load<S: Simd>(access: impl Access<S, T::Bits>, from: *const Self, fill: Vector<S, T>) -> Vector<S, T>;
}

impl<T: Lane + Element> Format<T> for T {
    #[inline(always)]
    unsafe fn load<S: Simd>(access: impl Access<S, T::Bits>, from: *const T, fill: Vector<S, T>) -> Vector<S, T> {
        // SAFETY: the contracts are the same.
        unsafe { access.load(from, fill) }
    }
}

macro_rules! widened_formats {
    ($($element:ty as $narrow:ty => $lane:ty: $widen:expr;)+) => {$(
        impl Format<$lane> for $element {
            #[inline(always)]
            unsafe fn load<S: Simd>(
                access: impl Access<S, <$lane as Lane>::Bits>,
                from: *const Self,
                fill: Vector<S, $lane>,
            ) -> Vector<S, $lane> {
                // SAFETY: the contracts are the same, and so are the sizes of the two types.
                $widen(unsafe { access.load_narrow(fill.simd, from.cast::<$narrow>()) })
            }
        }
    )+};
}

widened_formats! {
    f16 as i16 => f32: Vector::widen_f16;
    bf16 as i16 => f32: Vector::widen_bf16;
    i8 as u8 => i16: Vector::widen::<i16, true>;
    i8 as u8 => i32: Vector::widen::<i32, true>;
    i16 as i16 => i32: Vector::widen::<i32, true>;
}
