//! The largest values along an axis, in order.
//!
//! Values are compared as integer keys. Only those that reach a threshold become candidates, and most of a row is passed
//! over in vectors. For a small `k` the first threshold comes from the maxima of a few interleaved parts of the row.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::plan::{Access, Request};
use super::{Input, check_real, checked_axis, exact_lanes};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::{PerAxis, Sizes};
use crate::parallel::Execution;
use crate::reduce::kernels::groups::{Group, Operands, for_each_group};
use crate::simd::{self, Isa, Lane, Mask, Simd, Vector, dispatch};
use crate::tensor::{InputView, View, ViewMut};

/// The values that are compared at once, and the number of interleaved parts.
const BATCH: usize = 32;

pub struct TopK {
    axis: usize,
    k: usize,
}

impl TopK {
    pub fn new(axis: i32, k: i64, dtype: Dtype, sizes: &[usize]) -> Result<TopK> {
        check_real(dtype)?;
        let axis = checked_axis("axis", axis, sizes)?;
        match usize::try_from(k) {
            Ok(k) if k <= sizes[axis] => Ok(TopK { axis, k }),
            _ => refuse!(
                Range,
                "k is {k}, but must be from 0 to {}, the size of axis {axis} of {}",
                sizes[axis],
                Sizes(sizes)
            ),
        }
    }

    pub fn result_sizes(&self, sizes: &[usize]) -> PerAxis {
        let mut sizes = PerAxis::from_slice(sizes);
        sizes[self.axis] = self.k;
        sizes
    }

    pub fn run<'a>(
        &self,
        execution: Execution,
        values: ViewMut<'a>,
        indices: Option<ViewMut<'a>>,
        x: View<'a>,
    ) -> Result<()> {
        if values.count() == 0 {
            return Ok(());
        }
        let (k, lanes, isa) = (self.k, exact_lanes(x.dtype()), execution.isa);
        let request = Request { reduced: 1 << self.axis, lanes, access: Access::WholeRows, keeps_order: true };
        let operands = Operands { x: Input::Stored(InputView::Apart(x)), out: values, indices, weights: [None; 2] };
        // With room for twice `k`, choosing among the candidates takes time in proportion to their number.
        let room = k.saturating_mul(2).saturating_add(BATCH).min(x.sizes()[self.axis]).saturating_add(BATCH);
        let spare = [k.saturating_mul(16), room.saturating_mul(size_of::<Candidate>())];
        let body = |group: &mut Group, spare: &mut [u8]| {
            let (candidates, results) = spare.split_at_mut(room * size_of::<Candidate>());
            let (indices, values) = results.split_at_mut(group.count() * k * 8);
            let (candidates, indices) = (cast_slice_mut(candidates), cast_slice_mut(indices));
            group.for_each_row(&mut |number, row| {
                let (values, indices) = (&mut values[number * k * lanes.size()..], &mut indices[number * k..][..k]);
                match lanes {
                    Dtype::Float32 => top::<f32>(isa, row, candidates, values, indices),
                    Dtype::Float64 => top::<f64>(isa, row, candidates, values, indices),
                    _ => top::<i64>(isa, row, candidates, values, indices),
                }
            });
            group.write_rows(values, indices);
        };
        for_each_group(execution, "topk", &request, operands, spare, &body).map(drop)
    }
}

/// The complement of a key above an index, so that the best is the least.
type Candidate = i128;

/// Keys are in the order of their values. Both zeros have one, and all NaNs have the highest.
#[inline(always)]
fn keys<S: Simd, T: Lane>(values: Vector<S, T>) -> Vector<S, T::Bits> {
    let (bits, splat) = (values.cast::<T::Bits>(), named_inlined!(|key| Vector::splat(values.simd, key)));
    if !T::IS_FLOAT {
        return bits;
    }
    let signed = bits.less(splat(T::Bits::ZERO)).select(splat(T::Bits::LOWEST) - bits, bits);
    values.unordered(values).select(splat(T::Bits::HIGHEST), signed)
}

fn top<T: Lane + Pod>(isa: Isa, row: &[u8], candidates: &mut [Candidate], values: &mut [u8], indices: &mut [i64]) {
    let (row, k) = (cast_slice::<_, T>(row), indices.len());
    let best = match dispatch(isa, Gather { row, k, candidates }) {
        Some(count) => keep_best(&mut candidates[..count], k, true),
        None => &candidates[..k],
    };
    for ((value, index), &candidate) in cast_slice_mut::<_, T>(values).iter_mut().zip(indices).zip(best) {
        (*value, *index) = (row[candidate as usize], candidate as i64);
    }
}

/// Moves the `k` best to the front, with the worst of them last.
#[inline(never)]
fn keep_best(candidates: &mut [Candidate], k: usize, sorts: bool) -> &[Candidate] {
    if candidates.len() > k + BATCH / 2 || !sorts {
        candidates.select_nth_unstable(k - 1);
        if sorts {
            candidates[..k].sort_unstable();
        }
    } else {
        candidates.sort_unstable();
    }
    &candidates[..k]
}

