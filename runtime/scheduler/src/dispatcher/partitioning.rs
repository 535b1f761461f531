//! Divides keyed state among more workers when one cannot keep up.
//!
//! Sorting records into partitions costs time, and a table is quickest in one core's cache. So state
//! starts out whole. The partitions double whenever one of them is busy nearly all the time, with
//! records waiting for it, while some worker is not.

use std::time::{Duration, Instant};

use super::Dispatcher;
use crate::station::Station;
use crate::{RoutedBatch, Run};

/// A partition's busy time is judged whenever it reaches this.
const WINDOW: Duration = Duration::from_millis(4);
/// The share of the time for which a saturated partition is busy.
const SATURATED: f64 = 0.8;
/// How much of a worker must be idle.
const SPARE_WORKERS: f64 = 0.3;

#[derive(Default)]
pub struct Saturation {
    /// When the window began, and how long all workers had been busy by then.
    since: Option<(Instant, Duration)>,
    /// By partition.
    busy: Vec<Duration>,
    pub wants_more_partitions: bool,
}

impl Dispatcher {
    pub(super) fn note_partition_time(
        &mut self,
        run: &Run,
        station: &Station,
        shard: u32,
        nanos: u64,
    ) {
        if station.shards() == station.partitions.most() {
            return;
        }
        let Saturation { since, busy, wants_more_partitions } = &mut self.saturation;
        *wants_more_partitions |= self.stress.strikes();
        busy.resize(station.shards() as usize, Duration::ZERO);
        busy[shard as usize] += Duration::from_nanos(nanos);
        let own = busy[shard as usize];
        if since.is_some() && own < WINDOW {
            return;
        }
        busy.fill(Duration::ZERO);
        let (now, all) = (Instant::now(), run.busy_times().sum());
        if let Some((began, all_before)) = since.replace((now, all)) {
            let share = |time: Duration| time.div_duration_f64(now - began);
            *wants_more_partitions |= share(own) > SATURATED
                && share(all - all_before) < run.pool.open_slots() as f64 - SPARE_WORKERS
                && self.lanes.iter().any(|(key, _)| key.shard == shard);
        }
    }

    /// No job or pipeline may be at the station.
    pub(super) fn double_partitions(&mut self, station: &Station) {
        station.double_partitions();
        self.saturation = Saturation::default();
        self.is_in_use = vec![false; station.shards() as usize];
        for (key, lane) in self.lanes.take_all() {
            for batch in lane.into_batches() {
                let routed =
                    RoutedBatch::new(station.index, key.stages.clone(), key.overtakes, batch);
                self.enqueue(station, routed);
            }
        }
    }
}
