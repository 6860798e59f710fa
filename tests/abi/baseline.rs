//! What has been released stays: each line of `baseline.txt` must still describe the library. Additions are free.

use std::collections::BTreeSet;
use std::{env, fs};

use crate::header::{declared, header};
use crate::tools::{c_compiler, in_project, launcher, read, run, soname, workshop};

const BASELINE: &str = "tests/abi/baseline.txt";

/// The name at the end of a declaration, before any brackets.
fn name_in(declaration: &str) -> &str {
    declaration.split(['[', ';']).next().unwrap().rsplit([' ', '*']).next().unwrap()
}

/// Parameters keep their names: swapping two of one type breaks callers too.
fn declarations(header: &str) -> impl Iterator<Item = String> {
    let is_constant = |line: &str| line.starts_with("#define NDPOOL_") && line.split(' ').count() > 2;
    let is_alias = |line: &str| line.starts_with("typedef") && line.ends_with(';');
    header.lines().filter(move |line| is_constant(line) || is_alias(line) || declared(line).is_some()).map(String::from)
}

/// The size of each structure and the place of each field, as the C compiler has them.
fn layouts(header: &str) -> String {
    let (mut program, mut structure) = (format!("{header}\n#include <stdio.h>\nint main(void) {{\n"), None);
    for line in header.lines().map(str::trim).filter(|line| !line.starts_with("//") && !line.is_empty()) {
        let (words, numbers) = match (structure, line.strip_prefix("typedef ").and_then(|rest| rest.strip_suffix(" {")))
        {
            (None, Some(name)) => {
                structure = Some(name);
                (format!("{name}: %zu bytes, aligned to %zu"), format!("sizeof({name}), _Alignof({name})"))
            }
            (Some(name), _) if !line.starts_with('}') => {
                (format!("{name} at %zu: {line}"), format!("offsetof({name}, {})", name_in(line)))
            }
            _ => {
                structure = None;
                continue;
            }
        };
        program += &format!("printf(\"{words}\\n\", {numbers});\n");
    }
    let workshop = workshop();
    let (source, binary) = (workshop.path().join("layouts.c"), workshop.path().join("layouts"));
    fs::write(&source, program + "}\n").unwrap();
    run(c_compiler().arg(&source).arg("-o").arg(&binary));
    run(&mut launcher(&binary))
}

fn facts(header: &str) -> BTreeSet<String> {
    declarations(header).chain(layouts(header).lines().map(String::from)).chain([soname()]).collect()
}

/// The lines of the baseline that `header` no longer bears out.
fn broken_by(header: &str) -> Vec<String> {
    let facts = facts(header);
    read(in_project(BASELINE)).lines().filter(|line| !facts.contains(*line)).map(String::from).collect()
}

#[test]
fn nothing_was_removed_or_changed() {
    if env::var_os("NDPOOL_WRITE_BASELINE").is_some() {
        fs::write(in_project(BASELINE), facts(&header()).into_iter().map(|fact| fact + "\n").collect::<String>())
            .unwrap();
    }
    let broken = broken_by(&header());
    assert!(broken.is_empty(), "programs that are already built rely on {broken:#?}");
}

#[test]
fn each_kind_of_break_is_caught_and_an_addition_is_not() {
    let edited = |old: &str, new: &str| {
        assert!(header().contains(old), "{old}");
        broken_by(&header().replacen(old, new, 1)).join("\n")
    };
    assert!(edited(" tensor_fill(", " tensor_set_all(").contains("tensor_fill("));
    assert!(edited("int64_t first, int64_t size", "int first, int64_t size").contains("tensor_narrow("));
    assert!(edited("int64_t first, int64_t size", "int64_t size, int64_t first").contains("tensor_narrow("));
    assert!(edited("NDPOOL_INT8 7", "NDPOOL_INT8 12").contains("NDPOOL_INT8"));
    assert!(edited("int32_t ndpool_dtype;", "int8_t ndpool_dtype;").contains("ndpool_dtype;"));
    assert!(edited("int64_t divisor;", "int64_t origin;\nint64_t divisor;").contains("at 160: int64_t divisor;"));
    assert!(edited("} ndpool_window;", "int64_t more;\n} ndpool_window;").contains("200 bytes"));
    assert_eq!(edited("#define NDPOOL_OK 0", "#define NDPOOL_OK 0\n#define NDPOOL_NEW 1\nint ndpool_new(void);"), "");
}
