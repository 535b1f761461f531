//! Programs built with `-distrib mpi`, under the real `mpirun`.

mod compiler;
mod conformance;
mod faults;
mod memory;
mod order;
mod placement;
mod plasma;
mod random;

use snet_tests::cluster::{self, Launcher, RANKS, Transport};
use snet_tests::harness::{Job, Program, Project};
use snet_tests::path;

use crate::builds::declarations;
use crate::support::network_with_metadata;

/// A program that may use the boxes of `c/cluster` and `c/promises`.
fn project(topology: &str) -> Project {
    let boxes = declarations("c/cluster");
    network_with_metadata(&boxes, &format!("net top connect {topology};"))
        .with_file(path("c/cluster/boxes.c"))
}

fn build(topology: &str) -> Program {
    cluster::build(&project(topology), &[])
}

/// On three ranks: over shared memory with one worker each, and over TCP with two.
fn each_transport(program: &Program, mut test: impl FnMut(&Launcher, &Job)) {
    for (transport, workers) in Transport::ALL.into_iter().zip(1..) {
        test(&Launcher::new(RANKS, transport), &program.on(workers));
    }
}

/// How many placements to try of each program. With more than the default, each is built at both
/// levels and run over both transports.
fn rounds() -> u64 {
    std::env::var("SNET_CLUSTER_ROUNDS")
        .map_or(1, |rounds| rounds.parse().expect("SNET_CLUSTER_ROUNDS is a number"))
}

/// The compiler's flags, with the transports and workers to run on.
type Trial = (&'static [&'static str], Vec<(Transport, usize)>);

fn trials(seed: u64) -> Vec<Trial> {
    let (index, levels) = (seed as usize, snet_tests::harness::LEVELS);
    let run = |index: usize| (Transport::ALL[index % 2], [1, 2, 5][index % 3]);
    match rounds() {
        1 => vec![(levels[index / 2 % 2], vec![run(index)])],
        _ => levels.map(|flags| (flags, vec![run(index), run(index + 1)])).into(),
    }
}
