//! The functions of a [fold](snet_abi::fold).

mod steps;

use std::collections::BTreeSet;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use snet_abi::fold::{FoldPlan, HELD, OPEN, PartialPlan, SortKey, StackPlan, VACANT};
use snet_abi::{Frame, JoinLoop, Service};
use snet_flow::{Fold, Key, Layout, NodeId, Op, Seed, Slot, exits};
use snet_net::{BinaryOp, Cube, Filter, Label, LabelSet, Reduction, Shape, Source, TagType};

use crate::Result;
use crate::code::{Code, Truth, Unit};
use crate::expr::{Evaluator, FaultExit};
use crate::operations::register_type;
use crate::program::Program;
use crate::record::{Record, RefChange, number};
use crate::region::{WalkOptions, walk, written_slots};

/// A fold, and what follows from the graph around it.
#[derive(Clone, Copy)]
struct Station<'a> {
    node: NodeId,
    fold: &'a Fold,
    /// The layout of its cells.
    layout: &'a Layout,
    /// Whether the body has stations, whose records wait on the fold's stack.
    has_stack: bool,
}

/// The cell that holds the state for the current record.
#[derive(Clone, Copy)]
struct Cell<'a> {
    station: Station<'a>,
    address: Value,
}

pub(crate) fn plan<'a>(unit: &mut Unit<'a>, node: NodeId, fold: &'a Fold) -> Result<FoldPlan> {
    let (program, site) = (unit.program, Some(fold.site));
    let (station, shape) = (Station::of(program, node, fold), &program.shapes[node]);
    let run = station.function(unit, "fold", |code, cell, record, _| {
        cell.take(code, record, shape);
        if !station.has_stack {
            cell.finish(code, record);
        }
    })?;
    let stack = station.has_stack.then(|| -> Result<StackPlan> {
        Ok(StackPlan {
            stations: program
                .flow
                .stations_within(fold)
                .into_iter()
                .map(|it| program.number(it))
                .collect(),
            cursor: program.stack_cursor(node),
            entry_bytes: entry_bytes(program, fold),
            finish: station
                .function(unit, "finish", |code, cell, record, _| cell.finish(code, record))?,
        })
    });
    let stack = stack.transpose()?;
    let partial = match (&fold.reductions, &fold.seed) {
        (Some(reductions), Seed::Values(seed)) if program.is_threaded() => Some(PartialPlan {
            accumulate: station.accumulator(unit, seed)?,
            merge: unit.function(
                &unit.name_at("merge", site),
                (&[I64, I64], &[]),
                |code, args| {
                    station.merge(code, (seed, reductions), args[0], args[1]);
                },
            )?,
        }),
        _ => None,
    };
    let sort_key = |&(label, key): &(Label, Key)| match (key, program.labels.tag_type(label)) {
        (Key::Field(_), _) => SortKey::Field(number(label)),
        (Key::Word(word), TagType::Int) => SortKey::Int(word),
        (Key::Word(word), _) => SortKey::Long(word),
    };
    let (keys, place) = (fold.keys.iter().map(sort_key).collect(), fold.place.clone());
    Ok(FoldPlan {
        run,
        release: program.number(release(program, node)),
        keys,
        place,
        stack,
        partial,
    })
}

fn release(program: &Program, fold: NodeId) -> NodeId {
    program.flow.edge(fold, Fold::RELEASE).expect("the verifier requires it").1
}

/// The size of an entry on a fold's stack: a word for the station, and room for the largest record.
/// See [`StackPlan`].
pub(crate) fn entry_bytes(program: &Program, fold: &Fold) -> u32 {
    let stations = program.flow.stations_within(fold).into_iter();
    8 + stations.map(|it| program.layout(it).stride).max().unwrap_or(0)
}

/// The offset from the frame of a pointer to the current cell's address. The stations within a
/// fold's body find their cell through it.
const CELLS: usize = size_of::<Frame>() + offset_of!(JoinLoop, cells);

