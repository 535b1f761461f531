//! Parameters: how they are set, how boxes make and take them, and the fast paths that read them.

mod flags;
mod makers;
mod paths;

use snet_tests::harness::{Job, Project};
use snet_tests::path;

use crate::builds::TARGETS;

/// The maker of `table` stands on line 2, and the topology on line 4.
fn with_table(topology: &str) -> Project {
    let network = format!(
        "param <records = 1>; box load((<records>) -> (table));
         param table = load;
         box look((table, <n>) -> (<n>)); box misuse((table, <n>) -> (<n>));
         {topology}"
    );
    Project::new(&network).with_file(path("c/parameters/boxes.c"))
}

/// Runs a test on each target, on four workers or cores. The test gets a function that makes a
/// command from `NAME=VALUE` settings of parameters.
fn on_each_target(project: &Project, mut test: impl FnMut(&dyn Fn(&[&str]) -> Job)) {
    for program in TARGETS.map(|target| project.build(target, &[])) {
        test(&|parameters| program.on(4).args(parameters.iter().flat_map(|&it| ["-p", it])));
    }
}
