//! The gradient of unpooling: the outputs, last first, each take the gradient at their index and leave 0 there.

use super::offsets::check_offsets;
use super::taps::check_taps;
use crate::element::{Dtype, with_element};
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::memory::{Block, indices};
use crate::pool::raw::View;
use crate::pool::select::NO_TAP;
use crate::pool::shape::Geometry;

pub unsafe fn unpool_backward(
    execution: Execution,
    geometry: &Geometry,
    grad_input: View,
    grad_output: View,
    saved: View,
) -> Result<()> {
    if geometry.is_empty() {
        return Ok(());
    }
    // SAFETY: the caller vouches for the views.
    let (target, source, saved) = unsafe {
        (Block::output(geometry, grad_input), Block::input(geometry, grad_output), Block::output(geometry, saved))
    };
    if saved.dtype() == Dtype::Uint8 {
        check_taps(execution.isa, geometry, &saved)?;
    } else {
        check_offsets(geometry, &saved)?;
    }
    let (sizes, strides, tap_steps) = (source.sizes(), geometry.index_strides(), geometry.tap_number_steps());
    let named = |at: [usize; 5]| -> Option<[usize; 5]> {
        if saved.dtype() == Dtype::Int64 {
            let index = usize::try_from(saved.get::<i64>(at)).ok()?;
            return Some(std::array::from_fn(|axis| {
                index.checked_div(strides[axis]).map_or(at[axis], |i| i % sizes[axis])
            }));
        }
        let (tap, mut place) = (Some(saved.get::<u8>(at)).filter(|&tap| tap != NO_TAP)?, at);
        for (pooled, axis) in geometry.axes.iter().enumerate() {
            let along = i64::from(tap) / tap_steps[pooled] % axis.window.kernel;
            place[pooled + 1] = axis.window.position(at[pooled + 1] as i64, along) as usize;
        }
        Some(place)
    };
    let order = if geometry.is_channels_last() { [0, 1, 2, 3, 4] } else { [0, 4, 1, 2, 3] };
    let (mut taken, outputs) = (std::collections::HashSet::new(), target.sizes());
    for forward in indices(order.map(|axis| outputs[axis])) {
        let mut at = [0; 5];
        order.iter().zip(forward).for_each(|(&axis, index)| at[axis] = outputs[axis] - 1 - index);
        let place = named(at).filter(|&place| taken.insert(place));
        with_element!(target.dtype(), T => target.set(at, place.map_or(T::default(), |place| source.get::<T>(place))));
    }
    Ok(())
}
