//! The forward passes, on raw views.
//!
//! Each is `unsafe` for one reason. The views are valid while it runs, have the geometry's sizes in the caller's order
//! (or are contiguous with as many elements), and the outputs overlap neither themselves, each other nor the input.
//! The values all have one dtype. A call that fails has written nothing.

#![allow(clippy::missing_safety_doc, reason = "the one contract is stated above")]

mod average;
mod bands;
mod extreme;
mod indexed;
mod limbs;
mod lp;

pub use average::average;
pub use extreme::extreme;
pub use lp::lp;
