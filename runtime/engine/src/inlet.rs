//! Turns labels into records at the network's entry.

use std::mem::take;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use snet_abi::{Kind, LabelKind};
use snet_formats::{Item, Mode, Value};
use snet_host::{fault, words};

use crate::batch::{BUFFER_WORDS, Batch};
use crate::courier::Courier;
use crate::parcel::{LaneKey, Parcel};
use crate::record::Member;
use crate::rest;
use crate::run::Run;

/// A batch is sent when its fields take this much.
const BATCH_FIELD_BYTES: usize = 128 << 10;

/// An input variant, as positions among the labels that the entry knows.
struct Variant {
    labels: Vec<usize>,
    bindings: Vec<usize>,
}

pub struct Inlet {
    /// For a name, its position as a field, a tag and a binding tag.
    positions: FxHashMap<Box<str>, [Option<usize>; 3]>,
    labels: Vec<(SmolStr, Option<Member>)>,
    /// The latest record's kinds and positions, which the next is likely to repeat.
    usual: Vec<(LabelKind, usize)>,
    variants: Vec<Variant>,
    declared: bool,
    /// The record that is being put together.
    values: Vec<Option<Value>>,
    present: Vec<usize>,
    unknown: rest::Labels,
    bindings: usize,
    width: usize,
    words: Vec<u64>,
    records: usize,
    field_bytes: usize,
}

impl Inlet {
    /// Starts out with the records that start the network's initialiser boxes.
    pub fn new(run: &Run) -> Inlet {
        let (plan, entry) = (&run.network.plan, &run.stations[0]);
        let mut known: Vec<u32> = plan.inputs.concat();
        known.sort_unstable();
        known.dedup();
        let mut positions = FxHashMap::<Box<str>, [Option<usize>; 3]>::default();
        for (position, label) in known.iter().map(|&label| &plan.labels[label as usize]).enumerate()
        {
            positions.entry(label.name.as_str().into()).or_default()[label.kind as usize] =
                Some(position);
        }
        let variant = |labels: &Vec<u32>| {
            let position = |label| known.partition_point(|other| other < label);
            let binds = |&&label: &&u32| plan.labels[label as usize].kind == LabelKind::BindingTag;
            let bindings = labels.iter().filter(binds).map(position).collect();
            Variant { labels: labels.iter().map(position).collect(), bindings }
        };
        let label = |&label: &u32| {
            (plan.labels[label as usize].name.as_str().into(), entry.layout.member(label).cloned())
        };
        let mut inlet = Inlet {
            positions,
            labels: known.iter().map(label).collect(),
            variants: plan.inputs.iter().map(variant).collect(),
            declared: plan.declared,
            values: vec![None; known.len()],
            usual: Vec::new(),
            present: Vec::new(),
            unknown: rest::Labels::new(),
            bindings: 0,
            width: entry.layout.width,
            words: Vec::new(),
            records: 0,
            field_bytes: 0,
        };
        if let Kind::Entry { triggers } = &entry.plan.kind {
            for trigger in triggers.iter().filter_map(|&label| entry.layout.member(label)) {
                let start = inlet.add_record();
                trigger.set(&mut inlet.words[start..], Value::Tag(0));
            }
        }
        inlet
    }

    fn add_record(&mut self) -> usize {
        self.records += 1;
        self.words.resize(self.words.len() + self.width, 0);
        self.words.len() - self.width
    }

    /// Adds a label to the next record.
    #[inline(always)]
    pub fn label(&mut self, name: &str, value: Value) {
        let kind = match &value {
            Value::Field(field) => {
                self.field_bytes += field.as_ref().map_or(0, |field| field.footprint());
                LabelKind::Field
            }
            Value::Tag(_) => LabelKind::Tag,
            Value::BindingTag(_) => LabelKind::BindingTag,
        };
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
        let position = self.positions.get(name)?[kind as usize]?;
        self.usual.resize(self.usual.len().max(nth + 1), (kind, position));
        self.usual[nth] = (kind, position);
        Some(position)
    }

    fn fits(&self, variant: &Variant) -> bool {
        let needed = if self.declared { &variant.labels } else { &variant.bindings };
        variant.bindings.len() == self.bindings
            && needed.iter().all(|&at| self.values[at].is_some())
    }

    /// Ends the record. One that the network does not accept is dropped, and the error shows it.
    #[inline]
    pub fn finish(&mut self, run: &Run, mode: Mode) -> Result<(), String> {
        if !self.variants.iter().any(|variant| self.fits(variant)) {
            return Err(self.refuse(run));
        }
        let start = self.add_record();
        let record = &mut self.words[start..];
        for position in self.present.drain(..) {
            match (&self.labels[position], self.values[position].take()) {
                ((_, Some(member)), Some(value)) => member.set(record, value),
                ((name, None), Some(value)) => self.unknown.push((name.clone(), value)),
                (_, None) => {}
            }
        }
        record[0] = rest::word(&mut self.unknown, mode);
        self.bindings = 0;
        Ok(())
    }

    #[cold]
    fn refuse(&mut self, run: &Run) -> String {
        let mut labels = take(&mut self.unknown);
        for position in self.present.drain(..) {
            labels.extend(
                self.values[position].take().map(|value| (self.labels[position].0.clone(), value)),
            );
        }
        self.bindings = 0;
        let items: Vec<_> =
            labels.iter().map(|(name, value)| Item { name, value: value.as_ref() }).collect();
        fault::refused(&run.network.plan, &words::record(&items, []))
    }

    pub fn len(&self) -> usize {
        self.records
    }

    pub fn is_empty(&self) -> bool {
        self.records == 0
    }

    pub fn is_full(&self) -> bool {
        self.words.len() + self.width > BUFFER_WORDS || self.field_bytes >= BATCH_FIELD_BYTES
    }

    /// Posts the finished records to the entry.
    pub fn send(&mut self, courier: &mut Courier) {
        if self.is_empty() {
            return;
        }
        let next = Vec::with_capacity(if self.is_full() { BUFFER_WORDS } else { self.words.len() });
        let words = std::mem::replace(&mut self.words, next);
        let mut batch = Batch::new(words, self.width, take(&mut self.records));
        courier.run.settings.weigh(&mut batch, take(&mut self.field_bytes));
        courier.run.count_records(batch.len() as i64);
        courier.deliver(Parcel::new(0, 1, LaneKey::default(), batch));
    }
}
