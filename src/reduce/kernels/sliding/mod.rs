//! Sums and variances of float64 windows that slide along one axis, with no subtraction of what has left a window.
//!
//! As in van Herk's method, the outputs are cut into blocks as long as the window. Each window is then a suffix of one
//! block and a prefix of the next. Each lane of a vector has its own block, so that a single series fills them all.

mod lanes;
mod moments;
mod series;
mod sums;

use lanes::Lanes;
pub use moments::Spread;

use crate::layout::PerAxis;
use crate::simd::{self, Isa, MAX_VECTOR_BYTES, Simd, Vector};
use crate::tensor::{View, ViewMut};

const MOST_LANES: usize = MAX_VECTOR_BYTES / size_of::<f64>();
/// The suffixes of a long block are kept for so many outputs at a time, and worked out again from checkpoints.
const STRETCH: usize = 1024;

type Doubles<S> = Vector<S, f64>;

/// Both views are float64, with the axes outer, sliding and inner. The output has as many along the second as there are
/// whole windows. Moments are four numbers, along a fourth axis that is contiguous.
#[derive(Clone, Copy)]
pub struct Sliding {
    pub skips_nan: bool,
    /// A window with fewer values gives NaN.
    pub min_count: usize,
    pub result: Result,
}

#[derive(Clone, Copy)]
pub enum Result {
    /// The sum over this divisor, or else over the count.
    Mean(Option<f64>),
    /// For a pass along another axis.
    Moments,
    Spread(Spread),
}

/// What some values are reduced to: a few vectors, and what keeps their rounding errors small.
trait Summary<S: Simd>: Copy {
    const PARTS: usize;

    /// The parts past `PARTS` are anything.
    fn of(parts: [Doubles<S>; 4]) -> Self;
    fn parts(&self) -> [Doubles<S>; 4];
    /// After every few values.
    fn settle(&mut self);
}

impl Sliding {
    /// For blocks of up to so many outputs.
    pub fn workspace_bytes(block: usize) -> usize {
        (4 * MAX_VECTOR_BYTES * (block.min(STRETCH) + block / STRETCH + 1)).max(block.min(1 << 19) * size_of::<f64>())
    }

    pub fn run(self, isa: Isa, to: ViewMut, from: View, workspace: &mut [u8]) {
        struct Call<'a>(Sliding, ViewMut<'a>, View<'a>, &'a mut [f64]);

        impl simd::Kernel for Call<'_> {
            type Output = ();

            #[inline(always)]
            fn run<S: Simd>(self, simd: S) {
                let Call(sliding, mut to, from, workspace) = self;
                assert!(to.sizes().len() == if let Result::Moments = sliding.result { 4 } else { 3 });
                let (window, inner) = (from.sizes()[1] + 1 - to.sizes()[1], to.sizes()[2]);
                let is_series = to.sizes()[0] == 1 && from.sizes().len() == 3;
                let done = match (sliding.result, to.as_mut_slice().zip(from.as_slice()).filter(|_| is_series)) {
                    (Result::Mean(divisor), Some((means, values))) => simd.enter(inlined!(|| {
                        let mut done = 0;
                        if inner == 1 && window >= sliding.min_count {
                            done = series::means(simd, means, values, divisor.unwrap_or(window as f64), workspace);
                        }
                        if window < series::SHORT_WINDOW {
                            let (means, values) = (&mut means[done..], &values[done..]);
                            done += series::short_means_with_gaps(simd, (sliding, divisor), means, values, inner);
                        }
                        done / inner
                    })),
                    (Result::Spread(spread), Some((results, values))) if window <= series::SHORT_WINDOW => {
                        simd.enter(inlined!(|| series::short_spreads(simd, (sliding, spread), results, values, inner)))
                            / inner
                    }
                    _ => 0,
                };
                let [to_sizes, from_sizes] = [to.sizes(), from.sizes()].map(|sizes| {
                    let mut sizes = PerAxis::from_slice(sizes);
                    sizes[1] -= done;
                    sizes
                });
                let first = [0, done, 0, 0];
                let (to, from) =
                    (to.part(&first[..to_sizes.len()], &to_sizes), from.part(&first[..from_sizes.len()], &from_sizes));
                if to_sizes[1] == 0 {
                    return;
                }
                let mut lanes = Lanes::new(simd, to, from);
                match sliding.result {
                    Result::Mean(divisor) => simd.enter(inlined!(move || while lanes.advance() {
                        sums::means(&lanes, sliding, divisor, workspace)
                    })),
                    Result::Spread(spread) if !lanes.reads_moments => {
                        simd.enter(inlined!(move || while lanes.advance() {
                            if sums::spreads(&lanes, sliding, spread, workspace) {
                                moments::run(lanes, sliding, true, workspace);
                            }
                        }))
                    }
                    _ => {
                        while lanes.advance() {
                            moments::run(lanes, sliding, false, workspace);
                        }
                    }
                }
            }
        }

        isa.select(Call(self, to, from, bytemuck::cast_slice_mut(workspace)))
    }
}

