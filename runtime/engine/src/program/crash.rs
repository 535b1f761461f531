//! Names the box that crashes, or that runs out of memory.

use std::cell::Cell;
use std::ffi::c_int;
use std::fmt::Arguments;
use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{mem, ptr};

use snet_abi::{BoxPlan, Kind};
use snet_ffi::WorkerShared;
use snet_host::words;
use snet_scheduler::Run;

use super::{FAILED, console};

const SIGNALS: [(c_int, &str); 5] = [
    (
        libc::SIGSEGV,
        "segmentation fault (SIGSEGV); if its stack is too small, raise it with --stack",
    ),
    (libc::SIGBUS, "bus error (SIGBUS)"),
    (libc::SIGFPE, "arithmetic error (SIGFPE)"),
    (libc::SIGILL, "illegal instruction (SIGILL)"),
    (libc::SIGABRT, "aborted (SIGABRT)"),
];

/// Time for the other threads to write the results that are finished.
const GRACE: Duration = Duration::from_millis(50);
const HANDLER_STACK_BYTES: usize = 64 << 10;

thread_local! {
    static WORKER: Cell<Option<(*const Run, *const WorkerShared)>> = const { Cell::new(None) };
}

pub fn install() {
    snet_data::on_out_of_memory(out_of_memory);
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
pub fn watch_thread(run: &Run, shared: &WorkerShared, work: &mut dyn FnMut()) {
    let mut memory = Vec::<u8>::with_capacity(HANDLER_STACK_BYTES);
    let ss_sp = memory.as_mut_ptr().cast();
    let use_stack = |ss_flags| {
        let stack = libc::stack_t { ss_sp, ss_flags, ss_size: HANDLER_STACK_BYTES };
        // SAFETY: the stack is disabled before its memory is freed.
        unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
    };
    use_stack(0);
    WORKER.set(Some((run, shared)));
    work();
    WORKER.set(None);
    use_stack(libc::SS_DISABLE);
}

/// The box that this thread is running, and its position in the source.
fn running_box() -> Option<(&'static BoxPlan, &'static str)> {
    // SAFETY: both outlive the call of `watch_thread` that set them, which never returns once the
    // callers of this function have run.
    let (run, shared) = WORKER.get().map(|(run, shared)| unsafe { (&*run, &*shared) })?;
    let Kind::Box(call) = &run.plan().stations[shared.running_box()? as usize].kind else {
        return None;
    };
    Some((call, words::site(run.plan(), call.site)))
}

/// Writes an error without allocating or locking.
fn say(message: Arguments) {
    let mut line = Cursor::new([0; 4096]);
    _ = writeln!(line, "{}: error: {message}", console::name());
    // SAFETY: the call is async-signal-safe, and the buffer is as long as it is said to be.
    unsafe {
        libc::write(libc::STDERR_FILENO, line.get_ref().as_ptr().cast(), line.position() as usize)
    };
}

fn exit_soon() -> ! {
    std::thread::sleep(GRACE);
    // SAFETY: the call is async-signal-safe.
    unsafe { libc::_exit(FAILED) }
}

fn out_of_memory(bytes: usize) -> ! {
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    let advice = "the workers' stacks count against `ulimit -d` and `-v`, and --stack or -w makes them take less";
    match running_box() {
        _ if IS_REPORTED.swap(true, Ordering::Relaxed) => {}
        Some((BoxPlan { name, .. }, site)) => {
            say(format_args!(
                "{site}: out of memory: box `{name}` needs {bytes} more bytes; {advice}"
            ));
        }
        None => say(format_args!("out of memory: the run needs {bytes} more bytes; {advice}")),
    }
    exit_soon()
}

extern "C" fn handle(signal: c_int) {
    let cause = SIGNALS.iter().find(|(known, _)| *known == signal).map_or("", |(_, cause)| cause);
    if let Some((BoxPlan { name, .. }, site)) = running_box() {
        say(format_args!("{site}: box `{name}` crashed: {cause}"));
        exit_soon();
    }
    say(format_args!("crash outside the boxes; did one emit or free a field that it did not own?"));
    // SAFETY: these calls are async-signal-safe.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
