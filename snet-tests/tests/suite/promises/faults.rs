//! Faults are named, and lose only the record at fault.

use std::os::unix::process::ExitStatusExt;

use snet_tests::harness::{Finished, Project};

use crate::support::{FIRST_LINE, connect, each_run, network, numbers};

/// The last input record is at fault, in a component on the topology's second line.
fn check(project: &Project, input: &str, expected: &str, record: &str) {
    each_run(project, |job| {
        assert_names_second_line(job.run(input).exited(1).wrote(expected).said(record));
    });
}

#[track_caller]
fn assert_names_second_line(run: Finished) {
    let place = format!("net.snet:{}:", FIRST_LINE + 1);
    let run = run.said(&place);
    let column = run.stderr.split_once(&place).map_or("", |(_, rest)| rest);
    assert!(column.starts_with(|c: char| c.is_ascii_digit()), "no column: {run}");
}

#[test]
fn division_by_zero() {
    for division in ["{<n=6/n>}", "{<n=3+6%n>}", "if <6/n == 3> then {<n=3>} else "] {
        let project = connect(&format!("copy .. [{{<n>}} -> {{<n>}}]\n.. [{{<n>}} -> {division}]"));
        check(&project, "{<n=2>}\n{<n=0>, <x=7>}", "{<n=3>}", "{<n=0>, <x=7>}");
    }
}

#[test]
fn division_by_zero_in_a_guard() {
    let project = connect("[{<n>} -> {<n=n+1>}]\n** {<n>} if <6/n == 3>");
    check(&project, "{<n=1>}\n{<n=0>}", "{<n=2>}", "{<n=0>}");
    let project = connect("[| {<m>},\n{<n>} if <6/n == 1> |]");
    check(&project, "{<n=2>}\n{<n=0>}", "{<n=2>}", "{<n=0>}");
}

#[test]
fn a_wrong_variant_number() {
    for variant in [0, 2, -1] {
        let record = format!("{{<n={variant}>}}");
        check(&connect("\nemit_variant"), &format!("{{<n=1>}}\n{record}"), "{<n=1>}", &record);
    }
}

#[test]
fn a_record_that_a_component_cannot_take() {
    for component in ["copy", "[] ! <n>", "(copy | unwrap)", "[{<n>} -> {<n=n*n>}]"] {
        check(&connect(&format!("[] ..\n{component}")), "{<n=1>}\n{<x=2>}", "{<n=1>}", "{<x=2>}");
    }
}

#[test]
fn a_record_that_a_starred_synchrocell_can_neither_store_nor_release() {
    let project = connect("\n[| {<a>}, {<b>} |] * {<a>, <b>}");
    check(&project, "{<a=1>}\n{<b=2>}\n{<x=3>}", "{<a=1>, <b=2>}", "{<x=3>}");
}

#[test]
fn a_missing_label_that_nothing_uses_is_no_fault() {
    each_run(&connect("[{<a>, <b>} -> {<a>}] .. [| {<a>}, {<c>} |]"), |job| {
        job.run("{<a=1>}\n{<a=2>}").succeeded().wrote("{<a=2>}");
    });
    each_run(&connect("[| {<a>}, {<b>} |]"), |job| {
        job.run("{<x=1>}").succeeded().wrote("{<x=1>}");
    });
}

#[test]
fn input_is_checked_against_a_signature_and_for_binding_tags() {
    let declared = network("net top ({<n>} -> {<n>}) connect [];");
    for (project, bad) in [(declared, "{<x=2>}"), (connect("[]"), "{<#k=2>}")] {
        each_run(&project, |job| {
            job.run(&format!("{{<n=1>}}\n{bad}\n{{<n=3>}}")).exited(1).wrote("{<n=1>}").said(bad);
        });
    }
}

#[test]
fn malformed_input_is_reported_with_its_line() {
    let xml = r#"<record type="data"><tag label="n">1</tag></record>"#;
    let inputs = [
        "{<n=1>}".to_owned() + &"\n".repeat(76) + "{<n=x>}\n{<n=3>}",
        xml.to_owned() + &"\n".repeat(76) + &xml.replace('1', "1x"),
        xml.to_owned() + &"\n".repeat(76) + r#"<record type="data"><tag label="n">"#,
    ];
    each_run(&connect("copy"), |job| {
        for input in &inputs {
            let run = job.clone().args(["--to", "text"]).run(input).exited(1).wrote("{<n=1>}");
            assert!(run.stderr.contains("line 77: "), "{run}");
        }
    });
}

#[test]
fn a_fault_closes_the_input_and_work_in_flight_finishes() {
    each_run(&connect("[{<n>} -> {<n=6/n>}] .. nap"), |job| {
        let mut program = job.args(["--to", "xml"]).start();
        program.send("{<n=2>}\n{<n=0>}");
        let run = program.wait().exited(1);
        assert!(run.stdout.contains(">3</tag>") && !run.stdout.contains("terminate"), "{run}");
    });
}

#[test]
fn a_fault_drops_only_its_own_record() {
    let topology = "count .. [{<n>} -> {<n = n + 1 / (n - 700) / 2>}] .. copy";
    each_run(&connect(topology), |job| {
        job.run("{<count=2000>}").exited(1).wrote(&numbers((0..2000).filter(|&n| n != 700)));
    });
}

#[test]
fn a_failed_write() {
    each_run(&connect("count"), |job| {
        job.clone().args(["-o", "/dev/full"]).run("{<count=3>}").exited(1).said("No space left");
        // A reader that has gone is no fault.
        let mut program = job.start();
        program.hang_up();
        program.send("{<count=100000>}");
        let end = program.wait();
        assert_eq!((end.status.signal(), &*end.stderr), (Some(libc::SIGPIPE), ""));
    });
}

#[test]
fn a_box_that_crashes_is_named() {
    let project = Project::new("box fragile((<n>) -> (<n>)); net top connect fragile;")
        .with_source(
            "boxes.c",
            "#include <signal.h>\nvoid *fragile(void *hnd) { raise(SIGSEGV); return hnd; }",
        );
    each_run(&project, |job| {
        assert!(!job.run("{<n=1>}").said("fragile").status.success());
    });
}

#[test]
fn records_left_in_synchrocells_give_a_warning() {
    for operator in ["", "* {<a>, <b>}", "! <a>"] {
        let project =
            Project::new(&format!("net top\nconnect\n[| {{<a>}}, {{<b>}} |] {operator};"));
        each_run(&project, |job| {
            assert_names_second_line(job.run("{<a=1>}").succeeded().wrote("").said("warning"));
        });
    }
}
