//! For unit tests: expressions that carry the result of the eager calls with them, and random ones.

use std::sync::Arc;

use fastrand::Rng;

use super::{Evaluator, Expr, PoolingKind, Schedule};
use crate::element::Dtype;
use crate::ffi::pool::{NDPOOL_CHANNELS_FIRST, NDPOOL_SAME_UPPER, ndpool_window};
pub(crate) use crate::ffi::test_calls::write;
use crate::ffi::test_calls::{self, checked_window, eager, pool};
use crate::math::{Arity, Function};
use crate::parallel::Execution;
use crate::reduce::Extremum;
use crate::reduce::axes::testing::{normalised, reduced};
use crate::reduce::axes::{AxisReduction, Normalisation};
use crate::tensor::Tensor;
use crate::tensor::testing::{execution, scattered};

pub fn leaf(tensor: &Arc<Tensor>) -> Arc<Expr> {
    Arc::new(Expr::of_tensor(tensor).unwrap())
}

pub fn computed(device: &dyn Evaluator, expr: &Arc<Expr>) -> Tensor {
    let out = Tensor::new(expr.dtype());
    write(device, &out, expr).unwrap();
    out
}

/// The leaf that an evaluation leaves on the device.
pub fn kept(device: &dyn Evaluator, execution: Execution, expr: &Arc<Expr>) -> Arc<Expr> {
    Arc::new(Schedule::of(expr).unwrap().evaluate(device, execution).unwrap())
}

pub fn lazy(function: Function, operands: &[&Arc<Expr>], numbers: &[f64]) -> Arc<Expr> {
    Arc::new(Expr::function(function, operands, numbers).unwrap())
}

pub const MAXIMUM: PoolingKind = PoolingKind::Extreme(Extremum::Max);
pub const MINIMUM: PoolingKind = PoolingKind::Extreme(Extremum::Min);

/// An expression, and what the same steps give as eager calls.
#[derive(Clone)]
pub struct Twin {
    pub lazy: Arc<Expr>,
    pub eager: Arc<Tensor>,
}

impl Twin {
    pub fn of(tensor: Arc<Tensor>) -> Twin {
        Twin { lazy: leaf(&tensor), eager: tensor }
    }

    fn step(&self, function: Function, y: Option<&Tensor>, scalar: Option<f64>, lazy: Expr) -> Twin {
        let out = Tensor::new(self.eager.dtype());
        eager(execution(), function, &out, &self.eager, y, scalar);
        Twin { lazy: Arc::new(lazy), eager: Arc::new(out) }
    }

    pub fn unary(&self, function: Function) -> Twin {
        self.step(function, None, None, Expr::function(function, &[&self.lazy], &[]).unwrap())
    }

    pub fn binary(&self, function: Function, y: &Twin) -> Twin {
        self.step(function, Some(&y.eager), None, Expr::function(function, &[&self.lazy, &y.lazy], &[]).unwrap())
    }

    pub fn with_scalar(&self, function: Function, y: f64) -> Twin {
        self.step(function, None, Some(y), Expr::function(function, &[&self.lazy], &[y]).unwrap())
    }

    /// `self` where the mask is not 0.
    pub fn or_else(&self, mask: &Twin, y: &Twin) -> Twin {
        let eager = test_calls::computed(execution(), Function::Where, [&*self.eager, &y.eager, &mask.eager], &[]);
        Twin { lazy: lazy(Function::Where, &[&self.lazy, &y.lazy, &mask.lazy], &[]), eager: Arc::new(eager) }
    }

    pub fn clamped(&self, bounds: [f64; 2]) -> Twin {
        let eager = test_calls::computed(execution(), Function::Clamp, [&*self.eager], &bounds);
        Twin { lazy: lazy(Function::Clamp, &[&self.lazy], &bounds), eager: Arc::new(eager) }
    }

    pub fn reduce(&self, reduction: AxisReduction) -> Twin {
        let eager = Arc::new(reduced(execution(), &reduction, &self.eager));
        Twin { lazy: Arc::new(Expr::reduce(reduction, &self.lazy).unwrap()), eager }
    }

