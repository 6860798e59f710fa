//! Typed vectors and masks with operators, over any instruction set.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use super::{Float, Floats, Lane, Lanes, MAX_VECTOR_BYTES};

#[derive(Clone, Copy)]
pub struct Vector<S: Lanes, T: Lane> {
    pub simd: S,
    pub register: S::Register<T>,
}

/// A truth value for each lane. It serves every lane type whose [`Lane::Bits`] is `B`.
#[derive(Clone, Copy)]
pub struct Mask<S: Lanes, B: Lane> {
    pub simd: S,
    pub register: S::Mask<B>,
}

impl<S: Lanes, T: Lane> Vector<S, T> {
    pub const LANES: usize = S::BYTES / T::BYTES;

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self { simd, register: simd.splat(value) }
    }

    /// # Safety
    /// `LANES` values at `from` must be readable. No alignment is needed.
    #[inline(always)]
    pub unsafe fn load(simd: S, from: *const T) -> Self {
        // SAFETY: a register is `LANES` values side by side, which the caller says are readable.
        Self { simd, register: unsafe { from.cast::<S::Register<T>>().read_unaligned() } }
    }

    /// # Safety
    /// `LANES` values at `to` must be writable. No alignment is needed.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut T) {
        // SAFETY: a register is `LANES` values side by side, which the caller says are writable.
        unsafe { to.cast::<S::Register<T>>().write_unaligned(self.register) }
    }

    /// Reads `count` values and nothing past them. The other lanes are 0.
    ///
    /// # Safety
    /// `count` is at most `LANES`, and that many values at `from` are readable.
    #[inline(always)]
    pub unsafe fn load_first(simd: S, from: *const T, count: usize) -> Self {
        // SAFETY: the caller's contract is the primitive's.
        Self { simd, register: unsafe { simd.load_first(from, count) } }
    }

    /// Writes `count` values and nothing past them.
    ///
    /// # Safety
    /// `count` is at most `LANES`, and that many values at `to` are writable.
    #[inline(always)]
    pub unsafe fn store_first(self, to: *mut T, count: usize) {
        // SAFETY: the caller's contract is the primitive's.
        unsafe { self.simd.store_first(to, count, self.register) }
    }

    /// Reads the lanes that `mask` chooses and no others, which come from `fill`.
    ///
    /// # Safety
    /// The chosen lanes at `from` are readable.
    #[inline(always)]
    pub unsafe fn load_masked(mask: Mask<S, T::Bits>, from: *const T, fill: Self) -> Self {
        // SAFETY: the caller's contract is the primitive's.
        fill.with(unsafe { fill.simd.load_masked(mask.register, from, fill.register) })
    }

    /// Fills the register's 16-byte block `i` from `from + i * step`. With [`Self::zip_blocks`], it transposes.
    ///
    /// # Safety
    /// Sixteen bytes at each of those addresses must be readable.
    #[inline(always)]
    pub unsafe fn load_blocks(simd: S, from: *const T, step: usize) -> Self {
        // SAFETY: the caller's contract is the primitive's.
        Self { simd, register: unsafe { simd.load_blocks(from, step) } }
    }

    /// The first `LANES` of `values`.
    #[inline(always)]
    pub fn from_slice(simd: S, values: &[T]) -> Self {
        // SAFETY: slicing checks the length.
        unsafe { Self::load(simd, values[..Self::LANES].as_ptr()) }
    }

    /// Overwrites the first `LANES` of `values`.
    #[inline(always)]
    pub fn to_slice(self, values: &mut [T]) {
        // SAFETY: slicing checks the length.
        unsafe { self.store(values[..Self::LANES].as_mut_ptr()) }
    }

    /// A vector of the same instruction set.
    #[inline(always)]
    pub fn with<U: Lane>(self, register: S::Register<U>) -> Vector<S, U> {
        Vector { simd: self.simd, register }
    }

    /// The same bits as lanes of another type.
    #[inline(always)]
    pub fn cast<U: Lane>(self) -> Vector<S, U> {
        // SAFETY: all registers of an instruction set have one size, and any bits are valid lanes.
        self.with(unsafe { std::mem::transmute_copy(&self.register) })
    }

    /// The larger. Where they are equal or either is NaN, it is `other`.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with(self.simd.max::<T>(self.register, other.register))
    }

    /// The smaller. Where they are equal or either is NaN, it is `other`.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.with(self.simd.min::<T>(self.register, other.register))
    }

    #[inline(always)]
    pub fn less(self, other: Self) -> Mask<S, T::Bits> {
        Mask { simd: self.simd, register: self.simd.less::<T>(self.register, other.register) }
    }

    #[inline(always)]
    pub fn less_equal(self, other: Self) -> Mask<S, T::Bits> {
        Mask { simd: self.simd, register: self.simd.less_equal::<T>(self.register, other.register) }
    }

    #[inline(always)]
    pub fn equal(self, other: Self) -> Mask<S, T::Bits> {
        Mask { simd: self.simd, register: self.simd.equal::<T>(self.register, other.register) }
    }

    /// Where either is NaN: nowhere, for integers.
    #[inline(always)]
    pub fn unordered(self, other: Self) -> Mask<S, T::Bits> {
        if !T::IS_FLOAT {
            return Mask::none(self.simd);
        }
        Mask { simd: self.simd, register: self.simd.unordered::<T>(self.register, other.register) }
    }

    /// Moves lanes anywhere in the register. `sources` names the byte that each byte takes, whole lanes at a time.
    #[inline(always)]
    pub fn permute(self, sources: Vector<S, u8>) -> Self {
        self.with(self.simd.permute::<T>(self.register, sources.register))
    }

    /// Each lane of two bytes or more takes the one that `sources` names, counting through `self` and then `next`.
    #[inline(always)]
    pub fn permute_pair(self, next: Self, sources: Vector<S, T::Bits>) -> Self {
        self.with(self.simd.permute_pair::<T>(self.register, next.register, sources.register))
    }

    /// The even lanes of `self` followed by `next`, and the odd ones, in an order that
    /// [`Self::order_unzipped`] mends.
    #[inline(always)]
    pub fn unzip(self, next: Self) -> [Self; 2] {
        let [even, odd] = self.simd.unzip::<T>(self.register, next.register);
        [self.with(even), self.with(odd)]
    }

    /// Apart from [`Self::unzip`], so that lanewise work between the two pays for it once.
    #[inline(always)]
    pub fn order_unzipped(self) -> Self {
        self.with(self.simd.order_unzipped::<T>(self.register))
    }

    /// Within each 16-byte block, interleaves the lower halves of the two, and the upper halves.
    #[inline(always)]
    pub fn zip_blocks(self, other: Self) -> [Self; 2] {
        let [lower, upper] = self.simd.zip_blocks::<T>(self.register, other.register);
        [self.with(lower), self.with(upper)]
    }
}

