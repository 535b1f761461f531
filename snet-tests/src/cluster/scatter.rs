//! Adds random placements to the text of a network.

use std::collections::BTreeMap;
use std::path::Path;

use snet_syntax::ast::{Argument, Def, Topology, TopologyKind};
use snet_syntax::{Diagnostics, Preprocessor, Sources};

use super::RANKS;

/// The file's text, with `@` behind most boxes, filters, cells, nets and postfix combinators.
pub fn scatter(path: &Path, seed: u64) -> String {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let defs =
        snet_syntax::parse_file(path, &Preprocessor::default(), &mut sources, &mut diagnostics);
    let mut ends = Vec::new();
    find_in_nets(&defs.expect("the network parses"), &mut ends);

    let (mut rng, mut text) = (fastrand::Rng::with_seed(seed), crate::read(path));
    // A macro's name stands for its whole call.
    let behind_call = |end: usize| match text[end..].starts_with('(') {
        true => end + text[end..].find(')').expect("the call ends") + 1,
        false => end,
    };
    // The top net comes last, and its last part always leaves rank 0.
    let last = ends.pop().map(|end| (end, rng.u32(1..RANKS)));
    let others = ends.into_iter().map(|end| (end, rng.u32(..=RANKS))).filter(|it| it.1 < RANKS);
    let places: BTreeMap<_, _> = others.chain(last).map(|(end, n)| (behind_call(end), n)).collect();
    for (end, rank) in places.into_iter().rev() {
        text.insert_str(end, &format!(" @ {rank} "));
    }
    text
}

fn find_in_nets(defs: &[Def], ends: &mut Vec<usize>) {
    for def in defs {
        if let Def::Net(net) = def {
            find_in_nets(&net.defs, ends);
            find(&net.topology, ends);
        }
    }
}

/// Appends the offsets at which a postfix operator can stand.
fn find(topology: &Topology, ends: &mut Vec<usize>) {
    use TopologyKind::*;
    match &topology.kind {
        Serial(parts) => return parts.iter().for_each(|part| find(part, ends)),
        Choice { branches, .. } => return branches.iter().for_each(|it| find(&it.body, ends)),
        Star { body, .. }
        | Feedback { body, .. }
        | Split { body, .. }
        | Place { body, .. }
        | Fold { body, .. } => find(body, ends),
        Generic { arguments, .. } => {
            for argument in arguments {
                // A lone name may be that of a constant.
                if let Argument::Topology(given) = argument
                    && !matches!(given.kind, Name(_))
                {
                    find(given, ends);
                }
            }
        }
        Name(_) | Identity | Filter(_) | Cell { .. } => {}
    }
    ends.push(topology.span.end);
}
