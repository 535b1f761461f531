//! Generates a region's code: the *walk* of a record from a station through the steps to the ports.
//!
//! The walk follows the shape of the records on each path, which is often narrower than that of
//! the node, so it leaves out the tests and the steps that the path does not need.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_frontend::Variable;
use snet_abi::segment::STAGE_BITS;
use snet_abi::{Fault, Frame, Service};
use snet_flow::{HIT, MISS, NodeId, Op, Port, Region, Slot, Way, exits};
use snet_net::{Label, Shape, Site};

use crate::code::{Code, Truth};
use crate::expr::FaultExit;
use crate::fields::Emitted;
use crate::filter::move_labels;
use crate::fold::entry_bytes;
use crate::matching::{route, test};
use crate::program::Program;
use crate::record::{Record, number};

/// How many stages a record spins through before it queues again, so that an endless loop shares
/// its worker. It is the same for all records, which keeps them in order at every stage.
pub(crate) const SPIN_STAGES: i32 = 4096;

/// The slots that a region's steps can write.
pub(crate) fn written_slots(program: &Program, station: NodeId) -> BTreeSet<Slot> {
    let mut slots = BTreeSet::new();
    let slot = |label| Slot::of(label, program.labels);
    for &step in &program.regions[&station].steps {
        let node = &program.flow.graph[step];
        match &node.op {
            Op::Filter(filter) => {
                filter.outputs().for_each(|output| slots.extend(output.sets().iter().map(slot)));
            }
            Op::Key(..) => {
                let words = 0..node.op.key_words(program.labels);
                slots.extend(words.map(|word| Slot::Key(node.scope.splits + word)));
            }
            Op::Hide(pairs) | Op::Reveal(pairs) => {
                slots.extend(pairs.iter().flat_map(|&(a, b)| [slot(a), slot(b)]));
            }
            Op::CopyKeys(keys) => slots.extend(keys.iter().map(|it| slot(it.0))),
            Op::MarkWritten(pairs) => slots.extend(pairs.iter().map(|it| slot(it.1))),
            Op::AddState => {
                let fold = program.flow.fold_around(step).into_iter();
                slots.extend(fold.flat_map(|(_, fold)| &fold.state).map(|it| slot(it.0)));
            }
            _ => {}
        }
    }
    slots
}

/// How a walk differs from the plain one: what a [kernel](crate::vector) has already computed, and
/// where the record goes in place of a port.
#[derive(Default)]
pub(crate) struct WalkOptions<'l> {
    /// Values that a kernel has computed for the first step, which is then a filter.
    pub values: Vec<(snet_net::Value, Value)>,
    /// The tags after a kernel has taken the record through some stages of a star.
    pub tags: Vec<(Label, Value)>,
    /// How many of the [`SPIN_STAGES`] are left after those.
    pub fuel: Option<Value>,
    /// Where to go with the record instead of writing it to this station's port.
    pub instead_of_port: Option<(NodeId, Block)>,
    /// The ports behind which the record stays in its segment.
    pub links: BTreeMap<Port, Link>,
    pub shortcut: Option<Shortcut<'l>>,
    /// The fields whose types must be checked first.
    pub emitted: Emitted,
    /// The exit by which the record leaves the station.
    pub exit: usize,
    /// The address of the record's cell, if the station is a fold.
    pub cell: Option<Value>,
}

/// Code that runs before a record is stored to the port with this cursor. It either takes the
/// record and branches away, or falls through to the store.
#[derive(Clone, Copy)]
pub(crate) struct Shortcut<'s> {
    pub cursor: u32,
    pub write: &'s dyn Fn(&mut Code, &Record, &Shape),
}

/// A jump to the next station of a segment. The record is first stored at the address in `record`,
/// and then control goes to `block`.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub block: Block,
    pub record: Variable,
}

/// The body of the function that takes a run of records through a region.
pub(crate) fn run(code: &mut Code, station: NodeId) {
    let stride = code.program.layout(station).stride;
    each_in_fixed_run(code, stride, |code, current, _| {
        take(code, station, current, WalkOptions::default())
    });
    code.b.ins().return_(&[]);
}

