//! The checked geometry of a call, from a general window or from Owl's flat arguments. Plain arithmetic.

mod axis;
mod flat;
mod geometry;
mod transposed;
mod window;

pub use axis::{Axes, Axis, Run};
pub use flat::{FlatAxis, FlatPadding, FlatWindow, flat_output_size};
pub use geometry::{CallerSizes, Divisor, Geometry, IndexOrder, NO_TAP};
pub use window::{Mode, Window};
