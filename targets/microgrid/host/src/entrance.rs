//! Turns the input's records into the chip's, with the network's own labels parted from the rest.

use std::collections::BTreeMap;

use snet_abi::{Layout, Plan};
use snet_formats::{Kind, Record};
use snet_host::{Admission, Verdict};

use crate::wire::Batch;

pub struct Entrance<'a> {
    admission: Admission,
    layout: &'a Layout,
}

impl<'a> Entrance<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let layout = &plan.layouts[plan.stations[0].layout as usize];
        Entrance { admission: Admission::new(plan), layout }
    }

    /// Adds the record to the batch, unless it is refused.
    pub fn admit(&self, record: &Record, batch: &mut Batch) -> Verdict {
        let (mut rest, mut own) = (Record::default(), BTreeMap::new());
        rest.mode = record.mode;
        let visible = self.admission.visible();
        for item in record.items() {
            match self.admission.position(item.name, item.value.kind()) {
                Some(position) => {
                    let mut value = item.value.to_owned();
                    if !self.admission.convert(position, &mut value) {
                        return Verdict::Refused;
                    }
                    own.insert(visible[position], value);
                }
                None => rest.set(item.name, item.value.to_owned()),
            }
        }
        let bindings = rest.items().filter(|it| it.value.kind() == Kind::BindingTag).count();
        let verdict = self.admission.judge(|at| own.contains_key(&visible[at]), bindings);
        if verdict != Verdict::Refused {
            let members = self.layout.members.iter();
            let values: Vec<_> =
                members.filter_map(|m| Some((m, own.get(&m.label)?.as_ref()))).collect();
            batch.push(self.layout, &values, &rest);
        }
        verdict
    }
}
