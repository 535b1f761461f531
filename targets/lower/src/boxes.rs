//! Calling a box, and taking what it emits.
//!
//! The box owns the fields that it names. What it inherits stays in the input record for the length
//! of the call, and each output takes references of its own to that.

use std::collections::BTreeSet;
use std::mem::offset_of;

use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use cranelift_module::FuncId;
use snet_abi::{Fault, Frame, ORIGIN_MULTIPLIER, Service};
use snet_flow::{NodeId, Op, Slot};
use snet_net::{BoxDecl, Call, Cube, Label, LabelSet, TagType};

use crate::code::{Code, Unit};
use crate::expr::FaultExit;
use crate::fields::emitted;
use crate::program::Program;
use crate::record::{Record, RefChange, type_of};
use crate::region::{WalkOptions, each_record, walk, written_slots};
use crate::{Result, dynamic};

/// How many `double` arguments both targets pass in floating-point registers.
const DOUBLE_REGISTERS: usize = 8;

/// The types in which a box takes these labels. On the MicroGrid an `int` is a sign-extended word.
pub(crate) fn argument_types(program: &Program, labels: &[Label]) -> Vec<Type> {
    let mut doubles = 0;
    let of = |&label: &Label| match program.labels.type_of(label).tag() {
        Some(TagType::Int) if program.is_threaded() => I32,
        Some(TagType::Double) => {
            doubles += 1;
            // RISC-V passes further ones as integers, where Cranelift would put them on the stack.
            if program.is_threaded() || doubles <= DOUBLE_REGISTERS { F64 } else { I64 }
        }
        _ => I64,
    };
    labels.iter().map(of).collect()
}

/// The parameter types of a function that takes `first` and then these labels, each in the type
/// that a record stores.
fn parameters(program: &Program, first: Type, labels: &[Label]) -> Vec<Type> {
    let types = labels.iter().map(|&label| type_of(Slot::of(label, program.labels)));
    [first].into_iter().chain(types).collect()
}

/// The labels that a call consumes, and a cube around the records that the box accepts. An
/// initialiser consumes its trigger.
pub(crate) fn consumed_input(
    program: &Program,
    station: NodeId,
    decl: &BoxDecl,
) -> (LabelSet, Cube) {
    let shape = &program.shapes[station];
    let Some(input) = &decl.input else {
        let known = shape.hull();
        return (&known.may - &program.labels.carriers(&known.may), known);
    };
    let input = input.iter().copied().collect();
    let known = shape.matching(&input, program.labels).hull();
    (input, known)
}

/// The labels that a station's box emits.
pub(crate) fn outputs(program: &Program, station: NodeId) -> LabelSet {
    let Op::Call(call) = program.flow.graph[station].op else { return LabelSet::new() };
    program.flow.module.boxes[call.callee].output_labels()
}

/// Takes or releases the worker's side of the preemption lock. Clearing `busy` also publishes what
/// was written to the ports, since every store on x86-64 is a release.
fn set_busy(code: &mut Code, busy: bool) {
    let value = code.int(busy.into());
    code.store(value, code.frame, offset_of!(Frame, busy));
}

pub(crate) fn import(unit: &mut Unit, decl: &BoxDecl) -> Result<FuncId> {
    unit.import(
        &decl.entry(),
        &[vec![I64], argument_types(unit.program, &decl.arguments())].concat(),
    )
}

/// The box of one station.
#[derive(Clone, Copy)]
pub(crate) struct Callee {
    pub station: NodeId,
    call: Call,
    function: FuncId,
}

impl Callee {
    pub fn import(unit: &mut Unit, station: NodeId, call: Call) -> Result<Callee> {
        let function = import(unit, &unit.program.flow.module.boxes[call.callee])?;
        Ok(Callee { station, call, function })
    }

