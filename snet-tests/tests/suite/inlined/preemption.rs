//! Calls within a chain that turn slow after thousands of quick ones, allocate much, or crash.

use std::collections::BTreeSet;

use snet_tests::harness::{Job, Project, Running, Target, scratch};

use super::{calls_in, network};
use crate::support::{lines, tag, without_membarrier};

const RECORDS: i32 = 30_000;
/// The record whose call is slow. It is in the middle of a strip more often than not.
const AT: i32 = 20_101;

fn input() -> String {
    format!("{{<count={RECORDS}>, <slow={AT}>}}")
}

/// Feeds `rest` from the box `count`. The compiler knows that every record has `<at>`, so no box
/// can refuse one and the boxes form a chain.
fn counting(rest: &str) -> Project {
    network(&format!(
        "net top connect release | [{{<count>, <slow>}} -> {{<count>, <at = slow>}}] .. count .. {rest}"
    ))
}

/// Receives the records with these values of `<n>`, which must be in this order within each
/// replica.
#[track_caller]
fn receive(program: &mut Running, numbers: impl Iterator<Item = i32>, replicas: i32) {
    let mut expected = Vec::from_iter(numbers);
    let mut found = Vec::from_iter(expected.iter().map(|_| tag(&program.receive(), "n")));
    [&mut expected, &mut found].into_iter().for_each(|all| all.sort_by_key(|n| n % replicas));
    assert!(found == expected, "the outputs differ");
}

/// The call of the box `name` for the record [`AT`] waits until the file `gate` exists. `is_early`
/// says which records must come out before that.
fn check(body: &str, name: &str, replicas: i32, is_early: impl Fn(i32) -> bool) {
    let top = format!("[{{<n>}} -> {{<n>, <k = n % {replicas}>}}] .. {body}");
    let program = counting(&top).build(Target::Native, &[]);
    let test = |job: Job| {
        let folder = scratch();
        let mut program = job.arg("--profile").in_folder(folder.path()).start();
        program.send(&input());
        receive(&mut program, (0..RECORDS).filter(|&n| is_early(n)), replicas);
        std::fs::write(folder.path().join("gate"), "").unwrap();
        receive(&mut program, (0..RECORDS).filter(|&n| !is_early(n)), replicas);
        let profile = program.finish().succeeded().wrote("").stderr;
        assert_eq!(calls_in(&profile, name, "usual"), RECORDS as u64, "{profile}");
    };
    program.on_each_width().skip(1).for_each(test);
    without_membarrier(&program.on(2), test);
}

#[test]
fn a_slow_call_holds_back_no_other_replica() {
    for body in [
        "(wait_before .. triple .. add) ! <k>",
        "(triple .. wrap .. wait_before .. unwrap .. add) ! <k>",
        "(triple .. add .. wait_before) ! <k>",
    ] {
        check(body, "wait_before", 4, |n| n < AT || n % 4 != AT % 4);
    }
}

#[test]
fn a_slow_call_holds_back_no_earlier_record_of_a_deterministic_split() {
    check("(triple .. wait_before .. add) !! <k>", "wait_before", 4, |n| n < AT);
}

#[test]
fn an_output_leaves_while_its_call_runs_on() {
    for body in ["triple .. wait_after .. add", "triple .. add .. wait_after"] {
        check(body, "wait_after", 1, |n| n <= AT);
    }
}

#[test]
fn slow_calls_from_one_strip_overlap() {
    let program = counting("triple .. meet .. add").build(Target::Native, &[]);
    let expected = lines(0..RECORDS, |n| format!("{{<n={n}>, <s={}>}}", 4 * n));
    let profile = program.on(4).arg("--profile").run(&input()).succeeded().wrote(&expected).stderr;
    assert_eq!(calls_in(&profile, "meet", "usual"), RECORDS as u64, "{profile}");
}

#[test]
fn a_slow_call_in_a_tight_loop_holds_back_only_the_replicas_of_its_strip() {
    let top = "[{<n>} -> {<n>, <k = n / 100>}] .. (triple .. spin .. add) ! <k>";
    let program = counting(top).build(Target::Native, &["-threading", "front"]);
    let mut program = program.on(2).arg("--profile").start();
    program.send(&input());
    let mut missing = BTreeSet::from_iter(0..RECORDS);
    // A strip of 256 records around the slow one has records of four replicas at most.
    let near = AT / 100 * 100 - 300..AT / 100 * 100 + 400;
    while missing.first().into_iter().chain(missing.last()).any(|n| !near.contains(n)) {
        assert!(missing.remove(&tag(&program.receive(), "n")));
    }
    assert!(missing.contains(&AT));
    program.send("{<go=1>}");
    let end = program.finish().succeeded();
    assert_eq!(end.stdout.lines().count(), missing.len() + 1);
    let has_tight_loops = is_x86_feature_detected!("avx2");
    assert_eq!(calls_in(&end.stderr, "spin", "tight") > 0, has_tight_loops, "{}", end.stderr);
}

/// The large fields take 2 GB together. They come after so many small ones that strips have grown
/// to their full length.
#[test]
fn a_strip_does_not_fill_with_large_fields() {
    let top = "net top connect count .. [{<n>} -> {<n>, <kb = n < 20000 ? 0 : 2048>}]
        .. swell .. triple .. unwrap .. [{<w>, <n>} -> if <w == n && n % 1000 == 999> then {<n>} else]";
    let program = network(top).build(Target::Native, &[]);
    let (run, usage) = program.on(2).arg("--profile").measure("{<count=21000>}");
    let run = run.succeeded();
    assert_eq!(run.stdout.lines().count(), 21);
    assert_eq!(calls_in(&run.stderr, "swell", "usual"), 21_000);
    assert!(usage.peak_megabytes < 100.0, "it took {:.0} MB", usage.peak_megabytes);
}

#[test]
fn a_crash_names_its_box_and_its_record() {
    let run = |name: &str| {
        let program = counting(&format!("triple .. {name} .. add")).build(Target::Native, &[]);
        let healthy = program.on(2).arg("--profile").run("{<count=100>, <slow=-1>}").succeeded();
        assert!(calls_in(&healthy.stderr, name, "usual") > 0, "{}", healthy.stderr);
        program.on(2).run(&input()).exited(1).said(&format!("box `{name}` crashed")).stderr
    };
    let message = run("crash");
    assert!(message.contains(&format!("{{<at={AT}>, <n={AT}>, <t={}>}}", 3 * AT)), "{message}");
    // The output has taken the place of the input.
    let message = run("crash_after");
    assert!(!message.contains("<n="), "{message}");
    // A tight loop does not know its record, and must not name another.
    let message = run("divide");
    assert!(!message.contains("<n=") || message.contains(&format!("<n={AT}>")), "{message}");
}
