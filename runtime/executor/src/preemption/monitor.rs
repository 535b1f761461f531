//! The thread that preempts slow tasks. It sleeps while there is nothing to watch.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::cpu_meter::CpuMeter;
use crate::sync::{heavy_fence, light_fence};
use crate::{Parker, Pool, PoolSettings, WakeFlag};

/// After so many ticks in a row with no vacant slot, a tick lasts `SLOW_TICK` periods.
const SATURATED_TICKS: u32 = 8;
const SLOW_TICK: u32 = 4;

/// A counter that a worker advances when it makes progress, and whether it may now be in foreign code.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Heartbeat(pub u64);

impl Heartbeat {
    #[inline]
    #[must_use]
    pub fn next(self, is_preemptible: bool) -> Heartbeat {
        Heartbeat((self.0 | 1) + 1 + u64::from(is_preemptible))
    }

    #[inline]
    pub fn is_preemptible(self) -> bool {
        self.0 & 1 != 0
    }
}

/// What the monitor sees of a worker thread.
pub trait Preemptible: Send + Sync {
    fn heartbeat(&self) -> Heartbeat;

    /// See [`Preemption::request`](super::Preemption::request).
    fn request(&self);

    /// See [`Preemption::try_preempt`](super::Preemption::try_preempt).
    fn try_preempt(&self) -> bool;
}

struct Watch {
    worker: Arc<dyn Preemptible>,
    heartbeat: Heartbeat,
    /// The worker has nothing to hand on until its heartbeat changes.
    is_settled: bool,
}

/// For how many ticks in a row no slot has been vacant. No worker could then take the records
/// that preemption hands on, while each tick takes a core from one. So the monitor looks less often,
/// and output that was made before a slow call waits a few milliseconds longer.
#[derive(Default)]
struct Saturation(u32);

impl Saturation {
    /// The number of periods until the next tick.
    fn next_tick(&mut self, is_saturated: bool) -> u32 {
        self.0 = if is_saturated { self.0.saturating_add(1) } else { 0 };
        if self.0 > SATURATED_TICKS { SLOW_TICK } else { 1 }
    }
}

#[derive(Default)]
pub struct Monitor {
    /// The workers that have registered since the last tick, and are not watched yet.
    newcomers: Mutex<Vec<Arc<dyn Preemptible>>>,
    wake_flag: WakeFlag,
    stopped: Parker<()>,
}

impl Monitor {
    pub fn register(&self, worker: Arc<dyn Preemptible>) {
        self.newcomers.lock().unwrap().push(worker);
    }

    /// Must follow every change of a heartbeat.
    #[inline]
    pub fn notify(&self) {
        self.wake_flag.notify(light_fence);
    }

    pub fn stop(&self) {
        self.stopped.close();
        self.wake_flag.close();
    }

    /// Looks at the workers once in each `period`, or less often while all are busy, until [`Monitor::stop`].
    pub fn run<T>(&self, pool: &Pool<T>, period: Duration) {
        let (mut watches, mut meter) = (Vec::new(), CpuMeter::new(pool.busy_times().sum()));
        let mut saturation = Saturation::default();
        loop {
            let watch =
                |worker| Watch { worker, heartbeat: Heartbeat::default(), is_settled: true };
            watches.extend(self.newcomers.lock().unwrap().drain(..).map(watch));
            let (is_active, stuck) = preempt_slow_tasks(&mut watches);
            open_slots(pool, &mut meter, stuck);
            let has_work = || {
                watches.iter().any(|watch| watch.worker.heartbeat() != watch.heartbeat)
                    || !self.newcomers.lock().unwrap().is_empty()
            };
            let tick = period * saturation.next_tick(is_active && pool.is_busy());
            let is_stopped = match is_active {
                true => self.stopped.sleep(tick),
                false => !self.wake_flag.wait(heavy_fence, has_work),
            };
            if is_stopped {
                return;
            }
        }
    }
}

/// Returns whether another tick is needed, and how many workers have been in one call since the last.
fn preempt_slow_tasks(watches: &mut [Watch]) -> (bool, usize) {
    let (mut is_active, mut slow, mut stuck) = (false, Vec::new(), 0);
    for watch in watches {
        let heartbeat = watch.worker.heartbeat();
        if heartbeat != watch.heartbeat {
            (watch.heartbeat, watch.is_settled) = (heartbeat, !heartbeat.is_preemptible());
            is_active = true;
            continue;
        }
        stuck += usize::from(heartbeat.is_preemptible());
        if !watch.is_settled {
            watch.worker.request();
            slow.push(watch);
        }
    }
    if !slow.is_empty() {
        heavy_fence();
        is_active = true;
    }
    slow.into_iter().for_each(|watch| watch.is_settled = watch.worker.try_preempt());
    (is_active, stuck)
}

/// Decides how many slots may be in use. More workers than cores help only if tasks block in system
/// calls, or to replace the `stuck` workers, which are in long calls.
fn open_slots<T>(pool: &Pool<T>, meter: &mut CpuMeter, stuck: usize) {
    let PoolSettings { workers, cores, .. } = pool.settings;
    let needs_all = workers <= cores || meter.is_blocking(pool.busy_times().sum(), cores);
    let reserved = if needs_all { 0 } else { workers.saturating_sub(cores + stuck) };
    pool.reserved.store(reserved as u64, Relaxed);
    // A worker wakes no other for short tasks, because it expects to run them itself. If it is
    // stuck, they would wait.
    if pool.has_tasks() {
        pool.wake_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_slow_only_from_a_long_saturation_to_the_first_vacant_slot() {
        let mut saturation = Saturation::default();
        for _ in 0..2 {
            let ticks = Vec::from_iter((0..10).map(|_| saturation.next_tick(true)));
            assert_eq!(ticks, [1, 1, 1, 1, 1, 1, 1, 1, 4, 4]);
            assert_eq!(saturation.next_tick(false), 1);
        }
    }
}