    /// Calls the box for the record at `current`, which is consumed and which the frame must point
    /// at. `record` is that record, or one with the same values in registers.
    pub fn call(self, code: &mut Code, record: &Record, current: Value) {
        let (Callee { station, call, function }, program) = (self, code.program);
        let decl = &program.flow.module.boxes[call.callee];
        let (consumed, known) = consumed_input(program, station, decl);
        let (mut fault, done) = (FaultExit::default(), code.b.create_block());
        if decl.input.is_some() {
            let accepted = record.matches(code, &program.shapes[station].hull(), &consumed);
            fault.unless(code, accepted, Fault::BoxRefuses.encode(call.site.0));
        }
        if program.flow.marks_origin(station) {
            let origin = origin(code, record, program.flow.graph[station].scope.splits);
            code.store(origin, code.frame, offset_of!(Frame, origin));
        }
        let mut args = vec![code.frame];
        let inputs = &decl.arguments();
        for (&label, ty) in inputs.iter().zip(argument_types(program, inputs)) {
            let stored = code.try_parameter(label, ty).unwrap_or_else(|| record.label(code, label));
            args.push(code.reinterpret(stored, ty));
        }
        set_busy(code, false);
        match dynamic::index(program, call.callee) {
            None => _ = code.call(function, &args),
            Some(index) => dynamic::call(code, index, function, &args),
        }
        set_busy(code, true);
        let request = code.load(I32, code.frame, offset_of!(Frame, request));
        code.rarely(request, |code| code.service(Service::Attend, &[code.frame]));
        let stored = || Record::at(current, program.layout(station));
        let inherited = Record::open(code, stored(), &BTreeSet::new());
        let left = inherited.edit(code, &known, &consumed, &LabelSet::new());
        inherited.adjust_all_refs(code, &left, RefChange::Release);
        code.jump(done);
        fault.close(code, &stored(), |code| code.jump(done));
        code.enter(done);
    }
}

/// The function that calls the box for each of a run of records.
pub(crate) fn driver(unit: &mut Unit, station: NodeId, call: Call) -> Result<u32> {
    let (program, callee) = (unit.program, Callee::import(unit, station, call)?);
    let (name, layout) = (&program.flow.module.boxes[call.callee].name, program.layout(station));
    unit.function(&format!("call.{name}"), (&[], &[]), |code, _| {
        let end = |code: &mut Code| code.load(I64, code.frame, offset_of!(Frame, end));
        each_record(code, layout.stride, end, |code, current, _| {
            code.store(current, code.frame, offset_of!(Frame, current));
            callee.call(code, &Record::at(current, layout), current);
        });
        code.b.ins().return_(&[]);
    })
}

/// Hashes the first `splits` key words of a record, for [`Slot::Origin`].
pub(crate) fn origin(code: &mut Code, record: &Record, splits: u32) -> Value {
    let outermost = record.get(code, Slot::Key(0));
    (1..splits).fold(outermost, |hash, depth| {
        let (key, multiplier) =
            (record.get(code, Slot::Key(depth)), code.int(ORIGIN_MULTIPLIER as i32));
        let spread = code.b.ins().imul(hash, multiplier);
        code.b.ins().iadd(spread, key)
    })
}

/// The function in which `C4SNetOut` continues for one variant. It takes a double as its bits.
pub(crate) fn emitter(unit: &mut Unit, station: NodeId, call: Call, variant: usize) -> Result<u32> {
    let program = unit.program;
    let decl = &program.flow.module.boxes[call.callee];
    let outputs = &decl.outputs[variant];
    let (consumed, known) = consumed_input(program, station, decl);
    let (sets, nothing) = (outputs.iter().copied().collect(), LabelSet::new());
    let marks_origin = program.flow.marks_origin(station);
    let mut written = written_slots(program, station);
    written.extend(outputs.iter().map(|&label| Slot::of(label, program.labels)));
    written.extend(marks_origin.then_some(Slot::Origin));

    let params = parameters(program, I32, outputs);
    unit.function(&format!("emit.{}", decl.name), (&params, &[]), |code, args| {
        let current = code.load(I64, code.frame, offset_of!(Frame, current));
        let slots = outputs.iter().map(|&label| Slot::of(label, program.labels));
        let values = slots.zip(args[1..].iter().copied()).collect();
        let source = Record::at(current, program.layout(station));
        let record = Record::open_with(code, source, &written, &values);
        let inherited = record.edit(code, &known, &(&consumed | &sets), &nothing);
        record.adjust_all_refs(code, &inherited, RefChange::Retain);
        record.edit(code, &inherited, &nothing, &sets);
        if marks_origin {
            let origin = code.load(I32, code.frame, offset_of!(Frame, origin));
            record.set(code, Slot::Origin, origin);
        }
        walk_output(code, (station, decl, variant), &record, WalkOptions::default());
        set_busy(code, false);
        code.b.ins().return_(&[]);
    })
}

/// Takes a record that a box has emitted as this variant through the station's region, after
/// checking the types of its declared fields.
pub(crate) fn walk_output(
    code: &mut Code,
    (station, decl, variant): (NodeId, &BoxDecl, usize),
    record: &Record,
    options: WalkOptions,
) {
    let program = code.program;
    let shape = program.shapes[station].after_box(decl, variant, program.labels);
    let emitted = emitted(program, station, variant);
    walk(code, station, record, shape, WalkOptions { emitted, ..options });
}
