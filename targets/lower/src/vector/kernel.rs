//! Finds the arithmetic of a region that is worth doing on vectors.

use std::collections::{BTreeMap, BTreeSet};

use snet_flow::{MISS, NodeId, Way};
use snet_net::{
    BinaryOp, Case, Cube, Exprs, Filter, Label, LabelSet, Op, Output, Read, Table, TagType, Value,
};

use crate::expr::divisibility_test;
use crate::program::Program;

/// A kernel is worthwhile if it saves more scalar instructions than `RECORD_COST`, plus `MOVE_COST`
/// for each tag that it moves to or from a column.
const RECORD_COST: usize = 32;
const MOVE_COST: usize = 4;
/// This bounds the columns on the stack, and the time to compile.
const MAX_OPERATIONS: usize = 1000;

pub(crate) struct Kernel {
    pub(super) exprs: Exprs,
    /// The values that the results depend on, operands first. None can fault.
    pub(super) needed: Vec<Value>,
    pub(super) purpose: Purpose,
    /// The tags that it reads although a record may lack them. The results for such a record are
    /// ignored.
    pub(super) assumed: LabelSet,
}

pub(super) enum Purpose {
    /// These values of the region's first filter, which every record needs.
    Values(Vec<Value>),
    /// One stage of a star. A record for which `goes_on` holds would come back with these tags and
    /// no other change. For any other record they are the tags that it has.
    Stage { goes_on: Value, tags: Vec<(Label, Value)> },
}

impl Kernel {
    pub fn of(program: &Program, station: NodeId) -> Option<Kernel> {
        let (_, first) = program.flow.edge(station, 0)?;
        let snet_flow::Op::Filter(filter) = &program.flow.graph[first].op else { return None };
        let kernel = match program.spins(station) {
            true => stage(program, station, first, filter),
            false => values(filter, &program.shapes[station].hull().may),
        };
        kernel.filter(|kernel| kernel.needed.len() <= MAX_OPERATIONS)
    }
}

/// The operands that a value's code reads.
pub(super) fn inputs(exprs: &Exprs, value: Value) -> Vec<Value> {
    match divisibility_test(exprs, exprs[value]) {
        Some((dividend, _)) => vec![dividend],
        None => exprs[value].operands().collect(),
    }
}

fn needed_for(exprs: &Exprs, roots: impl IntoIterator<Item = Value>) -> BTreeSet<Value> {
    let mut needed = BTreeSet::from_iter(roots);
    for (value, _) in exprs.iter().rev() {
        if needed.contains(&value) {
            needed.extend(inputs(exprs, value));
        }
    }
    needed
}

/// About how many scalar instructions an operation takes.
pub(super) fn weight(op: Op) -> usize {
    match op {
        Op::Const(_) | Op::Tag(..) | Op::Parameter(..) => 0,
        Op::Binary(BinaryOp::Div(_), ..) => 5,
        Op::Binary(BinaryOp::Rem(_), ..) => 7,
        _ => 1,
    }
}

/// For each value, whether it must be computed one record at a time. Only values that are computed
/// from `int`s alone can use vectors.
pub(crate) fn scalar_values(exprs: &Exprs) -> Table<Value, bool> {
    let (types, mut scalar) = (exprs.types(), Table::default());
    for (value, op) in exprs.iter() {
        let is_own =
            types[value] != TagType::Int || matches!(op, Op::IsText(..) | Op::ParameterIs(..));
        scalar.push(is_own || op.operands().any(|operand| scalar[operand]));
    }
    scalar
}

/// For each value, whether a kernel can compute it.
fn fits_a_kernel(exprs: &Exprs) -> impl Fn(Value) -> bool + use<> {
    let (can_fault, is_scalar) = (exprs.can_fault(), scalar_values(exprs));
    move |value| !can_fault[value] && !is_scalar[value]
}