/// Takes the record at an address through a region.
pub(crate) fn take(code: &mut Code, station: NodeId, at: Value, options: WalkOptions) {
    let program = code.program;
    let written = written_slots(program, station);
    let record = Record::open(code, Record::at(at, program.layout(station)), &written);
    let shape = exits(program.flow, station, &program.shapes[station]).swap_remove(0);
    walk(code, station, &record, shape, options);
}

/// Like [`each_record`], for a run whose end cannot move during the loop.
pub(crate) fn each_in_fixed_run<'a, 'f>(
    code: &mut Code<'a, 'f>,
    bytes: u32,
    body: impl FnOnce(&mut Code<'a, 'f>, Value, Block),
) -> Value {
    let end = code.load(I64, code.frame, offset_of!(Frame, end));
    each_record(code, bytes, |_| end, body)
}

/// Loops from the frame's current record to `end`, in steps of `bytes`. The body gets the record's
/// address, and a block that ends the loop early. Returns the address at which the loop ended.
pub(crate) fn each_record<'a, 'f>(
    code: &mut Code<'a, 'f>,
    bytes: u32,
    end: impl Fn(&mut Code) -> Value,
    body: impl FnOnce(&mut Code<'a, 'f>, Value, Block),
) -> Value {
    let (head, exit, cursor) =
        (code.b.create_block(), code.b.create_block(), code.b.declare_var(I64));
    let go_on = |code: &mut Code, from: Value| {
        code.b.def_var(cursor, from);
        let end = end(code);
        let more = code.b.ins().icmp(IntCC::UnsignedLessThan, from, end);
        code.branch(Truth::Dynamic(more), head, exit);
    };
    let start = code.load(I64, code.frame, offset_of!(Frame, current));
    go_on(code, start);
    code.b.switch_to_block(head);
    let current = code.b.use_var(cursor);
    body(code, current, exit);
    let next = code.b.ins().iadd_imm_u(current, i64::from(bytes));
    go_on(code, next);
    code.enter(exit);
    code.b.use_var(cursor)
}

/// Generates the walk of one record through a station's region. The code that follows runs once the
/// record has been stored or consumed.
pub(crate) fn walk(
    code: &mut Code,
    station: NodeId,
    record: &Record,
    shape: Shape,
    options: WalkOptions,
) {
    let program = code.program;
    let region = &program.regions[&station];
    options.tags.iter().for_each(|&(label, value)| record.set_label(code, label, value));
    let spin = program.spins(station).then(|| {
        let (head, fuel) = (code.b.create_block(), code.b.declare_var(I32));
        let stages = options.fuel.unwrap_or_else(|| code.int(SPIN_STAGES));
        code.b.def_var(fuel, stages);
        code.jump(head);
        code.b.switch_to_block(head);
        Spin { head, fuel }
    });
    let positions =
        region.steps.iter().enumerate().map(|(position, &step)| (step, position)).collect();
    let WalkOptions { instead_of_port, links, shortcut, values, emitted, exit, cell, .. } = options;
    let context =
        WalkContext { station, region, positions, spin, instead_of_port, links, shortcut, cell };
    let mut walk = Walk::new(code, &context, record, values);
    for (label, site) in emitted {
        let field = record.label(code, label);
        code.check_type(field, (label, site), &mut walk.fault);
    }
    walk.run(code, (station, exit), shape);
}

/// The loop of a star that runs within one region. `fuel` counts the stages left before the record
/// must queue again.
#[derive(Clone, Copy)]
struct Spin {
    head: Block,
    fuel: Variable,
}

/// What all walks through a region share.
struct WalkContext<'r> {
    station: NodeId,
    region: &'r Region,
    positions: BTreeMap<NodeId, usize>,
    spin: Option<Spin>,
    instead_of_port: Option<(NodeId, Block)>,
    links: BTreeMap<Port, Link>,
    shortcut: Option<Shortcut<'r>>,
    cell: Option<Value>,
}

/// A place where paths merge. In the derived order, each comes after all that lead to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Merge {
    Step(usize),
    Port(usize),
}

/// The state of code generation for one record's walk.
pub(crate) struct Walk<'w, 'r> {
    context: &'w WalkContext<'r>,
    pub record: &'w Record<'w>,
    pub fault: FaultExit,
    /// Where to go when the record is stored or gone.
    pub done: Block,
    /// Values that are already computed for the first step.
    pub given: Vec<(snet_net::Value, Value)>,
    pending: BTreeMap<Merge, (Block, Shape)>,
}

