//! What a synchrocell makes of the variants that reach it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use snet_net::{Cell, LabelSet, Labels};

use crate::flow::{MAX_STEPS, Trust, Variant};
use crate::matching::matches;
use crate::network::{Frames, Parts, Stored};

pub struct CellState {
    /// For each slot, the variants that fill it.
    pub slots: Vec<Vec<Variant>>,
    /// For each slot, how many of them have been joined.
    done: Vec<usize>,
}

impl CellState {
    pub fn new(cell: &Cell) -> Self {
        Self { slots: vec![Vec::new(); cell.patterns.len()], done: vec![0; cell.patterns.len()] }
    }

    /// Tells whether the variant fills any slot.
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
        let all: LabelSet = cell.patterns.iter().flat_map(|p| p.labels.iter()).collect();
        let surest = self.slots.iter().filter_map(|slot| slot.iter().map(|v| v.trust).min());
        let trust = surest.max().unwrap_or(Trust::Firm);
        let done = std::mem::replace(&mut self.done[0], self.slots[0].len());
        let extend = |first: &Variant| Variant { labels: &first.labels | &all, ..first.clone() };
        self.slots[0][done..].iter().map(|first| extend(first).at_most(trust)).collect()
    }

    /// The new results of a cell that merges: each new variant with any partners, which are the
    /// `assumed` ones if there are such.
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
                        parts[other].iter().map(|it| (it.clone(), Trust::Firm)).collect()
                    }
                    None => self.slots[other].iter().map(offer).collect(),
                }),
                steps,
            );
            for variant in &slot[done..] {
                let merged = combinations([vec![offer(variant)], partners.clone()], steps);
                let result = |((labels, hidden), trust)| Variant {
                    labels,
                    hidden,
                    trust,
                    ..variant.clone()
                };
                results.extend(merged.into_iter().map(result));
            }
        }
        results
    }
}

type Offer = (Stored, Trust);

fn offer(variant: &Variant) -> Offer {
    ((variant.labels.clone(), variant.hidden.clone()), variant.trust)
}

/// The labels that the other slots can add to a record in this one. `None` if there are too many.
pub fn partners(parts: &Parts, slot: usize, steps: &mut usize) -> Option<Vec<LabelSet>> {
    let others = parts.iter().enumerate().filter(|&(other, _)| other != slot);
    let visible = |part: &Stored| ((part.0.clone(), Frames::new()), Trust::Firm);
    let all = combinations(others.map(|(_, parts)| parts.iter().map(visible).collect()), steps);
    (!all.is_empty()).then(|| all.into_iter().map(|((labels, _), _)| labels).collect())
}

/// The unions of one offer from each slot. Where they are too many, there are none, and `steps` is
/// over every limit.
fn combinations(slots: impl IntoIterator<Item = Vec<Offer>>, steps: &mut usize) -> Vec<Offer> {
    let mut unions = BTreeMap::from([(Stored::default(), Trust::Firm)]);
    for slot in slots {
        let work = unions.len() * slot.len();
        if work > MAX_STEPS {
            *steps += 100 * MAX_STEPS;
            return Vec::new();
        }
        *steps += work;
        for (a, x) in std::mem::take(&mut unions) {
            for (b, y) in &slot {
                let trust = x.max(*y);
                let surest = unions.entry(union(&a, b)).or_insert(trust);
                *surest = trust.min(*surest);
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
