//! The accuracy of softmax, and that the bits of a normaliser depend on no other row, output or thread count.

use fastrand::Rng;

use super::*;
use crate::ffi::test_calls::borrow_in_place;

/// The error of a float32.
fn last_places(got: f64, wanted: f64) -> f64 {
    (got - wanted).abs() / f64::from((wanted as f32).next_up() - wanted as f32)
}

/// One term outweighs many equal ones, so that every addition to their sum may round the same way.
#[test]
fn a_softmax_is_within_eight_last_places_in_every_form() {
    let rng = &mut Rng::with_seed(7);
    let softmax = Normalisation { normaliser: Normaliser::Softmax, reduced: 2, has_weights: [false; 2] };
    let short_rows = [7, 9, 48, 63, 150, 512, 1001].map(|length| [200_000 / length, length, 1]);
    let long_rows = [[12, 50_000, 1], [3, 170_000, 1]];
    let columns = [[1, 9, 9000], [1, 64, 2000], [1, 600, 300], [900, 14, 10], [200, 150, 3], [60, 100, 20]];
    for sizes in short_rows.into_iter().chain(long_rows).chain(columns) {
        let (mut all, outputs) = (vec![0.0; sizes.iter().product()], rows(&sizes, 2));
        for places in &outputs {
            let below = f64::from(rng.f32() * 14.0) + (sizes[1] as f64).ln();
            places[1..].iter().for_each(|&place| all[place] = f64::from(-below as f32));
            all[places[5]] = f64::NEG_INFINITY;
        }
        let x = of_values(Dtype::Float32, &sizes, &all);
        for isa in Isa::available() {
            let got = values(&normalised(Execution { isa, threads: 1 }, &softmax, &[&x]));
            for places in &outputs {
                let total = 1.0 + (sizes[1] - 2) as f64 * all[places[1]].exp();
                assert_eq!(got[places[5]], 0.0);
                for place in [places[0], places[1], places[sizes[1] - 1]] {
                    let errors = last_places(got[place], all[place].exp() / total);
                    assert!(errors <= 8.0, "{errors} last places in {sizes:?} on {}", isa.name());
                }
            }
        }
    }
}

/// The rows are copied in blocks, of which the last is short. Each term of it that is left meets the largest in an addition
/// of its own.
#[test]
fn a_softmax_is_within_eight_last_places_when_a_short_block_has_its_weight() {
    let (length, first) = (16_341, 16_128);
    let mut all = vec![f64::NEG_INFINITY; length * 16];
    all[..16_000].iter_mut().enumerate().for_each(|(at, x)| *x = f64::from(at as f32 / 1600.0 - 40.0));
    for (after, value) in (0..8).map(|bit| (1 << bit, -16.634_f32)).chain([(0, 0.0)]) {
        all[(first + after) * 16..][..16].fill(value.into());
    }
    let x = of_values(Dtype::Float32, &[length, 16], &all)
        .alias(Layout::strided(0, &[length, 7], &[16, 1]).unwrap())
        .unwrap();
    let (softmax, all) =
        (Normalisation { normaliser: Normaliser::Softmax, reduced: 1, has_weights: [false; 2] }, values(&x));
    for isa in Isa::available() {
        let got = values(&normalised(Execution { isa, threads: 1 }, &softmax, &[&x]));
        for places in rows(&[length, 7], 1) {
            let total = sum(places.iter().map(|&place| all[place].exp()));
            let worst =
                places.iter().map(|&place| last_places(got[place], all[place].exp() / total)).fold(0.0, f64::max);
            assert!(worst <= 8.0, "{worst} last places on {}", isa.name());
        }
    }
}

/// The columns fill a strip, overlap in the last, or are cut into groups. A few have no finite result.
#[test]
fn a_softmax_of_columns_is_the_same_into_any_output() {
    let rng = &mut Rng::with_seed(6);
    for sizes @ [_, terms, width] in [[3, 2, 32], [5, 3, 64], [2, 21, 100], [1, 9, 4099], [2, 150, 129], [1, 7, 43]] {
        let mut all = vec![0.0; sizes.iter().product()];
        for (number, places) in rows(&sizes, 2).into_iter().enumerate() {
            let below = f64::from(rng.u8(..64)) / 8.0;
            places.iter().for_each(|&place| all[place] = 40.0 - below);
            all[places[rng.usize(..terms)]] =
                [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].get(number % 17).map_or(40.0, |&x| x);
        }
        let cases =
            Isa::available().flat_map(|isa| [Normaliser::Softmax, Normaliser::LogSoftmax].map(|each| (isa, each)));
        for (isa, normaliser) in cases {
            let (norm, execution) =
                (Normalisation { normaliser, reduced: 2, has_weights: [false; 2] }, Execution { isa, threads: 1 });
            let (x, case) =
                (of_values(Dtype::Float32, &sizes, &all), format!("{normaliser:?} of {width} on {}", isa.name()));
            let apart = normalised(execution, &norm, &[&x]);
            let got = values(&apart);
            for places in rows(&sizes, 2) {
                let total = log_sum_exp(&places.iter().map(|&place| all[place] - 40.0).collect::<Vec<_>>());
                for place in places {
                    let log = if total.is_finite() { all[place] - 40.0 - total } else { f64::NAN };
                    let wanted = match normaliser {
                        Normaliser::Softmax => (log.exp(), 8.0 * log.exp().log2().floor().exp2()),
                        _ => (log, 4.0 * (1.0 + log.abs() + total.abs())),
                    };
                    assert_near(got[place], wanted, Dtype::Float32, &|| format!("{case}, place {place}"));
                }
            }
            for tensor in [&*scattered(rng, Dtype::Float32, &sizes, false), &x] {
                let (out, input) = (Output { name: "out", tensor, sizes: &sizes }, Input { name: "x", tensor: &x });
                borrow_in_place(out, [input], |out, inputs| norm.run(execution, out, inputs)).unwrap();
                assert_each(tensor, &apart, &case, is_same);
            }
        }
    }
}

