//! The scheduler's [`Host`] for an embedded run.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use snet_abi::ObserverPlan;
use snet_host::{Misfits, Observers, RecordFault};
use snet_record::{Batch, Record};
use snet_scheduler::{Host, HostTask, Outbox, Run};

use super::faults::Faults;
use super::results::Results;
use crate::inlet::Inlet;
use crate::observers;

/// While pushes come in a stream, a worker empties the inlet no more often than this. Each such
/// fetch slows the host down by more than one push takes.
const FETCH_INTERVAL: Duration = Duration::from_micros(40);

/// The state that the C program shares with the workers.
#[derive(Default)]
pub struct EmbeddingHost {
    /// `None` once it is closed. Pushes collect here until a worker is free to fetch them.
    pub inlet: CachePadded<Mutex<Option<Inlet>>>,
    /// Changed under the inlet's lock. While it is set, no record may enter.
    pub is_flushing: AtomicBool,
    pub flushed: Condvar,
    /// The time of the last fetch from the inlet, if that fetch took several records.
    streamed: CachePadded<Mutex<Option<Instant>>>,
    pub results: CachePadded<Results>,
    observers: Observers,
    pub faults: Faults,
    pub misfits: Misfits,
}

impl EmbeddingHost {
    /// Locks the inlet, once no other thread is flushing.
    #[inline]
    pub fn lock_inlet(&self) -> MutexGuard<'_, Option<Inlet>> {
        self.flushed
            .wait_while(self.inlet.lock().unwrap(), |_| self.is_flushing.load(Relaxed))
            .unwrap()
    }

    pub fn start_initialisers(&self, run: &Run) {
        let mut outbox = Outbox::new(run);
        self.perform(HostTask::Intake, &mut outbox);
        outbox.finish();
    }

    /// Ends the input at once, and releases no state.
    pub fn close(&self, run: &Run) {
        let Some(inlet) = self.inlet.lock().unwrap().take() else { return };
        send_last(inlet, run);
        run.close_input();
    }
}

pub fn send_last(mut inlet: Inlet, run: &Run) {
    let mut outbox = Outbox::new(run);
    inlet.send(&mut outbox);
    outbox.finish();
}

impl Host for EmbeddingHost {
    fn output(&self, outbox: &mut Outbox, station: u32, batch: Batch) {
        self.results.add(outbox.run(), station, batch);
    }

    fn observe(
        &self,
        run: &Run,
        observer: &ObserverPlan,
        records: &mut dyn Iterator<Item = Record>,
    ) {
        observers::report(&self.observers, (run, observer), records, |_| {});
    }

    fn record_failed(&self, run: &Run, fault: &dyn Fn() -> RecordFault) {
        self.faults.add(run, &|| self.misfits.explain(run.plan(), fault()));
    }

    fn keeps_going(&self) -> bool {
        self.faults.goes_on()
    }

    fn failed(&self, run: &Run) {
        self.close(run);
    }

    fn ended(&self) {
        self.results.end();
    }

    fn perform(&self, _: HostTask, outbox: &mut Outbox) {
        let streamed = *self.streamed.lock().unwrap();
        while streamed.is_some_and(|at| at.elapsed() < FETCH_INTERVAL) && !outbox.run().has_tasks()
        {
            std::thread::yield_now();
        }
        if let Some(inlet) = &mut *self.inlet.lock().unwrap() {
            *self.streamed.lock().unwrap() = (inlet.len() > 1).then(Instant::now);
            inlet.send(outbox);
        }
    }
}
