//! Medians of large two-dimensional windows of bytes, in a time that does not depend on the window.
//!
//! This is Perreault and Hébert's method. Each column of the window's height has a histogram, and a window's is the sum of
//! its columns'. A histogram has 16 coarse bins, each with 16 fine ones that are summed only when a median falls there.
//! Here the counts are cumulative, so one comparison of vectors finds a bin.

use super::{Rows, RowsMut, Selection};
use crate::simd::{self, Isa, Simd, Vector, rolled};

const BINS: usize = 16;

/// How many values lie in each bin or below it, as uint16s.
type Counts = [i16; BINS];

/// The counts of a single value.
static SINGLE: [Counts; BINS] = {
    let (mut counts, mut at) = ([[0; BINS]; BINS], 0);
    while at < BINS * BINS {
        counts[at / BINS][at % BINS] = (at % BINS >= at / BINS) as i16;
        at += 1;
    }
    counts
};

/// Of the workspace for an input so wide.
pub fn histogram_bytes(columns: usize) -> usize {
    (BINS + 1) * pitch(columns) * size_of::<Counts>()
}

/// The bins of a column must not compete for a few sets of the cache.
fn pitch(columns: usize) -> usize {
    columns.next_multiple_of(4) + 2
}

/// Counts in one register, or in two.
#[derive(Clone, Copy)]
struct Histogram<S: Simd>([Vector<S, i16>; 2]);

impl<S: Simd> Histogram<S> {
    const LANES: usize = Vector::<S, i16>::LANES;

    #[inline(always)]
    fn of(simd: S, counts: &Counts) -> Self {
        Histogram([Vector::from_slice(simd, counts), Vector::from_slice(simd, &counts[BINS - Self::LANES..])])
    }

    #[inline(always)]
    fn write(self, counts: &mut Counts) {
        self.0[0].to_slice(counts);
        if Self::LANES < BINS {
            self.0[1].to_slice(&mut counts[Self::LANES..]);
        }
    }

    #[inline(always)]
    fn moved(self, added: &Counts, removed: &Counts) -> Self {
        let (added, removed) = (Self::of(self.0[0].simd, added).0, Self::of(self.0[0].simd, removed).0);
        Histogram([self.0[0] + (added[0] - removed[0]), self.0[1] + (added[1] - removed[1])])
    }

    /// The bin of the value with this `rank`. `counts` is a copy of the histogram.
    #[inline(always)]
    fn bin_of(self, counts: &Counts, rank: u16) -> usize {
        // Each odd bin is the upper half of a 32-bit lane.
        let (sign, limit) = (Vector::splat(self.0[0].simd, i32::MIN), (u32::from(rank) << 16 | 0xffff) as i32);
        let above = named_inlined!(|part: usize| (Vector::splat(sign.simd, limit) ^ sign)
            .less(self.0[part].cast() ^ sign)
            .bits());
        let pairs = if Self::LANES < BINS { above(0) | above(1) << (Self::LANES / 2) } else { above(0) };
        let even = 2 * pairs.trailing_zeros() as usize % BINS;
        even + usize::from(counts[even] as u16 <= rank)
    }
}

const NONE: &Counts = &[0; BINS];

