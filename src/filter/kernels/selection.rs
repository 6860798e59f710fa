//! Which of a window's sorted values give its median.
//!
//! Where a shrinking window overhangs the input, its tile has the greatest value of the type. Those pads sort last, and
//! so do NaNs, so the values that count are simply the first few.

use std::ops::Range;

use super::Sample;

#[derive(Clone)]
pub struct Selection {
    /// Along the depth, the height and the width.
    pub window: [usize; 3],
    /// The part of the tile's input that is not such a pad.
    pub real: [Range<usize>; 3],
    pub skips_nan: bool,
    pub min_count: usize,
    pub halves_away: bool,
}

impl Selection {
    #[inline(always)]
    pub fn taps(&self) -> usize {
        self.window.iter().product()
    }

    /// Of the window of one `output`, along one axis.
    #[inline(always)]
    pub fn real_taps(&self, axis: usize, output: usize) -> usize {
        (output + self.window[axis]).min(self.real[axis].end) - output.max(self.real[axis].start)
    }

    /// Whether no window overhangs, for outputs of these sizes.
    pub fn is_whole(&self, sizes: [usize; 5]) -> bool {
        (0..3).all(|axis| self.real[axis] == (0..sizes[axis + 1] + self.window[axis] - 1))
    }

    /// The ranks of the middle values of a window with so many `real` taps and `nans`, unless its median is NaN.
    #[inline(always)]
    pub fn ranks(&self, real: usize, nans: usize) -> Option<[usize; 2]> {
        let count = real - nans;
        (count >= self.min_count && (nans == 0 || self.skips_nan)).then(inlined!(|| [(count - 1) / 2, count / 2]))
    }

    #[inline(always)]
    pub fn median<T: Sample>(&self, middle: Option<[T; 2]>) -> T {
        middle.map_or(T::from_f64(f64::NAN), inlined!(|[low, high]| low.mean(high, self.halves_away)))
    }
}
