//! No needless waiting. Each test withholds something until a result has come that must not need it.

use snet_tests::harness::{Job, Running, scratch};

use crate::support::{
    connect, each_level, each_parallel_run, each_run, lines, numbers, tag, without_membarrier,
};

/// Runs `before` while boxes such as `gate` wait for a file of that name. Then creates the file,
/// and expects `after` as the rest of the output.
fn with_gate(job: Job, before: impl FnOnce(&mut Running), after: &str) {
    let folder = scratch();
    let mut program = job.in_folder(folder.path()).start();
    before(&mut program);
    std::fs::write(folder.path().join("gate"), "").unwrap();
    program.finish().succeeded().wrote(after);
}

/// Sends records in one write, and waits for these answers in any order.
fn exchange(program: &mut Running, input: &str, answers: &str) {
    program.send(input.trim_end());
    let received = lines(answers.lines(), |_| program.receive());
    assert_eq!(snet_tests::sorted_lines(&received), snet_tests::sorted_lines(answers));
}

#[test]
fn a_slow_branch_holds_back_no_other() {
    each_parallel_run(&connect("(gate | descend) .. [{} -> {<seen=1>}]"), |job| {
        let before = |program: &mut Running| {
            exchange(program, "{<n=-1>}\n{<left=1>}", "{<out=0>, <seen=1>}");
            exchange(program, "{<left=5>}", "{<left=4>, <seen=1>}");
        };
        with_gate(job, before, "{<n=-1>, <seen=1>}");
    });
}

#[test]
fn a_slow_branch_holds_back_no_other_on_the_way_to_a_later_box() {
    each_parallel_run(&connect("(gate | [{<m>} -> {<n=m>}]) .. copy"), |job| {
        with_gate(job, |program| exchange(program, "{<n=-1>}\n{<m=1>}", "{<n=1>}"), "{<n=-1>}");
    });
}

#[test]
fn a_slow_replica_holds_back_no_other() {
    let others = lines(1..40, |k| format!("{{<k={k}>, <n={k}>}}"));
    each_parallel_run(&connect("gate ! <k>"), |job| {
        let before =
            |program: &mut _| exchange(program, &format!("{{<k=0>, <n=-1>}}\n{others}"), &others);
        with_gate(job, before, "{<k=0>, <n=-1>}");
    });
}

#[test]
fn earlier_results_of_a_batch_do_not_wait_for_a_slow_call() {
    let topology = "count .. [{<n>} -> {<n = n == 20000 ? -1 : n>}] .. gate";
    each_parallel_run(&connect(topology), |job| {
        with_gate(
            job,
            |program| exchange(program, "{<count=20001>}", &numbers(0..20000)),
            "{<n=-1>}",
        );
    });
}

#[test]
fn a_slow_call_is_preempted_where_membarrier_is_refused() {
    let topology = "count .. [{<n>} -> {<n = n == 20000 ? -1 : n>}] .. gate";
    each_parallel_run(&connect(topology), |job| {
        let before = |program: &mut _| exchange(program, "{<count=20001>}", &numbers(0..20000));
        without_membarrier(&job, |job| with_gate(job, before, "{<n=-1>}"));
    });
}

#[test]
fn the_output_of_a_box_that_is_still_running_is_delivered() {
    each_parallel_run(&connect("emit_then_gate .. copy"), |job| {
        with_gate(job, |program| exchange(program, "{<n=1>}", "{<n=1>}"), "{<n=2>}");
    });
}

#[test]
fn two_slow_calls_from_one_batch_overlap() {
    // So many quick calls come first that batches have grown to their full size.
    let topology = "count .. [{<n>} -> {<n>, <party = n == 50001 || n == 50002 ? 2 : 0>}] .. meet";
    each_parallel_run(&connect(topology), |job| {
        job.run("{<count=60000>}").succeeded().wrote(&numbers(0..60000));
    });
}

#[test]
fn two_slow_calls_from_a_box_that_is_still_running_overlap() {
    each_level(&connect("invite .. meet"), |program| {
        program.on(3).run("{<n=1>}").succeeded().wrote(&numbers([1, 2]));
    });
}

