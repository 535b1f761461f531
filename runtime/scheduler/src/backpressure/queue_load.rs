//! When a station is full, and who hears when it no longer is.
//!
//! Producers read a [`QueueLoad`] without synchronisation, so they may see stale values. One that
//! finds the station full posts a subscription to it. The station's dispatcher looks at its
//! [`Subscribers`] after every message, with current values, so no producer is forgotten.
//!
//! The stages of a star share their stations. Records are turned away only if those at their own depth
//! and deeper fill the station. So the deepest records can always move, and input that waits at stage
//! 0 does not keep itself from reaching stage 1.

use crate::sync::Ordering::Relaxed;
use crate::sync::{AtomicU64, AtomicUsize};

/// How many lanes are added up to find the depth at which a station is full.
const MAX_LANES_SUMMED: usize = 64;
/// A station that stays full first raises its bound after its jobs have taken this many times the
/// bound.
const BOUNDS_BEFORE_RAISE: usize = 64;

/// The bytes that wait at a station.
pub struct QueueLoad {
    load: AtomicUsize,
    bound: AtomicUsize,
    /// While the station is full, it admits only records that are deeper than this.
    full_depth: AtomicU64,
    /// The part of the load that other ranks have yet to find room for, and its greatest depth.
    remote: AtomicUsize,
    remote_depth: AtomicU64,
}

impl QueueLoad {
    pub(crate) fn new(bound: usize) -> QueueLoad {
        QueueLoad {
            load: AtomicUsize::new(0),
            bound: AtomicUsize::new(bound),
            full_depth: AtomicU64::new(0),
            remote: AtomicUsize::new(0),
            remote_depth: AtomicU64::new(0),
        }
    }

    #[inline]
    pub(crate) fn get(&self) -> usize {
        self.load.load(Relaxed)
    }

    #[inline]
    pub fn add(&self, load: usize) {
        self.load.fetch_add(load, Relaxed);
    }

    #[inline]
    pub(crate) fn remove(&self, load: usize) {
        self.load.fetch_sub(load, Relaxed);
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.get() > self.bound.load(Relaxed)
    }

    pub(crate) fn admits_when_full(&self, depth: u64) -> bool {
        depth > self.full_depth.load(Relaxed).max(self.remote_depth.load(Relaxed))
    }

    /// Recomputes `full_depth` from the depth and the load of each lane, deepest first.
    pub(crate) fn set_depths(&self, lanes: impl Iterator<Item = (u64, usize)>) {
        let (bound, mut sum, mut full_depth) = (self.bound.load(Relaxed), 0, 0);
        for (depth, load) in lanes.take(if self.is_full() { MAX_LANES_SUMMED } else { 1 }) {
            (sum, full_depth) = (sum + load, depth);
            if sum > bound {
                break;
            }
        }
        self.full_depth.store(full_depth, Relaxed);
    }

    /// Whether there is room for records from another rank. What this one has sent does not count, or
    /// two ranks could each wait for the other.
    pub fn has_room_locally(&self, depth: u64) -> bool {
        self.get().saturating_sub(self.remote.load(Relaxed)) <= self.bound.load(Relaxed)
            || depth > self.full_depth.load(Relaxed)
    }

    /// Adds the load of records that go to another rank.
    pub fn add_remote(&self, load: usize, depth: u64) {
        self.add(load);
        self.remote.fetch_add(load, Relaxed);
        self.remote_depth.fetch_max(depth, Relaxed);
    }

    /// Takes off load that another rank has found room for.
    pub fn remove_remote(&self, load: usize, deepest_left: u64) {
        self.remote_depth.store(deepest_left, Relaxed);
        self.remote.fetch_sub(load, Relaxed);
        self.remove(load);
    }
}

/// The dispatcher's side of a [`QueueLoad`]: who waits for room, and when the bound is raised.
pub struct Subscribers {
    /// The stations that wait for room, each with the depth of its records.
    waiting: Vec<(u32, u64)>,
    usual_bound: usize,
    /// The load that jobs have taken since the station was last half empty, and the amount at which
    /// the bound is next raised.
    served: usize,
    raise_after: usize,
    is_raised: bool,
}

impl Subscribers {
    pub fn new(usual_bound: usize) -> Subscribers {
        Subscribers {
            waiting: Vec::new(),
            usual_bound,
            served: 0,
            raise_after: BOUNDS_BEFORE_RAISE,
            is_raised: false,
        }
    }

    pub fn add(&mut self, who: u32, depth: u64) {
        self.waiting.retain(|&(other, _)| other != who);
        self.waiting.push((who, depth));
    }

    /// Notes that a job took this much. Records that circle for ever must not keep others out, so
    /// the bound of a station that stays full grows with the logarithm of time.
    pub fn served(&mut self, queue: &QueueLoad, load: usize) {
        self.served += load;
        if self.served > self.raise_after.saturating_mul(self.usual_bound) {
            self.raise_after *= 2;
            self.raise(queue, queue.get() + self.usual_bound / 4);
        }
    }

    /// Doubles the bound if it is in the way of a run in which nothing can move.
    pub fn relieve(&mut self, queue: &QueueLoad) {
        if !self.waiting.is_empty() || queue.is_full() {
            self.raise(queue, 2 * queue.get());
        }
    }

    fn raise(&mut self, queue: &QueueLoad, bound: usize) {
        queue.bound.fetch_max(bound, Relaxed);
        self.is_raised = true;
    }

    /// Calls `poke` for each subscriber that has room now, and removes it. Waiting until the
    /// station is half empty lets each of them start several jobs.
    pub fn notify(&mut self, queue: &QueueLoad, mut poke: impl FnMut(u32)) {
        let is_half_empty = queue.get() <= self.usual_bound / 2;
        if is_half_empty {
            (self.served, self.raise_after) = (0, BOUNDS_BEFORE_RAISE);
            if queue.bound.load(Relaxed) != self.usual_bound {
                queue.bound.store(self.usual_bound, Relaxed);
            }
        }
        let has_room = std::mem::take(&mut self.is_raised) || is_half_empty;
        let is_ready = |&mut (_, depth): &mut (u32, u64)| has_room || queue.admits_when_full(depth);
        self.waiting.extract_if(.., is_ready).for_each(|(who, _)| poke(who));
    }
}