/// Writes each output of the lanes' blocks. `add` takes a tap. `finish` gets an output and the parts of its suffix and of
/// its prefix, and gives so many `results`, which are more than one only if the outputs are moments.
#[inline(always)]
fn slide<S: Simd, M: Summary<S>>(
    lanes: &Lanes<S>,
    workspace: &mut [f64],
    add: impl Fn(&mut M, usize),
    results: usize,
    mut finish: impl FnMut(usize, [[Doubles<S>; 4]; 2]) -> [Doubles<S>; 4],
) {
    const SETTLING: usize = 8;
    let (simd, window, block, width) = (lanes.simd, lanes.window, lanes.block, Doubles::<S>::LANES);
    let (suffixes, checkpoints) = workspace.split_at_mut(M::PARTS * width * block.min(STRETCH));
    let zero = Vector::splat(simd, 0.0);
    let keep = named_inlined!(|summary: &M, to: &mut [f64]| {
        let parts = summary.parts();
        (0..M::PARTS).for_each(inlined!(|part| parts[part].to_slice(&mut to[part * width..])));
    });
    let kept = named_inlined!(|from: &[f64]| {
        let part = named_inlined!(|part: usize| if part < M::PARTS {
            Vector::from_slice(simd, &from[part * width..])
        } else {
            zero
        });
        [part(0), part(1), part(2), part(3)]
    });
    let add = named_inlined!(|summary: &mut M, tap: usize| {
        add(summary, tap);
        if tap.is_multiple_of(SETTLING) {
            summary.settle();
        }
    });
    let (mut suffix, mut prefix) = (M::of([zero; 4]), M::of([zero; 4]));
    for tap in (block.min(STRETCH)..window).rev() {
        if tap + 1 == block || tap + 1 < block && (tap + 1).is_multiple_of(STRETCH) {
            keep(&suffix, &mut checkpoints[tap / STRETCH * M::PARTS * width..]);
        }
        add(&mut suffix, tap);
    }
    let mut first = 0;
    while first < block {
        let stretch = first..block.min(first + STRETCH);
        if first > 0 {
            suffix = M::of(kept(&checkpoints[first / STRETCH * M::PARTS * width..]));
        }
        let suffixes = &mut suffixes[..stretch.len() * M::PARTS * width];
        for (tap, to) in stretch.clone().rev().zip(suffixes.rchunks_exact_mut(M::PARTS * width)) {
            add(&mut suffix, tap);
            keep(&suffix, to);
        }
        for (output, slot) in stretch.clone().zip(suffixes.chunks_exact_mut(M::PARTS * width)) {
            if output > 0 {
                add(&mut prefix, window + output - 1);
            }
            lanes.prefetch(output);
            let finished = finish(output, [kept(slot), prefix.parts()]);
            (0..results).for_each(inlined!(|part| finished[part].to_slice(&mut slot[part * width..])));
        }
        // In the loop above, these stores would wait for each division, and hold up all that follows.
        for (output, slot) in stretch.zip(suffixes.chunks_exact(M::PARTS * width)) {
            // SAFETY: the output is one of the block's.
            (0..results).for_each(inlined!(|part| unsafe { lanes.write(output, part, &slot[part * width..]) }));
        }
        first += STRETCH;
    }
}
