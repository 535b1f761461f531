//! `--log`, which shows the records at a component.

use snet_tests::harness::{Project, Target};

use crate::builds::TARGETS;

const NETWORK: &str = "net double connect [{<n>} -> {<n=2*n>}];
net top connect double
  .. [{<n>} -> {<a=n>}; {<b=n+1>}] .. [| {<a>}, {<b>} |] * {<a>, <b>};";

fn log(target: Target, component: &str) -> Vec<String> {
    let project = Project::new(NETWORK);
    let run = project.build(target, &["--log", component]).on(1).run("{<n=1>, x=\"y\"}");
    let run = run.succeeded().wrote("{<a=2>, <b=3>, x=\"y\"}");
    let logged = run.stderr.lines().filter_map(|line| line.split_once("net.snet:"));
    logged.map(|(_, line)| line.to_owned()).collect()
}

#[test]
fn a_net_is_logged_by_its_name() {
    for target in TARGETS {
        let expected =
            ["2:17: before double: {<n=1>, x=\"y\"}", "2:17: after double: {<n=2>, x=\"y\"}"];
        assert_eq!(log(target, "double"), expected);
    }
}

#[test]
fn a_cell_is_logged_by_its_position() {
    let expected = [
        "3:39: before synchrocell: {<a=2>, x=\"y\"}",
        "3:39: before synchrocell: {<b=3>, x=\"y\"}",
        "3:39: after synchrocell: {<a=2>, <b=3>, x=\"y\"}",
    ];
    assert_eq!(log(Target::Native, "3:39"), expected);
    assert_eq!(log(Target::Native, "3").len(), 6);
}

#[test]
fn a_component_that_does_not_exist_is_an_error() {
    let project = Project::new(NETWORK);
    let build =
        project.compiler(Target::Native, &["--emit=net", "--log", "top", "--log", "dubble"]);
    build.run("").exited(1).said("fits no component").said("`--log dubble`");
}
