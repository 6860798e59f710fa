//! Which lanes a load or a store touches, so that an accumulator need not know about the ends of rows.

use half::{bf16, f16};

use crate::element::Element;
use crate::simd::{Lane, MAX_VECTOR_BYTES, Mask, Simd, Vector};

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

    /// Reads one byte for each lane.
    #[inline(always)]
    unsafe fn load_bytes(self, simd: S, from: *const u8) -> Vector<S, B> {
        // SAFETY: either way it reads a byte for each lane that it touches.
        unsafe {
            let Some(count) = self.count() else {
                let mut bytes = Vector::splat(simd, 0_u8);
                from.copy_to_nonoverlapping((&raw mut bytes.register).cast(), Vector::<S, B>::LANES);
                return bytes.widen();
            };
            Vector::load_first(simd, from, count).widen()
        }
    }

    /// Writes the low byte of each lane.
    #[inline(always)]
    unsafe fn store_bytes(self, vector: Vector<S, B>, to: *mut u8) {
        let bytes = vector.narrow_to_bytes();
        // SAFETY: either way it writes a byte for each lane that it touches.
        unsafe {
            match self.count() {
                None => to.copy_from_nonoverlapping((&raw const bytes.register).cast(), Vector::<S, B>::LANES),
                Some(count) => bytes.store_first(to, count),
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

/// The lanes of a mask, for loads that convert no floats.
#[derive(Clone, Copy)]
pub struct Masked<S: Simd, B: Lane> {
    pub mask: Mask<S, B>,
}

impl<S: Simd, B: Lane<Bits = B>> Access<S, B> for Masked<S, B> {
    #[inline(always)]
    fn count(self) -> Option<usize> {
        unreachable!("a mask serves only loads that convert no floats")
    }

    #[inline(always)]
    unsafe fn load<T: Lane<Bits = B>>(self, from: *const T, fill: Vector<S, T>) -> Vector<S, T> {
        // SAFETY: these are the lanes that it touches.
        unsafe { Vector::load_masked(self.mask, from, fill) }
    }

    #[inline(always)]
    unsafe fn load_bytes(self, _: S, from: *const u8) -> Vector<S, B> {
        // SAFETY: these are the lanes that it touches.
        unsafe { self.mask.load_bytes(from) }
    }
}

/// An element type that is loaded into lanes of type `T`, and stored from them. The contracts are those of [`Access`].
#[allow(clippy::missing_safety_doc, reason = "stated once, above")]
pub trait Format<T: Lane>: Element {
    unsafe fn load<S: Simd>(access: impl Access<S, T::Bits>, from: *const Self, fill: Vector<S, T>) -> Vector<S, T>;
    unsafe fn store<S: Simd>(access: impl Access<S, T::Bits>, vector: Vector<S, T>, to: *mut Self);
}

impl<T: Lane + Element> Format<T> for T {
    #[inline(always)]
    unsafe fn load<S: Simd>(access: impl Access<S, T::Bits>, from: *const T, fill: Vector<S, T>) -> Vector<S, T> {
        // SAFETY: the contracts are the same.
        unsafe { access.load(from, fill) }
    }

    #[inline(always)]
    unsafe fn store<S: Simd>(access: impl Access<S, T::Bits>, vector: Vector<S, T>, to: *mut T) {
        // SAFETY: the contracts are the same.
        unsafe { access.store(vector, to) }
    }
}

macro_rules! half_formats {
    ($($half:ty: $load:ident, $store:ident;)+) => {$(
        impl Format<f32> for $half {
            #[inline(always)]
            unsafe fn load<S: Simd>(
                access: impl Access<S, i32>,
                from: *const Self,
                fill: Vector<S, f32>,
            ) -> Vector<S, f32> {
                let mut room = [0_u16; MAX_VECTOR_BYTES / 2];
                // SAFETY: only the lanes that `access` touches are read, and `room` holds a vector.
                unsafe {
                    let Some(count) = access.count() else { return Vector::$load(fill.simd, from.cast()) };
                    Vector::<S, i16>::load_first(fill.simd, from.cast(), count).store(room.as_mut_ptr().cast());
                    Vector::$load(fill.simd, room.as_ptr())
                }
            }

            #[inline(always)]
            unsafe fn store<S: Simd>(access: impl Access<S, i32>, vector: Vector<S, f32>, to: *mut Self) {
                let mut room = [0_u16; MAX_VECTOR_BYTES / 2];
                // SAFETY: only the lanes that `access` touches are written, and `room` holds a vector.
                unsafe {
                    let Some(count) = access.count() else { return vector.$store(to.cast()) };
                    vector.$store(room.as_mut_ptr());
                    Vector::<S, i16>::load(vector.simd, room.as_ptr().cast()).store_first(to.cast(), count)
                }
            }
        }
    )+};
}

half_formats! { f16: load_f16, store_f16; bf16: load_bf16, store_bf16; }
