//! Writes the repetitive exports of `src/ffi/reduce.rs`.

/// The name, the statistic, the parameters after the flags, and the comment.
const STATISTICS: [(&str, &str, &str, &str); 8] = [
    (
        "sum",
        "Sum",
        "",
        "The sum along `naxes` `axes`, or along all if `naxes` is 0. A negative axis counts from the end. A sum of integers\n\
         /// is int64, and saturates. A result with no axis left has the sizes [1].\n///\n\
         /// This and the next seven take the flags NDPOOL_SKIP_NAN and NDPOOL_KEEP_AXES.",
    ),
    ("mean", "Mean", "", "The mean. That of integers rounds halves to even, unless there is NDPOOL_ROUND_HALF_AWAY."),
    (
        "max",
        "Extreme(Extremum::Max)",
        "",
        "The largest value. NaN wins, and the first of equals. No axis may be empty.",
    ),
    (
        "min",
        "Extreme(Extremum::Min)",
        "",
        "The smallest value. NaN wins, and the first of equals. No axis may be empty.",
    ),
    (
        "var",
        "Variance",
        "",
        "The mean squared deviation from the mean, of a floating type. It takes NDPOOL_UNBIASED too.",
    ),
    ("std", "Deviation", "", "The square root of tensor_var."),
    ("logsumexp", "LogSumExp", "", "`log(sum(exp(x)))` of a floating type, without overflow on the way."),
    (
        "norm",
        "Norm(p)",
        "p: f64",
        "`sum(abs(x)^p)^(1/p)` of a floating type, without overflow on the way. `p` is above 0, or infinity.",
    ),
];

pub fn exports() -> String {
    let export = |(name, statistic, more, comment): (&str, &str, &str, &str)| {
        let parameters = format!("naxes: c_int, axes: *const c_int, flags: u32, {more}");
        format!(
            "/// {comment}
#[unsafe(no_mangle)]
pub unsafe extern \"C\" fn tensor_{name}(
    state: *mut ndpool_state, out: *mut ndpool_tensor, x: *const ndpool_tensor, {parameters}
) -> ndpool_status {{
    reduce(state, \"tensor_{name}\", out, x, Statistic::{statistic}, Axes::List(naxes, axes), flags)
}}

/// The expression for tensor_{name}.
#[unsafe(no_mangle)]
pub unsafe extern \"C\" fn ndpool_expr_{name}(state: *mut ndpool_state, x: *const ndpool_expr, {parameters}) -> *mut ndpool_expr {{
    reduce_lazily(state, \"ndpool_expr_{name}\", x, Statistic::{statistic}, Axes::List(naxes, axes), flags)
}}
"
        )
    };
    STATISTICS.into_iter().map(export).collect()
}
