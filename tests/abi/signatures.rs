//! ctest2 holds the header against the Rust source: signatures, constants, and the layout of structures.
//!
//! It reads only `extern` blocks in the syntax of 2015, so the exports are first restated as one.

use std::fs;
use std::process::Command;

use quote::quote;
use syn::{Item, Visibility};

use crate::exports;
use crate::tools::{TARGET, c_compiler, in_project, launcher, output, workshop};

fn restated() -> String {
    let sources = exports::sources();
    let is_public = |visibility: &Visibility| matches!(visibility, Visibility::Public(_));
    let definitions = exports::items(&sources).filter_map(|item| match item {
        Item::Const(syn::ItemConst { vis, ident, ty, expr, .. }) if is_public(&vis) => {
            Some(quote!(pub const #ident: #ty = #expr;))
        }
        Item::Type(syn::ItemType { vis, ident, ty, .. }) if is_public(&vis) && !is_handle(&ident.to_string()) => {
            Some(quote!(pub type #ident = #ty;))
        }
        Item::Struct(syn::ItemStruct { vis, ident, fields, .. })
            if is_public(&vis) && !is_handle(&ident.to_string()) =>
        {
            let fields = fields.iter().map(|syn::Field { ident, ty, .. }| quote!(pub #ident: #ty));
            Some(quote!(#[repr(C)] pub struct #ident { #(#fields),* }))
        }
        _ => None,
    });
    let functions = exports::functions(&sources).into_iter().map(|function| {
        let syn::Signature { ident, inputs, output, .. } = function.sig;
        quote!(pub fn #ident(#inputs) #output;)
    });
    let handles = HANDLES.map(|name| quote::format_ident!("{name}"));
    quote!(use std::os::raw::*; #(pub enum #handles {})* #(#definitions)* extern "C" { #(#functions)* }).to_string()
}

/// The types that C sees only through pointers.
const HANDLES: [&str; 5] =
    ["ndpool_state", "ndpool_storage", "ndpool_tensor", "ndpool_expr", "DLManagedTensorVersioned"];

fn is_handle(name: &str) -> bool {
    HANDLES.contains(&name)
}

/// Generates ctest2's program for `declarations`, builds both of its halves and runs it.
fn check(declarations: &str) -> Result<String, String> {
    let workshop = workshop();
    let path = |name: &str| workshop.path().join(name);
    fs::write(path("declarations.rs"), declarations).unwrap();
    ctest2::TestGenerator::new()
        .header("ndpool.h")
        .target(TARGET)
        .out_dir(workshop.path())
        .type_name(|name, _, _| match name {
            "f32" => "float".into(),
            "f64" => "double".into(),
            "DLManagedTensorVersioned" => format!("struct {name}"),
            _ => name.into(),
        })
        .skip_signededness(|name| name == "ndpool_deleter")
        .skip_roundtrip(|_| true) // Nothing crosses by value but numbers and pointers.
        .generate_files(path("declarations.rs"), "checks.rs");

    output(c_compiler().arg("-c").arg(path("checks.c")).arg("-o").arg(path("checks.o")))?;
    fs::write(path("main.rs"), r#"include!("declarations.rs"); include!("checks.rs");"#).unwrap();
    let mut rustc = Command::new("rustc");
    rustc
        .current_dir(in_project("."))
        .args(["--target", TARGET, "-Awarnings", "-o"])
        .args([path("checks"), path("main.rs")]);
    rustc.arg(format!("-Clinker={}", c_compiler().get_program().display()));
    rustc.arg(format!("-Clink-arg={}", path("checks.o").display()));
    output(rustc.arg("-Clink-arg=-lndpool").arg("-L").arg(workshop.path()))?;
    output(&mut launcher(&path("checks")))
}

/// The declarations with one piece of text changed.
fn altered(old: &str, new: &str) -> String {
    let declarations = restated();
    assert!(declarations.contains(old));
    declarations.replacen(old, new, 1)
}

#[test]
fn the_header_agrees_with_the_source() {
    let report = check(&restated()).unwrap_or_else(|failure| panic!("{failure}"));
    let passed = report.split("PASSED ").nth(1).and_then(|rest| rest.split(' ').next()?.parse::<usize>().ok());
    assert!(passed > Some(exports::functions(&exports::sources()).len()), "{report}");
}

#[test]
fn an_altered_signature_is_caught() {
    let failure = check(&altered("first : i64 , size : i64", "first : i32 , size : i64")).unwrap_err();
    assert!(failure.contains("tensor_narrow") && failure.contains("incompatible"), "{failure}");
}

#[test]
fn an_altered_constant_is_caught() {
    let failure = check(&altered("NDPOOL_INT8 : ndpool_dtype = 7", "NDPOOL_INT8 : ndpool_dtype = 8")).unwrap_err();
    assert!(failure.contains("bad NDPOOL_INT8"), "{failure}");
}
