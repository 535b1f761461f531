//! Where a batch is going.

use snet_abi::PortPlan;
use snet_operators::CountDelta;
use snet_record::{Batch, Stages};

/// The stages that records from `stages` have behind a port, at a station inside `stars` stars.
#[inline]
pub(crate) fn stages_behind(port: &PortPlan, stages: &[u64], stars: u32) -> Stages {
    let stage = |star: u32| match star + 1 {
        kept if kept <= port.keep => {
            stages[star as usize] + u64::from(port.next && kept == port.keep)
        }
        _ => 0,
    };
    (0..stars).map(stage).collect()
}

/// Names one of a station's queues. Records keep their order within a lane, and only there. A
/// dispatcher prefers higher keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LaneKey {
    pub stages: Stages,
    /// See [`PortPlan::overtakes`].
    pub overtakes: bool,
    /// Separates replicas, where the station needs that.
    pub shard: u32,
}

/// A batch on its way to a station.
pub struct RoutedBatch {
    pub target: u32,
    pub batch: Batch,
    pub(crate) lane: LaneKey,
    /// How many shards the target had when the lane was chosen.
    pub(crate) shards: u32,
    /// The position of its port in the station that made it. Lower ones are delivered first.
    pub(crate) order: u32,
}

impl RoutedBatch {
    pub fn new(target: u32, stages: Stages, overtakes: bool, batch: Batch) -> RoutedBatch {
        let lane = LaneKey { stages, overtakes, shard: 0 };
        RoutedBatch { target, batch, lane, shards: 1, order: 0 }
    }

    pub fn stages(&self) -> &Stages {
        &self.lane.stages
    }

    pub fn overtakes(&self) -> bool {
        self.lane.overtakes
    }

    /// Gives another batch the same destination.
    pub fn with(&self, batch: Batch) -> RoutedBatch {
        RoutedBatch { batch, lane: self.lane.clone(), ..*self }
    }

    /// Takes the records out, and leaves only the destination.
    pub fn take_batch(&mut self) -> Batch {
        let empty = Batch::new(self.batch.layout());
        std::mem::replace(&mut self.batch, empty)
    }
}

/// What one station sends to another.
pub enum Delivery {
    Records(RoutedBatch),
    /// For the reorder buffer at this station.
    Deltas(u32, Vec<CountDelta>),
}

impl Delivery {
    pub fn target(&self) -> u32 {
        match self {
            Delivery::Records(routed) => routed.target,
            Delivery::Deltas(target, _) => *target,
        }
    }

    /// How much it adds to the count of records in flight.
    pub fn count(&self) -> usize {
        match self {
            Delivery::Records(routed) => routed.batch.len(),
            Delivery::Deltas(..) => 1,
        }
    }
}
