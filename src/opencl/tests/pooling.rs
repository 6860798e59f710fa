//! Pooling on a device keeps the CPU's rules.

use fastrand::Rng;

use super::on_each;
use crate::element::Dtype;
use crate::expr::PoolingKind::{self, Average};
use crate::expr::testing::*;
use crate::ffi::flags::*;
use crate::ffi::pool::*;
use crate::ffi::test_calls::checked_window;
use crate::opencl::Device;
use crate::tensor::testing::*;

/// A window with any of the options, and sizes that it fits.
fn random_window(rng: &mut Rng) -> (ndpool_window, Vec<usize>) {
    loop {
        let rank = rng.usize(1..=3);
        let longest = if rng.bool() { 6 } else { [700, 70, 12][rank - 1] };
        let mut three = |least: i64, most: i64| [(); 3].map(|_| rng.i64(least..=most));
        let window = ndpool_window {
            kernel: three(1, longest),
            stride: three(0, 3),
            dilation: three(0, 2),
            pad_begin: three(0, 5),
            pad_end: three(0, 5),
            output: three(1, 7),
            mode: [NDPOOL_EXPLICIT, NDPOOL_EXPLICIT, NDPOOL_SAME_UPPER, NDPOOL_SAME_LOWER, NDPOOL_ADAPTIVE]
                [rng.usize(..5)],
            layout: rng.bool().into(),
            flags: rng.u32(..) & (NDPOOL_CEIL_MODE | NDPOOL_COUNT_PADDING),
            divisor: rng.i64(-6..4).max(0),
            ..window(&[1; 3][..rank])
        };
        let mut sizes: Vec<_> = (0..rank).map(|_| rng.usize(..=longest as usize)).collect();
        sizes.insert(if window.layout == NDPOOL_CHANNELS_FIRST { 0 } else { rank }, rng.usize(1..4));
        sizes.splice(..0, rng.bool().then_some(2));
        if checked_window(&window).over(&sizes).is_ok() {
            return (window, sizes);
        }
    }
}

/// Few distinct values, so that many tie, and sums of the floats are exact.
fn random_input(rng: &mut Rng, dtype: Dtype, sizes: &[usize]) -> Twin {
    let count = sizes.iter().product::<usize>();
    if dtype.is_integer() {
        let bytes: Vec<_> = (0..count * dtype.size()).map(|_| rng.u8(..)).collect();
        return Twin::of(of_bytes(dtype, sizes, &bytes));
    }
    let (highest, rarity) = (rng.i32(0..=5), rng.usize(4..=4 * count + 4));
    let mut value = || match [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].get(rng.usize(..rarity)) {
        Some(&special) => special,
        None => Some(f64::from(rng.i32(-5..=highest))).filter(|&whole| whole != -1.0).unwrap_or(-0.0),
    };
    let (wide, parts) = if dtype.is_complex() { (Dtype::Complex64, 2) } else { (Dtype::Float64, 1) };
    Twin::of(converted(&of_bytes(wide, sizes, &(0..parts * count).map(|_| value()).collect::<Vec<_>>()), dtype))
}

fn check(device: &'static Device, kind: PoolingKind, input: &Twin, window: &ndpool_window) {
    let (graph, dtype) = (input.pool(kind, window), input.eager.dtype());
    let case = format!("{kind:?} of {dtype} {:?} by {window:?} on {device}", input.eager.sizes());
    let result = computed(&device, &graph.lazy);
    if dtype.is_integer() {
        assert_same_bits(&result, &graph.eager, &case);
    } else if kind != Average {
        assert_each(&result, &graph.eager, &case, is_same);
    } else {
        let epsilon = match dtype {
            Dtype::Float16 => 1e-3,
            Dtype::Float64 => 4.0 * f64::EPSILON,
            _ => 4.0 * f64::from(f32::EPSILON),
        };
        let is_close = |got: f64, wanted: f64| wanted.is_finite() && (got - wanted).abs() <= epsilon * wanted.abs();
        assert_each(&result, &graph.eager, &case, |got, wanted| is_same(got, wanted) || is_close(got, wanted));
    }
}

#[test]
fn random_windows_agree_with_the_cpu() {
    use Dtype::*;
    let maxima = [Float32, Bfloat16, Complex32, Int8, Uint16].map(|dtype| (MAXIMUM, dtype));
    let averages = [Float32, Float64, Float16, Complex32, Int64, Int8, Uint8, Uint16].map(|dtype| (Average, dtype));
    on_each(
        |limits| limits,
        |device| {
            for (kind, dtype) in
                maxima.into_iter().chain([Float32, Complex32, Uint8].map(|dtype| (MINIMUM, dtype))).chain(averages)
            {
                let rng = &mut Rng::with_seed(dtype as u64);
                for _ in 0..if dtype == Float64 && !device.limits().has_float64 { 0 } else { 150 } {
                    let (mut window, sizes) = random_window(rng);
                    if kind == Average && rng.bool() {
                        window.flags |= NDPOOL_ROUND_HALF_AWAY;
                    }
                    if matches!(dtype, Float32 | Complex32) && rng.u8(..3) == 0 {
                        window.flags |= NDPOOL_SKIP_NAN;
                    }
                    check(device, kind, &random_input(rng, dtype, &sizes), &window);
                }
            }
        },
    );
}

#[test]
fn huge_windows_sums_and_pads_keep_the_rules() {
    on_each(
        |limits| limits,
        |device| {
            let tenth = of_values(Dtype::Float32, &[1, 1, 1], &[0.1]);
            for sizes in [[1, 2048, 2048], [1, 1, 1 << 22]] {
                let tenths = tenth.alias(tenth.layout().expand(&sizes).unwrap()).unwrap();
                let mean = Twin::of(tenths.into()).pool(Average, &window(&sizes[1..]));
                assert!((values(&computed(&device, &mean.lazy))[0] - 0.1).abs() < 0.4 * f64::from(f32::EPSILON));
            }

            let large = f64::from(f32::MAX) / 2.0;
            let mean = Twin::of(of_values(Dtype::Float32, &[1, 8, 8], &[large; 64])).pool(Average, &window(&[8, 8]));
            assert!((values(&computed(&device, &mean.lazy))[0] / large - 1.0).abs() < 1e-6);

            let input = random_input(&mut Rng::with_seed(5), Dtype::Float32, &[2, 300, 3]);
            let far = ndpool_window { pad_begin: [1 << 60; 3], pad_end: [1 << 60; 3], ..window(&[1 << 59, 1 << 59]) };
            // One axis shrinks to 1 while the other grows.
            let crossed = ndpool_window { pad_begin: [0, 900, 0], stride: [1; 3], ..window(&[300, 2]) };
            for window in [far, crossed] {
                check(device, MAXIMUM, &input, &window);
                check(device, Average, &input, &window);
            }
        },
    );
}
