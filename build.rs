//! Writes the repetitive exports and the C header into `OUT_DIR`, and sets how the shared library links.

#[path = "build/expr.rs"]
mod expr;
#[path = "build/filter.rs"]
mod filter;
#[path = "build/flat.rs"]
mod flat;
#[path = "build/header.rs"]
mod header;
#[path = "build/math.rs"]
mod math;
#[path = "build/reduce.rs"]
mod reduce;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// The number in the SONAME and the install name. It goes up only when a release breaks the C interface.
const ABI_VERSION: u32 = 0;

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let generated = [
        ("flat.rs", flat::exports()),
        ("math.rs", math::exports()),
        ("reduce.rs", reduce::exports()),
        ("filter.rs", filter::exports()),
        ("expr.rs", expr::exports()),
    ];
    let sources = generated.map(|(name, code)| {
        fs::write(out.join(name), code).expect("OUT_DIR is writable");
        out.join(name)
    });
    header::write(&sources, &out.join("ndpool.h"));
    println!("cargo::rerun-if-changed=src/ffi");
    println!("cargo::rerun-if-changed=cbindgen.toml");
    // The tests compile C for the same target.
    println!("cargo::rustc-env=NDPOOL_TARGET={}", env::var("TARGET").expect("cargo sets TARGET"));

    if let Some(options) = shared_library_options() {
        println!("cargo::rustc-link-arg-cdylib=-Wl,{options}");
    }
}

/// For the linker. A DLL needs none: its name has no version, and it always calls its own functions.
fn shared_library_options() -> Option<String> {
    if env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        // A program finds the library by its own run path, so the installed prefix may be moved.
        Some(format!("-install_name,@rpath/libndpool.{ABI_VERSION}.dylib"))
    } else if env::var_os("CARGO_CFG_UNIX").is_some() {
        // Our own calls must not bind to a host's function of the same unprefixed name, and helpers outlive dlclose.
        let packing = if loads_packed_relocations() { ",-z,pack-relative-relocs" } else { "" };
        Some(format!("-soname,libndpool.so.{ABI_VERSION},-Bsymbolic-functions,-z,nodelete{packing}"))
    } else {
        None
    }
}

/// Packed relocations save 2% of the library. glibc reads them from 2.36 on, which is known only of this machine's own.
fn loads_packed_relocations() -> bool {
    let answer =
        Command::new("getconf").arg("GNU_LIBC_VERSION").output().map(|output| output.stdout).unwrap_or_default();
    let minor = String::from_utf8_lossy(&answer).trim().strip_prefix("glibc 2.").and_then(|minor| minor.parse().ok());
    env::var_os("HOST") == env::var_os("TARGET") && minor >= Some(36_u32)
}
