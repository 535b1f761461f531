//! Writes a checked network as a term of the `net` dialect.

use snet_net::{Choice, LabelSet, Labels, Loop, Module, Route, Split, Term};

use crate::network::{self, Kind, Network, NodeId};
use crate::signature::Signature;

pub fn lower(network: Network, signature: &Signature, labels: Labels) -> Module {
    // A module's inputs do the hiding for its top net.
    let body = term(&network, network.declared().map_or(network.root, |top| top.body));
    let mut inputs: Vec<_> = signature.inputs().map(|(input, _)| input.clone()).collect();
    if signature.partial {
        let all: LabelSet = labels.table().iter().map(|(label, _)| label).collect();
        inputs.push(&inputs[0] | &(&all - labels.binding()));
    }
    Module {
        name: network.name.text,
        labels,
        sites: network.sites,
        boxes: network.boxes,
        inputs,
        declared: network.declared,
        site: network.site,
        body,
    }
}

fn term(network: &Network, id: NodeId) -> Term {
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
            let mut flat = Vec::new();
            for &part in parts {
                match term(network, part) {
                    Term::Serial(inner) => flat.extend(inner),
                    single => flat.push(single),
                }
            }
            <[Term; 1]>::try_from(flat).map_or_else(Term::Serial, |[single]| single)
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
        &Kind::Ordered(body) => Term::Ordered(operand(body)),
        &Kind::Place(rank, body) => Term::Place(rank, operand(body)),
        Kind::Signed(signed) if signed.hidden.is_empty() => term(network, signed.body),
        Kind::Signed(signed) => Term::Hide(signed.hidden.clone(), operand(signed.body)),
    }
}
