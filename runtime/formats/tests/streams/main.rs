//! Tests of the record formats, through the public interface.

mod conformance;
mod delivery;
mod errors;
mod fibre;
mod fuzz;
mod mutation;
#[path = "../../../../snet-tests/src/mutations.rs"]
mod mutations;
mod numbers;
mod plain_json;
mod printing;
mod random;
mod released;
mod round_trip;
mod shapes;
mod spellings;
mod tables;
mod ways;

use std::io::{self, Read};

use snet_formats::{Error, Record, read_all};

/// A source that gives out so many bytes at a time.
struct Pieces<'a>(&'a [u8], usize);

impl Read for Pieces<'_> {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(self.1 as u64).read(space)
    }
}

/// Reads a stream whole and in pieces, which take different paths and must agree.
fn read(stream: impl AsRef<[u8]>) -> Result<Vec<Record>, Error> {
    let stream = stream.as_ref();
    let whole = read_all(stream, None);
    for size in [1, 61] {
        assert_eq!(read_all(Pieces(stream, size), None), whole, "{}", stream.escape_ascii());
    }
    whole
}

/// The records of a good stream, in text form.
fn lines(stream: impl AsRef<[u8]>) -> Vec<String> {
    let records = read(&stream)
        .unwrap_or_else(|error| panic!("{error} in {}", stream.as_ref().escape_ascii()));
    records.iter().map(Record::to_string).collect()
}

/// An XML record with these children and no mode.
fn xml(children: &str) -> String {
    format!("<record type=\"data\">{children}</record>")
}

/// An XML record with just the field `f`.
fn xml_field(content: &str) -> String {
    xml(&format!("<field label=\"f\">{content}</field>"))
}
