//! Where a thread of the pool waits to be given a slot.
//!
//! A thread that passes its own slot on is about to sleep, but the kernel does not know that. It often
//! queues the woken thread behind a busy worker, and leaves the first thread's core idle for long. So
//! the woken thread is pinned to that core until it runs.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use libc::{cpu_set_t, pid_t};

use crate::Parker;

#[derive(Default)]
struct Shared {
    /// The slot, and the cores that the thread could use before it was pinned.
    parker: Parker<(usize, Option<cpu_set_t>)>,
    /// The kernel's number for the thread that waits here, or 0 before it has started.
    thread: AtomicI32,
}

#[derive(Clone, Default)]
pub struct SlotParker(Arc<Shared>);

impl SlotParker {
    /// Gives the thread a vacant slot.
    pub(crate) fn give(&self, slot: usize) {
        self.0.parker.unpark((slot, None));
    }

    /// Gives the thread the caller's slot and core. The caller must sleep next.
    pub(crate) fn hand_over(&self, slot: usize) {
        let thread = Some(self.0.thread.load(Relaxed)).filter(|&thread| thread != 0);
        self.0.parker.unpark((slot, thread.and_then(pin_to_own_core)));
    }

    /// Names the thread that is pinned. This must precede its offer to wait here.
    pub(crate) fn register(&self, thread: pid_t) {
        self.0.thread.store(thread, Relaxed);
    }

    /// Waits for a slot. Returns `None` once the pool stops.
    pub(crate) fn park(&self) -> Option<usize> {
        let (slot, cores) = self.0.parker.park()?;
        cores.into_iter().for_each(|cores| _ = set_affinity(0, &cores));
        Some(slot)
    }

    pub(crate) fn close(&self) {
        self.0.parker.close();
    }
}

pub(crate) fn current_thread() -> pid_t {
    // SAFETY: the call has no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as pid_t }
}

/// Returns the thread's cores so far. Does nothing if the caller's is not among them, or the kernel
/// refuses.
fn pin_to_own_core(thread: pid_t) -> Option<cpu_set_t> {
    // SAFETY: zeros are an empty set, each call gets the size of its set, and `core` is within one.
    unsafe {
        let (mut before, mut only): (cpu_set_t, cpu_set_t) = (mem::zeroed(), mem::zeroed());
        let core =
            usize::try_from(libc::sched_getcpu()).ok().filter(|&it| it < 8 * size_of_val(&only))?;
        libc::CPU_SET(core, &mut only);
        let is_allowed = libc::sched_getaffinity(thread, size_of_val(&before), &mut before) == 0
            && libc::CPU_ISSET(core, &before);
        (is_allowed && set_affinity(thread, &only)).then_some(before)
    }
}

/// Thread 0 is the caller.
fn set_affinity(thread: pid_t, cores: &cpu_set_t) -> bool {
    // SAFETY: the call reads only the set.
    unsafe { libc::sched_setaffinity(thread, size_of_val(cores), cores) == 0 }
}