/// A key that at least `k` of the values reach.
#[inline(always)]
fn first_threshold<S: Simd, T: Lane>(simd: S, batches: &[[T; BATCH]], k: usize) -> T::Bits {
    let (lanes, splat) = (Vector::<S, T>::LANES, named_inlined!(|key| Vector::<S, T::Bits>::splat(simd, key)));
    if 2 * k > BATCH || batches.is_empty() {
        return T::Bits::LOWEST;
    }
    let mut maxima = [T::Bits::LOWEST; BATCH];
    for batch in batches {
        for first in (0..BATCH).step_by(lanes) {
            let most = Vector::from_slice(simd, &maxima[first..]);
            most.max(keys(Vector::from_slice(simd, &batch[first..]))).to_slice(&mut maxima[first..]);
        }
    }
    let mut reached = [T::Bits::LOWEST; BATCH];
    for (own, reached) in maxima.chunks(simd::opaque(lanes)).zip(reached.chunks_mut(lanes)) {
        let (own, mut count) = (Vector::from_slice(simd, own), splat(T::Bits::ZERO));
        for &other in &maxima[..simd::opaque(BATCH)] {
            count = count + own.less_equal(splat(other)).select(splat(T::Bits::from_raw(1)), splat(T::Bits::ZERO));
        }
        count.less(splat(T::Bits::from_raw(k as i64))).select(splat(T::Bits::LOWEST), own).to_slice(reached);
    }
    let mut threshold = T::Bits::LOWEST;
    for own in reached {
        threshold = if own > threshold { own } else { threshold };
    }
    threshold
}

/// Lists the first `count` of a `batch` in order. Each one's place is the number of those that beat it, which takes no
/// branch.
#[inline(always)]
fn rank<S: Simd, T: Lane>(simd: S, batch: &[T; BATCH], count: usize, candidates: &mut [Candidate]) {
    let (lanes, splat) = (Vector::<S, T>::LANES, named_inlined!(|key| Vector::<S, T::Bits>::splat(simd, key)));
    let (mut own, mut places) = ([T::Bits::ZERO; BATCH], [T::Bits::ZERO; BATCH]);
    let starts = || simd::rolled(count.div_ceil(lanes)).map(|vector| vector * lanes);
    for first in starts() {
        keys(Vector::from_slice(simd, &batch[first..])).to_slice(&mut own[first..]);
    }
    for first in starts() {
        let (keys, mut place) = (Vector::from_slice(simd, &own[first..]), splat(T::Bits::ZERO));
        for (other, &key) in own[..count].iter().enumerate() {
            let is_later = Mask::between(simd, (other + 1).saturating_sub(first).min(lanes), lanes);
            let loses = keys.less(splat(key)) | keys.equal(splat(key)) & is_later;
            place = loses.select(place + splat(T::Bits::from_raw(1)), place);
        }
        place.to_slice(&mut places[first..]);
    }
    for (index, place) in places[..count].iter().enumerate() {
        candidates[place.to_raw() as usize] = index as Candidate;
    }
}

/// Lists some candidates among which are the `k` best, and gives their number unless they are in order already.
struct Gather<'a, T> {
    row: &'a [T],
    k: usize,
    candidates: &'a mut [Candidate],
}

impl<T: Lane> simd::Kernel for Gather<'_, T> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Option<usize> {
        let Gather { row, k, candidates } = self;
        let ((batches, rest), mut last) = (row.as_chunks::<BATCH>(), [T::ZERO; BATCH]);
        last[..rest.len()].copy_from_slice(rest);
        if row.len() <= BATCH {
            rank(simd, batches.first().unwrap_or(&last), row.len(), candidates);
            return None;
        }
        let (mut threshold, mut count) = (first_threshold(simd, batches, k), 0);
        for number in 0..=batches.len() {
            let (batch, mut own, mut chosen) = (batches.get(number).unwrap_or(&last), [T::Bits::ZERO; BATCH], 0);
            for first in (0..BATCH).step_by(Vector::<S, T>::LANES) {
                let keys = keys(Vector::from_slice(simd, &batch[first..]));
                keys.to_slice(&mut own[first..]);
                chosen |= Vector::splat(simd, threshold).less_equal(keys).bits() << first;
            }
            chosen &= if number == batches.len() { (1 << rest.len()) - 1 } else { u32::MAX };
            while chosen != 0 {
                let lane = chosen.trailing_zeros() as usize;
                candidates[count] = Candidate::from(!own[lane].to_raw()) << 64 | (number * BATCH + lane) as Candidate;
                (count, chosen) = (count + 1, chosen & (chosen - 1));
            }
            if count + BATCH > candidates.len() {
                // A later value must beat the worst that is kept, since the first of equals wins.
                let worst = !(keep_best(&mut candidates[..count], k, false)[k - 1] >> 64) as i64;
                if worst == T::Bits::HIGHEST.to_raw() {
                    return Some(k);
                }
                (threshold, count) = (T::Bits::from_raw(worst + 1), k);
            }
        }
        Some(count)
    }
}
