//! No needless waiting: a call that is suddenly slow, among many quick ones, holds nothing else back.

use snet_tests::harness::{Job, Program, Target};

use super::{build, connect, cycles, measure};
use crate::support::{lines, numbers};

/// The cycles that a slow call of `stall` or `tally` takes.
const SLOW_CYCLES: f64 = 1e7;

/// The machines on which a thread stays free during two slow calls. That excludes one core with
/// four family entries, which has room for only two jobs.
fn with_a_free_thread(program: &Program) -> impl Iterator<Item = Job> {
    let cramped = [4, 64].map(|cores| program.on(cores).args(["--set", "core.families=4"]));
    [1, 4, 64, 256].map(|cores| program.on(cores)).into_iter().chain(cramped)
}

/// The values of a tag in the output, in order.
fn values(output: &str, tag: &str) -> Vec<i32> {
    let value =
        |line: &str| line.split_once(&format!("<{tag}="))?.1.split_once('>')?.0.parse().ok();
    output.lines().filter_map(value).collect()
}

#[test]
fn other_replicas_pass_a_slow_call_and_its_own_replica_stays_in_order() {
    let program =
        build("count .. [{<n>} -> {<n>, <k = n / 2 % 50>}] .. (copy .. stall .. copy) ! <k>");
    for job in with_a_free_thread(&program) {
        let seen = values(&job.run("{<count=2000>, <at=1000>}").succeeded().stdout, "n");
        let (passed, held) = seen.split_at(seen.iter().position(|&n| n == 1000).unwrap());
        assert_eq!(held, Vec::from_iter((1000..2000).filter(|n| n / 2 % 50 == 0)));
        assert_eq!(passed.len(), 1980);
        for key in 0..50 {
            assert!(seen.iter().filter(|&n| n / 2 % 50 == key).is_sorted());
        }
    }
}

#[test]
fn the_other_branch_of_a_choice_passes_a_slow_call() {
    let program = build(
        "count .. [{<n>} -> if <n % 4 < 2> then {<n>} else {<m = n>}]
         .. ((copy .. stall) | ([{<m>} -> {<n = m>}] .. copy)) .. copy",
    );
    for at in [600, 800, 1000, 1400] {
        for job in with_a_free_thread(&program) {
            let run = job.run(&format!("{{<count=2000>, <at={at}>}}")).succeeded();
            let seen = values(&run.stdout, "n");
            let held = &seen[seen.iter().position(|&n| n == at).unwrap()..];
            let own_branch = Vec::from_iter((at..2000).filter(|n| n % 4 < 2));
            assert_eq!((seen.len(), held), (2000, &*own_branch));
        }
    }
}

#[test]
fn two_slow_calls_from_one_run_overlap() {
    for job in build("count .. copy .. stall").on_each_width() {
        let (run, stats) = measure(job, "{<count=2000>, <at=1500>}");
        run.wrote(&numbers(0..2000));
        assert!(cycles(&stats) < 1.5 * SLOW_CYCLES, "{}", cycles(&stats));
    }
}

#[test]
fn outputs_leave_while_their_call_runs_on() {
    let program = build("burst .. stall");
    for (job, count) in program.on_each_width().zip([1, 2, 3, 70, 500, 3000].into_iter().cycle()) {
        let (run, stats) =
            measure(job, &format!("{{<count={count}>, <ms=10>, <at={}>}}", count - 1));
        run.wrote(&numbers(0..count));
        assert!(cycles(&stats) < 1.5 * SLOW_CYCLES, "{count}: {}", cycles(&stats));
    }
}

#[test]
fn the_other_keys_of_a_state_loop_pass_a_slow_call() {
    let program = build(
        r"count .. [{<n>} -> if <n < 20> then {<s = 0>, <k = n>} else {<n>, <k = n % 20>, <at = 1000>}]
          .. (([| {<s>}, {<n>, <at>} |] * {<s>, <n>, <at>} .. tally) \ {<s>}) ! <k>",
    );
    for job in with_a_free_thread(&program) {
        let output = job.run("{<count=2020>}").succeeded().stdout;
        let seen = Vec::from_iter(values(&output, "k").into_iter().zip(values(&output, "o")));
        for key in 0..20 {
            assert!(seen.iter().filter(|it| it.0 == key).map(|it| it.1).eq(0..100));
        }
        assert_eq!(seen[2000 - 51..], Vec::from_iter((49..100).map(|nth| (0, nth))));
    }
}

#[test]
fn both_sides_of_a_fork_in_a_lone_loop_overlap_once_they_are_slow() {
    let program = build(
        r"([{<i>} -> {<n = 2 * i>, <at = 600>}; {<n = 2 * i + 1>, <at = 600>, <right>}]
           .. (stall | ([{<right>} -> {}] .. stall .. [{<n>} -> {<m = n>}]))
           .. [| {<n>}, {<m>} |] * {<n>, <m>}
           .. [{<n>, <m>} -> if <n < 1000> then {<i = (n + m + 3) / 4>} else {<end = m>}]) \ {<i>}",
    );
    for job in program.on_each_width() {
        let (run, stats) = measure(job, "{<i=0>}");
        run.wrote("{<end=1001>}");
        assert!(cycles(&stats) < 1.5 * SLOW_CYCLES, "{}", cycles(&stats));
    }
}

#[test]
fn a_slow_replica_of_a_deterministic_choice_holds_back_no_other() {
    let program = build("(nap || [{<m>} -> {<m>}]) ! <k>");
    let input = "{<k=0>, <n=9>}\n".to_owned() + &lines(0..300, |k| format!("{{<k={k}>, <m=1>}}"));
    for job in program.on_each_width() {
        let seen = values(&job.run(&input).succeeded().stdout, "k");
        assert_eq!((seen.len(), &seen[299..]), (301, &[0, 0][..]));
    }
}

#[test]
fn a_cap_holds_for_each_replica_apart() {
    let project = connect("nap ! <k>");
    let program = project.build(Target::MicroGrid, &["-threading", "pthread"]);
    let (_, stats) =
        measure(program.on(4), &lines(0..12, |n| format!("{{<k={}>, <n=10>}}", n % 6)));
    assert_eq!((cycles(&stats) / SLOW_CYCLES).floor(), 2.0);
}

/// Two records enter a deterministic choice. The second one's call of `flood` is ahead of the first
/// one's in their lane, and its outputs fill the reorder buffer.
#[test]
fn a_held_back_producer_that_blocks_an_earlier_record_goes_on_beside_an_endless_loop() {
    let program = build(
        "((((nap .. [{<n>} -> {<count=1>}]) | [{<count>} -> {<count>}]) .. [{<count>} -> {<count>}; {<z>}]
             .. (flood | [{<z>} -> ]) || [{<q>} -> {<q>}]) .. [{f, <n>} -> if <n == 0> then {<n>} else ])
         | ([{<e>} -> {<n=1>}] .. nap * {<never>})",
    );
    let job = program.on(4).args(["--max-cycles", "150000000"]);
    job.run("{<e=1>}\n{<n=2>}\n{<count=100>}")
        .exited(1)
        .wrote(&numbers([0, 0]))
        .said("still running");
}
