//! Random cases, drawn so that every kind of shape that a kernel might treat apart comes up often.

use fastrand::Rng;

use super::case::{Case, Quantization};
use super::exports::*;
use super::stored::Arrangement::{self, *};
use super::value::{BYTES, Bits, Dtype};

pub fn one_of<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// From `low` to `high`, each order of magnitude as likely as the next.
fn spread(rng: &mut Rng, low: usize, high: usize) -> usize {
    let (low, high) = (low as f64, high.max(low) as f64 + 1.0);
    (low * (high / low).powf(rng.f64())) as usize
}

/// How large the cases are: the range of the input's elements, and the most taps that all its windows may have.
#[derive(Clone, Copy)]
pub struct Scale {
    pub elements: (usize, usize),
    pub taps: usize,
}

pub const TINY: Scale = Scale { elements: (1, 60), taps: 1_000 };
pub const SMALL: Scale = Scale { elements: (1, 20_000), taps: 200_000 };
/// Several tiles, and worth several threads.
pub const LARGE: Scale = Scale { elements: (60_000, 600_000), taps: 6_000_000 };

fn lengths(rng: &mut Rng, rank: usize, plane: usize) -> Vec<usize> {
    let shares: Vec<f64> = (0..rank).map(|_| if rng.u8(..3) == 0 { rng.f64() * 2.0 } else { 1.0 }).collect();
    let total: f64 = shares.iter().sum();
    shares.iter().map(|share| (plane as f64).powf(share / total) as usize + rng.usize(..3)).collect()
}

/// Fills in one axis of a sliding window.
fn slide(rng: &mut Rng, window: &mut Window, axis: usize, length: usize) {
    let kernel = match rng.u8(..20) {
        0..13 => one_of(rng, &[1, 2, 2, 3, 3, 3, 4, 5]),
        13..17 => rng.i64(6..=30),
        17..19 => spread(rng, 31, 700) as i64,
        _ => length as i64,
    };
    let (any_stride, wide_stride) = (spread(rng, 1, kernel as usize) as i64, kernel + rng.i64(1..6));
    window.kernel[axis] = kernel;
    window.stride[axis] = one_of(rng, &[0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 4, 5, any_stride, wide_stride]);
    window.dilation[axis] = if rng.u8(..6) == 0 { one_of(rng, &[2, 2, 3, 4, 9]) } else { rng.i64(0..=1) };
    if window.mode == EXPLICIT {
        let extent = window.dilation[axis].max(1) * (kernel - 1) + 1;
        [window.pad_begin[axis], window.pad_end[axis]] = match rng.u8(..8) {
            0..3 => [0, 0],
            3..5 => [extent / 2; 2],
            5..7 => [rng.i64(0..extent), rng.i64(0..extent)],
            _ => [rng.i64(0..extent + 6), rng.i64(0..extent + 6)],
        };
    }
}

fn window(rng: &mut Rng, op: Op, lengths: &[usize]) -> Window {
    let mode = one_of(rng, &[EXPLICIT, EXPLICIT, EXPLICIT, EXPLICIT, EXPLICIT, SAME_UPPER, SAME_LOWER, ADAPTIVE]);
    let mut window = Window { rank: lengths.len() as i32, layout: rng.i32(0..=1), mode, ..Window::default() };
    let (alike, global) = (rng.bool(), rng.u8(..3) == 0);
    let axis_rng = rng.fork();
    for (axis, &length) in lengths.iter().enumerate() {
        if mode == ADAPTIVE {
            window.output[axis] = if global { 1 } else { spread(rng, 1, length + 3) as i64 };
        } else {
            slide(&mut if alike { axis_rng.clone() } else { rng.fork() }, &mut window, axis, length);
        }
    }
    let mut sometimes = |flag: u32, applies: bool| if applies && rng.u8(..3) == 0 { flag } else { 0 };
    window.flags = sometimes(CEIL_MODE, mode == EXPLICIT)
        | sometimes(COUNT_PADDING, op == Op::Avg && mode != ADAPTIVE)
        | sometimes(WHOLE_TENSOR, op.selects())
        | sometimes(COLUMN_MAJOR, op.selects());
    if op == Op::Avg && rng.u8(..5) == 0 {
        window.divisor = one_of(rng, &[1, 1, 2, 3, 4, 10, 1000]);
    }
    window
}

