//! Writes the repetitive exports of `src/ffi/math.rs`.

#[allow(dead_code, reason = "the library uses the rest of it")]
#[path = "../src/math/list.rs"]
pub mod list;

use list::{Arity, Function};

/// One way to call a function. It has an eager export and a lazy one.
pub struct Form {
    pub function: Function,
    pub name: String,
    comment: String,
    /// Its tensors or expressions, in the order of the formula's operands.
    pub operands: &'static [&'static str],
    pub numbers: &'static [&'static str],
}

impl Form {
    /// Declares the operands, as pointers to a `handle`, and the numbers.
    pub fn parameters(&self, handle: &str) -> String {
        let (values, mask) = self.operands.split_at(self.operands.len().min(2));
        let operands = mask.iter().chain(values).map(|name| format!("{name}: *const {handle}, "));
        operands.chain(self.numbers.iter().map(|name| format!("{name}: f64, "))).collect()
    }

    /// Hands the function, the operands and the numbers on.
    pub fn arguments(&self) -> String {
        format!("Function::{:?}, [{}], &[{}]", self.function, self.operands.join(", "), self.numbers.join(", "))
    }
}

pub fn forms() -> Vec<Form> {
    let mut forms = Vec::new();
    for &function in Function::ALL {
        let (operands, numbers, remark): (&[_], &[_], _) = match function.arity() {
            Arity::Unary => (&["x"], &[], ""),
            Arity::Binary | Arity::BinaryOrScalar => (&["x", "y"], &[], " `x` and `y` broadcast."),
            Arity::Masked => {
                (&["x", "y", "mask"], &[], " All three broadcast. `mask` is uint8 or has the dtype of `x`.")
            }
            Arity::Bounded => {
                (&["x"], &["low", "high"], " For an integer `x` the bounds move inwards to whole numbers.")
            }
        };
        let integers = match function {
            Function::Abs | Function::Neg | Function::Add | Function::Sub | Function::Mul => " Integers saturate.",
            Function::Clamp => "",
            _ if function.takes_integers() => " It takes integers too.",
            _ => "",
        };
        let (name, comment) = (function.name(), format!("{}{remark}{integers}", function.comment()));
        forms.push(Form { function, name: name.to_owned(), comment, operands, numbers });
        if function.arity() == Arity::BinaryOrScalar {
            let rule = match function.takes_integers() {
                true if function.is_comparison() => "For a floating `x` other than float64, `a` is rounded to float32.",
                true => "For an integer `x`, `a` must be whole. For any other but float64, it is rounded to float32.",
                false => "Unless `x` is float64, `a` is rounded to float32.",
            };
            let comment = format!("tensor_{name} with `a` for every `y`. {rule}");
            forms.push(Form { function, name: format!("{name}_scalar"), comment, operands: &["x"], numbers: &["a"] });
        }
    }
    forms
}

pub fn exports() -> String {
    let export = |form: &Form| {
        let (name, comment, parameters) = (&form.name, &form.comment, form.parameters("ndpool_tensor"));
        format!(
            "/// {comment}
#[unsafe(no_mangle)]
pub unsafe extern \"C\" fn tensor_{name}(state: *mut ndpool_state, out: *mut ndpool_tensor, {parameters}) -> ndpool_status {{
    elementwise(state, \"tensor_{name}\", out, {})
}}
",
            form.arguments()
        )
    };
    forms().iter().map(export).collect()
}
