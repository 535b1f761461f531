//! Large programs compile, and absurd ones are refused.

use crate::{analyse, signature, summary};

/// `pattern` for each number up to `count`, which stands for `$`.
fn many(count: usize, pattern: &str, separator: &str) -> String {
    Vec::from_iter((1..=count).map(|i| pattern.replace('$', &i.to_string()))).join(separator)
}

/// Nets that each use the one before, which `$` stands for.
fn tower(count: usize, topology: &str) -> String {
    let net = |i| format!("net n{} connect {};\n", i + 1, topology.replace('$', &format!("n{i}")));
    format!("net n0 connect [];\n{}", String::from_iter((0..count).map(net)))
}

fn top(topology: &str) -> String {
    format!("net top connect {topology};")
}

#[track_caller]
fn only(source: &str, expected: &str) {
    let found = summary(&analyse(source));
    assert!(matches!(&found[..], [line] if line.contains(expected)), "{found:?}");
}

#[test]
fn long_chains_and_wide_choices() {
    let filters = many(1000, "[{<n>} -> if <n == $> then {<n=0>} else {<n>}]", " .. ");
    assert_eq!(signature(&analyse(&top(&filters))), "{<n>} -> {<n>}");
    let choices = many(1000, "([{a} -> {b=a}] | [{b} -> {a=b}])", " .. ");
    assert_eq!(signature(&analyse(&top(&choices))), "{a} -> {a}, {b} -> {b}");
    let wide = analyse(&top(&many(1000, "[{a$} -> {}]", " | ")));
    assert_eq!(signature(&wide), many(1000, "{a$} -> {}", ", "));
}

#[test]
fn the_deepest_programs_fit_the_stack() {
    let deep = format!("{}[]{}", "([] .. ".repeat(1000), ")".repeat(1000));
    assert_eq!(signature(&analyse(&top(&deep))), "{} -> {}");
    let sum = format!("[{{<n>}} -> {{<n = {}>}}]", many(4000, "n", "+"));
    let source = tower(2000, "$").replacen("[]", &sum, 1);
    assert_eq!(signature(&analyse(&source)), "{<n>} -> {<n>}");
}

#[test]
fn size_and_depth() {
    let nested = "error[limit] the source is nested too deeply";
    only(&top(&"(".repeat(100_000)), nested);
    only(&top(&format!("[]{}", " @ 1".repeat(100_000))), nested);
    only(&top(&format!("[{{}} -> {{<n = {}1>}}]", "- ".repeat(100_000))), nested);
    only(&"net a {".repeat(100_000), nested);
    only(&"<a>".repeat(100_000), "error[limit] the metadata is nested too deeply");
    let sum = format!("[{{}} -> {{<n = {}>}}]", many(100_000, "1", "+"));
    only(&top(&sum), "error[limit] the expression is too long");
    only(&tower(60, "$ .. $"), "error[limit] the network is too large");
    only(&tower(10_000, "$"), "error[limit] the network is too deep");
    only(&top(&format!("[| {} |]", many(65, "{a$}", ","))), "error[limit] the synchrocell has too");
}

#[test]
fn too_many_variants() {
    let needed = many(40, "([{a$} -> {}] | [{b$} -> {}])", " .. ");
    only(
        &top(&format!("{needed} | []")),
        "error[limit] there are too many variants to infer a type",
    );
    let optional = many(14, "([{a$} -> {}] | [])", " .. ");
    only(
        &top(&format!("{optional} | [{{z}} -> {{}}]")),
        "warning[limit] there are too many input variants to infer them all",
    );
    let outputs = many(40, "[{} -> {}; {<t$>}]", " .. ");
    only(
        &format!("net top ({{}} -> {{}}) connect {outputs};"),
        "warning[limit] there are too many variants to check all",
    );
}

#[test]
fn a_top_net_with_too_many_variants_hides_nothing() {
    let source = top(&many(40, "([{a$} -> {}] | [])", " .. "));
    only(&source, "warning[limit] there are too many variants to infer a signature");
    let inputs = analyse(&source).module.unwrap().inputs;
    assert_eq!(inputs.iter().map(|input| input.len()).max(), Some(40));
}

#[test]
fn messages_stay_short() {
    let source = top(&many(500, &format!("{}$", "x".repeat(1000)), " /* é */ .. "));
    let text = analyse(&source).render(false);
    assert_eq!(text.matches("error[").count(), 20);
    assert!(text.contains("480 more not shown"));
    assert!(text.lines().all(|line| line.len() < 400), "{text}");
}
