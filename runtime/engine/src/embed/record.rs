//! Records as a host sees them.

use smallvec::SmallVec;
use snet_abi::{Number, Plan, TagType};
use snet_formats::{Item, Kind, LabelSink, Mode, Value, ValueRef};
use snet_host::{Misfits, RecordFault, Subject, fault};
use snet_record::{Batch, Labels};

use crate::inlet::{self, Inlet};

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
            None => self.add(value).extend(spelling.iter().copied()),
        }
    }

    /// A binding tag that is no `int` stays a plain one with `#` in its name, which `enter` refuses.
    pub fn set_tag(&mut self, spelling: &[u8], number: Number) {
        let value = match number.convert(TagType::Int).filter(|_| spelling[0] == b'#') {
            Some(int) => Value::tag(Kind::BindingTag, int),
            None => Value::tag(Kind::Tag, number),
        };
        self.set(spelling, value);
    }

    /// Returns the new label's spelling, to be written in place: moving fresh bytes stalls the processor.
    #[inline]
    fn add(&mut self, value: Value) -> &mut SmallVec<[u8; 16]> {
        self.labels.push(Label { spelling: SmallVec::new(), value });
        &mut self.labels.last_mut().expect("it was just pushed").spelling
    }

    pub fn get(&self, spelling: &[u8], is_field: bool) -> Option<&Value> {
        self.labels.iter().find(|label| label.is(spelling, is_field)).map(|label| &label.value)
    }

    /// Takes the first of some results.
    pub fn take(results: &mut Batch) -> Box<Record> {
        let result = results.drain(1).next().expect("no batch is empty");
        let mut record = Box::new(Record { labels: SmallVec::new(), mode: result.view().mode() });
        result.view().each_item(|Item { name, value }| {
            let mark = (value.kind() == Kind::BindingTag).then_some(b'#');
            record.add(unpinned(value)).extend(mark.into_iter().chain(name.bytes()).chain([0]));
        });
        record
    }

    /// Moves the record's values into the inlet. After an error, the inlet has none of them.
    pub fn enter(&mut self, inlet: &mut Inlet, misfits: (&Plan, &Misfits)) -> Result<(), Refusal> {
        for Label { spelling, value } in &mut self.labels {
            if let (b'#', Kind::Tag) = (spelling[0], value.kind()) {
                let name = String::from_utf8_lossy(&spelling[..spelling.len() - 1]);
                let cause = format!("the binding tag `<{name}>` must be an int");
                return Err(Refusal { labels: inlet.take_draft(), bad_name: Some(cause) });
            }
            let name = &spelling[usize::from(value.kind() == Kind::BindingTag)..spelling.len() - 1];
            let name = snet_formats::label_name(name).map_err(|cause| Refusal {
                labels: inlet.take_draft(),
                bad_name: Some(cause.to_string()),
            })?;
            inlet.label(name, std::mem::replace(value, Value::Tag(0)));
        }
        finish(inlet, self.mode, misfits)
    }
}

/// An owned value that may outlive its run. A parameter's field is freed with the run, and so is
/// copied.
#[inline]
pub fn unpinned(value: ValueRef) -> Value {
    match value {
        ValueRef::Field(Some(data)) if data.is_pinned() => Value::Field(Some(data.deep_copy())),
        _ => value.to_owned(),
    }
}

/// Ends the inlet's draft.
#[inline]
pub fn finish(inlet: &mut Inlet, mode: Mode, misfits: (&Plan, &Misfits)) -> Result<(), Refusal> {
    inlet.finish(mode, misfits, place).map_err(|labels| Refusal { labels, bad_name: None })
}

fn place(push: u64) -> String {
    format!("push {push}")
}

/// A pushed record that cannot enter the network.
pub struct Refusal {
    /// The record's labels, up to the first with an invalid name.
    labels: Labels,
    /// What is wrong with a label, if that is the cause.
    bad_name: Option<String>,
}

impl Refusal {
    /// The fault for this refusal. `push` is the record's number, counted from 1.
    pub fn fault(&self, plan: &Plan, push: u64) -> RecordFault {
        let (at, items) = (place(push), inlet::items(&self.labels));
        let fault = match &self.bad_name {
            Some(cause) => RecordFault::new(&at, Subject::new(&items, &[]), |_| {
                format!("cannot take a pushed record: {cause}")
            }),
            None => fault::refused(plan, &at, &items),
        };
        fault.without_position()
    }
}
