//! A star that keeps state gives what its literal stages give, whichever of them it skips.

use snet_tests::harness::{Job, Project};
use snet_tests::interpreter::{self, Boxes, Run};
use snet_tests::random::Oracle;
use snet_tests::record::Record;
use snet_tests::{analyse, sorted_lines};

use crate::support::{connect, each_level, lines, stressed};

const CELL: &str = "[| {<s>}, {<i>} |]";
/// An input may end its state, or make two of it.
const FILTER: &str = "[{<s>, <i>} -> if <i < 0> then {<o=s>}
    else if <i % 16 == 5> then {<s=s+i>}; {<o=s>}; {<s=i>} else {<s=(31*s+i)%10007>}; {<o=s>}]";

fn interpret(project: &Project, input: &str) -> Run {
    let (module, boxes) = (analyse(project.network()).unwrap(), Boxes::load(project.boxes()));
    let run = interpreter::run(&module, &boxes, &Record::from_text(input), 0, 10_000_000);
    assert!(run.faults.is_empty(), "{:?}", run.faults);
    run
}

fn each_setting(project: &Project, mut test: impl FnMut(Job)) {
    each_level(project, |program| {
        program.on_each_width().for_each(&mut test);
        (0..4).for_each(|seed| test(stressed(&program.on(1 + seed as usize), seed)));
    });
}

/// Several states, some of which come late, and their input, for so many replicas.
fn several_states(replicas: i32) -> String {
    let record = |n: i32| match n / replicas {
        0 | 1 | 30 | 31 | 70 => format!("<s={n}>"),
        20 | 50 => "<i=-1>".to_owned(),
        _ => format!("<i={}>", n * n % 101),
    };
    lines(0..100 * replicas, |n| format!("{{{}, <k={}>}}", record(n), n % replicas))
}

/// Only `**` fixes the whole sequence. With `*`, the orders that the language fixes are checked.
fn check_deterministic_choice(step: &str) {
    let stage = format!("({CELL} .. ([] || {step}))");
    for (topology, replicas, is_sequence) in [
        (format!("{stage} * {{<o>}}"), 1, false),
        (format!("{stage} ** {{<o>}}"), 1, true),
        (format!("({stage} * {{<o>}}) ! <k>"), 3, false),
        (format!("({stage} ** {{<o>}}) !! <k>"), 3, true),
    ] {
        let (project, input) = (connect(&topology), several_states(replicas));
        let oracle = Oracle::of_run(interpret(&project, &input)).expect("no records race");
        assert!(oracle.outputs().len() >= 90 && (oracle.fixes_sequence() || !is_sequence));
        each_setting(&project, |job| {
            let run = job.run(&input).succeeded();
            oracle.judge(&run.stdout).unwrap_or_else(|wrong| panic!("{topology}: {wrong}\n{run}"));
        });
    }
}

#[test]
fn several_states_behind_a_deterministic_choice_with_a_filter() {
    check_deterministic_choice(FILTER);
}

#[test]
fn several_states_behind_a_deterministic_choice_with_a_box() {
    check_deterministic_choice("add");
}

/// Sends each part of the input once the results of those before it have come, so that no records
/// race. The star must then give what it would with a deterministic choice.
fn check_in_parts(step: &str, parts: &[String]) {
    let star = |choice| connect(&format!("(({CELL} .. ([] {choice} {step})) * {{<o>}}) ! <k>"));
    let model = star("||");
    let results = |count: usize| interpret(&model, &parts[..count].concat()).outputs;
    let so_far = Vec::from_iter((1..=parts.len()).map(results));
    assert!(so_far.is_sorted_by(|earlier, later| earlier.len() < later.len()));
    each_setting(&star("|"), |job| {
        let (mut program, mut received) = (job.start(), Vec::new());
        for (part, expected) in parts.iter().zip(&so_far) {
            program.send(part.trim_end());
            received.resize_with(expected.len(), || program.receive());
            let expected = lines(expected, Record::to_string);
            assert_eq!(sorted_lines(&received.join("\n")), sorted_lines(&expected), "{job}");
        }
        program.finish().succeeded().wrote("");
    });
}

const COUNTER: &str = "[{<s>, <i>, <w>} -> if <i < 0> then {<o=s>} else {<s=s+i>, <w>}; {<o=s+w>}]";

fn inputs(k: i32, values: impl IntoIterator<Item = i32>) -> String {
    lines(values, |i| format!("{{<k={k}>, <i={i}>}}"))
}

/// Replica 0 is left without a state. Replica 1 keeps one, and in replica 2 input waits for one.
fn usual_start() -> String {
    let states = "{<k=0>, <s=0>, <w=1>}\n{<k=1>, <s=0>, <w=2>}\n".to_owned();
    states + &inputs(2, 0..20) + &inputs(1, 0..100) + &inputs(0, (0..100).chain([-1]))
}

fn usual_end() -> String {
    inputs(0, 0..50) + &inputs(1, 0..50) + "{<k=2>, <s=0>, <w=3>}\n"
}

#[test]
fn a_late_record_with_the_labels_of_both_patterns() {
    let both = inputs(0, 0..10) + "{<k=0>, <s=7>, <i=8>, <w=4>}\n{<k=3>, <s=5>, <i=6>, <w=5>}\n";
    check_in_parts(COUNTER, &[usual_start(), both, usual_end() + &inputs(3, 0..10)]);
}

#[test]
fn a_late_join_that_lacks_a_label_of_the_step() {
    // The first state's join bypasses the step, and gives its input to the second state.
    let states = "{<k=0>, <s=7>}\n{<k=0>, <s=9>, <w=4>}\n".to_owned();
    check_in_parts(COUNTER, &[usual_start(), states + &inputs(0, 1..10), usual_end()]);
}

#[test]
fn a_late_record_with_both_patterns_finds_the_first_stage_of_a_finished_replica_spent() {
    // The input that waits in replica 0 is in its second stage, which the late record does not reach.
    let start = "{<k=0>, <s=0>, <w=1>}\n".to_owned() + &inputs(0, [-1]);
    let others = lines(1..3000, |k| format!("{{<k={k}>, <s=0>, <w=1>}}\n{{<k={k}>, <i=-1>}}"));
    let both = inputs(0, [100]) + "{<k=0>, <s=7>, <i=8>, <w=0>}\n";
    check_in_parts(COUNTER, &[start, others, both]);
}

#[test]
fn a_result_that_enters_the_next_stage_without_its_cell() {
    // The first result races the second state to the second cell. The last finds the third cell
    // empty and stays there, unless the second state has come before it.
    let step = "[{<s>, <i>} -> {<s=s+i>, <t>}] | [{<s>, <t>} -> {<o=s>}]";
    let project = connect(&format!("({CELL} .. ([] | {step})) * {{<o>}}"));
    let input = "{<s=10>}\n{<s=20>}\n{<i=1>}\n{<i=2>}\n";
    each_setting(&project, |job| {
        let run = job.run(input).succeeded();
        assert!(["{<o=11>}", "{<o=13>}"].contains(&run.stdout.trim()), "{run}");
    });
}

#[test]
fn input_that_waits_for_a_state_is_counted_together_however_the_star_is_built() {
    let project = connect(&format!("({CELL} .. ([] | add)) * {{<o>}}"));
    each_setting(&project, |job| {
        let run = job.run(&lines(1..6, |i| format!("{{<i={i}>}}"))).succeeded();
        assert!(run.stderr.contains("5 synchrocells still wait for {<s>}"), "{run}");
    });
}
