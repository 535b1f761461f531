//! A network as a program: records from one stream to another.

mod console;
mod crash;
mod flags;
mod input;
mod output;
mod process;
mod profile;
mod signals;
mod start;
mod streams;
mod watch;

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::mpsc::{self, TryRecvError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use snet_abi::ObserverPlan;
use snet_executor::{Parker, cannot_start_thread, thread_builder};
use snet_ffi::{Network, WorkerShared};
use snet_host::files::Share;
use snet_host::{ErrorsFile, Observers, RecordFault, WaitingCells};
use snet_record::{Batch, Record};
use snet_scheduler::{Host, HostTask, Outbox, Ranks, Run, Snapshot};

use self::flags::Flags;
use self::input::Input;
use self::output::Output;
use self::streams::Streams;
use self::watch::Watcher;
use crate::cluster::{Cluster, Link, Mpi};
use crate::observers;

const FAILED: c_int = 1;
const POLL: Duration = Duration::from_micros(50);

/// The scheduler's [`Host`] for a standalone program.
struct Program {
    input: Input,
    output: Output,
    ended: Parker<()>,
    began: Instant,
    flags: Flags,
    trace_file: Option<File>,
    /// With `--errors`, on the rank that leads.
    errors: Option<ErrorsFile>,
    observers: Observers,
    cluster: Option<Arc<Cluster>>,
    /// The profile's lines about the parameters and their makers.
    preparation: String,
}

impl Program {
    /// Prints the number of faults in the errors file, and returns whether there were any.
    fn report_errors(&self) -> bool {
        let summary = self.errors.as_ref().and_then(ErrorsFile::summary);
        summary.inspect(|summary| console::say("error", summary)).is_some()
    }

    /// Prints the profile and writes the trace, if the flags ask for them.
    fn report_measurements(&self, run: &Run, snapshots: &[Snapshot]) -> Result<(), String> {
        if self.flags.settings.profiles {
            let ends = [
                ("input", self.input.records(), self.input.nanos()),
                ("output", self.output.records(), self.output.nanos()),
            ];
            let rank = self.cluster.as_ref().map(|_| format!("rank {}: ", run.rank()));
            let table =
                profile::table(run, snapshots, self.began.elapsed(), &self.preparation, ends);
            console::tell(&(rank.unwrap_or_default() + &table));
        }
        let Some((file, path)) = self.trace_file.as_ref().zip(self.flags.trace.as_ref()) else {
            return Ok(());
        };
        let timeline = run.take_trace();
        if let Some(note) = timeline.note() {
            console::say("note", &note);
        }
        timeline
            .write(run.plan(), "worker", run.settings().workers, file)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))
    }
}

impl Host for Program {
    fn output(&self, outbox: &mut Outbox, station: u32, batch: Batch) {
        self.output.queue(outbox, station, batch);
    }

    fn perform(&self, task: HostTask, outbox: &mut Outbox) {
        match task {
            HostTask::Intake => self.input.read_chunk(outbox),
            HostTask::Output => self.output.print_offered(outbox),
        }
    }

    fn record_failed(&self, run: &Run, fault: &dyn Fn() -> RecordFault) {
        let fault = &|| self.input.misfits.explain(run.plan(), fault());
        match (&self.errors, &self.cluster) {
            (Some(errors), _) => errors.add(&fault()).unwrap_or_else(|cause| run.fail(|| cause)),
            (None, Some(cluster)) if !is_leader(run) => {
                cluster.report_record_fault(fault, self.flags.errors.is_some());
            }
            (None, _) => run.fail(|| fault().message()),
        }
    }

    fn keeps_going(&self) -> bool {
        self.flags.errors.is_some()
    }

    fn failed(&self, run: &Run) {
        let message = run.fault().unwrap_or_default();
        match &self.cluster {
            Some(cluster) if !is_leader(run) => cluster.report_fault(message),
            _ => console::say("error", message),
        }
        self.input.interrupt();
    }

    fn ended(&self) {
        self.ended.close();
    }

    fn observe(
        &self,
        run: &Run,
        observer: &ObserverPlan,
        records: &mut dyn Iterator<Item = Record>,
    ) {
        observers::report(&self.observers, (run, observer), records, |it| console::say("note", it));
    }

    fn around_worker(&self, run: &Run, worker: &WorkerShared, work: &mut dyn FnMut()) {
        crash::watch_thread(run, worker, work);
    }
}

/// Everything for a run whose preparation can fail, so that the ranks of a job can agree to start.
struct Setup {
    flags: Flags,
    network: Network,
    streams: Streams,
    cluster: Option<Cluster>,
    preparation: String,
}

