//! What a synchrocell makes of the variants that reach it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use snet_net::{Cell, LabelSet, Labels};

use crate::matching::matches;
use crate::network::{Frames, Parts, Stored};
use crate::propagate::{Certainty, MAX_STEPS, Variant};

pub struct CellState {
    /// For each slot, the variants that fill it.
    pub slots: Vec<Vec<Variant>>,
    /// For each slot, how many of its variants have been joined already.
    done: Vec<usize>,
}

impl CellState {
    pub fn new(cell: &Cell) -> Self {
        Self { slots: vec![Vec::new(); cell.patterns.len()], done: vec![0; cell.patterns.len()] }
    }

    /// Adds the variant to each slot that it matches, and returns whether there was one.
    pub fn store(&mut self, cell: &Cell, variant: &Variant, labels: &Labels) -> bool {
        let slots = self.slots.iter_mut().zip(&cell.patterns);
        let filled = slots.filter(|(_, pattern)| matches(&variant.labels, &pattern.labels, labels));
        filled.map(|(slot, _)| slot.push(variant.clone())).count() > 0
    }

    pub fn is_full(&self) -> bool {
        self.slots.iter().all(|slot| !slot.is_empty())
    }

    pub fn parts(&self) -> Parts {
        let stored = |variant: &Variant| (variant.labels.clone(), variant.hidden.clone());
        self.slots.iter().map(|slot| slot.iter().map(stored).collect()).collect()
    }

    /// The new results of a cell that extends the record of its first pattern.
    pub fn joined(&mut self, cell: &Cell) -> Vec<Variant> {
        let all = cell.labels();
        let surest = self.slots.iter().filter_map(|slot| slot.iter().map(|v| v.certainty).min());
        let certainty = surest.max().unwrap_or(Certainty::Firm);
        let done = std::mem::replace(&mut self.done[0], self.slots[0].len());
        let extend = |first: &Variant| Variant { labels: &first.labels | &all, ..first.clone() };
        self.slots[0][done..].iter().map(|first| extend(first).at_most(certainty)).collect()
    }

    /// The new results of a merging cell: each new variant combined with the variants of the other
    /// slots, or with the `assumed` ones if those are given.
    pub fn merged(&mut self, assumed: Option<&Parts>, steps: &mut usize) -> Vec<Variant> {
        let mut results = Vec::new();
        for (index, slot) in self.slots.iter().enumerate() {
            let done = std::mem::replace(&mut self.done[index], slot.len());
            if done == slot.len() {
                continue;
            }
            let others = (0..self.slots.len()).filter(|&other| other != index);
            let partners = combinations(
                others.map(|other| match assumed {
                    Some(parts) => {
                        parts[other].iter().map(|it| (it.clone(), Certainty::Firm)).collect()
                    }
                    None => self.slots[other].iter().map(candidate).collect(),
                }),
                steps,
            );
            for variant in &slot[done..] {
                let merged = combinations([vec![candidate(variant)], partners.clone()], steps);
                let result = |((labels, hidden), certainty)| Variant {
                    labels,
                    hidden,
                    certainty,
                    ..variant.clone()
                };
                results.extend(merged.into_iter().map(result));
            }
        }
        results
    }
}

type Candidate = (Stored, Certainty);

fn candidate(variant: &Variant) -> Candidate {
    ((variant.labels.clone(), variant.hidden.clone()), variant.certainty)
}

/// The labels that the other slots can add to a record in this one. `None` if there are too many.
pub fn partners(parts: &Parts, slot: usize, steps: &mut usize) -> Option<Vec<LabelSet>> {
    let others = parts.iter().enumerate().filter(|&(other, _)| other != slot);
    let visible = |part: &Stored| ((part.0.clone(), Frames::new()), Certainty::Firm);
    let all = combinations(others.map(|(_, parts)| parts.iter().map(visible).collect()), steps);
    (!all.is_empty()).then(|| all.into_iter().map(|((labels, _), _)| labels).collect())
}

/// All unions of one variant from each slot. If there would be too many, returns none and raises
/// `steps` above every limit.
fn combinations(
    slots: impl IntoIterator<Item = Vec<Candidate>>,
    steps: &mut usize,
) -> Vec<Candidate> {
    let mut unions = BTreeMap::from([(Stored::default(), Certainty::Firm)]);
    for slot in slots {
        let work = unions.len() * slot.len();
        if work > MAX_STEPS {
            *steps += 100 * MAX_STEPS;
            return Vec::new();
        }
        *steps += work;
        for (a, x) in std::mem::take(&mut unions) {
            for (b, y) in &slot {
                let certainty = x.max(*y);
                let surest = unions.entry(union(&a, b)).or_insert(certainty);
                *surest = certainty.min(*surest);
            }
        }
    }
    unions.into_iter().collect()
}

fn union(a: &Stored, b: &Stored) -> Stored {
    // An outer net has the higher id.
    let mut frames = BTreeMap::<_, LabelSet>::new();
    for (net, hidden) in a.1.iter().chain(&b.1) {
        frames.entry(Reverse(*net)).or_default().extend(hidden.iter());
    }
    (&a.0 | &b.0, frames.into_iter().map(|(Reverse(net), hidden)| (net, hidden)).collect())
}
