//! Divides keyed state among more workers when one cannot keep up.
//!
//! Sorting records into partitions costs time, and a table is quickest in one core's cache. So state
//! starts out whole. The partitions double whenever one of them is busy nearly all the time, with
//! records waiting for it, while some worker is not.
//!
//! A slow call within a fold holds up all replicas of its partition. So a fold with stations in its body has
//! many partitions while its records are slow or not yet measured, and unites them once they prove quick.

use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Dispatcher;
use crate::station::Station;
use crate::{RoutedBatch, Run};

/// A partition's busy time is judged whenever it reaches this.
const WINDOW: Duration = Duration::from_millis(4);
/// The share of the time for which a saturated partition is busy.
const SATURATED: f64 = 0.8;
/// Partitions double only if the idle time of all workers adds up to this share of one worker.
const SPARE_WORKERS: f64 = 0.3;
/// A zip joins adjacent records without its table. If it does so this often, it does little else,
/// and sorting its input into partitions would about double the work.
const QUICK_JOIN_NANOS: u128 = 30;
/// The partitions of such a zip double only if this many workers are idle.
const SPARE_WORKERS_FOR_QUICK_JOINS: f64 = 2.0;
/// A fold's records are slow above the first of these times, and quick below the second.
const SLOW_NANOS: u64 = 20_000;
const QUICK_NANOS: u64 = 5_000;
/// A fold's partitions are united only after so many records.
const PROVING_RECORDS: usize = 10_000;
/// Moving a fold's states takes at most one part in so many of the time.
const MOVING_SHARE: u32 = 20;

#[derive(Default)]
pub struct Saturation {
    /// When the window began, and how long all workers had been busy by then.
    since: Option<(Instant, Duration)>,
    /// Each partition's busy time in this window.
    busy: Vec<Duration>,
    /// How many records a zip has joined with an adjacent one in this window.
    neighbours: usize,
    /// The number of partitions to change to, once no job is running.
    wanted: Option<u32>,
    /// The records processed since the partitions last changed.
    pub records: usize,
    /// Slow calls do not make a fold divide its states again before this time.
    kept_until: Option<Instant>,
}

/// How many workers must be idle for more partitions to pay, if the station was `busy` for so long
/// and joined so many records as `neighbours`.
fn spare_workers_needed(busy: Duration, neighbours: usize) -> f64 {
    match busy.as_nanos() < QUICK_JOIN_NANOS * neighbours as u128 {
        true => SPARE_WORKERS_FOR_QUICK_JOINS,
        false => SPARE_WORKERS,
    }
}

impl Dispatcher {
    /// Notes that a job has had the partition `shard` for `nanos`, and has joined `joined` records
    /// with their neighbours. That may make more partitions wanted.
    pub(super) fn note_partition_time(
        &mut self,
        run: &Run,
        station: &Station,
        shard: u32,
        nanos: u64,
        joined: usize,
    ) {
        if station.has_stack && station.partitions.most() > 1 {
            self.size_fold_partitions(run, station);
        }
        if station.shards() >= station.partitions.most().min(run.limits.partitions) {
            return;
        }
        let (Saturation { since, busy, neighbours, wanted, .. }, double) =
            (&mut self.saturation, 2 * station.shards());
        *wanted = wanted.or(self.stress.forces_event().then_some(double));
        busy.resize(station.shards() as usize, Duration::ZERO);
        busy[shard as usize] += Duration::from_nanos(nanos);
        *neighbours += joined;
        let own = busy[shard as usize];
        if since.is_some() && own < WINDOW {
            return;
        }
        let spare = spare_workers_needed(busy.iter().sum(), take(neighbours));
        busy.fill(Duration::ZERO);
        let (now, all) = (Instant::now(), run.busy_times().sum());
        if let Some((began, all_before)) = since.replace((now, all)) {
            let share = |time: Duration| time.div_duration_f64(now - began);
            let is_saturated = share(own) > SATURATED
                && share(all - all_before) < run.pool.open_slots() as f64 - spare
                && self.lanes.iter().any(|(key, _)| key.shard == shard);
            *wanted = wanted.or(is_saturated.then_some(double));
        }
    }

    /// Asks for the most partitions if a fold's records are slow, and for one if they have proved
    /// quick.
    fn size_fold_partitions(&mut self, run: &Run, fold: &Station) {
        let (nanos, most) = (fold.pace.get().estimate_nanos(1), fold.partitions.most());
        let Saturation { wanted, records, kept_until, .. } = &mut self.saturation;
        let is_forced = self.stress.forces_event();
        if fold.shards() < most
            && (is_forced || nanos > SLOW_NANOS && kept_until.is_none_or(|it| it < Instant::now()))
        {
            *wanted = Some(most);
        } else if fold.shards() > run.limits.partitions
            && (is_forced || nanos < QUICK_NANOS && *records > PROVING_RECORDS)
        {
            *wanted = Some(1);
        }
    }

    /// Changes the number of partitions if that is wanted. Returns whether it must wait for the running jobs.
    pub(super) fn repartition(&mut self, station: &Station) -> bool {
        // Other partitions must not wait for a slow call.
        self.saturation.wanted.take_if(|_| station.slow_fold_jobs.load(Relaxed) > 0);
        let Some(count) = self.saturation.wanted.filter(|_| self.lanes.len() > 0) else {
            return false;
        };
        if !self.is_undisturbed(station) {
            return true;
        }
        let began = Instant::now();
        station.repartition(count);
        let kept_until = Some(began + MOVING_SHARE * began.elapsed());
        self.saturation = Saturation { kept_until, ..Saturation::default() };
        // Records that have returned to a cell come first, and so stay ahead of its new input.
        for (key, lane) in self.lanes.take_all().into_iter().rev() {
            for batch in lane.into_batches() {
                let routed =
                    RoutedBatch::new(station.index, key.stages.clone(), key.overtakes, batch);
                self.enqueue(station, routed);
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_zip_that_does_little_but_join_neighbours_needs_a_second_idle_worker() {
        let needed = |neighbours| spare_workers_needed(Duration::from_millis(4), neighbours);
        assert!(needed(400_000) > 1.0);
        // Slow filters follow the join, a few records happen to be adjacent, or none are.
        assert!([20_000, 2, 0].into_iter().all(|neighbours| needed(neighbours) < 1.0));
    }
}
