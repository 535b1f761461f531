//! Where a thread of the pool waits to be given a slot.
//!
//! The kernel often queues a woken thread behind a busy worker and leaves another core idle for long,
//! above all in a virtual machine. So until it runs, a woken thread is kept off the workers' cores.

use std::sync::Arc;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use libc::pid_t;

use crate::Parker;
use crate::affinity::{CALLER, Cores};

#[derive(Default)]
struct Shared {
    /// The slot, and the cores to allow again if some were taken away.
    parker: Parker<(usize, Option<Cores>)>,
    /// The kernel's number for the thread that waits here, or 0 before it has started.
    thread: AtomicI32,
}

#[derive(Clone, Default)]
pub struct SlotParker(Arc<Shared>);

impl SlotParker {
    pub(crate) fn give(&self, slot: usize, busy_cores: impl Iterator<Item = usize>) {
        self.0.parker.unpark((slot, self.keep_off(busy_cores)));
    }

    /// Removes the busy cores from the parked thread's affinity. If that succeeds, returns the old
    /// affinity for the thread to restore.
    fn keep_off(&self, busy_cores: impl Iterator<Item = usize>) -> Option<Cores> {
        let mut busy_cores = busy_cores.peekable();
        busy_cores.peek()?;
        let thread = Some(self.0.thread.load(Relaxed)).filter(|&thread| thread != 0)?;
        let allowed = Cores::of(thread)?;
        let mut idle = allowed;
        busy_cores.for_each(|core| idle.remove(core));
        idle.apply_to(thread).then_some(allowed)
    }

    /// Records which thread parks here. This must be called before the parker is handed to any
    /// other thread.
    pub(crate) fn register(&self, thread: pid_t) {
        self.0.thread.store(thread, Relaxed);
    }

    /// Waits for a slot. Returns `None` once the pool stops.
    pub(crate) fn park(&self) -> Option<usize> {
        let (slot, allowed) = self.0.parker.park()?;
        if let Some(cores) = allowed {
            cores.apply_to(CALLER);
        }
        Some(slot)
    }

    pub(crate) fn close(&self) {
        self.0.parker.close();
    }
}
