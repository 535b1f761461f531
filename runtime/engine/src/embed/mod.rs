//! A network inside a C program.

mod api;
mod faults;
mod record;
mod start;

use std::collections::VecDeque;
use std::ffi::CString;
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use snet_abi::ObserverPlan;
use snet_ffi::{Network, ParameterWords};
use snet_host::{Misfits, Observers, RecordFault};
use snet_record::Batch;
use snet_scheduler::{Host, Outbox, Run, Settings};

use self::faults::Faults;
use self::record::Record;
use crate::inlet::Inlet;
use crate::observers;

/// A worker fetches from a stream of pushes no more often than this. Each fetch slows the host down
/// by more than a record takes.
const GATHERING: Duration = Duration::from_micros(40);

/// Results that have not been pulled.
#[derive(Default)]
struct Results {
    batches: VecDeque<Batch>,
    /// The threads that wait for one.
    waiting: usize,
    has_ended: bool,
}

#[derive(Default)]
struct Ends {
    /// `None` once it is closed. Pushes collect here until a worker is free to fetch them.
    inlet: CachePadded<Mutex<Option<Inlet>>>,
    /// When a worker last fetched several records, if its last fetch was of several.
    streamed: CachePadded<Mutex<Option<Instant>>>,
    results: CachePadded<Mutex<Results>>,
    changed: Condvar,
    observers: Observers,
    faults: Faults,
    misfits: Misfits,
}

impl Ends {
    fn close(&self, run: &Run) {
        let Some(mut inlet) = self.inlet.lock().unwrap().take() else { return };
        let mut outbox = Outbox::new(run);
        inlet.send(&mut outbox);
        outbox.finish();
        run.close_input();
    }
}

impl Host for Ends {
    fn output(&self, run: &Run, _: u32, batch: Batch) {
        let (mut results, count) = (self.results.lock().unwrap(), batch.len());
        let left = match results.batches.back_mut() {
            Some(last) => last.absorb(batch),
            None => Some(batch),
        };
        results.batches.extend(left);
        let is_awaited = results.waiting > 0;
        drop(results);
        if is_awaited {
            self.changed.notify_all();
        }
        run.count_records(-(count as i64));
    }

    fn observe(
        &self,
        run: &Run,
        observer: &ObserverPlan,
        records: &mut dyn Iterator<Item = snet_record::Record>,
    ) {
        observers::report(&self.observers, (run, observer), records, |_| {});
    }

    fn record_failed(&self, run: &Run, fault: &dyn Fn() -> RecordFault) {
        self.faults.add(run, &|| self.misfits.explain(run.plan(), fault()));
    }

    fn failed(&self, run: &Run) {
        self.close(run);
    }

    fn ended(&self) {
        self.results.lock().unwrap().has_ended = true;
        self.changed.notify_all();
    }

    fn intake(&self, outbox: &mut Outbox) {
        let streamed = *self.streamed.lock().unwrap();
        while streamed.is_some_and(|at| at.elapsed() < GATHERING) && !outbox.run().has_tasks() {
            std::thread::yield_now();
        }
        if let Some(inlet) = &mut *self.inlet.lock().unwrap() {
            *self.streamed.lock().unwrap() = (inlet.len() > 1).then(Instant::now);
            inlet.send(outbox);
        }
    }
}

/// `snet_t`
pub struct Embedded {
    run: Arc<Run>,
    ends: Arc<Ends>,
    error: OnceLock<CString>,
    /// It comes last, so that it is dropped after every record of the run.
    _parameters: ParameterWords,
}

pub enum Pulled {
    Record(Box<Record>),
    NotYet,
    Drained,
}

impl Embedded {
    fn start(network: Network, settings: Settings) -> Result<Embedded, String> {
        let (ends, _parameters) = (Arc::new(Ends::default()), network.parameters().clone());
        let run = Run::start(network, settings, ends.clone(), None)?;
        *ends.inlet.lock().unwrap() = Some(Inlet::new(&run));
        let mut outbox = Outbox::new(&run);
        ends.intake(&mut outbox);
        outbox.finish();
        Ok(Embedded { run, ends, error: OnceLock::new(), _parameters })
    }

    fn push(&self, record: &mut Record) -> bool {
        self.ends.faults.decide(&self.run);
        let (run, mut guard) = (&*self.run, self.ends.inlet.lock().unwrap());
        let Some(inlet) = guard.as_mut() else { return false };
        let was_empty = inlet.is_empty();
        if let Err(refusal) = record.enter(inlet, (run.plan(), &self.ends.misfits)) {
            let push = inlet.offered();
            drop(guard);
            return self.ends.faults.add(run, &|| refusal.fault(run.plan(), push));
        }
        let is_full = inlet.is_full();
        if is_full || was_empty {
            let mut outbox = Outbox::new(run);
            if is_full {
                inlet.send(&mut outbox)
            } else {
                outbox.request_intake()
            }
            drop(guard);
            outbox.finish();
            run.wait_for_room();
        }
        true
    }

    fn pull(&self, waits: bool) -> Pulled {
        self.ends.faults.decide(&self.run);
        let mut results = self.ends.results.lock().unwrap();
        while results.batches.is_empty() {
            if results.has_ended || !waits {
                return if results.has_ended { Pulled::Drained } else { Pulled::NotYet };
            }
            results.waiting += 1;
            results = self.ends.changed.wait(results).unwrap();
            results.waiting -= 1;
        }
        let record = Record::take(results.batches[0].drain(1).next().expect("no batch is empty"));
        results.batches.pop_front_if(|batch| batch.is_empty());
        Pulled::Record(record)
    }

    fn error(&self) -> Option<&CString> {
        self.ends.faults.decide(&self.run);
        let has_ended = self.ends.results.lock().unwrap().has_ended;
        if let Some(report) = has_ended.then(|| self.run.leaks()).flatten() {
            self.run.fail(|| report);
        }
        let message = self.run.fault()?;
        Some(
            self.error
                .get_or_init(|| CString::new(message.replace('\0', "\\0")).unwrap_or_default()),
        )
    }
}

impl Drop for Embedded {
    fn drop(&mut self) {
        self.run.cancel();
        self.ends.close(&self.run);
        while !matches!(self.pull(true), Pulled::Drained) {}
        self.run.stop();
    }
}
