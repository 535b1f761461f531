//! Pipelines: running records to completion on one worker.
//!
//! After each station, the job looks at its ports. If one holds records for a station that is idle,
//! and they are too few to be worth waking a worker, it claims that station and runs it at once. That
//! is a *hop*. Claims are kept until the pipeline ends, so the later rounds of a loop write nothing
//! that another thread reads.
//!
//! A pipeline ends when no port can hop, or after a time slice. Records that arrive at one of its
//! stations meanwhile keep it from hopping there again, so it overtakes none of them.

mod end;
mod hop;

use std::time::{Duration, Instant};

use snet_abi::Kind;
use snet_record::Batch;

use super::{JobContext, JobKind};
use crate::Run;
use crate::ordering::Ledger;
use crate::routing::LaneKey;
use crate::station::{Claim, Partition, State, Station};

/// Whether, and by what right, a pipeline may run a station.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Access {
    #[default]
    Untried,
    Refused,
    Claimed(Claim),
    /// The station's dispatcher started the pipeline, and gave it one partition.
    Started,
}

#[derive(Default)]
struct Visit {
    access: Access,
    /// The pipeline's partition of the station's state.
    partition: Option<Box<Partition>>,
    /// The index of that partition, and the number of partitions.
    shard: (u32, u32),
    /// The estimated nanoseconds for 256 words of input.
    cost: u64,
    /// The words of input that the station has taken.
    words: usize,
    /// Those of them that a zip has joined with the record next to them.
    neighbour_words: usize,
    emitted: u64,
    /// The time spent at the station, if [`Pipeline::measures`] is set.
    time: Duration,
}

/// A worker's running pipeline. Its memory is used again for the next.
pub struct Pipeline {
    /// By station.
    visits: Vec<Visit>,
    /// The stations that it has tried. The first started it.
    visited: Vec<u32>,
    lane: LaneKey,
    /// The records and messages that it started with.
    consumed: usize,
    /// Whether it has claimed the body of the state loop that started it.
    has_body: bool,
    /// Whether its results may come from more than one station.
    is_mixed: bool,
    /// Whether it has prepared the frame for box calls.
    has_called: bool,
    is_ending: bool,
    /// The estimated time since the clock was last read.
    unchecked_nanos: u64,
    /// Whether each hop is timed.
    measures: bool,
}

impl Pipeline {
    pub fn new(run: &Run) -> Pipeline {
        Pipeline {
            visits: run.stations.iter().map(|_| Visit::default()).collect(),
            visited: Vec::new(),
            lane: LaneKey::default(),
            consumed: 0,
            has_body: false,
            is_mixed: false,
            has_called: false,
            is_ending: false,
            unchecked_nanos: 0,
            measures: run.settings.profiles || run.settings.traces,
        }
    }

    #[inline]
    fn visit(&mut self, station: u32) -> &mut Visit {
        &mut self.visits[station as usize]
    }

    /// The pipeline's partition of a station's state.
    #[inline]
    pub fn state(&mut self, station: u32) -> &mut State {
        &mut self.visit(station).partition.as_mut().expect("the pipeline has the state").state
    }

    #[inline]
    pub fn is_ending(&self) -> bool {
        self.is_ending
    }

    /// Forbids further hops. Returns whether they were forbidden already.
    pub fn end_soon(&mut self) -> bool {
        std::mem::replace(&mut self.is_ending, true)
    }

    pub fn mix_stations(&mut self) {
        self.is_mixed = true;
    }

    /// Notes work that was done at a station.
    #[inline]
    pub fn count(&mut self, station: &Station, words: usize, emitted: u64) {
        let visit = self.visit(station.index);
        (visit.words, visit.emitted) = (visit.words + words, visit.emitted + emitted);
    }

    /// Notes that a zip has joined so many words of its input as neighbours.
    #[inline]
    pub fn count_neighbours(&mut self, zip: &Station, words: usize) {
        self.visit(zip.index).neighbour_words += words;
    }

    /// Takes the last `records` of a hop off the pipeline's totals, because preemption has handed
    /// them to the station's own jobs.
    pub fn hand_over(&mut self, station: &Station, records: usize, emitted: u64) {
        let visit = self.visit(station.index);
        visit.words -= records * station.layout.width();
        visit.emitted += emitted;
    }
}

impl<'r> JobContext<'r> {
    pub(super) fn run_pipeline(&mut self, lane: LaneKey, input: Batch, kind: JobKind) {
        let (run, station) = (self.run, self.station);
        let (access, deltas, messages, has_body) = match kind {
            JobKind::OnState { deltas, messages, has_body } => {
                (Access::Started, deltas, messages, has_body)
            }
            _ => (Access::Claimed(Claim::Exclusive), Vec::new(), 0, false),
        };
        self.begin_visit(station, access, lane.shard);
        for &body in station.state_loop.iter().filter(|_| has_body).flat_map(|it| &it.body) {
            self.begin_visit(run.station(body), Access::Claimed(Claim::Shared), 0);
        }
        let (is_fed_back, pipeline) = (lane.overtakes, &mut self.pipeline);
        (pipeline.lane, pipeline.consumed, pipeline.has_body) =
            (lane, input.len() + messages, has_body);
        (pipeline.is_mixed, pipeline.has_called, pipeline.is_ending) = (false, false, false);
        self.set_input(input);

        if run.is_cancelled() {
            self.consume_input(|_, records| drop(records));
        } else if has_body {
            self.run_state_loop(is_fed_back);
        } else {
            // A reorder buffer's input counts as consumed when it leaves the buffer.
            if station.plan.kind != Kind::ReorderBuffer {
                let orders = Ledger::all(&station.input_orders);
                self.outputs.ledger.consumed(orders, &station.layout, self.input.words());
            }
            self.run_station(&deltas, false);
            self.follow_results();
        }
        if self.lane_job.is_none() {
            self.end_pipeline(None);
        }
    }

    /// Notes that the pipeline may run a station, and takes its partition of the station's state.
    fn begin_visit(&mut self, station: &Station, access: Access, shard: u32) {
        let partition = station.partitions.take(shard);
        let field_bytes = partition.as_ref().map_or(0, |partition| partition.field_bytes);
        self.outputs.inherited_bytes = self.outputs.inherited_bytes.max(field_bytes);
        let cost = station.pace.get().estimate_nanos(256) / station.layout.width() as u64 + 1;
        let shard = (shard, station.shards());
        *self.pipeline.visit(station.index) =
            Visit { access, partition, shard, cost, ..Visit::default() };
        self.pipeline.visited.push(station.index);
    }

    #[inline]
    pub(super) fn prepare_pipeline_for_calls(&mut self) {
        if !self.pipeline.has_called {
            self.pipeline.has_called = true;
            self.prepare_calls();
        }
        self.force_preemption_at_times();
    }

    #[inline]
    pub(super) fn start_measuring(&self) -> Option<Instant> {
        self.pipeline.measures.then(Instant::now)
    }

    /// Charges the time since [`JobContext::start_measuring`] to the running station.
    #[inline]
    pub(super) fn stop_measuring(&mut self, began: Option<Instant>) {
        if let Some(began) = began {
            self.pipeline.visit(self.station.index).time += began.elapsed();
        }
    }
}
