//! Chosen networks at the ports of their modules: timing, `last`, faults, edge values and names.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use snet_tests::harness::scratch;
use snet_tests::interpreter;
use snet_tests::record::Record;

use super::bench::{Lane, Prelude, Trace, simulate};
use super::generate::EDGES;
use super::{BOXES, DECLARATIONS, compile, synthesise};
use crate::support::lines;

const DEPTHS: [u32; 5] = [0, 1, 2, 5, 16];
const CHAIN: &str = "[{<a>} -> {<a = a * 3 + 1>, <b = a>}] .. [{<a>, <b>} -> if <a > b> then {<a = a - b>} \
    else {<a = a ^ b >> 2>}] .. [{<a>} -> {<p = long(a) << 33>}]";
const SUM: &str = "[{<a>, <s>} -> {<s = s + a>}]";

/// The name of a net, its topology, and each stream's values of `<a>`.
const CASES: &[(&str, &str, &[&[i64]])] = &[
    ("odd", "[{<a>} -> if <a % 2 != 0> then {<a>} else]", &[&[1, 2, 3], &[], &[5, 6], &[8]]),
    ("bare", "[{<a>} -> {}]", &[&[1, 2], &[3]]),
    ("total", "SUM fold {<s = 0>}", &[&[1, 2, 3], &[], &[10]]),
    ("window", "SUM fold {<s = 0>} until {<s>} if <s >= 5>", &[&[2, 3, 9, 1], &[], &[5]]),
    (
        "releases",
        "[{<a>} -> if <a < 0> then {<a>, <left>} else {<a>}] \
         .. ([{<left>} -> {}] .. SUM fold {<s = 0>} | SUM fold {<s = 100>}) \
         .. [{<s>, <t>} -> {<t = t * 1000 + s>}] fold {<t = 0>}",
        &[&[1, -2, 3, 4]],
    ),
    (
        "tree",
        "(([{<a>} -> if <a < 8> then {<a = 2 * a>}; {<b = a>}; {<a = 2 * a + 1>} else] * {<b>}) \
         .. [{<b>, <p>} -> {<b>}]) fold {<p = 0>}",
        &[&[1]],
    ),
    ("divides", "[{<a>} -> {<a = 12 / a>}; {<a>}]", &[&[3, 0, 4]]),
    ("partial", "[{<a>} -> {<a = 12 % a>}] .. SUM fold {<s = 0>}", &[&[5, 0, 7]]),
    ("lazy", "[{<a>} -> if <a != 0 && 12 / a > 3> then {<a = 12 / a>} else {<a>}]", &[&[0, 2, 5]]),
    (
        "pairs",
        "[{<a>} -> if <a > 0> then {<x = a>} else {<y = a>}] .. [|{<x>}, {<y>}|] * {<x>, <y>}",
        &[&[1, 2, 3, -1, -2, 4, 5, -3], &[-9, 9], &[1, 2, 3, 4]],
    ),
    (
        "deep",
        "[{<a>} -> if <a > 0> then {<a = a - 1>}; {<a = 0>} else {<b>}] * {<b>}",
        &[&[2], &[3]],
    ),
];

