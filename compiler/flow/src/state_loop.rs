//! Finds the feedbacks that begin with a zip. They are how S-Net keeps state.
//!
//! The language mixes fed-back records with new input in any order. So a runtime may let them overtake
//! the input that waits at the zip, as if that had not reached the feedback yet. This holds only if
//! nothing has seen the order in between: every record that enters the loop must go to the zip.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Flow, NodeId, Op, Port, Region, Way};

pub struct StateLoop {
    /// The port by which records return to the zip.
    pub port: Port,
    /// The stations that use that port as the feedback edge. For others it is the way into the loop.
    pub feeders: BTreeSet<NodeId>,
    /// The stations between the zip and the feedback edge, if all are boxes and queues in the zip's
    /// own replica and stage.
    pub body: Option<Vec<NodeId>>,
}

impl StateLoop {
    pub fn of(flow: &Flow, zip: NodeId, regions: &BTreeMap<NodeId, Region>) -> Option<StateLoop> {
        let head = loop_head(flow, zip)?;
        let (back, forward): (Vec<_>, Vec<_>) =
            flow.sources(head).partition(|(edge, _)| edge.way == Way::Back);
        let stations_before = |edges: &[(_, NodeId)]| -> BTreeSet<NodeId> {
            let has = |station: NodeId, region: &Region| {
                edges.iter().any(|(_, node)| *node == station || region.steps.contains(node))
            };
            regions.iter().filter(|&(&it, region)| has(it, region)).map(|(&it, _)| it).collect()
        };
        let feeders = stations_before(&back);
        let stars = flow.graph[zip].scope.stars;
        let keeps_stage = back.iter().all(|&(_, node)| flow.graph[node].scope.stars == stars);
        if !keeps_stage || !feeders.is_disjoint(&stations_before(&forward)) {
            return None;
        }
        let port = Port { target: zip, keep: stars, next: false };
        let ends = back.iter().map(|&(_, node)| node).collect();
        Some(StateLoop { port, feeders, body: body(flow, zip, ends) })
    }
}

/// The target of a feedback edge from which a single path of steps leads to the zip.
fn loop_head(flow: &Flow, zip: NodeId) -> Option<NodeId> {
    let mut node = zip;
    loop {
        let sources: Vec<_> = flow.sources(node).collect();
        if sources.iter().any(|(edge, _)| edge.way == Way::Back) {
            return Some(node);
        }
        let [(_, step)] = sources[..] else { return None };
        let op = &flow.graph[step].op;
        let multiplies = matches!(op, Op::Filter(filter) if filter.fan_out() > 1);
        if op.is_station() || multiplies || flow.graph.edges(step).count() > 1 {
            return None;
        }
        node = step;
    }
}

/// `ends` are the sources of the feedback edges.
fn body(flow: &Flow, zip: NodeId, mut ends: Vec<NodeId>) -> Option<Vec<NodeId>> {
    let mut nodes = BTreeSet::new();
    while let Some(node) = ends.pop() {
        if node != zip && nodes.insert(node) {
            ends.extend(flow.sources(node).map(|(_, source)| source));
        }
    }
    let own = &flow.graph[zip].scope;
    let is_plain = |&station: &NodeId| {
        let (node, scope) = (&flow.graph[station], &flow.graph[station].scope);
        // A step outside the zip's splits could send the record on to another replica.
        let stays_in_replica = (nodes.range(..=station).filter(|&&node| node > zip))
            .all(|&node| flow.graph[node].scope.splits >= own.splits);
        matches!(node.op, Op::Call(_) | Op::Queue)
            && station > zip
            && stays_in_replica
            && (scope.stars, &scope.orders, scope.home) == (own.stars, &own.orders, own.home)
    };
    let stations = nodes.iter().copied().filter(|&node| flow.graph[node].op.is_station());
    stations.clone().all(|station| is_plain(&station)).then(|| stations.collect())
}
