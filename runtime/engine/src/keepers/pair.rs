//! The zip of two patterns, in which only one side ever waits. Most joins are of this kind.
//!
//! Records are taken in groups, in several sweeps, so that the cache misses of a group overlap.

use std::slice::ChunksExact;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use snet_abi::CellPlan;

use super::replica::{self, Replica};
use super::store::{Queue, Store};
use super::waiters::{Table, Waiters};
use super::{CellVisitor, Keeper};
use crate::batch::Batch;
use crate::fault;
use crate::job::Work;
use crate::parcel::Stages;
use crate::record::Layout;

/// Odd, so that a stream of neighbours which begins with half a pair falls into step again.
const GROUP: usize = 31;
/// A table with fewer entries stays in the cache, and so do its records.
const CACHED_ENTRIES: usize = 4096;

#[derive(Clone, Copy, Default)]
struct Arrival {
    replica: u64,
    home: usize,
    /// Its slot as a bit, or 0 if it is gone.
    slot: u8,
}

/// A record of the group that completes a cell.
struct Join {
    index: u8,
    slot: u8,
    /// The other record's place in the store, or 0 if it is the one before this in the group.
    partner: u32,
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
    joins: Vec<Join>,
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
            joins: Vec::new(),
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

    /// `keys` are the offsets of the split values.
    fn take_all<const N: usize>(&mut self, input: &Batch, keys: [u32; N], work: &mut Work) {
        let (width, mut left) = (work.station.layout.width, input.words());
        while !left.is_empty() {
            // The two sides of a fork often come together, and then neither need be stored.
            if let Some(neighbours) = self.plan.neighbours.filter(|_| self.current.1.is_empty()) {
                left = work.join_neighbours(neighbours, left);
            }
            let words;
            (words, left) = left.split_at(left.len().min(GROUP * width));
            let count = self.classify(words.chunks_exact(width), keys, work);
            if self.current.1.len() > CACHED_ENTRIES {
                for arrival in &self.arrivals[..count] {
                    self.store.approach_link(self.current.1.at(arrival.home).queue);
                }
            }
            self.meet(words, width, count);
            self.join(words, width, work);
        }
    }

    #[inline(always)]
    fn classify<const N: usize>(
        &mut self,
        records: ChunksExact<u64>,
        keys: [u32; N],
        work: &mut Work,
    ) -> usize {
        let (table, count) = (&mut self.current.1, records.len());
        table.reserve(count);
        for (record, arrival) in records.zip(&mut self.arrivals) {
            let (replica, slot) =
                (u64::of(record, &keys), work.matches(self.plan.matcher, record, 3));
            if slot == Some(0) {
                fault::endless(work, self.plan.site, record);
            }
            *arrival =
                Arrival { replica, home: table.approach(replica), slot: slot.unwrap_or(0) as u8 };
        }
        count
    }

    /// Stores the records that must wait, and lists the others' joins.
    #[inline(always)]
    fn meet(&mut self, words: &[u64], width: usize, count: usize) {
        let Pair { current: (_, table), store, joins, .. } = self;
        let mut arrivals = self.arrivals[..count].iter().enumerate().peekable();
        while let Some((index, &Arrival { replica, home, slot })) = arrivals.next() {
            let (position, record) =
                (table.find(replica, home), || &words[index * width..][..width]);
            let waiters = table.at(position);
            if slot == 0 {
            } else if waiters.queue.is_empty() {
                if arrivals
                    .next_if(|(_, next)| next.replica == replica && next.slot == slot ^ 3)
                    .is_some()
                {
                    joins.push(Join { index: index as u8 + 1, slot: slot ^ 3, partner: 0 });
                    continue;
                }
                let mut queue = Queue::EMPTY;
                store.push(&mut queue, record());
                table.insert(position, Waiters { replica, queue, slot });
            } else if waiters.slot == slot {
                store.push(&mut waiters.queue, record());
            } else {
                let partner = store.unlink(&mut waiters.queue);
                store.approach(partner);
                joins.push(Join { index: index as u8, slot, partner });
                if waiters.queue.is_empty() {
                    table.remove(position);
                }
            }
        }
    }

    #[inline(always)]
    fn join(&mut self, words: &[u64], width: usize, work: &mut Work) {
        let turns = &work.station.layout.turns[..];
        for &Join { index, slot, partner } in &self.joins {
            let record = &words[usize::from(index) * width..][..width];
            let own = record.as_ptr().expose_provenance();
            let other = match partner {
                0 => own - 8 * width,
                _ => self.store.record(partner).as_ptr().expose_provenance(),
            };
            let joined = work
                .forward_join(self.plan.join, &if slot == 1 { [own, other] } else { [other, own] });
            turns.iter().for_each(|&word| joined[word] = record[word]);
            if partner != 0 {
                self.store.vacate(partner);
            }
        }
        self.joins.clear();
    }
}

impl Keeper for Pair {
    fn take(&mut self, input: &Batch, work: &mut Work) {
        if self.current.0 != *work.stages() {
            self.turn_to(work.stages());
        }
        match *replica::keys(work.station) {
            [] => self.take_all(input, [], work),
            [key] => self.take_all(input, [key], work),
            [outer, inner, ..] => self.take_all(input, [outer, inner], work),
        }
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
