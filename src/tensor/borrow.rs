//! Borrowing the operands of a call: the one place that resizes outputs and deals with overlap.

use std::array::from_fn;
use std::ptr;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{InputView, Tensor, View, ViewMut};
use crate::error::{Error, Result, refuse};
use crate::layout::{Layout, Sizes};
use crate::parallel::Execution;
use crate::storage::{Growth, Storage};

/// A tensor to write, by its argument's name, and the sizes of the result.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub name: &'a str,
    pub tensor: &'a Tensor,
    pub sizes: &'a [usize],
}

/// A tensor to read, by its argument's name.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub name: &'a str,
    pub tensor: &'a Tensor,
}

/// Whether the body can take an input that is the output, as [`InputView::InPlace`].
#[derive(Clone, Copy, PartialEq)]
pub enum InPlace {
    Never,
    IfIdentical,
}

/// Runs `body` on views of the operands.
///
/// Each output view has the wanted sizes. Each input view has the sizes and values that its tensor had: one that
/// overlaps an output is a copy, with the same order in memory. Outputs are resized only once `body` has succeeded, so
/// a body that refuses before it writes leaves everything as it was.
///
/// # Safety
/// No other thread uses an output or writes an input. `body` reaches their elements through its views alone, and no
/// reference into an output's handle is used afterwards.
#[inline(always)]
pub unsafe fn borrow<const O: usize, const I: usize>(
    execution: Execution,
    outputs: [Output; O],
    inputs: [Input; I],
    body: impl FnOnce([ViewMut; O], [View; I]) -> Result<()>,
) -> Result<()> {
    // SAFETY: the contracts are the same, and no output overlaps anything.
    unsafe {
        with_views(execution, outputs, inputs, InPlace::Never, |outputs, inputs| {
            body(from_fn(|index| ViewMut::from_view(outputs[index])), inputs)
        })
    }
}

/// [`borrow`], for a body that can work in place: an input that is the output is not copied.
///
/// # Safety
/// As for [`borrow`].
#[inline(always)]
pub unsafe fn borrow_in_place<const I: usize>(
    execution: Execution,
    output: Output,
    inputs: [Input; I],
    body: impl FnOnce(ViewMut, &[InputView; I]) -> Result<()>,
) -> Result<()> {
    // SAFETY: the contracts are the same, and an input that overlaps the output gets no view.
    unsafe {
        with_views(
            execution,
            [output],
            inputs,
            InPlace::IfIdentical,
            #[inline(always)]
            |[output], inputs| {
                // A loop, since `from_fn` is left out of line here, and then copies each view three times.
                let mut views = [InputView::InPlace; I];
                for index in 0..I {
                    views[index] = beside(output, inputs[index]);
                }
                body(ViewMut::from_view(output), &views)
            },
        )
    }
}

/// [`borrow`] or [`borrow_in_place`], for any number of inputs.
///
/// # Safety
/// As for [`borrow`].
pub unsafe fn borrow_many(
    execution: Execution,
    output: Output,
    inputs: &[Input],
    in_place: InPlace,
    mut body: impl FnMut(ViewMut, &[InputView]) -> Result<()>,
) -> Result<()> {
    // SAFETY: the contracts are the same, and an input that overlaps the output gets no view.
    unsafe {
        with_prepared_views(execution, &[output], inputs, in_place, &mut |outputs, inputs| {
            let mut views = SmallVec::<[InputView; 8]>::new();
            views.try_reserve_exact(inputs.len())?;
            views.extend(inputs.iter().map(|&input| beside(outputs[0], input)));
            body(ViewMut::from_view(outputs[0]), &views)
        })
    }
}

/// Both are from [`with_views`]. They are identical or apart.
#[inline(always)]
fn beside<'a>(output: View, input: View<'a>) -> InputView<'a> {
    if input.is_identical_to(&output) { InputView::InPlace } else { InputView::Apart(input) }
}

