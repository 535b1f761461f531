//! When the reader reads, and what it tells its sink.

use std::io::{self, ErrorKind, Read};

use snet_formats::{FileFormat, Format, LabelSink, Reader, Value};

use crate::xml;

/// Gives one piece per read. The piece `EINTR` interrupts it, and `EIO` fails it.
struct Script<'a>(std::slice::Iter<'a, &'a str>);

impl Read for Script<'_> {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        match self.0.next().copied().unwrap_or_default() {
            "EINTR" => Err(ErrorKind::Interrupted.into()),
            "EIO" => Err(io::Error::other("disk on fire")),
            piece => piece.as_bytes().read(space),
        }
    }
}

struct Log(Vec<String>);

impl LabelSink for Log {
    fn label(&mut self, name: &str, _: Value) {
        self.0.push(name.to_owned());
    }

    fn discard(&mut self) {}

    fn waiting(&mut self) {
        self.0.push("wait".to_owned());
    }

    fn format(&mut self, format: FileFormat) {
        self.0.push(format.to_string());
    }
}

/// The sink's calls, with `@LINE` for each record.
fn events(pieces: &[&str], format: Option<Format>) -> String {
    let mut reader = Reader::new(Script(pieces.iter()), format);
    let mut log = Log(Vec::new());
    while let Some(result) = reader.next(&mut log).transpose() {
        log.0.push(result.map_or_else(|error| error.to_string(), |head| format!("@{}", head.line)));
    }
    assert_eq!(reader.next(&mut log), Ok(None));
    log.0.join(" ")
}

#[test]
fn a_record_is_delivered_whole_and_before_the_next_read() {
    assert_eq!(
        events(&["{<a>,", "<b>}", "\n\n{<c>}"], None),
        "wait text wait a b @1 wait c @3 wait"
    );
    assert_eq!(events(&["{\"a\":1}"], None), "wait json a @1 wait");
    let pieces =
        ["\n<record\n><tag label='a'>\n1</tag>\n", "<tag label='b'/></record", ">", "<record/>"];
    assert_eq!(events(&pieces, None), "wait xml wait wait a b @2 wait @5 wait");
}

#[test]
fn nothing_is_read_after_a_terminate_record() {
    assert_eq!(events(&["<record type='terminate'/><junk", "EIO"], None), "wait xml");
}

#[test]
fn leading_empty_records_do_not_decide_the_format() {
    assert_eq!(events(&["{}\n{ }\n{\"a\":1}"], None), "wait @1 @2 json a @3 wait");
    assert_eq!(events(&["{}\n"], None), "wait @1 wait text");
    assert_eq!(events(&[" \n"], None), "wait wait");
    assert_eq!(events(&["{}"], Some(Format::Json)), "json wait @1 wait");
}

#[test]
fn a_bad_record_delivers_no_label() {
    let stream = xml("<tag label='a'/>") + &xml("<tag label='b'/><tag label='c'>x</tag>");
    assert_eq!(events(&[&stream], None), "wait xml a @1 line 1: in `c`: `x` is not a number");
}

#[test]
fn an_interrupted_read_is_retried_and_a_failed_one_reported() {
    assert_eq!(
        events(&["EINTR", "{<a>}\n", "EIO"], None),
        "wait wait text a @1 wait line 2: cannot read the input: disk on fire"
    );
}

#[test]
fn an_endless_record_is_refused() {
    for start in ["\n{f=\"", "\n<record><field label='f'>", "\n<!--"] {
        let mut reader =
            Reader::new(start.as_bytes().chain(io::repeat(b'a')), None).with_record_limit(100_000);
        let error = reader.next(&mut Log(Vec::new())).unwrap_err();
        assert_eq!(
            error.to_string(),
            "line 2: the record is longer than the limit of 100000 bytes"
        );
    }
}
