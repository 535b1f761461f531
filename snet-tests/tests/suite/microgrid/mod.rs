//! What is particular to the MicroGrid target.

mod bare;
mod commands;
mod cpp;
mod faults;
mod inspection;
mod memory;
mod merging;
mod networks;
mod observers;
mod speed;
mod waiting;

use serde_json::Value;
use snet_tests::harness::{Finished, Job, Program, Project, Target, scratch};
use snet_tests::{path, read};

use crate::builds::declarations;

/// A network that may use the boxes of `c/microgrid`.
fn connect(topology: &str) -> Project {
    let boxes = declarations("c/microgrid");
    Project::new(&format!("{boxes}\nnet top connect {topology};"))
        .with_file(path("c/microgrid/boxes.c"))
}

fn build(topology: &str) -> Program {
    connect(topology).build(Target::MicroGrid, &["-v0"])
}

/// The errors, warnings and notes of a run, without the simulator's summary or the program's name.
fn messages(run: &Finished) -> String {
    let lines = run.stderr.lines().take_while(|line| !line.starts_with("cycles  "));
    crate::support::lines(lines, |line| line.trim_start_matches("program: ").to_owned())
}

/// A good run, and its statistics.
fn measure(job: Job, input: &str) -> (Finished, Value) {
    let folder = scratch();
    let file = folder.path().join("stats.json");
    let run = job.arg("--stats").arg(&file).run(input).succeeded();
    (run, serde_json::from_str(&read(&file)).unwrap())
}

fn cycles(stats: &Value) -> f64 {
    stats["cycles"].as_f64().unwrap()
}
