//! The loops of the filters that pooling has no plan for.

mod extend;
mod histogram;
mod network;
mod parts;
mod ranks;
mod rows;
mod sample;
mod selection;
mod sorting;
mod squares;

pub use extend::{Extension, extend};
pub use histogram::{histogram_bytes, medians_by_histogram};
pub use network::Network;
pub use parts::for_each_part;
pub use ranks::{RANK_BYTES, medians_by_rank};
pub use rows::{Rows, RowsMut, has_dense_rows, has_nan};
pub use sample::Sample;
pub use selection::Selection;
pub use sorting::{SORTED_BYTES, medians_by_sorting};
pub use squares::medians_of_squares;
