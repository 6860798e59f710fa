//! The exports as their Rust source declares them, read without cbindgen.

use std::path::{Path, PathBuf};

use syn::{Item, ItemFn};

use crate::tools::{files, in_project, read};

/// The files written by hand, and those that the build script wrote.
pub fn sources() -> Vec<PathBuf> {
    [files(&in_project("src/ffi"), "rs"), files(Path::new(env!("OUT_DIR")), "rs")].concat()
}

pub fn items(sources: &[PathBuf]) -> impl Iterator<Item = Item> {
    sources.iter().flat_map(|path| syn::parse_file(&read(path)).unwrap().items)
}

pub fn functions(sources: &[PathBuf]) -> Vec<ItemFn> {
    let exported = |item| match item {
        Item::Fn(function) if function.sig.abi.is_some() && matches!(function.vis, syn::Visibility::Public(_)) => {
            Some(function)
        }
        _ => None,
    };
    items(sources).filter_map(exported).collect()
}
