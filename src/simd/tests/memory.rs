//! Loads and stores. Their buffers lie against pages that may not be touched.

use fastrand::Rng;
use half::{bf16, f16};

use super::fenced::Fenced;
use super::{bits, label, lanes_of, on_each_set, random_lanes};
use crate::simd::{Lane, Lanes, Mask, Simd, Vector};

fn fenced_copy<T: Copy>(values: &[T], fence_in_front: bool) -> Fenced {
    let buffer = Fenced::new(size_of_val(values), fence_in_front);
    // SAFETY: the buffer is new, and has this size.
    unsafe { buffer.start().copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values)) };
    buffer
}

#[test]
fn each_tail_moves_its_own_lanes_and_no_others() {
    fn check<S: Lanes, T: Lane>(simd: S) {
        let (mut rng, lanes) = (Rng::with_seed(3), Vector::<S, T>::LANES);
        // SAFETY: no lane is read or written.
        let nothing = unsafe {
            Vector::splat(simd, T::HIGHEST).store_first(std::ptr::dangling_mut(), 0);
            Vector::<S, T>::load_first(simd, std::ptr::dangling(), 0)
        };
        assert_eq!(bits(&lanes_of(nothing)), vec![0; lanes]);
        for (count, in_front) in (1..=lanes).flat_map(|count| [(count, false), (count, true)]) {
            let mut values = random_lanes::<T>(&mut rng);
            let source = fenced_copy(&values[..count], in_front);
            // With the fence in front, a stray store would land on this vector of spare room.
            let target = Fenced::new(count * T::BYTES + if in_front { S::BYTES } else { 0 }, in_front);
            target.fill(0x5a);
            let mut expected = source.to_vec();
            expected.resize(target.to_vec().len(), 0x5a);
            // SAFETY: both buffers hold `count` lanes.
            let loaded = unsafe {
                Vector::from_slice(simd, &values).store_first(target.start().cast(), count);
                Vector::<S, T>::load_first(simd, source.start().cast(), count)
            };
            values[count..].fill(T::default());
            assert_eq!(bits(&lanes_of(loaded)), bits(&values[..lanes]), "loading {count} of {}", label::<S, T>());
            assert_eq!(target.to_vec(), expected, "storing {count} of {}", label::<S, T>());
        }
    }
    on_each_set!(check: f32, f64, i64, i32, i16, i8, u8);
}

#[test]
fn a_masked_load_reads_its_own_lanes_and_no_others() {
    fn narrow<S: Simd, B: Lane<Bits = B>, N: Lane>(mask: Mask<S, B>, [first, end]: [usize; 2], rng: &mut Rng) {
        let (mut values, lanes) = (random_lanes::<N>(rng), Vector::<S, B>::LANES);
        let source = fenced_copy(&values[first..end], rng.bool());
        // SAFETY: the buffer holds a value for each of the mask's lanes.
        let loaded = unsafe { mask.load_narrow(source.start().cast::<N>().wrapping_sub(first)) };
        values[..first].fill(N::ZERO);
        values[end..].fill(N::ZERO);
        assert_eq!(bits(&lanes_of(loaded)[..lanes]), bits(&values[..lanes]), "{}", label::<S, B>());
    }
    fn check<S: Simd, T: Lane>(simd: S) {
        let (mut rng, lanes) = (Rng::with_seed(5), Vector::<S, T>::LANES);
        for (first, end) in (0..lanes).flat_map(|first| (first + 1..=lanes).map(move |end| (first, end))) {
            let (values, mask) = (random_lanes::<T>(&mut rng), Mask::<S, T::Bits>::between(simd, first, end));
            let expected = |real: &dyn Fn(usize) -> i64, other| {
                Vec::from_iter((0..lanes).map(|lane| if (first..end).contains(&lane) { real(lane) } else { other }))
            };
            let (source, fill) = (fenced_copy(&values[first..end], rng.bool()), Vector::splat(simd, T::LOWEST));
            // SAFETY: the buffer holds the mask's lanes.
            let loaded = unsafe { Vector::load_masked(mask, source.start().cast::<T>().wrapping_sub(first), fill) };
            assert_eq!(
                bits(&lanes_of(loaded)),
                expected(&|lane| values[lane].to_raw(), T::LOWEST.to_raw()),
                "{}",
                label::<S, T>()
            );
            if T::BYTES >= 2 {
                narrow::<S, T::Bits, u8>(mask, [first, end], &mut rng);
            }
            if T::BYTES == 4 {
                narrow::<S, T::Bits, i16>(mask, [first, end], &mut rng);
            }
        }
    }
    on_each_set!(check: f32, f64, i16, u8);
}

