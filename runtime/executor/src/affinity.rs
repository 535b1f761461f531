//! The kernel's sets of cores, and the threads that they apply to.

use std::mem;

use libc::{cpu_set_t, pid_t};

#[derive(Clone, Copy)]
pub(crate) struct Cores(cpu_set_t);

/// The thread id by which the affinity calls name the calling thread.
pub(crate) const CALLER: pid_t = 0;

impl Cores {
    /// The cores that a thread may use, or `None` if the kernel does not report them.
    pub fn of(thread: pid_t) -> Option<Cores> {
        // SAFETY: zeros are an empty set, and the call is given its size.
        unsafe {
            let mut set: cpu_set_t = mem::zeroed();
            (libc::sched_getaffinity(thread, size_of_val(&set), &mut set) == 0)
                .then_some(Cores(set))
        }
    }

    pub fn remove(&mut self, core: usize) {
        if core < libc::CPU_SETSIZE as usize {
            // SAFETY: the core is within the set.
            unsafe { libc::CPU_CLR(core, &mut self.0) }
        }
    }

    /// Returns false if the kernel refuses, as it does an empty set.
    pub fn apply_to(&self, thread: pid_t) -> bool {
        // SAFETY: the call reads only the set.
        unsafe { libc::sched_setaffinity(thread, size_of_val(&self.0), &self.0) == 0 }
    }
}

pub(crate) fn current_thread() -> pid_t {
    // SAFETY: the call has no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as pid_t }
}

pub(crate) fn current_core() -> Option<usize> {
    // SAFETY: the call has no preconditions.
    usize::try_from(unsafe { libc::sched_getcpu() }).ok()
}
