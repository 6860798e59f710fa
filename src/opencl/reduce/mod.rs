//! Reductions along axes on a device: one kernel for each dtype and chain, run for each pass of a statistic.

use std::sync::Arc;

use super::driver::{Argument, Array, Device};
use super::pool::average_rule;
use super::preamble;
use crate::element::Dtype;
use crate::error::Result;
use crate::layout::{Layout, PerAxis, Sizes};
use crate::reduce::Extremum;
use crate::reduce::axes::{AxisReduction, Normalisation, Normaliser, Options, Statistic};
use crate::trace;
use crate::walk::{Axis, Walk};

/// What the kernel's own arguments take, with their alignment.
pub const ARGUMENT_BYTES: usize = 9 * 64;
/// A work-item takes at least so many terms.
const SMALL_PART: usize = 16;

/// The source that defines `ELEMENT` and `OPERANDS`, and the arguments for those.
pub type Elements<'a> = (String, Vec<Argument<'a>>);

pub fn elements_of(array: &Array) -> Elements<'_> {
    let source = "\n#define OPERANDS global const stored *input\n#define ELEMENT(at) load(input, at)\n";
    (source.to_owned(), vec![Argument::Array(array)])
}

// These three are as reduce.cl has them.
#[derive(Clone, Copy)]
enum Term {
    Plain,
    Magnitude,
    Scaled,
    Deviation,
    SquaredDeviation,
    Square,
    Power,
    Exponential,
}

#[derive(Clone, Copy, PartialEq)]
enum Merge {
    Sum,
    Mean,
    Variance,
    Largest,
    Smallest,
    None,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Ending {
    Part,
    Keep,
    Result,
    Index,
    OfVariance,
    OfDeviation,
    OfNorm,
    OfLogSumExp,
    Softmax,
    LogSoftmax,
    Layer,
    RootMeanSquare,
}

type Pass = (Term, Merge);

const MAGNITUDE: Pass = (Term::Magnitude, Merge::Largest);
const EXPONENTIALS: &[Pass] = &[(Term::Plain, Merge::Largest), (Term::Exponential, Merge::Sum)];
const DEVIATIONS: &[Pass] = &[
    MAGNITUDE,
    (Term::Scaled, Merge::Mean),
    (Term::Deviation, Merge::Mean),
    (Term::SquaredDeviation, Merge::Variance),
];

/// The passes whose results are kept, and the merge and the ending of the last.
struct Recipe<'a> {
    name: &'static str,
    passes: &'static [Pass],
    last: (Merge, Ending),
    number: f64,
    reduced: u32,
    options: Options,
    weights: [Option<&'a Array>; 2],
}

/// Reduces the elements of `x` into a new array, which has elements.
pub fn run(
    device: &'static Device,
    reduction: &AxisReduction,
    x: (Dtype, &[usize]),
    elements: Elements,
) -> Result<Array> {
    let AxisReduction { statistic, options, reduced } = *reduction;
    let merge = |extremum| if extremum == Extremum::Max { Merge::Largest } else { Merge::Smallest };
    let (passes, last): (&[Pass], _) = match statistic {
        Statistic::Sum => (&[], (Merge::Sum, Ending::Result)),
        Statistic::Mean => (&[], (Merge::Mean, Ending::Result)),
        Statistic::Extreme(extremum) => (&[], (merge(extremum), Ending::Result)),
        Statistic::Position(extremum) => (&[], (merge(extremum), Ending::Index)),
        Statistic::Variance => (DEVIATIONS, (Merge::None, Ending::OfVariance)),
        Statistic::Deviation => (DEVIATIONS, (Merge::None, Ending::OfDeviation)),
        Statistic::LogSumExp => (EXPONENTIALS, (Merge::None, Ending::OfLogSumExp)),
        Statistic::Norm(2.0) => (&[MAGNITUDE, (Term::Square, Merge::Sum)], (Merge::None, Ending::OfNorm)),
        Statistic::Norm(f64::INFINITY) => (&[MAGNITUDE], (Merge::None, Ending::OfNorm)),
        Statistic::Norm(_) => (&[MAGNITUDE, (Term::Power, Merge::Sum)], (Merge::None, Ending::OfNorm)),
    };
    let number = if let Statistic::Norm(p) = statistic { p } else { 0.0 };
    let result = Array::new(device, reduction.result_dtype(x.0), &reduction.result_sizes(x.1))?;
    let recipe = Recipe { name: statistic.name(), passes, last, number, reduced, options, weights: [None; 2] };
    recipe.run(device, &result, x, elements).map(|()| result)
}

/// The `operands` are `x`, which has elements, and the weights that there are.
pub fn normalise(device: &'static Device, normalisation: &Normalisation, operands: &[Arc<Array>]) -> Result<Array> {
    let (&Normalisation { normaliser, reduced, has_weights }, x) = (normalisation, &*operands[0]);
    let (passes, ending, number): (&[Pass], _, _) = match normaliser {
        Normaliser::Softmax => (EXPONENTIALS, Ending::Softmax, 0.0),
        Normaliser::LogSoftmax => (EXPONENTIALS, Ending::LogSoftmax, 0.0),
        Normaliser::Layer(epsilon) => (DEVIATIONS, Ending::Layer, epsilon),
        Normaliser::RootMeanSquare(epsilon) => {
            (&[MAGNITUDE, (Term::Square, Merge::Mean)], Ending::RootMeanSquare, epsilon)
        }
    };
    let mut rest = operands[1..].iter().map(|array| &**array);
    let (weights, last) = (has_weights.map(|has| if has { rest.next() } else { None }), (Merge::None, ending));
    let recipe =
        Recipe { name: normaliser.name(), passes, last, number, reduced, options: Options::default(), weights };
    let result = Array::new(device, x.dtype(), x.shape().sizes)?;
    recipe.run(device, &result, (x.dtype(), x.shape().sizes), elements_of(x)).map(|()| result)
}

impl Recipe<'_> {
    /// The axes that are reduced, or else the others, merged: their count of elements, their sizes and their strides.
    /// Merged axes of the two kinds take turns, so there are at most eight of each.
    fn axes(&self, layout: &Layout, are_reduced: bool) -> (usize, [[i64; 8]; 2]) {
        let chosen = (0..layout.rank()).rev().filter(|axis| (self.reduced >> axis & 1 == 1) == are_reduced);
        let axes: PerAxis<_> =
            chosen.map(|axis| Axis { size: layout.sizes()[axis], strides: [layout.strides()[axis]] }).collect();
        let (walk, mut lists) = (Walk::of_axes(&axes), [[1; 8], [0; 8]]);
        for (place, axis) in walk.axes().iter().enumerate().take(8) {
            (lists[0][place], lists[1][place]) = (axis.size.max(1) as i64, axis.strides[0] as i64);
        }
        (if are_reduced && layout.rank() == 0 { 0 } else { walk.count() }, lists)
    }

