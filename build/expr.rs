//! Writes the repetitive exports of `src/ffi/expr.rs`.

pub fn exports() -> String {
    String::new()
}
