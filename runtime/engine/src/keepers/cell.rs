//! A synchrocell that fires once.

use rustc_hash::FxHashMap;

use super::replica::{self, Replica};
use super::slots::{Row, Slots};
use super::{CellVisitor, Keeper};
use crate::batch::Batch;
use crate::job::Work;
use crate::parcel::Stages;

const SPENT: Row = Row::MAX;

pub struct Cell<R> {
    slots: Slots,
    /// A cell that is not listed has taken no record yet.
    rows: FxHashMap<Stages, FxHashMap<R, Row>>,
}

impl<R> Cell<R> {
    pub fn new(slots: Slots) -> Cell<R> {
        Cell { slots, rows: FxHashMap::default() }
    }
}

impl<R: Replica> Keeper for Cell<R> {
    fn take(&mut self, input: &Batch, work: &mut Work) {
        let (slots, keys) = (&mut self.slots, replica::keys(work.station));
        let rows = self.rows.entry(work.stages().clone()).or_default();
        for record in input.records() {
            let replica = R::of(record, keys);
            let row = rows.get_mut(&replica);
            let filled = match row.as_deref() {
                None => 0,
                Some(&SPENT) => slots.all,
                Some(&row) => slots.filled(row),
            };
            let free = slots.all & !filled;
            let fills =
                if free == 0 { Some(0) } else { work.matches(slots.plan.matcher, record, free) };
            match fills {
                None => {}
                Some(0) => _ = work.forward(record),
                Some(fills) => {
                    let row = match row {
                        Some(row) => row,
                        None => rows.entry(replica).or_insert(slots.new_row()),
                    };
                    if slots.fill(*row, filled, fills, record, work) {
                        slots.free_row(std::mem::replace(row, SPENT));
                        work.forward(&slots.joined);
                    }
                }
            }
        }
        if rows.is_empty() {
            self.rows.remove(work.stages());
        }
    }

    fn inspect(&self, visit: &mut CellVisitor) -> usize {
        self.slots.inspect(visit)
    }
}
