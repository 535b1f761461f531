//! One run of a network.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Arc, Condvar, Mutex, OnceLock, Weak, mpsc};
use std::thread::{self, JoinHandle};

use crossbeam_utils::CachePadded;
use snet_host::{Concurrency, Observers};

use crate::batch::Batch;
use crate::cluster::Cluster;
use crate::courier::{Courier, INPUT};
use crate::job::Desk;
use crate::monitor::Monitor;
use crate::network::Network;
use crate::parcel::{LaneKey, Parcel};
use crate::pool::Pool;
use crate::snapshot::Snapshot;
use crate::station::{self, Message, Station};
use crate::sync::allow_heavy_fences;
use crate::trace::Trace;

pub const MAX_WORKERS: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub workers: usize,
    /// Those that the process may use.
    pub cores: usize,
    pub concurrency: Concurrency,
    pub stack_bytes: usize,
    pub traces: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        let cores = thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_WORKERS));
        Settings {
            workers: cores,
            cores,
            concurrency: Concurrency::default(),
            stack_bytes: 64 << 20,
            traces: false,
        }
    }
}

impl Settings {
    /// The load above which a station is full.
    pub fn bound(&self) -> usize {
        (128 << 10) * self.workers.min(self.cores).max(4)
    }

    /// Sets a batch's load. However large its fields, a station has room for two records a worker.
    pub fn weigh(&self, batch: &mut Batch, field_bytes: usize) {
        batch.field_bytes = field_bytes;
        let most = self.bound() / (2 * self.workers);
        batch.load = (batch.bytes() + 16 * batch.len()).min(most * batch.len());
    }
}

/// What surrounds a run: a program's streams, or the C program that embeds it.
pub trait Host: Send + Sync {
    /// Takes records that leave the network, without blocking. They count as in flight until the host
    /// tells [`Run::count_records`] otherwise.
    fn output(&self, run: &Run, parcel: Parcel);

    /// The first fault has happened. The host must close the input.
    fn failed(&self, run: &Run);

    /// The input is closed, and no record is in flight.
    fn ended(&self);

    /// Something is amiss that does not stop the run.
    fn notice(&self, _message: &str) {}

    /// See [`Task::Intake`](crate::pool::Task::Intake).
    fn intake(&self, _courier: &mut Courier) {}

    /// Calls `work`, which is the life of a worker thread.
    fn around_worker(&self, _run: &Run, _desk: &Desk, work: &mut dyn FnMut()) {
        work();
    }
}

/// Counts events, for threads that wait for the next.
#[derive(Default)]
pub struct Signal {
    count: Mutex<u64>,
    changed: Condvar,
}

impl Signal {
    pub fn count(&self) -> u64 {
        *self.count.lock().unwrap()
    }

    pub fn notify(&self) {
        *self.count.lock().unwrap() += 1;
        self.changed.notify_all();
    }

    pub fn wait_beyond(&self, seen: u64) {
        drop(self.changed.wait_while(self.count.lock().unwrap(), |count| *count == seen));
    }
}

pub struct Run {
    pub network: Network,
    pub settings: Settings,
    pub stations: Vec<Station>,
    pub pool: Pool,
    pub monitor: Monitor,
    pub host: Arc<dyn Host>,
    pub cluster: Option<Cluster>,
    pub trace: Option<Trace>,
    pub observers: Observers,
    /// Tells the input that the entry may have room.
    pub room: Signal,
    /// Twice the records in flight, and one while the input is open. Records that a keeper holds are
    /// not in flight.
    live: CachePadded<AtomicI64>,
    fault: OnceLock<String>,
    cancelled: AtomicBool,
    monitor_thread: Mutex<Option<JoinHandle<()>>>,
    this: Weak<Run>,
}

impl Run {
    pub fn start(
        network: Network,
        settings: Settings,
        host: Arc<dyn Host>,
        cluster: Option<Cluster>,
    ) -> Result<Arc<Run>, String> {
        allow_heavy_fences()
            .map_err(|error| format!("the kernel refuses `membarrier`: {error}"))?;
        let run = Arc::new_cyclic(|this| Run {
            stations: station::build(&network, &settings, cluster.as_ref()),
            pool: Pool::new(settings.workers, settings.cores),
            monitor: Monitor::default(),
            trace: settings.traces.then(Trace::default),
            network,
            settings,
            host,
            cluster,
            observers: Observers::default(),
            room: Signal::default(),
            live: CachePadded::new(AtomicI64::new(1)),
            fault: OnceLock::new(),
            cancelled: AtomicBool::new(false),
            monitor_thread: Mutex::new(None),
            this: this.clone(),
        });
        // One worker is enough to finish the run, should the system refuse more.
        let started = run.pool.spare(&run).and_then(|first| {
            run.pool.return_spare(first);
            let (builder, run) = (thread::Builder::new().name("snet-monitor".into()), run.clone());
            builder.spawn(move || run.monitor.watch(&run))
        });
        match started {
            Ok(monitor) => *run.monitor_thread.lock().unwrap() = Some(monitor),
            Err(error) => {
                run.stop();
                return Err(format!("cannot start a thread: {error}"));
            }
        }
        Ok(run)
    }

