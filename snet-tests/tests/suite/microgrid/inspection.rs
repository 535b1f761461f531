//! Seeing inside a simulated network: cells, profiles, traces, progress and signals.

use std::os::unix::process::ExitStatusExt;

use serde_json::Value;
use snet_tests::harness::{Job, Running, scratch};
use snet_tests::read;

use super::{build, cycles, measure};
use crate::support::numbers;

const ENDLESS: &str = "([{<n>} -> {<n=n+1>}; {<o=n>}] .. (copy | [{<o>} -> {<o>}])) * {<o>}";

fn signal(program: &Running, signal: i32) {
    // SAFETY: the process is our child, and has not been waited for.
    assert_eq!(unsafe { libc::kill(program.id() as i32, signal) }, 0);
}

/// The words of the first line that has this text.
fn row<'a>(report: &'a str, text: &str) -> Vec<&'a str> {
    let line = report.lines().find(|line| line.contains(text));
    line.unwrap_or_else(|| panic!("no {text:?} in {report}")).split_whitespace().collect()
}

#[test]
fn the_profile_finds_a_slow_box_and_a_full_cell() {
    let program = build(
        "count .. copy .. nap .. [{<n>} -> if <n < 7> then {<a=n>} else {<b=n>}]
         .. [| {<a>}, {<b>} |] * {<a>, <b>}",
    );
    let (run, profiled) = measure(program.on(4).arg("--profile"), "{<count=10>}");
    let table = run.stderr.split_once("profile of `top`").unwrap().1;
    let hottest: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(hottest[3..9], ["10", "calls", "10", "out", "box", "nap"]);
    assert!((45_000_000..45_100_000).contains(&hottest[1].parse().unwrap()), "{table}");
    assert!(hottest[9].ends_with("net.snet:2:34"), "{table}");
    assert_eq!(row(table, "box count")[3..7], ["1", "calls", "10", "out"]);
    assert_eq!(row(table, " cell ")[3..7], ["7", "peak", "4", "left"]);
    assert_eq!(row(table, "core 3:")[5], profiled["cores"][3]["idle"].to_string());
    assert_eq!(row(table, "bottleneck")[1..3], ["box", "nap"]);
    assert_eq!(profiled, measure(program.on(4), "{<count=10>}").1);
}

#[test]
fn the_profile_does_not_blame_a_producer_that_is_held_back() {
    let job = build("flood .. drain");
    let run = job.on(4).args(["--profile", "-c", "1:drain"]).run("{<count=1000>}").succeeded();
    let spent = |name| row(&run.stderr, name)[1].parse::<u64>().unwrap();
    assert!(spent("box drain") > 100_000_000 && spent("box flood") < 10_000_000, "{run}");
}

#[test]
fn the_profile_says_when_calls_are_too_short() {
    let run = build("copy ! <n>").on(16).arg("--profile").run(&numbers(0..200)).succeeded();
    run.said("bottleneck: moving records");
}

fn trace(job: Job, input: &str) -> (String, Value, Value) {
    let folder = scratch();
    let file = folder.path().join("trace.json");
    let (run, stats) = measure(job.arg("--trace").arg(&file), input);
    (run.stderr, stats, serde_json::from_str(&read(&file)).unwrap())
}

#[test]
fn the_trace_has_a_row_of_nested_slices_for_each_core() {
    let (_, stats, trace) = trace(build("count .. uneven .. nap").on(4), "{<count=40>}");
    let events = trace["traceEvents"].as_array().unwrap();
    let rows = events.iter().filter(|event| event["name"] == "thread_name");
    let rows: Vec<_> = rows.map(|row| row["args"]["name"].as_str().unwrap()).collect();
    assert_eq!(rows, ["core 0", "core 1", "core 2", "core 3"]);
    // Perfetto takes a row numbered 0, or like its process, for the process's main thread.
    let is_ambiguous = |event: &Value| event["tid"] == 0 || event["tid"] == event["pid"];
    assert!(!events.iter().filter(|event| event["ph"] == "X").any(is_ambiguous));

    let nanos = |time: &Value| (time.as_f64().unwrap() * 1e3).round();
    let slices = Vec::from_iter(
        events
            .iter()
            .filter(|event| event["ph"] == "X")
            .map(|event| (event, nanos(&event["ts"]), nanos(&event["ts"]) + nanos(&event["dur"]))),
    );
    for (event, start, end) in &slices {
        assert!(*end <= cycles(&stats));
        let crosses = |(other, from, to): &(&Value, f64, f64)| {
            other["tid"] == event["tid"] && start < from && from < end && end < to
        };
        assert!(!slices.iter().any(crosses), "{event}");
    }
    let naps = slices.iter().filter(|(event, ..)| event["name"] == "box nap");
    let milliseconds = naps.map(|(_, start, end)| end - start).sum::<f64>() / 1e6;
    assert_eq!(milliseconds.round(), f64::from((0..40).sum::<i32>()));
}

