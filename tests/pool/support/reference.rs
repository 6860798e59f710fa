//! Pooling by its definition: every tap of every window, one at a time.

use std::ops::RangeInclusive;

use super::case::Case;
use super::exports::*;
use super::value::{Bits, Dtype};

#[derive(Clone, Copy)]
pub struct Tap {
    /// Row-major in the whole kernel, pads included.
    pub number: usize,
    /// Row-major in one channel's plane.
    pub offset: usize,
}

/// One window, along one axis or all of them.
#[derive(Clone)]
pub struct Taps {
    /// Those on the input, in row-major order.
    pub real: Vec<Tap>,
    /// How many lie on the input or its pads.
    pub padded_count: usize,
}

/// The front pad, the end pad and the number of outputs along one axis. The last is 0 if the window does not fit.
pub fn axis_geometry(window: &Window, axis: usize, length: usize) -> (i64, i64, usize) {
    let ([kernel, stride, dilation], length) = (steps(window, axis), length as i64);
    let (extent, begin, end) = (dilation * (kernel - 1) + 1, window.pad_begin[axis], window.pad_end[axis]);
    match window.mode {
        ADAPTIVE => (0, 0, window.output[axis] as usize),
        EXPLICIT => {
            let room = length + begin + end - extent;
            let rounded_up = window.flags & CEIL_MODE != 0;
            let mut count = (room + if rounded_up { stride - 1 } else { 0 }).div_euclid(stride) + 1;
            if rounded_up && (count - 1) * stride >= length + begin {
                count -= 1;
            }
            (begin, end, count.max(0) as usize)
        }
        _ => {
            let count = (length + stride - 1) / stride;
            let total = ((count - 1) * stride + extent - length).max(0);
            let begin = if window.mode == SAME_UPPER { total / 2 } else { total - total / 2 };
            (begin, total - begin, count as usize)
        }
    }
}

/// The kernel, stride and dilation, with the defaults filled in.
pub fn steps(window: &Window, axis: usize) -> [i64; 3] {
    let (kernel, stride) = (window.kernel[axis], window.stride[axis]);
    [kernel, if stride == 0 { kernel.max(1) } else { stride }, window.dilation[axis].max(1)]
}

fn axis_windows(window: &Window, axis: usize, length: usize) -> Vec<Taps> {
    let ((begin, end, count), [kernel, stride, dilation]) = (axis_geometry(window, axis, length), steps(window, axis));
    let taps_of = |output: usize| {
        let positions: Vec<i64> = if window.mode == ADAPTIVE {
            (output * length / count..((output + 1) * length).div_ceil(count)).map(|at| at as i64).collect()
        } else {
            (0..kernel).map(|tap| output as i64 * stride - begin + tap * dilation).collect()
        };
        let real = positions.iter().enumerate().filter(|(_, at)| (0..length as i64).contains(at));
        Taps {
            real: real.map(|(number, &at)| Tap { number, offset: at as usize }).collect(),
            padded_count: positions.iter().filter(|&&at| at < length as i64 + end).count(),
        }
    };
    (0..count).map(taps_of).collect()
}

/// Every window of one plane, in row-major order.
pub fn windows(case: &Case) -> Vec<Taps> {
    let mut windows = vec![Taps { real: vec![Tap { number: 0, offset: 0 }], padded_count: 1 }];
    for (axis, &length) in case.lengths.iter().enumerate() {
        let (along, kernel) = (axis_windows(&case.window, axis, length), case.window.kernel[axis] as usize);
        let nest = |a: Tap, b: Tap| Tap { number: a.number * kernel + b.number, offset: a.offset * length + b.offset };
        let product = |outer: &Taps, inner: &Taps| Taps {
            real: outer.real.iter().flat_map(|&a| inner.real.iter().map(move |&b| nest(a, b))).collect(),
            padded_count: outer.padded_count * inner.padded_count,
        };
        windows = windows.iter().flat_map(|outer| along.iter().map(|inner| product(outer, inner))).collect();
    }
    windows
}

