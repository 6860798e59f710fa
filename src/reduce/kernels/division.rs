//! Division by a divisor that serves many vectors, through its reciprocal (Markstein, 1990).

use crate::simd::{Float, Lane, Simd, Vector};

/// A positive integer and its reciprocal.
#[derive(Clone, Copy)]
pub struct Count<T: Lane>(T, T::Real);

impl<T: Lane> Count<T> {
    #[inline(always)]
    pub fn new(count: f64) -> Self {
        Count::with_reciprocal(count, 1.0 / count)
    }

    #[inline(always)]
    pub fn with_reciprocal(count: f64, reciprocal: f64) -> Self {
        Count(T::from_f64(count), Lane::from_f64(reciprocal))
    }
}

/// A positive integer in each lane, and its reciprocal to within a few roundings.
#[derive(Clone, Copy)]
pub struct Division<S: Simd, T: Lane> {
    pub divisor: Vector<S, T>,
    /// 16-bit lanes have one vector of floats for the even lanes and one for the odd. Others use only the first.
    pub reciprocals: [Vector<S, T::Real>; 2],
}

impl<S: Simd, T: Lane> Division<S, T> {
    #[inline(always)]
    pub fn by(simd: S, divisor: f64) -> Self {
        Division::splat(simd, Count::new(divisor))
    }

    #[inline(always)]
    pub fn splat(simd: S, Count(divisor, reciprocal): Count<T>) -> Self {
        Division { divisor: Vector::splat(simd, divisor), reciprocals: [Vector::splat(simd, reciprocal); 2] }
    }

    #[inline(always)]
    pub fn by_lanes(divisor: Vector<S, T>) -> Self {
        let (simd, words) = (divisor.simd, divisor.cast::<i32>());
        let reals: [Vector<S, T::Real>; 2] = match const { (T::IS_FLOAT, T::BYTES) } {
            (true, _) => [divisor.cast(); 2],
            (false, 4) => [words.to_floats().cast(); 2],
            _ => [
                (words & Vector::splat(simd, 0xffff)).to_floats().cast(),
                words.with::<i32>(simd.shift_right::<i32>(words.register, 16)).to_floats().cast(),
            ],
        };
        let one = Vector::splat(simd, T::Real::from_f64(1.0));
        Division { divisor, reciprocals: [one / reals[0], one / reals[1]] }
    }

    /// The division by the product of the two divisors.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        let (ours, theirs) = (self.reciprocals, other.reciprocals);
        Division { divisor: self.divisor * other.divisor, reciprocals: [ours[0] * theirs[0], ours[1] * theirs[1]] }
    }
}

impl<S: Simd, T: Float> Division<S, T> {
    /// The nearest float to the quotient, so an exact sum gives an exact mean.
    ///
    /// The product with the reciprocal is off by a few units in the last place. Its remainder is exact, and corrects it
    /// to within 2^-20 of a unit. No quotient by an integer under 2^18 lies that near to a tie, unless it is subnormal.
    #[inline(always)]
    pub fn of(self, dividend: Vector<S, T>) -> Vector<S, T> {
        if const { !S::DIVIDES_SLOWLY } {
            return dividend / self.divisor;
        }
        let (simd, estimate) = (dividend.simd, dividend * self.reciprocals[0]);
        let excess = estimate.with::<T>(simd.mul_sub::<T>(estimate.register, self.divisor.register, dividend.register));
        // That of an infinity is NaN. Any finite number in its place leaves the infinity as it is.
        let excess = excess.min(Vector::splat(simd, T::from_raw(T::HIGHEST.to_raw() - 1)));
        estimate.with(simd.sub_mul::<T>(estimate.register, excess.register, self.reciprocals[0].register))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{Isa, Kernel, dispatch};

    struct Quotient(f32, [f64; 2]);

    impl Kernel for Quotient {
        type Output = f32;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> f32 {
            let (one, other) = (Division::<S, f32>::by(simd, self.1[0]), Division::<S, f32>::by(simd, self.1[1]));
            let mut lanes = [0.0; 16];
            one.times(other).of(Vector::splat(simd, self.0)).to_slice(&mut lanes);
            lanes[0]
        }
    }

    #[test]
    fn it_gives_the_bits_of_a_division() {
        let mut rng = fastrand::Rng::with_seed(1);
        let special = [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN, f32::NAN];
        for case in 0..200_000 {
            let dividend = special.get(case % 50).copied().unwrap_or(f32::from_bits(rng.u32(..)));
            let factors = [(); 2].map(|()| f64::from(rng.u32(1..500)));
            let wanted = dividend / (factors[0] * factors[1]) as f32;
            for isa in Isa::available() {
                let got = dispatch(isa, Quotient(dividend, factors));
                let slack = u32::from(wanted.abs() <= f32::MIN_POSITIVE && dividend != 0.0);
                let agrees = got.to_bits().abs_diff(wanted.to_bits()) <= slack || got.is_nan() && wanted.is_nan();
                assert!(agrees, "{dividend:e} / {factors:?} is {got:e} on {}", isa.name());
            }
        }
    }
}
