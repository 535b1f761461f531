//! Profiles, traces, stuck records and symbols, mostly on the manual's example.

use std::collections::BTreeMap;

use serde_json::Value;
use snet_tests::conformance::Case;

use crate::project::{Project, assert_has, eventually, manual_page, repository};

fn orders() -> Project {
    let project = Project::copy_of("docs/examples/inspect");
    project.quietly("snetc orders.snet boxes.c -g -o orders; sh input.sh > in.txt");
    project
}

/// The rows of a profile as their words, without the share and the time.
fn rows(profile: &str) -> Vec<String> {
    let rows = profile.lines().filter(|line| line.starts_with(' ') && line.contains("%  "));
    rows.map(|row| row.split_whitespace().skip(3).collect::<Vec<_>>().join(" ")).collect()
}

/// The slices of a trace, which must lie on named rows and not overlap there.
fn slices(trace: &str, workers: usize) -> Vec<Value> {
    let mut trace: Value = serde_json::from_str(trace).unwrap();
    let Value::Array(events) = trace["traceEvents"].take() else { panic!("no events") };
    let (slices, names): (Vec<_>, Vec<_>) =
        events.into_iter().partition(|event| event["ph"] == "X");
    let rows = names.iter().filter(|event| event["name"] == "thread_name");
    let mut ends: BTreeMap<_, _> = rows.map(|row| (row["tid"].as_u64(), 0.0)).collect();
    assert_eq!(ends.len(), workers);
    assert!(slices.iter().all(|slice| slice["tid"] != 0 && slice["tid"] != slice["pid"]));
    for slice in &slices {
        let [start, length] = ["ts", "dur"].map(|key| slice[key].as_f64().unwrap());
        let end = ends.get_mut(&slice["tid"].as_u64()).unwrap();
        assert!(start + 1e-4 >= std::mem::replace(end, start + length), "{slice} overlaps");
    }
    slices
}

#[test]
fn the_manual_finds_the_slow_box_and_the_stuck_cells() {
    let project = orders();
    let said = project.ok("./orders -i in.txt -o out.txt -w 2 --profile --trace trace.json").stderr;
    let (warnings, profile) = said.split_at(said.find("profile of").unwrap());
    let manual = manual_page("guide/debugging.md");
    assert_has(warnings, &["5 synchrocells still wait for {<paid>}"]);
    assert_has(&manual, &[warnings]);

    let found = rows(profile);
    assert_eq!(found[0], "19995 calls 19995 out box sign orders.snet:7:6");
    assert_has(
        &found.join("\n"),
        &["20000 calls 20000 out box price", " peak 6 left cell orders.snet:6:6"],
    );
    assert_has(profile, &["worker 1: ", " s busy, ", "bottleneck: box sign at orders.snet:7:6"]);
    let without_peak = |row: &String| row.split(" peak ").last().unwrap().to_owned();
    let shown: Vec<_> = rows(&manual).iter().map(without_peak).collect();
    assert!(found.iter().all(|row| shown.contains(&without_peak(row))), "{found:?}\n{shown:?}");

    let signing =
        slices(&project.read("trace.json"), 2).into_iter().filter(|s| s["name"] == "box sign");
    assert_eq!(signing.map(|slice| slice["args"]["records"].as_u64().unwrap()).sum::<u64>(), 19995);

    project.write("profile.txt", &said);
    let picture = project.quietly("snetc graph orders.snet --profile profile.txt");
    let share = profile.lines().nth(1).unwrap().split_whitespace().next().unwrap();
    assert_has(&picture, &[&format!("{share} of the time")]);
}

#[test]
fn profiling_and_tracing_change_the_result_of_no_conformance_program() {
    let project = Project::new(&[]);
    let folders = std::fs::read_dir(repository().join("snet-tests/conformance")).unwrap();
    let mut count = 0;
    for folder in folders.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        let case = Case::load(folder.file_name().unwrap().to_str().unwrap());
        if case.reject {
            continue;
        }
        let flags = "-w 3 --to text --profile --trace trace";
        let script = format!(
            "snetc run -v0 $(ls '{}'/*.snet '{0}'/*.c 2> /dev/null | sed 's/ /?/g') -- {flags}",
            folder.display()
        );
        let end = project.job(&script).run(&case.input()).succeeded().said("\nbottleneck: ");
        case.check(&end.stdout, &end);
        assert!(rows(&end.stderr).iter().all(|row| row.contains(".snet:")), "{end}");
        assert!(!slices(&project.read("trace"), 3).is_empty(), "{end}");
        count += 1;
    }
    assert!(count > 50);
}

