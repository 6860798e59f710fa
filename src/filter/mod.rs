//! Filters: a window slides over up to three axes of a tensor, one step at a time.
//!
//! This file has the checks of a call. `tiles` cuts the output up, and each tile goes to a [`Method`]: `pooled` for what
//! pooling's plans compute, `median`, or `variance`. Only a tile whose windows reach a border is copied, with that border.

mod border;
#[expect(unsafe_code, reason = "loops over raw memory")]
mod kernels;
mod median;
pub mod pad;
mod pooled;
#[cfg(test)]
mod tests;
mod tile;
mod tiles;
mod variance;

pub use border::Border;
use tile::Method;

use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::{MAX_AXES, PerAxis, Sizes};
use crate::parallel::Execution;
use crate::reduce::Extremum;
use crate::reduce::axes::{check_floating, check_real};
use crate::tensor::{View, ViewMut};

/// With its borders, an input may have this many elements, or this many times its own. So time follows the data.
const MOST_EXTENDED: f64 = (1 << 21) as f64;
const MOST_GROWTH: f64 = 64.0;
/// A median numbers the elements of a tile in 32 bits.
const MOST_MEDIAN_TAPS: usize = 1 << 28;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    Extreme(Extremum),
    Sum,
    Mean,
    Variance,
    Deviation,
    Median,
}

/// What a caller asks for. Its numbers are not checked yet.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub size: [i64; MAX_AXES],
    pub border: Border,
    pub fill: f64,
    pub min_count: i64,
    pub is_trailing: bool,
    pub skips_nan: bool,
    pub is_unbiased: bool,
    pub rounds_half_away: bool,
}

/// How far a window reaches on each side of its own element, along one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Reach {
    before: usize,
    after: usize,
}

impl Reach {
    fn taps(self) -> usize {
        self.before + 1 + self.after
    }
}

/// A filter that is checked against the dtype and the sizes of its input.
#[derive(Clone, Debug)]
pub struct Filter {
    statistic: Statistic,
    reaches: PerAxis<Reach>,
    border: Border,
    fill: f64,
    /// At least 1.
    min_count: usize,
    skips_nan: bool,
    is_unbiased: bool,
    rounds_half_away: bool,
}

impl Filter {
    pub fn new(statistic: Statistic, options: &Options, dtype: Dtype, sizes: &[usize]) -> Result<Filter> {
        let &Options { border, fill, min_count, skips_nan, is_unbiased, rounds_half_away, .. } = options;
        match statistic {
            Statistic::Variance | Statistic::Deviation => check_floating(dtype)?,
            _ => check_real(dtype)?,
        }
        if min_count < 0 {
            refuse!(Argument, "filter min_count is {min_count}, but must not be negative");
        }
        if min_count > 1 && dtype.is_integer() {
            refuse!(Dtype, "filter min_count is {min_count}, but x is {dtype}, which has no NaN to give");
        }
        let (min_count, skips_nan) = (min_count.max(1) as usize, skips_nan && !dtype.is_integer());
        let reaches = checked_reaches(options, sizes)?;
        let mut filter =
            Filter { statistic, reaches, border, fill, min_count, skips_nan, is_unbiased, rounds_half_away };
        if !sizes.contains(&0) {
            filter.simplify(sizes);
            filter.check_limits(&options.size[..sizes.len()], sizes)?;
        }
        Ok(filter)
    }

    /// Shortens the windows and drops the border, wherever that changes no result.
    fn simplify(&mut self, sizes: &[usize]) {
        let ignores_repeats = matches!(self.statistic, Statistic::Extreme(_)) && self.min_count == 1;
        let only_repeats = match self.border {
            Border::Nearest => true,
            Border::Reflect | Border::Mirror => self.reaches.iter().all(|reach| reach.before == reach.after),
            _ => false,
        };
        if ignores_repeats && only_repeats {
            self.border = Border::Shrink;
        }
        for (reach, &size) in self.reaches.iter_mut().zip(sizes) {
            let most = match self.border {
                Border::Shrink => size - 1,
                // Any border repeats itself within twice the axis.
                _ if ignores_repeats => {
                    if reach.after == 0 {
                        2 * size
                    } else {
                        size
                    }
                }
                _ => usize::MAX,
            };
            *reach = Reach { before: reach.before.min(most), after: reach.after.min(most) };
        }
    }

    fn check_limits(&self, asked: &[i64], sizes: &[usize]) -> Result<()> {
        let axes = self.reaches.iter().zip(sizes);
        let extended: f64 = axes.map(|(reach, &size)| size as f64 + (reach.taps() - 1) as f64).product();
        if extended > MOST_EXTENDED.max(MOST_GROWTH * sizes.iter().product::<usize>() as f64) {
            refuse!(
                Range,
                "filter size {} extends x, which is {}, to {extended:.0} elements, but the limit is {MOST_EXTENDED}, \
                 or {MOST_GROWTH} times x's own",
                Sizes(asked),
                Sizes(sizes)
            );
        }
        if self.statistic == Statistic::Median && self.taps() > MOST_MEDIAN_TAPS {
            refuse!(Range, "filter size is {}, but a median's window may hold {MOST_MEDIAN_TAPS} values", Sizes(asked));
        }
        Ok(())
    }

    /// Of a whole window. It saturates.
    fn taps(&self) -> usize {
        self.reaches.iter().fold(1, |taps, reach| taps.saturating_mul(reach.taps()))
    }

    /// Both have the dtype and the sizes that the filter was checked against. If it fails, it has written nothing.
    pub fn run(&self, execution: Execution, out: ViewMut, x: View) -> Result<()> {
        if x.count() == 0 {
            return Ok(());
        }
        let method: &dyn Method = match self.statistic {
            Statistic::Median => &median::Median::new(self, x.dtype()),
            Statistic::Variance | Statistic::Deviation => &variance::Variance(self),
            _ => &pooled::Pooled(self),
        };
        tiles::run(execution, self, method, out, x)
    }
}

fn checked_reaches(options: &Options, sizes: &[usize]) -> Result<PerAxis<Reach>> {
    let (mut reaches, mut taps, mut windowed) = (PerAxis::new(), 1_i64, 0);
    for (axis, &size) in options.size.iter().enumerate() {
        if size < 0 {
            refuse!(Argument, "filter size[{axis}] is {size}, but must not be negative");
        }
        let Some(&length) = sizes.get(axis) else {
            if size > 1 {
                refuse!(Shape, "filter size[{axis}] is {size}, but x, which is {}, has no such axis", Sizes(sizes));
            }
            continue;
        };
        windowed += usize::from(size > 1);
        if windowed > 3 {
            refuse!(Argument, "filter size[{axis}] is {size}, but at most three sizes may be above 1");
        }
        let size = size.max(1);
        let Some(product) = taps.checked_mul(size).filter(|_| size.checked_add(length as i64).is_some()) else {
            refuse!(Overflow, "filter size[{axis}] is {size}, with which the window overflows int64");
        };
        let before = if options.is_trailing { size - 1 } else { size / 2 };
        reaches.push(Reach { before: before as usize, after: (size - 1 - before) as usize });
        taps = product;
    }
    Ok(reaches)
}
