//! Values at the limits of precision and range, ties, and rows that need more passes than their neighbours.

use fastrand::Rng;

use super::*;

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

/// The centre is first taken from the start of a long row, which is here no guide to the rest.
#[test]
fn a_variance_keeps_its_bound_when_the_first_terms_mislead() {
    let rng = &mut Rng::with_seed(8);
    let first_and_later =
        [(0.0, 1e4), (1e4, 0.0), (1e4 + 0.15, 1e4), (1e4 + 0.5, 1e4), (0.0, 1e18), (0.0, f64::INFINITY)];
    for (first, later) in first_and_later {
        let all: Vec<_> = (0..400_000).map(|at| rng.f64() + if at < 33_000 { first } else { later }).collect();
        let x = of_values(Dtype::Float32, &[all.len()], &all);
        let wanted = variance(&values(&x));
        of_all(Statistic::Variance, &x, |got| {
            assert_near(values(got)[0], (wanted, 16.0 * wanted), Dtype::Float32, &|| format!("{first}, then {later}"));
        });
    }
}

#[test]
fn sums_of_tenths_keep_their_bound_at_every_width() {
    let sum = |reduced| AxisReduction { statistic: Statistic::Sum, options: Options::default(), reduced };
    for (isa, width) in Isa::available().flat_map(|isa| [20, 64, 100, 216, 432, 600].map(|width| (isa, width))) {
        let x = of_values(Dtype::Float32, &[2200, width], &vec![0.1; 2200 * width]);
        let stacks = x.alias(Layout::contiguous(0, &[1100, 2, width]).unwrap()).unwrap();
        for (x, axes, terms) in [(&*x, 1, 2200), (&*x, 2, width), (&stacks, 5, 1100 * width)] {
            let wanted = f64::from(0.1_f32) * terms as f64;
            for got in values(&reduced(Execution { isa, threads: 1 }, &sum(axes), x)) {
                assert_near(got, (wanted, 16.0 * wanted), Dtype::Float32, &|| format!("{width} on {}", isa.name()));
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
