//! A network inside a C program.

mod api;
mod columns;
mod faults;
mod record;
mod replace;
mod results;
mod start;

use std::ffi::{CStr, CString};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use snet_abi::{ObserverPlan, Plan};
use snet_executor::{HELPER_STACK_BYTES, thread_builder};
use snet_ffi::{Network, ParameterWords};
use snet_host::{Misfits, Observers, RecordFault};
use snet_record::Batch;
use snet_scheduler::{Host, HostTask, Outbox, Run, Settings};

use self::faults::Faults;
use self::record::Refusal;
use self::results::{Pulled, Results};
use crate::inlet::Inlet;
use crate::observers;

/// A worker fetches from a stream of pushes no more often than this. Each fetch slows the host down
/// by more than a record takes.
const GATHERING: Duration = Duration::from_micros(40);

#[derive(Default)]
struct Ends {
    /// `None` once it is closed. Pushes collect here until a worker is free to fetch them.
    inlet: CachePadded<Mutex<Option<Inlet>>>,
    /// Changed under the inlet's lock. While it is set, no record may enter.
    is_flushing: AtomicBool,
    flushed: Condvar,
    /// When a worker last fetched several records, if its last fetch was of several.
    streamed: CachePadded<Mutex<Option<Instant>>>,
    results: CachePadded<Results>,
    observers: Observers,
    faults: Faults,
    misfits: Misfits,
}

impl Ends {
    /// Waits for the end of another thread's flush.
    #[inline]
    fn lock_inlet(&self) -> MutexGuard<'_, Option<Inlet>> {
        self.flushed
            .wait_while(self.inlet.lock().unwrap(), |_| self.is_flushing.load(Relaxed))
            .unwrap()
    }

    fn start_initialisers(&self, run: &Run) {
        let mut outbox = Outbox::new(run);
        self.perform(HostTask::Intake, &mut outbox);
        outbox.finish();
    }

    /// Ends the input at once, and releases no state.
    fn close(&self, run: &Run) {
        let Some(inlet) = self.inlet.lock().unwrap().take() else { return };
        send_last(inlet, run);
        run.close_input();
    }
}

fn send_last(mut inlet: Inlet, run: &Run) {
    let mut outbox = Outbox::new(run);
    inlet.send(&mut outbox);
    outbox.finish();
}

impl Host for Ends {
    fn output(&self, outbox: &mut Outbox, station: u32, batch: Batch) {
        self.results.add(outbox.run(), station, batch);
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
    /// The [forks](snet_data::forks) at its start.
    forks: u32,
    /// The thread that releases states once the input is closed.
    releaser: OnceLock<JoinHandle<()>>,
    /// It comes last, so that it is dropped after every record of the run.
    _parameters: ParameterWords,
}

/// What a run says of itself in a forked process.
const INHERITED: &CStr =
    c"the run belongs to the parent process, since a fork copies none of its threads";

impl Embedded {
    fn start(network: Network, settings: Settings) -> Result<Embedded, String> {
        let (ends, _parameters) = (Arc::new(Ends::default()), network.parameters().clone());
        let run = Run::start(network, settings, ends.clone(), None)?;
        *ends.inlet.lock().unwrap() = Some(Inlet::first(&run));
        if !run.has_folds() {
            ends.start_initialisers(&run);
        }
        snet_data::count_forks();
        Ok(Embedded {
            run,
            ends,
            error: OnceLock::new(),
            forks: snet_data::forks(),
            releaser: OnceLock::new(),
            _parameters,
        })
    }

    /// A fold must know at a fault whether the run goes on. So with folds, nothing runs until that is decided.
    #[inline]
    fn decide(&self) {
        if self.ends.faults.decide(&self.run) && self.run.has_folds() {
            self.ends.start_initialisers(&self.run);
        }
    }

    fn misfits(&self) -> (&Plan, &Misfits) {
        (self.run.plan(), &self.ends.misfits)
    }

