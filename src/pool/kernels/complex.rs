//! The winners among complex numbers, by way of the kernels for integers.
//!
//! Each number gets two keys: its rank by modulus, with its position in place of the low bits, counted up in one key
//! and down in the other. If a window's two greatest keys name the same tap, no other modulus is close, and that tap
//! has won. The other windows are settled exactly: one by one, or if that would take too long, by sorting the whole
//! tile.

use std::f64::consts::FRAC_PI_4;

use num_complex::{Complex, Complex64};

use super::elements::{elements, elements_mut, sizes_of, with_float};
use super::{Call, Kernel, Settings, Verdict, Windows};
use crate::element::Element;
use crate::reduce::Extremum;
use crate::reduce::complex_order;
use crate::simd::vectorised;

/// Squared moduli are clamped to where they are accurate, and tie beyond.
const LEAST: f64 = 1e-290;
const MOST: f64 = 1e290;
/// Zero, NaN and each direction of an infinity have a rank of their own. They are this far apart, outside those.
const CLASS: i64 = 1 << 52;
/// More than the rounding errors of two squared moduli, in their last places.
const DOUBT: i64 = 16;
/// Sorting costs each number about as much as comparing this many taps.
const SORTING_TAPS: usize = 16;

/// The bits of a key that hold a position among so many.
fn position_mask(count: usize) -> i64 {
    count.next_power_of_two().max(1 << 16) as i64 - 1
}

/// Positive, and larger for a better number. An infinity ranks as if it were real and positive.
#[inline(always)]
fn rank((extremum, skips_nan): (Extremum, bool), value: Complex64, mask: i64) -> i64 {
    let (least, most, norm) = (LEAST.to_bits() as i64, MOST.to_bits() as i64, value.norm_sqr());
    let mut bits = (norm.to_bits() as i64).clamp(least, most);
    bits = if (value.re == 0.0) & (value.im == 0.0) { least - CLASS } else { bits };
    bits = if value.re.is_infinite() | value.im.is_infinite() { most + 5 * CLASS } else { bits };
    bits = if extremum == Extremum::Max { bits } else { most + least - bits };
    let of_nan = if skips_nan { least - 12 * CLASS } else { most + 10 * CLASS };
    // The offset keeps round numbers away from the edges where the low bits carry.
    (if value.re.is_nan() | value.im.is_nan() { of_nan } else { bits }) + mask / 3
}

fn beats(settings: &Settings, later: Complex64, earlier: Complex64) -> bool {
    if settings.skips_nan && (later.is_nan() || earlier.is_nan()) {
        return !later.is_nan();
    }
    complex_order::beats(settings.extremum, later, earlier)
}

pub static COMPLEX_KEYS: Kernel = Kernel::fixed("complex-keys", |Call { isa, settings, outputs, inputs, .. }| {
    with_float!(inputs[0].dtype().real(), T => {
        let values = elements::<Complex<T>>(inputs[0]);
        let (keys, _) = elements_mut::<i64>(&mut outputs[0]).as_chunks_mut::<2>();
        let (extremum, skips_nan, mask) = (settings.extremum, settings.skips_nan, position_mask(values.len()));
        let pairs = values.iter().zip(&mut *keys);
        let has_infinity = vectorised(isa, inlined!(move || {
            let mut has_infinity = false;
            for (position, (value, keys)) in pairs.enumerate() {
                let up = rank((extremum, skips_nan), value.convert(), mask) & !mask | position as i64;
                *keys = [up, up ^ mask];
                has_infinity |= value.re.is_infinite() | value.im.is_infinite();
            }
            has_infinity
        }));
        let pairs = values.iter().zip(keys).take_while(|_| has_infinity);
        for (value, keys) in pairs.filter(|(value, _)| value.is_infinite()) {
            // The argument of an infinity is a multiple of an eighth of a turn.
            let eighths = ((value.convert::<Complex64>() + Complex64::ZERO).arg() / FRAC_PI_4).round() as i64;
            *keys = keys.map(|key| key + if extremum == Extremum::Max { eighths * CLASS } else { -eighths * CLASS });
        }
    });
    Verdict::Done
});

pub static COMPLEX_WINNERS: Kernel = Kernel::fixed("complex-winners", |call| {
    with_float!(call.inputs[1].dtype().real(), T => {
        let (settings, windows) = (call.settings, call.windows);
        let (sizes, values) = (sizes_of(call.inputs[1]), elements::<Complex<T>>(call.inputs[1]));
        let mask = position_mask(values.len());
        let taps: usize = windows.forward.iter().map(|axis| axis.most_taps()).product();
        let mut spare_taps = values.len().saturating_mul(SORTING_TAPS);
        write_winners::<Complex<T>>(call, |[up, down], output| {
            let first = (!down & mask) as usize;
            let value: Complex64 = values[first].convert();
            let is_clear = up ^ down == mask && rank((settings.extremum, settings.skips_nan), value, mask) & mask >= DOUBT;
            if is_clear || !value.is_finite() || value == Complex64::ZERO {
                return Some(first);
            }
            spare_taps = spare_taps.checked_sub(taps)?;
            real_taps(windows, sizes, output).reduce(|best, next| {
                if beats(settings, values[next].convert(), values[best].convert()) { next } else { best }
            })
        })
    })
});

