//! The labels `file` and `<nr>`, which a record gets if the network asks for them.

use snet_data::Field;
use snet_label::Number;

use super::{InputLabel, ReadOptions};
use crate::{ColumnSink, Entry, Kind, LabelSink, Value};

const FILE: (&str, Kind) = ("file", Kind::Field);
const NUMBER: (&str, Kind) = ("nr", Kind::Tag);

pub(super) fn is_supplied(label: &InputLabel) -> bool {
    [FILE, NUMBER].contains(&(&label.name, label.kind))
}

pub(super) struct Supplied {
    file: Option<(InputLabel, Field)>,
    number: Option<InputLabel>,
}

/// A copy has its own field, so that two threads do not count references in one cache line.
impl Clone for Supplied {
    fn clone(&self) -> Supplied {
        let file = self.file.as_ref().map(|(label, name)| (label.clone(), name.deep_copy()));
        Supplied { file, number: self.number.clone() }
    }
}

impl Supplied {
    pub fn new(options: &ReadOptions, file_name: &[u8]) -> Supplied {
        let [file, number] = [FILE, NUMBER].map(|(name, kind)| options.label(name, kind).cloned());
        Supplied { file: file.map(|label| (label, Field::string(file_name))), number }
    }

    /// Leaves out the labels for which the file has a column.
    pub fn without(&self, has_column: impl Fn(&InputLabel) -> bool) -> Supplied {
        let Supplied { file, number } = self.clone();
        Supplied {
            file: file.filter(|(label, _)| !has_column(label)),
            number: number.filter(|label| !has_column(label)),
        }
    }

    #[inline]
    pub fn deliver(&self, number: u64, sink: &mut impl LabelSink) {
        if let Some((label, name)) = &self.file {
            sink.input(label, Value::Field(Some(name.clone())));
        }
        if let Some(label) = &self.number {
            sink.input(label, ordinal(number));
        }
    }

    /// For a run whose first record has the `number`. See [`ColumnSink::fill`].
    pub fn fill(&self, number: u64, mut records: usize, sink: &mut impl ColumnSink) -> usize {
        if let Some((label, name)) = &self.file {
            records = sink
                .fill(label.position, records, |_| Entry::Value(Value::Field(Some(name.clone()))));
        }
        if let Some(label) = &self.number {
            records =
                sink.fill(label.position, records, |at| Entry::Value(ordinal(number + at as u64)));
        }
        records
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.file.iter().map(|(label, _)| label).chain(&self.number).map(|label| label.position)
    }

    pub fn ordinal(&self) -> Option<&InputLabel> {
        self.number.as_ref()
    }
}

fn ordinal(number: u64) -> Value {
    Value::tag(Kind::Tag, Number::integer(number as i64))
}