/// Each output in the canonical order: where its plane starts in the input, and its window.
pub fn outputs<'a>(case: &Case, windows: &'a [Taps]) -> impl Iterator<Item = (usize, &'a Taps)> + use<'a> {
    let plane = case.plane();
    (0..case.batch * case.channels).flat_map(move |number| windows.iter().map(move |taps| (number * plane, taps)))
}

/// The tap that a maximum or minimum picks.
#[derive(Clone, Copy)]
pub struct Pick {
    pub number: usize,
    /// In the whole input, in the canonical order.
    pub element: usize,
}

pub fn picks(case: &Case, x: &[Bits]) -> Vec<Option<Pick>> {
    let sign = if case.op == Op::Max { 1 } else { -1 };
    let merit: Vec<i128> = x.iter().map(|&x| case.dtype.rank(x).map_or(i128::MAX, |rank| sign * rank)).collect();
    let pick = |(plane, taps): (usize, &Taps)| {
        let candidates = taps.real.iter().map(|tap| Pick { number: tap.number, element: plane + tap.offset });
        candidates.reduce(|best, next| if merit[next.element] > merit[best.element] { next } else { best })
    };
    outputs(case, &windows(case)).map(pick).collect()
}

pub fn picked_values(case: &Case, x: &[Bits], picks: &[Option<Pick>]) -> Vec<Bits> {
    let nothing = case.dtype.of_real(if case.op == Op::Max { f64::NEG_INFINITY } else { f64::INFINITY });
    picks.iter().map(|pick| pick.map_or(nothing, |pick| x[pick.element])).collect()
}

/// The int64 index of each input element, in the convention that the window's flags choose.
pub fn element_indices(case: &Case) -> Vec<usize> {
    let sizes = case.input_sizes();
    let mut order = sizes.axes.clone();
    if case.window.flags & COLUMN_MAJOR != 0 {
        let first = order.iter().position(|&axis| axis == 2).unwrap();
        order[first..][..case.lengths.len()].reverse();
    }
    if case.window.flags & WHOLE_TENSOR == 0 {
        order.retain(|&axis| axis >= 2);
    }
    sizes.offsets(&sizes.strides(&order, |span| span))
}

/// What an index tensor of `dtype` holds for these picks.
pub fn indices(case: &Case, dtype: Dtype, picks: &[Option<Pick>]) -> Vec<Bits> {
    if dtype == Dtype::U8 {
        return picks.iter().map(|pick| pick.map_or(255, |pick| pick.number as Bits)).collect();
    }
    let of_element = element_indices(case);
    picks.iter().map(|pick| dtype.of_integer(pick.map_or(-1, |pick| of_element[pick.element] as i128))).collect()
}

pub fn divisor(window: &Window, taps: &Taps) -> usize {
    match window.divisor {
        0 if window.flags & COUNT_PADDING != 0 => taps.padded_count.max(1),
        0 => taps.real.len().max(1),
        given => given as usize,
    }
}

fn rounded_quotient(sum: i128, divisor: i128, window: &Window) -> i128 {
    let (floor, rest) = (sum.div_euclid(divisor), sum.rem_euclid(divisor));
    let half_goes_up = if window.flags & ROUND_HALF_AWAY != 0 { sum > 0 } else { floor % 2 != 0 };
    floor + i128::from(2 * rest > divisor || (2 * rest == divisor && half_goes_up))
}

/// The values that each output may have. Only unequal scales leave a choice, and only near a half.
pub fn integer_averages(case: &Case, x: &[Bits]) -> Vec<RangeInclusive<i128>> {
    const REACH: f64 = 0.5 + 1.0 / 1024.0;
    let [from, to] = case.quantized().map_or([Coding { scale: 1.0, zero: 0 }; 2], |both| [both.input, both.output]);
    let (lowest, highest) = case.output_dtype().limits();
    let coded = |value: i128| value.saturating_add(to.zero.into()).clamp(lowest, highest);
    let average = |(plane, taps): (usize, &Taps)| {
        let sum: i128 =
            taps.real.iter().map(|tap| case.dtype.integer(x[plane + tap.offset]) - i128::from(from.zero)).sum();
        let divisor = divisor(&case.window, taps) as i128;
        // The ratio of the scales may be infinite, which a sum of 0 must not meet.
        if from.scale == to.scale || sum == 0 {
            let exact = coded(rounded_quotient(sum, divisor, &case.window));
            return exact..=exact;
        }
        let value = sum as f64 / divisor as f64 * (from.scale / to.scale);
        coded((value - REACH).ceil() as i128)..=coded((value + REACH).floor() as i128)
    };
    outputs(case, &windows(case)).map(average).collect()
}

/// A sum that carries its rounding errors along, and the sum of its terms' magnitudes.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    rounded: f64,
    lost: f64,
    pub magnitude: f64,
}

