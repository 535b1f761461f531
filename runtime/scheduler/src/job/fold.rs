//! Runs a fold's compiled loop, and takes each record depth first through the stations of its body.
//!
//! Those stations have no lanes, so a call among them cannot go on as a job of its own. Preemption only hands
//! on the results so far, and under back-pressure the job waits with its partition.

use std::mem::take;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use snet_abi::Kind;
use snet_abi::fold::{FoldFn, StackPlan};
use snet_operators::States;
use snet_record::{Owned, RawBatch, Record};

use super::JobContext;
use crate::backpressure::{Flush, ProducerHandle};
use crate::dispatcher::Message;
use crate::ordering::Ledger;
use crate::routing::LaneKey;
use crate::station::Station;
use crate::{Delivery, Totals};

/// The cells of this many records are found at once, so that their cache misses overlap.
const CHUNK: usize = 64;

/// How many of the records in `words` to take next. Outside all splits they share one cell, so all
/// are taken at once.
#[inline]
pub(super) fn chunk_records(fold: &Station, words: &[u64]) -> usize {
    let records = words.len() / fold.layout.width();
    if fold.plan.splits == 0 { records } else { records.min(CHUNK) }
}

/// A fold with stations in its body, while it runs.
#[derive(Default)]
pub struct FoldJob {
    station: Option<u32>,
    /// The record that is in the body, and the input behind it. While a record is in the body,
    /// these are read only for their sequence numbers.
    unfinished: RawBatch,
    /// The entry that is being taken through its station.
    entry: Vec<u64>,
    /// The totals of each station of the body, in the order of [`StackPlan::stations`].
    totals: Vec<Totals>,
    /// Set by the first flush, with the ticket that the flushes have.
    producer: Option<(Arc<ProducerHandle>, u64)>,
    /// Whether it counts among the station's slow jobs.
    is_slow: bool,
}

impl FoldJob {
    #[inline]
    pub fn is_running(&self) -> bool {
        self.station.is_some()
    }
}

impl<'r> JobContext<'r> {
    /// Consumes the input with the running station, which is a fold.
    pub(super) fn run_fold(&mut self, states: &mut States) {
        let (fold, stages) = (self.station, self.outputs.stages().clone());
        let (code, width) =
            (self.run.network.code(fold.index).fold.expect("a fold has code"), fold.layout.width());
        let stack = fold.plan.kind.fold().and_then(|plan| plan.stack.as_ref()).zip(code.finish);
        if let Some((plan, _)) = stack {
            self.begin_fold(plan);
        }
        self.fold.unfinished = take(&mut self.input);
        while !self.fold.unfinished.range.is_empty() {
            let words = self.fold.unfinished.words();
            let count = chunk_records(fold, words);
            let (cells, first) = (states.locate(&stages, words, count), words.as_ptr());
            let records = |range: Range<usize>| {
                first.wrapping_add(range.start * width)..first.wrapping_add(range.end * width)
            };
            // SAFETY: the words are valid records of the fold, which nothing else consumes. Their cells stay
            // where they are, because only this loop uses the states.
            unsafe {
                let Some((plan, finish)) = stack else {
                    self.frame().run_fold(self, code.run, records(0..count), cells);
                    self.fold.unfinished.range.start += count * width;
                    continue;
                };
                for nth in 0..count {
                    let cell = cells.add(if fold.plan.splits == 0 { 0 } else { nth });
                    self.take_through_body(plan, [code.run, finish], records(nth..nth + 1), cell);
                    self.fold.unfinished.range.start += width;
                }
            }
        }
        self.input = take(&mut self.fold.unfinished);
        if let Some((plan, _)) = stack {
            self.end_fold(plan);
        }
        if fold.plan.stars > 0 {
            states.free_if_vacant(&stages);
        }
    }

    fn begin_fold(&mut self, plan: &StackPlan) {
        self.fold.station = Some(self.station.index);
        self.fold.totals.resize(plan.stations.len(), Totals::default());
        self.outputs.ports.begin_stack(plan.entry_bytes as usize / 8);
        self.prepare_pipeline_for_calls();
    }

    fn end_fold(&mut self, plan: &StackPlan) {
        (self.fold.station, self.fold.producer) = (None, None);
        for (&member, totals) in plan.stations.iter().zip(self.fold.totals.drain(..)) {
            let member = self.run.station(member);
            if totals.records > 0
                && (member.is_box() || matches!(member.plan.kind, Kind::Observe(_)))
            {
                member.totals.add(totals);
                self.station.totals.subtract(Totals { nanos: totals.nanos, ..Totals::default() });
            }
        }
        if take(&mut self.fold.is_slow) {
            self.station.slow_fold_jobs.fetch_sub(1, Relaxed);
        }
    }

