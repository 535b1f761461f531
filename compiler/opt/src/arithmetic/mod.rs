//! Equality saturation over the expressions of one filter.
//!
//! As for networks, a round runs a few iterations, extracts the cheapest form and starts a new
//! e-graph from that. Saturation would never end where `x + 1 - 1` joins the class of `x`, because
//! that class then yields `x + k - k` for every `k`.

mod analysis;
mod extract;
mod language;
mod matching;
mod rules;
#[cfg(test)]
mod soundness;
mod values;

use std::collections::BTreeSet;

use egg::{Id, Language};
use snet_net::{Id as _, Site, Value};

use crate::saturate::Costs;
use crate::{Log, Target};
use analysis::Graph;
use language::Node;
use matching::REWRITES;
use rules::{EVALUATE, RULES};

pub(crate) use language::without_site;
pub(crate) use values::Values;

const MAX_ROUNDS: usize = 16;
const MAX_ITERATIONS: usize = 4;
/// A round ends when its e-graph has grown by this factor and [`SPARE_NODES`] more.
const MAX_GROWTH: usize = 3;
const SPARE_NODES: usize = 50;
/// It also ends when a class has more nodes than this, which bounds the matches at each node.
const MAX_CLASS: usize = 16;

/// The names under which identities are reported.
pub(crate) const NAMES: [&str; RULES.len() + 1] = {
    let (mut names, mut index) = ([EVALUATE; RULES.len() + 1], 0);
    while index < RULES.len() {
        names[index + 1] = RULES[index].name;
        index += 1;
    }
    names
};

/// Simplifies expressions for a target, and collects the rules that it applies.
pub(crate) struct Simplifier {
    costs: Costs,
    fired: BTreeSet<&'static str>,
    /// While this is set, expressions are left as they are, and the caller must simplify them
    /// later.
    pub defers: bool,
}

impl Simplifier {
    pub fn new(target: Target) -> Simplifier {
        Simplifier { costs: Costs::of(target), fired: BTreeSet::new(), defers: false }
    }

    pub fn report(self, site: Option<Site>, log: &mut Log) {
        self.fired.into_iter().for_each(|rule| log.note(rule, site));
    }

    /// Replaces the table and the roots by the cheapest equal ones that it finds.
    pub fn simplify(&mut self, values: &mut Values, roots: &mut Vec<Value>) {
        if self.defers {
            return;
        }
        for _ in 0..MAX_ROUNDS {
            let needed = values.needed_for(roots);
            if !matching::any_applies(values, &needed) {
                return;
            }
            let mut graph = Graph::default();
            let mut classes = vec![Id::default(); values.exprs().len()];
            for value in needed {
                let node = Node::of(values.exprs()[value]);
                classes[value.index()] =
                    graph.add(node.map_children(|it| classes[usize::from(it)]));
            }
            self.saturate(&mut graph);
            let classes = Vec::from_iter(roots.iter().map(|root| classes[root.index()]));
            let (simpler, new_roots) = extract::extract(&graph, &classes, &self.costs);
            if simpler.exprs() == values.exprs() && new_roots == *roots {
                return;
            }
            (*values, *roots) = (simpler, new_roots);
        }
    }

    /// Applies the rewrites for a few iterations. It avoids egg's `Runner`, which reads the clock
    /// for each rule; that takes longer than searching a small graph.
    fn saturate(&mut self, graph: &mut Graph) {
        graph.rebuild();
        let max_nodes = MAX_GROWTH * graph.total_size() + SPARE_NODES;
        for _ in 0..MAX_ITERATIONS {
            let mut matches = Vec::new();
            for rewrite in REWRITES.iter() {
                matches.extend(rewrite.search(graph).into_iter().map(|found| (rewrite, found)));
            }
            let mut changed = false;
            for (rewrite, (class, subst)) in matches {
                if rewrite.apply(graph, class, &subst) {
                    self.fired.insert(rewrite.rule);
                    changed = true;
                }
            }
            if !graph.clean {
                graph.rebuild();
            }
            let is_crowded = || graph.classes().any(|class| class.len() > MAX_CLASS);
            if !changed || graph.total_size() > max_nodes || is_crowded() {
                break;
            }
        }
        self.fired.extend(graph.analysis.fired.then_some(EVALUATE));
    }
}
