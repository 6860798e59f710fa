//! A tile of windows over a padded image, as runs of addresses: one run for each tap of each output row.

use std::ops::Range;

use super::window::{WindowAxis, steps_within};
use crate::error::{Result, fault, refuse};

/// One axis as the caller gives it.
#[derive(Clone, Copy)]
pub struct TileAxis {
    output: u32,
    kernel: u32,
    stride: u32,
    /// The elements from one valid position to the next.
    leading: usize,
    pad: u32,
    valid: u32,
}

impl TileAxis {
    /// An axis of a plain array: each position is a window of one tap.
    pub fn new(output: u32, leading: usize, pad: u32, valid: u32) -> Self {
        TileAxis { output, kernel: 1, stride: 1, leading, pad, valid }
    }

    pub fn with_window(self, kernel: u32, stride: u32) -> Self {
        TileAxis { kernel, stride, ..self }
    }

    /// The window, and the offset in elements of the furthest valid position that the tile spans.
    fn check(self, name: &str) -> Result<(WindowAxis, u128)> {
        let [output, kernel, stride, pad, input] =
            [self.output, self.kernel, self.stride, self.pad, self.valid].map(i64::from);
        if kernel == 0 || stride == 0 {
            refuse!(Argument, "kernel_{name} is {kernel} and stride_{name} is {stride}; both must be positive");
        }
        let Some(span) = (output - 1).checked_mul(stride).and_then(|start| start.checked_add(kernel)) else {
            refuse!(Overflow, "output_{name} {output} x stride_{name} {stride} does not fit 64 bits");
        };
        let furthest = ((span - pad).min(input) - 1).max(0);
        Ok((WindowAxis { input, output, kernel, stride, dilation: 1, pad }, furthest as u128 * self.leading as u128))
    }
}

/// The valid values that one tap reads along one output row.
pub struct Run {
    /// The output columns that have one.
    pub columns: Range<usize>,
    pub first: *const u8,
    /// The bytes from one to the next.
    pub step: usize,
}

/// It has been checked: the offset of every valid position in the tile fits `isize`, and so does the count of taps.
pub struct Tile {
    pub element_size: usize,
    pub rows: WindowAxis,
    pub columns: WindowAxis,
    base: *const u8,
    row_bytes: usize,
    column_bytes: usize,
}

impl Tile {
    pub fn new(element_size: usize, base: *const u8, rows: TileAxis, columns: TileAxis) -> Result<Tile> {
        if element_size == 0 {
            refuse!(Argument, "element_size is 0; it must be positive");
        }
        let (ld_row, ld_col) = (rows.leading, columns.leading);
        let ((rows, row_reach), (columns, column_reach)) = (rows.check("rows")?, columns.check("cols")?);
        if (row_reach + column_reach + 1).saturating_mul(element_size as u128) > isize::MAX as u128 {
            refuse!(Overflow, "ld_row {ld_row} and ld_col {ld_col} x element_size {element_size} exceed any address");
        }
        byte_count("the kernel and output", [rows.kernel, columns.kernel, rows.output, columns.output.max(1)], 8)?;
        // A step that wraps is never taken: the reach along its axis is 0.
        let (row_bytes, column_bytes) = (ld_row.wrapping_mul(element_size), ld_col.wrapping_mul(element_size));
        Ok(Tile { element_size, rows, columns, base, row_bytes, column_bytes })
    }

    pub fn run_count(&self) -> usize {
        (self.rows.kernel * self.columns.kernel * self.rows.output) as usize
    }

    pub fn tap_count(&self) -> usize {
        self.run_count() * self.columns.output as usize
    }

    pub fn has_padding(&self) -> bool {
        [self.rows, self.columns].iter().any(|axis| axis.whole_outputs() != (0..axis.output))
    }

    /// Refuses a NULL base, unless the tile lies wholly before the valid positions or there are none.
    pub fn check_base(&self, name: &str) -> Result<()> {
        let spans_valid = |axis: &WindowAxis| {
            let span = (axis.output - 1) * axis.stride + axis.kernel;
            axis.output > 0 && !steps_within(-axis.pad, 1, span, axis.input).is_empty()
        };
        required(self.base, name, spans_valid(&self.rows) && spans_valid(&self.columns))
    }

    /// Hands `visit` each run in the order `[kernel row][kernel column][output row]`; `None` for a padded row.
    pub fn for_each_run(&self, mut visit: impl FnMut(usize, Option<Run>)) {
        if self.run_count() == 0 {
            return;
        }
        let step = self.column_bytes.wrapping_mul(self.columns.stride as usize);
        let mut number = 0;
        for row_tap in 0..self.rows.kernel {
            let real_rows = self.rows.outputs_with_real(row_tap);
            for column_tap in 0..self.columns.kernel {
                let real = self.columns.outputs_with_real(column_tap);
                let left = if real.is_empty() { 0 } else { self.columns.position(real.start, column_tap) as usize };
                for row in 0..self.rows.output {
                    let run = real_rows.contains(&row).then(|| {
                        let offset =
                            self.rows.position(row, row_tap) as usize * self.row_bytes + left * self.column_bytes;
                        let columns = real.start as usize..real.end as usize;
                        Run { columns, first: self.base.wrapping_add(offset), step }
                    });
                    visit(number, run);
                    number += 1;
                }
            }
        }
    }
}

/// The bytes of an array of `sizes` items.
pub fn byte_count<const N: usize>(name: &str, sizes: [i64; N], item_bytes: usize) -> Result<usize> {
    let total = sizes.iter().fold(item_bytes as u128, |total, &size| total.saturating_mul(size as u128));
    let too_many = |_| fault!(Overflow, "{name} sizes {sizes:?} x {item_bytes} bytes exceed any address");
    Ok(isize::try_from(total).map_err(too_many)? as usize)
}

/// Refuses a NULL pointer that the call would use.
pub fn required<T>(pointer: *const T, name: &str, is_used: bool) -> Result<()> {
    if is_used && pointer.is_null() {
        refuse!(Null, "{name} is NULL");
    }
    Ok(())
}
