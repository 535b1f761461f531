//! The measured time for one item of work, and from that the number of items for one task.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The target duration of a task: long enough to pay for its scheduling, and short enough to share
/// work evenly.
const TASK_NANOS: u64 = 100_000;
/// A shorter task is mostly overhead, so it cannot show that its items are slow.
const OVERHEAD_NANOS: u64 = 2_000;

#[derive(Clone, Copy)]
pub struct Pace {
    /// The nanoseconds for 256 items.
    cost: u32,
    quota: u32,
}

impl Default for Pace {
    /// Before any measurement, one item is assumed to fill a task. So the first task takes one
    /// item, and wakes a worker.
    fn default() -> Pace {
        Pace { cost: (TASK_NANOS << 8) as u32, quota: 1 }
    }
}

impl Pace {
    /// How many items the next task should take.
    #[inline]
    pub fn quota(self) -> usize {
        self.quota as usize
    }

    #[inline]
    pub fn estimate_nanos(self, items: usize) -> u64 {
        u64::from(self.cost).saturating_mul(items as u64) >> 8
    }

    /// The pace after one more task. The quota grows only as far as tasks have shown, in case the
    /// first items were quick.
    #[inline]
    #[must_use]
    pub fn after(self, items: usize, nanos: u64) -> Pace {
        let measured = ((nanos << 8) / items.max(1) as u64).clamp(1, u32::MAX.into()) as u32;
        let cost = if nanos < OVERHEAD_NANOS { measured.min(self.cost) } else { measured };
        let fitting = ((TASK_NANOS << 8) / u64::from(cost)).max(1);
        Pace { cost, quota: fitting.min(u64::from(self.quota).max(4 * items as u64)) as u32 }
    }
}

/// A pace that any thread may read or replace. A lost update only costs a measurement.
pub struct SharedPace(AtomicU64);

impl Default for SharedPace {
    fn default() -> SharedPace {
        let shared = SharedPace(AtomicU64::new(0));
        shared.set(Pace::default());
        shared
    }
}

impl SharedPace {
    #[inline]
    pub fn get(&self) -> Pace {
        let word = self.0.load(Relaxed);
        Pace { cost: (word >> 32) as u32, quota: word as u32 }
    }

    #[inline]
    pub fn set(&self, pace: Pace) {
        self.0.store(u64::from(pace.cost) << 32 | u64::from(pace.quota), Relaxed);
    }
}
