//! The field that holds the bytes of a line or a block.

use snet_data::Field;

use super::{InputLabel, ReadOptions};
use crate::{ColumnSink, Entry, Kind, LabelSink, Value};

/// The one field of a line or a block. If no input names it, it is inherited.
#[derive(Clone)]
pub(super) struct Content {
    name: &'static str,
    label: Option<InputLabel>,
}

impl Content {
    pub fn new(options: &ReadOptions, name: &'static str) -> Content {
        Content { name, label: options.label(name, Kind::Field).cloned() }
    }

    pub fn position(&self) -> Option<usize> {
        self.label.as_ref().map(|label| label.position)
    }

    /// See [`ColumnSink::fill`].
    #[inline]
    pub fn fill<'t>(
        &self,
        records: usize,
        sink: &mut impl ColumnSink,
        bytes: impl Fn(usize) -> &'t [u8],
    ) -> usize {
        let entry = |at| Entry::Value(Value::string(bytes(at)));
        match &self.label {
            Some(label) => sink.fill(label.position, records, entry),
            None => sink.fill_other(self.name, records, entry),
        }
    }

    #[inline]
    pub fn deliver(&self, field: Field, sink: &mut impl LabelSink) {
        match &self.label {
            Some(label) => sink.input(label, Value::Field(Some(field))),
            None => sink.label(self.name, Value::Field(Some(field))),
        }
    }
}
