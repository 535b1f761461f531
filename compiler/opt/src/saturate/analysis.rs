//! The e-class analysis: labels, state and order, and the cheapest filter of a class.

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use snet_net::{Site, Term};

use super::language::{Leaf, Node};
use super::store::{FilterId, Store};
use crate::facts::Facts;

pub(super) type Graph = EGraph<Node, Store>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    pub(super) facts: Facts,
    /// The cheapest filter in the class. Rules work on it alone.
    pub(super) filter: Option<FilterId>,
    /// Where to report a rewrite of the class.
    pub(super) site: Option<Site>,
}

impl Analysis<Node> for Store {
    type Data = Data;

    fn make(graph: &mut Graph, node: &Node, _: Id) -> Data {
        let store = &graph.analysis;
        let of = |class: Id| &graph[class].data;
        let mut site = node.children().iter().find_map(|&child| of(child).site);
        let facts = match *node {
            Node::Leaf(Leaf::Filter(id)) => {
                let site = Some(store.site(id));
                return Data { facts: store.facts(id).clone(), filter: Some(id), site };
            }
            Node::Leaf(Leaf::Head(head)) => {
                site = store.heads[head].first_site();
                Facts::of(&store.heads[head], &store.boxes)
            }
            Node::Done | Node::Then(_) | Node::Branches(_) => {
                node.fold(Facts::default(), |all, child| all.union(&of(child).facts))
            }
            Node::Ordered(body) => {
                let ordered = Term::Ordered(Box::new(Term::IDENTITY));
                of(body).facts.clone().inside(&ordered, &store.boxes)
            }
            Node::Choice([head, body])
            | Node::Split([head, body])
            | Node::Hide([head, body])
            | Node::Around([head, body]) => {
                of(body).facts.clone().inside(head_of(graph, head), &store.boxes)
            }
        };
        Data { facts, filter: None, site }
    }

    /// The members of a class are equal, so what one of them cannot do, none does.
    fn merge(&mut self, a: &mut Data, b: Data) -> DidMerge {
        let facts = a.facts.intersection(&b.facts);
        let changed = DidMerge(facts != a.facts, facts != b.facts);
        // No other class's data depends on the filter, and any site will do.
        let filter = a.filter.into_iter().chain(b.filter).min_by_key(|&id| (self.cost(id), id));
        *a = Data { facts, filter, site: a.site.or(b.site) };
        changed
    }
}

/// The combinator that a class of heads stands for. No rule adds to such a class.
pub(super) fn head_of(graph: &Graph, class: Id) -> &Term {
    match graph[class].nodes[..] {
        [Node::Leaf(Leaf::Head(head))] => &graph.analysis.heads[head],
        _ => unreachable!("a combinator's first child is its head"),
    }
}