impl<S: Lanes> Vector<S, i16> {
    /// The smaller, with both taken as uint16.
    #[inline(always)]
    pub fn min_unsigned(self, other: Self) -> Self {
        self.with(self.simd.min_unsigned(self.register, other.register))
    }

    #[inline(always)]
    pub fn max_unsigned(self, other: Self) -> Self {
        self.with(self.simd.max_unsigned(self.register, other.register))
    }

    /// The upper half of the product, with both taken as uint16.
    #[inline(always)]
    pub fn mul_high_unsigned(self, other: Self) -> Self {
        self.with(self.simd.mul_high_unsigned(self.register, other.register))
    }
}

impl<S: Lanes> Vector<S, u8> {
    /// Each byte takes the one of its own 16-byte block that `sources` names. It is quicker than [`Self::permute`].
    #[inline(always)]
    pub fn permute_blocks(self, sources: Self) -> Self {
        self.with(self.simd.permute_blocks(self.register, sources.register))
    }

    /// 0, 1, 2 and so on: the permutation that moves nothing.
    #[inline(always)]
    pub fn byte_positions(simd: S) -> Self {
        const POSITIONS: [u8; MAX_VECTOR_BYTES] = {
            let (mut positions, mut at) = ([0; MAX_VECTOR_BYTES], 0);
            while at < MAX_VECTOR_BYTES {
                positions[at] = at as u8;
                at += 1;
            }
            positions
        };
        Self::from_slice(simd, &POSITIONS)
    }
}

