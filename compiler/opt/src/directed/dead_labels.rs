//! Stops filters from setting labels that nothing looks at.
//!
//! A label is *dead* on a stream if every record loses it before anything reads it, tests for it or
//! writes it out. Binding tags never are, since they take part in every match.

use snet_net::{Filter, LabelSet, Module, Term};

use super::take;
use crate::arithmetic::Simplifier;
use crate::facts::Facts;
use crate::filters::simplify;
use crate::{Log, Pass, Target};

pub(crate) const DEAD_LABELS: Pass = Pass {
    name: "dead-labels",
    about: "Stop filters from setting labels that nothing reads",
    rules: &["drop-dead-label"],
    run: |module, target, log| {
        let mut body = take(&mut module.body);
        let all = module.labels.all();
        let can_be_dead = &all - module.labels.binding();
        Sweep { module, target, can_be_dead, log }.term(&mut body, &LabelSet::new());
        module.body = body;
    },
};

struct Sweep<'a> {
    module: &'a Module,
    target: Target,
    /// The labels that can be dead.
    can_be_dead: LabelSet,
    log: &'a mut Log,
}

impl Sweep<'_> {
    /// From the labels that are dead behind a term to those that are dead in front of it.
    fn term(&mut self, term: &mut Term, dead: &LabelSet) -> LabelSet {
        let boxes = &self.module.boxes;
        let unread = match term {
            Term::Filter(filter) => self.filter(filter, dead),
            Term::Call(call) => {
                let variants = boxes[call.callee].outputs.iter();
                self.dead_on_all(variants.map(|sets| dead | &sets.iter().copied().collect()))
            }
            Term::Serial(parts) => {
                parts.iter_mut().rev().fold(dead.clone(), |dead, part| self.term(part, &dead))
            }
            Term::Star(_) | Term::Feedback(_) => {
                // A label that is dead after the loop, and that the loop never reads, is dead after
                // every iteration too.
                let Facts { reads, observes, .. } = Facts::of(term, boxes);
                let dead = if observes { LabelSet::new() } else { dead - &reads };
                self.term(&mut term.operands_mut()[0], &dead);
                dead
            }
            Term::Hide(hidden, body) => &(&self.term(body, dead) - hidden) | &(dead & hidden),
            Term::Observe(_) | Term::Fold(_) => LabelSet::new(),
            Term::Cell(_) | Term::Zip(..) => dead.clone(),
            Term::Choice(_) | Term::Split(_) | Term::Ordered(_) | Term::Place(..) => {
                let each: Vec<_> =
                    term.operands_mut().iter_mut().map(|t| self.term(t, dead)).collect();
                self.dead_on_all(each)
            }
        };
        &unread - &Facts::default().inside(term, boxes).reads
    }

    /// The labels that are dead on every one of the paths.
    fn dead_on_all(&self, paths: impl IntoIterator<Item = LabelSet>) -> LabelSet {
        paths.into_iter().fold(self.can_be_dead.clone(), |all, dead| &all & &dead)
    }

    /// Law: an output may as well drop a dead label as set it.
    fn filter(&mut self, filter: &mut Filter, dead: &LabelSet) -> LabelSet {
        let mut changed = false;
        for output in filter.cases.iter_mut().flat_map(|case| &mut case.outputs) {
            let idle = &output.sets() & dead;
            output.tags.retain(|&(label, _)| !idle.contains(label));
            output.fields.retain(|&(label, _)| !idle.contains(label));
            output.drop = &output.drop | &idle;
            changed |= !idle.is_empty();
        }
        if changed {
            self.log.note("drop-dead-label", filter.sites[0]);
            // Without the values that went unused, the filter reads less.
            let mut simplifier = Simplifier::new(self.target);
            *filter = simplify(filter, &mut simplifier);
            simplifier.report(Some(filter.sites[0]), self.log);
        }
        self.dead_on_all(filter.outputs().map(|output| &(dead | &output.drop) | &output.sets()))
    }
}