#[test]
fn blocks_load_from_a_step_apart() {
    fn check<S: Lanes, T: Lane>(simd: S) {
        let (mut rng, block, blocks) = (Rng::with_seed(4), 16 / T::BYTES, S::BYTES / 16);
        for step in 0..3 * block {
            let values: Vec<_> = (0..(blocks - 1) * step + block).map(|_| T::from_raw(rng.i64(..))).collect();
            let source = fenced_copy(&values, false);
            // SAFETY: the buffer ends with the last block.
            let loaded = unsafe { Vector::<S, T>::load_blocks(simd, source.start().cast(), step) };
            let expected: Vec<_> = (0..blocks).flat_map(|index| bits(&values[index * step..][..block])).collect();
            assert_eq!(bits(&lanes_of(loaded)), expected, "{} by {step}", label::<S, T>());
        }
    }
    on_each_set!(check: f32, f64, i64, i32, i16, i8, u8);
}

/// A 16-bit float, as the `half` crate converts it and as a vector does.
trait Half {
    const WIDEN: fn(u16) -> f32;
    const NARROW: fn(f32) -> u16;
    const IS_BRAIN: bool;
}

impl Half for f16 {
    const WIDEN: fn(u16) -> f32 = |bits| f16::from_bits(bits).to_f32_const();
    const NARROW: fn(f32) -> u16 = |value| f16::from_f32_const(value).to_bits();
    const IS_BRAIN: bool = false;
}

impl Half for bf16 {
    const WIDEN: fn(u16) -> f32 = |bits| bf16::from_bits(bits).to_f32_const();
    const NARROW: fn(f32) -> u16 = |value| bf16::from_f32_const(value).to_bits();
    const IS_BRAIN: bool = true;
}

fn is_same(a: f32, b: f32) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

#[test]
fn every_half_widens_exactly_and_floats_round_to_the_nearest() {
    fn check<S: Simd, H: Half>(simd: S) {
        let (lanes, dropped_bits) = (Vector::<S, f32>::LANES, if H::IS_BRAIN { 16 } else { 13 });
        let (buffer, all) = (Fenced::new(2 * lanes, false), Vec::from_iter(0..=u16::MAX));
        let place = buffer.start().cast::<u16>();
        for halves in all.chunks(lanes) {
            // SAFETY: the buffer holds a vector's worth of halves.
            let wide = lanes_of(unsafe {
                place.copy_from_nonoverlapping(halves.as_ptr(), lanes);
                if H::IS_BRAIN { Vector::load_bf16(simd, place) } else { Vector::load_f16(simd, place) }
            });
            assert!(wide.iter().zip(halves).all(|(&wide, &half)| is_same(wide, H::WIDEN(half))), "{halves:?}");

            let tie = 1 << (dropped_bits - 1);
            for excess in [0, tie - 1, tie, tie + 1] {
                let values: Vec<_> = wide.iter().map(|value| f32::from_bits(value.to_bits() | excess)).collect();
                let vector = Vector::from_slice(simd, &values);
                // SAFETY: as above.
                let narrow = unsafe {
                    if H::IS_BRAIN {
                        vector.store_bf16(place)
                    } else {
                        vector.store_f16(place)
                    };
                    std::slice::from_raw_parts(place, lanes)
                };
                let is_right = |(&got, &value)| is_same(H::WIDEN(got), H::WIDEN(H::NARROW(value)));
                assert!(narrow.iter().zip(&values).all(is_right), "{} of {values:?}", label::<S, H>());
            }
        }
    }
    on_each_set!(check: f16, bf16);
}
