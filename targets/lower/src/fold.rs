//! The functions of a [fold](snet_abi::fold), and the steps that use its cell.

use std::collections::BTreeSet;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use snet_abi::fold::{FoldPlan, HELD, OPEN, PartialPlan, SortKey, StackPlan, VACANT};
use snet_abi::{Fault, Frame, JoinLoop, Service};
use snet_flow::{Fold, Key, Layout, NodeId, Op, Seed, Slot, exits};
use snet_net::{BinaryOp, Cube, Filter, Label, LabelSet, Reduction, Shape, Source, TagType};

use crate::Result;
use crate::code::{Code, Truth, Unit};
use crate::expr::{Evaluator, FaultExit};
use crate::operations::register_type;
use crate::program::Program;
use crate::record::{Count, Record, number};
use crate::region::{Lead, Walk, walk, written_slots};

/// A fold, and what follows from the graph around it.
#[derive(Clone, Copy)]
struct Station<'a> {
    node: NodeId,
    fold: &'a Fold,
    /// Of its cells.
    layout: &'a Layout,
    has_stack: bool,
}

/// The cell of the record that is in a fold.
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

/// See [`StackPlan`].
pub(crate) fn entry_bytes(program: &Program, fold: &Fold) -> u32 {
    let stations = program.flow.stations_within(fold).into_iter();
    8 + stations.map(|it| program.layout(it).stride).max().unwrap_or(0)
}

/// Where a function of a station within the body finds the address of its record's cell.
const CELLS: usize = size_of::<Frame>() + offset_of!(JoinLoop, cells);

