//! How one thread of a pool finds its next task.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_utils::Backoff;

use crate::SlotParker;
use crate::affinity::current_thread;
use crate::pool::{Entry, Pool};
use crate::spawner::Spawner;

/// How long a worker looks for a task before it sleeps.
const SEARCH: Duration = Duration::from_micros(30);
/// The longest *streak*: a period in which a worker runs the tasks that it spawns itself, while
/// older ones wait.
const STREAK: Duration = Duration::from_micros(500);

pub struct Worker {
    parker: SlotParker,
    thread: libc::pid_t,
    streak_began: Instant,
    /// Counts streaks, to choose the queue that is served between two.
    streaks: usize,
}

impl Worker {
    /// Makes the worker for the calling thread.
    pub fn new(parker: SlotParker) -> Worker {
        let thread = current_thread();
        parker.register(thread);
        Worker { parker, thread, streak_began: Instant::now(), streaks: 0 }
    }

    pub fn parker(&self) -> &SlotParker {
        &self.parker
    }

    /// Waits for the next task. `now` is when the last one ended. Returns `None` once the pool stops.
    ///
    /// With `prefers_newest`, the newest task comes next even if the streak has ended. Passing it
    /// twice in a row could starve older tasks.
    pub fn next<T>(
        &mut self,
        spawner: &mut Spawner<T>,
        now: Instant,
        prefers_newest: bool,
    ) -> Option<T> {
        let now = if prefers_newest { self.streak_began } else { now };
        let pool = spawner.pool;
        let mut entry = spawner.slot.and_then(|slot| self.next_in_slot(slot, spawner, now));
        loop {
            match entry {
                Some(Entry::Run(task)) => return Some(task),
                Some(Entry::Resume(blocked)) => {
                    pool.spares.push(self.parker.clone());
                    pool.give(
                        spawner.slot.expect("only a thread with a slot finds entries"),
                        &blocked,
                    );
                }
                None => {}
            }
            spawner.slot = self.wait_for_slot(pool);
            self.streak_began = Instant::now();
            entry = self.search(pool, spawner.slot?, true);
        }
    }

    fn wait_for_slot<T>(&self, pool: &Pool<T>) -> Option<usize> {
        self.parker.park().inspect(|&slot| pool.note_core(slot))
    }

    /// Finds the next entry for a thread that has a slot. Returns `None` if it has given up the
    /// slot.
    fn next_in_slot<T>(
        &mut self,
        slot: usize,
        spawner: &mut Spawner<T>,
        now: Instant,
    ) -> Option<Entry<T>> {
        let (pool, mut next) = (spawner.pool, spawner.flush_but_newest());
        if now > self.streak_began + STREAK {
            if pool.idle.vacant() < pool.reserved.load(Relaxed) {
                next.into_iter().for_each(|entry| pool.push(None, entry));
                pool.idle.start_search();
                self.leave(pool, slot);
                return None;
            }
            (self.streak_began, self.streaks) = (now, self.streaks + 1);
            pool.note_core(slot);
            // Now and then this looks first at another queue, whose worker may be in a long task.
            let first = match self.streaks % 8 {
                0 => (slot + self.streaks / 8) % pool.slots.len(),
                _ => pool.settings.workers,
            };
            let older = [first, slot].into_iter().find_map(|at| pool.slots[at].queue.pop());
            if let Some(displaced) = older.and_then(|older| next.replace(older)) {
                pool.push(Some(slot), displaced);
                pool.wake_one();
            }
        }
        next.or_else(|| find(pool, slot)).or_else(|| {
            let is_only_searcher = pool.idle.start_search() == 0;
            self.search(pool, slot, is_only_searcher)
        })
    }

    /// Ends a search, with an entry or with the slot given up.
    fn search<T>(&self, pool: &Pool<T>, slot: usize, spins: bool) -> Option<Entry<T>> {
        let (began, backoff) = (Instant::now(), Backoff::new());
        let entry = loop {
            match find(pool, slot) {
                None if spins && began.elapsed() < SEARCH => backoff.snooze(),
                found => break found,
            }
        };
        if entry.is_none() {
            self.leave(pool, slot);
            return None;
        }
        pool.idle.end_search();
        if pool.has_tasks() {
            pool.wake_one();
        }
        entry
    }

    /// Gives up the slot of a searcher.
    fn leave<T>(&self, pool: &Pool<T>, slot: usize) {
        pool.spares.push(self.parker.clone());
        pool.vacate(slot);
        if pool.has_tasks() {
            pool.wake_one();
        } else if let Some(client) = pool.client.upgrade() {
            client.worker_idled();
        }
    }

    /// Blocks inside a task, if `commits` returns true: passes the slot to a spare thread, and
    /// waits for [`Spawner::resume`]. Returns false, without calling `commits`, if no spare thread
    /// can be had.
    pub fn block_if<T>(&self, spawner: &mut Spawner<T>, commits: impl FnOnce() -> bool) -> bool {
        let pool = spawner.pool;
        let Ok(spare) = pool.spare() else { return false };
        // The task may have been taken over by another thread, which then waits in the worker's place.
        self.parker.register(current_thread());
        if commits() {
            pool.idle.start_search();
            pool.give(spawner.slot.expect("a task runs in a slot"), &spare);
            spawner.slot = self.wait_for_slot(pool);
        } else {
            pool.spares.push(spare);
        }
        self.parker.register(self.thread);
        true
    }
}

/// The oldest entry of the first queue that has one, from `start` on.
fn find<T>(pool: &Pool<T>, start: usize) -> Option<Entry<T>> {
    let (before, after) = pool.slots.split_at(start);
    after.iter().chain(before).find_map(|slot| slot.queue.pop())
}
