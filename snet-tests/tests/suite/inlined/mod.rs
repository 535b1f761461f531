//! Boxes that run in loops over strips. Each test also checks that its boxes do.

mod meaning;
mod paths;
mod preemption;

use snet_tests::harness::Project;
use snet_tests::path;

use crate::builds::declarations;

/// A network that may use the boxes of `c/inlined`, but lacks their source.
fn declared(top: &str) -> Project {
    let boxes = declarations("c/inlined");
    Project::new(&format!("{boxes}\n{top};"))
}

fn network(top: &str) -> Project {
    declared(top).with_file(path("c/inlined/boxes.c")).with_library(path("c/promises/meeting.c"))
}

/// What a profile says of a box's path.
#[track_caller]
pub fn path_of<'p>(profile: &'p str, name: &str) -> &'p str {
    let start = format!("path of `{name}`: ");
    let found = profile.lines().find_map(|line| line.strip_prefix(&start));
    found.unwrap_or_else(|| panic!("no path of `{name}` in\n{profile}"))
}

/// The calls of a box in its `usual` or its `tight` loop.
#[track_caller]
pub fn calls_in(profile: &str, name: &str, kind: &str) -> u64 {
    let end = format!(" calls in the {kind} loop");
    let count = path_of(profile, name).split("; ").find_map(|part| part.strip_suffix(&end));
    count.map_or(0, |count| count.parse().unwrap())
}
