//! One run of a network: its start and end, and what its front end can ask of it.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, Weak, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_utils::CachePadded;
use snet_abi::{Plan, PortPlan};
use snet_executor::{Client, Monitor, Pool, PoolSettings, SlotParker};
use snet_executor::{cannot_start_thread, sync, thread_builder};
use snet_ffi::{BufferPool, DynamicBoxes, Network};
use snet_host::RecordFault;
use snet_host::timeline::Timeline;
use snet_record::{Batch, Layout};

use crate::backpressure::{self, EventCount};
use crate::dispatcher::Message;
use crate::inspection::Trace;
use crate::job::JobContext;
use crate::outbox::Task;
use crate::release::ReleaseCounters;
use crate::settings::Limits;
use crate::station::{self, Station};
use crate::{Delivery, Host, Outbox, QueueLoad, Ranks, ReorderWindow, Settings, Snapshot};

/// The input is open.
const OPEN: i64 = 1;
/// A thread releases the states of folds, and waits whenever records are in flight.
const RELEASING: i64 = 2;
const RECORD: i64 = 4;

/// What keeps a run from ending, as read at one instant.
#[derive(Clone, Copy)]
pub struct Activity {
    /// Whether any record is in flight.
    pub has_records: bool,
    /// Whether the input is open.
    pub has_input: bool,
}

/// The state that all threads of one run share.
pub struct Run {
    pub(crate) network: Arc<Network>,
    pub(crate) settings: Settings,
    pub(crate) limits: Limits,
    pub(crate) stations: Vec<Station>,
    /// Every port of the network, by its cursor.
    pub(crate) ports: Vec<PortPlan>,
    pub(crate) pool: Pool<Task>,
    pub(crate) monitor: Monitor,
    pub(crate) buffers: Arc<BufferPool>,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) ranks: Option<Arc<dyn Ranks>>,
    pub(crate) trace: Option<Trace>,
    /// Tells the input, or a thread that releases states, that it may be able to go on.
    pub(crate) input_room: EventCount,
    /// [`RECORD`] for each record in flight, plus [`OPEN`] and [`RELEASING`] while they hold. Records that an
    /// operator holds are not in flight.
    live: CachePadded<AtomicI64>,
    fault: OnceLock<String>,
    is_cancelled: AtomicBool,
    /// Once it is set, no fold releases a state. It is shared because a signal handler may set it.
    is_halted: Arc<AtomicBool>,
    pub(crate) release_counters: ReleaseCounters,
    threads_started: AtomicU64,
    monitor_thread: Mutex<Option<JoinHandle<()>>>,
}

