//! What the interpreted synchrocells share: rows of slots, with a queue in each, and the join.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use smallvec::SmallVec;
use snet_abi::CellPlan;
use snet_record::{Draft, Layout, Owned, Queue, Store};

use crate::{CellVisitor, Context};

/// Memory for one record on the stack, unless it is wide.
pub type Scratch = SmallVec<[u64; 16]>;

/// The position of a row's first slot.
pub type Row = u32;

pub struct Slots {
    /// A bit for each pattern.
    pub all: u64,
    pub patterns: usize,
    store: Store,
    queues: Vec<Queue>,
    free: Vec<Row>,
    peak: usize,
    /// The arrival time, by `clock`, of each record in each queue. It is kept only for a cell that
    /// merges, in which the latest record wins.
    arrivals: Option<Vec<VecDeque<u64>>>,
    clock: u64,
}

impl Slots {
    pub fn new(plan: &CellPlan, layout: &Arc<Layout>) -> Slots {
        Slots::with(plan.patterns.len(), plan.merges, layout)
    }

    fn with(patterns: usize, merges: bool, layout: &Arc<Layout>) -> Slots {
        Slots {
            all: u64::MAX >> (64 - patterns),
            patterns,
            store: Store::new(layout),
            queues: Vec::new(),
            free: Vec::new(),
            peak: 0,
            arrivals: merges.then(Vec::new),
            clock: 0,
        }
    }

    /// Empty slots for another partition of the same cell.
    pub fn sibling(&self) -> Slots {
        Slots {
            clock: self.clock,
            ..Slots::with(self.patterns, self.arrivals.is_some(), self.layout())
        }
    }

    pub fn layout(&self) -> &Arc<Layout> {
        self.store.layout()
    }

    #[inline]
    pub fn new_row(&mut self) -> Row {
        self.free.pop().unwrap_or_else(|| {
            let row = Row::try_from(self.queues.len()).expect("fewer than 2^32 slots are in use");
            self.queues.resize_with(self.queues.len() + self.patterns, Queue::default);
            self.arrivals.iter_mut().for_each(|all| all.resize(self.queues.len(), VecDeque::new()));
            row
        })
    }

    /// Makes a row available for reuse. It must hold no records.
    #[inline]
    pub fn free_row(&mut self, row: Row) {
        self.free.push(row);
    }

    /// Moves a row to a sibling.
    pub fn move_row(&mut self, row: Row, to: &mut Slots) -> Row {
        let moved = to.new_row();
        for (old, new) in (row as usize..).zip(moved as usize..).take(self.patterns) {
            to.queues[new] = self.store.transfer(take(&mut self.queues[old]), &mut to.store);
            if let Some((own, other)) = self.arrivals.as_mut().zip(to.arrivals.as_mut()) {
                other[new] = take(&mut own[old]);
            }
        }
        self.free_row(row);
        // The peaks of all partitions are added up, so what moves must count once.
        self.peak -= to.store.len() - to.peak;
        to.peak = to.store.len();
        moved
    }

    /// The slots of the row that hold a record.
    #[inline]
    pub fn filled(&self, row: Row) -> u64 {
        let queues = self.queues[row as usize..][..self.patterns].iter();
        queues.rev().fold(0, |filled, queue| filled << 1 | u64::from(!queue.is_empty()))
    }

    /// Puts the record into some slots of a row. If that leaves none empty, takes the oldest record
    /// of each and returns their join, which is written to `scratch`.
    #[inline]
    pub fn fill<'s, 'r: 's>(
        &mut self,
        (row, slots): (Row, u64),
        record: Owned<'r>,
        scratch: &'s mut Scratch,
        context: &mut dyn Context,
    ) -> Option<Owned<'s>> {
        if self.filled(row) | slots != self.all {
            self.hold(row, slots, record);
            return None;
        }
        scratch.resize(record.layout().width(), 0);
        let (mut joined, seq_nos) = (Draft::new(record.layout(), scratch), record.view().seq_nos());
        if self.arrivals.is_some() {
            self.merge(row, slots, record, &mut joined);
        } else {
            let queues = self.queues[row as usize..][..self.patterns].iter_mut().enumerate();
            let others = queues.filter(|(slot, _)| slots >> slot & 1 == 0).map(|(_, queue)| queue);
            let (mut stored, mut own) = (self.store.pop_each(others), copies(record, slots));
            let part =
                |slot: usize| if slots >> slot & 1 == 0 { stored.next() } else { own.next() };
            context.join(&mut (0..self.patterns).filter_map(part), &mut joined);
        }
        // A join counts as caused by the record that completes it.
        seq_nos.iter().enumerate().for_each(|(depth, &seq_no)| joined.set_seq_no(depth, seq_no));
        Some(joined.finish())
    }

    #[inline]
    fn hold(&mut self, row: Row, mut slots: u64, record: Owned) {
        for copy in copies(record, slots) {
            let at = row as usize + slots.trailing_zeros() as usize;
            self.store.push(&mut self.queues[at], copy);
            self.clock += 1;
            self.arrivals.iter_mut().for_each(|arrivals| arrivals[at].push_back(self.clock));
            slots &= slots - 1;
        }
        self.peak = self.peak.max(self.store.len());
    }

    /// Writes a record with every label of any part. The latest part wins.
    #[cold]
    fn merge(&mut self, row: Row, slots: u64, record: Owned, merged: &mut Draft) {
        let is_other = |&(slot, _): &(usize, _)| slots >> slot & 1 == 0;
        let queues = self.queues[row as usize..][..self.patterns].iter_mut();
        let arrivals = self.arrivals.iter_mut().flat_map(|all| &mut all[row as usize..]);
        let (queues, times): (Vec<_>, Vec<_>) = (queues.zip(arrivals).enumerate().filter(is_other))
            .map(|(_, (queue, arrivals))| (queue, arrivals.pop_front()))
            .unzip();
        let mut stored: Vec<_> =
            times.into_iter().zip(self.store.pop_each(queues.into_iter())).collect();
        stored.sort_by_key(|&(time, _)| time);
        let parts: Vec<_> =
            stored.iter().map(|(_, part)| part.view()).chain([record.view()]).collect();
        for member in 0..record.layout().members().len() {
            if let Some(value) = parts.iter().rev().find_map(|part| part.get(member)) {
                merged.set(member, snet_formats::ValueRef::to_owned(value));
            }
        }
        let unnamed = parts.iter().filter_map(|part| part.unnamed());
        let labels = &mut unnamed.flat_map(|it| it.labels().iter().cloned()).collect();
        merged.set_unnamed(labels, parts[0].mode());
        merged.place_like(record.view());
    }

    /// As [`Operator::inspect`](crate::Operator::inspect). The nth records of a row are one cell.
    pub fn inspect(&self, visit: &mut CellVisitor) -> usize {
        for row in self.queues.chunks_exact(self.patterns) {
            let mut queues: Vec<_> = row.iter().map(|queue| self.store.iter(queue)).collect();
            loop {
                let cell: Vec<_> = queues.iter_mut().map(Iterator::next).collect();
                if cell.iter().all(Option::is_none) {
                    break;
                }
                visit(&cell);
            }
        }
        self.peak
    }
}

/// The record once for each slot that it fills.
#[inline]
fn copies(record: Owned<'_>, slots: u64) -> impl Iterator<Item = Owned<'_>> {
    let mut record = Some(record);
    (0..slots.count_ones()).rev().filter_map(move |later| match later {
        0 => record.take(),
        _ => record.as_ref().map(Owned::duplicate),
    })
}
