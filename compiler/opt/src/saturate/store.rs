//! What the leaves of the e-graph stand for, and how each filter came about.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use snet_net::{Filter, Site, Table, Term, id};

use super::cost::Costs;
use crate::arithmetic::Simplifier;
use crate::directed::StateLoop;
use crate::facts::{Boxes, Facts};
use crate::filters::{Measure, simplify};
use crate::{Log, Target};

id! {
    /// One of the distinct filters.
    FilterId
}

id! {
    /// One instance of a construct. Two are never equal, however alike they look.
    HeadId
}

/// A rule and the filters that it was given.
type Step = (&'static str, Vec<FilterId>);

struct Entry {
    filter: Rc<Filter>,
    facts: Facts,
    cost: u64,
    /// Whether its expressions are to be simplified only if it is extracted.
    is_deferred: bool,
    /// The step that made it, and the identities that this applied. `None` for a filter of the
    /// source, and once they have been reported.
    origin: Option<(Step, Simplifier)>,
}

pub struct Store {
    pub(super) boxes: Boxes,
    pub(super) costs: Costs,
    pub(super) heads: Table<HeadId, Term>,
    /// The stars that can be a feedback, given the records that reach them.
    pub(super) state_loops: FxHashMap<HeadId, StateLoop<HeadId>>,
    /// The rules of this round that make no filter. Each always lowers the cost.
    pub(super) fired: Log,
    target: Target,
    filters: Table<FilterId, Entry>,
    by_content: FxHashMap<Rc<Filter>, FilterId>,
    /// The result of each step that has been tried, since every iteration matches the same filters
    /// again.
    tried: FxHashMap<Step, Option<FilterId>>,
}

impl Store {
    pub(super) fn new(boxes: Boxes, target: Target) -> Store {
        Store {
            boxes,
            costs: Costs::of(target),
            heads: Table::default(),
            state_loops: FxHashMap::default(),
            fired: Log::default(),
            target,
            filters: Table::default(),
            by_content: FxHashMap::default(),
            tried: FxHashMap::default(),
        }
    }

    pub(super) fn filter(&self, id: FilterId) -> &Filter {
        &self.filters[id].filter
    }

    pub(super) fn facts(&self, id: FilterId) -> &Facts {
        &self.filters[id].facts
    }

    pub(super) fn cost(&self, id: FilterId) -> u64 {
        self.filters[id].cost
    }

    pub(super) fn is_deferred(&self, id: FilterId) -> bool {
        self.filters[id].is_deferred
    }

    pub(super) fn site(&self, id: FilterId) -> Site {
        self.filter(id).sites[0]
    }

    pub(super) fn intern(&mut self, filter: Filter) -> FilterId {
        self.insert(filter, None)
    }

    /// Interns what a rule makes of some filters, and remembers where it came from.
    pub(super) fn insert(
        &mut self,
        filter: Filter,
        origin: Option<(Step, Simplifier)>,
    ) -> FilterId {
        *self.by_content.entry(Rc::new(filter)).or_insert_with_key(|filter| {
            let (facts, cost) = (Facts::of_filter(filter), self.costs.filter(filter));
            let is_deferred = origin.as_ref().is_some_and(|(_, simplifier)| simplifier.defers);
            self.filters.push(Entry { filter: Rc::clone(filter), facts, cost, is_deferred, origin })
        })
    }

    /// Like [`Store::insert`], for a rule whose result depends on the given filters alone.
    pub(super) fn derive(
        &mut self,
        rule: &'static str,
        from: &[FilterId],
        make: impl FnOnce(&[&Filter], &mut Simplifier) -> Option<Filter>,
    ) -> Option<FilterId> {
        let step = (rule, from.to_vec());
        if let Some(&known) = self.tried.get(&step) {
            return known;
        }
        let mut simplifier = Simplifier::new(self.target);
        let made = make(&Vec::from_iter(from.iter().map(|&id| self.filter(id))), &mut simplifier);
        let made = made.map(|filter| self.insert(filter, Some((step.clone(), simplifier))));
        self.tried.insert(step, made);
        made
    }

    /// Simplifies the filters of an extracted term for which that was deferred.
    pub(super) fn simplify_deferred(&self, term: &mut Term, log: &mut Log) {
        term.operands_mut().iter_mut().for_each(|operand| self.simplify_deferred(operand, log));
        if let Term::Filter(filter) = term
            && self.by_content.get(&*filter).is_some_and(|&id| self.is_deferred(id))
        {
            let mut simplifier = Simplifier::new(self.target);
            let simpler = simplify(filter, &mut simplifier);
            if Measure::of(&simpler).fits() {
                simplifier.report(Some(filter.sites[0]), log);
                *filter = simpler;
            }
        }
    }

    /// Logs the rules of this round. A rule that makes a filter is logged only if it led to one of
    /// the `chosen` filters.
    pub(super) fn report(&mut self, mut chosen: Vec<FilterId>, log: &mut Log) {
        log.append(std::mem::take(&mut self.fired));
        while let Some(id) = chosen.pop() {
            if let Some(((rule, from), simplifier)) = self.filters[id].origin.take() {
                let site = from.last().map(|&last| self.site(last));
                log.note(rule, site);
                simplifier.report(site, log);
                chosen.extend(from);
            }
        }
    }
}
