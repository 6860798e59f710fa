//! The windows along one pooled axis, of a whole call or of one tile of it.

use std::ops::Range;

use crate::addressing::window::{WindowAxis, steps_within};

/// Depth, height and width. A call of lower rank has [`Axis::identity`] in front.
pub type Axes = [Axis; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    /// For adaptive windows only the sizes count, and the kernel is the longest window.
    pub window: WindowAxis,
    pub adaptive: Option<Adaptive>,
    /// If an average counts taps on the pads, the count of the last window, which alone can overhang them.
    pub last_padded_count: Option<i64>,
    /// The distance between neighbouring inputs, in the window's positions. A tap between two of them is not real. It
    /// is 1 but for [`Axis::transposed`].
    pub spacing: i64,
}

/// A part of the axis on which `outputs` windows share `inputs` evenly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adaptive {
    inputs: i64,
    outputs: i64,
    first_input: i64,
    first_output: i64,
}

impl Adaptive {
    fn span(&self, output: i64) -> Range<i64> {
        let (inputs, outputs) = (self.inputs as u128, self.outputs as u128);
        let product = (self.first_output + output) as u128 * inputs;
        (product / outputs) as i64 - self.first_input..(product + inputs).div_ceil(outputs) as i64 - self.first_input
    }

    /// The outputs that read an input are the adaptive window of that input, the other way round.
    pub(super) fn reversed(&self) -> Adaptive {
        let &Adaptive { inputs, outputs, first_input, first_output } = self;
        Adaptive { inputs: outputs, outputs: inputs, first_input: first_output, first_output: first_input }
    }

    pub(super) fn longest(&self) -> i64 {
        (self.inputs / self.outputs).saturating_add(2)
    }
}

/// Neighbouring outputs whose windows have the same real taps.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub first_output: usize,
    pub outputs: usize,
    /// Where the first real tap of the first output lies.
    pub first_input: usize,
    pub first_tap: i64,
    pub taps: usize,
    /// This axis's factor of an average's divisor.
    pub counted: i64,
}

impl Axis {
    /// Steps that nothing takes become 1, so that they cannot overflow or mislead the choice of a kernel.
    #[inline]
    pub fn regular(mut window: WindowAxis) -> Axis {
        if window.output == 1 {
            window.stride = 1;
        }
        if window.kernel == 1 {
            window.dilation = 1;
        }
        Axis { window, adaptive: None, last_padded_count: None, spacing: 1 }
    }

    #[inline]
    pub fn identity(size: usize) -> Axis {
        let size = size as i64;
        Axis::regular(WindowAxis { input: size, output: size, kernel: 1, stride: 1, dilation: 1, pad: 0 })
    }

    /// Both sizes are positive.
    pub fn adaptive(input: i64, output: i64) -> Axis {
        let window = WindowAxis { input, output, kernel: input / output, stride: input / output, dilation: 1, pad: 0 };
        if input % output == 0 {
            return Axis::regular(window);
        }
        Axis::from_adaptive(Adaptive { inputs: input, outputs: output, first_input: 0, first_output: 0 }, input, output)
    }

    pub(super) fn from_adaptive(adaptive: Adaptive, input: i64, output: i64) -> Axis {
        let kernel = adaptive.longest();
        let window = WindowAxis { input, output, kernel, stride: (kernel - 2).max(1), dilation: 1, pad: 0 };
        Axis { window, adaptive: Some(adaptive), last_padded_count: None, spacing: 1 }
    }

    #[inline]
    pub fn inputs(&self) -> usize {
        self.window.input as usize
    }

    #[inline]
    pub fn outputs(&self) -> usize {
        self.window.output as usize
    }

    /// The most real taps that a window can have.
    #[inline]
    pub fn most_taps(&self) -> usize {
        let taps =
            if self.spacing == 1 { self.window.kernel } else { (self.window.kernel - 1) / self.tap_steps().1 + 1 };
        taps.min(self.window.input) as usize
    }

