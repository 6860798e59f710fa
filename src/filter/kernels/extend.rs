//! Copies a box of a view and its borders.

use crate::element::{Element, with_element};
use crate::filter::Border;
use crate::layout::{PerAxis, sort_few};
use crate::tensor::{View, ViewMut};

const NARROW_PIXELS: usize = 6;

#[derive(Clone, Copy)]
pub struct Extension<'a> {
    /// Where the box starts along each axis. It may lie outside.
    pub starts: &'a [isize],
    pub border: Border,
    /// Also what `Border::Shrink` gives here.
    pub fill: f64,
}

#[derive(Clone, Copy)]
struct Axis {
    /// Of the source.
    size: usize,
    start: isize,
    /// Of the box.
    length: usize,
    /// In bytes.
    to_step: usize,
    from_step: usize,
}

impl Axis {
    fn is_inside(&self) -> bool {
        self.start >= 0 && self.start as usize + self.length <= self.size
    }
}

struct Copier {
    border: Border,
    fill: [u8; 16],
    element_bytes: usize,
    /// The inner axes that need no border, and lie side by side in both views, are copied as one pixel.
    pixel_bytes: usize,
}

/// `to` has elements, and the dtype and the rank of `from`. If that has none, each must be the fill.
pub fn extend(mut to: ViewMut, from: View, Extension { starts, border, fill }: Extension) {
    let (dtype, rank, element_bytes) = (from.dtype(), from.sizes().len(), from.dtype().size());
    assert!(to.dtype() == dtype && to.sizes().len() == rank && to.count() > 0);
    assert!(from.count() > 0 || border == Border::Constant);
    let mut copier = Copier { border, fill: [0; 16], element_bytes, pixel_bytes: element_bytes };
    with_element!(dtype, T => copier.fill[..element_bytes].copy_from_slice(bytemuck::bytes_of(&fill.convert::<T>())));
    let (mut axes, mut source) = (PerAxis::<Axis>::new(), from.as_ptr());
    for (axis, &start) in starts[..rank].iter().enumerate() {
        // Only an axis that never steps can wrap.
        let [to_step, from_step] = [to.strides(), from.strides()].map(|of| of[axis].wrapping_mul(element_bytes));
        axes.push(Axis { size: from.sizes()[axis], start, length: to.sizes()[axis], to_step, from_step });
    }
    let is_single = |axis: &Axis| axis.length == 1 && axis.is_inside();
    sort_few(&mut axes, |axis| (is_single(axis), !axis.to_step));
    while let Some(axis) = axes.last().filter(|axis| axes.len() > 1 && axis.is_inside())
        && (axis.length == 1 || [axis.to_step, axis.from_step] == [copier.pixel_bytes; 2])
    {
        source = source.wrapping_add((axis.start as usize).wrapping_mul(axis.from_step));
        copier.pixel_bytes *= axis.length;
        axes.pop();
    }
    // Each row has a cost of its own, so the edge of a picture is copied by columns.
    if let [.., rows, columns] = &mut axes[..]
        && columns.length <= NARROW_PIXELS
        && rows.length > 4 * columns.length
        && copier.pixel_bytes <= 16
    {
        std::mem::swap(rows, columns);
    }
    // SAFETY: the axes are those of the two views, and a border's runs stay within an axis.
    unsafe { copier.copy_box(&axes, to.as_mut_ptr(), Some(source)) }
}

impl Copier {
    /// # Safety
    /// The `axes` describe memory at `to` that is writable, and at `from`, unless the fill is wanted, that is readable.
    unsafe fn copy_box(&self, axes: &[Axis], to: *mut u8, from: Option<*const u8>) {
        let (axis, inner) = axes.split_first().expect("there is an axis");
        let mut done = 0;
        while done < axis.length {
            let run = self.border.run_at(axis.size, axis.start + done as isize);
            let (count, to) = (run.length.min(axis.length - done), to.wrapping_add(done.wrapping_mul(axis.to_step)));
            let from = from.zip(run.source).map(|(from, first)| from.wrapping_add(first.wrapping_mul(axis.from_step)));
            let from_step = run.step.wrapping_mul(axis.from_step as isize);
            let (fill, element) = ((self.fill.as_ptr(), 0), self.element_bytes);
            // SAFETY: each of these stays within the run.
            unsafe {
                match from {
                    _ if !inner.is_empty() => (0..count).for_each(|index| {
                        let from = from.map(|from| from.wrapping_offset(index as isize * from_step));
                        self.copy_box(inner, to.add(index * axis.to_step), from);
                    }),
                    Some(from) => copy_pixels(self.pixel_bytes, count, (to, axis.to_step), (from, from_step)),
                    None if self.pixel_bytes == element => copy_pixels(element, count, (to, axis.to_step), fill),
                    None => (0..count).for_each(|index| {
                        copy_pixels(element, self.pixel_bytes / element, (to.add(index * axis.to_step), element), fill);
                    }),
                }
            }
            done += count;
        }
    }
}

/// # Safety
/// So many pixels of `bytes` lie at each address, each a step from the last. Those at `to` overlap no others.
#[inline(never)]
unsafe fn copy_pixels(
    bytes: usize,
    count: usize,
    (to, to_step): (*mut u8, usize),
    (from, from_step): (*const u8, isize),
) {
    let copy = named_inlined!(|bytes: usize, count: usize, to_step: usize, from_step: isize| {
        for index in 0..count {
            // SAFETY: as the caller says.
            unsafe { to.add(index * to_step).copy_from_nonoverlapping(from.offset(index as isize * from_step), bytes) };
        }
    });
    // With constant steps, the compiler vectorises a reversal.
    let sized = named_inlined!(|bytes: usize| match to_step == bytes && from_step == -(bytes as isize) {
        true => copy(bytes, count, bytes, -(bytes as isize)),
        false => copy(bytes, count, to_step, from_step),
    });
    match bytes {
        _ if to_step == bytes && from_step == bytes as isize => copy(bytes * count, 1, 0, 0),
        1 => sized(1),
        2 => sized(2),
        3 => copy(3, count, to_step, from_step),
        4 => sized(4),
        8 => sized(8),
        12 => copy(12, count, to_step, from_step),
        _ => copy(bytes, count, to_step, from_step),
    }
}
