//! Short ways to build and run the small networks of these tests.

use snet_tests::harness::{Job, Program, Project, Target};
use snet_tests::{path, read};

/// The line of `net.snet` on which the text given to [`network`] or [`connect`] begins.
pub const FIRST_LINE: usize = 2;

/// A program that may use the boxes of `c/promises`.
pub fn network(definitions: &str) -> Project {
    network_with_metadata("", definitions)
}

pub fn network_with_metadata(metadata: &str, definitions: &str) -> Project {
    let boxes = read(&path("c/promises/boxes.snet")).replace('\n', " ");
    let project = Project::new(&format!("{metadata}{boxes}\n{definitions}"));
    project.with_file(path("c/promises/boxes.c")).with_file(path("c/promises/meeting.c"))
}

pub fn connect(topology: &str) -> Project {
    network(&format!("net top connect {topology};"))
}

/// With and without the rewrites.
pub fn each_level(project: &Project, test: impl FnMut(&Program)) {
    project.build_levels(Target::Native).iter().for_each(test);
}

/// At each level and width.
pub fn each_run(project: &Project, mut test: impl FnMut(Job)) {
    each_level(project, |program| program.on_each_width().for_each(&mut test));
}

/// At each level, and each width that leaves a worker free while another is in a box.
pub fn each_parallel_run(project: &Project, mut test: impl FnMut(Job)) {
    each_level(project, |program| program.on_each_width().skip(1).for_each(&mut test));
}

/// A line for each item.
pub fn lines<T>(items: impl IntoIterator<Item = T>, line: impl FnMut(T) -> String) -> String {
    items.into_iter().map(line).map(|line| line + "\n").collect()
}

/// The records `{<n=…>}`.
pub fn numbers(values: impl IntoIterator<Item = i32>) -> String {
    lines(values, |n| format!("{{<n={n}>}}"))
}
