//! Shortens a scatter. Where windows overlap much, most have the same winner as the window before them, and the values
//! of such a run can be summed in vectors. Only the sums are then added one at a time.

use bytemuck::cast_slice_mut;

use super::Workspace;
use crate::simd::{self, MAX_VECTOR_BYTES, Mask, Simd, Vector};

/// The lanes whose runs are open at once.
const MOST_OPEN: usize = 512;
/// The sums that are handed on together.
const BATCH: usize = 1024;
/// A batch is handed on between turns, each of which may close all open runs. The last store is a whole vector.
const MOST_CLOSED: usize = BATCH + MOST_OPEN + MAX_VECTOR_BYTES / 4;

/// Each run has a place and a sum, of four bytes each.
pub const RUNS_WORKSPACE: Workspace = Workspace { bytes: 8 * (MOST_OPEN + MOST_CLOSED), ..Workspace::NONE };

/// Windows of one plane. The neighbour of each is `period` elements before it, and that divides their count.
pub struct Runs<'a> {
    pub values: &'a [f32],
    pub places: &'a [i32],
    pub period: usize,
    /// As much as [`RUNS_WORKSPACE`].
    pub workspace: &'a mut [u8],
    /// Takes batches of values and places, which come to the same totals. Negative places are left out.
    pub add: &'a mut dyn FnMut(&[f32], &[i32]),
}

struct Sums<'a> {
    places: &'a mut [i32],
    values: &'a mut [f32],
}

impl<'a> Sums<'a> {
    /// Room for so many, from the start of the `workspace`.
    #[inline(always)]
    fn take(workspace: &mut &'a mut [u8], count: usize) -> Self {
        let (places, values) =
            workspace.split_off_mut(..8 * count).expect("the plan has made room").split_at_mut(4 * count);
        Sums { places: cast_slice_mut(places), values: cast_slice_mut(values) }
    }
}

impl simd::Kernel for Runs<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (Runs { values, places, period, mut workspace, add }, lanes) = (self, Vector::<S, f32>::LANES);
        let (open, closed) = (Sums::take(&mut workspace, MOST_OPEN), Sums::take(&mut workspace, MOST_CLOSED));
        assert!(values.len() == places.len() && places.len().is_multiple_of(period));
        let (nowhere, mut count) = (Vector::splat(simd, -1), 0);
        for first in (0..period).step_by(MOST_OPEN) {
            let length = MOST_OPEN.min(period - first);
            let (whole, left) = (length / lanes * lanes, length % lanes);
            open.places[..length.next_multiple_of(lanes)].fill(-1);
            open.values[..length.next_multiple_of(lanes)].fill(0.0);
            // One more turn, with no places, closes the last runs.
            for start in (first..=first + places.len()).step_by(period) {
                // SAFETY: a turn has lanes under `MOST_OPEN`, and closes no more than those. Its batch is not yet full.
                let mut step = named_inlined!(|lane: usize, value: Vector<S, f32>, place: Vector<S, i32>| unsafe {
                    let (sum_at, place_at) = (open.values.as_mut_ptr().add(lane), open.places.as_mut_ptr().add(lane));
                    let (sum, last_place) = (Vector::load(simd, sum_at), Vector::load(simd, place_at));
                    let goes_on = place.equal(last_place);
                    let ends = !goes_on & nowhere.less(last_place);
                    let ((sums, ended), (sum_places, _)) = (ends.compress(sum), ends.compress(last_place));
                    sums.store(closed.values.as_mut_ptr().add(count));
                    sum_places.store(closed.places.as_mut_ptr().add(count));
                    count += ended;
                    (value + goes_on.select(sum, Vector::splat(simd, 0.0))).store(sum_at);
                    place.store(place_at);
                });
                if start >= places.len() {
                    for lane in (0..length).step_by(lanes) {
                        step(lane, Vector::splat(simd, 0.0), nowhere);
                    }
                } else {
                    let (value_at, place_at) = (values[start..].as_ptr(), places[start..].as_ptr());
                    // SAFETY: each load lies within the period, or is seen to end before the slices do.
                    unsafe {
                        for lane in (0..whole).step_by(lanes) {
                            step(lane, Vector::load(simd, value_at.add(lane)), Vector::load(simd, place_at.add(lane)));
                        }
                        if left > 0 {
                            let (value_at, place_at) = (value_at.add(whole), place_at.add(whole));
                            let (value, place) = match start + whole + lanes <= places.len() {
                                true => (Vector::load(simd, value_at), Vector::load(simd, place_at)),
                                false => {
                                    (Vector::load_first(simd, value_at, left), Vector::load_first(simd, place_at, left))
                                }
                            };
                            step(whole, value, Mask::between(simd, 0, left).select(place, nowhere));
                        }
                    }
                }
                if count >= BATCH {
                    add(&closed.values[..count], &closed.places[..count]);
                    count = 0;
                }
            }
        }
        add(&closed.values[..count], &closed.places[..count]);
    }
}

#[test]
fn the_sums_of_runs_come_to_the_same_totals() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (isa, period) in
        simd::Isa::available().flat_map(|isa| [1, 7, 16, 19, 512, 513, 1100].map(|period| (isa, period)))
    {
        // With a chance of 1, every run is one window long.
        for chance in [1, 5] {
            let values: Vec<f32> = (0..9 * period).map(|_| rng.i8(..).into()).collect();
            let mut places = Vec::new();
            for at in 0..values.len() {
                places.push(if at < period || rng.u8(..chance) == 0 { rng.i32(-2..300) } else { places[at - period] });
            }
            let add = |totals: &mut [f32; 300], values: &[f32], places: &[i32]| {
                values
                    .iter()
                    .zip(places)
                    .filter(|pair| *pair.1 >= 0)
                    .for_each(|(value, &at)| totals[at as usize] += value)
            };
            let (mut wanted, mut got, mut room) = ([0.0; 300], [0.0; 300], vec![f32::NAN; RUNS_WORKSPACE.bytes / 4]);
            add(&mut wanted, &values, &places);
            let (workspace, add) =
                (cast_slice_mut(&mut room), &mut |values: &[f32], places: &[i32]| add(&mut got, values, places));
            simd::dispatch(isa, Runs { values: &values, places: &places, period, workspace, add });
            assert_eq!(got, wanted, "{period} on {}", isa.name());
        }
    }
}
