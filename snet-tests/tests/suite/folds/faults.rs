//! A partial state must never look like a result, unless the run was told to keep going.

use std::os::unix::process::ExitStatusExt;

use snet_tests::harness::Target;

use super::connect;
use crate::bad_records::{keep_going, text};
use crate::builds::{TARGETS, everywhere};
use crate::support::lines;

fn items(values: impl IntoIterator<Item = i32>) -> String {
    lines(values, |i| format!("{{<i={i}>}}"))
}

#[test]
fn no_state_is_released_after_a_fault_in_the_body() {
    for (body, sum) in
        [("picky", 7), ("late", 10), ("[{<s>, <i>} -> {<s = s + i + 1 / (i - 3)>}]", 7)]
    {
        everywhere(&connect(&format!("{body} fold {{<s = 0>}}")), |job| {
            job.run(&items([1, 2, 4, 3])).exited(1).wrote("").said("net.snet:2:");
            let (run, faults) = keep_going(&job, items([1, 2, 3, 4]));
            run.wrote(&format!("{{<s={sum}>}}"));
            assert_eq!(faults.len(), 1);
        });
    }
}

#[test]
fn no_state_is_released_after_a_fault_upstream_or_in_the_input() {
    everywhere(&connect("[{<i>} -> {<i = 12 / i>}] .. add fold {<s = 0>}"), |job| {
        job.run(&items([1, 2, 0])).exited(1).wrote("").said("division by zero");
        job.run("{<i=1>}\n{<i=").exited(1).wrote("");
        job.run("{<i=1>}\n{<i=2>}\nnonsense\n{<i=3>}\n").exited(1).wrote("");
        job.run("{<i=1>}\n{<i=2>}\n{<#stray=1>}\n").exited(1).wrote("");
        keep_going(&job, "{<i=1>}\n{<i=0>}\n{<i=x>}\n{<i=4>}\n").0.wrote("{<s=15>}");
    });
}

#[test]
fn a_fault_in_one_release_stops_the_next() {
    let topology = "(add fold {<s = 0>}) ! <k> .. [{<s>} -> {<i = 12 / s>}] .. add fold {<s = 0>}";
    everywhere(&connect(topology), |job| {
        let input = "{<k=1>, <i=3>}\n{<k=2>, <i=0>}\n";
        job.run(input).exited(1).wrote("").said("division by zero");
        keep_going(&job, input).0.wrote("{<s=4>}");
    });
}

#[test]
fn a_window_with_a_lost_record_is_not_released() {
    everywhere(&connect("picky fold {<s = 0>} until {<s>} if <s >= 3>"), |job| {
        job.run(&items([1, 2, 1, 3, 2])).exited(1).wrote("{<s=3>}");
    });
}

#[test]
fn a_change_in_place_outlasts_a_fault() {
    everywhere(&connect("tally fold empty"), |job| {
        keep_going(&job, items(0..6)).0.wrote("{bins=(int[4])2,2,1,1}");
    });
    for flags in [&[][..], &["--check-boxes"]] {
        let program = connect("tally fold empty").build(Target::Native, flags);
        let job = program.on(2).under_valgrind();
        keep_going(&job, items(0..6)).0.wrote("{bins=(int[4])2,2,1,1}");
        job.run(&items(0..6)).exited(1).wrote("");
    }
}

#[test]
fn a_parameter_is_copied_before_a_state_changes_it() {
    let topology = "(tally fold {bins = blank} until {bins} if <size == 0>) ! <k>";
    let project = super::connect_after(
        "box make(-> (blank)); param blank = make; param <size = 1>;",
        topology,
    );
    let make = "#include <C4SNet.h>\n\
        void *make(void *hnd) { C4SNetOut(hnd, 1, C4SNetCreate(CTYPE_int, 4, (int[4]){0})); return hnd; }";
    everywhere(&project.with_source("make.c", make), |job| {
        let run = job.run("{<k=1>, <i=1>}\n{<k=2>, <i=2>}\n{<k=1>, <i=1>}").succeeded();
        run.wrote("{bins=(int[4])0,2,0,0, <k=1>}\n{bins=(int[4])0,0,1,0, <k=2>}");
    });
}

#[test]
fn an_initialiser_must_emit_one_record() {
    for (seed, state) in [("none", ""), ("two", "{<k=1>, <s=105>}")] {
        everywhere(&connect(&format!("(add fold {seed}) ! <k>")), |job| {
            let (run, faults) = keep_going(&job, "{<k=1>, <i=5>}");
            run.wrote(state);
            assert!(
                faults.len() == 1 && text(&faults[0], "error").contains("initialiser"),
                "{faults:?}"
            );
        });
    }
}

#[test]
fn no_state_is_released_after_ctrl_c() {
    for target in TARGETS {
        let program = connect("(add | []) fold {<s = 0>}").build(target, &[]);
        for _ in 0..target.repeats() {
            let mut running = program.on(2).start();
            running.send("{<i=1>}\n{<echo=1>}");
            assert_eq!(running.receive(), "{<echo=1>}");
            // SAFETY: the process is a child that has not been waited for.
            unsafe { libc::kill(running.id() as i32, libc::SIGINT) };
            // Ctrl-C also ends the earlier commands of a shell pipeline, so the input closes at the
            // same time.
            let run = running.finish().wrote("");
            assert_eq!(run.status.signal(), Some(libc::SIGINT), "{run}");
        }
    }
}
