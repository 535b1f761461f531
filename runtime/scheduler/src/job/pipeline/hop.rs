//! Taking a port's records straight through the station that it leads to.

use std::time::Duration;

use snet_abi::{Kind, PortPlan};
use snet_executor::WAKE_UP_NANOS;
use snet_operators::CountDelta;

use super::Access;
use crate::backpressure::is_unhindered;
use crate::job::JobContext;
use crate::station::{Claim, State, Station};

/// How long a pipeline keeps its stations and its results.
const TIME_SLICE: Duration = Duration::from_micros(200);
/// The clock is read after this much estimated time, in which a hop counts for at least `HOP_NANOS`.
const CHECK_NANOS: u64 = 25_000;
const HOP_NANOS: u64 = 50;
/// With more sealed batches than this, there is enough for other workers to do.
const MAX_SEALED: usize = 16;

impl<'r> JobContext<'r> {
    /// Hops for as long as any port can. Ports are tried round robin, in the order of their targets,
    /// so both sides of a fork are run before their join.
    pub(in crate::job) fn follow_results(&mut self) {
        let (mut nth, mut misses) = (0, 0);
        while misses < self.outputs.ports.open_count()
            && self.lane_job.is_none()
            && !self.pipeline.is_ending
        {
            if nth >= self.outputs.ports.open_count() {
                nth = 0;
            }
            let words = self.outputs.ports.words(nth).len();
            misses = if words > 0 && self.try_hop(nth, words) { 0 } else { misses + 1 };
            nth += 1;
        }
    }

    #[inline]
    fn try_hop(&mut self, nth: usize, words: usize) -> bool {
        let (port, station) = self.outputs.port(nth);
        if self.pipeline.visit(port.target).access == Access::Untried && !self.try_claim(nth, words)
        {
            return false;
        }
        let nanos = (self.pipeline.visit(port.target).cost * words as u64) >> 8;
        if !self.may_hop(nth, port, station, nanos) {
            return false;
        }
        self.pipeline.unchecked_nanos += nanos + HOP_NANOS;
        if self.pipeline.unchecked_nanos > CHECK_NANOS {
            self.pipeline.unchecked_nanos = 0;
            self.pipeline.is_ending |= self.clock.elapsed() > TIME_SLICE;
        }
        (self.station, self.pipeline.is_mixed) = (station, true);
        let deltas = match station.plan.kind {
            Kind::ReorderBuffer => self.outputs.deltas_before(nth),
            _ => Vec::new(),
        };
        let stages = (station.plan.stars > 0).then(|| self.outputs.stages_of(nth));
        self.outputs.take(nth, &mut self.input);
        self.outputs.enter(station, stages.as_deref().unwrap_or_default());
        let recirculates = self.is_own_feedback(port) && words == station.layout.width();
        self.run_station(&deltas, recirculates);
        true
    }

    /// Whether the port is the feedback edge of the state loop whose body the pipeline has claimed.
    #[inline]
    fn is_own_feedback(&self, port: &PortPlan) -> bool {
        port.overtakes && self.pipeline.has_body && port.target == self.pipeline.visited[0]
    }

    #[cold]
    fn try_claim(&mut self, nth: usize, words: usize) -> bool {
        let station = self.outputs.port(nth).1;
        let is_claimed = station.is_claimable
            && station.pace.get().estimate_nanos(words / station.layout.width()) < WAKE_UP_NANOS
            && is_unhindered(self.run, station, &self.outputs.stages_of(nth))
            && station.occupancy().try_claim(Claim::Exclusive);
        if !is_claimed {
            self.pipeline.visit(station.index).access = Access::Refused;
            self.pipeline.visited.push(station.index);
            return false;
        }
        let (shards, mut shard) = (station.shards(), 0);
        self.outputs.all_of(nth, |first| {
            shard = if shards > 1 { station.shard_of(first, shards) } else { 0 };
            false
        });
        self.begin_visit(station, Access::Claimed(Claim::Exclusive), shard);
        true
    }

    #[inline]
    fn may_hop(&mut self, nth: usize, port: &PortPlan, station: &Station, nanos: u64) -> bool {
        let visit = &self.pipeline.visits[port.target as usize];
        let (is_brief, waiting) = (nanos < WAKE_UP_NANOS, || station.occupancy().unfinished());
        let is_next = match visit.access {
            Access::Claimed(Claim::Exclusive) => is_brief && waiting() == 0,
            Access::Claimed(Claim::Shared) => waiting() == 0,
            Access::Started if self.is_own_feedback(port) => true,
            // The job itself is one piece of the station's unfinished work.
            Access::Started => {
                station.is_claimable && is_brief && waiting() == 1 && !self.pair.has_input()
            }
            Access::Untried | Access::Refused => false,
        };
        let (shard, shards) = visit.shard;
        let sealed = self.outputs.sealed_count();
        is_next
            && (sealed == 0 || sealed <= MAX_SEALED && !self.outputs.has_sealed_for(port.target))
            && !(station.takes_returns && self.would_pass_returns(port, station))
            && (shards == 1 || self.outputs.all_of(nth, |it| station.shard_of(it, shards) == shard))
            && !self.stress.forces_event()
    }

    /// Whether the port has new input for a cell, while another has records that return to it. Those
    /// go first, since the input may have been caused by an exit that came after them.
    fn would_pass_returns(&self, port: &PortPlan, cell: &Station) -> bool {
        let has_returns = |nth| {
            let other = self.outputs.port(nth).0;
            other.target == cell.index
                && cell.is_return_port(other)
                && !self.outputs.ports.words(nth).is_empty()
        };
        !cell.is_return_port(port) && (0..self.outputs.ports.open_count()).any(has_returns)
    }

    /// Consumes the input with the running station, which the pipeline has claimed or started with.
    #[inline]
    pub(super) fn run_station(&mut self, deltas: &[CountDelta], recirculates: bool) {
        let (station, began) = (self.station, self.start_measuring());
        let visit = self.pipeline.visit(station.index);
        visit.words += self.input.range.len();
        match visit.partition.as_deref() {
            None if station.is_box() => {
                self.prepare_pipeline_for_calls();
                self.run_input();
                if self.lane_job.is_some() {
                    return;
                }
                self.pipeline.visit(station.index).emitted += self.take_emitted();
            }
            None => self.run_input(),
            Some(partition) if matches!(partition.state, State::Pair(_)) => {
                self.run_pair(recirculates)
            }
            Some(_) => self.run_operator(deltas),
        }
        self.stop_measuring(began);
    }

    /// Consumes the input with the running station's state, which must not be a pair table.
    pub(in crate::job) fn run_operator(&mut self, deltas: &[CountDelta]) {
        let station = self.station.index;
        let mut partition =
            self.pipeline.visit(station).partition.take().expect("it has the state");
        self.run_state(&mut partition.state, deltas);
        self.pipeline.visit(station).partition = Some(partition);
    }
}
