//! Copying a plane within one dtype, where only the width of an element matters.

use super::{CopyKernel, LONG_ROW, Plane, fill, transpose};
use crate::element::Dtype;
use crate::simd::{Isa, Kernel, Lane, Simd, dispatch};

/// The side of the squares in which a plane is copied when neither side is in order.
const TILE: usize = 32;

/// # Safety
/// As for [`super::Copier::plane`].
#[inline]
pub unsafe fn plane(isa: Isa, dtype: Dtype, plane: &Plane) -> CopyKernel {
    // SAFETY: each type has the width of `dtype`, and is read and written unaligned.
    unsafe {
        match (plane.columns.strides, dtype.size()) {
            ([1, 1], width) => {
                dispatch(isa, CopyRows { plane, width });
                CopyKernel::Rows
            }
            (_, 1) => of_lanes::<i8>(isa, plane),
            (_, 2) => of_lanes::<i16>(isa, plane),
            (_, 4) => of_lanes::<i32>(isa, plane),
            (_, 8) => of_lanes::<i64>(isa, plane),
            ([1, 0], _) => {
                fill::wide_rows::<[i64; 2]>(plane);
                CopyKernel::Fill
            }
            _ => one_by_one::<[i64; 2]>(plane),
        }
    }
}

/// # Safety
/// As for [`super::Copier::plane`].
unsafe fn of_lanes<T: Lane>(isa: Isa, plane: &Plane) -> CopyKernel {
    // SAFETY: the contracts are the same, and each branch has the strides that its kernel needs.
    unsafe {
        if plane.columns.strides == [1, 0] && plane.columns.size * T::BYTES >= isa.vector_bytes() {
            fill::rows::<T>(isa, plane);
            CopyKernel::Fill
        } else if plane.is_transpose() && transpose::plane::<T>(isa, plane) {
            CopyKernel::Transpose
        } else {
            one_by_one::<T>(plane)
        }
    }
}

/// # Safety
/// As for [`super::Copier::plane`].
unsafe fn one_by_one<T: Copy>(plane: &Plane) -> CopyKernel {
    let Plane { rows, columns, .. } = *plane;
    // A loop over a handful of columns costs more than it copies, so it goes outside.
    let narrow = columns.size < 8 && rows.size > columns.size;
    let turned = if narrow { Plane { rows: columns, columns: rows, ..*plane } } else { *plane };
    let (rows, columns) = (turned.rows, turned.columns);
    let crossed = (1..columns.strides[1]).contains(&rows.strides[1]) && rows.size > 1;
    let run = if narrow {
        8 * TILE
    } else if crossed {
        TILE
    } else {
        columns.size.max(1)
    };
    for first_row in (0..rows.size).step_by(TILE) {
        for first_column in (0..columns.size).step_by(run) {
            for row in first_row..rows.size.min(first_row + TILE) {
                for column in first_column..columns.size.min(first_column + run) {
                    let (to, from) = turned.at::<T, T>(row, column);
                    // SAFETY: the row and the column are within the plane.
                    unsafe { to.write_unaligned(from.read_unaligned()) };
                }
            }
        }
    }
    CopyKernel::Strided
}

/// Rows that are dense on both sides. Made only under the contract of [`plane`].
struct CopyRows<'a> {
    plane: &'a Plane,
    width: usize,
}

impl CopyRows<'_> {
    /// Copies each row in pieces the size of `P`, the last of which steps back to end with the row.
    #[inline(always)]
    fn in_pieces<P: Copy>(&self, bytes: usize) {
        let Plane { mut to, mut from, rows, .. } = *self.plane;
        let [to_step, from_step] = rows.strides.map(|stride| stride * self.width);
        let last = bytes - size_of::<P>();
        for _ in 0..rows.size {
            // SAFETY: no piece starts after `last`, so each ends within the row.
            let piece = |at: usize| unsafe {
                to.add(at).cast::<P>().write_unaligned(from.add(at).cast::<P>().read_unaligned())
            };
            if bytes >= LONG_ROW {
                // SAFETY: this is exactly the row.
                unsafe { to.copy_from_nonoverlapping(from, bytes) };
            } else {
                let mut at = 0;
                while at < last {
                    piece(at);
                    at += size_of::<P>();
                }
                piece(last);
            }
            (to, from) = (to.wrapping_add(to_step), from.wrapping_add(from_step));
        }
    }
}

impl Kernel for CopyRows<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        match self.plane.columns.size * self.width {
            bytes if bytes >= S::BYTES => self.in_pieces::<S::Register<u8>>(bytes),
            bytes @ 16.. => self.in_pieces::<[u64; 2]>(bytes),
            bytes @ 8.. => self.in_pieces::<u64>(bytes),
            bytes @ 4.. => self.in_pieces::<u32>(bytes),
            bytes @ 2.. => self.in_pieces::<u16>(bytes),
            1 => self.in_pieces::<u8>(1),
            0 => {}
        }
    }
}
