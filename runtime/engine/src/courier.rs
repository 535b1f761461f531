//! Carries messages to stations, and serves the stations that it finds idle.

use crate::parcel::Parcel;
use crate::pool::Task;
use crate::run::Run;
use crate::station::{Dispatcher, Message, Station};
use crate::sync::mailbox::Claim;

/// Subscribes in the name of the network's input.
pub const INPUT: u32 = u32::MAX;

/// Less work than this is done before a sleeping worker could get to it.
const WORTH_WAKING_NANOS: u64 = 5_000;

/// Every use ends in [`Courier::finish`] or [`Courier::finish_and_continue`].
pub struct Courier<'r> {
    pub run: &'r Run,
    /// The seat whose queue takes new tasks, if the thread is a worker.
    pub seat: Option<usize>,
    claims: Vec<(&'r Station, Claim<'r, Message, Dispatcher>)>,
    /// The newest task and its estimated time. It is the furthest downstream.
    newest: Option<(Task, u64)>,
    queued_nanos: Option<u64>,
}

impl<'r> Courier<'r> {
    pub fn new(run: &'r Run) -> Courier<'r> {
        Courier { run, seat: None, claims: Vec::new(), newest: None, queued_nanos: None }
    }

    pub fn post(&mut self, station: u32, message: Message) {
        let station = &self.run.stations[station as usize];
        if let Some((mut claim, message)) = station.mailbox.post(message) {
            claim.state().accept(&self.run.stations, station, message);
            self.claims.push((station, claim));
        }
    }

    pub fn deliver(&mut self, parcel: Parcel) {
        let target = &self.run.stations[parcel.target as usize];
        if target.is_outlet() {
            return self.run.host.output(self.run, parcel);
        }
        target.gauge.add(parcel.batch.load);
        self.post(parcel.target, Message::Records(parcel.lane, parcel.batch));
    }

    /// Tells a subscriber that something has changed at a station.
    pub fn poke(&mut self, who: u32, from: u32) {
        if who == INPUT { self.run.room.notify() } else { self.post(who, Message::Poke(from)) }
    }

    pub fn spawn(&mut self, task: Task, nanos: u64) {
        let older = self.newest.replace((task, nanos));
        self.queue(older);
    }

    fn queue(&mut self, task: Option<(Task, u64)>) {
        if let Some((task, nanos)) = task {
            self.run.pool.queue(self.seat, task);
            self.queued_nanos = Some(self.queued_nanos.unwrap_or(0).saturating_add(nanos));
        }
    }

    fn serve(&mut self) {
        while let Some((station, mut claim)) = self.claims.pop() {
            claim.drain(|state, message| state.accept(&self.run.stations, station, message));
            claim.state().act(station, self);
            self.claims.extend(claim.release().map(|claim| (station, claim)));
        }
    }

    /// Serves the claimed stations, and leaves all new tasks to other threads.
    pub fn finish(&mut self) {
        self.serve();
        let newest = self.newest.take();
        self.queue(newest);
        if self.queued_nanos.take().is_some() {
            self.run.pool.call_up(self.run);
        }
    }

    /// Serves the claimed stations, and returns a task for this worker to go on with.
    pub fn finish_and_continue(&mut self) -> Option<Task> {
        self.serve();
        let newest = self.newest.take();
        let ahead = newest.as_ref().map_or(0, |(_, nanos)| *nanos);
        if self
            .queued_nanos
            .take()
            .is_some_and(|nanos| nanos.min(ahead.max(nanos / 2)) >= WORTH_WAKING_NANOS)
        {
            self.run.pool.call_up(self.run);
        }
        newest.map(|(task, _)| task)
    }
}
