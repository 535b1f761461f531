//! A star of synchrocells in which each record fits one pattern: a queue for each pattern.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use snet_record::{Records, Stages};

use crate::replica::Replica;
use crate::slots::{Row, Scratch, Slots};
use crate::{CellVisitor, Context, Moves, Operator};

pub struct Zip<R> {
    slots: Slots,
    splits: u32,
    /// Only the replicas that hold records.
    rows: HashMap<Stages, HashMap<R, Row>>,
}

impl<R> Zip<R> {
    pub fn new(slots: Slots, splits: u32) -> Zip<R> {
        Zip { slots, splits, rows: HashMap::default() }
    }
}

impl<R: Replica> Operator for Zip<R> {
    fn process(&mut self, input: Records, stages: &[u64], context: &mut dyn Context) {
        let rows = self.rows.entry(stages.into()).or_default();
        let (slots, scratch) = (&mut self.slots, &mut Scratch::new());
        for record in input {
            let Some((record, slot)) = context.matches(record, slots.all) else { continue };
            if slot == 0 {
                context.fail_endless(record);
                continue;
            }
            let row = match rows.entry(R::of(record.view(), self.splits)) {
                Entry::Vacant(entry) => entry.insert_entry(slots.new_row()),
                Entry::Occupied(entry) => entry,
            };
            if let Some(joined) = slots.fill((*row.get(), slot), record, scratch, context) {
                if slots.filled(*row.get()) == 0 {
                    slots.free_row(row.remove());
                }
                context.forward(joined);
            }
        }
        if rows.is_empty() && !stages.is_empty() {
            self.rows.remove(stages);
        }
    }

    fn split_off(&mut self, moves: &Moves) -> Option<Box<dyn Operator>> {
        let mut other = Zip::<R>::new(self.slots.sibling(), self.splits);
        for (stages, rows) in &mut self.rows {
            for (replica, row) in rows.extract_if(|replica, _| moves(replica.replica_hash())) {
                let row = self.slots.move_row(row, &mut other.slots);
                other.rows.entry(stages.clone()).or_default().insert(replica, row);
            }
        }
        Some(Box::new(other))
    }

    fn inspect(&self, visit: &mut CellVisitor) -> usize {
        self.slots.inspect(visit)
    }
}
