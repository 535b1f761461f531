//! A station's private state, which is changed only by messages.
//!
//! [`Dispatcher::accept`] notes one message. [`Dispatcher::act`] then does what all messages so far
//! call for: it delivers results, starts jobs, and tells other stations.

mod exclusive;
mod partitioning;
mod start;
mod state_loop;

use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;

use snet_executor::Pace;
use snet_operators::CountDelta;

use self::exclusive::LockState;
use self::partitioning::Saturation;
use crate::backpressure::{Backpressure, Flush};
use crate::job::{Narrowing, Outcome, PipelineEnd, Report};
use crate::ordering::{Arrival, Lanes, hold_targets};
use crate::routing::LaneKey;
use crate::settings::Limits;
use crate::station::{Claim, Station};
use crate::stress::Stress;
use crate::{Delivery, Outbox, RoutedBatch, Run, Snapshot, Totals};

pub enum Message {
    Records(RoutedBatch),
    Deltas(Vec<CountDelta>),
    Report(Report),
    /// A call that began in a pipeline goes on as a job of this lane, with this ticket. The
    /// message carries a shared claim on the station.
    Adopt(LaneKey, u64, Narrowing),
    PipelineEnded(PipelineEnd),
    /// A fold's job has delivered some results itself, and goes on.
    Flushed(Flush),
    /// The station `who` asks for a [`Message::Poke`] when there is room for records of this depth.
    Subscribe {
        who: u32,
        depth: u64,
    },
    /// A *poke* makes the dispatcher look again at whether it can start jobs. It names the station
    /// at which something has changed.
    Poke(u32),
    /// Another rank has found room for this much of the station's load.
    Served(usize),
    /// The station now holds its box's lock.
    Granted,
    /// Nothing in the network can move, so the station must raise its bounds.
    Relieve,
    Inspect(Sender<Snapshot>),
}

pub struct Dispatcher {
    lanes: Lanes,
    /// The count deltas that wait for a reorder buffer's next job.
    deltas: Vec<CountDelta>,
    /// The number of messages that they came in, each of which counts as unfinished work.
    delta_messages: usize,
    /// The number of jobs that have yet to report their end.
    running: usize,
    /// How many of those have given up all records but that of their running call.
    narrowed: usize,
    /// The partitions of the station's state that jobs have.
    in_use: Vec<u32>,
    /// For a cell: the number of batches that have returned from its body so far.
    returns: u64,
    /// The number of jobs started so far.
    started: u64,
    /// The lane that the round robin last served.
    last_served: LaneKey,
    /// Results that are next in order, and that [`Dispatcher::act`] will deliver.
    outgoing: Vec<Delivery>,
    /// The records made less the records consumed, since the last [`Dispatcher::act`].
    balance: i64,
    /// The work finished since then, which has yet to be taken off the station's occupancy.
    finished: usize,
    backpressure: Backpressure,
    lock: LockState,
    saturation: Saturation,
    /// How often in a row a state loop has found its body busy.
    refusals: u32,
    inspectors: Vec<Sender<Snapshot>>,
    stress: Stress,
}

impl Dispatcher {
    pub fn new(limits: Limits, stress: Stress) -> Dispatcher {
        Dispatcher {
            lanes: Lanes::default(),
            deltas: Vec::new(),
            delta_messages: 0,
            running: 0,
            narrowed: 0,
            in_use: Vec::new(),
            returns: 0,
            started: 0,
            last_served: LaneKey::default(),
            outgoing: Vec::new(),
            balance: 0,
            finished: 0,
            backpressure: Backpressure::new(limits.queue_bytes),
            lock: LockState::Free,
            saturation: Saturation::default(),
            refusals: 0,
            inspectors: Vec::new(),
            stress,
        }
    }

    pub fn accept(&mut self, run: &Run, station: &Station, message: Message) {
        match message {
            Message::Records(routed) => {
                station.accepted(&routed);
                self.enqueue(station, routed);
            }
            Message::Deltas(deltas) => {
                self.deltas.extend(deltas);
                self.delta_messages += 1;
            }
            Message::Report(report) => self.take_report(station, report),
            Message::Adopt(key, ticket, narrowing) => {
                // The dispatcher acts after each message, so it needs no poke.
                _ = station.occupancy().release(Claim::Shared);
                self.running += 1;
                self.lanes.open(key.clone(), station.pace.get()).adopt(ticket);
                self.narrow(station, &key, ticket, narrowing);
            }
            Message::PipelineEnded(PipelineEnd { lane, rest, nanos, neighbours }) => {
                self.running -= 1;
                self.finished += 1;
                self.in_use.retain(|&shard| shard != lane.shard);
                self.lock.job_ended();
                self.note_partition_time(run, station, lane.shard, nanos, neighbours);
                if let Some(rest) = rest {
                    station.load().add(rest.load);
                    station.occupancy().add(rest.len());
                    self.lanes.open(lane, station.pace.get()).give_back(rest);
                }
            }
            Message::Flushed(flush) => self.backpressure.flushes.add(flush),
            Message::Subscribe { who, depth } => self.backpressure.subscribers.add(who, depth),
            Message::Poke(from) => self.backpressure.poked_by(from),
            Message::Served(load) => self.backpressure.subscribers.served(station.load(), load),
            Message::Granted => self.lock = LockState::Granted,
            Message::Relieve => self.backpressure.relieve(station),
            Message::Inspect(inspector) => self.inspectors.push(inspector),
        }
    }

