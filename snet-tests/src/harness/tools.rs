//! Finds the compilers.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;

use super::Job;

/// `$SNETC`, or else the workspace's compiler, built in the profile of the caller.
static SNETC: LazyLock<PathBuf> = LazyLock::new(|| match env::var_os("SNETC") {
    Some(path) => std::fs::canonicalize(path).expect("SNETC names a file"),
    None => build_snetc(),
});

fn build_snetc() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(crate::path("..")).stderr(Stdio::inherit());
    cargo.args(["build", "--quiet", "--package=snetc", "--message-format=json-render-diagnostics"]);
    let output = cargo.args((!cfg!(debug_assertions)).then_some("--release")).output();
    let output = output.expect("cargo starts");
    assert!(output.status.success(), "snetc does not build");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let executable = |message: serde_json::Value| message["executable"].as_str().map(PathBuf::from);
    messages.flatten().find_map(executable).expect("cargo names the binary that it built")
}

pub fn snetc_path() -> &'static Path {
    &SNETC
}

pub fn snetc() -> Job {
    Job::new(snetc_path())
}

/// For the tests' own C code, which is held to more warnings than users' boxes are.
pub fn c_compiler() -> Command {
    let mut cc = snet_syntax::environment::c_compiler().expect("$CC can be read");
    cc.args(["-O2", "-Wall", "-Wextra"]);
    cc
}

/// Runs a tool that has no reason to fail.
pub fn succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
}

pub fn scratch() -> TempDir {
    tempfile::tempdir().expect("a temporary folder can be made")
}
