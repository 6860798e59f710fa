//! Tensors, and what they stand on: layouts and memory.

mod borrowing;
mod conversions;
mod copies;
mod memory;
mod model;
mod overlap;
mod sequences;

use ndpool::parallel::Execution;
use ndpool::simd::Isa;

fn with_threads(threads: usize) -> Execution {
    Execution { isa: Isa::detect(), threads }
}

/// The place of each element of a strided view, in row-major order.
fn places(offset: usize, sizes: &[usize], strides: &[usize]) -> Vec<usize> {
    let start = if sizes.is_empty() { vec![] } else { vec![offset] };
    sizes.iter().zip(strides).fold(start, |places, (&size, &stride)| {
        places.into_iter().flat_map(|place| (0..size).map(move |index| place + index * stride)).collect()
    })
}
