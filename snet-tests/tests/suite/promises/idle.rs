//! A waiting program uses no CPU.

use std::path::Path;
use std::time::Duration;

use snet_tests::harness::Running;
use snet_tests::read;

use crate::support::{connect, each_run};

/// A number from the `status` file of a process or thread in `/proc`.
pub fn status(task: &Path, key: &str) -> u64 {
    let status = read(&task.join("status"));
    let line = status.lines().find_map(|line| line.strip_prefix(key)).expect("Linux reports it");
    line.trim_matches(|c: char| !c.is_ascii_digit()).parse().expect("it is a number")
}

/// How often the program's threads have gone to sleep, or `None` if one is awake.
fn sleeps(program: &Running) -> Option<u64> {
    let tasks = std::fs::read_dir(format!("/proc/{}/task", program.id())).unwrap();
    let sleeps = |task: &Path| {
        let asleep = read(&task.join("status")).contains("State:\tS");
        asleep.then(|| status(task, "voluntary_ctxt_switches"))
    };
    tasks.map(|task| sleeps(&task.unwrap().path())).sum()
}

/// Waits until every thread sleeps through a whole pause, which one that spins or polls never does.
#[track_caller]
pub fn await_rest(program: &Running) {
    for _ in 0..100 {
        let before = sleeps(program);
        std::thread::sleep(Duration::from_millis(if before.is_some() { 250 } else { 100 }));
        if before.is_some() && before == sleeps(program) {
            return;
        }
    }
    panic!("the program never comes to rest");
}

#[test]
fn before_and_after_work_and_with_a_record_in_a_synchrocell() {
    let topology = "count .. dawdle .. [{<n>} -> if <n == 0> then {<a>} else if <n == 999> then {<a>}; {<b>} else ]
        .. [| {<a>}, {<b>} |] * {<a>, <b>}";
    each_run(&connect(topology), |job| {
        let mut program = job.start();
        await_rest(&program);
        program.send("{<count=500>}");
        assert_eq!(program.receive(), "{<a=0>, <b=0>}");
        await_rest(&program);
        program.finish().succeeded();
    });
}
