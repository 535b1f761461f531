//! The record that a function is working on.
//!
//! A *narrow* record stays where it is in memory, and the slots that the function writes are
//! variables, so an inherited label costs one move at the end. A *wide* record is a copy on the
//! stack in the common layout, which keeps the code linear however many labels there are.
//!
//! The masks are always exact. A `known` cube says what else holds at this point in the code.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::Variable;
use snet_abi::{BINARY_MODE, Service};
use snet_flow::{Layout, Slot};
use snet_net::{Cube, Id, Label, LabelSet};

use crate::code::{Code, Truth};

/// The most slots that a narrow record writes.
pub(crate) const MAX_VARIABLES: usize = 64;

/// How many loads a copy issues on the MicroGrid before it stores their values.
const LOADS_AT_ONCE: usize = 6;

pub(crate) fn type_of(slot: Slot) -> Type {
    if slot.bytes() == 8 { I64 } else { I32 }
}

/// Whether to add references or to drop them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RefChange {
    Retain,
    Release,
}

pub(crate) struct Record<'a> {
    base: Value,
    layout: &'a Layout,
    variables: BTreeMap<Slot, Variable>,
    /// Every label that the record can have anywhere in the function.
    reach: LabelSet,
}

/// A snapshot of a record, for [`Record::restore`].
pub(crate) enum Saved {
    Variables(Vec<Value>),
    Copy(Value),
}

impl<'a> Record<'a> {
    /// A record that is read and changed where it is.
    pub fn at(base: Value, layout: &'a Layout) -> Self {
        Record { base, layout, variables: BTreeMap::new(), reach: layout.labels.may.clone() }
    }

    /// A record whose masks and `written` slots can change while its memory does not.
    pub fn open(code: &mut Code<'a, '_>, source: Self, written: &BTreeSet<Slot>) -> Self {
        Record::open_with(code, source, written, &BTreeMap::new())
    }

    /// Like [`Record::open`], with new values for some of the slots. The caller marks their labels
    /// as present with [`Record::edit`].
    pub fn open_with(
        code: &mut Code<'a, '_>,
        source: Self,
        written: &BTreeSet<Slot>,
        values: &BTreeMap<Slot, Value>,
    ) -> Self {
        let mut reach = source.reach.clone();
        reach.extend(written.iter().filter_map(|slot| slot.label()));
        if written.len() > MAX_VARIABLES || code.program.is_common(source.layout) {
            let layout = code.program.common();
            let base = code.scratch(layout.stride);
            source.write(code, &source.unknown_labels(), base, layout);
            let record = Record { reach, ..Record::at(base, layout) };
            values.iter().for_each(|(&slot, &value)| record.set(code, slot, value));
            return record;
        }
        let masks = reach.words().map(|(word, _)| Slot::Mask(word));
        let variable = |slot: Slot| {
            let variable = code.b.declare_var(type_of(slot));
            let value = values.get(&slot).copied().unwrap_or_else(|| source.get(code, slot));
            code.b.def_var(variable, value);
            (slot, variable)
        };
        let variables = masks.chain(written.iter().copied()).map(variable).collect();
        Record { variables, reach, ..source }
    }

    /// The cube that holds at every point in the function: any label that the record can have may
    /// be present or absent.
    pub fn unknown_labels(&self) -> Cube {
        Cube { must: LabelSet::new(), may: self.reach.clone() }
    }

    pub fn get(&self, code: &mut Code, slot: Slot) -> Value {
        if let Some(&variable) = self.variables.get(&slot) {
            return code.b.use_var(variable);
        }
        match (self.layout.offsets.get(&slot), slot) {
            (Some(&offset), _) => code.load(type_of(slot), self.base, offset as usize),
            (None, Slot::Mask(word)) => code.word(self.layout.labels.must.word(word)),
            (None, _) => code.b.ins().iconst(type_of(slot), 0),
        }
    }

    pub fn label(&self, code: &mut Code, label: Label) -> Value {
        self.get(code, Slot::of(label, code.program.labels))
    }

    pub fn set(&self, code: &mut Code, slot: Slot, value: Value) {
        match self.variables.get(&slot) {
            Some(&variable) => code.b.def_var(variable, value),
            None => code.store(value, self.base, self.layout.offsets[&slot] as usize),
        }
    }

    /// Sets a label's value. The caller marks it as present with [`Record::edit`].
    pub fn set_label(&self, code: &mut Code, label: Label, value: Value) {
        self.set(code, Slot::of(label, code.program.labels), value);
    }

