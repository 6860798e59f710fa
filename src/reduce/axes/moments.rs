//! Sums of squares, about 0 or about the mean. Where the squares overflow or vanish, they are summed again, scaled.

use smallvec::SmallVec;

use crate::element::Dtype;
use crate::math::Function;
use crate::reduce::Extremum;
use crate::reduce::kernels::groups::{Field, Group, Output, Parameter, Step};
use crate::reduce::kernels::matrix::{Fold, Map};

pub type Steps = SmallVec<[Step; 4]>;

/// The share of the squared deviations that may come from the centre's own error.
pub const MOST_EXCESS: f64 = 0.5;
/// The same for the mean of a sample. That is off more often, so this keeps the worst error of the sums within 64 epsilons.
const MOST_SAMPLED_EXCESS: f64 = 0.25;
/// Random terms then all but never miss that.
const FEWEST_SAMPLED: usize = 64;

pub const SCALE: Step = Step::Map(Map::Multiply, Parameter::Scale);

/// The first steps of a pass in which a NaN that is skipped counts as `value`.
pub fn filling(group: &mut Group, skips_nan: bool, value: f64) -> Steps {
    let mut steps = Steps::new();
    if skips_nan {
        group.fill(Parameter::Fill, value);
        steps.push(Step::Map(Map::Fill, Parameter::Fill));
    }
    steps
}

pub fn then(steps: &[Step], more: &[Step]) -> Steps {
    let mut all = Steps::from_slice(steps);
    all.extend_from_slice(more);
    all
}

/// Sets each total to the largest magnitude.
pub fn largest_magnitude(group: &mut Group, skips_nan: bool) {
    let steps = filling(group, skips_nan, 0.0);
    group.extreme(&then(&steps, &[Step::Function(Function::Abs, 0.0)]), Extremum::Max);
}

/// The least normal number of the lanes.
fn least_normal(group: &Group) -> f64 {
    if group.lanes() == Dtype::Float32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }
}

/// A mean square under this may have lost digits to underflow. That does not matter if `epsilon` is added to it.
pub fn least_mean_square(group: &Group, epsilon: f64) -> f64 {
    if epsilon >= 4.0 * least_normal(group) { 0.0 } else { 4.0 * least_normal(group) }
}

/// Gives each output whose scale is 0 the power of two that takes its largest magnitude to about 1, and the others 1.
/// Says whether that changes any terms.
fn choose_scales(group: &mut Group, skips_nan: bool) -> bool {
    const EXPONENT: u64 = 0x7ff << 52;
    largest_magnitude(group, skips_nan);
    let least = least_normal(group);
    let changes = group.any(inlined!(move |output| {
        let helps = (output.scale == 0.0) & (output.total > 0.0) & output.total.is_finite();
        let power = f64::from_bits(output.total.max(least).min(1.0 / least).to_bits() & EXPONENT);
        output.scale = if helps { 1.0 / power } else { 1.0 };
        helps
    }));
    group.set(Parameter::Scale, Field::Scale);
    changes
}

/// Sets each result to the sum of the squares of the terms times the scale. Says whether any scale is not 1.
pub fn squares(group: &mut Group, skips_nan: bool, epsilon: f64) -> bool {
    let (steps, least) = (filling(group, skips_nan, 0.0), least_mean_square(group, epsilon) * group.terms() as f64);
    group.fold(&steps, Fold::Squares);
    let is_doubtful = group.any(inlined!(move |output| are_squares_doubtful(output, least)));
    let is_scaled = is_doubtful && choose_scales(group, skips_nan);
    if is_scaled {
        group.fold(&then(&steps, &[SCALE]), Fold::Squares);
        group.update_one_by_one(&|output| output.result = output.total);
    }
    is_scaled
}

/// Sets each result to the sum of the squared deviations of the terms times the scale, and the count to theirs. Their
/// mean is the centre plus the residual, which are set as parameters too. Says whether any scale is not 1.
pub fn deviations(group: &mut Group, skips_nan: bool, epsilon: f64) -> bool {
    about_the_mean(group, &[], skips_nan);
    let least = least_mean_square(group, epsilon);
    let is_doubtful = group.any(inlined!(move |output| are_deviations_doubtful(output, least)));
    let is_scaled = is_doubtful && choose_scales(group, skips_nan);
    if is_scaled {
        about_the_mean(group, &[SCALE], skips_nan);
    }
    is_scaled
}

/// The mean is found first, so no large sums cancel. What it lacks comes from the sum of the deviations.
fn about_the_mean(group: &mut Group, steps: &[Step], skips_nan: bool) {
    let (terms, is_narrow) = (group.terms() as f64, group.lanes() == Dtype::Float32);
    // The mean of the first terms is mostly near enough, which saves a pass. If not, the moments about it give the mean.
    let sample = if steps.is_empty() && !skips_nan { group.sum_sample(FEWEST_SAMPLED) } else { None };
    if sample.is_none() {
        group.fold(steps, if skips_nan { Fold::Present } else { Fold::Sum });
    }
    let summed = sample.map_or(terms, |count| count as f64);
    group.update(inlined!(move |output| {
        output.count = if skips_nan { output.second } else { terms };
        output.centre = rounded(output.total / if skips_nan { output.second } else { summed }, is_narrow);
    }));
    let steps = then(steps, if skips_nan { &[Step::Map(Map::Fill, Parameter::Centre)] } else { &[] });
    // Where the values nearly agree, the centre's own error may be most of each deviation. The nearest float to the mean
    // is no further from it than any value, and is the value itself if all are equal.
    for &share in &[MOST_SAMPLED_EXCESS, MOST_EXCESS, MOST_EXCESS][usize::from(sample.is_none())..] {
        group.set(Parameter::Centre, Field::Centre);
        group.fold(&steps, Fold::Moments);
        if !group.any(inlined!(move |output| moments_cancel(output, share, is_narrow))) {
            break;
        }
    }
    group.set(Parameter::Residual, Field::Total);
}

/// To a float32, if the lanes are narrow.
#[inline(always)]
fn rounded(value: f64, is_narrow: bool) -> f64 {
    if is_narrow { f64::from(value as f32) } else { value }
}

/// Turns the moments about the centre into the result, and the total into the residual. If more than a `share` of the
/// squares cancels, it moves the centre.
#[inline(always)]
pub fn moments_cancel(output: &mut Output, share: f64, is_narrow: bool) -> bool {
    let (residual, squares) = (output.total * (1.0 / output.count), output.second);
    let excess = output.total * residual;
    let cancels = excess > share * squares;
    output.result = if excess > squares { 0.0 } else { squares - excess };
    output.centre = if cancels { rounded(output.centre + residual, is_narrow) } else { output.centre };
    output.total = residual;
    cancels
}

/// Makes the total the result. The scale is 0 if that has overflowed or is under `least`, and else 1.
#[inline(always)]
pub fn are_squares_doubtful(output: &mut Output, least: f64) -> bool {
    let is_sound = (output.total >= least) & (output.total <= f64::MAX);
    (output.result, output.scale) = (output.total, if is_sound { 1.0 } else { 0.0 });
    !is_sound
}

/// The scale is 0 if the result has overflowed or its mean is under `least`, and else 1.
#[inline(always)]
pub fn are_deviations_doubtful(output: &mut Output, least: f64) -> bool {
    // Beside a larger mean, the least deviation that there can be has a normal square.
    let is_tiny = (output.result < least * output.count) & (output.centre.abs() < 1e-6);
    let is_sound = !is_tiny & output.result.is_finite();
    output.scale = if is_sound { 1.0 } else { 0.0 };
    !is_sound
}
