//! The synchrocells that begin the stages of a star.
//!
//! A *bypassing* record is one that would go from one stage's cell to the next unchanged. It skips at
//! once to the first stage that has a free slot for it. Spent stages are remembered as spans, so
//! neither time nor memory grows with the depth of the star.
//!
//! If the rest of a stage is deterministic, a record may not skip past results that are still being
//! computed. So each record that goes into a stage is followed by a *marker*, which comes back behind
//! its results. Until then the stage is *busy*, and later records are suspended at it.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};
use snet_abi::StarCellPlan;
use snet_record::{Batch, Owned, Queue, Records, Stages, Store};

use crate::initialiser::trigger;
use crate::replica::Replica;
use crate::slots::{Row, Scratch, Slots};
use crate::spans::Spans;
use crate::{CellVisitor, Context, Moves, Operator};

/// A stage whose marker has not come back, and the records that have reached its cell since.
#[derive(Default)]
struct BusyStage {
    stage: u64,
    suspended: Queue,
    /// How many of those records are not bypassing.
    entering: usize,
}

/// The cells of all replicas of one instance of the star.
struct Instance<R> {
    /// For each pattern, the stages whose slot has been filled.
    taken: HashMap<R, SmallVec<[Spans; 2]>>,
    /// The cells that hold records.
    rows: HashMap<(R, u64), Row>,
    /// Sorted by stage.
    busy: HashMap<R, SmallVec<[BusyStage; 1]>>,
}

impl<R> Default for Instance<R> {
    fn default() -> Self {
        Instance { taken: HashMap::default(), rows: HashMap::default(), busy: HashMap::default() }
    }
}

/// What all instances of the star share.
struct Common {
    slots: Slots,
    suspended: Store,
    plan: StarCellPlan,
    /// The layout's member for the marker.
    marker: Option<usize>,
    splits: u32,
}

pub struct StarCell<R> {
    common: Common,
    /// By the stages of the enclosing stars.
    instances: HashMap<Stages, Instance<R>>,
}

impl<R> StarCell<R> {
    pub fn new(slots: Slots, plan: &StarCellPlan, splits: u32) -> StarCell<R> {
        let marker = plan.marker.and_then(|label| slots.layout().position(label));
        let suspended = Store::new(slots.layout());
        let common = Common { slots, suspended, plan: plan.clone(), marker, splits };
        StarCell { common, instances: HashMap::default() }
    }
}

impl StarCell<u64> {
    /// Marks the first stage of these replicas as spent. The star must not lie within another.
    pub fn spend_first_stage(&mut self, replicas: impl Iterator<Item = u64>) {
        let mut first = Spans::default();
        first.insert(0);
        let taken = replicas.map(|it| (it, smallvec![first.clone(); self.common.slots.patterns]));
        self.instances.entry(Stages::new()).or_default().taken.extend(taken);
    }
}

/// One call of [`Operator::process`].
struct Pass<'p, R> {
    common: &'p mut Common,
    instance: &'p mut Instance<R>,
    stages: Stages,
    context: &'p mut dyn Context,
}

impl<R: Replica> Instance<R> {
    /// The first busy stage from this one on.
    #[inline]
    fn busy_from(&mut self, replica: &R, from: u64) -> Option<&mut BusyStage> {
        if self.busy.is_empty() {
            return None;
        }
        let busy = self.busy.get_mut(replica)?;
        let first = busy.partition_point(|busy| busy.stage < from);
        busy.get_mut(first)
    }

    fn forget_if_spent(&mut self, replica: R) {
        if let Entry::Occupied(taken) = self.taken.entry(replica)
            && taken.get().iter().all(|spans| *spans == taken.get()[0] && spans.is_prefix())
        {
            taken.remove();
        }
    }
}

