//! Removes structure that makes no difference to the records that arrive.

use snet_net::{Choice, Loop, Module, Pattern, Shape, Term};

use super::{Trace, replace_by_operand, rewrite, take};
use crate::facts::must_be_kept;
use crate::{Log, Pass};

pub(crate) const PRUNE: Pass = Pass {
    name: "prune",
    about: "Drop the terms, routes, loops and hiding that no record needs",
    rules: &[
        "drop-unreached",
        "drop-route",
        "resolve-choice",
        "skip-star",
        "unroll-star",
        "open-feedback",
        "drop-absent-hide",
    ],
    run: |module, _, log| rewrite(module, |_| true, |term, trace, it| prune(term, trace, it, log)),
};

fn prune(term: &mut Term, trace: &Trace, module: &Module, log: &mut Log) {
    // Law: a term that gets no record and has no initialiser, observer or fold does nothing.
    if trace.input.is_empty() && !must_be_kept(term, &module.boxes) {
        if *term != Term::IDENTITY {
            take(term).first_site().into_iter().for_each(|site| log.note("drop-unreached", site));
        }
        return;
    }
    let simpler = match term {
        Term::Choice(choice) => prune_choice(choice, &trace.input, module, log),
        Term::Star(star) => prune_star(star, trace, module, log),
        // Law: `A \ p` is `A` if no output of `A` has the labels of `p`.
        Term::Feedback(Loop { body, patterns, site }) => {
            let (back, _) = trace.operands[0].output.test(patterns, &module.labels);
            back.is_empty().then(|| take(body)).inspect(|_| log.note("open-feedback", *site))
        }
        // Law: hiding a label that no record has does nothing. This fails around a fold, whose
        // released states get the labels of the enclosing splits.
        Term::Hide(labels, body) if !body.has_fold() => {
            let present = &*labels & &trace.input.hull().may;
            if present != *labels || present.is_empty() {
                log.note("drop-absent-hide", body.first_site());
            }
            *labels = present;
            if labels.is_empty() {
                replace_by_operand(term);
            }
            None
        }
        _ => None,
    };
    if let Some(simpler) = simpler {
        *term = simpler;
    }
}

fn prune_choice(
    choice: &mut Choice,
    input: &Shape,
    module: &Module,
    log: &mut Log,
) -> Option<Term> {
    let (taken, refused) = input.route(&choice.routes, &module.labels);
    // Law: a route that no record takes can go, and so can a branch that then has no route,
    // initialiser or observer.
    let before = (choice.routes.len(), choice.branches.len());
    let mut taken = taken.iter();
    choice.routes.retain(|_| taken.next().is_some_and(|shape| !shape.is_empty()));
    let mut live: Vec<_> = choice.branches.iter().map(|b| must_be_kept(b, &module.boxes)).collect();
    choice.routes.iter().for_each(|route| live[route.branch] = true);
    let mut numbers = Vec::new();
    for (branch, live) in std::mem::take(&mut choice.branches).into_iter().zip(live) {
        numbers.push(choice.branches.len());
        choice.branches.extend(live.then_some(branch));
    }
    choice.routes.iter_mut().for_each(|route| route.branch = numbers[route.branch]);
    if before != (choice.routes.len(), choice.branches.len()) {
        log.note("drop-route", choice.site);
    }

    // Law: a choice that takes every record is its only branch, or the identity if all are.
    let alike = choice.branches.len() == 1 || choice.branches.iter().all(|b| *b == Term::IDENTITY);
    if !alike || !refused.is_empty() {
        return None;
    }
    log.note("resolve-choice", choice.site);
    choice.branches.pop()
}

fn prune_star(star: &mut Loop, trace: &Trace, module: &Module, log: &mut Log) -> Option<Term> {
    if star.patterns.iter().any(Pattern::can_fault) || must_be_kept(&star.body, &module.boxes) {
        return None;
    }
    let (left, entered) = trace.input.test(&star.patterns, &module.labels);
    // Law: `A * p` is `[]` if every record matches `p`.
    if entered.is_empty() {
        log.note("skip-star", star.site);
        return Some(Term::IDENTITY);
    }
    // Law: `A * p` is `A` if no input matches `p` and every output of `A` does.
    let (_, again) = trace.operands[0].output.test(&star.patterns, &module.labels);
    if !left.is_empty() || !again.is_empty() {
        return None;
    }
    log.note("unroll-star", star.site);
    Some(take(&mut star.body))
}
