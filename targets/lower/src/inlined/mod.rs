//! Stations whose box has been compiled into loops over [strips](snet_abi::strip).
//!
//! The C compiler generates those loops. This module generates the code that runs on a strip
//! between and after them.

mod exit;
mod link;

use std::collections::BTreeMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use snet_abi::strip::{ColumnKind, ColumnPlan, InlinedPlan, column_of};
use snet_flow::{Layout, NodeId, Slot};
use snet_net::{BoxDecl, Call, Id};

use crate::Result;
use crate::boxes::consumed_input;
use crate::code::{Code, Unit};
use crate::program::Program;
use crate::record::MAX_VARIABLES;

/// The symbols of a box's [`LoopFn`](snet_abi::strip::LoopFn)s.
#[derive(Clone, Debug)]
pub struct BoxLoops {
    pub usual: String,
    /// The tight loop, or the reason why the box has none.
    pub tight: std::result::Result<String, String>,
}

/// By the name of a box: its loops, or the reason why it has none. `--profile` prints each reason
/// after "because".
pub type Loops = BTreeMap<String, std::result::Result<BoxLoops, String>>;

/// The largest common layout for which there are strips. It gives each worker a strip of 2 MB.
const MAX_COMMON_BYTES: u32 = 8192;

/// The parameters of a function on a strip, after the frame.
const STRIP_PARAMETERS: [Type; 3] = [I64, I32, I32];

/// Whether a network with this common layout can have inlined boxes.
pub fn fits_a_strip(common: &Layout) -> bool {
    common.stride <= MAX_COMMON_BYTES
}

/// The loops that a station can use, or the reason why it must call its box.
fn loops<'p>(
    program: &Program<'p>,
    station: NodeId,
    call: Call,
) -> std::result::Result<&'p BoxLoops, String> {
    let decl = &program.flow.module.boxes[call.callee];
    let loops = program.loops.get(&decl.name).ok_or("snetc did not compile its source")?;
    let loops = loops.as_ref().map_err(Clone::clone)?;
    if program.flow.graph[station].scope.fold.is_some() {
        return Err("a fold takes one record at a time through it".to_owned());
    }
    if program.is_common(program.layout(station))
        || exit::slots(program, station, decl).len() > MAX_VARIABLES
    {
        return Err("its records have too many labels".to_owned());
    }
    let (consumed, known) = consumed_input(program, station, decl);
    let outputs = decl.output_labels();
    if !program.fields(&(&known.may - &consumed)).is_disjoint(&outputs) {
        return Err("an output may replace a field that it inherits".to_owned());
    }
    if program.shapes[station].matching(&consumed, program.labels).is_empty() {
        return Err("it accepts no record that reaches it".to_owned());
    }
    Ok(loops)
}

pub(crate) fn plan(
    unit: &mut Unit,
    station: NodeId,
    call: Call,
) -> Result<std::result::Result<InlinedPlan, String>> {
    let (program, decl) = (unit.program, &unit.program.flow.module.boxes[call.callee]);
    let loops = match loops(program, station, call) {
        Ok(loops) => loops,
        Err(reason) => return Ok(Err(reason)),
    };
    let tight = match &loops.tight {
        Ok(symbol) => Ok(forward_to(unit, symbol, &format!("tight.{}", decl.name))?),
        Err(reason) => Err(reason.clone()),
    };
    Ok(Ok(InlinedPlan {
        columns: columns(program, station, decl),
        new_columns: new_columns(program, station, decl),
        usual: forward_to(unit, &loops.usual, &format!("loop.{}", decl.name))?,
        tight,
        exit: exit::function(unit, station, decl)?,
        link: link::plan(unit, station, decl)?,
    }))
}

/// A function of the network that calls a loop, so that the loop has an index.
fn forward_to(unit: &mut Unit, symbol: &str, name: &str) -> Result<u32> {
    let callee = unit.import_returning(symbol, (&[I64, I64, I32, I32], &[I32]))?;
    unit.function(name, (&STRIP_PARAMETERS, &[I32]), |code, args| {
        let call = code.call(callee, &[&[code.frame], args].concat());
        let results = code.b.inst_results(call).to_vec();
        code.b.ins().return_(&results);
    })
}

fn column(program: &Program, slot: Slot) -> u32 {
    column_of(program.common().offsets[&slot])
}

fn columns(program: &Program, station: NodeId, decl: &BoxDecl) -> Vec<ColumnPlan> {
    let (layout, (consumed, _)) = (program.layout(station), consumed_input(program, station, decl));
    let tested = &consumed | program.labels.binding();
    let plan = |(&slot, &offset): (&Slot, &u32)| {
        let kind = match slot {
            Slot::Mask(word) => ColumnKind::Mask {
                may: layout.labels.may.word(word),
                must: layout.labels.must.word(word),
                tested: tested.word(word),
                wanted: consumed.word(word),
            },
            Slot::Field(label) if !consumed.contains(label) => {
                let is_optional = !layout.labels.must.contains(label);
                let mask = is_optional.then(|| column(program, Slot::Mask(label.index() / 64)));
                ColumnKind::InheritedField { mask, bit: 1 << (label.index() % 64) }
            }
            _ if slot.bytes() == 8 => ColumnKind::Bits64,
            _ => ColumnKind::Bits32,
        };
        ColumnPlan { offset, column: column(program, slot), kind }
    };
    layout.offsets.iter().map(plan).collect()
}

fn new_columns(program: &Program, station: NodeId, decl: &BoxDecl) -> Vec<ColumnPlan> {
    let outputs = decl.output_labels();
    let plan = |label| {
        let slot = Slot::of(label, program.labels);
        let kind = if slot.bytes() == 8 { ColumnKind::Bits64 } else { ColumnKind::Bits32 };
        ColumnPlan { offset: 0, column: column(program, slot), kind }
    };
    (&outputs - &program.layout(station).labels.may).iter().map(plan).collect()
}

/// Runs `body` for each record index in `from..to`, as a 64-bit value.
fn each_index<'a, 'f>(
    code: &mut Code<'a, 'f>,
    (from, to): (Value, Value),
    body: impl FnOnce(&mut Code<'a, 'f>, Value),
) {
    let [head, exit] = code.blocks();
    let index = code.b.append_block_param(head, I64);
    let go_on = |code: &mut Code, index: Value| {
        let more = code.b.ins().icmp(IntCC::UnsignedLessThan, index, to);
        code.b.ins().brif(more, head, &[index.into()], exit, &[]);
    };
    go_on(code, from);
    code.b.switch_to_block(head);
    body(code, index);
    let next = code.b.ins().iadd_imm_u(index, 1);
    go_on(code, next);
    code.enter(exit);
}

/// The arguments of a function on a strip: its address, and the bounds of the records, widened to
/// 64 bits.
fn strip_arguments(code: &mut Code, args: &[Value]) -> (Value, (Value, Value)) {
    let [from, to] = [args[1], args[2]].map(|bound| code.b.ins().uextend(I64, bound));
    (args[0], (from, to))
}

/// The address to which a column's offset is added to reach one record's element of this size.
fn element(code: &mut Code, strip: Value, index: Value, bytes: u32) -> Value {
    let scaled = code.b.ins().ishl_imm_u(index, i64::from(bytes.ilog2()));
    code.b.ins().iadd(strip, scaled)
}
