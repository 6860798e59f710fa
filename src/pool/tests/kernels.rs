//! Each kernel in the table is reached by its name, on each instruction set, and held against the reference.

use std::collections::BTreeSet;
use std::sync::Mutex;

use fastrand::Rng;

use super::support::case::{Case, for_random_cases};
use super::support::checks::{check_backward, check_forward, check_skipping_nan, check_unpooling};
use super::support::exports::*;
use super::support::generate::{self, Flavour, Scale, one_of};
use super::support::signal::{gradient_of, pool_reals, sliding};
use super::support::value::{BYTES, COMPLEXES, Dtype, INTEGERS, REALS};
use super::{Overrides, instruction_sets, kernels_run};
use crate::pool::kernels::KERNELS;
use crate::simd::Isa;
use crate::sys::Exception;

const SCALE: Scale = Scale { elements: (1, 6_000), taps: 100_000 };

/// A window kernel's name, whether the portable set has it, and the ranks, kernels and strides to draw from. A stride
/// of 0 is the kernel. With no kernels, any window is drawn.
type Target = (&'static str, bool, &'static [usize], &'static [i64], &'static [i64]);

const WINDOW_KERNELS: [Target; 22] = [
    ("strip-2x2-s2", false, &[2], &[2], &[2]),
    ("strip-3x3-s2", false, &[2], &[3], &[2]),
    ("strip-3x3-s1", false, &[2, 2, 3], &[3], &[1]),
    ("strip-5x5-s1", false, &[2], &[5], &[1]),
    ("stencil", false, &[1, 2, 2, 3], &[2, 3, 3, 5, 9], &[1]),
    ("strip-3x3x3-s1", false, &[3], &[3], &[1]),
    ("upsample-2x2", false, &[2, 2, 3], &[2], &[2]),
    ("upsample-3x3", false, &[2], &[3], &[2]),
    ("pairwise", false, &[1, 2, 3], &[2, 2, 4], &[0]),
    ("halving", false, &[2], &[2], &[2]),
    ("blocked", false, &[1, 2], &[4, 5, 9, 14], &[1]),
    ("doubling", false, &[1, 2], &[4, 7, 9, 16, 35, 70], &[1, 1, 2, 5]),
    ("separable", false, &[2], &[2, 3, 5, 7, 12, 22, 39], &[1]),
    ("separable", false, &[2, 3], &[2, 3, 5], &[1]),
    ("spread", false, &[1, 2, 3], &[2, 2, 3, 4], &[0, 0, 5]),
    ("broadcast", true, &[1, 2], &[3, 7, 20], &[0, 0, 2, 6, 23]),
    ("direct", true, &[], &[], &[]),
    ("direct", true, &[1, 2], &[2, 3, 4, 7], &[1, 1, 2, 3, 0]),
    ("van-herk", true, &[], &[], &[]),
    ("streaming", false, &[], &[], &[]),
    ("horizontal", false, &[], &[], &[]),
    ("global", true, &[], &[], &[]),
];

const NARROW_TYPES: [Dtype; 6] = [Dtype::F16, Dtype::Bf16, Dtype::I16, Dtype::U16, Dtype::I8, Dtype::U8];

fn draw(target: &Target, rng: &mut Rng) -> Case {
    let dtype = generate::dtype(rng, &[&REALS, &REALS, &COMPLEXES, &INTEGERS]);
    draw_of(dtype, target, rng)
}

fn draw_of(dtype: Dtype, &(name, _, ranks, kernels, strides): &Target, rng: &mut Rng) -> Case {
    let (op, dtype) = match name {
        "halving" => (Op::Avg, one_of(rng, &BYTES)),
        "global" => (Op::Avg, one_of(rng, &[Dtype::F32, Dtype::F64])),
        _ => (one_of(rng, &[Op::Max, Op::Max, Op::Min, Op::Avg, Op::Avg]), dtype),
    };
    let mut case = generate::case(rng, op, dtype, SCALE);
    if name == "global" {
        (case.window.mode, case.window.output) = (ADAPTIVE, [1; 3]);
        case.lengths.iter_mut().for_each(|length| *length = (*length).max(1));
    }
    if kernels.is_empty() {
        return case;
    }
    let (rank, kernel, stride, is_padded) =
        (one_of(rng, ranks), one_of(rng, kernels), one_of(rng, strides), rng.bool());
    (case.batch, case.channels) = (case.batch.min(2), one_of(rng, &[1, 1, 1, 2, 3, 6, 8, 12, 16, 20, 35]));
    case.window = Window {
        rank: rank as i32,
        mode: EXPLICIT,
        dilation: [0; 3],
        kernel: [kernel; 3],
        stride: [stride; 3],
        ..case.window
    };
    case.lengths = (0..rank)
        .map(|axis| kernel as usize + rng.usize(..if axis + 1 == rank { 90 / case.channels + 6 } else { 9 }))
        .collect();
    [case.window.pad_begin, case.window.pad_end] =
        [(); 2].map(|()| [(); 3].map(|()| if is_padded { rng.i64(0..kernel.min(6)) } else { 0 }));
    // These pads keep the sizes at stride 1.
    if is_padded && rng.bool() {
        case.window.pad_end = case.window.pad_begin.map(|pad| kernel - 1 - pad);
    }
    if rank == 1 && rng.u8(..4) == 0 {
        case.window.dilation[0] = 2;
        case.lengths[0] += kernel as usize;
    }
    if rng.u8(..5) == 0 {
        case.window.stride[rank - 1] = rng.i64(1..5);
    }
    case
}

