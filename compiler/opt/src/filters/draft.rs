//! A filter under construction, and the normal form that it ends in.

use rustc_hash::{FxHashMap, FxHashSet};
use snet_net::{Case, Exprs, Filter, Id, LabelSet, Op, Output, Site, Value};

use super::copies;
use crate::arithmetic::{Simplifier, Values};

/// The same filter with its expressions simplified, and without the cases, values and copies that
/// make no difference.
pub(crate) fn simplify(filter: &Filter, simplifier: &mut Simplifier) -> Filter {
    let mut draft = Draft::default();
    let cases = draft.import(filter);
    draft.finish(cases, filter.sites.clone(), simplifier)
}

#[derive(Default)]
pub(super) struct Draft {
    pub values: Values,
}

impl Draft {
    /// A filter's cases in this draft's values.
    pub fn import(&mut self, filter: &Filter) -> Vec<Case> {
        let unchanged = |values: &mut Values, op| Some(values.add(op));
        self.import_with(filter, unchanged).expect("every read has a value")
    }

    /// Like [`Draft::import`], where `read` gives the value of each operation that reads a label.
    /// `None` if `read` fails for one.
    pub fn import_with(
        &mut self,
        filter: &Filter,
        mut read: impl FnMut(&mut Values, Op) -> Option<Value>,
    ) -> Option<Vec<Case>> {
        let mut moved: Vec<Value> = Vec::with_capacity(filter.exprs.len());
        for &op in filter.exprs.values() {
            moved.push(match op {
                Op::Tag(..) | Op::IsText(..) => read(&mut self.values, op)?,
                _ => self.values.add(op.map(|operand| moved[operand.index()])),
            });
        }
        let mut cases = filter.cases.clone();
        for_each_root(&mut cases, |root| *root = moved[root.index()]);
        for output in cases.iter_mut().flat_map(|case| &mut case.outputs) {
            output.drop = &output.drop - &output.sets();
        }
        Some(cases)
    }

    pub fn finish(
        mut self,
        mut cases: Vec<Case>,
        sites: Vec<Site>,
        simplifier: &mut Simplifier,
    ) -> Filter {
        let mut roots = Vec::new();
        for_each_root(&mut cases, |root| roots.push(*root));
        simplifier.simplify(&mut self.values, &mut roots);
        let mut roots = roots.into_iter();
        for_each_root(&mut cases, |root| *root = roots.next().expect("each root has a result"));
        let mut cases = self.reachable(cases);
        drop_copies(&mut cases, self.values.exprs());
        let exprs = renumber(&mut cases, self.values.exprs());
        Filter { exprs, cases, sites }
    }

    /// A guard that an earlier case has, or that is always false, never selects its case. One that
    /// is always true ends the list.
    fn reachable(&self, cases: Vec<Case>) -> Vec<Case> {
        let (mut kept, mut failed) = (Vec::new(), FxHashSet::default());
        for case in cases {
            match case.guard.map_or(Some(1), |guard| Some(self.values.constant(guard)?.bits())) {
                None if failed.insert(case.guard) => kept.push(case),
                None | Some(0) => {}
                Some(_) => {
                    kept.push(Case { guard: None, ..case });
                    break;
                }
            }
        }
        kept
    }
}

fn for_each_root(cases: &mut [Case], mut visit: impl FnMut(&mut Value)) {
    for Case { guard, outputs } in cases {
        let tags = outputs.iter_mut().flat_map(|output| &mut output.tags).map(|tag| &mut tag.1);
        guard.iter_mut().chain(tags).for_each(&mut visit);
    }
}

/// Removes unchecked copies such as `<n = n>`, since flow inheritance has the same effect. A copy
/// stays if another output computes the label, because if-conversion needs a value on both sides.
fn drop_copies(cases: &mut [Case], exprs: &Exprs) {
    let mut needed = LabelSet::new();
    for output in cases.iter().flat_map(|case| &case.outputs) {
        let idle = copies(output, exprs).filter(|read| read.check.is_none());
        needed = &needed | &(&output.sets() - &idle.map(|read| read.label).collect());
    }
    for Output { tags, fields, .. } in cases.iter_mut().flat_map(|case| &mut case.outputs) {
        tags.retain(|&(label, _)| needed.contains(label));
        fields.retain(|&(label, _)| needed.contains(label));
    }
}

/// The values that the cases use, in the order in which they are asked for. Filters that were built
/// in different ways then compare equal.
fn renumber(cases: &mut [Case], old: &Exprs) -> Exprs {
    let (mut exprs, mut moved) = (Exprs::default(), FxHashMap::default());
    for_each_root(cases, |root| {
        let mut pending = vec![*root];
        while let Some(&value) = pending.last() {
            match old[value].operands().find(|operand| !moved.contains_key(operand)) {
                Some(operand) => pending.push(operand),
                None => {
                    let op = old[value].map(|operand| moved[&operand]);
                    moved.entry(value).or_insert_with(|| exprs.push(op));
                    pending.pop();
                }
            }
        }
        *root = moved[root];
    });
    exprs
}
