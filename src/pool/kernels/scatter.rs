//! Moves values between windows and their places, one at a time. A place outside its plane is skipped.

use std::ops::AddAssign;

use num_complex::{Complex32, Complex64};

use super::elements::{elements, elements_mut, sizes_of};
use super::{Call, Kernel, Verdict};
use crate::element::{Dtype, Element, with_element};

/// Clears the output, and adds each value at its place.
pub static SCATTER_ADD: Kernel = Kernel::fixed("scatter-add", |call| {
    fn add<T: Element + AddAssign>(call: Call) -> Verdict {
        let overlap = call.windows.forward.iter().map(|axis| axis.window.kernel / axis.window.stride.max(1));
        let order = match overlap.fold(1, i64::saturating_mul) {
            _ if sizes_of(call.inputs[0])[4] >= MANY_CHANNELS => Order::Forward,
            MUCH_OVERLAP.. => Order::Quarters,
            _ => Order::Strided,
        };
        scatter::<T>(call, order, |total, value| *total += value)
    }
    match call.outputs[0].dtype() {
        Dtype::Float32 => add::<f32>(call),
        Dtype::Float64 => add::<f64>(call),
        Dtype::Complex32 => add::<Complex32>(call),
        _ => add::<Complex64>(call),
    }
});

/// Clears the output, and writes each value at its place. Of equal places the last wins.
pub static SCATTER_ASSIGN: Kernel = Kernel::fixed("scatter-assign", |call| {
    with_element!(call.outputs[0].dtype(), T => {
        scatter::<T>(call, Order::Forward, |element, value| *element = value)
    })
});

/// From so many windows on an input, most have the same winner as their neighbours.
const MUCH_OVERLAP: i64 = 16;
/// So many keep apart the additions to one place.
const MANY_CHANNELS: usize = 8;
/// Several planes of this size stay in the first-level cache together.
const SMALL_PLANE_BYTES: usize = 4 << 10;

/// How the windows take turns. An addition waits for the one before it to the same place, so those should be far apart.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Forward,
    /// Every eighth of 64. Memory is still read in one stream.
    Strided,
    /// Among four small planes, or among the quarters of a larger one.
    Quarters,
}

fn planes(call: &Call) -> usize {
    if call.settings.is_one_plane { 1 } else { sizes_of(call.inputs[0])[0] }
}

#[inline(always)]
fn scatter<T: Element>(call: Call, order: Order, update: impl Fn(&mut T, T)) -> Verdict {
    let (planes, Call { outputs, inputs, .. }) = (planes(&call), call);
    let (totals, values) = (elements_mut::<T>(&mut outputs[0]), elements::<T>(inputs[0]));
    match inputs[1].dtype() {
        Dtype::Int32 => scatter_planes(order, planes, totals, values, elements::<i32>(inputs[1]), update),
        _ => scatter_planes(order, planes, totals, values, elements::<i64>(inputs[1]), update),
    }
    Verdict::Done
}

#[inline(always)]
fn scatter_planes<T: Element, P: Copy + Into<i64>>(
    order: Order,
    planes: usize,
    totals: &mut [T],
    values: &[T],
    places: &[P],
    update: impl Fn(&mut T, T),
) {
    let (length, count, mut plane) = (totals.len() / planes, values.len() / planes, 0);
    let is_small = length * size_of::<T>() <= SMALL_PLANE_BYTES;
    assert!(places.len() == values.len());
    while plane < planes {
        let together = if order != Order::Forward && is_small && plane + 4 <= planes { 4 } else { 1 };
        let (totals, first) = (&mut totals[plane * length..][..together * length], plane * count);
        bytemuck::fill_zeroes(totals);
        let (totals, values, places) = (totals.as_mut_ptr(), values[first..].as_ptr(), places[first..].as_ptr());
        // SAFETY: each caller names one of these planes, and a window of it. The place is checked.
        let put = |plane: usize, window: usize| unsafe {
            let place = places.add(window).read().into() as usize;
            if place < length {
                update(&mut *totals.add(plane * length).add(place), values.add(window).read());
            }
        };
        let in_quarters = |quarter: usize, planes: usize| {
            for window in 0..quarter {
                (0..4).for_each(|part| put(part * planes, window + part * quarter));
            }
            4 * quarter
        };
        let done = match order {
            _ if together == 4 => in_quarters(count, 1),
            Order::Quarters => in_quarters(count / 4, 0),
            Order::Strided => {
                for block in 0..count / 64 {
                    for window in 64 * block..64 * block + 8 {
                        (0..8).for_each(|part| put(0, window + 8 * part));
                    }
                }
                count / 64 * 64
            }
            Order::Forward => 0,
        };
        (done..count).for_each(|window| put(0, window));
        plane += together;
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
