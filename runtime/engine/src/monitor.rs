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
use crate::run::Run;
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
        let mut watches = Vec::new();
        while !self.stopped.load(Relaxed) {
            if tick(run, &mut watches) {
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
fn tick(run: &Run, watches: &mut Vec<Watch>) -> bool {
    let new = run.pool.new_desks(watches.len()).into_iter();
    watches.extend(new.map(|desk| Watch { desk, pulse: Pulse::default(), settled: true }));
    let (mut restless, mut slow) = (false, Vec::new());
    for watch in watches {
        let pulse = watch.desk.pulse();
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
    // A worker wakes no other for short tasks, which it expects to get to itself.
    if run.pool.has_tasks() {
        run.pool.call_up(run);
    }
    restless
}
