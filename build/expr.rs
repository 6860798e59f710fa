//! Writes the repetitive exports of `src/ffi/expr.rs`.

use crate::math::{Form, forms};

pub fn exports() -> String {
    let export = |form: &Form| {
        let (name, parameters, arguments) = (&form.name, form.parameters("ndpool_expr"), form.arguments());
        format!(
            "/// The expression for tensor_{name}.
#[unsafe(no_mangle)]
pub unsafe extern \"C\" fn ndpool_expr_{name}(state: *mut ndpool_state, {parameters}) -> *mut ndpool_expr {{
    elementwise(state, \"ndpool_expr_{name}\", {arguments})
}}
"
        )
    };
    forms().iter().map(export).collect()
}
