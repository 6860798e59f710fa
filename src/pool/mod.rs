//! Pooling: check, plan, then run kernels on tiles.
//!
//! `general` and `flat` check a call and borrow its tensors. Both describe it as one [`Geometry`], and hand it to
//! `forward` or `backward`, which cut it into tiles (`memory`) and have `reduce` drive the `kernels` over each.

mod backward;
pub mod flat;
mod forward;
pub mod general;
mod kernels;
mod memory;
mod norm;
mod raw;
mod recent;
mod reduce;
mod select;
mod shape;

pub use kernels::Extremum;
pub use raw::{average, extreme};
pub use shape::{Axes, Axis, Divisor, FlatAxis, FlatPadding, FlatWindow, Geometry, IndexOrder, Mode, Window};
