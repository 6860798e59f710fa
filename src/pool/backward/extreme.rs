//! Takes each window's value to its winner: the gradient of max and min pooling, and unpooling.

use super::gather::{gather, gathered_windows};
use super::landing::Landing;
use super::scatter::Scatter;
use super::taps::check_taps;
use super::{least_tile, offsets};
use crate::element::Dtype;
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::kernels::{Extremum, Reduction};
use crate::pool::memory::{
    Block, CHANNELS, Frame, Needs, Operand, Region, Tiling, WIDTH, Workspace, room_for, tap_steps, volume,
};
use crate::pool::reduce::Windows;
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
    if volume(source.sizes()) == 0 {
        // No index to check, and so no reason to walk the other axes, which may be huge.
        target.fill(execution.isa, 0.0);
        return Ok(());
    }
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
    let router = Router {
        geometry,
        landing,
        summed,
        target: Operand::new(isa, frame, &target, summed),
        source: Operand::new(isa, frame, &source, summed),
        evidence: match &selector {
            Some(selector) => Operand::source(isa, frame, &evidence, selector.dtype),
            None => Operand::new(isa, frame, &evidence, Dtype::Uint8),
        },
        selector,
        offset: selector.map_or(if wide_codes { Dtype::Int64 } else { Dtype::Int32 }, |selector| selector.code()),
    };
    // From saved taps, a gather repeats little of its neighbours' work and a scatter all of it. Both want whole rows.
    let least = || {
        let mut least = least_tile(axes);
        if selector.is_none() && geometry.plane() > sizes[WIDTH] {
            let outermost = usize::from(sizes[1] == 1);
            least[outermost] = if gathers { least[outermost].div_ceil(2) } else { least[outermost].saturating_mul(2) };
            least[if gathers { 2 } else { outermost + 1 }..].fill(usize::MAX);
        }
        least
    };
    let tiling = Tiling::new((items, sizes), summed.size(), least, |inputs| router.needs(inputs, gathers));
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

/// Compares the cycles for a vector of inputs. A gather also takes longer to start.
fn suits_gather(isa: Isa, summed: Dtype, inputs: [usize; 5], axes: &Axes) -> bool {
    if volume(inputs) < 4096 || gathered_windows(isa, summed, inputs[CHANNELS], axes).is_none() {
        return false;
    }
    let outputs_an_input = axes.iter().map(|axis| 1.0 / axis.window.stride as f32).product::<f32>();
    let taps = axes.iter().map(|axis| axis.window.kernel as f32).product::<f32>();
    let lanes = (isa.vector_bytes() / summed.size()) as f32;
    3.0 + 1.2 * taps * outputs_an_input < 2.0 + 2.5 * lanes * outputs_an_input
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
    /// The type of a scatter's offsets.
    offset: Dtype,
}

impl Router<'_> {
    fn needs(&self, inputs: [usize; 5], gathers: bool) -> Needs {
        let axes = &self.geometry.axes;
        let outputs = Region::most_outputs(axes, inputs);
        let read = Region::most_inputs(axes, outputs);
        let (evidence, finding) = match &self.selector {
            Some(selector) => (read, selector.scratch(axes, read, outputs).saturating_add(self.evidence.scratch(read))),
            None if gathers => (outputs, room_for(self.summed, outputs)),
            None => (outputs, 0),
        };
        let (routing, totals) = if gathers { (0, inputs) } else { (Scatter::scratch(self.offset, outputs), read) };
        // Whole rows of dense operands need no copies of the gradient and the taps, nor totals apart.
        // Room is kept for them all the same, and weighs a little so that it stays small.
        let copies = [(self.summed, outputs), (Dtype::Uint8, outputs), (self.summed, totals)]
            .into_iter()
            .map(|(dtype, sizes)| room_for(dtype, sizes))
            .fold(0, usize::saturating_add);
        let is_staged = self.target.is_staged || self.source.is_staged;
        let operands =
            [self.target.bytes(inputs), self.source.bytes(outputs), self.evidence.bytes(evidence), copies / 2];
        Needs::new(operands, [finding, routing, if is_staged { copies } else { 0 }])
            .reserving(if is_staged { 0 } else { copies })
            .reserving(self.selector.map_or(0, |selector| selector.plan.reserve(axes)))
            .mirrored_if(self.selector.is_some())
            .keeping_channels_if(!is_staged && self.selector.is_none())
    }

    fn gather(&self, mut workspace: Workspace, item: usize, inputs: &Region, outputs: &Region) {
        let (axes, tap_steps) = (&self.geometry.axes, self.geometry.tap_number_steps());
        let gradient = workspace.dense(&self.source.part(item, outputs), self.summed);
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

    /// Lands the values in the tile itself if it can, and else in scratch for all that the outputs reach.
    fn scatter(&self, mut workspace: Workspace, item: usize, inputs: &Region, outputs: &Region) {
        let (isa, (read, read_axes)) = (workspace.isa, outputs.inputs_under(&self.geometry.axes));
        let values = self.source.part(item, outputs);
        let values = if self.selector.is_some() && read_axes.iter().any(|axis| axis.may_have_empty_windows()) {
            // The code of an empty window is anything, so it must carry nothing.
            let copy = workspace.copy_of(&values, self.summed);
            copy.fill_empty_windows(isa, &read_axes, 0.0);
            copy
        } else {
            workspace.dense(&values, self.summed)
        };
        let own = self.target.part(item, inputs);
        // Only along its outermost axis does a tap outside the tile have an offset outside it.
        let outermost = inputs.sizes.iter().position(|&size| size > 1).unwrap_or(0);
        let mut overhanging = (1..=3).filter(|&axis| read.common(inputs).sizes[axis] != read.sizes[axis]);
        let is_band = overhanging.next().is_none_or(|axis| axis <= outermost && overhanging.next().is_none());
        let in_place = is_band && own.dtype() == self.summed && own.is_dense_from(0);
        let (covered, totals) =
            if in_place { (inputs, own) } else { (&read, workspace.block(self.summed, read.sizes)) };
        let totals = totals.with_dense_strides();
        totals.fill(isa, 0.0);

        let axes = outputs.windows_on(covered, &self.geometry.axes);
        let winners = if let Some(selector) = &self.selector {
            let source = self.evidence.read(&mut workspace, item, &read);
            selector.select(&mut workspace, &read_axes, tap_steps(&axes, totals.strides()), &source, None).1
        } else {
            workspace.dense(&self.evidence.part(item, outputs), Dtype::Uint8)
        };
        Scatter {
            landing: self.landing,
            axes: &axes,
            values: &values,
            winners: &winners,
            totals: &totals,
            offset: self.offset,
        }
        .run(workspace);
        if !in_place {
            let reached = inputs.common(&read);
            if reached != *inputs {
                own.fill(isa, 0.0);
            }
            self.target.part(item, &reached).copy_from(isa, &totals.part(&reached.within(&read)));
        }
    }
}
