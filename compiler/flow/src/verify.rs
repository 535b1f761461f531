//! The verifier. It checks that
//!
//! - declarations, filters, patterns and cells are as the `net` dialect wants them;
//! - node 0 is the only entry, stands in no scope and has no edge into it;
//! - each edge leaves by an exit that its node has, and no exit has two;
//! - forward edges lead to higher numbers, and each cycle has a station;
//! - an edge to the next stage ends at a station inside a star;
//! - only a key enters a split, only a sequencer enters a deterministic combinator, and only its
//!   reorder buffer leaves it;
//! - the maker of each parameter has a node in no scope, with no edge into it and one to an output;
//! - a label is hidden under one of its own kind, and a star cell's guards cannot fault;
//! - only a fold leads into its body, which has no state, and a queue takes the states that it releases.
//!
//! It does not check which records reach a node, nor how large a region is.

use petgraph::visit::NodeFiltered;
use snet_net::{Error, Verifier, require};

use crate::{Edge, Flow, Fold, Home, Key, Node, NodeId, Op, Scope, Seed, Way};

pub fn verify(flow: &Flow) -> Result<(), Error> {
    Verifier::new(&flow.module).declarations()?;
    require(flow.graph.node_count() > 0, "the graph has no entry")?;
    match first_violation(flow) {
        Some((node, message)) => Err(format!("node {}: {message}", node.index()).into()),
        None => Ok(()),
    }
}

pub(crate) fn first_violation(flow: &Flow) -> Option<(NodeId, String)> {
    let local = |node| check_node(flow, node).err().map(|message| (node, message));
    flow.graph.node_indices().find_map(local).or_else(|| misplaced_maker(flow)).or_else(|| {
        let steps = NodeFiltered::from_fn(&flow.graph, |node| !flow.graph[node].op.is_station());
        let cycle = petgraph::algo::toposort(&steps, None).err()?;
        Some((cycle.node_id(), "this step is on a cycle that has no station".to_owned()))
    })
}

fn misplaced_maker(flow: &Flow) -> Option<(NodeId, String)> {
    let stands_alone = |&node: &NodeId| {
        let ends = flow.edge(node, 0).is_some_and(|(_, next)| flow.graph[next].op == Op::Output);
        ends && flow.sources(node).next().is_none() && flow.graph[node].scope == Scope::default()
    };
    let mut nodes = flow.module.makers().into_iter().map(|call| flow.maker(call));
    let node = nodes.find(|node| !node.as_ref().is_some_and(stands_alone))?;
    let message = "the maker of a parameter must be a call in no scope, with no edge into it and one to an output";
    Some((node.unwrap_or(flow.entry()), message.to_owned()))
}

fn check_node(flow: &Flow, node: NodeId) -> Result<(), String> {
    let Node { op, scope } = &flow.graph[node];
    check_op(&flow.module, op)?;
    let is_entry = matches!(op, Op::Entry(_));
    require(is_entry == (node == flow.entry()), "node 0, and no other, must be the entry")?;
    require(!is_entry || *scope == Scope::default(), "the entry must stand in no scope")?;
    if let Op::ReorderBuffer(order) = op {
        require(scope.orders.last() == Some(order), "a `collect` must stand in its own order")?;
    }
    check_fold(flow, node)?;
    let edges = flow.edges(node);
    require(edges.last().is_none_or(|(edge, _)| edge.exit < op.exits()), "no such exit")?;
    require(edges.windows(2).all(|two| two[0].0.exit != two[1].0.exit), "an exit has two edges")?;
    edges.into_iter().try_for_each(|(edge, target)| check_edge(flow, node, edge, target))
}

fn check_fold(flow: &Flow, node: NodeId) -> Result<(), String> {
    let Node { op, scope } = &flow.graph[node];
    let uses_state = matches!(op, Op::BeginState | Op::AddState | Op::Commit | Op::Vacate);
    let is_inside = flow.fold_around(node).is_some();
    require(
        is_inside || scope.fold.is_none() && !uses_state,
        "no fold comes before this node of a fold's body",
    )?;
    let is_plain = !op.is_station() || matches!(op, Op::Queue | Op::Call(_) | Op::Observe(_));
    require(!is_inside || is_plain, "a fold's body must have no state")?;
    let Op::Fold(fold) = op else { return Ok(()) };
    require(
        fold.place.len() == scope.stars as usize + 1,
        "a fold's place must have a number for each star",
    )?;
    let release = flow.edge(node, Fold::RELEASE).map(|(_, target)| &flow.graph[target]);
    let fits = |it: &Node| {
        it.op == Op::Queue
            && (it.scope.stars, it.scope.splits, it.scope.fold) == (scope.stars, scope.splits, None)
    };
    require(
        release.is_some_and(fits),
        "a fold must release its states at a queue in its own replica and stage",
    )
}

