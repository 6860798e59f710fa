//! Windows of any length along one axis, in about three merges for each input (van Herk, Gil and Werman).
//!
//! The windows that hold one input, the pivot, are done together. Going back from the pivot gives the front part of
//! each, which waits in the output. Going on from it gives the rest.

use super::spans::Span;
use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::reduce::kernels::{Access, Bits, Offset, Reducer, Running};
use crate::simd::Simd;

pub static VAN_HERK: Kernel = window_kernel!("van-herk", estimate, run, if <S, R> !R::MATCHES && R::KEEPS_LANES);

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let (inputs, outputs) = (shape.width().inputs() as f64, shape.width().outputs() as f64);
    let terms = (2.0 * inputs).min(outputs * shape.taps(2));
    let block = 10.0 * outputs + 3.0 * terms;
    let cycles = shape.rows()
        * (20.0 + shape.blocks(4) * block + shape.vectors() * (3.0 * outputs + terms * shape.term_cycles()));
    let applies =
        shape.pools_width_alone() && shape.accumulation.output.size() == shape.accumulation.accumulator.size();
    applies.then_some(Estimate { cycles, workspace: Workspace::SPANS, tiles: TileNeed::Long })
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(mut pass: Pass<S, R>) {
    pass.accumulator = pass.accumulator.keeping_lanes();
    let (counts, columns) = (pass.line_counts(), pass.spans(2));
    let (pass, phases) = (&pass, pass.windows.axes[2].sharing_step());
    pass.for_each_line(
        counts,
        inlined!(|line| {
            // With dilation, only the windows that are `phases` apart have taps in common.
            for phase in 0..phases.min(columns.len()) {
                let mut next = phase;
                while let Some(first) = columns.get(next) {
                    let step = pass.windows.axes[2].tap_steps().0;
                    let pivot = first.first + first.taps.saturating_sub(1) * step;
                    let mut last = next;
                    while first.taps > 0
                        && columns
                            .get(last.saturating_add(phases))
                            .is_some_and(|span| span.taps == 0 || span.first <= pivot)
                    {
                        last += phases;
                    }
                    let batch = Batch {
                        spans: &columns[next..=last],
                        phases,
                        pivot,
                        step,
                        index: pass.first_index,
                        row_count: line.count,
                    };
                    let output = line.output + pass.output[3] * next;
                    // SAFETY: these are rows of the pass, and the vectors lie within a pixel.
                    for_each_block!(pass.channels, 4, |access, N, lane| unsafe {
                        batch.reduce::<S, R, N>(pass, access, line.input + lane, output + lane)
                    });
                    next = last.saturating_add(phases);
                }
            }
        }),
    );
}

/// Every `phases`th of some windows. Each is empty, or has a tap at input `pivot`.
struct Batch<'a> {
    spans: &'a [Span],
    phases: usize,
    pivot: usize,
    /// The inputs from one tap to the next.
    step: usize,
    index: i64,
    row_count: f64,
}

impl Batch<'_> {
    /// # Safety
    /// `access` can read `N` vectors of each pixel in the row at `input`, and write them for each window at `output`.
    #[inline(always)]
    unsafe fn reduce<S: Simd, R: Reducer, const N: usize>(
        &self,
        pass: &Pass<S, R>,
        access: impl Access<S, Bits<R>>,
        input: Offset,
        output: Offset,
    ) {
        let (accumulator, lanes, index_step) = (&pass.accumulator, Pass::<S, R>::LANES, pass.index_steps[2]);
        // SAFETY: each position that this is given is a real tap of some window. Its index counts from the pivot.
        let load = named_inlined!(|position: usize, taps: i64, n: usize| unsafe {
            accumulator.load(access, input + pass.input[3] * position + n * lanes, taps.wrapping_mul(index_step))
        });
        let is_due = |taps: i64| taps % Running::<S, R>::TERMS_A_SETTLING as i64 == 0;
        let mut running = [Running::<S, R>::new(accumulator.identity()); N];
        let (mut position, mut taps, mut x) = (self.pivot, 0, self.spans.len() - 1);
        if self.spans[0].taps > 0 {
            unrolled!(n in 0..N => running[n].recent = load(position, 0, n));
        }
        loop {
            let span = &self.spans[x];
            while span.taps > 0 && position > span.first {
                (position, taps) = (position - self.step, taps - 1);
                unrolled!(n in 0..N => running[n].recent = R::merge(load(position, taps, n), running[n].recent));
                if is_due(taps) {
                    unrolled!(n in 0..N => running[n].settle());
                }
            }
            let index = self.index.wrapping_add(span.index).wrapping_sub(taps.wrapping_mul(index_step));
            unrolled!(n in 0..N => {
                let front =
                    if span.taps == 0 { accumulator.identity() } else { running[n].total().with_index_plus(index) };
                // SAFETY: the caller says that each window's output is writable.
                unsafe { accumulator.store(access, front, output + pass.output[3] * x + n * lanes) }
            });
            let Some(earlier) = x.checked_sub(self.phases) else { break };
            x = earlier;
        }
        // The identity comes after each front part here, so it never gives its index to a result.
        (running, position, taps) = ([Running::new(accumulator.identity()); N], self.pivot, 0);
        while let Some(span) = self.spans.get(x) {
            while span.taps > 0 && position < span.first + (span.taps - 1) * self.step {
                (position, taps) = (position + self.step, taps + 1);
                unrolled!(n in 0..N => running[n].recent = R::merge(running[n].recent, load(position, taps, n)));
                if is_due(taps) {
                    unrolled!(n in 0..N => running[n].settle());
                }
            }
            let index = self
                .index
                .wrapping_add(span.index)
                .wrapping_add((span.taps as i64 - 1 - taps).wrapping_mul(index_step));
            // SAFETY: as above.
            unrolled!(n in 0..N => if span.taps > 0 { unsafe {
                let at = output + pass.output[3] * x + n * lanes;
                let result = R::merge(accumulator.reload(access, at), running[n].total().with_index_plus(index));
                pass.dividing_by(self.row_count * span.count).finish(access, result, at)
            }});
            x = x.saturating_add(self.phases);
        }
    }
}