    /// Whether this process is a fork of the one that has started the run. Its locks may then be held for ever.
    #[inline]
    fn is_inherited(&self) -> bool {
        self.forks != snet_data::forks()
    }

    /// Lets `add` put records into the inlet. Returns whether they have been sent on or announced, so that the
    /// network may be full, or `None` if the input is closed.
    #[inline]
    fn enter(&self, add: impl FnOnce(&mut Inlet) -> Result<(), Refusal>) -> Option<bool> {
        (!self.is_inherited()).then(|| self.decide())?;
        let (run, mut guard) = (&*self.run, self.ends.lock_inlet());
        let inlet = guard.as_mut()?;
        let was_empty = inlet.is_empty();
        let refusal = add(inlet).err().map(|refusal| (refusal, inlet.offered()));
        let is_news = inlet.is_full() || was_empty && !inlet.is_empty();
        let mut outbox = is_news.then(|| Outbox::new(run));
        match &mut outbox {
            Some(outbox) if inlet.is_full() => inlet.send(outbox),
            Some(outbox) => outbox.request(HostTask::Intake),
            None => {}
        }
        drop(guard);
        outbox.iter_mut().for_each(Outbox::finish);
        let goes_on = refusal
            .is_none_or(|(it, push)| self.ends.faults.add(run, &|| it.fault(run.plan(), push)));
        goes_on.then_some(is_news)
    }

    fn close(&self) {
        if !self.run.has_folds() {
            return self.ends.close(&self.run);
        }
        self.decide();
        let Some(inlet) = self.ends.lock_inlet().take() else { return };
        send_last(inlet, &self.run);
        let run = self.run.clone();
        let release = move || {
            run.release_folds();
            run.close_input();
        };
        match thread_builder("snet-release", HELPER_STACK_BYTES).spawn(release) {
            Ok(thread) => _ = self.releaser.set(thread),
            Err(error) => {
                self.run.fail(|| format!("cannot start a thread: {error}"));
                self.run.close_input();
            }
        }
    }

    /// Returns whether the input is still open.
    fn flush(&self) -> bool {
        self.decide();
        let (mut guard, mut outbox) = (self.ends.lock_inlet(), Outbox::new(&self.run));
        let Some(inlet) = guard.as_mut() else { return false };
        inlet.send(&mut outbox);
        self.ends.is_flushing.store(true, Relaxed);
        drop(guard);
        outbox.finish();
        self.run.release_folds();
        let guard = self.ends.inlet.lock().unwrap();
        self.ends.is_flushing.store(false, Relaxed);
        self.ends.flushed.notify_all();
        guard.is_some() && self.run.has_complete_states()
    }

    #[inline]
    fn pull<T>(&self, patience: Duration, take: impl FnOnce(&mut Batch) -> T) -> Pulled<T> {
        if self.is_inherited() {
            return Pulled::Drained;
        }
        self.decide();
        self.ends.results.pull(&self.run, patience, take)
    }

    fn error(&self) -> Option<&CStr> {
        if self.is_inherited() {
            return Some(INHERITED);
        }
        self.decide();
        if let Some(report) = self.ends.results.has_ended().then(|| self.run.leaks()).flatten() {
            self.run.fail(|| report);
        }
        let message = self.run.fault()?;
        Some(
            self.error
                .get_or_init(|| CString::new(message.replace('\0', "\\0")).unwrap_or_default()),
        )
    }

    fn cancel(&self) {
        self.run.cancel();
        self.ends.close(&self.run);
    }
}

impl Drop for Embedded {
    fn drop(&mut self) {
        self.cancel();
        let discard = |batch: &mut Batch| drop(batch.drain(usize::MAX));
        while !matches!(self.pull(Duration::MAX, discard), Pulled::Drained) {}
        self.releaser.take().map(JoinHandle::join);
        self.run.stop();
    }
}
