//! `long` and `double` tags, operations on bits, strings, and declared fields.

mod arithmetic;
mod boxes;
mod fields;
mod records;

use snet_tests::harness::{Job, Project, Target};
use snet_tests::{path, read};

const TARGETS: [Target; 2] = [Target::Native, Target::MicroGrid];

/// A network on line 2 that may use the labels and boxes of `c/types`, but lacks their source.
fn declared(topology: &str) -> Project {
    let boxes = read(&path("c/types/boxes.snet")).replace('\n', " ");
    Project::new(&format!("{boxes}\nnet top connect {topology};"))
}

fn connect(topology: &str) -> Project {
    declared(topology).with_file(path("c/types/boxes.c"))
}

/// On each target, at each level, alone and in parallel.
fn everywhere(project: &Project, mut test: impl FnMut(Job)) {
    for program in TARGETS.into_iter().flat_map(|target| project.build_levels(target)) {
        [1, 4].into_iter().for_each(|width| test(program.on(width)));
    }
}

#[track_caller]
fn gives(project: &Project, input: &str, output: &str) {
    everywhere(project, |job| _ = job.run(input).succeeded().wrote(output));
}