/// The name of a net, its topology, the values of `<a>`, the outputs before its fault, and the cause. Each
/// module is then reset, and must do the same again.
const FAULTS: &[(&str, &str, &[i64], &str, &str)] = &[
    (
        "in_star",
        "[{<a>} -> if <a < 5> then {<a = a + 6 / a>} else {<b = a>}] * {<b>}",
        &[3, 0, 4],
        "{<b=5>}",
        DIVISION,
    ),
    (
        "in_exit",
        "[{<a>} -> {<a = a - 2>}] * {<a>} if <6 / a == 6>",
        &[3, 2, 1],
        "{<a=1>}",
        DIVISION,
    ),
    (
        "behind_siblings",
        "((([{<a>} -> if <a > 0> then {<a = a - 1>, <d = 1>}; {<a = 0>, <d = a - 2>} else {<b = 5>, <d = 1>}] \
         .. [{<d>} -> {<e = 6 / d>}]) * {<b>}) .. [{<b>, <e>, <s>} -> {<b>}]) fold {<s = 0>}",
        &[2],
        "{<b=5>} {<b=5>}",
        DIVISION,
    ),
    (
        "exit_behind_siblings",
        "(([{<a>} -> if <a > 0> then {<a = 0>}; {<a>, <b = 0>}; {<a>, <b = 2>} else {<a>, <b = 1>}] * {<b>} if <2 / b > 0>) \
         .. [{<a>, <b>, <s>} -> {<b>}]) fold {<s = 0>}",
        &[0, 1],
        "{<b=1>} {<b=1>}",
        DIVISION,
    ),
    (
        "fault_on_full_stack",
        "((([{<a>} -> if <a > 0> then {<a = -1>}; {<a = -1>}; {<a = -1>}; {<a = 0>} else {<a>, <b>}] \
         .. [{<a>} -> {<a = 1 / a>}]) * {<b>}) .. [{<a>, <b>, <s>} -> {<a>}]) fold {<s = 0>}",
        &[-1, 1],
        "{<a=-1>}",
        "overflow: too many records wait in the star",
    ),
    (
        "in_body",
        "[{<a>, <s>} -> {<s = s + 6 / a>}; {<t = s>}] fold {<s = 1>}",
        &[2, 3, 0, 1],
        "{<t=1>} {<t=4>}",
        DIVISION,
    ),
    (
        "in_seed",
        "SUM fold {<s = 6 / a>} until {<s>} if <s > 4>",
        &[3, 2, 0, 1],
        "{<s=5>} {<s=5>}",
        DIVISION,
    ),
    (
        "in_until",
        "SUM fold {<s = 0>} until {<s>} if <6 / s == 1>",
        &[5, 1, -1, 4],
        "{<s=5>}",
        DIVISION,
    ),
    (
        "in_branches",
        "SIGN .. ([{<x>} -> {<r = 6 / (x - 1)>}] | [{<y>} -> {<r = y>}; {<r = 6 / y>}])",
        &[3, -1, 0, 4],
        "{<r=3>} {<r=-1>} {<r=-6>}",
        DIVISION,
    ),
    (
        "in_later_branch",
        "SIGN .. ([{<x>} -> {<r = x>}] | [{<y>} -> {<a = y>}] .. twice .. [{<a>} -> {<r = 6 / a>}])",
        &[3, -1, 2, 0, 4],
        "{<r=3>} {<r=-3>} {<r=2>}",
        DIVISION,
    ),
    ("in_guard", "SIGN .. [|{<x>}, {<y>} if <6 / y == 1>|]", &[1, -2, 0, -3], "{<y=-2>}", DIVISION),
    (
        "endless",
        "SIGN .. [|{<x>}, {<y>} if <y < 0>|] * {<x>, <y>}",
        &[1, -1, 0, 2],
        "{<x=1>, <y=-1>}",
        "can neither store nor release",
    ),
];
const DIVISION: &str = "division by zero";
const SIGN: &str = "[{<a>} -> if <a > 0> then {<x = a>} else {<y = a>}]";

/// Nets without a signature, whose second input lacks a label: the name, the topology and the cause.
const LACKS: [(&str, &str, &str); 3] = [
    ("no_branch", "[{<a>} -> {<a>}] | [{<b>, <c>} -> {<b>}]", "no branch can take a record"),
    ("no_key", "[{<b>} -> {<b>}] ! <a>", "the split needs <a>"),
    ("no_argument", "[{<b>} -> {<b>}] .. twice", "box `twice` cannot take a record"),
];

/// A choice on the binding tags `<#op0>` and so on, of which each has the branch for its number.
fn opcodes(name: &str, count: usize, branch: impl Fn(usize) -> &'static str) -> String {
    let branch = |op| format!("[{{<#op{op}>, <a>}} -> {{<a = a + {op}>}}]{}", branch(op));
    let branches = Vec::from_iter((0..count).map(branch));
    format!("{DECLARATIONS} net {name} connect {};", branches.join(" | "))
}

fn design(source: &str, flags: &[String]) -> String {
    let folder = scratch();
    let file = folder.path().join("net.snet");
    std::fs::write(&file, source).unwrap();
    compile(&file, flags)
}

fn registers(design: &str) -> usize {
    design.lines().filter(|line| line.starts_with("  reg ")).count()
}

/// Names that are keywords of Verilog, or collide with ports.
const NAMES: &str = "net module ({<valid>, <x>, <x_present>, <valid_present>, <#x>, <wire>} -> ...) connect \
    [{<valid>, <x>, <#x>, <x_present>} -> {<ready = valid>, <last = x - #x>, <#last = x_present>}];";
const NAMED: &str = "{<valid=1>, <valid_present=2>, <wire=3>, <x=4>, <#x=5>, <x_present=6>}";

