//! The steps that change a record: filters, and hiding and revealing labels.

use cranelift_codegen::ir::Value;
use snet_flow::NodeId;
use snet_net::{Case, Cube, Filter, Label, LabelSet, Output, Shape, Source};

use crate::code::{Code, Truth};
use crate::expr::Evaluator;
use crate::record::{Record, RefChange};
use crate::region::Walk;

impl Walk<'_, '_> {
    pub fn filter(&mut self, code: &mut Code, node: NodeId, filter: &Filter, shape: &Shape) {
        let known = shape.hull();
        let mut guards = Evaluator::new(&filter.exprs, self.record, &known);
        for (value, computed) in std::mem::take(&mut self.given) {
            guards.give(value, computed);
        }
        for case in &filter.cases {
            let otherwise = case.guard.map(|guard| {
                let holds = guards.demand(code, guard, &mut self.fault);
                let otherwise = code.b.create_block();
                code.require(Truth::Dynamic(holds), otherwise);
                otherwise
            });
            self.case(code, node, case, shape, guards.clone());
            if let Some(otherwise) = otherwise {
                code.enter(otherwise);
            }
        }
    }

    fn case(
        &mut self,
        code: &mut Code,
        node: NodeId,
        case: &Case,
        shape: &Shape,
        mut values: Evaluator,
    ) {
        let compute = |output| (output, values.output(code, output, &mut self.fault));
        let computed = Vec::from_iter(case.outputs.iter().map(compute));

        let fields = case.outputs.iter().flat_map(Output::field_reads);
        let shape = shape.having(&fields.map(|read| read.label).collect());
        let (known, record) = (shape.hull(), self.record);
        let after = |output: &Output| {
            let sets = output.sets();
            shape.edit(&output.drop, &sets)
        };
        let Some(((last, last_set), earlier)) = computed.split_last() else {
            record.adjust_all_refs(code, &known, RefChange::Release);
            return code.jump(self.done);
        };
        if shape.is_empty() {
            return code.unreachable();
        }
        if !earlier.is_empty() {
            // Each earlier output takes references of its own through its own copy of what follows.
            let saved = record.save(code);
            for (output, set) in earlier {
                let edited = assign(code, record, &known, output, set);
                record.adjust_all_refs(code, &edited, RefChange::Retain);
                // The retain above is undone for a new string, which came with its reference, and
                // for a parameter, which is not counted.
                for &(label, _) in
                    output.fields.iter().filter(|(_, source)| source.read().is_none())
                {
                    record.adjust_field_ref(code, &edited, label, RefChange::Release);
                }
                self.walk_separately(code, node, after(output));
                record.restore(code, &saved);
            }
        }
        hand_over_fields(code, record, &known, last);
        assign(code, record, &known, last, last_set);
        self.follow(code, node, 0, after(last));
    }
}

/// Applies an output to the record, with the values already computed in `set`. Returns what is then
/// known of its labels.
fn assign(
    code: &mut Code,
    record: &Record,
    known: &Cube,
    output: &Output,
    set: &[(Label, Value)],
) -> Cube {
    for &(label, value) in set {
        record.set_label(code, label, value);
    }
    for &(label, source) in &output.fields {
        if let Source::Text(text) = source {
            let string = code.new_string(text);
            record.set_label(code, label, string);
        }
    }
    record.edit(code, known, &output.drop, &output.sets())
}

/// Adjusts the reference counts of the incoming record's fields to what the output holds, moving
/// references where it can.
fn hand_over_fields(code: &mut Code, record: &Record, known: &Cube, output: &Output) {
    let mut spare = code.program.fields(&(&(&output.drop | &output.sets()) & &known.may));
    for read in output.field_reads() {
        if spare.contains(read.label) {
            spare.remove(read.label);
        } else {
            record.adjust_field_ref(code, known, read.label, RefChange::Retain);
        }
    }
    spare.iter().for_each(|label| record.adjust_field_ref(code, known, label, RefChange::Release));
}

/// Moves each first label, if present, to the second, unless the record has that already.
pub(crate) fn move_labels(
    code: &mut Code,
    record: &Record,
    known: &Cube,
    pairs: impl Iterator<Item = (Label, Label)>,
) {
    let (unknown_labels, nothing) = (record.unknown_labels(), LabelSet::new());
    for (from, to) in pairs {
        let present = record.has(code, known, from);
        code.when(present, |code| {
            let [clash, vacant, next] = code.blocks();
            let taken = record.has(code, known, to);
            code.branch(taken, clash, vacant);

            code.enter(clash);
            if code.program.is_field(from) {
                record.adjust_field_ref(code, known, from, RefChange::Release);
            }
            code.jump(next);

            code.enter(vacant);
            let value = record.label(code, from);
            record.set_label(code, to, value);
            record.edit(code, &unknown_labels, &nothing, &LabelSet::from_iter([to]));
            code.jump(next);

            code.enter(next);
            record.edit(code, &unknown_labels, &LabelSet::from_iter([from]), &nothing);
        });
    }
}
