//! The values that formulas are written in: a batch of float32 or float64 lanes, with operators.

use std::cell::Cell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use crate::math::batch::{Batch, Registers};
use crate::math::functions;
use crate::simd::{ColumnPair, Float, Floats, Lane, Lanes, Simd, Vector};

type Bits<B> = <<B as Batch>::Lane as Lane>::Bits;
type Register<B> = <<B as Batch>::Simd as Lanes>::Register<<B as Batch>::Lane>;

#[derive(Clone, Copy)]
pub struct Real<B: Batch> {
    simd: B::Simd,
    registers: B::Each<Register<B>>,
}

/// A truth value for each lane of a [`Real`].
#[derive(Clone, Copy)]
pub struct Where<B: Batch> {
    simd: B::Simd,
    masks: B::Each<<B::Simd as Lanes>::Mask<Bits<B>>>,
}

/// A number that depends on the type: its value for float32, and for float64.
#[derive(Clone, Copy)]
pub struct Constant(pub f32, pub f64);

/// What may stand for a [`Real`] in a formula: another one, or a number for every lane.
pub trait Operand<B: Batch>: Copy {
    fn real(self, simd: B::Simd) -> Real<B>;
}

impl<B: Batch> Operand<B> for Real<B> {
    #[inline(always)]
    fn real(self, _: B::Simd) -> Real<B> {
        self
    }
}

impl<B: Batch> Operand<B> for f64 {
    #[inline(always)]
    fn real(self, simd: B::Simd) -> Real<B> {
        Real::splat(simd, B::Lane::from_f64(self))
    }
}

impl<B: Batch> Operand<B> for Constant {
    #[inline(always)]
    fn real(self, simd: B::Simd) -> Real<B> {
        self.value::<B>().real(simd)
    }
}

impl Constant {
    #[inline(always)]
    pub const fn value<B: Batch>(self) -> f64 {
        if B::IS_DOUBLE { self.1 } else { self.0 as f64 }
    }
}

/// Methods that apply a primitive of the instruction set to each register.
macro_rules! lanewise {
    ($($(#[$doc:meta])* $visibility:vis $name:ident($($operand:ident),*) = $zip:ident $primitive:ident;)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        $visibility fn $name(self, $($operand: impl Operand<B>),*) -> Self {
            let simd = self.simd;
            let registers = B::$zip(
                self.registers,
                $($operand.real(simd).registers,)*
                #[inline(always)] |own, $($operand),*| simd.$primitive::<B::Lane>(own, $($operand),*),
            );
            Self { simd, registers }
        }
    )+};
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident;)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self, other: impl Operand<B>) -> Where<B> {
            let (simd, other) = (self.simd, other.real(self.simd).registers);
            Where { simd, masks: B::zip(self.registers, other, inlined!(|a, b| simd.$name::<B::Lane>(a, b))) }
        }
    )+};
}

