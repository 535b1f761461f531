//! Fuses a filter with the choice behind it, where the filter's cases decide the routes.

use snet_net::{Case, Choice, Exprs, Filter, Module, Output, Shape, Term};

use super::trace::edited;
use super::{Trace, rewrite, take};
use crate::arithmetic::Simplifier;
use crate::facts::must_be_kept;
use crate::filters::compose;
use crate::{Log, Pass, Target};

pub(crate) const ROUTE: Pass = Pass {
    name: "route",
    about: "Fuse a filter with a choice of filters whose routes its cases decide",
    rules: &["route-statically"],
    run: |module, target, log| {
        let pair = |two: &[Term]| matches!(two[0], Term::Filter(_)) && choice_of(&two[1]).is_some();
        let relevant = |term: &Term| matches!(term, Term::Serial(it) if it.windows(2).any(pair));
        rewrite(module, relevant, |term, trace, module| {
            if let Term::Serial(parts) = term {
                route_serial(parts, &trace.operands, module, target, log);
            }
        });
    },
};

fn choice_of(term: &Term) -> Option<&Choice> {
    match term {
        Term::Choice(choice) => Some(choice),
        Term::Ordered(body) => choice_of(body),
        _ => None,
    }
}

fn route_serial(
    parts: &mut [Term],
    traces: &[Trace],
    module: &Module,
    target: Target,
    log: &mut Log,
) {
    // An identity branch behind a star's cell must stay, because the runtime relies on it to skip
    // spent stages.
    let begins_with_cell = matches!(parts.first(), Some(Term::Cell(_)));
    let mut first = 0;
    for next in 1..parts.len() {
        let mut simplifier = Simplifier::new(target);
        if let (Term::Filter(filter), Some(choice)) = (&parts[first], choice_of(&parts[next]))
            && !(begins_with_cell && choice.branches.iter().any(passes_unchanged))
            && let Some(fused) = fuse(filter, choice, &traces[first].input, module, &mut simplifier)
        {
            log.note("route-statically", choice.site);
            simplifier.report(Some(choice.site), log);
            parts[first] = Term::Filter(fused);
            take(&mut parts[next]);
        } else {
            first = next;
        }
    }
}

fn passes_unchanged(term: &Term) -> bool {
    *term == Term::IDENTITY || matches!(term, Term::Filter(filter) if filter.is_identity())
}

/// Law: if all records made by one output of `f` take the same branch of `A | B`, and it is a
/// filter, that output can be composed with it. The result keeps order, as `||` requires and `|`
/// allows.
fn fuse(
    filter: &Filter,
    choice: &Choice,
    input: &Shape,
    module: &Module,
    simplifier: &mut Simplifier,
) -> Option<Filter> {
    let cases = vec![Case { guard: None, outputs: vec![Output::default()] }];
    let identity = Filter { exprs: Exprs::default(), cases, sites: Vec::new() };
    let second = |output| match &choice.branches[branch_of(choice, output, input, module)?] {
        Term::Filter(second) => Some(second),
        other => (*other == Term::IDENTITY).then_some(&identity),
    };
    let seconds: Vec<_> = filter.outputs().map(second).collect::<Option<_>>()?;
    if choice.branches.iter().any(|branch| must_be_kept(branch, &module.boxes)) {
        return None;
    }
    compose(filter, &seconds, simplifier)
}

fn branch_of(choice: &Choice, output: &Output, input: &Shape, module: &Module) -> Option<usize> {
    let (taken, refused) = edited(input, output).route(&choice.routes, &module.labels);
    let live = choice.routes.iter().zip(taken).filter(|(_, shape)| !shape.is_empty());
    let mut branches = live.map(|(route, _)| route.branch);
    branches.next().filter(|&first| refused.is_empty() && branches.all(|other| other == first))
}
