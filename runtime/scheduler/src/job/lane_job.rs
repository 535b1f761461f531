//! A job that takes records through one stateless station, and reports to its dispatcher.

use std::sync::Arc;
use std::time::Instant;

use snet_record::Batch;

use super::{JobContext, Outcome, Report};
use crate::Totals;
use crate::backpressure::{Flush, ProducerHandle};
use crate::dispatcher::Message;
use crate::ordering::Ledger;
use crate::routing::LaneKey;

/// The state of a running lane job.
pub struct LaneJob {
    ticket: u64,
    lane: LaneKey,
    /// The position in the input's buffer up to which the ledger has the records.
    pub counted: usize,
    /// Set by the first flush.
    producer: Option<Arc<ProducerHandle>>,
    /// Whether the job has given up the records behind its running call.
    is_narrowed: bool,
    nanos: u64,
}

impl LaneJob {
    pub fn new(ticket: u64, lane: LaneKey, counted: usize, is_narrowed: bool) -> LaneJob {
        LaneJob { ticket, lane, counted, producer: None, is_narrowed, nanos: 0 }
    }
}

impl JobContext<'_> {
    pub(super) fn run_lane_job(&mut self, ticket: u64, lane: LaneKey, input: Batch) {
        self.set_input(input);
        self.lane_job = Some(LaneJob::new(ticket, lane, self.input.range.start, false));
        if self.run.is_cancelled() {
            return self.consume_input(|_, records| drop(records));
        }
        if self.station.is_box() {
            self.prepare_calls();
            self.force_preemption_at_times();
        }
        self.run_input();
    }

    pub(super) fn finish_lane_job(&mut self, mut job: LaneJob) {
        self.count_input_as_consumed(&mut job, self.input.range.end);
        if self.station.is_box() {
            self.count_allocations();
        }
        let results = self.outputs.pack(Some(self.station), self.slot());
        self.count_time(&mut job);
        let records = (self.input.range.len() / self.station.layout.width()) as u64;
        let outcome =
            Outcome::Done(Totals { records, emitted: self.take_emitted(), nanos: job.nanos });
        let report = Report { ticket: job.ticket, lane: job.lane, results, outcome };
        self.outbox.post(self.station.chain.head, Message::Report(report));
    }

    /// Enters the input up to this position in the ledger.
    pub(super) fn count_input_as_consumed(&mut self, job: &mut LaneJob, end: usize) {
        let words = &self.input.buffer[std::mem::replace(&mut job.counted, end)..end];
        self.outputs.ledger.consumed(
            Ledger::all(&self.station.input_orders),
            &self.station.layout,
            words,
        );
    }

    fn count_time(&mut self, job: &mut LaneJob) {
        let (began, nanos) = self.stop_clock();
        job.nanos += nanos;
        if let Some(trace) = &self.run.trace {
            let records = (self.input.range.len() / self.station.layout.width()) as u64;
            trace.note(
                self.slot(),
                self.station.chain.head,
                began,
                Totals { records, emitted: 0, nanos },
            );
        }
    }

    /// During a box call: reports the results so far. A call that is slow, or may have to wait, also
    /// gives up all other records. So does a loop, whose strip holds results back.
    pub(super) fn flush(&mut self, is_slow: bool) {
        let job = self.lane_job.as_ref().expect("only a lane job flushes");
        let may_wait = job.producer.as_ref().is_some_and(|producer| producer.unacked.count() > 0);
        let narrows = self.strip.is_loaded() || (is_slow || may_wait) && !job.is_narrowed;
        let narrowing = narrows.then(|| self.narrow(is_slow));

        let mut job = self.lane_job.take().expect("narrowing leaves the job in place");
        job.is_narrowed |= narrows;
        let current = self.running_rows().start;
        self.count_input_as_consumed(&mut job, current);
        let allocated = self.count_allocations();
        let results = self.outputs.pack(Some(self.station), self.slot());
        // Fields allocated since the last count may belong to records that the box has yet to emit,
        // so they count for the next results too.
        self.outputs.allocated = allocated;

        let flush = (!results.is_empty()).then(|| {
            let producer =
                job.producer.get_or_insert_with(|| ProducerHandle::new(&self.worker)).clone();
            let record = &self.input.buffer[current..];
            Flush::begin(producer, job.ticket, job.lane.clone(), &self.station.layout, record)
        });
        if flush.is_some() || narrowing.is_some() {
            let outcome = Outcome::Progress { flush, narrowing };
            let report = Report { ticket: job.ticket, lane: job.lane.clone(), results, outcome };
            self.outbox.post(self.station.chain.head, Message::Report(report));
            self.outbox.finish();
        }
        self.lane_job = Some(job);
    }

    /// During a box call: blocks while too many of its flushes have found no room.
    pub(super) fn wait_for_acknowledgement(&mut self) {
        let Some(mut job) = self.lane_job.take() else { return self.wait_within_fold() };
        if let Some(producer) = job.producer.clone().filter(|producer| producer.must_wait()) {
            self.count_time(&mut job);
            self.block_for_acknowledgement(&producer);
            self.clock = Instant::now();
        }
        self.lane_job = Some(job);
    }
}
