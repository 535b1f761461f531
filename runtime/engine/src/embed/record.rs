//! Records as a host sees them.

use smallvec::SmallVec;
use snet_formats::{Item, Kind, Mode, Value};

use crate::inlet::Inlet;
use crate::record::{Layout, owned};
use crate::rest;
use crate::run::Run;

pub struct Label {
    /// As the host spells it: with `#` before a binding tag, and a NUL at the end.
    pub spelling: SmallVec<[u8; 16]>,
    pub value: Value,
}

impl Label {
    fn is(&self, spelling: &[u8], is_field: bool) -> bool {
        *self.spelling == *spelling && (self.value.kind() == Kind::Field) == is_field
    }
}

/// `snet_record_t`. It shares nothing with its run but fields.
#[derive(Default)]
pub struct Record {
    pub labels: SmallVec<[Label; 4]>,
    mode: Mode,
}

impl Record {
    pub fn set(&mut self, spelling: &[u8], value: Value) {
        let is_field = value.kind() == Kind::Field;
        match self.labels.iter_mut().find(|label| label.is(spelling, is_field)) {
            Some(label) => label.value = value,
            None => self.labels.push(Label { spelling: SmallVec::from_slice(spelling), value }),
        }
    }

    pub fn get(&self, spelling: &[u8], is_field: bool) -> Option<&Value> {
        self.labels.iter().find(|label| label.is(spelling, is_field)).map(|label| &label.value)
    }

    /// Consumes a record that has left the network.
    pub fn take(layout: &Layout, words: &[u64]) -> Box<Record> {
        let mut record = Box::new(Record { labels: SmallVec::new(), mode: rest::mode(words[0]) });
        layout.each_item(words, |Item { name, value }| {
            let mut spelling = SmallVec::new();
            if value.kind() == Kind::BindingTag {
                spelling.push(b'#');
            }
            spelling.extend_from_slice(name.as_bytes());
            spelling.push(0);
            record.labels.push(Label { spelling, value: owned(value) });
        });
        layout.release(words);
        record
    }

    /// After an error, the inlet must be closed.
    pub fn enter(self, inlet: &mut Inlet, run: &Run) -> Result<(), String> {
        for Label { spelling, value } in self.labels {
            let name = &spelling[usize::from(value.kind() == Kind::BindingTag)..spelling.len() - 1];
            let name = snet_formats::label_name(name)
                .map_err(|cause| format!("cannot take a pushed record: {cause}"))?;
            inlet.label(name, value);
        }
        inlet.finish(run, self.mode)
    }
}