    fn mask(&self, code: &mut Code, known: &Cube, word: usize) -> Value {
        match known.must.word(word) {
            bits if bits == known.may.word(word) => code.word(bits),
            _ => self.get(code, Slot::Mask(word)),
        }
    }

    /// Takes `drop` off the masks and then adds `set`.
    pub fn edit(&self, code: &mut Code, known: &Cube, drop: &LabelSet, set: &LabelSet) -> Cube {
        let after = known.edit(drop, set);
        let (drop, set) = (&(drop & &known.may) - set, set - &known.must);
        for (word, _) in (&drop | &set).words() {
            let mask = if after.must.word(word) == after.may.word(word) {
                code.word(after.must.word(word))
            } else {
                let mask = self.mask(code, known, word);
                let kept = code.b.ins().band_imm_s(mask, !drop.word(word) as i64);
                code.b.ins().bor_imm_s(kept, set.word(word) as i64)
            };
            self.set(code, Slot::Mask(word), mask);
        }
        after
    }

    /// Whether the record has all of `present` and none of `absent`.
    pub fn test(
        &self,
        code: &mut Code,
        known: &Cube,
        present: &LabelSet,
        absent: &LabelSet,
    ) -> Truth {
        if !present.is_subset(&known.may) || !absent.is_disjoint(&known.must) {
            return Truth::Known(false);
        }
        let present = present - &known.must;
        let mut all = None;
        for (word, bits) in (&present | &(absent & &known.may)).words() {
            let mask = self.get(code, Slot::Mask(word));
            let seen = code.b.ins().band_imm_s(mask, bits as i64);
            let holds = match present.word(word) {
                bit if bit == bits && bit.is_power_of_two() => {
                    code.b.ins().icmp_imm_s(IntCC::NotEqual, seen, 0)
                }
                wanted => code.b.ins().icmp_imm_s(IntCC::Equal, seen, wanted as i64),
            };
            all = Some(all.map_or(holds, |all| code.b.ins().band(all, holds)));
        }
        all.map_or(Truth::Known(true), Truth::Dynamic)
    }

    pub fn has_all(&self, code: &mut Code, known: &Cube, labels: &LabelSet) -> Truth {
        self.test(code, known, labels, &LabelSet::new())
    }

    pub fn has(&self, code: &mut Code, known: &Cube, label: Label) -> Truth {
        self.has_all(code, known, &LabelSet::from_iter([label]))
    }

    pub fn matches(&self, code: &mut Code, known: &Cube, pattern: &LabelSet) -> Truth {
        self.test(code, known, pattern, &(code.program.labels.binding() - pattern))
    }

    /// Retains or releases a field, if the record has it.
    pub fn adjust_field_ref(&self, code: &mut Code, known: &Cube, label: Label, count: RefChange) {
        let present = self.has(code, known, label);
        code.when(present, |code| {
            let field = self.get(code, Slot::Field(label));
            let retain = count == RefChange::Retain;
            code.service(
                if retain { Service::RetainField } else { Service::ReleaseField },
                &[field],
            );
        });
    }

