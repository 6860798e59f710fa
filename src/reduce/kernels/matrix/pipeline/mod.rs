//! Normalises many rows in one loop. It finds the centre of one row, sums over the one before, and writes the results of
//! the one before that. So loads, arithmetic and stores are busy together, as they are not in a pass for each.

mod row;
mod stages;

use super::Matrix;
use crate::element::Dtype;
use crate::simd::{self, Float, Isa, Simd, Vector};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pipeline {
    Softmax,
    LogSoftmax,
    Layer,
    RootMeanSquare,
}

impl Pipeline {
    pub const fn is_norm(self) -> bool {
        matches!(self, Pipeline::Layer | Pipeline::RootMeanSquare)
    }

    /// Shorter rows gain more from arithmetic on vectors of their sums.
    fn suits(self, terms: usize, lanes: usize, size: usize) -> bool {
        match self {
            Pipeline::Softmax | Pipeline::RootMeanSquare => terms > lanes,
            Pipeline::Layer => terms >= 6 * lanes,
            Pipeline::LogSoftmax => terms >= 768 / size,
        }
    }
}

struct Call<'a> {
    to: &'a Matrix,
    from: &'a Matrix,
    weights: [*const u8; 2],
    epsilon: f64,
    left: *mut u64,
}

#[derive(Clone, Copy)]
pub struct PipelineKernel(unsafe fn(&Call));

impl PipelineKernel {
    /// If there is one for rows of so many `terms`. Their number does not count, so equal rows get equal bits. The `lanes`
    /// are float32 or float64.
    pub fn of(pipeline: Pipeline, terms: usize, lanes: Dtype, isa: Isa) -> Option<PipelineKernel> {
        struct Choice(Pipeline, usize, Dtype);

        impl simd::Kernel for Choice {
            type Output = Option<PipelineKernel>;

            fn run<S: Simd>(self, _: S) -> Option<PipelineKernel> {
                let Choice(pipeline, terms, lanes) = self;
                macro_rules! kernels {
                    ($($kind:ident),+) => {
                        match (pipeline, lanes) {$(
                            (Pipeline::$kind, Dtype::Float32) => kernel::<S, f32, { Pipeline::$kind as u8 }>(pipeline, terms),
                            (Pipeline::$kind, _) => kernel::<S, f64, { Pipeline::$kind as u8 }>(pipeline, terms),
                        )+}
                    };
                }
                kernels!(Softmax, LogSoftmax, Layer, RootMeanSquare)
            }
        }

        isa.select(Choice(pipeline, terms, lanes))
    }

    /// A norm writes nothing for a row whose moments cancel, overflow or vanish, and sets its bit in `left`.
    ///
    /// # Safety
    /// The matrices are valid rows in the kernel's lanes, of the length that it was chosen for. They are the same or
    /// apart. The weight and the bias of a norm have a lane for each term, and `left` a bit for each row.
    #[inline]
    pub unsafe fn call(self, to: &Matrix, from: &Matrix, weights: [*const u8; 2], epsilon: f64, left: &mut [u64]) {
        // SAFETY: the contracts are the same, and an `Isa` names only a set that the processor has.
        unsafe { self.0(&Call { to, from, weights, epsilon, left: left.as_mut_ptr() }) }
    }
}

fn kernel<S: Simd, T: Float, const KIND: u8>(pipeline: Pipeline, terms: usize) -> Option<PipelineKernel> {
    if const { !S::INTERLEAVES } || !pipeline.suits(terms, Vector::<S, T>::LANES, T::BYTES) {
        return None;
    }
    // SAFETY: it is called only as `PipelineKernel::call` allows.
    Some(PipelineKernel(|call| unsafe { S::assume().enter(inlined!(|| stages::run::<S, T, KIND>(S::assume(), call))) }))
}
