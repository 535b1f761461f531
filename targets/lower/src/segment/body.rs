//! The code that takes one record through a segment: the calls of its boxes, and the regions
//! between them.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_frontend::Variable;
use cranelift_module::FuncId;
use snet_abi::segment::{REPLICA_SHIFT, STAGE_BITS, STEP_BITS, SegmentFrame, entry_bytes};
use snet_abi::{Fault, Frame, ORIGIN_MULTIPLIER, Service};
use snet_flow::{NodeId, Op, Port, Segment, Slot, exits};
use snet_net::{BoxDecl, Call, Cube, LabelSet};

use crate::Result;
use crate::boxes::{argument_types, consumed_input, import, origin, walk_output};
use crate::code::{Code, Truth, Unit};
use crate::expr::FaultExit;

use crate::program::Program;
use crate::record::{Record, RefChange, type_of};
use crate::region::{Link, Shortcut, WalkOptions, walk, written_slots};

/// The stations that one function runs: a whole segment, or one of its stations alone.
pub(crate) struct Body {
    pub stations: Vec<NodeId>,
    is_whole: bool,
    callees: BTreeMap<NodeId, FuncId>,
}

/// The blocks of a [`Body`] within one function.
pub(crate) struct Blocks<'b> {
    body: &'b Body,
    /// The address of the record.
    record: Variable,
    /// For each station: where a record arrives.
    arrivals: BTreeMap<NodeId, Block>,
    /// For each box: takes the address of an outbox entry and its variant, and goes on with that
    /// output.
    outputs: BTreeMap<NodeId, Block>,
    done: Block,
    shortcut: Option<Shortcut<'b>>,
}

fn declaration<'p>(program: &Program<'p>, station: NodeId) -> Option<(Call, &'p BoxDecl)> {
    let Op::Call(call) = program.flow.graph[station].op else { return None };
    Some((call, &program.flow.module.boxes[call.callee]))
}

/// The size of an outbox entry for this box.
fn outbox_step(decl: &BoxDecl) -> usize {
    entry_bytes(decl.outputs.iter().map(Vec::len).max().unwrap_or(0))
}

/// [`SegmentFrame::call`] for a station's box.
pub(super) fn call_word(program: &Program, station: NodeId) -> u64 {
    let outbox_step = declaration(program, station).map_or(0, |(_, decl)| outbox_step(decl));
    u64::from(program.number(station)) << STEP_BITS | outbox_step as u64
}

fn segment_of<'p>(program: &'p Program, station: NodeId) -> &'p Segment {
    let segment = program.segments.as_ref().and_then(|all| all.containing(station));
    segment.expect("only a station without state has a body")
}

/// Adds the slots whose values follow from a record's labels. Cranelift would keep their loads,
/// even unused.
fn with_known(
    code: &mut Code,
    known: &Cube,
    written: &BTreeSet<Slot>,
    mut values: BTreeMap<Slot, Value>,
) -> BTreeMap<Slot, Value> {
    for (word, bits) in known.may.words().filter(|&(word, bits)| bits == known.must.word(word)) {
        values.insert(Slot::Mask(word), code.word(bits));
    }
    for &slot in
        written.iter().filter(|slot| slot.label().is_some_and(|it| !known.may.contains(it)))
    {
        values.entry(slot).or_insert_with(|| code.b.ins().iconst(type_of(slot), 0));
    }
    values
}

impl Body {
    pub fn whole(unit: &mut Unit, head: NodeId) -> Result<Body> {
        Body::of(unit, segment_of(unit.program, head).stations.clone(), true)
    }

    pub fn alone(unit: &mut Unit, station: NodeId) -> Result<Body> {
        Body::of(unit, vec![station], false)
    }

    fn of(unit: &mut Unit, stations: Vec<NodeId>, is_whole: bool) -> Result<Body> {
        let mut callees = BTreeMap::new();
        for &station in &stations {
            if let Some((_, decl)) = declaration(unit.program, station) {
                callees.insert(station, import(unit, decl)?);
            }
        }
        Ok(Body { stations, is_whole, callees })
    }

