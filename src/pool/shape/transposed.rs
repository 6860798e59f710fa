//! Windows seen from the input's side: which outputs does each input feed? A backward pass sums over those.

use num_integer::Integer;

use super::{Axis, Run};
use crate::addressing::window::{WindowAxis, steps_within};

impl Axis {
    /// The windows from this axis's outputs to its inputs. Their taps are this axis's own, last first.
    pub fn transposed(&self) -> Axis {
        let WindowAxis { input, output, stride, pad, .. } = self.window;
        if let Some(adaptive) = &self.adaptive {
            return Axis::from_adaptive(adaptive.reversed(), output, input);
        }
        let pad = self.window.extent() - 1 - pad;
        let window = WindowAxis { input: output, output: input, stride: 1, pad, ..self.window };
        Axis { window, adaptive: None, last_padded_count: None, spacing: stride }
    }

    /// The step from one real tap of a window to the next: in inputs, and in taps.
    #[inline(always)]
    pub fn tap_steps(&self) -> (usize, i64) {
        #[cold]
        fn in_lowest_terms(dilation: i64, spacing: i64) -> (usize, i64) {
            let common = dilation.gcd(&spacing);
            ((dilation / common) as usize, spacing / common)
        }
        let (dilation, spacing) = (self.window.dilation, self.spacing);
        if dilation == 1 || spacing == 1 { (dilation as usize, spacing) } else { in_lowest_terms(dilation, spacing) }
    }

    /// The step between outputs whose taps lie on one grid of inputs, and so may be shared.
    pub fn sharing_step(&self) -> usize {
        (self.window.dilation / self.window.dilation.gcd(&self.window.stride)) as usize
    }

    /// [`Axis::run_of`], where the inputs are spaced out.
    pub(super) fn spaced_run_of(&self, output: usize) -> Run {
        let (window, spacing) = (&self.window, self.spacing);
        let origin = window.position(output as i64, 0);
        let within = steps_within(origin, window.dilation, window.kernel, (window.input - 1) * spacing + 1);
        let first_tap = (!within.is_empty())
            .then(|| steps_to_multiple(origin + within.start * window.dilation, window.dilation, spacing))
            .flatten()
            .filter(|&steps| steps < within.end - within.start)
            .map(|steps| within.start + steps);
        let Some(first_tap) = first_tap else {
            return Run { first_output: output, outputs: 1, first_input: 0, first_tap: 0, taps: 0, counted: 0 };
        };
        let taps = (within.end - 1 - first_tap) / self.tap_steps().1 + 1;
        let first_input = ((origin + first_tap * window.dilation) / spacing) as usize;
        Run { first_output: output, outputs: 1, first_input, first_tap, taps: taps as usize, counted: taps }
    }
}

/// The fewest steps from `position` to a multiple of `spacing`, if any number of them leads to one.
fn steps_to_multiple(position: i64, step: i64, spacing: i64) -> Option<i64> {
    if step == 1 {
        return Some((-position).rem_euclid(spacing));
    }
    let euclid = step.extended_gcd(&spacing);
    let (multiple, rest) = (-position).div_rem(&euclid.gcd);
    (rest == 0).then(|| (i128::from(multiple) * i128::from(euclid.x)).rem_euclid((spacing / euclid.gcd).into()) as i64)
}
