//! Moves values between windows and their places, one at a time. A place outside its plane is skipped.

use std::array::from_fn;
use std::ops::AddAssign;

use num_complex::{Complex32, Complex64};

use super::elements::{elements, elements_mut, sizes_of};
use super::{Call, Kernel, Verdict};
use crate::element::{Dtype, Element, with_element};

/// Several planes of this size stay in the first-level cache together.
const SMALL_PLANE_BYTES: usize = 4 << 10;

/// Clears the output, and adds each value at its place.
pub static SCATTER_ADD: Kernel = Kernel::fixed("scatter-add", |call| {
    fn add<T: Element + AddAssign>(call: Call) -> Verdict {
        // Neighbouring windows often have one winner, and an addition would wait for the one before it.
        scatter::<T, 4>(call, |total, value| *total += value)
    }
    match call.outputs[0].dtype() {
        Dtype::Float32 => add::<f32>(call),
        Dtype::Float64 => add::<f64>(call),
        Dtype::Complex32 => add::<Complex32>(call),
        _ => add::<Complex64>(call),
    }
});

/// Clears the output, and writes each value at its place. Of equal places the last wins.
pub static SCATTER_ASSIGN: Kernel = Kernel::fixed(
    "scatter-assign",
    |call| with_element!(call.outputs[0].dtype(), T => scatter::<T, 1>(call, |element, value| *element = value)),
);

fn planes(call: &Call) -> usize {
    if call.settings.is_one_plane { 1 } else { sizes_of(call.inputs[0])[0] }
}

/// It takes turns among so many small planes, or among so many `PARTS` of a larger one's windows.
#[inline(always)]
fn scatter<T: Element, const PARTS: usize>(call: Call, update: impl Fn(&mut T, T)) -> Verdict {
    let (planes, Call { outputs, inputs, .. }) = (planes(&call), call);
    let (totals, values) = (elements_mut::<T>(&mut outputs[0]), elements::<T>(inputs[0]));
    match inputs[1].dtype() {
        Dtype::Int32 => scatter_planes::<T, _, PARTS>(planes, totals, values, elements::<i32>(inputs[1]), update),
        _ => scatter_planes::<T, _, PARTS>(planes, totals, values, elements::<i64>(inputs[1]), update),
    }
    Verdict::Done
}

#[inline(never)]
fn scatter_planes<T: Element, P: Copy + Into<i64>, const PARTS: usize>(
    planes: usize,
    totals: &mut [T],
    values: &[T],
    places: &[P],
    update: impl Fn(&mut T, T),
) {
    let (length, count, mut plane) = (totals.len() / planes, values.len() / planes, 0);
    let put =
        |totals: &mut [T], place: P, value: T| totals.get_mut(place.into() as usize).map(|total| update(total, value));
    let windows = |first: usize, count: usize| (&places[first..][..count], &values[first..][..count]);
    while PARTS > 1 && plane + PARTS <= planes && (1..=SMALL_PLANE_BYTES).contains(&(length * size_of::<T>())) {
        let totals = &mut totals[plane * length..][..PARTS * length];
        bytemuck::fill_zeroes(totals);
        let mut totals = totals.chunks_exact_mut(length);
        let mut parts: [_; PARTS] = from_fn(|part| {
            (&mut totals.next().expect("there are so many planes")[..length], windows((plane + part) * count, count))
        });
        for at in 0..count {
            for (totals, (places, values)) in &mut parts {
                put(totals, places[at], values[at]);
            }
        }
        plane += PARTS;
    }
    for plane in plane..planes {
        let (totals, share, (places, values)) =
            (&mut totals[plane * length..][..length], count / PARTS, windows(plane * count, count));
        bytemuck::fill_zeroes(totals);
        let parts: [_; PARTS] = from_fn(|part| windows(plane * count + part * share, share));
        for at in 0..share {
            for (places, values) in parts {
                put(totals, places[at], values[at]);
            }
        }
        for at in PARTS * share..count {
            put(totals, places[at], values[at]);
        }
    }
}

/// Takes each value from its place in the second output, and leaves 0 there. It goes backward, so that of equal places
/// only the last gets the value.
pub static TAKE: Kernel = Kernel::fixed("take", |call| {
    fn take<T: Element, P: Copy + Into<i64>>(planes: usize, results: &mut [T], source: &mut [T], places: &[P]) {
        let (length, count) = (source.len() / planes, results.len() / planes);
        for plane in 0..planes {
            let source = &mut source[plane * length..][..length];
            for (result, &place) in
                results[plane * count..][..count].iter_mut().zip(&places[plane * count..][..count]).rev()
            {
                *result = source.get_mut(place.into() as usize).map(std::mem::take).unwrap_or_default();
            }
        }
    }
    let (planes, places, [results, source]) = (planes(&call), call.inputs[0], call.outputs) else {
        panic!("it has two outputs")
    };
    with_element!(results.dtype(), T => match places.dtype() {
        Dtype::Int32 => take::<T, i32>(planes, elements_mut(results), elements_mut(source), elements(places)),
        _ => take::<T, i64>(planes, elements_mut(results), elements_mut(source), elements(places)),
    });
    Verdict::Done
});
