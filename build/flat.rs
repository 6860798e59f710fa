//! Writes the repetitive exports of `src/ffi/flat.rs`.

const TYPES: [(&str, &str); 4] =
    [("float32", "Float32"), ("float64", "Float64"), ("complex32", "Complex32"), ("complex64", "Complex64")];

const SPATIAL: &str =
    "batches input_cols input_rows channels kernel_cols kernel_rows output_cols output_rows row_stride col_stride";
const CUBOID: &str = "batches input_cols input_rows input_dpts channels kernel_cols kernel_rows kernel_dpts \
                      output_cols output_rows output_dpts";

/// What a function does: its variant of `Operation`, its handles, and the start of its comment.
struct Kind(&'static str, &'static str, &'static str);

const MAX: Kind = Kind("Max", "input output", "Max pooling");
const AVERAGE: Kind = Kind("Average", "input output", "Average pooling, with padding left out of the count,");
const ARGMAX: Kind =
    Kind("Argmax", "input output argmax", "Max pooling, with each winner's offset in the whole input as int64,");
const MAX_BACKWARD: Kind = Kind("MaxBackward", "input grad_output grad_input", "The gradient of max pooling");
const AVERAGE_BACKWARD: Kind = Kind("AverageBackward", "grad_input grad_output", "The gradient of average pooling");

/// The ints are in Owl's order, irregular as it is.
const FUNCTIONS: [(&str, Kind, &str, &str); 9] = [
    ("maxpool_spatial", MAX, SPATIAL, "padding row_in_stride col_in_stride"),
    ("avgpool_spatial", AVERAGE, SPATIAL, "padding row_in_stride col_in_stride"),
    ("maxpool_argmax_spatial", ARGMAX, SPATIAL, "pad_rows pad_cols"),
    ("maxpool_spatial_backward", MAX_BACKWARD, SPATIAL, "pad_rows pad_cols"),
    ("avgpool_spatial_backward", AVERAGE_BACKWARD, SPATIAL, "pad_rows pad_cols"),
    ("maxpool_cuboid", MAX, CUBOID, "dpt_stride row_stride col_stride padding"),
    ("avgpool_cuboid", AVERAGE, CUBOID, "dpt_stride row_stride col_stride padding"),
    ("maxpool_cuboid_backward", MAX_BACKWARD, CUBOID, "col_stride row_stride dpt_stride padding"),
    ("avgpool_cuboid_backward", AVERAGE_BACKWARD, CUBOID, "col_stride row_stride dpt_stride padding"),
];

pub fn exports() -> String {
    TYPES.iter().flat_map(|&dtype| FUNCTIONS.iter().map(move |function| export(dtype, function))).collect()
}

fn export(
    (prefix, dtype): (&str, &str),
    (name, Kind(operation, handles, what), sizes, rest): &(&str, Kind, &str, &str),
) -> String {
    let each = |names: &str, text: &dyn Fn(&str) -> String| names.split_whitespace().map(text).collect::<String>();
    let axis_names = if *sizes == CUBOID { "col row dpt" } else { "col row" };
    let shape = each(axis_names, &|axis| format!("{axis}s, "));
    let handle_parameters = each(handles, &|handle| {
        let is_read = handle == "input" || handle == "grad_output";
        format!("{handle}: *{} ndpool_tensor, ", if is_read { "const" } else { "mut" })
    });
    let int_parameters = each(&format!("{sizes} {rest}"), &|int| format!("{int}: c_int, "));
    let fields = each(handles, &|handle| format!("{handle}: required({handle}, \"{handle}\")?, "));
    let axes = each(axis_names, &|axis| {
        let dilation = if rest.contains("in_stride") { format!("{axis}_in_stride") } else { "1".into() };
        let padding = if rest.contains("pad_rows") { format!("Front(pad_{axis}s)") } else { "Mode(padding)".into() };
        format!(
            "FlatAxis {{ input: input_{axis}s, kernel: kernel_{axis}s, output: output_{axis}s, \
             stride: {axis}_stride, dilation: {dilation}, padding: FlatPadding::{padding} }}, "
        )
    });
    format!(
        r#"
/// {what} over {prefix} arrays [batches, {shape}channels].
///
/// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn {prefix}_{name}({handle_parameters}{int_parameters}) -> ndpool_status {{
    boundary(null_mut(), "{prefix}_{name}", |settings| {{
        let window = FlatWindow {{ batches, channels, axes: &[{axes}] }};
        flat::run(settings.execution(), Dtype::{dtype}, Operation::{operation} {{ {fields} }}, &window)
    }})
}}
"#
    )
}
