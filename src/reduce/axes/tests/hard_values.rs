//! Values at the limits of precision and range, ties, and rows that need more passes than their neighbours.

use fastrand::Rng;

use super::*;
use crate::ffi::test_calls::borrow_in_place;

/// A statistic of all the values, on each instruction set, as one row and as two equal columns.
fn of_all(statistic: Statistic, x: &Tensor, check: impl Fn(&Tensor)) {
    let count = x.layout().count();
    let doubled = x.alias(Layout::strided(0, &[count, 9], &[1, 0]).unwrap()).unwrap();
    let columns = converted(&doubled, x.dtype());
    for (isa, x) in Isa::available().flat_map(|isa| [(isa, x), (isa, &columns)]) {
        let reduction = AxisReduction { statistic, options: Options::default(), reduced: 1 };
        let result = reduced(Execution { isa, threads: 2 }, &reduction, x);
        check(&result.alias(Layout::contiguous(0, &[1]).unwrap()).unwrap());
    }
}

#[test]
fn hard_values_keep_their_bounds() {
    let rng = &mut Rng::with_seed(1);
    for (dtype, largest, least) in
        [(Dtype::Float32, f32::MAX.into(), 2f64.powi(-140)), (Dtype::Float64, f64::MAX, 1e-320)]
    {
        let check = |statistic: Statistic, row: &[f64], wanted: f64, epsilons: f64| {
            let case = || format!("{statistic:?} of {} {dtype} from {:e}", row.len(), row[0]);
            let slack = epsilons * wanted.abs();
            of_all(statistic, &of_values(dtype, &[row.len()], row), |got| {
                assert_near(values(got)[0], (wanted, slack), dtype, &case)
            });
        };
        let tenth = values(&of_values(dtype, &[1], &[0.1]))[0];
        check(Statistic::Mean, &vec![tenth; 700_001], tenth, 4.0);
        check(Statistic::Mean, &[largest; 1000], largest, 4.0);
        check(Statistic::Sum, &[largest, largest, -largest, -largest, largest], largest, 4.0);
        for (value, count) in [tenth, largest, -least, 0.0].into_iter().flat_map(|value| [(value, 7), (value, 70_001)])
        {
            check(Statistic::Variance, &vec![value; count], 0.0, 0.0);
        }
        let noisy: Vec<_> = (0..50_000).map(|_| 1e-3 / epsilon(dtype) + rng.f64()).collect();
        let mut nearly_equal = vec![tenth; 100_000];
        nearly_equal[0] += epsilon(dtype) / 16.0;
        for row in [noisy, nearly_equal].map(|row| values(&of_values(dtype, &[row.len()], &row))) {
            check(Statistic::Variance, &row, variance(&row), 32.0);
        }
        for unit in [largest / 8.0, least] {
            let unit = 2f64.powf(unit.log2().floor());
            check(Statistic::Norm(2.0), &[3.0 * unit, -4.0 * unit], 5.0 * unit, 1.0);
            check(Statistic::Norm(3.0), &[3.0 * unit, -4.0 * unit, 5.0 * unit], 6.0 * unit, 4.0);
            check(Statistic::Deviation, &[3.0 * unit, -5.0 * unit], 4.0 * unit, 1.0);
            let norm = Normalisation { normaliser: Normaliser::Layer(0.0), reduced: 1, has_weights: [false; 2] };
            assert_eq!(
                values(&normalised(execution(), &norm, &[&of_values(dtype, &[2], &[3.0 * unit, -5.0 * unit])])),
                [1.0, -1.0]
            );
        }
        check(Statistic::Norm(5000.0), &[0.5, 3.0], 3.0, 1.0);
        check(Statistic::LogSumExp, &[largest, largest], largest, 1.0);
        check(Statistic::LogSumExp, &[f64::NEG_INFINITY; 2], f64::NEG_INFINITY, 0.0);
    }
}

