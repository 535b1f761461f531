//! What the front end lets through, every later stage can take.

use crate::project::Project;

const INCREMENT: &str = "[{<n>} -> {<n=n+1>}]";

/// Nets that each use the one before, which `$` stands for.
fn tower(first: &str, count: usize, topology: &str) -> Project {
    let net = |i| format!("net n{} connect {};\n", i + 1, topology.replace('$', &format!("n{i}")));
    let source = format!("net n0 connect {first};\n{}", String::from_iter((0..count).map(net)));
    Project::new(&[("top.snet", &source)])
}

#[track_caller]
fn turns_one_into(project: &Project, n: i32) {
    for level in ["-O0", "-O2"] {
        let run = project.ok(&format!("echo '{{<n=1>}}' | snetc run {level} top.snet"));
        assert_eq!(run.stdout, format!("{{<n={n}>}}\n"));
    }
    project.ok("snetc top.snet -O0 --emit net | snetc opt - --pass default,lower > top.flow
                snetc graph top.snet > top.svg; snetc fmt top.snet");
}

#[test]
fn the_longest_expression_in_the_deepest_net() {
    let sum = format!("[{{<n>}} -> {{<n = {}n>}}]", "n + ".repeat(4095));
    turns_one_into(&tower(&sum, 1020, "$ @ 0"), 4096);
}

#[test]
fn the_deepest_source() {
    let nested = format!("{}[]{}", format!("({INCREMENT} .. ").repeat(1020), ")".repeat(1020));
    turns_one_into(&tower(&nested, 0, ""), 1021);
}

#[test]
fn every_command_refuses_a_net_that_doubles_sixty_times() {
    let project = tower(INCREMENT, 60, "$ .. $");
    for command in ["", "run", "check", "graph", "--target microgrid", "--emit header"] {
        let script = format!("ulimit -v 2000000; snetc {command} top.snet");
        project.fails(&script, 1, &["top.snet:61:5", "the network is too large"]);
    }
    project.holds("top.snet");
}

#[test]
fn a_picture_counts_the_labels_of_a_crowded_stream() {
    let tags = Vec::from_iter((0..500).map(|i| format!("<t{i}>"))).join(",");
    let picture = tower(&format!("[{{}} -> {{{tags}}}]"), 0, "").quietly("snetc graph top.snet");
    assert!(picture.contains("{up to 500 labels}"), "{picture}");
}