    fn enqueue(&mut self, station: &Station, routed: RoutedBatch) {
        let is_return = station.is_return_lane(&routed.lane);
        let arrival = Arrival { returns: self.returns, is_return };
        self.returns += u64::from(is_return);
        station.scatter(routed, |it| {
            self.lanes.open(it.lane, station.pace.get()).enqueue(it.batch, arrival);
        });
    }

    fn take_report(&mut self, station: &Station, report: Report) {
        let Report { ticket, lane: key, results, outcome } = report;
        self.balance += results.iter().map(Delivery::count).sum::<usize>() as i64;
        let mut batches = Vec::new();
        for result in results {
            match result {
                Delivery::Records(routed) => batches.push(routed),
                deltas => self.outgoing.push(deltas),
            }
        }
        self.lanes
            .update(&key, |lane| lane.report(ticket, batches.into_iter(), &mut self.outgoing));
        let done = match outcome {
            Outcome::Progress { flush, narrowing } => {
                if let Some(flush) = flush {
                    self.backpressure.flushes.add(flush);
                }
                if let Some(narrowing) = narrowing {
                    self.narrow(station, &key, ticket, narrowing);
                }
                None
            }
            Outcome::Done(totals) => Some(totals),
        };
        self.lanes.update(&key, |lane| {
            if let Some(totals) = done {
                if lane.finish(ticket) {
                    self.narrowed -= 1;
                    station.has_preempted_call.store(self.narrowed > 0, Relaxed);
                }
                lane.pace = lane.pace.after(totals.records as usize, totals.nanos);
                station.pace.set(lane.pace);
            }
            lane.release(&mut self.outgoing);
            if station.plan.splits > 0 && station.is_box() {
                lane.overtake(&mut self.outgoing);
            }
        });
        if let Some(totals) = done {
            self.running -= 1;
            self.balance -= totals.records as i64;
            self.finished += totals.records as usize;
            self.backpressure.flushes.forget(ticket);
            self.lock.job_ended();
            station.totals.add(totals);
        }
    }

    fn narrow(&mut self, station: &Station, key: &LaneKey, ticket: u64, narrowing: Narrowing) {
        station.has_preempted_call.store(true, Relaxed);
        station.load().add(narrowing.batches().map(|batch| batch.load).sum());
        let Narrowing { replicas, before, behind, copies, is_slow } = narrowing;
        if copies > 0 {
            self.balance += copies as i64;
            station.occupancy().add(copies);
            station.totals.subtract(Totals { records: copies as u64, ..Totals::default() });
        }
        self.lanes.update(key, |lane| {
            self.narrowed += usize::from(lane.narrow(ticket, replicas, before, behind));
            if is_slow {
                lane.pace = Pace::default();
                station.pace.set(lane.pace);
            }
        });
    }

    pub fn act(&mut self, station: &Station, outbox: &mut Outbox) {
        self.answer_inspectors(station);
        let has_progressed = self.deliver_results(station, outbox);
        // Calls that are resumed count as running again, so they come before new jobs.
        self.backpressure.acknowledge_flushes(station, &self.lanes, outbox);
        self.start_jobs(station, outbox);
        self.backpressure.publish(station, &self.lanes, outbox);
        if let Some(zip) = station.loop_head.filter(|_| has_progressed || self.narrowed > 0) {
            outbox.poke(zip, zip);
        }
    }

    /// Returns whether any of the station's work has finished.
    fn deliver_results(&mut self, station: &Station, outbox: &mut Outbox) -> bool {
        let run = outbox.run;
        run.count_records(take(&mut self.balance));
        if !self.outgoing.is_empty() {
            let mut outgoing = take(&mut self.outgoing);
            let held = hold_targets(run, Some(station), &mut outgoing);
            run.route(&mut outgoing, |delivery| match delivery.target() == station.index {
                true => self.accept(run, station, station.announce(delivery)),
                false => outbox.deliver(delivery),
            });
            held.release(outbox);
            self.outgoing = outgoing;
        }
        let finished = take(&mut self.finished);
        if finished > 0 {
            station.occupancy().finish(finished);
        }
        finished > 0
    }

    fn answer_inspectors(&mut self, station: &Station) {
        if self.inspectors.is_empty() || station.has_state() && !self.is_undisturbed(station) {
            return;
        }
        for inspector in self.inspectors.drain(..) {
            _ = inspector.send(Snapshot::of(station));
            self.finished += 1;
        }
    }

    /// Whether no job or pipeline is at the station. That lasts while it has unfinished work.
    fn is_undisturbed(&self, station: &Station) -> bool {
        self.running == 0 && !station.occupancy().is_held()
    }
}