    /// # Safety
    ///
    /// `record` must be one valid record of the running fold, which is consumed, and `cell` point to its cell.
    unsafe fn take_through_body(
        &mut self,
        plan: &StackPlan,
        [run, finish]: [FoldFn; 2],
        record: Range<*const u64>,
        cell: *const *mut u64,
    ) {
        let (fold, mut entry) = (self.station, take(&mut self.fold.entry));
        // SAFETY: the caller's promise.
        unsafe { self.frame().run_fold(self, run, record.clone(), cell) };
        while self.outputs.ports.pop(&mut entry) {
            let station = self.run.station(entry[0] as u32);
            let words = &entry[1..=station.layout.width()];
            if self.run.is_cancelled() {
                // SAFETY: generated code pushed a valid record of this station, with its references.
                drop(unsafe { Owned::from_words(&station.layout, words) });
                continue;
            }
            self.station = station;
            // SAFETY: as above.
            unsafe { self.run_within_fold(plan, station, words) };
            if self.outputs.sealed_count() > 0 {
                self.flush_fold(false);
                self.wait_within_fold();
            }
        }
        (self.station, self.fold.entry) = (fold, entry);
        // SAFETY: the caller's promise.
        unsafe { self.frame().run_fold(self, finish, record, cell) };
    }

    /// # Safety
    ///
    /// The words must be a valid record of the running station, which is consumed.
    #[inline]
    unsafe fn run_within_fold(&mut self, plan: &StackPlan, station: &'r Station, words: &[u64]) {
        if let Kind::Queue = station.plan.kind {
            return self.run_region(words.as_ptr_range());
        }
        let began = self.start_measuring();
        if let Kind::Observe(observer) = &station.plan.kind {
            // SAFETY: the caller's promise.
            let record = unsafe { Record::from_words(&station.layout, words) };
            self.run.host.observe(self.run, observer, &mut [record].into_iter());
            self.run_region(words.as_ptr_range());
        } else {
            self.force_preemption_at_times();
            self.call_box(words.as_ptr_range());
        }
        let nanos = began.map_or(0, |began: Instant| began.elapsed().as_nanos() as u64);
        let totals = Totals { records: 1, emitted: self.take_emitted(), nanos };
        self.fold.totals[plan.stations.partition_point(|&it| it < station.index)] += totals;
    }

    /// While a record is in a fold: delivers the results so far.
    pub(super) fn flush_fold(&mut self, is_slow: bool) {
        let (run, fold) =
            (self.run, self.run.station(self.fold.station.expect("a fold is running")));
        self.count_allocations();
        // A reorder buffer must go on expecting the unfinished records. So they are entered as
        // produced for this delivery, and as consumed again after it.
        let orders = || Ledger::all(&fold.input_orders);
        self.outputs.ledger.produced(orders(), &fold.layout, self.fold.unfinished.words());
        let mut deliveries = self.outputs.pack(Some(fold), self.slot());
        self.outputs.ledger.consumed(orders(), &fold.layout, self.fold.unfinished.words());
        run.count_records(deliveries.iter().map(Delivery::count).sum::<usize>() as i64);
        let has_results = !deliveries.is_empty();
        crate::ordering::deliver(&mut self.outbox, Some(fold), &mut deliveries);
        if has_results {
            self.ask_for_acknowledgement(fold);
        }
        if is_slow && !std::mem::replace(&mut self.fold.is_slow, true) {
            fold.slow_fold_jobs.fetch_add(1, Relaxed);
            self.outbox.poke(fold.index, fold.index);
        }
        self.outbox.finish();
    }

    fn ask_for_acknowledgement(&mut self, fold: &Station) {
        let new = || (ProducerHandle::new(&self.worker), fold.new_ticket());
        let (producer, ticket) = self.fold.producer.get_or_insert_with(new).clone();
        let lane = LaneKey { stages: self.outputs.stages().clone(), ..LaneKey::default() };
        let flush =
            Flush::begin(producer, ticket, lane, &fold.layout, self.fold.unfinished.words());
        self.outbox.post(fold.index, Message::Flushed(flush));
    }

    /// Blocks while too many of the job's flushes have found no room.
    pub(super) fn wait_within_fold(&mut self) {
        if let Some((producer, _)) = self.fold.producer.as_ref().filter(|it| it.0.must_wait()) {
            let (producer, began) = (producer.clone(), Instant::now());
            self.block_for_acknowledgement(&producer);
            self.clock += began.elapsed();
        }
    }
}
