//! Chosen networks at the ports of their modules: timing, `last`, faults, edge values and names.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use snet_tests::harness::scratch;
use snet_tests::interpreter;
use snet_tests::record::Record;

use super::bench::{Lane, Trace, simulate};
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
    let mut add = |name: &str, source: &str, flags: &str, streams: &[String], stalls| {
        let file = folder.path().join(format!("{name}.snet"));
        std::fs::write(&file, source).unwrap();
        let design = compile(&file, &Vec::from_iter(flags.split(' ').map(str::to_owned)));
        let streams = Vec::from_iter(streams.iter().map(|text| Record::from_text(text)));
        let run =
            interpreter::run(&snet_tests::analyse(&file).unwrap(), &BOXES, &streams[0], 0, 100_000);
        expected.insert(name.to_owned(), lines(&run.outputs, Record::to_string));
        lanes.push(Lane { name: name.to_owned(), design, streams, ends_apart: false, stalls });
    };
    let net = |name: &str, topology: &str| {
        format!(
            "{DECLARATIONS}\nnet {name} ({{<a>}} -> ...) connect\n{};",
            topology.replace("SUM", SUM)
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
}

#[track_caller]
fn assert_stops(name: &str, output: &str, cause: &str) {
    let Trace { unfinished, fault, overflows, .. } = trace(name);
    assert_eq!(unfinished, output);
    assert!(fault.as_ref().is_some_and(|fault| fault.contains(cause)), "{fault:?}");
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
    let folder = scratch();
    let file = folder.path().join("net.snet");
    std::fs::write(&file, "net top connect [{<a>} -> {<a = (a & 255) * 5 / 3>}];").unwrap();
    assert!(synthesise(&compile(&file, &[]), "top") > 0);
}
