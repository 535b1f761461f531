//! Checks an input record, and parts its labels into the network's own and the rest.

use std::collections::{BTreeMap, BTreeSet};

use snet_abi::{LabelKind, Layout, Plan};
use snet_formats::{Kind, Record, Value, ValueRef};

use crate::wire::Batch;

pub struct Entrance<'a> {
    plan: &'a Plan,
    layout: &'a Layout,
    visible: BTreeMap<(&'a str, Kind), u32>,
}

fn kind(kind: LabelKind) -> Kind {
    match kind {
        LabelKind::Field => Kind::Field,
        LabelKind::Tag => Kind::Tag,
        LabelKind::BindingTag => Kind::BindingTag,
    }
}

fn owned(value: ValueRef) -> Value {
    match value {
        ValueRef::Tag(tag) => Value::Tag(tag),
        ValueRef::BindingTag(tag) => Value::BindingTag(tag),
        ValueRef::Field(field) => Value::Field(field.map(snet_data::Data::share)),
    }
}

impl<'a> Entrance<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let entry = |&label: &u32| {
            let data = &plan.labels[label as usize];
            ((data.name.as_str(), kind(data.kind)), label)
        };
        let visible = plan.inputs.iter().flatten().map(entry).collect();
        Entrance { plan, layout: &plan.layouts[plan.stations[0].layout as usize], visible }
    }

    /// False if the network does not accept the record.
    pub fn admit(&self, record: &Record, batch: &mut Batch) -> bool {
        let (mut rest, mut own) = (Record::default(), BTreeMap::new());
        rest.mode = record.mode;
        for item in record.items() {
            match self.visible.get(&(item.name, item.value.kind())) {
                Some(&label) => _ = own.insert(label, item.value),
                None if item.value.kind() == Kind::BindingTag => return false,
                None => rest.set(item.name, owned(item.value)),
            }
        }
        let binds = |label: &&u32| self.plan.labels[**label as usize].kind == LabelKind::BindingTag;
        let bound: BTreeSet<_> = own.keys().filter(binds).collect();
        let fits = |input: &Vec<u32>| {
            bound == input.iter().filter(binds).collect()
                && (!self.plan.declared || input.iter().all(|label| own.contains_key(label)))
        };
        if !self.plan.inputs.iter().any(fits) {
            return false;
        }
        let members = self.layout.members.iter();
        let values: Vec<_> = members.filter_map(|m| Some((m, *own.get(&m.label)?))).collect();
        batch.push(self.layout, &values, &rest);
        true
    }
}
