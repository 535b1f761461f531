//! A worker's course through one job.

mod call;
mod keep;
mod results;

use std::mem::take;
use std::sync::Arc;
use std::time::Instant;

use snet_abi::Kind;

use super::desk::current_thread;
use super::ledger::Ledger;
use super::ports::Ports;
use super::{Borrower, Desk, Job, Outcome, Report};
use crate::batch::{BUFFER_WORDS, Batch};
use crate::courier::Courier;
use crate::parcel::{LaneKey, Parcel, Stages};
use crate::run::Run;
use crate::snapshot::Totals;
use crate::station::{Message, Station};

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
}
