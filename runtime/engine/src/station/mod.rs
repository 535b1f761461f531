//! Stations: the places where records wait, and from which jobs are started.

mod dispatcher;
mod lane;
mod pace;
mod pressure;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use crossbeam_queue::SegQueue;
use crossbeam_utils::CachePadded;
use snet_abi::{Cap, Kind, PortPlan, StationPlan};

pub use self::dispatcher::Dispatcher;
pub use self::pressure::{Crowd, Gauge};
use crate::batch::Batch;
use crate::cluster::Cluster;
use crate::job::{Job, Report};
use crate::keepers;
use crate::network::Network;
use crate::parcel::LaneKey;
use crate::record::Layout;
use crate::run::Settings;
use crate::snapshot::Snapshot;
use crate::sync::mailbox::Mailbox;
use crate::sync::turnstile::Turnstile;

/// How many replicas of a capped box can be told apart.
const CAPPED_SHARDS: u32 = 1021;
/// Sorting records among keepers costs about as much as one keeper does, so it takes many workers to pay.
const WORKERS_PER_KEEPER: u32 = 8;

pub enum Message {
    Records(LaneKey, Batch),
    Report(Report),
    /// `who` wants a poke when there is room for records of this rank.
    Subscribe {
        who: u32,
        rank: u64,
    },
    /// Something has changed at this station.
    Poke(u32),
    /// Another rank has found room for this much.
    Served(usize),
    /// It is the receiver's turn at its turnstile.
    Granted,
    /// Nothing in the network can move.
    Relieve,
    Inspect(Sender<Snapshot>),
}

/// How a station's jobs may overlap.
pub enum Overlap {
    Free,
    /// So many in each lane.
    Capped(usize),
    /// One among all the stations that share the turnstile.
    Exclusive(Arc<Turnstile>),
    /// One for each shard's keeper.
    Kept,
}

pub struct Station {
    pub index: u32,
    pub plan: StationPlan,
    pub layout: Arc<Layout>,
    pub overlap: Overlap,
    /// Over how many lanes the replicas are spread.
    pub shards: u32,
    /// A feedback port into the lane that it starts from, if a job may take its records itself.
    pub own_port: Option<usize>,
    /// If so, its records may have waited for long, and their fields left the cache.
    pub follows_cell: bool,
    /// Whether some of its records may belong on other ranks.
    pub scatters: bool,
    /// A collector has one.
    pub crowd: Option<Arc<Crowd>>,
    pub gauge: CachePadded<Gauge>,
    /// Started jobs that no worker has taken yet. A task names only the station, so the oldest job
    /// is always taken first.
    pub jobs: SegQueue<Job>,
    pub mailbox: Mailbox<Message, Dispatcher>,
}

impl Station {
    pub fn is_box(&self) -> bool {
        matches!(self.plan.kind, Kind::Box(_))
    }

    /// Whether its records go to the host, and not to jobs.
    pub fn is_outlet(&self) -> bool {
        self.plan.run.is_none()
    }

    /// Whether its code takes tiles, and enough records wait to give so many workers one each.
    pub fn has_tiles_for(&self, workers: usize) -> bool {
        let tile_bytes = 8 * self.layout.width * snet_abi::TILE_RECORDS;
        self.plan.run_tiles.is_some() && self.gauge.load() >= workers * tile_bytes
    }

    pub fn shard_of(&self, record: &[u64]) -> u32 {
        self.layout.replica_hash(record, self.plan.splits) % self.shards
    }
}

pub fn build(network: &Network, settings: &Settings, cluster: Option<&Cluster>) -> Vec<Station> {
    let plans = &network.plan.stations;
    let mut members = BTreeMap::<u32, Vec<u32>>::new();
    for (index, plan) in (0..).zip(plans) {
        plan.collectors.iter().flatten().for_each(|&to| members.entry(to).or_default().push(index));
    }
    let feeds_back = |&member: &u32| plans[member as usize].ports.iter().any(|port| port.feedback);
    let is_cell =
        |plan: &&StationPlan| matches!(plan.kind, Kind::Cell(_) | Kind::Zip(_) | Kind::Ladder(..));
    let cell_ports = plans.iter().filter(is_cell).flat_map(|plan| &plan.ports);
    let behind_cells: BTreeSet<u32> = cell_ports.map(|port| port.target).collect();
    let mut turnstiles = BTreeMap::new();
    let station = |(index, plan): (u32, &StationPlan)| {
        let layout = network.layouts[plan.layout as usize].clone();
        let crowd = members.remove(&index).map(|members| {
            let around_feedback = members.iter().any(feeds_back);
            Arc::new(Crowd::new(members, around_feedback))
        });
        let (overlap, shards) = match &plan.kind {
            Kind::Entry { .. } | Kind::Queue | Kind::Output => (Overlap::Free, 1),
            Kind::Box(call) if call.cap == Cap::Exclusive => {
                let turnstile: &mut Arc<Turnstile> =
                    turnstiles.entry(call.name.clone()).or_default();
                (Overlap::Exclusive(turnstile.clone()), 1)
            }
            Kind::Box(call) => {
                let declared =
                    if let Cap::PerReplica(calls) = call.cap { Some(calls) } else { None };
                match declared.into_iter().chain(settings.concurrency.of(&call.name)).min() {
                    None => (Overlap::Free, 1),
                    Some(calls) => (Overlap::Capped(calls as usize), CAPPED_SHARDS),
                }
            }
            Kind::Stamp | Kind::Collect | Kind::Observe(_) => (Overlap::Kept, 1),
            _ => (Overlap::Kept, (settings.workers as u32 / WORKERS_PER_KEEPER).max(1)),
        };
        let shards = if plan.splits == 0 { 1 } else { shards };
        let keeper = |_| keepers::new(plan, &layout, crowd.as_ref());
        let keepers = (0..shards).map_while(keeper).map(Some).collect();
        let circles =
            matches!(plan.kind, Kind::Queue | Kind::Cell(_) | Kind::Zip(_)) && shards == 1;
        let scatters = cluster.is_some_and(|cluster| cluster.scatters(plan.home));
        let own = PortPlan { target: index, keep: plan.stars, next: false, feedback: true };
        Station {
            follows_cell: behind_cells.contains(&index),
            scatters,
            own_port: plan.ports.iter().position(|port| circles && !scatters && *port == own),
            index,
            plan: plan.clone(),
            layout,
            overlap,
            shards,
            crowd,
            gauge: CachePadded::new(Gauge::new(settings.bound())),
            jobs: SegQueue::new(),
            mailbox: Mailbox::new(Dispatcher::new(settings.bound(), keepers)),
        }
    };
    (0..).zip(plans).map(station).collect()
}
