//! A reduction of a chain's results, which are computed a block at a time and never stored whole. The reduction is
//! planned as if they were a contiguous tensor, so it gives the bits of the eager calls.

use smallvec::SmallVec;

use super::{Expr, list, listed};
use crate::error::Result;
use crate::layout::{Layout, PerAxis};
use crate::math::{Step, describe_chain, run_chain_on_parts};
use crate::parallel::Execution;
use crate::reduce::axes::{AxisReduction, Input, Region};
use crate::tensor::{InputView, View, ViewMut};
use crate::trace;
use crate::walk::{Shape, Walk};

/// The `steps` compute `x` from the `inputs`, none of which is in place. `out` is contiguous.
pub fn reduce(
    execution: Execution,
    reduction: &AxisReduction,
    out: ViewMut,
    x: &Expr,
    steps: &[Step],
    inputs: &[InputView],
) -> Result<()> {
    let (layout, dtype) = (Layout::contiguous(0, x.sizes())?, x.dtype());
    let shape = Shape { sizes: layout.sizes(), strides: layout.strides() };
    // Nothing is read of an empty chain, whose inputs may have no axes to merge.
    let inputs = if x.count() == 0 { &[] } else { inputs };
    let mut views = listed(inputs.iter().map(|input| match *input {
        InputView::Apart(view) => view,
        InputView::InPlace => unreachable!("only a chain works in place"),
    }))?;
    let merged = merge(reduction, shape, &views)?;
    let whole = Shape { sizes: merged.sizes(), strides: merged.strides() };
    let mut strides = listed(inputs.iter().map(|_| <[PerAxis; 2]>::default()))?;
    for (view, [expanded, reshaped]) in views.iter_mut().zip(&mut strides) {
        *view = view.expanded(shape.sizes, expanded).reshaped(whole.sizes, reshaped).expect("its axes merge");
    }
    let produce = |region: &Region, bytes: &mut [u8]| {
        let (mut sizes, mut strides) =
            (PerAxis::from_elem(1, whole.sizes.len()), PerAxis::from_elem(0, whole.sizes.len()));
        let mut compute = |part: &Part| {
            let first: PerAxis = (0..whole.sizes.len()).map(|axis| coordinate(whole, part.offset, axis)).collect();
            let mut parts = SmallVec::<[InputView; 4]>::new();
            parts.try_reserve_exact(views.len())?;
            parts.extend(views.iter().map(|view| InputView::Apart(view.part(&first, part.sizes))));
            let out = ViewMut::from_bytes(&mut bytes[part.place * dtype.size()..], dtype, part.sizes, part.strides);
            run_chain_on_parts(Execution { threads: 1, ..execution }, dtype, steps, out, [&parts, inputs])
        };
        let mut part = Part { offset: region.offset, place: 0, sizes: &mut sizes, strides: &mut strides };
        trace::muted(|| cut(whole, region, 0, &mut part, &mut compute))
    };
    trace::note(|| describe_chain(dtype, shape.sizes, steps.iter().map(|step| step.function)) + ", fused");
    reduction.run(execution, out, Input::Computed(dtype, shape, &produce))
}

/// The layout of `x` with as few axes as the `inputs` allow, so that a region is few boxes.
fn merge(reduction: &AxisReduction, x: Shape, inputs: &[View]) -> Result<Layout> {
    // These strides keep a reduced axis apart from a kept one.
    let kept: PerAxis =
        (0..x.sizes.len()).map(|axis| if reduction.is_reduced(axis) { 0 } else { x.strides[axis] }).collect();
    let mut shapes = list(2 + inputs.len())?;
    shapes.extend([x, Shape { strides: &kept, ..x }].into_iter().chain(inputs.iter().map(View::shape)));
    Layout::contiguous(0, &Walk::of_many(&shapes, 0).axes().iter().rev().map(|axis| axis.size).collect::<PerAxis>())
}

fn coordinate(whole: Shape, offset: usize, axis: usize) -> usize {
    offset / whole.strides[axis] % whole.sizes[axis]
}

/// A box of the whole tensor, and where it is to be written.
struct Part<'a> {
    offset: usize,
    place: usize,
    sizes: &'a mut [usize],
    strides: &'a mut [usize],
}

/// Calls `body` on boxes that make up a region. `part` is already cut along the region's axes before `next`.
fn cut(
    whole: Shape,
    region: &Region,
    next: usize,
    part: &mut Part,
    body: &mut dyn FnMut(&Part) -> Result<()>,
) -> Result<()> {
    let Some(own) = (next..region.packed.len()).find(|&axis| region.shape.sizes[axis] > 1) else { return body(part) };
    let (mut left, stride, packed) = (region.shape.sizes[own], region.shape.strides[own], region.packed[own]);
    let is_finest = |&axis: &usize| whole.strides[axis] == stride && whole.sizes[axis] > 1;
    let (finest, start) =
        ((0..whole.sizes.len()).find(is_finest).expect("the axis is merged from some"), (part.offset, part.place));
    while left > 0 {
        // The box takes as many whole axes as start here and fit, and a stretch of the one outside them.
        let (mut axis, mut unit) = (finest, 1);
        while axis > 0 && coordinate(whole, part.offset, axis) == 0 && left > unit * whole.sizes[axis] {
            (part.sizes[axis], part.strides[axis]) = (whole.sizes[axis], unit * packed);
            (unit, axis) = (unit * whole.sizes[axis], axis - 1);
        }
        let size = (left / unit).min(whole.sizes[axis] - coordinate(whole, part.offset, axis));
        (part.sizes[axis], part.strides[axis]) = (size, unit * packed);
        cut(whole, region, own + 1, part, body)?;
        part.sizes[axis..=finest].fill(1);
        (left, part.offset, part.place) =
            (left - size * unit, part.offset + size * unit * stride, part.place + size * unit * packed);
    }
    (part.offset, part.place) = start;
    Ok(())
}
