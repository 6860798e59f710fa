//! Each statistic as passes over a group of outputs.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::moments::{
    MOST_EXCESS, SCALE, are_deviations_doubtful, are_squares_doubtful, deviations, filling, largest_magnitude,
    least_mean_square, moments_cancel, squares, then,
};
use super::plan::{Access, Request};
use super::{AxisReduction, Input, Options, Statistic, exact_lanes};
use crate::element::Dtype;
use crate::error::Result;
use crate::layout::PerAxis;
use crate::math::Function;
use crate::parallel::Execution;
use crate::reduce::kernels::groups::{Field, Group, Operands, Output, Parameter, Step, for_each_group};
use crate::reduce::kernels::matrix::{Fold, Map};
use crate::reduce::{Extremum, rounded_quotient};
use crate::tensor::{InputView, ViewMut, fill_in_parallel};

impl AxisReduction {
    /// `out` has the dtype and the sizes of the result, and is apart from `x`.
    pub fn run(&self, execution: Execution, out: ViewMut, x: Input) -> Result<()> {
        let (dtype, shape) = x.describe(out.as_view());
        let (rank, terms) = (shape.sizes.len(), self.terms(shape.sizes));
        if out.count() == 0 {
            return Ok(());
        }
        if terms == 0 && !dtype.is_complex() {
            fill_in_parallel(execution, out, self.statistic.of_nothing());
            return Ok(());
        }
        let (Input::Stored(InputView::Apart(complex)), true) = (x, dtype.is_complex()) else {
            return self.run_on_reals(execution, out, x, dtype, rank);
        };
        let (mut out, mut rooms) = (out, [(); 3].map(|()| PerAxis::new()));
        for part in 0..2 {
            let [out_strides, own_strides, other_strides] = &mut rooms;
            let (own, other) = (complex.complex_part(part, own_strides), complex.complex_part(1 - part, other_strides));
            let x =
                if self.options.skips_nan { Input::Paired(own, other) } else { Input::Stored(InputView::Apart(own)) };
            self.run(execution, out.reborrow().complex_part(part, out_strides), x)?;
        }
        Ok(())
    }

    fn run_on_reals(&self, execution: Execution, out: ViewMut, x: Input, dtype: Dtype, rank: usize) -> Result<()> {
        let AxisReduction { statistic, options, reduced } = *self;
        let options = Options { skips_nan: options.skips_nan && !dtype.is_integer(), ..options };
        let lanes = match statistic {
            // A block's sum must be exact.
            Statistic::Sum | Statistic::Mean if matches!(dtype, Dtype::Int16 | Dtype::Uint16) => Dtype::Float64,
            // A root magnifies errors if `p` is under 1, and `p` must not be rounded.
            Statistic::Norm(p) if p < 1.0 || f64::from(p as f32) != p => Dtype::Float64,
            _ => exact_lanes(dtype),
        };
        let access = match statistic {
            Statistic::Sum | Statistic::Mean => Access::Folded,
            _ if options.skips_nan => Access::Mapped,
            Statistic::Extreme(_) | Statistic::Norm(2.0) => Access::Folded,
            Statistic::Position(_) => Access::Searched,
            Statistic::Variance | Statistic::Deviation => Access::FoldedTwice,
            _ => Access::Mapped,
        };

        let (mut layout, meets_zero) = ([PerAxis::new(), PerAxis::new()], AtomicBool::new(false));
        let mut out = if options.keeps_axes { out } else { out.with_unit_axes(reduced, rank, &mut layout) };
        let body = |group: &mut Group, _: &mut [u8]| {
            let is_written = !options.skips_nan
                && match statistic {
                    Statistic::Sum if !dtype.is_integer() => group.write_at_once(None, 1),
                    Statistic::Extreme(extremum) => group.write_at_once(Some(extremum), 1),
                    // The rest would round a half twice.
                    _ if dtype != lanes || dtype.is_integer() => false,
                    Statistic::Mean => group.write_at_once(None, group.terms()),
                    Statistic::Variance | Statistic::Deviation => {
                        variance_at_once(group, statistic == Statistic::Deviation, options)
                    }
                    Statistic::Norm(2.0) => length_at_once(group),
                    _ => false,
                };
            if is_written {
                return;
            }
            let results = match statistic {
                Statistic::Sum | Statistic::Mean if dtype.is_integer() => {
                    sum_integers(group, dtype, statistic, options)
                }
                Statistic::Sum | Statistic::Mean => sum(group, statistic == Statistic::Mean, options.skips_nan),
                Statistic::Extreme(extremum) => extreme(group, dtype, extremum, options.skips_nan, &meets_zero),
                Statistic::Position(extremum) => position(group, extremum, options.skips_nan),
                Statistic::Variance | Statistic::Deviation => {
                    variance(group, statistic == Statistic::Deviation, options)
                }
                Statistic::LogSumExp => log_sum_exp(group, options.skips_nan),
                Statistic::Norm(p) => norm(group, p, options.skips_nan),
            };
            group.write_results(results);
        };
        // Memory is read in its own order, unless that might have changed which of +0 and -0 comes first.
        for keeps_order in [false, true] {
            let operands = Operands { x, out: out.reborrow(), indices: None, weights: [None; 2] };
            let request = Request { reduced, lanes, access, keeps_order };
            if !for_each_group(execution, statistic.name(), &request, operands, [0; 2], &body)?
                || !meets_zero.load(Relaxed)
            {
                break;
            }
        }
        Ok(())
    }
}

