//! Medians: which kernel a window gets, and the copies that give it dense rows of a type that it takes.

use super::kernels::{self, Network, RANK_BYTES, Rows, RowsMut, SORTED_BYTES, Sample, Selection, has_dense_rows};
use super::tile::{Axes, Dense, Method, Needs, Tile};
use super::{Border, Filter};
use crate::element::Dtype;
use crate::error::Result;
use crate::simd::Isa;
use crate::tensor::{self, View, ViewMut};

/// The comparators of the largest window that is sorted, which has 81 taps.
const MOST_COMPARATORS: usize = 896;
/// The histograms of so many columns stay in a second-level cache.
const HISTOGRAM_COLUMNS: usize = 448;
/// A tile with shorter rows is transposed, if that gives it longer ones.
const SHORT_ROW: usize = 32;

#[expect(clippy::large_enum_variant, reason = "a call has one, on its stack")]
enum Kernel {
    Sorting(Network<MOST_COMPARATORS>),
    Histogram,
    Ranks,
}

pub struct Median<'a> {
    filter: &'a Filter,
    kernel: Kernel,
    /// The type that the kernel works in.
    lanes: Dtype,
}

impl<'a> Median<'a> {
    pub fn new(filter: &'a Filter, dtype: Dtype) -> Self {
        let lanes = if dtype == Dtype::Int8 { Dtype::Int16 } else { dtype.widened_half() };
        let (taps, axes) = (filter.taps(), filter.reaches.iter().filter(|reach| reach.taps() > 1).count());
        let has_histograms = lanes == Dtype::Uint8 && axes == 2 && taps <= u16::MAX.into();
        let most_sorted = match lanes.size() {
            1 if has_histograms => 49,
            1 | 2 => 81,
            4 => 49,
            _ => 27,
        };
        let kernel = match taps {
            _ if taps <= most_sorted => Kernel::Sorting(Network::sorting(taps)),
            _ if has_histograms => Kernel::Histogram,
            _ => Kernel::Ranks,
        };
        Median { filter, kernel, lanes }
    }

    fn workspace_bytes(&self, [_, depth, height, width, _]: Axes) -> usize {
        match self.kernel {
            Kernel::Sorting(_) => (self.filter.taps() + 1) * SORTED_BYTES,
            Kernel::Histogram => kernels::histogram_bytes(width),
            Kernel::Ranks => (depth * height * width + 64) * RANK_BYTES,
        }
    }

    fn run_upright(&self, tile: &Tile, out: ViewMut, mut scratch: &mut [u8]) {
        let (filter, dtype, reached, real_sizes) = (self.filter, out.dtype(), tile.input_sizes(), &mut [0; 5]);
        let (mut gathered, mut converted, mut x) = (None, None, tile.real_inputs(real_sizes));
        if !tile.is_inside() {
            let gathered = gathered.insert(Dense::take(&mut scratch, dtype, reached));
            tile.gather(
                gathered,
                filter.border,
                if filter.border == Border::Shrink { f64::INFINITY } else { filter.fill },
            );
            x = gathered.view();
        }
        if dtype != self.lanes || !has_dense_rows(x) {
            let converted = converted.insert(Dense::take(&mut scratch, self.lanes, reached));
            tensor::copy(tile.isa, converted.view_mut(), x);
            x = converted.view();
        }
        let [_, real @ .., _] = if filter.border == Border::Shrink { tile.real() } else { reached.map(|size| 0..size) };
        let [_, window @ .., _] = tile.reaches.map(|reach| reach.taps());
        let Filter { skips_nan, min_count, rounds_half_away: halves_away, .. } = *filter;
        let selection = &Selection { window, real, skips_nan, min_count, halves_away };
        if dtype == self.lanes && has_dense_rows(out.as_view()) {
            return self.select(tile.isa, selection, out, x, scratch);
        }
        let mut results = Dense::take(&mut scratch, self.lanes, tile.sizes);
        self.select(tile.isa, selection, results.view_mut(), x, scratch);
        tensor::copy(tile.isa, out, results.view());
    }

