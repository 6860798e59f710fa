//! Vector copies of a plane whose destination is dense along the columns and whose source is dense along the rows.

use std::marker::PhantomData;

use super::Plane;
use crate::simd::{Isa, Kernel, Lane, Simd, Vector, dispatch};
use crate::sys::LINE_BYTES;

/// A segment of a register: the bytes within which every instruction set interleaves lanes.
const SEGMENT: usize = 16;

/// The rows that are done together, and the bytes of each. A tile this size stays in the second cache.
const TILE_ROWS: usize = 256;
const TILE_ROW_BYTES: usize = 256;

/// Copies the plane and returns true, unless its shape suits no vector kernel.
///
/// # Safety
/// As for [`super::Copier::plane`], and the plane has the strides above.
pub unsafe fn plane<T: Lane>(isa: Isa, plane: &Plane) -> bool {
    let Plane { rows, columns, .. } = *plane;
    let lane = PhantomData::<T>;
    let (height, width) = (rows.size * T::BYTES, columns.size * T::BYTES);
    if height >= SEGMENT && width >= isa.vector_bytes() {
        dispatch(isa, Squares::<T, false> { plane, lane });
    } else if (2..=4).contains(&columns.size) && rows.strides[0] == columns.size {
        dispatch(isa, Channels { plane, lane, interleave: true });
    } else if (2..=4).contains(&rows.size) && columns.strides[1] == rows.size {
        dispatch(isa, Channels { plane, lane, interleave: false });
    } else if height >= isa.vector_bytes() && width >= SEGMENT {
        dispatch(isa, Squares::<T, true> { plane, lane });
    } else {
        return false;
    }
    true
}

/// Turns a square, one segment on a side, in each segment of the registers. The squares of a step lie side by side, or
/// above one another if `TALL`. Made only under the contract of [`plane`], for a plane that holds a whole step.
struct Squares<'a, T, const TALL: bool> {
    plane: &'a Plane,
    lane: PhantomData<T>,
}

impl<T: Lane, const TALL: bool> Kernel for Squares<'_, T, TALL> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let mut plane = *self.plane;
        // They are 1 already. Saying so spares the multiplications.
        (plane.columns.strides[0], plane.rows.strides[1]) = (1, 1);
        let (rows, columns) = (plane.rows.size, plane.columns.size);
        let (side, lanes, strip) = (SEGMENT / T::BYTES, S::BYTES / T::BYTES, TILE_ROW_BYTES / T::BYTES);
        let (height, width) = if TALL { (lanes, side) } else { (side, lanes) };
        // Rows a multiple of 512 bytes apart crowd into a few sets of the cache, so only a few can be unfinished.
        let is_crowded = (plane.rows.strides[0] * T::BYTES).is_multiple_of(512);
        let band = if is_crowded { LINE_BYTES / T::BYTES } else { TILE_ROWS };
        for first_column in (0..columns).step_by(strip) {
            for first_row in (0..rows).step_by(band) {
                let mut column = first_column;
                while column < columns.min(first_column + strip) {
                    let mut row = first_row;
                    while row < rows.min(first_row + band) {
                        // SAFETY: the last steps go back, so that they end with the plane.
                        unsafe { Self::step(simd, &plane, row.min(rows - height), column.min(columns - width)) };
                        row += height;
                    }
                    column += width;
                }
            }
        }
    }
}

impl<T: Lane, const TALL: bool> Squares<'_, T, TALL> {
    /// # Safety
    /// The rows and columns of a step from these on are in the plane.
    #[inline(always)]
    unsafe fn step<S: Simd>(simd: S, plane: &Plane, row: usize, column: usize) {
        let side = SEGMENT / T::BYTES;
        let (to, from) = plane.at::<T, T>(row, column);
        let (to_step, from_step) = (plane.rows.strides[0], plane.columns.strides[1]);
        let mut vectors = [Vector::splat(simd, T::default()); SEGMENT];
        for (index, vector) in vectors[..side].iter_mut().enumerate() {
            // SAFETY: each block is `side` of the step's rows, in one of its columns.
            *vector = unsafe {
                let first = from.add(index * from_step);
                if TALL { Vector::load(simd, first) } else { Vector::load_blocks(simd, first, side * from_step) }
            };
        }
        // A perfect shuffle moves one bit of the column's number into the row's.
        for _ in 0..side.ilog2() {
            let before = vectors;
            for index in 0..side / 2 {
                [vectors[2 * index], vectors[2 * index + 1]] = before[index].zip_blocks(before[index + side / 2]);
            }
        }
        for (index, vector) in vectors[..side].iter().enumerate() {
            // SAFETY: each block is `side` of the step's columns, in one of its rows.
            unsafe {
                if TALL {
                    for block in 0..S::BYTES / SEGMENT {
                        let lanes = (&raw const vector.register).cast::<T>().add(block * side);
                        to.add((block * side + index) * to_step)
                            .cast::<u8>()
                            .copy_from_nonoverlapping(lanes.cast(), SEGMENT);
                    }
                } else {
                    vector.store(to.add(index * to_step));
                }
            }
        }
    }
}

/// Two to four planar channels to or from dense pixels. Made only under the contract of [`plane`].
struct Channels<'a, T> {
    plane: &'a Plane,
    lane: PhantomData<T>,
    interleave: bool,
}

impl<T: Lane> Channels<'_, T> {
    /// With the channel count a constant, the compiler turns these loops into permutes.
    #[inline(always)]
    fn copy<const CHANNELS: usize>(&self) {
        let Plane { rows, columns, .. } = *self.plane;
        let (to, from) = self.plane.at::<T, T>(0, 0);
        // SAFETY: the offsets are the plane's own, for pixels and channels within it.
        let copy =
            |to_at: usize, from_at: usize| unsafe { to.add(to_at).write_unaligned(from.add(from_at).read_unaligned()) };
        if self.interleave {
            for pixel in 0..rows.size {
                (0..CHANNELS)
                    .for_each(|channel| copy(pixel * CHANNELS + channel, channel * columns.strides[1] + pixel));
            }
        } else {
            for pixel in 0..columns.size {
                (0..CHANNELS).for_each(|channel| copy(channel * rows.strides[0] + pixel, pixel * CHANNELS + channel));
            }
        }
    }
}

impl<T: Lane> Kernel for Channels<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        match if self.interleave { self.plane.columns.size } else { self.plane.rows.size } {
            2 => self.copy::<2>(),
            3 => self.copy::<3>(),
            _ => self.copy::<4>(),
        }
    }
}
