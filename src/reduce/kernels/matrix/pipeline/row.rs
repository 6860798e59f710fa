//! The arithmetic of each [`Pipeline`] on one row.

use super::Pipeline;
use crate::math::log_of;
use crate::reduce::kernels::matrix::running_sum::{MOST_SOFTMAX_ROUNDINGS, RunningSums, across};
use crate::simd::{Float, Simd, Vector};

/// What is known of a row so far, in every lane. Its `KIND` is a [`Pipeline`].
#[derive(Clone, Copy)]
pub struct Row<S: Simd, T: Float, const KIND: u8> {
    /// Its maximum or its mean.
    centre: Vector<S, T>,
    /// A centred term is multiplied by the one, and then gains the other.
    factor: Vector<S, T>,
    offset: Vector<S, T>,
}

impl<S: Simd, T: Float, const KIND: u8> Row<S, T, KIND> {
    pub const IS_NORM: bool = KIND == Pipeline::Layer as u8 || KIND == Pipeline::RootMeanSquare as u8;
    pub const IS_CENTRED: bool = KIND != Pipeline::RootMeanSquare as u8;
    /// Whether the exponentials wait in the output for their sum.
    pub const KEEPS_TERMS: bool = KIND == Pipeline::Softmax as u8;

    /// What [`Self::gathered`] starts from.
    #[inline(always)]
    pub fn nothing(simd: S) -> Vector<S, T> {
        Vector::splat(simd, if Self::IS_NORM { T::ZERO } else { T::LOWEST })
    }

    /// Towards the centre. A maximum may drop a NaN, which reaches every result through the sum.
    #[inline(always)]
    pub fn gathered(a: Vector<S, T>, b: Vector<S, T>) -> Vector<S, T> {
        if Self::IS_NORM { a + b } else { a.max(b) }
    }

    /// From the lanes into which so many `terms` were gathered.
    #[inline(always)]
    pub fn centred_on(lanes: Vector<S, T>, terms: usize) -> Self {
        let all = across(lanes, inlined!(|a, b| Self::gathered(a, b)));
        let centre =
            if Self::IS_NORM { all / Vector::splat(lanes.simd, T::from_f64(terms as i32 as f64)) } else { all };
        Row { centre, factor: centre, offset: centre }
    }

    #[inline(always)]
    pub fn centred(self, x: Vector<S, T>) -> Vector<S, T> {
        if Self::IS_CENTRED { x - self.centre } else { x }
    }

    /// Takes the sum of the exponentials, or of the centred terms and of their squares. Says whether those
    /// are precise enough.
    #[inline(always)]
    pub fn scale(&mut self, sums: RunningSums<S, T, 2>, terms: usize, epsilon: f64) -> bool {
        let (sum, squares) = (sums.total(0), sums.total(1));
        let splat = named_inlined!(|value: f64| Vector::splat(sum.simd, T::from_f64(value)));
        let total = named_inlined!(|lanes| across(lanes, inlined!(|a, b| a + b)));
        if Self::KEEPS_TERMS {
            // A short row has roundings to spare for a plain merge of lanes. Its vectors are a chain, or a tree of four.
            let lanes = Vector::<S, T>::LANES;
            let roundings = if terms == 4 * lanes { 2 } else { (terms - 1) / lanes };
            let is_short = roundings + lanes.ilog2() as usize <= MOST_SOFTMAX_ROUNDINGS;
            self.factor =
                splat(1.0) / if is_short { total(sum) } else { sums.total_across(splat(terms as i32 as f64)) };
        } else if !Self::IS_NORM {
            self.offset = -log_of(total(sum));
        } else {
            let share = splat(1.0 / terms as i32 as f64);
            let (residual, mean_square) =
                (if Self::IS_CENTRED { total(sum) * share } else { splat(0.0) }, total(squares) * share);
            let spread = (-residual).mul_add(residual, mean_square) + splat(epsilon);
            self.factor = splat(1.0) / spread.sqrt();
            self.offset = -residual * self.factor;
            let least = splat(4.0 * if T::BYTES == 4 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE });
            let is_near_mean = (residual * residual).less_equal(mean_square * splat(0.5));
            return (is_near_mean & least.less_equal(spread) & spread.less(splat(f64::INFINITY))).all();
        }
        true
    }

    /// # Safety
    /// The `row`, of terms or of what was kept, has a vector there. So have the `weights` of a norm.
    #[inline(always)]
    pub unsafe fn results(self, row: *const T, weights: [*const u8; 2], at: usize) -> Vector<S, T> {
        // SAFETY: the contracts are the same.
        let load = named_inlined!(|array: *const T| unsafe { Vector::load(self.centre.simd, array.add(at)) });
        match (Self::IS_NORM, Self::IS_CENTRED) {
            _ if Self::KEEPS_TERMS => load(row) * self.factor,
            (false, _) => self.centred(load(row)) + self.offset,
            (true, false) => load(row) * self.factor * load(weights[0].cast()),
            (true, true) => {
                let standard = self.centred(load(row)).mul_add(self.factor, self.offset);
                standard.mul_add(load(weights[0].cast()), load(weights[1].cast()))
            }
        }
    }
}
