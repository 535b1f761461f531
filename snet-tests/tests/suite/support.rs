//! Short ways to build and run the small networks of these tests.

use snet_tests::harness::{Job, Program, Project, Target, c_compiler, scratch, succeed};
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
    project.with_file(path("c/promises/boxes.c")).with_library(path("c/promises/meeting.c"))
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

/// With tiny bounds, and with preemption and partitioning forced at random.
pub fn stressed(job: &Job, seed: u64) -> Job {
    job.under(Job::new("env").arg(format!("SNET_STRESS={seed}")))
}

/// Tests the job on a kernel that refuses `membarrier`.
pub fn without_membarrier(job: &Job, test: impl FnOnce(Job)) {
    let folder = scratch();
    let launcher = folder.path().join("without_membarrier");
    succeed(c_compiler().arg(path("c/surroundings/without_membarrier.c")).arg("-o").arg(&launcher));
    test(job.under(Job::new(launcher)));
}

/// The value of a tag in a line of output.
#[track_caller]
pub fn tag(record: &str, name: &str) -> i32 {
    let rest = record.split_once(&format!("<{name}=")).and_then(|(_, rest)| rest.split_once('>'));
    rest.and_then(|(value, _)| value.parse().ok())
        .unwrap_or_else(|| panic!("no <{name}> in {record}"))
}

/// A line for each item.
pub fn lines<T>(items: impl IntoIterator<Item = T>, line: impl FnMut(T) -> String) -> String {
    items.into_iter().map(line).map(|line| line + "\n").collect()
}

/// The records `{<n=…>}`.
pub fn numbers(values: impl IntoIterator<Item = i32>) -> String {
    lines(values, |n| format!("{{<n={n}>}}"))
}
