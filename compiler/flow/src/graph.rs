//! Nodes and edges.

use petgraph::Direction;
use petgraph::visit::EdgeRef;
use snet_net::{BoxId, Call, Cell, Filter, Label, Module, Observer, Pattern, Route, Site};

use crate::{Fold, Key};

pub type Graph = petgraph::graph::DiGraph<Node, Edge>;
pub type NodeId = petgraph::graph::NodeIndex;

/// The exits of an [`Op::Test`].
pub const HIT: usize = 0;
pub const MISS: usize = 1;

/// Separates a label's source name from what lowering appends. No identifier contains it.
pub(crate) const MARK: &str = "__";

/// The name that the user knows a label by.
pub fn source_name(name: &str) -> &str {
    name.rsplit_once(MARK).map_or(name, |(source, _)| source)
}

/// A network as a graph. Node 0 is the entry, and [`Way::Forward`] edges lead to higher numbers. An
/// exit without an edge is one that no record takes. The maker of a parameter is a call to which no
/// edge leads, with an output of its own.
#[derive(Clone, Debug)]
pub struct Flow {
    /// The declarations. Its body is not used.
    pub module: Module,
    pub graph: Graph,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub op: Op,
    pub scope: Scope,
}

impl Node {
    /// The [`Scope::orders`] of the records that leave the node.
    pub fn orders_after(&self) -> Vec<u32> {
        let mut orders = self.scope.orders.clone();
        match self.op {
            Op::Sequencer(order) => orders.push(order),
            Op::ReorderBuffer(_) => _ = orders.pop(),
            _ => {}
        }
        orders
    }
}

/// What encloses a node's input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// How many stars enclose the node.
    pub stars: u32,
    /// The 32-bit words of the enclosing splits' values: one for an `int`, two for a `long` and
    /// four for a field.
    pub splits: u32,
    /// The enclosing deterministic combinators that have a sequencer and a reorder buffer,
    /// outermost first.
    pub orders: Vec<u32>,
    /// Steps of one group stay in one region, which keeps their records in order.
    pub group: Option<u32>,
    pub home: Home,
    /// The number of the fold whose body the node belongs to.
    pub fold: Option<u32>,
}

/// The rank on which a station's records wait, and its region runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Rank(u32),
    /// The rank that is chosen by the split value which starts at this word of the key.
    Key(u32),
}

impl Default for Home {
    fn default() -> Home {
        Home::Rank(0)
    }
}

/// What a node does. The variants up to `Output` are stations, and the others are steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Op {
    /// The program's input, preceded by a *trigger* for each label: a record with only that label,
    /// which tests lead to an initialiser.
    Entry(Vec<Label>),
    Queue,
    Call(Call),
    Cell(Cell),
    /// A starred synchrocell, as a queue for each pattern. A record that fits all patterns goes
    /// straight through.
    Zip(Cell),
    /// A synchrocell that begins each stage of a star, and lets a record skip many spent stages at
    /// once. If the rest of the stage is deterministic, it has a *marker*: the label of a trigger
    /// that is routed straight through that rest, and so shows when a stage's results are complete.
    /// The text form is `star_cell`.
    StarCell(Cell, Option<Label>),
    /// Sends triggers ahead of the first record of each replica or stage.
    Once(Vec<Label>),
    /// Gives a sequence number to each record that enters the deterministic combinator with this
    /// number. The text form is `stamp`.
    Sequencer(u32),
    /// Releases that combinator's results in the order of their sequence numbers. The text form is
    /// `collect`.
    ReorderBuffer(u32),
    Observe(Observer),
    Fold(Box<Fold>),
    Output,

    Filter(Filter),
    /// The exit is the first matching route's branch.
    Route(Vec<Route>, Site),
    /// Exits by [`HIT`] if a pattern matches, else by [`MISS`].
    Test(Vec<Pattern>),
    /// Enters a split: sets the record's next key words from the label.
    Key(Label, Site),
    /// Moves each first label, if present, to the second.
    Hide(Vec<(Label, Label)>),
    /// Moves each second label back, unless the record has the first.
    Reveal(Vec<(Label, Label)>),

    /// Sets labels to the values that chose the record's replica.
    CopyKeys(Vec<(Label, Key)>),
    /// Sets each marker (the second label) if the record has the first label, and clears it
    /// otherwise.
    MarkWritten(Vec<(Label, Label)>),
    /// Consumes the record, which becomes the state of the enclosing fold.
    BeginState,
    /// Adds the labels of the enclosing fold's state to the record.
    AddState,
    /// Updates the enclosing fold's state from the first output that has written it, and consumes
    /// that output. Other outputs leave without the labels that they inherited from the state.
    Commit,
    /// Empties the enclosing fold's cell. The record is a copy of the state, and goes on as the
    /// released state.
    Vacate,
}