fn check_both_ways(case: &Case, rng: &mut Rng) {
    let x = case.input(rng);
    check_forward(case, &x, rng);
    // The reference has no gradient for a norm at NaN or infinity.
    if !case.dtype.is_integer()
        && (!matches!(case.op, Op::Lp(_)) || matches!(case.flavour, Flavour::Spread | Flavour::Ties))
    {
        let flavour = if matches!(case.op, Op::Lp(_)) {
            Flavour::Spread
        } else {
            one_of(rng, &[Flavour::Spread, Flavour::Special])
        };
        check_backward(case, &x, &case.source(&case.output_sizes(), flavour, rng), rng);
    }
}

/// The kernels that ran in `count` cases, each of which `check` has passed.
fn checked(
    overrides: Overrides,
    count: usize,
    draw: impl Fn(&mut Rng) -> Case + Sync,
    check: impl Fn(&Case, &mut Rng) + Sync,
) -> BTreeSet<&'static str> {
    let run = Mutex::new(BTreeSet::new());
    for_random_cases(count, draw, |case, rng| {
        let kernels = kernels_run(overrides, || check(case, rng));
        run.lock().unwrap().extend(kernels);
    });
    run.into_inner().unwrap()
}

/// With fewer cases than usual, a kernel may be missed by chance.
fn has_all_cases() -> bool {
    std::env::var("NDPOOL_TEST_SCALE").ok().is_none_or(|scale| scale.parse::<f64>().unwrap() >= 1.0)
}

#[test]
fn each_window_kernel_agrees_with_the_reference() {
    for isa in instruction_sets() {
        for target @ &(preferred, ..) in WINDOW_KERNELS.iter().filter(|target| target.1 || isa != Isa::PORTABLE) {
            println!("{preferred} on {}", isa.name());
            let run = checked(
                Overrides { isa, preferred, has_exception_flags: true },
                80,
                |rng| draw(target, rng),
                check_both_ways,
            );
            assert!(run.contains(preferred) || !has_all_cases(), "{preferred} never ran on {}", isa.name());
        }
    }
}

/// The larger strips, that of 2 x 2 and the global kernel are for wider types alone.
#[test]
fn each_window_kernel_agrees_on_narrow_types() {
    let is_for_wide = |name: &str| ["strip-2x2-s2", "strip-5x5-s1", "strip-3x3x3-s1", "global"].contains(&name);
    for isa in instruction_sets().filter(|&isa| isa != Isa::PORTABLE) {
        for target @ &(preferred, ..) in WINDOW_KERNELS.iter().filter(|target| !is_for_wide(target.0)) {
            let overrides = Overrides { isa, preferred, has_exception_flags: true };
            let run = checked(overrides, 80, |rng| draw_of(one_of(rng, &NARROW_TYPES), target, rng), check_both_ways);
            assert!(run.contains(preferred) || !has_all_cases(), "{preferred} never ran on {}", isa.name());
        }
    }
}

#[test]
fn transposed_planes_agree_with_the_reference() {
    let draw = |rng: &mut Rng| {
        let narrow = one_of(rng, &NARROW_TYPES);
        let dtype = one_of(rng, &[Dtype::F32, Dtype::F64, narrow]);
        let op = one_of(rng, &[Op::Max, Op::Min, Op::Avg, if dtype.is_integer() { Op::Avg } else { Op::Lp(2.0) }]);
        let mut case = generate::case(rng, op, dtype, Scale { elements: (1, 300), taps: 3_000 });
        (case.channels, case.window.layout) = (rng.usize(16..80), CHANNELS_FIRST);
        case
    };
    for isa in instruction_sets() {
        let run =
            checked(Overrides { isa, preferred: "transposed", has_exception_flags: true }, 120, draw, check_both_ways);
        assert!(run.contains("copy"));
    }
}