#[test]
fn a_softmax_underflows_gradually() {
    let softmax = Normalisation { normaliser: Normaliser::Softmax, reduced: 1, has_weights: [false; 2] };
    for (dtype, least, step) in [(Dtype::Float32, 2f64.powi(-149), 0.25), (Dtype::Float64, f64::from_bits(1), 1.25)] {
        let far = (0..600).map(|at| -60.0 - step * f64::from(at));
        let row: Vec<_> = [0.0, -1e30, f64::NEG_INFINITY].into_iter().chain(far).collect();
        for isa in Isa::available() {
            let x = of_values(dtype, &[row.len()], &row);
            for (x, got) in row.iter().zip(values(&normalised(Execution { isa, threads: 1 }, &softmax, &[&x]))) {
                let slack = if x.exp() < least / 4.0 { least / 4.0 } else { 2.0 * epsilon(dtype) * x.exp() + least };
                assert!((got - x.exp()).abs() <= slack, "{got:e} for {x} in {dtype} on {}", isa.name());
            }
        }
    }
}

#[test]
fn a_row_is_normalised_alike_alone_and_among_others_into_any_output() {
    use Normaliser::*;
    let rng = &mut Rng::with_seed(4);
    for length in [9, 17, 31, 32, 48, 64, 65, 96, 127, 192, 200, 256, 300, 1031] {
        let dtypes = [Dtype::Float32, Dtype::Float64, Dtype::Bfloat16];
        for (isa, dtype) in Isa::available().flat_map(|isa| dtypes.map(|dtype| (isa, dtype))) {
            for normaliser in [Softmax, LogSoftmax, Layer(1e-5), RootMeanSquare(1e-5)] {
                let norm = Normalisation { normaliser, reduced: 2, has_weights: [false; 2] };
                // Eight short rows or more would be transposed.
                let sizes = [rng.usize(1..if length < 16 { 8 } else { 40 }), length];
                let (all, execution) = (with_hard_rows(rng, dtype, sizes), Execution { isa, threads: 1 });
                let alone = |row| values(&normalised(execution, &norm, &[&of_values(dtype, &[1, length], row)]));
                let wanted = of_values(dtype, &sizes, &all.chunks(length).flat_map(alone).collect::<Vec<_>>());
                let (x, apart) = (of_values(dtype, &sizes, &all), scattered(rng, dtype, &sizes, false));
                for tensor in [&*apart, &x] {
                    let (out, input) = (Output { name: "out", tensor, sizes: &sizes }, Input { name: "x", tensor: &x });
                    borrow_in_place(out, [input], |out, inputs| norm.run(execution, out, inputs)).unwrap();
                    assert_each(tensor, &wanted, &format!("{normaliser:?} of {sizes:?} on {}", isa.name()), is_same);
                    assert!(values(tensor).iter().all(|value| value.is_finite()));
                }
            }
        }
    }
}

/// The thread count sets which of them share a pipeline, and which hard ones share the passes.
#[test]
fn long_rows_are_normalised_alike_at_any_thread_count() {
    use Normaliser::*;
    let rng = &mut Rng::with_seed(5);
    for (dtype, sizes) in [(Dtype::Float32, [11, 9001]), (Dtype::Float64, [11, 4500]), (Dtype::Float32, [5, 70_003])] {
        let mut all = with_hard_rows(rng, dtype, sizes);
        // Three rows in a run, each hard in its own way.
        for (at, value) in all[..3 * sizes[1]].iter_mut().enumerate() {
            *value = [0.1, 1e30 * rng.f64(), 1e6 + rng.f64()][at / sizes[1]];
        }
        let x = of_values(dtype, &sizes, &all);
        for (isa, normaliser) in Isa::available()
            .flat_map(|isa| [Softmax, LogSoftmax, Layer(0.0), RootMeanSquare(0.0)].map(|each| (isa, each)))
        {
            let norm = Normalisation { normaliser, reduced: 2, has_weights: [false; 2] };
            let [together, in_threes, alone] =
                [1, 3, 11].map(|threads| normalised(Execution { isa, threads }, &norm, &[&x]));
            let case = format!("{normaliser:?} of {sizes:?} on {}", isa.name());
            assert_each(&together, &alone, &case, is_same);
            assert_each(&in_threes, &alone, &case, is_same);
            let last = &values(&alone)[(sizes[0] - 1) * sizes[1]..];
            let total = match normaliser {
                Softmax => sum(last.iter().copied()),
                LogSoftmax => sum(last.iter().map(|x| x.exp())),
                _ => mean(last, |x| x * x),
            };
            assert_near(total, (1.0, 16.0), dtype, &|| case.clone());
        }
    }
}