impl Op {
    /// How many 32-bit words it adds to a record's key.
    pub fn key_words(&self, labels: &snet_net::Labels) -> u32 {
        if let Op::Key(label, _) = *self { labels.type_of(label).key_words() } else { 0 }
    }

    pub fn is_station(&self) -> bool {
        use Op::{
            Call, Cell, Entry, Fold, Observe, Once, Output, Queue, ReorderBuffer, Sequencer,
            StarCell, Zip,
        };
        let has_state = matches!(
            self,
            Cell(_) | Zip(_) | StarCell(..) | Once(_) | Sequencer(_) | ReorderBuffer(_) | Fold(_)
        );
        has_state || matches!(self, Entry(_) | Queue | Call(_) | Observe(_) | Output)
    }

    /// Whether it is a filter that can make several records from one.
    pub fn multiplies(&self) -> bool {
        matches!(self, Op::Filter(filter) if filter.fan_out() > 1)
    }

    /// The labels of the records that the runtime makes at this station.
    pub fn triggers(&self) -> &[Label] {
        match self {
            Op::Entry(triggers) | Op::Once(triggers) => triggers,
            Op::StarCell(_, marker) => marker.as_slice(),
            _ => &[],
        }
    }

    /// Its place in the source, if it has one.
    pub fn site(&self) -> Option<Site> {
        match self {
            Op::Call(call) => Some(call.site),
            Op::Cell(cell) | Op::Zip(cell) | Op::StarCell(cell, _) => Some(cell.site),
            Op::Observe(observer) => Some(observer.site),
            Op::Fold(fold) => Some(fold.site),
            Op::Filter(filter) => filter.sites.first().copied(),
            Op::Route(_, site) | Op::Key(_, site) => Some(*site),
            _ => None,
        }
    }

    /// How many exits a node with this operation has.
    pub fn exits(&self) -> usize {
        match self {
            Op::Output | Op::BeginState => 0,
            Op::Fold(_) => 4,
            Op::Route(routes, _) => routes.iter().map(|route| route.branch + 1).max().unwrap_or(0),
            Op::Test(_) => 2,
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub exit: usize,
    pub way: Way,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Forward,
    /// To the next stage of a star.
    Next,
    /// Like `Next`, where a stage makes at most one record and needs no station. The region loops,
    /// and leaves for the queue only after a fixed number of stages.
    Spin,
    /// A feedback edge.
    Back,
}

impl Flow {
    pub fn entry(&self) -> NodeId {
        NodeId::new(0)
    }

    pub fn stations(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.graph.node_indices().filter(|&node| self.graph[node].op.is_station())
    }

    /// The box that each call node calls. A box with several calls comes several times.
    pub fn callees(&self) -> impl Iterator<Item = BoxId> + '_ {
        self.graph.node_weights().filter_map(|node| match node.op {
            Op::Call(call) => Some(call.callee),
            _ => None,
        })
    }

    /// The node that makes a parameter by this call.
    pub fn maker(&self, call: Call) -> Option<NodeId> {
        self.graph.node_indices().find(|&node| self.graph[node].op == Op::Call(call))
    }

    /// A node's edges, by exit.
    pub fn edges(&self, node: NodeId) -> Vec<(Edge, NodeId)> {
        let mut edges: Vec<_> = self.graph.edges(node).map(|e| (*e.weight(), e.target())).collect();
        edges.sort_by_key(|(edge, _)| edge.exit);
        edges
    }

    /// Where one exit of a node leads.
    pub fn edge(&self, node: NodeId, exit: usize) -> Option<(Way, NodeId)> {
        let edge = self.graph.edges(node).find(|edge| edge.weight().exit == exit)?;
        Some((edge.weight().way, edge.target()))
    }

    /// For each node, the tags of the splits that enclose it, outermost first, and once for each
    /// key word.
    pub fn split_tags(&self) -> Vec<Vec<Label>> {
        let mut tags = vec![Vec::new(); self.graph.node_count()];
        for node in self.graph.node_indices() {
            let mut leaving = tags[node.index()].clone();
            if let Op::Key(tag, _) = self.graph[node].op {
                let words = self.graph[node].op.key_words(&self.module.labels);
                leaving.extend((0..words).map(|_| tag));
            }
            for target in self.graph.neighbors(node) {
                let depth = self.graph[target].scope.splits as usize;
                tags[target.index()] = leaving.iter().copied().take(depth).collect();
            }
        }
        tags
    }

    /// The edges that lead to a node, and where each comes from.
    pub fn sources(&self, node: NodeId) -> impl Iterator<Item = (Edge, NodeId)> + '_ {
        self.graph.edges_directed(node, Direction::Incoming).map(|e| (*e.weight(), e.source()))
    }
}
