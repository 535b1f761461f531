//! Ways to build a project that several modules of the suite share.

use std::path::{Path, PathBuf};

use snet_tests::harness::{Job, Program, Project, Target, c_compiler, snetc, succeed};
use snet_tests::{path, read};

pub const TARGETS: [Target; 2] = [Target::Native, Target::MicroGrid];

/// The settings of `$CC` and `$CXX` for gcc and for clang.
pub const COMPILERS: [[&str; 2]; 2] = [["CC=gcc", "CXX=g++"], ["CC=clang", "CXX=clang++"]];

/// The `boxes.snet` of a folder as one line, so that a network can follow it on line 2.
pub fn declarations(folder: &str) -> String {
    read(&path(folder).join("boxes.snet")).replace('\n', " ")
}

/// Runs a test on each target and at each level, on one worker or core and on four.
pub fn everywhere(project: &Project, mut test: impl FnMut(Job)) {
    for program in TARGETS.into_iter().flat_map(|target| project.build_levels(target)) {
        [1, 4].into_iter().for_each(|width| test(program.on(width)));
    }
}

/// Builds for x86-64, with these settings in the environment of `snetc`.
pub fn build_with(project: &Project, variables: &[&str]) -> Program {
    project.build_with(snetc().under(Job::new("env").args(variables)), Target::Native, &[])
}

/// Compiles boxes without `snetc`, which must give no warning. Returns the object, in `folder`.
pub fn compile_separately(source: &str, folder: &Path) -> PathBuf {
    let flags = snetc().args(["config", "--cflags"]).run("").succeeded().stdout;
    let object = folder.join("boxes.o");
    let mut cc = c_compiler();
    cc.args(flags.split_whitespace()).args(["-Werror", "-c"]);
    succeed(cc.arg(path(source)).arg("-o").arg(&object));
    object
}

/// The default build under AddressSanitizer, which also looks for leaks, and under ThreadSanitizer. After a report,
/// either ends with a status other than 0.
pub fn sanitized(project: &Project) -> [Program; 2] {
    ["address", "thread"]
        .map(|name| build_with(project, &[&format!("SNET_EXTRA_CFLAGS=-fsanitize={name}")]))
}
