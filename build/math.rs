//! Writes the repetitive exports of `src/ffi/math.rs`.

#[allow(dead_code, reason = "the library uses the rest of it")]
#[path = "../src/math/list.rs"]
pub mod list;

use list::{Arity, Function};

/// `parameter` declares what follows `x`, and `second` hands it on.
fn export(function: Function, suffix: &str, comment: &str, parameter: &str, second: &str) -> String {
    let name = format!("tensor_{}{suffix}", function.name());
    format!(
        "/// {comment}
#[unsafe(no_mangle)]
pub unsafe extern \"C\" fn {name}(
    state: *mut ndpool_state, out: *mut ndpool_tensor, x: *const ndpool_tensor, {parameter}
) -> ndpool_status {{
    elementwise(state, \"{name}\", Function::{function:?}, out, x, {second})
}}
"
    )
}

pub fn exports() -> String {
    let mut code = String::new();
    for &function in Function::ALL {
        let comment = function.comment();
        if function.arity() == Arity::Unary {
            code += &export(function, "", comment, "", "Argument::Nothing");
        } else {
            let comment = format!("{comment} `x` and `y` broadcast.");
            code += &export(function, "", &comment, "y: *const ndpool_tensor", "Argument::Tensor(y)");
        }
        if function.arity() == Arity::BinaryOrScalar {
            let comment = format!(
                "tensor_{} with `a` for every `y`. Unless `x` is float64, `a` is rounded to float32.",
                function.name()
            );
            code += &export(function, "_scalar", &comment, "a: f64", "Argument::Scalar(a)");
        }
    }
    code
}