impl<B: Batch> Real<B> {
    #[inline(always)]
    pub fn splat(simd: B::Simd, value: B::Lane) -> Self {
        let register = simd.splat(value);
        Self { simd, registers: B::map(B::STARTS, inlined!(|_| register)) }
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn constant(self, value: impl Operand<B>) -> Self {
        value.real(self.simd)
    }

    /// The low bits of `bits` in every lane.
    #[inline(always)]
    pub fn raw_constant(self, bits: i64) -> Self {
        Self::splat(self.simd, B::Lane::from_raw(bits))
    }

    /// Makes each register from the number of its first lane.
    #[inline(always)]
    pub fn from_vectors(simd: B::Simd, vector: impl Fn(usize) -> Vector<B::Simd, B::Lane>) -> Self {
        Self { simd, registers: B::map(B::STARTS, inlined!(|start| vector(start).register)) }
    }

    /// Visits each register, with the number of its first lane.
    #[inline(always)]
    pub fn for_each_vector(self, visit: impl Fn(usize, Vector<B::Simd, B::Lane>)) {
        let simd = self.simd;
        B::zip(B::STARTS, self.registers, inlined!(|start, register| visit(start, Vector { simd, register })));
    }

    /// The lanes in memory, for the rare step that takes them one by one.
    #[inline(always)]
    pub fn lanes(&mut self) -> &mut [B::Lane] {
        // SAFETY: the registers lie side by side, each is its lanes, and any bits are a valid register.
        unsafe { std::slice::from_raw_parts_mut(self.registers.as_mut().as_mut_ptr().cast(), B::LANES) }
    }

    /// The same values, with no register's work running ahead of the others'.
    #[inline(always)]
    pub fn abreast(mut self) -> Self {
        let simd = self.simd;
        B::pair_up(&mut self.registers, inlined!(|a, b| simd.abreast::<B::Lane>(a, b)));
        self
    }

    lanewise! {
        pub sqrt() = map sqrt;
        pub floor() = map floor;
        /// The binary exponent of a positive normal number.
        pub exponent() = map exponent;
        /// The larger. If `other` is NaN it is NaN; if only `self` is, instruction sets differ.
        pub max(other) = zip max;
        /// The smaller, with NaN as for [`Self::max`].
        pub min(other) = zip min;
        /// `self * factor + term`, rounded once.
        pub mul_add(factor, term) = zip3 mul_add;
        /// `self * factor - term`, rounded once.
        pub mul_sub(factor, term) = zip3 mul_sub;
        /// `self - a * b`, rounded once.
        pub sub_mul(a, b) = zip3 sub_mul;
    }

    comparisons! {
        less;
        less_equal;
        equal;
        /// Where either is NaN.
        unordered;
    }

    #[inline(always)]
    fn integers(self) -> B::Each<Vector<B::Simd, Bits<B>>> {
        let simd = self.simd;
        B::map(self.registers, inlined!(|register| Vector::<_, B::Lane> { simd, register }.cast()))
    }

    /// Adds the lanes' bits as integers.
    #[inline(always)]
    pub fn add_bits(self, other: impl Operand<B>) -> Self {
        let other = other.real(self.simd).integers();
        Self { registers: B::zip(self.integers(), other, inlined!(|a, b| (a + b).cast::<B::Lane>().register)), ..self }
    }

    #[inline(always)]
    pub fn sub_bits(self, other: impl Operand<B>) -> Self {
        let other = other.real(self.simd).integers();
        Self { registers: B::zip(self.integers(), other, inlined!(|a, b| (a - b).cast::<B::Lane>().register)), ..self }
    }

    /// Compares the lanes' bits as signed integers.
    #[inline(always)]
    pub fn bits_less(self, other: impl Operand<B>) -> Where<B> {
        let (simd, other) = (self.simd, other.real(self.simd).integers());
        Where { simd, masks: B::zip(self.integers(), other, inlined!(|a, b| a.less(b).register)) }
    }

    #[inline(always)]
    pub fn shift_left(self, count: u32) -> Self {
        Self { registers: B::map(self.registers, inlined!(|a| self.simd.shift_left::<B::Lane>(a, count))), ..self }
    }

    #[inline(always)]
    pub fn shift_right(self, count: u32) -> Self {
        Self { registers: B::map(self.registers, inlined!(|a| self.simd.shift_right::<B::Lane>(a, count))), ..self }
    }

    /// Both columns of pair `index` of this type's table, from the row that each lane's lowest bits name.
    #[inline(always)]
    pub fn look_up(self, singles: &[ColumnPair<f32>], doubles: &[ColumnPair<f64>], index: usize) -> [Self; 2] {
        let simd = self.simd;
        let pairs = B::map(
            self.integers(),
            #[inline(always)]
            |rows| -> [Vector<B::Simd, B::Lane>; 2] {
                if B::IS_DOUBLE {
                    let [left, right] = simd.look_up_f64(&doubles[index], rows.cast::<i64>().register);
                    [rows.with::<f64>(left).cast(), rows.with::<f64>(right).cast()]
                } else {
                    let [left, right] = simd.look_up_f32(&singles[index], rows.cast::<i32>().register);
                    [rows.with::<f32>(left).cast(), rows.with::<f32>(right).cast()]
                }
            },
        );
        let left = B::map(pairs, inlined!(|pair| pair[0].register));
        let right = B::map(pairs, inlined!(|pair| pair[1].register));
        [Self { simd, registers: left }, Self { simd, registers: right }]
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $primitive:ident;)+) => {$(
        impl<B: Batch, R: Operand<B>> $operator<R> for Real<B> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: R) -> Self {
                let (simd, other) = (self.simd, other.real(self.simd).registers);
                let registers = B::zip(self.registers, other, inlined!(|a, b| simd.$primitive::<B::Lane>(a, b)));
                Self { simd, registers }
            }
        }

