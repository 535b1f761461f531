//! Types in the `console` blocks of each example's page, and expects what they show.

use std::fs;

use snet_tests::harness::{Job, Target, scratch, snetc};
use snet_tests::{example, path, read};

/// Each command, with the lines below it.
fn transcript(page: &str) -> Vec<(&str, String)> {
    let blocks = page.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next());
    let mut steps: Vec<(&str, String)> = Vec::new();
    for line in blocks.flat_map(str::lines) {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push((command, String::new())),
            None => steps.last_mut().expect("a command comes first").1.extend([line, "\n"]),
        }
    }
    steps
}

fn follow(name: &str, target: Target) {
    type_in(&read(&example(name).join("README.md")), name, target);
}

/// Works in a copy of an example's folder.
fn type_in(page: &str, name: &str, target: Target) {
    let folder = scratch();
    for file in fs::read_dir(example(name)).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    let steps = transcript(page);
    assert!(!steps.is_empty(), "the page of {name} runs nothing");
    let flags: String = target.compiler_flags().iter().map(|flag| format!(" '{flag}'")).collect();
    for (command, shown) in steps {
        let command = command.replace("snetc run", &format!("snetc run{flags}"));
        let script = format!("snetc() {{ \"$0\" \"$@\"; }}; export LC_ALL=C; {command}");
        let shell = Job::new("bash").args(["-c", &script]);
        let run = snetc().in_folder(folder.path()).under(shell).run("").succeeded();
        assert_eq!(run.stdout, shown, "{run}");
        assert!(!run.stderr.contains("warning"), "{run}");
    }
}

macro_rules! pages {
    ($($test:ident),+) => {$(
        fn $test(target: Target) {
            follow(stringify!($test), target);
        }
        on_both_targets!($test);
    )+};
}
pages!(
    cholesky, edges, events, factorial, filter, kmeans, montecarlo, orders, plasma, replicas,
    shapes, weblog
);

#[test]
fn gzip() {
    follow("gzip", Target::Native);
}

#[test]
fn top_down() {
    follow("top-down", Target::Native);
}

#[test]
fn tutorial() {
    type_in(&read(&path("../docs/guide/tutorial.md")), "first", Target::Native);
}

#[test]
fn verilog() {
    type_in(&read(&path("../docs/verilog.md")), "checksum", Target::Native);
}

#[test]
fn readme() {
    let page = read(&path("../README.md")).replace("cargo run --release --", "snetc");
    type_in(&page.replace("docs/examples/orders/", ""), "orders", Target::Native);
    let network = read(&example("orders").join("orders.snet"));
    assert!(page.contains(network.split_once("*/\n").unwrap().1), "the page shows another network");
}