#[test]
fn a_trace_is_capped_and_says_so() {
    // No pipeline runs a box with static data, so each call is an event of its own.
    let project = Project::new(&[
        (
            "a \"b\".snet",
            "net loop { box down((<n>) -> (<n>) | (<done>)); } connect down \\ {<n>};",
        ),
        (
            "down.c",
            "#include <C4SNet.h>\n\
             int calls;\n\
             void *down(void *h, int n) { calls++; C4SNetOut(h, n ? 1 : 2, n - 1); return h; }",
        ),
    ]);
    let end = project.job("snetc run *.snet down.c -- -w 1 --trace trace").run("{<n=260000>}");
    end.succeeded().wrote("{<done=-1>}").said("the trace is capped at 250000 events");
    let trace = project.read("trace");
    let lines: Vec<_> = trace.lines().collect();
    assert_eq!(lines.iter().filter(|line| line.contains(r#""ph":"X""#)).count(), 250_000);
    let start: Value = serde_json::from_str(&format!("{}{{}}]}}", lines[..20].concat())).unwrap();
    assert!(start["otherData"]["droppedEvents"].as_u64().unwrap() >= 10_000);
    assert_has(
        start["traceEvents"][10]["args"]["position"].as_str().unwrap(),
        &["a \"b\".snet:1:"],
    );
}

#[test]
fn stuck_cells_are_described_in_the_terms_of_the_source() {
    for (net, input, warning) in [
        (
            "[| {a}, {b}, {<c>} |]",
            "{b=1}",
            "a synchrocell still waits for {a} and {<c>}\n  it holds {b=(int)1}\n",
        ),
        (
            "[| {a}, {b} |] * {a, b}",
            "{a=1}\n{a=2}\n{a=3}\n{b=4}",
            "2 synchrocells still wait for {b}\n  one holds {a=(int)2}\n  one holds {a=(int)3}\n",
        ),
        (
            "(([{<j>} -> {}] .. [| {a}, {b} |]) ! <j>) ! <i>",
            "{a=1, <i=1>, <j=-2>}",
            "a synchrocell still waits for {b}\n  replica <i=1> <j=-2> holds {a=(int)1, <i=1>}\n",
        ),
    ] {
        let source = format!("net n connect {net};");
        let project = Project::new(&[("n.snet", &source)]);
        let expected =
            format!("n: warning: n.snet:1:{}: {warning}", source.find("[|").unwrap() + 1);
        for level in ["-O0", "-O2"] {
            let end = project.job(&format!("snetc run -v0 {level} n.snet")).run(input).succeeded();
            assert_eq!(end.stderr, expected, "{net} at {level}");
        }
    }
}

#[test]
fn sigusr1_lists_what_waits_and_the_run_goes_on() {
    let project = orders();
    let mut program = project.job("exec ./orders 2> errors").start();
    program.send("{<id=1>, <paid=5>}\n{<id=2>, <paid=5>}\n{<id=2>, items=5}");
    assert_has(&program.receive(), &["<id=2>"]);
    let report = eventually(|| {
        project.quietly(&format!("kill -USR1 {}", program.id()));
        Some(project.read("errors"))
            .filter(|it| it.contains("3 records in, 1 out, 1 in synchrocells"))
    });
    let note = "note: orders.snet:6:6: a synchrocell still waits for {<total>}\n  \
                replica <id=1> holds {<id=1>, <paid=5>}\n";
    assert_has(&report, &[note]);
    program.send("{<id=1>, items=7}");
    assert_has(&program.finish().succeeded().stdout, &["<id=1>, <owed=2>"]);
    assert!(!project.read("errors").contains("warning"));
}

#[test]
fn gdb_walks_from_generated_code_through_a_box() {
    let project = orders();
    let gdb = "gdb -nx -batch -ex 'rbreak orders.emit.sign' -ex run -ex backtrace";
    let session = project.ok(&format!("{gdb} --args orders -i in.txt -o out.txt")).stdout;
    let frames: Vec<_> = session.lines().filter(|line| line.starts_with('#')).collect();
    for (frame, name) in ["orders.emit.sign", "boxes.c:", "orders.call.sign"].iter().enumerate() {
        assert_has(frames[frame], &[name]);
    }
    assert_has(&session, &["start_thread"]);
    // perf needs each function's size as well.
    let symbols = project.quietly("nm -S orders | awk 'NF == 4 && $3 == \"t\" { print $4 }'");
    assert_has(&symbols, &["orders.call.price.", "orders.join.line6.", "orders.region.line6."]);
}
