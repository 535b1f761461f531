//! A box may call `C4SNetOut` from several threads at once. The runtime calls such threads
//! *guests*.

use snet_tests::harness::{Finished, Job, Project, Target};
use snet_tests::{path, read};

use crate::support::{each_level, lines, stressed, tag, without_membarrier};

const THREADS: i32 = 4;
const DROP_STATE: &str = "([] | [{<s>} -> ])";

fn connect(topology: &str) -> Project {
    let boxes = read(&path("c/guests/boxes.snet"));
    Project::new(&format!("{boxes}net top connect {topology};")).with_file(path("c/guests/boxes.c"))
}

/// The `i`th record of thread `t`.
fn record(call: i32, t: i32, i: i32) -> String {
    let [a, b, f, g] = [1, 2, 3, 4].map(|offset| 1000 * i + 10 * t + offset);
    match i % 4 {
        0 => format!("{{<call={call}>, <i={i}>, <t={t}>}}"),
        1 => format!("{{<a={a}>, <call={call}>, f=(int){f}, <i={i}>, <t={t}>}}"),
        2 => format!("{{<a={a}>, <call={call}>, f=(int){f}, g=(int){g}, <i={i}>, <t={t}>}}"),
        _ => {
            format!("{{<a={a}>, <b={b}>, <call={call}>, f=(int){f}, g=(int){g}, <i={i}>, <t={t}>}}")
        }
    }
}

/// Each thread's records must be whole and in order.
#[track_caller]
fn assert_intact(mut run: Finished, calls: impl Iterator<Item = i32>, each: i32) {
    let mut records = Vec::from_iter(run.stdout.lines());
    records.sort_by_key(|record| (tag(record, "call"), tag(record, "t")));
    run.stdout = lines(records, str::to_owned);
    let threads = calls.flat_map(|call| (0..THREADS).map(move |t| (call, t)));
    run.wrote(&String::from_iter(threads.map(|(call, t)| lines(0..each, |i| record(call, t, i)))));
}

fn each_setting(project: &Project, mut test: impl FnMut(Job)) {
    each_level(project, |program| {
        program.on_each_width().for_each(&mut test);
        (1..3).for_each(|seed| test(stressed(&program.on(3), seed)));
        without_membarrier(&program.on(2), &mut test);
    });
}

#[test]
fn every_record_arrives_intact() {
    let input = lines(0..3, |s| format!("{{<s={s}>, <each=2000>, <variant=1>}}"));
    each_setting(&connect(&format!("scatter .. {DROP_STATE}")), |job| {
        assert_intact(job.run(&input).succeeded(), 0..3, 2000);
    });
}

#[test]
fn box_checks_find_nothing_when_calls_are_preempted() {
    let input = lines(0..3, |s| format!("{{<s={s}>, <each=500>, <variant=1>}}"));
    let project = connect(&format!("scatter .. {DROP_STATE}"));
    let program = project.build(Target::Native, &["--check-boxes"]);
    for seed in 1..4 {
        assert_intact(stressed(&program.on(3), seed).run(&input).succeeded(), 0..3, 500);
    }
}

#[test]
fn a_wrong_variant_number_loses_no_other_record_and_no_field() {
    each_level(&connect(&format!("scatter .. {DROP_STATE}")), |program| {
        for (job, variant) in [(program.on(1), 0), (program.on(2).under_valgrind(), 6)] {
            let record = format!("{{<each=200>, <s=7>, <variant={variant}>}}");
            assert_intact(job.run(&record).exited(1).said(&record), 7..8, 200);
        }
    });
}

#[test]
fn inside_a_state_loop() {
    // Most calls are quick and start no thread, so the loop runs its box itself.
    let each = |n| if n % 3000 == 2999 { 400 } else { 0 };
    let input = "{<s=0>}\n".to_owned()
        + &lines(0..12_000, |n| format!("{{<each={}>, <variant=1>}}", each(n)));
    let cell = "[| {<s>}, {<each>, <variant>} |]";
    for topology in [
        format!(r"({cell} * {{<s>, <each>, <variant>}} .. scatter) \ {{<s>}}"),
        format!("({cell} .. ([] | scatter)) * {{<call>}}"),
    ] {
        each_setting(&connect(&topology), |job| {
            assert_intact(job.run(&input).succeeded(), (2999..12_000).step_by(3000), 400);
        });
    }
}
