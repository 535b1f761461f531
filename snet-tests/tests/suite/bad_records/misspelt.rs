//! A fault for a label that the input lacks names the label, the line, and what may have been meant.

use snet_tests::cluster::{self, Launcher, RANKS, Transport};
use snet_tests::harness::{Project, Target};

use super::{connect, keep_going};
use crate::builds::{TARGETS, everywhere};
use crate::hosts::with_host_of;
use crate::support::lines;

const INPUT: &str = "{<level=1>, <n=1>}\n\n{<levl=6>, <n=2>}";
const HELP: &str = "help: did you mean <level> in place of <levl>?";

#[test]
fn at_each_component_that_can_miss_a_label() {
    let components = [
        "[{<level>} -> {<level=level+1>}]",
        "[] ! <level>",
        "([{<level>} -> {}] | [{<other>} -> {}])",
        "[| {<level>}, {<other>} |] * {<level>, <other>}",
    ];
    for component in components {
        everywhere(&connect(&format!("next .. {component}")), |job| {
            let run = job.run(INPUT).exited(1).said(HELP);
            run.said("note: standard input, line 3 has a record without <level>");
        });
    }
}

#[test]
fn a_box_says_what_the_record_lacks_and_a_label_may_be_of_the_wrong_kind_or_case() {
    let cases = [
        (r#"{"n":1}"#, "help: did you mean the tag <n> in place of the field n?"),
        ("{<N=1>}", "help: did you mean <n> in place of <N>?"),
    ];
    everywhere(&connect("next"), |job| {
        for (input, help) in cases {
            job.run(input).exited(1).said("note: the record lacks <n>").said("line 1 ").said(help);
        }
        let run = job.run("{<m=1>}").exited(1).said("line 1 has a record without <n>");
        assert!(!run.stderr.contains("help: "), "{run}");
    });
}

#[test]
fn a_signature_refuses_the_record_with_the_same_help() {
    let project = Project::new(
        "net top ({<n>, <other>} -> {<n>}, {<n>, <level>} -> {<n>}) connect \
                                [{<other>} -> {}] | [{<level>} -> {}];",
    );
    for target in TARGETS {
        let run = project.build(target, &[]).on(1).run(INPUT).exited(1).said("line 3: ");
        run.said("note: the record lacks <level>").said(HELP);
    }
}

#[test]
fn each_listed_fault_names_the_line_of_its_own_record() {
    let program = connect("next .. [] ! <level>").build(Target::Native, &[]);
    let (_, faults) =
        keep_going(&program.on(2), lines(1..=20, |id| format!("{{<id={id}>, <levl=6>, <n=0>}}")));
    assert_eq!(faults.len(), 20);
    for fault in faults {
        let place = format!("line {} has", fault["record"]["<id>"]);
        assert!(fault["notes"][0].as_str().unwrap().contains(&place), "{fault}");
        assert_eq!(fault["notes"][1], HELP);
    }
}

#[test]
fn other_faults_blame_no_line() {
    let program = connect("[{<n>, <level>} -> {<n=1/n>}]").build(Target::Native, &[]);
    let run = program
        .on(1)
        .run("{<levl=6>, <n=1>}\n{<levl=6>, <n=0>}")
        .exited(1)
        .wrote("{<levl=6>, <n=1>}");
    assert_eq!(run.stderr.lines().count(), 1, "{run}");
}

#[test]
fn a_fault_on_another_rank_has_the_same_help() {
    let program = cluster::build(&connect("(next .. [] ! <level>) @ 2"), &[]);
    let run = Launcher::new(RANKS, Transport::SharedMemory).run(&program.on(1), INPUT);
    run.exited(1).said("(on rank 2)").said("note: input, line 3 has").said(HELP);
}

#[test]
fn a_host_gets_the_same_help() {
    with_host_of("c/bad_records/host.c", &connect("[{<N>} -> {<N=N+1>}]"), |host| {
        let run = host.arg("keep-going").run("").succeeded();
        let notes = r#"["note: push 5 has a record without <N>","help: did you mean <N> in place of <n>?"]"#;
        assert!(run.stdout.contains(notes), "{run}");
    });
}