impl<'w, 'r> Walk<'w, 'r> {
    fn new(
        code: &mut Code,
        context: &'w WalkContext<'r>,
        record: &'w Record<'w>,
        given: Vec<(snet_net::Value, Value)>,
    ) -> Self {
        let (fault, done) = (FaultExit::default(), code.b.create_block());
        Walk { context, record, fault, done, given, pending: BTreeMap::new() }
    }

    pub fn given_cell(&self) -> Option<Value> {
        self.context.cell
    }

    fn run(mut self, code: &mut Code, (from, exit): (NodeId, usize), shape: Shape) {
        self.follow(code, from, exit, shape);
        while let Some((merge, (block, shape))) = self.pending.pop_first() {
            code.enter(block);
            match merge {
                Merge::Step(position) => {
                    self.step(code, self.context.region.steps[position], &shape)
                }
                Merge::Port(port) => self.port(code, port, &shape),
            }
        }
        self.fault.close(code, self.record, |code| code.jump(self.done));
        code.enter(self.done);
    }

    /// Generates a separate walk from a node, for one of a filter's several outputs, and continues
    /// after it.
    pub fn walk_separately(&self, code: &mut Code, from: NodeId, shape: Shape) {
        Walk::new(code, self.context, self.record, Vec::new()).run(code, (from, 0), shape);
    }

    /// Ends the block by taking one of a node's exits.
    pub fn follow(&mut self, code: &mut Code, node: NodeId, exit: usize, shape: Shape) {
        let flow = code.program.flow;
        match flow.edge(node, exit).filter(|_| !shape.is_empty()) {
            None => code.unreachable(),
            Some((way, target)) if flow.graph[target].op.is_station() => {
                let to_own_head = way == Way::Spin && target == self.context.station;
                if let Some(Spin { head, fuel }) = self.context.spin.filter(|_| to_own_head) {
                    let left = code.b.use_var(fuel);
                    let left = code.b.ins().iadd_imm_s(left, -1);
                    code.b.def_var(fuel, left);
                    let spent = code.cold_block();
                    code.branch(Truth::Dynamic(left), head, spent);
                    code.enter(spent);
                }
                let port = self.context.region.number(Port::of(flow, node, way, target));
                self.jump_to(code, Merge::Port(port), &shape);
            }
            Some((_, target)) => {
                self.jump_to(code, Merge::Step(self.context.positions[&target]), &shape)
            }
        }
    }

    fn jump_to(&mut self, code: &mut Code, merge: Merge, shape: &Shape) {
        let fresh = || (code.b.create_block(), Shape::default());
        let (block, all) = self.pending.entry(merge).or_insert_with(fresh);
        all.absorb(shape);
        code.jump(*block);
    }

    fn step(&mut self, code: &mut Code, node: NodeId, shape: &Shape) {
        let (flow, record) = (code.program.flow, self.record);
        match &flow.graph[node].op {
            Op::Filter(filter) => return self.filter(code, node, filter, shape),
            Op::Route(routes, site) => {
                let taken = |code: &mut Code, branch, shape| self.follow(code, node, branch, shape);
                if route(code, record, routes, shape, taken) {
                    self.fault.raise(code, Fault::NoBranch.encode(site.0));
                }
                return;
            }
            Op::Test(patterns) => {
                let (hit, missed) = shape.test(patterns, code.program.labels);
                let on_hit = code.b.create_block();
                test(code, record, patterns, shape, on_hit, &mut self.fault);
                self.follow(code, node, MISS, missed);
                code.enter(on_hit);
                return self.follow(code, node, HIT, hit);
            }
            Op::Key(tag, site) => self.enter_split(code, node, (*tag, *site), shape),
            Op::Hide(pairs) => move_labels(code, record, &shape.hull(), pairs.iter().copied()),
            Op::Reveal(pairs) => {
                move_labels(
                    code,
                    record,
                    &shape.hull(),
                    pairs.iter().map(|&(to, from)| (from, to)),
                );
            }
            Op::CopyKeys(keys) => self.copy_keys(code, keys, &shape.hull()),
            Op::MarkWritten(pairs) => self.mark_written(code, pairs, &shape.hull()),
            Op::AddState => self.add_state(code, node, &shape.hull()),
            Op::Vacate => self.vacate(code, node, &shape.hull()),
            Op::BeginState => return self.begin_state(code, node),
            Op::Commit => return self.commit(code, node, shape),
            _ => unreachable!("stations end a region"),
        }
        self.follow(code, node, 0, exits(flow, node, shape).swap_remove(0));
    }

