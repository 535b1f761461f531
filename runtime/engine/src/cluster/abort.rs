//! Ends the whole job when one rank cannot go on. Not every launcher does so by itself, and the other
//! ranks would wait for ever.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// `MPI_Abort` may wait for a lock that a crashed thread holds. `SIGALRM` then ends the process.
const TIMEOUT_SECONDS: u32 = 5;

/// The shim's function, and the rank's process. A child that a box has forked is no part of the job.
static JOB: OnceLock<(extern "C" fn(c_int), u32)> = OnceLock::new();
static IS_OVER: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    fn on_exit(function: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// From now on, [`abort_job`] and a call of `exit` end the job.
pub fn arm(abort: extern "C" fn(c_int)) {
    _ = JOB.set((abort, std::process::id()));
    // SAFETY: the function may run at any time.
    unsafe { on_exit(at_exit, ptr::null_mut()) };
}

/// Called when all ranks end together, so that `exit` no longer aborts the job.
pub fn disarm() {
    IS_OVER.store(true, Relaxed);
}

/// Aborts the MPI job. Returns only if this process is no rank of a running job, or the job is
/// being ended already.
pub fn abort_job(status: c_int) {
    if let Some(&(abort, process)) = JOB.get()
        && process == std::process::id()
        && !IS_OVER.swap(true, Relaxed)
    {
        // SAFETY: the call is async-signal-safe, and takes no pointer.
        unsafe { libc::alarm(TIMEOUT_SECONDS) };
        abort(status);
    }
}

/// Aborts the job when this rank calls `exit`. A job that is cut short has failed, so a status of 0
/// becomes 1.
extern "C" fn at_exit(status: c_int, _: *mut c_void) {
    // SAFETY: null stands for all streams. `exit` would flush them only after this function.
    unsafe { libc::fflush(ptr::null_mut()) };
    abort_job(if status & 0xff == 0 { 1 } else { status });
}
