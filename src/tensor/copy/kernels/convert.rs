//! Copying a plane from one dtype to another. Only dense runs are converted; other strides go through a buffer.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;

use super::{Copier, CopyKernel, Plane, moves};
use crate::element::{Dtype, Element, round_to_odd, with_element};
use crate::simd::{Isa, Kernel, MAX_VECTOR_BYTES, Simd, Vector, dispatch};

const BUFFER_BYTES: usize = 8192;

/// Shorter dense rows are gathered into one long run first.
const SHORT_ROW: usize = 16;

#[repr(align(64))]
struct Buffer(UnsafeCell<MaybeUninit<[u8; BUFFER_BYTES]>>);

impl Buffer {
    fn new() -> Self {
        Buffer(UnsafeCell::new(MaybeUninit::uninit()))
    }

    fn address(&self) -> *mut u8 {
        self.0.get().cast()
    }

    fn as_destination_of(&self, mut tile: Plane) -> Plane {
        (tile.to, tile.rows.strides[0], tile.columns.strides[0]) = (self.address(), tile.columns.size, 1);
        tile
    }

    fn as_source_of(&self, mut tile: Plane) -> Plane {
        (tile.from, tile.rows.strides[1], tile.columns.strides[1]) = (self.address(), tile.columns.size, 1);
        tile
    }
}

/// # Safety
/// As for [`super::Copier::plane`].
pub unsafe fn plane(copier: Copier, plane: &Plane) -> CopyKernel {
    let is_dense = plane.columns.strides == [1, 1] && (plane.columns.size >= SHORT_ROW || plane.rows.size == 1);
    // SAFETY: the contracts are the same.
    unsafe { if is_dense { dense(copier, plane) } else { through_buffers(copier, plane) } }
    if is_dense { CopyKernel::Convert } else { CopyKernel::BufferedConvert }
}

/// Gathers a tile, converts it and scatters it. A side whose rows are long and dense needs no buffer.
///
/// # Safety
/// As for [`super::Copier::plane`].
#[inline(never)]
unsafe fn through_buffers(copier: Copier, plane: &Plane) {
    let Plane { rows, columns, .. } = *plane;
    let room = BUFFER_BYTES / copier.to.size().max(copier.from.size());
    // A source that is dense along the rows is read in whole cache lines.
    let least_rows = if rows.strides[1] == 1 { rows.size.clamp(1, 32) } else { 1 };
    let tile_columns = columns.size.clamp(1, room / least_rows);
    let tile_rows = room / tile_columns;
    let (gathered, converted) = (Buffer::new(), Buffer::new());
    for row in (0..rows.size).step_by(tile_rows) {
        for column in (0..columns.size).step_by(tile_columns) {
            let last = (rows.size.min(row + tile_rows), columns.size.min(column + tile_columns));
            let mut tile = plane.part(copier, row..last.0, column..last.1);
            let width = tile.columns.size;
            let is_dense =
                |side: usize| columns.strides[side] == 1 && (width >= SHORT_ROW || rows.strides[side] == width);
            // SAFETY: the tile is within the plane and fits each buffer, which is written before it is read.
            unsafe {
                if !is_dense(1) {
                    moves::plane(copier.isa, copier.from, &gathered.as_destination_of(tile));
                    tile = gathered.as_source_of(tile);
                }
                if is_dense(0) {
                    dense(copier, &tile);
                } else {
                    dense(copier, &converted.as_destination_of(tile));
                    moves::plane(copier.isa, copier.to, &converted.as_source_of(tile));
                }
            }
        }
    }
}

/// # Safety
/// As for [`super::Copier::plane`], and the rows are dense on both sides.
unsafe fn dense(copier: Copier, plane: &Plane) {
    let Plane { mut to, mut from, rows, columns } = *plane;
    let convert = with_element!(copier.to, To => with_element!(copier.from, From => run::<To, From> as Run));
    let joined = rows.strides == [columns.size; 2];
    let (runs, length) = if joined { (1, rows.size * columns.size) } else { (rows.size, columns.size) };
    for _ in 0..runs {
        // SAFETY: each run is a row of the plane, or all of them where they have no gaps.
        unsafe { convert(copier.isa, to, from, length) };
        to = to.wrapping_add(rows.strides[0] * copier.to.size());
        from = from.wrapping_add(rows.strides[1] * copier.from.size());
    }
}