#[test]
fn a_run_that_reaches_its_cycle_limit_still_writes_its_profile_and_trace() {
    let (folder, program) = (scratch(), build("([{<n>} -> {<n>}] .. copy) * {<n>} if <n < 0>"));
    let file = folder.path().join("trace.json");
    let job = program.on(1).args(["--profile", "--max-cycles", "1000000", "--trace"]);
    let run = job.arg(&file).run("{<n=1>}").exited(1).said("bottleneck").said("still running");
    let calls: usize = row(&run.stderr, "box copy")[3].parse().unwrap();
    assert!(calls > 100 && read(&file).matches("box copy").count() >= calls, "{run}");
}

#[test]
fn sigusr1_lists_the_cells_of_an_idle_or_a_busy_chip() {
    let cell = "[| {<a>}, {<b>} |] ! <a>";
    for busy in [false, true] {
        let (folder, built) =
            (scratch(), build(&format!("{ENDLESS} | {cell} | [{{<e>}} -> {{<e>}}]")));
        let errors = folder.path().join("errors");
        let shell = Job::new("sh").args(["-c", r#"exec "$@" 2>"$0""#]).arg(&errors);
        let mut program = built.on(4).under(shell).start();
        program.send(if busy { "{<a=3>, f=7}\n{<n=0>}" } else { "{<a=3>, f=7}\n{<e=1>}" });
        let mut report = String::new();
        program.receive();
        // The record may not have reached its cell when the first signal comes.
        while !report.contains("1 in synchrocells") {
            signal(&program, libc::SIGUSR1);
            match busy {
                true => (0..100).for_each(|_| _ = program.receive()),
                false => std::thread::sleep(std::time::Duration::from_millis(100)),
            }
            report = read(&errors);
        }
        assert!(report.contains("waits for {<b>}\n  replica <a=3> holds {<a=3>, f=(int)7}"));
    }
}

#[test]
fn ctrl_c_leaves_whole_records_the_profile_and_the_statistics() {
    let (folder, built) = (scratch(), build(ENDLESS));
    let file = folder.path().join("stats.json");
    let mut program = built.on(4).arg("--profile").arg("--stats").arg(&file).start();
    program.send("{<n=0>}");
    assert_eq!(program.receive(), "{<o=0>}");
    signal(&program, libc::SIGINT);
    let run = program.wait().said("bottleneck");
    assert_eq!(run.status.signal(), Some(libc::SIGINT));
    assert!(run.stdout.lines().zip(1..).all(|(line, n)| line == format!("{{<o={n}>}}")), "{run}");
    assert!(cycles(&serde_json::from_str(&read(&file)).unwrap()) > 0.0);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let built = build(ENDLESS);
    let mut program = built.on(4).start();
    program.send("{<n=0>}");
    program.receive();
    program.hang_up();
    let run = program.wait();
    assert_eq!((run.status.signal(), run.stderr.as_str()), (Some(libc::SIGPIPE), ""));
}

#[test]
fn progress_shows_on_a_terminal_only() {
    let (folder, built) = (scratch(), build(ENDLESS));
    std::fs::write(folder.path().join("in.txt"), "{<n=0>}").unwrap();
    let job = built.on(4).args(["-i", "in.txt"]).in_folder(folder.path());
    let mut piped = job.start();
    piped.receive();
    let words = Job::new("bash").args(["-c", r#"exec script -qec "exec ${*@Q}" /dev/null"#, "-"]);
    let mut terminal = job.under(words).start();
    let shown = std::iter::repeat_with(|| terminal.receive()).find(|line| line.contains('\r'));
    let shown = shown.unwrap();
    assert!(shown.starts_with("\r\x1b[K100%, 1 records in, "), "{shown:?}");
    assert!(shown.contains(" cycles/s\r\x1b[K{<o="), "{shown:?}");
    signal(&piped, libc::SIGINT);
    assert!(!piped.wait().stderr.contains('\r'));
}
