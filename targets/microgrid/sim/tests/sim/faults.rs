//! Every way in which a run stops, and what it says.

use crate::support::{build, config, result, run, run_with};
use microgrid_sim::{Host, Options, Program, Stop, simulate};
use std::sync::LazyLock;

static FAULTS: LazyLock<Program> = LazyLock::new(|| build("faults.c"));

#[track_caller]
fn reports(case: &str, settings: &str, parts: &[&str]) {
    let outcome = run(&FAULTS, case, &format!("cores=4 {settings}")).0.outcome;
    let report = outcome.expect_err(case).to_string();
    assert!(parts.iter().all(|part| report.contains(part)), "{case}: {report}");
}

#[test]
fn bad_accesses_name_the_core_thread_and_function() {
    reports(
        "load",
        "program.a=8",
        &["load from unmapped address 0x8\n", "core 3, thread 0, in reads ("],
    );
    // This is the first byte behind the heap, which starts with 256 KiB.
    reports("load", "program.a=0x1_0004_0000", &["load from unmapped address 0x100040000"]);
    reports("load", "program.a=0x2_ffff_fffc", &["load from unmapped address 0x2fffffffc"]);
    reports("store", "program.a=0x7fff_ffff_ffff_ffff", &["store to unmapped", "in store ("]);
    reports("constant", "", &["store to read-only address", "in constant ("]);
    reports(
        "overflow",
        "memory.stack_kib=64",
        &["stack overflow (memory.stack_kib is 64)", "in bottomless"],
    );
    reports("bad_buffer", "", &["load from unmapped address"]);
}

#[test]
fn bad_instructions_are_named() {
    reports("jump", "", &["jump to 0x0, which is not code", "in jump ("]);
    reports("jump", "program.a=0x10002", &["jump to 0x10002, which is not code"]);
    reports("illegal", "", &["illegal instruction 0xffffffff", "in illegal ("]);
    reports("compressed", "", &["compressed instruction 0x4501"]);
    reports("rounding", "", &["illegal instruction 0x02007053"]);
    reports("atomic", "", &["atomic instruction", "in atomic ("]);
    reports("trap", "", &["trap instruction", "in trap ("]);
    reports("assertion", "", &["the program aborted"]);
    reports("service", "", &["unknown system call 999"]);
    reports("remote_io", "", &["I/O on a core other than core 0", "core 1, thread 0"]);
}

#[test]
fn misused_families_are_named() {
    reports("place", "program.a=4", &["0x10009 is not a place"]);
    reports("no_family", "", &["0x0 is not an allocated family"]);
    reports("stale", "", &["is not an allocated family"]);
    reports("no_code", "", &["jump to 0x0"]);
    reports("twice", "", &["created twice"]);
    reports("late_limit", "", &["set after its create"]);
    reports("zero_step", "", &["step is set to zero"]);
    reports("early_sync", "", &["sync on a family before its create"]);
    reports("early_get", "", &["has not ended"]);
    reports("no_shared", "", &["created without one"]);
    reports("unwritten", "", &["never written"]);
    reports("put_twice", "program.a=1", &["written twice"]);
    reports("put_twice", "", &["has only global 0"]);
}

#[test]
fn a_missing_fence_is_found_on_request() {
    reports(
        "unfenced",
        "sim.check_fences=true",
        &["by core 0, thread 0 is still under way", "in reads"],
    );
    assert_eq!(result(&FAULTS, "unfenced", "sim.check_fences=true program.a=1"), 0);
    assert_eq!(result(&FAULTS, "unfenced", ""), 0);
}

#[test]
fn deadlocks_say_who_waits_for_what() {
    let waits = [
        "deadlock at cycle",
        "waits for the end of a family of reenters on core 2",
        "core 2, thread 0, in reenters",
        "waits for the exclusive place of core 2, held by a family of reenters",
    ];
    reports("self_exclusion", "", &waits);
    reports("forgotten_detach", "", &["of nothing on core 1 that has ended but is not detached"]);
    let waits =
        ["waits for all other threads to end", "waits for its global 0 (and 4 more like it)"];
    reports("forgotten_put", "", &waits);
    reports("full_table", "", &["waits for a context on core 0, which has 0 family entries"]);
}

#[test]
fn a_fault_names_the_watched_function_that_it_is_in() {
    let options = Options { max_cycles: None, watch: vec!["assertion".into()] };
    let report = run_with(&FAULTS, "assertion", "", &options).0.outcome.unwrap_err().to_string();
    assert!(report.ends_with("called from assertion"), "{report}");
}

#[test]
fn the_cycle_limit_stops_a_runaway() {
    let options = Options { max_cycles: Some(100_000), watch: Vec::new() };
    let (run, _) = run_with(&FAULTS, "runaway", "", &options);
    assert_eq!(run.stats.cycles, 100_000);
    let report = run.outcome.unwrap_err().to_string();
    assert!(report.contains("limit of 100000 cycles") && report.contains("in runaway"), "{report}");
}

#[test]
fn a_failing_host_stops_the_run() {
    struct Failing;
    impl Host for Failing {
        fn receive(&mut self) -> std::io::Result<Option<Vec<u8>>> {
            Err(std::io::Error::other("bad record"))
        }
    }
    let outcome =
        simulate(&FAULTS, &config(""), &Options::default(), &mut Failing).unwrap().outcome;
    assert!(matches!(outcome, Err(Stop::Host(error)) if error.to_string() == "bad record"));
}