/// A record `{<n=0>}` circles for ever, and any other leaves as `<o>`.
fn check_endless_loop_takes_input(topology: &str) {
    each_run(&connect(topology), |job| {
        let mut program = job.start();
        for round in 1..10 {
            exchange(&mut program, "{<n=0>}", "");
            exchange(&mut program, &format!("{{<n={round}>}}"), &format!("{{<o={round}>}}"));
        }
    });
}

const SPIN: &str = "[{<n>} -> if <n == 0> then {<n>} else {<o=n>}]";

#[test]
fn an_endless_star_does_not_starve_new_input() {
    check_endless_loop_takes_input(&format!("{SPIN} * {{<o>}}"));
    check_endless_loop_takes_input(&format!("(copy .. {SPIN}) * {{<o>}}"));
}

#[test]
fn an_endless_feedback_does_not_starve_new_input() {
    check_endless_loop_takes_input(&format!(r"{SPIN} \ {{<n>}}"));
    check_endless_loop_takes_input(&format!(r"(copy .. {SPIN}) \ {{<n>}}"));
}

/// The input starts with a record for each worker that loops for ever. So many others follow that
/// the run times out unless they get a fair share of the workers.
fn check_endless_records_leave_room(topology: &str) {
    const RECORDS: i32 = 300_000;
    let folder = scratch();
    let (file, project) = (folder.path().join("input"), connect(topology));
    let others = lines(1..=RECORDS, |n| format!("{{<k={}>, <n={n}>}}", 8 + n % 5));
    each_level(&project, |program| {
        for workers in [1, 2, 8] {
            let endless = lines(0..workers, |k| format!("{{<k={k}>, <n=0>}}"));
            std::fs::write(&file, endless + &others).unwrap();
            let mut program = program.on(workers).arg("-i").arg(&file).start();
            let mut outputs = Vec::from_iter((0..RECORDS).map(|_| tag(&program.receive(), "o")));
            outputs.sort_unstable();
            assert!(outputs.into_iter().eq(1..=RECORDS));
        }
    });
}

#[test]
fn endless_records_in_a_star_of_a_filter_leave_room_for_much_input() {
    check_endless_records_leave_room(&format!("{SPIN} * {{<o>}}"));
}

#[test]
fn endless_records_in_a_star_of_a_box_leave_room_for_much_input() {
    check_endless_records_leave_room(&format!("(copy .. {SPIN}) * {{<o>}}"));
}

#[test]
fn endless_records_leave_room_for_much_input_to_other_replicas() {
    check_endless_records_leave_room(&format!("({SPIN} * {{<o>}}) ! <k>"));
    check_endless_records_leave_room(&format!("((copy .. {SPIN}) * {{<o>}}) ! <k>"));
}

#[test]
fn an_endless_loop_delivers_its_outputs() {
    // One loop emits for ever. The other emits three records, and then only spins.
    let chatty = "[{<n>} -> {<n=n+1>}; {<o=n>}]";
    let quiet = "[{<n>} -> if <n < 3> then {<n=n+1>}; {<o=n>} else {<n>}]";
    for (operand, outputs) in [(chatty, 10000), (quiet, 3)] {
        for operator in ["* {<o>}", r"\ {<n>}"] {
            each_run(&connect(&format!("{operand} {operator}")), |job| {
                let mut program = job.start();
                program.send("{<n=0>}");
                assert!((0..outputs).all(|_| program.receive().starts_with("{<o=")));
            });
        }
    }
}

#[test]
fn each_result_comes_before_the_next_input_is_sent() {
    each_run(&connect("copy .. ([{<n>} -> {<n=n+1>}] !! <n>)"), |job| {
        let mut program = job.start();
        for n in 0..100 {
            exchange(&mut program, &numbers([n]), &numbers([n + 1]));
        }
        program.finish().succeeded().wrote("");
    });
}

#[test]
fn an_xml_record_is_answered_as_soon_as_it_ends() {
    each_run(&connect("copy"), |job| {
        let mut program = job.args(["--to", "text"]).start();
        exchange(&mut program, r#"<record type="data"><tag label="n">1</tag></record>"#, "{<n=1>}");
        program.send(r#"<record type="terminate"/>"#);
        program.wait().succeeded().wrote("");
    });
}
