//! Moves values between windows and their places, one at a time. A place outside its plane is skipped.

use std::ops::AddAssign;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use super::elements::{bytes, bytes_mut, elements, elements_mut, sizes_of};
use super::runs::Runs;
use super::{Call, Kernel, Verdict};
use crate::element::{Dtype, Element};
use crate::simd::{Isa, Lane, dispatch, prefetch, vectorised};

/// Clears the output, and adds each value at its place.
pub static SCATTER_ADD: Kernel = Kernel::fixed("scatter-add", |call| {
    fn with_places<T: Element + AddAssign>(call: Call) {
        if call.inputs[1].dtype() == Dtype::Int32 { add::<T, i32>(call) } else { add::<T, i64>(call) }
    }
    match call.outputs[0].dtype() {
        Dtype::Float32 => with_places::<f32>(call),
        Dtype::Float64 => with_places::<f64>(call),
        Dtype::Complex32 => with_places::<Complex32>(call),
        _ => with_places::<Complex64>(call),
    }
    Verdict::Done
});

/// The same for float32 and 32-bit places. It first sums the runs of windows with one winner, along `settings.run_axis`.
pub static SCATTER_RUNS: Kernel = Kernel::fixed("scatter-runs", |call| {
    let (planes, Call { isa, settings, outputs, inputs, workspace, .. }) = (planes(&call), call);
    let (totals, values, places) = (elements_mut::<f32>(&mut outputs[0]), elements(inputs[0]), elements(inputs[1]));
    let (length, count) = (totals.len() / planes, values.len() / planes);
    let period = sizes_of(inputs[0])[settings.run_axis + 2..].iter().product::<usize>();
    for plane in 0..planes {
        let (mut totals, windows) =
            (Totals::new(&mut totals[plane * length..][..length]), plane * count..(plane + 1) * count);
        if count > 0 {
            let add = &mut |values: &[f32], places: &[i32]| totals.add(isa, Order::Forward, values, places);
            dispatch(isa, Runs { values: &values[windows.clone()], places: &places[windows], period, workspace, add });
        }
        totals.finish();
    }
    Verdict::Done
});

/// The same for halves that get only a few float32 values. They are summed in the second output, of which only their
/// places are cleared and converted.
pub static SCATTER_SPARSE: Kernel = Kernel::fixed("scatter-sparse", |call| {
    fn add<P: Lane>(
        planes: usize,
        [results, totals]: [&mut [u8]; 2],
        values: &[f32],
        places: &[P],
        narrow: fn(f32) -> u16,
    ) {
        let (results, totals) = (cast_slice_mut::<_, u16>(results), cast_slice_mut::<_, f32>(totals));
        let (length, count) = (results.len() / planes, values.len() / planes);
        results.fill(0);
        for plane in 0..planes {
            let windows = places[plane * count..][..count].iter().zip(&values[plane * count..]);
            let inside =
                windows.map(|(place, value)| (place.to_raw() as usize, value)).filter(|&(place, _)| place < length);
            inside.clone().for_each(|(place, _)| totals[place] = 0.0);
            inside.clone().for_each(|(place, value)| totals[place] += value);
            inside.for_each(|(place, _)| results[plane * length + place] = narrow(totals[place]));
        }
    }
    let (planes, [values, places], [results, totals]) =
        (planes(&call), [0, 1].map(|input| call.inputs[input]), call.outputs)
    else {
        panic!("it has two outputs")
    };
    let narrow = match results.dtype() {
        Dtype::Float16 => |total| f16::from_f32(total).to_bits(),
        _ => |total| bf16::from_f32(total).to_bits(),
    };
    let outputs = [bytes_mut(results), bytes_mut(totals)];
    match places.dtype() {
        Dtype::Int32 => add::<i32>(planes, outputs, elements(values), elements(places), narrow),
        _ => add::<i64>(planes, outputs, elements(values), elements(places), narrow),
    }
    Verdict::Done
});

/// From so many windows on an input, most have the same winner as their neighbours.
const MUCH_OVERLAP: i64 = 16;
/// So many keep apart the additions to one place.
const MANY_CHANNELS: usize = 8;
/// Under so many windows on a plane, the order of their additions does not matter.
const FEW_WINDOWS: usize = 8;
/// Several planes of this size stay in the first-level cache together.
const SMALL_PLANE_BYTES: usize = 4 << 10;
/// A plane of this size is taken in batches of windows, and cleared just ahead of them so that it stays in cache.
/// The second size is for int64 places: a look at those costs more, and their tiles are whole planes.
const LARGE_PLANE_BYTES: [usize; 2] = [96 << 10, 2 << 20];
const BATCH: usize = 2048;
const CLEARED_BYTES: usize = 16 << 10;
/// How far it prefetches.
const WINDOWS_AHEAD: usize = 512;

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

