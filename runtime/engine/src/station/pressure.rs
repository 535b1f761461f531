//! Back-pressure: when a station is full, and who hears when it no longer is.
//!
//! The stages of a star share their stations, so a full station still admits records for a deeper
//! stage than any that it has. The deepest records can therefore always move.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use crate::keepers::{BUCKETS, ahead_of, bucket_of, rank_of};

/// What the stations before this one can see of it. The values may be stale: whoever is turned away
/// subscribes, and the station itself then decides.
pub struct Gauge {
    load: AtomicUsize,
    bound: AtomicUsize,
    deepest: AtomicU64,
    /// The part of the load that other ranks have yet to find room for, and its deepest stage.
    abroad: AtomicUsize,
    deepest_abroad: AtomicU64,
}

impl Gauge {
    pub fn new(bound: usize) -> Gauge {
        Gauge {
            load: AtomicUsize::new(0),
            bound: AtomicUsize::new(bound),
            deepest: AtomicU64::new(0),
            abroad: AtomicUsize::new(0),
            deepest_abroad: AtomicU64::new(0),
        }
    }

    pub fn load(&self) -> usize {
        self.load.load(Relaxed)
    }

    pub fn add(&self, load: usize) {
        self.load.fetch_add(load, Relaxed);
    }

    pub fn remove(&self, load: usize) {
        self.load.fetch_sub(load, Relaxed);
    }

    pub fn is_full(&self) -> bool {
        self.load() > self.bound.load(Relaxed)
    }

    pub fn admits_when_full(&self, rank: u64) -> bool {
        rank > self.deepest.load(Relaxed).max(self.deepest_abroad.load(Relaxed))
    }

    /// Whether there is room for records from another rank. What this one has sent does not count, or
    /// two ranks could each wait for the other.
    pub fn has_room_here(&self, rank: u64) -> bool {
        self.load().saturating_sub(self.abroad.load(Relaxed)) <= self.bound.load(Relaxed)
            || rank > self.deepest.load(Relaxed)
    }

    /// Adds the load of records that go to another rank.
    pub fn lend(&self, load: usize, rank: u64) {
        self.add(load);
        self.abroad.fetch_add(load, Relaxed);
        self.deepest_abroad.fetch_max(rank, Relaxed);
    }

    pub fn take_back(&self, load: usize, deepest_left: u64) {
        self.deepest_abroad.store(deepest_left, Relaxed);
        self.abroad.fetch_sub(load, Relaxed);
        self.remove(load);
    }

    pub fn set_deepest(&self, rank: u64) {
        self.deepest.store(rank, Relaxed);
    }
}

/// How many times its bound a station serves while it stays full, before it lets more in.
const PATIENCE: usize = 64;

/// A station's own side of its gauge.
pub struct Valve {
    normal: usize,
    /// Who waits, and for which rank.
    subscribers: Vec<(u32, u64)>,
    served: usize,
    patience: usize,
    widened: bool,
}

impl Valve {
    pub fn new(normal: usize) -> Valve {
        Valve { normal, subscribers: Vec::new(), served: 0, patience: PATIENCE, widened: false }
    }

    pub fn subscribe(&mut self, who: u32, rank: u64) {
        self.subscribers.retain(|&(other, _)| other != who);
        self.subscribers.push((who, rank));
    }

    /// Notes that a job took this much. Records that circle for ever must not keep others out, so
    /// the bound grows, with the logarithm of time.
    pub fn served(&mut self, gauge: &Gauge, load: usize) {
        self.served += load;
        if self.served > self.patience.saturating_mul(self.normal) {
            self.patience *= 2;
            self.widen(gauge, gauge.load() + self.normal / 4);
        }
    }

    /// Nothing in the network can move.
    pub fn relieve(&mut self, gauge: &Gauge) {
        if !self.subscribers.is_empty() || gauge.is_full() {
            self.widen(gauge, 2 * gauge.load());
        }
    }