/// Runs `body` on the outputs and the inputs. An output overlaps nothing, but for an input that `in_place` allows.
///
/// # Safety
/// As for [`borrow`].
#[inline(always)]
unsafe fn with_views<const O: usize, const I: usize>(
    execution: Execution,
    outputs: [Output; O],
    inputs: [Input; I],
    in_place: InPlace,
    body: impl FnOnce([View; O], [View; I]) -> Result<()>,
) -> Result<()> {
    let (targets, sources) =
        (from_fn(|index| present(outputs[index].tensor)), from_fn(|index| present(inputs[index].tensor)));
    if are_ready((&outputs, &targets), (&inputs, &sources), in_place) {
        return body(targets, sources);
    }
    let mut body = Some(body);
    let mut body = |outputs: &[View], inputs: &[View]| {
        body.take().expect("the body runs once")(from_fn(|index| outputs[index]), from_fn(|index| inputs[index]))
    };
    // SAFETY: the contracts are the same.
    unsafe { with_prepared_views(execution, &outputs, &inputs, in_place, &mut body) }
}

/// A tensor's view, whether or not its storage has shrunk.
#[inline(always)]
fn present(tensor: &Tensor) -> View<'_> {
    // SAFETY: this module only compares its address, until it has checked that the view is within the storage.
    unsafe { tensor.view_at(tensor.base()) }
}

/// Whether the operands plainly serve as they are. If not, [`with_prepared_views`] looks closer.
#[inline(always)]
fn are_ready<const O: usize, const I: usize>(
    (outputs, targets): (&[Output; O], &[View; O]),
    (inputs, sources): (&[Input; I], &[View; I]),
    in_place: InPlace,
) -> bool {
    for input in inputs {
        if !is_whole(input.tensor) {
            return false;
        }
    }
    for index in 0..O {
        let (Output { tensor, sizes, .. }, target) = (outputs[index], &targets[index]);
        if !tensor.layout().has_sizes(sizes) || !is_whole(tensor) || tensor.is_read_only() {
            return false;
        }
        for other in 0..index {
            if !are_apart((tensor, target), (outputs[other].tensor, &targets[other])) {
                return false;
            }
        }
        for input in 0..I {
            if !(are_apart((tensor, target), (inputs[input].tensor, &sources[input]))
                || in_place == InPlace::IfIdentical && target.is_identical_to(&sources[input]))
            {
                return false;
            }
        }
    }
    for output in outputs {
        if output.tensor.layout().overlaps_itself() {
            return false;
        }
    }
    true
}

#[inline(always)]
fn is_whole(tensor: &Tensor) -> bool {
    matches!(tensor.storage(), Some(storage) if tensor.layout().end() <= storage.size())
}

/// Whether one ends before the other starts. Each comes with its view, and lies within its storage.
#[inline(always)]
fn are_apart(first: (&Tensor, &View), second: (&Tensor, &View)) -> bool {
    let end = |(tensor, view): (&Tensor, &View)| view.as_ptr().addr() + tensor.layout().span() * view.dtype().size();
    end(first) <= second.1.as_ptr().addr() || end(second) <= first.1.as_ptr().addr()
}

/// What a call does with its outputs and its inputs.
type Body<'a> = dyn FnMut(&[View], &[View]) -> Result<()> + 'a;

