//! The loops of a copy.
//!
//! A kernel copies a plane: the axis along which the destination is finest, and the one for the source. The walk
//! visits the planes.

mod convert;
mod fill;
mod moves;
#[cfg(target_arch = "x86_64")]
mod streamed;
mod transpose;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::OnceLock;

use crate::element::Dtype;
use crate::parallel;
use crate::simd::Isa;
use crate::tensor::{View, ViewMut};
use crate::walk::{Axis, Walk};

/// From this many bytes on, `memcpy` and string instructions are worth their start.
const LONG_ROW: usize = 2048;

/// The loop that copied a plane, for the trace.
#[derive(Clone, Copy, Debug)]
pub enum CopyKernel {
    Rows,
    Fill,
    Transpose,
    #[cfg(target_arch = "x86_64")]
    StreamedTranspose,
    Strided,
    Convert,
    BufferedConvert,
}

/// Two axes of a copy. Each axis holds the destination's stride, then the source's.
#[derive(Clone, Copy)]
struct Plane {
    to: *mut u8,
    from: *const u8,
    rows: Axis<[usize; 2]>,
    columns: Axis<[usize; 2]>,
}

impl Plane {
    /// Whether the destination is dense along the columns, and the source only along the rows.
    fn is_transpose(&self) -> bool {
        self.columns.strides[0] == 1 && self.columns.strides[1] > 1 && self.rows.strides[1] == 1 && self.rows.size > 1
    }

    fn part(&self, copier: Copier, rows: Range<usize>, columns: Range<usize>) -> Plane {
        let offset = |side: usize| rows.start * self.rows.strides[side] + columns.start * self.columns.strides[side];
        Plane {
            to: self.to.wrapping_add(offset(0) * copier.to.size()),
            from: self.from.wrapping_add(offset(1) * copier.from.size()),
            rows: Axis { size: rows.len(), ..self.rows },
            columns: Axis { size: columns.len(), ..self.columns },
        }
    }

    /// The destination's and the source's element at a row and a column.
    #[inline(always)]
    fn at<To, From>(&self, row: usize, column: usize) -> (*mut To, *const From) {
        let offset = |side: usize| row * self.rows.strides[side] + column * self.columns.strides[side];
        (self.to.cast::<To>().wrapping_add(offset(0)), self.from.cast::<From>().wrapping_add(offset(1)))
    }
}

/// What stays the same for every plane of a copy.
#[derive(Clone, Copy)]
struct Copier {
    isa: Isa,
    to: Dtype,
    from: Dtype,
}

impl Copier {
    /// # Safety
    /// The plane's elements are aligned, those of the source readable, and those of the destination writable. Nothing
    /// else uses the destination, which is apart from the source.
    #[inline]
    unsafe fn plane(self, plane: &Plane) -> CopyKernel {
        // SAFETY: the contracts are the same.
        unsafe {
            if self.to == self.from { moves::plane(self.isa, self.to, plane) } else { convert::plane(self, plane) }
        }
    }

    /// Copies the elements of `walk`, and uses it up. `whole_bytes` are those of the destination that they are a part
    /// of, or 0.
    ///
    /// # Safety
    /// As for [`Self::plane`], for every element that the walk reaches from `to` and `from`.
    unsafe fn walk(self, to: *mut u8, from: *const u8, walk: &mut Walk<[usize; 2]>, whole_bytes: usize) -> CopyKernel {
        if let [columns] = *walk.axes() {
            // SAFETY: the one run is all of the walk.
            return unsafe { self.plane(&Plane { to, from, rows: Axis::SINGLE, columns }) };
        }
        #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only x86-64 has streamed stores"))]
        let bytes = whole_bytes.max(walk.count() * self.to.size());
        let columns = walk.take_axis(0);
        let source_strides = walk.axes().iter().map(|axis| axis.strides[1]).enumerate();
        let finer = source_strides.filter(|(_, stride)| (1..columns.strides[1]).contains(stride));
        let rows = walk.take_axis(finer.min_by_key(|&(_, stride)| stride).map_or(0, |(axis, _)| axis));
        let ([to_step, from_step], mut kernel) = (walk.inner().strides, CopyKernel::Rows);
        for ([to_offset, from_offset], planes) in walk.runs(0..walk.count()) {
            for index in 0..planes {
                let to = to.wrapping_add((to_offset + index * to_step) * self.to.size());
                let from = from.wrapping_add((from_offset + index * from_step) * self.from.size());
                let plane = Plane { to, from, rows, columns };
                #[cfg(target_arch = "x86_64")]
                // SAFETY: each plane is part of the walk.
                if bytes >= streamed::LEAST_BYTES && unsafe { streamed::plane(self, &plane) } {
                    kernel = CopyKernel::StreamedTranspose;
                    continue;
                }
                // SAFETY: as above.
                kernel = unsafe { self.plane(&plane) };
            }
        }
        kernel
    }
}

