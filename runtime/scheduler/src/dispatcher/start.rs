//! Which job a station starts next, and of which kind.

use std::mem::take;

use snet_abi::{Kind, TILE_RECORDS};
use snet_executor::WAKE_UP_NANOS;
use snet_record::Batch;

use super::Dispatcher;
use super::state_loop::Body;
use crate::Outbox;
use crate::backpressure::{is_awaited, is_congested, publish_depths};
use crate::job::{Job, JobKind};
use crate::ordering::Lane;
use crate::outbox::Task;
use crate::routing::LaneKey;
use crate::station::{JobLimit, Station};

/// Deep stages go first, which keeps memory low. So that no lane starves, one job in this many is
/// chosen by round robin.
const FAIR_SHARE: u64 = 16;

/// A batch at the entry of up to this many quotas is not split, so that it stays with the worker that has parsed it.
const WHOLE_CHUNK: usize = 3;

/// A queue prefers a lane whose load is at least its bound divided by this.
const LARGE_SHARE: usize = 16;
/// How many of the deepest lanes are searched for such a lane.
const MAX_LANES_SEARCHED: usize = 64;

/// Records that a job can be started on.
pub(super) struct Choice {
    key: LaneKey,
    /// The position and the length of their batch in the lane.
    position: usize,
    records: usize,
    /// Whether the lane has nothing else: no other batch, no job, and no results that it holds back.
    is_alone: bool,
}

impl Dispatcher {
    pub(super) fn start_jobs(&mut self, station: &Station, outbox: &mut Outbox) {
        let must_drain = self.repartition(station);
        publish_depths(station, &self.lanes);
        let limit = match &station.job_limit {
            JobLimit::Exclusive(lock) => return self.start_exclusively(lock, station, outbox),
            JobLimit::Partitioned => {
                let most = (station.shards() as usize).min(2 * outbox.run.settings.workers);
                if must_drain || !self.inspectors.is_empty() { 0 } else { most }
            }
            _ if station.is_box() => {
                outbox.run.settings.workers + self.backpressure.flushes.blocked()
            }
            _ => outbox.run.pool.open_slots(),
        };
        while self.running < limit && self.start_one(station, outbox) {}
        // Count deltas add no load downstream, so a job for them alone ignores back-pressure.
        if self.running < limit && self.delta_messages > 0 && !station.occupancy().is_held() {
            let key = LaneKey {
                stages: vec![0; station.plan.stars as usize].into(),
                ..LaneKey::default()
            };
            self.start_on_state(station, key, Batch::new(&station.layout), false, outbox);
        }
    }

    pub(super) fn start_one(&mut self, station: &Station, outbox: &mut Outbox) -> bool {
        if station.occupancy().is_held() {
            return false;
        }
        let Some(choice) = self.choose(station, outbox) else { return false };
        let (Choice { key, position, records, is_alone }, run) = (choice, outbox.run);
        let most = run.limits.batch_records;
        if station.has_state() {
            let is_interactive = matches!(&station.plan.kind, Kind::Observe(it) if it.interactive);
            let timely = if station.has_stack { station.pace.get().quota() } else { most };
            let quota = if is_interactive { 1 } else { most.min(timely) };
            let body = station.state_loop.as_ref().map_or(Body::Unclaimed, |plan| {
                self.claim_body((station, plan), (&key, is_alone && records <= quota), outbox)
            });
            if matches!(body, Body::Draining) {
                return false;
            }
            let input = self.lanes.update(&key, |lane| lane.take(position, quota));
            self.start_on_state(station, key, input, matches!(body, Body::Claimed), outbox);
            return true;
        }
        let (pace, resumes_at) =
            self.lanes.update(&key, |lane| (lane.pace, lane.resumes_at(position)));
        let nanos = pace.estimate_nanos(records);
        let is_brief = station.is_claimable && nanos < WAKE_UP_NANOS && records <= pace.quota();
        // A pipeline does not report, so the lane would never let out results that it holds behind it.
        if is_brief
            && is_alone
            && resumes_at.is_none()
            && !self.stress.forces_event()
            && station.occupancy().try_claim_with(records)
        {
            let input = self.lanes.update(&key, |lane| lane.take(position, records));
            self.launch(station, Job { lane: key, input, kind: JobKind::Claimed }, nanos, outbox);
            return true;
        }
        let share = if station.index == 0 && records <= WHOLE_CHUNK * pace.quota() {
            WHOLE_CHUNK
        } else {
            1
        };
        let mut quota = (share * pace.quota()).min(most);
        // Whole tiles are quicker, if enough records wait to give every worker one.
        let tiles = run.pool.open_slots() * TILE_RECORDS * 8 * station.layout.width();
        if run.network.code(station.index).run_tiles.is_some() && station.load().get() >= tiles {
            quota = quota.next_multiple_of(TILE_RECORDS);
        }
        let ticket = station.new_ticket();
        let input = self.lanes.update(&key, |lane| lane.start(position, quota, ticket));
        let nanos = pace.estimate_nanos(input.len());
        self.running += 1;
        self.launch(
            station,
            Job { lane: key, input, kind: JobKind::InLane { ticket, resumes_at } },
            nanos,
            outbox,
        );
        true
    }

