//! A synchrocell that fires once, and then lets every record pass.

use foldhash::HashMap;
use snet_record::{Records, Stages};

use crate::marks::Marks;
use crate::replica::Replica;
use crate::slots::{Row, Scratch, Slots};
use crate::{CellVisitor, Context, Moves, Operator};

/// The replicas of a cell at one stage. Those in neither set have taken no record yet.
struct Replicas<R> {
    waiting: HashMap<R, Row>,
    spent: Marks<R>,
}

pub struct PlainCell<R> {
    slots: Slots,
    splits: u32,
    stages: HashMap<Stages, Replicas<R>>,
}

impl<R> PlainCell<R> {
    pub fn new(slots: Slots, splits: u32) -> PlainCell<R> {
        PlainCell { slots, splits, stages: HashMap::default() }
    }
}

impl<R: Replica> Operator for PlainCell<R> {
    fn process(&mut self, input: Records, stages: &[u64], context: &mut dyn Context) {
        let fresh = || Replicas { waiting: HashMap::default(), spent: Marks::default() };
        let Replicas { waiting, spent } = self.stages.entry(stages.into()).or_insert_with(fresh);
        let (slots, scratch) = (&mut self.slots, &mut Scratch::new());
        for record in input {
            let replica = R::of(record.view(), self.splits);
            let row = waiting.get(&replica).copied();
            if row.is_none() && spent.contains(&replica) {
                context.forward(record);
                continue;
            }
            let free = slots.all & !row.map_or(0, |row| slots.filled(row));
            let Some((record, fills)) = context.matches(record, free) else { continue };
            if fills == 0 {
                context.forward(record);
                continue;
            }
            let row =
                row.unwrap_or_else(|| *waiting.entry(replica.clone()).or_insert(slots.new_row()));
            if let Some(joined) = slots.fill((row, fills), record, scratch, context) {
                slots.free_row(row);
                waiting.remove(&replica);
                spent.insert(replica);
                context.forward(joined);
            }
        }
        if waiting.is_empty() && spent.is_empty() {
            self.stages.remove(stages);
        }
    }

    fn split_off(&mut self, moves: &Moves) -> Option<Box<dyn Operator>> {
        let mut other = PlainCell::<R>::new(self.slots.sibling(), self.splits);
        for (stages, Replicas { waiting, spent }) in &mut self.stages {
            let moved = waiting.extract_if(|replica, _| moves(replica.replica_hash()));
            let waiting = moved.map(|(it, row)| (it, self.slots.move_row(row, &mut other.slots)));
            // Both partitions keep all marks of spent replicas. Those of the other's replicas are
            // never looked up.
            let replicas = Replicas { waiting: waiting.collect(), spent: spent.clone() };
            other.stages.insert(stages.clone(), replicas);
        }
        Some(Box::new(other))
    }

    fn inspect(&self, visit: &mut CellVisitor) -> usize {
        self.slots.inspect(visit)
    }
}