impl Run {
    pub fn start(
        network: Network,
        settings: Settings,
        host: Arc<dyn Host>,
        ranks: Option<Arc<dyn Ranks>>,
    ) -> Result<Arc<Run>, String> {
        // Registering for `membarrier` is quick only before the first thread starts.
        sync::has_asymmetric_fences();
        let limits = Limits::of(&settings);
        let Settings { workers, cores, stack_bytes, .. } = settings;
        let has_narrow_guards = network.hosted().is_some();
        let mut ports: Vec<_> =
            network.plan().stations.iter().flat_map(|it| it.ports.clone()).collect();
        ports.sort_by_key(|port| port.cursor);
        ports.dedup_by_key(|port| port.cursor);
        let run = Arc::new_cyclic(|this: &Weak<Run>| Run {
            stations: station::build(&network, &settings, limits, ranks.as_deref()),
            ports,
            pool: Pool::new(
                PoolSettings { workers, cores, stack_bytes, has_narrow_guards },
                this.clone(),
            ),
            monitor: Monitor::default(),
            buffers: Arc::new(BufferPool::new(workers.min(cores))),
            trace: settings.traces.then(Trace::new),
            network: Arc::new(network),
            settings,
            limits,
            host,
            ranks,
            input_room: EventCount::default(),
            live: AtomicI64::new(OPEN).into(),
            fault: OnceLock::new(),
            is_cancelled: AtomicBool::new(false),
            is_halted: Arc::default(),
            release_counters: ReleaseCounters::default(),
            threads_started: AtomicU64::new(0),
            monitor_thread: Mutex::new(None),
        });
        let monitor = run.pool.start().and_then(|()| {
            let (builder, run) = (thread_builder("snet-monitor"), run.clone());
            builder.spawn(move || run.monitor.run(&run.pool, run.limits.tick))
        });
        match monitor {
            Ok(monitor) => *run.monitor_thread.lock().unwrap() = Some(monitor),
            Err(error) => {
                run.stop();
                return Err(cannot_start_thread(error));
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

    pub fn plan(&self) -> &Plan {
        self.network.plan()
    }

    pub fn dynamic_boxes(&self) -> &DynamicBoxes {
        self.network.dynamic_boxes()
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The layout of the records that wait at a station.
    pub fn layout(&self, station: u32) -> &Arc<Layout> {
        &self.station(station).layout
    }

    #[inline]
    pub(crate) fn station(&self, index: u32) -> &Station {
        &self.stations[index as usize]
    }

    /// This process's rank in its MPI job, or 0.
    pub fn rank(&self) -> u32 {
        self.ranks.as_ref().map_or(0, |ranks| ranks.own_rank())
    }

    pub(crate) fn has_ranks(&self) -> bool {
        self.ranks.is_some()
    }

    /// Hands deliveries to `deliver`, or to the ranks that they belong on.
    pub(crate) fn route(&self, deliveries: &mut Vec<Delivery>, mut deliver: impl FnMut(Delivery)) {
        match &self.ranks {
            Some(ranks) => ranks.route(self, deliveries, &mut deliver),
            None => deliveries.drain(..).for_each(deliver),
        }
    }

    fn count(&self, change: i64) {
        // ORDERING: whoever counts down to zero sees all the work that was done before.
        match (change != 0).then(|| self.live.fetch_add(change, AcqRel) + change) {
            Some(0) => self.ranks.as_ref().map_or_else(|| self.host.ended(), |ranks| ranks.idled()),
            Some(RELEASING..RECORD) => self.input_room.notify(),
            _ => {}
        }
    }

    /// Keeps the run from ending while states are released.
    pub(crate) fn while_releasing(&self, release: impl FnOnce()) {
        self.count(RELEASING);
        release();
        self.count(-RELEASING);
    }

    /// While releasing: waits until no record is in flight. Returns false if no state may be released any more.
    pub(crate) fn wait_until_at_rest(&self) -> bool {
        self.input_room
            .wait_until(|| !self.activity().has_records || !self.has_complete_states(), || ());
        self.has_complete_states()
    }

    /// Notes more or fewer records in flight. New ones must be counted before they are delivered.
    pub fn count_records(&self, change: i64) {
        self.count(RECORD * change);
    }

    /// Declares that no more input will come. It must be called exactly once.
    pub fn close_input(&self) {
        self.count(-OPEN);
    }

    pub fn activity(&self) -> Activity {
        let live = self.live.load(Acquire);
        Activity { has_records: live >= RECORD, has_input: live & OPEN != 0 }
    }

    /// Raises a fault that costs only one record. The host decides whether the run goes on.
    pub fn fail_record(&self, fault: &dyn Fn() -> RecordFault) {
        self.host.record_failed(self, fault);
    }

    /// Like [`Run::fail_record`], for a record that has entered the network, and that a state may now lack.
    pub fn lose_record(&self, fault: &dyn Fn() -> RecordFault) {
        if self.has_folds() && !self.host.keeps_going() {
            self.halt_folds();
        }
        self.fail_record(fault);
    }

    /// Keeps all folds from releasing states. The other ranks are told first, so that no record
    /// which is sent after the halt can overtake that message.
    pub(crate) fn halt_folds(&self) {
        if !self.is_halted() && self.has_folds() {
            if let Some(ranks) = &self.ranks {
                ranks.halt();
            }
            self.is_halted.store(true, Relaxed);
        }
    }

    /// Once this is set, no fold releases a state, not even by `until`.
    pub fn halt_flag(&self) -> &Arc<AtomicBool> {
        &self.is_halted
    }

    pub(crate) fn is_halted(&self) -> bool {
        self.is_halted.load(Relaxed)
    }

    /// Raises a fault that closes the input. Only the first one's message is kept.
    pub fn fail(&self, message: impl FnOnce() -> String) {
        if self.fault.get().is_none() && self.fault.set(message()).is_ok() {
            self.host.failed(self);
            self.input_room.notify();
        }
    }

    pub fn fault(&self) -> Option<&str> {
        self.fault.get().map(String::as_str)
    }

    /// Once a run has ended without a fault: the report of the fields that its boxes have leaked, if
    /// the network was built to check them.
    pub fn leaks(&self) -> Option<String> {
        if self.fault().is_none() { self.network.leaks() } else { None }
    }

    /// From now on, jobs drop their records.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
        self.input_room.notify();
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    /// Whether no worker is busy, and the host has no results to write.
    pub fn is_at_rest(&self) -> bool {
        let is_writing = |it: &Station| it.is_output() && !it.may_be_remote && it.load().get() > 0;
        self.pool.is_idle() && !self.stations.iter().any(is_writing)
    }

    /// Whether every worker is busy.
    pub fn is_busy(&self) -> bool {
        self.pool.is_busy()
    }

    /// Whether a job waits for a worker.
    pub fn has_tasks(&self) -> bool {
        self.pool.has_tasks()
    }

    /// The time that each worker has spent in jobs.
    pub fn busy_times(&self) -> impl Iterator<Item = Duration> {
        self.pool.busy_times()
    }

    /// The events so far, if the run is traced.
    pub fn take_trace(&self) -> Timeline {
        self.trace.as_ref().map(Trace::take).unwrap_or_default()
    }

    /// Asks every station for its state. They answer in any order, an operator between two jobs.
    pub fn inspect(&self) -> mpsc::Receiver<Snapshot> {
        let ((sender, receiver), mut outbox) = (mpsc::channel(), Outbox::new(self));
        for station in &self.stations {
            // This keeps pipelines from claiming the station until it has answered.
            station.occupancy().add(1);
            outbox.post(station.index, Message::Inspect(sender.clone()));
            outbox.finish();
        }
        receiver
    }

    /// The reorder buffers of the deterministic combinators around a station's input, outermost first.
    pub fn input_orders(&self, station: u32) -> &[Option<u32>] {
        &self.station(station).input_orders
    }

    pub fn may_be_remote(&self, station: u32) -> bool {
        self.station(station).may_be_remote
    }
}

/// A front end's part in back-pressure.
impl Run {
    /// Sets the field bytes of a batch, and its load.
    pub fn weigh(&self, batch: &mut Batch, field_bytes: usize) {
        backpressure::weigh(self, batch, field_bytes);
    }

    pub fn load(&self, station: u32) -> &QueueLoad {
        self.station(station).load()
    }

    /// The station's reorder window. `Some` only for a reorder buffer.
    pub fn window(&self, station: u32) -> Option<&ReorderWindow> {
        self.station(station).window.as_ref()
    }

    pub fn has_room_for_input(&self) -> bool {
        !self.load(0).is_full()
    }

    /// Blocks the input while the entry is full.
    pub fn wait_for_room(&self) {
        backpressure::wait_for_room(self, 0);
    }

    /// The host is done with results whose load it had added to an output's [`Run::load`].
    pub fn output_written(&self, station: u32, records: usize, load: usize) {
        let mut outbox = Outbox::new(self);
        self.load(station).remove(load);
        outbox.poke(station, station);
        outbox.finish();
        self.count_records(-(records as i64));
        self.worker_idled();
    }

    /// Raises the bounds that stand in the way of a run in which nothing can move.
    pub fn relieve_stall(&self) {
        backpressure::relieve_stall(self);
    }
}

impl Client for Run {
    fn run_thread(&self, parker: SlotParker) {
        let mut context = JobContext::new(self, parker, self.threads_started.fetch_add(1, Relaxed));
        let shared = context.shared();
        self.monitor.register(shared.clone());
        self.host.around_worker(self, &shared, &mut || context.work());
    }

    fn worker_idled(&self) {
        match &self.ranks {
            Some(ranks) => ranks.idled(),
            None if self.activity().has_records && self.is_at_rest() => self.relieve_stall(),
            None => {}
        }
    }
}