/// [`with_views`], for any number of operands, which may need resizing or copying.
///
/// # Safety
/// As for [`borrow`].
#[inline(never)]
unsafe fn with_prepared_views(
    execution: Execution,
    outputs: &[Output],
    inputs: &[Input],
    in_place: InPlace,
    body: &mut Body,
) -> Result<()> {
    let mut copies = Vec::new();
    let mut sources = SmallVec::<[View; 4]>::new();
    sources.try_reserve_exact(inputs.len())?;
    for input in inputs {
        sources.push(input.tensor.view(input.name)?);
    }
    let resized: SmallVec<[Option<Tensor>; 2]> = outputs.iter().map(resized).collect::<Result<_>>()?;
    let future = |index: usize| resized[index].as_ref().unwrap_or(outputs[index].tensor);

    // A storage that must move is written at its new place, while the inputs are read from the old one.
    let mut growths = SmallVec::<[(&Storage, Growth); 2]>::new();
    let mut targets = SmallVec::<[View; 2]>::new();
    for tensor in (0..outputs.len()).map(future) {
        let Some(storage) = tensor.storage().map(|storage| &**storage) else {
            targets.push(present(tensor));
            continue;
        };
        let sharers = (0..outputs.len()).map(future).filter(|other| other.shares_storage_with(tensor));
        let size = sharers.map(|other| other.layout().end()).max().unwrap_or(0);
        let is_ours = |(grown, _): &&(&Storage, Growth)| ptr::eq(*grown, storage);
        if size > storage.size() && !growths.iter().any(|growth| is_ours(&growth)) {
            // SAFETY: the caller has the outputs alone.
            let growth = unsafe { storage.prepare_growth(size) };
            growths.push((storage, growth.map_err(|error| error.about(outputs[targets.len()].name))?));
        }
        let base = growths.iter().find(is_ours).map_or(storage.data(), |(_, growth)| growth.data());
        // SAFETY: the storage at `base` holds the layout.
        targets.push(unsafe { tensor.view_at(base) });
    }
    for (second, first) in (0..outputs.len()).flat_map(|second| (0..second).map(move |first| (second, first))) {
        if ptr::eq(outputs[first].tensor, outputs[second].tensor) || targets[first].overlaps(&targets[second]) {
            refuse!(Overlap, "{} and {} overlap, but both are written", outputs[first].name, outputs[second].name);
        }
    }

    for (index, source) in sources.iter().enumerate() {
        let is_tolerated = |target: &View| in_place == InPlace::IfIdentical && target.is_identical_to(source);
        if targets.iter().any(|target| !is_tolerated(target) && target.overlaps(source)) {
            copies.try_reserve(1)?;
            let tensor = inputs[index].tensor;
            copies.push((index, tensor.copied(execution, tensor.layout().packed()?)?));
        }
    }
    for (index, copy) in &copies {
        sources[*index] = present(copy);
    }

    body(&targets, &sources)?;
    drop((targets, sources));
    // SAFETY: the views are gone, and the caller has the outputs alone.
    unsafe {
        growths.into_iter().for_each(|(storage, growth)| storage.grow(growth));
        for (output, tensor) in outputs.iter().zip(resized).filter_map(|(output, tensor)| Some((output, tensor?))) {
            output.tensor.assume(tensor);
        }
    }
    Ok(())
}

/// Checks an output, and gives what it becomes if it must change. That may reach past its storage as yet.
fn resized(&Output { name, tensor, sizes }: &Output) -> Result<Option<Tensor>> {
    tensor.check_writable(name)?;
    let layout = tensor.layout();
    // A contiguous output keeps its elements by the plain resize below, which may also grow a storage that has shrunk.
    let refitted =
        if layout.is_contiguous() || layout.has_sizes(sizes) { None } else { layout.with_unit_axes_of(sizes) };
    if layout.has_sizes(sizes) || refitted.is_some() {
        let strides = tensor.view(name)?.strides();
        if layout.overlaps_itself() {
            refuse!(Overlap, "{name} overlaps itself: it is {layout} with strides {strides:?}");
        }
        return refitted.map(|layout| tensor.alias(layout)).transpose();
    }
    if let Some(storage) = tensor.storage().filter(|_| layout.has_gaps())
        && (storage.is_borrowed() || Arc::strong_count(storage) > 1)
    {
        let (strides, sizes, kind) =
            (layout.strides(), Sizes(sizes), if storage.is_borrowed() { "borrowed" } else { "shared" });
        refuse!(
            Shape,
            "{name} is {layout} with strides {strides:?}, but must be {sizes}: \
             resizing it would overwrite the {kind} storage in its gaps"
        );
    }
    let resize = || {
        let layout = Layout::contiguous(layout.offset(), sizes)?;
        let storage = tensor.storage().cloned().map_or_else(|| Storage::zeroed(tensor.dtype, layout.end()), Ok)?;
        Ok(Some(Tensor::of(tensor.dtype, Some(storage), layout)))
    };
    resize().map_err(|error: Error| error.about(name))
}
