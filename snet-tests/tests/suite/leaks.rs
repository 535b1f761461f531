//! Fields on the paths where their ownership is hardest, under valgrind and with `--check-boxes`.

use snet_tests::harness::Target;

use crate::support::{connect, each_level, lines, numbers, stressed};

fn check(topology: &str, input: &str, status: i32, expected: &str) {
    each_level(&connect(topology), |program| {
        program.on(2).under_valgrind().run(input).exited(status).wrote_in_any_order(expected);
    });
    let checked = connect(topology).build(Target::Native, &["--check-boxes"]);
    stressed(&checked.on(3), 1).run(input).exited(status).wrote_in_any_order(expected);
}

#[test]
fn fields_shared_by_a_filter_s_outputs() {
    let topology = "count .. wrap .. [{f} -> {f, g=f}; {f}; {f, h=f, g=f}] .. unwrap .. [{} -> {}]
        .. ([{g, <n>} -> {<n>}] | [{g, h, <n>} -> {<n>}] | [{<n>} -> {<n>}])";
    check(topology, "{<count=600>}", 0, &numbers((0..600).flat_map(|n| [n; 3])));
}

#[test]
fn fields_inherited_by_every_output_of_a_box() {
    let expected = lines(0..600, |n| format!("{{f=(int)1, <n={n}>, unknown=(int)2}}"));
    let topology = "[{f} -> {f}] .. count .. copy";
    check(topology, "{<count=600>, f=1, unknown=2}\n{<count=0>, f=1, unknown=2}", 0, &expected);
}

#[test]
fn fields_that_are_dropped_or_overwritten() {
    let topology = "[{<n>, f} -> if <n == 0> then else {<n>, f}] .. wrap .. unwrap";
    check(topology, "{<n=0>, f=1}\n{<n=5>, f=1}", 0, "{<n=5>}");
}

#[test]
fn fields_that_a_join_loses() {
    let input = "{a=1, x=2}\n{b=3, x=4, y=5}";
    check("[| {a}, {b} |] * {a, b}", input, 0, "{a=(int)1, b=(int)3, x=(int)2}");
}

#[test]
fn records_left_in_a_synchrocell() {
    check("[| {a}, {b}, {c} |]", "{a=1, x=2}\n{b=3}\n{a=4}", 0, "{a=(int)4}");
}

#[test]
fn records_left_in_starred_synchrocells_of_many_replicas() {
    let input = lines(0..300, |n| format!("{{a={n}, <k={}>, x=1}}", n % 70));
    check("([| {a}, {b} |] * {a, b}) ! <k>", &input, 0, "");
}

#[test]
fn state_left_in_a_star() {
    let topology = "([| {s}, {i} |] .. ([] | [{s, i} -> {s=i}; {o=s}])) * {o}";
    check(topology, "{s=1}\n{i=2}\n{i=3}", 0, "{o=(int)1}\n{o=(int)2}");
}

/// Each of three replicas keeps a field as its state, and a fourth has only input, which is left over.
fn check_state_loop(state_loop: &str) {
    let record = |n| format!("{{{}={n}, <k={}>, x=1}}", if n < 3 { "held" } else { "f" }, n % 4);
    let results = (0..1200).filter(|n| n % 4 != 3);
    let expected = lines(results, |n| format!("{{<k={}>, <o={n}>, x=(int)1}}", n % 4));
    let project = connect(&format!("({state_loop}) ! <k>"));
    let programs = project.build_levels(Target::Native);
    let [plain, optimised] = programs.each_ref().map(|program| program.on(2).under_valgrind());
    let checked = project.build(Target::Native, &["--check-boxes"]);
    for job in [plain, stressed(&optimised, 5), optimised, stressed(&checked.on(2), 5)] {
        job.run(&lines(0..1204, record)).succeeded().wrote_in_any_order(&expected);
    }
}

#[test]
fn fields_held_in_a_feedback_that_keeps_state() {
    check_state_loop(r"([| {held}, {f} |] * {held, f} .. relay) \ {held}");
}

#[test]
fn fields_held_in_a_star_that_keeps_state() {
    check_state_loop("([| {held}, {f} |] .. ([] | relay)) * {<o>}");
    check_state_loop("([| {held}, {f} |] .. ([] || relay)) * {<o>}");
}

#[test]
fn a_record_that_faults() {
    let input = "{<n=1>, f=1, x=2}\n{<n=0>, f=1, x=2}";
    check("[{<n>, f} -> {<n=1/n>}]", input, 1, "{<n=1>, x=(int)2}");
}
