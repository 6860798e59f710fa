//! Max and min pooling that finds each winner's tap: for indices, and for complex numbers.

use crate::element::Dtype;
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::kernels::Extremum;
use crate::pool::memory::{Block, CHANNELS, Frame, Needs, Operand, Region, Tiling, for_each_line, tap_steps, volume};
use crate::pool::select::{NO_TAP, Selector};
use crate::pool::shape::{Axes, Geometry};
use crate::simd::{Kernel, Simd, dispatch};

pub fn extreme_with_indices(
    execution: Execution,
    geometry: &Geometry,
    extremum: Extremum,
    output: &Block,
    indices: Option<&Block>,
    input: &Block,
) -> Result<()> {
    let (isa, axes, index_strides) = (execution.isa, &geometry.axes, geometry.index_strides());
    let frame = Frame::of(input, &[output.strides(), indices.unwrap_or(output).strides(), index_strides]);
    let (items, sizes) = frame.split(output.sizes());
    let offsets = indices.filter(|indices| indices.dtype() == Dtype::Int64);
    let numbered = if geometry.index_order.whole_tensor { volume(input.sizes()) } else { geometry.plane() };
    let wide_codes = offsets.is_some() && numbered > u32::MAX as usize;
    let selector = Selector::new(isa, extremum, input.dtype(), sizes[CHANNELS], axes, wide_codes);
    let input = Operand::source(isa, frame, input, selector.dtype);
    let offsets = offsets.map(|offsets| Operand::new(isa, frame, offsets, Dtype::Int64));
    let needs = |outputs| {
        let inputs = Region::most_inputs(axes, outputs);
        let (index_bytes, index_scratch) =
            offsets.map_or((0, 0), |offsets| (offsets.bytes(outputs), offsets.scratch(outputs)));
        let scratch = [input.scratch(inputs), index_scratch, selector.scratch(axes, inputs, outputs)];
        Needs::new([input.bytes(inputs), input.bytes(outputs), index_bytes], scratch)
            .reserving(selector.plan.reserve(axes))
            .mirrored_if(true)
    };
    let least = || selector.plan.least_tile(axes, input.is_staged || selector.dtype.is_complex());
    Tiling::new((items, sizes), selector.dtype.size(), least, needs).run(execution, |mut workspace, item, outputs| {
        let (inputs, tile_axes) = outputs.inputs_under(axes);
        let (item_start, strides) = frame.numbering(index_strides, item);
        let code_steps = if offsets.is_some() { tap_steps(axes, strides) } else { geometry.tap_number_steps() };
        let source = input.read(&mut workspace, item, &inputs);
        let code_steps = if indices.is_some() { code_steps } else { [0; 3] };
        let output = frame.part(output, item, outputs);
        let (values, codes) = selector.select(&mut workspace, &tile_axes, code_steps, &source, Some(&output));
        values.fill_empty_windows(isa, &tile_axes, extremum.of_nothing());
        output.copy_from(isa, &values);

        if let Some(offsets) = &offsets {
            let start =
                item_start + inputs.start.iter().zip(strides).map(|(index, stride)| index * stride).sum::<usize>();
            offsets.write(workspace, item, outputs, |_, target| {
                dispatch(isa, Offsets { axes: &tile_axes, start, strides, codes: &codes, target });
                target.fill_empty_windows(isa, &tile_axes, -1.0);
            });
        } else if let Some(taps) = indices {
            codes.fill_empty_windows(isa, &tile_axes, NO_TAP.into());
            frame.part(taps, item, outputs).copy_from(isa, &codes);
        }
    })
}

/// Turns codes, which count from each window's first tap, into offsets from the start of the numbering.
struct Offsets<'a> {
    axes: &'a Axes,
    /// The number of the tile's first input.
    start: usize,
    strides: [usize; 5],
    codes: &'a Block,
    target: &'a Block,
}

impl Kernel for Offsets<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        if self.codes.dtype() == Dtype::Int32 {
            self.write(|origin, code: u32| u64::from(code.wrapping_add(origin as u32)))
        } else {
            self.write(|origin, code: u64| code.wrapping_add(origin as u64))
        }
    }
}

impl Offsets<'_> {
    #[inline(always)]
    fn write<C: Copy>(&self, offset_of: impl Fn(usize, C) -> u64) {
        for_each_line(
            [self.target, self.codes],
            self.axes,
            self.strides,
            #[inline(always)]
            |line| {
                // SAFETY: both blocks are this task's, and have these types.
                let (codes, offsets) = unsafe { (line.read::<C>(self.codes), line.of::<u64>(self.target)) };
                for (element, (&code, offset)) in codes.iter().zip(offsets).enumerate() {
                    *offset = offset_of(line.origin_of(element).wrapping_add(self.start), code);
                }
            },
        );
    }
}
