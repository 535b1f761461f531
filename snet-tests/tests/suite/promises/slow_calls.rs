//! A call that turns slow after thousands of quick ones, where one job runs a whole loop.

use snet_tests::harness::{Job, Project, Running, scratch};

use crate::support::{connect, each_level, each_parallel_run, lines, tag, without_membarrier};

/// Replica 0 waits for the gate in the middle of this call of `tally`, counted from 0.
const SLOW: i32 = 10_000;
/// The calls of each replica.
const CALLS: i32 = 11_000;

/// Checks that each replica's outputs count up from 0.
struct Replicas {
    program: Running,
    next: [i32; 4],
}

impl Replicas {
    #[track_caller]
    fn await_counts(&mut self, counts: [i32; 4]) {
        while self.next != counts {
            let record = self.program.receive();
            let k = tag(&record, "k") as usize;
            assert!(tag(&record, "o") == self.next[k] && self.next[k] < counts[k], "{record}");
            self.next[k] += 1;
        }
    }
}

/// `start` must send input for all replicas. Every output, except those that replica 0 makes after
/// its slow call, must come before the file `gate` lets that call go on.
fn check(job: Job, start: impl Fn(&mut Replicas)) {
    let folder = scratch();
    let mut replicas = Replicas { program: job.in_folder(folder.path()).start(), next: [0; 4] };
    start(&mut replicas);
    replicas.await_counts([2 * SLOW + 1, 2 * CALLS, 2 * CALLS, 2 * CALLS]);
    std::fs::write(folder.path().join("gate"), "").unwrap();
    replicas.await_counts([2 * CALLS; 4]);
    replicas.program.finish().succeeded().wrote("");
}

fn each_setting(project: &Project, test: impl Fn(Job)) {
    each_level(project, |program| {
        program.on_each_width().skip(1).for_each(&test);
        without_membarrier(&program.on(2), &test);
    });
}

fn check_state_loop(state_loop: &str) {
    let topology = format!(
        "count .. [{{<n>}} -> if <n < 4> then {{<k=n>, <s=0>}}
                              else {{<k=n%4>, <i = n == 4 * ({SLOW} + 1) ? -1 : 0>}}]
         .. ({state_loop}) ! <k>"
    );
    each_setting(&connect(&topology), |job| {
        check(job, |replicas| replicas.program.send(&format!("{{<count={}>}}", 4 * (CALLS + 1))));
    });
}

#[test]
fn a_slow_call_in_a_feedback_that_keeps_state_holds_back_no_other_replica() {
    check_state_loop(r"([| {<s>}, {<i>} |] * {<s>, <i>} .. tally) \ {<s>}");
}

#[test]
fn a_slow_call_in_a_star_that_keeps_state_holds_back_no_other_replica() {
    check_state_loop("([| {<s>}, {<i>} |] .. ([] | tally)) * {<o>}");
}

#[test]
fn a_slow_call_in_a_lone_record_s_loop_holds_back_no_other_replica() {
    let round = format!(
        "[{{<s>, <k>}} -> if <s == {CALLS}> then
                          else {{<s>, <k>, <i = k == 0 && s == {SLOW} ? -1 : 0>}}] .. tally"
    );
    for operator in [r"\ {<s>}", "* {<o>}"] {
        each_setting(&connect(&format!("(({round}) {operator}) ! <k>")), |job| {
            check(job, |replicas| {
                replicas.program.send("{<k=0>, <s=0>}");
                replicas.await_counts([2 * SLOW + 1, 0, 0, 0]);
                replicas.program.send("{<k=1>, <s=0>}\n{<k=2>, <s=0>}\n{<k=3>, <s=0>}");
            });
        });
    }
}

#[test]
fn two_states_in_one_loop_let_two_slow_calls_overlap() {
    let source = "count .. [{<n>} -> if <n < 2> then {<s>}
                                     else {<n>, <party = n == 20001 || n == 20002 ? 2 : 0>}]";
    let cell = "[| {<s>}, {<n>, <party>} |]";
    let step = "[{<s>, <n>, <party>} -> {<n>, <party>}] .. meet .. [{<n>} -> {<s>}; {<o=n>}]";
    let direct = "meet .. [{<s>, <n>} -> {<s>}; {<o=n>}]";
    let expected = lines(2..21_000, |n| format!("{{<o={n}>}}"));
    for state_loop in [
        format!(r"({cell} * {{<s>, <n>, <party>}} .. {direct}) \ {{<s>}}"),
        format!(
            "({cell} .. ([{{<s>}} -> {{<s>}}] | [{{<n>, <party>}} -> {{<n>, <party>}}] | {step})) * {{<o>}}"
        ),
    ] {
        each_parallel_run(&connect(&format!("{source} .. {state_loop}")), |job| {
            job.run("{<count=21000>}").succeeded().wrote_in_any_order(&expected);
        });
    }
}