        impl<B: Batch> $operator<Real<B>> for f64 {
            type Output = Real<B>;

            #[inline(always)]
            fn $method(self, other: Real<B>) -> Real<B> {
                other.constant(self).$method(other)
            }
        }
    )+};
}

operators! {
    Add add add; Sub sub sub; Mul mul mul; Div div div; BitAnd bitand and; BitOr bitor or; BitXor bitxor xor;
}

impl<B: Batch> Neg for Real<B> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self ^ -0.0
    }
}

/// Tells the compiler that the branch which calls this is seldom taken.
#[cold]
#[inline]
fn rarely() {}

impl<B: Batch> Where<B> {
    #[inline(always)]
    pub fn select(self, yes: impl Operand<B>, no: impl Operand<B>) -> Real<B> {
        let (simd, yes, no) = (self.simd, yes.real(self.simd).registers, no.real(self.simd).registers);
        let registers = B::zip3(self.masks, yes, no, inlined!(|mask, a, b| simd.select::<B::Lane>(mask, a, b)));
        Real { simd, registers }
    }

    /// `value` where it holds, and 0 elsewhere.
    #[inline(always)]
    pub fn keep(self, value: impl Operand<B>) -> Real<B> {
        let (simd, value) = (self.simd, value.real(self.simd).registers);
        Real { simd, registers: B::zip(self.masks, value, inlined!(|mask, a| simd.keep::<B::Lane>(mask, a))) }
    }

    /// Whether it holds in any lane, which the caller expects to be rare.
    ///
    /// What the caller then does must leave the other lanes' results as they would have been.
    #[inline(always)]
    pub fn occurs(self) -> bool {
        let simd = self.simd;
        let any = simd.mask_any::<Bits<B>>(B::reduce(self.masks, inlined!(|a, b| simd.mask_or::<Bits<B>>(a, b))));
        if any {
            rarely();
        }
        any
    }
}

macro_rules! mask_operators {
    ($($operator:ident $method:ident $primitive:ident;)+) => {$(
        impl<B: Batch> $operator for Where<B> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let simd = self.simd;
                Self { simd, masks: B::zip(self.masks, other.masks, inlined!(|a, b| simd.$primitive::<Bits<B>>(a, b))) }
            }
        }
    )+};
}

mask_operators! { BitAnd bitand mask_and; BitOr bitor mask_or; }

impl<B: Batch> Not for Where<B> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self { masks: B::map(self.masks, inlined!(|mask| self.simd.mask_not::<Bits<B>>(mask))), ..self }
    }
}

/// The exponentials of 1 or 4 vectors with no positive lane, for a kernel that has more to do with them.
#[inline(always)]
pub fn exps_of_negatives<S: Simd, T: Float, const COUNT: usize>(vectors: [Vector<S, T>; COUNT]) -> [Vector<S, T>; COUNT]
where
    Registers<S, T, COUNT>: Batch<Simd = S, Lane = T>,
{
    let (mut results, lanes) = (vectors, Vector::<S, T>::LANES);
    let x = Real::<Registers<S, T, COUNT>>::from_vectors(vectors[0].simd, inlined!(|start| vectors[start / lanes]));
    let cells = Cell::from_mut(&mut results[..]).as_slice_of_cells();
    functions::exp_of_negative(x).for_each_vector(inlined!(|start, result| cells[start / lanes].set(result)));
    results
}

/// The logarithms of one vector, for the same kind of kernel.
#[inline(always)]
pub fn log_of<S: Simd, T: Float>(vector: Vector<S, T>) -> Vector<S, T> {
    let (x, logs) = (Real::<Registers<S, T, 1>>::from_vectors(vector.simd, inlined!(|_| vector)), Cell::new(vector));
    functions::log(x).for_each_vector(inlined!(|_, result| logs.set(result)));
    logs.get()
}
