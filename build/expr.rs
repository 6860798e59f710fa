//! Writes the repetitive exports of `src/ffi/expr.rs`.

use crate::math::list::{Arity, Function};

/// `parameter` declares what follows `x`, and `body` builds the node from the `operands`.
fn export(name: &str, parameter: &str, operands: &str, body: &str) -> String {
    format!(
        "/// The expression for tensor_{name}.
#[unsafe(no_mangle)]
pub unsafe extern \"C\" fn ndpool_expr_{name}(
    state: *mut ndpool_state, x: *const ndpool_expr, {parameter}
) -> *mut ndpool_expr {{
    build(state, \"ndpool_expr_{name}\", [{operands}], &|_, [{operands}]| {body})
}}
"
    )
}

pub fn exports() -> String {
    let mut code = String::new();
    for &function in Function::ALL {
        let (name, variant) = (function.name(), format!("Function::{function:?}"));
        code += &match function.arity() {
            Arity::Unary => export(name, "", "x", &format!("Expr::unary({variant}, x)")),
            _ => export(name, "y: *const ndpool_expr", "x, y", &format!("Expr::binary({variant}, x, y)")),
        };
        if function.arity() == Arity::BinaryOrScalar {
            code += &export(&format!("{name}_scalar"), "a: f64", "x", &format!("Expr::with_scalar({variant}, x, a)"));
        }
    }
    code
}
