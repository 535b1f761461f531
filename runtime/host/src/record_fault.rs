//! A fault that costs one record, after which a run may go on.

use serde_json::{Map, Value as Json};
use snet_formats::{Item, Kind, ValueRef};

use crate::words;

/// The record that a fault is about.
pub struct Subject {
    /// As messages show it.
    text: String,
    /// An object with the keys of JSON Lines, in which every field is `null`.
    labels: Json,
}

impl Subject {
    /// The fields in `unseen` belong to the record too, but their values cannot be read.
    pub fn new(items: &[Item], unseen: &[&str]) -> Subject {
        let seen = items.iter().map(|item| (key(item), tag_value(item.value)));
        let labels = Map::from_iter(seen.chain(unseen.iter().map(|&it| (it.into(), Json::Null))));
        Subject { text: words::record(items, unseen.iter().copied()), labels: labels.into() }
    }

    pub fn unknown() -> Subject {
        Subject { text: "(unknown)".into(), labels: Json::Null }
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

fn key(item: &Item) -> String {
    match item.value.kind() {
        Kind::Field => item.name.to_owned(),
        Kind::Tag => format!("<{}>", item.name),
        Kind::BindingTag => format!("<#{}>", item.name),
    }
}

/// What the errors file shows of a label's value.
fn tag_value(value: ValueRef) -> Json {
    match value {
        ValueRef::Tag(tag) | ValueRef::BindingTag(tag) => tag.into(),
        ValueRef::Field(_) => Json::Null,
    }
}

pub struct RecordFault {
    /// What a run that stops at this fault says.
    pub message: String,
    /// The cause, without the record, so that faults of one kind have the same text.
    error: String,
    /// A position in the source, or a line of the input.
    at: String,
    record: Json,
}

impl RecordFault {
    /// `cause` makes a sentence around the words for the record.
    pub fn new(at: &str, record: Subject, cause: impl Fn(&str) -> String) -> RecordFault {
        RecordFault {
            message: format!("{at}: {}", cause(&format!("the record {}", record.text))),
            error: cause("the record"),
            at: at.to_owned(),
            record: record.labels,
        }
    }

    /// Input that is no record. Bytes of `text` that are not UTF-8 become U+FFFD.
    pub fn malformed(at: &str, cause: &str, text: &[u8]) -> RecordFault {
        RecordFault {
            message: format!("{at}: {cause}"),
            error: cause.to_owned(),
            at: at.to_owned(),
            record: String::from_utf8_lossy(text).into(),
        }
    }

    /// Leaves the position out of the message.
    pub fn without_position(mut self) -> RecordFault {
        self.message.drain(..self.at.len() + ": ".len());
        self
    }

    /// Its line in the errors file, without the line end.
    pub fn json(&self) -> String {
        let (error, at) = (Json::from(&*self.error), Json::from(&*self.at));
        format!(r#"{{"error":{error},"at":{at},"record":{}}}"#, self.record)
    }

    /// A text from which another process of the same program can [decode](Self::decode) it.
    pub fn encode(&self) -> String {
        serde_json::json!([self.message, self.error, self.at, self.record]).to_string()
    }

    pub fn decode(text: &str) -> Option<RecordFault> {
        let (message, error, at, record) = serde_json::from_str(text).ok()?;
        Some(RecordFault { message, error, at, record })
    }
}
