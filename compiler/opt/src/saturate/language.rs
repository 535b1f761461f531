//! Terms as e-nodes, and back.
//!
//! Every operand is a *chain*, `(then a (then b done))`, so a rule on neighbours has one form and
//! `..` needs no associativity. What a combinator has besides operands is a leaf, its *head*.

use std::fmt;
use std::str::FromStr;

use egg::{Extractor, Id, Language, define_language};
use snet_net::{Choice, Loop, Split, Term};

use super::analysis::Graph;
use super::cost::NetworkCost;
use super::store::{FilterId, HeadId, Store};
use crate::directed::StateLoops;

define_language! {
    pub enum Node {
        "done" = Done,
        "then" = Then([Id; 2]),
        "ordered" = Ordered(Id),
        "choice" = Choice([Id; 2]),
        "branches" = Branches(Box<[Id]>),
        "split" = Split([Id; 2]),
        "hide" = Hide([Id; 2]),
        // A star, a feedback or a placement.
        "around" = Around([Id; 2]),
        Leaf(Leaf),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Leaf {
    Filter(FilterId),
    /// A box, a cell, a zip, an observer or a fold, or a combinator without its operands.
    Head(HeadId),
}

impl fmt::Display for Leaf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl FromStr for Leaf {
    type Err = &'static str;

    fn from_str(_: &str) -> Result<Self, Self::Err> {
        Err("a pattern matches a leaf with a variable")
    }
}

pub(super) fn add_chain(graph: &mut Graph, term: &Term, loops: &mut StateLoops) -> Id {
    let done = graph.add(Node::Done);
    add_before(graph, term, done, loops)
}

fn add_before(graph: &mut Graph, term: &Term, rest: Id, loops: &mut StateLoops) -> Id {
    if let Term::Serial(parts) = term {
        return parts.iter().rev().fold(rest, |rest, part| add_before(graph, part, rest, loops));
    }
    // A fold is a leaf, body and all.
    let operands = if matches!(term, Term::Fold(_)) { &[] } else { term.operands() };
    let operands: Box<[Id]> = operands.iter().map(|it| add_chain(graph, it, loops)).collect();
    let node = match term {
        Term::Filter(filter) => Node::Leaf(Leaf::Filter(graph.analysis.intern(filter.clone()))),
        Term::Ordered(_) => Node::Ordered(operands[0]),
        _ => {
            let store = &mut graph.analysis;
            let id = store.heads.push(head(term));
            let replacement = loops.take(term).map(|it| it.map(|head| store.heads.push(head)));
            store.state_loops.extend(replacement.map(|heads| (id, heads)));
            let leaf = Node::Leaf(Leaf::Head(id));
            let head = graph.add(leaf.clone());
            match term {
                Term::Call(_)
                | Term::Cell(_)
                | Term::Zip(..)
                | Term::Observe(_)
                | Term::Fold(_) => leaf,
                Term::Choice(_) => Node::Choice([head, graph.add(Node::Branches(operands))]),
                Term::Split(_) => Node::Split([head, operands[0]]),
                Term::Hide(..) => Node::Hide([head, operands[0]]),
                _ => Node::Around([head, operands[0]]),
            }
        }
    };
    let first = graph.add(node);
    graph.add(Node::Then([first, rest]))
}

/// The term with the identity for each operand.
fn head(term: &Term) -> Term {
    let body = Box::new(Term::IDENTITY);
    let bare = |it: &Loop, body| Loop { body, patterns: it.patterns.clone(), site: it.site };
    match term {
        Term::Choice(Choice { routes, branches, site }) => {
            let branches = vec![Term::IDENTITY; branches.len()];
            Term::Choice(Choice { routes: routes.clone(), branches, site: *site })
        }
        Term::Star(star) => Term::Star(bare(star, body)),
        Term::Feedback(feedback) => Term::Feedback(bare(feedback, body)),
        Term::Split(split) => Term::Split(Split { body, ..*split }),
        Term::Hide(labels, _) => Term::Hide(labels.clone(), body),
        Term::Place(rank, _) => Term::Place(*rank, body),
        leaf => leaf.clone(),
    }
}

/// The cheapest term of a class. Its filters are added to `filters`.
pub(super) fn extract(
    graph: &Graph,
    extractor: &Extractor<NetworkCost, Node, Store>,
    mut class: Id,
    filters: &mut Vec<FilterId>,
) -> Term {
    let mut parts = Vec::new();
    while let &Node::Then([first, rest]) = extractor.find_best_node(class) {
        parts.push(extract(graph, extractor, first, filters));
        class = rest;
    }
    let mut inner = |class| extract(graph, extractor, class, filters);
    parts.push(match *extractor.find_best_node(class) {
        Node::Done => Term::IDENTITY,
        Node::Leaf(Leaf::Head(head)) => graph.analysis.heads[head].clone(),
        Node::Leaf(Leaf::Filter(filter)) => {
            filters.push(filter);
            Term::Filter(graph.analysis.filter(filter).clone())
        }
        Node::Ordered(body) => Term::Ordered(Box::new(inner(body))),
        Node::Split([head, body]) | Node::Hide([head, body]) | Node::Around([head, body]) => {
            let mut term = inner(head);
            term.operands_mut()[0] = inner(body);
            term
        }
        Node::Choice([head, branches]) => {
            let mut term = inner(head);
            let branches = extractor.find_best_node(branches).children();
            for (operand, &branch) in term.operands_mut().iter_mut().zip(branches) {
                *operand = inner(branch);
            }
            term
        }
        Node::Then(_) | Node::Branches(_) => unreachable!("handled by the node above"),
    });
    Term::serial(parts)
}
