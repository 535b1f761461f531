//! Removes splits whose replicas cannot be told apart.

use snet_net::{Module, Shape, Site, Term};

use super::{replace_by_operand, rewrite};
use crate::facts::Facts;
use crate::{Log, Pass};

pub(crate) const DROP_SPLITS: Pass = Pass {
    name: "drop-splits",
    about: "Drop the splits around stateless operands",
    rules: &["drop-split", "drop-ordered-split"],
    run: |module, _, log| {
        let relevant = |term: &Term| matches!(term, Term::Split(_));
        rewrite(module, relevant, |term, trace, it| drop_split(term, &trace.input, it, log));
    },
};

fn drop_split(term: &mut Term, input: &Shape, module: &Module, log: &mut Log) {
    // Law: `A !! <t>` is `A` kept in order, if `A` has no state.
    if let Term::Ordered(body) = term {
        while let Some((site, _)) = needless_split(body, input, module) {
            log.note("drop-ordered-split", site);
            replace_by_operand(body);
        }
    // Law: `A ! <t>` can be `A` if, besides, no record in `A` can hold up another replica's.
    } else if let Some((site, Facts { stalls: false, .. })) = needless_split(term, input, module) {
        log.note("drop-split", site);
        replace_by_operand(term);
    }
}

/// The site and the operand's facts, if the term is a split that neither keeps state apart, nor
/// places its replicas, nor has a record to refuse.
fn needless_split(term: &Term, input: &Shape, module: &Module) -> Option<(Site, Facts)> {
    let Term::Split(split) = term else { return None };
    if split.placed || !input.hull().must.contains(split.tag) {
        return None;
    }
    let facts = Facts::of(&split.body, &module.boxes);
    (!facts.state).then_some((split.site, facts))
}
