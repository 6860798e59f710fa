//! Tables with a pointer for each row of values, which lie side by side: in the source, the pad row or a patch.

use std::mem::MaybeUninit;
use std::ptr;

use super::tile::{Run, Tile, byte_count, required};
use crate::error::{Result, refuse};

const ROW_MULTIPLE: usize = 16;

/// The bytes of the pad row, and of each row of a patch.
pub fn row_bytes(element_size: usize, columns: u32) -> Result<usize> {
    if !element_size.is_power_of_two() || element_size > ROW_MULTIPLE {
        refuse!(Argument, "element_size is {element_size}; it must be 1, 2, 4, 8 or 16");
    }
    Ok((columns as usize * element_size).next_multiple_of(ROW_MULTIPLE))
}

/// The bytes of a patch that has a row for each tap of each output row.
pub fn patch_bytes(element_size: usize, [rows, columns]: [u32; 2], kernel: [u32; 2]) -> Result<usize> {
    byte_count("the kernel and row", [kernel[0], kernel[1], rows].map(i64::from), row_bytes(element_size, columns)?)
}

/// Where the rows may lie.
pub struct Rows {
    pub patch: *mut u8,
    pub pad_row: *const u8,
    /// Whether a row may be the source's own, where that needs no padding. Its columns must then be adjacent.
    pub may_borrow: bool,
}

/// Refuses a tile that no patch could hold, and gives the bytes of each row.
pub fn check_rows(tile: &Tile) -> Result<usize> {
    let length = row_bytes(tile.element_size, tile.columns.output as u32)?;
    byte_count("the kernel and row", [tile.rows.kernel, tile.columns.kernel, tile.rows.output], length)?;
    Ok(length)
}

/// Points each entry of the table at the values of one run of `tile`.
///
/// # Safety
/// The pointers that are not NULL have the room that [`row_bytes`] and [`patch_bytes`] give, the tile's valid
/// positions are readable, and the patch overlaps nothing else.
pub unsafe fn fill_rows(tile: &Tile, table: &mut [MaybeUninit<*const u8>], rows: Rows) -> Result<()> {
    let (size, width, length) = (tile.element_size, tile.columns.output as u32, check_rows(tile)?);
    if table.is_empty() {
        return Ok(());
    }
    let borrows = rows.may_borrow && tile.columns.pad == 0 && tile.columns.input as usize >= length / size;
    let copies = !borrows && length > 0;
    tile.check_base("src_ptr")?;
    required(rows.patch, "dest_patch", copies)?;
    required(rows.pad_row, "pad_row", tile.has_padding() || (copies && length > width as usize * size))?;

    let mut next = rows.patch;
    tile.for_each_run(|number, run| {
        table[number].write(match run {
            None => rows.pad_row,
            Some(run) if borrows => run.first,
            Some(run) => {
                let row = next;
                // SAFETY: the patch has `length` bytes for each run, and the pad row as many where they are read.
                unsafe { copy_row(row, length, &run, size, rows.pad_row) };
                next = next.wrapping_add(length);
                row
            }
        });
    });
    Ok(())
}

/// Writes the `length` bytes of `row`: the run's values in their columns, and the pad row's in the others.
unsafe fn copy_row(row: *mut u8, length: usize, run: &Run, size: usize, pad_row: *const u8) {
    let (start, end) = (run.columns.start * size, run.columns.end * size);
    // SAFETY: `start <= end <= length`, and the caller vouches for the three buffers. An empty copy may name NULL.
    unsafe {
        ptr::copy_nonoverlapping(pad_row, row, start);
        ptr::copy_nonoverlapping(pad_row.wrapping_add(end), row.add(end), length - end);
        match size {
            _ if run.step == size => ptr::copy_nonoverlapping(run.first, row.add(start), end - start),
            1 => gather::<1>(row.add(start), run),
            2 => gather::<2>(row.add(start), run),
            4 => gather::<4>(row.add(start), run),
            8 => gather::<8>(row.add(start), run),
            _ => gather::<16>(row.add(start), run),
        }
    }
}

unsafe fn gather<const SIZE: usize>(to: *mut u8, run: &Run) {
    let to = to.cast::<MaybeUninit<[u8; SIZE]>>();
    for index in 0..run.columns.len() {
        // SAFETY: the run's values are readable, `to` has room for them, and bytes need no alignment.
        unsafe { to.add(index).copy_from_nonoverlapping(run.first.add(index * run.step).cast(), 1) };
    }
}
