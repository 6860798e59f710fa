//! The steps of Lp pooling, and of its gradient.
//!
//! With `S` a window's sum of powers, the norm is `S^(1/p)`. The gradient of `x` is `sign(x) |x|^(p-1)` times the sum
//! of the weights `g S^(1/p-1)` of the windows that hold it. A tile whose powers are too large or too small for that is
//! done again with [`Reduction::ScaledSum`], in which each number has an exponent of its own.

use super::builder::Builder;
use super::passes::{Indexed, Job};
use super::space::{Space, volume};
use super::tiling::Tiled;
use super::{Buffer, Operation, Plan, Region, Role, forward};
use crate::element::Dtype::{self, Float32, Float64, Int64};
use crate::pool::kernels::{self, Settings};
use crate::reduce::{Extremum, Nan, Reduction};

/// A tile of a gradient holds all the inputs of each window that reaches it. From so many taps on, it is given their
/// norms instead, by a forward pass.
const HUGE_WINDOW: usize = 1 << 15;
/// A power of a norm has this many times its error, which float64 can spare.
const LARGEST_P_FROM_NORMS: f64 = 16.0;

pub fn backward(plan: &mut Plan, mut space: Space, p: f64) {
    let [inputs, outputs] = [Region::Inputs, Region::Outputs].map(|side| volume(space.sizes(side)));
    let has_norms = space.most_taps() >= HUGE_WINDOW
        && outputs <= inputs / 2
        && p != 1.0
        && p <= LARGEST_P_FROM_NORMS
        && !plan.request.is_general;
    if has_norms {
        space.add_shared(Float64, Region::Outputs, &mut plan.shared_bytes);
        forward::plan(plan, Operation::Lp(p), space.clone(), [3, 2]);
    }
    let mut builder = Builder::new(&plan.request, space, Tiled::Inputs);
    let (target, gradient, own_input) = (builder.operand(0), builder.operand(1), builder.operand(2));
    // A window's sum of powers is also that of its norm alone.
    let input = if has_norms { builder.operand(3) } else { builder.reads(2) };
    let settings = Settings { p, ..Settings::default() };
    if p.is_finite() {
        builder.role = if p == 1.0 { Role::Always } else { Role::Attempt };
        let sums = (p != 1.0).then(|| builder.sums_of_powers(settings, Float64, gradient, input));
        let weights = builder.copied(gradient, Float64);
        if let Some(sums) = sums {
            builder.step(&kernels::WEIGHTS, settings, &[weights], &[sums]);
        }
        let totals = builder.scratch(Float64, target);
        builder.reduce(Job::new(Reduction::Sum, totals, weights));
        let values = builder.copied(own_input, Float64);
        if has_norms && target.dtype == Float64 {
            // Only for its verdict: a power that underflows could still have a slope that float64 holds.
            let powers = builder.scratch(Float64, own_input);
            builder.step(&kernels::POWERS, settings, &[powers], &[values]);
        }
        builder.step(&kernels::SLOPES, settings, &[totals], &[values]);
        builder.write_back(target, totals);
        builder.role = Role::Retry;
    }
    if p != 1.0 {
        let weights = builder.scaled_sums_of_powers(settings, gradient, input);
        let gradient = builder.copied(gradient, Float64);
        builder.step(&kernels::SCALED_WEIGHTS, settings, &weights, &[gradient]);
        let [totals, scales] = builder.scaled_sums(target, weights);
        let values = builder.copied(own_input, Float64);
        builder.step(&kernels::SCALED_SLOPES, settings, &[totals], &[scales, values]);
        builder.write_back(target, totals);
    }
    plan.stages.push(builder.finish());
}

impl Builder<'_> {
    pub(super) fn norm(&mut self, p: f64, output: Buffer, input: Buffer) {
        let settings = Settings { p, ..Settings::default() };
        let plainly = |builder: &mut Self, lane: Dtype| {
            let (sums, norms) = (builder.sums_of_powers(settings, lane, output, input), builder.writable(output, lane));
            builder.step(&kernels::ROOTS, settings, &[norms], &[sums]);
            builder.write_back(output, norms);
        };
        let is_for_gradient = matches!(self.request.operation, Operation::LpBackward(_));
        let narrowest = if is_for_gradient { Float64 } else { input.dtype.widened_half() };
        if p == 1.0 || p.is_infinite() {
            return plainly(self, narrowest);
        }
        // Float64 holds the square of any float32.
        let is_square = p == 2.0 && narrowest == Float32;
        self.role = Role::Attempt;
        plainly(self, if is_square { Float32 } else { Float64 });
        self.role = Role::Retry;
        if is_square {
            return plainly(self, Float64);
        }
        let (sums, norms) = (self.scaled_sums_of_powers(settings, output, input), self.scratch(Float64, output));
        self.step(&kernels::SCALED_ROOTS, settings, &[norms], &sums);
        self.write_back(output, norms);
    }

    /// In new scratch like `model`. An infinite `p` takes the largest magnitude instead.
    fn sums_of_powers(&mut self, settings: Settings, lane: Dtype, model: Buffer, input: Buffer) -> Buffer {
        let (values, powers, sums) = (self.readable(input, lane), self.scratch(lane, input), self.scratch(lane, model));
        self.step(&kernels::POWERS, settings, &[powers], &[values]);
        // The bits of magnitudes order as integers do, with NaN on top.
        let bits = |buffer: Buffer| Buffer { dtype: lane.index_type(), ..buffer };
        self.reduce(match settings.p.is_finite() {
            true => Job::new(Reduction::Sum, sums, powers),
            false => Job::new(Reduction::Extreme(Extremum::Max, Nan::Wins), bits(sums), bits(powers)),
        });
        sums
    }

    fn scaled_sums_of_powers(&mut self, settings: Settings, model: Buffer, input: Buffer) -> [Buffer; 2] {
        let powers = [self.copied(input, Float64), self.scratch(Int64, input)];
        self.step(&kernels::SCALED_POWERS, settings, &powers, &[]);
        self.scaled_sums(model, powers)
    }

    fn scaled_sums(&mut self, model: Buffer, [terms, term_scales]: [Buffer; 2]) -> [Buffer; 2] {
        let [sums, scales] = [Float64, Int64].map(|dtype| self.scratch(dtype, model));
        let job = Job::new(Reduction::ScaledSum, sums, terms);
        self.reduce(Job { source: Indexed(terms, Some(term_scales)), target: Indexed(sums, Some(scales)), ..job });
        [sums, scales]
    }
}
