//! Pointer arrays and patches for a caller's own kernels.

use std::ffi::{c_uint, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use super::boundary::boundary;
use super::ndpool_status;
use crate::addressing::patch::{Rows, check_rows, fill_rows, patch_bytes, row_bytes};
use crate::addressing::pointers::fill_pointers;
use crate::addressing::tile::{Tile, TileAxis, required};
use crate::error::{Result, refuse};

/// Writes `array_rows * array_cols` pointers to `dest`, row-major: each position's address, or `pad_buffer`.
///
/// Position (i, j) is valid when `0 <= i - pad_top < valid_rows` and `0 <= j - pad_left < valid_cols`. It then lies
/// `(i - pad_top) * ld_row + (j - pad_left) * ld_col` elements after `base_ptr`. Pads and valid counts may exceed the
/// array. A pointer that the call has no use for may be NULL. Errors go to the thread's own `ndpool_last_error(NULL)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fill_pointer_array(
    element_size: usize,
    dest: *mut *mut c_void,
    array_rows: c_uint,
    array_cols: c_uint,
    base_ptr: *mut c_void,
    ld_row: usize,
    ld_col: usize,
    pad_buffer: *mut c_void,
    pad_top: c_uint,
    valid_rows: c_uint,
    pad_left: c_uint,
    valid_cols: c_uint,
) -> ndpool_status {
    boundary(null_mut(), "fill_pointer_array", |_| {
        let rows = TileAxis::new(array_rows, ld_row, pad_top, valid_rows);
        let columns = TileAxis::new(array_cols, ld_col, pad_left, valid_cols);
        let tile = Tile::new(element_size, base_ptr.cast(), rows, columns)?;
        fill_pointers(&tile, table(dest.cast(), "dest", tile.tap_count())?, pad_buffer.cast())
    })
}

/// As `fill_pointer_array`, for every tap of every window: `dest[ki][kj][oi][oj]` is position
/// (`oi * stride_rows + ki`, `oj * stride_cols + kj`).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fill_pointer_array_generic_kernel(
    element_size: usize,
    dest: *mut *mut c_void,
    output_rows: c_uint,
    output_cols: c_uint,
    kernel_rows: c_uint,
    kernel_cols: c_uint,
    stride_rows: c_uint,
    stride_cols: c_uint,
    base_ptr: *mut c_void,
    ld_row: usize,
    ld_col: usize,
    pad_buffer: *mut c_void,
    pad_top: c_uint,
    valid_rows: c_uint,
    pad_left: c_uint,
    valid_cols: c_uint,
) -> ndpool_status {
    boundary(null_mut(), "fill_pointer_array_generic_kernel", |_| {
        let rows = TileAxis::new(output_rows, ld_row, pad_top, valid_rows).with_window(kernel_rows, stride_rows);
        let columns = TileAxis::new(output_cols, ld_col, pad_left, valid_cols).with_window(kernel_cols, stride_cols);
        let tile = Tile::new(element_size, base_ptr.cast(), rows, columns)?;
        fill_pointers(&tile, table(dest.cast(), "dest", tile.tap_count())?, pad_buffer.cast())
    })
}

/// Writes `patch_rows` pointers, each to the `patch_cols` values of one row side by side, with the positions of
/// `fill_pointer_array`.
///
/// A padded row is `pad_row` itself. A row is the source itself where `ld_col` is 1 and it is valid up to
/// `ndpool_patch_row_bytes`. Any other is a copy in `dest_patch`, which needs `ndpool_nchw_patch_bytes`. `pad_row` and
/// every row are readable for `ndpool_patch_row_bytes`. `element_size` is 1, 2, 4, 8 or 16.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fill_nchw_patch_array(
    element_size: usize,
    dest_row_pointers: *mut *const c_void,
    dest_patch: *mut c_void,
    patch_rows: c_uint,
    patch_cols: c_uint,
    src_ptr: *const c_void,
    ld_row: usize,
    ld_col: usize,
    pad_row: *const c_void,
    pad_top: c_uint,
    valid_rows: c_uint,
    pad_left: c_uint,
    valid_cols: c_uint,
) -> ndpool_status {
    boundary(null_mut(), "fill_nchw_patch_array", |_| {
        let rows = TileAxis::new(patch_rows, ld_row, pad_top, valid_rows);
        let columns = TileAxis::new(patch_cols, ld_col, pad_left, valid_cols);
        let (pointers, patch, pad_row) = (dest_row_pointers.cast(), dest_patch.cast(), pad_row.cast());
        let tile = Tile::new(element_size, src_ptr.cast(), rows, columns)?;
        check_rows(&tile)?;
        fill_rows(
            &tile,
            table(pointers, "dest_row_pointers", tile.run_count())?,
            Rows { patch, pad_row, may_borrow: ld_col == 1 },
        )
    })
}