const OPERATORS: [&str; 12] = ["+", "-", "*", "/", "%", "min", "max", "<<", ">>", "&", "^", "|"];

struct Results {
    traces: BTreeMap<String, Trace>,
    /// The interpreter's output for the first stream.
    expected: BTreeMap<String, String>,
}

/// Every operator on `<x>` and `<y>`, with a tag for each result.
fn arithmetic(name: &str, ty: &str) -> String {
    let binary = OPERATORS.map(|it| {
        format!("y == 0 && {} ? 0 : x {it} y", if "/%".contains(it) { "1 > 0" } else { "1 < 0" })
    });
    let comparisons = ["<", "<=", ">", ">=", "==", "!="].map(|it| format!("x {it} y ? 1 : 0"));
    let others = ["-x", "abs x", "~x", "int(x)", "x / -1", "x % -1", "x / 4", "x % 8", "x >> 33"]
        .map(str::to_owned);
    let all = [&binary[..], &comparisons, &others].concat();
    let tags: String = (0..all.len()).map(|index| format!(", r{index}")).collect();
    let sets: String =
        all.iter().enumerate().map(|(index, it)| format!(", <r{index} = ({it})>")).collect();
    let declaration = if ty == "long" { format!("tag long x, y{tags};") } else { String::new() };
    format!("{declaration} net {name} connect [{{<x>, <y>}} -> {{<x>, <y>{sets}}}];")
}

fn values(stream: impl IntoIterator<Item = i64>) -> String {
    lines(stream, |a| format!("{{<a={a}>}}"))
}

/// All tests share one simulation.
static RESULTS: LazyLock<Results> = LazyLock::new(|| {
    let (folder, mut lanes, mut expected) = (scratch(), Vec::new(), BTreeMap::new());
    let mut add = |name: &str, source: &str, flags: &str, streams: &[String], stalls: [u32; 2]| {
        let file = folder.path().join(format!("{name}.snet"));
        std::fs::write(&file, source).unwrap();
        let design = compile(&file, &Vec::from_iter(flags.split(' ').map(str::to_owned)));
        let streams = Vec::from_iter(streams.iter().map(|text| Record::from_text(text)));
        // The box of `garbled` breaks its declaration in C too, so the interpreter cannot run it.
        if name != "garbled" {
            let module = snet_tests::analyse(&file).unwrap();
            let run = interpreter::run(&module, &BOXES, &streams[0], 0, 100_000);
            expected.insert(name.to_owned(), lines(&run.outputs, Record::to_string));
        }
        let prelude =
            FAULTS.iter().any(|it| it.0 == name).then(|| Prelude::Faulty(streams[0].clone()));
        let (name, sink_waits) = (name.to_owned(), stalls[0] > 0);
        lanes.push(Lane { name, design, prelude, streams, ends_apart: false, stalls, sink_waits });
    };
    let net = |name: &str, topology: &str| {
        format!(
            "{DECLARATIONS}\nnet {name} ({{<a>}} -> ...) connect\n{};",
            topology.replace("SUM", SUM).replace("SIGN", SIGN)
        )
    };
    let hundred = [values(-50..50)];
    for (depth, level) in DEPTHS.into_iter().flat_map(|depth| [(depth, 0), (depth, 2)]) {
        let (name, flags) =
            (format!("chain{depth}_{level}"), format!("--pipeline-depth={depth} -O{level}"));
        add(&name, &net(&name, CHAIN), &flags, &hundred, [0, 0]);
    }
    let mixed =
        "twice .. sift .. ([{<p>} -> {}] || []) .. SUM fold {<s = 0>} until {<s>} if <s != 0>";
    add("mixed", &net("mixed", mixed), "--pipeline-depth=3", &hundred, [0, 0]);
    for &(name, topology, streams) in CASES {
        let streams = Vec::from_iter(streams.iter().map(|stream| values(stream.iter().copied())));
        let capacity = if name == "tree" { "--capacity=8" } else { "--capacity=3" };
        add(name, &net(name, topology), capacity, &streams, [30, 30]);
    }
    for &(name, topology, stream, ..) in FAULTS {
        add(
            name,
            &net(name, topology),
            "--capacity=3",
            &[values(stream.iter().copied())],
            [30, 30],
        );
    }
    for (name, topology, _) in LACKS {
        let source = format!("{DECLARATIONS} net {name} connect {topology};");
        add(name, &source, "-O0", &["{<a=0>, <b=1>}\n{<b=2>}".to_owned()], [0, 0]);
    }
    // The module of `sift` also emits `<a>` alone.
    let garbled = "tag long p; box sift((<a>) -> (<a>, <p>)); net garbled connect sift;";
    add("garbled", garbled, "-O2", &[values([2, 4, 1, 2])], [30, 30]);
    let program = [lines(0..80, |a| format!("{{<a={a}>, <#op{}=0>}}", a * 7 % 40))];
    add("opcodes", &opcodes("opcodes", 40, |_| ""), "-O2", &program, [0, 0]);
    let units = opcodes("units", 40, |op| if op % 7 == 3 { " .. twice" } else { "" });
    add("units", &units, "-O2", &program, [30, 30]);
    for (name, ty) in [("ints", "int"), ("longs", "long")] {
        let narrow = |value: i64| if ty == "int" { (value as i32).into() } else { value };
        let pairs = EDGES.into_iter().flat_map(|x| EDGES.map(|y| (narrow(x), narrow(y))));
        let input = lines(pairs, |(x, y)| format!("{{<x={x}>, <y={y}>}}"));
        add(name, &arithmetic(name, ty), "--pipeline-depth=4", &[input], [0, 20]);
    }
    add("module", NAMES, "-O2", &[NAMED.to_owned()], [0, 0]);
    add("fault", &net("fault", "twice"), "-O2", &hundred, [50, 50]);
    let strict = "net strict ({<a>} | {<b>, <c>} -> ...) connect [];";
    add("strict", strict, "-O2", &["{<a=1>, <b=2>}\n{<b=3>}\n{<a=4>}".to_owned()], [0, 0]);
    let loose = "net loose connect [{<a>, <b>} -> {<c = a + b>}];";
    add("loose", loose, "--pipeline-depth=0", &["{<a=1>, <b=2>}\n{<a=3>}".to_owned()], [0, 0]);
    let traces = simulate(&Vec::from_iter(&lanes));
    Results { traces: lanes.into_iter().map(|lane| lane.name).zip(traces).collect(), expected }
});