fn add<T: Element + AddAssign, P: Element + Lane>(call: Call) {
    let overlap = call.windows.forward.iter().map(|axis| axis.window.kernel / axis.window.stride.max(1));
    let order = match overlap.fold(1, i64::saturating_mul) {
        _ if sizes_of(call.inputs[0])[4] >= MANY_CHANNELS => Order::Forward,
        MUCH_OVERLAP.. => Order::Quarters,
        _ => Order::Strided,
    };
    let (planes, Call { isa, outputs, inputs, .. }) = (planes(&call), call);
    let (totals, values, places) =
        (elements_mut::<T>(&mut outputs[0]), elements::<T>(inputs[0]), elements::<P>(inputs[1]));
    let (length, count, mut plane) = (totals.len() / planes, values.len() / planes, 0);
    if (1..FEW_WINDOWS).contains(&count) && (1..=SMALL_PLANE_BYTES).contains(&(length * size_of::<T>())) {
        return add_few(length, count, totals, values, places);
    }
    while plane < planes {
        let is_small = length * size_of::<T>() <= SMALL_PLANE_BYTES;
        let together = if order != Order::Forward && is_small && plane + 4 <= planes { 4 } else { 1 };
        let (totals, windows) =
            (&mut totals[plane * length..][..together * length], plane * count..(plane + together) * count);
        let (values, places) = (&values[windows.clone()], &places[windows]);
        if length * size_of::<T>() >= LARGE_PLANE_BYTES[P::BYTES / 8] {
            let mut totals = Totals::new(totals);
            for (values, places) in values.chunks(BATCH).zip(places.chunks(BATCH)) {
                totals.add(isa, order, values, places);
            }
            totals.finish();
        } else {
            bytemuck::fill_zeroes(totals);
            add_to_planes::<T, P, false>(order, together == 4, totals, values, places);
        }
        plane += together;
    }
}

/// For planes of `length` inputs and `count` windows, as in global pooling. Clearing them is most of the work, and
/// takes less time for many at once.
fn add_few<T: Element + AddAssign, P: Lane>(length: usize, count: usize, totals: &mut [T], values: &[T], places: &[P]) {
    let planes = CLEARED_BYTES / (length * size_of::<T>());
    let mut windows = values.chunks(count).zip(places.chunks(count));
    for totals in totals.chunks_mut(planes * length) {
        bytemuck::fill_zeroes(totals);
        for (totals, (values, places)) in totals.chunks_mut(length).zip(&mut windows) {
            for (&value, place) in values.iter().zip(places) {
                if let Some(total) = totals.get_mut(place.to_raw() as usize) {
                    *total += value;
                }
            }
        }
    }
}

/// A plane that is cleared just ahead of the additions to it.
struct Totals<'a, T> {
    plane: &'a mut [T],
    cleared: usize,
}

impl<'a, T: Element + AddAssign> Totals<'a, T> {
    fn new(plane: &'a mut [T]) -> Self {
        Totals { plane, cleared: 0 }
    }

    fn add<P: Lane>(&mut self, isa: Isa, order: Order, values: &[T], places: &[P]) {
        let [least, most] = range_of(isa, places);
        let length = self.plane.len();
        if most >= self.cleared as i64 {
            let end = (most as usize + 1).max(self.cleared + CLEARED_BYTES / size_of::<T>()).min(length);
            bytemuck::fill_zeroes(&mut self.plane[std::mem::replace(&mut self.cleared, end)..end]);
        }
        if least < 0 || most >= length as i64 {
            add_to_planes::<T, P, true>(order, false, self.plane, values, places)
        } else {
            add_to_planes::<T, P, false>(order, false, self.plane, values, places)
        }
    }

    fn finish(self) {
        bytemuck::fill_zeroes(&mut self.plane[self.cleared..]);
    }
}

#[inline(never)]
fn range_of<P: Lane>(isa: Isa, places: &[P]) -> [i64; 2] {
    vectorised(
        isa,
        inlined!(move || {
            let (mut least, mut most) = (P::HIGHEST, P::LOWEST);
            for &place in places {
                (least, most) = (if place < least { place } else { least }, if place > most { place } else { most });
            }
            [least.to_raw(), most.to_raw()]
        }),
    )
}

