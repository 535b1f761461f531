//! `C4SNetFail`, `--errors` and `snet_keep_going`: a run goes on after a fault of one record.

mod boxes;
mod cluster;
mod file;
mod hosts;
mod input;
mod misspelt;
mod random;
mod siblings;

use std::path::Path;

use serde_json::Value;
use snet_tests::harness::{Finished, Job, Project, scratch};
use snet_tests::{path, read};

use crate::builds::declarations;

/// A network on line 2 that may use the boxes of `c/bad_records`, but lacks their source.
fn declared(top: &str) -> Project {
    let boxes = declarations("c/bad_records");
    Project::new(&format!("{boxes}\n{top};"))
}

fn connect(topology: &str) -> Project {
    declared(&format!("net top connect {topology}")).with_file(path("c/bad_records/boxes.c"))
}

fn faults_in(file: &Path) -> Vec<Value> {
    Vec::from_iter(read(file).lines().map(|line| serde_json::from_str(line).expect(line)))
}

/// Runs with `--errors`, and checks the status and the last message against the faults in the file.
#[track_caller]
pub fn keep_going(job: &Job, input: impl AsRef<[u8]>) -> (Finished, Vec<Value>) {
    let folder = scratch();
    let [input_file, errors] = ["input", "errors"].map(|name| folder.path().join(name));
    std::fs::write(&input_file, input).unwrap();
    let run = job.clone().arg("-i").arg(input_file).arg("--errors").arg(&errors).run("");
    assert!(errors.exists(), "{run}");
    let faults = faults_in(&errors);
    if faults.is_empty() {
        return (run.succeeded(), faults);
    }
    let count =
        if faults.len() == 1 { "1 fault".into() } else { format!("{} faults", faults.len()) };
    let summary = format!("error: {count}, listed in {}", errors.display());
    assert!(run.stderr.lines().last().is_some_and(|last| last.ends_with(&summary)), "{run}");
    (run.exited(1), faults)
}

/// The values of `<n>` in the records at fault, in ascending order.
fn lost(faults: &[Value]) -> Vec<i32> {
    let value =
        |fault: &Value| fault["record"]["<n>"].as_i64().unwrap_or_else(|| panic!("{fault}"));
    let mut values = Vec::from_iter(faults.iter().map(|fault| value(fault) as i32));
    values.sort_unstable();
    values
}

#[track_caller]
pub fn text<'a>(fault: &'a Value, key: &str) -> &'a str {
    fault[key].as_str().unwrap_or_else(|| panic!("no text `{key}` in {fault}"))
}

/// Whether the boxes fail for this value.
fn is_bad(n: &i32) -> bool {
    n % 7 == 3
}
