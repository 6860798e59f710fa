//! Variances and deviations: each tile goes through one sliding pass for each windowed axis, in float64.

use std::array::from_fn;

use super::tile::{Axes, Dense, Method, Needs, Tile};
use super::{Border, Filter, Statistic};
use crate::element::Dtype::{self, Float64};
use crate::error::Result;
use crate::layout::PerAxis;
use crate::reduce::kernels::sliding::{self, Sliding, Spread};
use crate::simd::vectorised;
use crate::tensor::{self, View, ViewMut};

pub struct Variance<'a>(pub &'a Filter);

/// Each pass's axis, and the sizes of its results, which but for the last have four moments for each channel.
fn passes(tile: &Tile) -> impl Iterator<Item = (usize, Axes)> {
    (1..4).filter(|&axis| axis == 3 || tile.reaches[axis].taps() > 1).map(|pooled| {
        let mut sizes: Axes = from_fn(|axis| if axis <= pooled { tile.sizes[axis] } else { tile.input_sizes()[axis] });
        sizes[4] *= if pooled == 3 { 1 } else { 4 };
        (pooled, sizes)
    })
}

impl Variance<'_> {
    fn axes(&self) -> usize {
        self.0.reaches.iter().filter(|reach| reach.taps() > 1).count().max(1)
    }

    /// A copy of all that the windows reach, and whether its NaNs are missing values.
    fn values<'a>(&self, tile: &Tile, scratch: &mut &'a mut [u8]) -> (Dense<'a>, bool) {
        let (filter, dtype, reached, real) = (self.0, tile.x.dtype(), tile.input_sizes(), tile.real());
        let (mut values, real_sizes) = (Dense::take(scratch, Float64, reached), &mut [0; 5]);
        if filter.border != Border::Shrink && !tile.is_inside() {
            let mut gathered = Dense::take(scratch, dtype, reached);
            tile.gather(&mut gathered, filter.border, filter.fill);
            tensor::copy(tile.isa, values.view_mut(), gathered.view());
            return (values, filter.skips_nan);
        }
        let x = tile.real_inputs(real_sizes);
        tensor::copy(tile.isa, values.view_mut().part(&real.clone().map(|range| range.start), x.sizes()), x);
        if tile.is_inside() {
            return (values, filter.skips_nan);
        }
        // The pads are NaN. Any other that must not be skipped becomes an infinity, whose variance is NaN.
        if !filter.skips_nan {
            let all = bytemuck::cast_slice_mut::<_, f64>(values.bytes).iter_mut();
            let replace =
                named_inlined!(|value: &mut f64| *value = if value.is_nan() { f64::INFINITY } else { *value });
            vectorised(tile.isa, inlined!(move || all.for_each(replace)));
        }
        for axis in 1..4 {
            for pad in [0..real[axis].start, real[axis].end..reached[axis]].into_iter().filter(|pad| !pad.is_empty()) {
                let (mut first, mut sizes) = ([0; 5], reached);
                (first[axis], sizes[axis]) = (pad.start, pad.len());
                tensor::fill(tile.isa, values.view_mut().part(&first, &sizes), f64::NAN);
            }
        }
        (values, true)
    }

    /// `to` has the sizes of the pass's results, and `from` those of the one before. Their axes merge into three.
    fn pass(&self, tile: &Tile, (axis, skips_nan): (usize, bool), to: ViewMut, from: View, workspace: &mut [u8]) {
        let (filter, inner) = (self.0, tile.input_sizes()[axis + 1..].iter().product());
        let bias = usize::from(filter.is_unbiased);
        let spread = Spread {
            bias: bias as f64,
            takes_root: filter.statistic == Statistic::Deviation,
            most_cancellation: if tile.x.dtype() == Float64 { 12.0 } else { 1e6 },
        };
        let merged = |sizes: &[usize]| {
            let moments = (sizes[4] > tile.sizes[4]).then_some(4);
            [sizes[..axis].iter().product(), sizes[axis], inner].into_iter().chain(moments).collect::<PerAxis>()
        };
        let (sizes, [to_strides, from_strides]) = ([to.sizes(), from.sizes()].map(merged), &mut Default::default());
        let views = to.reshaped(&sizes[0], to_strides).zip(from.reshaped(&sizes[1], from_strides));
        let (to, from) = views.expect("the merged axes are dense, or single");
        let result = if axis == 3 { sliding::Result::Spread(spread) } else { sliding::Result::Moments };
        Sliding { skips_nan, min_count: filter.min_count.max(1 + bias), result }.run(tile.isa, to, from, workspace);
    }
}

impl Method for Variance<'_> {
    fn name(&self) -> &'static str {
        "moments"
    }

    fn needs(&self, dtype: Dtype) -> Needs {
        let axes = self.axes();
        Needs {
            inputs: (16 << 10) / axes,
            windows: if axes == 1 { 32 } else { 8 },
            takes_planes_apart: false,
            widest: usize::MAX,
            bytes_an_input: 24 + 32 * (axes - 1),
            reads_in_place: dtype == Float64 && axes == 1,
            splits_narrow: false,
            picoseconds_an_output: 2000 * axes * axes,
        }
    }

    fn scratch_bytes(&self, tile: &Tile, _: ViewMut) -> usize {
        let reached = tile.input_sizes();
        let block = (1..4).map(|axis| tile.sizes[axis].min(tile.reaches[axis].taps())).fold(1, usize::max);
        let results: usize = passes(tile).map(|(_, sizes)| Dense::bytes_for(Float64, sizes)).sum();
        let gathered = if self.0.border == Border::Shrink { 0 } else { Dense::bytes_for(tile.x.dtype(), reached) };
        Dense::bytes_for(Float64, reached) + gathered + results + Sliding::workspace_bytes(block)
    }

    fn run(&self, tile: &Tile, out: ViewMut, mut scratch: &mut [u8]) -> Result<()> {
        if self.needs(out.dtype()).reads_in_place && tile.is_inside() {
            self.pass(tile, (3, self.0.skips_nan), out, tile.real_inputs(&mut [0; 5]), scratch);
            return Ok(());
        }
        let (mut from, skips_nan) = self.values(tile, &mut scratch);
        for (axis, sizes) in passes(tile) {
            let mut to = Dense::take(&mut scratch, Float64, sizes);
            self.pass(tile, (axis, skips_nan), to.view_mut(), from.view(), scratch);
            from = to;
        }
        tensor::copy(tile.isa, out, from.view());
        Ok(())
    }
}
