//! A table of each output's real taps along one axis, so that no inner loop has to work them out.

use std::mem::MaybeUninit;

use crate::pool::kernels::Windows;

#[derive(Clone, Copy)]
pub struct Span {
    /// The input at the first real tap.
    pub first: usize,
    pub taps: usize,
    /// What that tap adds to an index.
    pub index: i64,
    /// This axis's factor of an average's divisor, if the pass divides by counts.
    pub count: f64,
}

/// Fills `room`, which has an entry for each output of `axis`. Without counts, it may have only the first ones.
#[inline(never)]
pub fn write_spans<'a>(
    windows: &Windows,
    axis: usize,
    with_counts: bool,
    room: &'a mut [MaybeUninit<Span>],
) -> &'a [Span] {
    let (pooled, whole, index_step) = (&windows.axes[axis], &windows.forward[axis], windows.index_steps[axis]);
    room.fill(MaybeUninit::new(Span { first: 0, taps: 0, index: 0, count: 1.0 }));
    // SAFETY: all have just been written.
    let table = unsafe { room.assume_init_mut() };
    let (unclipped, period, stride) =
        (pooled.unclipped_outputs(), pooled.spacing as usize, pooled.window.stride as usize);
    let repeating = unclipped.start.saturating_add(period)..unclipped.end.min(table.len());
    let mut output = 0;
    while output < table.len() {
        if repeating.contains(&output) {
            for phase in output - period..output {
                let mut span = table[phase];
                for later in table[phase..repeating.end].iter_mut().step_by(period) {
                    *later = span;
                    span.first = span.first.wrapping_add(stride);
                }
            }
            output = repeating.end;
            continue;
        }
        let run = pooled.run_of(output);
        table[output] =
            Span { first: run.first_input, taps: run.taps, index: run.first_tap.wrapping_mul(index_step), count: 1.0 };
        output += 1;
    }
    if with_counts {
        for run in whole.runs() {
            table[run.first_output..][..run.outputs].iter_mut().for_each(|span| span.count = run.counted.max(1) as f64);
        }
    }
    table
}
