//! Divides each output's value by its window's divisor, where that is a pass of its own.

use crate::element::Dtype;
use crate::pool::memory::{Block, CHANNELS, WIDTH, Workspace, room_for};
use crate::pool::shape::{Axes, Divisor};
use crate::simd::{Float, Kernel, Simd, Vector, dispatch};

fn row_sizes(sizes: [usize; 5]) -> [usize; 5] {
    [1, 1, 1, sizes[WIDTH], sizes[CHANNELS]]
}

pub fn divide_scratch(lane: Dtype, sizes: [usize; 5]) -> usize {
    room_for(lane, row_sizes(sizes))
}

/// Both blocks have one float lane type, the sizes of the outputs of `axes`, and channels side by side.
pub fn divide(mut workspace: Workspace, axes: &Axes, divisor: Divisor, source: &Block, target: &Block) {
    assert!(source.sizes() == target.sizes() && source.dtype() == target.dtype());
    assert!(source.is_dense_from(CHANNELS) && target.is_dense_from(CHANNELS));
    let row_counts = workspace.block(source.dtype(), row_sizes(source.sizes()));
    dispatch(workspace.isa, Division { axes, divisor, source, target, row_counts });
}

struct Division<'a> {
    axes: &'a Axes,
    divisor: Divisor,
    source: &'a Block,
    target: &'a Block,
    /// The width's factor of the divisor, for each element of a row.
    row_counts: Block,
}

impl Kernel for Division<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        if self.source.dtype() == Dtype::Float32 { self.run_as::<S, f32>(simd) } else { self.run_as::<S, f64>(simd) }
    }
}

impl Division<'_> {
    #[inline(always)]
    fn run_as<S: Simd, T: Float>(&self, simd: S) {
        let Division { axes, divisor, source, target, .. } = *self;
        let [_, _, _, width, channels] = source.sizes();
        // SAFETY: the block is fresh scratch of this type.
        let row_counts = unsafe { self.row_counts.elements::<T>() };
        for run in axes[2].runs() {
            let count = if let Divisor::Fixed(divisor) = divisor { divisor } else { run.counted };
            row_counts[run.first_output * channels..][..run.outputs * channels].fill(T::from_f64(count as f64));
        }
        let is_dense = source.is_dense_from(WIDTH) && target.is_dense_from(WIDTH);
        let stretch = if is_dense { width * channels } else { channels };
        for depth in axes[0].runs() {
            for height in axes[1].runs() {
                let factor = if divisor == Divisor::Count { depth.counted as f64 * height.counted as f64 } else { 1.0 };
                let factor = Vector::splat(simd, T::from_f64(factor));
                let rows = |block: &Block| {
                    block.narrow(1, depth.first_output, depth.outputs).narrow(2, height.first_output, height.outputs)
                };
                let (source, target) = (rows(source), rows(target));
                source.for_each_row(
                    #[inline(always)]
                    |row| {
                        let (mut from, mut to) = (source.address(row), target.address(row));
                        for counts in row_counts.chunks(stretch) {
                            // SAFETY: both blocks have `stretch` elements side by side there.
                            unsafe { divide_stretch(counts, factor, from.cast(), to.cast()) };
                            (from, to) = (from.wrapping_add(source.step(WIDTH)), to.wrapping_add(target.step(WIDTH)));
                        }
                    },
                );
            }
        }
    }
}

/// # Safety
/// As many values as `counts` has are readable at `from`, and writable, apart from those, at `to`.
#[inline(always)]
unsafe fn divide_stretch<S: Simd, T: Float>(counts: &[T], factor: Vector<S, T>, from: *const T, to: *mut T) {
    let (simd, length, lanes) = (factor.simd, counts.len(), Vector::<S, T>::LANES);
    // SAFETY: each vector lies within the `length` values. The last one may repeat a few lanes.
    unsafe {
        if length < lanes {
            let divisors = Vector::load_first(simd, counts.as_ptr(), length) * factor;
            return (Vector::load_first(simd, from, length) / divisors).store_first(to, length);
        }
        for at in (0..length).step_by(lanes) {
            let at = at.min(length - lanes);
            (Vector::load(simd, from.add(at)) / (Vector::load(simd, counts.as_ptr().add(at)) * factor))
                .store(to.add(at));
        }
    }
}
