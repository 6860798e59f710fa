//! Padding and flipping. Both copy a box of the input and its borders: a flip takes the reflection in front of an axis.

use super::Border;
use super::kernels::{Extension, extend, for_each_part};
use crate::error::{Result, refuse};
use crate::layout::{PerAxis, Sizes};
use crate::parallel::{self, Execution};
use crate::tensor::{View, ViewMut};
use crate::trace;

/// About what one core copies in a nanosecond.
const BYTES_A_NANOSECOND: usize = 16;

pub struct Padding {
    /// Of the result.
    pub sizes: PerAxis,
    /// Where the result starts along each of the input's axes.
    starts: PerAxis<isize>,
    border: Border,
    fill: f64,
}

impl Padding {
    /// There is a pad `before` and `after` each of the `sizes`.
    pub fn new(sizes: &[usize], [before, after]: [&[i64]; 2], border: Border, fill: f64) -> Result<Padding> {
        if border == Border::Shrink {
            refuse!(Argument, "border is NDPOOL_BORDER_SHRINK (0), which has no values to pad with");
        }
        let mut padding = Padding { sizes: PerAxis::new(), starts: PerAxis::new(), border, fill };
        for (axis, ((&size, &before), &after)) in sizes.iter().zip(before).zip(after).enumerate() {
            for (name, pad) in [("before", before), ("after", after)] {
                if pad < 0 {
                    refuse!(Argument, "{name}[{axis}] is {pad}, but must not be negative");
                }
                if pad > 0 && size == 0 && border != Border::Constant {
                    let sizes = Sizes(sizes);
                    refuse!(Shape, "{name}[{axis}] is {pad}, but x is {sizes}: only a constant can pad an empty axis");
                }
            }
            let Some(padded) = before.checked_add(size as i64).and_then(|sum| sum.checked_add(after)) else {
                refuse!(Overflow, "before[{axis}] {before} + {size} + after[{axis}] {after} overflows int64");
            };
            padding.sizes.push(padded as usize);
            padding.starts.push(-before as isize);
        }
        Ok(padding)
    }

    /// Reverses each axis that has a bit in `flipped`.
    pub fn flipping(sizes: &[usize], flipped: u32) -> Padding {
        let start = |(axis, &size): (usize, &usize)| if flipped >> axis & 1 == 1 { -(size as isize) } else { 0 };
        let starts = sizes.iter().enumerate().map(start).collect();
        Padding { sizes: sizes.into(), starts, border: Border::Reflect, fill: 0.0 }
    }

    /// `out` has the dtype of `x`, and the sizes of the result.
    #[expect(unsafe_code, reason = "it divides the output among threads")]
    pub fn run(&self, execution: Execution, out: ViewMut, x: View) {
        let strides = out.strides();
        let Some(cut) = (0..strides.len()).max_by_key(|&axis| (self.sizes[axis] > 1, strides[axis])) else { return };
        let (length, bytes) = (self.sizes[cut], out.count() * out.dtype().size());
        if bytes == 0 {
            return;
        }
        let workers = parallel::workers(execution, length, bytes / BYTES_A_NANOSECOND);
        trace::note(|| format!("extend {x} to {}, threads {workers}", out.as_view()));
        let share = length.div_ceil(workers);
        let place = |slab: usize| {
            let (mut first, mut sizes) = (PerAxis::from_elem(0, strides.len()), self.sizes.clone());
            (first[cut], sizes[cut]) = (slab * share, share.min(length - slab * share));
            [first, sizes]
        };
        let copy = |slab: usize, out: ViewMut, _: &mut [u8]| {
            let mut starts = self.starts.clone();
            starts[cut] += (slab * share) as isize;
            extend(out, x, Extension { starts: &starts, border: self.border, fill: self.fill });
        };
        // SAFETY: the slabs are apart.
        unsafe { for_each_part(out, (workers, length.div_ceil(share)), &mut [], &place, &copy) };
    }
}
