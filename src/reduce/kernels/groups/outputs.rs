//! The numbers that a group keeps for each output, and the arithmetic on them between passes. That is written for one
//! output, in float64 whatever the lanes, and the compiler vectorises it.

use super::totals::Totals;
use super::{Group, Parameter};
use crate::element::Dtype;
use crate::math::{self, Function};
use crate::reduce::axes::plan::{MOST_OUTPUTS, OUT};
use crate::simd::vectorised;

#[derive(Clone, Copy, Default)]
pub struct Output {
    /// What the last fold gave.
    pub total: f64,
    pub second: f64,
    /// What those two lost to rounding, if they are sums in lanes of 64 bits. Only those of integers leave it here.
    pub lost: [f64; 2],
    /// The rest are for the caller.
    pub count: f64,
    pub centre: f64,
    pub scale: f64,
    pub result: f64,
}

/// An array for each field of an [`Output`]. The slack keeps them in different sets of the cache.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Outputs([[f64; MOST_OUTPUTS + 24]; 8]);

// SAFETY: it is an array of plain numbers.
unsafe impl bytemuck::Zeroable for Outputs {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Outputs {}

impl Outputs {
    /// Changes the first `count`. The compiler drops the loads and stores of the fields that `body` leaves alone.
    #[inline(always)]
    fn each(&mut self, count: usize, mut body: impl FnMut(&mut Output)) {
        let [total, second, lost, second_lost, counts, centre, scale, result] = &mut self.0;
        for at in 0..count.min(MOST_OUTPUTS) {
            let mut output = Output {
                total: total[at],
                second: second[at],
                lost: [lost[at], second_lost[at]],
                count: counts[at],
                centre: centre[at],
                scale: scale[at],
                result: result[at],
            };
            body(&mut output);
            (total[at], second[at], counts[at]) = (output.total, output.second, output.count);
            (centre[at], scale[at], result[at]) = (output.centre, output.scale, output.result);
        }
    }

    pub fn totals(&mut self, count: usize) -> Totals<'_> {
        let [total, second, lost, second_lost, ..] = &mut self.0;
        Totals {
            values: [&mut total[..count], &mut second[..count]],
            lost: [&mut lost[..count], &mut second_lost[..count]],
        }
    }
}

impl Group<'_, '_> {
    /// Changes each output, and says whether `body` gave true for any. It should be an `inlined!` `move` closure.
    #[inline(always)]
    pub fn any(&mut self, body: impl Fn(&mut Output) -> bool) -> bool {
        let (count, outputs) = (self.count(), &mut *self.state.outputs);
        vectorised(
            self.job.plan.isa,
            inlined!(move || {
                let mut found = 0;
                outputs.each(count, inlined!(|output| found |= u64::from(body(output))));
                found != 0
            }),
        )
    }

    /// As [`Self::any`].
    #[inline(always)]
    pub fn update(&mut self, body: impl Fn(&mut Output)) {
        self.any(inlined!(move |output| {
            body(output);
            false
        }));
    }

    /// As [`Self::update`], for work that is rare or gains nothing from vectors.
    #[inline(never)]
    pub fn update_one_by_one(&mut self, body: &dyn Fn(&mut Output)) {
        self.state.outputs.each(self.kept.count, body);
    }

    /// Replaces each total with a function of it and `y`.
    pub fn apply(&mut self, function: Function, y: f64) {
        math::apply_to_slice(self.job.plan.isa, function, &mut self.state.outputs.0[0][..self.kept.count], None, y);
    }

    /// Sets a parameter to a field of each output, rounded to the lanes.
    #[inline(never)]
    pub fn set(&mut self, parameter: Parameter, field: Field) {
        let (values, lanes) = (&self.state.outputs.0[field as usize][..self.kept.count], self.job.lanes);
        let to = &mut self.state.parameters[parameter.offset(self.job)..];
        if lanes == Dtype::Float32 {
            let pairs = bytemuck::cast_slice_mut::<_, f32>(to).iter_mut().zip(values);
            vectorised(
                self.job.plan.isa,
                inlined!(move || for (to, &value) in pairs {
                    *to = value as f32;
                }),
            );
        } else {
            bytemuck::cast_slice_mut(to)[..values.len()].copy_from_slice(values);
        }
    }

    /// Gives a parameter one value for all outputs.
    #[inline(never)]
    pub fn fill(&mut self, parameter: Parameter, value: f64) {
        let (count, to) = (self.kept.count, &mut self.state.parameters[parameter.offset(self.job)..]);
        if self.job.lanes == Dtype::Float32 {
            bytemuck::cast_slice_mut(to)[..count].fill(value as f32);
        } else {
            bytemuck::cast_slice_mut(to)[..count].fill(value);
        }
    }

    /// Writes each output's `result`, which has the bits of a float64 or an int64, converted to the dtype of `out`.
    pub fn write_results(&mut self, dtype: Dtype) {
        let results = &self.state.outputs.0[Field::Result as usize][..self.kept.count];
        self.job.write(OUT, self.kept, bytemuck::cast_slice(results), dtype);
    }
}

/// Of an [`Output`].
#[derive(Clone, Copy)]
pub enum Field {
    Total = 0,
    Centre = 5,
    Scale = 6,
    Result = 7,
}
