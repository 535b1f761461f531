//! Jobs: what a worker does with a batch that a dispatcher has given out.
//!
//! A *lane job* takes the batch through one stateless station, beside other jobs of its lane, and
//! reports its results for the dispatcher to put in order.
//!
//! A *pipeline* has a station to itself. It takes its results on through every further station that is
//! idle and quick, without the scheduler, and delivers what is left itself. A station with state
//! always starts one. A stateless station does if it has only a few records.

#[expect(unsafe_code, reason = "it calls generated code")]
mod code;
#[expect(unsafe_code, reason = "it calls generated code")]
mod fold;
#[expect(unsafe_code, reason = "it calls generated code")]
mod join_loop;
mod lane_job;
mod operator;
#[expect(unsafe_code, reason = "generated code writes records to its ports")]
mod outputs;
#[expect(unsafe_code, reason = "it calls generated code")]
mod partial;
mod pipeline;
mod preemption;
#[expect(unsafe_code, reason = "it calls generated code")]
mod strip;

use std::sync::Arc;
use std::time::Instant;

use snet_executor::{SlotParker, Worker};
use snet_ffi::WorkerShared;
use snet_operators::CountDelta;
use snet_record::{Batch, RawBatch};

use self::fold::FoldJob;
use self::join_loop::PairJob;
use self::lane_job::LaneJob;
use self::outputs::Outputs;
use self::pipeline::Pipeline;
use self::strip::StripJob;
use crate::backpressure::{Flush, ProducerHandle};
use crate::ordering::{Replicas, Waiting};
use crate::outbox::Task;
use crate::routing::LaneKey;
use crate::station::Station;
use crate::stress::Stress;
use crate::{Delivery, HostTask, Outbox, Run, Totals};

pub struct Job {
    pub lane: LaneKey,
    pub input: Batch,
    pub kind: JobKind,
}

pub enum JobKind {
    /// A lane job with this ticket. See [`Waiting::resumes_at`].
    InLane { ticket: u64, resumes_at: Option<u32> },
    /// A pipeline that starts with an exclusive claim on a stateless station.
    Claimed,
    /// A pipeline that starts with one partition of the station's state.
    OnState {
        /// The count deltas, if the station is a reorder buffer.
        deltas: Vec<CountDelta>,
        /// The number of messages that the deltas came in.
        messages: usize,
        /// Whether it has shared claims on the body of the station's state loop.
        has_body: bool,
    },
}

/// What a lane job tells its dispatcher.
pub struct Report {
    pub ticket: u64,
    pub lane: LaneKey,
    pub results: Vec<Delivery>,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// A box call is still running.
    Progress {
        flush: Option<Flush>,
        narrowing: Option<Narrowing>,
    },
    Done(Totals),
}

/// What a job hands back to its dispatcher when it *narrows*: it gives up all records but that of
/// its running call.
#[derive(Default)]
pub struct Narrowing {
    /// The replica hashes of the records that the job may still emit for.
    pub replicas: Replicas,
    /// Records that come before the call, and have yet to pass later boxes of its chain.
    pub before: Option<Waiting>,
    /// The records behind the call.
    pub behind: Vec<Waiting>,
    /// How many of those records the job also counts as its own. An inlined box may emit and run on.
    pub copies: usize,
    /// The call has taken far longer than its station's pace suggested.
    pub is_slow: bool,
}

impl Narrowing {
    pub fn batches(&self) -> impl Iterator<Item = &Batch> {
        self.before.iter().chain(&self.behind).map(|waiting| &waiting.batch)
    }

    fn records(&self) -> usize {
        self.batches().map(Batch::len).sum()
    }
}

/// What a pipeline tells the dispatcher that gave it a partition.
pub struct PipelineEnd {
    pub lane: LaneKey,
    /// The part of its input that it did not get to.
    pub rest: Option<Batch>,
    pub nanos: u64,
    /// How many records the station, if it is a zip, has joined with an adjacent one.
    pub neighbours: usize,
}

