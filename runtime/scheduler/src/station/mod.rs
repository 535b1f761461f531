//! What all threads share of a station. The rest is its [`Dispatcher`]'s.

mod build;
mod chain;
mod occupancy;
mod partitions;

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

use crossbeam_queue::SegQueue;
use crossbeam_utils::CachePadded;
use snet_abi::{Kind, PortPlan, StateLoopPlan, StationPlan};
use snet_executor::{FifoLock, Mailbox, SharedPace};
use snet_operators::States;
use snet_record::{Batch, Layout, Record};

pub use self::build::build;
use self::chain::Chain;
pub use self::occupancy::{Claim, Occupancy};
use self::partitions::partition_of;
pub use self::partitions::{Partition, Partitions, State};
use crate::dispatcher::{Dispatcher, Message};
use crate::inspection::SharedTotals;
use crate::job::Job;
use crate::routing::LaneKey;
use crate::{Delivery, QueueLoad, ReorderWindow, RoutedBatch};

/// A state loop runs its body itself if that takes less than this for each record. Slower calls are
/// worth spreading over the workers.
const QUICK_NANOS: u64 = 1_000;

/// How many of a station's jobs may run at once.
pub enum JobLimit {
    Unlimited,
    /// At most this many jobs run concurrently in each lane.
    Capped(usize),
    /// One job at a time runs among all the stations that share the lock.
    Exclusive(Arc<FifoLock>),
    /// One job at a time runs on each partition of the station's state.
    Partitioned,
}

/// The counters that every sender changes, which share a cache line.
struct Arrivals {
    load: QueueLoad,
    occupancy: Occupancy,
    /// The number of fed-back batches (see `PortPlan::overtakes`) that are still in the mailbox.
    overtaking: AtomicUsize,
}

pub struct Station {
    pub index: u32,
    pub plan: StationPlan,
    pub layout: Arc<Layout>,
    pub job_limit: JobLimit,
    /// See [`Run::input_orders`](crate::Run::input_orders).
    pub input_orders: Vec<Option<u32>>,
    /// The cursor and the position of each port, sorted.
    port_positions: Vec<(u32, u32)>,
    /// Whether a pipeline may run it.
    pub is_claimable: bool,
    /// `Some` if this is the synchrocell of a state loop whose body pipelines may run.
    pub state_loop: Option<StateLoopPlan>,
    /// The synchrocell of the state loop, if this station lies in such a body.
    pub loop_head: Option<u32>,
    pub chain: Chain,
    /// Set once any partition of a star that can run as a zip uses the general operator instead.
    pub is_general: AtomicBool,
    /// Whether its records come from a cell, where their fields may have left the cache.
    pub follows_cell: bool,
    /// Whether one of its ports leads to a star's next stage, or to a zip, which may stand for the
    /// later stages of a star.
    pub ends_a_stage: bool,
    /// Whether it is a cell at which new input skips ahead to the records that its body returns.
    pub takes_returns: bool,
    pub may_be_remote: bool,
    /// The occupancy of the reorder buffer, which upstream stations read to throttle. `Some` only
    /// for a reorder buffer.
    pub window: Option<ReorderWindow>,

    /// Over how many lanes the replicas are spread. Only the dispatcher changes it.
    shards: AtomicU32,
    pub partitions: Partitions,
    /// Each worker's partial states, if this is a fold that only accumulates. Otherwise it is
    /// empty.
    pub partials: Box<[Mutex<States>]>,
    /// Whether this is a fold whose body has stations, so that one record may take any time.
    pub has_stack: bool,
    arrivals: CachePadded<Arrivals>,
    pub pace: SharedPace,
    /// Whether one of its calls has been preempted, and is still running.
    pub has_preempted_call: AtomicBool,
    /// For a fold: how many of its running jobs have had a slow call.
    pub slow_fold_jobs: AtomicU32,
    pub totals: SharedTotals,
    tickets: AtomicU64,
    /// Started jobs that no worker has taken yet. A task names only the station, so the oldest job
    /// is always taken first.
    pub jobs: SegQueue<Job>,
    pub mailbox: Mailbox<Message, Dispatcher>,
}

impl Station {
    #[inline]
    pub fn is_box(&self) -> bool {
        matches!(self.plan.kind, Kind::Box(_))
    }

    /// Whether its records go to the host, and not to jobs.
    #[inline]
    pub fn is_output(&self) -> bool {
        matches!(self.plan.kind, Kind::Output)
    }

    #[inline]
    pub fn has_state(&self) -> bool {
        self.partitions.most() > 0
    }

