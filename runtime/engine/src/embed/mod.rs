//! A network inside a C program.

mod api;
mod record;

use std::collections::VecDeque;
use std::ffi::CString;
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use self::record::Record;
use crate::batch::Batch;
use crate::courier::Courier;
use crate::inlet::Inlet;
use crate::network::Network;
use crate::parcel::Parcel;
use crate::pool::Task;
use crate::run::{Host, Run, Settings};

/// A worker fetches from a stream of pushes no more often than this. Each fetch slows the host down
/// by more than a record takes.
const GATHERING: Duration = Duration::from_micros(40);

/// Results that have not been pulled.
#[derive(Default)]
struct Results {
    batches: VecDeque<(u32, Batch)>,
    /// How many records of the first batch have been.
    pulled: usize,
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
}

impl Ends {
    fn close(&self, run: &Run) {
        let Some(mut inlet) = self.inlet.lock().unwrap().take() else { return };
        let mut courier = Courier::new(run);
        inlet.send(&mut courier);
        courier.finish();
        run.close_input();
    }
}

impl Host for Ends {
    fn output(&self, run: &Run, parcel: Parcel) {
        let (mut results, count) = (self.results.lock().unwrap(), parcel.batch.len());
        let left = match results.batches.back_mut() {
            Some((_, last)) => last.absorb(parcel.batch),
            None => Some(parcel.batch),
        };
        results.batches.extend(left.map(|batch| (parcel.target, batch)));
        let is_awaited = results.waiting > 0;
        drop(results);
        if is_awaited {
            self.changed.notify_all();
        }
        run.count_records(-(count as i64));
    }

    fn failed(&self, run: &Run) {
        self.close(run);
    }

    fn ended(&self) {
        self.results.lock().unwrap().has_ended = true;
        self.changed.notify_all();
    }

    fn intake(&self, courier: &mut Courier) {
        let streamed = *self.streamed.lock().unwrap();
        while streamed.is_some_and(|at| at.elapsed() < GATHERING) && !courier.run.pool.has_tasks() {
            std::thread::yield_now();
        }
        if let Some(inlet) = &mut *self.inlet.lock().unwrap() {
            *self.streamed.lock().unwrap() = (inlet.len() > 1).then(Instant::now);
            inlet.send(courier);
        }
    }
}

/// `snet_t`
pub struct Embedded {
    run: Arc<Run>,
    ends: Arc<Ends>,
    error: OnceLock<CString>,
}

pub enum Pulled {
    Record(Box<Record>),
    NotYet,
    Drained,
}

impl Embedded {
    fn start(network: Network, settings: Settings) -> Option<Embedded> {
        let ends = Arc::new(Ends::default());
        let run = Run::start(network, settings, ends.clone(), None).ok()?;
        *ends.inlet.lock().unwrap() = Some(Inlet::new(&run));
        let mut courier = Courier::new(&run);
        ends.intake(&mut courier);
        courier.finish();
        Some(Embedded { run, ends, error: OnceLock::new() })
    }

    fn push(&self, record: &mut Record) -> bool {
        let (run, mut guard) = (&*self.run, self.ends.inlet.lock().unwrap());
        let Some(inlet) = guard.as_mut() else { return false };
        let was_empty = inlet.is_empty();
        if let Err(message) = record.enter(inlet, run) {
            drop(guard);
            run.fail(|| message);
            return false;
        }
        let is_full = inlet.is_full();
        if is_full || was_empty {
            let mut courier = Courier::new(run);
            if is_full {
                inlet.send(&mut courier)
            } else {
                courier.spawn(Task::Intake, 0)
            }
            drop(guard);
            courier.finish();
            run.wait_for_room();
        }
        true
    }

    fn pull(&self, waits: bool) -> Pulled {
        let mut results = self.ends.results.lock().unwrap();
        while results.batches.is_empty() {
            if results.has_ended || !waits {
                return if results.has_ended { Pulled::Drained } else { Pulled::NotYet };
            }
            results.waiting += 1;
            results = self.ends.changed.wait(results).unwrap();
            results.waiting -= 1;
        }
        let Results { batches, pulled, .. } = &mut *results;
        let (outlet, batch) = &batches[0];
        let record =
            Record::take(&self.run.stations[*outlet as usize].layout, batch.record(*pulled));
        *pulled += 1;
        if *pulled == batch.len() {
            *pulled = 0;
            batches.pop_front();
        }
        Pulled::Record(record)
    }

    fn error(&self) -> Option<&CString> {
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