/// The reference's work: the taps of all windows.
fn taps(case: &Case) -> usize {
    let along = |(axis, outputs): (usize, usize)| match case.window.mode {
        ADAPTIVE => case.lengths[axis] + outputs,
        _ => outputs * case.window.kernel[axis] as usize,
    };
    // Listing the windows costs about as much as pooling a few planes.
    (case.batch * case.channels + 3) * case.output_lengths().into_iter().enumerate().map(along).product::<usize>()
}

/// A case whose window fits its input.
pub fn case(rng: &mut Rng, op: Op, dtype: Dtype, scale: Scale) -> Case {
    let (rank, elements) = (one_of(rng, &[1, 2, 2, 3]), {
        let (least, most) = scale.elements;
        spread(rng, least, most).max(spread(rng, least, most))
    });
    loop {
        let channels = match rng.u8(..10) {
            0..2 => 1,
            2..4 => rng.usize(2..=4),
            4..7 => rng.usize(5..=40),
            7 => 8 << rng.usize(..6),
            _ => spread(rng, 41, 600),
        };
        let batch = if rng.u8(..8) == 0 { spread(rng, 4, 80) } else { one_of(rng, &[1, 1, 1, 2, 3]) };
        let lengths = lengths(rng, rank, (elements / channels / batch).max(1));
        let case = Case {
            batch,
            batched: batch > 1 || rng.u8(..3) > 0,
            flavour: one_of(rng, &Flavour::ALL),
            ..Case::new(op, dtype, channels, &lengths, window(rng, op, &lengths))
        };
        let fits = !case.output_lengths().contains(&0) && case.input_sizes().count() <= 3 * elements + 20;
        if fits && taps(&case) <= scale.taps {
            let case = arranged(rng, case);
            return if op == Op::Avg && dtype.is_integer() { integer_average(rng, case) } else { case };
        }
    }
}

/// Draws what only an integer average has: the rounding, awkward divisors, and for bytes a quantisation.
pub fn integer_average(rng: &mut Rng, mut case: Case) -> Case {
    case.window.flags |= one_of(rng, &[0, ROUND_HALF_AWAY]);
    if case.window.divisor != 0 && rng.bool() {
        let any = spread(rng, 1, 1 << 20) as i64;
        case.window.divisor = one_of(rng, &[6, 7, 255, 256, 65_536, any, any, any, 1 << 31, 1 << 32, i64::MAX]);
    }
    let flavour = one_of(rng, &[Flavour::Halves, Flavour::Halves, Flavour::Extreme, case.flavour, case.flavour]);
    let quantization = (BYTES.contains(&case.dtype) && rng.bool()).then(|| quantization(rng, case.dtype));
    Case { flavour, quantization, ..case }
}

pub fn quantization(rng: &mut Rng, input_dtype: Dtype) -> Quantization {
    let output_dtype = one_of(rng, &BYTES);
    let [input_zero, output_zero] = [input_dtype, output_dtype].map(|dtype| {
        let (lowest, highest) = dtype.limits();
        let any = rng.i128(lowest..=highest);
        one_of(rng, &[lowest, highest, 0, (lowest + highest + 1) / 2, any, any]) as i32
    });
    // The same code on both sides is what most networks have, and a kernel may treat it apart.
    let output_zero = if output_dtype == input_dtype && rng.u8(..3) == 0 { input_zero } else { output_zero };
    let scale = 2f64.powf(rng.f64() * 16.0 - 12.0);
    let limits = [f64::from_bits(1), f64::MIN_POSITIVE, 1e-30, 1.0, 1e30, f64::MAX];
    let [input_scale, output_scale] = match rng.u8(..16) {
        0..6 => [scale; 2],
        6..10 => [scale * 2f64.powf(rng.f64() * 4.0 - 2.0), scale],
        // These ratios make halves, or just miss them.
        10..12 => [scale * one_of(rng, &[0.25, 0.5, 1.5, 2.0, 3.0, 1.0 + 1e-9, 1.0 - 1e-4]), scale],
        12..14 => [scale * 2f64.powf(rng.f64() * 24.0 - 12.0), scale],
        // A huge divisor or window brings some of these back into range.
        14 => [scale * 2f64.powf(rng.f64() * 110.0 - 40.0), scale],
        _ => [one_of(rng, &limits), one_of(rng, &limits)],
    };
    let input = Coding { scale: input_scale, zero: input_zero };
    Quantization { input, output: Coding { scale: output_scale, zero: output_zero }, output_dtype }
}

fn arranged(rng: &mut Rng, case: Case) -> Case {
    let mut any = |special: Arrangement| one_of(rng, &[Dense, OtherLayout, Permuted, Cropped, Scattered, special]);
    let mixed = [any(Expanded), any(Unsized), any(Unsized)];
    let [sources, results, indices] =
        one_of(rng, &[[Dense; 3], [Dense; 3], [Dense, Unsized, Unsized], [OtherLayout; 3], [Cropped; 3], mixed, mixed]);
    Case { sources, results, indices, ..case }
}

