//! `long` and `double` tags, operations on bits, strings, and declared fields.

mod arithmetic;
mod boxes;
mod fields;
mod records;

use snet_tests::harness::Project;
use snet_tests::path;

use crate::builds::{declarations, everywhere};

/// A network on line 2 that may use the labels and boxes of `c/types`, but lacks their source.
fn declared(topology: &str) -> Project {
    let boxes = declarations("c/types");
    Project::new(&format!("{boxes}\nnet top connect {topology};"))
}

fn connect(topology: &str) -> Project {
    declared(topology).with_file(path("c/types/boxes.c"))
}

#[track_caller]
fn gives(project: &Project, input: &str, output: &str) {
    everywhere(project, |job| _ = job.run(input).succeeded().wrote(output));
}
