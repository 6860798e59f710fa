//! For unit tests: expressions that carry the result of the eager calls with them, and random ones.

use std::sync::Arc;

use fastrand::Rng;

use super::{Evaluator, Expr, PoolingKind};
use crate::element::Dtype;
use crate::ffi::pool::{NDPOOL_CHANNELS_FIRST, NDPOOL_SAME_UPPER, ndpool_window};
pub(crate) use crate::ffi::test_calls::write;
use crate::ffi::test_calls::{checked_window, eager, pool};
use crate::math::{Arity, Function};
use crate::tensor::Tensor;
use crate::tensor::testing::{execution, scattered};

pub fn leaf(tensor: &Arc<Tensor>) -> Arc<Expr> {
    Arc::new(Expr::of_tensor(tensor).unwrap())
}

pub fn computed(device: &dyn Evaluator, expr: &Expr) -> Tensor {
    let out = Tensor::new(expr.dtype());
    write(device, &out, expr).unwrap();
    out
}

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
        self.step(function, None, None, Expr::unary(function, &self.lazy).unwrap())
    }

    pub fn binary(&self, function: Function, y: &Twin) -> Twin {
        self.step(function, Some(&y.eager), None, Expr::binary(function, &self.lazy, &y.lazy).unwrap())
    }

    pub fn with_scalar(&self, function: Function, y: f64) -> Twin {
        self.step(function, None, Some(y), Expr::with_scalar(function, &self.lazy, y).unwrap())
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
            (Arity::BinaryOrScalar, ..4) => x.with_scalar(function, rng.f64() * 4.0 - 1.0),
            (_, ..6) => x.binary(function, &random_leaf(rng)),
            (_, 6) => random_leaf(rng).unary(Function::Abs).binary(function, x),
            _ => nodes[rng.usize(..nodes.len())].binary(function, x),
        };
        nodes.push(node);
    }
    nodes.pop().unwrap()
}
