//! A box of a filter's outputs, and what a method may ask of it.

use std::array::from_fn;
use std::ops::Range;

use super::kernels::{Extension, extend};
use super::{Border, Reach};
use crate::element::Dtype;
use crate::error::Result;
use crate::simd::Isa;
use crate::storage::ALIGNMENT;
use crate::tensor::{View, ViewMut};

/// Planes, depth, height, width and channels. Only the middle three have windows.
pub type Axes<T = usize> = [T; 5];

/// How a statistic is computed on one tile.
pub trait Method: Sync {
    /// As `NDPOOL_TRACE` prints it.
    fn name(&self) -> &'static str;

    fn needs(&self, dtype: Dtype) -> Needs;

    /// For a tile whose outputs lie as `out` does. It reads and writes no element.
    fn scratch_bytes(&self, tile: &Tile, out: ViewMut) -> usize;

    fn run(&self, tile: &Tile, out: ViewMut, scratch: &mut [u8]) -> Result<()>;
}

/// What a method asks of the tiles.
#[derive(Clone, Copy)]
pub struct Needs {
    /// How many inputs a tile should have. It has more if its windows are long.
    pub inputs: usize,
    /// How many windows long it should be at least, so that it repeats little of its neighbours' work.
    pub windows: usize,
    /// Whether so many inputs are those of one plane and channel, which it takes one at a time.
    pub takes_planes_apart: bool,
    pub widest: usize,
    /// About the most scratch that an input takes.
    pub bytes_an_input: usize,
    /// Whether it reads a tile that needs no border where it lies. The edges of a large input are then tiles of their own.
    pub reads_in_place: bool,
    /// Whether that is worth it even where the edges are a large part of the input.
    pub splits_narrow: bool,
    pub picoseconds_an_output: usize,
}

#[derive(Clone, Copy)]
pub struct Tile<'a> {
    pub isa: Isa,
    /// All of the input, along the five axes.
    pub x: View<'a>,
    pub reaches: Axes<Reach>,
    pub first: Axes,
    pub sizes: Axes,
}

impl<'a> Tile<'a> {
    /// Of all that the windows reach, borders included.
    pub fn input_sizes(&self) -> Axes {
        from_fn(|axis| self.sizes[axis] + self.reaches[axis].taps() - 1)
    }

    /// The part of that which lies on the input.
    pub fn real(&self) -> Axes<Range<usize>> {
        from_fn(|axis| {
            let (first, before) = (self.first[axis], self.reaches[axis].before);
            before.saturating_sub(first)..self.input_sizes()[axis].min(self.x.sizes()[axis] + before - first)
        })
    }

    pub fn is_inside(&self) -> bool {
        self.real().map(|range| range.len()) == self.input_sizes()
    }

    /// That part. `sizes` holds its sizes.
    pub fn real_inputs<'b>(&self, sizes: &'b mut Axes) -> View<'b>
    where
        'a: 'b,
    {
        *sizes = self.real().map(|range| range.len());
        self.x.part(&from_fn::<_, 5, _>(|axis| self.first[axis].saturating_sub(self.reaches[axis].before)), sizes)
    }

    /// Copies all that the windows reach.
    pub fn gather(&self, to: &mut Dense, border: Border, fill: f64) {
        let starts: Axes<isize> = from_fn(|axis| self.first[axis] as isize - self.reaches[axis].before as isize);
        extend(to.view_mut(), self.x, Extension { starts: &starts, border, fill });
    }
}

/// Scratch that holds a box of elements in row-major order.
pub struct Dense<'a> {
    pub bytes: &'a mut [u8],
    dtype: Dtype,
    sizes: Axes,
    strides: Axes,
}

impl<'a> Dense<'a> {
    /// What [`Self::take`] uses up.
    pub fn bytes_for(dtype: Dtype, sizes: Axes) -> usize {
        (sizes.iter().product::<usize>() * dtype.size()).next_multiple_of(ALIGNMENT)
    }

    pub fn strides_for(sizes: Axes) -> Axes {
        from_fn(|axis| sizes[axis + 1..].iter().product())
    }

    /// From the start of `scratch`, which keeps the rest.
    pub fn take(scratch: &mut &'a mut [u8], dtype: Dtype, sizes: Axes) -> Self {
        let bytes = scratch.split_off_mut(..Self::bytes_for(dtype, sizes)).expect("the method asked for enough");
        Dense { bytes, dtype, sizes, strides: Self::strides_for(sizes) }
    }

    #[inline(never)]
    pub fn view(&self) -> View<'_> {
        View::from_bytes(self.bytes, self.dtype, &self.sizes, &self.strides)
    }

    #[inline(never)]
    pub fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::from_bytes(self.bytes, self.dtype, &self.sizes, &self.strides)
    }
}
