//! Names the box that crashes.

use std::cell::Cell;
use std::ffi::c_int;
use std::io::{Cursor, Write};
use std::time::Duration;
use std::{mem, ptr};

use snet_abi::Kind;
use snet_host::words;

use super::{FAILED, console};
use crate::job::Desk;
use crate::run::Run;

const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "segmentation fault (SIGSEGV); if its stack is too small, raise it with -s"),
    (libc::SIGBUS, "bus error (SIGBUS)"),
    (libc::SIGFPE, "arithmetic error (SIGFPE)"),
    (libc::SIGILL, "illegal instruction (SIGILL)"),
    (libc::SIGABRT, "aborted (SIGABRT)"),
];

/// Time for the other threads to write the results that are finished.
const GRACE: Duration = Duration::from_millis(50);
const HANDLER_STACK_BYTES: usize = 64 << 10;

thread_local! {
    static WORKER: Cell<Option<(*const Run, *const Desk)>> = const { Cell::new(None) };
}

pub fn install() {
    for (signal, _) in SIGNALS {
        // SAFETY: zeros are a valid `sigaction`, and the handler is async-signal-safe.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

/// Runs a worker with a second stack for the handler, since a box may have used up the first.
pub fn watch_thread(run: &Run, desk: &Desk, work: &mut dyn FnMut()) {
    let mut memory = Vec::<u8>::with_capacity(HANDLER_STACK_BYTES);
    let ss_sp = memory.as_mut_ptr().cast();
    let use_stack = |ss_flags| {
        let stack = libc::stack_t { ss_sp, ss_flags, ss_size: HANDLER_STACK_BYTES };
        // SAFETY: the stack is disabled before its memory is freed.
        unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
    };
    use_stack(0);
    WORKER.set(Some((run, desk)));
    work();
    WORKER.set(None);
    use_stack(libc::SS_DISABLE);
}

/// Neither allocates nor locks.
extern "C" fn handle(signal: c_int) {
    let cause = SIGNALS.iter().find(|(known, _)| *known == signal).map_or("", |(_, cause)| cause);
    // SAFETY: both outlive the call of `watch_thread` that set them.
    let worker = WORKER.get().map(|(run, desk)| unsafe { (&*run, &*desk) });
    let station =
        worker.and_then(|(run, desk)| Some((run, &run.stations[desk.running_box()? as usize])));
    let (mut line, name) = (Cursor::new([0; 4096]), console::name());
    _ = match station.map(|(run, station)| (run, &station.plan.kind)) {
        Some((run, Kind::Box(call))) => {
            writeln!(
                line,
                "{name}: error: {}: box `{}` crashed: {cause}",
                words::site(&run.network.plan, call.site),
                call.name
            )
        }
        _ => writeln!(
            line,
            "{name}: error: crash outside the boxes; did one emit or free a field that it did not own?"
        ),
    };
    // SAFETY: these calls are async-signal-safe, and the buffer is as long as it is said to be.
    unsafe {
        libc::write(libc::STDERR_FILENO, line.get_ref().as_ptr().cast(), line.position() as usize);
        if station.is_some() {
            std::thread::sleep(GRACE);
            libc::_exit(FAILED);
        }
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
