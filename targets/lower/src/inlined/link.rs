//! Links between inlined boxes, over which records stay in their strip.

use cranelift_codegen::ir::{InstBuilder, Value};
use snet_abi::strip::LinkPlan;
use snet_flow::{NodeId, Op, Slot, Way};
use snet_net::{BoxDecl, Case, Cube, Filter, LabelSet, Output};

use super::{STRIP_PARAMETERS, column, each_index, element, loops, strip_arguments};
use crate::Result;
use crate::boxes::consumed_input;
use crate::code::{Code, Truth, Unit};
use crate::expr::{Evaluator, FaultExit};
use crate::fields::emitted;
use crate::operations::register_type;
use crate::program::Program;
use crate::record::Record;
use crate::vector::{Routine, Selector, VECTOR_BYTES, fill_column, scalar_values};

/// The longest filter on a link. A longer one runs faster in a region, whose tiles cut it into
/// pieces that fit the registers.
const MAX_OPERATIONS: usize = 200;

pub(super) fn plan(unit: &mut Unit, station: NodeId, decl: &BoxDecl) -> Result<Option<LinkPlan>> {
    let Some((next, filter)) = find(unit.program, station, decl) else { return Ok(None) };
    let filter = filter.filter(|(_, output)| !output.tags.is_empty());
    let filter = filter.map(|filter| functions(unit, station, filter)).transpose()?;
    Ok(Some(LinkPlan { next: unit.program.number(next), filter }))
}

/// The station to which `station` can be linked, and the filter between them, if there is one.
fn find<'p>(
    program: &Program<'p>,
    station: NodeId,
    decl: &BoxDecl,
) -> Option<(NodeId, Option<(&'p Filter, &'p Output)>)> {
    let flow = program.flow;
    let [outputs] = &decl.outputs[..] else { return None };
    // The types of declared fields are checked on the way out of the strip.
    if !emitted(program, station, 0).is_empty() {
        return None;
    }
    let (consumed, known) = consumed_input(program, station, decl);
    let mut touched = &consumed | &outputs.iter().copied().collect();
    let mut next = only_successor(program, station)?;
    let mut between = None;
    if let Op::Filter(filter) = &flow.graph[next].op {
        let output = tags_only(program, filter, &program.shapes[next].hull())?;
        touched = &(&touched | &output.drop) | &output.sets();
        (between, next) = (Some((filter, output)), only_successor(program, next)?);
    }
    let Op::Call(call) = flow.graph[next].op else { return None };
    loops(program, next, call).ok()?;

    let (wanted, _) = consumed_input(program, next, &flow.module.boxes[call.callee]);
    let accepts_all = program.shapes[next].not_matching(&wanted, program.labels).is_empty();
    // A strip keeps the masks that its records were loaded with.
    let optional = |cube: &Cube| &cube.may - &cube.must;
    let unchanged: LabelSet = &optional(&known) - &touched;
    let keeps_masks = optional(&program.layout(next).labels).is_subset(&unchanged);
    (accepts_all && keeps_masks).then_some((next, between))
}

/// The node to which this one leads, if nothing else does and the same constructs enclose both.
fn only_successor(program: &Program, node: NodeId) -> Option<NodeId> {
    let graph = &program.flow.graph;
    let (Way::Forward, next) = program.flow.edge(node, 0)? else { return None };
    let is_only = program.flow.sources(next).count() == 1;
    let scope = |node: NodeId| snet_flow::Scope { group: None, ..graph[node].scope.clone() };
    (is_only && scope(node) == scope(next)).then_some(next)
}

/// The output of a filter that makes one record of each, cannot fault, and leaves fields alone.
fn tags_only<'f>(program: &Program, filter: &'f Filter, known: &Cube) -> Option<&'f Output> {
    let [Case { outputs, .. }] = &filter.cases[..] else { return None };
    let [output] = &outputs[..] else { return None };
    let is_unfit = |op: &snet_net::Op| match op {
        snet_net::Op::Tag(read, _) => !known.must.contains(read.label),
        snet_net::Op::IsText(..) => true,
        op => op.faults_itself(&filter.exprs),
    };
    let keeps_fields =
        output.fields.is_empty() && program.fields(&output.drop).is_disjoint(&known.may);
    let is_short = filter.exprs.len() <= MAX_OPERATIONS;
    (keeps_fields && is_short && !filter.exprs.values().any(is_unfit)).then_some(output)
}

/// The filter as a function for any processor, and as one that uses AVX2.
fn functions(
    unit: &mut Unit,
    station: NodeId,
    (filter, output): (&Filter, &Output),
) -> Result<[u32; 2]> {
    let (program, site) = (unit.program, filter.sites.first().copied());
    let slot = |label| Slot::of(label, program.labels);
    let column = |label| column(program, slot(label));
    let tags = filter.exprs.iter().filter_map(|(value, op)| Some((value, op.read()?.label)));
    let tags = Vec::from_iter(tags);
    let one_by_one = |code: &mut Code, strip: Value, bounds: (Value, Value)| {
        each_index(code, bounds, |code, index| {
            // Every tag is loaded from its column below, so the evaluator never reads this record.
            let record = Record::at(strip, program.layout(station));
            let known = record.unknown_labels();
            let mut values = Evaluator::new(&filter.exprs, &record, &known);
            for &(value, label) in &tags {
                let (at, ty) = (
                    element(code, strip, index, slot(label).bytes()),
                    program.labels.tag_type(label),
                );
                values.give(value, code.load(register_type(ty), at, column(label) as usize));
            }
            for &(label, value) in &output.tags {
                let value = values.demand(code, value, &mut FaultExit::default());
                let at = element(code, strip, index, slot(label).bytes());
                code.store(value, at, column(label) as usize);
            }
        });
        code.b.ins().return_(&[]);
    };
    let scalar =
        unit.function(&unit.name_at("link", site), (&STRIP_PARAMETERS, &[]), |code, args| {
            let (strip, bounds) = strip_arguments(code, args);
            one_by_one(code, strip, bounds);
        })?;

    if scalar_values(&filter.exprs).values().any(|&is_scalar| is_scalar) {
        return Ok([scalar; 2]);
    }
    // A parameter has a slot in the common layout like any label, and so a column that no record
    // uses.
    let parameters = Vec::from_iter(filter.exprs.iter().filter_map(|(value, &op)| match op {
        snet_net::Op::Parameter(label, _) => Some((value, label)),
        _ => None,
    }));
    let columns = tags.iter().chain(&parameters).map(|&(value, label)| (value, column(label)));
    let mut selector = Selector::new(&filter.exprs, columns);
    output.tags.iter().for_each(|&(label, value)| selector.store(column(label), value));
    let routine = Routine::define(unit, &unit.name_at("kernel", site), &[selector.body], None)?;
    let wide =
        unit.function(&unit.name_at("link", site), (&STRIP_PARAMETERS, &[]), |code, args| {
            let (strip, (from, to)) = strip_arguments(code, args);
            let count = code.b.ins().isub(to, from);
            let whole = code.b.ins().band_imm_s(count, -(VECTOR_BYTES as i64 / 4));
            let rest = code.b.ins().iadd(from, whole);
            code.when(Truth::Dynamic(whole), |code| {
                let [start, end] = [from, rest].map(|index| element(code, strip, index, 4));
                for &(_, label) in &parameters {
                    fill_column(code, (start, end), column(label), label);
                }
                routine.call(code, start, end);
            });
            one_by_one(code, strip, (rest, to));
        })?;
    Ok([scalar, wide])
}
