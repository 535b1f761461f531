//! Decides where regions end, by inserting queues.
//!
//! A step that several regions reach, or that follows a filter with several outputs, is either
//! copied into each use or gets a queue in front of it. The choice is made for the step and not
//! for the use: if one stream went through the queue and another around it, records that left a
//! star early could be overtaken.
//!
//! Two kinds of step get a queue whatever their size: the head of a cycle that has no station, and
//! a filter with several outputs that several stations reach. If each had a copy of that filter,
//! one record's outputs could be separated, and two stations behind it could see the merged stream
//! in different orders.

use petgraph::visit::{Dfs, EdgeRef, NodeFiltered, Walker};
use snet_net::Filter;

use crate::{Edge, Flow, Graph, Node, NodeId, Op, Scope, Shapes, Way, exits};

/// A step is copied only if its size, with that of all steps up to the next stations, is at most
/// this.
const MAX_COPY_SIZE: usize = 120;
/// The longest path through a region. Cranelift's time grows faster than a function's length.
const MAX_PATH_SIZE: usize = 1000;

/// A rough count of instructions.
pub(crate) fn filter_size(filter: &Filter) -> usize {
    filter.exprs.len() + filter.outputs().map(|output| 2 + output.fields.len()).sum::<usize>()
}

fn size(op: &Op) -> usize {
    match op {
        Op::Filter(filter) => filter_size(filter),
        Op::Route(routes, _) => 2 * routes.len(),
        Op::Test(patterns) => {
            patterns.iter().map(|p| 2 + p.guard.as_ref().map_or(0, |g| g.exprs.len())).sum()
        }
        Op::Hide(pairs) | Op::Reveal(pairs) => 2 * pairs.len(),
        _ => 2,
    }
    .max(1)
}

/// How many copies of what follows a node each copy of the node needs.
fn copies(flow: &Flow, node: NodeId) -> usize {
    match &flow.graph[node].op {
        Op::Filter(filter) if filter.fan_out() > 1 => filter.outputs().count(),
        Op::Call(call) => flow.module.boxes[call.callee].outputs.len(),
        _ => 1,
    }
}

/// Whether the code from a node up to the next stations and queues is small.
fn is_small(flow: &Flow, first: NodeId, queued: &[bool]) -> bool {
    let (mut total, mut pending) = (0, vec![(first, 1)]);
    while let Some((node, times)) = pending.pop() {
        let op = &flow.graph[node].op;
        let ends = op.is_station() || (node != first && queued[node.index()]);
        total += times * if ends { 4 } else { size(op) };
        if total > MAX_COPY_SIZE {
            return false;
        }
        if !ends {
            pending.extend(flow.graph.neighbors(node).map(|n| (n, times * copies(flow, node))));
        }
    }
    true
}

/// Whether a step must stay in the region of the steps before it, which are in its group.
fn must_stay_in_group(flow: &Flow, node: NodeId) -> bool {
    let group = flow.graph[node].scope.group;
    group.is_some()
        && flow.sources(node).all(|(edge, source)| {
            let source = &flow.graph[source];
            let spin_head = source.op == Op::Queue;
            edge.way == Way::Forward && (source.scope.group == group || spin_head)
        })
}

/// For each node, whether it is a filter with several outputs, or leads to one that must stay in
/// its region.
fn multiplying(flow: &Flow) -> Vec<bool> {
    let mut found = vec![false; flow.graph.node_count()];
    for node in flow.graph.node_indices().rev() {
        let behind = |next: NodeId| found[next.index()] && must_stay_in_group(flow, next);
        found[node.index()] = match &flow.graph[node].op {
            op if op.multiplies() => true,
            op => !op.is_station() && flow.graph.neighbors(node).any(behind),
        };
    }
    found
}

/// The value that all predecessors of a node share. `None` if they differ, or if any edge into the
/// node is not a forward one.
fn shared_by_sources(
    flow: &Flow,
    node: NodeId,
    value: impl Fn(NodeId) -> Option<NodeId>,
) -> Option<NodeId> {
    let forward = |(edge, source): (Edge, _)| (edge.way == Way::Forward).then(|| value(source))?;
    let mut values = flow.sources(node).map(forward);
    values.next().flatten().filter(|&first| values.all(|other| other == Some(first)))
}

/// Whether a step is the lowest-numbered node of a cycle that has no station or queue.
fn heads_stationless_cycle(flow: &Flow, head: NodeId, queued: &[bool]) -> bool {
    let is_open =
        |node: NodeId| node >= head && !flow.graph[node].op.is_station() && !queued[node.index()];
    let steps = NodeFiltered::from_fn(&flow.graph, is_open);
    let closes = |(edge, source): (Edge, NodeId)| {
        edge.way == Way::Back && Dfs::new(&steps, head).iter(&steps).any(|node| node == source)
    };
    is_open(head) && flow.sources(head).any(closes)
}