/// Keys from each number's place in the sorted tile. One has the high half of its position, and the other the low.
pub static COMPLEX_RANKS: Kernel = Kernel::fixed("complex-ranks", |Call { settings, outputs, inputs, .. }| {
    with_float!(inputs[0].dtype().real(), T => {
        let values = elements::<Complex<T>>(inputs[0]);
        let (keys, _) = elements_mut::<i64>(&mut outputs[0]).as_chunks_mut::<2>();
        let value = |position: i64| values[position as usize].convert();
        let is_better = |a: i64, b: i64| beats(settings, value(a), value(b));
        // Each pair is first a position, and then that and its rank. Of equals, the first gets the highest.
        (0..).zip(&mut *keys).for_each(|(position, pair)| pair[0] = position);
        keys.sort_unstable_by(|&[a, _], &[b, _]| is_better(a, b).cmp(&is_better(b, a)).then(b.cmp(&a)));
        for rank in 0..keys.len() {
            keys[keys[rank][0] as usize][1] = rank as i64;
        }
        let bits = half_position_bits(values.len());
        for (position, pair) in (0_i64..).zip(keys) {
            *pair = [position >> bits, position & ((1 << bits) - 1)].map(|half| pair[1] << bits | half);
        }
    });
    Verdict::Done
});

fn half_position_bits(count: usize) -> u32 {
    count.next_power_of_two().ilog2().div_ceil(2)
}

pub static RANKED_WINNERS: Kernel = Kernel::fixed("ranked-winners", |call| {
    with_float!(call.inputs[1].dtype().real(), T => {
        let bits = half_position_bits(call.inputs[1].count());
        let half = |key: i64| key & ((1 << bits) - 1);
        write_winners::<Complex<T>>(call, |[high, low], _| Some((half(high) << bits | half(low)) as usize))
    })
});

/// Writes the value and the index at the position that `winner` gives for a window's keys and its number, or gives up.
#[inline(always)]
fn write_winners<T: Element>(call: Call, mut winner: impl FnMut([i64; 2], usize) -> Option<usize>) -> Verdict {
    let ([results, indices], &[keys, source]) = (call.outputs, call.inputs) else { panic!("it has four buffers") };
    let (windows, sizes, result_sizes, values) =
        (call.windows, sizes_of(source), sizes_of(results.as_view()), elements::<T>(source));
    let outputs = elements_mut::<T>(results).iter_mut().zip(elements_mut::<i64>(indices));
    for (output, ((result, index), &keys)) in outputs.zip(elements::<i64>(keys).as_chunks().0).enumerate() {
        // No key is negative, so such a window is empty.
        if keys[0] < 0 {
            continue;
        }
        let Some(position) = winner(keys, output) else { return Verdict::Retry };
        *result = values[position];
        if windows.index_steps != [0; 3] {
            let (from, to) = (coordinates(result_sizes, output), coordinates(sizes, position));
            *index = windows.forward.iter().enumerate().fold(0, |index: i64, (axis, pooled)| {
                let tap = (to[axis + 1] as i64 - pooled.origin(from[axis + 1])) / pooled.window.dilation;
                index.wrapping_add(tap.wrapping_mul(windows.index_steps[axis]))
            });
        }
    }
    Verdict::Done
}

/// Of the element with this row-major `number`.
fn coordinates(mut sizes: [usize; 5], mut number: usize) -> [usize; 5] {
    for size in sizes.iter_mut().rev() {
        (*size, number) = if *size == 1 { (0, number) } else { (number % *size, number / *size) };
    }
    sizes
}

/// The positions in a source of these `sizes` that the window with this number covers, in order.
fn real_taps(windows: &Windows, sizes: [usize; 5], output: usize) -> impl Iterator<Item = usize> {
    let (axes, [planes, _, height, width, channels]) = (&windows.forward, sizes);
    let at = coordinates([planes, axes[0].outputs(), axes[1].outputs(), axes[2].outputs(), channels], output);
    let along = move |axis: usize| {
        let (run, step) = (axes[axis].run_of(at[axis + 1]), axes[axis].tap_steps().0);
        (0..run.taps).map(move |tap| run.first_input + tap * step)
    };
    let rows = along(0).flat_map(move |z| along(1).map(move |y| (at[0] * sizes[1] + z) * height + y));
    rows.flat_map(move |row| along(2).map(move |x| (row * width + x) * channels + at[4]))
}
