//! Expressions that carry the result of the eager calls with them, and random ones.

use std::sync::Arc;

use fastrand::Rng;
use ndpool::element::Dtype;
use ndpool::expr::{Expr, Reduction};
use ndpool::math::{self, Arity, Function, Second};
use ndpool::pool::{Extremum, IndexOrder, Mode, Window, general};
use ndpool::tensor::Tensor;

use crate::tensors::{execution, leaf, scattered};

#[derive(Clone)]
pub struct Twin {
    pub lazy: Arc<Expr>,
    pub eager: Arc<Tensor>,
}

impl Twin {
    pub fn of(tensor: Arc<Tensor>) -> Twin {
        Twin { lazy: leaf(&tensor), eager: tensor }
    }

    fn step(&self, function: Function, second: Second, lazy: Expr) -> Twin {
        let out = Tensor::new(self.eager.dtype());
        // SAFETY: the output is new.
        unsafe { math::apply(execution(), function, &out, &self.eager, second).unwrap() };
        Twin { lazy: Arc::new(lazy), eager: Arc::new(out) }
    }

    pub fn unary(&self, function: Function) -> Twin {
        self.step(function, Second::Nothing, Expr::unary(function, &self.lazy).unwrap())
    }

    pub fn binary(&self, function: Function, y: &Twin) -> Twin {
        self.step(function, Second::Tensor(&y.eager), Expr::binary(function, &self.lazy, &y.lazy).unwrap())
    }

    pub fn with_scalar(&self, function: Function, y: f64) -> Twin {
        self.step(function, Second::Scalar(y), Expr::with_scalar(function, &self.lazy, y).unwrap())
    }

    pub fn pool(&self, reduction: Reduction, window: &Window) -> Twin {
        let out = Tensor::new(self.eager.dtype());
        let extremum = (reduction == Reduction::Maximum).then_some(Extremum::Max);
        // SAFETY: the output is new.
        unsafe { general::values(execution(), extremum, &out, &self.eager, window).unwrap() };
        Twin { lazy: Arc::new(Expr::pool(reduction, &self.lazy, window).unwrap()), eager: Arc::new(out) }
    }
}

/// Channels first, with no pads and a stride of the kernel.
pub fn window(kernel: &[i64]) -> Window {
    Window {
        rank: kernel.len(),
        channels_first: true,
        mode: Mode::Floor,
        count_padding: false,
        index_order: IndexOrder::default(),
        kernel: [0, 1, 2].map(|axis| kernel.get(axis).copied().unwrap_or(0)),
        stride: [0; 3],
        dilation: [0; 3],
        pad_begin: [0; 3],
        pad_end: [0; 3],
        output: [0; 3],
        divisor: 0,
    }
}

/// Builds `steps` nodes, each on the one before and on any other. Leaves broadcast, and poolings keep the sizes.
pub fn random_graph(rng: &mut Rng, dtype: Dtype, steps: usize, functions: &[Function], pools: &[Reduction]) -> Twin {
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
                let window = Window { mode: Mode::SameUpper, stride: [1; 3], ..window(&kernel) };
                x.pool(pools[rng.usize(..pools.len())], &Window { channels_first: rng.bool(), ..window })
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
