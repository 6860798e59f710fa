//! Maxima, minima, sums and means: each tile is a pooling at a stride of 1.

use std::array::from_fn;

use super::kernels::has_nan;
use super::tile::{Axes, Dense, Method, Needs, Tile};
use super::{Border, Filter, Statistic};
use crate::element::Dtype;
use crate::error::Result;
use crate::pool::{IndexOrder, Mode, Operation, Prepared, Window};
use crate::tensor::{self, View, ViewMut};

/// A tile has about so many bytes of input. Pooling cuts it up further, if that pays. One that is searched for NaN first
/// should then still be in the cache.
const TILE_BYTES: usize = 4 << 20;
const SEARCHED_TILE_BYTES: usize = 256 << 10;

pub struct Pooled<'a>(pub &'a Filter);

impl Pooled<'_> {
    fn reads_in_place(&self, tile: &Tile) -> bool {
        self.0.border == Border::Shrink || tile.is_inside()
    }

    /// For inputs of these sizes and strides. If they are fewer than the windows reach, the rest are pads.
    fn plan(&self, tile: &Tile, out: &ViewMut, [sizes, strides]: [&[usize]; 2], skips_nan: bool) -> Prepared {
        let (filter, reached, real) = (self.0, tile.input_sizes(), tile.real());
        let pads =
            |pad: &dyn Fn(usize) -> usize| from_fn(|axis| if sizes == reached { 0 } else { pad(axis + 1) as i64 });
        let window = Window {
            rank: 3,
            channels_first: false,
            mode: Mode::Floor,
            count_padding: false,
            rounds_half_away: filter.rounds_half_away,
            skips_nan,
            index_order: IndexOrder::default(),
            kernel: from_fn(|axis| tile.reaches[axis + 1].taps() as i64),
            stride: [1; 3],
            dilation: [1; 3],
            pad_begin: pads(&|axis| real[axis].start),
            pad_end: pads(&|axis| reached[axis] - real[axis].end),
            output: [0; 3],
            divisor: (filter.statistic == Statistic::Sum).into(),
        };
        let mut geometry = window.over(sizes).expect("a tile's windows fit its inputs");
        geometry.min_count = if skips_nan { filter.min_count } else { 1 };
        let operation = match filter.statistic {
            Statistic::Extreme(extremum) => Operation::Extreme(extremum),
            _ => Operation::Average,
        };
        Prepared::new(tile.isa, geometry, operation, out.dtype(), [[out.sizes(), out.strides()], [sizes, strides]])
    }

    fn pool(&self, tile: &Tile, mut out: ViewMut, x: View, scratch: &mut [u8]) -> Result<()> {
        // Skipping mostly takes a second pooling, which clean data is spared.
        let is_series = x.sizes()[1..3] == [1, 1] && tile.sizes[4] < if self.0.taps() >= 14 { 4 } else { 2 };
        let skips_nan = self.0.skips_nan
            && match x.dtype() {
                Dtype::Float64 if is_series && !matches!(self.0.statistic, Statistic::Extreme(_)) => true,
                Dtype::Float32 => has_nan::<f32>(tile.isa, x),
                Dtype::Float64 => has_nan::<f64>(tile.isa, x),
                _ => true,
            };
        self.plan(tile, &out, [x.sizes(), x.strides()], skips_nan).run(scratch, out.reborrow(), x)?;
        if !skips_nan && self.0.min_count > 1 {
            self.mark_short_windows(tile, out);
        }
        Ok(())
    }

    /// Sets each output to NaN whose window has fewer taps than `min_count`.
    fn mark_short_windows(&self, tile: &Tile, mut out: ViewMut) {
        let (real, [planes, depth, height, width, channels]) = (tile.real(), tile.sizes);
        let taps = |axis: usize, output: usize| match tile.reaches[axis].taps() {
            taps if self.0.border == Border::Shrink => {
                (output + taps).min(real[axis].end) - output.max(real[axis].start)
            }
            taps => taps,
        };
        for (z, y) in (0..depth * height).map(|row| (row / height, row % height)) {
            // Along a row the counts rise, stay and fall.
            let is_short = |&x: &usize| taps(1, z) * taps(2, y) * taps(3, x) < self.0.min_count;
            let leading = (0..width).take_while(is_short).count();
            let trailing = (leading..width).rev().take_while(is_short).count();
            for (first, count) in [(0, leading), (width - trailing, trailing)].into_iter().filter(|run| run.1 > 0) {
                let sizes = [planes, 1, 1, count, channels];
                tensor::fill(tile.isa, out.reborrow().part(&[0, z, y, first, 0], &sizes), f64::NAN);
            }
        }
    }
}

impl Method for Pooled<'_> {
    fn name(&self) -> &'static str {
        "pooling"
    }

    fn needs(&self, dtype: Dtype) -> Needs {
        Needs {
            inputs: if self.0.skips_nan { SEARCHED_TILE_BYTES } else { TILE_BYTES } / dtype.size(),
            windows: if self.0.skips_nan { 16 } else { 8 },
            takes_planes_apart: false,
            widest: usize::MAX,
            bytes_an_input: 2 * dtype.size(),
            // Pads cost an extreme nothing.
            reads_in_place: self.0.border != Border::Shrink || !matches!(self.0.statistic, Statistic::Extreme(_)),
            // The quickest kernels for sums take no pads.
            splits_narrow: self.0.border == Border::Shrink,
            picoseconds_an_output: 100 * dtype.size(),
        }
    }

    fn scratch_bytes(&self, tile: &Tile, out: ViewMut) -> usize {
        let (is_in_place, reached, real) = (self.reads_in_place(tile), tile.input_sizes(), &mut [0; 5]);
        let (x, strides): (_, Axes) = (tile.real_inputs(real), Dense::strides_for(reached));
        let layout = if is_in_place { [x.sizes(), x.strides()] } else { [&reached[..], &strides] };
        let pooling = |skips_nan| self.plan(tile, &out, layout, skips_nan).scratch_bytes();
        pooling(false).max(pooling(self.0.skips_nan))
            + if is_in_place { 0 } else { Dense::bytes_for(x.dtype(), reached) }
    }

    fn run(&self, tile: &Tile, out: ViewMut, mut scratch: &mut [u8]) -> Result<()> {
        if self.reads_in_place(tile) {
            return self.pool(tile, out, tile.real_inputs(&mut [0; 5]), scratch);
        }
        let mut inputs = Dense::take(&mut scratch, out.dtype(), tile.input_sizes());
        tile.gather(&mut inputs, self.0.border, self.0.fill);
        self.pool(tile, out, inputs.view(), scratch)
    }
}
