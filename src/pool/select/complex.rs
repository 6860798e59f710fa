//! Complex winners by way of the real kernels.
//!
//! Each number gets two float64 keys: its squared modulus, with its position in place of the low bits, counted up in
//! one key and down in the other. If both keys name the same tap, no other modulus is close, and it has won. The
//! other windows are settled exactly: one by one, or if that would take too long, by sorting the whole tile.

use std::marker::PhantomData;

use num_complex::Complex;

use super::Selector;
use super::complex_order::beats;
use crate::element::{Dtype, Element};
use crate::pool::kernels::Extremum;
use crate::pool::memory::{Block, CHANNELS, Workspace, for_each_line, indices, real_taps, volume};
use crate::pool::reduce::Windows;
use crate::pool::shape::{Axes, Axis};
use crate::simd::{Float, Kernel, Simd, dispatch};

pub const KEYS: usize = 2;

/// Squared moduli are clamped to where they are accurate, and tie beyond. NaN ranks above all.
const LEAST: f64 = 1e-300;
const MOST: f64 = 1e300;
const NAN_RANK: f64 = 1e303;
/// More than the rounding errors of two squared moduli, in their last places.
const DOUBT: u64 = 16;
/// Sorting costs each number about as much as comparing this many taps.
const SORTING_TAPS: usize = 16;

pub fn key_sizes(mut sizes: [usize; 5]) -> [usize; 5] {
    sizes[CHANNELS] *= KEYS;
    sizes
}

/// How a key is put together.
#[derive(Clone, Copy)]
struct Keys {
    extremum: Extremum,
    /// Where each pooled axis's position lies among the low bits.
    shifts: [u32; 3],
    low_bits: u64,
}

impl Keys {
    fn new(extremum: Extremum, [_, depth, height, width, _]: [usize; 5]) -> Keys {
        let [depth, height, width] = [depth, height, width].map(|size| size.next_power_of_two().trailing_zeros());
        let low_bits = (1 << (depth + height + width).max(16)) - 1;
        Keys { extremum, shifts: [height + width, width, 0], low_bits }
    }

    /// The bits of a positive float that is larger for a better number.
    #[inline(always)]
    fn rank<T: Float>(&self, value: Complex<T>) -> u64 {
        let norm = Complex::new(value.re.to_f64(), value.im.to_f64()).norm_sqr();
        let bits = if norm > MOST {
            MOST
        } else if norm > LEAST {
            norm
        } else {
            LEAST
        }
        .to_bits();
        let rank = if self.extremum == Extremum::Max { bits } else { MOST.to_bits() + LEAST.to_bits() - bits };
        // The offset keeps round numbers away from the edges where the low bits carry.
        (if norm.is_nan() { NAN_RANK.to_bits() } else { rank }) + self.low_bits / 3
    }

    #[inline(always)]
    fn index(&self, position: u64, [plane, .., channel]: [usize; 5]) -> [usize; 5] {
        let (position, [depth, height, _]) = (position as usize, self.shifts);
        [plane, position >> depth, (position & ((1 << depth) - 1)) >> height, position & ((1 << height) - 1), channel]
    }
}

pub fn select(workspace: Workspace, selector: &Selector, windows: &Windows, source: &Block, winners: (&Block, &Block)) {
    if selector.dtype == Dtype::Complex32 {
        select_as::<f32>(workspace, selector, windows, source, winners)
    } else {
        select_as::<f64>(workspace, selector, windows, source, winners)
    }
}

fn select_as<T: Float>(
    mut workspace: Workspace,
    selector: &Selector,
    windows: &Windows,
    source: &Block,
    (values, codes): (&Block, &Block),
) where
    Complex<T>: Element,
{
    let (axes, keys) = (windows.axes, Keys::new(selector.extremum, source.sizes()));
    let all_keys = workspace.block(Dtype::Float64, key_sizes(source.sizes()));
    let best_keys = workspace.block(Dtype::Float64, key_sizes(values.sizes()));
    dispatch(workspace.isa, WriteKeys::<T> { keys: &keys, source, target: &all_keys, part: PhantomData });
    selector.plan.run(workspace, &Windows::new(axes), &all_keys, &best_keys);
    // Keys that disagree send an empty window the slow way, where it has no winner.
    best_keys.fill_empty_windows(workspace.isa, axes, 0.0);

    // SAFETY: the block is this task's scratch, of this type, and is not written while it is read.
    let best_pairs = || unsafe { best_keys.shared_elements::<u64>() }.as_chunks::<KEYS>().0.iter();
    let tied = best_pairs().filter(|&&[up, down]| up ^ down != keys.low_bits).count();
    let (taps, count) = (axes.iter().map(Axis::most_taps).product::<usize>(), volume(source.sizes()));
    let is_sorted =
        tied.saturating_mul(taps) / SORTING_TAPS > count && (count as u64) < (1 << 61) / (keys.low_bits + 1);
    if is_sorted {
        write_exact_keys::<T>(&keys, source, &all_keys);
        selector.plan.run(workspace, &Windows::new(axes), &all_keys, &best_keys);
        best_keys.fill_empty_windows(workspace.isa, axes, 0.0);
    }
    let mut best_keys = best_pairs();
    let wants_codes = windows.code_steps != [0; 3];
    for_each_line([values, codes], axes, [0; 5], |line| {
        // SAFETY: both blocks are this task's to write, and of these types.
        let results = unsafe { line.of::<Complex<T>>(values).iter_mut().zip(line.of::<i64>(codes)) };
        for (element, ((value, code), &[up, down])) in results.zip(&mut best_keys).enumerate() {
            let output = line.index_of(element);
            // Among equals, the position that is counted down is the first.
            let mut winner = keys.index(!down & keys.low_bits, output);
            let is_certain = (if is_sorted { down != 0 } else { up ^ down == keys.low_bits }) && {
                *value = source.get(winner);
                is_sorted || keys.rank(*value) & keys.low_bits >= DOUBT
            };
            if !is_certain {
                let Some(exact) = exact_winner::<T>(keys.extremum, axes, source, output) else { continue };
                (winner, *value) = (exact, source.get(exact));
            }
            if wants_codes {
                *code = code_of(windows, output, winner);
            }
        }
    });
}