impl<R: Replica> Pass<'_, R> {
    /// Takes a record that has reached a stage's cell as far as it goes.
    #[inline]
    fn take(&mut self, record: Owned, from: u64, bypasses: bool) {
        let mut joined = self.offer(record, from, bypasses);
        while let Some((mut batch, from)) = joined {
            joined = batch.drain(1).next().and_then(|record| self.offer(record, from, true));
        }
    }

    /// Stores, suspends or forwards a record. If it completes a join that is itself bypassing,
    /// returns that join and the stage that it reaches next.
    fn offer(&mut self, record: Owned, from: u64, bypasses: bool) -> Option<(Batch, u64)> {
        let (record, fits) = self.context.matches(record, self.common.slots.all)?;
        let replica = R::of(record.view(), self.common.splits);
        let (stage, fills) = self.destination(&replica, fits, from, bypasses);
        if let Some(busy) = self.instance.busy_from(&replica, from).filter(|it| it.stage <= stage) {
            self.context.suspend(record.view());
            self.common.suspended.push(&mut busy.suspended, record);
            busy.entering += usize::from(!bypasses);
            return None;
        }
        let (slots, rows) = (&mut self.common.slots, &mut self.instance.rows);
        let no_later_cell_waits = || !rows.keys().any(|(it, at)| *it == replica && *at > stage);
        if bypasses && (fills == 0 || fills == slots.all && no_later_cell_waits()) {
            self.context.fail_endless(record);
            return None;
        }
        if fills == 0 {
            self.enter_stage(record, replica, stage);
            return None;
        }
        let taken = self.instance.taken.get_mut(&replica).into_iter().flatten().enumerate();
        taken.filter(|(slot, _)| fills >> slot & 1 != 0).for_each(|(_, spans)| spans.insert(stage));
        let row = match rows.entry((replica, stage)) {
            Entry::Vacant(entry) => entry.insert_entry(slots.new_row()),
            Entry::Occupied(entry) => entry,
        };
        let scratch = &mut Scratch::new();
        let joined = slots.fill((*row.get(), fills), record, scratch, self.context)?;
        let ((replica, _), row) = row.remove_entry();
        slots.free_row(row);
        if self.context.passes(joined.view()) {
            let mut batch = Batch::new(slots.layout());
            batch.push(joined);
            return Some((batch, stage + 1));
        }
        if self.common.plan.is_whole_stage {
            self.instance.forget_if_spent(replica.clone());
        }
        self.enter_stage(joined, replica, stage);
        None
    }

    /// The stage at which a record stops, and the slots that it fills there.
    #[inline]
    fn destination(&mut self, replica: &R, fits: u64, from: u64, bypasses: bool) -> (u64, u64) {
        let (mut stage, mut fills) = (if bypasses { u64::MAX } else { from }, 0);
        if fits == 0 {
            return (stage, fills);
        }
        let fresh = || smallvec![Spans::default(); self.common.slots.patterns];
        let taken = self.instance.taken.entry(replica.clone()).or_insert_with(fresh);
        for (slot, spans) in taken.iter().enumerate().filter(|(slot, _)| fits >> slot & 1 != 0) {
            let gap = spans.next_gap(from);
            if gap < stage {
                (stage, fills) = (gap, 0);
            }
            fills |= u64::from(gap == stage) << slot;
        }
        (stage, fills)
    }

    /// Sends a record from a stage's cell into the rest of that stage.
    fn enter_stage(&mut self, record: Owned, replica: R, stage: u64) {
        *self.stages.last_mut().expect("the cell is in a star") = stage;
        self.context.set_stages(&self.stages);
        let scratch = &mut Scratch::new();
        let marker = self.common.marker.map(|member| trigger(member, &record, scratch));
        self.context.forward(record);
        if let Some(marker) = marker {
            self.context.forward(marker);
            let busy = self.instance.busy.entry(replica).or_default();
            let at = busy.partition_point(|busy| busy.stage < stage);
            busy.insert(at, BusyStage { stage, ..BusyStage::default() });
        }
    }

    /// Takes up the records that are suspended at a stage whose marker has come back.
    fn resume(&mut self, replica: R, stage: u64) {
        let Entry::Occupied(mut busy) = self.instance.busy.entry(replica.clone()) else {
            unreachable!("a marker's stage is busy")
        };
        let at = busy.get().partition_point(|busy| busy.stage < stage);
        let BusyStage { mut suspended, mut entering, .. } = busy.get_mut().remove(at);
        if busy.get().is_empty() {
            busy.remove();
        }
        let layout = (!suspended.is_empty()).then(|| self.common.slots.layout().clone());
        let scratch = &mut Scratch::from_elem(0, layout.as_ref().map_or(0, |it| it.width()));
        while let Some(layout) = layout.as_deref().filter(|_| !suspended.is_empty()) {
            // All records that are left move at once if each would stop at the next busy stage.
            let slots = self.instance.taken.get(&replica).into_iter().flatten();
            let first_gap = slots.map(|spans| spans.next_gap(stage)).min().unwrap_or(stage);
            let reach = if entering == 0 { first_gap } else { stage };
            if let Some(busy) =
                self.instance.busy_from(&replica, stage).filter(|it| it.stage <= reach)
            {
                self.common.suspended.append(&mut busy.suspended, suspended);
                busy.entering += entering;
                return;
            }
            let record = self.common.suspended.pop(&mut suspended).expect("the queue has a record");
            let record = record.move_to(layout, scratch).finish();
            let bypasses = self.context.passes(record.view());
            entering -= usize::from(!bypasses);
            self.context.resume(record.view());
            self.take(record, stage, bypasses);
        }
    }
}

impl<R: Replica> Operator for StarCell<R> {
    fn process(&mut self, input: Records, stages: &[u64], context: &mut dyn Context) {
        let (&stage, outer) = stages.split_last().expect("the cell is in a star");
        let instance = self.instances.entry(outer.into()).or_default();
        let mut pass = Pass { common: &mut self.common, instance, stages: stages.into(), context };
        for record in input {
            if pass.common.marker.is_some_and(|marker| record.view().has(marker)) {
                pass.resume(R::of(record.view(), pass.common.splits), stage - 1);
            } else {
                let bypasses = pass.context.passes(record.view());
                pass.take(record, stage, bypasses);
            }
        }
        if pass.instance.taken.is_empty() && pass.instance.busy.is_empty() && !outer.is_empty() {
            self.instances.remove(outer);
        }
    }

    fn split_off(&mut self, moves: &Moves) -> Option<Box<dyn Operator>> {
        let Common { slots, suspended, plan, splits, .. } = &mut self.common;
        let mut other = StarCell::<R>::new(slots.sibling(), plan, *splits);
        let moves = |replica: &R| moves(replica.replica_hash());
        for (stages, Instance { taken, rows, busy }) in &mut self.instances {
            let mut moved = Instance::default();
            moved.taken.extend(taken.extract_if(|replica, _| moves(replica)));
            for (cell, row) in rows.extract_if(|(replica, _), _| moves(replica)) {
                moved.rows.insert(cell, slots.move_row(row, &mut other.common.slots));
            }
            moved.busy.extend(busy.extract_if(|replica, _| moves(replica)));
            for busy in moved.busy.values_mut().flatten() {
                let queue = std::mem::take(&mut busy.suspended);
                busy.suspended = suspended.transfer(queue, &mut other.common.suspended);
            }
            other.instances.insert(stages.clone(), moved);
        }
        Some(Box::new(other))
    }

    fn suspended(&self) -> usize {
        self.common.suspended.len()
    }

    fn inspect(&self, visit: &mut CellVisitor) -> usize {
        self.common.slots.inspect(visit)
    }
}
