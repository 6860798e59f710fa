//! Complex winners by way of the real kernels.
//!
//! Each number gets two float64 keys: its squared modulus, with its position in place of the low bits, counted up in
//! one key and down in the other. If both keys name the same tap, no other modulus is close, and it has won. The
//! other windows are settled one by one, exactly.

use num_complex::Complex;

use super::Selector;
use super::complex_order::beats;
use crate::element::{Dtype, Element};
use crate::pool::kernels::Extremum;
use crate::pool::memory::{Block, CHANNELS, Workspace, indices, real_taps};
use crate::pool::reduce::Windows;
use crate::simd::Float;

pub const KEYS: usize = 2;

/// Squared moduli are clamped to where they are accurate, and tie beyond. NaN ranks above all.
const LEAST: f64 = 1e-300;
const MOST: f64 = 1e300;
const NAN_RANK: f64 = 1e303;
/// More than the rounding errors of two squared moduli, in their last places.
const DOUBT: u64 = 16;

pub fn key_sizes(mut sizes: [usize; 5]) -> [usize; 5] {
    sizes[CHANNELS] *= KEYS;
    sizes
}

/// How a key is put together.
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
    fn position(&self, [_, depth, height, width, _]: [usize; 5]) -> u64 {
        (depth << self.shifts[0] | height << self.shifts[1] | width) as u64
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
    write_keys::<T>(&keys, source, &all_keys);
    selector.plan.run(workspace, &Windows::new(axes), &all_keys, &best_keys);
    // Keys that disagree send an empty window the slow way, where it has no winner.
    best_keys.fill_empty_windows(workspace.isa, axes, 0.0);

    // SAFETY: these are three blocks of this task's scratch, of these types.
    let (best_keys, best_values, best_codes) =
        unsafe { (best_keys.elements::<u64>(), values.elements::<Complex<T>>(), codes.elements::<i64>()) };
    let results = best_keys.as_chunks().0.iter().zip(best_values.iter_mut().zip(best_codes));
    for (output, (&[up, down], (value, code))) in indices(values.sizes()).zip(results) {
        let position = up & keys.low_bits;
        let candidate = (position == !down & keys.low_bits).then(|| keys.index(position, output));
        let certain = candidate.filter(|&tap| keys.rank::<T>(source.get(tap)) & keys.low_bits >= DOUBT);
        let exact = || {
            let wide = |tap| source.get::<Complex<T>>(tap).convert::<Complex<f64>>();
            real_taps(axes, output)
                .reduce(|best, tap| if beats(keys.extremum, wide(tap), wide(best)) { tap } else { best })
        };
        let Some(winner) = certain.or_else(exact) else { continue };
        *value = source.get(winner);
        *code = (0..3).fold(0, |code: i64, pooled| {
            let distance = winner[pooled + 1] as i64 - axes[pooled].origin(output[pooled + 1]);
            let dilation = axes[pooled].window.dilation;
            let tap = if dilation == 1 { distance } else { distance / dilation };
            code.wrapping_add(tap.wrapping_mul(windows.code_steps[pooled]))
        });
    }
}

fn write_keys<T: Float>(keys: &Keys, source: &Block, target: &Block) {
    let [.., width, channels] = source.sizes();
    let (lines, length, position_step) = if channels == 1 { (1, width, 1) } else { (width, channels, 0) };
    source.for_each_row(|mut index| {
        for line in 0..lines {
            index[3] = line;
            // SAFETY: the line is dense in the source, and in the target, which is this task's scratch.
            let (values, pairs) = unsafe {
                (
                    std::slice::from_raw_parts(source.address(index).cast::<Complex<T>>(), length),
                    std::slice::from_raw_parts_mut(target.address(index).cast::<[u64; KEYS]>(), length),
                )
            };
            for (offset, (&value, pair)) in values.iter().zip(pairs).enumerate() {
                let up = keys.rank(value) & !keys.low_bits | (keys.position(index) + offset as u64 * position_step);
                *pair = [up, up ^ keys.low_bits];
            }
        }
    });
}
