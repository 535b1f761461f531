//! From a plan to its stations.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use snet_abi::{Cap, Kind, StationPlan};
use snet_executor::{FifoLock, Mailbox};
use snet_ffi::Network;
use snet_host::words::cell_of;

use super::{Arrivals, Chain, Concurrency, Partitions, State, Station, chain};
use crate::dispatcher::Dispatcher;
use crate::settings::{Limits, Stress};
use crate::{QueueLoad, Ranks, ReorderWindow, Settings};

/// How many replicas of a capped box can be told apart.
const CAPPED_SHARDS: u32 = 1021;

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
    let mut locks = BTreeMap::new();
    let station = |(index, plan): (u32, &StationPlan)| {
        let layout = network.layout(index).clone();
        let is_general = matches!(&plan.kind, Kind::StarCell(_, star) if star.pair.is_some())
            && has_capped_stage(plan, plans, settings);
        let state = match is_general {
            true => Some(State::general(plan, &layout)),
            false => State::new(plan, &layout, ranks.map_or(0, Ranks::own_rank)),
        };
        let concurrency = match state {
            Some(_) => Concurrency::Partitioned,
            None => concurrency(plan, settings, &mut locks),
        };
        let is_keyed = plan.splits > 0;
        let shards = if is_keyed && matches!(concurrency, Concurrency::Capped(_)) {
            CAPPED_SHARDS
        } else {
            1
        };
        let divides =
            is_keyed && (cell_of(plan).is_some() || matches!(plan.kind, Kind::Once { .. }));
        let may_be_remote = ranks.is_some_and(|ranks| ranks.may_be_remote(plan.home));
        let may_block = matches!(plan.kind, Kind::Observe(_) | Kind::Output);
        let is_exclusive = matches!(concurrency, Concurrency::Exclusive(_));
        let mut port_positions: Vec<_> = plan.ports.iter().map(|it| it.cursor).zip(0..).collect();
        port_positions.sort_unstable();
        let (occupancy, overtaking) = Default::default();
        Station {
            index,
            plan: plan.clone(),
            layout,
            concurrency,
            input_orders: input_orders(index, plan),
            port_positions,
            is_claimable: !(may_be_remote || may_block || is_exclusive) && shards == 1,
            state_loop: None,
            loop_head: None,
            chain: Chain::of_one(index),
            is_general: is_general.into(),
            follows_cell: behind_cells.contains(&index),
            may_be_remote,
            window: windows.remove(&index),
            shards: shards.into(),
            partitions: Partitions::new(state, if divides { limits.partitions } else { 1 }),
            arrivals: Arrivals { load: QueueLoad::new(limits.queue_bytes), occupancy, overtaking }
                .into(),
            pace: Default::default(),
            has_preempted_call: false.into(),
            totals: Default::default(),
            tickets: 0.into(),
            jobs: Default::default(),
            mailbox: Mailbox::new(Dispatcher::new(limits, Stress::new(settings, index.into()))),
        }
    };
    let mut stations: Vec<_> = (0..).zip(plans).map(station).collect();
    link_state_loops(&mut stations, plans);
    chain::link(&mut stations, network);
    stations
}

fn concurrency(
    plan: &StationPlan,
    settings: &Settings,
    locks: &mut BTreeMap<String, Arc<FifoLock>>,
) -> Concurrency {
    let Kind::Box(call) = &plan.kind else { return Concurrency::Unlimited };
    let declared = match call.cap {
        Cap::Exclusive => {
            return Concurrency::Exclusive(locks.entry(call.name.clone()).or_default().clone());
        }
        Cap::PerReplica(calls) => Some(calls),
        Cap::None => None,
    };
    let cap = declared.into_iter().chain(settings.concurrency.of(&call.name)).min();
    cap.map_or(Concurrency::Unlimited, |calls| Concurrency::Capped(calls as usize))
}

/// The plan lists the combinators around a station's region, which differ from these at both ends.
fn input_orders(index: u32, plan: &StationPlan) -> Vec<Option<u32>> {
    let mut orders = plan.reorder_buffers.clone();
    match plan.kind {
        Kind::Sequencer => _ = orders.pop(),
        Kind::ReorderBuffer => orders.push(Some(index)),
        _ => {}
    }
    orders
}

/// By reorder buffer.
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
        if matches!(concurrency(station, settings, &mut BTreeMap::new()), Concurrency::Capped(_)) {
            return true;
        }
        let inside =
            station.ports.iter().filter(|it| it.keep >= star.stars && seen.insert(it.target));
        pending.extend(inside.map(|port| &plans[port.target as usize]));
    }
    false
}
