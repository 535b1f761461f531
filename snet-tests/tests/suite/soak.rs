//! Loops inside loops under splits, with enough records to fill the stations and boxes that stall at
//! random. `SNET_SOAK_RUNS` says how often each program runs as it is, and how often under stress.

use snet_tests::harness::{Job, Program, Project, Target};
use snet_tests::interpreter::{self, Boxes, Run};
use snet_tests::record::Record;
use snet_tests::{analyse, path, read};

use crate::builds::sanitized;
use crate::support::{lines, stressed};

const INPUT: &str = "{<count=6000>, unseen=(int)7}\n";
/// Under stress, a few records fill a station.
const SMALL_INPUT: &str = "{<count=600>, unseen=(int)7}\n";
const NETS: &str = "
    net seed connect burst .. [{<i>} -> {<i>, <x=i>, <outer=i%4>}];
    net enter connect [{<x>} -> {<x>, <inner=x%3>}];
    net inner connect [{<inner>} -> if <inner == 0> then {<left>} else {<inner=inner-1>}];
    net outer connect [{<left>, <outer>} -> if <outer == 0> then {<end>} else {<outer=outer-1>}];";

enum Order {
    Fixed,
    Any,
}

fn soak(topology: &str, order: Order) {
    let boxes = read(&path("c/soak/boxes.snet"));
    let source = format!("{boxes}{NETS}\nnet top connect seed .. {topology} .. look;");
    let project = Project::new(&source).with_file(path("c/soak/boxes.c"));
    let (module, boxes) = (analyse(project.network()).unwrap(), Boxes::load(project.boxes()));
    let check = |input, least_outputs, jobs: &mut dyn Iterator<Item = Job>| {
        let oracle = interpreter::run(&module, &boxes, &Record::from_text(input), 0, 100_000_000);
        let Run { outputs, faults, .. } = oracle;
        assert!(faults.is_empty() && outputs.len() > least_outputs, "{faults:?}");
        let expected = lines(&outputs, Record::to_string);
        for job in jobs {
            let run = job.run(input).succeeded();
            match order {
                Order::Fixed => run.wrote(&expected),
                Order::Any => run.wrote_in_any_order(&expected),
            };
        }
    };
    let runs = std::env::var("SNET_SOAK_RUNS").map_or(16, |runs| runs.parse().unwrap());
    let programs = project.build_levels(Target::Native);
    let jobs = programs.iter().flat_map(|program| (0..runs).map(|run| program.on(1 + run % 16)));
    check(INPUT, 1000, &mut jobs.clone().chain([programs[1].on(3).under_valgrind()]));
    check(SMALL_INPUT, 100, &mut jobs.zip(0..).map(|(job, seed)| stressed(&job, seed + seed / 16)));

    let programs = sanitized(&project);
    let jobs = || programs.iter().flat_map(Program::on_each_width);
    check(INPUT, 1000, &mut jobs());
    check(SMALL_INPUT, 100, &mut jobs().zip(0..).map(|(job, seed)| stressed(&job, seed)));
}

#[test]
fn ordered_stars_in_ordered_stars() {
    let stage = "enter .. (jitter .. inner) ** {<left>} .. spray .. outer";
    soak(&format!("(({stage}) ** {{<end>}}) !! <k>"), Order::Fixed);
}

#[test]
fn feedback_in_a_star() {
    let stage = "enter .. ((jitter .. inner) \\ {<inner>}) .. spray .. outer";
    soak(&format!("(({stage}) * {{<end>}}) ! <k>"), Order::Any);
}

#[test]
fn a_star_in_a_feedback_kept_in_order() {
    let round = "enter .. (jitter .. inner) * {<left>} .. outer";
    soak(&format!("(({round}) \\ {{<outer>}}) !! <k> .. spray"), Order::Fixed);
}

#[test]
fn a_fork_and_a_join_in_each_stage() {
    let fork = "[{<x>} -> {<x>, <a>}; {<b=x%5>}] .. (([{<a>} -> {<a>}] .. enter .. (jitter .. inner) * {<left>})
        | ([{<b>} -> {<b>}] .. jitter))";
    let join =
        "([| {<a>, <x>}, {<b>} |] * {<a>, <b>, <x>}) ! <i> .. [{<a>, <b>, <x>} -> {<x=x+b+1>}]";
    soak(&format!("(({fork} .. {join} .. outer) * {{<end>}}) ! <k>"), Order::Any);
}

#[test]
fn state_in_a_star_of_each_replica() {
    let start = "[{<i>} -> if <i < 23> then {<i>, <sum=0>}; {<i>, <new>} else {<i>, <new>}]";
    let step =
        "[{<sum>, <new>, <i>} -> {<i>, <sum=(31*sum+i)%100003>}; {<i>, <seen=sum>}] .. jitter";
    let state = format!("([| {{<sum>}}, {{<new>, <i>, v}} |] .. ([] | ({step}))) * {{<seen>}}");
    soak(&format!("(jitter .. {start} .. {state}) ! <k>"), Order::Any);
}