/// The windows have a depth of 1 and fewer than 65,536 taps, and `x` has all that they reach.
pub fn medians_by_histogram(isa: Isa, selection: &Selection, out: &mut RowsMut<u8>, x: Rows<u8>, workspace: &mut [u8]) {
    struct Call<'a, 'b>(&'a Selection, &'a mut RowsMut<'b, u8>, Rows<'a, u8>, &'a mut [u8]);

    impl simd::Kernel for Call<'_, '_> {
        type Output = ();

        fn run<S: Simd>(self, simd: S) {
            if const { S::BYTES <= size_of::<Counts>() } {
                run(simd, self.0, self.1, self.2, self.3)
            } else {
                unreachable!("the vectors are narrowed")
            }
        }
    }

    isa.at_most(size_of::<Counts>()).select(Call(selection, out, x, workspace))
}

fn run<S: Simd>(simd: S, selection: &Selection, out: &mut RowsMut<u8>, x: Rows<u8>, workspace: &mut [u8]) {
    let ([planes, depth, height, width, channels], [_, window_height, window_width]) = (out.sizes(), selection.window);
    let (columns, pitch) = (width + window_width - 1, pitch(width + window_width - 1));
    let histograms: &mut [Counts] = bytemuck::cast_slice_mut(&mut workspace[..histogram_bytes(columns)]);
    for image in 0..planes * depth * channels {
        let (slice, channel) = (image / channels, image % channels);
        let at = |y: usize| [slice / depth, slice % depth, y];
        histograms.fill([0; BINS]);
        for y in 0..height + window_height - 1 {
            let (coarse, fine) = histograms.split_at_mut(pitch);
            let (coarse, added) = (&mut coarse[..columns], &x.row(at(y))[channel..]);
            let removed = y.checked_sub(window_height).map(|y| &x.row(at(y))[channel..]);
            simd.enter(inlined!(|| move_columns(simd, (&mut *coarse, &mut *fine), added, removed, channels)));
            if let Some(y) = (y + 1).checked_sub(window_height) {
                let results = &mut out.row(at(y))[channel..];
                simd.enter(inlined!(|| select(simd, (selection.clone(), y), (coarse, fine), results, channels)));
            }
        }
    }
}

#[inline(always)]
fn move_columns<S: Simd>(
    simd: S,
    (coarse, fine): (&mut [Counts], &mut [Counts]),
    added: &[u8],
    removed: Option<&[u8]>,
    step: usize,
) {
    let pitch = fine.len() / BINS;
    let update = named_inlined!(|counts: &mut Counts, added, removed| Histogram::of(simd, counts)
        .moved(added, removed)
        .write(counts));
    for (column, coarse) in coarse.iter_mut().enumerate() {
        let new = usize::from(added[column * step]);
        update(&mut fine[new / BINS * pitch + column], &SINGLE[new % BINS], NONE);
        let Some(removed) = removed else {
            update(coarse, &SINGLE[new / BINS], NONE);
            continue;
        };
        let old = usize::from(removed[column * step]);
        update(&mut fine[old / BINS * pitch + column], NONE, &SINGLE[old % BINS]);
        update(coarse, &SINGLE[new / BINS], &SINGLE[old / BINS]);
    }
}

/// The medians of the row `y`.
#[inline(always)]
fn select<S: Simd>(
    simd: S,
    (selection, y): (Selection, usize),
    (coarse, fine): (&[Counts], &[Counts]),
    results: &mut [u8],
    step: usize,
) {
    let (window, rows, pitch) = (selection.window[2], selection.real_taps(1, y), fine.len() / BINS);
    let sum = named_inlined!(|columns: &[Counts]| {
        rolled(columns.len()).fold(Histogram::of(simd, NONE), inlined!(|sum, column| sum.moved(&columns[column], NONE)))
    });
    // The window's counts in each coarse bin, and the end of the window that they are for.
    let (mut fine_sums, mut ends) = ([*NONE; BINS], [0; BINS]);
    let (mut sums, mut leaving, mut counts) = (sum(&coarse[..window - 1]), NONE, *NONE);
    for (x, (first, last)) in coarse.iter().zip(&coarse[window - 1..]).enumerate() {
        (sums, leaving) = (sums.moved(last, leaving), first);
        sums.write(&mut counts);
        let mut value_of = named_inlined!(|rank: u16| {
            let (bin, end) = (sums.bin_of(&counts, rank), x + window);
            let (columns, mut earlier) = (&fine[bin * pitch..][..end], std::mem::replace(&mut ends[bin], end));
            let mut within = Histogram::of(simd, &fine_sums[bin]);
            if 2 * (end - earlier) > window {
                (within, earlier) = (sum(&columns[x..]), end);
            }
            for column in earlier..end {
                within = within.moved(&columns[column], &columns[column - window]);
            }
            within.write(&mut fine_sums[bin]);
            let below = if bin > 0 { counts[bin - 1] as u16 } else { 0 };
            (bin * BINS + within.bin_of(&fine_sums[bin], rank - below)) as u8
        });
        let count = (rows * selection.real_taps(2, x)) as u16;
        let high = value_of(count / 2);
        results[x * step] = if count % 2 == 1 { high } else { selection.median(Some([value_of(count / 2 - 1), high])) };
    }
}
