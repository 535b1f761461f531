//! Handles SIGINT, SIGTERM and a box's call of `exit`, which end the program, and SIGUSR1, which
//! asks for a report.

use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1};
use signal_hook::iterator::{Handle, Signals};
use signal_hook::low_level::emulate_default_handler;
use snet_host::process::is_ignored;
use snet_scheduler::Run;

use super::process::is_forked_child;
use super::{FAILED, Program, console};

/// Time for the monitor to hand on the finished results of jobs that are in slow calls.
const SETTLE: Duration = Duration::from_millis(10);
/// How long a stream or a busy cell is waited for.
const TIMEOUT: Duration = Duration::from_secs(1);

static RUNNING: Mutex<Option<(Arc<Program>, Arc<Run>)>> = Mutex::new(None);

/// Opening a socket or a pipe may take long, and SIGUSR1 must not end the program meanwhile.
pub fn survive_early_requests() {
    // SAFETY: this installs no handler.
    unsafe { libc::signal(SIGUSR1, libc::SIG_IGN) };
}

/// The thread that acts on signals, and whether one has come that ends the program.
pub struct Listener {
    handle: Handle,
    thread: JoinHandle<Signals>,
    is_interrupted: Arc<AtomicBool>,
}

impl Listener {
    /// After such a signal this never returns, so that the run cannot end as if its results were complete.
    pub fn wait_if_interrupted(&self) {
        while self.is_interrupted.load(SeqCst) {
            std::thread::park();
        }
    }

    pub fn stop(self) {
        // This writes to a socket. The thread returns the other end, since closing it first would
        // raise SIGPIPE.
        self.handle.close();
        _ = self.thread.join();
    }
}

pub fn install(program: &Arc<Program>, run: &Arc<Run>) -> Result<Listener, String> {
    *RUNNING.lock().unwrap() = Some((program.clone(), run.clone()));
    // SAFETY: the function may run at any time.
    unsafe { libc::atexit(at_exit) };
    let cannot_start = |error| format!("cannot start: {error}");
    let endings = Vec::from_iter([SIGINT, SIGTERM].into_iter().filter(|&it| !is_ignored(it)));
    // A forked child inherits the handlers, which would pass its signals on to this process. This one runs first.
    for signal in endings.iter().copied().chain([SIGUSR1]) {
        let end_child = move || {
            if is_forked_child() {
                _ = emulate_default_handler(signal);
            }
        };
        // SAFETY: the action only reads an atomic, and makes calls that are safe in a signal handler.
        unsafe { signal_hook::low_level::register(signal, end_child) }.map_err(cannot_start)?;
    }
    // The same Ctrl-C ends a program that writes the input, so the end of that must not release any state.
    let is_interrupted = Arc::default();
    for flag in [&is_interrupted, run.halt_flag()] {
        for &signal in &endings {
            signal_hook::flag::register(signal, flag.clone()).map_err(cannot_start)?;
        }
    }
    // This action comes after the flags, since the thread that it wakes may preempt the handler.
    let mut signals = Signals::new(endings.iter().chain([&SIGUSR1])).map_err(cannot_start)?;
    let handle = signals.handle();
    let thread = super::spawn("snet-signals", program, run, move |program, run| {
        for signal in &mut signals {
            if signal == SIGUSR1 {
                report(program, run);
            } else {
                if write_finished_results() {
                    report_measurements_so_far(program, run);
                    program.report_errors();
                }
                die_of(signal);
            }
        }
        signals
    })?;
    Ok(Listener { handle, thread, is_interrupted })
}

pub fn run_has_ended() {
    RUNNING.lock().unwrap().take();
}

pub fn die_of(signal: c_int) -> ! {
    console::end_progress();
    _ = emulate_default_handler(signal);
    signal_hook::low_level::exit(FAILED)
}

/// Writes the finished results when a box calls `exit`.
extern "C" fn at_exit() {
    if !is_forked_child() {
        write_finished_results();
        console::end_progress();
    }
}

/// Leaves the output at the end of a record, and locked. Returns whether the run was still going.
fn write_finished_results() -> bool {
    let Some((program, run)) = RUNNING.lock().unwrap().take() else { return false };
    let (done, waiting) = mpsc::channel();
    _ = super::spawn("snet-last-write", &program, &run, move |program, run| {
        std::thread::sleep(SETTLE);
        program.output.suggest_format(snet_formats::FileFormat::Xml);
        std::mem::forget(program.output.write_queued(run));
        _ = done.send(());
    });
    _ = waiting.recv_timeout(TIMEOUT);
    true
}

fn report_measurements_so_far(program: &Program, run: &Run) {
    if program.flags.settings.profiles || program.flags.trace.is_some() {
        console::say("note", "interrupted; the calls under way are not accounted for");
        if let Err(message) = program.report_measurements(run, &super::inspect(run, TIMEOUT)) {
            console::say("error", &message);
        }
    }
}

fn report(program: &Program, run: &Run) {
    let snapshots = super::inspect(run, TIMEOUT);
    let (read, written) = (program.input.records(), program.output.records());
    let held: usize = snapshots.iter().map(|snapshot| snapshot.held).sum();
    let mut summary = format!("{read} records in, {written} out, {held} in synchrocells");
    if run.has_folds() {
        summary +=
            &format!(", {} states in folds", snapshots.iter().map(|it| it.states).sum::<usize>());
    }
    if snapshots.len() < run.plan().stations.len() {
        summary += ", not counting cells that wait for a worker";
    }
    super::report_waiting_cells(run, &snapshots, "note");
    console::say("note", &summary);
}
