//! Routes values to winners that are known by their taps, tile by tile, with a gather or a scatter.

use super::gather::{gather, gathered_windows};
use super::landing::Landing;
use super::least_tile;
use super::scatter::Scatter;
use crate::element::Dtype;
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::kernels::{Extremum, Reduction};
use crate::pool::memory::{
    Block, CHANNELS, Frame, Needs, Operand, Region, Tiling, Workspace, room_for, tap_steps, volume,
};
use crate::pool::reduce::Windows;
use crate::pool::select::Selector;
use crate::pool::shape::{Axes, Geometry};
use crate::simd::Isa;

/// With an `extremum` the `evidence` is the input, and without one it is checked uint8 indices.
pub fn route(
    execution: Execution,
    geometry: &Geometry,
    landing: Landing,
    extremum: Option<Extremum>,
    [target, source, evidence]: [&Block; 3],
) -> Result<()> {
    let (isa, axes, summed) = (execution.isa, &geometry.axes, landing.dtype(target.dtype()));
    let frame = Frame::of(target, &[source.strides(), evidence.strides()]);
    let (items, sizes) = frame.split(target.sizes());
    let gathers = landing == Landing::Add && suits_gather(isa, summed, sizes, axes);
    let wide_codes = !gathers && geometry.plane() * sizes[CHANNELS] > i32::MAX as usize;
    let selector = extremum.map(|extremum| Selector::new(isa, extremum, summed, sizes[CHANNELS], axes, wide_codes));
    let router = Router {
        geometry,
        landing,
        gathers,
        summed,
        target: Operand::new(isa, frame, target, summed),
        source: Operand::new(isa, frame, source, summed),
        evidence: match &selector {
            Some(selector) => Operand::source(isa, frame, evidence, selector.dtype),
            None => Operand::new(isa, frame, evidence, Dtype::Uint8),
        },
        selector,
        offset: selector.map_or(if wide_codes { Dtype::Int64 } else { Dtype::Int32 }, |selector| selector.code()),
    };
    let tiling = Tiling::new((items, sizes), summed.size(), || router.least_tile(), |inputs| router.needs(inputs));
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
    gathers: bool,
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
    /// From saved taps, a gather repeats little of its neighbours' work and a scatter all of it. Both want whole rows.
    fn least_tile(&self) -> [usize; 3] {
        let axes = &self.geometry.axes;
        let (mut least, outermost) = (least_tile(axes), axes.iter().position(|axis| axis.inputs() > 1).unwrap_or(2));
        if self.selector.is_none() && outermost < 2 {
            least[outermost] =
                if self.gathers { least[outermost].div_ceil(2) } else { least[outermost].saturating_mul(2) };
            least[if self.gathers { 2 } else { outermost + 1 }..].fill(usize::MAX);
        }
        least
    }

    fn needs(&self, inputs: [usize; 5]) -> Needs {
        let (axes, gathers) = (&self.geometry.axes, self.gathers);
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
