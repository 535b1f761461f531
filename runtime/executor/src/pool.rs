//! Worker slots, their task queues, and the threads that fill them.
//!
//! Only a thread that has a *slot* runs tasks, so the number of slots bounds the parallelism. A thread
//! that must block inside a task passes its slot to a spare thread.

use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_queue::{ArrayQueue, SegQueue};
use crossbeam_utils::CachePadded;

use crate::idle_state::IdleState;
use crate::{SlotParker, thread_builder};

/// Beyond this many threads, tasks cannot block.
const MAX_THREADS: usize = 2048;

/// The owner of a pool.
pub trait Client: Send + Sync {
    /// The life of one thread, which must drive a [`Worker`](crate::Worker) with this parker.
    fn run_thread(&self, parker: SlotParker);

    /// Called when a worker has found no task and given up its slot.
    fn worker_idled(&self);
}

#[derive(Clone, Copy)]
pub struct PoolSettings {
    pub workers: usize,
    /// The cores that the process may use. Further slots stay vacant unless tasks block or are slow.
    pub cores: usize,
    pub stack_bytes: usize,
}

pub(crate) enum Entry<T> {
    Run(T),
    /// Hands the slot to a thread that blocked inside a task and may now go on.
    Resume(SlotParker),
}

pub(crate) struct WorkerSlot<T> {
    pub queue: SegQueue<Entry<T>>,
    busy_nanos: AtomicU64,
}

#[derive(Default)]
struct Threads {
    all: Vec<(SlotParker, JoinHandle<()>)>,
    is_stopped: bool,
}

pub struct Pool<T> {
    pub(crate) settings: PoolSettings,
    pub(crate) client: Weak<dyn Client>,
    pub(crate) idle: CachePadded<IdleState>,
    /// One more than there are workers: the last takes the tasks of threads outside the pool.
    pub(crate) slots: Box<[CachePadded<WorkerSlot<T>>]>,
    vacant: ArrayQueue<usize>,
    /// How many slots are to stay vacant, because the cores are busy without them.
    pub(crate) reserved: AtomicU64,
    pub(crate) spares: SegQueue<SlotParker>,
    threads: Mutex<Threads>,
}

impl<T> Pool<T> {
    pub fn new(settings: PoolSettings, client: Weak<dyn Client>) -> Pool<T> {
        let PoolSettings { workers, cores, .. } = settings;
        let vacant = ArrayQueue::new(workers);
        (0..workers).for_each(|slot| _ = vacant.push(slot));
        let slot = |_| WorkerSlot { queue: SegQueue::new(), busy_nanos: AtomicU64::new(0) }.into();
        Pool {
            settings,
            client,
            idle: IdleState::new(workers).into(),
            slots: (0..=workers).map(slot).collect(),
            vacant,
            reserved: AtomicU64::new(workers.saturating_sub(cores) as u64),
            spares: SegQueue::new(),
            threads: Mutex::default(),
        }
    }

    /// Starts one thread, which is enough to run every task should the system refuse more.
    pub fn start(&self) -> io::Result<()> {
        self.spare().map(|first| self.spares.push(first))
    }

    /// Ends the threads. There must be no work left.
    pub fn stop(&self) {
        let mut threads = self.threads.lock().unwrap();
        threads.is_stopped = true;
        let all = std::mem::take(&mut threads.all);
        drop(threads);
        all.iter().for_each(|(parker, _)| parker.close());
        all.into_iter().for_each(|(_, thread)| _ = thread.join());
    }

    pub(crate) fn push(&self, slot: Option<usize>, entry: Entry<T>) {
        self.slots[slot.unwrap_or(self.settings.workers)].queue.push(entry);
    }

    pub fn has_tasks(&self) -> bool {
        self.slots.iter().any(|slot| !slot.queue.is_empty())
    }

    /// Whether no task is running or queued.
    pub fn is_idle(&self) -> bool {
        self.idle.all_vacant() && !self.has_tasks()
    }

    /// Whether every slot is taken.
    pub fn is_busy(&self) -> bool {
        self.vacant.is_empty()
    }

    /// How many slots may be in use at present.
    pub fn open_slots(&self) -> usize {
        self.settings.workers - self.reserved.load(Relaxed) as usize
    }

    /// Only the thread in the slot may call this.
    pub fn add_busy_time(&self, slot: usize, nanos: u64) {
        let busy = &self.slots[slot].busy_nanos;
        busy.store(busy.load(Relaxed) + nanos, Relaxed);
    }

    /// The time that each slot has spent in tasks.
    pub fn busy_times(&self) -> impl Iterator<Item = Duration> {
        let slots = self.slots[..self.settings.workers].iter();
        slots.map(|slot| Duration::from_nanos(slot.busy_nanos.load(Relaxed)))
    }

    /// Makes sure that some worker will look at the queues, if a slot is vacant.
    pub(crate) fn wake_one(&self) {
        if !self.idle.wake_one(self.reserved.load(Relaxed)) {
            return;
        }
        let slot = self.vacant.pop().expect("a slot is queued before it counts as vacant");
        match self.spare() {
            Ok(parker) => parker.give(slot),
            // The threads that exist do the work.
            Err(_) => self.vacate(slot),
        }
    }

    pub(crate) fn vacate(&self, slot: usize) {
        _ = self.vacant.push(slot);
        self.idle.vacate();
    }

    /// A thread that waits for a slot, and will search for tasks when it gets one.
    pub(crate) fn spare(&self) -> io::Result<SlotParker> {
        if let Some(parker) = self.spares.pop() {
            return Ok(parker);
        }
        let mut threads = self.threads.lock().unwrap();
        let has_room = !threads.is_stopped && threads.all.len() < MAX_THREADS;
        let client = self.client.upgrade().filter(|_| has_room);
        let client = client.ok_or(io::ErrorKind::QuotaExceeded)?;
        let parker = SlotParker::default();
        let (builder, own) =
            (thread_builder("snet-worker", self.settings.stack_bytes), parker.clone());
        threads.all.push((parker.clone(), builder.spawn(move || client.run_thread(own))?));
        Ok(parker)
    }
}