    pub fn adjust_rest_ref(&self, code: &mut Code, count: RefChange) {
        let rest = self.get(code, Slot::Rest);
        let pointer = code.b.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, rest, BINARY_MODE as i64);
        code.rarely(pointer, |code| match count {
            RefChange::Retain if code.program.is_threaded() => {
                let (count, one) =
                    (code.b.ins().band_imm_s(rest, !BINARY_MODE as i64), code.word(1));
                code.b.ins().atomic_rmw(I64, MemFlagsData::trusted(), AtomicRmwOp::Add, count, one);
            }
            RefChange::Retain => code.service(Service::RetainRest, &[rest]),
            RefChange::Release => code.service(Service::ReleaseRest, &[rest]),
        });
    }

    /// Retains or releases every field of the record, and its [`Slot::Rest`].
    pub fn adjust_all_refs(&self, code: &mut Code, known: &Cube, count: RefChange) {
        let fields = code.program.fields(&known.may);
        if code.program.is_common(self.layout) && fields.len() > 2 {
            let retain = count == RefChange::Retain;
            let service = if retain { Service::RetainRecord } else { Service::ReleaseRecord };
            return code.service(service, &[code.frame, self.base]);
        }
        fields.iter().for_each(|label| self.adjust_field_ref(code, known, label, count));
        self.adjust_rest_ref(code, count);
    }

    /// Stores the record at `to`, in a layout that has room for it.
    pub fn write(&self, code: &mut Code, known: &Cube, to: Value, layout: &Layout) {
        self.write_in_moves_of(8, code, known, to, layout);
    }

    /// Like [`Record::write`], where `to` is the memory that the record was opened from. Only the
    /// slots that can have changed are stored.
    pub fn write_back(&self, code: &mut Code, known: &Cube, to: Value, layout: &Layout) {
        if code.program.is_common(self.layout) {
            return self.write(code, known, to, layout);
        }
        for &slot in self.variables.keys() {
            let value = match slot {
                _ if slot.label().is_some_and(|label| !known.may.contains(label)) => continue,
                Slot::Mask(word) => self.mask(code, known, word),
                _ => self.get(code, slot),
            };
            layout
                .offsets
                .get(&slot)
                .into_iter()
                .for_each(|&at| code.store(value, to, at as usize));
        }
    }

    /// Like `write`, for a record that has just been stored. A load that spans two recent stores
    /// would wait until both have reached the cache.
    pub fn write_by_slots(&self, code: &mut Code, known: &Cube, to: Value, layout: &Layout) {
        // The MicroGrid has no such wait.
        self.write_in_moves_of(
            if code.program.is_threaded() { 4 } else { 8 },
            code,
            known,
            to,
            layout,
        );
    }

    /// Stores the record at `to`. Two adjacent 4-byte slots are copied together if `most` is 8.
    fn write_in_moves_of(
        &self,
        most: u32,
        code: &mut Code,
        known: &Cube,
        to: Value,
        layout: &Layout,
    ) {
        if code.program.is_common(self.layout) && code.program.is_common(layout) {
            let bytes = code.word(layout.stride.into());
            return code.service(Service::Copy, &[to, self.base, bytes]);
        }
        // Neighbours in both layouts move together: (from, to, bytes).
        let mut runs: Vec<(u32, u32, u32)> = Vec::new();
        for (&slot, &offset) in &layout.offsets {
            let value = match (slot, self.layout.offsets.get(&slot)) {
                _ if slot.label().is_some_and(|label| !known.may.contains(label)) => continue,
                (Slot::Mask(word), _) => self.mask(code, known, word),
                _ if self.variables.contains_key(&slot) => self.get(code, slot),
                (_, None) => continue,
                (_, Some(&from)) => {
                    match runs.last_mut() {
                        Some((start, target, bytes @ 4))
                            if most == 8 && (*start + 4, *target + 4) == (from, offset) =>
                        {
                            *bytes = 8
                        }
                        _ => runs.push((from, offset, slot.bytes())),
                    }
                    continue;
                }
            };
            code.store(value, to, offset as usize);
        }
        // The MicroGrid's pipeline waits if a value is used right after its load.
        for group in runs.chunks(if code.program.is_threaded() { 1 } else { LOADS_AT_ONCE }) {
            let load = |&(from, offset, bytes): &(u32, u32, u32)| {
                (code.load(if bytes == 8 { I64 } else { I32 }, self.base, from as usize), offset)
            };
            for (value, offset) in Vec::from_iter(group.iter().map(load)) {
                code.store(value, to, offset as usize);
            }
        }
    }

    /// Hands the record to the runtime with a fault's code.
    pub fn report_fault(&self, code: &mut Code, fault: Value) {
        let common = code.program.common();
        let mut record = self.base;
        if !code.program.is_common(self.layout) {
            record = code.scratch(common.stride);
            self.write(code, &self.unknown_labels(), record, common);
        }
        code.service(Service::Fault, &[code.frame, record, fault]);
    }

    pub fn save(&self, code: &mut Code) -> Saved {
        if !code.program.is_common(self.layout) {
            return Saved::Variables(self.variables.values().map(|&v| code.b.use_var(v)).collect());
        }
        let copy = code.scratch(self.layout.stride);
        self.write(code, &self.unknown_labels(), copy, self.layout);
        Saved::Copy(copy)
    }

    pub fn restore(&self, code: &mut Code, saved: &Saved) {
        match saved {
            Saved::Variables(values) => {
                self.variables
                    .values()
                    .zip(values)
                    .for_each(|(&v, &value)| code.b.def_var(v, value));
            }
            Saved::Copy(copy) => {
                Record::at(*copy, self.layout).write(
                    code,
                    &self.unknown_labels(),
                    self.base,
                    self.layout,
                );
            }
        }
    }
}

/// A label's number in faults and in the plan.
pub(crate) fn number(label: Label) -> u32 {
    label.index() as u32
}
