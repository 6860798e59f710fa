//! What pooling needs to skip NaN: a value in its place, a count of the others, and NaN again where those are too few.

use num_complex::Complex;

use super::elements::{elements, elements_mut, for_each_input_run, for_each_part, for_each_run, sizes_of, with_float};
use super::{Call, Kernel, Verdict};
use crate::element::{Dtype, Element};
use crate::pool::shape::Divisor;
use crate::simd::vectorised;

/// Copies the values, with the fill in place of each NaN.
pub static REPLACE_NAN: Kernel = Kernel::fixed("replace-nan", |call| {
    let fill = call.settings.fill;
    substitute(call, fill, true)
});

/// Gives 0 for a NaN, and 1 for a number.
pub static MARK_NUMBERS: Kernel = Kernel::fixed("mark-numbers", |call| substitute(call, 0.0, false));

fn substitute(Call { isa, outputs, inputs, .. }: Call, for_nan: f64, keeps_numbers: bool) -> Verdict {
    with_float!(inputs[0].dtype(), T => for_each_run::<T>(&mut outputs[0], inputs[0], |results, values| {
        vectorised(isa, inlined!(move || for (result, &value) in results.iter_mut().zip(values) {
            let for_number = if keeps_numbers { value } else { 1.0 };
            *result = if value.is_nan() { for_nan as T } else { for_number };
        }))
    }));
    Verdict::Done
}

/// Makes both parts of a complex number NaN if one is.
pub static SPREAD_NAN: Kernel = Kernel::fixed("spread-nan", |Call { outputs, .. }| {
    with_float!(outputs[0].dtype().real(), T => {
        for value in elements_mut::<Complex<T>>(&mut outputs[0]).iter_mut().filter(|value| value.is_nan()) {
            *value = Complex::new(T::NAN, T::NAN);
        }
    });
    Verdict::Done
});

/// An extreme that equals the fill may stand for a window of only NaN.
pub static RETRY_FILL: Kernel = Kernel::fixed("retry-fill", |Call { isa, settings, inputs, .. }| {
    let mut has_fill = false;
    with_float!(inputs[0].dtype(), T => for_each_input_run::<T>(inputs[0], |values| {
        let is_fill = named_inlined!(|any, &value| any | (value == settings.fill as T));
        has_fill |= vectorised(isa, inlined!(move || values.iter().fold(false, is_fill)));
    }));
    if has_fill { Verdict::Retry } else { Verdict::Done }
});

/// Adds the pads that an average counts to each count that is not 0.
pub static COUNT_PADS: Kernel = Kernel::fixed("count-pads", |Call { windows, outputs, .. }| {
    let counted_and_real = |axis: usize, output: usize| match axis {
        1..=3 => Some(windows.forward[axis - 1].run_of(output)).map(|run| [run.counted as f64, run.taps as f64]),
        _ => None,
    };
    let term = |axis, output| counted_and_real(axis, output).unwrap_or([1.0; 2]);
    let (sizes, product) = (sizes_of(outputs[0].as_view()), |a: [f64; 2], b: [f64; 2]| [a[0] * b[0], a[1] * b[1]]);
    for_each_part(sizes, ([1.0; 2], product), (term, |_, _| None), |range, table, base| {
        with_float!(outputs[0].dtype(), T => {
            for (count, &taps) in elements_mut::<T>(&mut outputs[0])[range].iter_mut().zip(table) {
                let [counted, real] = product(taps, base);
                *count += if *count > 0.0 { (counted - real) as T } else { 0.0 };
            }
        })
    });
    Verdict::Done
});

/// Makes each result NaN whose count is too small. It divides the others by their counts, if the divisor says so.
pub static APPLY_COUNTS: Kernel = Kernel::fixed("apply-counts", |Call { isa, settings, outputs, inputs, .. }| {
    with_float!(inputs[0].dtype(), T => for_each_run::<T>(&mut outputs[0], inputs[0], |results, counts| {
        let (least, pairs) = (settings.min_count as T, results.iter_mut().zip(counts));
        if settings.divisor == Divisor::Count {
            return vectorised(isa, inlined!(move || for (sum, &count) in pairs {
                *sum = if count < least { T::NAN } else { *sum / count };
            }));
        }
        pairs.filter(|&(_, &count)| count < least).for_each(|(result, _)| *result = T::NAN);
    }));
    Verdict::Done
});

/// Where an extreme equals the fill, its index may name a NaN. It takes that of the window's first number instead.
pub static PREFER_NUMBERS: Kernel = Kernel::fixed("prefer-numbers", |Call { settings, outputs, inputs, .. }| {
    with_float!(inputs[0].dtype(), T => with_index!(inputs[1].dtype(), I => {
        let winners = elements_mut::<I>(&mut outputs[0]).iter_mut().zip(elements::<T>(inputs[0]));
        for ((index, &value), &first) in winners.zip(elements::<I>(inputs[1])) {
            *index = if value == settings.fill as T { first } else { *index };
        }
    }));
    Verdict::Done
});

/// Sets the index of each NaN to the fill.
pub static FILL_NAN_INDICES: Kernel =
    Kernel::fixed("fill-nan-indices", |Call { settings, outputs, inputs, .. }| {
        let parts = sizes_of(inputs[0])[4] / sizes_of(outputs[0].as_view())[4];
        with_float!(inputs[0].dtype(), T => with_index!(outputs[0].dtype(), I => {
            let indices = elements_mut::<I>(&mut outputs[0]);
            for (position, _) in elements::<T>(inputs[0]).iter().enumerate().filter(|(_, part)| part.is_nan()) {
                indices[position / parts] = settings.fill.convert();
            }
        }));
        Verdict::Done
    });

/// Runs `$body` with `$I` as int32 if `$dtype` is that, and else as int64.
macro_rules! with_index {
    ($dtype:expr, $I:ident => $body:expr) => {
        if $dtype == Dtype::Int32 {
            type $I = i32;
            $body
        } else {
            type $I = i64;
            $body
        }
    };
}

use with_index;