/// For one plane, or four. At the ends of a tile `MANY_OUTSIDE` places lie in its neighbours, too many to predict.
#[inline(never)]
fn add_to_planes<T: Element + AddAssign, P: Lane, const MANY_OUTSIDE: bool>(
    order: Order,
    are_four: bool,
    totals: &mut [T],
    values: &[T],
    places: &[P],
) {
    #[cold]
    fn rarely() {}

    assert!(places.len() == values.len());
    let (length, count, mut discarded) = (totals.len() >> (2 * u32::from(are_four)), values.len(), [T::default(); 8]);
    let (totals, discarded, values, places) =
        (totals.as_mut_ptr(), discarded.as_mut_ptr(), values.as_ptr(), places.as_ptr());
    // SAFETY: each caller names one of these planes, a window of it, and a turn under 8. The place is checked.
    let put = named_inlined!(move |plane: usize, window: usize, turn: usize| unsafe {
        let (place, value) = (places.add(window).read().to_raw() as usize, values.add(window).read());
        let total = totals.add(plane * length).wrapping_add(place);
        if MANY_OUTSIDE {
            *std::hint::select_unpredictable(place < length, total, discarded.add(turn)) += value;
        } else if place < length {
            *total += value;
        } else {
            rarely();
        }
    });
    let in_quarters = named_inlined!(move |planes: usize| {
        for window in 0..count / 4 {
            for part in 0..4 {
                put(part * planes, window + part * (count / 4), part);
            }
        }
        count / 4 * 4
    });
    let in_eights = named_inlined!(move |apart: usize| {
        for block in 0..count / (8 * apart) {
            for window in 8 * apart * block..8 * apart * block + apart {
                let ahead = 8 * (window - 7 * apart * block) + WINDOWS_AHEAD;
                prefetch(places.wrapping_add(ahead).cast());
                prefetch(values.wrapping_add(ahead).cast());
                for part in 0..8 {
                    put(0, window + apart * part, part);
                }
            }
        }
        count / (8 * apart) * (8 * apart)
    });
    let done = match order {
        _ if are_four => in_quarters(1),
        // The other orders take much code, and are for the common types alone.
        _ if const { T::DTYPE.is_complex() } => 0,
        Order::Quarters => in_quarters(0),
        Order::Strided => in_eights(8),
        Order::Forward => in_eights(1),
    };
    for window in done..count {
        put(0, window, 0);
    }
}

/// Runs `$body` with `$T` as the bytes of an element of `$dtype`.
macro_rules! with_size {
    ($dtype:expr, $T:ident => $body:expr) => { with_size!(@each $dtype, $T, $body, 1 2 4 8 16) };
    (@each $dtype:expr, $T:ident, $body:expr, $($size:literal)+) => {
        match $dtype.size() {
            $($size => {
                type $T = [u8; $size];
                $body
            })+
            _ => unreachable!("no dtype has another size"),
        }
    };
}

/// Clears the output, and writes each value at its place. Of equal places the last wins.
pub static SCATTER_ASSIGN: Kernel = Kernel::fixed("scatter-assign", |call| {
    fn assign<T: Pod, P: Copy + Into<i64>>(planes: usize, results: &mut [u8], values: &[u8], places: &[P]) {
        let (results, values) = (cast_slice_mut::<_, T>(results), cast_slice::<_, T>(values));
        let (length, count) = (results.len() / planes, values.len() / planes);
        for plane in 0..planes {
            let results = &mut results[plane * length..][..length];
            bytemuck::fill_zeroes(results);
            for (&value, &place) in values[plane * count..][..count].iter().zip(&places[plane * count..]) {
                if let Some(result) = results.get_mut(place.into() as usize) {
                    *result = value;
                }
            }
        }
    }
    let (planes, [values, places], results) =
        (planes(&call), [0, 1].map(|input| call.inputs[input]), &mut call.outputs[0]);
    with_size!(results.dtype(), T => match places.dtype() {
        Dtype::Int32 => assign::<T, i32>(planes, bytes_mut(results), bytes(values), elements(places)),
        _ => assign::<T, i64>(planes, bytes_mut(results), bytes(values), elements(places)),
    });
    Verdict::Done
});

/// Takes each value from its place in the second output, and leaves 0 there. It goes backward, so that of equal places
/// only the last gets the value.
pub static TAKE: Kernel = Kernel::fixed("take", |call| {
    fn take<T: Pod + Default, P: Copy + Into<i64>>(planes: usize, results: &mut [u8], source: &mut [u8], places: &[P]) {
        let (results, source) = (cast_slice_mut::<_, T>(results), cast_slice_mut::<_, T>(source));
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
    with_size!(results.dtype(), T => match places.dtype() {
        Dtype::Int32 => take::<T, i32>(planes, bytes_mut(results), bytes_mut(source), elements(places)),
        _ => take::<T, i64>(planes, bytes_mut(results), bytes_mut(source), elements(places)),
    });
    Verdict::Done
});