/// Any of `others`, but float32, which has the most kernels, half of the time.
pub fn dtype(rng: &mut Rng, others: &[&[Dtype]]) -> Dtype {
    if rng.bool() { Dtype::F32 } else { one_of(rng, &others.concat()) }
}

/// What an array's values are like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flavour {
    Spread,
    /// A handful of values, both zeros among them.
    Ties,
    /// Zeros of both signs, and otherwise one sign only, so that a zero wins.
    Zeros,
    /// Rising or falling, so that the winner is at a window's edge.
    Ramp,
    /// Near the type's limits for integers, and of wildly different magnitudes otherwise.
    Extreme,
    /// With NaN and infinities, from a few to almost all.
    Special,
    /// For integers: two neighbouring values, so that many averages are a half or just miss it.
    Halves,
}

impl Flavour {
    /// Those that suit every dtype.
    const ALL: [Flavour; 6] =
        [Flavour::Spread, Flavour::Ties, Flavour::Zeros, Flavour::Ramp, Flavour::Extreme, Flavour::Special];

    pub fn values(self, dtype: Dtype, count: usize, rng: &mut Rng) -> Vec<Bits> {
        if self == Flavour::Halves && dtype.is_integer() {
            return neighbours(dtype, count, rng);
        }
        let (sign, rarity) = (one_of(rng, &[1.0, -1.0]), spread(rng, 1, count));
        let mixed = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
        let specials = one_of(rng, &[[f64::NAN, f64::NAN, -f64::NAN], [f64::INFINITY * sign; 3], mixed]);
        let value = |index: usize| match self {
            Flavour::Extreme if dtype.is_integer() => {
                let (lowest, highest) = dtype.limits();
                let high = (rng.usize(..rarity.min(20) + 1) > 0) == (sign > 0.0);
                dtype.of_integer(if high { highest - rng.i128(0..3) } else { lowest + rng.i128(0..3) })
            }
            Flavour::Spread | Flavour::Special if dtype.is_integer() => rng.u128(..) >> (128 - 8 * dtype.bytes()),
            Flavour::Special if rng.usize(..rarity) == 0 => dtype.of_real(one_of(rng, &specials)),
            // Whole parts keep a modulus exact, and without -0 an argument has one meaning.
            _ if dtype.is_complex() => {
                let most = if self == Flavour::Spread { 1000 } else { 5 };
                let scale =
                    if self == Flavour::Extreme { 2f64.powi(rng.i32(-8..8) * dtype.bytes() as i32) } else { 1.0 };
                dtype.of_parts([(); 2].map(|()| f64::from(rng.i32(-most..=most)) * scale))
            }
            Flavour::Ties | Flavour::Halves => dtype.of_real(one_of(rng, &[-2.0, -1.0, -0.0, 0.0, 1.0, 2.0, 3.0])),
            Flavour::Zeros if rng.usize(..rarity.min(12)) == 0 => dtype.of_real(one_of(rng, &[-0.0, 0.0])),
            Flavour::Zeros => dtype.of_real(sign * (1.0 + rng.f64())),
            Flavour::Ramp => dtype.of_real(128.0 + sign * (index % 8009) as f64 / 64.0),
            Flavour::Extreme => {
                let most = if dtype == Dtype::F16 { 12 } else { 60 };
                dtype.of_real((rng.f64() - 0.5) * 2f64.powi(rng.i32(-most..most)))
            }
            Flavour::Spread | Flavour::Special => dtype.of_real(rng.f64() * 8.0 - 3.0),
        };
        (0..count).map(value).collect()
    }
}

/// By turns, so that a long window has as many of each, but with some out of turn.
fn neighbours(dtype: Dtype, count: usize, rng: &mut Rng) -> Vec<Bits> {
    let ((lowest, highest), rarity) = (dtype.limits(), spread(rng, 1, count));
    let (any, middle) = (rng.i128(lowest..highest), (lowest + highest + 1) / 2 + rng.i128(-3..3));
    let lower = one_of(rng, &[lowest, highest - 1, middle, any, any]);
    let is_upper = |index: usize, rng: &mut Rng| if rng.usize(..rarity) == 0 { rng.bool() } else { index % 2 == 1 };
    (0..count).map(|index| dtype.of_integer(lower + i128::from(is_upper(index, rng)))).collect()
}