#[test]
fn sums_of_tenths_keep_their_bound_at_every_width() {
    let sum = |reduced| AxisReduction { statistic: Statistic::Sum, options: Options::default(), reduced };
    for (isa, width) in Isa::available().flat_map(|isa| [20, 64, 100, 216, 432, 600].map(|width| (isa, width))) {
        let x = of_values(Dtype::Float32, &[2200, width], &vec![0.1; 2200 * width]);
        for (axis, terms) in [(1, 2200), (2, width)] {
            let wanted = f64::from(0.1_f32) * terms as f64;
            for got in values(&reduced(Execution { isa, threads: 1 }, &sum(axis), &x)) {
                assert_near(got, (wanted, 16.0 * wanted), Dtype::Float32, &|| format!("{width} on {}", isa.name()));
            }
        }
    }
}

/// One term outweighs many equal ones, so that every addition to their sum may round the same way.
#[test]
fn a_softmax_is_within_eight_last_places_in_every_form() {
    let rng = &mut Rng::with_seed(7);
    let softmax = Normalisation { normaliser: Normaliser::Softmax, reduced: 2, has_weights: [false; 2] };
    let rows = [7, 9, 48, 63, 150, 512, 1001].map(|length| [200_000 / length, length, 1]);
    let long_rows = [[12, 50_000, 1], [3, 170_000, 1]];
    let columns = [[1, 9, 9000], [1, 64, 2000], [1, 600, 300], [900, 14, 10], [200, 150, 3], [60, 100, 20]];
    for sizes in rows.into_iter().chain(long_rows).chain(columns) {
        let (mut all, outputs) = (vec![0.0; sizes.iter().product()], super::rows(&sizes, 2));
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
                    let wanted = all[place].exp() / total;
                    let errors = (got[place] - wanted).abs() / f64::from((wanted as f32).next_up() - wanted as f32);
                    assert!(errors <= 8.0, "{errors} last places in {sizes:?} on {}", isa.name());
                }
            }
        }
    }
}