    /// `done` is where to go when a record has left the body.
    pub fn blocks(&self, code: &mut Code, done: Block) -> Blocks<'_> {
        let arrivals = self.stations.iter().map(|&it| (it, code.b.create_block())).collect();
        let with_entry = |&station: &NodeId| {
            let block = code.b.create_block();
            (0..2).for_each(|_| _ = code.b.append_block_param(block, I64));
            (station, block)
        };
        let outputs = self.callees.keys().map(with_entry).collect();
        let record = code.b.declare_var(I64);
        Blocks { body: self, record, arrivals, outputs, done, shortcut: None }
    }

    /// Whether an output of a box can go on to another of the stations. It is then stored in the
    /// record of its call.
    pub fn keeps_outputs(&self, program: &Program) -> bool {
        self.callees.keys().any(|&station| self.kept_ports(program, station).next().is_some())
    }

    fn kept_ports(&self, program: &Program, station: NodeId) -> impl Iterator<Item = Port> {
        let segment = segment_of(program, station);
        let ports = program.regions[&station].ports.iter().copied();
        ports.filter(move |&port| self.is_whole && segment.keeps(port))
    }

    /// Takes the record at an address through the body, and goes on behind that.
    pub fn run(&self, code: &mut Code, record: Value, shortcut: Option<Shortcut>) {
        let done = code.b.create_block();
        let blocks = Blocks { shortcut, ..self.blocks(code, done) };
        blocks.begin(code, record);
        blocks.write(code);
        code.enter(done);
    }
}