impl<'a> Station<'a> {
    fn of(program: &'a Program, node: NodeId, fold: &'a Fold) -> Station<'a> {
        let has_stack = !program.flow.stations_within(fold).is_empty();
        Station { node, fold, layout: program.layout(release(program, node)), has_stack }
    }

    /// Whether a record's outputs must find out if one of them has updated the state.
    fn opens(self) -> bool {
        self.has_stack || !self.fold.has_one_output
    }

    /// The fields that boxes may change in place.
    fn lent(self, program: &Program) -> LabelSet {
        if self.has_stack { program.fields(&self.fold.labels()) } else { LabelSet::new() }
    }

    /// A [`FoldFn`](snet_abi::fold::FoldFn). `each` gets a record's address, and a block that stops before it.
    fn function(
        self,
        unit: &mut Unit<'a>,
        role: &str,
        each: impl FnOnce(&mut Code<'a, '_>, Cell<'a>, Value, Block),
    ) -> Result<u32> {
        let (program, name) = (unit.program, unit.name_at(role, Some(self.fold.site)));
        let cell_step = if program.flow.graph[self.node].scope.splits > 0 { 8 } else { 0 };
        unit.function(&name, (&[I64; 3], &[I64]), |code, args| {
            let (head, stop) = (code.b.create_block(), code.b.create_block());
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

    /// See [`PartialPlan::accumulate`]. Only a label that is missing could be a fault.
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

    /// Both states began with the first values, which a sum or an exclusive or must count only once.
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

    fn lead(self, exit: usize) -> Lead<'static> {
        Lead { exit, cell: Some(self.address), ..Lead::default() }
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
        walk(code, node, &record, shape, self.lead(Fold::BODY));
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

    /// Makes a valid record of a cell whose labels have their values.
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
        record.edit(code, &record.anything(), &record.anything().may, &shape.hull().must);
        walk(code, node, &record, shape, self.lead(Fold::SEED));
    }

    /// Ends the work on the record at an address, which has been consumed, and tests `until`.
    fn finish(self, code: &mut Code<'a, '_>, address: Value) {
        let (program, Station { node, fold, .. }) = (code.program, self.station);
        if self.station.opens() {
            let is_open = self.has_status(code, IntCC::Equal, OPEN);
            code.when(Truth::Dynamic(is_open), |code| self.close(code));
        }
        if program.flow.edge(node, Fold::UNTIL).is_none() {
            return;
        }
        let holds_state = self.has_status(code, IntCC::Equal, HELD);
        code.when(Truth::Dynamic(holds_state), |code| {
            // A state that is released takes the record's turn.
            let turns = Vec::from_iter(
                (0..program.flow.graph[node].scope.orders.len() as u32).map(Slot::Turn),
            );
            let written = written_slots(program, node)
                .into_iter()
                .chain(turns.iter().copied())
                .chain([Slot::Rest]);
            let copy = Record::open(code, self.record(), &BTreeSet::from_iter(written));
            for slot in turns {
                let turn = Record::at(address, program.layout(node)).get(code, slot);
                copy.set(code, slot, turn);
            }
            let known = fold.stored();
            program
                .fields(&known.must)
                .iter()
                .for_each(|it| copy.count_field(code, &known, it, Count::Retain));
            walk(code, node, &copy, Shape::from_iter([known]), self.lead(Fold::UNTIL));
        });
    }

    /// From now on, no output of the record updates the state.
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
            code.ask(Service::CopyField, &[field])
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
                self.record.count_field(code, known, label, Count::Release);
            }
            self.record.set_label(code, label, value);
        }
        self.record.edit(code, known, &LabelSet::new(), &keys.iter().map(|it| it.0).collect());
    }

    pub fn mark_written(&self, code: &mut Code, pairs: &[(Label, Label)], known: &Cube) {
        let (record, anything, nothing) = (self.record, self.record.anything(), LabelSet::new());
        record.edit(code, &anything, &pairs.iter().map(|it| it.1).collect(), &nothing);
        for &(label, marker) in pairs {
            let is_present = record.has(code, known, label);
            code.when(is_present, |code| {
                _ = record.edit(code, &anything, &nothing, &LabelSet::from_iter([marker]))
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
                value = code.ask(Service::LendField, &[value]);
                cell.record().set_label(code, label, value);
            } else if code.program.is_field(label) {
                code.service(Service::RetainField, &[value]);
            }
            self.record.set_label(code, label, value);
        }
        self.record.edit(code, known, &LabelSet::new(), &fold.labels());
        if cell.station.opens() {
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
        if cell.station.opens() {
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
                    record.edit(code, &record.anything(), &LabelSet::from_iter([label]), &nothing);
                }
            });
        }
        record.count_all(
            code,
            &Cube { must: &known.must - &fold.labels(), may: known.may.clone() },
            Count::Release,
        );
        code.jump(self.done);

        code.enter(leave);
        let leaving = exits(code.program.flow, step, shape).swap_remove(0);
        for &(label, marker) in fold.state.iter().filter(|_| !leaving.is_empty()) {
            let is_inherited = record.test(code, &known, &nothing, &LabelSet::from_iter([marker]));
            code.when(is_inherited, |code| {
                if code.program.is_field(label) {
                    record.count_field(code, &known, label, Count::Release);
                }
                record.edit(code, &record.anything(), &LabelSet::from_iter([label]), &nothing);
            });
        }
        record.edit(code, &record.anything(), &fold.markers(), &nothing);
        self.follow(code, step, 0, leaving);
    }

    /// Leaves the state to its copy, unless a fault has made it incomplete.
    pub fn vacate(&self, code: &mut Code, step: NodeId, known: &Cube) {
        let (cell, kept, released) =
            (self.cell(code, step), code.cold_block(), code.b.create_block());
        let may_release = code.ask(Service::MayRelease, &[code.frame]);
        code.branch(Truth::Dynamic(may_release), released, kept);
        code.enter(kept);
        self.record.count_all(code, known, Count::Release);
        code.jump(self.done);
        code.enter(released);
        let stored = cell.station.fold.stored();
        for label in code.program.fields(&stored.must).iter() {
            cell.record().count_field(code, &stored, label, Count::Release);
        }
        cell.set_status(code, VACANT);
    }
}
