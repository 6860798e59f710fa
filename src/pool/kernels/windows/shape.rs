//! What a kernel sees of a pass when it estimates its cost.

use super::spans::Span;
use crate::element::Dtype;
use crate::pool::shape::{Axes, Axis};
use crate::reduce::{Accumulation, Extremum, Nan, Reduction};

/// A pass over the whole call, as if it were one tile.
pub struct PassShape<'a> {
    pub accumulation: Accumulation,
    /// Of one vector.
    pub lanes: usize,
    pub planes: usize,
    pub channels: usize,
    /// As in [`Windows`](crate::pool::kernels::Windows).
    pub axes: &'a Axes,
    pub forward: &'a Axes,
    /// Whether the pixels of a row lie side by side in every buffer.
    pub has_dense_rows: bool,
    /// Whether no buffer has any gaps.
    pub is_dense: bool,
    /// As `Pass::HAS_MASKED_LOADS` and `Pass::HAS_QUICK_MASKS`.
    pub has_masked_loads: bool,
    pub has_quick_masks: bool,
    /// Whether it goes from the windows' outputs to their inputs.
    pub is_transposed: bool,
    pub divides_by_counts: bool,
    /// The most roundings that a term of a sum may go through in this pass.
    pub most_roundings: usize,
}

/// The memory that a kernel needs for itself.
#[derive(Clone, Copy)]
pub struct Workspace {
    pub bytes: usize,
    /// And for each of a tile's outputs along each axis.
    pub bytes_an_output: [usize; 3],
}

impl Workspace {
    pub const NONE: Workspace = Workspace { bytes: 0, bytes_an_output: [0; 3] };
    /// The tables of all axes.
    pub const SPANS: Workspace = Workspace { bytes: 0, bytes_an_output: [size_of::<Span>(); 3] };

    /// For a tile with so many `outputs` along each axis.
    pub fn bytes_for(&self, outputs: [usize; 3]) -> usize {
        outputs
            .into_iter()
            .zip(self.bytes_an_output)
            .fold(self.bytes, |bytes, (outputs, each)| bytes.saturating_add(outputs.saturating_mul(each)))
    }
}

impl PassShape<'_> {
    pub fn is_narrow(&self) -> bool {
        self.channels < self.lanes
    }

    /// As `Reducer::IS_FLOAT32`.
    pub(super) fn is_float32(&self) -> bool {
        let Accumulation { reduction, input, output, .. } = self.accumulation;
        [input, output] == [Dtype::Float32; 2] && reduction != Reduction::Extreme(Extremum::Min, Nan::RaisesInvalid)
    }

    /// Whether a vector can hold several pixels of a row.
    pub(super) fn has_narrow_rows(&self) -> bool {
        self.is_narrow() && self.has_dense_rows
    }

    pub(super) fn width(&self) -> &Axis {
        &self.axes[2]
    }

    pub(super) fn pools_width_alone(&self) -> bool {
        self.axes[0].is_identity() && self.axes[1].is_identity()
    }

    /// The rows of outputs, in all planes.
    pub(super) fn rows(&self) -> f64 {
        self.planes as f64 * self.axes[0].outputs() as f64 * self.axes[1].outputs() as f64
    }

    /// The most rows that a window covers.
    pub(super) fn most_rows(&self) -> usize {
        self.axes[0].most_taps().saturating_mul(self.axes[1].most_taps())
    }

    /// About the mean of a window's real taps along an axis.
    pub(super) fn taps(&self, axis: usize) -> f64 {
        let axis = &self.axes[axis];
        (axis.window.kernel as f64 / axis.spacing as f64).min(axis.most_taps() as f64)
    }

    /// About how many runs of windows with the same real taps and count an axis has.
    pub(super) fn runs(&self, axis: usize) -> f64 {
        let axis = if self.divides_by_counts { &self.forward[axis] } else { &self.axes[axis] };
        if axis.adaptive.is_some() {
            // The windows are alike, but for those that make up for the remainder.
            let remainder = axis.inputs() % axis.outputs().max(1);
            return (1 + 2 * remainder.min(axis.outputs() - remainder)).min(axis.outputs()) as f64;
        }
        let unclipped = axis.unclipped_outputs().len();
        (axis.outputs() - unclipped + unclipped.min(axis.spacing as usize)) as f64
    }

    /// The vectors in a pixel.
    pub(super) fn vectors(&self) -> f64 {
        self.channels.div_ceil(self.lanes) as f64
    }

    /// The turns of `for_each_block!` in a pixel, with `most` vectors in a block.
    pub(super) fn blocks(&self, most: usize) -> f64 {
        let block = most * self.lanes;
        (self.channels / block + (self.channels % block).div_ceil(self.lanes)) as f64
    }

    /// Whether a result is accurate enough if a term goes through so many merges.
    pub(super) fn allows_chain(&self, merges: usize) -> bool {
        let Accumulation { reduction, accumulator, .. } = self.accumulation;
        reduction != Reduction::Sum || accumulator.is_integer() || merges <= self.most_roundings
    }

    /// What a load takes more if the pixels lie across cache lines.
    pub(super) fn straddling_cycles(&self) -> f64 {
        if self.channels.is_multiple_of(self.lanes) { 0.0 } else { 0.3 }
    }

    /// The cycles that it takes to load a term and merge it.
    pub(super) fn term_cycles(&self) -> f64 {
        let Accumulation { reduction, input, accumulator, .. } = self.accumulation;
        let merging = match reduction {
            Reduction::Extreme(_, Nan::Wins) if !accumulator.is_integer() => 1.5,
            Reduction::Sum | Reduction::Extreme(..) => 0.6,
            // The loads of values and of indices then both straddle cache lines.
            Reduction::MatchedSum if self.is_narrow() => 1.6,
            Reduction::Arg(_, Nan::RaisesInvalid) | Reduction::MatchedSum => 1.2,
            Reduction::Arg(_, Nan::WinsInAnyOrder) => return 2.2,
            Reduction::Arg(..) => 2.0,
            Reduction::ScaledSum => 4.0,
        };
        merging
            + match input.is_half() {
                true if accumulator.is_integer() => 0.6,
                _ if input.size() == accumulator.size() => 0.0,
                true => 0.4,
                false => 0.2,
            }
    }
}