    /// Sets the record's key words for a split on `tag`.
    fn enter_split(
        &mut self,
        code: &mut Code,
        node: NodeId,
        (tag, site): (Label, Site),
        shape: &Shape,
    ) {
        let (flow, record) = (code.program.flow, self.record);
        let present = record.has(code, &shape.hull(), tag);
        self.fault.unless(code, present, Fault::SplitLacks(number(tag)).encode(site.0));
        let (mut key, depth) = (record.label(code, tag), flow.graph[node].scope.splits);
        if code.program.is_field(tag) {
            let (count, field) = (flow.graph[node].op.key_words(code.program.labels), key);
            let words = code.scratch(4 * count);
            code.service(Service::KeyWords, &[field, words]);
            for word in 1..count {
                let value = code.load(I32, words, 4 * word as usize);
                record.set(code, Slot::Key(depth + word), value);
            }
            key = code.load(I32, words, 0);
        } else if code.type_of(key) == I64 {
            let high = code.b.ins().ushr_imm_u(key, 32);
            let high = code.b.ins().ireduce(I32, high);
            record.set(code, Slot::Key(depth + 1), high);
            key = code.b.ins().ireduce(I32, key);
        }
        record.set(code, Slot::Key(depth), key);
    }

    /// Writes the record to a port, unless it can go straight on to the port's station.
    fn port(&mut self, code: &mut Code, index: usize, shape: &Shape) {
        let port = self.context.region.ports[index];
        if let Some((_, block)) = self.context.instead_of_port.filter(|it| it.0 == port.target) {
            return code.jump(block);
        }
        let layout = code.program.layout(port.target);
        if let Some(link) = self.context.links.get(&port) {
            let (address, spent) = (code.b.use_var(link.record), code.cold_block());
            // All records return to the runtime at the same stages, which keeps them in order
            // there.
            let origin = port.next.then(|| {
                let before = self.record.get(code, Slot::Origin);
                let after = code.b.ins().iadd_imm_u(before, 1);
                let stages = code.b.ins().band_imm_u(after, (1 << STAGE_BITS) - 1);
                code.require(Truth::Dynamic(stages), spent);
                after
            });
            self.record.write_back(code, &shape.hull(), address, layout);
            origin
                .into_iter()
                .for_each(|it| Record::at(address, layout).set(code, Slot::Origin, it));
            code.jump(link.block);
            if !port.next {
                return;
            }
            code.enter(spent);
        }
        let (program, station) = (code.program, self.context.station);
        let stack =
            program.flow.fold_around(port.target).map(|(_, fold)| entry_bytes(program, fold));
        let cursor = if stack.is_some() {
            program.stack_cursor(station)
        } else {
            program.cursor(station, port)
        };
        if let Some(shortcut) = self.context.shortcut.filter(|it| it.cursor == cursor) {
            (shortcut.write)(code, self.record, shape);
        }
        let at = cursor as usize * size_of::<snet_abi::Port>();
        let ports = code.load(I64, code.frame, offset_of!(Frame, ports));
        let place = code.load(I64, ports, at + offset_of!(snet_abi::Port, next));
        let mut to = place;
        if stack.is_some() {
            let target = code.word(program.number(port.target).into());
            code.store(target, place, 0);
            to = code.b.ins().iadd_imm_u(place, 8);
        }
        self.record.write(code, &shape.hull(), to, layout);
        let next = code.b.ins().iadd_imm_u(place, i64::from(stack.unwrap_or(layout.stride)));
        code.store(next, ports, at + offset_of!(snet_abi::Port, next));
        let end = code.load(I64, ports, at + offset_of!(snet_abi::Port, end));
        let full = code.b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, next, end);
        code.rarely(full, |code| {
            let cursor = code.word(cursor.into());
            code.service(Service::PortFull, &[code.frame, cursor]);
        });
        code.jump(self.done);
    }
}
