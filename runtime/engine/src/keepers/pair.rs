//! The zip of two patterns, in which only one side ever waits. Most joins are of this kind.
//!
//! Records are taken in groups, in three sweeps, so that the cache misses of a group overlap.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use snet_abi::CellPlan;
use snet_data::prefetch;

use super::replica::{self, Replica};
use super::store::{Queue, Store};
use super::waiters::{Table, Waiters};
use super::{CellVisitor, Keeper};
use crate::batch::Batch;
use crate::fault;
use crate::job::Work;
use crate::parcel::Stages;
use crate::record::Layout;

const GROUP: usize = 32;

#[derive(Clone, Copy, Default)]
struct Arrival {
    replica: u64,
    home: usize,
    /// The place of the record that it joins, or 0.
    partner: u32,
    /// Its slot as a bit, or 0 if it is gone.
    slot: u8,
}

pub struct Pair {
    plan: CellPlan,
    store: Store,
    /// The table of the latest job, and its stages.
    current: (Stages, Table),
    /// The other tables that hold records.
    others: FxHashMap<Stages, Table>,
    spare: Option<Table>,
    arrivals: [Arrival; GROUP],
}

impl Pair {
    pub fn new(plan: &CellPlan, layout: &Arc<Layout>) -> Pair {
        let (store, current, others) = (Store::new(layout), Default::default(), Default::default());
        Pair {
            plan: plan.clone(),
            store,
            current,
            others,
            spare: None,
            arrivals: Default::default(),
        }
    }

    fn turn_to(&mut self, stages: &Stages) {
        let table = self.others.remove(stages).or_else(|| self.spare.take()).unwrap_or_default();
        let (stages, table) = std::mem::replace(&mut self.current, (stages.clone(), table));
        if table.is_empty() {
            self.spare = Some(table);
        } else {
            self.others.insert(stages, table);
        }
    }

    #[inline]
    fn take_group(&mut self, words: &[u64], width: usize, keys: &[u32], work: &mut Work) {
        let (table, store) = (&mut self.current.1, &mut self.store);
        let records = || words.chunks_exact(width);
        table.reserve(GROUP);
        for (record, arrival) in records().zip(&mut self.arrivals) {
            let (replica, slot) =
                (u64::of(record, keys), work.matches(self.plan.matcher, record, 3));
            if slot == Some(0) {
                fault::endless(work, self.plan.site, record);
            }
            let slot = slot.unwrap_or(0) as u8;
            *arrival = Arrival { replica, home: table.approach(replica), partner: 0, slot };
        }
        for (record, arrival) in records().zip(&mut self.arrivals).filter(|(_, a)| a.slot != 0) {
            let Arrival { replica, home, slot, .. } = *arrival;
            let position = table.find(replica, home);
            let waiters = table.at(position);
            if waiters.queue.is_empty() {
                let mut queue = Queue::EMPTY;
                store.push(&mut queue, record);
                table.insert(position, Waiters { replica, queue, slot, are_several: false });
            } else if waiters.slot == slot {
                store.push(&mut waiters.queue, record);
                waiters.are_several = true;
            } else {
                arrival.partner = store.unlink(&mut waiters.queue, waiters.are_several);
                prefetch(store.record(arrival.partner).as_ptr());
                if waiters.queue.is_empty() {
                    table.remove(position);
                }
            }
        }
        for (record, arrival) in records().zip(&self.arrivals).filter(|(_, a)| a.partner != 0) {
            let partner = store.record(arrival.partner);
            let parts = if arrival.slot == 1 { [record, partner] } else { [partner, record] };
            let parts = parts.map(|part| part.as_ptr().expose_provenance());
            let joined = work.forward_join(self.plan.join, &parts);
            store.layout.turns.iter().for_each(|&word| joined[word] = record[word]);
            store.vacate(arrival.partner);
        }
    }
}

impl Keeper for Pair {
    fn take(&mut self, input: &Batch, work: &mut Work) {
        if self.current.0 != *work.stages() {
            self.turn_to(work.stages());
        }
        let (width, keys) = (work.station.layout.width, replica::keys(work.station));
        input
            .words()
            .chunks(GROUP * width)
            .for_each(|words| self.take_group(words, width, keys, work));
    }

    fn inspect(&self, visit: &mut CellVisitor) -> usize {
        for waiters in self.others.values().chain([&self.current.1]).flat_map(Table::iter) {
            for record in self.store.records(waiters.queue) {
                visit(&[1, 2].map(|slot| (waiters.slot == slot).then_some(record)));
            }
        }
        self.store.peak
    }
}
