//! Finds S-Net's two idioms for state: a feedback that begins with a zip, and a star that begins
//! with a synchrocell and has no other state.
//!
//! In both, the language mixes the records that come round with new input in any order. So a
//! runtime may let them overtake the input that waits at the cell, as if that had not reached the
//! loop yet. This holds only if nothing has seen the order in between, so the cell must be the only
//! way in.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::Direction::{self, Incoming, Outgoing};
use snet_net::{Cell, Pattern};

use crate::bypass::returns_only_bypassing;
use crate::{Flow, NodeId, Op, Port, Region, Shapes, Way};

pub struct StateLoop {
    /// The port by which records return to the cell.
    pub port: Port,
    /// The stations that return records to the cell through that port. Other stations use the same
    /// port for new input.
    pub feeders: BTreeSet<NodeId>,
    /// The stations on the way from the cell back to it, if all are boxes and queues in the cell's
    /// own replica and stage.
    pub body: Option<Vec<NodeId>>,
}

impl StateLoop {
    pub fn of(
        flow: &Flow,
        shapes: &Shapes,
        regions: &BTreeMap<NodeId, Region>,
        cell: NodeId,
    ) -> Option<StateLoop> {
        let scope = &flow.graph[cell].scope;
        let (head, way) = match &flow.graph[cell].op {
            Op::Zip(_) => (feedback_head(flow, cell)?, Way::Back),
            Op::StarCell(sync, None) if can_run_as_zip(flow, shapes, cell, sync) => {
                (cell, Way::Next)
            }
            _ => return None,
        };
        let (mut ends, mut entrances) = (Vec::new(), Vec::new());
        for (edge, source) in flow.sources(head) {
            if edge.way == way { &mut ends } else { &mut entrances }.push(source);
        }
        let stations_before = |nodes: &[NodeId]| -> BTreeSet<NodeId> {
            let has = |station: NodeId, region: &Region| {
                nodes.iter().any(|node| *node == station || region.steps.contains(node))
            };
            regions.iter().filter(|&(&it, region)| has(it, region)).map(|(&it, _)| it).collect()
        };
        let feeders = stations_before(&ends);
        let keeps_stage = ends.iter().all(|&end| flow.graph[end].scope.stars == scope.stars);
        let way_back = reach(flow, ends, Incoming, |node| node != cell);
        let has_one_way_in = way_back.first().is_none_or(|&first| first > cell);
        if !keeps_stage || !has_one_way_in || !feeders.is_disjoint(&stations_before(&entrances)) {
            return None;
        }
        let port = Port { target: cell, keep: scope.stars, next: way == Way::Next };
        Some(StateLoop { port, feeders, body: plain_stations(flow, cell, &way_back) })
    }
}

/// The nodes that can be reached from `pending` through nodes that pass the test.
fn reach(
    flow: &Flow,
    mut pending: Vec<NodeId>,
    direction: Direction,
    test: impl Fn(NodeId) -> bool,
) -> BTreeSet<NodeId> {
    let mut nodes = BTreeSet::new();
    while let Some(node) = pending.pop() {
        if test(node) && nodes.insert(node) {
            pending.extend(flow.graph.neighbors_directed(node, direction));
        }
    }
    nodes
}

/// The target of a feedback edge from which a single path of steps leads to the zip.
fn feedback_head(flow: &Flow, zip: NodeId) -> Option<NodeId> {
    let mut node = zip;
    loop {
        let sources: Vec<_> = flow.sources(node).collect();
        if sources.iter().any(|(edge, _)| edge.way == Way::Back) {
            return Some(node);
        }
        let [(_, step)] = sources[..] else { return None };
        let op = &flow.graph[step].op;
        if op.is_station() || op.multiplies() || flow.graph.edges(step).count() > 1 {
            return None;
        }
        node = step;
    }
}

/// Whether a star can do without its stages for as long as its input bypasses spent ones.
///
/// One instance of the rest of a stage must be able to serve all stages. And nothing but input may
/// stop at a spent stage, so that it never matters how many are spent, only whether the first is.
fn can_run_as_zip(flow: &Flow, shapes: &Shapes, cell: NodeId, sync: &Cell) -> bool {
    let scope = &flow.graph[cell].scope;
    let is_inside = |node: NodeId| node > cell && flow.graph[node].scope.stars >= scope.stars;
    let stage = reach(flow, flow.graph.neighbors(cell).collect(), Outgoing, is_inside);
    // Whether a join would bypass is decided from its first part alone.
    let reads_later_part = |exit: &Pattern| {
        exit.guard.is_some()
            && sync.patterns[1..].iter().any(|it| !it.labels.is_disjoint(&exit.labels))
    };
    let tests_later_part = |&node: &NodeId| matches!(&flow.graph[node].op, Op::Test(exits) if exits.iter().any(reads_later_part));
    scope.stars == 1
        && !stage.iter().any(tests_later_part)
        && scope.orders.is_empty()
        && plain_stations(flow, cell, &stage).is_some()
        && returns_only_bypassing((flow, shapes), cell, &stage)
}

/// The stations among nodes that follow a cell, if all are boxes and queues in its replica and
/// stage.
fn plain_stations(flow: &Flow, cell: NodeId, nodes: &BTreeSet<NodeId>) -> Option<Vec<NodeId>> {
    let own = &flow.graph[cell].scope;
    let is_plain = |station: NodeId| {
        let (op, scope) = (&flow.graph[station].op, &flow.graph[station].scope);
        // A step outside the cell's splits could send the record on to another replica.
        let stays_in_replica =
            nodes.range(..=station).all(|&it| flow.graph[it].scope.splits >= own.splits);
        matches!(op, Op::Call(_) | Op::Queue)
            && stays_in_replica
            && (scope.stars, &scope.orders, scope.home) == (own.stars, &own.orders, own.home)
    };
    let stations = nodes.iter().copied().filter(|&node| flow.graph[node].op.is_station());
    stations.clone().all(is_plain).then(|| stations.collect())
}
