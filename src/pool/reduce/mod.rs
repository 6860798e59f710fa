//! Reduces the windows of one tile, in one pass or in one pass an axis, through a few rows of scratch.

mod boxes;
mod cascade;
mod divide;
mod flat;
mod fold;
mod margins;
mod nest;
mod plan;
mod script;
mod slide;
mod unfold;

use std::cell::RefCell;

pub use divide::{divide, divide_scratch};
use plan::Method;
pub use plan::Plan;
pub use script::Script;
pub use unfold::{unfold, windows_tile};

use super::kernels::{Kernels, Reducer, Reduction, Settings};
use super::memory::{Block, WIDTH, Workspace, room_for};
use super::shape::{Axes, Axis, Divisor};
use crate::addressing::window::WindowAxis;
use crate::simd::Isa;

/// The windows of a tile, and what becomes of them.
#[derive(Clone, Copy)]
pub struct Windows<'a> {
    pub axes: &'a Axes,
    /// What one tap along each axis adds to a code.
    pub code_steps: [i64; 3],
    /// The code of a window's first tap.
    pub first_code: i64,
    /// For sums.
    pub divisor: Divisor,
    /// Scratch, laid out like the source that is routed or the target of winners, for its codes. With `None` those
    /// values are scratch too, and have their codes in its mirror.
    pub codes: Option<&'a Block>,
}

impl<'a> Windows<'a> {
    #[inline]
    pub fn new(axes: &'a Axes) -> Self {
        Windows { axes, code_steps: [0; 3], first_code: 0, divisor: Divisor::Fixed(1), codes: None }
    }

    #[inline]
    fn check_sizes(&self, inputs: &Block, outputs: &Block) {
        for (pooled, axis) in self.axes.iter().enumerate() {
            assert!(inputs.sizes()[pooled + 1] == axis.inputs() && outputs.sizes()[pooled + 1] == axis.outputs());
        }
    }

    #[inline]
    fn distance_to_codes(&self, values: &Block) -> Option<usize> {
        let codes = self.codes?;
        assert!(codes.sizes() == values.sizes() && codes.is_dense_from(0) && values.is_dense_from(0));
        Some(codes.data().addr().wrapping_sub(values.data().addr()))
    }

    /// The divisor, if all windows have the same.
    #[inline]
    pub fn even_divisor(&self) -> Option<f64> {
        match self.divisor {
            Divisor::Fixed(divisor) => Some(divisor as f64),
            Divisor::Count => self.axes.iter().try_fold(1.0, |product, axis| Some(product * axis.even_count()? as f64)),
        }
    }
}

/// One kernel call's place in the chain from input to output.
#[derive(Clone, Copy)]
struct Link<'a> {
    reducer: &'a Reducer,
    reads_input: bool,
    /// 1 for all but the last link of an average.
    divisor: f64,
    /// The distances to the codes of the source and of the target, if they are not in the workspace's mirror.
    mirrors: [Option<usize>; 2],
    /// Where the calls are written down instead of made.
    script: Option<&'a RefCell<Script>>,
}

impl Link<'_> {
    /// The same link split in two.
    #[inline]
    fn split(self) -> (Self, Self) {
        let [source, target] = self.mirrors;
        (
            Link { divisor: 1.0, mirrors: [source, None], ..self },
            Link { reads_input: false, mirrors: [None, target], ..self },
        )
    }

    /// A power of two has an exact reciprocal. Any other divisor divides, so that an exact sum gives an exact mean.
    #[inline]
    fn kernels(&self, workspace: &Workspace) -> (&'static Kernels, Settings) {
        let [source_mirror, target_mirror] = self.mirrors.map(|mirror| mirror.unwrap_or(workspace.mirror()));
        let (bits, one) = (self.divisor.to_bits(), 1.0_f64.to_bits());
        if bits << 12 != 0 {
            return (self.reducer.dividing, Settings { scale: self.divisor, source_mirror, target_mirror });
        }
        let kernels = if self.reads_input { self.reducer.first } else { self.reducer.later };
        (kernels, Settings { scale: f64::from_bits(2 * one - bits), source_mirror, target_mirror })
    }
}

impl Plan {
    /// The most scratch that [`Self::run`] takes for `outputs` from `inputs`, under the `axes` it was made for.
    #[inline]
    pub fn scratch(&self, axes: &Axes, inputs: [usize; 5], outputs: [usize; 5]) -> usize {
        let (mut sizes, mut bytes) = (inputs, 0_usize);
        for (index, pass) in self.passes().iter().enumerate() {
            if pass.is_padded {
                sizes[WIDTH] = axes[2].reach(outputs[WIDTH]);
            }
            let copies =
                usize::from(index > 0 || pass.is_padded) + if pass.method == Method::Flat { flat::COPIES } else { 0 };
            if copies > 0 {
                bytes = bytes.saturating_add(room_for(self.lane, sizes).saturating_mul(copies));
            }
            sizes = pass.sizes_after(sizes, outputs);
        }
        if self.divides_apart {
            bytes =
                bytes.saturating_add(room_for(self.lane, outputs)).saturating_add(divide_scratch(self.lane, outputs));
        }
        bytes
    }