/// Keys with each number's exact rank in the tile, in place of its modulus.
#[cold]
fn write_exact_keys<T>(keys: &Keys, source: &Block, target: &Block)
where
    Complex<T>: Element,
{
    // SAFETY: the block is this task's scratch, of this type.
    let pairs = unsafe { target.elements::<u64>() }.as_chunks_mut::<KEYS>().0;
    // Each pair is first a number's distance from the start of the source, then its rank, beside its place in the tile.
    for ((place, index), pair) in (0..).zip(indices(source.sizes())).zip(&mut *pairs) {
        *pair = [(source.address(index).addr() - source.data().addr()) as u64, place];
    }
    // SAFETY: each distance is that of an element, which has this type.
    let number = |distance: u64| unsafe { source.data().add(distance as usize).cast::<Complex<T>>().read() }.convert();
    let is_better = |a: u64, b: u64| beats(keys.extremum, number(a), number(b));
    pairs.sort_unstable_by(|a, b| is_better(a[0], b[0]).cmp(&is_better(b[0], a[0])));
    let (mut rank, mut last) = (1, pairs[0][0]);
    for pair in &mut *pairs {
        rank += u64::from(is_better(pair[0], last));
        last = std::mem::replace(&mut pair[0], rank);
    }
    pairs.sort_unstable_by_key(|pair| pair[1]);
    for ([_, depth, height, width, _], pair) in indices(source.sizes()).zip(pairs) {
        let up = pair[0] * (keys.low_bits + 1) + (depth << keys.shifts[0] | height << keys.shifts[1] | width) as u64;
        *pair = [up, up ^ keys.low_bits];
    }
}

#[inline(never)]
fn exact_winner<T>(extremum: Extremum, axes: &Axes, source: &Block, output: [usize; 5]) -> Option<[usize; 5]>
where
    Complex<T>: Element,
{
    let taps = real_taps(axes, output).map(|tap| (tap, source.get::<Complex<T>>(tap).convert::<Complex<f64>>()));
    taps.reduce(|best, next| if beats(extremum, next.1, best.1) { next } else { best }).map(|(tap, _)| tap)
}

fn code_of(windows: &Windows, output: [usize; 5], winner: [usize; 5]) -> i64 {
    windows.axes.iter().enumerate().fold(0, |code, (pooled, axis)| {
        let (distance, dilation) = (winner[pooled + 1] as i64 - axis.origin(output[pooled + 1]), axis.window.dilation);
        let tap = if dilation == 1 { distance } else { distance / dilation };
        code.wrapping_add(tap.wrapping_mul(windows.code_steps[pooled]))
    })
}

struct WriteKeys<'a, T> {
    keys: &'a Keys,
    source: &'a Block,
    target: &'a Block,
    part: PhantomData<T>,
}

impl<T: Float> Kernel for WriteKeys<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        let (keys, sizes) = (*self.keys, self.source.sizes());
        // SAFETY: the block is this task's scratch, of this type.
        let mut pairs = unsafe { self.target.elements::<u64>() }.as_chunks_mut::<KEYS>().0;
        let positions = [0, 1 << keys.shifts[0], 1 << keys.shifts[1], 1, 0];
        for_each_line(
            [self.source],
            &std::array::from_fn(|pooled| Axis::identity(sizes[pooled + 1])),
            positions,
            #[inline(always)]
            |line| {
                // SAFETY: the source has this type, and nothing writes it.
                let values = unsafe { line.read::<Complex<T>>(self.source) };
                let line_pairs = pairs.split_off_mut(..values.len()).expect("there is a pair for each value");
                for (element, (&value, pair)) in values.iter().zip(line_pairs).enumerate() {
                    let up = keys.rank(value) & !keys.low_bits | line.origin_of(element) as u64;
                    *pair = [up, up ^ keys.low_bits];
                }
            },
        );
    }
}