    /// The most that an average counts in a window.
    pub fn most_counted(&self) -> usize {
        if self.last_padded_count.is_some() { self.window.kernel as usize } else { self.most_taps().max(1) }
    }

    /// Whether tap `t` of output `o` is simply the input at the window's position for them.
    #[inline]
    pub fn is_regular(&self) -> bool {
        self.adaptive.is_none() && self.spacing == 1
    }

    /// Whether one window holds exactly all the inputs.
    pub fn is_global(&self) -> bool {
        self.outputs() == 1 && self.window.kernel == self.window.input && self.is_unclipped()
    }

    #[inline]
    pub fn is_identity(&self) -> bool {
        let WindowAxis { input, output, kernel, stride, pad, .. } = self.window;
        kernel == 1 && stride == 1 && pad == 0 && input == output && self.spacing == 1
    }

    /// Whether every window is regular and has only real taps.
    #[inline]
    pub fn is_unclipped(&self) -> bool {
        let window = &self.window;
        self.is_regular() && window.pad <= 0 && window.position(window.output - 1, window.kernel - 1) < window.input
    }

    /// False only if every window has a real tap.
    #[inline]
    pub fn may_have_empty_windows(&self) -> bool {
        let window = &self.window;
        let ends_miss = window.pad >= window.extent() || window.position(window.output - 1, 0) >= window.input;
        self.spacing > 1 || self.adaptive.is_none() && (ends_miss || window.dilation > window.input)
    }

    /// Where the first tap of a window lies, real or not.
    #[inline]
    pub fn origin(&self, output: usize) -> i64 {
        match &self.adaptive {
            None => self.window.position(output as i64, 0),
            Some(adaptive) => adaptive.span(output as i64).start,
        }
    }

    /// The window of one output.
    #[inline]
    pub fn run_of(&self, output: usize) -> Run {
        let (first_input, taps) = match &self.adaptive {
            None if self.spacing > 1 => return self.spaced_run_of(output),
            None => {
                let taps = self.window.real_taps(output as i64);
                (if taps.is_empty() { 0 } else { self.window.position(output as i64, taps.start) }, taps)
            }
            Some(adaptive) => {
                let span = adaptive.span(output as i64);
                (span.start, 0..span.end - span.start)
            }
        };
        let counted = match self.last_padded_count {
            None => taps.end - taps.start,
            Some(last) if output + 1 == self.outputs() => last,
            Some(_) => self.window.kernel,
        };
        let (first_input, first_tap, taps) = (first_input as usize, taps.start, (taps.end - taps.start) as usize);
        Run { first_output: output, outputs: 1, first_input, first_tap, taps, counted }
    }

    /// The outputs whose windows no end of the input cuts short. Among them, the window `spacing` outputs further on
    /// has the same taps, `stride` inputs further on.
    #[inline]
    pub fn unclipped_outputs(&self) -> Range<usize> {
        let (window, between) = (&self.window, self.spacing - 1);
        let outputs = match self.adaptive {
            Some(_) => 0..0,
            None if self.is_unclipped() => 0..window.output,
            None => {
                let limit = window.input.saturating_mul(self.spacing).saturating_add(between) - (window.extent() - 1);
                steps_within(between.saturating_sub(window.pad), window.stride, window.output, limit)
            }
        };
        outputs.start as usize..outputs.end as usize
    }

    /// The positions at which an average counts a tap of a regular window.
    pub fn counted_positions(&self) -> Range<i64> {
        match self.last_padded_count {
            None => 0..self.window.input,
            Some(last) => i64::MIN..self.window.position(self.window.output - 1, last - 1) + 1,
        }
    }

