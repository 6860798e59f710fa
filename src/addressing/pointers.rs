//! Tables with a pointer for each tap of each window.

use std::mem::MaybeUninit;

use super::tile::{Tile, required};
use crate::error::Result;

/// Writes the address of every tap, or `pad_buffer`, in the order `[kernel row][kernel column][row][column]`.
/// `dest` has [`Tile::tap_count`] entries.
pub fn fill_pointers(tile: &Tile, dest: &mut [MaybeUninit<*const u8>], pad_buffer: *const u8) -> Result<()> {
    let width = tile.columns.output as usize;
    if dest.is_empty() {
        return Ok(());
    }
    tile.check_base("base_ptr")?;
    required(pad_buffer, "pad_buffer", tile.has_padding())?;
    let pad = MaybeUninit::new(pad_buffer);
    tile.for_each_run(|number, run| {
        let row = &mut dest[number * width..][..width];
        let Some(run) = run else { return row.fill(pad) };
        row[..run.columns.start].fill(pad);
        row[run.columns.end..].fill(pad);
        for (index, slot) in row[run.columns].iter_mut().enumerate() {
            slot.write(run.first.wrapping_add(index * run.step));
        }
    });
    Ok(())
}
