//! What `C4SNetFail` does, however its box is compiled and called.

use serde_json::json;
use snet_tests::harness::{Job, Target, scratch};
use snet_tests::{path, read};

use super::{connect, declared, is_bad, keep_going, lost, text};
use crate::builds::{COMPILERS, build_with, compile_separately, everywhere};
use crate::inlined::path_of;
use crate::support::{numbers, stressed};

#[test]
fn without_the_flag_a_failed_call_closes_the_input() {
    everywhere(&connect("picky"), |job| {
        let mut program = job.args(["--to", "xml"]).start();
        program.send("{<n=2>}\n{<n=3>, <x=1>}");
        let message = "box `picky` failed for the record {<n=3>, <x=1>}: 3 is no good";
        let run = program.wait().exited(1).said(message).said("net.snet:2:17: ");
        assert!(run.stdout.contains(">2</tag>") && !run.stdout.contains("terminate"), "{run}");
    });
}

#[test]
fn a_fault_has_its_cause_its_position_the_tags_and_the_names_of_the_fields() {
    everywhere(&connect("quote"), |job| {
        let (_, faults) = keep_going(&job, r#"{text="why", <k=-4>, other=(int[2])1,2}"#);
        let [fault] = &faults[..] else { panic!("{faults:?}") };
        assert_eq!(fault["error"], "box `quote` failed for the record: why");
        assert!(text(fault, "at").ends_with("net.snet:2:17"), "{fault}");
        assert_eq!(fault["record"], json!({"<k>": -4, "other": null, "text": null}));
    });
}

#[test]
fn the_message_is_formatted_as_by_printf() {
    everywhere(&connect("wordy"), |job| {
        let expected = "box `wordy` failed for the record: \
                        1 1099511627776 s c 5 6 1.5 2.5 3.5 4.5 5.5 6.5 7.5 8.5 9.5 7";
        assert_eq!(keep_going(&job, "{<n=1>}").1[0]["error"], expected);
    });
}

#[test]
fn any_bytes_in_a_message_give_valid_json() {
    everywhere(&connect("quote"), |job| {
        let long = "x".repeat(5000);
        let (_, faults) = keep_going(&job, format!(r#"{{text="\"\\\n\x01\xff%sé{long}"}}"#));
        let expected = format!("box `quote` failed for the record: \"\\\n\u{1}\u{fffd}%sé{long}");
        assert_eq!(faults[0]["error"], expected);
    });
}

#[test]
fn the_outputs_of_a_failed_call_are_kept() {
    for name in ["late", "early"] {
        everywhere(&connect(name), |job| {
            let (run, faults) = keep_going(&job, numbers(0..300));
            run.wrote(&numbers((0..300).map(|n| -n)));
            assert_eq!(lost(&faults), Vec::from_iter((0..300).filter(is_bad)));
        });
    }
}

#[test]
fn a_state_outlives_a_failed_step_that_emits_it() {
    everywhere(&connect("([| {<s>}, {<n>} |] * {<s>, <n>} .. add) \\ {<s>}"), |job| {
        let (run, faults) =
            keep_going(&job, format!("{{<s=0>}}\n{}", numbers((0..500).chain([-1]))));
        run.wrote(&format!("{{<o={}>}}", (0..500).filter(|n| !is_bad(n)).sum::<i32>()));
        assert_eq!(lost(&faults), Vec::from_iter((0..500).filter(is_bad)));
    });
}

#[test]
fn an_initialiser_may_fail() {
    everywhere(&connect("unborn | next"), |job| {
        let (run, faults) = keep_going(&job, "{<n=1>}");
        run.wrote("{<n=2>}");
        assert_eq!((faults.len(), &faults[0]["record"]), (1, &json!({})));
    });
}

#[test]
fn a_wrong_variant_loses_only_its_record() {
    everywhere(&connect("choose"), |job| {
        let (run, faults) = keep_going(&job, numbers([1, 2, 1, 0, 1]));
        run.wrote(&numbers([1, 1, 1]));
        assert_eq!(lost(&faults), [0, 2]);
    });
}

const CHAIN: &str = "next .. picky .. early .. next";

fn check_chain(job: &Job) -> String {
    let (run, faults) = keep_going(job, numbers(0..5000));
    assert_eq!(lost(&faults), Vec::from_iter((1..=5000).filter(is_bad)));
    run.wrote(&numbers((1..=5000).filter(|n| !is_bad(n)).map(|n| 1 - n))).stderr
}

#[test]
fn a_box_that_may_fail_is_inlined_in_c_and_cpp_and_is_not_taken_for_stateful() {
    let source = read(&path("c/bad_records/boxes.c"));
    let cpp = declared(&format!("net top connect {CHAIN}")).with_source("boxes.cpp", &source);
    for project in [connect(CHAIN), cpp] {
        for compilers in COMPILERS {
            let program = build_with(&project, &compilers);
            assert!(!program.diagnostics.contains("note: "), "{}", program.diagnostics);
            let profile = check_chain(&program.on(2).arg("--profile"));
            let path = path_of(&profile, "picky");
            assert!(path.contains("5000 calls in the usual loop"), "{path}");
            assert!(path.contains("it may call `C4SNetFail`"), "{path}");
            (0..4).for_each(|seed| _ = check_chain(&stressed(&program.on(3), seed)));
        }
    }
}

#[test]
fn a_box_that_fails_after_its_output_is_called_directly() {
    let program = connect("late").build(Target::Native, &[]);
    let (run, _) = keep_going(&program.on(1).arg("--profile"), numbers(0..100));
    run.said("it may call `C4SNetFail` after it has emitted");
}

#[test]
fn a_box_that_was_compiled_separately() {
    let folder = scratch();
    let object = compile_separately("c/bad_records/boxes.c", folder.path());
    let project = declared(&format!("net top connect {CHAIN}")).with_file(object);
    check_chain(&project.build(Target::Native, &[]).on(2));
}

#[test]
fn checked_boxes_may_fail_but_must_not_leak() {
    check_chain(&connect(CHAIN).build(Target::Native, &["--check-boxes"]).on(2));
    let program = connect("quote").build(Target::Native, &["--check-boxes"]);
    // The count of the faults is the only error, so no leak is reported.
    keep_going(&program.on(2), r#"{text="why"}"#).0.said("error: ");

    let source = "#include <C4SNet.h>\n\
                  void *quote(void *hnd, c4snet_data_t *text) { C4SNetFail(hnd, \"no\"); return hnd; }";
    let leaky = declared("net top connect quote").with_source("boxes.c", source);
    let program = leaky.build(Target::Native, &["--check-boxes"]);
    let (run, _) = keep_going(&program.on(2), r#"{text="why"}"#);
    assert!(run.stderr.contains("leak"), "{run}");
}
