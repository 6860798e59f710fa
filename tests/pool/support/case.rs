//! One pooling problem, and the runner of many random ones.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{env, thread};

use fastrand::Rng;

use super::exports::*;
use super::generate::Flavour;
use super::reference::axis_geometry;
use super::stored::{Arrangement, Sizes, Stored};
use super::value::{BYTES, Bits, Dtype};

const MOST_FAILURES: usize = 30;

/// What a quantised average has besides. The input's dtype is the case's.
#[derive(Clone, Copy, Debug)]
pub struct Quantization {
    pub input: Coding,
    pub output: Coding,
    pub output_dtype: Dtype,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub op: Op,
    pub dtype: Dtype,
    /// Whether the tensors have a batch axis; if not, `batch` is 1.
    pub batched: bool,
    pub batch: usize,
    pub channels: usize,
    pub lengths: Vec<usize>,
    pub window: Window,
    /// Ignored unless the case is an average of bytes, so that a test may change the op or dtype of a random one.
    pub quantization: Option<Quantization>,
    pub flavour: Flavour,
    /// Of what a call reads, of what it writes, and of the indices.
    pub sources: Arrangement,
    pub results: Arrangement,
    pub indices: Arrangement,
}

impl Case {
    /// One dense image. The window's rank is set from `lengths`.
    pub fn new(op: Op, dtype: Dtype, channels: usize, lengths: &[usize], window: Window) -> Case {
        let (window, lengths) = (Window { rank: lengths.len() as i32, ..window }, lengths.to_vec());
        let (flavour, [sources, results, indices]) = (Flavour::Spread, [Arrangement::Dense; 3]);
        Case {
            op,
            dtype,
            batched: true,
            batch: 1,
            channels,
            lengths,
            window,
            quantization: None,
            flavour,
            sources,
            results,
            indices,
        }
    }

    pub fn quantized(&self) -> Option<Quantization> {
        self.quantization.filter(|_| self.op == Op::Avg && BYTES.contains(&self.dtype))
    }

    pub fn output_dtype(&self) -> Dtype {
        self.quantized().map_or(self.dtype, |quantization| quantization.output_dtype)
    }

    /// Calls the forward function that the case is for.
    pub fn forward(&self, state: &State, y: Handle, indices: Handle, x: Handle) -> Outcome {
        // A case that was drawn as an average may have become something else.
        let flags = self.window.flags & if self.op == Op::Avg { !0 } else { !ROUND_HALF_AWAY };
        match self.quantized() {
            Some(Quantization { input, output, .. }) => state.quantized(y, x, &self.window, input, output),
            None => state.forward(self.op, y, indices, x, &Window { flags, ..self.window }),
        }
    }

    pub fn plane(&self) -> usize {
        self.lengths.iter().product()
    }

    pub fn output_lengths(&self) -> Vec<usize> {
        self.lengths.iter().enumerate().map(|(axis, &length)| axis_geometry(&self.window, axis, length).2).collect()
    }

    pub fn sizes(&self, lengths: &[usize]) -> Sizes {
        Sizes::new(&[&[self.batch, self.channels], lengths].concat(), self.window.layout, self.batched)
    }

    pub fn input_sizes(&self) -> Sizes {
        self.sizes(&self.lengths)
    }

    pub fn output_sizes(&self) -> Sizes {
        self.sizes(&self.output_lengths())
    }

    /// The dtypes that the indices may have.
    pub fn index_dtypes(&self) -> &'static [Dtype] {
        let taps: i64 = self.window.kernel[..self.lengths.len()].iter().product();
        match self.op.selects() {
            true if self.window.mode != ADAPTIVE && taps <= 255 => &[Dtype::I64, Dtype::U8],
            true => &[Dtype::I64],
            false => &[],
        }
    }

    /// Random values of `flavour`, laid out for a call to read.
    pub fn source(&self, sizes: &Sizes, flavour: Flavour, rng: &mut Rng) -> Stored {
        let values = flavour.values(self.dtype, sizes.count(), rng);
        Stored::blank(self.dtype, sizes, self.sources, rng).holding(&values)
    }

    pub fn input(&self, rng: &mut Rng) -> Stored {
        self.source(&self.input_sizes(), self.flavour, rng)
    }

    /// Indices as a forward pass saved them.
    pub fn saved(&self, dtype: Dtype, indices: &[Bits], rng: &mut Rng) -> Stored {
        let arrangement = if self.indices == Arrangement::Unsized { Arrangement::Dense } else { self.indices };
        Stored::blank(dtype, &self.output_sizes(), arrangement, rng).holding(indices)
    }
}

/// Prints a case if the test fails while it lives.
pub struct Context<'a>(pub &'a dyn Debug);

impl Drop for Context<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("in {:?}", self.0);
        }
    }
}

fn setting<T: std::str::FromStr<Err: Debug>>(name: &str, default: T) -> T {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// Checks `count` random cases, on a stack of the 128 KiB that the library promises to fit.
pub fn for_random_cases(count: usize, draw: impl Fn(&mut Rng) -> Case + Sync, check: impl Fn(&Case, &mut Rng) + Sync) {
    let (first, scale) = (setting("NDPOOL_TEST_SEED", 0u64), setting("NDPOOL_TEST_SCALE", 1.0));
    let verbose = env::var_os("NDPOOL_TEST_VERBOSE").is_some();
    let fails = |&seed: &u64| {
        let mut rng = Rng::with_seed(seed);
        let case = draw(&mut rng);
        let label = format!("NDPOOL_TEST_SEED={seed} NDPOOL_TEST_SCALE=0: {case:?}");
        if verbose {
            eprintln!("{label}");
        }
        catch_unwind(AssertUnwindSafe(|| check(&case, &mut rng))).inspect_err(|_| eprintln!("in {label}")).is_err()
    };
    // One fault must not hide the others, so a run goes on after a failure.
    let seeds = first..first + ((count as f64 * scale) as u64).max(1);
    let run = || seeds.filter(fails).take(MOST_FAILURES).collect::<Vec<_>>();
    let small_stack = thread::Builder::new().stack_size(128 << 10);
    let failed = thread::scope(|scope| small_stack.spawn_scoped(scope, run).unwrap().join().unwrap());
    assert!(failed.is_empty(), "the cases of these seeds failed: {failed:?}");
}
