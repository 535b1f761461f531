//! Takes the outputs of an inlined box from their strip through the station's region.
//!
//! A call emits at most once, so its output takes over what the input inherits without counting.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use snet_abi::strip::VARIANTS;
use snet_flow::{NodeId, Slot};
use snet_net::{BoxDecl, LabelSet};

use super::{STRIP_PARAMETERS, column, each_index, element, strip_arguments};
use crate::Result;
use crate::boxes::{consumed_input, origin, walk_output};
use crate::code::{Code, Truth, Unit};

use crate::program::Program;
use crate::record::{Record, type_of};
use crate::region::{WalkOptions, written_slots};

/// Every slot that a record has on its way through the region. Each becomes a variable.
pub(super) fn slots(program: &Program, station: NodeId, decl: &BoxDecl) -> BTreeSet<Slot> {
    let mut slots = written_slots(program, station);
    slots.extend(program.layout(station).offsets.keys());
    slots.extend(decl.outputs.iter().flatten().map(|&label| Slot::of(label, program.labels)));
    slots.extend(program.flow.marks_origin(station).then_some(Slot::Origin));
    slots
}

pub(super) fn function(unit: &mut Unit, station: NodeId, decl: &BoxDecl) -> Result<u32> {
    unit.function(&format!("exit.{}", decl.name), (&STRIP_PARAMETERS, &[]), |code, args| {
        let (strip, bounds) = strip_arguments(code, args);
        each_index(code, bounds, |code, index| {
            let (at, done) = (element(code, strip, index, 4), code.b.create_block());
            for variant in 0..decl.outputs.len() {
                let otherwise = (variant + 1 < decl.outputs.len()).then(|| {
                    let (given, otherwise) = (code.load(I32, at, VARIANTS), code.b.create_block());
                    let is_it = code.b.ins().icmp_imm_s(IntCC::Equal, given, variant as i64 + 1);
                    code.require(Truth::Dynamic(is_it), otherwise);
                    otherwise
                });
                take(code, (station, decl, variant), (strip, index));
                code.jump(done);
                otherwise.into_iter().for_each(|block| code.enter(block));
            }
            if decl.outputs.is_empty() {
                code.jump(done);
            }
            code.enter(done);
        });
        code.b.ins().return_(&[]);
    })
}

/// Loads one record from the strip, as the box's output with this variant, and takes it through the
/// region.
fn take(
    code: &mut Code,
    (station, decl, variant): (NodeId, &BoxDecl, usize),
    (strip, index): (Value, Value),
) {
    let (program, layout) = (code.program, code.program.layout(station));
    let (consumed, known) = consumed_input(program, station, decl);
    let sets: LabelSet = decl.outputs[variant].iter().copied().collect();
    let outputs = sets.iter().map(|label| Slot::of(label, program.labels));

    // Nothing writes to the strip meanwhile, so each load may move to the path that needs it.
    let flags = MemFlagsData::new().with_notrap().with_readonly().with_can_move();
    let load = |slot: Slot| {
        let at = element(code, strip, index, slot.bytes());
        let mut value = code.b.ins().load(type_of(slot), flags, at, column(program, slot) as i32);
        if let Slot::Mask(word) = slot {
            value = code.b.ins().band_imm_s(value, layout.labels.may.word(word) as i64);
            value = code.b.ins().bor_imm_s(value, layout.labels.must.word(word) as i64);
        }
        (slot, value)
    };
    let values: BTreeMap<_, _> = layout.offsets.keys().copied().chain(outputs).map(load).collect();

    // Every slot of the layout has a value, so the record's address is never used.
    let source = Record::at(strip, layout);
    let record = Record::open_with(code, source, &slots(program, station, decl), &values);
    record.edit(code, &known, &consumed, &sets);
    if program.flow.marks_origin(station) {
        let origin = origin(code, &record, program.flow.graph[station].scope.splits);
        record.set(code, Slot::Origin, origin);
    }
    walk_output(code, (station, decl, variant), &record, WalkOptions::default());
}