/// One worker thread's state.
pub struct JobContext<'r> {
    run: &'r Run,
    worker: Worker,
    shared: Arc<WorkerShared>,
    outbox: Outbox<'r>,
    /// When the job began, came back from waiting, or ended.
    clock: Instant,
    /// The station whose code is running, and the records that it is consuming.
    station: &'r Station,
    input: RawBatch,
    /// Records that an operator has let through, and that its region has yet to take.
    staged: Vec<u64>,
    outputs: Outputs<'r>,
    /// `None` while the job is a pipeline.
    lane_job: Option<LaneJob>,
    pipeline: Pipeline,
    pair: PairJob,
    fold: FoldJob,
    strip: StripJob<'r>,
    stress: Stress,
}

impl<'r> JobContext<'r> {
    /// `thread` counts the run's workers in the order of their start.
    pub fn new(run: &'r Run, parker: SlotParker, thread: u64) -> JobContext<'r> {
        let outputs = Outputs::new(run, thread as usize);
        JobContext {
            run,
            worker: Worker::new(parker),
            shared: outputs.shared.clone(),
            outbox: Outbox::new(run),
            clock: Instant::now(),
            station: run.station(0),
            input: RawBatch::default(),
            staged: Vec::new(),
            outputs,
            lane_job: None,
            pipeline: Pipeline::new(run),
            pair: PairJob::default(),
            fold: FoldJob::default(),
            strip: StripJob::default(),
            stress: Stress::new(&run.settings, !thread),
        }
    }

    pub fn shared(&self) -> Arc<WorkerShared> {
        self.shared.clone()
    }

    /// Runs tasks until the pool stops.
    pub fn work(&mut self) {
        let mut has_new_input = false;
        while let Some(task) = self.worker.next(&mut self.outbox.spawner, self.clock, has_new_input)
        {
            has_new_input = !has_new_input && matches!(task, Task::Host(HostTask::Intake));
            match task {
                Task::Job(station) => {
                    let station = self.run.station(station);
                    self.perform(
                        station,
                        station.jobs.pop().expect("a job is queued before its task"),
                    );
                }
                Task::EntryJob(job) => self.perform(self.run.station(0), *job),
                Task::Host(task) => self.perform_for_host(task),
            }
            self.outbox.serve();
        }
    }

    fn perform_for_host(&mut self, task: HostTask) {
        self.clock = Instant::now();
        self.run.host.perform(task, &mut self.outbox);
        self.stop_clock();
    }

    fn perform(&mut self, station: &'r Station, Job { lane, input, kind }: Job) {
        (self.station, self.clock) = (station, Instant::now());
        self.outputs.begin(&lane.stages, &input);
        let is_own = input.producer == Some(self.slot() as u16);
        if station.is_box() && (station.follows_cell || !is_own) {
            input.prefetch_fields();
        }
        self.beat(false);
        match kind {
            JobKind::InLane { ticket, resumes_at } => {
                self.station = resumes_at.map_or(station, |member| self.run.station(member));
                self.run_lane_job(ticket, lane, input);
            }
            kind => self.run_pipeline(lane, input, kind),
        }
        // A pipeline has become a lane job if it was preempted.
        if let Some(job) = self.lane_job.take() {
            self.finish_lane_job(job);
        }
        self.shared.beat(false);
    }

    fn slot(&self) -> usize {
        self.outbox.spawner.slot().expect("a job runs in a slot")
    }

    /// Advances the heartbeat, and wakes the monitor if it sleeps. `may_call` says whether a box
    /// may be called next.
    fn beat(&self, may_call: bool) {
        self.shared.beat(may_call);
        self.run.monitor.notify();
    }

    /// Blocks the running call until its flushes are acknowledged. The monitor ignores it meanwhile.
    fn block_for_acknowledgement(&mut self, producer: &ProducerHandle) {
        self.shared.beat(false);
        producer.wait(&self.worker, &mut self.outbox.spawner);
        self.beat(true);
    }

    /// Adds the time since `clock` to the worker's busy time, and restarts the clock. Returns its
    /// old value and that time.
    fn stop_clock(&mut self) -> (Instant, u64) {
        let began = std::mem::replace(&mut self.clock, Instant::now());
        let nanos = (self.clock - began).as_nanos() as u64;
        self.run.pool.add_busy_time(self.slot(), nanos);
        (began, nanos)
    }
}