    /// All outputs in order: the unclipped ones as one run, and each other by itself.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        let unclipped = if self.is_regular() { self.unclipped_outputs() } else { 0..0 };
        let mut next = 0;
        std::iter::from_fn(move || {
            let run = if next == unclipped.start && !unclipped.is_empty() {
                let (outputs, kernel) = (unclipped.len(), self.window.kernel);
                let first_input = self.window.position(next as i64, 0) as usize;
                Run { first_output: next, outputs, first_input, first_tap: 0, taps: kernel as usize, counted: kernel }
            } else if next < self.outputs() {
                self.run_of(next)
            } else {
                return None;
            };
            next += run.outputs;
            Some(run)
        })
    }

    /// The factor of an average's divisor, if every window has the same.
    #[inline]
    pub fn even_count(&self) -> Option<i64> {
        let kernel = self.window.kernel;
        if self.outputs() == 1 {
            return Some(self.run_of(0).counted.max(1));
        }
        (self.is_unclipped() || self.last_padded_count == Some(kernel)).then_some(kernel)
    }

    /// From the first input that these outputs can read to the last.
    #[inline]
    pub fn inputs_of(&self, outputs: Range<usize>) -> Range<usize> {
        let last = outputs.end as i64 - 1;
        let end = match &self.adaptive {
            None => self.window.position(last, self.window.kernel - 1) + 1,
            Some(adaptive) => adaptive.span(last).end,
        };
        let clip = |position: i64| position.max(0).min(self.window.input) as usize;
        clip(self.origin(outputs.start))..clip(end)
    }

    /// The outputs whose windows reach over any of these inputs.
    pub fn outputs_over(&self, inputs: Range<usize>) -> Range<usize> {
        let (window, first, last) = (&self.window, inputs.start as i64, inputs.end as i64 - 1);
        let outputs = match self.adaptive.map(|adaptive| adaptive.reversed()) {
            Some(reversed) => reversed.span(first).start..reversed.span(last).end,
            None => {
                let before = steps_within(0, window.stride, window.output, first + window.pad - (window.extent() - 1));
                before.end..steps_within(0, window.stride, window.output, last + window.pad + 1).end.max(before.end)
            }
        };
        outputs.start as usize..outputs.end as usize
    }

    /// The width from the first tap of `outputs` windows in a row to the last, pads included.
    #[inline]
    pub fn reach(&self, outputs: usize) -> usize {
        let stride = self.window.stride as usize + usize::from(self.adaptive.is_some());
        outputs.saturating_sub(1).saturating_mul(stride).saturating_add(self.window.extent() as usize)
    }

    /// The most inputs that [`Self::inputs_of`] gives for so many outputs.
    #[inline]
    pub fn most_inputs(&self, outputs: usize) -> usize {
        self.reach(outputs).min(self.inputs())
    }

    /// The most outputs that [`Self::outputs_over`] gives for so many inputs.
    pub fn most_outputs(&self, inputs: usize) -> usize {
        let most = match &self.adaptive {
            Some(adaptive) => inputs.saturating_mul(adaptive.reversed().longest() as usize),
            None => (inputs + self.window.extent() as usize - 1).div_ceil(self.window.stride as usize),
        };
        most.min(self.outputs())
    }

    /// The outputs in a tile that shares about a quarter of its inputs with a neighbour.
    pub fn least_tile(&self) -> usize {
        (((self.window.extent() - 1) / self.window.stride) as usize).saturating_mul(4).max(1)
    }

    /// The same windows for some of the outputs, seen from some of the inputs. Both then count from 0.
    #[inline]
    pub fn crop(&self, outputs: Range<usize>, inputs: Range<usize>) -> Axis {
        let (first_output, first_input) = (outputs.start as i64, inputs.start as i64);
        let pad = if self.adaptive.is_some() { 0 } else { first_input - self.window.position(first_output, 0) };
        let is_last = outputs.end == self.outputs();
        Axis {
            window: WindowAxis { input: inputs.len() as i64, output: outputs.len() as i64, pad, ..self.window },
            adaptive: self.adaptive.map(|whole| Adaptive {
                first_input: whole.first_input + first_input,
                first_output: whole.first_output + first_output,
                ..whole
            }),
            last_padded_count: self.last_padded_count.map(|last| if is_last { last } else { self.window.kernel }),
            spacing: 1,
        }
    }
}