impl<'a> Station<'a> {
    fn of(program: &'a Program, node: NodeId, fold: &'a Fold) -> Station<'a> {
        let has_stack = !program.flow.stations_within(fold).is_empty();
        Station { node, fold, layout: program.layout(release(program, node)), has_stack }
    }

    /// Whether a record can have several outputs. Its cell then has the status `OPEN` until one of
    /// them has updated the state.
    fn has_several_outputs(self) -> bool {
        self.has_stack || !self.fold.has_one_output
    }

    /// The fields that boxes may change in place.
    fn lent(self, program: &Program) -> LabelSet {
        if self.has_stack { program.fields(&self.fold.labels()) } else { LabelSet::new() }
    }

    /// Defines a [`FoldFn`](snet_abi::fold::FoldFn). `each` generates the work for one record. It
    /// gets the cell, the record's address, and a block that returns without consuming the record.
    fn function(
        self,
        unit: &mut Unit<'a>,
        role: &str,
        each: impl FnOnce(&mut Code<'a, '_>, Cell<'a>, Value, Block),
    ) -> Result<u32> {
        let (program, name) = (unit.program, unit.name_at(role, Some(self.fold.site)));
        let cell_step = if program.flow.graph[self.node].scope.splits > 0 { 8 } else { 0 };
        unit.function(&name, (&[I64; 3], &[I64]), |code, args| {
            let [head, stop] = code.blocks();
            let (record, cells) = (code.b.declare_var(I64), code.b.declare_var(I64));
            let go_on = |code: &mut Code, next: Value, next_cell: Value| {
                code.b.def_var(record, next);
                code.b.def_var(cells, next_cell);
                let is_left = code.b.ins().icmp(IntCC::UnsignedLessThan, next, args[1]);
                code.branch(Truth::Dynamic(is_left), head, stop);
            };
            if self.has_stack {
                code.store(args[2], code.frame, CELLS);
            }
            go_on(code, args[0], args[2]);
            code.b.switch_to_block(head);
            let (current, current_cell) = (code.b.use_var(record), code.b.use_var(cells));
            let address = code.load(I64, current_cell, 0);
            each(code, Cell { station: self, address }, current, stop);
            let next =
                code.b.ins().iadd_imm_u(current, i64::from(program.layout(self.node).stride));
            let next_cell = code.b.ins().iadd_imm_u(current_cell, cell_step);
            go_on(code, next, next_cell);
            code.enter(stop);
            let rest = code.b.use_var(record);
            code.b.ins().return_(&[rest]);
        })
    }

    /// Defines [`PartialPlan::accumulate`]. Such a fold can fault only on a missing label, so the
    /// function stops at a record that lacks one.
    fn accumulator(self, unit: &mut Unit<'a>, seed: &Filter) -> Result<u32> {
        let program = unit.program;
        let steps = program.regions[&self.node].steps.iter().map(|&it| &program.flow.graph[it]);
        let filters = steps.filter_map(|node| match &node.op {
            Op::Filter(filter) if node.scope.fold.is_some() => Some(filter),
            _ => None,
        });
        let read: LabelSet = filters.flat_map(Filter::reads).map(|read| read.label).collect();
        let needs = &(&read - &self.fold.labels()) | &seed.reads().map(|read| read.label).collect();
        let (shape, start) = (&program.shapes[self.node], LabelSet::from_iter(self.fold.start));
        let plain = |cube: &Cube| {
            cube.must.is_disjoint(&start).then(|| cube.edit(&start, &LabelSet::new()))
        };
        let fitting = shape.having(&needs).filter_map(plain);
        self.function(unit, "accumulate", |code, cell, record, stop| {
            let fits = Record::at(record, program.layout(self.node)).test(
                code,
                &shape.hull(),
                &needs,
                &start,
            );
            code.require(if fitting.is_empty() { Truth::Known(false) } else { fits }, stop);
            cell.take(code, record, &fitting);
        })
    }

    /// Merges the partial state at `from` into the one at `into`. Both began with the seed's
    /// values, so a sum or an exclusive or takes those out once.
    fn merge(
        self,
        code: &mut Code<'a, '_>,
        (seed, reductions): (&Filter, &[Reduction]),
        into: Value,
        from: Value,
    ) {
        let [into, from] = [into, from].map(|address| Record::at(address, self.layout));
        let known = self.fold.stored();
        let mut first_values = Evaluator::new(&seed.exprs, &into, &known);
        for &(label, op) in reductions {
            let (Some(op), ty) = (op, register_type(code.program.labels.tag_type(label))) else {
                continue;
            };
            let [own, other] = [&into, &from].map(|cell| {
                let stored = cell.label(code, label);
                code.reinterpret(stored, ty)
            });
            let mut merged = code.binary(op, [own, other], None);
            let firsts = seed.outputs().flat_map(|it| &it.tags).filter(|it| it.0 == label);
            for &(_, first) in firsts.filter(|_| !snet_net::is_idempotent(op)) {
                let first = first_values.demand(code, first, &mut FaultExit::default());
                merged = code.binary(
                    if op == BinaryOp::Add { BinaryOp::Sub } else { op },
                    [merged, first],
                    None,
                );
            }
            if ty.is_float() {
                merged = code.canonical(merged);
            }
            let merged = code.as_stored(merged);
            into.set_label(code, label, merged);
        }
        code.b.ins().return_(&[]);
    }
}

