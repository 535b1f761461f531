//! Records that own their labels, and whole streams of them.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::str::FromStr;

use crate::error::cause;
use crate::{Error, Format, Item, Kind, LabelSink, Mode, Reader, Value, ValueRef};

/// A record. It displays and parses as one line of the text format; comparisons ignore its mode.
#[derive(Clone, Default)]
pub struct Record {
    pub mode: Mode,
    labels: BTreeMap<(String, Kind), Value>,
}

impl Record {
    /// Adds a label, or replaces the one of the same name and kind.
    pub fn set(&mut self, name: &str, value: Value) {
        self.labels.insert((name.to_owned(), value.kind()), value);
    }

    pub fn get(&self, name: &str, kind: Kind) -> Option<ValueRef<'_>> {
        self.labels.get(&(name.to_owned(), kind)).map(Value::as_ref)
    }

    /// The labels, sorted by name.
    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        self.labels.iter().map(|((name, _), value)| Item { name, value: value.as_ref() })
    }

    /// Appends the record to `out`.
    pub fn write(&self, format: Format, out: &mut Vec<u8>) {
        format.write(out, self.mode, &mut self.items().collect::<Vec<_>>());
    }
}

impl LabelSink for Record {
    fn label(&mut self, name: &str, value: Value) {
        self.set(name, value);
    }

    fn discard(&mut self) {
        self.labels.clear();
    }
}

impl Ord for Record {
    fn cmp(&self, other: &Self) -> Ordering {
        self.items().cmp(other.items())
    }
}

impl PartialOrd for Record {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.labels == other.labels
    }
}

impl Eq for Record {}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut line = Vec::new();
        self.write(Format::Text, &mut line);
        f.write_str(String::from_utf8_lossy(&line).trim_end())
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Record {
    type Err = Error;

    fn from_str(line: &str) -> Result<Record, Error> {
        let [record] = read_all(line.as_bytes(), Some(Format::Text))?
            .try_into()
            .map_err(|_| Error { line: 1, cause: cause!("expected exactly one record") })?;
        Ok(record)
    }
}

/// Every record up to the end of the stream. With no `format`, the first characters tell.
pub fn read_all(source: impl Read, format: Option<Format>) -> Result<Vec<Record>, Error> {
    let mut reader = Reader::new(source, format);
    let mut records = Vec::new();
    loop {
        let mut record = Record::default();
        let Some(head) = reader.next(&mut record)? else { return Ok(records) };
        record.mode = head.mode;
        records.push(record);
    }
}

/// A whole stream, with its header and terminator.
pub fn write_all(format: Format, records: &[Record]) -> Vec<u8> {
    let mut out = format.header().to_vec();
    records.iter().for_each(|record| record.write(format, &mut out));
    out.extend_from_slice(format.terminator());
    out
}
