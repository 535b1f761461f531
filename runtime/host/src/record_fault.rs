//! A fault that costs one record, after which a run may go on.

use serde_json::{Map, Value as Json};
use snet_abi::Number;
use snet_formats::{Item, Kind, ValueRef, fits_json, with_inherited_labels};

use crate::words;

/// A record with the keys of JSON Lines, in which every field is `null`.
pub(crate) type Labels = Map<String, Json>;

/// The record that a fault is about.
pub struct Subject {
    /// The record as messages show it.
    text: String,
    /// `None` if the record is unknown.
    labels: Option<Labels>,
}

impl Subject {
    /// The fields in `unseen` belong to the record too, but their values cannot be read.
    pub fn new(items: &[Item], unseen: &[&str]) -> Subject {
        with_inherited_labels(items, |items| Subject::of_labels(items, unseen))
    }

    fn of_labels(items: &[Item], unseen: &[&str]) -> Subject {
        let seen = items.iter().map(|item| (key(item), tag_value(item.value)));
        let labels = Map::from_iter(seen.chain(unseen.iter().map(|&it| (it.into(), Json::Null))));
        Subject { text: words::record(items, unseen.iter().copied()), labels: Some(labels) }
    }

    pub fn unknown() -> Subject {
        Subject { text: "(unknown)".into(), labels: None }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub(crate) fn into_labels(self) -> Labels {
        self.labels.unwrap_or_default()
    }
}

fn key(item: &Item) -> String {
    match item.value.kind() {
        Kind::Field => item.name.to_owned(),
        kind => kind.spell(item.name),
    }
}

/// What the errors file shows of a label's value.
fn tag_value(value: ValueRef) -> Json {
    match value {
        ValueRef::Tag(tag) | ValueRef::BindingTag(tag) => tag.into(),
        ValueRef::LongTag(tag) if fits_json(Number::Long(tag)) => tag.into(),
        ValueRef::LongTag(tag) => tag.to_string().into(),
        ValueRef::DoubleTag(tag) if tag.get().is_finite() => tag.get().into(),
        // JSON has no number for these.
        ValueRef::DoubleTag(tag) => tag.get().to_string().to_lowercase().into(),
        ValueRef::Field(_) => Json::Null,
    }
}

/// The labels whose absence has caused a fault.
#[derive(Clone)]
pub(crate) enum Lack {
    Nothing,
    /// The record fits none of a component's patterns, which the plan does not list.
    Unknown,
    Labels(Vec<String>),
}

#[derive(Clone)]
pub struct RecordFault {
    /// The start of the message, with the position and the record.
    pub headline: String,
    /// The cause, without the record, so that faults of one kind have the same text.
    error: String,
    /// A position in the source, or a line of the input.
    at: String,
    pub(crate) record: Json,
    pub(crate) lack: Lack,
    /// The message's further lines.
    pub(crate) notes: Vec<String>,
}

impl RecordFault {
    /// A fault at the position `at`. `cause` gets a phrase such as "the record {a=1}", and returns
    /// the sentence around it.
    pub fn new(at: &str, record: Subject, cause: impl Fn(&str) -> String) -> RecordFault {
        RecordFault {
            headline: format!("{at}: {}", cause(&format!("the record {}", record.text))),
            error: cause("the record"),
            at: at.to_owned(),
            record: record.labels.into(),
            lack: Lack::Nothing,
            notes: Vec::new(),
        }
    }

    /// Input that is no record. Bytes of `text` that are not UTF-8 become U+FFFD.
    pub fn malformed(at: &str, cause: &str, text: &[u8]) -> RecordFault {
        let fault = RecordFault::new(at, Subject::unknown(), |_| cause.to_owned());
        RecordFault { record: String::from_utf8_lossy(text).into(), ..fault }
    }

    /// Leaves the position out of the message.
    pub fn without_position(mut self) -> RecordFault {
        self.headline.drain(..self.at.len() + ": ".len());
        self
    }

    /// What a run that stops at this fault says.
    pub fn message(&self) -> String {
        self.notes.iter().fold(self.headline.clone(), |text, note| text + "\n  " + note)
    }

    /// Its line in the errors file, without the line end.
    pub fn json(&self) -> String {
        let (error, at) = (Json::from(&*self.error), Json::from(&*self.at));
        let notes = match &self.notes[..] {
            [] => String::new(),
            notes => format!(r#","notes":{}"#, Json::from(notes)),
        };
        format!(r#"{{"error":{error},"at":{at},"record":{}{notes}}}"#, self.record)
    }

    /// A text from which another process of the same program can [decode](Self::decode) it.
    pub fn encode(&self) -> String {
        let RecordFault { headline, error, at, record, lack, notes } = self;
        let lack = match lack {
            Lack::Nothing => None,
            Lack::Unknown => Some(&[][..]),
            Lack::Labels(labels) => Some(&labels[..]),
        };
        serde_json::json!([headline, error, at, record, lack, notes]).to_string()
    }

    pub fn decode(text: &str) -> Option<RecordFault> {
        let (headline, error, at, record, lack, notes) = serde_json::from_str(text).ok()?;
        let lack = Option::map_or(lack, Lack::Nothing, |labels: Vec<_>| {
            if labels.is_empty() { Lack::Unknown } else { Lack::Labels(labels) }
        });
        Some(RecordFault { headline, error, at, record, lack, notes })
    }
}
