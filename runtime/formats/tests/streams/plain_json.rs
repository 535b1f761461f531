//! Reading plain JSON, lines and bytes.

use snet_formats::MAX_NESTING;

use crate::ways::{options, read_all_ways, shown};

#[test]
fn objects_may_be_lines_a_sequence_or_an_array() {
    for text in [
        "{\"a\":1,\"b\":\"x\"}\n{\"a\":2}\n",
        "\u{feff}{\"B\":\"\\u0078\",\"\\u0061\":1.0}\r\n\r\n{\"a\":7,\"a\":\"2\",\"b\":null}",
        "{\n  \"a\": true,\n  \"b\": \"x\"\n}{\"a\":2e0}",
        " [ {\"a\":1,\"b\":\"x\"} ,\n{\"a\":2} ]\n",
    ] {
        assert_eq!(
            shown(text, &options("plain-json", "<a> b")),
            r#"{<a=1>, b="x"} {<a=2>}"#,
            "{text}"
        );
    }
    assert_eq!(shown("[ ]", &options("plain-json", "<a>")), "");
}

#[test]
fn an_undeclared_field_gets_the_text() {
    let text =
        "{\"a\":1.50,\"b\":{\"x\": [1,\n \" \"]},\"c\":\"\",\"d\":[1,2],\"nr\":9}\n{\"d\":[]}\n{}";
    assert_eq!(
        shown(text, &options("plain-json", "a b c d:double[] <nr>")),
        r#"{a="1.50", b="{\"x\":[1,\" \"]}", c="", d=(double[2])1.0,2.0, <nr=9>} {d=(double[0]), <nr=2>} {<nr=3>}"#
    );
}

#[test]
fn a_mistake_has_its_line_and_column() {
    let cases: [(&[u8], &str); 10] = [
        (b"{}\n {\"a\":\"x\"}", "line 2: column 7: in `a`: `x` is not a number"),
        (b"{}\n{\"a\":1,}", "line 2: column 8: invalid JSON: trailing comma"),
        (b"{}\n{\"a\":1\n{}", "{} line 2: column 7: the object has no closing `}` on its line"),
        (b"[{},\n{\n \"a\":tru\n}]", "line 3: column 9: invalid JSON: expected ident"),
        (b"[{},{},{},5]", "{} {} line 1: column 11: expected `{` to start an object, found `5]`"),
        (b"[{},{}", "{} line 1: column 7: the input ends before the array's `]`"),
        (b"[{}]\n[{}]", "line 2: column 1: text follows the end of the array"),
        (
            b"{}\n{\"b\":\"K\xf6ln\"}",
            "line 2: column 8: the text is not UTF-8; the file may be in Latin-1 or Windows-1252, so save it as UTF-8",
        ),
        (
            b"{}\n{\"a\":1,\"A\":2}",
            "line 2: column 8: `A` repeats `a`; choose the one for `a` with `--map NAME=a`",
        ),
        (
            b"{}\n{\"b\":\"\\ud800\"}",
            "line 2: column 6: in `b`: `\"\\ud800\"` has half of a surrogate pair, which is no character",
        ),
    ];
    for (text, message) in cases {
        assert_eq!(shown(text, &options("plain-json", "<a> b")), format!("{{}} {message}"));
    }
    for text in [&b"\xff\xfe{\0}\0"[..], b"{\0}\0", b"\0{\0}"] {
        assert!(shown(text, &options("plain-json", "")).starts_with("line 1: the input is UTF-16"));
    }
}

#[test]
fn a_malformed_line_is_skipped_unless_its_object_may_go_on() {
    let skipped = |text: &str| {
        let outcome = read_all_ways(text, &options("plain-json", "<a>"));
        (
            outcome.records.len(),
            Vec::from_iter(outcome.errors.into_iter().map(|it| it.2.unwrap_or("closed".into()))),
        )
    };
    assert_eq!(
        skipped("{\"a\":\n{\"a\":1}\nx\n{\"a\":\"\n{\"a\":2}\n"),
        (2, vec!["{\"a\":".into(), "x".into(), "{\"a\":\"".into()])
    );
    assert_eq!(skipped("{\n \"b\": [x,\n {\"a\":1}\n]}\n"), (0, vec!["closed".into()]));
    assert_eq!(
        skipped("[{\"a\":\"x\"},\n{\"a\":1},\n{\"a\"},\n{\"a\":2}]"),
        (1, vec!["{\"a\":\"x\"}".into(), "closed".into()])
    );
}

#[test]
fn nesting_has_a_limit() {
    let nested =
        |depth: usize| format!("{{\"b\":{}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    assert!(read_all_ways(nested(MAX_NESTING), &options("plain-json", "")).errors.is_empty());
    let message = "line 1: column 1029: the object is nested deeper than the limit of 1024 levels";
    assert_eq!(shown(nested(MAX_NESTING + 1), &options("plain-json", "")), message);
    assert_eq!(shown(&nested(5000)[..3000], &options("plain-json", "")), message);
}

#[test]
fn an_array_is_read_in_chunks_and_keeps_its_columns() {
    let elements: String =
        (0..300).map(|n| format!("{{\"a\":{n},\"b\":[{{\"c\":1}},{{\"c\":2}}]}},")).collect();
    let outcome =
        read_all_ways(format!("[{elements}{{\"a\":x}}]"), &options("plain-json", "<a> <nr>"));
    assert_eq!((outcome.records.len(), outcome.in_chunks), (300, 298));
    assert_eq!(
        outcome.errors[0].1,
        format!("line 1: column {}: invalid JSON: expected value", elements.len() + 7)
    );
}

#[test]
fn a_line_has_its_bytes_without_the_ending() {
    assert_eq!(
        shown(b"\xef\xbb\xbfa\r\n\n\xf6\rb\nc", &options("lines", "line <nr>")),
        r#"{line="a", <nr=1>} {line="", <nr=2>} {line="\xf6\rb", <nr=3>} {line="c", <nr=4>}"#
    );
    assert_eq!(shown("a\nb\n", &options("lines", "")), r#"{line="a"} {line="b"}"#);
    assert_eq!(shown("", &options("lines", "line")), "");
    assert!(shown(b"\xff\xfea\0", &options("lines", "line")).contains("UTF-16"));
}

#[test]
fn every_block_but_the_last_is_full() {
    let blocks = |text, inputs| shown(text, &options("bytes:2", inputs));
    assert_eq!(blocks("abcde", "block"), r#"{block="ab"} {block="cd"} {block="e"}"#);
    assert_eq!(blocks("abcd", "block <last>"), r#"{block="ab", <last=0>} {block="cd", <last=1>}"#);
    assert_eq!(blocks("", "block"), "");
    assert_eq!(blocks("", "block <last> <nr>"), r#"{block="", <last=1>, <nr=1>}"#);
}
