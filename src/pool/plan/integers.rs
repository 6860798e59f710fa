//! The steps of an average of integers.
//!
//! Those of 8 and 16 bits are summed in the narrowest integer lanes that hold the sum, and rounded on their way out. Any
//! other sum is a float64, or several.

use super::builder::Builder;
use super::passes::Job;
use super::{Buffer, Operation, Region};
use crate::element::Dtype::{self, Float64, Int16, Int32, Int64};
use crate::pool::kernels::{self, Settings};
use crate::pool::shape::Divisor;
use crate::reduce::{Bounds, LaneRounding, Quantization, Reduction, Rounding};

/// The terms of a sum in integer lanes, and what becomes of their mean.
#[derive(Clone, Copy)]
pub struct Integers {
    /// No term is greater, with the input's zero point or without.
    magnitude: f64,
    rounding: Rounding,
}

impl Builder<'_> {
    /// A float64 `output` gets plain sums, and a float64 `input` holds such sums.
    pub(super) fn integer_average(&mut self, output: Buffer, mut input: Buffer) {
        let quantization = match self.request.operation {
            Operation::QuantizedAverage(quantization) if output.dtype != Float64 => quantization,
            _ => Quantization::NONE,
        };
        let (dtype, divisor) = (input.dtype, self.space.divisor);
        let mut rounding = Rounding { quantization, halves_away: self.request.geometry.rounds_half_away };
        if dtype != Float64 && !dtype.sums_in_float64(self.space.most_taps()) {
            return self.average_by_digits(output, input, rounding);
        }
        // The kernels subtract the zero point from a mean, which is right only if that is over real taps.
        if quantization.input_zero != 0 && dtype != Float64 && !self.space.divides_by_real_taps() {
            input = self.copied(input, Int16);
            self.step(&kernels::CENTER, Settings { rounding, ..Settings::default() }, &[input], &[]);
            rounding.quantization.input_zero = 0;
        }
        if dtype.size() <= 2 {
            let ([least, greatest], zero) = (dtype.limits(), i64::from(quantization.input_zero));
            let magnitude = greatest.max(-least).max(greatest - zero).max(zero - least) as f64;
            let integers = Integers { magnitude, rounding };
            input = self.readable(input, input.dtype);
            let job = |target| Job { divisor, integers: Some(integers), ..Job::new(Reduction::Sum, target, input) };
            if output.dtype != Float64
                && self.integer_lanes(&job(output), integers, Int32, self.space.most_taps() as f64, true).is_some()
            {
                let means = self.writable(output, output.dtype);
                self.reduce(job(means));
                return self.write_back(output, means);
            }
            input = self.outer_sums(input, integers);
        }
        let (terms, means) = (self.readable(input, Float64), self.scratch(Float64, output));
        self.reduce(Job { divisor, ..Job::new(Reduction::Sum, means, terms) });
        if output.dtype != Float64 {
            self.step(&kernels::ROUND, Settings { rounding, ..Settings::default() }, &[means], &[]);
        }
        self.write_back(output, means);
    }

    /// Sums along as many outer axes as int32 allows, which leaves less to convert.
    fn outer_sums(&mut self, terms: Buffer, integers: Integers) -> Buffer {
        let (mut regions, mut sum) = (terms.regions, integers.magnitude);
        for (region, axis) in regions.iter_mut().zip(&self.space.axes) {
            if sum * axis.most_taps() as f64 > LaneRounding::most(Int32) {
                break;
            }
            (*region, sum) = (Region::Outputs, sum * axis.most_taps().max(1) as f64);
        }
        if sum == integers.magnitude {
            return terms;
        }
        let sums = self.scratch(Int32, Buffer { regions, ..terms });
        self.reduce(Job { integers: Some(integers), ..Job::new(Reduction::Sum, sums, terms) });
        sums
    }

    /// The lanes for a pass from `input`, whose results each stand for at most so many `taps`, and how it rounds them.
    pub(super) fn integer_lanes(
        &self,
        job: &Job,
        Integers { magnitude, rounding }: Integers,
        input: Dtype,
        taps: f64,
        is_last: bool,
    ) -> Option<(Dtype, LaneRounding)> {
        let (sum, output) = (magnitude * taps, job.target.0.dtype);
        let (divisor, mean) = match job.divisor {
            Divisor::Fixed(divisor) => (divisor as f64, sum / divisor as f64),
            Divisor::Count => (self.space.forward.iter().map(|axis| axis.most_counted() as f64).product(), magnitude),
        };
        let is_true_mean = mean <= magnitude && output == job.source.0.dtype;
        let bounds =
            Bounds { sum, divisor, is_constant: self.even_divisor(job.divisor) == Some(divisor), mean, is_true_mean };
        let fits = |lanes: &Dtype| lanes.size() >= input.size() && sum <= LaneRounding::most(*lanes);
        [Int16, Int32].into_iter().filter(fits).find_map(|lanes| match output {
            _ if !is_last => Some((lanes, LaneRounding::NONE)),
            Int32 => (lanes == Int32).then_some((lanes, LaneRounding::NONE)),
            _ => Some((lanes, LaneRounding::new(rounding, lanes, output, bounds)?)),
        })
    }

    /// For integers whose sums no float holds: each is split into digits, which are summed as channels.
    fn average_by_digits(&mut self, output: Buffer, input: Buffer, rounding: Rounding) {
        // Float64 is exact to 53 bits, so four digits serve up to 2^37 taps, a window of a terabyte.
        let parts = if self.space.most_taps() <= 1 << 21 { 2 } else { 4 };
        let integers = self.copied(input, Int64);
        let [digits, sums] = [input, output].map(|model| self.scratch(Float64, Buffer { parts, ..model }));
        self.step(&kernels::SPLIT_INTEGERS, Settings::default(), &[digits], &[integers]);
        self.reduce(Job::new(Reduction::Sum, sums, digits));
        let (means, divisor) = (self.scratch(Int64, output), self.space.divisor);
        self.step(&kernels::DIVIDE_INTEGERS, Settings { divisor, rounding, ..Settings::default() }, &[means], &[sums]);
        self.write_back(output, means);
    }
}
