//! A quick run of random networks, and the ones that once failed.

use snet_tests::harness::{Project, Target};
use snet_tests::random::{self, Oracle};
use snet_tests::{Dialect, analyse, path, read};

use crate::support::each_run;

#[test]
fn random_networks_agree_with_the_interpreter() {
    cover(Dialect::Standard, 120, 12);
}

#[test]
fn classic_networks_agree_with_the_interpreter() {
    cover(Dialect::Classic, 50, 14);
}

/// So many traits must each occur in a tenth of the networks.
fn cover(dialect: Dialect, networks: usize, traits: usize) {
    let seeds = 0..networks as u64;
    let census = random::check(Target::Native, dialect, seeds, |failure| panic!("{failure}"));
    let counts = census.iter().filter(|(what, _)| !what.starts_with("thrown out"));
    let frequent = counts.filter(|&(_, &count)| count >= networks / 10);
    assert_eq!(frequent.count(), traits, "too narrow: {census:#?}");
}

/// The interpreter shares the front end, so it would not notice a wrong reading of a spelling.
#[test]
fn a_network_without_synchrocells_means_the_same_in_both_dialects() {
    let samples = (0..).map(|seed| random::draw(seed, Dialect::Standard));
    for standard in samples.filter(|sample| !sample.source("top").contains("[|")).take(40) {
        let classic = random::Sample { dialect: Dialect::Classic, ..standard.clone() };
        let [expected, found] = [&standard, &classic].map(|sample| {
            let module = analyse(Project::new(&sample.source("top")).network()).unwrap();
            Oracle::new(&module, &sample.input.concat())
        });
        assert_eq!(found, expected, "{}", classic.source("top"));
    }
}

#[test]
fn random_networks_agree_with_the_interpreter_on_the_microgrid() {
    random::check(Target::MicroGrid, Dialect::Standard, 0..30, |failure| panic!("{failure}"));
}

#[test]
fn classic_networks_agree_with_the_interpreter_on_the_microgrid() {
    random::check(Target::MicroGrid, Dialect::Classic, 0..10, |failure| panic!("{failure}"));
}

#[allow(unused_macros, reason = "`found` may have no case")]
macro_rules! case {
    ($test:ident, $folder:literal) => {
        #[test]
        fn $test() {
            rerun($folder);
        }
    };
}
include!(concat!(env!("OUT_DIR"), "/found.rs"));

#[allow(dead_code, reason = "`found` may have no case")]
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
