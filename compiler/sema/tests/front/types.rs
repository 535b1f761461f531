//! Declarations of types, and their misuse.

use super::{analyse, analyse_files, says, signature, summary};

const DECLARED: &str =
    "tag long k; tag double x; field double[] v; field int one; field char[] s;\n";

/// The one error of a topology on line 2, in which it begins at column 17.
#[track_caller]
fn refuses(topology: &str, expected: &str) {
    says(&format!("{DECLARED}net top connect {topology};"), &[expected]);
}

#[test]
fn a_value_never_narrows_by_itself() {
    refuses(
        "[{<k>} -> {<n = k>}]",
        "2:33 error[expression] `<n>` is an int, but its value is a long",
    );
    refuses(
        "[{<k>} -> {<k = k / 2.0>}]",
        "2:33 error[expression] `<k>` is a long, but its value is a double",
    );
    refuses(
        "[{} -> {<#b = 2147483648>}]",
        "2:31 error[expression] `<#b>` is an int, but its value is a long",
    );
    says(
        "net f[int n] connect [{} -> {<a = n>}];\nnet top connect f[1.5];",
        &["2:19 error[expression] the constant is an int, but its value is a double"],
    );
}

#[test]
fn some_operators_take_only_integers() {
    for operator in ["%", "&", "|", "^", "<<", ">>"] {
        let message = "2:35 error[expression] this operator takes integers, and gets a double";
        refuses(&format!("[{{<x>}} -> {{<x = x {operator} 2>}}]"), message);
    }
    refuses(
        "[{<x>} -> {<x = ~x>}]",
        "2:33 error[expression] this operator takes integers, and gets a double",
    );
    refuses("[] ! <x>", "2:20 error[type] a split's tag must be an integer, and `<x>` is a double");
}

#[test]
fn a_string_is_only_compared_with_a_field_or_put_in_one() {
    let only = "error[expression] a string can only be compared with a field, by `==` or `!=`";
    refuses(r#"[{s} -> if <s < "a"> then {} else]"#, &format!("2:31 {only}"));
    refuses(r#"[{} -> {<n = "a">}]"#, &format!("2:30 {only}"));
    refuses(
        r#"[{<n>} -> if <n == "a"> then {} else]"#,
        "2:31 error[expression] `n` is not in the pattern",
    );
    refuses(
        r#"[{v} -> if <v == "a"> then {} else]"#,
        "2:29 error[type] `v` is declared as double[], so it never equals a string",
    );
    refuses(
        r#"[{} -> {v = "a"}]"#,
        "2:17 error[type] `v` is declared as double[], but is set to a string",
    );
    refuses(
        "[{one} -> {v = one}]",
        "2:17 error[type] `v` is declared as double[], but is set to `one`, which is int",
    );
}

#[test]
fn malformed_literals_are_named() {
    refuses("[{} -> {<x = 1.>}]", "2:30 error[syntax] `1` is followed by a point");
    refuses("[{} -> {<x = .5>}]", "2:30 error[syntax] expected an operand, found `.`");
    refuses("[{} -> {<x = 1e999>}]", "2:30 error[syntax] `1e999` is too large for a double");
    refuses("[{} -> {<x = 1.5f>}]", "2:30 error[syntax] `1.5f` is not a number");
    refuses(
        "[{} -> {<k = 9223372036854775808>}]",
        "2:30 error[syntax] `9223372036854775808` is too large for a tag",
    );
    refuses(r#"[{} -> {s = "\q"}]"#, "2:29 error[syntax] the string has an unknown escape");
    let long = format!("[{{}} -> {{s = \"{}\"}}]", "a".repeat(1025));
    refuses(&long, "2:29 error[syntax] the string is longer than the limit of 1024 bytes");
    let latin = analyse_files(&[("top.snet", b"net top connect [{} -> {s = \"caf\xe9\"}];")]);
    assert_eq!(summary(&latin), ["1:29 error[syntax] the string is not valid UTF-8"]);
}

#[test]
fn malformed_declarations_are_named() {
    let declares =
        |text: &str, expected: &str| says(&format!("{text}\nnet top connect [];"), &[expected]);
    declares("tag float x;", "1:5 error[syntax] `float` is not a type of tags");
    declares("field string s;", "1:7 error[syntax] `string` is not a type of fields");
    declares("tag long <k>;", "1:10 error[syntax] expected a name, found `<`");
    declares("tag long #k;", "1:10 error[syntax] expected a name, found `#`");
    declares("field int v[];", "1:12 error[syntax] expected `,` or `;`, found `[`");
    declares("field int[3] v;", "1:11 error[syntax] expected `]`, found `3`");
    declares("tag long k; tag double k;", "1:24 error[type] `<k>` is declared with two types");
    says(
        "net top { tag long k; } connect [];",
        &["1:20 error[type] a label is declared inside a net"],
    );
}

#[test]
fn every_file_that_uses_a_wide_tag_declares_it() {
    let with = |top: &str, other: &str| {
        let (top, other) = (
            format!("{top} net top connect [{{<k>}} -> {{<k>}}] .. other;"),
            format!("{other} net other connect [{{<k>}} -> {{<k>}}];"),
        );
        summary(&analyse_files(&[("top.snet", top.as_bytes()), ("other.snet", other.as_bytes())]))
    };
    assert!(with("tag long k;", "tag long k;").is_empty());
    assert_eq!(
        with("tag long k;", ""),
        ["other.snet:1:22 error[type] `<k>` is a long, but this file does not declare it"]
    );
    assert_eq!(
        with("", "tag long k;"),
        ["1:20 error[type] `<k>` is a long, but this file does not declare it"]
    );
    assert_eq!(
        with("tag long k;", "tag double k;"),
        ["other.snet:1:12 error[type] `<k>` is declared with two types"]
    );
}

#[test]
fn a_generic_net_takes_a_wide_tag_and_wide_constants_from_its_user() {
    let top = b"tag double x; net top connect scale[<x>; 1.0 / 4; 1 << 3];";
    let scale = b"net scale[<t>; double by; long plus] connect [{<t>} -> {<t = t * by + plus>}];";
    let analysis = analyse_files(&[("top.snet", top), ("scale.snet", scale)]);
    assert_eq!(signature(&analysis), "{<x>} -> {<x>}");
    let text = analysis.module.unwrap().to_string();
    assert!(text.contains("0.25), double(8L))"), "{text}");
}

#[test]
fn the_words_of_type_declarations_may_name_components_and_labels() {
    let source = "box tag((field, <long>) -> (double, <int>)); net field connect tag; tag long tag;
                  field long double; net long connect field .. [{<int>} -> {<tag = long(int) + int>}];
                  net top connect long @ 1..[];";
    assert_eq!(signature(&analyse(source)), "{field,<long>} -> {double,<tag>}");
}
