//! The threads that run tasks.
//!
//! There is a *seat* for each worker, with a queue of tasks, and only a thread with a seat runs
//! them. A thread that must wait inside a box call passes its seat to a spare thread.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_queue::{ArrayQueue, SegQueue};
use crossbeam_utils::{Backoff, CachePadded};

use crate::job::{Desk, Work};
use crate::run::Run;
use crate::sync::gate::Gate;
use crate::sync::roster::Roster;

/// Beyond this many threads, boxes are no longer held back.
pub const MAX_THREADS: usize = 2048;
/// How long a worker looks for a task before it sleeps.
const SEARCH: Duration = Duration::from_micros(30);
/// How long a worker follows its own records downstream while other tasks wait.
const STREAK: Duration = Duration::from_micros(500);

/// Where a thread waits for a seat.
pub type SeatGate = Arc<Gate<usize>>;

pub enum Task {
    /// Run this station's oldest job.
    Job(u32),
    /// Give the seat to a call that has credit again.
    Resume(SeatGate),
    /// Fetch the records that the host has collected.
    Intake,
}

#[derive(Default)]
struct Seat {
    tasks: SegQueue<Task>,
    busy_nanos: AtomicU64,
}

#[derive(Default)]
struct Threads {
    all: Vec<(Arc<Desk>, Option<JoinHandle<()>>)>,
    stopped: bool,
}

pub struct Pool {
    roster: CachePadded<Roster>,
    /// One more than there are workers: the last takes the tasks of other threads.
    seats: Box<[CachePadded<Seat>]>,
    vacant: ArrayQueue<usize>,
    /// How many seats are to stay vacant, because the cores are busy without them.
    reserved: AtomicU64,
    spares: SegQueue<SeatGate>,
    threads: Mutex<Threads>,
    thread_count: AtomicUsize,
}

impl Pool {
    pub fn new(workers: usize, cores: usize) -> Pool {
        let vacant = ArrayQueue::new(workers);
        (0..workers).for_each(|seat| _ = vacant.push(seat));
        Pool {
            roster: CachePadded::new(Roster::new(workers)),
            seats: (0..=workers).map(|_| CachePadded::default()).collect(),
            vacant,
            reserved: AtomicU64::new(workers.saturating_sub(cores) as u64),
            spares: SegQueue::new(),
            threads: Mutex::default(),
            thread_count: AtomicUsize::new(0),
        }
    }

    fn shared(&self) -> usize {
        self.seats.len() - 1
    }

    pub fn queue(&self, seat: Option<usize>, task: Task) {
        self.seats[seat.unwrap_or(self.shared())].tasks.push(task);
    }

    pub fn has_tasks(&self) -> bool {
        self.seats.iter().any(|seat| !seat.tasks.is_empty())
    }

    pub fn is_idle(&self) -> bool {
        self.roster.all_vacant() && !self.has_tasks()
    }

    /// Whether every seat is taken.
    pub fn is_busy(&self) -> bool {
        self.vacant.is_empty()
    }

    /// Only the thread in the seat may call this.
    pub fn add_busy_time(&self, seat: usize, nanos: u64) {
        let busy = &self.seats[seat].busy_nanos;
        busy.store(busy.load(Relaxed) + nanos, Relaxed);
    }

    pub fn busy_times(&self) -> impl Iterator<Item = Duration> {
        let seats = self.seats[..self.shared()].iter();
        seats.map(|seat| Duration::from_nanos(seat.busy_nanos.load(Relaxed)))
    }

    /// Makes sure that someone will look at the queues, if a seat is free.
    pub fn call_up(&self, run: &Run) {
        if !self.roster.call_up(self.reserved.load(Relaxed)) {
            return;
        }
        let seat = self.vacant.pop().expect("a seat is queued before it counts as vacant");
        match self.spare(run) {
            Ok(gate) => gate.hand(seat),
            // The threads that exist do the work.
            Err(_) => self.vacate(seat),
        }
    }

    /// For the monitor, which looks after the tasks that this leaves waiting.
    pub fn reserve_seats(&self, count: usize) {
        self.reserved.store(count as u64, Relaxed);
    }

    pub fn open_seats(&self) -> usize {
        self.shared() - self.reserved.load(Relaxed) as usize
    }

    fn vacate(&self, seat: usize) {
        _ = self.vacant.push(seat);
        self.roster.vacate();
    }

