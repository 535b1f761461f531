//! Preemption: what a job gives up when a box call is slow, or emits a lot.
//!
//! The executor decides when a call is slow, and lets its monitor take this context while the call
//! runs. After that nothing waits for the call but its own later results:
//!
//! - A lane job reports its results so far, and gives the records behind the call back to its lane.
//! - A pipeline delivers everything, and gives up all its stations and their state. The call goes on
//!   as a lane job of its box's station.
//! - A [fold](super::fold) whose body makes the call only delivers its results so far.
//! - Either of the first two [unwinds](super::strip) its strip, if the box is inlined.

use snet_data::OVER_BUDGET;
use snet_executor::preemption::REQUESTED;

use super::JobContext;
use super::lane_job::LaneJob;
use crate::dispatcher::Message;
use crate::ordering::Ledger;
use crate::routing::LaneKey;

/// A request that a job makes of itself under stress.
const FORCED: u32 = 2;

impl JobContext<'_> {
    /// During a box call: does what the monitor or the allocator has asked for.
    pub(super) fn serve_requests(&mut self, requests: u32) {
        self.beat(true);
        if requests & REQUESTED != 0 {
            self.give_up_all_but_the_call(true);
        } else if requests & FORCED != 0 {
            let is_slow = self.stress.forces_event();
            self.give_up_all_but_the_call(is_slow);
        } else if requests & OVER_BUDGET != 0 {
            self.results_have_grown();
        }
        self.wait_for_acknowledgement();
        self.force_preemption_at_times();
    }

    /// Called when a port has filled up, or boxes have allocated much. A region just goes on. A
    /// box's results must be handed on, so that back-pressure can reach the box.
    pub(super) fn results_have_grown(&mut self) {
        let is_pipeline = self.lane_job.is_none();
        if is_pipeline {
            self.stop_state_loop();
        }
        // Most calls end soon, and then the pipeline can end in the usual way.
        let may_go_on = is_pipeline && !self.pipeline.end_soon();
        if !self.station.is_box() || self.strip.is_loaded() && !self.strip.is_looping() {
            return;
        }
        if may_go_on {
            self.count_allocations();
        } else {
            self.give_up_all_but_the_call(false);
            self.wait_for_acknowledgement();
        }
    }

    pub(super) fn give_up_all_but_the_call(&mut self, is_slow: bool) {
        if self.fold.is_running() {
            return self.flush_fold(is_slow);
        }
        if self.lane_job.is_some() {
            return self.flush(is_slow);
        }
        self.interrupt_fused_loop();
        let (station, end) = (self.station, self.input.range.end);
        let narrowing = self.narrow(is_slow);
        // The call and the records that it gives up become new input of the station.
        let running = self.running_rows();
        let (current, words) = (running.start, &self.input.buffer[running.start..end]);
        self.outputs.ledger.produced(Ledger::all(&station.input_orders), &station.layout, words);
        let records =
            running.len() / station.layout.width() + narrowing.records() - narrowing.copies;
        let emitted = self.take_emitted();
        self.pipeline.hand_over(station, records, emitted);
        self.input.range.start = current;

        let lane = LaneKey { stages: self.outputs.stages().clone(), ..LaneKey::default() };
        let ticket = station.new_ticket();
        let adoption = Message::Adopt(lane.clone(), ticket, narrowing);
        self.end_pipeline(Some((records, adoption)));
        self.lane_job = Some(LaneJob::new(ticket, lane, current, true));
        self.outbox.finish();
    }

    /// Under stress, makes the next output or the end of the next call preempt the job.
    #[inline]
    pub(super) fn force_preemption_at_times(&mut self) {
        if self.stress.forces_event() {
            self.shared.interrupt_self(FORCED);
        }
    }
}
