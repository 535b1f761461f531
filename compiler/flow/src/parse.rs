//! Graphs from text.

use snet_net::text::{Reader, Tokens};
use snet_net::{Error, Label};

use crate::print::WAYS;
use crate::verify::first_offence;
use crate::{Edge, Flow, Graph, Home, Node, NodeId, Op, Scope, Way};

/// Reads what `Display` writes. The result passes [`crate::verify`].
pub fn parse(text: &str) -> Result<Flow, Error> {
    let mut reader = Reader::new(text, "flow")?;
    let (mut graph, mut starts, mut edges) = (Graph::new(), Vec::new(), Vec::new());
    while starts.is_empty() || reader.tokens.sees("node") {
        starts.push(reader.tokens.position());
        reader.tokens.expect("node")?;
        reader.tokens.ordinal(graph.node_count())?;
        let scope = scope(&mut reader.tokens)?;
        let source = graph.add_node(Node { op: operation(&mut reader)?, scope });
        while reader.tokens.sees("exit") || reader.tokens.sees("->") {
            edges.push((reader.tokens.position(), source, edge(&mut reader.tokens)?));
        }
    }
    reader.tokens.expect_end()?;
    for (start, source, (edge, target)) in edges {
        if target >= graph.node_count() {
            return Err(start.error(format!("there is no node {target}")));
        }
        graph.add_edge(source, NodeId::new(target), edge);
    }
    let flow = Flow { module: reader.module, graph };
    match first_offence(&flow) {
        Some((node, message)) => Err(starts[node.index()].error(message)),
        None => Ok(flow),
    }
}

fn numbered(tokens: &mut Tokens, word: &str) -> Result<Option<u32>, Error> {
    tokens.eat(word).then(|| tokens.number()).transpose()
}

fn scope(tokens: &mut Tokens) -> Result<Scope, Error> {
    let scope = Scope {
        stars: numbered(tokens, "stars")?.unwrap_or(0),
        splits: numbered(tokens, "splits")?.unwrap_or(0),
        orders: std::iter::from_fn(|| numbered(tokens, "order").transpose())
            .collect::<Result<_, _>>()?,
        group: numbered(tokens, "group")?,
        home: match numbered(tokens, "keyed")? {
            Some(depth) => Home::Key(depth),
            None => Home::Rank(numbered(tokens, "rank")?.unwrap_or(0)),
        },
    };
    tokens.expect(":")?;
    Ok(scope)
}

fn edge(tokens: &mut Tokens) -> Result<(Edge, usize), Error> {
    let exit = numbered(tokens, "exit")?.unwrap_or(0) as usize;
    tokens.expect("->")?;
    let target = tokens.number()?;
    let way = WAYS.iter().find(|(word, _)| tokens.eat(word)).map_or(Way::Forward, |&(_, way)| way);
    Ok((Edge { exit, way }, target))
}

fn operation(reader: &mut Reader) -> Result<Op, Error> {
    let start = reader.tokens.position();
    Ok(match reader.tokens.word("an operation")? {
        "entry" => Op::Entry(reader.labels()?),
        "queue" => Op::Queue,
        "call" => Op::Call(reader.call()?),
        "cell" => Op::Cell(reader.cell()?),
        "zip" => Op::Zip(reader.cell()?),
        "ladder" => {
            let cell = reader.cell()?;
            Op::Ladder(cell, reader.tokens.eat("marker").then(|| reader.label()).transpose()?)
        }
        "once" => Op::Once(reader.labels()?),
        "stamp" => Op::Stamp(reader.tokens.number()?),
        "collect" => Op::Collect(reader.tokens.number()?),
        "observe" => Op::Observe(reader.observer()?),
        "output" => Op::Output,
        "filter" => Op::Filter(reader.filter()?),
        "route" => {
            let site = reader.site()?;
            Op::Route(reader.routes()?, site)
        }
        "test" => Op::Test(reader.patterns()?),
        "key" => {
            let site = reader.site()?;
            Op::Key(reader.label()?, site)
        }
        "hide" => Op::Hide(reader.list("[", "]", pair)?),
        "reveal" => Op::Reveal(reader.list("[", "]", pair)?),
        other => return Err(start.error(format!("expected an operation, found `{other:.40}`"))),
    })
}

fn pair(reader: &mut Reader) -> Result<(Label, Label), Error> {
    let start = reader.tokens.position();
    match reader.labels()?[..] {
        [first, second] => Ok((first, second)),
        _ => Err(start.error("expected a pair of labels".to_owned())),
    }
}
