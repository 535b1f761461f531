//! Credit bounds each rank's memory. Each job here would need several times its limit otherwise.

use snet_tests::cluster::{Launcher, Transport};
use snet_tests::harness::Job;

use super::build;
use crate::support::{lines, numbers};

/// The largest peak of any rank, in MB.
#[track_caller]
fn peak(launcher: Launcher, job: &Job, input: &str, expected: &str) -> f64 {
    let (run, usage) = launcher.reading(job, input).measure("");
    run.wrote_in_any_order(expected);
    usage.peak_megabytes
}

#[track_caller]
fn check(topology: &str, input: &str, expected: &str) {
    let launcher = Launcher::new(3, Transport::SharedMemory);
    let peak = peak(launcher, &build(topology).on(2), input, expected);
    assert!(peak < 100.0, "a rank took {peak:.0} MB");
}

fn circle(operator: &str, transport: Transport) {
    let topology =
        format!("bulk .. [{{}} -> {{<laps=0>}}] .. (touch @ 1 .. touch @ 0) {operator} .. inspect");
    let (input, expected) =
        ("{<count=2000>, <bytes=1048576>}", lines(0..2000, |n| format!("{{<sound={n}>}}")));
    let peak = peak(Launcher::new(2, transport), &build(&topology).on(2), input, &expected);
    assert!(peak < 700.0, "a rank took {peak:.0} MB");
}

#[test]
fn two_thousand_fields_of_a_megabyte_circle_a_feedback_three_times() {
    circle(r"\ {<laps>} if <laps < 6>", Transport::SharedMemory);
}

#[test]
fn two_thousand_fields_of_a_megabyte_pass_three_stages_of_a_star() {
    circle("* {<laps>} if <laps == 6>", Transport::Tcp);
}

/// Also shows that the other ranks' memory is measured.
#[test]
fn one_field_may_be_larger_than_any_message() {
    let program = build("bulk @ 1 .. [{} -> {<laps=0>}] .. (touch .. inspect) @ 2");
    let (launcher, input) = (Launcher::new(3, Transport::Tcp), "{<count=1>, <bytes=100000000>}");
    assert!(peak(launcher, &program.on(1), input, "{<sound=0>}") > 100.0);
}

#[test]
fn a_fast_rank_is_held_back_by_a_slow_one_two_hops_on() {
    let topology = "flood @ 1 .. copy @ 0 .. drain @ 2";
    check(topology, "{<count=8000>, <party=0>}", &numbers([0]));
}

#[test]
fn replicas_flood_each_other() {
    let topology = "(flood .. [{<to>} -> {<to=3-to>}]) !@ <to> .. drain !@ <to>";
    let input = lines([1, 2], |to| format!("{{<count=5000>, <party=0>, <to={to}>}}"));
    check(topology, &input, "{<n=0>, <to=1>}\n{<n=0>, <to=2>}");
}

#[test]
fn results_that_wait_in_a_reorder_buffer_hold_back_the_rank_that_makes_them() {
    let input = lines([1, 2], |to| format!("{{<count=5000>, <party=0>, <to={to}>}}"));
    check("flood !!@ <to> .. drain", &input, "{<n=0>, <to=1>}\n{<n=0>, <to=2>}");
}

#[test]
fn back_pressure_does_not_block_a_feedback_that_multiplies_records() {
    let topology = r"(copy @ 1 .. [{<n>} -> if <n < 200000> then {<n=2*n>}; {<n=2*n+1>}
        else if <n == 399999> then {<o=n>} else ] @ 2) \ {<n>}";
    check(topology, "{<n=1>}", "{<o=399999>}");
}
