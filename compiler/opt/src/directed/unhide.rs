//! Dissolves the signatures around filters.
//!
//! The law holds in every context, but each level of nested nets needs the result of the one inside
//! it. An e-graph would search the whole program for each level, where one walk does for all.

use snet_net::{Filter, LabelSet, Term};

use super::rewritable;
use crate::arithmetic::Simplifier;
use crate::filters::compose;
use crate::{Log, Pass, Target};

pub(crate) const UNHIDE: Pass = Pass {
    name: "unhide",
    about: "Turn the filters of a net with a signature into one that needs no hiding",
    rules: &["hide-in-filter"],
    run: |module, target, log| unhide(&mut module.body, target, log),
};

fn unhide(term: &mut Term, target: Target, log: &mut Log) {
    rewritable(term).iter_mut().for_each(|operand| unhide(operand, target, log));
    let Term::Hide(hidden, body) = term else { return };
    let parts =
        if let Term::Serial(parts) = &**body { parts } else { std::slice::from_ref(&**body) };
    let filters: Option<Vec<_>> = parts
        .iter()
        .map(|part| if let Term::Filter(it) = part { Some(it) } else { None })
        .collect();
    let Some((first, later)) = filters.as_deref().and_then(<[_]>::split_first) else { return };
    let mut simplifier = Simplifier::new(target);
    let fuse = |all: Filter, &next: &&Filter| {
        compose(&all, &vec![next; all.outputs().count()], &mut simplifier)
    };
    let fused = later.iter().try_fold((*first).clone(), fuse);
    let Some(filter) = fused.and_then(|filter| keeping_hidden(filter, hidden)) else { return };
    later.iter().for_each(|next| log.note("fuse-filters", next.sites.first().copied()));
    log.note("hide-in-filter", filter.sites.first().copied());
    simplifier.report(filter.sites.first().copied(), log);
    *term = Term::Filter(filter);
}

/// Law: hiding labels that a filter does not read only keeps it from dropping them, since an
/// output's own label wins either way.
fn keeping_hidden(mut filter: Filter, hidden: &LabelSet) -> Option<Filter> {
    if filter.reads().any(|read| hidden.contains(read.label)) {
        return None;
    }
    for output in filter.cases.iter_mut().flat_map(|case| &mut case.outputs) {
        output.drop = &output.drop - hidden;
    }
    Some(filter)
}
