//! What a run needs from its surroundings.

use snet_abi::{Home, ObserverPlan, Plan, StationPlan};
use snet_ffi::WorkerShared;
use snet_host::RecordFault;
use snet_record::{Batch, Record};

use crate::{Delivery, Outbox, Run};

/// Work of the host that the workers share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostTask {
    /// Making records of the input, and submitting them.
    Intake,
    /// Making text of results.
    Output,
}

/// A program's streams, or the C program that embeds the run.
pub trait Host: Send + Sync {
    /// Takes records that leave the network, without blocking. They count as in flight until the host
    /// calls [`Run::count_records`] or [`Run::output_written`].
    fn output(&self, outbox: &mut Outbox, station: u32, batch: Batch);

    /// Reports the records that pass an observer. It may block.
    fn observe(
        &self,
        run: &Run,
        observer: &ObserverPlan,
        records: &mut dyn Iterator<Item = Record>,
    );

    /// One record has met a fault, and is dropped. The host either notes that, or calls [`Run::fail`].
    fn record_failed(&self, run: &Run, fault: &dyn Fn() -> RecordFault);

    /// Whether the run goes on after a record's fault.
    fn keeps_going(&self) -> bool;

    /// [`Run::fail`] has been called for the first time. The host must close the input.
    fn failed(&self, run: &Run);

    /// The input is closed, and no record is in flight.
    fn ended(&self);

    /// Does, on a worker, what the host has [requested](Outbox::request).
    fn perform(&self, _task: HostTask, _outbox: &mut Outbox) {}

    /// Wraps the body of each worker thread, and must call `work` once.
    fn around_worker(&self, _run: &Run, _worker: &WorkerShared, work: &mut dyn FnMut()) {
        work();
    }
}

/// The other processes of a distributed run. Each has every station, and each record has a home rank.
pub trait Ranks: Send + Sync {
    fn own_rank(&self) -> u32;

    /// Whether a station with this home may get records that belong on another rank.
    fn may_be_remote(&self, home: Home) -> bool {
        home != Home::Rank(self.own_rank())
    }

    /// Sends off what belongs on other ranks, and passes the rest to `deliver`, in order.
    fn route(&self, run: &Run, deliveries: &mut Vec<Delivery>, deliver: &mut dyn FnMut(Delivery));

    /// The rank on which a record belongs, going by the split value that starts at this key word.
    /// The result may be outside the job's ranks.
    fn placing(&self, plan: &Plan, station: &StationPlan, word: u32, record: Record) -> i64;

    /// Has all other ranks [halt](Run::halt), before they get any later record.
    fn halt(&self);

    /// Called when this rank may have run out of work. Only all ranks together can tell whether the
    /// job has ended or stalled.
    fn idled(&self);
}
