//! Names the box that crashes, or that runs out of memory.

mod cause;

use std::cell::Cell;
use std::ffi::c_int;
use std::fmt::Arguments;
use std::fs::File;
use std::io::{Cursor, Write};
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{mem, ptr};

use snet_abi::BoxPlan;
use snet_ffi::WorkerShared;
use snet_host::files::Blocking;
use snet_host::words;
use snet_scheduler::Run;

use self::cause::{Cause, SIGNALS};
use super::process::is_forked_child;
use super::{FAILED, console};

/// Time for the other threads to write the results that are finished.
const GRACE: Duration = Duration::from_millis(50);
/// How long the record of a crashed call may take to show.
const TIMEOUT_SECONDS: u32 = 1;
/// Enough for `MPI_Abort` too.
const HANDLER_STACK_BYTES: usize = 256 << 10;

thread_local! {
    static WORKER: Cell<Option<(*const Run, *const WorkerShared)>> = const { Cell::new(None) };
    static STACK_LIMIT: Cell<usize> = const { Cell::new(0) };
    static IS_REPORTER: Cell<bool> = const { Cell::new(false) };
}

static IS_REPORTED: AtomicBool = AtomicBool::new(false);

pub fn install() {
    snet_data::on_out_of_memory(out_of_memory);
    SIGNALS.iter().for_each(|&(signal, _)| catch(signal));
}

fn catch(signal: c_int) {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the form that the flags announce.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_SIGINFO | libc::SA_NODEFER;
        libc::sigaction(signal, &action, ptr::null_mut());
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
    STACK_LIMIT.set(cause::stack_limit());
    WORKER.set(Some((run, shared)));
    work();
    WORKER.set(None);
    use_stack(libc::SS_DISABLE);
}

/// The box that this thread is running, its position in the source, and the worker.
fn running_box() -> Option<(&'static BoxPlan, &'static str, &'static WorkerShared)> {
    // SAFETY: both outlive the call of `watch_thread` that set them, which never returns once the
    // callers of this function have run.
    let (run, shared) = WORKER.get().map(|(run, shared)| unsafe { (&*run, &*shared) })?;
    let call = shared.running_callee()?;
    Some((call, words::site(run.plan(), call.site), shared))
}

/// Writes to standard error without allocating or locking.
fn say(text: Arguments) {
    let mut line = Cursor::new([0; 4096]);
    _ = line.write_fmt(text);
    // SAFETY: the descriptor is open for as long as the program runs, and the file never closes it.
    let stderr = ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) });
    _ = Blocking(&*stderr).write_all(&line.get_ref()[..line.position() as usize]);
}

/// Starts the program's last message. A thread that is not the first waits here for the exit.
fn begin_report(message: Arguments) {
    while IS_REPORTED.swap(true, Ordering::Relaxed) {
        std::thread::sleep(Duration::MAX);
    }
    IS_REPORTER.set(true);
    say(format_args!("{}: error: {message}", console::name()));
}

fn end_report() -> ! {
    say(format_args!("\n"));
    std::thread::sleep(GRACE);
    crate::cluster::abort_job(FAILED);
    // SAFETY: the call is async-signal-safe.
    unsafe { libc::_exit(FAILED) }
}

fn out_of_memory(bytes: usize) -> ! {
    let advice = "the workers' stacks count against `ulimit -d` and `-v`, and --stack or -w makes them take less";
    match running_box() {
        _ if IS_REPORTER.get() => {}
        Some((BoxPlan { name, .. }, site, _)) => begin_report(format_args!(
            "{site}: out of memory: box `{name}` needs {bytes} more bytes; {advice}"
        )),
        None => {
            begin_report(format_args!("out of memory: the run needs {bytes} more bytes; {advice}"))
        }
    }
    end_report()
}

extern "C" fn handle(signal: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    if signal == libc::SIGALRM || IS_REPORTER.get() {
        end_report();
    }
    // A forked child dies of its signal, which the box sees through `waitpid`.
    if is_forked_child() || cause::comes_from_outside(info) {
        // SAFETY: these calls are async-signal-safe.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    let cause = Cause::of(info, context, STACK_LIMIT.get());
    let Some((BoxPlan { name, .. }, site, worker)) = running_box() else {
        begin_report(format_args!(
            "{cause} in a thread of a box, or in the runtime after a box gave C4SNetOut a wrong \
             value or freed a field that it did not own"
        ));
        end_report()
    };
    begin_report(format_args!("{site}: box `{name}` crashed: {cause}"));
    // Showing the record reads fields and allocates, so after a crash it may crash or wait for a lock
    // that this thread holds. Either brings a signal, which ends the message without the record.
    catch(libc::SIGALRM);
    // SAFETY: `alarm` is async-signal-safe. This thread is inside the call, and the process ends.
    let record = unsafe {
        libc::alarm(TIMEOUT_SECONDS);
        worker.show_running_record()
    };
    // Freeing the text could wait for a lock too, so it is kept.
    if let Some(record) = &record {
        say(format_args!(", for the record {record}"));
    }
    end_report()
}