    fn widen(&mut self, gauge: &Gauge, bound: usize) {
        gauge.bound.fetch_max(bound, Relaxed);
        self.widened = true;
    }

    /// Names the subscribers that have room now.
    pub fn settle(&mut self, gauge: &Gauge, mut poke: impl FnMut(u32)) {
        let (load, bound) = (gauge.load(), gauge.bound.load(Relaxed));
        if load <= self.normal / 2 {
            (self.served, self.patience) = (0, PATIENCE);
            if bound != self.normal {
                gauge.bound.store(self.normal, Relaxed);
            }
        }
        let room = std::mem::take(&mut self.widened) || load <= self.normal / 2;
        let ready = |&mut (_, rank): &mut (u32, u64)| room || gauge.admits_when_full(rank);
        self.subscribers.extract_if(.., ready).for_each(|(who, _)| poke(who));
    }
}

/// How much may wait for its turn in a collector before only the records that it waits for move.
const CROWD_BYTES: usize = 4 << 20;

/// What the stations inside a deterministic combinator can see of its collector.
pub struct Crowd {
    pub members: Vec<u32>,
    held: AtomicUsize,
    limit: AtomicUsize,
    normal: usize,
    /// The turn that each bucket waits for.
    heads: Box<[AtomicU64]>,
    /// The same for this collector on each other rank where it is crowded, and whether there is any.
    abroad: Mutex<BTreeMap<u32, Vec<u64>>>,
    is_crowded_abroad: AtomicBool,
}

impl Crowd {
    /// Around a feedback there is no limit, because earlier turns queue behind later ones there.
    pub fn new(members: Vec<u32>, around_feedback: bool) -> Crowd {
        let normal = if around_feedback { usize::MAX } else { CROWD_BYTES };
        let heads = (0..BUCKETS).map(|_| AtomicU64::new(0)).collect();
        let (limit, (held, abroad, is_crowded_abroad)) = (normal.into(), Default::default());
        Crowd { members, held, limit, normal, heads, abroad, is_crowded_abroad }
    }

    pub fn is_crowded(&self) -> bool {
        self.held.load(Relaxed) > self.limit.load(Relaxed)
    }

    pub fn is_calm(&self) -> bool {
        !self.is_crowded() && !self.is_crowded_abroad.load(Relaxed)
    }

    /// False if the collector that gets this turn is crowded, and would only hold its records.
    pub fn awaits(&self, turn: u64, own_rank: u32) -> bool {
        let head = match rank_of(turn) {
            rank if rank == own_rank => {
                self.is_crowded().then(|| self.heads[bucket_of(turn)].load(Relaxed))
            }
            rank => self.abroad.lock().unwrap().get(&rank).map(|heads| heads[bucket_of(turn)]),
        };
        head.is_none_or(|head| ahead_of(head, turn) <= 0)
    }

    pub fn heads_if_crowded(&self) -> Vec<u64> {
        let heads = if self.is_crowded() { &*self.heads } else { &[] };
        heads.iter().map(|head| head.load(Relaxed)).collect()
    }

    /// Takes what [`Crowd::heads_if_crowded`] gave on another rank.
    pub fn set_heads_abroad(&self, rank: u32, heads: Vec<u64>) {
        let mut abroad = self.abroad.lock().unwrap();
        _ = if heads.is_empty() { abroad.remove(&rank) } else { abroad.insert(rank, heads) };
        self.is_crowded_abroad.store(!abroad.is_empty(), Relaxed);
    }

    pub fn head(&self, bucket: usize) -> &AtomicU64 {
        &self.heads[bucket]
    }

    pub fn set_held(&self, bytes: usize) {
        self.held.store(bytes, Relaxed);
        if bytes < self.normal / 2 {
            self.limit.store(self.normal, Relaxed);
        }
    }

    pub fn relieve(&self) {
        self.limit.fetch_max(2 * self.held.load(Relaxed), Relaxed);
    }
}
