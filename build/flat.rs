//! Writes the repetitive exports of `src/ffi/flat.rs`.

pub fn exports() -> String {
    String::new()
}
