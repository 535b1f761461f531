//! Queues new tasks, and decides whether they are worth waking another worker for.

use crate::SlotParker;
use crate::pool::{Entry, Pool};

/// About how long a sleeping worker takes to wake. Less work than this is not worth waking one for.
pub const WAKE_UP_NANOS: u64 = 10_000;

/// Each use must end in [`Spawner::flush`] or [`Worker::next`](crate::Worker::next).
pub struct Spawner<'p, T> {
    pub(crate) pool: &'p Pool<T>,
    /// The slot whose queue takes the tasks, if the thread is a worker.
    pub(crate) slot: Option<usize>,
    /// The newest task and its estimated time. A worker runs that one itself, while its data is in
    /// the cache.
    newest: Option<(Entry<T>, u64)>,
    queued_nanos: Option<u64>,
}

impl<'p, T> Spawner<'p, T> {
    pub fn new(pool: &'p Pool<T>) -> Self {
        Spawner { pool, slot: None, newest: None, queued_nanos: None }
    }

    /// The slot of the worker that this belongs to.
    pub fn slot(&self) -> Option<usize> {
        self.slot
    }

    pub fn spawn(&mut self, task: T, estimated_nanos: u64) {
        self.add(Entry::Run(task), estimated_nanos);
    }

    /// Lets a thread go on that waits in [`Worker::block_if`](crate::Worker::block_if).
    pub fn resume(&mut self, thread: SlotParker) {
        self.add(Entry::Resume(thread), u32::MAX.into());
    }

    fn add(&mut self, entry: Entry<T>, nanos: u64) {
        let older = self.newest.replace((entry, nanos));
        self.queue(older);
    }

    fn queue(&mut self, entry: Option<(Entry<T>, u64)>) {
        if let Some((entry, nanos)) = entry {
            self.pool.push(self.slot, entry);
            self.queued_nanos = Some(self.queued_nanos.unwrap_or(0).saturating_add(nanos));
        }
    }

    /// Leaves all new tasks to other threads.
    pub fn flush(&mut self) {
        let newest = self.newest.take();
        self.queue(newest);
        if self.queued_nanos.take().is_some() {
            self.pool.wake_one();
        }
    }

    /// Returns the newest task, and wakes a worker for the others if that saves time.
    pub(crate) fn flush_but_newest(&mut self) -> Option<Entry<T>> {
        let newest = self.newest.take();
        let own = newest.as_ref().map_or(0, |(_, nanos)| *nanos);
        let saving = self.queued_nanos.take().map_or(0, |queued| queued.min(own.max(queued / 2)));
        if saving >= WAKE_UP_NANOS / 2 {
            self.pool.wake_one();
        }
        newest.map(|(entry, _)| entry)
    }
}
