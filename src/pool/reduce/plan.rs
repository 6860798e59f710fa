//! The one place that chooses kernels, by the kind of shape.

use super::cascade::FEW_TAPS;
use super::flat;
use super::fold::{MOST_HALVED_ROWS, MOST_SHINGLED_TAPS};
use crate::element::Dtype;
use crate::pool::kernels::{MAX_TAPS, Reducer, Reduction};
use crate::pool::memory::{CHANNELS, volume};
use crate::pool::shape::{Axes, Axis, Divisor};
use crate::simd::Isa;

/// About a microsecond of vector loads.
const SMALL_CALL_LOADS: usize = 4096;
/// Too few to share with a second thread.
const ONE_THREAD_LOADS: usize = 16_384;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// Loads every tap of every window.
    Fold,
    /// Scans prefixes and suffixes along one axis.
    Slide,
    /// Takes padded rows of narrow pixels as one signal, and builds long windows from short ones.
    Flat,
}

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// Which of depth, height and width it pools.
    pub axes: [bool; 3],
    pub method: Method,
    /// Whether it reads rows that have their pads written out, so that it has no edges to treat pixel by pixel.
    pub is_padded: bool,
}

impl Pass {
    const ALL_AT_ONCE: Pass = Pass { axes: [true; 3], method: Method::Fold, is_padded: false };

    #[inline]
    pub fn sizes_after(&self, mut sizes: [usize; 5], outputs: [usize; 5]) -> [usize; 5] {
        for pooled in (0..3).filter(|&pooled| self.axes[pooled]) {
            sizes[pooled + 1] = outputs[pooled + 1];
        }
        sizes
    }

    pub fn only_axis(&self) -> usize {
        self.axes.iter().position(|&is_pooled| is_pooled).expect("a pass pools an axis")
    }
}

/// The passes that reduce each tile of a call.
#[derive(Clone, Copy)]
pub struct Plan {
    pub(super) reducer: Reducer,
    pub lane: Dtype,
    passes: [Pass; 3],
    count: usize,
    /// Whether windows with unequal counts are divided in a pass of their own.
    pub(super) divides_apart: bool,
    /// Whether it is one pass with no scratch, over a call that is worth a [`Script`](super::Script).
    pub is_small: bool,
}

/// What the choice looks at.
struct Kind<'a> {
    axes: &'a Axes,
    pixel_bytes: usize,
    vector_bytes: usize,
    /// Ties go to the first tap in row-major order, so the width must be pooled first and nothing reordered.
    is_ordered: bool,
}

impl Kind<'_> {
    /// A pixel does not fill a vector.
    #[inline]
    fn is_narrow(&self) -> bool {
        self.pixel_bytes < self.vector_bytes
    }

    /// Small windows that hardly overlap gain nothing from a trip through scratch.
    #[inline]
    fn suits_one_pass(&self) -> bool {
        let product = |factor: fn(&Axis) -> i64| self.axes.iter().map(factor).fold(1, i64::saturating_mul);
        let taps = product(|axis| axis.window.kernel);
        let spacing = product(|axis| if axis.outputs() == 1 { axis.window.kernel } else { axis.window.stride });
        // Scratch costs an ordered rule twice as much, since it holds codes too.
        let overlap = if self.is_ordered { 9 } else { 3 };
        let most_taps = if spacing >= taps { FEW_TAPS as i64 } else { spacing.saturating_mul(overlap).min(9) };
        taps <= 4 || !self.is_narrow() && taps <= most_taps
    }

    fn suits_halving(&self) -> bool {
        let [depth, height, width] = self.axes.map(|axis| axis.window);
        let is_regular = self.axes.iter().all(|axis| axis.adaptive.is_none());
        let rows = depth.kernel.saturating_mul(height.kernel);
        let rows_hardly_overlap =
            rows <= MOST_HALVED_ROWS as i64 && rows <= depth.stride.saturating_mul(height.stride).saturating_mul(3);
        is_regular && rows_hardly_overlap && (width.stride, width.dilation) == (2, 1) && (2..=3).contains(&width.kernel)
    }

    /// Written-out pads cost no more than the data.
    fn can_pad(&self) -> bool {
        let width = &self.axes[2];
        let is_modest = width.reach(width.outputs()) / 4 <= width.inputs() + width.outputs();
        self.is_narrow() && !self.is_ordered && width.adaptive.is_none() && is_modest
    }

    fn method(&self, pooled: usize) -> Method {
        let axis = &self.axes[pooled];
        if axis.adaptive.is_some() || axis.outputs() < 4 {
            return Method::Fold;
        }
        let (taps, step) = (axis.most_taps(), axis.families().0 as usize);
        // A scan reads each input twice, and each output costs about six loads more.
        let scan_pays = taps / 2 >= step + 3;
        if pooled < 2 || !self.is_narrow() {
            // Shingles beat a scan, unless most windows are clipped and so cannot join one.
            let shingles = !self.is_ordered
                && axis.window.stride == axis.window.dilation
                && taps <= MOST_SHINGLED_TAPS
                && axis.inputs() >= 3 * taps;
            return if scan_pays && !shingles { Method::Slide } else { Method::Fold };
        }
        let outputs_a_load = self.vector_bytes / self.pixel_bytes.saturating_mul(axis.window.stride as usize);
        if self.can_pad() && axis.window.kernel >= flat::FEWEST_TAPS && (outputs_a_load > 1 || taps / 8 > step) {
            Method::Flat
        } else if scan_pays && taps / 8 > step * outputs_a_load.max(1) {
            Method::Slide
        } else {
            Method::Fold
        }
    }
}

