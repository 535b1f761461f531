//! The subcommands and their flags.

use crate::project::{DOUBLE_NET, Project, TWICE_C, assert_has};

const CHAIN: &str = "net chain connect [{<n>} -> {<n=n+1>}] .. [{<n>} -> {<m=n*2>}];\n";

#[test]
fn every_level_and_cpu_gives_the_same_result() {
    let project = Project::double();
    for flags in ["-O0", "-O1", "-O 2", "-O3 -g", "--cpu native", "--target x86_64"] {
        project.quietly(&format!("snetc double.snet boxes.c {flags}"));
        project.doubles("./a.out");
    }
}

#[test]
fn run_passes_flags_and_status_on_and_leaves_nothing() {
    let project = Project::new(&[("half.snet", "net half connect [{<n>} -> {<m=84/n>}];")]);
    let json = project.quietly("echo '{<n=2>}' | snetc run half.snet -- -w 1 --to json");
    assert_eq!(json, "{\"<m>\":42}\n");
    project.fails("echo '{<n=0>}' | snetc run half.snet", 1, &["half.snet:1:"]);
    project.holds("half.snet");
}

#[test]
fn check_prints_the_signature_of_the_top_net() {
    let project = Project::new(&[("double.snet", DOUBLE_NET)]);
    assert_eq!(project.quietly("snetc check double.snet"), "{<n>} -> {<m>}\n");
    project.write("two.snet", "net a connect [{x} -> {y=x}];\nnet b connect [{p} -> {q=p}];\n");
    assert_eq!(project.ok("snetc check two.snet").stdout, "{p} -> {q}\n");
    assert_eq!(project.ok("snetc check --top a two.snet").stdout, "{x} -> {y}\n");
}

#[test]
fn mistakes_in_the_source_give_1_and_on_the_command_line_2() {
    let project = Project::double();
    project.write("bad.snet", "net bad connect nothing ..;\n");
    project.fails("snetc bad.snet", 1, &["bad.snet:1:27", "net bad connect nothing"]);
    project.fails("snetc check bad.snet", 1, &["bad.snet:1:27"]);
    project.fails("snetc absent.snet", 1, &["absent.snet"]);
    project.fails("snetc double.snet absent.c", 1, &["cannot read absent.c"]);
    project.fails("snetc double.snet -frobnicate", 2, &["unknown flag `-frobnicate`"]);
    project.fails("snetc double.snet -O4", 2, &["-O"]);
    project.fails("snetc boxes.c", 2, &["no network"]);
    project.fails("snetc double.snet bad.snet", 2, &["both networks"]);
    project.fails("snetc double.snet notes.txt", 2, &["notes.txt"]);
    project.holds("bad.snet boxes.c double.snet");
}

#[test]
fn defines_and_include_folders_reach_the_network_and_the_boxes() {
    let project = Project::new(&[
        ("inc/decl.snet", "box scale((<n>) -> (<m>));\n"),
        ("inc/offset.h", "#define OFFSET 1\n"),
        ("n.snet", "#include \"decl.snet\"\nnet n connect scale .. [{<m>} -> {<m=m*K>}];\n"),
        (
            "b.c",
            "#include <C4SNet.h>\n#include <offset.h>\n\
             void *scale(void *h, int n) { C4SNetOut(h, 1, n * K + OFFSET); return h; }\n",
        ),
    ]);
    assert_eq!(
        project.quietly("echo '{<n=2>}' | snetc run -DK=10 n.snet -I inc b.c"),
        "{<m=210>}\n"
    );
}

#[test]
fn awkward_paths_are_only_paths() {
    let project = Project::new(&[("my nets/zwölf $x.snet", DOUBLE_NET), ("@it's.c", TWICE_C)]);
    project.quietly(
        r#"mkdir 'a b'; TMPDIR="$PWD/a b" snetc 'my nets/zwölf $x.snet' "@it's.c" -o 'a b/p'"#,
    );
    project.doubles("'a b/p'");
}

#[test]
fn emitted_text_goes_through_opt() {
    let project = Project::new(&[("chain.snet", CHAIN)]);
    let emit = |flags: &str| project.quietly(&format!("snetc chain.snet {flags}"));
    let (plain, optimised, flow) =
        (emit("-O0 --emit net"), emit("--emit net"), emit("--emit flow"));
    assert_ne!(plain, optimised);
    emit("-O0 --emit net -o plain.ir");
    emit("--emit flow -o flow.ir");
    assert_eq!(project.quietly("snetc opt plain.ir"), plain);
    assert_eq!(project.quietly("snetc opt - --pass default < plain.ir"), optimised);
    assert_eq!(project.quietly("snetc opt plain.ir --pass default,lower"), flow);
    assert_eq!(project.quietly("snetc opt flow.ir"), flow);
    assert_has(&emit("--emit clif"), &["function", "block0"]);

    project.fails("snetc opt flow.ir --pass default", 2, &["`net` dialect"]);
    project.fails("snetc opt plain.ir --pass polish", 2, &["polish", "lower"]);
    project.fails("snetc opt chain.snet", 1, &["chain.snet:1:", "--emit net"]);
}

#[test]
fn rewrites_are_listed_by_position() {
    let project = Project::new(&[("chain.snet", CHAIN)]);
    assert_has(&project.ok("snetc -c chain.snet --print-rewrites").stderr, &["chain.snet:1:"]);
    project.quietly("snetc -c chain.snet --print-rewrites -O0");
}

#[test]
fn builds_are_reproducible() {
    Project::double().quietly(
        "snetc double.snet boxes.c -o first; snetc double.snet boxes.c -o second; cmp first second",
    );
}

#[test]
fn the_example_in_each_command_s_help_works() {
    let project = Project::copy_of("docs/examples/first");
    project.write("in.txt", "{<n=10>}\n");
    project.write("main.c", "#include <snet.h>\nint main(void) { return 0; }\n");
    project.quietly(
        "cp primes.c boxes.c; snetc -c primes.snet
         snetc --target microgrid primes.snet boxes.c -o primes",
    );
    for command in ["run", "check", "opt", "sim", "bench", "config", "graph", "fmt"] {
        let help = project.quietly(&format!("snetc {command} --help"));
        let example = help.split_once("Example:\n").expect(command).1;
        assert_has(example, &[&format!("snetc {command} ")]);
        project.ok(example);
    }
}

#[test]
fn check_gives_each_mapping_a_line_and_wraps_long_ones() {
    let outputs = Vec::from_iter((10..22).map(|number| format!("(result{number})")));
    let source = format!(
        "box f((a) -> (b), (<n>, c) -> (d) | (e)); box g((a) -> (b), (<n>, c) -> (d));
         box many((a) -> {}); net wide connect many; net top connect f;",
        outputs.join(" | ")
    );
    let project = Project::new(&[("top.snet", &source)]);
    assert_eq!(project.quietly("snetc check -v0 top.snet"), "{a} -> {b},\n{c,<n>} -> {d} | {e}\n");
    assert_eq!(
        project.quietly("snetc check top.snet --replace f --with g"),
        "f: {a} -> {b},\n   {c,<n>} -> {d} | {e}\ng: {a} -> {b},\n   {c,<n>} -> {d}\n`g` may replace `f`\n"
    );
    let wide = project.quietly("snetc check -v0 --top wide top.snet");
    assert!(wide.contains("{result16}\n    | {result17}"), "{wide}");
    // What it prints can be pasted into the source.
    let pasted = Project::new(&[("top.snet", &source.replace("wide", &format!("wide ({wide})")))]);
    assert_eq!(pasted.quietly("snetc check -v0 --top wide top.snet"), wide);
}
