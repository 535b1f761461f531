//! A network inside a C program.

mod api;
mod columns;
mod faults;
mod host;
mod record;
mod replace;
mod results;
mod start;

use std::ffi::{CStr, CString};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use snet_abi::Plan;
use snet_executor::{cannot_start_thread, thread_builder};
use snet_ffi::{Network, ParameterWords};
use snet_host::Misfits;
use snet_record::Batch;
use snet_scheduler::{HostTask, Outbox, Run, Settings};

use self::host::{EmbeddingHost, send_last};
use self::record::Refusal;
use self::results::Pulled;
use crate::inlet::Inlet;

/// `snet_t`
pub struct Embedded {
    run: Arc<Run>,
    host: Arc<EmbeddingHost>,
    error: OnceLock<CString>,
    /// The [forks](snet_data::forks) at its start.
    forks: u32,
    /// The thread that releases states once the input is closed.
    releaser: OnceLock<JoinHandle<()>>,
    /// It comes last, so that it is dropped after every record of the run.
    _parameters: ParameterWords,
}

/// The error of every run in a forked process.
const INHERITED: &CStr =
    c"the run belongs to the parent process, since a fork copies none of its threads";

impl Embedded {
    fn start(network: Network, settings: Settings) -> Result<Embedded, String> {
        let (host, _parameters) =
            (Arc::new(EmbeddingHost::default()), network.parameters().clone());
        let run = Run::start(network, settings, host.clone(), None)?;
        *host.inlet.lock().unwrap() = Some(Inlet::first(&run));
        if !run.has_folds() {
            host.start_initialisers(&run);
        }
        snet_data::count_forks();
        Ok(Embedded {
            run,
            host,
            error: OnceLock::new(),
            forks: snet_data::forks(),
            releaser: OnceLock::new(),
            _parameters,
        })
    }

    /// Called before each use of the run. At a fault, a fold must know whether the run goes on. So
    /// a network with folds starts its initialisers only here, once that is decided.
    #[inline]
    fn fix_fault_policy(&self) {
        if self.host.faults.fix_fault_policy(&self.run) && self.run.has_folds() {
            self.host.start_initialisers(&self.run);
        }
    }

    fn misfits(&self) -> (&Plan, &Misfits) {
        (self.run.plan(), &self.host.misfits)
    }

    /// Whether this process is a fork of the one that has started the run. Its locks may then be held for ever.
    #[inline]
    fn is_inherited(&self) -> bool {
        self.forks != snet_data::forks()
    }

    /// Lets `add` put records into the inlet. Returns `None` if the input is closed. Otherwise
    /// returns whether it has sent them on or asked a worker to, in which case the caller should
    /// check for back-pressure.
    #[inline]
    fn enter(&self, add: impl FnOnce(&mut Inlet) -> Result<(), Refusal>) -> Option<bool> {
        if self.is_inherited() {
            return None;
        }
        self.fix_fault_policy();
        let (run, mut guard) = (&*self.run, self.host.lock_inlet());
        let inlet = guard.as_mut()?;
        let was_empty = inlet.is_empty();
        let refusal = add(inlet).err().map(|refusal| (refusal, inlet.offered()));
        let has_submitted = inlet.is_full() || was_empty && !inlet.is_empty();
        let mut outbox = has_submitted.then(|| Outbox::new(run));
        match &mut outbox {
            Some(outbox) if inlet.is_full() => inlet.send(outbox),
            Some(outbox) => outbox.request(HostTask::Intake),
            None => {}
        }
        drop(guard);
        if let Some(outbox) = &mut outbox {
            outbox.finish();
        }
        let goes_on = refusal
            .is_none_or(|(it, push)| self.host.faults.add(run, &|| it.fault(run.plan(), push)));
        goes_on.then_some(has_submitted)
    }

    fn close(&self) {
        if !self.run.has_folds() {
            return self.host.close(&self.run);
        }
        self.fix_fault_policy();
        let Some(inlet) = self.host.lock_inlet().take() else { return };
        send_last(inlet, &self.run);
        let run = self.run.clone();
        let release = move || {
            run.release_folds();
            run.close_input();
        };
        match thread_builder("snet-release").spawn(release) {
            Ok(thread) => _ = self.releaser.set(thread),
            Err(error) => {
                self.run.fail(|| cannot_start_thread(error));
                self.run.close_input();
            }
        }
    }

    /// Sends the pushed records on, and releases the states of all folds. Returns whether the input
    /// is still open and the states were complete.
    fn flush(&self) -> bool {
        self.fix_fault_policy();
        let (mut guard, mut outbox) = (self.host.lock_inlet(), Outbox::new(&self.run));
        let Some(inlet) = guard.as_mut() else { return false };
        inlet.send(&mut outbox);
        self.host.is_flushing.store(true, Relaxed);
        drop(guard);
        outbox.finish();
        self.run.release_folds();
        let guard = self.host.inlet.lock().unwrap();
        self.host.is_flushing.store(false, Relaxed);
        self.host.flushed.notify_all();
        guard.is_some() && self.run.has_complete_states()
    }

    #[inline]
    fn pull<T>(&self, timeout: Duration, take: impl FnOnce(&mut Batch) -> T) -> Pulled<T> {
        if self.is_inherited() {
            return Pulled::Drained;
        }
        self.fix_fault_policy();
        self.host.results.pull(&self.run, timeout, take)
    }

    fn error(&self) -> Option<&CStr> {
        if self.is_inherited() {
            return Some(INHERITED);
        }
        self.fix_fault_policy();
        if self.host.results.has_ended()
            && let Some(report) = self.run.leaks()
        {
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
        self.host.close(&self.run);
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