/// The first of two zeros wins, though the columns are then pooled before the rows.
#[test]
fn a_maximum_that_starts_with_the_height_keeps_the_sign_of_a_zero() {
    let draw = |rng: &mut Rng| {
        let case = draw(&("", false, &[2, 2, 3], &[2, 3, 5], &[1, 2, 3]), rng);
        let (op, dtype) = (one_of(rng, &[Op::Max, Op::Min]), one_of(rng, &[Dtype::F32, Dtype::F64]));
        Case { op, dtype, flavour: one_of(rng, &[Flavour::Zeros, Flavour::Ties, Flavour::Spread]), ..case }
    };
    for isa in instruction_sets().filter(|isa| isa.max_signals_nan() && Exception::are_recorded()) {
        let overrides = Overrides { isa, preferred: "retry-mixed-zeros", has_exception_flags: true };
        let run = checked(overrides, 120, draw, |case, rng| check_forward(case, &case.input(rng), rng));
        assert!(run.contains("retry-mixed-zeros"));
    }
}

#[test]
fn a_scatter_of_runs_agrees_with_the_reference() {
    let draw = |rng: &mut Rng| {
        let (op, dtype) = (one_of(rng, &[Op::Max, Op::Min]), one_of(rng, &[Dtype::F32, Dtype::F32, Dtype::Bf16]));
        let mut case = Case { op, ..draw_of(dtype, &("", false, &[1, 2, 2], &[6, 7, 11], &[1]), rng) };
        case.channels = one_of(rng, &[1, 3, 16, 19, 40]);
        case.lengths.iter_mut().for_each(|length| *length += rng.usize(6..20));
        case
    };
    for isa in instruction_sets().filter(|isa| isa.vector_bytes() >= 32) {
        let run = checked(Overrides { isa, preferred: "", has_exception_flags: true }, 60, draw, check_both_ways);
        assert!(run.contains("scatter-runs") || !has_all_cases());
    }
}

#[test]
fn a_sparse_scatter_agrees_with_the_reference() {
    let draw = |rng: &mut Rng| {
        let (op, dtype) = (one_of(rng, &[Op::Max, Op::Min]), one_of(rng, &[Dtype::F16, Dtype::Bf16]));
        let mut case = Case { op, ..draw_of(dtype, &("", true, &[2], &[9, 17], &[0, 8, 13]), rng) };
        case.lengths.iter_mut().for_each(|length| *length += rng.usize(..20));
        case
    };
    for isa in instruction_sets() {
        let run = checked(Overrides { isa, preferred: "", has_exception_flags: true }, 40, draw, check_both_ways);
        assert!(run.contains("scatter-sparse") || !has_all_cases());
    }
}

/// Each width has a loop of its own, and each sum of bytes its own rounding.
#[test]
fn short_box_blurs_of_bytes_agree_with_the_reference() {
    let draw = |rng: &mut Rng| {
        let mut case = Case { op: Op::Avg, ..draw_of(one_of(rng, &BYTES), &("", false, &[2], &[3, 5, 7], &[1]), rng) };
        (case.window.pad_begin, case.window.pad_end, case.channels) = ([0; 3], [0; 3], rng.usize(1..5));
        case.lengths[1] += rng.usize(..150);
        case
    };
    for isa in instruction_sets().filter(|&isa| isa != Isa::PORTABLE) {
        let run =
            checked(Overrides { isa, preferred: "separable", has_exception_flags: true }, 60, draw, check_both_ways);
        assert!(run.contains("separable") || !has_all_cases());
    }
}

/// Clean data takes its norms from a forward pass. Norms that are subnormal or overflow send the call to the general plan.
#[test]
fn the_gradient_of_a_huge_window_is_that_of_its_norm() {
    for (length, kernel) in [(1 << 18, 1 << 18), (100_000, 40_000)] {
        for (p, size) in [(2.0, 1.0), (3.0, 1e-200), (2.0, 1e-318), (0.5, 7.0), (0.25, 1e300)] {
            let values: Vec<f64> = (0..length).map(|at| if at % 3 == 0 { -size } else { size }).collect();
            let (window, slope) = (sliding(kernel, kernel, [0, 0]), (kernel as f64).powf(1.0 / p - 1.0));
            let (windows, mut got) = (length / kernel as usize, Vec::new());
            let case = Case::new(Op::Lp(p), Dtype::F64, 1, &[length], window);
            let overrides = Overrides { isa: Isa::detect(), preferred: "", has_exception_flags: true };
            let run = kernels_run(overrides, || got = gradient_of(&case, &values, &vec![1.0; windows]));
            assert!(run.contains("reject-abnormal"));
            for (at, (got, value)) in got.iter().zip(&values).enumerate() {
                let wanted = if at < windows * kernel as usize { slope * value.signum() } else { 0.0 };
                assert!((got - wanted).abs() <= 1e-12 * slope, "{got} at {at} for {p}, {size}, {kernel}");
            }
        }
    }
}