/// Of the squared deviations that are an output's result.
#[inline(always)]
fn variance_of(output: &Output, takes_root: bool, options: Options) -> f64 {
    let divisor = output.count - f64::from(u8::from(options.is_unbiased));
    let variance = if divisor > 0.0 { output.result / divisor } else { f64::NAN };
    if takes_root { variance.sqrt() } else { variance }
}

fn variance_at_once(group: &mut Group, takes_root: bool, options: Options) -> bool {
    let least = least_mean_square(group, 0.0);
    group.write_squares_at_once(
        true,
        inlined!(move |output| {
            // A centre is moved only where the passes then start again, so its rounding does not matter.
            let is_doubtful = moments_cancel(output, MOST_EXCESS, false) | are_deviations_doubtful(output, least);
            output.result = variance_of(output, takes_root, options);
            is_doubtful
        }),
    )
}

fn length_at_once(group: &mut Group) -> bool {
    let least = least_mean_square(group, 0.0) * group.terms() as f64;
    group.write_squares_at_once(
        false,
        inlined!(move |output| {
            let is_doubtful = are_squares_doubtful(output, least);
            output.result = output.result.sqrt();
            is_doubtful
        }),
    )
}

// Each of these sets the results, and gives the type whose bits they are.

fn sum(group: &mut Group, divides: bool, skips_nan: bool) -> Dtype {
    const SHRINKING: f64 = 1.0 / (1_u128 << 64) as f64;
    let (fold, terms) =
        (if skips_nan { Fold::Present } else { Fold::Sum }, if divides { group.terms() as f64 } else { 1.0 });
    let counts = divides && skips_nan;
    let mean = named_inlined!(move |output: &Output| output.total / if counts { output.second } else { terms });
    group.fold(&[], fold);
    let may_overflow = group.any(inlined!(move |output| {
        output.result = mean(output);
        !output.total.is_finite()
    }));
    if may_overflow {
        // Rounding must not take a mean past the largest number.
        let largest = if group.lanes() == Dtype::Float32 { f32::MAX.into() } else { f64::MAX };
        let most = if divides { largest * SHRINKING } else { f64::INFINITY };
        group.fill(Parameter::Scale, SHRINKING);
        group.fold(&[SCALE], fold);
        group.update(inlined!(move |output| {
            let shrunk = if output.total.is_finite() { mean(output).max(-most).min(most) } else { output.total };
            let is_kept = output.result.is_finite() | mean(output).is_nan() & output.result.is_nan();
            output.result = if is_kept { output.result } else { shrunk / SHRINKING };
        }));
    }
    Dtype::Float64
}

fn sum_integers(group: &mut Group, dtype: Dtype, statistic: Statistic, options: Options) -> Dtype {
    let (divisor, halves_away) =
        (if statistic == Statistic::Mean { group.terms() } else { 1 }, options.rounds_half_away);
    group.fold(&[], if dtype == Dtype::Int64 { Fold::Digits } else { Fold::Sum });
    if dtype.sums_in_float64(group.terms()) {
        let divisor = divisor as f64;
        group.update(inlined!(move |output| {
            let mean = output.total / divisor;
            let outwards = (mean + 0.5_f64.copysign(mean)).trunc();
            output.result = if halves_away { outwards } else { mean.round_ties_even() };
        }));
        return Dtype::Float64;
    }
    let has_losses = group.lanes() != Dtype::Float32;
    group.update_one_by_one(&|output| {
        let exact = |sum: f64, lost: f64| sum as i128 + if has_losses { lost as i128 } else { 0 };
        let mut sum = exact(output.total, output.lost[0]);
        if dtype == Dtype::Int64 {
            sum = (sum << 32) + exact(output.second, output.lost[1]);
        }
        let result = if divisor == 1 { sum } else { rounded_quotient(sum, divisor as i128, halves_away) };
        output.result = f64::from_bits(result.clamp(i64::MIN.into(), i64::MAX.into()) as u64);
    });
    Dtype::Int64
}

fn extreme(group: &mut Group, dtype: Dtype, extremum: Extremum, skips_nan: bool, meets_zero: &AtomicBool) -> Dtype {
    let steps = filling(group, skips_nan, extremum.of_nothing());
    group.extreme(&steps, extremum);
    // Where one of these cannot be in doubt, it is NaN, which no total equals.
    let zero = if group.merges_in_order() { f64::NAN } else { 0.0 };
    let filled = if skips_nan { extremum.of_nothing() } else { f64::NAN };
    let is_doubtful = group.any(inlined!(move |output| {
        output.result = output.total;
        (output.total == zero) | (output.total == filled)
    }));
    if is_doubtful && !dtype.is_integer() {
        // The first of equals decides the sign of a zero, and an infinity that is not found was filled in.
        meets_zero.store(true, Relaxed);
        find(group, Fold::FindSigned, skips_nan, extremum);
        group.update(inlined!(|output| {
            let signed = output.result.copysign(if output.total.trunc() == output.total { 1.0 } else { -1.0 });
            output.result = if output.total == f64::NEG_INFINITY { f64::NAN } else { signed };
        }));
    }
    if dtype == Dtype::Int64 { Dtype::Int64 } else { Dtype::Float64 }
}

