//! Whether strided views share memory.
//!
//! Each question becomes: can multiples of some strides, each taken a bounded number of times, sum to a value in a
//! range? That is a knapsack problem, but with the strides of real views the search has a few candidates an axis.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::MAX_AXES;

/// A stride, and the most times that it may be taken.
#[derive(Clone, Copy)]
struct Term {
    stride: i128,
    times: i128,
}

type Terms = SmallVec<[Term; 2 * MAX_AXES]>;

/// The steps that a search may take beyond one for each element. When they run out, the answer is "overlaps".
const SPARE_STEPS: usize = 1 << 16;

/// The memory under a view.
#[derive(Clone, Copy)]
pub struct Footprint<'a> {
    pub address: usize,
    pub element_size: usize,
    pub sizes: &'a [usize],
    pub strides: &'a [usize],
}

impl Footprint<'_> {
    /// Whether the two have a byte in common. Both have elements.
    pub fn overlaps(&self, other: &Footprint) -> bool {
        let mut all = terms(other.sizes, other.strides, other.element_size);
        // Counting the other's indices from its last element makes every term positive.
        let last = other.address as i128 + reach(&all) - self.address as i128;
        all.extend(terms(self.sizes, self.strides, self.element_size));
        super::sort_few(&mut all, |term| Reverse(term.stride));
        all.dedup_by(|later, kept| {
            let equal = later.stride == kept.stride;
            kept.times += if equal { later.times } else { 0 };
            equal
        });
        let count = |view: &Footprint| view.sizes.iter().product::<usize>();
        let mut steps = count(self).min(count(other)) + SPARE_STEPS;
        can_sum(&all, last - (self.element_size as i128 - 1), last + (other.element_size as i128 - 1), &mut steps)
    }
}

/// Whether two indices of a view name the same element. The view has elements.
pub fn overlaps_itself(sizes: &[usize], strides: &[usize]) -> bool {
    let axes = || sizes.iter().zip(strides).enumerate().filter(|(_, (size, _))| **size > 1);
    let clears_the_finer_axes = |axis, stride| {
        let finer = axes().filter(|&(other, (_, &step))| other != axis && step <= stride);
        stride > finer.map(|(_, (size, step))| (size - 1) * step).sum()
    };
    if axes().all(|(axis, (_, &stride))| clears_the_finer_axes(axis, stride)) {
        return false;
    }
    let mut all = terms(sizes, strides, 1);
    let count: usize = sizes.iter().product();
    if axes().any(|(_, (_, &stride))| stride == 0) || count as i128 > reach(&all) + 1 {
        return true;
    }
    super::sort_few(&mut all, |term| Reverse(term.stride));
    let mut steps = count + SPARE_STEPS;
    // The first axis on which two indices differ steps forward at least once, and the finer ones go either way.
    (0..all.len()).any(|first| {
        let Term { stride, times } = all[first];
        let finer = &all[first + 1..];
        let mut shifted = Terms::from_elem(Term { stride, times: times - 1 }, 1);
        shifted.extend(finer.iter().map(|term| Term { times: 2 * term.times, ..*term }));
        let target = reach(finer) - stride;
        can_sum(&shifted, target, target, &mut steps)
    })
}

fn terms(sizes: &[usize], strides: &[usize], scale: usize) -> Terms {
    let moving = sizes.iter().zip(strides).filter(|&(&size, &stride)| size > 1 && stride > 0);
    moving.map(|(&size, &stride)| Term { stride: stride as i128 * scale as i128, times: size as i128 - 1 }).collect()
}

fn reach(terms: &[Term]) -> i128 {
    terms.iter().map(|term| term.stride * term.times).sum()
}

/// Whether the terms, widest first, can sum to something in `low..=high`.
fn can_sum(terms: &[Term], low: i128, high: i128, steps: &mut usize) -> bool {
    let Some((first, rest)) = terms.split_first() else {
        return (low..=high).contains(&0);
    };
    let unit = terms.iter().fold(0, |unit, term| gcd(unit, term.stride));
    if high < 0 || high / unit * unit < low {
        return false;
    }
    let fewest = ((low - reach(rest)).max(0) + first.stride - 1) / first.stride;
    (fewest..=first.times.min(high / first.stride)).any(|times| {
        *steps = steps.saturating_sub(1);
        *steps == 0 || can_sum(rest, low - times * first.stride, high - times * first.stride, steps)
    })
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
