//! Back-pressure: every reason for which a producer is held back, and how it hears that it may go on.
//!
//! | A producer waits while | Shared as | It is told by |
//! |---|---|---|
//! | a station that it leads to is full | [`QueueLoad`] | that station, to which it subscribes |
//! | a reorder buffer would only hold its results | [`ReorderWindow`] | that buffer |
//! | its lane holds many results behind a slow job | [`Lane::next`](crate::ordering::Lane::next) | that job's report |
//! | its running call has two flushes without room | [`UnackedFlushes`] | its own dispatcher |
//! | its state is busy and has much waiting for it | [`is_congested`] | the records that come back |
//!
//! A feedback edge is never held back, and a full station still admits records for its deepest
//! stages. What deadlocks remain are ended by [`relieve_stall`].

mod event_count;
mod flushes;
mod queue_load;
mod reorder_window;
mod unacked;

use smallvec::SmallVec;
use snet_abi::{Kind, StateLoopPlan};
use snet_operators::{ReorderBuffer, SeqNo};
use snet_record::{Batch, depth};

pub use self::event_count::EventCount;
pub use self::flushes::{Flush, Flushes, ProducerHandle};
pub use self::queue_load::QueueLoad;
use self::queue_load::Subscribers;
pub use self::reorder_window::ReorderWindow;
use self::unacked::UnackedFlushes;
use crate::dispatcher::Message;
use crate::ordering::Lanes;
use crate::outbox::INPUT;
use crate::routing::stages_behind;
use crate::settings::HELD_BYTES;
use crate::station::{State, Station};
use crate::{Outbox, Run};

/// What a record costs in a queue, beyond its words and fields.
const RECORD_OVERHEAD: usize = 16;

/// Sets a batch's field bytes and its load. The load of one record is capped, so that a station has
/// room for two records a worker however large their fields.
pub fn weigh(run: &Run, batch: &mut Batch, field_bytes: usize) {
    batch.field_bytes = field_bytes;
    let most = (run.limits.queue_bytes / (2 * run.settings.workers)).max(1);
    batch.load = (batch.bytes() + RECORD_OVERHEAD * batch.len()).min(most * batch.len());
}

/// A full station that results from these stages could go to, and their depth there.
#[inline]
fn full_target(run: &Run, station: &Station, stages: &[u64]) -> Option<(u32, u64)> {
    station.plan.ports.iter().filter(|port| !port.feedback).find_map(|port| {
        let target = Some(run.station(port.target)).filter(|target| target.load().is_full())?;
        let depth = depth(&stages_behind(port, stages, target.plan.stars));
        (!target.load().admits_when_full(depth)).then_some((port.target, depth))
    })
}

/// Whether no back-pressure keeps a pipeline from running this station on records at these stages.
/// Unlike [`Backpressure::has_room`], it subscribes to nothing.
#[inline]
pub fn is_unhindered(run: &Run, station: &Station, stages: &[u64]) -> bool {
    let mut windows =
        station.plan.reorder_buffers.iter().flatten().filter_map(|&it| run.window(it));
    full_target(run, station, stages).is_none()
        && windows.all(ReorderWindow::is_open)
        && !is_congested(run, station, || false)
}

/// Whether the station may process a record with these sequence numbers. It may not if a closed
/// reorder window around it waits for earlier numbers.
pub fn is_awaited(run: &Run, station: &Station, seq_no: impl Fn(usize) -> u64) -> bool {
    let buffers = &station.plan.reorder_buffers;
    buffers.iter().enumerate().all(|(depth, buffer)| {
        let window = buffer.and_then(|buffer| run.window(buffer)).filter(|it| !it.is_open());
        let is_unnumbered = station.plan.kind == Kind::Sequencer && depth + 1 == buffers.len();
        window.is_none_or(|window| match is_unnumbered {
            true => window.is_open_on(run.rank()),
            false => window.awaits(SeqNo(seq_no(depth))),
        })
    })
}

/// Whether a station should take no new input, because much already waits in its operator for results
/// that are on their way back to it. `has_fed_back` tells whether its lanes hold any such results.
pub fn is_congested(run: &Run, station: &Station, has_fed_back: impl Fn() -> bool) -> bool {
    let is_busy = |&body: &u32| run.station(body).occupancy().unfinished() > 0;
    let has_marker = matches!(&station.plan.kind, Kind::StarCell(_, star) if star.marker.is_some());
    // The places are tested in the order in which a state passes through them, so none is missed.
    let is_on_its_way = |it: &StateLoopPlan| {
        it.body.iter().any(is_busy) || station.has_unseen_feedback() || has_fed_back()
    };
    // Under a split, the input may be for replicas whose state is not busy.
    let awaits_state =
        station.plan.splits == 0 && station.state_loop.as_ref().is_some_and(is_on_its_way);
    let mut bytes = 0;
    if has_marker || awaits_state {
        station.partitions.each(|partition| {
            let records = match &partition.state {
                State::Operator(operator) => operator.suspended(),
                State::Pair(table) => table.counts().0 as usize,
                _ => 0,
            };
            bytes += records * (8 * station.layout.width() + partition.field_bytes);
        });
    }
    bytes > run.limits.held_bytes.max(HELD_BYTES)
}

