//! The streams of the conformance cases.

use std::fs;

use snet_formats::{Format, write_all};

use crate::{lines, read};

fn files(name: &str) -> Vec<String> {
    let cases =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../snet-tests/conformance")).unwrap();
    let paths = cases.map(|case| case.unwrap().path().join(name)).filter(|path| path.exists());
    let files: Vec<_> = paths.map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(files.len() >= 50);
    files
}

/// The text form of a regular record on one line, made with no parser.
fn by_splitting(record: &str) -> String {
    let child = |child: &str| {
        let (name, rest) = child.split_once('"').unwrap();
        let (value, rest) = rest.split_once('>').unwrap().1.split_once("</").unwrap();
        let value = match value.strip_prefix("(char[").and_then(|it| it.split_once(')')) {
            Some((_, listed)) => format!("{:?}", String::from_iter(listed.chars().step_by(2))),
            None => value.to_owned(),
        };
        let text = match &rest[..3] {
            "fie" => format!("{name}={value}"),
            "tag" => format!("<{name}={value}>"),
            _ => format!("<#{name}={value}>"),
        };
        (name.to_owned(), text)
    };
    let mut labels: Vec<_> = record.split("label=\"").skip(1).map(child).collect();
    labels.sort();
    format!("{{{}}}", labels.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(", "))
}

#[test]
fn inputs_are_read() {
    for input in files("input.xml") {
        let records = input.lines().filter(|line| line.contains("type=\"data\""));
        assert_eq!(lines(&input), records.map(by_splitting).collect::<Vec<_>>());
    }
}

#[test]
fn expected_records_are_unchanged_by_a_round_trip_through_xml() {
    for expected in files("expected.txt") {
        let xml = write_all(Format::Xml, &read(&expected).unwrap());
        assert_eq!(lines(xml), expected.lines().collect::<Vec<_>>());
    }
}
