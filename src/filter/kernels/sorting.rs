//! Medians of small windows of any shape. A network sorts the taps of many neighbouring windows at once, in the cache.

use std::marker::PhantomData;

use super::{Rows, RowsMut, Sample, Selection};
use crate::simd::{self, Isa, Lane, Simd, Vector};

/// Those that one wire holds. The workspace has a wire for each tap, and one more.
pub const SORTED_BYTES: usize = 256;

/// `x` has all that the windows reach, and the `network` sorts their taps.
pub fn medians_by_sorting<T: Sample>(
    isa: Isa,
    (selection, network): (&Selection, &[[u8; 2]]),
    out: &mut RowsMut<T>,
    x: Rows<T>,
    workspace: &mut [u8],
) {
    let (sizes @ [planes, depth, height, width, channels], taps) = (out.sizes(), selection.taps());
    let (wire, [_, window_height, window_width]) = (SORTED_BYTES / size_of::<T>(), selection.window);
    let (wires, is_whole) =
        (&mut bytemuck::cast_slice_mut::<_, T>(workspace)[..(taps + 1) * wire], selection.is_whole(sizes));
    for row in 0..planes * depth * height {
        let [plane, z, y] = [row / height / depth, row / height % depth, row % height];
        for (first, results) in (0..).step_by(wire).zip(out.row([plane, z, y]).chunks_mut(wire)) {
            let (count, mut unloaded) = (results.len(), wires.chunks_exact_mut(wire));
            for [dz, dy] in (0..selection.window[0]).flat_map(|dz| (0..window_height).map(move |dy| [dz, dy])) {
                let values = &x.row([plane, z + dz, y + dy])[first..];
                for (tap, to) in (0..window_width).zip(&mut unloaded) {
                    // A copy of a constant length needs no call.
                    match &values[tap * channels..] {
                        values if count == wire => to.copy_from_slice(&values[..wire]),
                        values => to[..count].copy_from_slice(&values[..count]),
                    }
                }
            }
            let has_nan = simd::dispatch(isa, Sort::<T>(network, bytemuck::cast_slice_mut(wires), count, PhantomData));
            if is_whole && !has_nan && taps % 2 == 1 && taps >= selection.min_count {
                results.copy_from_slice(&wires[taps / 2 * wire..][..count]);
                continue;
            }
            let (mut pixel, mut channel) = (first / channels, first % channels);
            let outer = selection.real_taps(0, z) * selection.real_taps(1, y);
            for (lane, result) in results.iter_mut().enumerate() {
                let nans = if T::Lane::IS_FLOAT { wires[taps * wire + lane].convert::<i32>() as usize } else { 0 };
                let ranks = selection.ranks(outer * selection.real_taps(2, pixel.min(width - 1)), nans);
                *result = selection.median(ranks.map(|ranks| ranks.map(|rank| wires[rank * wire + lane])));
                (pixel, channel) = if channel + 1 == channels { (pixel + 1, 0) } else { (pixel, channel + 1) };
            }
        }
    }
}

/// Sorts the first few lanes of the wires, with each NaN as infinity. The last wire gets their counts. It tells whether
/// there was any.
struct Sort<'a, T: Sample>(&'a [[u8; 2]], &'a mut [T::Lane], usize, PhantomData<T>);

impl<T: Sample> simd::Kernel for Sort<'_, T> {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        let (Sort(network, wires, count, _), wire) = (self, SORTED_BYTES / size_of::<T>());
        let (taps, lanes) = (wires.len() / wire - 1, Vector::<S, T::Lane>::LANES);
        let ([zero, one], mut has_nan) =
            ([0.0, 1.0].map(inlined!(|n| Vector::splat(simd, T::Lane::from_f64(n)))), false);
        assert!(count <= wire);
        for first in (0..count).step_by(lanes).filter(inlined!(|_| T::Lane::IS_FLOAT)) {
            let mut nans = zero;
            for tap in 0..taps {
                let values = &mut wires[tap * wire + first..];
                let value = Vector::from_slice(simd, values);
                let is_nan = value.unordered(value);
                is_nan.select(Vector::splat(simd, T::Lane::HIGHEST), value).to_slice(values);
                nans = nans + is_nan.select(one, zero);
            }
            nans.to_slice(&mut wires[taps * wire + first..]);
            has_nan |= zero.less(nans).any();
        }
        for &pair in network {
            assert!(usize::from(pair[0].max(pair[1])) < taps);
            let [low, high] = pair.map(inlined!(|number| wires.as_mut_ptr().wrapping_add(usize::from(number) * wire)));
            // Two vectors at a time, which a wire always has.
            for first in (0..count).step_by(2 * lanes) {
                for first in [first, first + lanes] {
                    // SAFETY: both are wires, and the vector is within them.
                    unsafe {
                        let [low, high] = [low.add(first), high.add(first)];
                        let [lesser, greater] = T::ordered(Vector::load(simd, low), Vector::load(simd, high));
                        lesser.store(low);
                        greater.store(high);
                    }
                }
            }
        }
        has_nan
    }
}
