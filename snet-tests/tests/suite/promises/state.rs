//! State kept in a star takes linear time. The inputs would otherwise pass 4.5 * 10^10 stages,
//! which takes hours, so the run would count as hung.

use crate::support::{each_run, lines, network, tag};

const INPUTS: i32 = 300_000;
const FILTER: &str = "[{<s>, <i>} -> {<s = (s + i) % 1000003>}; {<o = (s + i) % 1000003>}]";
const BOX: &str = "add";

#[derive(Clone, Copy, PartialEq)]
enum State {
    First,
    Last,
}

/// The state comes first or last both among the cell's patterns and in the stream.
fn check(state: State, step: &str, bypass: &str) {
    check_stage(state, &format!("{bypass} | {step}"), "* {<o>}");
}

fn check_stage(state: State, rest: &str, operators: &str) {
    let (cell, when) = match state {
        State::First => ("[| {<s>}, {<i>} |]", "n == 0"),
        State::Last => ("[| {<i>}, {<s>} |]", "n == inputs"),
    };
    let project = network(&format!(
        "net top connect [{{<inputs>}} -> {{<inputs>, <count=inputs+1>}}] .. count
         .. [{{<n>, <inputs>}} -> if <{when}> then {{<s=0>}} else {{<i=n>}}]
         .. ({cell} .. ({rest})) {operators}
         .. [{{<o>}} -> if <o % 1000 == 0> then {{<o>}} else ];"
    ));
    let first = i32::from(state == State::First);
    let sums = (first..first + INPUTS).scan(0, |sum, i| {
        *sum = (*sum + i) % 1_000_003;
        Some(*sum)
    });
    let expected = lines(sums.filter(|sum| sum % 1000 == 0), |sum| format!("{{<o={sum}>}}"));
    each_run(&project, |job| {
        job.run(&format!("{{<inputs={INPUTS}>}}")).succeeded().wrote_in_any_order(&expected);
    });
}

#[test]
fn state_first_with_a_filter() {
    check(State::First, FILTER, "[]");
}

#[test]
fn state_first_with_a_box() {
    check(State::First, BOX, "[]");
}

#[test]
fn state_last_with_a_filter() {
    check(State::Last, FILTER, "[]");
}

#[test]
fn state_last_with_a_box() {
    check(State::Last, BOX, "[]");
}

#[test]
fn with_filters_for_a_bypass() {
    check(State::First, FILTER, "[{<i>} -> {<i>}] | [{<s>} -> {<s>}]");
}

#[test]
fn behind_a_deterministic_choice_with_a_filter() {
    check_stage(State::First, &format!("[] || {FILTER}"), "* {<o>}");
}

#[test]
fn behind_a_deterministic_choice_with_a_box() {
    check_stage(State::Last, &format!("[] || {BOX}"), "** {<o>}");
}

/// Three states alternate in each of two replicas, so each gets every sixth input.
#[test]
fn behind_a_deterministic_choice_with_several_states_and_replicas() {
    let mut sums = [0; 6];
    let mut expected = Vec::from_iter((6..INPUTS).map(|i| {
        let sum = &mut sums[i as usize % 6];
        *sum = (*sum + i) % 1_000_003;
        (i % 2, *sum)
    }));
    expected.retain(|(_, sum)| sum % 100 == 0);
    expected.sort_unstable();
    for step in [FILTER, BOX] {
        let project = network(&format!(
            "net top connect count
             .. [{{<n>}} -> if <n < 6> then {{<k=n%2>, <s=0>}} else {{<k=n%2>, <i=n>}}]
             .. (([| {{<s>}}, {{<i>}} |] .. ([] || {step})) * {{<o>}}) ! <k>
             .. [{{<o>}} -> if <o % 100 == 0> then {{<o>}} else ];"
        ));
        each_run(&project, |job| {
            let run = job.run(&format!("{{<count={INPUTS}>}}")).succeeded();
            let mut found =
                Vec::from_iter(run.stdout.lines().map(|it| (tag(it, "k"), tag(it, "o"))));
            found.sort_unstable();
            assert!(found == expected, "{run}");
        });
    }
}
