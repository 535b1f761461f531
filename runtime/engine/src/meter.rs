//! Whether the process keeps its cores busy.

use std::time::{Duration, Instant};

/// The kernel brings the time of running threads up to date only every few milliseconds.
const WINDOW: Duration = Duration::from_millis(12);
const SATURATED: f64 = 0.7;

pub struct Meter {
    since: Instant,
    used: Duration,
    is_saturated: bool,
}

/// Not through rustix, whose own search for the vDSO crashes under valgrind.
fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Meter {
    pub fn new() -> Meter {
        Meter { since: Instant::now(), used: processor_time(), is_saturated: false }
    }

    /// Goes by the last whole window.
    pub fn is_saturated(&mut self, cores: usize) -> bool {
        let elapsed = self.since.elapsed();
        if elapsed >= WINDOW {
            let before = std::mem::replace(self, Meter::new()).used;
            self.is_saturated = self.used - before >= elapsed.mul_f64(SATURATED * cores as f64);
        }
        self.is_saturated
    }
}
