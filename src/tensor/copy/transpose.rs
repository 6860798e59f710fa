//! Vector copies of a plane whose destination is dense along the columns and whose source is dense along the rows.

use std::marker::PhantomData;

use super::Plane;
use crate::simd::{Isa, Kernel, Lane, Simd, Vector, dispatch};

/// The bytes within which every instruction set interleaves lanes.
const BLOCK: usize = 16;
const CACHE_LINE: usize = 64;

/// The bytes of each destination row that are written before the next rows are begun.
const STRIP: usize = 256;

/// Copies the plane and returns true, unless its shape suits no vector kernel.
///
/// # Safety
/// As for [`super::copy`], and the plane has the strides above.
pub unsafe fn plane<T: Lane>(isa: Isa, plane: &Plane) -> bool {
    let Plane { rows, columns, .. } = *plane;
    let lane = PhantomData::<T>;
    let has_squares = |isa: Isa| rows.size * T::BYTES >= BLOCK && columns.size * T::BYTES >= isa.vector_bytes();
    if has_squares(isa) {
        dispatch(isa, Squares { plane, lane });
    } else if (2..=4).contains(&columns.size) && rows.strides[0] == columns.size {
        dispatch(isa, Channels { plane, lane, interleave: true });
    } else if (2..=4).contains(&rows.size) && columns.strides[1] == rows.size {
        dispatch(isa, Channels { plane, lane, interleave: false });
    } else if has_squares(Isa::PORTABLE) {
        dispatch(Isa::PORTABLE, Squares { plane, lane });
    } else {
        return false;
    }
    true
}

/// A plane of at least a block of rows and a vector of columns. Made only under the contract of [`plane`].
struct Squares<'a, T> {
    plane: &'a Plane,
    lane: PhantomData<T>,
}

impl<T: Lane> Kernel for Squares<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let mut plane = *self.plane;
        // They are 1 already. Saying so spares the multiplications.
        (plane.columns.strides[0], plane.rows.strides[1]) = (1, 1);
        let (rows, columns) = (plane.rows.size, plane.columns.size);
        let (side, lanes, line, strip) =
            (BLOCK / T::BYTES, S::BYTES / T::BYTES, CACHE_LINE / T::BYTES, STRIP / T::BYTES);
        // Each line of the source is used up at once, because strides of a power of two leave no room to keep it.
        for first_column in (0..columns).step_by(strip) {
            for first_row in (0..rows).step_by(line) {
                let mut column = first_column;
                while column < columns.min(first_column + strip) {
                    let mut row = first_row;
                    while row < rows.min(first_row + line) {
                        // SAFETY: the last steps go back, so that they end with the plane.
                        unsafe { turn::<S, T>(simd, &plane, row.min(rows - side), column.min(columns - lanes)) };
                        row += side;
                    }
                    column += lanes;
                }
            }
        }
    }
}

/// Copies a block of rows by a vector of columns: squares side by side, each turned within its block of the registers.
///
/// # Safety
/// Those rows and columns are in the plane.
#[inline(always)]
unsafe fn turn<S: Simd, T: Lane>(simd: S, plane: &Plane, row: usize, column: usize) {
    let side = BLOCK / T::BYTES;
    let (to, from) = plane.at::<T, T>(row, column);
    let (to_step, from_step) = (plane.rows.strides[0], plane.columns.strides[1]);
    let mut vectors = [Vector::splat(simd, T::default()); BLOCK];
    for (index, vector) in vectors[..side].iter_mut().enumerate() {
        // SAFETY: each block is `side` rows of one of the columns.
        *vector = unsafe { Vector::load_blocks(simd, from.add(index * from_step), side * from_step) };
    }
    // A perfect shuffle moves one bit of the column's number into the row's.
    for _ in 0..side.ilog2() {
        let before = vectors;
        for index in 0..side / 2 {
            [vectors[2 * index], vectors[2 * index + 1]] = before[index].zip_blocks(before[index + side / 2]);
        }
    }
    for (index, vector) in vectors[..side].iter().enumerate() {
        // SAFETY: each vector is the columns of one of the rows.
        unsafe { vector.store(to.add(index * to_step)) };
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
