//! Dense rows that each repeat one element of the source.

use std::marker::PhantomData;

use super::{LONG_ROW, Plane};
use crate::simd::{Isa, Kernel, Lane, Simd, Vector, dispatch};

/// # Safety
/// As for [`super::Copier::plane`]. The rows are as above, and no shorter than a vector.
pub unsafe fn rows<T: Lane>(isa: Isa, plane: &Plane) {
    #[cfg(target_arch = "x86_64")]
    if plane.columns.size * T::BYTES >= LONG_ROW {
        // SAFETY: each row is part of the plane.
        return (0..plane.rows.size).for_each(|row| unsafe { string_store::<T>(plane, row) });
    }
    dispatch(isa, VectorStores::<T> { plane, lane: PhantomData });
}

/// Like `memset`, a string store overwrites whole lines without fetching them, which vector stores cannot do.
///
/// # Safety
/// As for [`rows`], and the row is in the plane.
#[cfg(target_arch = "x86_64")]
unsafe fn string_store<T: Lane>(plane: &Plane, row: usize) {
    let (to, from) = plane.at::<T, T>(row, 0);
    let (to, bytes) = (to.cast::<u8>(), plane.columns.size * T::BYTES);
    let mask = u64::MAX >> (64 - 8 * T::BYTES);
    // SAFETY: all the stores lie within the row, which is longer than a line. The direction flag is clear by the ABI.
    unsafe {
        let word = (from.read_unaligned().to_raw() as u64 & mask) * (u64::MAX / mask);
        to.cast::<[u64; 8]>().write_unaligned([word; 8]);
        to.add(bytes - 8).cast::<u64>().write_unaligned(word);
        let head = to.addr().wrapping_neg() % crate::sys::LINE_BYTES / T::BYTES * T::BYTES;
        std::arch::asm!(
            "rep stosq",
            inout("rdi") to.add(head) => _,
            inout("rcx") (bytes - head) / 8 => _,
            in("rax") word,
            options(nostack, preserves_flags),
        );
    }
}

/// Rows of elements that are wider than any lane: a first stretch is filled, and the rest is copied from it.
///
/// # Safety
/// As for [`rows`].
pub unsafe fn wide_rows<T: Copy>(plane: &Plane) {
    let length = plane.columns.size;
    let stretch = length.min(4 * LONG_ROW / size_of::<T>());
    for row in 0..plane.rows.size {
        let (to, from) = plane.at::<T, T>(row, 0);
        // SAFETY: `from` is the row's element, and each later stretch lies in the row after the first.
        unsafe {
            let value = from.read();
            (0..stretch).for_each(|index| to.add(index).write(value));
            for first in (stretch..length).step_by(stretch.max(1)) {
                to.add(first).copy_from_nonoverlapping(to, stretch.min(length - first));
            }
        }
    }
}

/// Made only under the contract of [`rows`].
struct VectorStores<'a, T> {
    plane: &'a Plane,
    lane: PhantomData<T>,
}

impl<T: Lane> Kernel for VectorStores<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (plane, lanes) = (*self.plane, Vector::<S, T>::LANES);
        let length = plane.columns.size;
        for row in 0..plane.rows.size {
            let (to, from) = plane.at::<T, T>(row, 0);
            // SAFETY: `from` is the row's element, and every store starts at least a vector before the row's end.
            unsafe {
                let vector = Vector::splat(simd, from.read_unaligned());
                for index in 0..length / lanes {
                    vector.store(to.add(index * lanes));
                }
                vector.store(to.add(length - lanes));
            }
        }
    }
}
