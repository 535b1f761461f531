//! The state of one core: its queues, its tables and its counters.

use super::family::FamilyId;
use super::ready::Queue;
use super::thread::ThreadId;
use crate::stats::{Cause, ratio};
use crate::{Config, Cycle, NEVER, Occupancy};
use std::collections::{BTreeMap, VecDeque};

pub const REGISTER_BLOCK: u64 = 32;
pub const FETCH_ENTRIES: usize = 8;

/// A level, such as the occupancy of a table, with its peak and its integral over time.
#[derive(Default)]
pub struct Gauge {
    level: u64,
    peak: u64,
    since: Cycle,
    area: u128,
}

impl Gauge {
    pub fn set(&mut self, level: u64, now: Cycle) {
        self.area += u128::from(self.level) * u128::from(now - self.since);
        (self.level, self.since) = (level, now);
        self.peak = self.peak.max(level);
    }

    /// Returns the peak and the integral since the last call.
    pub fn take_history(&mut self, now: Cycle) -> History {
        self.set(self.level, now);
        let peak = std::mem::replace(&mut self.peak, self.level);
        History { peak, area: std::mem::take(&mut self.area) }
    }
}

#[derive(Clone, Copy, Default)]
pub struct History {
    peak: u64,
    /// The level, summed over the cycles.
    area: u128,
}

impl History {
    pub fn add(&mut self, other: History) {
        *self = History { peak: self.peak.max(other.peak), area: self.area + other.area };
    }

    pub fn occupancy(self, cycles: Cycle) -> Occupancy {
        Occupancy { peak: self.peak, mean: self.area as f64 * ratio(1, cycles) }
    }
}

/// The entries of a table, apart from the one that is kept for the exclusive place.
pub struct Table {
    capacity: u64,
    pub gauge: Gauge,
}

impl Table {
    fn new(entries: u64) -> Self {
        Table { capacity: entries - 1, gauge: Gauge::default() }
    }

    pub fn used(&self) -> u64 {
        self.gauge.level
    }

    pub fn free(&self) -> u64 {
        self.capacity - self.used()
    }

    pub fn take(&mut self, entries: u64, now: Cycle) {
        self.gauge.set(self.used() + entries, now);
    }

    pub fn give_back(&mut self, entries: u64, now: Cycle) {
        self.gauge.set(self.used() - entries, now);
    }
}

#[derive(Default)]
pub struct ExclusivePlace {
    pub holder: Option<FamilyId>,
    pub held_since: Cycle,
    pub queue: VecDeque<FamilyId>,
    pub queue_length: Gauge,
    pub grants: u64,
    pub held_cycles: u64,
    /// How often each thread function was created here.
    pub creations: BTreeMap<u64, u64>,
}

/// The fields that every switch touches come first, to share lines of the host's cache.
#[repr(C, align(64))]
pub struct Core<'a> {
    /// The first cycle that has not been accounted for.
    pub clock: Cycle,
    /// The time of the core's valid `Step` event. Its other `Step` events are stale.
    pub next_step: Cycle,
    /// The thread that has the pipeline, or had it last.
    pub current: ThreadId,
    pub index: usize,
    pub ready: Queue<'a>,
    pub instructions: u64,
    pub fetches: u64,
    pub stalls: [u64; Cause::COUNT],
    /// For each set of the instruction cache, its most recently used line if that has arrived.
    /// Fetching such a line changes nothing. Sets share entries if there are more sets than
    /// entries.
    pub fetched: [u32; FETCH_ENTRIES],
    pub flops: u64,
    pub live_threads: u64,
    pub fpu: usize,
    /// Thread slots that have been used before. The latest is taken first, as its stack is warm.
    pub free_slots: Vec<ThreadId>,
    pub slots: Vec<ThreadId>,
    pub families: Table,
    pub threads: Table,
    pub blocks: Table,
    /// Allocations that wait for a context here.
    pub waiting: VecDeque<FamilyId>,
    pub exclusive: ExclusivePlace,
    /// When each of the units for allocating, creating and starting threads is next free.
    pub allocator: Cycle,
    pub creator: Cycle,
    pub starter: Cycle,
    pub idle: u64,
    pub families_created: u64,
    pub threads_created: u64,
}

impl Core<'_> {
    pub fn new(config: &Config, index: u64) -> Self {
        Core {
            clock: 0,
            next_step: NEVER,
            current: 0,
            index: index as usize,
            fetches: 0,
            fetched: [0; FETCH_ENTRIES],
            ready: Queue::default(),
            live_threads: 0,
            fpu: (index / config.fpu_cores) as usize,
            free_slots: Vec::new(),
            slots: Vec::new(),
            families: Table::new(config.families),
            threads: Table::new(config.threads),
            blocks: Table::new(config.registers / REGISTER_BLOCK),
            waiting: VecDeque::new(),
            exclusive: ExclusivePlace::default(),
            allocator: 0,
            creator: 0,
            starter: 0,
            instructions: 0,
            stalls: [0; Cause::COUNT],
            idle: 0,
            flops: 0,
            families_created: 0,
            threads_created: 0,
        }
    }

    /// Whether there is room for one more family of one thread.
    pub fn has_context(&self) -> bool {
        self.families.free() > 0 && self.threads.free() > 0 && self.blocks.free() > 0
    }
}

/// Occupies a unit that does one thing at a time for `cycles`, and returns when it is done.
pub fn occupy(next_free: &mut Cycle, now: Cycle, cycles: u64) -> Cycle {
    *next_free = now.max(*next_free) + cycles;
    *next_free
}
