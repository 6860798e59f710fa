//! The backward passes, on raw views. A tile is a part of the input's gradient, which is written once.
//!
//! Each is `unsafe` as the forward passes are, with `grad_input` as the output. A call that fails has written nothing.

#![allow(clippy::missing_safety_doc, reason = "the one contract is stated above")]

mod average;
mod extreme;
mod gather;
mod landing;
mod lp;
mod offsets;
mod router;
mod scatter;
mod spread;
mod taps;
mod unpool;

pub use average::average;
pub use extreme::{Winners, extreme, unpool};
pub use lp::lp;
pub use unpool::unpool_backward;

use super::shape::Axes;

/// The inputs along each axis under which a tile would mostly repeat its neighbours' work.
fn least_tile(axes: &Axes) -> [usize; 3] {
    axes.map(|axis| axis.least_tile().saturating_mul(axis.window.stride as usize))
}
