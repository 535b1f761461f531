//! Where a batch is going.

use smallvec::SmallVec;
use snet_abi::PortPlan;

use crate::batch::Batch;

/// A stage number for each enclosing star, outermost first.
pub type Stages = SmallVec<[u64; 2]>;

/// The stages that records from `stages` have behind a port, at a station inside `stars` stars.
pub fn stages_behind(port: &PortPlan, stages: &[u64], stars: u32) -> Stages {
    let mut behind = Stages::from_slice(&stages[..port.keep as usize]);
    if let Some(last) = behind.last_mut().filter(|_| port.next) {
        *last += 1;
    }
    behind.resize(stars as usize, 0);
    behind
}

/// A number that never falls as records move on through the stages.
pub fn rank(stages: &[u64]) -> u64 {
    match stages {
        [] => 0,
        [stage] => *stage,
        _ => {
            let bits = 64 / stages.len() as u32;
            stages.iter().fold(0, |rank, &stage| rank << bits | stage.min((1 << bits) - 1))
        }
    }
}

/// Names one of a station's queues. Records keep their order within a lane, and only there.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LaneKey {
    pub stages: Stages,
    /// Separates replicas, where a station needs that.
    pub shard: u32,
}

/// A batch on its way to a station.
pub struct Parcel {
    pub target: u32,
    /// Parcels are delivered lowest first: tallies, then the ports in their order.
    pub order: u32,
    pub lane: LaneKey,
    pub batch: Batch,
    /// Every record is known to wait for a slow call of its own replica.
    pub sifted: bool,
}

impl Parcel {
    pub const TALLIES: u32 = 0;

    pub fn new(target: u32, order: u32, lane: LaneKey, batch: Batch) -> Parcel {
        Parcel { target, order, lane, batch, sifted: false }
    }

    /// Whether the two may become one.
    pub fn goes_with(&self, other: &Parcel) -> bool {
        (self.target, self.order, &self.lane) == (other.target, other.order, &other.lane)
    }
}
