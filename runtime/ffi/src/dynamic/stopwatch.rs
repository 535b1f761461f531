//! Times a box call.
//!
//! A long call is often preempted, which says nothing of its function. So it counts its processor time, unless it has
//! blocked. That takes system calls, which are too slow for a short one.

use std::mem::MaybeUninit;
use std::time::Instant;

const LONG_CALL_NANOS: f64 = 100_000.0;

#[derive(Clone, Copy)]
struct ThreadUsage {
    nanos: i64,
    /// How often the thread has blocked.
    waits: i64,
}

impl ThreadUsage {
    fn now() -> Option<ThreadUsage> {
        let (mut time, mut usage) =
            (MaybeUninit::<libc::timespec>::uninit(), MaybeUninit::<libc::rusage>::uninit());
        // SAFETY: each call fills its structure if it succeeds.
        unsafe {
            let is_known = libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, time.as_mut_ptr())
                == 0
                && libc::getrusage(libc::RUSAGE_THREAD, usage.as_mut_ptr()) == 0;
            is_known.then(|| {
                let time = time.assume_init();
                ThreadUsage {
                    nanos: time.tv_sec * 1_000_000_000 + time.tv_nsec,
                    waits: usage.assume_init().ru_nvcsw,
                }
            })
        }
    }
}

#[derive(Clone, Copy)]
pub struct Stopwatch {
    usage: Option<ThreadUsage>,
    began: Instant,
}

impl Stopwatch {
    /// `expected_nanos` is zero if nothing is known of the call's length.
    pub fn start(expected_nanos: f64) -> Stopwatch {
        let may_be_long = expected_nanos == 0.0 || expected_nanos >= LONG_CALL_NANOS;
        Stopwatch { usage: may_be_long.then(ThreadUsage::now).flatten(), began: Instant::now() }
    }

    pub fn nanos(self) -> f64 {
        let wall = self.began.elapsed().as_nanos() as f64;
        match self.usage.and_then(|before| Some((before, ThreadUsage::now()?))) {
            Some((before, after)) if before.waits == after.waits => {
                wall.min((after.nanos - before.nanos) as f64)
            }
            _ => wall,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_time_for_which_a_call_blocks_counts() {
        let stopwatch = super::Stopwatch::start(0.0);
        std::thread::sleep(std::time::Duration::from_millis(20));
        assert!(stopwatch.nanos() >= 2e7);
    }
}
