//! Graphs as text.

use std::fmt::{self, Display, Formatter};

use snet_net::Label;
use snet_net::text::Writer;

use crate::{Flow, Home, Node, Op, Scope, Way};

/// The words that follow an edge's target. A forward edge has none.
pub(crate) const WAYS: [(&str, Way); 3] =
    [("next", Way::Next), ("spin", Way::Spin), ("back", Way::Back)];

impl Display for Flow {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let writer = Writer::new(&self.module);
        writeln!(f, "{}", writer.declarations("flow"))?;
        for node in self.graph.node_indices() {
            let Node { op, scope } = &self.graph[node];
            write!(f, "node {}", node.index())?;
            write_scope(f, scope)?;
            write!(f, ": {}", operation(&writer, op))?;
            for (edge, target) in self.edges(node) {
                if op.exits() > 1 {
                    write!(f, "\n  exit {}", edge.exit)?;
                }
                write!(f, " -> {}", target.index())?;
                if let Some((word, _)) = WAYS.iter().find(|(_, way)| *way == edge.way) {
                    write!(f, " {word}")?;
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

fn write_scope(f: &mut Formatter, scope: &Scope) -> fmt::Result {
    let depths = [("stars", scope.stars), ("splits", scope.splits)];
    (depths.into_iter().filter(|&(_, depth)| depth > 0))
        .chain(scope.orders.iter().map(|&order| ("order", order)))
        .chain(scope.group.map(|group| ("group", group)))
        .chain(match scope.home {
            Home::Rank(rank) => (rank > 0).then_some(("rank", rank)),
            Home::Key(depth) => Some(("keyed", depth)),
        })
        .try_for_each(|(word, number)| write!(f, " {word} {number}"))
}

fn operation(writer: &Writer, op: &Op) -> String {
    let pairs = |pairs: &[(Label, Label)]| {
        let pairs: Vec<_> = pairs.iter().map(|&(a, b)| writer.labels([a, b])).collect();
        format!("[{}]", pairs.join(", "))
    };
    match op {
        Op::Entry(triggers) => format!("entry {}", writer.labels(triggers.iter().copied())),
        Op::Queue => "queue".to_owned(),
        Op::Call(call) => format!("call {}", writer.call(*call)),
        Op::Cell(cell) => format!("cell {}", writer.cell(cell)),
        Op::Zip(cell) => format!("zip {}", writer.cell(cell)),
        Op::Ladder(cell, marker) => {
            let marker = marker.map(|marker| format!(" marker {}", writer.label(marker)));
            format!("ladder {}{}", writer.cell(cell), marker.unwrap_or_default())
        }
        Op::Once(triggers) => format!("once {}", writer.labels(triggers.iter().copied())),
        Op::Stamp(order) => format!("stamp {order}"),
        Op::Collect(order) => format!("collect {order}"),
        Op::Observe(observer) => format!("observe {}", writer.observer(observer)),
        Op::Output => "output".to_owned(),
        Op::Filter(filter) => format!("filter {}", writer.filter(filter, "")),
        Op::Route(routes, site) => {
            format!("route {} {}", writer.site(*site), writer.routes(routes))
        }
        Op::Test(patterns) => format!("test {}", writer.patterns(patterns)),
        Op::Key(tag, site) => format!("key {} {}", writer.site(*site), writer.label(*tag)),
        Op::Hide(moves) => format!("hide {}", pairs(moves)),
        Op::Reveal(moves) => format!("reveal {}", pairs(moves)),
    }
}
