//! The primitives that change the type of lanes, and the loads and stores of elements that are narrower than a lane.
//!
//! A narrow vector holds as many elements as a wide one, at the start of its register. Its other bytes are anything.

use super::{Lane, Lanes, Mask, Simd, Vector};

type Register<S, T> = <S as Lanes>::Register<T>;

/// [`Vector`] documents each.
pub trait Conversions: Lanes {
    fn widen<N: Lane, W: Lane, const SIGNED: bool>(self, a: Register<Self, N>) -> Register<Self, W>;
    fn narrow<W: Lane, N: Lane>(self, a: Register<Self, W>) -> Register<Self, N>;
    fn add_pairs<const SIGNED: bool>(self, a: Register<Self, u8>) -> Register<Self, i16>;
    fn widen_f16(self, a: Register<Self, i16>) -> Register<Self, f32>;
    fn narrow_to_f16(self, a: Register<Self, f32>) -> Register<Self, i16>;
    fn widen_bf16(self, a: Register<Self, i16>) -> Register<Self, f32>;
    fn to_floats(self, a: Register<Self, i32>) -> Register<Self, f32>;
    fn to_integers(self, a: Register<Self, f32>) -> Register<Self, i32>;
}

impl<S: Simd, T: Lane> Vector<S, T> {
    /// Reads as many values as a vector of `W` has lanes.
    ///
    /// # Safety
    /// So many values at `from` are readable.
    #[inline(always)]
    pub unsafe fn load_narrow<W: Lane>(simd: S, from: *const T) -> Self {
        const { assert!(T::BYTES <= W::BYTES) };
        let mut narrow = Vector::splat(simd, T::default());
        // SAFETY: the caller says that they are readable, and they fit the register.
        unsafe { from.cast::<u8>().copy_to_nonoverlapping((&raw mut narrow.register).cast(), Self::bytes_for::<W>()) };
        narrow
    }

    /// # Safety
    /// As many values at `to` are writable as a vector of `W` has lanes.
    #[inline(always)]
    pub unsafe fn store_narrow<W: Lane>(self, to: *mut T) {
        const { assert!(T::BYTES <= W::BYTES) };
        // SAFETY: the caller says that they are writable, and the register has so many.
        unsafe { to.cast::<u8>().copy_from_nonoverlapping((&raw const self.register).cast(), Self::bytes_for::<W>()) }
    }

    const fn bytes_for<W: Lane>() -> usize {
        Vector::<S, W>::LANES * T::BYTES
    }

    /// Extends integers of 8 or 16 bits with zeros, or with their signs to at most 32 bits.
    #[inline(always)]
    pub fn widen<W: Lane, const SIGNED: bool>(self) -> Vector<S, W> {
        if const { T::BYTES == W::BYTES } {
            return self.cast();
        }
        self.with(self.simd.widen::<T, W, SIGNED>(self.register))
    }

    /// The low byte of each lane, or the low half of each 32-bit one.
    #[inline(always)]
    pub fn narrow<N: Lane>(self) -> Vector<S, N> {
        if const { T::BYTES == N::BYTES } {
            return self.cast();
        }
        self.with(self.simd.narrow::<T, N>(self.register))
    }
}

impl<S: Simd, B: Lane<Bits = B>> Mask<S, B> {
    /// Reads a value of 8 or 16 bits for each chosen lane, and no others. Those are 0.
    ///
    /// # Safety
    /// The chosen values at `from` are readable.
    #[inline(always)]
    pub unsafe fn load_narrow<N: Lane>(self, from: *const N) -> Vector<S, N> {
        // SAFETY: the caller's contract is the primitive's.
        Vector { simd: self.simd, register: unsafe { self.simd.load_narrow_masked::<N, B>(self.register, from) } }
    }
}

impl<S: Simd> Vector<S, u8> {
    /// The sum of each even byte and the next.
    #[inline(always)]
    pub fn add_pairs<const SIGNED: bool>(self) -> Vector<S, i16> {
        self.with(self.simd.add_pairs::<SIGNED>(self.register))
    }
}

impl<S: Simd> Vector<S, i16> {
    /// The values of float16s with these bits.
    #[inline(always)]
    pub fn widen_f16(self) -> Vector<S, f32> {
        self.with(self.simd.widen_f16(self.register))
    }

    #[inline(always)]
    pub fn widen_bf16(self) -> Vector<S, f32> {
        self.with(self.simd.widen_bf16(self.register))
    }
}

impl<S: Simd> Vector<S, i32> {
    #[inline(always)]
    pub fn to_floats(self) -> Vector<S, f32> {
        self.with(self.simd.to_floats(self.register))
    }
}

/// Each rounds to the nearest, and a half to even.
impl<S: Simd> Vector<S, f32> {
    /// A value that int32 cannot hold gives anything.
    #[inline(always)]
    pub fn to_integers(self) -> Vector<S, i32> {
        self.with(self.simd.to_integers(self.register))
    }

    #[inline(always)]
    pub fn narrow_to_f16(self) -> Vector<S, i16> {
        self.with(self.simd.narrow_to_f16(self.register))
    }

    #[inline(always)]
    pub fn narrow_to_bf16(self) -> Vector<S, i16> {
        let (bits, upper) = (self.cast::<i32>(), Vector::splat(self.simd, !0xffff));
        let quiet_nan = bits & upper | Vector::splat(self.simd, 0x40_0000);
        self.unordered(self).select(quiet_nan, bits).cast::<f32>().narrow_result_to_bf16()
    }

    /// For the result of arithmetic on bfloat16s. A NaN of theirs has no low bits, so rounding leaves it as it is.
    #[inline(always)]
    pub fn narrow_result_to_bf16(self) -> Vector<S, i16> {
        let (simd, bits) = (self.simd, self.cast::<i32>());
        let upper = named_inlined!(|bits: Vector<S, i32>| bits.with::<i32>(simd.shift_right::<i32>(bits.register, 16)));
        // Adding just under half of the last kept bit, and that bit itself, rounds to even.
        upper(bits + Vector::splat(simd, 0x7fff) + (upper(bits) & Vector::splat(simd, 1))).narrow()
    }
}

/// Loads and stores of `LANES` halves. Their contracts are those of `load` and `store`.
#[allow(clippy::missing_safety_doc, reason = "stated once, above")]
impl<S: Simd> Vector<S, f32> {
    #[inline(always)]
    pub unsafe fn load_f16(simd: S, from: *const u16) -> Self {
        // SAFETY: the contracts are the same.
        unsafe { Vector::<S, i16>::load_narrow::<f32>(simd, from.cast()) }.widen_f16()
    }

    #[inline(always)]
    pub unsafe fn store_f16(self, to: *mut u16) {
        // SAFETY: the contracts are the same.
        unsafe { self.narrow_to_f16().store_narrow::<f32>(to.cast()) }
    }

    #[inline(always)]
    pub unsafe fn load_bf16(simd: S, from: *const u16) -> Self {
        // SAFETY: the contracts are the same.
        unsafe { Vector::<S, i16>::load_narrow::<f32>(simd, from.cast()) }.widen_bf16()
    }

    #[inline(always)]
    pub unsafe fn store_bf16(self, to: *mut u16) {
        // SAFETY: the contracts are the same.
        unsafe { self.narrow_to_bf16().store_narrow::<f32>(to.cast()) }
    }
}
