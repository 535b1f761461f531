//! Bad lines of the input are skipped where the next line is a safe place to go on.

use serde_json::json;
use snet_tests::harness::{Job, Project, scratch};

use super::{keep_going, text};
use crate::builds::TARGETS;
use crate::support::numbers;

fn on_each_target(mut test: impl FnMut(Job)) {
    let project = Project::new("net top ({<n>} -> {<n>}) connect [];");
    for target in TARGETS {
        let program = project.build(target, &[]);
        test(program.on(2).args(["--to", "text"]));
    }
}

#[test]
fn a_malformed_line_is_reported_with_its_number_and_text() {
    let bad: [&[u8]; 8] = [
        b"{<n=x>}",
        b"{<n=1>",
        b"{s=\"open}",
        b"junk {<n=9>}",
        b"[1]",
        b"\xff\"\\\x01",
        b"\0",
        b"{,",
    ];
    on_each_target(|job| {
        for good in ["{<n=1>}", "{\"<n>\":1}"] {
            let input = bad.map(|line| [good.as_bytes(), b"\n", line, b"\r\n"].concat()).concat();
            let (run, faults) = keep_going(&job, input.trim_ascii_end());
            run.wrote(&numbers([1; 8]));
            assert_eq!(faults.len(), bad.len());
            for (nth, (fault, line)) in faults.iter().zip(bad).enumerate() {
                assert_eq!(text(fault, "record"), String::from_utf8_lossy(line));
                assert!(text(fault, "at").ends_with(&format!("input, line {}", 2 * nth + 2)));
                assert!(!text(fault, "error").is_empty());
            }
        }
    });
}

#[test]
fn the_rest_of_the_line_is_skipped_after_a_bad_record() {
    on_each_target(|job| {
        let (run, faults) = keep_going(&job, "{<n=x>}\n{<n=1>} {<n=y>} {<n=2>}\n{<n=3>}");
        run.wrote(&numbers([1, 3]));
        let skipped = Vec::from_iter(faults.iter().map(|fault| text(fault, "record")));
        assert_eq!(skipped, ["{<n=x>}", "{<n=y>} {<n=2>}"]);
    });
}

#[test]
fn a_record_that_the_net_refuses_is_reported_in_any_format() {
    let xml = |tag| format!("<record type=\"data\"><tag label=\"{tag}\">1</tag></record>\n");
    on_each_target(|job| {
        for input in ["{<n=1>}\n{<x=1>}\n{<n=1>}".into(), ["n", "x", "n"].map(xml).concat()] {
            let (run, faults) = keep_going(&job, input);
            run.wrote(&numbers([1, 1]));
            assert_eq!(faults[0]["record"], json!({"<x>": 1}));
            assert!(text(&faults[0], "at").ends_with("input, line 2"));
        }
    });
}

#[test]
fn input_without_a_safe_place_to_go_on_is_closed() {
    let xml = |n| format!("<record type=\"data\"><tag label=\"n\">{n}</tag></record>\n");
    let cases = [
        ("xml", ["1", "x", "3"].map(xml).concat(), "{<n=1>}", "line 2: "),
        ("json", "[\n{\"<n>\":1},\n{\"<n>\":x},\n{\"<n>\":3}]".into(), "{<n=1>}", "line 3: "),
        ("text", "{\0<\0n\0>\0}\0\n\0".into(), "", "line 1: "),
    ];
    on_each_target(|job| {
        for (format, input, output, place) in &cases {
            let folder = scratch();
            let job = job.clone().in_folder(folder.path());
            let run = job.args(["--errors", "errors", "--from", format]).run(input);
            run.exited(1).wrote(output).said(place).said("error: ");
        }
    });
}
