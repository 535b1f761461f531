//! From a plan to its stations.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use snet_abi::fold::FoldPlan;
use snet_abi::{Cap, Kind, StationPlan};
use snet_executor::{FifoLock, Mailbox};
use snet_ffi::Network;
use snet_host::words::cell_of;
use snet_operators::States;

use super::{Arrivals, Chain, JobLimit, Partitions, State, Station, chain};
use crate::dispatcher::Dispatcher;
use crate::settings::Limits;
use crate::stress::Stress;
use crate::{QueueLoad, Ranks, ReorderWindow, Settings};

/// The replicas of a capped box are hashed to this many lanes, and the cap applies to each lane.
const CAPPED_SHARDS: u32 = 1021;
/// The replicas of a fold with slow calls are hashed to this many partitions.
const SLOW_FOLD_PARTITIONS: u32 = 256;

pub fn build(
    network: &Network,
    settings: &Settings,
    limits: Limits,
    ranks: Option<&dyn Ranks>,
) -> Vec<Station> {
    let plans = &network.plan().stations;
    let mut windows = reorder_windows(plans, limits);
    let cell_ports = plans.iter().filter(|plan| cell_of(plan).is_some()).flat_map(|it| &it.ports);
    let behind_cells: BTreeSet<u32> = cell_ports.map(|port| port.target).collect();
    let is_zip = |station: u32| matches!(plans[station as usize].kind, Kind::Zip(..));
    let feedback_edges = plans.iter().flat_map(|it| &it.ports).filter(|port| port.overtakes);
    let state_loops: BTreeSet<u32> = feedback_edges.map(|port| port.target).collect();
    let (mut locks, groups) =
        (BTreeMap::<u32, Arc<FifoLock>>::new(), network.plan().exclusion_groups());
    let station = |(index, plan): (u32, &StationPlan)| {
        let layout = network.layout(index).clone();
        let is_general = matches!(&plan.kind, Kind::StarCell(_, star) if star.pair.is_some())
            && has_capped_stage(plan, plans, settings);
        let fold = plan.kind.fold();
        let states =
            |fold: &FoldPlan| States::new(&layout, network.layout(fold.release), plan.splits);
        let state = match (fold, is_general) {
            (Some(fold), _) => Some(State::Fold(states(fold))),
            (None, true) => Some(State::general(plan, &layout)),
            (None, false) => State::new(plan, &layout, ranks.map_or(0, Ranks::own_rank)),
        };
        let job_limit = match (groups[index as usize], &state) {
            (Some(group), _) => JobLimit::Exclusive(locks.entry(group).or_default().clone()),
            (None, Some(_)) => JobLimit::Partitioned,
            (None, None) => cap(plan, settings).map_or(JobLimit::Unlimited, JobLimit::Capped),
        };
        let is_keyed = plan.splits > 0;
        let shards =
            if is_keyed && matches!(job_limit, JobLimit::Capped(_)) { CAPPED_SHARDS } else { 1 };
        let has_stack = fold.is_some_and(|fold| fold.stack.is_some());
        let partitions = match plan.kind {
            _ if !is_keyed || !matches!(job_limit, JobLimit::Partitioned) => 1,
            Kind::Fold(_) if has_stack => limits.partitions.max(SLOW_FOLD_PARTITIONS),
            Kind::Fold(_) | Kind::Once { .. } => limits.partitions,
            _ => cell_of(plan).map_or(1, |_| limits.partitions),
        };
        let may_be_remote = ranks.is_some_and(|ranks| ranks.may_be_remote(plan.home));
        let may_block = has_stack || matches!(plan.kind, Kind::Observe(_) | Kind::Output);
        let partial = fold.filter(|fold| fold.partial.is_some() && !may_be_remote);
        let partials: Box<[_]> =
            (0..settings.workers).filter_map(|_| Some(states(partial?).into())).collect();
        let is_exclusive = matches!(job_limit, JobLimit::Exclusive(_));
        let mut port_positions: Vec<_> = plan.ports.iter().map(|it| it.cursor).zip(0..).collect();
        port_positions.sort_unstable();
        let (occupancy, overtaking) = Default::default();
        let station = Station {
            index,
            plan: plan.clone(),
            layout,
            job_limit,
            input_orders: input_orders(index, plan),
            port_positions,
            is_claimable: !(may_be_remote || may_block || is_exclusive)
                && shards == 1
                && partials.is_empty(),
            state_loop: None,
            loop_head: None,
            chain: Chain::of_one(index),
            is_general: is_general.into(),
            follows_cell: behind_cells.contains(&index),
            ends_a_stage: plan
                .ports
                .iter()
                .any(|port| port.next || port.overtakes || is_zip(port.target)),
            takes_returns: matches!(plan.kind, Kind::StarCell(..)) || state_loops.contains(&index),
            may_be_remote,
            window: windows.remove(&index),
            shards: shards.into(),
            partitions: Partitions::new(state, partitions),
            partials,
            has_stack,
            arrivals: Arrivals { load: QueueLoad::new(limits.queue_bytes), occupancy, overtaking }
                .into(),
            pace: Default::default(),
            has_preempted_call: false.into(),
            slow_fold_jobs: 0.into(),
            totals: Default::default(),
            tickets: 0.into(),
            jobs: Default::default(),
            mailbox: Mailbox::new(Dispatcher::new(limits, Stress::new(settings, index.into()))),
        };
        // Calls count as slow until they have been measured.
        if has_stack {
            station.repartition(partitions);
        }
        station
    };
    let mut stations: Vec<_> = (0..).zip(plans).map(station).collect();
    link_state_loops(&mut stations, plans);
    chain::link(&mut stations, network);
    stations
}

