//! The error message for each kind of malformed stream.

use snet_formats::{Format, MAX_LABELS, Record, read_all};

use crate::{read, xml, xml_field};

#[track_caller]
fn refused(stream: impl AsRef<[u8]>, line: u64, cause: &str) {
    assert_eq!(read(stream).unwrap_err().to_string(), format!("line {line}: {cause}"));
}

#[test]
fn streams() {
    let no_record = "expected a record: `<record>` in XML, `{` in text or JSON; `--from` reads other files, such as csv or lines";
    refused("\nn=5\n", 2, no_record);
    refused("title\n{<n=5>}", 1, no_record);
    refused("[1]", 1, no_record);
    refused("[{\"a\":1}\n{}]", 2, "column 1: expected `,` or `]`, found `{`");
    refused("{<a>}\nx", 2, "expected `{` to start a record, found `x`");
    refused("{}\n{<a>\n}", 2, "the record has no closing `}` on its line");
    refused("{s=\"a}\n", 1, "a string has no closing quote");
    for stream in [&b"\xff\xfe{\0}\0"[..], b"\0<", b"GIF\0"] {
        refused(stream, 1, "the input is UTF-16 or binary data; save it as UTF-8");
    }
    let error = read_all(&b"{<a>}"[..], Some(Format::Xml)).unwrap_err();
    assert_eq!(error.to_string(), "line 1: expected `<record>`, found `{`");
    assert_eq!(
        "{}{}".parse::<Record>().unwrap_err().to_string(),
        "line 1: expected exactly one record"
    );
}

#[test]
fn xml_that_is_cut_off() {
    for (stream, line, inside) in [
        ("\n<record>\n<tag label='a'/>\n", 2, "a record"),
        ("<record>\n<field label='f'>(int[2])1,\n", 2, "a field"),
        ("<record>\n<tag lab", 2, "an XML tag"),
        ("<record/>\n<!-- a > b\n", 2, "a comment"),
        ("<?xml", 1, "a declaration"),
        ("<record><tag label='a'><![CDATA[", 1, "a CDATA section"),
    ] {
        refused(stream, line, &format!("the input ends inside {inside} that starts on this line"));
    }
}

#[test]
fn xml_structure() {
    for (stream, cause) in [
        ("<records>", "expected `<record>`, found `<records>`"),
        ("<?xml ><record/><?xml ?>", "a declaration must end with `?>`"),
        ("<record <tag>", "`<record` has no closing `>`"),
        ("<record type='data><tag>", "`<record type='data>` has no closing quote"),
        ("<record type=data>", "the value of `type` must be in quotes"),
        ("<record type>", "expected `=`, found nothing"),
        ("<record mod='x'>", "expected an attribute (xmlns, type, mode, interface), found `mod`"),
        ("<record type='data' type='data'>", "the attribute `type` is given twice"),
        ("<record type='collect'/>", "expected `data` or `terminate` as the type, found `collect`"),
        ("<record mode='text'/>", "expected `textual` or `binary` as the mode, found `text`"),
        ("<record xmlns='x'/>", "expected `snet-home.org` as the xmlns, found `x`"),
        (
            "<record interface='Java'/>",
            "expected `C4SNet` or `SAC4SNet` as the interface, found `Java`",
        ),
        (
            &xml("<field label='f' interface=''/>"),
            "expected `C4SNet` or `SAC4SNet` as the interface, found nothing",
        ),
        (&xml("<tag>1</tag>"), "`<tag>` has no `label`"),
        (&xml("<tag label='a'>1</btag>"), "expected `</tag>`, found `</btag>`"),
        (&xml("<item/>"), "expected `<field>`, `<tag>`, `<btag>` or `</record>`, found `<item/>`"),
        (&xml("5"), "expected `<field>`, `<tag>`, `<btag>` or `</record>`, found `5`"),
        (&xml_field("(char)&"), "`&` is not an XML reference; write `&` as `&amp;`"),
        (&xml_field("(char)&#x20ac;"), "the character `€` does not fit in one byte"),
        (
            "<record mode='binary'><field label='f'>(int)5</field></record>",
            "in `f`: the value is textual, but the record's mode is binary",
        ),
        (
            "<record mode='textual'><field label='f'>5</field></record>",
            "in `f`: expected a textual value such as `(int)5`, found `5`",
        ),
    ] {
        refused(format!("<record/>\r\n{stream}"), 2, cause);
    }
}

#[test]
fn tags() {
    for (value, cause) in [
        ("7x", "`7x` is not a number"),
        (
            "18446744073709551617",
            "`18446744073709551617` is out of range for a tag \
             (-9223372036854775808 to 9223372036854775807)",
        ),
    ] {
        let cause = format!("in `t`: {cause}");
        refused(xml(&format!("\n<tag label='t'>\n{value}\n</tag>")), 3, &cause);
        refused(format!("\n{{<t={value}>}}"), 2, &cause);
        if value != "7x" {
            refused(format!("\n{{\"<t>\":{value}}}"), 2, &cause);
        }
    }
    refused(xml("<tag label='t'>1 2</tag>"), 1, "in `t`: expected the end of the value, found `2`");
}

