//! The steps of a forward pooling that skips NaN.
//!
//! Each NaN is replaced by a value that changes no result. A second pooling counts the numbers of each window.

use super::builder::Builder;
use super::passes::Job;
use super::{Buffer, Fallback, Region, Role};
use crate::element::Dtype;
use crate::pool::kernels::{self, Kernel, Settings};
use crate::pool::shape::Divisor;
use crate::reduce::{Extremum, Nan, Reduction};

impl Builder<'_> {
    pub(super) fn extreme_of_numbers(&mut self, extremum: Extremum, output: Buffer, input: Buffer) {
        let (source, fill) = (self.readable(input, self.counting_lanes(input.dtype)), extremum.of_nothing());
        let (terms, results) = (self.mapped(&kernels::REPLACE_NAN, fill, source), self.writable(output, source.dtype));
        let job = |nan| Job::new(Reduction::Extreme(extremum, nan), results, terms);
        (self.fallback, self.role) = (Fallback { exception: None, replaces_attempt: true }, Role::Attempt);
        self.reduce(job(if self.isa.max_signals_nan() { Nan::RaisesInvalid } else { Nan::Wins }));
        let needs_counts = self.request.geometry.min_count > 1;
        if !needs_counts {
            self.step(&kernels::RETRY_FILL, Settings { fill, ..Settings::default() }, &[], &[results]);
        }
        self.role = Role::Retry;
        self.reduce(job(Nan::Wins));
        self.role = if needs_counts { Role::Always } else { Role::Retry };
        let counts = self.counts(source);
        self.apply_counts(results, counts, Divisor::Fixed(1));
        self.role = Role::Always;
        self.fill_empty_windows(results, fill);
        self.write_back(output, results);
    }

    /// As [`Self::winners`], in scratch. A window of only NaN gives NaN, and any index.
    pub(super) fn winners_of_numbers(
        &mut self,
        extremum: Extremum,
        input: Buffer,
        index_steps: [i64; 3],
        greatest: usize,
    ) -> (Buffer, Buffer) {
        let (source, fill) = (self.readable(input, input.dtype.widened_half()), extremum.of_nothing());
        let terms = self.mapped(&kernels::REPLACE_NAN, fill, source);
        let (values, indices) = self.winners(extremum, terms, None, None, index_steps, greatest);
        let marks = self.mapped(&kernels::MARK_NUMBERS, 0.0, source);
        let (has_number, first_numbers) = self.winners(Extremum::Max, marks, None, None, index_steps, greatest);
        let settings = Settings { fill, ..Settings::default() };
        self.step(&kernels::PREFER_NUMBERS, settings, &[indices], &[values, first_numbers]);
        self.apply_counts(values, has_number, Divisor::Fixed(1));
        (values, indices)
    }

    pub(super) fn average_of_numbers(&mut self, output: Buffer, input: Buffer) {
        let (lanes, divisor) = (self.counting_lanes(input.dtype), self.space.divisor);
        let source = if lanes.is_complex() { self.copied(input, lanes) } else { self.readable(input, lanes) };
        if lanes.is_complex() {
            self.step(&kernels::SPREAD_NAN, Settings::default(), &[source], &[]);
        }
        let counts = self.counts(source.as_reals());
        if self.space.forward.iter().any(|axis| axis.last_padded_count.is_some()) {
            self.step(&kernels::COUNT_PADS, Settings::default(), &[counts], &[]);
        }
        let (terms, means) = (self.mapped(&kernels::REPLACE_NAN, 0.0, source.as_reals()), self.writable(output, lanes));
        let parts = means.as_reals();
        let divide = |builder: &mut Self, means: Buffer, terms: Buffer| {
            let fixed = if divisor == Divisor::Count { Divisor::Fixed(1) } else { divisor };
            builder.reduce(Job { divisor: fixed, ..Job::new(Reduction::Sum, means, terms) });
            builder.apply_counts(means, counts, divisor);
        };
        self.without_overflow(parts, terms, |builder| divide(builder, parts, terms), divide);
        self.role = Role::Always;
        self.fill_empty_windows(means, 0.0);
        self.write_back(output, means);
    }

    /// A type that holds every value of `dtype`, and every count.
    fn counting_lanes(&self, dtype: Dtype) -> Dtype {
        match dtype {
            _ if self.space.most_taps() < 1 << f32::MANTISSA_DIGITS => dtype.widened_half(),
            Dtype::Complex32 | Dtype::Complex64 => Dtype::Complex64,
            _ => Dtype::Float64,
        }
    }

    /// New scratch with a result of `kernel` for each element of `source`.
    fn mapped(&mut self, kernel: &'static Kernel, fill: f64, source: Buffer) -> Buffer {
        let results = self.scratch(source.dtype, source);
        self.step(kernel, Settings { fill, ..Settings::default() }, &[results], &[source]);
        results
    }

    /// Of the numbers in each window.
    fn counts(&mut self, source: Buffer) -> Buffer {
        let marks = self.mapped(&kernels::MARK_NUMBERS, 0.0, source);
        let counts = self.scratch(marks.dtype, Buffer { regions: [Region::Outputs; 3], ..marks });
        self.reduce(Job::new(Reduction::Sum, counts, marks));
        counts
    }

    fn apply_counts(&mut self, results: Buffer, counts: Buffer, divisor: Divisor) {
        let settings = Settings { divisor, min_count: self.request.geometry.min_count, ..Settings::default() };
        self.step(&kernels::APPLY_COUNTS, settings, &[results], &[counts]);
    }
}