    /// Visits those of a fold's states that no job has.
    pub fn for_each_states(&self, mut visit: impl FnMut(&mut States)) {
        self.partials.iter().for_each(|states| visit(&mut states.lock().unwrap()));
        self.partitions.each(|partition| {
            if let State::Fold(states) = &mut partition.state {
                visit(states);
            }
        });
    }

    #[inline]
    pub fn load(&self) -> &QueueLoad {
        &self.arrivals.load
    }

    #[inline]
    pub fn occupancy(&self) -> &Occupancy {
        &self.arrivals.occupancy
    }

    #[inline]
    pub fn is_star_cell(&self) -> bool {
        matches!(self.plan.kind, Kind::StarCell(..))
    }

    /// Whether the port, which leads here, brings records back from the cell's own body.
    #[inline]
    pub fn is_return_port(&self, port: &PortPlan) -> bool {
        port.overtakes || self.is_star_cell() && port.keep == self.plan.stars
    }

    /// Whether a lane has records that came through [such a port](Self::is_return_port), and not new input.
    pub fn is_return_lane(&self, key: &LaneKey) -> bool {
        key.overtakes || self.is_star_cell() && key.stages.last() != Some(&0)
    }

    /// Whether a state loop should run this station of its body itself.
    pub fn is_quick(&self) -> bool {
        self.pace.get().estimate_nanos(1) < QUICK_NANOS && !self.has_preempted_call.load(Relaxed)
    }

    /// A number that names one job of the station.
    pub fn new_ticket(&self) -> u64 {
        self.tickets.fetch_add(1, Relaxed)
    }

    /// The position among the station's ports of the one with this cursor.
    #[inline]
    pub fn port_position(&self, cursor: usize) -> Option<u32> {
        let found = self.port_positions.binary_search_by_key(&(cursor as u32), |&(it, _)| it);
        found.ok().map(|at| self.port_positions[at].1)
    }

    /// Counts a delivery as arrived, and returns the message that must follow.
    pub fn announce(&self, delivery: Delivery) -> Message {
        self.occupancy().add(delivery.count());
        match delivery {
            Delivery::Deltas(_, deltas) => Message::Deltas(deltas),
            Delivery::Records(routed) => {
                self.load().add(routed.batch.load);
                if routed.lane.overtakes {
                    self.arrivals.overtaking.fetch_add(1, AcqRel);
                }
                Message::Records(routed)
            }
        }
    }

    /// The dispatcher calls this when it takes an [announced](Station::announce) batch from the
    /// mailbox.
    pub fn accepted(&self, routed: &RoutedBatch) {
        if routed.lane.overtakes {
            self.arrivals.overtaking.fetch_sub(1, AcqRel);
        }
    }

    /// Whether fed-back records have been announced that the dispatcher has not seen.
    pub fn has_unseen_feedback(&self) -> bool {
        self.arrivals.overtaking.load(Acquire) > 0
    }

    #[inline]
    pub fn shards(&self) -> u32 {
        self.shards.load(Relaxed)
    }

    /// Changes the number of partitions. Only the dispatcher may call this, while nothing runs at
    /// the station. Only a fold's partitions can become fewer.
    pub fn repartition(&self, count: u32) {
        let mut now = self.shards();
        if count < now {
            self.partitions.unite();
            now = 1;
        }
        while now < count {
            self.partitions.double(now);
            now *= 2;
        }
        self.shards.store(count, Relaxed);
    }

    #[inline]
    pub fn shard_of(&self, record: Record, shards: u32) -> u32 {
        let hash = record.replica_hash(self.plan.splits);
        match self.job_limit {
            JobLimit::Partitioned => partition_of(hash, shards),
            _ => hash % shards,
        }
    }

    /// Divides a batch among the station's shards as they are now. A sender may do so with a stale
    /// number, since the dispatcher does it again in that case.
    #[inline]
    pub fn scatter(&self, mut routed: RoutedBatch, mut each: impl FnMut(RoutedBatch)) {
        let shards = self.shards();
        if routed.shards == shards {
            return each(routed);
        }
        routed.shards = shards;
        let batch = routed.take_batch();
        let send = |(shard, batch): (u32, Batch)| {
            routed.lane.shard = shard;
            each(routed.with(batch));
        };
        // Two partitions gain the least from sorting, so their usual case has a quicker path.
        if (shards, self.plan.splits) == (2, 1) && batch.len() > 1 {
            let parts =
                batch.partition_among::<2>(|record| partition_of(record.key(0), 2) as usize);
            (0..).zip(parts).filter(|(_, part)| !part.is_empty()).for_each(send);
        } else {
            batch.partition(|record| self.shard_of(record, shards)).into_iter().for_each(send);
        }
    }
}
