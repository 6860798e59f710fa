//! Takes each window's value to its winner: the gradient of max and min pooling, and unpooling.

use super::gather::{gather, gathered_windows};
use super::landing::Landing;
use super::scatter::{scatter_codes, scatter_taps};
use super::taps::check_taps;
use super::{least_tile, offsets};
use crate::element::Dtype;
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::kernels::{Extremum, Reduction};
use crate::pool::memory::{
    Block, CHANNELS, Frame, Needs, Operand, Region, Tiling, Workspace, room_for, tap_steps, volume,
};
use crate::pool::reduce::{Plan, Windows};
use crate::pool::select::Selector;
use crate::pool::shape::{Axes, Geometry};
use crate::simd::Isa;
use crate::tensor::View;

/// Where the winners come from.
#[derive(Clone, Copy)]
pub enum Winners<'a> {
    /// The indices of a forward pass, which are checked: int64, or uint8 for a regular kernel of up to 255 taps.
    Saved(View<'a>),
    /// The input, from which they are found again.
    Sought(Extremum, View<'a>),
}

/// The dtype is a float or complex.
pub unsafe fn extreme(
    execution: Execution,
    geometry: &Geometry,
    grad_input: View,
    grad_output: View,
    winners: Winners,
) -> Result<()> {
    // SAFETY: the contracts are the same.
    unsafe { route(execution, geometry, Landing::Add, grad_input, grad_output, winners) }
}

/// `output` has the sizes of the geometry's input. Of equal indices, the last in row-major order wins.
pub unsafe fn unpool(
    execution: Execution,
    geometry: &Geometry,
    output: View,
    input: View,
    indices: View,
) -> Result<()> {
    // SAFETY: the contracts are the same.
    unsafe { route(execution, geometry, Landing::Replace, output, input, Winners::Saved(indices)) }
}

unsafe fn route(
    execution: Execution,
    geometry: &Geometry,
    landing: Landing,
    target: View,
    source: View,
    winners: Winners,
) -> Result<()> {
    // SAFETY: the caller vouches for the views.
    let (target, source, evidence) = unsafe {
        let evidence = match winners {
            Winners::Saved(indices) => Block::output(geometry, indices),
            Winners::Sought(_, input) => Block::input(geometry, input),
        };
        (Block::input(geometry, target), Block::output(geometry, source), evidence)
    };
    let extremum = match winners {
        Winners::Sought(extremum, _) => Some(extremum),
        Winners::Saved(indices) if indices.dtype == Dtype::Uint8 => {
            check_taps(execution.isa, geometry, &evidence).map(|()| None)?
        }
        Winners::Saved(_) => return offsets::scatter(execution, geometry, landing, [&target, &source, &evidence]),
    };

    let (isa, axes, summed) = (execution.isa, &geometry.axes, landing.dtype(target.dtype()));
    let frame = Frame::of(&target, &[source.strides(), evidence.strides()]);
    let (items, sizes) = frame.split(target.sizes());
    let gathers = landing == Landing::Add && suits_gather(isa, summed, sizes, axes);
    let wide_codes = !gathers && geometry.plane() * sizes[CHANNELS] > i32::MAX as usize;
    let selector = extremum.map(|extremum| Selector::new(isa, extremum, summed, sizes[CHANNELS], axes, wide_codes));
    // A scatter leaves out an empty window by clearing its gradient, and a gather needs its tile dense.
    let needs_own_gradient = gathers || axes.iter().any(|axis| axis.may_have_empty_windows());
    let router = Router {
        geometry,
        landing,
        summed,
        target: Operand::new(isa, frame, &target, summed),
        source: Operand::new(isa, frame, &source, summed).staged_if(needs_own_gradient),
        evidence: match &selector {
            Some(selector) => Operand::source(isa, frame, &evidence, selector.dtype),
            None => Operand::new(isa, frame, &evidence, Dtype::Uint8),
        },
        selector,
    };
    let tiling =
        Tiling::new((items, sizes), summed.size(), || least_tile(axes), |inputs| router.needs(inputs, gathers));
    tiling.run(execution, |workspace, item, inputs| {
        let outputs = inputs.outputs_over(axes);
        if outputs.is_empty() {
            router.target.part(item, inputs).fill(isa, 0.0);
        } else if gathers {
            router.gather(workspace, item, inputs, &outputs);
        } else {
            router.scatter(workspace, item, inputs, &outputs);
        }
    })
}

/// A gather costs a step for each window over a vector of inputs, and a scatter two for each lane of an output. But a
/// scatter repeats much of its neighbours' work in three dimensions, and a gather takes longer to start.
fn suits_gather(isa: Isa, summed: Dtype, inputs: [usize; 5], axes: &Axes) -> bool {
    let most_windows = 2 * isa.vector_bytes() / summed.size();
    let is_cheaper = |windows: usize| windows <= most_windows || !axes[0].is_identity();
    volume(inputs) >= 4096 && gathered_windows(isa, summed, inputs[CHANNELS], axes).is_some_and(is_cheaper)
}

struct Router<'a> {
    geometry: &'a Geometry,
    landing: Landing,
    summed: Dtype,
    target: Operand<'a>,
    source: Operand<'a>,
    /// The input if there is a selector, and else the saved taps.
    evidence: Operand<'a>,
    selector: Option<Selector>,
}

