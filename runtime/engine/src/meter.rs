//! Whether the workers spend their time blocked in boxes, and so leave cores free.

use std::time::{Duration, Instant};

use crate::pool::Pool;

/// The kernel brings the time of running threads up to date only every few milliseconds.
const WINDOW: Duration = Duration::from_millis(12);
const MOST: f64 = 0.7;

pub struct Meter {
    since: Instant,
    used: Duration,
    busy: Duration,
    is_blocking: bool,
}

/// Not through rustix, whose own search for the vDSO crashes under valgrind.
fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Meter {
    pub fn new(pool: &Pool) -> Meter {
        let (used, busy) = (processor_time(), pool.busy_times().sum());
        Meter { since: Instant::now(), used, busy, is_blocking: false }
    }

    /// Goes by the last whole window.
    pub fn is_blocking(&mut self, pool: &Pool, cores: usize) -> bool {
        let elapsed = self.since.elapsed();
        if elapsed >= WINDOW {
            let before = std::mem::replace(self, Meter::new(pool));
            let possible = (self.busy - before.busy).min(elapsed * cores as u32);
            self.is_blocking = self.used - before.used < possible.mul_f64(MOST);
        }
        self.is_blocking
    }
}
