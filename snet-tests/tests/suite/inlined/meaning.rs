//! Chains of inlined boxes give what the same boxes give when they are called one by one.

use snet_tests::harness::{Project, Target};

use super::{calls_in, declared, network};
use crate::builds::{COMPILERS, build_with};
use crate::support::{lines, stressed, without_membarrier};

/// Compares inlined builds with an unoptimised one, and checks that the box `name` runs in a loop.
/// The network must fix the order of its outputs.
fn check(project: &Project, input: &str, name: &str) {
    let expected = project.build(Target::Native, &["-O0"]).on(1).run(input).succeeded().stdout;
    assert!(expected.lines().count() > 100, "{expected}");
    for compiler in COMPILERS {
        let program = build_with(project, &compiler);
        let profile = program.on(2).arg("--profile").run(input).succeeded().wrote(&expected).stderr;
        assert!(calls_in(&profile, name, "usual") > 0, "{profile}");
        for job in program.on_each_width() {
            job.run(input).succeeded().wrote(&expected);
            (0..8)
                .for_each(|seed| _ = stressed(&job, seed).run(input).succeeded().wrote(&expected));
        }
        without_membarrier(&program.on(2), |job| _ = job.run(input).succeeded().wrote(&expected));
    }
}

const COUNT: &str = "{<count=5000>}";

#[test]
fn a_chain_with_filters_and_boxes_that_drop_records() {
    let chain =
        "count .. triple .. [{<t>} -> {<t = t / 7 + (t % 5 == 1 ? 1 : 0)>, <u = t>}] .. thin .. add
        .. [{<s>, <u>} -> {<t = s - u>}] .. add .. [{<n>} -> {<n = n / 2>}] .. thin";
    check(&network(&format!("net top connect {chain}")), COUNT, "add");
}

#[test]
fn a_variant_replaces_only_the_inherited_labels_that_it_names() {
    check(&network("net top connect count .. triple .. thin .. sort"), COUNT, "sort");
}

/// Records with and without `<t>`, `g` and a label that the network does not know.
fn mixed_input() -> String {
    let optional = ["", ", <t=7>", ", g=(int)8", ", g=(int)9, <t=1>, other=(int)2", ", <more=3>"];
    lines(0..3000, |n| format!("{{<n={n}>{}}}", optional[n * n % 7 % 5]))
}

const MIXED: &str =
    "net top connect thin .. wrap .. thin .. unwrap .. [{<n>} -> {<n = n + 1>}] .. thin
    .. ([{<t>, <n>} -> {<t>, <n>}] || [{g} -> {g}] || [{<w>} -> {<w>}])";

#[test]
fn labels_that_only_some_records_have_are_inherited() {
    check(&network(MIXED), &mixed_input(), "unwrap");
}

#[test]
fn dropped_and_preempted_records_lose_no_field() {
    let (program, input) = (network(MIXED).build(Target::Native, &[]), mixed_input());
    let expected = program.on(2).under_valgrind().run(&input).succeeded().stdout;
    for seed in 0..2 {
        stressed(&program.on(2).under_valgrind(), seed).run(&input).succeeded().wrote(&expected);
    }
}

#[test]
fn a_chain_in_deterministic_combinators() {
    let top = "net top connect count .. [{<n>} -> {<n>, <k = n % 5>, <j = n % 2>}]
        .. (((triple .. thin .. add .. wrap) !! <k>) .. unwrap) !! <j>";
    check(&network(top), COUNT, "add");
}

#[test]
fn a_chain_in_a_star() {
    let top = "net top connect count .. [{<n>} -> {<n>, <s = 0>}]
        .. ([{<n>, <s>} -> {<n = n + 3>}] .. triple .. thin .. add) ** {<s>} if <s % 11 == 4>";
    check(&network(top), "{<count=1000>}", "add");
}

#[test]
fn boxes_in_cpp() {
    let source = format!(
        "#include {:?}\nextern \"C\" void meeting_await(int) {{}}\n",
        snet_tests::path("c/inlined/boxes.c")
    );
    let top = "net top connect count .. triple .. wrap .. thin .. add .. unwrap .. sort";
    check(&declared(top).with_source("boxes.cpp", &source), COUNT, "unwrap");
}

#[test]
fn a_cap_at_run_time_ends_a_chain() {
    let program =
        network("net top connect count .. triple .. thin .. add").build(Target::Native, &[]);
    let expected =
        lines((0..5000).filter(|n| n % 3 > 0), |n| format!("{{<n={n}>, <s={}>}}", 4 * n));
    for seed in 0..8 {
        stressed(&program.on(2).args(["-c", "1:thin"]), seed)
            .run(COUNT)
            .succeeded()
            .wrote(&expected);
    }
}

#[test]
fn a_record_that_a_chain_refuses_is_a_fault_and_the_others_finish() {
    let program = network("net top connect triple .. add").build(Target::Native, &[]);
    let input = lines(0..200, |n| format!("{{<n={n}>}}")) + "{<m=1>}\n";
    let expected = lines(0..200, |n| format!("{{<n={n}>, <s={}>}}", 4 * n));
    program.on(2).run(&input).exited(1).wrote(&expected).said("box `triple`").said("{<m=1>}");
}
