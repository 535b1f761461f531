//! Proves that records *bypass* the stages of a star: that they go from one stage's cell to the
//! next unchanged. A stage is *spent* once its cell has fired.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::{Pattern, Shape};

use crate::{Flow, MISS, NodeId, Op, Shapes, Way, exits};

/// Whether each record that one stage hands to the next would bypass all spent stages after that.
/// `stage` holds the nodes that follow the cell.
pub(crate) fn returns_only_bypassing(
    (flow, shapes): (&Flow, &Shapes),
    cell: NodeId,
    stage: &BTreeSet<NodeId>,
) -> bool {
    // A record that has met only bypass steps since the cell needs no proof.
    let mut results = Walk::new(flow, cell);
    for &node in stage.iter().filter(|&&node| !is_bypass_step(flow, cell, node)) {
        results.leave(node, exits(flow, node, &shapes[node]));
    }
    results.finish();

    let mut again = Walk::new(flow, cell);
    again.leave(cell, vec![results.returned]);
    again.finish();
    !again.has_left_bypass
}

/// Whether a node only routes records, without changing them, and lies in no deterministic
/// combinator.
fn is_bypass_step(flow: &Flow, cell: NodeId, node: NodeId) -> bool {
    let scope = &flow.graph[node].scope;
    let is_inert = match &flow.graph[node].op {
        Op::Route(..) => true,
        Op::Filter(filter) => filter.is_identity(),
        Op::Hide(pairs) | Op::Reveal(pairs) => pairs.is_empty(),
        Op::Test(patterns) => {
            flow.edge(node, MISS) == Some((Way::Next, cell))
                && !patterns.iter().any(Pattern::can_fault)
        }
        _ => false,
    };
    is_inert && scope.group.is_none() && scope.stars == flow.graph[cell].scope.stars
}

/// Follows shapes along bypass steps.
struct Walk<'f> {
    flow: &'f Flow,
    cell: NodeId,
    pending: BTreeMap<NodeId, Shape>,
    /// The records that have reached the next stage's cell.
    returned: Shape,
    /// Whether any has gone elsewhere, or raised a fault.
    has_left_bypass: bool,
}

impl<'f> Walk<'f> {
    fn new(flow: &'f Flow, cell: NodeId) -> Self {
        let (pending, returned) = Default::default();
        Walk { flow, cell, pending, returned, has_left_bypass: false }
    }

    /// Passes the records that leave `node`, given for each exit, to its successors.
    fn leave(&mut self, node: NodeId, exits: Vec<Shape>) {
        for (exit, shape) in exits.iter().enumerate().filter(|(_, shape)| !shape.is_empty()) {
            match self.flow.edge(node, exit) {
                Some(edge) if edge == (Way::Next, self.cell) => _ = self.returned.absorb(shape),
                Some((_, next)) if is_bypass_step(self.flow, self.cell, next) => {
                    self.pending.entry(next).or_default().absorb(shape);
                }
                _ => self.has_left_bypass = true,
            }
        }
    }

    fn finish(&mut self) {
        while let Some((node, shape)) = self.pending.pop_first() {
            self.has_left_bypass |= match &self.flow.graph[node].op {
                Op::Route(routes, _) => !shape.route(routes, &self.flow.module.labels).1.is_empty(),
                Op::Filter(it) => !it.cases[0].outputs[0].sets().is_subset(&shape.hull().must),
                _ => false,
            };
            self.leave(node, exits(self.flow, node, &shape));
        }
    }
}
