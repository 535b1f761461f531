//! What one transfer between two stages carries.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::{Label, LabelSet, Labels};

use crate::netlist::{Netlist, Signal};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Tag(Label),
    /// A tag that the signature or the choice with this number hides.
    Hidden(u32, Label),
    Origin,
    /// Present if the beat holds a record that is passing the stages of the choice with this number. The value is
    /// the position of the stage that it is bound for, or 0 once it has left that stage.
    Passing(u32),
    /// Present if a fault has taken the place of the record. The value is its code.
    Fault,
}

/// A value that may be absent. Where it always is, the slot is `None` and takes no wires.
#[derive(Clone, Copy)]
pub struct Slot<'n> {
    pub present: Signal<'n>,
    /// Whether the body of the enclosing fold has set it.
    pub written: Signal<'n>,
    pub value: Signal<'n>,
}

impl<'n> Slot<'n> {
    pub fn of(value: Signal<'n>) -> Slot<'n> {
        Slot { present: value.netlist().bit(true), written: value.netlist().bit(false), value }
    }

    pub fn only_if(self, condition: Signal<'n>) -> Option<Slot<'n>> {
        let present = self.present & condition;
        (present.as_constant() != Some(0)).then_some(Slot { present, ..self })
    }

    pub fn select(condition: Signal<'n>, high: Option<Self>, low: Option<Self>) -> Option<Self> {
        match (high, low) {
            (Some(high), Some(low)) => Some(Slot {
                present: condition.select(high.present, low.present),
                written: condition.select(high.written, low.written),
                value: condition.select(high.value, low.value),
            }),
            (Some(high), None) => high.only_if(condition),
            (None, low) => low?.only_if(!condition),
        }
    }

    /// The first of the two that is present.
    pub fn first(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        let Some(a) = a else { return b };
        Slot::select(a.present, Some(Slot { present: a.present.constant(1), ..a }), b)
    }

    pub fn map(self, mut f: impl FnMut(Signal<'n>) -> Signal<'n>) -> Slot<'n> {
        Slot { present: f(self.present), written: f(self.written), value: f(self.value) }
    }
}

/// A record for the next stage, a record that is passing it, a fault, or nothing, as when a record was dropped.
#[derive(Clone)]
pub struct Beat<'n> {
    /// Whether it holds a record for the next stage. Stages send every other beat on as it is.
    pub record: Signal<'n>,
    /// It ends the input. Within a star or a fold, it ends the results of one record's way through the body.
    pub last: Signal<'n>,
    pub slots: BTreeMap<Key, Slot<'n>>,
}

impl<'n> Beat<'n> {
    fn netlist(&self) -> &'n Netlist {
        self.record.netlist()
    }

    pub fn get(&self, key: Key) -> Option<Slot<'n>> {
        self.slots.get(&key).copied()
    }

    pub fn tag(&self, tag: Label) -> Option<Slot<'n>> {
        self.get(Key::Tag(tag))
    }

    pub fn set(&mut self, key: Key, slot: Option<Slot<'n>>) {
        match slot {
            Some(slot) => self.slots.insert(key, slot),
            None => self.slots.remove(&key),
        };
    }

    pub fn is_present(&self, key: Key) -> Signal<'n> {
        self.get(key).map_or(self.netlist().bit(false), |slot| slot.present)
    }

    pub fn has(&self, tag: Label) -> Signal<'n> {
        self.is_present(Key::Tag(tag))
    }

    /// Whether it has all these tags and no other binding tag.
    pub fn matches(&self, pattern: &LabelSet, labels: &Labels) -> Signal<'n> {
        let low = self.netlist().bit(false);
        // Every pattern has a leaf for each binding tag, so that patterns share most of the tree of gates.
        let is_foreign = |tag| if pattern.contains(tag) { low } else { self.has(tag) };
        let foreign = self.netlist().any(labels.binding().iter().map(is_foreign));
        self.netlist().all(pattern.iter().map(|tag| self.has(tag))) & !foreign
    }

    /// Whether it holds neither a record of any branch nor a fault.
    pub fn is_empty(&self) -> Signal<'n> {
        let others = self.slots.iter().filter(|it| matches!(it.0, Key::Passing(_) | Key::Fault));
        !(self.record | self.netlist().any(others.map(|it| it.1.present)))
    }

    /// Whether it is known to hold no record of any branch in any clock cycle, so that nothing reads its tags.
    fn never_holds_record(&self) -> bool {
        self.record.as_constant() == Some(0)
            && !self.slots.keys().any(|key| matches!(key, Key::Passing(_)))
    }

    /// A record with just the visible tags, for the body of a star or a fold.
    pub fn for_body(&self) -> Beat<'n> {
        let (mut beat, high) = (self.clone(), self.netlist().bit(true));
        beat.slots.retain(|key, _| matches!(key, Key::Tag(_)));
        Beat { record: high, last: high, ..beat }
    }

    /// A result of that body, with all that [`Beat::for_body`] has left behind.
    pub fn with_result(&self, result: Beat<'n>) -> Beat<'n> {
        let mut slots = self.slots.clone();
        slots.retain(|key, _| !matches!(key, Key::Tag(_) | Key::Fault));
        slots.extend(result.slots);
        Beat { record: result.record, last: self.last, slots }
    }

    /// Replaces the record, if there is one, by the fault, if that is present.
    pub fn failing(mut self, fault: Option<Slot<'n>>) -> Beat<'n> {
        if let Some(fault) = fault {
            self.set(Key::Fault, Slot::first(self.get(Key::Fault), fault.only_if(self.record)));
            self.record = self.record & !fault.present;
        }
        self
    }

    pub fn select(condition: Signal<'n>, high: &Beat<'n>, low: &Beat<'n>) -> Beat<'n> {
        let keys = BTreeSet::from_iter(high.slots.keys().chain(low.slots.keys()));
        let ignores_high = high.never_holds_record();
        let slot = |&key| match key {
            Key::Tag(_) if ignores_high => Some((key, low.get(key)?)),
            _ => Some((key, Slot::select(condition, high.get(key), low.get(key))?)),
        };
        Beat {
            record: condition.select(high.record, low.record),
            last: condition.select(high.last, low.last),
            slots: keys.into_iter().filter_map(slot).collect(),
        }
    }

    pub fn map(&self, mut f: impl FnMut(Signal<'n>) -> Signal<'n>) -> Beat<'n> {
        let slots = self.slots.iter().map(|(&key, slot)| (key, slot.map(&mut f))).collect();
        Beat { record: f(self.record), last: f(self.last), slots }
    }

    /// In the same order for all beats with the same keys.
    pub fn signals(&self) -> impl Iterator<Item = Signal<'n>> {
        let slots = self.slots.values().flat_map(|slot| [slot.present, slot.written, slot.value]);
        slots.chain([self.record, self.last])
    }
}