#[test]
fn a_tiny_input_of_a_huge_window_keeps_its_gradient() {
    let mut values = vec![0.0; 1 << 15];
    values[..2].copy_from_slice(&[1e-6, 1e-22]);
    let got =
        gradient_of(&Case::new(Op::Lp(16.0), Dtype::F64, 1, &[1 << 15], sliding(1 << 15, 1, [0, 0])), &values, &[1.0]);
    assert!((got[1] / 1e-240 - 1.0).abs() < 1e-12, "{:e}", got[1]);
}

#[test]
fn each_other_kernel_agrees_with_the_reference() {
    const NORMS: [Op; 5] = [Op::Lp(1.0), Op::Lp(2.0), Op::Lp(3.0), Op::Lp(300.0), Op::Lp(f64::INFINITY)];
    for (isa, has_exception_flags) in instruction_sets().flat_map(|isa| [(isa, true), (isa, false)]) {
        let overrides = Overrides { isa, preferred: "", has_exception_flags };
        let of = |ops: &'static [Op], dtypes: &'static [Dtype]| {
            move |rng: &mut Rng| {
                let (op, dtype) = (one_of(rng, ops), one_of(rng, dtypes));
                generate::case(rng, op, dtype, SCALE)
            }
        };
        let mut run = checked(overrides, 60, of(&NORMS, &REALS), check_both_ways);
        run.extend(checked(overrides, 20, of(&[Op::Avg], &[Dtype::F32]), check_both_ways));
        run.extend(checked(
            overrides,
            80,
            of(&[Op::Avg], &[Dtype::U8, Dtype::I8, Dtype::I32, Dtype::I64]),
            check_both_ways,
        ));
        run.extend(checked(
            overrides,
            90,
            of(&[Op::Max, Op::Min], &[Dtype::F32, Dtype::C32, Dtype::F16]),
            check_both_ways,
        ));
        run.extend(checked(overrides, 40, of(&[Op::Max], &[Dtype::F32]), check_unpooling));
        let with_gaps = of(&[Op::Max, Op::Min, Op::Avg, Op::Avg], &[Dtype::F32, Dtype::C32]);
        run.extend(checked(overrides, 60, with_gaps, check_skipping_nan));
        let series =
            |rng: &mut Rng| Case { op: Op::Avg, ..draw_of(Dtype::F64, &("", true, &[1], &[3, 14, 33, 70], &[1]), rng) };
        run.extend(checked(overrides, 30, series, check_skipping_nan));
        run.extend(checked(overrides, 30, series, check_both_ways));
        run.extend(kernels_run(overrides, || {
            averages_of_the_largest_values_are_finite();
            let signs: Vec<f64> = (0..300).map(|at| if at % 3 == 2 { -1.0 } else { 1.0 }).collect();
            let first_negatives = (0..=200).map(|at| at / 3 * 3 + 2).collect();
            assert_eq!(
                pool_reals(Op::Max, Dtype::C32, sliding(100, 1, [0, 0]), &signs),
                (vec![-1.0; 201], first_negatives)
            );
        }));
        let is_expected = |name: &&str| {
            WINDOW_KERNELS.iter().all(|target| target.0 != *name)
                && !["retry-mixed-zeros", "scatter-runs", "scatter-sparse"].contains(name)
                && (*name != "retry-non-finite" || !has_exception_flags)
        };
        let missed: Vec<_> =
            KERNELS.iter().map(|kernel| kernel.name).filter(is_expected).filter(|name| !run.contains(name)).collect();
        assert!(missed.is_empty() || !has_all_cases(), "{missed:?} never ran on {}", isa.name());
    }
}

fn averages_of_the_largest_values_are_finite() {
    for (dtype, largest) in [(Dtype::F32, f64::from(f32::MAX)), (Dtype::F64, f64::MAX)] {
        let values = [largest, largest, -largest, -largest, 1.0, 3.0];
        assert_eq!(pool_reals(Op::Avg, dtype, sliding(2, 2, [0, 0]), &values).0, [largest, -largest, 2.0]);
    }
    // One large window is summed in bands, each of which overflows.
    let mean = pool_reals(Op::Avg, Dtype::F32, sliding(1 << 18, 1, [0, 0]), &vec![2_f64.powi(127); 1 << 18]).0;
    assert_eq!(mean, [2_f64.powi(127)]);
}

/// Processors other than x86-64 and aarch64 have no flag that the library reads.
#[test]
fn an_average_is_finite_without_the_overflow_flag() {
    for isa in instruction_sets() {
        let run = kernels_run(
            Overrides { isa, preferred: "", has_exception_flags: false },
            averages_of_the_largest_values_are_finite,
        );
        assert!(run.contains("retry-non-finite") && run.contains("mend-overflow"), "{run:?}");
    }
}

#[test]
fn the_manual_names_each_window_kernel() {
    let manual = include_str!("../../../docs/pooling.md");
    for (name, ..) in WINDOW_KERNELS {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}