#[test]
fn xml_fields() {
    for (content, cause) in [
        ("", "the field has no value; a NULL field is `(null)`"),
        ("(int[3])1,2", "the value has 2 of the 3 elements that its type declares"),
        ("(int[3])100,200\n", "the value has 2 of the 3 elements that its type declares"),
        ("(int[200000000])1", "the value has 1 of the 200000000 elements that its type declares"),
        ("(int[2])1,2,3", "the value has more elements than the 2 that its type declares"),
        ("(int[9999999999])1", "int[9999999999] is larger than the limit of 1073741824 bytes"),
        ("(int[-1])", "`-1` is out of range for an array's length (0 to 18446744073709551615)"),
        ("(int[2])1,,2", "expected an integer, found `,2`"),
        ("(char[3])abc", "expected `,`, found `bc`"),
        ("(char)ab", "expected the end of the value, found `b`"),
        ("(unsigned short)-1", "`-1` is out of range for unsigned short (0 to 65535)"),
        ("(float)1e39", "`1e39` is out of range for float"),
        ("(long double)1e5000", "`1e5000` is out of range for long double"),
        ("(double)1.5x", "`1.5x` is not a number"),
        ("(float)nan(0x0)", "`nan(0x0)` is not a number"),
        ("(pointer)x", "`x` is not a pointer, such as `0x10` or `(nil)`"),
        ("5", "expected a value such as `(int)5` or `AAQAAAA==FBQAAAA==`, found `5`"),
        ("BAwAAAA==FBQAAAA==", "the value has 4 of the 12 bytes that its type declares"),
        ("B/////w==F", "int[4294967295] is larger than the limit of 1073741824 bytes"),
        ("AAQAAAA==FBQ*AAA==", "invalid base64: Invalid symbol 42, offset 2."),
        (
            "(bool)1",
            "expected a C type, found `bool`; the types are unsigned char, char, unsigned short, short, \
             unsigned int, int, unsigned long, long, float, double, long double, pointer",
        ),
    ] {
        refused(xml_field(content), 1, &format!("in `f`: {cause}"));
    }
    refused(xml_field("(int[3])1,\n2,\nx"), 3, "in `f`: `x` is not an integer");
}

#[test]
fn text_and_json() {
    for (stream, cause) in [
        ("{<a> <b>}", "expected `,` or `}`, found `<b>}`"),
        ("{<a>,}", "expected a label, found `}`"),
        ("{<a=1}", "in `a`: expected `>`, found `}`"),
        ("{f}", "in `f`: expected `=`, found `}`"),
        ("{f=}", "in `f`: expected a value, found `}`"),
        ("{f=abc}", "in `f`: `abc` is not a number"),
        ("{f=(int[3])1,2}", "in `f`: the value has 2 of the 3 elements that its type declares"),
        (
            "{f=(int[2])1,2,3}",
            "in `f`: the value has more elements than the 2 that its type declares",
        ),
        (
            "{f=(char)\"ab\"}",
            "in `f`: the value has more elements than the 1 that its type declares",
        ),
        (r#"{f="\q"}"#, r#"in `f`: expected n, r, t, xHH, a quote or `\` after `\`, found `q"}`"#),
        (r#"{"f":1,}"#, "invalid JSON: trailing comma at column 8"),
        (r#"{"f":true}"#, "in `f`: `true` is not a number"),
        (r#"{"f":[[1]]}"#, "in `f`: `[1` is not a number"),
        (r#"{"f":[[1,2]]}"#, "in `f`: `[1` is not a number"),
        (r#"{"f":{"type":"int","value":["1,2"]}}"#, "in `f`: `\"1` is not an integer"),
        (r#"{"f":{"type":"int","value":"1,2"}}"#, "in `f`: `\"1` is not an integer"),
        (r#"{"f":["1"]}"#, "in `f`: `\"1\"` is not a number"),
        (
            r#"{"f":{"type":"int","value":5000000000}}"#,
            "in `f`: `5000000000` is out of range for int (-2147483648 to 2147483647)",
        ),
        (
            r#"{"f":{"value":1}}"#,
            "in `f`: an object must have the keys `type` and `value`, and no others but `shape`; other JSON needs `--from plain-json`",
        ),
    ] {
        refused(format!("{{}}\n{stream}"), 2, cause);
    }
}

#[test]
fn labels_and_limits() {
    refused("{''=1}", 1, "a label has no name");
    refused(xml("<tag label='#a'/>"), 1, "the label `#a` may not start with `<` or `#`");
    refused(b"{<gr\xf6=1>}", 1, "the label `gr\u{fffd}` is not UTF-8");

    let (long, shown) = ("1".repeat(20_000), "1".repeat(40));
    refused(
        format!("{{<{long}>}}"),
        1,
        &format!("the label `{shown}...` is longer than the limit of 1024 bytes"),
    );
    refused(
        format!("<{long}>"),
        1,
        &format!("`<{}...` is longer than the limit of 16384 bytes", &shown[1..]),
    );
    let cause = format!("in `f`: `{shown}...` is longer than the limit of 2048 characters");
    refused(format!("{{f=(float){long}}}"), 1, &cause);

    let many = |label: fn(usize) -> String| (0..=MAX_LABELS).map(label).collect::<String>();
    for stream in [
        xml(&many(|_| "<tag label='a'/>".to_owned())),
        format!("{{{}<a>}}", many(|_| "<a>,".to_owned())),
        format!("{{{}\"a\":1}}", many(|n| format!("\"{n}\":1,"))),
    ] {
        let error = read_all(stream.as_bytes(), None).unwrap_err();
        assert_eq!(error.to_string(), "line 1: the record has more than the limit of 65536 labels");
    }
}
