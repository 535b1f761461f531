//! Signals during a simulation. SIGUSR1 asks for a report; SIGINT and SIGTERM stop the chip first,
//! so that the figures up to then are not lost.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use libc::{SIGINT, SIGTERM, SIGUSR1};
use snet_host::process::is_ignored;
use snet_microgrid_host::Requests;

/// How often to check for a stop signal. A simulation that is still running at the second check
/// after one is blocked on a stream, and is killed.
const PATIENCE: Duration = Duration::from_secs(1);

static REQUESTS: Requests =
    Requests { report: AtomicBool::new(false), stop: AtomicBool::new(false) };
static RECEIVED: AtomicI32 = AtomicI32::new(0);

extern "C" fn handle(signal: c_int) {
    if signal == SIGUSR1 {
        REQUESTS.report.store(true, Relaxed);
    } else {
        RECEIVED.store(signal, Relaxed);
        REQUESTS.stop.store(true, Relaxed);
    }
}

/// Runs a simulation with these handlers installed. They replace those of the build, which would
/// end the process at once.
pub fn during<T>(simulation: impl FnOnce(&Requests) -> T) -> T {
    for signal in [SIGINT, SIGTERM].into_iter().filter(|&it| !is_ignored(it)).chain([SIGUSR1]) {
        // SAFETY: the handler only stores to atomics.
        unsafe { libc::signal(signal, handle as extern "C" fn(c_int) as libc::sighandler_t) };
    }
    let (_running, ended) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        let mut overdue = None;
        while ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            if let Some(signal) = std::mem::replace(&mut overdue, received()) {
                die_of(signal);
            }
        }
    });
    simulation(&REQUESTS)
}

/// The signal that has asked the process to end.
pub fn received() -> Option<c_int> {
    Some(RECEIVED.load(Relaxed)).filter(|&signal| signal != 0)
}

pub fn die_of(signal: c_int) -> ! {
    _ = signal_hook::low_level::emulate_default_handler(signal);
    signal_hook::low_level::exit(1)
}
