//! Where a call's elements lie, how they are cut into tiles, and each thread's scratch.

mod block;
mod frame;
mod lines;
mod region;
mod staging;
mod tiling;
mod workspace;

pub use block::{Block, CHANNELS, PLANES, WIDTH, volume};
pub use frame::Frame;
pub use lines::{for_each_line, indices, real_taps, tap_steps};
pub use region::Region;
pub use staging::Operand;
pub use tiling::{Needs, Tiling};
pub use workspace::{Workspace, room_for};