/// As `fill_nchw_patch_array`, for every tap of every row of windows: `dest_pointers[ki][kj][oi]` points at the
/// `output_cols` values of that tap, which are `pad_row` or a copy in `dest_patch`.
///
/// `dest_patch` needs `ndpool_generic_kernel_patch_bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fill_patch_array_generic_kernel(
    element_size: usize,
    dest_pointers: *mut *const c_void,
    dest_patch: *mut c_void,
    output_rows: c_uint,
    output_cols: c_uint,
    kernel_rows: c_uint,
    kernel_cols: c_uint,
    stride_rows: c_uint,
    stride_cols: c_uint,
    src_ptr: *const c_void,
    ld_row: usize,
    ld_col: usize,
    pad_row: *const c_void,
    pad_top: c_uint,
    valid_rows: c_uint,
    pad_left: c_uint,
    valid_cols: c_uint,
) -> ndpool_status {
    boundary(null_mut(), "fill_patch_array_generic_kernel", |_| {
        let rows = TileAxis::new(output_rows, ld_row, pad_top, valid_rows).with_window(kernel_rows, stride_rows);
        let columns = TileAxis::new(output_cols, ld_col, pad_left, valid_cols).with_window(kernel_cols, stride_cols);
        let (pointers, patch, pad_row) = (dest_pointers.cast(), dest_patch.cast(), pad_row.cast());
        let tile = Tile::new(element_size, src_ptr.cast(), rows, columns)?;
        check_rows(&tile)?;
        fill_rows(
            &tile,
            table(pointers, "dest_pointers", tile.run_count())?,
            Rows { patch, pad_row, may_borrow: false },
        )
    })
}

/// The bytes of a pad row, and of each row of a patch: `cols` elements, rounded up to 16 bytes. -1 on error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_patch_row_bytes(element_size: usize, cols: c_uint) -> i64 {
    boundary(null_mut(), "ndpool_patch_row_bytes", |_| row_bytes(element_size, cols))
}

/// The bytes that `fill_nchw_patch_array` may write to its patch. -1 on error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_nchw_patch_bytes(element_size: usize, patch_rows: c_uint, patch_cols: c_uint) -> i64 {
    boundary(null_mut(), "ndpool_nchw_patch_bytes", |_| patch_bytes(element_size, [patch_rows, patch_cols], [1, 1]))
}

/// The bytes that `fill_patch_array_generic_kernel` may write to its patch. -1 on error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_generic_kernel_patch_bytes(
    element_size: usize,
    output_rows: c_uint,
    output_cols: c_uint,
    kernel_rows: c_uint,
    kernel_cols: c_uint,
) -> i64 {
    boundary(null_mut(), "ndpool_generic_kernel_patch_bytes", |_| {
        patch_bytes(element_size, [output_rows, output_cols], [kernel_rows, kernel_cols])
    })
}

/// The caller's array of `length` pointers.
///
/// # Safety
/// Unless it is NULL, `start` has room for `length` pointers, and nothing else uses them during `'a`.
unsafe fn table<'a>(start: *mut *const u8, name: &str, length: usize) -> Result<&'a mut [MaybeUninit<*const u8>]> {
    if length == 0 {
        return Ok(&mut []);
    }
    required(start, name, true)?;
    if !start.is_aligned() {
        refuse!(Argument, "{name} {start:p} is not aligned for pointers");
    }
    // SAFETY: not NULL and aligned, as just checked; the caller vouches for the room.
    Ok(unsafe { std::slice::from_raw_parts_mut(start.cast(), length) })
}