/// One station's part in back-pressure, which its dispatcher keeps.
pub struct Backpressure {
    /// The stations that wait for room at this one.
    pub subscribers: Subscribers,
    /// The full stations that owe this one a poke, and for which depth.
    subscriptions: SmallVec<[(u32, u64); 2]>,
    pub flushes: Flushes,
}

impl Backpressure {
    pub fn new(bound: usize) -> Backpressure {
        let (subscriptions, flushes) = Default::default();
        Backpressure { subscribers: Subscribers::new(bound), subscriptions, flushes }
    }

    pub fn poked_by(&mut self, from: u32) {
        self.subscriptions.retain(|&mut (target, _)| target != from);
    }

    /// Whether every target of `producer` has room. If not, subscribes the station `own` to one
    /// that is full.
    pub fn has_room(
        &mut self,
        own: u32,
        producer: &Station,
        stages: &[u64],
        outbox: &mut Outbox,
    ) -> bool {
        let Some((target, depth)) = full_target(outbox.run, producer, stages) else { return true };
        if !self.subscriptions.iter().any(|&(to, asked)| to == target && asked >= depth) {
            self.poked_by(target);
            self.subscriptions.push((target, depth));
            outbox.post(target, Message::Subscribe { who: own, depth });
        }
        false
    }

    /// Acknowledges the flushes that have been delivered and left room, and resumes their calls.
    pub fn acknowledge_flushes(&mut self, station: &Station, lanes: &Lanes, outbox: &mut Outbox) {
        let mut flushes = std::mem::take(&mut self.flushes);
        flushes.acknowledge(outbox, |flush, outbox| {
            (station.has_stack || !lanes.holds_results_of(&flush.lane, flush.ticket))
                && self.has_room(station.index, station, &flush.lane.stages, outbox)
                && is_awaited(outbox.run, station, |depth| flush.seq_nos[depth])
        });
        self.flushes = flushes;
    }

    /// Updates this station's shared load and reorder window, and pokes the stations that they no
    /// longer hold back.
    pub fn publish(&mut self, station: &Station, lanes: &Lanes, outbox: &mut Outbox) {
        publish_depths(station, lanes);
        self.subscribers.notify(station.load(), |who| outbox.poke(who, station.index));
        let mut has_moved = false;
        with_window(station, |window, buffer| has_moved = window.update(outbox.run.rank(), buffer));
        if has_moved {
            outbox.window_moved(station.index);
        }
    }

    /// Raises this station's bounds, because nothing in the network can move.
    pub fn relieve(&mut self, station: &Station) {
        self.subscribers.relieve(station.load());
        with_window(station, ReorderWindow::widen);
    }
}

/// Calls `action` if the station is a reorder buffer that no job is using.
fn with_window(station: &Station, mut action: impl FnMut(&ReorderWindow, &ReorderBuffer)) {
    let Some(window) = &station.window else { return };
    station.partitions.each(|partition| {
        if let State::Reorder(buffer) = &partition.state {
            action(window, buffer);
        }
    });
}

/// Lets other stations see from which depth on this one has room.
pub fn publish_depths(station: &Station, lanes: &Lanes) {
    if station.plan.stars > 0 {
        let waiting = lanes.iter().rev().filter(|(_, lane)| lane.waiting() > 0);
        station.load().set_depths(waiting.map(|(key, lane)| (depth(&key.stages), lane.load())));
    }
}

/// Raises the bounds that stand in the way of a run in which nothing can move.
pub fn relieve_stall(run: &Run) {
    let mut outbox = Outbox::new(run);
    for station in &run.stations {
        if station.load().get() > 0 || station.window.as_ref().is_some_and(|it| !it.is_open()) {
            outbox.post(station.index, Message::Relieve);
        }
    }
    outbox.finish();
}

/// Blocks the thread that feeds the network while the station that it feeds is full.
pub fn wait_for_room(run: &Run, station: u32) {
    let may_go_on = || !run.load(station).is_full() || run.fault().is_some() || run.is_cancelled();
    run.input_room.wait_until(may_go_on, || {
        let mut outbox = Outbox::new(run);
        outbox.post(station, Message::Subscribe { who: INPUT, depth: 0 });
        outbox.finish();
    });
}
