//! Whether one component may replace another.

use snet_sema::{Dialect, Options, Severity, compare};

use super::folder;

/// The objections to putting `new` in the place of `old`.
fn objections(source: &str) -> Vec<String> {
    let folder = folder(&[("top.snet", source.as_bytes())]);
    let options = Options { dialect: Dialect::Classic, ..Options::default() };
    let found = compare(&folder.path().join("top.snet"), &options, "old", "new");
    let errors = found.diagnostics.iter().filter(|it| it.severity == Severity::Error);
    let reasons = errors.map(|it| it.message.replace("`new` cannot replace `old`: ", ""));
    let reasons = Vec::from_iter(reasons);
    assert_eq!(found.signatures.is_some(), reasons.is_empty());
    reasons
}

#[test]
fn components_are_compared_through_generic_nets() {
    let boxes = "old : {a} -> {b} \n new : {a} -> {b, c} \n";
    let nets = "route[body] = body .. ([{b} -> {}] | [{b, c} -> {}]) \n top = route[old]";
    assert_eq!(objections(&format!("{boxes}{nets}")), ["{b,c} is routed differently"]);
    assert_eq!(objections("old : {a} -> {b} \n new[body] = body"), ["`new` takes 1 argument"]);
    let inner = "old : {a} -> {b} \n net outer[body] { new = body } connect new";
    assert_eq!(objections(inner), ["`new` depends on the argument `body`"]);
}

#[test]
fn each_of_the_four_rules_holds_one_way_only() {
    let rules = [
        ("{a} -> {b}", "{a} -> {b}, {v} -> {w}", "it refuses {v}"),
        ("{a, c} -> {b}", "{a} -> {b}", "it refuses {a}"),
        ("{a} -> {b} | {c}", "{a} -> {b}", "it may turn {a} into {c}"),
        ("{a} -> {b}", "{a} -> {b, c}", "it may turn {a} into {b}"),
    ];
    for (special, general, reason) in rules {
        assert_eq!(objections(&format!("old : {special}\nnew : {general}")), [""; 0], "{general}");
        assert_eq!(objections(&format!("old : {general}\nnew : {special}")), [reason]);
    }
}

#[test]
fn an_added_input_must_answer_like_the_one_that_it_takes_records_from() {
    let with = |output| {
        objections(&format!("old : {{a}} -> {{b}}\nnew : {{a}} -> {{b}}, {{a, c}} -> {output}"))
    };
    assert_eq!(with("{b, c, d}"), [""; 0]);
    assert_eq!(with("{d}"), ["it routes {a,c} to its input {a,c}, and may emit {d}"]);
}

#[test]
fn a_net_may_replace_a_box() {
    let boxes = "old : {a} -> {c}\nf : {a} -> {b}\ng : {b} -> {c, d}\n";
    assert_eq!(objections(&format!("{boxes}new = f .. g")), [""; 0]);
    assert_eq!(objections(&format!("{boxes}new = f")), ["it may turn {a} into {b}"]);
}

#[test]
fn no_record_of_the_top_net_may_take_another_branch() {
    let boxes = "old : {a} -> {b}\nnew : {a} -> {b, c}\nf : {b} -> {x}\ng : {b, c} -> {y}\n";
    let top = |body| objections(&format!("{boxes}net top ({{a}} -> ...) connect {body}"));
    assert_eq!(top("old .. f"), [""; 0]);
    assert_eq!(top("old .. (f || g)"), ["{b,c} is routed differently"]);
}

#[test]
fn both_components_must_be_defined() {
    assert_eq!(objections("old : {a} -> {b}"), ["`new` is not defined"]);
}