/// A copy between two views, with their axes merged.
pub struct Transfer<'a> {
    copier: Copier,
    to: *mut u8,
    from: *const u8,
    walk: Walk<[usize; 2]>,
    views: PhantomData<(ViewMut<'a>, View<'a>)>,
}

// SAFETY: a shared reference reaches no element. Only the methods that borrow the copy exclusively do.
unsafe impl Sync for Transfer<'_> {}

impl<'a> Transfer<'a> {
    /// Lends `body` the copy, which is too large to return cheaply. Panics unless `from` broadcasts to `to`.
    #[inline(always)]
    pub fn with<R>(isa: Isa, mut to: ViewMut<'a>, from: View<'a>, body: impl FnOnce(&mut Self) -> R) -> R {
        let copier = Copier { isa, to: to.dtype(), from: from.dtype() };
        let (shapes, to, from) = ([to.shape(), from.shape()], to.as_mut_ptr(), from.as_ptr());
        body(&mut Transfer { copier, to, from, walk: Walk::new(shapes), views: PhantomData })
    }

    /// The destination is the first operand.
    #[inline]
    pub fn walk(&self) -> &Walk<[usize; 2]> {
        &self.walk
    }

    /// Copies, and uses the walk up.
    #[inline]
    pub fn run(&mut self) -> CopyKernel {
        // SAFETY: the walk is within the views, and the destination is borrowed exclusively.
        unsafe { self.copier.walk(self.to, self.from, &mut self.walk, 0) }
    }

    /// Copies in at most `most` slabs, which `workers` share. Gives the kernel of the first, and their number.
    #[inline(never)]
    pub fn run_in_slabs(&mut self, workers: usize, most: usize) -> (CopyKernel, usize) {
        /// The caller writes this while helpers read what lies beside it, so it has a cache line alone.
        #[repr(align(64))]
        struct First(OnceLock<CopyKernel>);

        let (whole, first) = (&*self, &First(OnceLock::new()));
        let (slabs, bytes) = (whole.walk.slabs(most), whole.walk.count() * whole.copier.to.size());
        parallel::run(workers, slabs.count(), &move |_, number| {
            let (Transfer { copier, to, from, .. }, ([to_offset, from_offset], ref mut walk)) =
                (whole, slabs.slab(number));
            let (to, from) =
                (to.wrapping_add(to_offset * copier.to.size()), from.wrapping_add(from_offset * copier.from.size()));
            // SAFETY: each slab is within the views, and no two have an element of the destination in common.
            let kernel = unsafe { copier.walk(to, from, walk, bytes) };
            if number == 0 {
                first.0.get_or_init(|| kernel);
            }
        });
        (*first.0.get().expect("there is a slab"), slabs.count())
    }
}

/// Copies with no walk, if both views are known to be contiguous, and `from` has the sizes of `to` or one element.
#[inline(always)]
pub fn as_one_run(isa: Isa, to: &mut ViewMut, from: &View) -> Option<CopyKernel> {
    let size = to.as_view().known_contiguous_count()?;
    let step = match from.known_contiguous_count()? {
        _ if to.sizes().iter().eq(from.sizes()) => 1,
        1 if from.sizes().len() <= to.sizes().len() => 0,
        _ => return None,
    };
    let (copier, columns) = (Copier { isa, to: to.dtype(), from: from.dtype() }, Axis { size, strides: [1, step] });
    // SAFETY: the one run is all of both views.
    Some(unsafe { copier.plane(&Plane { to: to.as_mut_ptr(), from: from.as_ptr(), rows: Axis::SINGLE, columns }) })
}

/// Copies between views with equal counts and unrelated sizes, each in row-major order.
pub fn in_row_major_order(isa: Isa, mut to: ViewMut, from: View) -> CopyKernel {
    let copier = Copier { isa, to: to.dtype(), from: from.dtype() };
    let [to_walk, from_walk] = [to.shape(), from.shape()].map(|shape| Walk::keeping_rows([shape], shape.sizes.len()));
    let strides = [to_walk.inner().strides[0], from_walk.inner().strides[0]];
    let mut sources = from_walk.runs(0..from_walk.count());
    let ([mut source], mut unread, mut kernel) = ([0], 0, CopyKernel::Rows);
    for ([mut target], mut unwritten) in to_walk.runs(0..to_walk.count()) {
        while unwritten > 0 {
            if unread == 0 {
                ([source], unread) = sources.next().expect("the counts are equal");
            }
            let size = unread.min(unwritten);
            let to = to.as_mut_ptr().wrapping_add(target * copier.to.size());
            let from = from.as_ptr().wrapping_add(source * copier.from.size());
            // SAFETY: these elements are within a run of each view.
            kernel = unsafe { copier.plane(&Plane { to, from, rows: Axis::SINGLE, columns: Axis { size, strides } }) };
            (target, source) = (target + size * strides[0], source + size * strides[1]);
            (unread, unwritten) = (unread - size, unwritten - size);
        }
    }
    kernel
}
