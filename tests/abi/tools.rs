//! Running the C compiler and other programs against the library that Cargo built for these tests.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

pub const TARGET: &str = env!("NDPOOL_TARGET");

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

/// The files in `directory`, and in those below it, that end in `.extension`.
pub fn files(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let below = |path: PathBuf| if path.is_dir() { files(&path, extension) } else { vec![path] };
    paths.into_iter().flat_map(below).filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

pub fn shared_library() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libndpool.so")
}

pub fn soname() -> String {
    let dynamic_section = run(Command::new("readelf").arg("-d").arg(shared_library()));
    let soname = dynamic_section.split(['[', ']']).find(|name| name.starts_with("libndpool.so."));
    soname.expect("the library has a versioned SONAME").into()
}

/// A directory to build in, which has the library under the names that the linker and the loader look for.
pub fn workshop() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    for name in ["libndpool.so", &soname()] {
        std::os::unix::fs::symlink(shared_library(), directory.path().join(name)).unwrap();
    }
    directory
}

/// The C compiler, with the header on its path and warnings as errors.
pub fn c_compiler() -> Command {
    let mut build = cc::Build::new();
    build.cargo_metadata(false).host(TARGET).target(TARGET).opt_level(1).debug(true);
    let mut command = build.include(in_project("include")).warnings(true).get_compiler().to_command();
    command.arg("-Werror");
    command
}

/// Runs `program` from a [`workshop`], by way of the command in `C_TEST_RUNNER`, if any: valgrind, or an emulator.
pub fn launcher(program: &Path) -> Command {
    let mut command = Command::new("env");
    command.args(env::var("C_TEST_RUNNER").unwrap_or_default().split_whitespace()).arg(program);
    command.env("LD_LIBRARY_PATH", program.parent().unwrap());
    command
}

/// What the command printed: `Ok` if it succeeded.
pub fn output(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(text) } else { Err(format!("{command:?}\n{}\n{text}", output.status)) }
}

/// What the command printed. It must succeed.
pub fn run(command: &mut Command) -> String {
    output(command).unwrap_or_else(|failure| panic!("{failure}"))
}
