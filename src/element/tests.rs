//! What one value becomes in another dtype.

use half::{bf16, f16};

use crate::element::Element;

#[test]
fn floats_truncate_and_saturate_as_rusts_casts_do() {
    let edges = [
        0.0,
        0.9,
        127.0,
        128.0,
        255.0,
        256.0,
        32767.0,
        32768.0,
        65535.0,
        65536.0,
        2147483647.0,
        2147483648.0,
        1e19,
        f64::INFINITY,
        f64::NAN,
    ];
    for edge in edges.into_iter().flat_map(|edge| [edge, edge + 0.5, -edge, -edge - 0.5, -edge - 1.0]) {
        let expected = |x: f64| (x as u8, x as i8, x as i16, x as i32, x as i64);
        let single = edge as f32;
        assert_eq!((edge.convert(), edge.convert(), edge.convert(), edge.convert(), edge.convert()), expected(edge));
        let converted = (single.convert(), single.convert(), single.convert(), single.convert(), single.convert());
        assert_eq!(converted, expected(single.into()));
        assert_eq!((edge.convert(), single.convert()), (edge as u16, single as u16));
    }
}

#[test]
fn integers_saturate_and_never_pass_through_a_float() {
    assert_eq!((-5_i8).convert::<u8>(), 0);
    assert_eq!(200_u8.convert::<i8>(), 127);
    assert_eq!(((-1_i16).convert::<u16>(), 70_000_i64.convert::<u16>()), (0, u16::MAX));
    assert_eq!((40_000_u16.convert::<i16>(), 40_000_u16.convert::<i32>()), (i16::MAX, 40_000));
    assert_eq!(i64::MIN.convert::<i32>(), i32::MIN);
    assert_eq!(70_000_i32.convert::<i16>(), i16::MAX);
    assert_eq!((i64::MAX - 1).convert::<i64>(), i64::MAX - 1);
    assert_eq!(((1_i64 << 60) + (1 << 36) + 1).convert::<f32>(), ((1_i64 << 60) + (1 << 37)) as f32);
}

/// Going by way of float32 would round the neighbours of each tie onto the tie.
#[test]
fn a_double_rounds_once_on_its_way_to_a_half() {
    fn check<H: Element + std::fmt::Debug>(from_bits: fn(u16) -> H, largest: u16) {
        for bits in 0..largest {
            let (below, above) = (from_bits(bits), from_bits(bits + 1));
            let tie = (below.convert::<f64>() + above.convert::<f64>()) / 2.0;
            assert_eq!(tie.next_down().convert::<H>(), below);
            assert_eq!(tie.next_up().convert::<H>(), above);
            assert_eq!(tie.convert::<H>(), if bits % 2 == 0 { below } else { above });
        }
        assert_eq!(f64::MAX.convert::<H>(), from_bits(largest + 1));
    }
    check(f16::from_bits, f16::MAX.to_bits());
    check(bf16::from_bits, bf16::MAX.to_bits());
}

#[test]
fn a_long_integer_rounds_once_on_its_way_to_a_half() {
    let (below, step) = (1_i64 << 60, 1_i64 << 53);
    for sign in [1, -1] {
        let rounded = |value: i64| (sign * value).convert::<bf16>().convert::<i64>() * sign;
        assert_eq!(rounded(below + step / 2), below);
        assert_eq!(rounded(below + step / 2 + 1), below + step);
        assert_eq!(rounded(below + step * 3 / 2 - 1), below + step);
    }
}
