//! Turns labels into records at the network's entry.

use std::mem::take;

use smol_str::SmolStr;
use snet_abi::{Kind, LabelKind, Plan};
use snet_formats::{Item, Mode, Value};
use snet_host::{Admission, Misfits, Subject, Verdict};
use snet_record::{BATCH_WORDS, Batch, Labels};
use snet_scheduler::{Outbox, Run};

/// A batch is sent when its fields take this much.
const BATCH_FIELD_BYTES: usize = 128 << 10;

pub struct Inlet {
    admission: Admission,
    /// For each position, the name and the member of the entry's layout.
    labels: Vec<(SmolStr, Option<usize>)>,
    /// The latest record's kinds and positions, which the next is likely to repeat.
    usual: Vec<(LabelKind, usize)>,
    /// The record that is being put together.
    values: Vec<Option<Value>>,
    present: Vec<usize>,
    unknown: Labels,
    bindings: usize,
    /// The records that are finished.
    batch: Batch,
    field_bytes: usize,
    /// The records that have been finished or abandoned.
    offered: u64,
}

impl Inlet {
    /// Starts out with the records that start the network's initialiser boxes.
    pub fn new(run: &Run) -> Inlet {
        let (plan, layout) = (run.plan(), run.layout(0));
        let admission = Admission::new(plan);
        let known = admission.visible();
        let label = |&label: &u32| {
            (plan.labels[label as usize].name.as_str().into(), layout.position(label))
        };
        let mut inlet = Inlet {
            labels: known.iter().map(label).collect(),
            values: vec![None; known.len()],
            usual: Vec::new(),
            present: Vec::new(),
            unknown: Labels::new(),
            bindings: 0,
            batch: Batch::new(layout),
            field_bytes: 0,
            offered: 0,
            admission,
        };
        if let Kind::Entry { triggers } = &plan.stations[0].kind {
            for trigger in triggers.iter().filter_map(|&label| layout.position(label)) {
                inlet.batch.push_with(|record| record.set(trigger, Value::Tag(0)));
            }
        }
        inlet
    }

    /// Adds a label to the next record.
    #[inline(always)]
    pub fn label(&mut self, name: &str, value: Value) {
        let kind = value.kind();
        if let Value::Field(Some(field)) = &value {
            self.field_bytes += field.footprint();
        }
        match self.position(name, kind) {
            Some(position) if self.values[position].is_some() => {
                return self.values[position] = Some(value);
            }
            Some(position) => {
                self.values[position] = Some(value);
                self.present.push(position);
            }
            None => {
                self.field_bytes += 64 + name.len();
                self.unknown.push((name.into(), value));
            }
        }
        self.bindings += usize::from(kind == LabelKind::BindingTag);
    }

    #[inline]
    fn position(&mut self, name: &str, kind: LabelKind) -> Option<usize> {
        let nth = self.present.len();
        if let Some(&(usual, position)) = self.usual.get(nth)
            && usual == kind
            && self.labels[position].0.bytes().eq(name.bytes())
        {
            return Some(position);
        }
        let position = self.admission.position(name, kind)?;
        self.usual.resize(self.usual.len().max(nth + 1), (kind, position));
        self.usual[nth] = (kind, position);
        Some(position)
    }

    /// Ends the record. One that the network does not accept is dropped, and returned as the error. `at`
    /// names its place in the input, given its number, which counts from 1.
    #[inline]
    pub fn finish(
        &mut self,
        mode: Mode,
        (plan, misfits): (&Plan, &Misfits),
        at: impl FnOnce(u64) -> String,
    ) -> Result<(), Labels> {
        let mut converts =
            |&at: &usize| self.values[at].as_mut().is_none_or(|it| self.admission.convert(at, it));
        if !self.present.iter().all(&mut converts) {
            return Err(self.discard());
        }
        match self.admission.judge(|position| self.values[position].is_some(), self.bindings) {
            Verdict::Refused => return Err(self.discard()),
            Verdict::Misfit if misfits.has_room() => {
                misfits.add(plan, at(self.offered + 1), self.pending());
            }
            Verdict::Misfit | Verdict::Fits => {}
        }
        self.batch.push_with(|record| {
            for position in self.present.drain(..) {
                match (&self.labels[position], self.values[position].take()) {
                    (&(_, Some(member)), Some(value)) => record.set(member, value),
                    ((name, None), Some(value)) => self.unknown.push((name.clone(), value)),
                    (_, None) => {}
                }
            }
            record.set_unnamed(&mut self.unknown, mode);
        });
        (self.bindings, self.offered) = (0, self.offered + 1);
        Ok(())
    }

    /// The record that is being put together.
    #[cold]
    fn pending(&self) -> Subject {
        let visible = self.labels.iter().zip(&self.values);
        let visible = visible.filter_map(|((name, _), value)| Some((name.clone(), value.clone()?)));
        Subject::new(&items(&visible.chain(self.unknown.iter().cloned()).collect()), &[])
    }

    /// Abandons the record that is being put together, and returns its labels.
    #[cold]
    pub fn discard(&mut self) -> Labels {
        let mut labels = take(&mut self.unknown);
        for position in self.present.drain(..) {
            labels.extend(
                self.values[position].take().map(|value| (self.labels[position].0.clone(), value)),
            );
        }
        (self.bindings, self.offered) = (0, self.offered + 1);
        labels
    }

    pub fn offered(&self) -> u64 {
        self.offered
    }

    pub fn len(&self) -> usize {
        self.batch.len()
    }

    pub fn is_empty(&self) -> bool {
        self.batch.is_empty()
    }

    pub fn is_full(&self) -> bool {
        (self.len() + 1) * self.batch.layout().width() > BATCH_WORDS
            || self.field_bytes >= BATCH_FIELD_BYTES
    }

    /// Hands the finished records to the entry.
    pub fn send(&mut self, outbox: &mut Outbox) {
        if !self.is_empty() {
            let next = Batch::with_capacity(self.batch.layout(), self.len());
            outbox.submit_input(
                std::mem::replace(&mut self.batch, next),
                take(&mut self.field_bytes),
            );
        }
    }
}

/// A record that never entered the network, as faults report it.
pub fn items(labels: &Labels) -> Vec<Item<'_>> {
    labels.iter().map(|(name, value)| Item { name, value: value.as_ref() }).collect()
}