type Run = unsafe fn(Isa, *mut u8, *const u8, usize);

/// Whether a pair is common enough to compile for each instruction set.
const fn is_tuned(to: Dtype, from: Dtype) -> bool {
    use Dtype::*;
    match (to, from) {
        (Float32, other) | (other, Float32) => !other.is_complex() && !matches!(other, Float32),
        (Float16 | Bfloat16, Float64) => true,
        (Float64, other) | (other, Float64) => other.is_integer(),
        (Int16, Int8 | Uint8) | (Int64 | Uint8, Int32) | (Int32, Int64 | Uint8) => true,
        _ => false,
    }
}

/// # Safety
/// `length` aligned elements are writable at `to` and readable at `from`, and none is in both.
unsafe fn run<To: Element, From: Element>(isa: Isa, to: *mut u8, from: *const u8, length: usize) {
    let conversion = Conversion::<To, From> { to: to.cast(), from: from.cast(), length };
    if const { is_tuned(To::DTYPE, From::DTYPE) } {
        dispatch(isa, conversion);
    } else if const { (To::DTYPE.is_half() || From::DTYPE.is_half()) && size_of::<From>() <= 2 } {
        // float32 holds every source exactly, so the detour rounds nothing, and both of its legs are vectorised.
        let buffer = Buffer::new();
        let chunk = BUFFER_BYTES / size_of::<f32>();
        for first in (0..length).step_by(chunk) {
            let count = chunk.min(length - first);
            // SAFETY: the chunk is within both runs, and fits the buffer.
            unsafe {
                run::<f32, From>(isa, buffer.address(), conversion.from.add(first).cast(), count);
                run::<To, f32>(isa, conversion.to.add(first).cast(), buffer.address(), count);
            }
        }
    } else {
        conversion.one_by_one();
    }
}

/// Made only under the contract of [`run`].
struct Conversion<To, From> {
    to: *mut To,
    from: *const From,
    length: usize,
}

impl<To: Element, From: Element> Conversion<To, From> {
    /// The compiler vectorises this, except for the halves.
    #[inline(always)]
    fn one_by_one(self) {
        for index in 0..self.length {
            // SAFETY: the index is within both runs.
            unsafe { self.to.add(index).write(self.from.add(index).read().convert()) };
        }
    }

    /// # Safety
    /// The runs have a vector of elements from `first` on. One type is a half, and the other a wider float.
    #[inline(always)]
    unsafe fn one_vector<S: Simd>(&self, simd: S, first: usize) {
        // SAFETY: each arm reads or writes one vector of its own type.
        unsafe {
            let (to, from) = (self.to.add(first), self.from.add(first));
            let values = match From::DTYPE {
                Dtype::Float16 => Vector::load_f16(simd, from.cast()),
                Dtype::Bfloat16 => Vector::load_bf16(simd, from.cast()),
                Dtype::Float64 => {
                    let mut narrowed = [0.0; MAX_VECTOR_BYTES / 4];
                    for (lane, narrowed) in narrowed[..Vector::<S, f32>::LANES].iter_mut().enumerate() {
                        *narrowed = round_to_odd(from.cast::<f64>().add(lane).read());
                    }
                    Vector::from_slice(simd, &narrowed)
                }
                _ => Vector::load(simd, from.cast()),
            };
            match To::DTYPE {
                Dtype::Float16 => values.store_f16(to.cast()),
                Dtype::Bfloat16 => values.store_bf16(to.cast()),
                _ => values.store(to.cast()),
            }
        }
    }
}

impl<To: Element, From: Element> Kernel for Conversion<To, From> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let lanes = Vector::<S, f32>::LANES;
        if const { !To::DTYPE.is_half() && !From::DTYPE.is_half() } || self.length < lanes {
            return self.one_by_one();
        }
        // SAFETY: the last vector steps back to end with the runs. A half is tuned only beside a wider float.
        unsafe {
            for index in 0..self.length / lanes {
                self.one_vector(simd, index * lanes);
            }
            self.one_vector(simd, self.length - lanes);
        }
    }
}