    #[expect(unsafe_code, reason = "it launches kernels")]
    fn run(
        &self,
        device: &'static Device,
        result: &Array,
        (dtype, sizes): (Dtype, &[usize]),
        elements: Elements,
    ) -> Result<()> {
        let layout = Layout::contiguous(0, sizes)?;
        let ((outputs, kept), (all_terms, reduced)) = (self.axes(&layout, false), self.axes(&layout, true));
        let is_along_rows = reduced[0][0] > 1 && reduced[1][0] == 1;
        let (rule, partial_dtype, width) = average_rule(dtype, self.options.rounds_half_away);
        let source = preamble(device.limits(), dtype, layout.count().max(outputs))
            + rule
            + &elements.0
            + include_str!("reduce.cl");
        let number = if dtype.real() == Dtype::Float64 {
            Argument::Double(self.number)
        } else {
            Argument::Float(self.number as f32)
        };
        let [weight, bias] = self.weights.map(|weight| i64::from(weight.is_some()));
        let options = [self.options.skips_nan.into(), self.options.is_unbiased.into(), weight, bias, 0, 0, 0, 0];
        // These stand in for the arrays that a launch does not read, and does not write.
        let (unread, unwritten) = (Array::new(device, Dtype::Int64, &[1])?, Array::new(device, Dtype::Int64, &[1])?);

        let (mut known, mut launches) = (Vec::new(), 0);
        let all = self.passes.iter().map(|&(term, merge)| (term, merge, Ending::Keep));
        for (term, merge, ending) in all.chain([(Term::Plain, self.last.0, self.last.1)]) {
            let (mut terms, mut earlier) = (all_terms, None::<[Array; 2]>);
            loop {
                let parts = match merge {
                    Merge::None if ending >= Ending::Softmax => terms,
                    Merge::None => 1,
                    _ => (terms / SMALL_PART).min(device.limits().busy_items / outputs).max(1),
                };
                let ending = if merge != Merge::None && parts > 1 { Ending::Part } else { ending };
                let items = outputs * parts;
                let new = match ending {
                    Ending::Part => vec![
                        Array::new(device, partial_dtype, &[items, width])?,
                        Array::new(device, Dtype::Int64, &[items])?,
                    ],
                    Ending::Keep => vec![Array::new(device, partial_dtype, &[outputs])?],
                    _ => Vec::new(),
                };
                let mut arrays = vec![new.first().unwrap_or(result), new.get(1).unwrap_or(&unwritten)];
                arrays.extend(earlier.as_ref().map_or([&unread; 2], <[Array; 2]>::each_ref));
                arrays.extend((0..4).map(|pass| known.get(pass).unwrap_or(&unread)));
                arrays.extend(self.weights.map(|weight| weight.unwrap_or(&unread)));
                let (is_first, steps) = (earlier.is_none().into(), [term as usize, merge as usize, ending as usize]);
                let job = [outputs, terms, parts, is_first, steps[0], steps[1], steps[2], is_along_rows.into()]
                    .map(|field| field as i64);
                let mut arguments: Vec<_> =
                    arrays.into_iter().map(Argument::Array).chain([Argument::Size(known.len())]).collect();
                arguments.extend([job, options, kept[0], kept[1], reduced[0], reduced[1]].map(Argument::Long8));
                arguments.extend([number].into_iter().chain(elements.1.iter().copied()));
                // SAFETY: the arguments are those of reduce.cl, which reads within them and writes only the new arrays.
                unsafe { device.launch(&source, &arguments, items)? };
                launches += 1;
                match <[Array; 2]>::try_from(new) {
                    Ok(partials) => (terms, earlier) = (parts, Some(partials)),
                    Err(kept) => break known.extend(kept),
                }
            }
        }
        trace::note(|| format!("{} on {dtype} {}, launches {launches} on {device}", self.name, Sizes(sizes)));
        Ok(())
    }
}
