//! A thread that runs user code, with a wide guard below its stack.
//!
//! A function that was compiled without stack probes can step over a guard of one page with a large
//! frame, and write to whatever lies beyond. The standard library's threads have no other size.

use std::ffi::{CStr, c_void};
use std::mem::{self, MaybeUninit};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{io, ptr};

use crate::threads::thread_local_bytes;
use crate::{PAGE_BYTES, PoolSettings};

/// The size of the wide guard. It takes address space, but no memory.
const GUARD_BYTES: usize = 256 << 20;
const NAME: &CStr = c"snet-worker";

type Work = Box<dyn FnOnce() + Send>;

/// Dropping it detaches the thread.
pub(crate) struct WorkerThread(libc::pthread_t);

impl WorkerThread {
    pub(crate) fn spawn(
        settings: PoolSettings,
        work: impl FnOnce() + Send + 'static,
    ) -> io::Result<Self> {
        // One extra page lets a task choose its stack pointer modulo the page size, to avoid 4K aliasing.
        let bytes = settings.stack_bytes.saturating_add(thread_local_bytes() + PAGE_BYTES);
        let bytes = bytes.checked_next_multiple_of(PAGE_BYTES).ok_or(io::ErrorKind::OutOfMemory)?;
        let work = Box::into_raw(Box::new(Box::new(work) as Work));
        // SAFETY: `work` is a live box, and no attempt follows one that succeeds.
        let attempt = |guard_bytes| unsafe { create(bytes, guard_bytes, work) };
        let thread = match addresses_are_limited() || settings.has_narrow_guards {
            true => attempt(PAGE_BYTES),
            false => attempt(GUARD_BYTES).or_else(|_| attempt(PAGE_BYTES)),
        };
        // SAFETY: no thread has started, so the box is still ours.
        thread.inspect_err(|_| drop(unsafe { Box::from_raw(work) }))
    }

    pub(crate) fn join(self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
        mem::forget(self);
    }
}

impl Drop for WorkerThread {
    fn drop(&mut self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_detach(self.0) };
    }
}

/// Under `ulimit -v`, guards would take the room of the user's data.
fn addresses_are_limited() -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live local.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur != libc::RLIM_INFINITY
}

/// # Safety
///
/// `work` comes from `Box::into_raw`. On success the new thread owns it.
unsafe fn create(
    stack_bytes: usize,
    guard_bytes: usize,
    work: *mut Work,
) -> io::Result<WorkerThread> {
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), 0);
    // SAFETY: the attributes are initialised first and destroyed last.
    let error = unsafe {
        let attributes = attributes.as_mut_ptr();
        libc::pthread_attr_init(attributes);
        libc::pthread_attr_setguardsize(attributes, guard_bytes);
        let error = match libc::pthread_attr_setstacksize(
            attributes,
            stack_bytes.max(libc::PTHREAD_STACK_MIN),
        ) {
            0 => libc::pthread_create(&mut thread, attributes, run, work.cast()),
            error => error,
        };
        libc::pthread_attr_destroy(attributes);
        error
    };
    if error == 0 { Ok(WorkerThread(thread)) } else { Err(io::Error::from_raw_os_error(error)) }
}

extern "C" fn run(work: *mut c_void) -> *mut c_void {
    // SAFETY: the name is a C string of under 16 bytes, and `create` gave this thread the box.
    let work = unsafe {
        libc::pthread_setname_np(libc::pthread_self(), NAME.as_ptr());
        Box::from_raw(work.cast::<Work>())
    };
    // A panic has printed its message, and ends only this thread.
    _ = catch_unwind(AssertUnwindSafe(work));
    ptr::null_mut()
}
