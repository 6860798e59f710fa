//! Softmax and the norms of layers: each element is changed by a statistic of its row.

use super::moments::{SCALE, deviations, squares};
use super::plan::{Access, Request};
use super::{Input, check_dtype, check_floating, checked_axis};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::Sizes;
use crate::parallel::Execution;

use crate::reduce::kernels::groups::{Field, Group, Operands, Parameter, Step, for_each_group};
use crate::reduce::kernels::matrix::{Map, Pipeline};
use crate::tensor::{InputView, ViewMut};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Normaliser {
    Softmax,
    LogSoftmax,
    /// With its epsilon, as is the next.
    Layer(f64),
    RootMeanSquare(f64),
}

impl Normaliser {
    pub fn name(self) -> &'static str {
        match self {
            Normaliser::Softmax => "softmax",
            Normaliser::LogSoftmax => "log_softmax",
            Normaliser::Layer(_) => "layer_norm",
            Normaliser::RootMeanSquare(_) => "rms_norm",
        }
    }
}

/// A normaliser along some axes, checked against its operands.
#[derive(Clone, Copy, Debug)]
pub struct Normalisation {
    pub normaliser: Normaliser,
    /// A bit for each axis.
    pub reduced: u32,
    /// Whether it has a weight, and a bias.
    pub has_weights: [bool; 2],
}

type Operand<'a> = (Dtype, &'a [usize]);

impl Normalisation {
    /// `axes` is a softmax's axis, or how many of the last axes a norm takes.
    pub fn new(
        normaliser: Normaliser,
        axes: i32,
        (dtype, sizes): Operand,
        weights: [Option<Operand>; 2],
    ) -> Result<Self> {
        check_floating(dtype)?;
        let has_weights = weights.map(|operand| operand.is_some());
        let (Normaliser::Layer(epsilon) | Normaliser::RootMeanSquare(epsilon)) = normaliser else {
            return Ok(Normalisation { normaliser, reduced: 1 << checked_axis("axis", axes, sizes)?, has_weights });
        };
        if !(1..=sizes.len() as i32).contains(&axes) {
            refuse!(
                Range,
                "naxes is {axes}, but must be from 1 to the {} axes of x, which is {}",
                sizes.len(),
                Sizes(sizes)
            );
        }
        if !(0.0..f64::INFINITY).contains(&epsilon) {
            refuse!(Argument, "epsilon is {epsilon:?}, but must be finite and not negative");
        }
        let first = sizes.len() - axes as usize;
        for (name, operand) in ["weight", "bias"].into_iter().zip(weights) {
            let Some((own_dtype, own_sizes)) = operand else { continue };
            check_dtype(name, own_dtype, dtype, dtype)?;
            if own_sizes != &sizes[first..] {
                refuse!(
                    Shape,
                    "{name} is {}, but must be {} like the last axes of x",
                    Sizes(own_sizes),
                    Sizes(&sizes[first..])
                );
            }
        }
        Ok(Normalisation { normaliser, reduced: ((1 << axes) - 1) << first, has_weights })
    }

    /// `out` has the dtype and the sizes of `x`. The `inputs` are `x`, and then the weights that there are.
    pub fn run(&self, execution: Execution, out: ViewMut, inputs: &[InputView]) -> Result<()> {
        if out.count() == 0 {
            return Ok(());
        }
        let mut rest = inputs[1..].iter().copied();
        let weights = self.has_weights.map(|has| if has { rest.next() } else { None });
        let request = Request {
            reduced: self.reduced,
            lanes: out.dtype().widened_half(),
            access: Access::Mapped,
            keeps_order: false,
        };
        let (operands, normaliser) =
            (Operands { x: Input::Stored(inputs[0]), out, indices: None, weights }, self.normaliser);
        let (pipeline, epsilon) = match normaliser {
            Normaliser::Softmax => (Pipeline::Softmax, 0.0),
            Normaliser::LogSoftmax => (Pipeline::LogSoftmax, 0.0),
            Normaliser::Layer(epsilon) => (Pipeline::Layer, epsilon),
            Normaliser::RootMeanSquare(epsilon) => (Pipeline::RootMeanSquare, epsilon),
        };
        let passes = |group: &mut Group| match pipeline {
            Pipeline::Softmax | Pipeline::LogSoftmax => softmax(group, pipeline == Pipeline::LogSoftmax),
            Pipeline::Layer | Pipeline::RootMeanSquare => standardise(group, pipeline == Pipeline::Layer, epsilon),
        };
        let body = |group: &mut Group, _: &mut [u8]| group.normalise_at_once(pipeline, epsilon, &passes);
        for_each_group(execution, normaliser.name(), &request, operands, [0; 2], &body).map(drop)
    }
}

fn softmax(group: &mut Group, takes_logarithm: bool) {
    const SHIFT: Step = Step::Map(Map::Subtract, Parameter::Centre);
    const EXP: Step = Step::Map(Map::Exponential, Parameter::Centre);
    const DIVIDE: Step = Step::Map(Map::Multiply, Parameter::Factor);
    // A NaN reaches every result through the sum.
    group.centre_on_largest();
    if takes_logarithm {
        group.log_of_sum_into(Parameter::Residual, &[EXP]);
        return group.store(&[SHIFT]);
    }
    let is_kept = group.reciprocal_of_sum_into(Parameter::Factor, &[EXP]);
    if is_kept { group.store_kept(&[DIVIDE]) } else { group.store(&[EXP, DIVIDE]) }
}

fn standardise(group: &mut Group, is_centred: bool, epsilon: f64) {
    let (terms, is_narrow) = (group.terms() as f64, group.lanes() == Dtype::Float32);
    // With an epsilon, equal values give 0 and not NaN, however large they are.
    let largest = if is_narrow { f32::MAX.into() } else { f64::MAX };
    let most = if epsilon > 0.0 { largest } else { f64::INFINITY };
    let bounded = named_inlined!(move |factor: f64| if factor > most { most } else { factor });
    let is_scaled = if is_centred { deviations(group, false, epsilon) } else { squares(group, false, epsilon) };
    if !is_centred {
        group.fill(Parameter::Centre, 0.0);
        group.fill(Parameter::Residual, 0.0);
    }
    group.update(inlined!(move |output| output.total = bounded(1.0 / (output.result / terms + epsilon).sqrt())));
    if is_scaled {
        group.update_one_by_one(&|output| {
            if output.scale != 1.0 {
                output.total = bounded(1.0 / (output.result / terms).sqrt().hypot(epsilon.sqrt() * output.scale));
            }
        });
    }
    group.set(Parameter::Factor, Field::Total);
    group.store(&[SCALE, Step::Map(Map::Standardise, Parameter::Centre)][usize::from(!is_scaled)..]);
}
