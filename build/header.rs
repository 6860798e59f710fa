//! Writes the C header from everything public in `src/ffi` and in the generated exports.

use std::path::{Path, PathBuf};

pub fn write(generated: &[PathBuf], header: &Path) {
    let config = cbindgen::Config::from_file("cbindgen.toml").expect("cbindgen.toml is valid");
    let builder = cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs");
    match generated.iter().fold(builder, |builder, source| builder.with_src(source)).generate() {
        Ok(bindings) => _ = bindings.write_to_file(header),
        // The compiler is about to report this, and with a line number.
        Err(error @ cbindgen::Error::ParseSyntaxError { .. }) => println!("cargo::warning=no header: {error}"),
        Err(error) => panic!("cannot generate the header: {error}"),
    }
}
