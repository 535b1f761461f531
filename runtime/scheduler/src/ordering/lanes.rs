//! All lanes of one station.

use std::collections::BTreeMap;
use std::mem::take;

use snet_executor::Pace;

use super::Lane;
use crate::routing::LaneKey;
use crate::station::Station;

/// A lane exists only while it has records or jobs.
#[derive(Default)]
pub struct Lanes {
    lanes: BTreeMap<LaneKey, Lane>,
    /// An emptied lane, kept for its memory.
    spare: Lane,
}

impl Lanes {
    pub fn len(&self) -> usize {
        self.lanes.len()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&LaneKey, &Lane)> {
        self.lanes.iter()
    }

    /// The lanes with lower keys than this.
    pub fn below(&self, key: &LaneKey) -> impl DoubleEndedIterator<Item = (&LaneKey, &Lane)> {
        self.lanes.range(..key)
    }

    /// Whether a lane of new input must wait for records that returned to the cell before it came.
    pub fn has_earlier_returns(&self, cell: &Station, key: &LaneKey) -> bool {
        if !cell.takes_returns || cell.is_return_lane(key) {
            return false;
        }
        let arrival = self.lanes[key].first_arrival();
        let is_earlier = |lane: &Lane| lane.first_arrival().is_some_and(|it| Some(it) < arrival);
        self.lanes.range(key..).any(|(other, lane)| {
            other.shard == key.shard && cell.is_return_lane(other) && is_earlier(lane)
        })
    }

    pub fn contains(&self, key: &LaneKey) -> bool {
        self.lanes.contains_key(key)
    }

    /// The lane with this key. A new one starts out with the given pace.
    pub fn open(&mut self, key: LaneKey, pace: Pace) -> &mut Lane {
        self.lanes.entry(key).or_insert_with(|| {
            self.spare.pace = pace;
            take(&mut self.spare)
        })
    }

    /// Changes a lane that exists, and removes it if that leaves it empty.
    pub fn update<T>(&mut self, key: &LaneKey, change: impl FnOnce(&mut Lane) -> T) -> T {
        let lane = self.lanes.get_mut(key).expect("a lane stays while it has records or jobs");
        let result = change(lane);
        if lane.is_empty() {
            self.spare = self.lanes.remove(key).unwrap_or_default();
        }
        result
    }

    /// Whether results of a running job wait for earlier jobs.
    pub fn holds_results_of(&self, key: &LaneKey, ticket: u64) -> bool {
        self.lanes[key].holds_results_of(ticket)
    }

    pub fn take_all(&mut self) -> BTreeMap<LaneKey, Lane> {
        take(&mut self.lanes)
    }
}
