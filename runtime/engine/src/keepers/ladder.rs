//! The synchrocells that begin the stages of a star.
//!
//! A record that would go from one stage's cell to the next unchanged skips at once to the first
//! stage that has a free slot for it. Spent stages are remembered as spans, so neither time nor
//! memory grows with the depth of the star.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::replica::{self, Replica};
use super::slots::{Row, Slots};
use super::spans::Spans;
use super::{CellVisitor, Keeper};
use crate::batch::Batch;
use crate::fault;
use crate::job::Work;
use crate::parcel::Stages;

/// The cells of all replicas of one instance of the star.
struct Rungs<R> {
    /// For each pattern, the stages whose slot has been filled.
    taken: FxHashMap<R, SmallVec<[Spans; 2]>>,
    /// The cells that hold records.
    rows: FxHashMap<(R, u64), Row>,
}

pub struct Ladder<R> {
    slots: Slots,
    pass: u32,
    /// By the stages of the enclosing stars.
    instances: FxHashMap<Stages, Rungs<R>>,
    climber: Vec<u64>,
}

impl<R> Ladder<R> {
    pub fn new(slots: Slots, pass: u32) -> Ladder<R> {
        Ladder { slots, pass, instances: FxHashMap::default(), climber: Vec::new() }
    }
}

enum Step {
    /// The record is held or gone.
    Ended,
    /// It goes on from this stage as it is.
    Passed(u64),
    /// It completed the cell of this stage.
    Joined(u64),
}

impl<R: Replica> Rungs<R> {
    fn forget_if_spent(&mut self, replica: R) {
        if let Entry::Occupied(taken) = self.taken.entry(replica)
            && taken.get().iter().all(|spans| *spans == taken.get()[0] && spans.is_prefix())
        {
            taken.remove();
        }
    }

    fn offer(
        &mut self,
        slots: &mut Slots,
        record: &[u64],
        from: u64,
        skips: bool,
        work: &mut Work,
    ) -> Step {
        let Some(fits) = work.matches(slots.plan.matcher, record, slots.all) else {
            return Step::Ended;
        };
        if fits == 0 && !skips {
            return Step::Passed(from);
        }
        let replica = R::of(record, replica::keys(work.station));
        let fresh = || smallvec![Spans::default(); slots.plan.patterns.len()];
        let taken = self.taken.entry(replica.clone()).or_insert_with(fresh);
        let (mut stage, mut fills) = (if skips { u64::MAX } else { from }, 0);
        for (slot, spans) in taken.iter().enumerate().filter(|(slot, _)| fits >> slot & 1 != 0) {
            let gap = spans.next_gap(from);
            if gap < stage {
                (stage, fills) = (gap, 0);
            }
            fills |= u64::from(gap == stage) << slot;
        }
        if skips
            && (fills == 0
                || fills == slots.all
                    && !self.rows.keys().any(|(r, s)| *r == replica && *s > stage))
        {
            fault::endless(work, slots.plan.site, record);
            return Step::Ended;
        }
        if fills == 0 {
            return Step::Passed(from);
        }
        let filling = taken.iter_mut().enumerate().filter(|(slot, _)| fills >> slot & 1 != 0);
        filling.for_each(|(_, spans)| spans.insert(stage));
        let entry = match self.rows.entry((replica, stage)) {
            Entry::Vacant(entry) => entry.insert_entry(slots.new_row()),
            Entry::Occupied(entry) => entry,
        };
        if !slots.fill(*entry.get(), slots.filled(*entry.get()), fills, record, work) {
            return Step::Ended;
        }
        slots.free_row(entry.remove());
        Step::Joined(stage)
    }
}

impl<R: Replica> Keeper for Ladder<R> {
    fn take(&mut self, input: &Batch, work: &mut Work) {
        let (slots, mut stages) = (&mut self.slots, work.stages().clone());
        let (own, first) = (stages.len() - 1, stages[stages.len() - 1]);
        let empty = || Rungs { taken: FxHashMap::default(), rows: FxHashMap::default() };
        let rungs = self.instances.entry(Stages::from_slice(&stages[..own])).or_insert_with(empty);
        for mut record in input.records() {
            let (mut from, mut skips) = (first, work.passes(self.pass, record));
            loop {
                let (stage, leaving) = match rungs.offer(slots, record, from, skips, work) {
                    Step::Ended => break,
                    Step::Passed(stage) => (stage, record),
                    Step::Joined(stage) if work.passes(self.pass, &slots.joined) => {
                        self.climber.clone_from(&slots.joined);
                        (record, from, skips) = (&self.climber, stage + 1, true);
                        continue;
                    }
                    Step::Joined(stage) => {
                        if slots.plan.is_whole_stage {
                            rungs.forget_if_spent(R::of(record, replica::keys(work.station)));
                        }
                        (stage, &slots.joined[..])
                    }
                };
                stages[own] = stage;
                work.set_stages(&stages);
                work.forward(leaving);
                break;
            }
        }
        if rungs.taken.is_empty() && own > 0 {
            self.instances.remove(&stages[..own]);
        }
    }

    fn inspect(&self, visit: &mut CellVisitor) -> usize {
        self.slots.inspect(visit)
    }
}