impl Blocks<'_> {
    /// Makes the record at an address the current one.
    pub fn select(&self, code: &mut Code, record: Value) {
        code.b.def_var(self.record, record);
        code.store(record, code.frame, offset_of!(Frame, current));
    }

    /// Ends the block by taking a record to the first station.
    pub fn begin(&self, code: &mut Code, address: Value) {
        let (program, first) = (code.program, self.body.stations[0]);
        let (segment, splits) =
            (segment_of(program, first), program.flow.graph[first].scope.splits);
        self.select(code, address);
        if segment.loops || segment.marks_origin(program.flow) {
            let record = Record::at(address, program.layout(first));
            let mut value = code.int(1 << (STAGE_BITS + segment.branches[&first]));
            if splits > 0 {
                let (hash, multiplier) =
                    (origin(code, &record, splits), code.int(ORIGIN_MULTIPLIER as i32));
                let spread = code.b.ins().imul(hash, multiplier);
                let replica = code.b.ins().band_imm_u(spread, i64::from(u32::MAX << REPLICA_SHIFT));
                value = code.b.ins().bor(value, replica);
            }
            record.set(code, Slot::Origin, value);
        }
        code.jump(self.arrivals[&first]);
    }

    /// Ends the block by going on with an output of the current record's call.
    pub fn resume(&self, code: &mut Code, station: NodeId, entry: Value) {
        let variant = code.load_extended(entry, 0);
        code.b.ins().jump(self.outputs[&station], &[entry.into(), variant.into()]);
    }

    /// Writes the code of all stations.
    pub fn write(&self, code: &mut Code) {
        let program = code.program;
        let segment = segment_of(program, self.body.stations[0]);
        let mut branches = 1;
        for &station in &self.body.stations {
            code.b.switch_to_block(self.arrivals[&station]);
            let record = self.current(code, station);
            let branch = segment.branches[&station];
            if self.body.is_whole && branch == branches && segment.marks_origin(program.flow) {
                branches += 1;
                let before = record.get(code, Slot::Origin);
                let after = code.b.ins().bor_imm_u(before, 1 << (STAGE_BITS + branch));
                record.set(code, Slot::Origin, after);
            }
            let Some((call, decl)) = declaration(program, station) else {
                let (known, written) =
                    (program.shapes[station].hull(), written_slots(program, station));
                let values = with_known(code, &known, &written, BTreeMap::new());
                let record = Record::open_with(code, record, &written, &values);
                let shape = exits(program.flow, station, &program.shapes[station]).swap_remove(0);
                walk(code, station, &record, shape, self.walk_options(code, station));
                code.jump(self.done);
                continue;
            };
            self.call(code, station, (call, decl), &record);
            self.take_output(code, station, decl);
        }
    }

    fn current<'a>(&self, code: &mut Code<'a, '_>, station: NodeId) -> Record<'a> {
        Record::at(code.b.use_var(self.record), code.program.layout(station))
    }

    fn walk_options(&self, code: &Code, station: NodeId) -> WalkOptions<'_> {
        let link = |port: Port| Link { block: self.arrivals[&port.target], record: self.record };
        let links = self.body.kept_ports(code.program, station).map(|port| (port, link(port)));
        WalkOptions { links: links.collect(), shortcut: self.shortcut, ..WalkOptions::default() }
    }

    /// Calls a station's box. The generated code goes on only if the call emitted exactly one
    /// record and the runtime made no request meanwhile. The runtime handles every other case.
    fn call(
        &self,
        code: &mut Code,
        station: NodeId,
        (call, decl): (Call, &BoxDecl),
        record: &Record,
    ) {
        let (program, frame, mut fault) = (code.program, code.frame, FaultExit::default());
        if decl.input.is_some() {
            let (consumed, _) = consumed_input(program, station, decl);
            let accepted = record.matches(code, &program.shapes[station].hull(), &consumed);
            fault.unless(code, accepted, Fault::BoxRefuses.encode(call.site.0));
        }
        let outbox = |code: &mut Code, bytes: usize| {
            code.b.ins().iadd_imm_u(frame, (offset_of!(SegmentFrame, outbox) + bytes) as i64)
        };
        let (address, layout) = (code.b.use_var(self.record), program.layout(station));
        let (inputs, mut arguments) = (&decl.arguments(), vec![frame]);
        for (&label, ty) in inputs.iter().zip(argument_types(program, inputs)) {
            let slot = Slot::of(label, program.labels);
            let value = match layout.offsets.get(&slot) {
                _ if let Some(value) = code.try_parameter(label, ty) => value,
                Some(&offset) if slot.bytes() == 8 => code.load(ty, address, offset as usize),
                Some(&offset) => code.load_extended(address, offset as usize),
                None => code.word(0),
            };
            arguments.push(code.reinterpret(value, ty));
        }
        let (start, word) = (outbox(code, 0), code.word(call_word(program, station)));
        code.store(start, frame, offset_of!(SegmentFrame, outbox_next));
        code.store(word, frame, offset_of!(SegmentFrame, call));
        code.call(self.body.callees[&station], &arguments);
        let zero = code.word(0);
        code.store(zero, frame, offset_of!(SegmentFrame, call));

        let next = code.load(I64, frame, offset_of!(SegmentFrame, outbox_next));
        let request = code.load(I64, frame, offset_of!(Frame, request));
        let variant = code.load_extended(start, 0);
        let (otherwise, after_one) = (code.cold_block(), outbox(code, outbox_step(decl)));
        for holds in [
            code.b.ins().icmp(IntCC::Equal, next, after_one),
            code.b.ins().icmp_imm_u(IntCC::Equal, request, 0),
        ] {
            code.require(Truth::Dynamic(holds), otherwise);
        }
        code.b.ins().jump(self.outputs[&station], &[start.into(), variant.into()]);

        code.enter(otherwise);
        let word = code.word(call_word(program, station));
        code.service(Service::Outputs, &[frame, word]);
        code.jump(self.done);
        fault.close(code, record, |code| code.jump(self.done));
    }

    fn take_output(&self, code: &mut Code, station: NodeId, decl: &BoxDecl) {
        let (program, block) = (code.program, self.outputs[&station]);
        code.b.switch_to_block(block);
        let [entry, emitted] = [0, 1].map(|nth| code.b.block_params(block)[nth]);
        let (consumed, known) = consumed_input(program, station, decl);
        for (variant, labels) in decl.outputs.iter().enumerate() {
            let is_last = variant + 1 == decl.outputs.len();
            let otherwise = if is_last { code.cold_block() } else { code.b.create_block() };
            let is_it = code.b.ins().icmp_imm_s(IntCC::Equal, emitted, variant as i64 + 1);
            code.require(Truth::Dynamic(is_it), otherwise);

            let (input, sets) =
                (self.current(code, station), LabelSet::from_iter(labels.iter().copied()));
            for replaced in program.fields(&(&sets - &consumed)).iter() {
                input.adjust_field_ref(code, &known, replaced, RefChange::Release);
            }
            let slots = labels.iter().map(|&label| Slot::of(label, program.labels));
            let load = |(nth, slot)| (slot, code.load(type_of(slot), entry, entry_bytes(nth)));
            let values: BTreeMap<_, _> = slots.enumerate().map(load).collect();
            let mut written = written_slots(program, station);
            written.extend(values.keys());
            let values = with_known(code, &known, &written, values);
            let record = Record::open_with(code, input, &written, &values);
            record.edit(code, &known, &consumed, &sets);
            walk_output(code, (station, decl, variant), &record, self.walk_options(code, station));
            code.jump(self.done);
            code.enter(otherwise);
        }
        let word = code.word(call_word(program, station));
        code.service(Service::WrongVariant, &[code.frame, word, entry]);
        code.jump(self.done);
    }
}
