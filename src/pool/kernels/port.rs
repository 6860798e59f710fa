//! How a vector gets in from memory and out to it, so that a rule need not know about the ends of rows.

use crate::simd::{Lane, Simd, Vector};

pub trait Port<S: Simd>: Copy {
    /// # Safety
    /// The bytes that this port reads at `from` must be readable.
    #[inline(always)]
    unsafe fn load<T: Lane>(self, simd: S, from: *const u8) -> Vector<S, T> {
        // SAFETY: by default a port reads a whole vector.
        unsafe { Vector::load(simd, from.cast()) }
    }

    /// # Safety
    /// The bytes that this port writes at `to` must be writable.
    unsafe fn store<T: Lane>(self, vector: Vector<S, T>, to: *mut u8);
}

/// Reads and writes whole vectors.
#[derive(Clone, Copy)]
pub struct Whole;

impl<S: Simd> Port<S> for Whole {
    #[inline(always)]
    unsafe fn store<T: Lane>(self, vector: Vector<S, T>, to: *mut u8) {
        // SAFETY: this port writes a whole vector.
        unsafe { vector.store(to.cast()) }
    }
}

/// Reads and writes so many bytes, at most a vector.
#[derive(Clone, Copy)]
pub struct Part(pub usize);

impl<S: Simd> Port<S> for Part {
    #[inline(always)]
    unsafe fn load<T: Lane>(self, simd: S, from: *const u8) -> Vector<S, T> {
        // SAFETY: this port reads `self.0` bytes.
        unsafe { Vector::load_first(simd, from.cast(), self.0 / T::BYTES) }
    }

    #[inline(always)]
    unsafe fn store<T: Lane>(self, vector: Vector<S, T>, to: *mut u8) {
        // SAFETY: this port writes `self.0` bytes.
        unsafe { vector.store_first(to.cast(), self.0 / T::BYTES) }
    }
}

/// Reads whole vectors, and moves the wanted lanes to the front before the inner port writes them.
#[derive(Clone, Copy)]
pub struct Packing<S: Simd, P>(pub Vector<S, u8>, pub P);

impl<S: Simd, P: Port<S>> Port<S> for Packing<S, P> {
    #[inline(always)]
    unsafe fn store<T: Lane>(self, vector: Vector<S, T>, to: *mut u8) {
        // SAFETY: this port writes what the inner one does.
        unsafe { self.1.store(vector.permute(self.0), to) }
    }
}
