//! Which records reach each node.

use std::collections::BTreeSet;

use snet_net::{Cube, Label, LabelSet, Shape};

use crate::{Flow, NodeId, Op};

/// The shape of every node's input.
pub struct Shapes(Vec<Shape>);

impl std::ops::Index<NodeId> for Shapes {
    type Output = Shape;

    fn index(&self, node: NodeId) -> &Shape {
        &self.0[node.index()]
    }
}

impl Shapes {
    /// Follows the input through the graph until nothing new arrives anywhere. Lower nodes go
    /// first, so a loop settles before what follows it is visited.
    pub fn of(flow: &Flow) -> Shapes {
        let mut shapes = vec![Shape::default(); flow.graph.node_count()];
        shapes[0] = Shape::of_input(&flow.module);
        let mut pending = BTreeSet::from([flow.entry()]);
        for maker in flow.module.makers().into_iter().filter_map(|call| flow.maker(call)) {
            shapes[maker.index()].insert(Cube::default());
            pending.insert(maker);
        }
        while let Some(node) = pending.pop_first() {
            // Triggers are made in a station's own layout, so they count as its input.
            for &trigger in flow.graph[node].op.triggers() {
                let mut only = flow.module.labels.carriers(&shapes[node.index()].hull().must);
                only.insert(trigger);
                shapes[node.index()].insert(Cube { must: only.clone(), may: only });
            }
            let exits = exits(flow, node, &shapes[node.index()]);
            for (edge, target) in flow.edges(node) {
                if exits.get(edge.exit).is_some_and(|shape| shapes[target.index()].absorb(shape)) {
                    pending.insert(target);
                }
            }
        }
        Shapes(shapes)
    }
}

/// The records that leave a node by each of its exits.
pub fn exits(flow: &Flow, node: NodeId, input: &Shape) -> Vec<Shape> {
    let (op, labels) = (&flow.graph[node].op, &flow.module.labels);
    let mut exits = vec![Shape::default(); op.exits()];
    match op {
        Op::Output | Op::BeginState => {}
        Op::Fold(fold) => exits = fold.exits(input),
        Op::Vacate => exits[0] = input.clone(),
        Op::CopyKeys(keys) => exits[0] = adding(input, &keys.iter().map(|it| it.0).collect()),
        Op::AddState => {
            exits[0] =
                adding(input, &flow.fold_around(node).map(|it| it.1.labels()).unwrap_or_default())
        }
        Op::Commit => {
            exits[0] = flow.fold_around(node).map(|it| it.1.leaving(input)).unwrap_or_default()
        }
        Op::MarkWritten(pairs) => {
            let marked = |labels: &LabelSet| {
                let stale = pairs.iter().map(|it| it.1).collect();
                &(labels - &stale)
                    | &pairs.iter().filter(|it| labels.contains(it.0)).map(|it| it.1).collect()
            };
            exits[0] = input
                .filter_map(|cube| Some(Cube { must: marked(&cube.must), may: marked(&cube.may) }));
        }
        Op::Entry(_)
        | Op::Queue
        | Op::Once(_)
        | Op::Sequencer(_)
        | Op::ReorderBuffer(_)
        | Op::Observe(_) => {
            exits[0] = input.clone();
        }
        Op::Call(call) => {
            let decl = &flow.module.boxes[call.callee];
            for variant in 0..decl.outputs.len() {
                exits[0].absorb(&input.after_box(decl, variant, labels));
            }
        }
        Op::Cell(cell) | Op::StarCell(cell, _) => {
            exits[0] = input.joined(cell, labels);
            exits[0].absorb(input);
        }
        Op::Zip(cell) => exits[0] = input.joined(cell, labels),
        Op::Filter(filter) => exits[0] = input.after_filter(filter),
        Op::Route(routes, _) => {
            for (route, taken) in routes.iter().zip(input.route(routes, labels).0) {
                exits[route.branch].absorb(&taken);
            }
        }
        Op::Test(patterns) => exits = <[Shape; 2]>::from(input.test(patterns, labels)).into(),
        Op::Key(tag, _) => exits[0] = input.having(&LabelSet::from_iter([*tag])),
        Op::Hide(pairs) => exits[0] = moved(input, pairs.iter().copied()),
        Op::Reveal(pairs) => exits[0] = moved(input, pairs.iter().map(|&(to, from)| (from, to))),
    }
    exits
}

fn adding(input: &Shape, labels: &LabelSet) -> Shape {
    input.edit(labels, labels)
}

fn moved(input: &Shape, pairs: impl Iterator<Item = (Label, Label)> + Clone) -> Shape {
    input.filter_map(|cube| {
        let mut cube = cube.clone();
        for set in [&mut cube.must, &mut cube.may] {
            for (from, to) in pairs.clone() {
                if set.contains(from) {
                    set.remove(from);
                    set.insert(to);
                }
            }
        }
        Some(cube)
    })
}

/// Removes the edges that no record takes and the nodes that none reaches.
pub(crate) fn prune(flow: &mut Flow) {
    let shapes = Shapes::of(flow);
    let live = |node: NodeId| node == flow.entry() || !shapes[node].is_empty();
    let taken: Vec<Vec<bool>> = (flow.graph.node_indices())
        .map(|node| exits(flow, node, &shapes[node]).iter().map(|s| !s.is_empty()).collect())
        .collect();
    flow.graph = flow.graph.filter_map(
        |id, node| live(id).then(|| node.clone()),
        |id, edge| {
            let (source, _) = flow.graph.edge_endpoints(id)?;
            (taken[source.index()].get(edge.exit) == Some(&true)).then_some(*edge)
        },
    );
}
