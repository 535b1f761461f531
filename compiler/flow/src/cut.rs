//! Where regions end.
//!
//! A step that several regions reach, or that follows a filter with several outputs, is either
//! copied into each use or gets a queue in front of it. The choice is made for the step and not
//! for the use: if one stream went through the queue and another around it, records that left a
//! star early could be overtaken.

use snet_net::Filter;

use crate::{Edge, Flow, Graph, Node, NodeId, Op, Scope, Way};

/// Steps are copied if they and all steps behind them come to no more than this.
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

/// Whether the code from a node up to the next stations is small. A cycle of steps never is.
fn is_small(flow: &Flow, node: NodeId) -> bool {
    let (mut total, mut pending) = (0, vec![(node, 1)]);
    while let Some((node, times)) = pending.pop() {
        let op = &flow.graph[node].op;
        total += times * if op.is_station() { 4 } else { size(op) };
        if total > MAX_COPY_SIZE {
            return false;
        }
        if !op.is_station() {
            pending.extend(flow.graph.neighbors(node).map(|n| (n, times * copies(flow, node))));
        }
    }
    true
}

#[derive(Clone, Copy)]
struct Place {
    /// The only region that has the node's code, if it has it only once.
    region: Option<NodeId>,
    path: usize,
}

pub(crate) fn place_queues(flow: &mut Flow) {
    let mut places: Vec<Place> = Vec::new();
    let mut queued = Vec::new();
    for node in flow.graph.node_indices() {
        let Node { op, scope } = &flow.graph[node];
        let mut regions = flow.sources(node).map(|(edge, source)| {
            let once = edge.way == Way::Forward && copies(flow, source) == 1;
            once.then(|| places[source.index()].region).flatten()
        });
        let region = regions.next().flatten().filter(|&first| regions.all(|r| r == Some(first)));
        let forward = flow.sources(node).filter(|(edge, _)| edge.way == Way::Forward);
        let path = forward.map(|(_, source)| places[source.index()].path).max().unwrap_or(0);

        let pinned = scope.group.is_some()
            && flow.sources(node).all(|(edge, source)| {
                let source = &flow.graph[source];
                let spin_head = source.op == Op::Queue;
                edge.way == Way::Forward && (source.scope.group == scope.group || spin_head)
            });
        // A record that skips the stages of a ladder must find no queue to overtake before its end.
        let leads_on = |node| flow.graph.edges(node).any(|edge| edge.weight().way == Way::Next);
        let is_next_key =
            |node: NodeId| matches!(flow.graph[node].op, Op::Key(..)) && leads_on(node);
        let ends_stage = leads_on(node) || flow.graph.neighbors(node).any(is_next_key);
        let wants_queue = !ends_stage && (region.is_none() || path > MAX_PATH_SIZE);
        let queue = !op.is_station() && !pinned && wants_queue && !is_small(flow, node);
        queued.push(queue);
        places.push(match op.is_station() || queue {
            true => Place { region: Some(node), path: size(op) },
            false => Place { region, path: path + size(op) },
        });
    }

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