fn trace(name: &str) -> &'static Trace {
    &RESULTS.traces[name]
}

#[track_caller]
fn assert_as_interpreted(name: &str) {
    assert_eq!(trace(name).streams, [&*RESULTS.expected[name]], "{name}");
    assert_eq!((&trace(name).fault, &*trace(name).unfinished), (&None, ""), "{name}");
}

#[track_caller]
fn assert_stops(name: &str, output: &str, cause: &str) {
    let Trace { unfinished, fault, overflows, .. } = trace(name);
    assert_eq!(unfinished, output, "{name}");
    assert!(fault.as_ref().is_some_and(|fault| fault.contains(cause)), "{name}: {fault:?}");
    assert_eq!(*overflows, cause.contains("overflow"));
}

#[test]
fn a_chain_of_filters_takes_a_record_every_clock_at_every_depth() {
    for depth in DEPTHS {
        // The optimiser fuses the three filters into one.
        for (level, latency) in [(0, 3 * depth), (2, depth)] {
            let name = format!("chain{depth}_{level}");
            assert_as_interpreted(&name);
            assert_eq!(trace(&name).taken, Vec::from_iter(0..100), "{name}");
            assert_eq!(trace(&name).given, Vec::from_iter(latency..latency + 100), "{name}");
        }
    }
}

#[test]
fn pipelined_boxes_choices_and_folds_take_a_record_every_clock() {
    assert_eq!(trace("mixed").taken, Vec::from_iter(0..100));
    assert_as_interpreted("mixed");
}

#[test]
fn last_comes_with_the_last_record_or_else_alone() {
    assert_eq!(trace("odd").streams, ["{<a=1>}\n{<a=3>}\n", "", "{<a=5>}\n", ""]);
    assert_eq!(trace("odd").given.len(), 2 + 1 + 2 + 1);
    assert_eq!(trace("bare").streams, ["{}\n{}\n", "{}\n"]);
}

#[test]
fn each_stream_has_states_of_its_own() {
    assert_eq!(trace("total").streams, ["{<s=6>}\n", "{<s=0>}\n", "{<s=10>}\n"]);
    assert_eq!(trace("total").given.len(), 3);
    assert_eq!(trace("window").streams, ["{<s=5>}\n{<s=9>}\n{<s=1>}\n", "", "{<s=5>}\n"]);
}

#[test]
fn folds_release_from_left_to_right() {
    assert_eq!(trace("releases").streams, ["{<t=-1892>}\n"]);
    assert_as_interpreted("releases");
}

