//! The flags. They are one set of bits, of which each function takes some.

use crate::error::{Error, fault};

/// A window's flag: round the count of outputs up, but drop a last window that starts past the input.
pub const NDPOOL_CEIL_MODE: u32 = 1;
/// A window's flag: an average counts taps on the pads, though never the overhang of ceil mode.
pub const NDPOOL_COUNT_PADDING: u32 = 2;
/// A window's flag: int64 indices count within the whole input, not within one channel's plane.
pub const NDPOOL_INDEX_WHOLE_TENSOR: u32 = 4;
/// A window's flag: int64 indices count with the pooled axes reversed.
pub const NDPOOL_INDEX_COLUMN_MAJOR: u32 = 8;
/// A flag for reductions, filters and forward pooling: NaN is a missing value, and is not counted. Infinities are values.
pub const NDPOOL_SKIP_NAN: u32 = 16;
/// A flag for variances and deviations: divide by the count less 1. With a count of 1 that gives NaN.
pub const NDPOOL_UNBIASED: u32 = 32;
/// A flag for reductions: the reduced axes stay, with size 1.
pub const NDPOOL_KEEP_AXES: u32 = 64;
/// A flag for averages: an integer one rounds halves away from zero, and not to even.
pub const NDPOOL_ROUND_HALF_AWAY: u32 = 128;
/// A filter's flag: each window ends at its own element, and is not centred on it.
pub const NDPOOL_TRAILING: u32 = 256;

/// Each flag's name, and what it is for, in the order of their bits.
const FLAGS: [(&str, &str); 9] = [
    ("CEIL_MODE", "only pooling has windows"),
    ("COUNT_PADDING", "only pooling has pads"),
    ("INDEX_WHOLE_TENSOR", "only pooling numbers its indices so"),
    ("INDEX_COLUMN_MAJOR", "only pooling numbers its indices so"),
    ("SKIP_NAN", "only reductions, filters and the forward max, min and avg pooling skip NaN"),
    ("UNBIASED", "only a variance or a deviation has a bias"),
    ("KEEP_AXES", "only a reduction drops axes"),
    ("ROUND_HALF_AWAY", "only a forward average or a median rounds"),
    ("TRAILING", "only a filter's window can trail"),
];

/// For an argument called `name`, some of whose `flags` are not among the `accepted`.
#[cold]
pub(super) fn refusal(name: &str, flags: u32, accepted: u32) -> Error {
    let bit = (flags & !accepted).ilog2();
    match FLAGS.get(bit as usize) {
        Some((flag, reason)) => fault!(Argument, "{name} has NDPOOL_{flag} ({}), but {reason}", 1 << bit),
        None => fault!(Argument, "{name} is {flags}, but only the flags up to {} exist", 1 << (FLAGS.len() - 1)),
    }
}