/// The columns fill a strip, overlap in the last, or are cut into groups. A few have no finite result.
#[test]
fn a_softmax_of_columns_is_the_same_into_any_output() {
    let rng = &mut Rng::with_seed(6);
    for sizes @ [_, rows, width] in [[3, 2, 32], [5, 3, 64], [2, 21, 100], [1, 9, 4099], [2, 150, 129], [1, 7, 43]] {
        let mut all = vec![0.0; sizes.iter().product()];
        for (number, places) in super::rows(&sizes, 2).into_iter().enumerate() {
            let below = f64::from(rng.u8(..64)) / 8.0;
            places.iter().for_each(|&place| all[place] = 40.0 - below);
            all[places[rng.usize(..rows)]] =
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
            for places in super::rows(&sizes, 2) {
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
fn the_first_extreme_of_a_row_is_found_wherever_it_lies() {
    let rng = &mut Rng::with_seed(3);
    let winners = [(Max, 9.0), (Min, -9.0), (Max, f64::NAN), (Min, -f64::NAN), (Max, -0.0)];
    for ((extremum, winner), length) in
        winners.into_iter().flat_map(|each| [3, 100, 381, 1000, 5003].map(|of| (each, of)))
    {
        let firsts: Vec<_> = [0, length - 1].into_iter().chain((0..40).map(|_| rng.usize(..length))).collect();
        let mut all = vec![-1.0; firsts.len() * length];
        for (row, &first) in all.chunks_mut(length).zip(&firsts) {
            row[(first + rng.usize(..length / 5 + 2)).min(length - 1)] = winner + 0.0;
            row[first] = winner;
        }
        let argmax =
            AxisReduction { statistic: Statistic::Position(extremum), options: Options::default(), reduced: 2 };
        for (isa, dtype) in Isa::available().flat_map(|isa| [(isa, Dtype::Float32), (isa, Dtype::Float64)]) {
            let got = reduced(Execution { isa, threads: 1 }, &argmax, &of_values(dtype, &[firsts.len(), length], &all));
            assert_eq!(values(&got), Vec::from_iter(firsts.iter().map(|&first| first as f64)), "{winner} in {dtype}");
        }
    }
}

#[test]
fn the_first_zero_of_a_column_gives_its_sign() {
    let rng = &mut Rng::with_seed(5);
    for (extremum, rows) in [Max, Min].into_iter().flat_map(|each| [2, 7, 8, 29, 200, 2500].map(|rows| (each, rows))) {
        let (width, loser) = (83, if extremum == Max { -1.0 } else { 1.0 });
        let all: Vec<_> =
            (0..rows * width).map(|_| [0.0, -0.0].get(rng.usize(..rows / 4 + 2)).map_or(loser, |&zero| zero)).collect();
        let first_zero = |column: usize| all[column..].iter().step_by(width).copied().find(|&x| x == 0.0);
        let wanted: Vec<_> = (0..width).map(|column| first_zero(column).unwrap_or(loser)).collect();
        let extreme =
            AxisReduction { statistic: Statistic::Extreme(extremum), options: Options::default(), reduced: 1 };
        for (isa, dtype) in Isa::available().flat_map(|isa| FLOATS.map(|dtype| (isa, dtype))) {
            let got = reduced(Execution { isa, threads: 1 }, &extreme, &of_values(dtype, &[rows, width], &all));
            assert_each(&got, &of_values(dtype, &[width], &wanted), &format!("{rows} on {}", isa.name()), is_same);
        }
    }
}

/// Rows with large values, which need more passes, at some places among ordinary ones.
fn with_hard_rows(rng: &mut Rng, dtype: Dtype, [rows, length]: [usize; 2]) -> Vec<f64> {
    let large = 2f64.powi(if dtype == Dtype::Float64 { 900 } else { 100 });
    let scales: Vec<_> = (0..rows).map(|_| if rng.u8(..5) == 0 { large } else { 1.0 }).collect();
    (0..rows * length).map(|at| (rng.f64() * 4.0 - 1.0) * scales[at / length]).collect()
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

#[test]
fn a_statistic_of_halves_is_rounded_once() {
    let length = [-0.057464599609375, -0.284912109375];
    let spread = [-0.7685546875, 0.77587890625, 1.1416015625];
    for (statistic, row, wanted) in
        [(Statistic::Norm(2.0), &length[..], 0.290771484375), (Statistic::Variance, &spread, 0.68505859375)]
    {
        of_all(statistic, &of_values(Dtype::Float16, &[row.len()], row), |got| assert_eq!(values(got), [wanted]));
    }
}

/// One hard row takes its whole group through more passes.
#[test]
fn a_hard_row_does_not_change_the_spread_of_the_others() {
    let rng = &mut Rng::with_seed(6);
    for (isa, dtype) in Isa::available().flat_map(|isa| [(isa, Dtype::Float32), (isa, Dtype::Float64)]) {
        for statistic in [Statistic::Deviation, Statistic::Norm(2.0)] {
            let (reduction, sizes) = (AxisReduction { statistic, options: Options::default(), reduced: 2 }, [40, 70]);
            let all = with_hard_rows(rng, dtype, sizes);
            let of = |rows: &[f64]| {
                let x = of_values(dtype, &[rows.len() / 70, 70], rows);
                values(&reduced(Execution { isa, threads: 1 }, &reduction, &x))
            };
            assert_eq!(of(&all), all.chunks(70).flat_map(of).collect::<Vec<_>>(), "{statistic:?} on {}", isa.name());
        }
    }
}

#[test]
fn int64_keeps_every_digit() {
    let check = |statistic: Statistic, row: &[i64], wanted: i64| {
        of_all(statistic, &of_bytes(Dtype::Int64, &[row.len()], row), |got| {
            assert_eq!(read::<i64>(got, Dtype::Int64), [wanted], "{statistic:?}")
        });
    };
    let (most, odd) = (i64::MAX, (1 << 53) + 1);
    check(Statistic::Sum, &[most, most, -most, -most, odd], odd);
    check(Statistic::Sum, &[most, 1], most);
    check(Statistic::Sum, &[-most, -2], i64::MIN);
    check(Statistic::Mean, &vec![most - 2; 100_000], most - 2);
    check(Statistic::Mean, &[odd, odd + 1], odd + 1);
    // As the bits of floats, these are NaN and -0.
    check(Statistic::Extreme(Max), &[most - 1, most, -1], most);
    check(Statistic::Extreme(Min), &[0, i64::MIN, -1], i64::MIN);
    check(Statistic::Position(Max), &[[most - 1; 300], [most; 300]].concat(), 300);
    check(Statistic::Position(Min), &[[0; 300], [i64::MIN; 300]].concat(), 300);
}
