//! A worker's course through one job.

use std::mem::take;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use snet_abi::{BoxPlan, Kind};
use snet_data::{OVER_BUDGET, allocation_budget};

use super::desk::current_thread;
use super::ledger::Ledger;
use super::ports::Ports;
use super::{Borrower, Desk, Job, Outcome, Report};
use crate::batch::{BUFFER_WORDS, Batch};
use crate::courier::Courier;
use crate::keepers::Kept;
use crate::parcel::{LaneKey, Parcel, Stages, stages_behind};
use crate::record::copy;
use crate::run::Run;
use crate::snapshot::Totals;
use crate::station::{Message, Station};
use crate::sync::credit::{self, Credit};
use crate::sync::seizure::NUDGED;

/// A box's results are handed on when it has allocated this much.
const ALLOCATION_BUDGET: isize = 256 << 10;
/// Fields are weighed one by one if an estimate gives a record more bytes than this.
const LIGHT_BYTES: usize = 256;
/// How much a job feeds back to itself before it reports.
const CIRCLING_RECORDS: usize = 4096;

pub struct Work<'r> {
    pub run: &'r Run,
    pub station: &'r Station,
    pub courier: Courier<'r>,
    /// When the job began, came back from waiting, or ended.
    pub clock: Instant,
    pub(super) desk: &'r Desk,
    pub(super) thread: libc::pthread_t,
    pub(super) ports: Ports,
    pub(super) input: Batch,
    pub(super) faults: u64,
    ticket: u64,
    lane: LaneKey,
    /// The stages of the records that are being produced.
    stages: Stages,
    ledger: Ledger,
    /// How many records of the input the ledger has.
    booked: usize,
    /// Records that a keeper has let through, and that the region has yet to take.
    pub(super) staged: Box<[u64]>,
    staged_words: usize,
    /// The records of a round that the job has fed back to itself.
    round: Batch,
    outbox: Vec<Parcel>,
    /// The field bytes that a result is thought to inherit.
    burden: usize,
    borrower: Option<Arc<Borrower>>,
    narrowed: bool,
    nanos: u64,
}

