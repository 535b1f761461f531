//! Memory is bounded by the work in flight. Each run here would need several times its limit if
//! records piled up.

use snet_tests::harness::Job;

use crate::support::{connect, each_level, each_parallel_run, each_run, lines, numbers};

#[track_caller]
fn assert_fits(job: &Job, megabytes: f64, input: &str, expected: &str) {
    let (run, usage) = job.measure(input);
    run.wrote_in_any_order(expected);
    assert!(usage.peak_megabytes < megabytes, "{job} took {:.0} MB", usage.peak_megabytes);
}

fn check(topology: &str, megabytes: f64, input: &str, expected: &str) {
    each_run(&connect(topology), |job| assert_fits(&job, megabytes, input, expected));
}

/// What `grind` keeps of the numbers below so many millions.
fn kept_by_grind(millions: i32) -> String {
    numbers((0..millions).map(|n| n * 1_000_000))
}

#[test]
fn a_box_that_emits_large_fields_is_held_back_by_a_slower_one() {
    check("flood .. drain", 100.0, "{<count=20000>, <party=0>}", &numbers([0, 10000]));
}

#[test]
fn two_such_calls_at_once_are_held_back() {
    let (input, expected) =
        ("{<count=20000>, <party=2>}\n".repeat(2), numbers([0, 0, 10000, 10000]));
    each_parallel_run(&connect("flood .. drain"), |job| {
        assert_fits(&job, 100.0, &input, &expected)
    });
}

#[test]
fn large_fields_are_held_back_through_a_deterministic_split() {
    let topology = "flood .. [{<n>} -> {<n>, <k=n%5>}] .. (drain !! <k>) .. [{<k>} -> {}]";
    each_parallel_run(&connect(topology), |job| {
        assert_fits(&job, 100.0, "{<count=10000>, <party=0>}", "{<n=0>}");
    });
}

#[test]
fn a_box_that_makes_one_huge_field_a_call_is_held_back_by_a_slower_one() {
    let input = "{<ms=0>, <kb=4096>, <us=5000>}\n".repeat(600);
    let expected = "{<len=4096>}\n".repeat(600);
    // Each worker has a field in its call, and room for a few more. All fields together take 2.4 GB.
    each_level(&connect("grow .. eat"), |program| {
        for (workers, megabytes) in [(1, 50.0), (2, 60.0), (4, 100.0), (8, 200.0)] {
            assert_fits(&program.on(workers), megabytes, &input, &expected);
        }
    });
}

#[test]
fn large_fields_do_not_pile_up_behind_one_slow_call() {
    let input =
        "{<ms=3000>, <kb=1>, <us=0>}\n".to_owned() + &"{<ms=0>, <kb=256>, <us=0>}\n".repeat(8000);
    let expected = "{<len=1>}\n".to_owned() + &"{<len=256>}\n".repeat(8000);
    each_parallel_run(&connect("grow .. eat"), |job| assert_fits(&job, 100.0, &input, &expected));
}

#[test]
fn a_star_50_million_stages_deep() {
    let star = "[{<left>} -> if <left > 1> then {<left=left-1>} else {<out>}] * {<out>}";
    check(star, 50.0, "{<left=50000000>}", "{<out=0>}");
}

#[test]
fn a_deep_star_of_a_box() {
    check("descend * {<out>}", 16.0, "{<left=1000000>}", "{<out=0>}");
}

#[test]
fn a_record_that_circles_a_feedback_for_long() {
    check(r"descend \ {<left>}", 16.0, "{<left=1000000>}", "{<out=0>}");
}

#[test]
fn a_star_that_multiplies_records_is_held_back_by_a_box() {
    let topology = "([{<from>, <size>} -> if <size == 1> then {<n=from>}
        else {<from>, <size=size/2>}; {<from=from+size/2>, <size=size-size/2>}] * {<n>}) .. grind";
    check(topology, 50.0, "{<from=0>, <size=5000000>}", &kept_by_grind(5));
}

#[test]
fn millions_of_tag_values_leave_nothing_behind() {
    let topology = "count .. [{<n>} -> {<n>, <a>}; {<n>, <b>}]
        .. ([| {<a>}, {<b>} |] * {<a>, <b>}) ! <n>
        .. [{<n>, <a>, <b>} -> if <n % 1000000 == 0> then {<n>} else ]";
    check(topology, 50.0, "{<count=3000000>}", &kept_by_grind(3));
    check("count .. (grind ! <n>)", 50.0, "{<count=3000000>}", &kept_by_grind(3));
}

#[test]
fn millions_of_consecutive_finished_keys_share_their_marks() {
    let topology = "count .. [{<n>} -> {<n>, <a>}; {<n>, <b>}] .. [| {<a>}, {<b>} |] ! <n>
        .. [{<n>, <a>, <b>} -> if <n % 1000000 == 0> then {<n>} else ]";
    check(topology, 30.0, "{<count=3000000>}", &kept_by_grind(3));
    let topology = "count .. ((zero | [{<n>} -> ]) ! <n>) .. [{<s>} -> ]";
    check(topology, 30.0, "{<count=3000000>}", "");
}

#[test]
fn the_input_is_held_back_by_a_slow_box() {
    let field = Vec::from_iter((0..4000).map(|_| "0")).join(",");
    let input = lines(0..10000, |n| format!("{{f=(double[4000]){field}, <n={n}>}}"));
    // The first box sleeps for longer than the whole input takes to read.
    let topology = "[{<n>} -> if <n < 10> then {<n>} else {<m=n>}]
        .. (nap || [{<m>} -> {<n=m>}]) .. drain";
    each_level(&connect(topology), |program| assert_fits(&program.on(2), 100.0, &input, "{<n=0>}"));
}

#[test]
fn an_endless_producer_stops_when_nobody_reads() {
    let star = "[{<n>} -> {<n=n+1>}; {<o=n>}] * {<o>}";
    for (topology, input) in [(star, "{<n=0>}"), ("count .. copy", "{<count=2000000000>}")] {
        each_run(&connect(topology), |job| {
            let mut program = job.start();
            program.send(input);
            program.receive();
            super::idle::await_rest(&program);
            let peak = super::idle::status(format!("/proc/{}", program.id()).as_ref(), "VmHWM");
            assert!(peak < 50_000, "{job} took {peak} KiB");
        });
    }
}

#[test]
fn back_pressure_does_not_block_a_join_that_needs_the_whole_stream() {
    let topology = "count .. [{<n>} -> if <n < 200000> then {<a=n>} else {<n=n-200000>}]
        .. (copy | [{<a>} -> {<a>}]) .. [| {<a>}, {<n>} |] * {<a>, <n>}
        .. [{<a>, <n>} -> if <a != n || n == 199999> then {<n>} else ]";
    check(topology, 100.0, "{<count=400000>}", "{<n=199999>}");
}

#[test]
fn back_pressure_does_not_block_a_feedback_that_multiplies_records() {
    let topology = r"(copy .. [{<n>} -> if <n < 500000> then {<n=2*n>}; {<n=2*n+1>}
        else if <n == 999999> then {<o=n>} else ]) \ {<n>}";
    check(topology, 100.0, "{<n=1>}", "{<o=999999>}");
}