impl<'a> Cell<'a> {
    fn record(self) -> Record<'a> {
        Record::at(self.address, self.station.layout)
    }

    fn has_status(self, code: &mut Code, condition: IntCC, status: u64) -> Value {
        let own = code.load(I64, self.address, 0);
        code.b.ins().icmp_imm_u(condition, own, status as i64)
    }

    fn set_status(self, code: &mut Code, status: u64) {
        let status = code.word(status);
        code.store(status, self.address, 0);
    }

    fn walk_options(self, exit: usize) -> WalkOptions<'static> {
        WalkOptions { exit, cell: Some(self.address), ..WalkOptions::default() }
    }

    /// Begins the state if there is none, and takes the record at an address into the body.
    fn take(self, code: &mut Code<'a, '_>, address: Value, shape: &Shape) {
        let (program, Station { node, fold, .. }) = (code.program, self.station);
        let (source, known) = (|| Record::at(address, program.layout(node)), shape.hull());
        let (mut fault, done) = (FaultExit::default(), code.b.create_block());
        let is_vacant = self.has_status(code, IntCC::Equal, VACANT);
        code.rarely(is_vacant, |code| match &fold.seed {
            Seed::Values(seed) => self.begin(code, seed, (&source(), &known), &mut fault),
            Seed::Trigger(trigger) => self.call_seed(code, *trigger, address),
        });
        let is_record =
            source().test(code, &known, &LabelSet::new(), &LabelSet::from_iter(fold.start));
        code.require(is_record, done);
        let record = Record::open(code, source(), &written_slots(program, node));
        let shape = exits(program.flow, node, shape).swap_remove(Fold::BODY);
        walk(code, node, &record, shape, self.walk_options(Fold::BODY));
        code.jump(done);
        fault.close(code, &source(), |code| code.jump(done));
        code.enter(done);
    }

    /// Computes all first values before it stores any, so that a fault leaves the cell vacant.
    fn begin(
        self,
        code: &mut Code,
        seed: &Filter,
        (record, known): (&Record, &Cube),
        fault: &mut FaultExit,
    ) {
        let (mut evaluator, cell) = (Evaluator::new(&seed.exprs, record, known), self.record());
        let output = seed.outputs().next().expect("a seed has one output");
        for (label, value) in evaluator.output(code, output, fault) {
            if code.program.is_field(label) {
                code.service(Service::RetainField, &[value]);
            }
            cell.set_label(code, label, value);
        }
        for &(label, source) in &output.fields {
            if let Source::Text(text) = source {
                let string = code.new_string(text);
                cell.set_label(code, label, string);
            }
        }
        self.copy_key_fields(code, record, &cell);
        self.hold(code);
    }

    fn copy_key_fields(self, code: &mut Code, from: &Record, to: &Record) {
        for &(carrier, key) in &self.station.fold.keys {
            if let Key::Field(_) = key {
                let copy = key_value(code, from, carrier, key);
                to.set_label(code, carrier, copy);
            }
        }
    }

    /// Marks a cell as holding a state, and sets its masks. Its labels must already have their
    /// values.
    fn hold(self, code: &mut Code) {
        let stored = self.station.fold.stored().must;
        for &slot in self.station.layout.offsets.keys() {
            if let Slot::Mask(word) = slot {
                let mask = code.word(stored.word(word));
                self.record().set(code, slot, mask);
            }
        }
        self.set_status(code, HELD);
    }

    /// Sends a trigger to the box that makes the state, ahead of the record.
    fn call_seed(self, code: &mut Code<'a, '_>, trigger: Label, address: Value) {
        let (program, Station { node, fold, .. }) = (code.program, self.station);
        let shape = exits(program.flow, node, &program.shapes[node]).swap_remove(Fold::SEED);
        let mut written = written_slots(program, node);
        written.extend(
            fold.carriers().iter().map(Slot::Field).chain([Slot::Rest, Slot::Tag(trigger)]),
        );
        let source = || Record::at(address, program.layout(node));
        let record = Record::open(code, source(), &written);
        let nothing = code.word(0);
        record.set(code, Slot::Rest, nothing);
        self.copy_key_fields(code, &source(), &record);
        record.edit(
            code,
            &record.unknown_labels(),
            &record.unknown_labels().may,
            &shape.hull().must,
        );
        walk(code, node, &record, shape, self.walk_options(Fold::SEED));
    }

    /// Ends the work on the record at an address, which has been consumed, and tests `until`.
    fn finish(self, code: &mut Code<'a, '_>, address: Value) {
        let (program, Station { node, fold, .. }) = (code.program, self.station);
        if self.station.has_several_outputs() {
            let is_open = self.has_status(code, IntCC::Equal, OPEN);
            code.when(Truth::Dynamic(is_open), |code| self.close(code));
        }
        if program.flow.edge(node, Fold::UNTIL).is_none() {
            return;
        }
        let holds_state = self.has_status(code, IntCC::Equal, HELD);
        code.when(Truth::Dynamic(holds_state), |code| {
            // A released state takes the sequence numbers of the record that completed it.
            let seq_nos = Vec::from_iter(
                (0..program.flow.graph[node].scope.orders.len() as u32).map(Slot::SeqNo),
            );
            let written = written_slots(program, node)
                .into_iter()
                .chain(seq_nos.iter().copied())
                .chain([Slot::Rest]);
            let copy = Record::open(code, self.record(), &BTreeSet::from_iter(written));
            for slot in seq_nos {
                let seq_no = Record::at(address, program.layout(node)).get(code, slot);
                copy.set(code, slot, seq_no);
            }
            let known = fold.stored();
            program
                .fields(&known.must)
                .iter()
                .for_each(|it| copy.adjust_field_ref(code, &known, it, RefChange::Retain));
            walk(code, node, &copy, Shape::from_iter([known]), self.walk_options(Fold::UNTIL));
        });
    }

    /// Ends the update for the current record, so that its later outputs leave the state alone.
    /// Takes back the fields that were lent to boxes.
    fn close(self, code: &mut Code) {
        for label in self.station.lent(code.program).iter() {
            let field = self.record().label(code, label);
            code.service(Service::ReclaimField, &[field]);
        }
        self.set_status(code, HELD);
    }
}

/// The value of a split's label, or a copy of it.
fn key_value(code: &mut Code, record: &Record, label: Label, key: Key) -> Value {
    match key {
        Key::Field(source) => {
            let field = record.label(code, source);
            code.service_value(Service::CopyField, &[field])
        }
        Key::Word(word) if code.program.labels.tag_type(label) == TagType::Int => {
            record.get(code, Slot::Key(word))
        }
        Key::Word(word) => {
            let [low, high] = [word, word + 1].map(|word| {
                let half = record.get(code, Slot::Key(word));
                code.b.ins().uextend(I64, half)
            });
            let high = code.b.ins().ishl_imm_u(high, i64::from(I32.bits()));
            code.b.ins().bor(low, high)
        }
    }
}
