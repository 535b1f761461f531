//! Where lowering puts queues.

use snet_flow::Op;

/// What follows each queue of a term's graph. The input is unchecked.
fn queued(term: &str) -> Vec<&'static str> {
    let text = format!(
        "net t box f (<s>) -> [(<s>)] box g (<s>, <x>) -> [(<s>), (<o>)]
         input [{{<s>}}, {{<x>}}] {term}"
    );
    let flow = snet_flow::lower(&snet_net::parse(&text).unwrap());
    assert_eq!(snet_flow::verify(&flow), Ok(()), "{flow}");
    let queues = flow.stations().filter(|&node| flow.graph[node].op == Op::Queue);
    let name = |node| match flow.graph[flow.edges(node)[0].1].op {
        Op::Filter(_) => "filter",
        Op::Route(..) => "route",
        Op::Test(_) => "test",
        _ => "other",
    };
    queues.map(name).collect()
}

const NONE: [&str; 0] = [];
/// A zip. Because it has a second exit pattern, lowering keeps a test of the exits in front of it.
const ZIP: &str = "zip [{<s>}, {<x>}] [{<s>, <x>}, {<x>, <z>}]";
const FORK: &str = "filter { emit [{<k> = 0}, {<k> = 1}] }";
const COUNT_DOWN: &str = "filter { emit [{<s> = sub(<s>@, 1)}] }";
const POSITIVE: &str = "[{<s>} if gt(<s>, 0)]";

#[test]
fn a_cycle_of_steps_is_cut_once() {
    let choice = format!("choice [{{<x>}} -> 0, {{}} -> 1] {{ 0: {COUNT_DOWN} 1: identity }}");
    let body = format!("serial {{ {COUNT_DOWN} {choice} {COUNT_DOWN} }}");
    assert_eq!(queued(&format!("feedback {POSITIVE} {body}")), ["filter"]);
    let bypassed = "choice [{<x>} -> 0, {} -> 1] { 0: call f 1: identity }";
    assert_eq!(queued(&format!("feedback {POSITIVE} serial {{ {bypassed} {body} }}")), ["route"]);
}

#[test]
fn the_cut_of_an_inner_cycle_serves_the_outer_one() {
    let inner = format!("feedback {POSITIVE} {COUNT_DOWN}");
    let before = "choice [{<x>} -> 0, {} -> 1] { 0: call f 1: identity }";
    assert_eq!(queued(&format!("feedback [{{<x>}}] serial {{ {before} {inner} }}")), ["filter"]);
}

#[test]
fn an_exit_that_only_new_input_takes_is_on_no_cycle() {
    let state = |step: &str| queued(&format!("feedback [{{<s>}}] serial {{ {ZIP} {step} }}"));
    assert_eq!(state("call g"), NONE);
    assert_eq!(state("filter { if gt(<x>, 0) emit [{-<x>}] emit [{-<s>, -<x>}] }"), NONE);
    // This filter is reached from the entry too, by a record that has both labels.
    assert_eq!(state("filter { emit [{-<x>}, {-<s>, -<x>}] }"), ["filter"]);
}

#[test]
fn a_filter_with_several_outputs_belongs_to_one_station() {
    let after_choice = |first: &str, rest: &str| {
        queued(&format!(
            "serial {{ choice [{{<x>}} -> 0, {{}} -> 1] {{ 0: {first} 1: identity }} {rest} }}"
        ))
    };
    assert_eq!(after_choice("call f", FORK), ["filter"]);
    assert_eq!(queued(&format!("feedback {POSITIVE} serial {{ {FORK} call f }}")), ["filter"]);
    // The steps of a deterministic choice stay together.
    let ordered = format!("ordered choice [{{<x>}} -> 0, {{}} -> 1] {{ 0: {FORK} 1: identity }}");
    assert_eq!(after_choice("call f", &ordered), ["route"]);

    assert_eq!(after_choice("call f", COUNT_DOWN), NONE);
    assert_eq!(after_choice(COUNT_DOWN, FORK), NONE);
    assert_eq!(queued(&format!("serial {{ call g {FORK} }}")), NONE);
}
