//! Circular functions. An angle is `n` quarter turns and a rest of at most an eighth, carried in two floats.

use super::huge_angle;
use super::prelude::*;

/// Up to here three parts of pi/2 leave enough bits, even of the angles nearest to its multiples.
const HUGE_ANGLE: Constant = powers_of_two(17, 40);

#[derive(Clone, Copy)]
struct Angle<B: Batch> {
    quarters: Whole<B>,
    rest: Wide<B>,
}

impl<B: Batch> Angle<B> {
    /// `x` is not negative.
    #[inline(always)]
    fn from_radians(x: Real<B>) -> Self {
        let quarters = Whole::nearest_product(x, TWO_OVER_PI);
        let second = Wide::product(quarters.value, -HALF_PI.low.value::<B>());
        let rest = Wide::sum(x.sub_mul(quarters.value, HALF_PI.high), second.high);
        let rest = rest.plus(second.low.sub_mul(quarters.value, HALF_PI_THIRD_PART));
        let is_huge = x.greater(HUGE_ANGLE);
        if !is_huge.occurs() {
            return Self { quarters, rest };
        }
        let [mut high, mut low, mut count] = [is_huge.keep(x); 3];
        huge_angle::reduce(high.lanes(), low.lanes(), count.lanes());
        Self {
            quarters: Whole::nearest(is_huge.select(count, quarters.value)),
            rest: Wide { high: is_huge.select(high, rest.high), low: is_huge.select(low, rest.low) },
        }
    }

    /// `x` is from 0 to [`HUGE_ANGLE`]. The reduction is exact, and the rest is 0 at a whole number of quarters.
    #[inline(always)]
    fn from_half_turns(x: Real<B>) -> Self {
        let quarters = Whole::nearest_product(x, 2.0);
        let rest = x.sub_mul(quarters.value, 0.5);
        Self { quarters, rest: Wide::product(rest, PI.high).plus_product(rest, PI.low) }
    }

    #[inline(always)]
    fn plus_quarter(self) -> Self {
        Self { quarters: Whole::from_low_bits(self.quarters.low_bits + 1.0), ..self }
    }

    #[inline(always)]
    fn is_odd(self) -> Where<B> {
        self.quarters.bit_as_sign(0).has_sign()
    }

    /// -0 in the second half of a turn, else 0.
    #[inline(always)]
    fn half_turn_sign(self) -> Real<B> {
        self.quarters.bit_as_sign(1).sign()
    }

    /// The sine or the cosine of the rest, as the quarter asks.
    #[inline(always)]
    fn sine(self) -> Real<B> {
        let Wide { high: r, low } = self.rest;
        let square = r * r;
        let parabola = Wide::sum_with_product(r.constant(1.0), r * -0.5, r);
        let sine = r + (r * square).mul_add(SIN.at(square), low * parabola.high);
        let cosine = parabola.high + (square * square).mul_add(COS.at(square), parabola.low.sub_mul(sine, low));
        self.is_odd().select(cosine, sine) ^ self.half_turn_sign()
    }

    /// `r / c` or `-c / r`, where `c = r cot r = 1 - r^2/3 + r^4 P(r^2)`. The residual corrects the quotient.
    #[inline(always)]
    fn tangent(self) -> Real<B> {
        let r = self.rest;
        let square = Wide::product(r.high, r.high).plus_product(r.high + r.high, r.low);
        let c = Wide::sum_with_product(r.high.constant(1.0), square.high, MINUS_THIRD.high)
            .plus_product(square.low, MINUS_THIRD.high)
            .plus_product(square.high, square.high.mul_add(COT.at(square.high), MINUS_THIRD.low));
        let is_odd = self.is_odd();
        let above = Wide { high: is_odd.select(c.high, r.high), low: is_odd.select(c.low, r.low) };
        let below = Wide { high: is_odd.select(r.high, c.high), low: is_odd.select(r.low, c.low) };
        let reciprocal = 1.0 / below.rounded();
        let quotient = above.high * reciprocal;
        let residual = (above.high.sub_mul(quotient, below.high) + above.low).sub_mul(quotient, below.low);
        residual.mul_add(reciprocal, quotient) ^ self.quarters.bit_as_sign(0)
    }
}

/// Worst errors: 0.745 and 0.717 ULP.
#[inline(always)]
pub fn sin<B: Batch>(x: Real<B>) -> Real<B> {
    Angle::from_radians(x.abs()).sine() ^ x.sign()
}

/// Worst errors: 0.747 and 0.730 ULP.
#[inline(always)]
pub fn cos<B: Batch>(x: Real<B>) -> Real<B> {
    Angle::from_radians(x.abs()).plus_quarter().sine()
}

/// Worst errors: 0.578 and 0.572 ULP.
#[inline(always)]
pub fn tan<B: Batch>(x: Real<B>) -> Real<B> {
    Angle::from_radians(x.abs()).tangent() ^ x.sign()
}

/// `x` without its whole turns, which the lanes above [`HUGE_ANGLE`] need.
#[inline(always)]
fn within_turn<B: Batch>(x: Real<B>) -> Real<B> {
    x.sub_mul((x * 0.5).floor(), 2.0)
}

/// An odd function of `x` half turns. A tiny angle is made larger for it, or its low part would underflow.
#[inline(always)]
fn odd_in_half_turns<B: Batch>(x: Real<B>, function: impl Fn(Angle<B>) -> Real<B>) -> Real<B> {
    const TINY: Constant = powers_of_two(-90, -900);
    let (mut size, mut lift) = (x.abs(), x);
    let is_unusual = size.outside(TINY, HUGE_ANGLE).occurs();
    if is_unusual {
        lift = size.less(TINY).select(powers_of_two(60, 120), 1.0);
        size = within_turn(size) * lift;
    }
    let result = function(Angle::from_half_turns(size)) ^ x.sign();
    if is_unusual { result * lift.roughly_into(1.0) } else { result }
}

/// Adding 0 makes a zero positive.
///
/// Worst errors: 0.750 and 0.750 ULP.
#[inline(always)]
pub fn sinpi<B: Batch>(x: Real<B>) -> Real<B> {
    odd_in_half_turns(x, inlined!(|angle| angle.sine() + 0.0))
}

/// Worst errors: 0.734 and 0.731 ULP.
#[inline(always)]
pub fn cospi<B: Batch>(x: Real<B>) -> Real<B> {
    let size = if x.abs().greater(HUGE_ANGLE).occurs() { within_turn(x.abs()) } else { x.abs() };
    Angle::from_half_turns(size).plus_quarter().sine() + 0.0
}

/// Worst errors: 0.750 and 0.750 ULP.
#[inline(always)]
pub fn tanpi<B: Batch>(x: Real<B>) -> Real<B> {
    odd_in_half_turns(
        x,
        inlined!(|angle| {
            let on_axis = angle.is_odd().keep(f64::INFINITY) | angle.half_turn_sign();
            angle.rest.high.equal(0.0).select(on_axis, angle.tangent())
        }),
    )
}