impl Sum {
    pub fn add(&mut self, term: f64) {
        let total = self.rounded + term;
        let (large, small) = if self.rounded.abs() >= term.abs() { (self.rounded, term) } else { (term, self.rounded) };
        self.lost += (large - total) + small;
        self.rounded = total;
        self.magnitude += term.abs();
    }

    pub fn of(terms: impl Iterator<Item = f64>) -> Sum {
        let mut sum = Sum::default();
        terms.for_each(|term| sum.add(term));
        sum
    }

    pub fn value(&self) -> f64 {
        if self.rounded.is_finite() { self.rounded + self.lost } else { self.rounded }
    }
}

/// The real or imaginary parts of an array.
pub fn component(dtype: Dtype, values: &[Bits], part: usize) -> Vec<f64> {
    values.iter().map(|&value| dtype.parts(value)[part]).collect()
}

pub fn averages(case: &Case, x: &[f64]) -> Vec<Sum> {
    let average = |(plane, taps): (usize, &Taps)| {
        let divisor = divisor(&case.window, taps) as f64;
        Sum::of(taps.real.iter().map(|tap| x[plane + tap.offset] / divisor))
    };
    outputs(case, &windows(case)).map(average).collect()
}

pub fn norms(case: &Case, p: f64, x: &[f64]) -> Vec<f64> {
    let norm = |(plane, taps): (usize, &Taps)| {
        let magnitudes = taps.real.iter().map(|tap| x[plane + tap.offset].abs());
        // The magnitude of NaN is above infinity in this order.
        let largest = magnitudes.clone().max_by(f64::total_cmp).unwrap_or(0.0);
        if largest == 0.0 || !largest.is_finite() || p.is_infinite() {
            return largest;
        }
        largest * Sum::of(magnitudes.map(|magnitude| (magnitude / largest).powf(p))).value().powf(p.recip())
    };
    outputs(case, &windows(case)).map(norm).collect()
}

/// One part of the input's gradient, given that part of the output's.
pub fn gradient(case: &Case, x: &[Bits], dy: &[f64]) -> Vec<Sum> {
    let mut dx = vec![Sum::default(); x.len()];
    if case.op.selects() {
        for (pick, &dy) in picks(case, x).iter().zip(dy) {
            pick.inspect(|pick| dx[pick.element].add(dy));
        }
        return dx;
    }
    let x = component(case.dtype, x, 0);
    let norms = if let Op::Lp(p) = case.op { norms(case, p, &x) } else { Vec::new() };
    for (output, (plane, taps)) in outputs(case, &windows(case)).enumerate() {
        let elements = taps.real.iter().map(|tap| plane + tap.offset);
        let is_norm = |element: usize| norms.get(output) == Some(&x[element].abs());
        let ties = elements.clone().filter(|&element| is_norm(element)).count() as f64;
        for element in elements {
            dx[element].add(match case.op {
                Op::Lp(_) if x[element] == 0.0 => 0.0,
                Op::Lp(f64::INFINITY) if is_norm(element) => dy[output] * x[element].signum() / ties,
                Op::Lp(p) => dy[output] * x[element].signum() * (x[element].abs() / norms[output]).powf(p - 1.0),
                _ => dy[output] / divisor(&case.window, taps) as f64,
            });
        }
    }
    dx
}