fn run(setup: Setup, mpi: Option<&mut Mpi>) -> Result<c_int, String> {
    let Setup { flags, network, streams, cluster, preparation } = setup;
    let Streams { sources, target, trace: trace_file, errors } = streams;
    let (plan, files) = (network.plan(), &flags.files);
    let (input, output) =
        (Input::new()?, Output::new(target, files.output_format(plan), files.write_options(plan)));
    let watcher = flags.watcher.map(Watcher::connect).transpose()?.map(Arc::new);
    let (ended, began) = (Parker::default(), Instant::now());
    let (observers, cluster) = (Observers::default(), cluster.map(Arc::new));
    let ranks = cluster.clone().map(|cluster| cluster as Arc<dyn Ranks>);
    let program = Arc::new(Program {
        input,
        output,
        ended,
        began,
        flags,
        trace_file,
        errors,
        observers,
        cluster,
        preparation,
    });

    let run = Run::start(network, program.flags.settings.clone(), program.clone(), ranks)?;
    let write = |program: &Program, run: &Run| program.output.write_until_closed(run);
    let writer = spawn("snet-writer", &program, &run, write)?;
    let listener = signals::install(&program, &run)?;
    let mut threads = vec![writer];
    // The progress line would erase what a user is typing.
    if io::stderr().is_terminal() && is_leader(&run) && !sources.has_terminal() {
        let share = sources.share();
        threads.push(spawn("snet-progress", &program, &run, move |program, _| {
            show_progress(program, &share)
        })?);
    }

    let serve = |watcher: Arc<Watcher>| {
        let (sender, receiver) = mpsc::channel();
        threads.push(spawn("snet-unload", &program, &run, |_, _| watch::unload(receiver))?);
        spawn("snet-watch", &program, &run, move |_, run| watcher.serve(run, sender))
    };
    let watching = watcher.clone().map(serve).transpose()?;

    let read = || {
        if is_leader(&run) {
            program.input.read_all(&run, sources, &program.flags, &program.output);
        }
        // The ranks of a job decide together when to release.
        if program.cluster.is_none() && run.has_folds() {
            run.release_folds();
        }
        run.close_input();
    };
    match mpi.zip(program.cluster.as_deref()) {
        None => read(),
        Some((mpi, cluster)) => std::thread::scope(|scope| {
            let link = thread_builder("snet-link");
            let link = link.spawn_scoped(scope, || {
                Link::serve(&run, cluster, mpi);
                program.ended();
            });
            link.map(|_| read()).map_err(cannot_start_thread)
        })?,
    }
    program.ended.park();
    listener.wait_if_interrupted();
    // A fault may leave fields behind, and only rank 0's run knows that a record's fault has ended it.
    let has_lost_a_record = program.cluster.as_ref().is_some_and(|it| it.has_lost_a_record());
    let has_leaked = (!has_lost_a_record || program.flags.errors.is_some()) && report_leaks(&run);
    program.output.close();
    program.output.finish(&run);
    signals::run_has_ended();
    console::end_progress();

    let snapshots = inspect(&run, Duration::MAX);
    report_waiting_cells(&run, &snapshots, "warning");
    let reported = program.report_measurements(&run, &snapshots);

    // Nothing is left behind, so that whatever a leak checker finds belongs to a box.
    listener.stop();
    if let Some(watcher) = watcher {
        watcher.hang_up();
    }
    let _last_boxes = watching.map(JoinHandle::join);
    run.stop();
    threads.into_iter().for_each(|thread| _ = thread.join());
    let has_failed =
        program.report_errors() || has_leaked || run.fault().is_some() && is_leader(&run);
    reported.map(|()| if has_failed { FAILED } else { 0 })
}

/// Reports the fields that boxes have leaked, and returns whether there are any. Each rank reports
/// its own, because the ranks no longer communicate.
fn report_leaks(run: &Run) -> bool {
    let Some(report) = run.leaks() else { return false };
    if is_leader(run) {
        run.fail(|| report)
    } else {
        console::say("error", &report)
    }
    true
}

/// Whether this process does the record I/O, and speaks for the job.
fn is_leader(run: &Run) -> bool {
    run.rank() == 0
}

fn spawn<T: Send + 'static>(
    name: &str,
    program: &Arc<Program>,
    run: &Arc<Run>,
    body: impl FnOnce(&Program, &Run) -> T + Send + 'static,
) -> Result<JoinHandle<T>, String> {
    let (program, run) = (program.clone(), run.clone());
    let thread = thread_builder(name).spawn(move || body(&program, &run));
    thread.map_err(cannot_start_thread)
}

/// The snapshots of the stations that answer within the timeout, sorted by station.
fn inspect(run: &Run, timeout: Duration) -> Vec<Snapshot> {
    let (answers, began, mut snapshots) = (run.inspect(), Instant::now(), Vec::<Snapshot>::new());
    // A receive that blocks would give the main thread a handle that Rust never frees.
    loop {
        match answers.try_recv() {
            Ok(snapshot) => snapshots.push(snapshot),
            Err(TryRecvError::Empty) if began.elapsed() < timeout => std::thread::sleep(POLL),
            Err(_) => break,
        }
    }
    snapshots.sort_by_key(|snapshot| snapshot.station);
    snapshots
}

fn report_waiting_cells(run: &Run, snapshots: &[Snapshot], level: &str) {
    let plan = run.plan();
    let cells = snapshots.iter().map(|it| (&plan.stations[it.station as usize], &it.waiting));
    WaitingCells::messages(plan, cells).iter().for_each(|text| console::say(level, text));
}

fn show_progress(program: &Program, share: &Share) {
    let mut shown = None;
    while !program.ended.sleep(Duration::from_millis(500)) {
        let (read, written) = (program.input.records(), program.output.records());
        if shown.replace((read, written)) != Some((read, written)) {
            let seconds = program.began.elapsed().as_secs_f64();
            let rate = read.max(written) as f64 / seconds;
            console::show_progress(&format!(
                "{}{read} records in, {written} out, {rate:.0} records/s",
                share.prefix()
            ));
        }
    }
}