/// Looks for the extremes that were just found. An infinity may have been filled in before the block that has a real one.
fn find(group: &mut Group, fold: Fold, skips_nan: bool, extremum: Extremum) {
    let filled = extremum.of_nothing();
    let is_anywhere = skips_nan && group.any(inlined!(move |output| output.total == filled));
    group.set(Parameter::Centre, Field::Total);
    if is_anywhere { group.fold(&[], fold) } else { group.fold_winning_blocks(fold) }
}

fn position(group: &mut Group, extremum: Extremum, skips_nan: bool) -> Dtype {
    let fold = if group.lanes() == Dtype::Int64 { Fold::FindInteger } else { Fold::Find };
    if skips_nan {
        let steps = filling(group, skips_nan, extremum.of_nothing());
        group.extreme(&steps, extremum);
        find(group, fold, skips_nan, extremum);
    } else if !group.find_at_once(extremum) {
        group.centre_on(extremum);
        group.fold_winning_blocks(fold);
    }
    // An extreme that was not skipped, and yet equals nothing, is NaN.
    if set_indices(group) && !skips_nan {
        group.fold(&[], Fold::FindSigned);
        set_indices(group);
    }
    Dtype::Int64
}

/// From the totals of a fold that finds. Says whether any is -1, for nothing.
#[inline(never)]
fn set_indices(group: &mut Group) -> bool {
    group.any(inlined!(|output| {
        // A whole number that is added to this lies in its low bits.
        const CARRIER: f64 = (3_u64 << 51) as f64;
        let is_missing = output.total == f64::NEG_INFINITY;
        // Less a quarter, a position rounds to itself with the half for a sign or without it.
        let position = if is_missing { -1.0 } else { -0.25 - output.total };
        output.result = f64::from_bits((position + CARRIER).to_bits().wrapping_sub(CARRIER.to_bits()));
        is_missing
    }))
}

fn variance(group: &mut Group, takes_root: bool, options: Options) -> Dtype {
    let is_scaled = deviations(group, options.skips_nan, 0.0);
    group.update(inlined!(move |output| output.result = variance_of(output, takes_root, options)));
    if is_scaled {
        group.update_one_by_one(&|output| {
            output.result = output.result / output.scale / if takes_root { 1.0 } else { output.scale }
        });
    }
    Dtype::Float64
}

fn log_sum_exp(group: &mut Group, skips_nan: bool) -> Dtype {
    let steps = filling(group, skips_nan, f64::NEG_INFINITY);
    group.extreme(&steps, Extremum::Max);
    group.update(inlined!(|output| output.centre = output.total));
    group.set(Parameter::Centre, Field::Centre);
    group.fold(&then(&steps, &[Step::Map(Map::Exponential, Parameter::Centre)]), Fold::Sum);
    group.apply(Function::Log, 0.0);
    group.update(inlined!(
        |output| output.result = output.centre + if output.centre.is_finite() { output.total } else { 0.0 }
    ));
    Dtype::Float64
}

fn norm(group: &mut Group, p: f64, skips_nan: bool) -> Dtype {
    /// Under this, a power of the least ratio to the largest term still counts, and no sum overflows unless its root does.
    const LEAST_SCALED: f64 = 1.0 / 16.0;
    if p == 2.0 {
        let is_scaled = squares(group, skips_nan, 0.0);
        group.update(inlined!(|output| output.result = output.result.sqrt()));
        if is_scaled {
            group.update_one_by_one(&|output| output.result /= output.scale);
        }
        return Dtype::Float64;
    }
    let is_scaled = p != 1.0 && p >= LEAST_SCALED;
    if is_scaled {
        largest_magnitude(group, skips_nan);
    }
    group.update(inlined!(move |output| output.scale = if is_scaled { output.total } else { 1.0 }));
    if p.is_finite() {
        let mut steps = then(&filling(group, skips_nan, 0.0), &[Step::Function(Function::Abs, 0.0)]);
        if is_scaled {
            group.set(Parameter::Scale, Field::Scale);
            steps.push(Step::Map(Map::Divide, Parameter::Scale));
        }
        if p != 1.0 {
            steps.push(Step::Function(Function::Pow, p));
        }
        group.fold(&steps, Fold::Sum);
        if p != 1.0 {
            group.apply(Function::Pow, 1.0 / p);
        }
    }
    group.update(inlined!(move |output| {
        let is_regular = p.is_finite() & (output.scale > 0.0) & output.scale.is_finite();
        output.result = output.scale * if is_regular { output.total } else { 1.0 };
    }));
    Dtype::Float64
}
