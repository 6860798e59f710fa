//! Transposing more than the caches hold.
//!
//! An ordinary store first fetches the line that it overwrites, and the scattered stores of a transpose defeat the
//! prefetcher. So each tile is turned in a buffer, and leaves it by stores that fetch nothing.

use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

use super::{Copier, Plane};
use crate::storage::Scratch;
use crate::sys::LINE_BYTES;
use crate::walk::Axis;

/// A smaller destination may still be in cache when the caller reads it.
pub const LEAST_BYTES: usize = 16 << 20;

const TILE_BYTES: usize = 64 << 10;
const TILE_ROWS: usize = 256;

/// Copies the plane and returns true, unless it is no transpose, is under a tile, or there is no memory for a buffer.
///
/// # Safety
/// As for [`super::Copier::plane`].
pub unsafe fn plane(copier: Copier, plane: &Plane) -> bool {
    let (Plane { rows, columns, .. }, width) = (*plane, copier.to.size());
    if !plane.is_transpose() || rows.size * columns.size * width < TILE_BYTES {
        return false;
    }
    let line = LINE_BYTES / width;
    let tile_columns = (TILE_BYTES / width / rows.size.min(TILE_ROWS) / line * line).min(columns.size);
    let tile_rows = TILE_BYTES / width / tile_columns;
    let is_one_run = rows.strides[0] == tile_columns && columns.size == tile_columns;
    if !is_one_run && tile_columns < 2 * line {
        return false;
    }
    // A line of padding keeps the rows of the buffer in different sets of the cache.
    let pitch = if is_one_run { tile_columns } else { tile_columns + line };
    let Ok(buffer) = Scratch::take(tile_rows * pitch * width) else { return false };
    // The first strip is cut short, so that the others start on a line.
    let lead = if tile_columns == columns.size { 0 } else { plane.to.addr() % LINE_BYTES / width };
    for start in (0..columns.size + lead).step_by(tile_columns) {
        let (column, end) = (start.saturating_sub(lead), (start + tile_columns - lead).min(columns.size));
        for row in (0..rows.size).step_by(tile_rows) {
            let tile = plane.part(copier, row..rows.size.min(row + tile_rows), column..end);
            let buffered = Plane { to: buffer.as_ptr(), rows: Axis { strides: [pitch, 1], ..tile.rows }, ..tile };
            let (height, bytes) = (tile.rows.size, tile.columns.size * width);
            let (runs, bytes) = if is_one_run { (1, height * bytes) } else { (height, bytes) };
            // SAFETY: the tile is part of the plane and fits the buffer, and each run is one or all of its rows.
            unsafe {
                copier.plane(&buffered);
                for run in 0..runs {
                    stream(tile.to.add(run * rows.strides[0] * width), buffered.to.add(run * pitch * width), bytes);
                }
            }
        }
    }
    // SAFETY: every x86-64 processor has SSE. The fence orders the streamed stores before anything that follows.
    unsafe { _mm_sfence() };
    true
}

/// Streams the whole lines, and copies the ends as usual.
///
/// # Safety
/// `bytes` are writable at `to` and readable at `from`, and a fence follows before they are read.
#[inline]
unsafe fn stream(to: *mut u8, from: *const u8, bytes: usize) {
    let head = (to.addr().wrapping_neg() % LINE_BYTES).min(bytes);
    let tail = head + (bytes - head) / LINE_BYTES * LINE_BYTES;
    // SAFETY: the three parts make up the bytes, and the middle one is aligned.
    unsafe {
        if tail - head < bytes {
            to.copy_from_nonoverlapping(from, head);
            to.add(tail).copy_from_nonoverlapping(from.add(tail), bytes - tail);
        }
        for at in (head..tail).step_by(size_of::<__m128i>()) {
            _mm_stream_si128(to.add(at).cast(), from.add(at).cast::<__m128i>().read_unaligned());
        }
    }
}
