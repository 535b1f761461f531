//! Boxes run concurrently, in stream order and within their caps.

use snet_tests::harness::{Job, Project, Target};
use snet_tests::path;

use crate::support::{connect, each_level, each_run, lines, network_with_metadata, numbers};

fn capped(cap: u32, topology: &str) -> Project {
    let metadata =
        format!(r#"<metadata><boxdefault><concurrency value="{cap}"/></boxdefault></metadata>"#);
    network_with_metadata(&metadata, &format!("net top connect {topology};"))
}

/// Ends only if so many calls of `meet`, each under its own `<k>`, are under way at once.
fn assert_meet(job: Job, party: usize) {
    let input = lines(0..party, |k| format!("{{<k={k}>, <n=0>, <party={party}>}}"));
    job.run(&input)
        .succeeded()
        .wrote_in_any_order(&lines(0..party, |k| format!("{{<k={k}>, <n=0>}}")));
}

/// The most calls of `visit` with one value of `<room>` that ran at once, over 100 records.
fn most_concurrent_calls(job: Job, rooms: usize) -> u32 {
    let run = job.run(&lines(0..100, |i| format!("{{<room={}>}}", i % rooms))).succeeded();
    let counts = run.stdout.lines().map(|line| line.trim_matches(|c: char| !c.is_ascii_digit()));
    let counts: Vec<u32> = counts.map(|count| count.parse().unwrap()).collect();
    assert_eq!(counts.len(), 100);
    counts.into_iter().max().unwrap()
}

#[test]
fn one_box_runs_on_every_worker() {
    each_level(&connect("meet"), |program| {
        for workers in [2, 8] {
            assert_meet(program.on(workers), workers);
        }
    });
}

#[test]
fn outputs_keep_stream_order() {
    each_run(&connect("count .. dawdle .. copy"), |job| {
        job.run("{<count=3000>}").succeeded().wrote(&numbers(0..6000));
    });
}

#[test]
fn metadata_caps_the_calls() {
    for cap in [1, 3] {
        each_level(&capped(cap, "visit"), |program| {
            assert!(most_concurrent_calls(program.on(8), 1) <= cap)
        });
    }
    each_level(&capped(3, "meet"), |program| assert_meet(program.on(8), 3));
}

#[test]
fn a_cap_holds_for_each_replica() {
    each_level(&capped(1, "visit ! <room>"), |program| {
        assert_eq!(most_concurrent_calls(program.on(8), 4), 1)
    });
    each_level(&capped(1, "meet ! <k>"), |program| assert_meet(program.on(8), 4));
}

#[test]
fn a_cap_holds_for_each_place() {
    let topology = "[{<k>} -> if <k == 0> then {<k>, <a>} else {<k>, <b>}]
        .. ([{<a>} -> {}] .. meet | [{<b>} -> {}] .. meet)";
    each_level(&capped(1, topology), |program| assert_meet(program.on(8), 2));
}

#[test]
fn the_program_s_flag_caps_the_calls() {
    each_level(&connect("visit"), |program| {
        assert!(most_concurrent_calls(program.on(8).args(["-c", "2"]), 1) <= 2)
    });
    each_level(&connect("meet"), |program| assert_meet(program.on(8).args(["-c", "2"]), 2));
}

#[test]
fn the_old_threading_layers_run_one_call_at_a_time() {
    for layer in ["pthread", "lpel"] {
        let program = connect("visit").build(Target::Native, &["-threading", layer]);
        assert_eq!(most_concurrent_calls(program.on(8), 1), 1);
    }
}

/// The boxes in one file with the state that they share.
fn with_static_data(network: &str) -> Project {
    let folder = path("c/promises");
    let include = |file| format!("#include {:?}\n", folder.join(file));
    Project::new(network).with_source("stateful.c", &(include("boxes.c") + &include("meeting.c")))
}

#[test]
fn a_box_with_static_data_runs_one_call_at_a_time_in_the_whole_program() {
    let project = with_static_data(
        "box visit((<room>) -> (<present>));
         net top connect ([{<room>} -> {<room=0>}] .. visit) ! <room>
                      .. [{<present>} -> {<room=0>, <before=present>}] .. visit
                      .. [{<present>, <before>} -> {<present = present max before>}];",
    );
    each_level(&project, |program| {
        assert_eq!(most_concurrent_calls(program.on(8), 4), 1);
        let note = &program.diagnostics;
        assert!(note.contains("visit") && note.contains("concurrency"), "{note}");
    });
}

#[test]
fn metadata_lifts_the_cap_of_a_box_with_static_data() {
    let project = with_static_data(
        r#"<metadata><box name="meet"><concurrency value="2"/></box></metadata>
           box meet((<n>, <party>) -> (<n>));
           net top connect meet;"#,
    );
    each_level(&project, |program| assert_meet(program.on(2), 2));
}