    fn select(&self, isa: Isa, selection: &Selection, mut out: ViewMut, x: View, workspace: &mut [u8]) {
        if let Kernel::Histogram = self.kernel {
            return kernels::medians_by_histogram(isa, selection, &mut RowsMut::new(&mut out), Rows::new(x), workspace);
        }
        let select = match self.lanes {
            Dtype::Uint8 => Self::select_among::<u8>,
            Dtype::Int16 => Self::select_among::<i16>,
            Dtype::Uint16 => Self::select_among::<u16>,
            Dtype::Int32 => Self::select_among::<i32>,
            Dtype::Int64 => Self::select_among::<i64>,
            Dtype::Float32 => Self::select_among::<f32>,
            _ => Self::select_among::<f64>,
        };
        select(self, isa, selection, out, x, workspace)
    }

    fn select_among<T: Sample>(
        &self,
        isa: Isa,
        selection: &Selection,
        mut out: ViewMut,
        x: View,
        workspace: &mut [u8],
    ) {
        let (out, x) = (&mut RowsMut::<T>::new(&mut out), Rows::new(x));
        let Kernel::Sorting(network) = &self.kernel else {
            return kernels::medians_by_rank(isa, selection, out, x, workspace);
        };
        let side = selection.window[2];
        let is_square = selection.window == [1, side, side] && side * side >= selection.min_count;
        if !(is_square && selection.is_whole(out.sizes()) && kernels::medians_of_squares(isa, side, out, x)) {
            kernels::medians_by_sorting(isa, (selection, network.pairs()), out, x, workspace);
        }
    }
}

impl Method for Median<'_> {
    fn name(&self) -> &'static str {
        match self.kernel {
            Kernel::Sorting(_) => "sorting",
            Kernel::Histogram => "histograms",
            Kernel::Ranks => "ranks",
        }
    }

    fn needs(&self, dtype: Dtype) -> Needs {
        let sorting = Needs {
            inputs: (128 << 10) / dtype.size(),
            windows: 4,
            takes_planes_apart: false,
            widest: usize::MAX,
            bytes_an_input: 3 * self.lanes.size(),
            reads_in_place: true,
            splits_narrow: self.filter.border == Border::Shrink,
            picoseconds_an_output: 20 * self.filter.taps() * self.lanes.size(),
        };
        let apart = Needs { takes_planes_apart: true, reads_in_place: false, picoseconds_an_output: 15_000, ..sorting };
        match self.kernel {
            Kernel::Sorting(_) => sorting,
            Kernel::Histogram => Needs { widest: HISTOGRAM_COLUMNS, windows: 8, ..apart },
            Kernel::Ranks => Needs { inputs: 768, bytes_an_input: sorting.bytes_an_input + RANK_BYTES, ..apart },
        }
    }

    fn scratch_bytes(&self, tile: &Tile, _: ViewMut) -> usize {
        3 * Dense::bytes_for(self.lanes, tile.input_sizes()) + self.workspace_bytes(tile.input_sizes())
    }

    fn run(&self, tile: &Tile, out: ViewMut, scratch: &mut [u8]) -> Result<()> {
        let [_, _, height, width, channels] = tile.sizes;
        if !(matches!(self.kernel, Kernel::Sorting(_)) && width * channels < SHORT_ROW && height > 2 * width) {
            self.run_upright(tile, out, scratch);
            return Ok(());
        }
        let (mut tile, [out_layout, x_layout]) = (*tile, &mut Default::default());
        tile.x = tile.x.transposed([2, 3], x_layout);
        tile.reaches.swap(2, 3);
        tile.first.swap(2, 3);
        tile.sizes.swap(2, 3);
        self.run_upright(&tile, out.transposed([2, 3], out_layout), scratch);
        Ok(())
    }
}
