//! Writes a checked network as a term of the `net` dialect.

use snet_net::{Choice, Fold, Labels, Loop, Module, Route, Seed, Side, Split, Streams, Term};

use crate::network::{self, Kind, Network, Node, NodeId};
use crate::signature::Signature;

pub fn lower(network: Network, signature: &Signature, labels: Labels, streams: Streams) -> Module {
    // The top net needs no `Hide` term, because a module hides all labels that are in none of its
    // inputs.
    let body = match network.declared() {
        Some(top) => observed(term(&network, top.body), &network.nodes[network.root]),
        None => term(&network, network.root),
    };
    let mut inputs: Vec<_> = signature.inputs().map(|(input, _)| input.clone()).collect();
    if signature.partial {
        let mut all = labels.all();
        network.parameters.iter().for_each(|parameter| all.remove(parameter.label));
        inputs.push(&inputs[0] | &(&all - labels.binding()));
    }
    Module {
        name: network.name.text,
        labels,
        sites: network.sites,
        boxes: network.boxes,
        parameters: network.parameters,
        streams,
        inputs,
        declared: network.declared,
        site: network.site,
        body,
    }
}

fn term(network: &Network, id: NodeId) -> Term {
    observed(unobserved(network, id), &network.nodes[id])
}

fn observed(term: Term, node: &Node) -> Term {
    node.observers.iter().fold(term, |term, observer| {
        let observe = Term::Observe(Box::new(observer.clone()));
        Term::serial(match observer.side {
            Side::Before => vec![observe, term],
            Side::After => vec![term, observe],
        })
    })
}

fn unobserved(network: &Network, id: NodeId) -> Term {
    let operand = |id| Box::new(term(network, id));
    let repeat = |&network::Loop { body, ref patterns, site }| Loop {
        body: operand(body),
        patterns: patterns.clone(),
        site,
    };
    match &network.nodes[id].kind {
        Kind::Primitive(primitive) => primitive.term.clone(),
        Kind::Cell(cell) => Term::Cell(cell.clone()),
        Kind::Serial(parts) => {
            Term::serial(parts.iter().map(|&part| term(network, part)).collect())
        }
        Kind::Choice(choice) => Term::Choice(Choice {
            routes: (choice.routes().entries().iter().cloned())
                .map(|(labels, branch)| Route { labels, branch })
                .collect(),
            branches: choice.branches.iter().map(|branch| term(network, branch.body)).collect(),
            site: choice.site,
        }),
        Kind::Star(star) => Term::Star(repeat(star)),
        Kind::Feedback(feedback) => Term::Feedback(repeat(feedback)),
        &Kind::Split { body, tag, placed, site } => {
            Term::Split(Split { body: operand(body), tag, placed, site })
        }
        Kind::Fold(fold) => {
            let seed = match unobserved(network, fold.seed) {
                Term::Filter(values) => Seed::Values(values),
                Term::Call(call) => Seed::Call(call),
                _ => unreachable!("expansion allows no other seed"),
            };
            let until = fold.until.as_ref().map(|(pattern, _)| pattern.clone());
            Term::Fold(Box::new(Fold {
                body: operand(fold.body),
                seed,
                until,
                is_partial: false,
                site: fold.site,
            }))
        }
        &Kind::Ordered(body) => Term::Ordered(operand(body)),
        &Kind::Place(rank, body) => Term::Place(rank, operand(body)),
        Kind::Signed(signed) if signed.hidden.is_empty() => term(network, signed.body),
        Kind::Signed(signed) => Term::Hide(signed.hidden.clone(), operand(signed.body)),
    }
}
