//! The types of folds and of splits on fields, and each way to misuse one.

use super::{analyse, signature};

const DEFINITIONS: &str = "box one(-> (<s>)); box either(-> (<s>) | (<t>)); box f((<x>) -> (<s>));
net add connect [{<s>, <x>} -> {<s = s + x>}];
net hiding ({<x>} -> ...) connect add fold {<s = 0>} until {<s>, <k>};\n";

/// Checks the one error of a topology: its words, the text that it marks, and the next step that it gives.
#[track_caller]
fn refuses(topology: &str, message: &str, marked: &str, help: &str) {
    let analysis = analyse(&format!("{DEFINITIONS}net top connect {topology};"));
    let rendered = analysis.render(false);
    let first =
        analysis.diagnostics.iter().find(|it| it.message.contains(message)).expect(&rendered);
    assert!(rendered.matches("error[").count() == 1, "{rendered}");
    assert!(analysis.sources.text_from(first.labels[0].0).starts_with(marked), "{rendered}");
    assert!(rendered.split_once("help: ").is_some_and(|it| it.1.contains(help)), "{rendered}");
}

#[test]
fn a_fold_takes_what_its_state_lacks_and_gives_the_state_with_its_keys() {
    let of = |topology| signature(&analyse(&format!("net top connect {topology};"))).to_owned();
    let add = "[{<s>, <x>} -> {<s = s + x>}]";
    assert_eq!(of(format!("{add} fold {{<s = 0>}}")), "{<x>} -> {<s>}");
    assert_eq!(
        of(format!("({add} fold {{<s = y>, job}}) ! key")),
        "{job,key,<x>,<y>} -> {job,key,<s>}"
    );
}

#[test]
fn nothing_with_a_state_stands_in_a_fold() {
    refuses(
        "(add fold {<s = 0>}) fold {<s = 1>}",
        "a fold cannot stand inside a fold",
        "",
        "in a row",
    );
    refuses("[| {a}, {b} |] fold {<s = 0>}", "a synchrocell cannot", "[|", "before the fold");
    refuses("(add \\ {<y>}) fold {<s = 0>}", "a feedback cannot", "", "with `*`");
    refuses("(one | add) fold {<s = 0>}", "an initialiser cannot", "one", "A fold seed");
    refuses("(add fold {<s = 0>}) \\ {<x>}", "inside a feedback", "", "with `*`");
}

#[test]
fn a_state_has_plain_labels_from_values_or_from_one_variant() {
    refuses("add fold {}", "has no label", "{}", "give it one");
    refuses("add fold {<s = 0>, <#b = 1>}", "binding tag `<#b>`", "{<s", "plain tag");
    for seed in ["either", "f", "add"] {
        refuses(
            &format!("add fold {seed}"),
            "only an initialiser box with one variant",
            seed,
            "box seed",
        );
    }
}

#[test]
fn until_sees_the_state_and_the_visible_keys() {
    refuses(
        "add fold {<s = 0>} until {<x>}",
        "`until` needs <x>",
        "{<x>}",
        "give the state a label",
    );
    refuses(
        "add fold {<s = 0>} until {<s>} if <x > 0>",
        "`until` needs <x>",
        "{<s>}",
        "give the state a label",
    );
    refuses("hiding ! <k>", "`until` needs <k>", "{<s>, <k>}", "signature");
}

#[test]
fn a_syntax_error_around_a_fold_shows_the_right_form() {
    refuses("add * {<s>} if <s == 3> fold {<s = 0>}", "expected", "{<s = 0>", "needs parentheses");
    for slip in ["add .. fold {<s = 0>}", "add fold until {<s>}", "add until {<s>}"] {
        refuses(slip, "expected", "", "a fold is written like");
    }
}