impl<'r> Work<'r> {
    pub fn new(run: &'r Run, desk: &'r Desk) -> Work<'r> {
        let ports = run.stations.iter().map(|station| station.plan.ports.len()).max().unwrap_or(0);
        let width = run.network.layouts.iter().map(|layout| layout.width).max().unwrap_or(1);
        Work {
            run,
            station: &run.stations[0],
            courier: Courier::new(run),
            clock: Instant::now(),
            desk,
            thread: current_thread(),
            ports: Ports::new(ports, width),
            input: Batch::default(),
            faults: 0,
            ticket: 0,
            lane: LaneKey::default(),
            stages: Stages::new(),
            ledger: Ledger::default(),
            booked: 0,
            staged: vec![0; BUFFER_WORDS / 2 + width].into(),
            staged_words: 0,
            round: Batch::default(),
            outbox: Vec::new(),
            burden: 0,
            borrower: None,
            narrowed: false,
            nanos: 0,
        }
    }

    pub fn seat(&self) -> usize {
        self.courier.seat.expect("a worker has a seat")
    }

    /// Runs the station's oldest job, and posts its report.
    pub fn perform(&mut self, station: &'r Station) {
        let job = station.jobs.pop().expect("a job is queued before its task");
        let Job { ticket, lane, input, mut keeper, is_alone } = job;
        self.stages.clone_from(&lane.stages);
        (self.station, self.ticket, self.lane, self.burden) =
            (station, ticket, lane, input.burden());
        (self.input, self.booked, self.narrowed, self.nanos) = (input, 0, false, 0);
        self.ledger.begin(station.plan.collectors.len());
        self.clock = Instant::now();
        let mut allocated = 0;
        match (&station.plan.kind, &mut keeper) {
            _ if self.run.is_cancelled() => {
                self.input.records().for_each(|r| station.layout.release(r))
            }
            (Kind::Box(call), _) => allocated = self.call(call),
            (_, Some(kept)) => self.keep(kept),
            _ => {
                self.beat(false);
                self.run_code(self.input.words().as_ptr_range());
            }
        }
        if let Some(port) = station.own_port.filter(|_| is_alone) {
            self.circle(port, keeper.as_mut());
        }
        self.book(self.input.len());
        let parcels = self.pack(Some(allocated));
        self.stop_clock();
        let consumed = self.input.len();
        self.ports.recycle(take(&mut self.input).into_buffer());
        self.borrower = None;
        let totals = Totals {
            records: consumed as u64,
            emitted: self.desk.emitted.take(),
            nanos: self.nanos,
        };
        let outcome = Outcome::Done { consumed, totals, keeper };
        let report = Report { ticket, lane: take(&mut self.lane), parcels, outcome };
        self.courier.post(station.index, Message::Report(report));
    }

    fn beat(&self, in_box: bool) {
        self.desk.beat(in_box);
        self.run.monitor.rouse();
    }

    fn stop_clock(&mut self) {
        let began = std::mem::replace(&mut self.clock, Instant::now());
        let nanos = (self.clock - began).as_nanos() as u64;
        self.nanos += nanos;
        self.run.pool.add_busy_time(self.seat(), nanos);
        if let Some(trace) = &self.run.trace {
            trace.note(self.seat(), self.station.index, began, nanos, self.input.len());
        }
    }

    /// Returns how much the box has allocated since the last flush.
    fn call(&mut self, call: &BoxPlan) -> usize {
        if self.station.follows_cell {
            self.station.layout.approach_fields(self.input.words());
        }
        self.prepare_box(call, ALLOCATION_BUDGET);
        self.beat(true);
        self.run_code(self.input.words().as_ptr_range());
        self.desk.beat(false);
        ALLOCATION_BUDGET.abs_diff(allocation_budget())
    }

    fn keep(&mut self, kept: &mut Kept) {
        self.beat(false);
        let input = take(&mut self.input);
        kept.burden = kept.burden.max(self.burden);
        self.burden = kept.burden;
        kept.keeper.take(&input, self);
        self.run_staged();
        self.input = input;
        if self.books_what_it_forwards() {
            self.booked = self.input.len();
        }
    }

    /// A stamp's input has no turn yet, and a collector's may stay behind.
    fn books_what_it_forwards(&self) -> bool {
        matches!(self.station.plan.kind, Kind::Stamp | Kind::Collect)
    }

    /// Enters the input up to this record in the ledger.
    fn book(&mut self, end: usize) {
        let (layout, start) = (&self.station.layout, std::mem::replace(&mut self.booked, end));
        self.ledger.consumed(layout, &self.input.words()[start * layout.width..end * layout.width]);
    }

    pub fn stages(&self) -> &Stages {
        &self.stages
    }

    /// Lets a record through a keeper to its region, and returns the copy that will go there.
    #[inline]
    pub fn forward(&mut self, record: &[u64]) -> &mut [u64] {
        let room = self.stage();
        let staged = &mut self.staged[room];
        copy(staged, record);
        staged
    }

    /// Room for one more staged record.
    #[inline]
    pub(super) fn stage(&mut self) -> Range<usize> {
        if self.staged_words >= BUFFER_WORDS / 2 {
            self.run_staged();
        }
        let start = self.staged_words;
        self.staged_words += self.station.layout.width;
        start..self.staged_words
    }

    fn run_staged(&mut self) {
        let staged = &self.staged[..take(&mut self.staged_words)];
        if staged.is_empty() {
            return;
        }
        if self.books_what_it_forwards() {
            self.ledger.consumed(&self.station.layout, staged);
        }
        self.run_code(staged.as_ptr_range());
    }

    /// Takes what the job feeds back to its own lane through the station again, without a report for
    /// each round. The lane held nothing else, so no earlier record on the edge is passed.
    fn circle(&mut self, port: usize, mut keeper: Option<&mut Kept>) {
        let (mut round, mut records) = (take(&mut self.round), 0);
        while records < CIRCLING_RECORDS && self.outbox.is_empty() && self.ports.is_open(port) {
            round = self.ports.drain(port, round.into_buffer());
            if round.is_empty() {
                break;
            }
            records += round.len() + 1;
            match &mut keeper {
                Some(kept) => {
                    kept.keeper.take(&round, self);
                    self.run_staged();
                }
                None => self.run_code(round.words().as_ptr_range()),
            }
        }
        self.round = round;
    }

    /// Sets the stages of the records that are forwarded from now on.
    pub fn set_stages(&mut self, stages: &[u64]) {
        let Some(changed) = self.stages.iter().zip(stages).position(|(old, new)| old != new) else {
            return;
        };
        self.run_staged();
        if self.ledger.is_in_use() {
            self.close_all();
        }
        let mut nth = 0;
        while let Some(port) = self.ports.open_port(nth) {
            if self.station.plan.ports[port].keep as usize > changed {
                self.close(port);
            } else {
                nth += 1;
            }
        }
        self.stages.copy_from_slice(stages);
    }

    fn close(&mut self, port: usize) {
        let (plan, batch) = (&self.station.plan.ports[port], self.ports.close(port));
        if batch.is_empty() {
            return;
        }
        let target = &self.run.stations[plan.target as usize];
        self.ledger.produced(&target.layout, batch.words());
        let lane =
            LaneKey { stages: stages_behind(plan, &self.stages, target.plan.stars), shard: 0 };
        self.outbox.push(Parcel::new(plan.target, port as u32 + 1, lane, batch));
    }

    fn close_all(&mut self) {
        while let Some(port) = self.ports.open_port(0) {
            self.close(port);
        }
        for (depth, collector) in self.station.plan.collectors.iter().enumerate() {
            let collector = collector.map(|index| &self.run.stations[index as usize]);
            let tallies = self.ledger.close(depth, collector.map(|collector| &*collector.layout));
            if let Some((collector, tallies)) = collector.zip(tallies) {
                let stages = Stages::from_slice(&self.stages[..collector.plan.stars as usize]);
                let lane = LaneKey { stages, shard: 0 };
                self.outbox.push(Parcel::new(collector.index, Parcel::TALLIES, lane, tallies));
            }
        }
    }

    /// All results so far, weighed and in the order of delivery. `allocated` is what their new fields
    /// may take, if that is known.
    fn pack(&mut self, allocated: Option<usize>) -> Vec<Parcel> {
        self.close_all();
        let mut parcels = take(&mut self.outbox);
        let results = parcels.iter().filter(|parcel| parcel.order != Parcel::TALLIES);
        let count: usize = results.map(|parcel| parcel.batch.len()).sum();
        let burden = allocated.map(|bytes| self.burden + bytes.div_ceil(count.max(1)));
        let mut has_shards = false;
        for Parcel { target, order, batch, .. } in &mut parcels {
            let target = &self.run.stations[*target as usize];
            let field_bytes = match burden {
                _ if *order == Parcel::TALLIES => 0,
                Some(bytes) if bytes <= LIGHT_BYTES => bytes * batch.len(),
                _ => batch.records().map(|record| target.layout.field_bytes(record)).sum(),
            };
            self.run.settings.weigh(batch, field_bytes);
            has_shards |= target.shards > 1;
        }
        parcels.sort_by_key(|parcel| parcel.order);
        if has_shards { self.run.spread(parcels) } else { parcels }
    }

    pub(super) fn port_full(&mut self, port: usize) {
        if !self.ports.is_open(port) {
            let target = &self.run.stations[self.station.plan.ports[port].target as usize];
            let is_large = !self.station.is_box() && !target.is_box();
            self.ports.open(port, target.layout.width, is_large);
        } else if self.station.is_box() {
            self.hand_on(false);
        } else {
            self.close(port);
        }
    }

    /// During a box call: does what the monitor or the allocator asked for.
    pub(super) fn attend(&mut self, requests: u32) {
        self.beat(true);
        if requests & (NUDGED | OVER_BUDGET) != 0 {
            self.hand_on(requests & NUDGED != 0);
        } else {
            self.wait_for_credit();
        }
    }

    fn hand_on(&mut self, slow: bool) {
        let on_own_thread = self.thread == current_thread();
        self.flush(slow, on_own_thread.then(|| ALLOCATION_BUDGET.abs_diff(allocation_budget())));
        self.renew_budget(ALLOCATION_BUDGET);
        self.wait_for_credit();
    }

    /// What the monitor does with a desk that it has seized.
    pub fn hand_on_for_owner(&mut self) {
        self.flush(true, None);
    }

    /// During a box call: reports the results so far. A call that is slow, or may have to wait, also
    /// gives back the records behind it.
    fn flush(&mut self, slow: bool, allocated: Option<usize>) {
        let (current, origin) = self.current();
        self.book(current);
        let parcels = self.pack(allocated);
        let may_wait = self.borrower.as_ref().is_some_and(|borrower| borrower.credit.owed() > 0);
        let narrowed = ((slow || may_wait) && !self.narrowed).then(|| {
            self.narrowed = true;
            self.end_after_current();
            (origin, self.input.split_back(current + 1))
        });
        let loan = (!parcels.is_empty()).then(|| {
            let new =
                || Arc::new(Borrower { credit: Credit::default(), gate: self.desk.gate.clone() });
            let borrower = self.borrower.get_or_insert_with(new);
            borrower.credit.borrow();
            let turns =
                self.station.layout.turns.iter().map(|&word| self.input.record(current)[word]);
            (borrower.clone(), turns.collect())
        });
        if loan.is_some() || narrowed.is_some() {
            let slow = slow && narrowed.is_some();
            let outcome = Outcome::Progress { loan, narrowed, slow };
            let report = Report { ticket: self.ticket, lane: self.lane.clone(), parcels, outcome };
            self.courier.post(self.station.index, Message::Report(report));
            self.courier.finish();
        }
    }

    /// Gives the seat to another thread for as long as the call owes too much.
    fn wait_for_credit(&mut self) {
        let Some(borrower) = self.borrower.clone() else { return };
        let pool = &self.run.pool;
        while borrower.credit.owed() >= credit::LIMIT {
            let Ok(spare) = pool.spare(self.run) else { return };
            if !borrower.credit.park() {
                return pool.return_spare(spare);
            }
            self.stop_clock();
            self.desk.beat(false);
            pool.pass_seat(self.seat(), &spare);
            self.courier.seat = self.desk.gate.wait();
            self.clock = Instant::now();
            self.beat(true);
        }
    }
}