fn check_keys(verifier: Verifier, keys: &[(snet_net::Label, Key)]) -> Result<(), String> {
    keys.iter().try_for_each(|&(label, key)| match key {
        Key::Word(_) => verifier.key(label),
        Key::Field(source) => verifier.field(label).and(verifier.field(source)),
    })
}

fn check_op(module: &snet_net::Module, op: &Op) -> Result<(), String> {
    let (verifier, labels) = (Verifier::new(module), &module.labels);
    match op {
        Op::Queue | Op::Sequencer(_) | Op::ReorderBuffer(_) | Op::Output => Ok(()),
        Op::Entry(triggers) | Op::Once(triggers) => {
            triggers.iter().try_for_each(|&trigger| verifier.tag(trigger))
        }
        Op::BeginState | Op::AddState | Op::Commit | Op::Vacate => Ok(()),
        Op::CopyKeys(keys) => check_keys(verifier, keys),
        Op::MarkWritten(pairs) => {
            pairs.iter().try_for_each(|it| verifier.kind(it.0).and(verifier.tag(it.1)))
        }
        Op::Fold(fold) => {
            verifier.site(fold.site).and(check_keys(verifier, &fold.keys))?;
            check_op(module, &Op::MarkWritten(fold.state.clone()))?;
            fold.start.iter().try_for_each(|&start| verifier.tag(start))?;
            match &fold.seed {
                Seed::Values(filter) => verifier.seed(&snet_net::Seed::Values(filter.clone())),
                Seed::Trigger(trigger) => verifier.tag(*trigger),
            }
        }
        Op::Call(call) => verifier.call(*call),
        Op::Observe(observer) => verifier.site(observer.site),
        Op::Cell(cell) => verifier.cell(cell),
        Op::Zip(cell) => verifier.faultless_cell(cell),
        Op::StarCell(cell, marker) => {
            marker.iter().try_for_each(|&marker| verifier.tag(marker))?;
            verifier.faultless_cell(cell)
        }
        Op::Filter(filter) => verifier.filter(filter),
        Op::Route(routes, site) => verifier.routes(routes, *site),
        Op::Test(patterns) => verifier.patterns(patterns),
        Op::Key(tag, site) => verifier.key(*tag).and(verifier.site(*site)),
        Op::Hide(pairs) | Op::Reveal(pairs) => pairs.iter().try_for_each(|&(label, stash)| {
            let alike = verifier.kind(label)? == verifier.kind(stash)?;
            require(alike, "a label is hidden under one of another kind")?;
            require(
                labels.type_of(label) == labels.type_of(stash),
                "a label is hidden under one of another type",
            )
        }),
    }
}

fn check_edge(flow: &Flow, source: NodeId, edge: Edge, target: NodeId) -> Result<(), String> {
    let (from, to) = (&flow.graph[source], &flow.graph[target]);
    require(target != flow.entry(), "an edge leads to the entry")?;
    match edge.way {
        Way::Forward => require(source < target, "a forward edge must lead to a higher number")?,
        Way::Next | Way::Spin => {
            let fits = to.op.is_station() && from.scope.stars > 0 && to.scope.stars > 0;
            require(fits, "an edge to the next stage must end at a station inside a star")?;
        }
        Way::Back => {}
    }
    let body = match &from.op {
        Op::Fold(fold) => Some(fold.number()),
        _ => from.scope.fold,
    };
    require(
        to.scope.fold.is_none() || to.scope.fold == body,
        "an edge enters a fold's body from elsewhere",
    )?;
    let keys = from.scope.splits.saturating_add(from.op.key_words(&flow.module.labels));
    require(to.scope.splits <= keys, "an edge enters a split without a key")?;
    let has_key = !matches!(to.scope.home, Home::Key(depth) if depth >= to.scope.splits);
    require(has_key, "a node is placed by a split that does not enclose it")?;
    let orders = from.orders_after();
    require(to.scope.orders == orders, "an edge crosses an order without its `stamp` or `collect`")
}
