//! Windows seen from the input's side: which outputs does each input feed? That is what a backward pass sums over.

use num_integer::Integer;

use super::Axis;
use crate::addressing::window::WindowAxis;

/// The inputs `first_input`, `first_input + input_step` and so on. Their outputs form a window of stride 1.
#[derive(Clone, Copy)]
pub struct Phase {
    pub first_input: usize,
    pub input_step: usize,
    /// From the outputs to these inputs. `None` if no window has a tap on them.
    pub gather: Option<Axis>,
    /// Tap `j` of `gather` is tap `first_tap + j * tap_step` of the forward window.
    pub first_tap: i64,
    pub tap_step: i64,
}

impl Axis {
    /// Splits the inputs by their place within a stride.
    pub fn phases(&self) -> impl Iterator<Item = Phase> {
        let count = if self.adaptive.is_some() { 1 } else { self.window.stride.min(self.window.input) };
        (0..count).map(|first_input| self.phase(first_input))
    }

    fn phase(&self, first_input: i64) -> Phase {
        let WindowAxis { input, output, kernel, stride, dilation, pad } = self.window;
        let mut phase =
            Phase { first_input: first_input as usize, input_step: 1, gather: None, first_tap: 0, tap_step: 0 };
        if let Some(adaptive) = &self.adaptive {
            phase.gather = Some(Axis::from_adaptive(adaptive.reversed(), output, input));
            return phase;
        }
        phase.input_step = stride.min(input) as usize;
        let Some(lowest_tap) = lowest_tap_on(first_input + pad, stride, dilation).filter(|&tap| tap < kernel) else {
            return phase;
        };
        // The highest tap belongs to the earliest output.
        let (period, output_step) = self.families();
        let more_taps = (kernel - 1 - lowest_tap) / period;
        (phase.first_tap, phase.tap_step) = (lowest_tap + more_taps * period, -period);
        phase.gather = Some(Axis::regular(WindowAxis {
            input: output,
            output: (input - first_input - 1) / stride + 1,
            kernel: more_taps + 1,
            stride: 1,
            dilation: output_step,
            pad: (phase.first_tap * dilation - (first_input + pad)) / stride,
        }));
        phase
    }
}

/// The lowest `tap >= 0` for which `position - tap * dilation` is a multiple of `stride`.
fn lowest_tap_on(position: i64, stride: i64, dilation: i64) -> Option<i64> {
    if dilation == 1 {
        return Some(position.rem_euclid(stride));
    }
    let euclid = i128::from(dilation).extended_gcd(&i128::from(stride));
    let (multiple, rest) = i128::from(position).div_rem(&euclid.gcd);
    (rest == 0).then(|| (multiple * euclid.x).rem_euclid(i128::from(stride) / euclid.gcd) as i64)
}
