//! Writes the repetitive exports of `src/ffi/filter.rs`.

/// The name, the statistic and the comment.
const FILTERS: [(&str, &str, &str); 7] = [
    (
        "max",
        "Extreme(Extremum::Max)",
        "The largest value of the window around each element, for any real dtype. `out` gets the sizes of `x`, and has its\n\
         /// dtype. Without NDPOOL_SKIP_NAN, a NaN makes each window that holds it NaN. So it is for the next six.",
    ),
    ("min", "Extreme(Extremum::Min)", "The smallest value of each window."),
    ("sum", "Sum", "The sum of each window. That of integers saturates."),
    ("mean", "Mean", "The mean of each window. That of integers rounds halves to even, or as the flags say."),
    ("var", "Variance", "The variance of each window, for a floating type."),
    ("std", "Deviation", "The square root of tensor_var_filter."),
    ("median", "Median", "The median of each window. That of an even count is the mean of the middle two."),
];

pub fn exports() -> String {
    let export = |(name, statistic, comment): (&str, &str, &str)| {
        format!(
            "/// {comment}
#[unsafe(no_mangle)]
pub unsafe extern \"C\" fn tensor_{name}_filter(
    state: *mut ndpool_state, out: *mut ndpool_tensor, x: *const ndpool_tensor, filter: *const ndpool_filter
) -> ndpool_status {{
    apply(state, \"tensor_{name}_filter\", out, x, filter, Statistic::{statistic})
}}
"
        )
    };
    FILTERS.into_iter().map(export).collect()
}
