//! The end of a pipeline: it delivers its results, and then gives its stations back.

use std::mem::take;
use std::time::{Duration, Instant};

use super::{Access, Visit};
use crate::dispatcher::Message;
use crate::job::{JobContext, PipelineEnd};
use crate::ordering::deliver;
use crate::station::{Claim, State, Station};
use crate::{Delivery, Totals};

impl JobContext<'_> {
    /// Ends the running pipeline. If it is preempted, `adoption` has the message that hands the
    /// running call to its station, and the number of records that go with it.
    pub(in crate::job) fn end_pipeline(&mut self, adoption: Option<(usize, Message)>) {
        let (run, first) = (self.run, self.run.station(self.pipeline.visited[0]));
        if self.pipeline.has_called {
            self.count_allocations();
        }
        let source = Some(first).filter(|_| !self.pipeline.is_mixed);
        let mut deliveries = self.outputs.pack(source, self.slot());
        let mut rest = self.take_rest_of_state_loop(first);
        let (began, nanos) = self.stop_clock();
        self.account_for_time(began, nanos);
        let needs_window_update = self.return_partitions();

        let kept =
            rest.as_ref().map_or(0, |rest| rest.len()) + adoption.as_ref().map_or(0, |it| it.0);
        let made = deliveries.iter().map(Delivery::count).sum::<usize>() + kept;
        run.count_records(made as i64 - self.pipeline.consumed as i64);
        if let Some((records, adoption)) = adoption {
            self.station.occupancy().add(records);
            // No job may start on later records until the dispatcher has seen the message.
            self.station.occupancy().delay_jobs();
            self.outbox.post(self.station.index, adoption);
        }
        deliver(&mut self.outbox, source, &mut deliveries);

        let mut lane = take(&mut self.pipeline.lane);
        let mut visited = take(&mut self.pipeline.visited);
        // The first station comes last, so that its next job finds the others free.
        for station in visited.drain(..).rev().map(|station| run.station(station)) {
            let visit = take(self.pipeline.visit(station.index));
            match visit.access {
                Access::Claimed(claim) => self.release(station, claim, needs_window_update),
                Access::Started => {
                    let neighbours = visit.neighbour_words / station.layout.width();
                    let end =
                        PipelineEnd { lane: take(&mut lane), rest: rest.take(), nanos, neighbours };
                    self.outbox.post(station.index, Message::PipelineEnded(end));
                }
                Access::Untried | Access::Refused => {}
            }
        }
        self.pipeline.visited = visited;
    }

    fn release(&mut self, station: &Station, claim: Claim, needs_window_update: bool) {
        if station.occupancy().release(claim) || needs_window_update && station.window.is_some() {
            self.outbox.poke(station.index, station.index);
        }
        if let Some(zip) = station.loop_head.filter(|_| claim == Claim::Exclusive) {
            self.outbox.poke(zip, zip);
        }
    }

    /// Gives each partition back to its station. Returns whether a reorder buffer among them may
    /// have to close or move its window.
    fn return_partitions(&mut self) -> bool {
        let mut is_stale = false;
        for &station in &self.pipeline.visited {
            let (visit, station) =
                (&mut self.pipeline.visits[station as usize], self.run.station(station));
            let Some(mut partition) = visit.partition.take() else { continue };
            if let (State::Reorder(buffer), Some(window)) = (&partition.state, &station.window) {
                is_stale |= window.may_be_stale(buffer);
            }
            let records = (visit.words / station.layout.width()).max(1);
            let allocated = self.outputs.allocated.unwrap_or(0) / records;
            partition.field_bytes =
                partition.field_bytes.max(self.outputs.input_field_bytes).max(allocated);
            station.partitions.put(visit.shard.0, partition);
        }
        is_stale
    }

    /// Divides the pipeline's time among its stations: as measured, or else as their paces suggest.
    fn account_for_time(&mut self, mut began: Instant, nanos: u64) {
        let (pipeline, slot) = (&self.pipeline, self.slot());
        let visits = || {
            pipeline.visited.iter().map(|&it| (self.run.station(it), &pipeline.visits[it as usize]))
        };
        let weight = |visit: &Visit| match pipeline.measures {
            true => visit.time.as_nanos() as f64 + f64::from(visit.words > 0),
            false => (visit.cost * visit.words as u64) as f64,
        };
        let all: f64 = visits().map(|(_, visit)| weight(visit)).sum();
        for (station, visit) in visits().filter(|(_, visit)| visit.words > 0 || visit.emitted > 0) {
            let records = visit.words / station.layout.width();
            let nanos = (nanos as f64 * weight(visit) / all) as u64;
            let totals = Totals { records: records as u64, emitted: visit.emitted, nanos };
            station.totals.add(totals);
            station.pace.set(station.pace.get().after(records, nanos));
            if let Some(trace) = &self.run.trace {
                trace.note(slot, station.index, began, totals);
                began += Duration::from_nanos(nanos);
            }
        }
    }
}
