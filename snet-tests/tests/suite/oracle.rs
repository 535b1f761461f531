//! The oracle must claim the orders that the language fixes, and no others.

use snet_tests::Dialect;
use snet_tests::analyse;
use snet_tests::harness::Project;
use snet_tests::random::{self, Oracle, Unfit};

const A_OR_B: &str = "([{<a>} -> {<a>}] | [{<b>} -> {<b>}])";

fn oracle(topology: &str, input: &str) -> Result<Oracle, Unfit> {
    let project = Project::new(&format!("net top connect {topology};"));
    Oracle::new(&analyse(project.network()).unwrap(), &input.replace(' ', "\n"))
}

fn allows(oracle: &Oracle, output: &str) -> bool {
    oracle.judge(&output.replace("} ", "}\n")).is_ok()
}

#[test]
fn a_free_merge_keeps_only_the_order_of_each_branch() {
    let oracle = oracle(A_OR_B, "{<a=1>} {<b=2>} {<a=3>}").unwrap();
    assert!(allows(&oracle, "{<b=2>} {<a=1>} {<a=3>}"));
    assert!(allows(&oracle, "{<a=1>} {<a=3>} {<b=2>}"));
    assert!(!allows(&oracle, "{<a=3>} {<b=2>} {<a=1>}"));
    assert!(!allows(&oracle, "{<a=1>} {<b=2>}"));
    assert!(!allows(&oracle, "{<a=1>} {<b=2>} {<a=3>} {<a=3>}"));
}

#[test]
fn a_deterministic_merge_restores_only_an_order_that_its_input_had() {
    let (ordered, input) = (A_OR_B.replace('|', "||"), "{<a=1>} {<b=2>}");
    assert!(!allows(&oracle(&ordered, input).unwrap(), "{<b=2>} {<a=1>}"));
    assert!(!oracle(&format!("{A_OR_B} .. {ordered}"), input).unwrap().fixes_sequence());
}

#[test]
fn a_deeper_exit_cannot_overtake_but_can_be_overtaken() {
    let star = "[{<n>} -> {<n=n-1>}] * {<n>} if <n % 10 == 0>";
    assert!(oracle(star, "{<n=11>} {<n=22>}").unwrap().fixes_sequence());
    assert!(!oracle(star, "{<n=22>} {<n=11>}").unwrap().fixes_sequence());
}

#[test]
fn records_race_only_for_the_same_slot() {
    let (zip, input) = ("[| {<a>}, {<b>} |] * {<a>, <b>}", "{<a=1>} {<a=2>} {<b=3>} {<b=4>}");
    assert!(oracle(&format!("{A_OR_B} .. {zip}"), input).unwrap().fixes_sequence());
    let replicated = format!("([{{<a>}} -> {{<a>}}] ! <a> | [{{<b>}} -> {{<b>}}]) .. {zip}");
    assert_eq!(oracle(&replicated, input).err(), Some(Unfit::Racy));
}

#[test]
fn state_that_circles_a_feedback_is_no_race() {
    let keeper = r"([| {<s>}, {<i>} |] * {<s>, <i>} .. [{<s>, <i>} -> {<s=s+i>}; {<o=s>}]) \ {<s>}";
    let oracle = oracle(keeper, "{<s=0>} {<i=1>} {<i=2>} {<i=3>}").unwrap();
    assert_eq!(oracle.outputs(), ["{<o=0>}", "{<o=1>}", "{<o=3>}"]);
    assert!(oracle.fixes_sequence());
}

#[test]
fn a_record_on_a_feedback_edge_races_with_what_a_later_exit_causes() {
    let step = "[{<s>, <i>} -> if <i == 1> then {<s=s+1>}; {<o=s>, <i>} else {<o=s>, <i>}]";
    let again = "[{<o>, <i>} -> if <i == 1> then {<s=7>}; {<i=2>} else {<r=o>}]";
    let input = "{<s=0>} {<i=1>}";
    let feedback = format!(
        r"(([| {{<s>}}, {{<i>}} |] * {{<s>, <i>}} .. {step}) \ {{<s>}} .. {again}) \ {{<s>}}, {{<i>}}"
    );
    assert_eq!(oracle(&feedback, input).err(), Some(Unfit::Racy));
    let star = format!(
        r"(([| {{<s>}}, {{<i>}} |] .. ([] | {step})) * {{<o>}} .. {again}) \ {{<s>}}, {{<i>}}"
    );
    assert_eq!(oracle(&star, input).unwrap().outputs(), ["{<r=1>}"]);
}

#[test]
fn a_fault_makes_a_sample_unfit() {
    assert_eq!(oracle("[{<n>} -> {<n=1/n>}]", "{<n=0>}").err(), Some(Unfit::Faulty));
}

#[test]
fn shrinking_keeps_only_what_the_failure_needs() {
    let fails =
        |sample: &random::Sample| sample.source("top").contains("[|") && !sample.input.is_empty();
    let sample =
        (0..).map(|seed| random::draw(10 * seed + 9, Dialect::Standard)).find(fails).unwrap();
    let shrunk = random::shrink(sample, fails);
    let source = shrunk.source("top");
    assert_eq!(shrunk.input.len(), 1);
    assert!(source.contains("connect [|") && source.ends_with("|];\n"), "{source}");
}