#[test]
fn a_syntax_error_in_a_state_a_guard_or_a_key_shows_the_right_form() {
    refuses("add fold {s = 0}", "expected", "0}", "`<s = ...>`");
    refuses("add fold {<s = sqrt(x)>}", "expected", "(x)", "in a box");
    refuses("add fold {<s = 0>} until {<s>} if <s = 3>", "expected", "= 3", "`==`");
    refuses("add fold {<s = 0>} until {<s>} if <s > 3> ! k", "expected", ";", "around a fold");
    refuses("add ! {a, b}", "expected", "{a", "`A ! a ! b`");
    refuses("add ! (a)", "expected", "(a", "`A ! name`");
    refuses("add fold {<s = 0>}) ! a", "expected", ") !", "has no `(` before it");
    refuses("add ! a, b", "expected", ", b", "`A ! a ! b`");
}

#[test]
fn a_fold_or_a_star_that_can_do_nothing_gets_a_warning() {
    let said = |topology: &str| {
        analyse(&format!("{DEFINITIONS}net top connect {topology};")).render(false)
    };
    assert!(said("add fold {<sum = 0>}").contains("nothing in this fold writes its state {<sum>}"));
    assert!(!said("[{bins, <x>} -> ] fold {bins} .. [] * {bins}").contains("nothing in this fold"));
    let star = |exit| {
        said(&format!("(add fold {{<s = 0>}}) * {exit}")).contains("no record enters a stage")
    };
    assert!(star("{<s>} if <s > 10>") && !star("{<s>}"));
}

#[test]
fn a_fold_of_a_split_may_come_from_a_macro() {
    for (body, topology) in [
        ("(add ! <k>) fold {<s = 0>}", "M"),
        ("(add ! <k>)", "M fold {<s = 0>}"),
        ("fold {<s = 0>}", "(add ! <k>) M"),
    ] {
        let source = format!("#define M {body}\n{DEFINITIONS}net top connect {topology};");
        let said = analyse(&source).render(false);
        assert!(!said.contains("error") && !said.contains("one state"), "{said}");
    }
}

#[test]
fn a_fold_of_a_split_gets_a_warning() {
    let warns = |topology: &str| {
        let said = analyse(&format!("{DEFINITIONS}net top connect {topology};")).render(false);
        said.contains("this fold has one state for all values of")
    };
    let said = analyse(&format!("{DEFINITIONS}net top connect add !! <k>\n fold {{<s = 0>}};"));
    assert!(said.render(false).contains("write `(A fold {…}) !! <k>` for a state for each value"));
    assert!(!warns("(add ! <k>) fold {<s = 0>}") && !warns("add ! <s> fold {<s = 0>}"));
    let named = "net each connect add ! <k>; net top connect each fold {<s = 0>};";
    assert!(!analyse(&format!("{DEFINITIONS}{named}")).render(false).contains("one state"));
    assert!(warns("add ! <k> fold {<s = 0>}") && warns("add !! <k> fold {<s = 0>}"));
    assert!(warns("(add ! <k> fold {<s = 0>}) ! <j>") && warns("add ! <k> /* c */ fold {<s = 0>}"));
    assert!(!warns("add fold {<s = 0>} ! <k>") && !warns("(add ! <k> fold {<s = 0>}) ! <k>"));
}

#[test]
fn a_split_on_a_tag_without_its_brackets_gets_a_warning() {
    let warns = |top: &str| {
        analyse(&format!("net top {top};")).render(false).contains("is `k` meant to be `<k>`?")
    };
    assert!(warns("connect [{<k>} -> {<k>}] ! k"));
    assert!(
        !warns("connect [{<k>, k} -> {<k>}] ! k")
            && !warns("({k, <k>} -> ...) connect [{<k>} -> {}] ! k")
    );
}

#[test]
fn a_released_state_inherits_nothing() {
    refuses(
        "add fold {<s = 0>} .. [{<s>, <y>} -> {<y>}]",
        "does not accept {<s>}",
        "[{<s>",
        "inherits nothing",
    );
}