#[test]
fn a_star_within_a_fold_goes_depth_first() {
    let in_order = lines([4, 2, 5, 1, 6, 3, 7], |b| format!("{{<b={b}>}}"));
    assert_eq!(trace("tree").streams, [in_order + "{<p=0>}\n"]);
}

#[test]
fn arithmetic_is_exact_on_edge_values() {
    assert_as_interpreted("ints");
    assert_as_interpreted("longs");
    assert_as_interpreted("lazy");
}

#[test]
fn a_fault_follows_the_earlier_results_and_releases_no_state() {
    assert_stops("divides", "{<a=4>}\n{<a=3>}\n", "divides.snet:3:20: division by zero");
    assert_stops("partial", "", "division by zero");
    assert!(trace("partial").streams.is_empty());
    assert_stops("strict", "{<a=1>, <b=2>}\n", "net `strict` cannot take a record");
    assert_stops("loose", "{<c=3>}\n", "the filter uses <b>");
}

#[test]
fn a_fault_in_any_construct_keeps_its_place_and_a_reset_clears_it() {
    for &(name, _, _, output, cause) in FAULTS {
        let output = output.replace("} ", "}\n") + "\n";
        assert_stops(name, &output, cause);
        let before = trace(name).prelude.as_ref().expect("the module is reset");
        assert_eq!((&before.unfinished, &before.fault), (&output, &trace(name).fault), "{name}");
        assert!(before.streams.is_empty() && trace(name).streams.is_empty(), "{name}");
    }
}

#[test]
fn a_record_that_a_construct_cannot_take_is_a_fault() {
    for (name, _, cause) in LACKS {
        assert_stops(name, "{<a=0>, <b=1>}\n", cause);
    }
    assert_stops("garbled", "{<a=2>, <p=131072>}\n", "none of its variants");
}

#[test]
fn the_filters_of_a_choice_share_one_stage() {
    let results = |factor: fn(i64) -> i64| {
        values((0..80).map(|a| (a, a * 7 % 40)).map(|(a, op)| (a + op) * factor(op)))
    };
    assert_eq!(trace("opcodes").streams, [results(|_| 1)]);
    assert_eq!(trace("opcodes").given, Vec::from_iter(1..81));
    assert_eq!(trace("units").streams, [results(|op| if op % 7 == 3 { 2 } else { 1 })]);
}

#[test]
fn a_choice_grows_in_proportion_to_its_branches() {
    let sizes = |branch: &'static str| {
        [50, 100].map(|count| design(&opcodes("top", count, |_| branch), &[]))
    };
    let [small, large] = sizes("");
    assert_eq!(registers(&small), registers(&large));
    assert!(large.len() * 10 < small.len() * 25, "{} and {} bytes", small.len(), large.len());
    let [small, large] = sizes(" .. twice").map(|design| registers(&design));
    assert!(large * 10 < small * 22, "{small} and {large} registers");
}

#[test]
fn no_register_copies_a_parameter() {
    let count = |declaration: &str, value: &str| {
        let net = format!(
            "net top connect [{{<a>}} -> {{<a = a * a * a + {value}>, <p = long({value})>}}];"
        );
        registers(&design(
            &format!("tag long p; {declaration} {net}"),
            &["--pipeline-depth=4".into()],
        ))
    };
    assert_eq!(count("param <k>;", "k"), count("", "5"));
    assert_eq!(count("param <k = 1>;", "k"), count("", "5"));
}

#[test]
fn queues_and_stacks_hold_just_their_capacity() {
    let pairs = "{<x=1>, <y=-1>}\n{<x=2>, <y=-2>}\n{<x=3>, <y=-3>}\n";
    assert_eq!(trace("pairs").streams, [pairs, "{<x=9>, <y=-9>}\n"]);
    assert_stops("pairs", "", "overflow: too many records wait in the synchrocell");
    assert_eq!(trace("deep").streams, ["{<b=0>}\n".repeat(3)]);
    assert_stops("deep", "", "overflow: too many records wait in the star");
}

#[test]
fn names_stay_apart_from_keywords_and_ports() {
    assert_as_interpreted("module");
    assert_as_interpreted("fault");
}

#[test]
fn multiplication_and_division_synthesise() {
    let source = "net top connect [{<a>} -> {<a = (a & 255) * 5 / 3>}];";
    assert!(synthesise(&design(source, &[]), "top") > 0);
}
