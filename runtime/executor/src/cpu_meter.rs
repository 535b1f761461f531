//! Finds out whether workers spend their time blocked in system calls, and so leave cores free.

use std::time::{Duration, Instant};

/// The kernel brings the time of running threads up to date only every few milliseconds.
const WINDOW: Duration = Duration::from_millis(12);
/// Workers count as blocking if they use less than this share of the processor time that they could.
const BLOCKING_SHARE: f64 = 0.7;

pub struct CpuMeter {
    since: Instant,
    used: Duration,
    busy: Duration,
    is_blocking: bool,
}

/// The CPU time of the process. This does not use rustix, whose own search for the vDSO crashes
/// under valgrind.
fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl CpuMeter {
    /// `busy` is the wall time that all workers together have spent in tasks so far.
    pub fn new(busy: Duration) -> CpuMeter {
        CpuMeter { since: Instant::now(), used: processor_time(), busy, is_blocking: false }
    }

    /// Whether the workers were mostly blocked during the last complete measuring window.
    pub fn is_blocking(&mut self, busy: Duration, cores: usize) -> bool {
        let elapsed = self.since.elapsed();
        if elapsed >= WINDOW {
            let before = std::mem::replace(self, CpuMeter::new(busy));
            let possible = (self.busy - before.busy).min(elapsed * cores as u32);
            self.is_blocking = self.used - before.used < possible.mul_f64(BLOCKING_SHARE);
        }
        self.is_blocking
    }
}
