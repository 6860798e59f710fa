//! Medians of 3 x 3 and 5 x 5 windows, in registers.
//!
//! Two outputs, one above the other, share all but one of their rows. Each row's taps are sorted, the shared rows are
//! merged once, and each output picks its median from those and its own row. The compiler drops the unused halves of the
//! comparators.

use std::array::from_fn;

use super::{Network, Rows, RowsMut, Sample};
use crate::simd::{self, Isa, Lane, Mask, Simd, Vector};

type Samples<S, T> = Vector<S, <T as Sample>::Lane>;

/// Runs a constant network on an array of vectors. It is sure to be unrolled, so that they stay in registers.
macro_rules! apply {
    ($network:expr, $wires:expr) => {
        apply!(@each $network, $wires, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
            32 33 34 35 36 37 38 39)
    };
    (@each $network:expr, $wires:expr, $($number:literal)+) => {$(
        if let Some([low, high]) = const { comparator($network, $number) } {
            [$wires[low], $wires[high]] = T::ordered($wires[low], $wires[high]);
        }
    )+};
}

const fn comparator(network: Network<40>, number: usize) -> Option<[usize; 2]> {
    let pairs = network.pairs();
    if number < pairs.len() { Some([pairs[number][0] as usize, pairs[number][1] as usize]) } else { None }
}

/// The windows are `side` x `side`, and `x` has all that they reach. It gives up, perhaps with some results written, if
/// it meets a NaN or has no code for the type, the side or so few outputs.
pub fn medians_of_squares<T: Sample>(isa: Isa, side: usize, out: &mut RowsMut<T>, x: Rows<T>) -> bool {
    struct Squares<'a, 'b, T>(usize, &'a mut RowsMut<'b, T>, Rows<'a, T>);

    impl<T: Sample> simd::Kernel for Squares<'_, '_, T> {
        type Output = bool;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> bool {
            let Squares(side, out, x) = self;
            if const { !S::INTERLEAVES || size_of::<T>() > 2 && !(size_of::<T>() == 4 && T::Lane::IS_FLOAT) } {
                return false;
            }
            match side {
                3 => run::<S, T, 3>(simd, out, x),
                5 => run::<S, T, 5>(simd, out, x),
                _ => false,
            }
        }
    }

    simd::dispatch(isa, Squares(side, out, x))
}

#[inline(always)]
fn run<S: Simd, T: Sample, const SIDE: usize>(simd: S, out: &mut RowsMut<T>, x: Rows<T>) -> bool {
    let ([planes, depth, height, width, channels], lanes) = (out.sizes(), Samples::<S, T>::LANES);
    let length = width * channels;
    assert!(x.sizes() == [planes, depth, height + SIDE - 1, width + SIDE - 1, channels]);
    if height < 2 || length < lanes || width < SIDE {
        return false;
    }
    for slice in 0..planes * depth {
        // The last pair of rows backs up, and so does the last vector of each.
        for y in (0..height).step_by(2).map(inlined!(|y| y.min(height - 2))) {
            let at = named_inlined!(|row: usize| [slice / depth, slice % depth, y + row]);
            let rows: [_; 6] = from_fn(inlined!(|row| x.row(at(row.min(SIDE))).as_ptr().cast::<T::Lane>()));
            let results = [out.row(at(0)).as_mut_ptr(), out.row(at(1)).as_mut_ptr()];
            let mut nans = Mask::none(simd);
            for first in (0..length).step_by(lanes).map(inlined!(|first| first.min(length - lanes))) {
                let mut sorted = named_inlined!(|row: usize| {
                    // SAFETY: a row of `x` is `SIDE - 1` pixels longer than one of `out`.
                    let load = named_inlined!(|tap: usize| unsafe {
                        Vector::load(simd, rows[row].add(first + tap * channels))
                    });
                    let mut taps: [Samples<S, T>; SIDE] = from_fn(load);
                    // Every element is the first tap or the last of some window.
                    nans = nans | taps[0].unordered(taps[SIDE - 1]);
                    apply!(Network::sorting(SIDE), taps);
                    taps
                });
                let mut shared = [Vector::splat(simd, T::Lane::ZERO); 20];
                shared[..2 * SIDE].copy_from_slice(&merged::<S, T, SIDE>(sorted(1), sorted(2))[..2 * SIDE]);
                if const { SIDE == 5 } {
                    shared[10..].copy_from_slice(&merged::<S, T, SIDE>(sorted(3), sorted(4)));
                    apply!(Network::merging(10), shared);
                }
                let medians = [median::<S, T, SIDE>(&shared, sorted(0)), median::<S, T, SIDE>(&shared, sorted(SIDE))];
                for (median, result) in medians.into_iter().zip(results) {
                    // SAFETY: the vector is within a row of `out`.
                    unsafe { median.store(result.add(first).cast()) };
                }
            }
            if nans.any() {
                return false;
            }
        }
    }
    true
}

#[inline(always)]
fn merged<S: Simd, T: Sample, const SIDE: usize>(
    a: [Samples<S, T>; SIDE],
    b: [Samples<S, T>; SIDE],
) -> [Samples<S, T>; 10] {
    let mut wires = [a[0]; 10];
    wires[..SIDE].copy_from_slice(&a);
    wires[SIDE..2 * SIDE].copy_from_slice(&b);
    apply!(Network::merging(SIDE), wires);
    wires
}

/// Of all ways to take the lesser half of the values from two sorted lists, the right one has the least maximum.
#[inline(always)]
fn median<S: Simd, T: Sample, const SIDE: usize>(
    shared: &[Samples<S, T>; 20],
    own: [Samples<S, T>; SIDE],
) -> Samples<S, T> {
    let (middle, mut least) = (SIDE * SIDE / 2, shared[SIDE * SIDE / 2]);
    for (taken, last) in own.into_iter().enumerate() {
        least = T::ordered(least, T::ordered(shared[middle - 1 - taken], last)[1])[0];
    }
    least
}