impl Plan {
    /// One pass over all taps, of which there are at most [`MAX_TAPS`].
    #[inline]
    pub fn direct(isa: Isa, reduction: Reduction, lane: Dtype) -> Plan {
        let (reducer, passes) = (Reducer::new(isa, reduction, lane), [Pass::ALL_AT_ONCE; 3]);
        Plan { reducer, lane, passes, count: 1, divides_apart: false, is_small: false }
    }

    /// For pixels of `channels` lanes of type `lane`.
    #[inline]
    pub fn new(isa: Isa, reduction: Reduction, lane: Dtype, channels: usize, axes: &Axes, divisor: Divisor) -> Plan {
        let mut plan = Plan::direct(isa, reduction, lane);
        let is_ordered = matches!(reduction, Reduction::Winner(_));
        let kind = Kind { axes, pixel_bytes: channels * lane.size(), vector_bytes: isa.vector_bytes(), is_ordered };
        let can_halve = channels == 1 && plan.reducer.first.halving.is_some();
        if !(kind.suits_one_pass() || can_halve && kind.suits_halving()) {
            plan.separate(&kind, divisor);
        }
        plan
    }

    /// For a whole call with these `outputs`. If it is small, its loads cost less than preparing a second pass would.
    #[inline]
    pub fn for_call(
        isa: Isa,
        reduction: Reduction,
        lane: Dtype,
        outputs: [usize; 5],
        axes: &Axes,
        divisor: Divisor,
    ) -> Plan {
        let taps = axes.iter().map(|axis| axis.window.kernel as usize).fold(1, usize::saturating_mul);
        let vectors = volume(outputs).saturating_mul(lane.size()) / isa.vector_bytes();
        let has_few_runs = axes.iter().all(|axis| axis.adaptive.is_none() && axis.window.extent() <= FEW_TAPS as i64);
        let loads = if taps <= MAX_TAPS && has_few_runs { vectors.saturating_mul(taps) } else { usize::MAX };
        if loads <= SMALL_CALL_LOADS {
            return Plan { is_small: true, ..Plan::direct(isa, reduction, lane) };
        }
        let plan = Plan::new(isa, reduction, lane, outputs[CHANNELS], axes, divisor);
        Plan { is_small: plan.passes[0].axes == [true; 3] && loads <= ONE_THREAD_LOADS, ..plan }
    }

    /// The same passes for another rule.
    pub fn reducing(self, isa: Isa, reduction: Reduction) -> Plan {
        Plan { reducer: Reducer::new(isa, reduction, self.lane), ..self }
    }

    /// One pass an axis. The width goes last where it may: the other axes are whole rows, and shrink its work.
    fn separate(&mut self, kind: &Kind, divisor: Divisor) {
        self.count = 0;
        for pooled in if kind.is_ordered { [2, 1, 0] } else { [0, 1, 2] } {
            if !kind.axes[pooled].is_identity() {
                let axes = std::array::from_fn(|other| other == pooled);
                self.passes[self.count] = Pass { axes, method: kind.method(pooled), is_padded: false };
                self.count += 1;
            }
        }
        let is_uneven = divisor == Divisor::Count && kind.axes.iter().any(|axis| axis.even_count().is_none());
        // Pads make an uneven average divide apart, which two edge pixels a row do not pay for.
        let has_few_edges = kind.axes.iter().all(|axis| axis.window.extent() <= 3);
        let has_earlier_pass = self.count > 1;
        let last = &mut self.passes[self.count - 1];
        let pads_are_free = has_earlier_pass && !kind.axes[2].is_unclipped() && !(is_uneven && has_few_edges);
        last.is_padded = last.axes[2] && kind.can_pad() && (last.method == Method::Flat || pads_are_free);
        let has_many_runs = kind.axes.iter().any(|axis| axis.adaptive.is_none() && axis.window.extent() > 7);
        self.divides_apart = is_uneven && (last.is_padded || last.method != Method::Fold || has_many_runs);
    }

    #[inline]
    pub(super) fn passes(&self) -> &[Pass] {
        &self.passes[..self.count]
    }

    /// The outputs along each axis under which a tile would mostly repeat its neighbours' work.
    pub fn least_tile(&self, axes: &Axes, is_input_staged: bool) -> [usize; 3] {
        if self.is_small {
            return [usize::MAX; 3];
        }
        let first = self.passes[0];
        let rereads_cheaply = first.method == Method::Fold && !first.is_padded && !is_input_staged;
        // Four outputs make a group of shingles, but four planes of a volume would crowd the other axes out.
        let least = |pooled: usize| {
            axes[pooled].least_tile().min(if first.axes[pooled] && rereads_cheaply {
                if pooled == 0 { 1 } else { 4 }
            } else {
                usize::MAX
            })
        };
        std::array::from_fn(least)
    }
}
