//! Lets monitor boxes take records with binding tags, which no box inherits.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::{
    Case, Choice, Exprs, Filter, LabelKind, LabelSet, Labels, Op, Output, Read, Route, Site, Term,
};

use crate::network::{Kind, Network, NodeId};

/// For each monitor, the sets of binding tags that reach it.
pub type Bindings = BTreeMap<NodeId, BTreeSet<LabelSet>>;

/// The binding tags become plain tags before the call, and themselves again after it.
pub fn adapt(network: &mut Network, bindings: &Bindings, labels: &mut Labels) {
    for (&id, sets) in bindings.iter().filter(|(_, sets)| sets.iter().any(|set| !set.is_empty())) {
        let Kind::Primitive(monitor) = &mut network.nodes[id].kind else { continue };
        let Term::Call(call) = monitor.term else { continue };
        let mut sets = Vec::from_iter(sets);
        sets.sort_by_key(|set| std::cmp::Reverse(set.len()));
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for set in sets {
            // No label of the source has `__` in its name.
            let mut plain =
                |tag| labels.intern(&format!("{}__bound", labels[tag].name), LabelKind::Tag);
            let pairs: Vec<_> = set.iter().map(|tag| (tag, plain(tag))).collect();
            after.push(pairs.iter().map(|&(tag, plain)| (plain, tag)).collect());
            before.push(pairs);
        }
        let [before, after] = [before, after].map(|renamings| rename(&renamings, call.site));
        monitor.term = Term::Serial(vec![before, Term::Call(call), after]);
    }
}

/// Tags, each with its new name.
type Renaming = Vec<(snet_net::Label, snet_net::Label)>;

/// Applies the first renaming whose tags a record matches, and keeps the records in order.
fn rename(renamings: &[Renaming], site: Site) -> Term {
    let (mut routes, mut branches) = (Vec::new(), Vec::new());
    for (branch, pairs) in renamings.iter().enumerate() {
        let (drop, mut exprs): (LabelSet, _) =
            (pairs.iter().map(|p| p.0).collect(), Exprs::default());
        routes.push(Route { labels: drop.clone(), branch });
        let moved = |&(label, to)| {
            (to, exprs.push(Op::Tag(Read { label, check: Some(site) }, snet_net::TagType::Int)))
        };
        let output = Output { drop, tags: pairs.iter().map(moved).collect(), fields: Vec::new() };
        let cases = vec![Case { guard: None, outputs: vec![output] }];
        branches.push(Term::Filter(Filter { exprs, cases, sites: vec![site] }));
    }
    Term::Ordered(Box::new(Term::Choice(Choice { routes, branches, site })))
}
