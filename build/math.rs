//! Writes the repetitive exports of `src/ffi/math.rs`.

pub fn exports() -> String {
    String::new()
}
