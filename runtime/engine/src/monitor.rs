//! The thread that keeps slow box calls from holding up anything else.
//!
//! Jobs take many records and hand their results on in batches, on the bet that calls are short.
//! When a job outlasts a tick, the monitor has its results handed on and its remaining records given
//! back. It sleeps while there is nothing to watch.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::job::{Desk, Pulse};
use crate::meter::Meter;
use crate::run::{Run, Settings};
use crate::sync::gate::Gate;
use crate::sync::{heavy_fence, light_fence};

const TICK: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct Monitor {
    asleep: AtomicBool,
    stopped: AtomicBool,
    alarm: Gate<()>,
}

struct Watch {
    desk: Arc<Desk>,
    pulse: Pulse,
    /// The desk has nothing to hand on until its pulse changes.
    settled: bool,
}

impl Monitor {
    /// Follows every change of a pulse.
    #[inline]
    pub fn rouse(&self) {
        light_fence();
        if self.asleep.load(Relaxed) && self.asleep.swap(false, Relaxed) {
            self.alarm.hand(());
        }
    }

    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
        self.alarm.close();
    }

    pub fn watch(&self, run: &Run) {
        let (mut watches, mut meter) = (Vec::new(), Meter::new(&run.pool));
        while !self.stopped.load(Relaxed) {
            if tick(run, &mut watches, &mut meter) {
                self.alarm.wait_for(TICK);
                continue;
            }
            self.asleep.store(true, Relaxed);
            heavy_fence();
            let unchanged = watches.iter().all(|watch| watch.desk.pulse() == watch.pulse);
            if unchanged && run.pool.new_desks(watches.len()).is_empty() {
                self.alarm.wait();
            }
            self.asleep.store(false, Relaxed);
        }
    }
}

/// Returns whether another tick is needed.
fn tick(run: &Run, watches: &mut Vec<Watch>, meter: &mut Meter) -> bool {
    let new = run.pool.new_desks(watches.len()).into_iter();
    watches.extend(new.map(|desk| Watch { desk, pulse: Pulse::default(), settled: true }));
    let (mut restless, mut slow, mut held_up) = (false, Vec::new(), 0);
    for watch in watches {
        let pulse = watch.desk.pulse();
        held_up += usize::from(pulse == watch.pulse && pulse.in_box());
        if pulse != watch.pulse {
            (watch.pulse, watch.settled, restless) = (pulse, !pulse.in_box(), true);
        } else if !watch.settled {
            watch.desk.nudge();
            slow.push(watch);
        }
    }
    if !slow.is_empty() {
        heavy_fence();
        restless = true;
    }
    for watch in slow {
        watch.settled = watch.desk.try_seize(|work| work.hand_on_for_owner());
    }
    // More workers than cores pay only if calls block, or are too slow to wait for.
    let Settings { workers, cores, .. } = run.settings;
    let needs_all = workers <= cores || meter.is_blocking(&run.pool, cores);
    run.pool.reserve_seats(if needs_all { 0 } else { workers.saturating_sub(cores + held_up) });
    // A worker wakes no other for short tasks, which it expects to get to itself.
    if run.pool.has_tasks() {
        run.pool.call_up(run);
    }
    restless
}