/// The most calls under way in each replica, for a box that has such a limit.
fn cap(plan: &StationPlan, settings: &Settings) -> Option<usize> {
    let Kind::Box(call) = &plan.kind else { return None };
    let declared = match call.cap {
        Cap::Exclusive => return None,
        Cap::PerReplica(calls) => Some(calls),
        Cap::None => None,
    };
    declared
        .into_iter()
        .chain(settings.concurrency.of(&call.name))
        .min()
        .map(|calls| calls as usize)
}

/// The reorder buffers around a station's input. The plan lists those around its region, which are
/// one more for a sequencer and one fewer for a reorder buffer.
fn input_orders(index: u32, plan: &StationPlan) -> Vec<Option<u32>> {
    let mut orders = plan.reorder_buffers.clone();
    match plan.kind {
        Kind::Sequencer => _ = orders.pop(),
        Kind::ReorderBuffer => orders.push(Some(index)),
        _ => {}
    }
    orders
}

/// The window of each reorder buffer, by the index of its station.
fn reorder_windows(plans: &[StationPlan], limits: Limits) -> BTreeMap<u32, ReorderWindow> {
    let mut members = BTreeMap::<u32, Vec<u32>>::new();
    for (index, plan) in (0..).zip(plans) {
        plan.reorder_buffers
            .iter()
            .flatten()
            .for_each(|&it| members.entry(it).or_default().push(index));
    }
    let feeds_back = |&member: &u32| plans[member as usize].ports.iter().any(|port| port.feedback);
    let window = |(index, members): (u32, Vec<u32>)| {
        // Around a feedback there is no bound, since earlier numbers queue behind later ones there.
        let bound = if members.iter().any(feeds_back) { usize::MAX } else { limits.held_bytes };
        (index, ReorderWindow::new(members, bound))
    };
    members.into_iter().map(window).collect()
}

fn link_state_loops(stations: &mut [Station], plans: &[StationPlan]) {
    for (head, plan) in plans.iter().enumerate() {
        let Some(state_loop) = plan.kind.pair().and_then(|pair| pair.state_loop.as_ref()) else {
            continue;
        };
        let is_claimable = |&station: &u32| stations[station as usize].is_claimable;
        if stations[head].is_claimable && state_loop.body.iter().all(is_claimable) {
            stations[head].state_loop = Some(state_loop.clone());
            state_loop
                .body
                .iter()
                .for_each(|&it| stations[it as usize].loop_head = Some(head as u32));
        }
    }
}

/// Whether a star has a capped box. Caps are per stage, so its stages must be kept apart.
fn has_capped_stage(star: &StationPlan, plans: &[StationPlan], settings: &Settings) -> bool {
    let (mut pending, mut seen) = (vec![star], BTreeSet::new());
    while let Some(station) = pending.pop() {
        if cap(station, settings).is_some() {
            return true;
        }
        let inside =
            station.ports.iter().filter(|it| it.keep >= star.stars && seen.insert(it.target));
        pending.extend(inside.map(|port| &plans[port.target as usize]));
    }
    false
}
