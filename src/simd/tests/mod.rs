//! Each primitive of `Lanes`, on each instruction set and lane type, held against the portable one.

#[allow(dead_code, clippy::duplicate_mod, reason = "this module is also built without the tests of pooling")]
#[path = "../../../tests/pool/support/memory.rs"]
mod fenced;
mod memory;
mod registers;

use fastrand::Rng;

use super::{Lane, Lanes, MAX_VECTOR_BYTES, Vector};

/// Runs `$check::<S, T>(simd)` for each instruction set `S` that the processor has, and each listed `T`.
macro_rules! on_each_set {
    ($check:ident: $($lane:ty),+) => {{
        struct Check;

        impl $crate::simd::Kernel for Check {
            type Output = ();

            fn run<S: $crate::simd::Simd>(self, simd: S) {
                $($check::<S, $lane>(simd);)+
            }
        }

        $crate::simd::Isa::available().for_each(|isa| $crate::simd::dispatch(isa, Check));
    }};
}
use on_each_set;

/// Lanes for the widest vector. Half are the values at which instruction sets tend to differ.
fn random_lanes<T: Lane>(rng: &mut Rng) -> Vec<T> {
    let sign = 1_i64 << (8 * T::BYTES - 1);
    let (lowest, highest) = (T::LOWEST.to_raw(), T::HIGHEST.to_raw());
    let edges = [0, 1, -1, sign, sign | 1, !sign, lowest, highest, highest - 1, highest | 1];
    let lane = |_| T::from_raw(if rng.bool() { edges[rng.usize(..edges.len())] } else { rng.i64(..) });
    (0..MAX_VECTOR_BYTES / T::BYTES).map(lane).collect()
}

/// The bits of each lane.
fn bits<T: Lane>(lanes: &[T]) -> Vec<i64> {
    lanes.iter().map(|lane| lane.to_raw()).collect()
}

fn lanes_of<S: Lanes, T: Lane>(vector: Vector<S, T>) -> Vec<T> {
    let mut lanes = vec![T::default(); Vector::<S, T>::LANES];
    vector.to_slice(&mut lanes);
    lanes
}

fn label<S, T>() -> &'static str {
    std::any::type_name::<(S, T)>()
}
