//! Builds each program in `c_tests/`, and runs it under each instruction set. `C_TEST=name` picks one program,
//! and `NDPOOL_ISA` one set.

use std::env;
use std::path::Path;

use crate::tools::{c_compiler, files, in_project, launcher, output, read, workshop};
use crate::{exports, isa};

fn build_and_run(source: &Path, directory: &Path) -> Result<(), String> {
    let program = directory.join(source.file_stem().unwrap());
    let mut compiler = c_compiler();
    compiler.args(["-std=c11", "-pthread", "-o"]).args([&program, source]).arg("-L").arg(directory);
    output(compiler.args(["-lndpool", "-lm", "-ldl"]))?;
    let mut sets = isa::present_and_missing()
        .0
        .into_iter()
        .filter(|&isa| env::var_os("NDPOOL_ISA").is_none() || isa == isa::in_use());
    sets.try_for_each(|isa| output(launcher(&program).env("NDPOOL_ISA", isa)).map(drop))
}

#[test]
fn each_program_passes() {
    let mut sources = files(&in_project("c_tests"), "c");
    if let Some(name) = env::var_os("C_TEST") {
        sources.retain(|source| source.file_stem() == Some(&name));
    }
    assert!(!sources.is_empty(), "there is no such C test");
    let workshop = workshop();
    let failures: Vec<_> = sources.iter().filter_map(|source| build_and_run(source, workshop.path()).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn they_call_each_function_on_states_storages_and_tensors() {
    let tests: String = files(&in_project("c_tests"), "c").iter().map(read).collect();
    let topics = ["state", "storage", "tensor_", "dlpack"];
    let mut sources = exports::sources();
    sources.retain(|path| topics.iter().any(|topic| path.file_name().unwrap().to_string_lossy().starts_with(topic)));
    let names: Vec<_> = exports::functions(&sources).iter().map(|function| function.sig.ident.to_string()).collect();
    let tests = tests + &read(in_project("c_tests/check.h"));
    let uncalled: Vec<_> = names.iter().filter(|name| !tests.contains(&format!("{name}("))).collect();
    assert!(names.len() > 100 && uncalled.is_empty(), "no C test calls {uncalled:?}");
}