    fn start_on_state(
        &mut self,
        station: &Station,
        lane: LaneKey,
        input: Batch,
        has_body: bool,
        outbox: &mut Outbox,
    ) {
        let (deltas, messages) = (take(&mut self.deltas), take(&mut self.delta_messages));
        // The job itself stays counted as one piece of unfinished work.
        station.occupancy().finish(input.len() + messages - 1);
        self.running += 1;
        self.in_use.push(lane.shard);
        self.saturation.records += input.len();
        let nanos = station.pace.get().estimate_nanos(input.len());
        let kind = JobKind::OnState { deltas, messages, has_body };
        self.launch(station, Job { lane, input, kind }, nanos, outbox);
    }

    fn launch(&mut self, station: &Station, job: Job, nanos: u64, outbox: &mut Outbox) {
        if self.started.is_multiple_of(FAIR_SHARE) {
            self.last_served.clone_from(&job.lane);
        }
        self.started += 1;
        station.load().remove(job.input.load);
        self.backpressure.subscribers.served(station.load(), job.input.load);
        publish_depths(station, &self.lanes);
        let task = if station.index == 0 && job.input.producer.is_some() {
            Task::EntryJob(Box::new(job))
        } else {
            station.jobs.push(job);
            Task::Job(station.index)
        };
        outbox.spawner.spawn(task, nanos);
    }

    /// The records to start a job on next. `None` if none wait, or back-pressure holds all of them.
    pub(super) fn choose(&mut self, station: &Station, outbox: &mut Outbox) -> Option<Choice> {
        let Dispatcher { lanes, in_use, backpressure, .. } = self;
        let run = outbox.run;
        let has_fed_back = || lanes.iter().any(|(key, _)| key.overtakes);
        let is_congested = lanes.len() > 0 && is_congested(run, station, has_fed_back);
        let mut first_of = |lanes: &mut dyn Iterator<Item = (&LaneKey, &Lane)>| {
            for (key, lane) in lanes {
                let is_available = match station.job_limit {
                    JobLimit::Capped(calls) => lane.running() < calls,
                    JobLimit::Partitioned => !in_use.contains(&key.shard),
                    _ => true,
                };
                let next = lane.next(run.limits.held_bytes, 2 * run.settings.workers);
                let Some((position, batch)) = next.filter(|_| is_available) else { continue };
                if is_congested && !station.is_return_lane(key) {
                    continue;
                }
                // What is full for this lane is full for the shallower ones.
                if !backpressure.has_room(station.index, station, &key.stages, outbox) {
                    return None;
                }
                if is_awaited(run, station, |depth| batch.first().map_or(0, |it| it.seq_no(depth)))
                {
                    let (records, is_alone) = (batch.len(), lane.len() == 1);
                    return Some(Choice { key: key.clone(), position, records, is_alone });
                }
            }
            None
        };
        let is_fair = self.started.is_multiple_of(FAIR_SHARE) && lanes.len() > 1;
        let may_go_first = |(key, _): &(&LaneKey, _)| !lanes.has_earlier_returns(station, key);
        let mut next_in_turn = lanes.below(&self.last_served).rev().filter(may_go_first);
        let fair = is_fair.then(|| first_of(&mut next_in_turn)).flatten();
        if fair.is_some() || station.plan.kind != Kind::Queue || lanes.len() < 2 {
            return fair.or_else(|| first_of(&mut lanes.iter().rev()));
        }
        // A star that joins or drops records leaves ever fewer at each stage. They gather there while
        // the queue has larger batches, or a job whose end will bring them up again.
        let is_large = |(_, lane): &(_, &Lane)| lane.load() >= run.limits.queue_bytes / LARGE_SHARE;
        let large = first_of(&mut lanes.iter().rev().take(MAX_LANES_SEARCHED).filter(is_large));
        if large.is_some() || self.running > 0 {
            return large;
        }
        first_of(&mut lanes.iter().rev())
    }
}
