//! If-conversion: cases that differ only in the values of their tags become one.

use snet_net::{Case, Filter, Op, Output};

use super::compose::find;
use super::draft::Draft;
use super::measure::Measure;
use crate::arithmetic::Simplifier;

/// Merges each run of cases that make records with the same labels. A select evaluates only its
/// chosen side, so the faults stay the same. `None` if there is no such run.
pub(crate) fn if_convert(filter: &Filter, simplifier: &mut Simplifier) -> Option<Filter> {
    if filter.cases.len() == 1 {
        return None;
    }
    let mut draft = Draft::default();
    let mut cases: Vec<Case> = Vec::new();
    for case in draft.import(filter).into_iter().rev() {
        match cases.last().and_then(|next| merge(&mut draft, &case, next)) {
            Some(merged) => *cases.last_mut()? = merged,
            None => cases.push(case),
        }
    }
    if cases.len() == filter.cases.len() {
        return None;
    }
    cases.reverse();
    let converted = draft.finish(cases, filter.sites.clone(), simplifier);
    Measure::of(&converted).fits().then_some(converted)
}

fn merge(draft: &mut Draft, case: &Case, next: &Case) -> Option<Case> {
    let guard = case.guard?;
    let pairs = || case.outputs.iter().zip(&next.outputs);
    let guard_survives = next.guard.is_some() || pairs().any(|(output, _)| !output.tags.is_empty());
    if case.outputs.len() != next.outputs.len()
        || !pairs().all(|(a, b)| alike(a, b))
        || (!guard_survives && draft.values.can_fault(guard))
    {
        return None;
    }
    let mut outputs = case.outputs.clone();
    for (output, other) in outputs.iter_mut().zip(&next.outputs) {
        for (label, value) in &mut output.tags {
            *value = draft.values.add(Op::Select(guard, *value, find(&other.tags, *label)?));
        }
    }
    Some(Case { guard: next.guard.map(|other| draft.values.or(guard, other)), outputs })
}

fn alike(a: &Output, b: &Output) -> bool {
    a.drop == b.drop && a.sets() == b.sets() && a.fields.iter().all(|f| b.fields.contains(f))
}
