//! The steps of a region that read or update the state of the fold around them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use snet_abi::fold::{HELD, OPEN, VACANT};
use snet_abi::{Fault, Service};
use snet_flow::{Key, NodeId, Seed, exits};
use snet_net::{Cube, Label, LabelSet, Shape};

use super::{CELLS, Cell, Station, key_value};
use crate::code::{Code, Truth};
use crate::record::RefChange;
use crate::region::Walk;

impl Walk<'_, '_> {
    fn cell<'a>(&self, code: &mut Code<'a, '_>, step: NodeId) -> Cell<'a> {
        let (node, fold) = code.program.flow.fold_around(step).expect("the verifier requires it");
        let address = self.given_cell().unwrap_or_else(|| {
            let cells = code.load(I64, code.frame, CELLS);
            code.load(I64, cells, 0)
        });
        Cell { station: Station::of(code.program, node, fold), address }
    }

    pub fn copy_keys(&self, code: &mut Code, keys: &[(Label, Key)], known: &Cube) {
        for &(label, key) in keys {
            let value = key_value(code, self.record, label, key);
            if code.program.is_field(label) {
                self.record.adjust_field_ref(code, known, label, RefChange::Release);
            }
            self.record.set_label(code, label, value);
        }
        self.record.edit(code, known, &LabelSet::new(), &keys.iter().map(|it| it.0).collect());
    }

    pub fn mark_written(&self, code: &mut Code, pairs: &[(Label, Label)], known: &Cube) {
        let (record, unknown_labels, nothing) =
            (self.record, self.record.unknown_labels(), LabelSet::new());
        record.edit(code, &unknown_labels, &pairs.iter().map(|it| it.1).collect(), &nothing);
        for &(label, marker) in pairs {
            let is_present = record.has(code, known, label);
            code.when(is_present, |code| {
                _ = record.edit(code, &unknown_labels, &nothing, &LabelSet::from_iter([marker]))
            });
        }
    }

    pub fn add_state(&mut self, code: &mut Code, step: NodeId, known: &Cube) {
        let cell = self.cell(code, step);
        let (fold, lent) = (cell.station.fold, cell.station.lent(code.program));
        if let Seed::Trigger(_) = fold.seed {
            let holds_state = cell.has_status(code, IntCC::Equal, HELD);
            self.fault.unless(
                code,
                Truth::Dynamic(holds_state),
                Fault::NoState.encode(fold.site.0),
            );
        }
        for label in fold.labels().iter() {
            let mut value = cell.record().label(code, label);
            if lent.contains(label) {
                value = code.service_value(Service::LendField, &[value]);
                cell.record().set_label(code, label, value);
            } else if code.program.is_field(label) {
                code.service(Service::RetainField, &[value]);
            }
            self.record.set_label(code, label, value);
        }
        self.record.edit(code, known, &LabelSet::new(), &fold.labels());
        if cell.station.has_several_outputs() {
            cell.set_status(code, OPEN);
        }
    }

    /// Consumes an output of the box that makes the state.
    pub fn begin_state(&mut self, code: &mut Code, step: NodeId) {
        let cell = self.cell(code, step);
        let is_vacant = cell.has_status(code, IntCC::Equal, VACANT);
        self.fault.unless(
            code,
            Truth::Dynamic(is_vacant),
            Fault::SecondState.encode(cell.station.fold.site.0),
        );
        for label in cell.station.fold.stored().must.iter() {
            let value = self.record.label(code, label);
            cell.record().set_label(code, label, value);
        }
        cell.hold(code);
        code.jump(self.done);
    }

    pub fn commit(&mut self, code: &mut Code, step: NodeId, shape: &Shape) {
        let (cell, record, known, nothing) =
            (self.cell(code, step), self.record, shape.hull(), LabelSet::new());
        let (fold, leave) = (cell.station.fold, code.b.create_block());
        if !shape.cubes().iter().all(|cube| !cube.must.is_disjoint(&fold.markers())) {
            let (is_unwritten, update) =
                (record.test(code, &known, &nothing, &fold.markers()), code.b.create_block());
            code.branch(is_unwritten, leave, update);
            code.enter(update);
        }
        if cell.station.has_several_outputs() {
            let is_open = cell.has_status(code, IntCC::Equal, OPEN);
            code.require(Truth::Dynamic(is_open), leave);
            cell.close(code);
        }
        for &(label, marker) in &fold.state {
            let is_written = record.has(code, &known, marker);
            code.when(is_written, |code| {
                let (old, new) = (cell.record().label(code, label), record.label(code, label));
                cell.record().set_label(code, label, new);
                if code.program.is_field(label) {
                    code.service(Service::ReleaseField, &[old]);
                    record.edit(
                        code,
                        &record.unknown_labels(),
                        &LabelSet::from_iter([label]),
                        &nothing,
                    );
                }
            });
        }
        record.adjust_all_refs(
            code,
            &Cube { must: &known.must - &fold.labels(), may: known.may.clone() },
            RefChange::Release,
        );
        code.jump(self.done);

        code.enter(leave);
        let leaving = exits(code.program.flow, step, shape).swap_remove(0);
        for &(label, marker) in fold.state.iter().filter(|_| !leaving.is_empty()) {
            let is_inherited = record.test(code, &known, &nothing, &LabelSet::from_iter([marker]));
            code.when(is_inherited, |code| {
                if code.program.is_field(label) {
                    record.adjust_field_ref(code, &known, label, RefChange::Release);
                }
                record.edit(
                    code,
                    &record.unknown_labels(),
                    &LabelSet::from_iter([label]),
                    &nothing,
                );
            });
        }
        record.edit(code, &record.unknown_labels(), &fold.markers(), &nothing);
        self.follow(code, step, 0, leaving);
    }

    /// Empties the cell, so that the record, which is a copy of the state, takes its place. If a
    /// fault has made the state incomplete, the copy is dropped instead.
    pub fn vacate(&self, code: &mut Code, step: NodeId, known: &Cube) {
        let (cell, kept, released) =
            (self.cell(code, step), code.cold_block(), code.b.create_block());
        let may_release = code.service_value(Service::MayRelease, &[code.frame]);
        code.branch(Truth::Dynamic(may_release), released, kept);
        code.enter(kept);
        self.record.adjust_all_refs(code, known, RefChange::Release);
        code.jump(self.done);
        code.enter(released);
        let stored = cell.station.fold.stored();
        for label in code.program.fields(&stored.must).iter() {
            cell.record().adjust_field_ref(code, &stored, label, RefChange::Release);
        }
        cell.set_status(code, VACANT);
    }
}
