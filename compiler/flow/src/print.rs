//! Graphs as text.

use std::fmt::{self, Display, Formatter};

use snet_net::Label;
use snet_net::text::Writer;

use crate::{Flow, Fold, Home, Key, Node, Op, Scope, Seed, Way};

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
        .chain(scope.fold.map(|fold| ("within", fold)))
        .try_for_each(|(word, number)| write!(f, " {word} {number}"))
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}

fn pairs(writer: &Writer, pairs: &[(Label, Label)]) -> String {
    list(pairs.iter().map(|&(a, b)| writer.labels([a, b])))
}

fn keys(writer: &Writer, keys: &[(Label, Key)]) -> String {
    list(keys.iter().map(|&(label, key)| match key {
        Key::Word(word) => format!("{} = {word}", writer.label(label)),
        Key::Field(source) => format!("{} = {}", writer.label(label), writer.label(source)),
    }))
}

fn fold(writer: &Writer, fold: &Fold) -> String {
    let place = list(fold.place.iter().map(u32::to_string));
    let mut words =
        vec![format!("fold {} {place}", writer.site(fold.site)), pairs(writer, &fold.state)];
    words.push(format!("keys {}", keys(writer, &fold.keys)));
    words.extend(fold.start.map(|start| format!("start {}", writer.label(start))));
    words.extend(fold.has_one_output.then(|| "single".to_owned()));
    words.extend(
        fold.reductions
            .as_ref()
            .map(|all| format!("partial {}", list(all.iter().map(|&it| writer.reduction(it))))),
    );
    words.push(match &fold.seed {
        Seed::Values(filter) => format!("from {}", writer.filter(filter, "")),
        Seed::Trigger(trigger) => format!("trigger {}", writer.label(*trigger)),
    });
    words.join(" ")
}

fn operation(writer: &Writer, op: &Op) -> String {
    let pairs = |list| pairs(writer, list);
    match op {
        Op::Entry(triggers) => format!("entry {}", writer.labels(triggers.iter().copied())),
        Op::Queue => "queue".to_owned(),
        Op::Call(call) => format!("call {}", writer.call(*call)),
        Op::Cell(cell) => format!("cell {}", writer.cell(cell)),
        Op::Zip(cell) => format!("zip {}", writer.cell(cell)),
        Op::StarCell(cell, marker) => {
            let marker = marker.map(|marker| format!(" marker {}", writer.label(marker)));
            format!("ladder {}{}", writer.cell(cell), marker.unwrap_or_default())
        }
        Op::Once(triggers) => format!("once {}", writer.labels(triggers.iter().copied())),
        Op::Sequencer(order) => format!("stamp {order}"),
        Op::ReorderBuffer(order) => format!("collect {order}"),
        Op::Observe(observer) => format!("observe {}", writer.observer(observer)),
        Op::Fold(it) => fold(writer, it),
        Op::CopyKeys(copied) => format!("keys {}", keys(writer, copied)),
        Op::MarkWritten(marked) => format!("written {}", pairs(marked)),
        Op::BeginState => "begin".to_owned(),
        Op::AddState => "state".to_owned(),
        Op::Commit => "commit".to_owned(),
        Op::Vacate => "vacate".to_owned(),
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