/// The kernel that precomputes values of a region's first filter, if that is worthwhile. `possible`
/// has the labels that the station's records have a slot for.
fn values(filter: &Filter, possible: &LabelSet) -> Option<Kernel> {
    let mut exprs = filter.exprs.clone();
    for (value, &op) in filter.exprs.iter() {
        if let Op::Tag(Read { label, .. }, ty) = op
            && possible.contains(label)
        {
            exprs[value] = Op::Tag(Read { label, check: None }, ty);
        }
    }
    let (exprs, fits) = (&exprs, fits_a_kernel(&exprs));
    let all = needed_for(exprs, filter.roots());
    let mut needed = match filter.cases[0].guard {
        Some(guard) => needed_for(exprs, [guard]),
        None => all.clone(),
    };
    needed.retain(|&value| fits(value));

    let others = all.difference(&needed).copied();
    let asked_for = filter.roots().chain(others.flat_map(|value| inputs(exprs, value)));
    let results = BTreeSet::from_iter(asked_for.filter(|it| needed.contains(it)));
    let results = Vec::from_iter(results.into_iter().filter(|&value| weight(exprs[value]) > 0));

    let tags = needed.iter().filter(|&&value| matches!(exprs[value], Op::Tag(..))).count();
    let saved: usize = needed.iter().map(|&value| weight(exprs[value])).sum();
    (saved > RECORD_COST + MOVE_COST * (tags + results.len())).then(|| Kernel {
        exprs: exprs.clone(),
        assumed: LabelSet::from_iter(
            needed
                .iter()
                .filter_map(|&it| filter.exprs[it].read())
                .filter(|it| it.check.is_some())
                .map(|it| it.label),
        ),
        needed: Vec::from_iter(needed),
        purpose: Purpose::Values(results),
    })
}

/// The one output of a case that changes only the values of tags.
fn in_place<'c>(case: &'c Case, known: &Cube) -> Option<&'c Output> {
    let [output] = &case.outputs[..] else { return None };
    let sets = output.sets();
    (output.fields.is_empty() && output.drop.is_subset(&sets) && sets.is_subset(&known.must))
        .then_some(output)
}

fn read(program: &Program, exprs: &mut Exprs, label: Label) -> Value {
    exprs.push(Op::Tag(Read { label, check: None }, program.labels.tag_type(label)))
}

/// The kernel for a star around one filter. The walk finishes a record that the kernel stops too
/// early, so `goes_on` may be false whenever the kernel cannot tell.
fn stage(program: &Program, station: NodeId, first: NodeId, filter: &Filter) -> Option<Kernel> {
    let (flow, shape) = (program.flow, &program.shapes[station]);
    let (_, tail) = flow.edge(first, 0)?;
    let snet_flow::Op::Test(exits) = &flow.graph[tail].op else { return None };
    let known = shape.hull();
    let mut cases = Vec::from_iter(filter.cases.iter().map(|it| (it.guard, in_place(it, &known))));
    cases.truncate(1 + cases.iter().rposition(|(_, output)| output.is_some())?);
    if flow.edge(tail, MISS) != Some((Way::Spin, station)) {
        return None;
    }

    let mut exprs = filter.exprs.clone();
    let [no, yes] = [0, 1].map(|truth| exprs.push(Op::int(truth)));
    let labels = cases.iter().flat_map(|(_, output)| *output).flat_map(|output| &output.tags);
    let old =
        BTreeMap::from_iter(labels.map(|&(label, _)| (label, read(program, &mut exprs, label))));
    let (mut goes_on, mut new) = (no, BTreeMap::new());
    for &(guard, output) in cases.iter().rev() {
        let mut choose = |here: Value, later: Option<Value>| match guard.zip(later) {
            Some((guard, later)) => exprs.push(Op::Select(guard, here, later)),
            None => here,
        };
        goes_on = choose(if output.is_some() { yes } else { no }, Some(goes_on));
        let Some(output) = output else { continue };
        for (&label, &old) in &old {
            let here = output.tags.iter().find(|tag| tag.0 == label).map_or(old, |tag| tag.1);
            new.insert(label, choose(here, new.get(&label).copied()));
        }
    }

    for exit in exits.iter().filter(|it| !shape.matching(&it.labels, program.labels).is_empty()) {
        let guard = exit.guard.as_ref().filter(|_| !exit.can_fault())?;
        let mut copies = Table::<Value, Value>::default();
        for &op in guard.exprs.values() {
            copies.push(match op {
                Op::Tag(read, _) if let Some(&value) = new.get(&read.label) => value,
                _ => exprs.push(op.map(|operand| copies[operand])),
            });
        }
        goes_on = exprs.push(Op::Select(copies[guard.holds], no, goes_on));
    }

    let tags = Vec::from_iter(
        old.iter().map(|(&label, &old)| (label, exprs.push(Op::Select(goes_on, new[&label], old)))),
    );
    let needed = needed_for(&exprs, tags.iter().map(|tag| tag.1).chain([goes_on]));
    let fits = fits_a_kernel(&exprs);
    needed.iter().all(|&value| fits(value)).then(|| Kernel {
        exprs,
        needed: Vec::from_iter(needed),
        purpose: Purpose::Stage { goes_on, tags },
        assumed: LabelSet::new(),
    })
}
