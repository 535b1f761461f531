//! A quick run of random networks, and the ones that once failed.

use snet_tests::harness::{Project, Target};
use snet_tests::random::{self, Oracle};
use snet_tests::{analyse, path, read};

use crate::support::each_run;

#[test]
fn random_networks_agree_with_the_interpreter() {
    let census = random::check(Target::Native, 0..200, |failure| panic!("{failure}"));
    let traits = census.iter().filter(|(what, _)| !what.starts_with("thrown out"));
    assert_eq!(traits.filter(|&(_, &count)| count >= 20).count(), 12, "too narrow: {census:#?}");
}

#[test]
fn random_networks_agree_with_the_interpreter_on_the_microgrid() {
    random::check(Target::MicroGrid, 0..30, |failure| panic!("{failure}"));
}

macro_rules! case {
    ($test:ident, $folder:literal) => {
        #[test]
        fn $test() {
            rerun($folder);
        }
    };
}
include!(concat!(env!("OUT_DIR"), "/found.rs"));

fn rerun(name: &str) {
    let folder = path("found").join(name);
    let project = Project::of_files([folder.join("net.snet"), random::box_source()]);
    let input = read(&folder.join("input.txt"));
    let oracle = Oracle::new(&analyse(project.network()).unwrap(), &input).unwrap();
    each_run(&project, |job| {
        for _ in 0..5 {
            let run = job.clone().args(["--to", "text"]).run(&input).succeeded();
            oracle.judge(&run.stdout).unwrap_or_else(|complaint| panic!("{run}{complaint}"));
        }
    });
}