    pub fn normalise(&self, normalisation: Normalisation, weights: &[Twin]) -> Twin {
        let all = || [self].into_iter().chain(weights);
        let eager = normalised(execution(), &normalisation, &all().map(|twin| &*twin.eager).collect::<Vec<_>>());
        let lazy = Expr::normalise(normalisation, &all().map(|twin| &twin.lazy).collect::<Vec<_>>()).unwrap();
        Twin { lazy: Arc::new(lazy), eager: Arc::new(eager) }
    }

    pub fn pool(&self, kind: PoolingKind, window: &ndpool_window) -> Twin {
        let out = Tensor::new(self.eager.dtype());
        pool(kind, &out, &self.eager, window);
        Twin { lazy: Arc::new(Expr::pool(kind, &self.lazy, &checked_window(window)).unwrap()), eager: Arc::new(out) }
    }
}

/// Channels first, with no pads and a stride of the kernel.
pub fn window(kernel: &[i64]) -> ndpool_window {
    ndpool_window {
        rank: kernel.len() as i32,
        layout: NDPOOL_CHANNELS_FIRST,
        kernel: [0, 1, 2].map(|axis| kernel.get(axis).copied().unwrap_or(0)),
        ..Default::default()
    }
}

/// Builds `steps` nodes, each on the one before and on any other. Leaves broadcast, and poolings keep the sizes.
pub fn random_graph(rng: &mut Rng, dtype: Dtype, steps: usize, functions: &[Function], pools: &[PoolingKind]) -> Twin {
    let rank = rng.usize(1..=4);
    let longest = [9000, 150, 30, 12][rank - 1];
    let sizes: Vec<_> = (0..rank).map(|_| rng.usize(1..=longest)).collect();
    let random_leaf = |rng: &mut Rng| {
        let (first, ones) = if rng.bool() { (0, 0) } else { (rng.usize(..rank), 100) };
        let sizes: Vec<_> = sizes[first..].iter().map(|&size| if rng.u8(..) < ones { 1 } else { size }).collect();
        Twin::of(scattered(rng, dtype, &sizes, true))
    };
    let mut nodes = vec![random_leaf(rng)];
    for _ in 0..steps {
        let (x, function) = (&nodes[nodes.len() - 1], functions[rng.usize(..functions.len())]);
        let axes = x.eager.sizes().len();
        let node = match (function.arity(), rng.u8(..10)) {
            (_, 0) if axes > 1 && !pools.is_empty() => {
                let kernel: Vec<_> = (1..axes).map(|_| rng.i64(1..=3)).collect();
                let window = ndpool_window { mode: NDPOOL_SAME_UPPER, stride: [1; 3], ..window(&kernel) };
                x.pool(pools[rng.usize(..pools.len())], &ndpool_window { layout: rng.bool().into(), ..window })
            }
            (Arity::Unary, _) => x.unary(function),
            (Arity::Bounded, _) => x.clamped([-1.0, 1.5]),
            (Arity::Masked, _) => {
                let mask =
                    Twin::of(scattered(rng, Dtype::Uint8, &sizes[rank - 1..], true)).with_scalar(Function::Gt, 1.0);
                x.or_else(if rng.bool() { &mask } else { &nodes[rng.usize(..nodes.len())] }, &random_leaf(rng))
            }
            (Arity::BinaryOrScalar, ..4) if dtype.is_integer() => x.with_scalar(function, rng.i16(-300..300).into()),
            (Arity::BinaryOrScalar, ..4) => x.with_scalar(function, rng.f64() * 4.0 - 1.0),
            (_, ..6) => x.binary(function, &random_leaf(rng)),
            (_, 6) => random_leaf(rng).unary(Function::Abs).binary(function, x),
            _ => nodes[rng.usize(..nodes.len())].binary(function, x),
        };
        nodes.push(node);
    }
    nodes.pop().unwrap()
}
