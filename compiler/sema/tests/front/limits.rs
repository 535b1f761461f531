//! Large programs compile, and absurd ones are refused.

use crate::{analyse, signature, summary};

/// Joins `count` copies of `pattern`, in which `$` becomes the numbers from 1.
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
fn the_number_of_components() {
    let chain = |count| top(&many(count, "[]", ".."));
    assert_eq!(signature(&analyse(&chain(50_000))), "{} -> {}");
    only(&chain(50_002), "error[limit] the network is too large");
}

#[test]
fn the_size_of_one_component() {
    let record = |count| top(&format!("[{{{}}} -> {{}}]", many(count, "a$", ",")));
    assert!(signature(&analyse(&record(2048))).contains("a2048"));
    only(&record(2049), "error[limit] the record has too many labels");

    let divisions = |count| top(&format!("[{{<n>}} -> {}]", many(count, "{<n=$/n>}", ";")));
    assert_eq!(signature(&analyse(&divisions(2048))), "{<n>} -> {<n>}");
    let variants = |count| many(count, "(a$)", "|");
    for source in [
        divisions(2049),
        top(&format!("[{{}} -> {}]", many(30_000, "{}", ";"))),
        top(&format!("[] * {}", many(30_000, "{}", ","))),
        format!("box f(() -> {});", many(30_000, "()", "|")),
        format!("box f({} -> {});", variants(8000), variants(8000)),
    ] {
        only(&source, "error[limit] the component is too large");
    }
}

#[test]
fn names_and_labels() {
    let named = |length| top(&format!("[{{}} -> {{<{}>}}]", "n".repeat(length)));
    assert_eq!(signature(&analyse(&named(1024))).len(), 1034);
    only(&named(1025), "error[limit] the name is too long");
    let labels = |count| format!("type t = {}; {}", many(count, "{a$}", "|"), top("[]"));
    assert_eq!(signature(&analyse(&labels(16_384))), "{} -> {}");
    only(&labels(16_385), "error[limit] the file has too many labels");
}

#[test]
fn types_that_multiply() {
    let many_variants = format!("type t = {};", many(1000, "{a$}", "|"));
    for uses in ["typesig s = t -> t;", &many(1000, "type u$ = t;", "\n")] {
        only(
            &format!("{many_variants} {uses} {}", top("[]")),
            "error[limit] the types are too large",
        );
    }
}

#[test]
fn the_length_of_a_file() {
    only(&" ".repeat((8 << 20) + 1), "top.snet is longer than the limit of 8 MiB");
    let doubling = (0..40).map(|i| format!("#define M{} M{i} M{i}\n", i + 1));
    let source = format!("#define M0 {}\n{}M40", "x".repeat(1000), String::from_iter(doubling));
    only(&source, "with its macros and included files, is longer than the limit of 8 MiB");

    let found = summary(&analyse(&"box;".repeat(100_000)));
    assert!(found.len() == 1001 && found[1000].ends_with("there are too many errors"));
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
