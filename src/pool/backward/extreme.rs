//! The gradient of max and min pooling, and unpooling: both take each window's value to its winner.

use super::landing::Landing;
use super::taps::check_taps;
use super::{offsets, router};
use crate::element::Dtype;
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::kernels::Extremum;
use crate::pool::memory::{Block, volume};
use crate::pool::raw::View;
use crate::pool::shape::Geometry;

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
    router::route(execution, geometry, landing, extremum, [&target, &source, &evidence])
}
