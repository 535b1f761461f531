//! Graphs from text.

use snet_net::text::{Reader, Tokens};
use snet_net::{Error, Label};

use crate::print::WAYS;
use crate::verify::first_violation;
use crate::{Edge, Flow, Fold, Graph, Home, Key, Node, NodeId, Op, Scope, Seed, Way};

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
    match first_violation(&flow) {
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
        fold: numbered(tokens, "within")?,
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
            Op::StarCell(cell, reader.tokens.eat("marker").then(|| reader.label()).transpose()?)
        }
        "once" => Op::Once(reader.labels()?),
        "stamp" => Op::Sequencer(reader.tokens.number()?),
        "collect" => Op::ReorderBuffer(reader.tokens.number()?),
        "observe" => Op::Observe(reader.observer()?),
        "fold" => Op::Fold(Box::new(fold(reader)?)),
        "keys" => Op::CopyKeys(reader.list("[", "]", key)?),
        "written" => Op::MarkWritten(reader.list("[", "]", pair)?),
        "begin" => Op::BeginState,
        "state" => Op::AddState,
        "commit" => Op::Commit,
        "vacate" => Op::Vacate,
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

fn fold(reader: &mut Reader) -> Result<Fold, Error> {
    let (site, place) = (reader.site()?, reader.list("[", "]", |reader| reader.tokens.number())?);
    let state = reader.list("[", "]", pair)?;
    reader.tokens.expect("keys")?;
    let keys = reader.list("[", "]", key)?;
    let start = reader.tokens.eat("start").then(|| reader.label()).transpose()?;
    let has_one_output = reader.tokens.eat("single");
    let reductions = reader
        .tokens
        .eat("partial")
        .then(|| reader.list("[", "]", Reader::reduction))
        .transpose()?;
    let seed = if reader.tokens.eat("trigger") {
        Seed::Trigger(reader.label()?)
    } else {
        reader.tokens.expect("from")?;
        Seed::Values(reader.filter()?)
    };
    Ok(Fold { state, seed, keys, start, place, has_one_output, reductions, site })
}

fn key(reader: &mut Reader) -> Result<(Label, Key), Error> {
    let label = reader.label()?;
    reader.tokens.expect("=")?;
    let is_word = reader.tokens.sees_number();
    Ok((
        label,
        if is_word { Key::Word(reader.tokens.number()?) } else { Key::Field(reader.label()?) },
    ))
}

fn pair(reader: &mut Reader) -> Result<(Label, Label), Error> {
    let start = reader.tokens.position();
    match reader.labels()?[..] {
        [first, second] => Ok((first, second)),
        _ => Err(start.error("expected a pair of labels".to_owned())),
    }
}