impl Router<'_> {
    fn needs(&self, inputs: [usize; 5], gathers: bool) -> Needs {
        let axes = &self.geometry.axes;
        let outputs = Region::most_outputs(axes, inputs);
        let read = Region::most_inputs(axes, outputs);
        let (evidence, selecting) = match &self.selector {
            Some(selector) => (read, selector.scratch(axes, read, outputs)),
            None => (outputs, if gathers { room_for(self.summed, outputs) } else { 0 }),
        };
        let totals = if gathers { self.target.scratch(inputs) } else { room_for(self.summed, read) };
        let operands = [self.target.bytes(inputs), self.source.bytes(outputs), self.evidence.bytes(evidence)];
        Needs::new(operands, [self.source.scratch(outputs), self.evidence.scratch(evidence), selecting, totals])
            .reserving(Plan::reserve(axes))
            .mirrored_if(self.selector.is_some())
    }

    fn gather(&self, mut workspace: Workspace, item: usize, inputs: &Region, outputs: &Region) {
        let (isa, axes, tap_steps) = (workspace.isa, &self.geometry.axes, self.geometry.tap_number_steps());
        let mut gradient = self.source.part(item, outputs);
        if gradient.dtype() != self.summed || !gradient.is_dense_from(0) {
            gradient = workspace.copy_of(&gradient, self.summed);
        }
        let codes = if let Some(selector) = &self.selector {
            let (read, read_axes) = outputs.inputs_under(axes);
            let values = self.evidence.read(&mut workspace, item, &read);
            selector.select(&mut workspace, &read_axes, tap_steps, &values, None).1
        } else {
            workspace.copy_of(&self.evidence.part(item, outputs), self.summed.code())
        };
        self.target.write(workspace, item, inputs, |workspace, target| {
            let axes = outputs.windows_on(inputs, axes);
            gather(
                workspace,
                Reduction::Routed,
                &Windows { code_steps: tap_steps, codes: Some(&codes), ..Windows::new(&axes) },
                &gradient,
                target,
            );
        });
    }

    /// Adds up over all that the outputs reach, and keeps the tile's own part.
    fn scatter(&self, mut workspace: Workspace, item: usize, inputs: &Region, outputs: &Region) {
        let (isa, (read, axes)) = (workspace.isa, outputs.inputs_under(&self.geometry.axes));
        let gradient = self.source.read(&mut workspace, item, outputs);
        if self.source.is_staged {
            gradient.fill_empty_windows(isa, &axes, 0.0);
        }
        let own = self.target.part(item, inputs);
 let suits = read == *inputs && own.dtype() == self.summed && own.is_dense_from(0);
 let totals = if suits { own } else { workspace.block(self.summed, read.sizes) };
        totals.fill(isa, 0.0);
        if let Some(selector) = &self.selector {
            let values = self.evidence.read(&mut workspace, item, &read);
            let (_, codes) = selector.select(&mut workspace, &axes, tap_steps(&axes, totals.strides()), &values, None);
            scatter_codes(&axes, &gradient, &codes, &totals);
        } else {
            scatter_taps(self.landing, &axes, &gradient, &self.evidence.read(&mut workspace, item, outputs), &totals);
        }
        let reached = inputs.common(&read);
        if reached != *inputs {
            own.fill(isa, 0.0);
        }
        self.target.part(item, &reached).copy_from(isa, &totals.part(&reached.within(&read)));
    }
}
