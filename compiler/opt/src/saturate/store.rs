//! What the leaves of the e-graph stand for, and how each filter came about.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use snet_net::{Filter, Site, Table, Term, id};

use super::cost::Costs;
use crate::directed::StateLoop;
use crate::facts::{Boxes, Facts};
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
    /// `None` for a filter of the source, and once the step has been reported.
    origin: Option<Step>,
}

pub struct Store {
    pub(super) boxes: Boxes,
    pub(super) costs: Costs,
    pub(super) heads: Table<HeadId, Term>,
    /// The stars that can be a feedback, given the records that reach them.
    pub(super) state_loops: FxHashMap<HeadId, StateLoop<HeadId>>,
    /// The rules of this round that make no filter. Each always lowers the cost.
    pub(super) fired: Log,
    filters: Table<FilterId, Entry>,
    by_content: FxHashMap<Rc<Filter>, FilterId>,
    /// Every iteration matches the same filters again.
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

    pub(super) fn site(&self, id: FilterId) -> Site {
        self.filter(id).sites[0]
    }

    pub(super) fn intern(&mut self, filter: Filter) -> FilterId {
        self.insert(filter, None)
    }

    /// Interns what a rule makes of some filters, and remembers where it came from.
    pub(super) fn insert(&mut self, filter: Filter, origin: Option<Step>) -> FilterId {
        *self.by_content.entry(Rc::new(filter)).or_insert_with_key(|filter| {
            let (facts, cost) = (Facts::of_filter(filter), self.costs.filter(filter));
            self.filters.push(Entry { filter: Rc::clone(filter), facts, cost, origin })
        })
    }

    /// Like [`Store::insert`], for a rule whose result depends on the given filters alone.
    pub(super) fn derive(
        &mut self,
        rule: &'static str,
        from: &[FilterId],
        make: impl FnOnce(&[&Filter]) -> Option<Filter>,
    ) -> Option<FilterId> {
        let step = (rule, from.to_vec());
        if let Some(&known) = self.tried.get(&step) {
            return known;
        }
        let made = make(&from.iter().map(|&id| self.filter(id)).collect::<Vec<_>>());
        let made = made.map(|filter| self.insert(filter, Some(step.clone())));
        self.tried.insert(step, made);
        made
    }

    /// Logs this round's rules, of those that make filters only the ones behind `chosen`.
    pub(super) fn report(&mut self, mut chosen: Vec<FilterId>, log: &mut Log) {
        log.append(std::mem::take(&mut self.fired));
        while let Some(id) = chosen.pop() {
            if let Some((rule, from)) = self.filters[id].origin.take() {
                log.note(rule, from.last().map(|&last| self.site(last)));
                chosen.extend(from);
            }
        }
    }
}
