//! Parameters: how they are set, how boxes make and take them, and the fast paths that read them.

mod flags;
mod makers;
mod paths;

use snet_tests::harness::{Job, Project, Target};
use snet_tests::path;

const TARGETS: [Target; 2] = [Target::Native, Target::MicroGrid];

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

/// On each target, in parallel.
fn on_each_target(project: &Project, mut test: impl FnMut(&dyn Fn(&[&str]) -> Job)) {
    for program in TARGETS.map(|target| project.build(target, &[])) {
        test(&|parameters| program.on(4).args(parameters.iter().flat_map(|&it| ["-p", it])));
    }
}
