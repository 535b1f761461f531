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
use snet_tests::{path, read};

use crate::support::network_with_metadata;

/// A program that may use the boxes of `c/cluster` and `c/promises`.
fn project(topology: &str) -> Project {
    let boxes = read(&path("c/cluster/boxes.snet")).replace('\n', " ");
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

/// A tag's value in a line of output.
fn tag(line: &str, name: &str) -> i32 {
    let rest = line.split_once(&format!("<{name}=")).expect(line).1;
    rest.split_once('>').and_then(|(value, _)| value.parse().ok()).expect(line)
}

/// How many placements to try of each program. With more than the default, each is built at both
/// levels and run over both transports.
fn thoroughness() -> u64 {
    let rounds = std::env::var("SNET_CLUSTER_ROUNDS").map(|rounds| rounds.parse());
    rounds.unwrap_or(Ok(1)).expect("SNET_CLUSTER_ROUNDS is a number")
}

/// The compiler's flags, with the transports and workers to run on.
type Trial = (&'static [&'static str], Vec<(Transport, usize)>);

fn trials(seed: u64) -> Vec<Trial> {
    let (index, levels) = (seed as usize, snet_tests::harness::LEVELS);
    let run = |index: usize| (Transport::ALL[index % 2], [1, 2, 5][index % 3]);
    match thoroughness() {
        1 => vec![(levels[index / 2 % 2], vec![run(index)])],
        _ => levels.map(|flags| (flags, vec![run(index), run(index + 1)])).into(),
    }
}
