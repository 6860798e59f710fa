//! Polynomials, and numbers that are carried as the sum of two floats.

use super::batch::Batch;
use super::real::{Constant, Operand, Real};
use crate::simd::ColumnPair;

/// The coefficients for float32 and for float64, the constant term first.
#[derive(Clone, Copy)]
pub struct Polynomial(pub &'static [f32], pub &'static [f64]);

impl Polynomial {
    #[inline(always)]
    fn coefficient<B: Batch>(self, power: usize) -> f64 {
        if B::IS_DOUBLE { self.1[power] } else { self.0[power].into() }
    }

    #[inline(always)]
    pub fn at<B: Batch>(self, x: Real<B>) -> Real<B> {
        self.times_at(1.0, x)
    }

    /// With each coefficient times a power of two.
    #[inline(always)]
    pub fn times_at<B: Batch>(self, factor: f64, x: Real<B>) -> Real<B> {
        let mut power = if B::IS_DOUBLE { self.1.len() } else { self.0.len() } - 1;
        let mut sum = x.constant(factor * self.coefficient::<B>(power));
        while power > 0 {
            power -= 1;
            sum = sum.mul_add(x, factor * self.coefficient::<B>(power)).abreast();
        }
        sum
    }
}

/// A polynomial for each of several intervals: a table with a row for each, for float32 and for float64.
#[derive(Clone, Copy)]
pub struct Pieces {
    pub singles: &'static [ColumnPair<f32>],
    pub doubles: &'static [ColumnPair<f64>],
    /// If their number is odd, the last pair is half empty.
    pub columns: (usize, usize),
}

impl Pieces {
    /// Columns `2 * pair` and the next, from the row that the low bits of `row` name.
    #[inline(always)]
    pub fn pair<B: Batch>(self, row: Real<B>, pair: usize) -> [Real<B>; 2] {
        row.look_up(self.singles, self.doubles, pair)
    }

    /// The polynomial whose coefficients are the columns from pair `first` on.
    #[inline(always)]
    pub fn at<B: Batch>(self, row: Real<B>, first: usize, x: Real<B>) -> Real<B> {
        let columns = if B::IS_DOUBLE { self.columns.1 } else { self.columns.0 };
        let mut pair = (columns - 1) / 2;
        let [even, odd] = self.pair(row, pair);
        let mut sum = if columns % 2 == 0 { odd.mul_add(x, even) } else { even };
        while pair > first {
            pair -= 1;
            let [even, odd] = self.pair(row, pair);
            sum = sum.mul_add(x, odd).mul_add(x, even).abreast();
        }
        sum
    }
}

/// A constant to twice the type's precision.
#[derive(Clone, Copy)]
pub struct WideConstant {
    pub high: Constant,
    pub low: Constant,
}

/// The number `high + low`, where `low` is small enough for its rounding errors not to matter.
#[derive(Clone, Copy)]
pub struct Wide<B: Batch> {
    pub high: Real<B>,
    pub low: Real<B>,
}

impl<B: Batch> Wide<B> {
    /// The zero is negative, so that the compiler may drop it from a sum.
    #[inline(always)]
    pub fn exactly(high: Real<B>) -> Self {
        Self { high, low: high.constant(-0.0) }
    }

    /// Exact, if `larger` is a multiple of the last place of `smaller`, as it is if its magnitude is larger.
    #[inline(always)]
    pub fn sum(larger: Real<B>, smaller: Real<B>) -> Self {
        let high = larger + smaller;
        Self { high, low: (larger - high) + smaller }
    }

    #[inline(always)]
    pub fn product(a: Real<B>, b: impl Operand<B>) -> Self {
        let high = a * b;
        Self { high, low: a.mul_sub(b, high) }
    }

    /// `larger + a * b`, if `larger` is as for [`Self::sum`] and the product does not cancel more than half of it.
    #[inline(always)]
    pub fn sum_with_product(larger: Real<B>, a: Real<B>, b: impl Operand<B>) -> Self {
        let high = a.mul_add(b, larger);
        Self { high, low: a.mul_add(b, larger - high) }
    }

    /// Adds a `term` that is as small as `low`.
    #[inline(always)]
    pub fn plus(self, term: impl Operand<B>) -> Self {
        Self { low: self.low + term, ..self }
    }

    /// Adds a product that is as small as `low`.
    #[inline(always)]
    pub fn plus_product(self, a: Real<B>, b: impl Operand<B>) -> Self {
        Self { low: a.mul_add(b, self.low), ..self }
    }

    /// `self + count * unit`, for a whole `count`, and `self` not much more than half a unit.
    #[inline(always)]
    pub fn plus_multiple(self, count: Real<B>, unit: WideConstant) -> Self {
        let high = count.mul_add(unit.high, self.high);
        Self { high, low: count.mul_sub(unit.high, high) + self.high }.plus(count.mul_add(unit.low, self.low))
    }

    /// `larger + self * factor`, with `larger` as for [`Self::sum_with_product`].
    #[inline(always)]
    pub fn mul_add(self, factor: WideConstant, larger: Real<B>) -> Self {
        let sum = Self::sum_with_product(larger, self.high, factor.high);
        sum.plus_product(self.high, factor.low).plus_product(self.low, factor.high)
    }

    /// The same number, with `low` under half of the last place of `high`.
    #[inline(always)]
    pub fn normalized(self) -> Self {
        Self::sum(self.high, self.low)
    }

    #[inline(always)]
    pub fn rounded(self) -> Real<B> {
        self.high + self.low
    }
}
