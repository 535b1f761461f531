//! Ends that come from outside, and SIGUSR1.

use std::ffi::c_int;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1};
use signal_hook::iterator::Signals;

use super::{FAILED, Program, console};
use crate::run::Run;

/// Time for the monitor to fetch the results that slow calls sit on.
const SETTLE: Duration = Duration::from_millis(10);
/// How long a stream or a busy cell is waited for.
const PATIENCE: Duration = Duration::from_secs(1);

static RUNNING: Mutex<Option<(Arc<Program>, Arc<Run>)>> = Mutex::new(None);

pub fn install(program: &Arc<Program>, run: &Arc<Run>) -> Result<(), String> {
    *RUNNING.lock().unwrap() = Some((program.clone(), run.clone()));
    // SAFETY: the function may run at any time.
    unsafe { libc::atexit(write_finished_results) };
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGUSR1])
        .map_err(|error| format!("cannot start: {error}"))?;
    super::spawn("snet-signals", program, run, move |program, run| {
        for signal in &mut signals {
            if signal == SIGUSR1 {
                report(program, run);
            } else {
                write_finished_results();
                die_of(signal);
            }
        }
    })
}

pub fn run_has_ended() {
    RUNNING.lock().unwrap().take();
}

pub fn die_of(signal: c_int) -> ! {
    console::end_progress();
    _ = signal_hook::low_level::emulate_default_handler(signal);
    signal_hook::low_level::exit(FAILED)
}

/// For a signal, or a box that calls `exit`. Leaves the output at the end of a record, and locked.
extern "C" fn write_finished_results() {
    let Some((program, run)) = RUNNING.lock().unwrap().take() else { return };
    let (done, waiting) = mpsc::channel();
    _ = super::spawn("snet-last-write", &program, &run, move |program, run| {
        std::thread::sleep(SETTLE);
        program.output.suggest_format(snet_formats::Format::Xml);
        std::mem::forget(program.output.write_queued(run));
        _ = done.send(());
    });
    _ = waiting.recv_timeout(PATIENCE);
}

fn report(program: &Program, run: &Run) {
    let snapshots = super::inspect(run, PATIENCE);
    let (read, written) = (program.input.records(), program.output.records());
    let held: usize = snapshots.iter().map(|snapshot| snapshot.held).sum();
    let mut summary = format!("{read} records in, {written} out, {held} in synchrocells");
    if snapshots.len() < run.stations.len() {
        summary += ", not counting cells that wait for a worker";
    }
    super::report_waiting_cells(run, &snapshots, "note");
    console::say("note", &summary);
}
