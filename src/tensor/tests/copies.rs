//! Strided copies and fills, on each instruction set, against one element at a time.

use fastrand::Rng;

use crate::element::{Dtype, Element, with_element};
use crate::parallel::Execution;
use crate::simd::Isa;
use crate::tensor::testing::places;
use crate::tensor::{View, ViewMut, copy_in_parallel, fill};

/// Random bytes, and a view of some of them.
struct Array {
    words: Vec<u64>,
    dtype: Dtype,
    offset: usize,
    sizes: Vec<usize>,
    strides: Vec<usize>,
}

impl Array {
    fn new(rng: &mut Rng, dtype: Dtype, sizes: &[usize], strides: Vec<usize>) -> Array {
        let offset = rng.usize(0..20);
        let span = sizes.iter().zip(&strides).map(|(size, stride)| (size - 1) * stride).sum::<usize>() + 1;
        let words = (0..(offset + span + 70) * dtype.size() / 8).map(|_| rng.u64(..)).collect();
        Array { words, dtype, offset, sizes: sizes.into(), strides }
    }

    /// In any order of axes, now and then with gaps, or repeated if `may_repeat`.
    fn random(rng: &mut Rng, dtype: Dtype, sizes: &[usize], may_repeat: bool) -> Array {
        let mut order: Vec<usize> = (0..sizes.len()).rev().collect();
        if rng.bool() {
            rng.shuffle(&mut order);
        }
        let (mut strides, mut next) = (vec![0; sizes.len()], 1);
        for axis in order {
            if !may_repeat || rng.u8(..8) > 0 {
                strides[axis] = next + usize::from(rng.u8(..5) == 0);
                next = strides[axis] * sizes[axis];
            }
        }
        Array::new(rng, dtype, sizes, strides)
    }

    fn view(&self) -> View<'_> {
        let bytes = &bytemuck::cast_slice::<u64, u8>(&self.words)[self.offset * self.dtype.size()..];
        let bytes = &bytes[..bytes.len() / self.dtype.size() * self.dtype.size()];
        with_element!(self.dtype, T => View::from_slice::<T>(bytemuck::cast_slice(bytes), &self.sizes, &self.strides))
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        let bytes = &mut bytemuck::cast_slice_mut::<u64, u8>(&mut self.words)[self.offset * self.dtype.size()..];
        let length = bytes.len() / self.dtype.size() * self.dtype.size();
        with_element!(self.dtype, T => {
            ViewMut::from_slice::<T>(bytemuck::cast_slice_mut(&mut bytes[..length]), &self.sizes, &self.strides)
        })
    }

    fn places(&self) -> Vec<usize> {
        places(self.offset, &self.sizes, &self.strides)
    }
}

fn bytes_at(words: &[u64], dtype: Dtype, place: usize) -> &[u8] {
    &bytemuck::cast_slice(words)[place * dtype.size()..][..dtype.size()]
}

/// Whether `got` is what `source` converts to. Within a dtype even the bits of a NaN must stay.
fn is_conversion<To: Element, From: Element>(got: &[u8], source: &[u8]) -> bool {
    if To::DTYPE == From::DTYPE {
        return got == source;
    }
    let expected: To = bytemuck::pod_read_unaligned::<From>(source).convert();
    let is_nan = |value: To| value.ne(&value);
    got == bytemuck::bytes_of(&expected) || is_nan(expected) && is_nan(bytemuck::pod_read_unaligned(got))
}

/// Checks that `write` converts the elements at `sources` into `to`, and changes no other byte.
fn check(to: &mut Array, from: (&[u64], Dtype), sources: &[usize], what: &str, write: impl FnOnce(ViewMut)) {
    let mut untouched = to.words.clone();
    write(to.view_mut());
    let agrees = with_element!(to.dtype, To => {
        with_element!(from.1, From => is_conversion::<To, From> as fn(&[u8], &[u8]) -> bool)
    });
    for (target, &source) in to.places().into_iter().zip(sources) {
        let got = bytes_at(&to.words, to.dtype, target);
        assert!(
            agrees(got, bytes_at(from.0, from.1, source)),
            "{what} into {} by {:?}: at {target}",
            to.dtype,
            to.strides
        );
        bytemuck::cast_slice_mut(&mut untouched)[target * got.len()..][..got.len()].copy_from_slice(got);
    }
    assert!(untouched == to.words, "{what} into {} by {:?} wrote outside its view", to.dtype, to.strides);
}

fn check_copy(execution: Execution, mut to: Array, from: Array) {
    let what = format!("{execution:?}: {} {:?} by {:?}", from.dtype, from.sizes, from.strides);
    let (words, sources) = (from.words.clone(), from.places());
    check(&mut to, (&words, from.dtype), &sources, &what, |to| copy_in_parallel(execution, to, from.view()));
}

fn random_sizes(rng: &mut Rng) -> Vec<usize> {
    let rank = rng.usize(1..=4);
    let longest = [3000, 150, 34, 9][rank - 1];
    (0..rank).map(|_| if rng.u8(..3) == 0 { rng.usize(1..=7) } else { rng.usize(1..=longest) }).collect()
}

#[test]
fn any_strides_and_any_two_dtypes() {
    let mut rng = Rng::with_seed(3);
    for isa in Isa::available() {
        for (to, from) in Dtype::ALL.into_iter().flat_map(|to| Dtype::ALL.map(|from| (to, from))) {
            for _ in 0..if to == from { 300 } else { 20 } {
                let sizes = random_sizes(&mut rng);
                let arrays = (Array::random(&mut rng, to, &sizes, false), Array::random(&mut rng, from, &sizes, true));
                check_copy(Execution { isa, threads: rng.usize(1..=3) }, arrays.0, arrays.1);
            }
        }
    }
}

#[test]
fn transposes_larger_than_the_caches() {
    use Dtype::*;
    let mut rng = Rng::with_seed(4);
    let cases = [(Float64, Float64, 1451, 1447, 0), (Int64, Int8, 70_001, 30, 0), (Complex64, Float32, 3, 350_003, 5)];
    for (threads, (to, from, rows, columns, gap)) in [1, 2, 1].into_iter().zip(cases) {
        let to = Array::new(&mut rng, to, &[rows, columns], vec![columns + gap, 1]);
        check_copy(
            Execution { isa: Isa::detect(), threads },
            to,
            Array::new(&mut rng, from, &[rows, columns], vec![1, rows]),
        );
    }
}

#[test]
fn fills() {
    let mut rng = Rng::with_seed(5);
    for (isa, dtype) in Isa::available().flat_map(|isa| Dtype::ALL.map(|dtype| (isa, dtype))) {
        for _ in 0..60 {
            let (sizes, value) = (random_sizes(&mut rng), rng.f64() * 400.0 - 200.0);
            let mut to = Array::random(&mut rng, dtype, &sizes, false);
            let sources = vec![0; sizes.iter().product()];
            check(&mut to, (&[value.to_bits()], Dtype::Float64), &sources, isa.name(), |to| fill(isa, to, value));
        }
    }
}
