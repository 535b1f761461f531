//! What all kinds of synchrocell share: rows of slots, one slot for each pattern, and the join.

use std::sync::Arc;

use snet_abi::CellPlan;

use super::CellVisitor;
use super::store::{Queue, Store};
use crate::job::Work;
use crate::record::Layout;

/// The position of a row's first slot.
pub type Row = u32;

pub struct Slots {
    pub plan: CellPlan,
    /// A bit for each pattern.
    pub all: u64,
    count: usize,
    store: Store,
    queues: Vec<Queue>,
    free: Vec<Row>,
    /// For a merging cell: when the record in each place of the store came.
    arrivals: Vec<u64>,
    clock: u64,
    /// The addresses of the records of a join.
    parts: Vec<usize>,
    /// The result of the last join.
    pub joined: Vec<u64>,
}

impl Slots {
    pub fn new(plan: &CellPlan, layout: &Arc<Layout>) -> Slots {
        let count = plan.patterns.len();
        Slots {
            plan: plan.clone(),
            all: u64::MAX >> (64 - count),
            count,
            store: Store::new(layout),
            queues: Vec::new(),
            free: Vec::new(),
            arrivals: Vec::new(),
            clock: 0,
            parts: vec![0; count],
            joined: vec![0; layout.width],
        }
    }

    #[inline]
    pub fn new_row(&mut self) -> Row {
        self.free.pop().unwrap_or_else(|| {
            let row = Row::try_from(self.queues.len()).expect("fewer than 2^32 slots are in use");
            self.queues.resize(self.queues.len() + self.count, Queue::EMPTY);
            row
        })
    }

    /// The row must be empty.
    #[inline]
    pub fn free_row(&mut self, row: Row) {
        self.free.push(row);
    }

    /// The slots of the row that hold a record.
    #[inline]
    pub fn filled(&self, row: Row) -> u64 {
        let queues = self.queues[row as usize..][..self.count].iter();
        queues.rev().fold(0, |filled, queue| filled << 1 | u64::from(!queue.is_empty()))
    }

    /// Puts the record into some slots of a row with `filled` slots. If that completes the row, takes
    /// the oldest record of each other slot, leaves the result in `joined`, and returns true.
    #[inline]
    pub fn fill(
        &mut self,
        row: Row,
        filled: u64,
        slots: u64,
        record: &[u64],
        work: &mut Work,
    ) -> bool {
        if !slots.is_power_of_two() {
            (1..slots.count_ones()).for_each(|_| self.store.layout.retain(record));
        }
        if filled | slots != self.all {
            self.hold(row, slots, record);
            return false;
        }
        if self.plan.merges {
            self.merge(row, slots, record);
        } else {
            let queues = self.queues[row as usize..].iter_mut();
            for (slot, (part, queue)) in self.parts.iter_mut().zip(queues).enumerate() {
                let place = (slots >> slot & 1 == 0).then(|| self.store.pop(queue));
                *part = place
                    .map_or(record, |place| self.store.record(place))
                    .as_ptr()
                    .expose_provenance();
            }
            work.join(self.plan.join, &mut self.joined, &self.parts);
        }
        self.store.layout.copy_place(&mut self.joined, record);
        true
    }

    #[inline]
    fn hold(&mut self, row: Row, mut slots: u64, record: &[u64]) {
        while slots != 0 {
            let queue = &mut self.queues[row as usize + slots.trailing_zeros() as usize];
            let place = self.store.push(queue, record) as usize;
            if self.plan.merges {
                self.clock += 1;
                self.arrivals.resize(self.arrivals.len().max(place + 1), 0);
                self.arrivals[place] = self.clock;
            }
            slots &= slots - 1;
        }
    }

    #[cold]
    fn merge(&mut self, row: Row, slots: u64, record: &[u64]) {
        let others = (0..self.count).filter(|slot| slots >> slot & 1 == 0);
        let pop = |slot| self.store.pop(&mut self.queues[row as usize + slot]);
        let mut places: Vec<_> = others.map(pop).collect();
        places.sort_by_key(|&place| self.arrivals[place as usize]);
        let mut parts: Vec<_> = places.iter().map(|&place| self.store.record(place)).collect();
        parts.resize(self.count, record);
        self.store.layout.merge(&mut self.joined, &parts);
    }

    /// As [`Keeper::inspect`](super::Keeper::inspect). The nth records of a row's slots are one cell.
    pub fn inspect(&self, visit: &mut CellVisitor) -> usize {
        for row in self.queues.chunks_exact(self.count) {
            let mut queues: Vec<_> = row.iter().map(|&queue| self.store.records(queue)).collect();
            loop {
                let cell: Vec<_> = queues.iter_mut().map(Iterator::next).collect();
                if cell.iter().all(Option::is_none) {
                    break;
                }
                visit(&cell);
            }
        }
        self.store.peak
    }
}