/// Lets a feedback edge skip a test that sends all of that edge's records to one station. The exit
/// that only new input takes is then on no cycle, and needs no queue.
fn thread_feedback_edges(flow: &mut Flow) {
    let forks =
        |node: NodeId| matches!(flow.graph[node].op, Op::Test(_)) && flow.edges(node).len() > 1;
    let back = flow.graph.edge_references().filter(|edge| edge.weight().way == Way::Back);
    let edges: Vec<_> = back.filter(|edge| forks(edge.target())).collect();
    if edges.is_empty() {
        return;
    }
    let shapes = Shapes::of(flow);
    let threaded = edges.into_iter().filter_map(|edge| {
        let (tail, head) = (edge.source(), edge.target());
        let returning = &exits(flow, tail, &shapes[tail])[edge.weight().exit];
        let after = exits(flow, head, returning);
        let mut taken = flow.edges(head);
        taken.retain(|(edge, _)| !after[edge.exit].is_empty());
        let [(Edge { way: Way::Forward, .. }, target)] = taken[..] else { return None };
        let fits =
            flow.graph[target].op.is_station() && flow.graph[tail].scope == flow.graph[head].scope;
        fits.then(|| (tail, head, target, *edge.weight()))
    });
    for (tail, head, target, edge) in threaded.collect::<Vec<_>>() {
        let old = flow.graph.edges_connecting(tail, head).find(|old| *old.weight() == edge);
        flow.graph.remove_edge(old.expect("each edge is threaded once").id());
        flow.graph.add_edge(tail, target, edge);
    }
}

/// How records reach a node, given the queues chosen so far.
#[derive(Clone, Copy)]
struct Arrival {
    /// The only station or queue that reaches the node, if there is only one.
    station: Option<NodeId>,
    /// The only region that has the node's code, if it has it only once.
    region: Option<NodeId>,
    /// The size of the longest path from a station or queue through the node.
    path: usize,
}

/// For each node, whether it gets a queue in front of it. `cycles` marks the steps that must get
/// one. `ends_early` is asked about each step where a queue would only limit the size of the code.
fn choose_queues(flow: &Flow, cycles: &[bool], ends_early: impl Fn(NodeId) -> bool) -> Vec<bool> {
    let multiplying = multiplying(flow);
    let mut arrivals: Vec<Arrival> = Vec::new();
    let mut queued = Vec::new();
    for node in flow.graph.node_indices() {
        let op = &flow.graph[node].op;
        let station = shared_by_sources(flow, node, |source| arrivals[source.index()].station);
        let region = shared_by_sources(flow, node, |source| {
            arrivals[source.index()].region.filter(|_| copies(flow, source) == 1)
        });
        let forward = flow.sources(node).filter(|(edge, _)| edge.way == Way::Forward);
        let path = forward.map(|(_, source)| arrivals[source.index()].path).max().unwrap_or(0);

        // No queue may stand at the end of a star's stage: a record that skips spent stages would
        // overtake the records in it.
        let leads_to_next_stage =
            |node| flow.graph.edges(node).any(|edge| edge.weight().way == Way::Next);
        let is_next_key =
            |node: NodeId| matches!(flow.graph[node].op, Op::Key(..)) && leads_to_next_stage(node);
        let ends_stage = leads_to_next_stage(node) || flow.graph.neighbors(node).any(is_next_key);
        let wants_queue = !ends_stage && (region.is_none() || path > MAX_PATH_SIZE);
        let needs_queue = cycles[node.index()] || (station.is_none() && multiplying[node.index()]);
        let queue = !op.is_station()
            && !must_stay_in_group(flow, node)
            && (needs_queue || (wants_queue && ends_early(node)));
        queued.push(queue);
        arrivals.push(match op.is_station() || queue {
            true => Arrival { station: Some(node), region: Some(node), path: size(op) },
            false => Arrival { station, region, path: path + size(op) },
        });
    }
    queued
}

/// The queues that correctness needs are found first, so that a step's size counts only the code up
/// to them. Inner cycles are cut before outer ones, which may then need no cut of their own.
fn queues(flow: &Flow) -> Vec<bool> {
    let mut cycles = vec![false; flow.graph.node_count()];
    let mut needed = choose_queues(flow, &cycles, |_| false);
    for node in flow.graph.node_indices().rev() {
        cycles[node.index()] = heads_stationless_cycle(flow, node, &needed);
        needed[node.index()] |= cycles[node.index()];
    }
    let needed = choose_queues(flow, &cycles, |_| false);
    choose_queues(flow, &cycles, |node| !is_small(flow, node, &needed))
}

pub(crate) fn place_queues(flow: &mut Flow) {
    thread_feedback_edges(flow);
    let queued = queues(flow);

    let mut graph = Graph::new();
    let mut ends = Vec::new();
    for (node, &queue) in flow.graph.node_weights().zip(&queued) {
        let scope = Scope { group: None, ..node.scope.clone() };
        let queue = queue.then(|| graph.add_node(Node { op: Op::Queue, scope }));
        let node = graph.add_node(node.clone());
        if let Some(queue) = queue {
            graph.add_edge(queue, node, Edge { exit: 0, way: Way::Forward });
        }
        ends.push((queue.unwrap_or(node), node));
    }
    for edge in flow.graph.raw_edges() {
        graph.add_edge(ends[edge.source().index()].1, ends[edge.target().index()].0, edge.weight);
    }
    flow.graph = graph;
}