    /// Ends the threads of a run that has ended.
    pub fn stop(&self) {
        self.monitor.stop();
        self.monitor_thread.lock().unwrap().take().map(JoinHandle::join);
        self.pool.stop();
    }

    /// This process's place in its MPI job, or 0.
    pub fn rank(&self) -> u32 {
        self.cluster.as_ref().map_or(0, |cluster| cluster.rank)
    }

    pub fn share(&self) -> Arc<Run> {
        self.this.upgrade().expect("the caller has a reference")
    }

    fn count(&self, change: i64) {
        if self.live.fetch_add(change, AcqRel) + change == 0 {
            // A rank's run goes on until its link finds that all have ended.
            self.cluster.as_ref().map_or_else(|| self.host.ended(), Cluster::rouse);
        }
    }

    /// Notes more or fewer records in flight. New ones are counted before they are delivered.
    pub fn count_records(&self, change: i64) {
        self.count(2 * change);
    }

    /// Must be called once.
    pub fn close_input(&self) {
        self.count(-1);
    }

    /// Keeps the message of the first fault.
    pub fn fail(&self, message: impl FnOnce() -> String) {
        if self.fault.get().is_none() && self.fault.set(message()).is_ok() {
            self.host.failed(self);
            self.room.notify();
        }
    }

    pub fn fault(&self) -> Option<&str> {
        self.fault.get().map(String::as_str)
    }

    /// From now on, jobs drop their records.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Splits parcels by the shards of their targets.
    pub fn spread(&self, parcels: Vec<Parcel>) -> Vec<Parcel> {
        let mut spread = Vec::new();
        for parcel in parcels {
            let target = &self.stations[parcel.target as usize];
            if target.shards == 1 {
                spread.push(parcel);
                continue;
            }
            for (shard, batch) in parcel.batch.partition(|record| target.shard_of(record)) {
                let lane = LaneKey { stages: parcel.lane.stages.clone(), shard };
                spread.push(Parcel::new(parcel.target, parcel.order, lane, batch));
            }
        }
        spread
    }

    /// Holds the input back while the entry is full.
    pub fn wait_for_room(&self) {
        loop {
            let seen = self.room.count();
            if !self.stations[0].gauge.is_full() || self.fault().is_some() {
                return;
            }
            let mut courier = Courier::new(self);
            courier.post(0, Message::Subscribe { who: INPUT, rank: 0 });
            courier.finish();
            self.room.wait_beyond(seen);
        }
    }

    /// The host is done with records whose load it had added to an outlet's gauge.
    pub fn outlet_drained(&self, outlet: u32, records: usize, load: usize) {
        let mut courier = Courier::new(self);
        self.stations[outlet as usize].gauge.remove(load);
        courier.poke(outlet, outlet);
        courier.finish();
        self.count_records(-(records as i64));
        self.check_for_stall();
    }

    /// Whether there are records in flight, and whether the input is open.
    pub fn in_flight(&self) -> (bool, bool) {
        let live = self.live.load(Acquire);
        (live >= 2, live % 2 == 1)
    }

    /// Whether no worker is busy, and the host has no results to deal with.
    pub fn is_at_rest(&self) -> bool {
        let is_draining = |station: &Station| {
            station.is_outlet() && !station.scatters && station.gauge.load() > 0
        };
        self.pool.is_idle() && !self.stations.iter().any(is_draining)
    }

    /// Relieves a run in which nothing can move. Only all ranks together can tell that.
    pub fn check_for_stall(&self) {
        match &self.cluster {
            Some(cluster) => cluster.rouse(),
            None if self.in_flight().0 && self.is_at_rest() => self.relieve(),
            None => {}
        }
    }

    /// Raises the bounds that stand in the way of records.
    pub fn relieve(&self) {
        let mut courier = Courier::new(self);
        for station in &self.stations {
            if station.gauge.load() > 0 || station.crowd.as_ref().is_some_and(|c| c.is_crowded()) {
                courier.post(station.index, Message::Relieve);
            }
        }
        courier.finish();
    }

    /// Asks every station for its state. They answer in any order, a cell between two of its jobs.
    pub fn inspect(&self) -> mpsc::Receiver<Snapshot> {
        let ((sender, receiver), mut courier) = (mpsc::channel(), Courier::new(self));
        for station in &self.stations {
            courier.post(station.index, Message::Inspect(sender.clone()));
            courier.finish();
        }
        receiver
    }
}