impl<S: Lanes, T: Float> Vector<S, T> {
    #[inline(always)]
    pub fn round_even(self) -> Self {
        self.with(self.simd.round_even::<T>(self.register))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self & Self::splat(self.simd, T::from_raw(T::Bits::HIGHEST.to_raw()))
    }
}

impl<S: Floats, T: Float> Vector<S, T> {
    /// `self * factor + term`, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        self.with(self.simd.mul_add::<T>(self.register, factor.register, term.register))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(self.simd.sqrt::<T>(self.register))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $primitive:ident $bound:ident;)+) => {$(
        impl<S: Lanes, T: $bound> $operator for Vector<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(self.simd.$primitive::<T>(self.register, other.register))
            }
        }
    )+};
}

// Only floats, and integers of 16 or 32 bits, are multiplied.
operators! {
    Add add add Lane; Sub sub sub Lane; Mul mul mul Lane; Div div div Float;
    BitAnd bitand and Lane; BitOr bitor or Lane; BitXor bitxor xor Lane;
}

impl<S: Lanes, T: Float> Neg for Vector<S, T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self ^ Self::splat(self.simd, T::from_f64(-0.0))
    }
}

impl<S: Lanes, B: Lane> Mask<S, B> {
    #[inline(always)]
    pub fn select<T: Lane<Bits = B>>(self, yes: Vector<S, T>, no: Vector<S, T>) -> Vector<S, T> {
        yes.with(self.simd.select::<T>(self.register, yes.register, no.register))
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.simd.mask_any::<B>(self.register)
    }

    #[inline(always)]
    pub fn all(self) -> bool {
        !(!self).any()
    }
}

impl<S: Lanes, B: Lane<Bits = B>> Mask<S, B> {
    #[inline(always)]
    pub fn none(simd: S) -> Self {
        let zero = Vector::splat(simd, B::default());
        zero.less(zero)
    }

    /// A bit for each lane, the first lowest. The lanes have 32 or 64 bits.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        const { assert!(B::BYTES >= 4) };
        self.simd.mask_bits::<B>(self.register)
    }

    /// The lanes from `first` up to `end`. Neither is more than the count of lanes.
    #[inline(always)]
    pub fn between(simd: S, first: usize, end: usize) -> Self {
        Self { simd, register: simd.lanes_between::<B>(first, end) }
    }
}

impl<S: Lanes> Mask<S, i32> {
    /// A vector that starts with the chosen lanes, in their order, and the count of those.
    #[inline(always)]
    pub fn compress<T: Lane<Bits = i32>>(self, vector: Vector<S, T>) -> (Vector<S, T>, usize) {
        let (register, count) = self.simd.compress::<T>(self.register, vector.register);
        (vector.with(register), count)
    }
}

impl<S: Lanes, B: Lane> BitAnd for Mask<S, B> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self { simd: self.simd, register: self.simd.mask_and::<B>(self.register, other.register) }
    }
}

impl<S: Lanes, B: Lane> BitOr for Mask<S, B> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self { simd: self.simd, register: self.simd.mask_or::<B>(self.register, other.register) }
    }
}

impl<S: Lanes, B: Lane> Not for Mask<S, B> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self { simd: self.simd, register: self.simd.mask_not::<B>(self.register) }
    }
}
