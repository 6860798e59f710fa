//! Arc tangents. Turning the point back by a whole number of eighths leaves a slope `t` of at most a half, in one
//! division, and `atan t = t + t^3 P(t^2)`.

use super::prelude::*;

/// Between these no step overflows, and none underflows enough to matter.
const SMALL: Constant = powers_of_two(-48, -400);
const LARGE: Constant = powers_of_two(48, 400);
/// Below this slope the arc tangent is linear, even after the slope is multiplied by [`LIFT`].
const FLAT: Constant = powers_of_two(-48, -106);
const LIFT: Constant = powers_of_two(32, 61);

/// The angle of the point `(run, rise)`, both not negative: a number of eighths of a turn, and the rest.
/// A run of 1 sums exactly with any rise, so the two need no sorting.
#[inline(always)]
fn first_quadrant<B: Batch>(rise: Real<B>, run: Real<B>, run_is_one: bool) -> (Real<B>, Wide<B>) {
    // A slope from a half to 2 counts as both, and is turned by one eighth. So does NaN.
    let (is_steep, is_flat) = (!rise.less(run * 0.5), !(run + run).less(rise));
    let above = is_flat.keep(rise) - is_steep.keep(run);
    let (a, b) = (is_flat.keep(run), is_steep.keep(rise));
    let below = if run_is_one { Wide::sum(a, b) } else { Wide::sum(a.max(b), b.min(a)) };
    let t = above / below.high;
    let t_low = above.sub_mul(t, below.high).sub_mul(t, below.low) * below.high.roughly_into(1.0);
    let square = t * t;
    let low = square.mul_add(t.mul_sub(ATAN.at(square), t_low), t_low);
    (is_steep.keep(1.0) + (!is_flat).keep(1.0), Wide { high: t, low })
}

/// Moves the unusual points to where [`first_quadrant`] is accurate, and says by what that multiplied the angle.
#[inline(always)]
fn rescale<B: Batch>(rise: Real<B>, run: Real<B>, is_leftward: Where<B>, is_unusual: Where<B>) -> [Real<B>; 3] {
    let (rises_for_ever, runs_for_ever) = (rise.equal(f64::INFINITY), run.equal(f64::INFINITY));
    let is_origin = (rise + run).equal(0.0);
    let keep = (rises_for_ever | runs_for_ever).select(0.0, 1.0);
    let (rise, run) = (rises_for_ever.select(1.0, rise * keep), (runs_for_ever | is_origin).select(1.0, run * keep));
    let lift = (is_unusual & rise.less(run * FLAT) & !is_leftward).select(LIFT, 1.0);
    let zoom = is_unusual.select((rise + run).less(1.0).select(powers_of_two(96, 212), 0.0625), 1.0);
    [rise * lift * zoom, run * zoom, lift]
}

/// The angle of the point `(x, y)`. `combine` adds a number of eighths and a rest in radians, in its own unit.
#[inline(always)]
fn angle<B: Batch>(y: Real<B>, x: Real<B>, combine: impl Fn(Real<B>, Wide<B>) -> Wide<B>) -> Real<B> {
    let (rise, run, is_leftward) = (y.abs(), x.abs(), x.has_sign());
    let is_unusual = rise.outside(SMALL, LARGE) | run.outside(SMALL, LARGE);
    let is_rescaled = is_unusual.occurs();
    let [rise, run, lift] = if is_rescaled { rescale(rise, run, is_leftward, is_unusual) } else { [rise, run, run] };
    let (eighths, rest) = first_quadrant(rise, run, false);
    let size = combine(eighths - is_leftward.keep(4.0), rest).rounded().abs();
    (if is_rescaled { size * lift.roughly_into(1.0) } else { size }) | y.sign()
}

/// Worst errors: 0.778 and 0.778 ULP.
#[inline(always)]
pub fn atan2<B: Batch>(y: Real<B>, x: Real<B>) -> Real<B> {
    angle(y, x, inlined!(|eighths, rest| rest.plus_multiple(eighths, QUARTER_PI)))
}

/// Worst errors: 0.789 and 0.790 ULP.
#[inline(always)]
pub fn atan2pi<B: Batch>(y: Real<B>, x: Real<B>) -> Real<B> {
    angle(y, x, inlined!(|eighths, rest| rest.mul_add(ONE_OVER_PI, eighths * 0.25)))
}

/// Worst errors: 0.776 and 0.733 ULP.
#[inline(always)]
pub fn atan<B: Batch>(x: Real<B>) -> Real<B> {
    let (eighths, rest) = first_quadrant(x.abs().at_most(LARGE), x.constant(1.0), true);
    rest.plus_multiple(eighths, QUARTER_PI).rounded() | x.sign()
}

/// Worst errors: 0.750 and 0.750 ULP.
#[inline(always)]
pub fn atanpi<B: Batch>(x: Real<B>) -> Real<B> {
    atan2pi(x, x.constant(1.0))
}
