//! Arrays of several dimensions.

use snet_data::Field;
use snet_formats::{Format, Mode, Record, Value, WriteOptions, read_all, write_all};

use crate::ways::{options, shown, written};

fn record(field: Field, mode: Mode) -> Record {
    let mut record = Record::default();
    record.set("a", Value::Field(Some(field)));
    record.mode = mode;
    record
}

#[test]
fn each_record_format_has_a_spelling() {
    let matrix = || Field::array(&[1, 2, 3, 4, 5, 6]).with_extents(&[2, 3]);
    for (format, mode, spelling) in [
        (Format::Text, Mode::Textual, "{a=(int[2][3])1,2,3,4,5,6}"),
        (
            Format::Json,
            Mode::Textual,
            r#"{"a":{"type":"int","shape":[2,3],"value":[1,2,3,4,5,6]}}"#,
        ),
        (Format::Xml, Mode::Textual, ">(int[2][3])1,2,3,4,5,6<"),
        (Format::Xml, Mode::Binary, ">CAgAAAA==FAgAAAAMAAAABAAAAAgAAAAMAAAAEAAAABQAAAAYAAAA=<"),
    ] {
        let text = String::from_utf8(write_all(format, &[record(matrix(), mode)])).unwrap();
        assert!(text.contains(spelling), "{text}");
        let others = [
            Field::string("ab<,").with_extents(&[2, 1, 2]),
            Field::array::<f64>(&[]).with_extents(&[3, 0]),
            Field::array(&[1, 2, 3, 4, 5, 6]),
        ];
        let fields = [matrix(), matrix(), matrix()].into_iter().chain(others);
        let records = Vec::from_iter(fields.map(|it| record(it, mode)));
        assert_eq!(read_all(&write_all(format, &records)[..], None).unwrap(), records);
    }
}

#[test]
fn ordinary_files_have_nested_lists() {
    let from = options("plain-json", "a:short[]");
    assert_eq!(
        shown(r#"{"a":[ [1,2], [3,4.0] ]} {"a":[[],[]]}"#, &from),
        "{a=(short[2][2])1,2,3,4} {a=(short[2][0])}"
    );
    for ragged in ["[[1,2],[3]]", "[[1],2]", "[[1],[[2]]]"] {
        assert!(
            shown(format!("{{\"a\":{ragged}}}"), &from)
                .contains("no array whose rows all have one length")
        );
    }
    let image = [record(Field::array(&[1u8, 2, 3, 4]).with_extents(&[2, 2]), Mode::Textual)];
    let print = |format: &str| written(format.parse().unwrap(), &WriteOptions::default(), &image);
    assert_eq!(print("plain-json"), "{\"a\":[[1,2],[3,4]]}\n");
    assert_eq!(print("csv"), "a\n\"[[1,2],[3,4]]\"\n");
}

#[test]
fn a_shape_must_fit_the_elements_and_the_limits() {
    for (text, cause) in [
        ("{a=(int[2][2])1,2,3}".to_owned(), "3 of the 4 elements"),
        (r#"{"a":{"type":"int","shape":[2,2],"value":[1]}}"#.to_owned(), "1 of the 4 elements"),
        (r#"{"a":{"type":"int","shape":[-1],"value":[]}}"#.to_owned(), "an array of lengths"),
        ("{a=(char[99999][99999][0])}".to_owned(), "larger than the limit"),
        (format!("{{a=(int{})1}}", "[1]".repeat(33)), "limit of 32 dimensions"),
        (
            "<record><field label='a'>CAgAAAA==FAgAAAA==</field></record>".to_owned(),
            "lacks its extents",
        ),
    ] {
        let error = read_all(text.as_bytes(), None).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
    }
}
