//! Worker slots, their task queues, and the threads that fill them.
//!
//! Only a thread that has a *slot* runs tasks, so the number of slots bounds the parallelism. A thread
//! that must block inside a task passes its slot to a spare thread.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, Weak};
use std::time::Duration;

use crossbeam_queue::{ArrayQueue, SegQueue};
use crossbeam_utils::CachePadded;

use crate::SlotParker;
use crate::affinity::{CALLER, Cores, current_core};
use crate::idle_state::IdleState;
use crate::worker_thread::WorkerThread;

/// The most threads of a pool. Once it has this many, no further task can give up its slot to
/// block.
const MAX_THREADS: usize = 2048;
const NO_CORE: usize = usize::MAX;

/// The owner of a pool.
pub trait Client: Send + Sync {
    /// The body of a worker thread. It must drive a [`Worker`](crate::Worker) with this parker.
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
    /// Whether the guard below each stack is one page, and not the usual wide one. Threads that call
    /// Python need this: Python 3.14 subtracts the guard from the size of the stack, and if the result
    /// is negative it defers the freeing of objects for ever.
    pub has_narrow_guards: bool,
}

pub(crate) enum Entry<T> {
    Run(T),
    /// Hands the slot to a thread that blocked inside a task and may now go on.
    Resume(SlotParker),
}

pub(crate) struct WorkerSlot<T> {
    pub queue: SegQueue<Entry<T>>,
    busy_nanos: AtomicU64,
    /// Where the slot's thread was last seen to run, or `NO_CORE`.
    core: AtomicUsize,
}

#[derive(Default)]
struct Threads {
    all: Vec<(SlotParker, WorkerThread)>,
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
    /// Threads that are parked without a slot.
    pub(crate) spares: SegQueue<SlotParker>,
    threads: Mutex<Threads>,
    /// The affinity of the thread that made the pool, which each worker starts with.
    cores: Option<Cores>,
}

impl<T> Pool<T> {
    pub fn new(settings: PoolSettings, client: Weak<dyn Client>) -> Pool<T> {
        let PoolSettings { workers, cores, .. } = settings;
        let vacant = ArrayQueue::new(workers);
        (0..workers).for_each(|slot| _ = vacant.push(slot));
        let slot = |_| {
            WorkerSlot { queue: SegQueue::new(), busy_nanos: 0.into(), core: NO_CORE.into() }.into()
        };
        Pool {
            settings,
            client,
            idle: IdleState::new(workers).into(),
            slots: (0..=workers).map(slot).collect(),
            vacant,
            reserved: AtomicU64::new(workers.saturating_sub(cores) as u64),
            spares: SegQueue::new(),
            threads: Mutex::default(),
            cores: Cores::of(CALLER),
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
        all.into_iter().for_each(|(_, thread)| thread.join());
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
            Ok(parker) => self.give(slot, &parker),
            // The threads that exist do the work.
            Err(_) => self.vacate(slot),
        }
    }

    /// Wakes a thread to fill a slot that is vacant, or that the caller leaves.
    pub(crate) fn give(&self, slot: usize, thread: &SlotParker) {
        self.slots[slot].core.store(NO_CORE, Relaxed);
        let cores = self.slots.iter().map(|slot| slot.core.load(Relaxed));
        thread.give(slot, cores.filter(|&core| core != NO_CORE));
    }

    /// Only the thread in the slot may call this.
    pub(crate) fn note_core(&self, slot: usize) {
        self.slots[slot].core.store(current_core().unwrap_or(NO_CORE), Relaxed);
    }

    pub(crate) fn vacate(&self, slot: usize) {
        self.slots[slot].core.store(NO_CORE, Relaxed);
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
        let (own, cores) = (parker.clone(), self.cores);
        let thread = WorkerThread::spawn(self.settings, move || {
            // A new thread inherits the cores of the one that starts it, which may have fewer.
            if let Some(cores) = cores {
                cores.apply_to(CALLER);
            }
            client.run_thread(own);
        })?;
        threads.all.push((parker.clone(), thread));
        Ok(parker)
    }
}
