//! A star of synchrocells in which each record fits one pattern: a queue for each pattern.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::replica::{self, Replica};
use super::slots::{Row, Slots};
use super::{CellVisitor, Keeper};
use crate::batch::Batch;
use crate::fault;
use crate::job::Work;
use crate::parcel::Stages;

pub struct Zip<R> {
    slots: Slots,
    /// Only the replicas that hold records.
    rows: FxHashMap<Stages, FxHashMap<R, Row>>,
}

impl<R> Zip<R> {
    pub fn new(slots: Slots) -> Zip<R> {
        Zip { slots, rows: FxHashMap::default() }
    }
}

impl<R: Replica> Keeper for Zip<R> {
    fn take(&mut self, input: &Batch, work: &mut Work) {
        let (slots, keys) = (&mut self.slots, replica::keys(work.station));
        let rows = self.rows.entry(work.stages().clone()).or_default();
        for record in input.records() {
            let slot = match work.matches(slots.plan.matcher, record, slots.all) {
                Some(slot) if slot != 0 => slot,
                Some(_) => {
                    fault::endless(work, slots.plan.site, record);
                    continue;
                }
                None => continue,
            };
            let (entry, filled) = match rows.entry(R::of(record, keys)) {
                Entry::Vacant(entry) => (entry.insert_entry(slots.new_row()), 0),
                Entry::Occupied(entry) => {
                    let filled = slots.filled(*entry.get());
                    (entry, filled)
                }
            };
            if slots.fill(*entry.get(), filled, slot, record, work) {
                if slots.filled(*entry.get()) == 0 {
                    slots.free_row(entry.remove());
                }
                work.forward(&slots.joined);
            }
        }
        if rows.is_empty() && !work.stages().is_empty() {
            self.rows.remove(work.stages());
        }
    }

    fn inspect(&self, visit: &mut CellVisitor) -> usize {
        self.slots.inspect(visit)
    }
}