    /// Scratch on top of [`Self::scratch`] that a tile hardly touches.
    #[inline]
    pub fn reserve(&self, axes: &Axes) -> usize {
        let pads = self.passes().iter().any(|pass| pass.is_padded);
        let widest = if pads { axes[2].window.kernel as usize } else { axes[2].most_taps() };
        if widest.max(axes[0].most_taps()).max(axes[1].most_taps()) > cascade::FEW_TAPS {
            cascade::CASCADE_BYTES
        } else {
            0
        }
    }

    /// At least the scratch and the reserve of any plan for one axis of up to `taps`, on rows of narrow pixels that
    /// pad out to `padded_bytes`.
    pub fn most_scratch_along_one_axis(taps: i64, padded_bytes: usize) -> usize {
        let cascade = if taps > cascade::FEW_TAPS as i64 { cascade::CASCADE_BYTES } else { 0 };
        if taps < flat::FEWEST_TAPS { 0 } else { padded_bytes.saturating_mul(1 + flat::COPIES).saturating_add(cascade) }
    }

    /// Fills `target`, but for windows with no real tap. Returns whether a [`Reduction::Extreme`] raised its alarm.
    #[inline]
    pub fn run(&self, mut workspace: Workspace, windows: &Windows, source: &Block, target: &Block) -> bool {
        windows.check_sizes(source, target);
        assert!(source.dtype() == self.lane && target.dtype() == self.lane);
        if source.sizes().contains(&0) {
            return false;
        }
        let even_divisor = windows.even_divisor();
        if even_divisor.is_some() || !self.divides_apart {
            return self.run_passes(workspace, windows, even_divisor, source, target);
        }
        let sums = workspace.block(self.lane, target.sizes());
        self.run_passes(workspace, windows, Some(1.0), source, &sums);
        divide(workspace, windows.axes, windows.divisor, &sums, target);
        false
    }

    /// Writes down what [`Self::run`] would do. The plan is [`Self::is_small`], and `source` has no gaps.
    pub fn write_script(&self, isa: Isa, windows: &Windows, source: &Block, target: &Block, script: &RefCell<Script>) {
        assert!(self.is_small && source.readable_end() > 0);
        script.borrow_mut().begin(source.data(), target.data());
        let divisor = windows.even_divisor();
        let link = Link {
            reducer: &self.reducer,
            reads_input: true,
            divisor: divisor.unwrap_or(1.0),
            mirrors: [None; 2],
            script: Some(script),
        };
        fold::pass(Workspace::empty(isa), link, windows, [true; 3], divisor.is_none(), source, target);
    }

    /// With no `divisor`, the last pass divides each run of windows by its own count.
    #[inline]
    fn run_passes(
        &self,
        mut workspace: Workspace,
        windows: &Windows,
        divisor: Option<f64>,
        input: &Block,
        output: &Block,
    ) -> bool {
        let passes = self.passes();
        let (mut source, mut alarmed, width) = (*input, false, &windows.axes[2]);
        if passes[0].is_padded && !(width.is_unclipped() && source.is_dense_from(0)) {
            let interior;
            (source, interior) = self.padded_block(&mut workspace, input.sizes(), width);
            interior.copy_from(workspace.isa, input);
        }
        for (index, pass) in passes.iter().enumerate() {
            let sizes = pass.sizes_after(source.sizes(), output.sizes());
            let (next_source, target) = match passes.get(index + 1) {
                None => (*output, *output),
                Some(next) if next.is_padded => self.padded_block(&mut workspace, sizes, width),
                Some(_) => [workspace.block(self.lane, sizes); 2].into(),
            };
            let divisor = if index + 1 == passes.len() { divisor } else { Some(1.0) };
            let mirrors = match self.reducer.reduction {
                Reduction::Routed => [windows.distance_to_codes(input), None],
                _ => [None, if index + 1 == passes.len() { windows.distance_to_codes(output) } else { None }],
            };
            let link = Link {
                reducer: &self.reducer,
                reads_input: index == 0,
                divisor: divisor.unwrap_or(1.0),
                mirrors,
                script: None,
            };
            let padded_axes;
            let mut windows = *windows;
            if pass.is_padded {
                let window = WindowAxis { input: source.sizes()[WIDTH] as i64, pad: 0, ..width.window };
                padded_axes = [windows.axes[0], windows.axes[1], Axis::regular(window)];
                windows.axes = &padded_axes;
            }
            alarmed |= match pass.method {
                Method::Fold => fold::pass(workspace, link, &windows, pass.axes, divisor.is_none(), &source, &target),
                Method::Slide => slide::pass(workspace, link, &windows, pass.only_axis(), &source, &target),
                Method::Flat => flat::pass(workspace, link, &windows.axes[2].window, &source, &target),
            };
            source = next_source;
        }
        alarmed
    }
}
