//! The primitives that touch no memory.

use fastrand::Rng;

use super::{bits, label, lanes_of, on_each_set, random_lanes};
use crate::simd::{Float, Lane, Lanes, Mask, Portable, Simd, Vector};

const ROUNDS: usize = 200;

/// Named results, each of which depends on one 16-byte block of the operands alone.
type Results<T> = Vec<(&'static str, Vec<T>)>;

/// Arithmetic may give any NaN.
fn settled<S: Lanes, T: Lane>(vector: Vector<S, T>) -> Vec<T> {
    lanes_of(vector)
        .into_iter()
        .map(|lane| if lane.partial_cmp(&lane).is_some() { lane } else { T::from_raw(-1) })
        .collect()
}

fn on_any_lanes<S: Lanes, T: Lane>(simd: S, a: &[T], b: &[T], scalar: T) -> Results<T> {
    let (a, b) = (Vector::from_slice(simd, a), Vector::from_slice(simd, b));
    let shown =
        |mask: Mask<S, T::Bits>| lanes_of(mask.select(Vector::splat(simd, T::HIGHEST), Vector::splat(simd, T::LOWEST)));
    let (less, other) = (a.less(b), a.less_equal(Vector::splat(simd, scalar)));
    let [lower, upper] = a.zip_blocks(b);
    vec![
        ("splat", lanes_of(Vector::splat(simd, scalar))),
        ("and", lanes_of(a & b)),
        ("or", lanes_of(a | b)),
        ("xor", lanes_of(a ^ b)),
        ("add", settled(a + b)),
        ("sub", settled(a - b)),
        ("max", lanes_of(a.max(b))),
        ("min", lanes_of(a.min(b))),
        ("less", shown(less)),
        ("less_equal", shown(a.less_equal(b))),
        ("equal", shown(a.equal(b))),
        ("unordered", shown(a.unordered(b))),
        ("mask_and", shown(less & other)),
        ("mask_or", shown(less | other)),
        ("mask_not", shown(!less)),
        ("select", lanes_of(other.select(a, b))),
        ("zip_blocks, lower", lanes_of(lower)),
        ("zip_blocks, upper", lanes_of(upper)),
    ]
}

fn on_floats<S: Lanes, T: Float>(simd: S, a: &[T], b: &[T], _: T) -> Results<T> {
    let ties: Vec<_> = a.iter().map(|lane| T::from_f64((lane.to_raw() % 40) as f64 / 4.0)).collect();
    let [a, b, ties] = [a, b, &ties].map(|lanes| Vector::from_slice(simd, lanes));
    vec![
        ("mul", settled(a * b)),
        ("div", settled(a / b)),
        ("round_even", settled(a.round_even())),
        ("round_even at ties", lanes_of(ties.round_even())),
    ]
}

fn products<S: Lanes, T: Lane>(simd: S, a: &[T], b: &[T], _: T) -> Results<T> {
    vec![("mul", lanes_of(Vector::from_slice(simd, a) * Vector::from_slice(simd, b)))]
}

type Operations<S, T> = fn(S, &[T], &[T], T) -> Results<T>;

fn compare<S: Lanes, T: Lane>(simd: S, ours: Operations<S, T>, portable: Operations<Portable, T>) {
    let (mut rng, block) = (Rng::with_seed(1), 16 / T::BYTES);
    for _ in 0..ROUNDS {
        let (a, b) = (random_lanes::<T>(&mut rng), random_lanes::<T>(&mut rng));
        let results = ours(simd, &a, &b, b[1]);
        for first in (0..Vector::<S, T>::LANES).step_by(block) {
            for ((name, got), (_, expected)) in results.iter().zip(portable(Portable, &a[first..], &b[first..], b[1])) {
                let got = bits(&got[first..first + block]);
                assert_eq!(got, bits(&expected), "{name} on {}, from lane {first} of {a:?} and {b:?}", label::<S, T>());
            }
        }
    }
}

#[test]
fn lanewise_results_are_the_portable_ones() {
    fn any_lanes<S: Lanes, T: Lane>(simd: S) {
        compare::<S, T>(simd, on_any_lanes, on_any_lanes);
    }
    fn floats<S: Lanes, T: Float>(simd: S) {
        compare::<S, T>(simd, on_floats, on_floats);
    }
    on_each_set!(any_lanes: f32, f64, i64, i32, i16, i8, u8);
    fn integers<S: Lanes, T: Lane>(simd: S) {
        compare::<S, T>(simd, products, products);
    }
    on_each_set!(floats: f32, f64);
    on_each_set!(integers: i32, i16);
}

#[test]
fn compressing_keeps_the_chosen_lanes_in_order() {
    fn check<S: Lanes, T: Lane<Bits = i32>>(simd: S) {
        let lanes = Vector::<S, T>::LANES;
        let values: Vec<_> = (0..lanes).map(|lane| T::from_raw(lane as i64 + 1)).collect();
        for bits in (0..1 << lanes).step_by(1 + lanes / 16 * 16) {
            let flags: Vec<i32> = (0..lanes).map(|lane| bits >> lane & 1).collect();
            let mask = Vector::splat(simd, 0).less(Vector::from_slice(simd, &flags));
            assert_eq!(mask.bits(), bits as u32, "{}", label::<S, T>());
            let (compressed, count) = mask.compress(Vector::from_slice(simd, &values));
            let chosen: Vec<_> =
                values.iter().zip(flags).filter(|&(_, flag)| flag == 1).map(|(&value, _)| value).collect();
            assert_eq!(super::bits(&lanes_of(compressed)[..count]), super::bits(&chosen), "{}", label::<S, T>());
        }
    }
    on_each_set!(check: f32, i32);
}

#[test]
fn any_and_all_see_each_lane() {
    fn check<S: Lanes, T: Lane>(simd: S) {
        let (lanes, zero) = (Vector::<S, T>::LANES, Vector::splat(simd, T::default()));
        for odd_one in 0..=lanes {
            let values: Vec<_> =
                (0..lanes).map(|lane| if lane == odd_one { T::HIGHEST } else { T::default() }).collect();
            let (mask, is_set) = (zero.less(Vector::from_slice(simd, &values)), odd_one < lanes);
            assert_eq!((mask.any(), (!mask).all(), mask.all()), (is_set, !is_set, false), "{}", label::<S, T>());
        }
    }
    on_each_set!(check: f32, f64, i64, i32, i16, i8, u8);
}

#[test]
fn permute_takes_any_lane_anywhere() {
    fn check<S: Lanes, T: Lane>(simd: S) {
        let (mut rng, lanes) = (Rng::with_seed(2), Vector::<S, T>::LANES);
        for _ in 0..ROUNDS {
            let values = random_lanes::<T>(&mut rng);
            let sources: Vec<_> = (0..lanes).map(|_| rng.usize(..lanes)).collect();
            let bytes: Vec<_> =
                (0..S::BYTES).map(|at| (sources[at / T::BYTES] * T::BYTES + at % T::BYTES) as u8).collect();
            let got = lanes_of(Vector::from_slice(simd, &values).permute(Vector::from_slice(simd, &bytes)));
            let expected: Vec<_> = sources.iter().map(|&source| values[source]).collect();
            assert_eq!(bits(&got), bits(&expected), "{} from {sources:?}", label::<S, T>());
        }
    }
    on_each_set!(check: f32, f64, i64, i32, i16, i8, u8);
}

#[test]
fn permute_pair_takes_any_lane_of_two_vectors() {
    fn check<S: Lanes, T: Lane>(simd: S) {
        let (mut rng, lanes) = (Rng::with_seed(6), Vector::<S, T>::LANES);
        for _ in 0..ROUNDS {
            let pair = [(); 2].map(|()| random_lanes::<T>(&mut rng));
            let sources: Vec<_> = (0..lanes).map(|_| T::Bits::from_raw(rng.i64(0..2 * lanes as i64))).collect();
            let got = Vector::from_slice(simd, &pair[0])
                .permute_pair(Vector::from_slice(simd, &pair[1]), Vector::from_slice(simd, &sources));
            let expected: Vec<_> = bits(&sources)
                .into_iter()
                .map(|source| pair[source as usize / lanes][source as usize % lanes])
                .collect();
            assert_eq!(bits(&lanes_of(got)), bits(&expected), "{} from {sources:?}", label::<S, T>());
        }
    }
    on_each_set!(check: f32, f64, i16);
}

#[test]
fn lanes_narrow_to_their_low_bits_and_widen_again() {
    fn check<S: Simd, W: Lane, N: Lane>(simd: S) {
        let (mut rng, lanes) = (Rng::with_seed(7), Vector::<S, W>::LANES);
        for _ in 0..ROUNDS {
            let values = random_lanes::<W>(&mut rng);
            let narrow = Vector::from_slice(simd, &values).narrow::<N>();
            let signed: Vec<_> = values[..lanes].iter().map(|value| N::from_raw(value.to_raw()).to_raw()).collect();
            let unsigned: Vec<_> = signed.iter().map(|bits| bits & ((1 << (8 * N::BYTES)) - 1)).collect();
            assert_eq!(bits(&lanes_of(narrow)[..lanes]), signed, "{}", label::<S, W>());
            assert_eq!(bits(&lanes_of(narrow.widen::<W, false>())), unsigned, "{}", label::<S, W>());
            if W::BYTES < 8 {
                assert_eq!(bits(&lanes_of(narrow.widen::<W, true>())), signed, "{}", label::<S, W>());
            }
        }
    }
    fn to_bytes<S: Simd, W: Lane>(simd: S) {
        check::<S, W, u8>(simd);
    }
    fn to_16_bits<S: Simd, W: Lane>(simd: S) {
        check::<S, W, i16>(simd);
    }
    on_each_set!(to_bytes: i16, i32, i64);
    on_each_set!(to_16_bits: i32);
}

#[test]
fn integers_and_floats_convert_to_the_nearest() {
    fn check<S: Simd, T: Lane>(simd: S) {
        let (mut rng, lanes) = (Rng::with_seed(8), Vector::<S, T>::LANES);
        for _ in 0..ROUNDS {
            let integers: Vec<_> = (0..lanes).map(|_| rng.i32(..) >> rng.u32(..32)).collect();
            let floats = lanes_of(Vector::from_slice(simd, &integers).to_floats());
            assert_eq!(floats, Vec::from_iter(integers.iter().map(|&integer| integer as f32)), "{}", label::<S, T>());
            let quarters: Vec<_> = floats.iter().map(|float| float / 4.0).collect();
            let nearest: Vec<_> = quarters.iter().map(|quarter| quarter.round_ties_even() as i32).collect();
            assert_eq!(lanes_of(Vector::from_slice(simd, &quarters).to_integers()), nearest, "{}", label::<S, T>());
        }
    }
    on_each_set!(check: f32);
}

#[test]
fn bytes_move_within_their_blocks_and_add_in_pairs() {
    fn check<S: Simd, T: Lane>(simd: S) {
        let mut rng = Rng::with_seed(9);
        for _ in 0..ROUNDS {
            let (bytes, sources) = (random_lanes::<u8>(&mut rng), Vec::from_iter((0..S::BYTES).map(|_| rng.u8(..16))));
            let vector = Vector::from_slice(simd, &bytes);
            let moved = Vec::from_iter((0..S::BYTES).map(|at| bytes[at / 16 * 16 + usize::from(sources[at])]));
            assert_eq!(
                lanes_of(vector.permute_blocks(Vector::from_slice(simd, &sources))),
                moved,
                "{}",
                label::<S, T>()
            );
            let sums =
                |wide: fn(u8) -> i16| Vec::from_iter(bytes[..S::BYTES].chunks(2).map(|b| wide(b[0]) + wide(b[1])));
            assert_eq!(lanes_of(vector.add_pairs::<false>()), sums(i16::from), "{}", label::<S, T>());
            assert_eq!(lanes_of(vector.add_pairs::<true>()), sums(|byte| (byte as i8).into()), "{}", label::<S, T>());
        }
    }
    on_each_set!(check: u8);
}

#[test]
fn the_unsigned_extremes_have_the_negative_numbers_on_top() {
    fn check<S: Simd, T: Lane>(simd: S) {
        let mut rng = Rng::with_seed(10);
        for _ in 0..ROUNDS {
            let [a, b] = [(); 2].map(|()| random_lanes::<i16>(&mut rng));
            let least = Vec::from_iter((0..S::BYTES / 2).map(|at| (a[at] as u16).min(b[at] as u16) as i16));
            let got = Vector::from_slice(simd, &a).min_unsigned(Vector::from_slice(simd, &b));
            assert_eq!(lanes_of(got), least, "{}", label::<S, T>());
            let (a, b) = (Vector::from_slice(simd, &a), Vector::from_slice(simd, &b));
            assert_eq!(lanes_of(a.max_unsigned(b)), lanes_of(a ^ b ^ got), "{}", label::<S, T>());
        }
    }
    on_each_set!(check: i16);
}

#[test]
fn unzip_parts_the_even_lanes_from_the_odd() {
    fn check<S: Lanes, T: Lane>(simd: S) {
        let lanes = Vector::<S, T>::LANES;
        let values: Vec<_> = (0..2 * lanes).map(|lane| T::from_f64(lane as f64)).collect();
        let halves = Vector::from_slice(simd, &values).unzip(Vector::from_slice(simd, &values[lanes..]));
        for (first, half) in halves.into_iter().enumerate() {
            let expected: Vec<_> = values[first..].iter().copied().step_by(2).collect();
            assert_eq!(lanes_of(half.order_unzipped()), expected, "{}", label::<S, T>());
        }
    }
    on_each_set!(check: f32, f64, i16, u8);
}

#[test]
fn the_upper_half_of_a_product_is_unsigned() {
    fn check<S: Simd, T: Lane>(simd: S) {
        let mut rng = Rng::with_seed(11);
        for _ in 0..ROUNDS {
            let [a, b] = [(); 2].map(|()| random_lanes::<i16>(&mut rng));
            let upper = |at: usize| ((u32::from(a[at] as u16) * u32::from(b[at] as u16)) >> 16) as i16;
            let got = Vector::from_slice(simd, &a).mul_high_unsigned(Vector::from_slice(simd, &b));
            assert_eq!(lanes_of(got), Vec::from_iter((0..S::BYTES / 2).map(upper)), "{}", label::<S, T>());
        }
    }
    on_each_set!(check: i16);
}