    /// A thread that waits for a seat, and will search when it gets one.
    pub fn spare(&self, run: &Run) -> std::io::Result<SeatGate> {
        if let Some(gate) = self.spares.pop() {
            return Ok(gate);
        }
        let mut threads = self.threads.lock().unwrap();
        if threads.stopped || threads.all.len() >= MAX_THREADS {
            return Err(std::io::ErrorKind::QuotaExceeded.into());
        }
        let (desk, shared) = (Arc::new(Desk::default()), run.share());
        let (gate, own) = (desk.gate.clone(), desk.clone());
        let builder = thread::Builder::new().name("snet-worker".into());
        let thread = builder.stack_size(run.settings.stack_bytes).spawn(move || {
            shared.host.around_worker(&shared, &own, &mut || shared.pool.work(&shared, &own));
        })?;
        threads.all.push((desk, Some(thread)));
        self.thread_count.store(threads.all.len(), Relaxed);
        Ok(gate)
    }

    pub fn return_spare(&self, gate: SeatGate) {
        self.spares.push(gate);
    }

    pub fn pass_seat(&self, seat: usize, spare: &SeatGate) {
        self.roster.start_search();
        spare.hand(seat);
    }

    /// The desks of all threads but the first `known`.
    pub fn new_desks(&self, known: usize) -> Vec<Arc<Desk>> {
        if self.thread_count.load(Relaxed) == known {
            return Vec::new();
        }
        self.threads.lock().unwrap().all[known..].iter().map(|(desk, _)| desk.clone()).collect()
    }

    /// Ends the threads. There must be no work left.
    pub fn stop(&self) {
        let mut threads = self.threads.lock().unwrap();
        threads.stopped = true;
        threads.all.iter().for_each(|(desk, _)| desk.gate.close());
        let handles: Vec<_> =
            threads.all.iter_mut().filter_map(|(_, thread)| thread.take()).collect();
        drop(threads);
        handles.into_iter().for_each(|thread| _ = thread.join());
    }

    /// The oldest task of the first queue from `start` on that has one.
    fn find(&self, start: usize) -> Option<Task> {
        let (before, after) = self.seats.split_at(start);
        after.iter().chain(before).find_map(|seat| seat.tasks.pop())
    }

    /// Ends a search, with a task or with the seat given up.
    fn search(&self, run: &Run, desk: &Desk, seat: usize, patient: bool) -> Option<Task> {
        let (began, backoff) = (Instant::now(), Backoff::new());
        let task = loop {
            match self.find(seat) {
                None if patient && began.elapsed() < SEARCH => backoff.snooze(),
                found => break found,
            }
        };
        if task.is_none() {
            self.leave(run, desk, seat);
            return None;
        }
        self.roster.end_search();
        if self.has_tasks() {
            self.call_up(run);
        }
        task
    }

    /// A searcher gives up its seat.
    fn leave(&self, run: &Run, desk: &Desk, seat: usize) {
        self.spares.push(desk.gate.clone());
        self.vacate(seat);
        if self.has_tasks() { self.call_up(run) } else { run.check_for_stall() }
    }

    fn work(&self, run: &Run, desk: &Desk) {
        let mut work = Work::new(run, desk);
        while let Some(seat) = desk.gate.wait() {
            work.courier.seat = Some(seat);
            let (mut next, mut streak) = (self.search(run, desk, seat, true), Instant::now());
            let mut rotor = seat;
            while let Some(task) = next {
                match task {
                    Task::Job(station) => work.perform(&run.stations[station as usize]),
                    Task::Intake => run.host.intake(&mut work.courier),
                    Task::Resume(gate) => {
                        self.spares.push(desk.gate.clone());
                        gate.hand(work.seat());
                        break;
                    }
                }
                next = work.courier.finish_and_continue();
                let seat = work.seat();
                if work.clock > streak + STREAK {
                    if self.roster.is_short_of(self.reserved.load(Relaxed)) {
                        next.into_iter().for_each(|task| self.queue(None, task));
                        self.roster.start_search();
                        self.leave(run, desk, seat);
                        break;
                    }
                    streak = work.clock;
                    rotor += 1;
                    // Now and then this looks first at a queue whose worker may be in a slow box.
                    let first =
                        if rotor % 8 == 0 { rotor / 8 % self.seats.len() } else { self.shared() };
                    let older = [first, seat].into_iter().find_map(|at| self.seats[at].tasks.pop());
                    if let Some(displaced) = older.and_then(|older| next.replace(older)) {
                        self.queue(Some(seat), displaced);
                        self.call_up(run);
                    }
                }
                next = next.or_else(|| self.find(seat)).or_else(|| {
                    let alone = self.roster.start_search() == 0;
                    self.search(run, desk, seat, alone)
                });
            }
        }
    }
}
