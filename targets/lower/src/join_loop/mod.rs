//! A zip of two patterns as a compiled loop.
//!
//! Only one side of such a zip ever waits. The runtime finds each record's [`JoinCell`], and the
//! loop either stores the record there or joins it with the one that waits. In a state loop it also
//! calls the body's box, and puts the state that comes back into the cell, all without leaving the
//! function. A star that keeps a state gets the same loop, which stops at a record that a zip would
//! treat otherwise.

mod cell;
mod steady;

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_frontend::Variable;
use snet_abi::{Fault, Frame, JoinCell, JoinLoop, PairPlan, Port, StateLoopPlan};
use snet_flow::{NodeId, Op, Slot};
use snet_net::{Call, Cell, Shape};

use crate::Result;
use crate::boxes::Callee;
use crate::cells::{branch_on_bypass, join_parts};
use crate::code::{Code, Truth, Unit};
use crate::expr::FaultExit;
use crate::program::Program;
use crate::record::{Record, RefChange};
use crate::region::{Shortcut, WalkOptions, each_in_fixed_run, walk, written_slots};
use crate::segment::{Body, fused_body};

/// The loop copies records slot by slot, so wider ones are left to the runtime's general zip.
const MAX_STRIDE: u32 = 256;
/// The most key words, since the runtime's table has keys of 64 bits.
const MAX_SPLITS: u32 = 2;

/// Whether a cell can have a join loop.
fn is_pair(program: &Program, station: NodeId, cell: &Cell) -> bool {
    let is_plain = !cell.merges && cell.patterns.iter().all(|pattern| pattern.guard.is_none());
    let fits = program.layout(station).stride <= MAX_STRIDE
        && program.flow.graph[station].scope.splits <= MAX_SPLITS;
    let joins = !program.shapes[station].joined(cell, program.labels).is_empty();
    cell.patterns.len() == 2 && is_plain && fits && joins
}

/// Joins two adjacent records and takes the result through the region, or else branches to
/// `otherwise` and leaves both untouched. Nothing may be waiting in the station's cells.
pub(crate) fn join_neighbours(
    code: &mut Code,
    station: NodeId,
    records: [Value; 2],
    otherwise: Block,
) {
    match &code.program.flow.graph[station].op {
        Op::Zip(cell) if is_pair(code.program, station, cell) => {
            Zip { station, cell, callee: None, feedback: None }
                .join_neighbours(code, records, otherwise)
        }
        _ => code.require(Truth::Known(false), otherwise),
    }
}

/// The functions of a zip, if it can have them.
pub(crate) fn pair_plan(unit: &mut Unit, station: NodeId, cell: &Cell) -> Result<Option<PairPlan>> {
    let program = unit.program;
    if !is_pair(program, station, cell) {
        return Ok(None);
    }
    let mut state_loop = None;
    let mut zip = Zip { station, cell, callee: None, feedback: None };
    if let Some(feedback) = program.feedback_cursor(station) {
        let body = program.state_loops[&station].body.as_deref().unwrap_or_default();
        let first = fused_call(program, station, body);
        let mut segment = None;
        let callee = match first {
            Some((first, call)) if program.is_threaded() => {
                Some(Next::Box(Callee::import(unit, first, call)?))
            }
            Some((first, _)) => Some(Next::Segment(segment.insert(Body::whole(unit, first)?))),
            None => None,
        };
        let fused = callee.map(|_| Zip { callee, feedback: Some(feedback), ..zip });
        let fused_loop = fused.map(|fused| fused.define_loop(unit, "state")).transpose()?;
        zip.feedback = program.state_loops[&station].feeders.contains(&station).then_some(feedback);
        let body = body.iter().map(|&station| program.number(station)).collect();
        state_loop = Some(StateLoopPlan { feedback, body, fused_loop });
    }
    let (join_loop, neighbours) = (zip.define_loop(unit, "joins")?, zip.define_neighbours(unit)?);
    Ok(Some(PairPlan { join_loop, neighbours, state_loop }))
}

/// Whether a station's region can make several records of one.
fn multiplies(program: &Program, station: NodeId) -> bool {
    let mut steps = program.regions[&station].steps.iter();
    steps.any(|&it| program.flow.graph[it].op.multiplies())
}

/// The first station of the body, if it is a box and each join becomes at most one record.
fn fused_call(program: &Program, zip: NodeId, body: &[NodeId]) -> Option<(NodeId, Call)> {
    let (flow, region) = (program.flow, &program.regions[&zip]);
    let is_next =
        |box_: NodeId| region.ports.iter().filter(|port| port.target == box_).count() == 1;
    let has_thread = program.is_threaded() || fused_body(program, zip).is_some();
    match body.first().map(|&first| (first, &flow.graph[first].op)) {
        Some((first, &Op::Call(call)))
            if is_next(first) && !multiplies(program, zip) && has_thread =>
        {
            Some((first, call))
        }
        _ => None,
    }
}

/// The first box of a state loop's body or, on the MicroGrid, the segment that begins with it.
#[derive(Clone, Copy)]
enum Next<'z> {
    Box(Callee),
    Segment(&'z Body),
}

impl Next<'_> {
    fn station(self) -> NodeId {
        match self {
            Next::Box(callee) => callee.station,
            Next::Segment(segment) => segment.stations[0],
        }
    }
}

#[derive(Clone, Copy)]
struct Zip<'z> {
    station: NodeId,
    cell: &'z Cell,
    /// The box to call for each join, in place of writing to its port.
    callee: Option<Next<'z>>,
    /// The cursor of the port whose records may return to their cell at once.
    feedback: Option<u32>,
}

/// The values and blocks of one join loop.
#[derive(Clone, Copy)]
struct Loop {
    /// The current input record, and its cell.
    input: Variable,
    cell: Variable,
    /// Where the record of a box call is put.
    call_record: Option<Value>,
    /// Takes a record's address and its slot, and offers it to the cell.
    offer: Block,
    /// Takes a record, its earlier partner, and whether the first fits the first pattern.
    join: Block,
    /// Runs after each join, and checks whether the join has fed a record back.
    joined: Block,
    /// Goes on with the next input record.
    advance: Block,
}

impl Loop {
    fn input(self, code: &mut Code) -> Value {
        code.b.use_var(self.input)
    }

    fn cell(self, code: &mut Code) -> Value {
        code.b.use_var(self.cell)
    }
}

/// Converts the offset of a member of [`JoinLoop`], which follows the frame in memory, to an offset
/// from the frame.
fn loop_member(offset: usize) -> usize {
    size_of::<Frame>() + offset
}

/// Adds to a member of the [`JoinLoop`], and returns its new value.
fn add(code: &mut Code, offset: usize, change: i64) -> Value {
    let before = code.load(I64, code.frame, loop_member(offset));
    let after = code.b.ins().iadd_imm_s(before, change);
    code.store(after, code.frame, loop_member(offset));
    after
}

/// Branches to `otherwise` if the address lies past the last input record.
fn require_input(code: &mut Code, input: Value, otherwise: Block) {
    let end = code.load(I64, code.frame, loop_member(offset_of!(JoinLoop, end)));
    let has_input = code.b.ins().icmp(IntCC::UnsignedLessThan, input, end);
    code.require(Truth::Dynamic(has_input), otherwise);
}

/// The cell of the next input record.
fn next_cell(code: &mut Code) -> Value {
    let cells = code.load(I64, code.frame, loop_member(offset_of!(JoinLoop, cells)));
    code.load(I64, cells, 0)
}

impl Zip<'_> {
    /// Makes an input record and its cell the current ones, and advances the position that the
    /// runtime sees.
    fn take_input(self, code: &mut Code, lp: Loop, input: Value, cell: Value) {
        let stride = code.program.layout(self.station).stride;
        let next = code.b.ins().iadd_imm_u(input, i64::from(stride));
        code.store(next, code.frame, loop_member(offset_of!(JoinLoop, next)));
        if self.splits(code.program) > 0 {
            add(code, offset_of!(JoinLoop, cells), 8);
        }
        code.b.def_var(lp.input, input);
        code.b.def_var(lp.cell, cell);
    }

    /// Defines a [`snet_abi::JoinLoopFn`].
    fn define_loop(self, unit: &mut Unit, role: &str) -> Result<u32> {
        unit.function(&unit.name_at(role, Some(self.cell.site)), (&[], &[]), |code, _| {
            let stride = code.program.layout(self.station).stride;
            let [head, offer, join, joined, advance, exit] = code.blocks();
            let call_record =
                self.callee.map(|it| code.scratch(code.program.layout(it.station()).stride));
            call_record
                .into_iter()
                .for_each(|it| code.store(it, code.frame, offset_of!(Frame, current)));
            let [input, cell] = [(); 2].map(|()| code.b.declare_var(I64));
            let lp = Loop { input, cell, call_record, offer, join, joined, advance };
            let first = code.load(I64, code.frame, loop_member(offset_of!(JoinLoop, next)));
            code.b.def_var(lp.input, first);
            code.jump(head);

            code.b.switch_to_block(head);
            let input = lp.input(code);
            require_input(code, input, exit);
            let cell = next_cell(code);
            self.take_input(code, lp, input, cell);
            self.try_steady_state(code, lp);
            let misfit = code.cold_block();
            let slot = self.slot(code, input, misfit);
            code.b.ins().jump(offer, &[input.into(), slot.into()]);
            code.enter(misfit);
            self.handle_misfit(code, lp, exit);
            self.offer(code, lp);

            let [later, earlier, is_left] =
                [I64, I64, I8].map(|ty| code.b.append_block_param(join, ty));
            code.enter(join);
            self.join_either_way(code, [later, earlier], is_left, call_record);
            code.jump(joined);
            code.enter(joined);
            self.take_fed_back(code, lp);

            code.enter(advance);
            let input = lp.input(code);
            let next = code.b.ins().iadd_imm_u(input, i64::from(stride));
            code.b.def_var(lp.input, next);
            code.jump(head);
            code.enter(exit);
            code.b.ins().return_(&[]);
        })
    }

    fn splits(self, program: &Program) -> u32 {
        program.flow.graph[self.station].scope.splits
    }

    fn is_star(self, program: &Program) -> bool {
        matches!(program.flow.graph[self.station].op, Op::StarCell(..))
    }

    fn shape<'a>(self, code: &Code<'a, '_>) -> &'a Shape {
        &code.program.shapes[self.station]
    }

    fn record<'a>(self, code: &Code<'a, '_>, address: Value) -> Record<'a> {
        Record::at(address, code.program.layout(self.station))
    }

    /// Whether a record fits each pattern, as 0 or 1.
    fn fits(self, code: &mut Code, address: Value) -> [Value; 2] {
        let (record, known) = (self.record(code, address), self.shape(code).hull());
        [0, 1].map(|slot| match record.matches(code, &known, &self.cell.patterns[slot].labels) {
            Truth::Known(fits) => code.b.ins().iconst(I8, i64::from(fits)),
            Truth::Dynamic(fits) => fits,
        })
    }

    /// In a star, leaves for `otherwise` unless a record of this shape would bypass a spent cell.
    fn require_bypass(self, code: &mut Code, record: &Record, shape: Shape, otherwise: Block) {
        if self.is_star(code.program) {
            let bypasses = code.b.create_block();
            branch_on_bypass(code, self.station, (record, shape), bypasses, otherwise);
            code.enter(bypasses);
        }
    }

    /// In a star, leaves for `otherwise` if a record of the first pattern would give a join that
    /// bypasses the rest of its stage. Such a join would have to stay ahead of later input.
    fn require_effective_join(
        self,
        code: &mut Code,
        record: &Record,
        shape: &Shape,
        otherwise: Block,
    ) {
        if self.is_star(code.program) {
            let [own, other] = [0, 1].map(|slot| &self.cell.patterns[slot].labels);
            // Labels that are known to be present are not looked for in the record.
            let joined = shape.matching(own, code.program.labels);
            let joined = joined.edit(other, other);
            let enters = code.b.create_block();
            branch_on_bypass(code, self.station, (record, joined), otherwise, enters);
            code.enter(enters);
        }
    }

    /// The slot of a record that can wait in a cell: [`JoinCell::LEFT`] or [`JoinCell::RIGHT`]. Any
    /// other record leaves for `otherwise`.
    fn slot(self, code: &mut Code, address: Value, otherwise: Block) -> Value {
        let [left, right] = self.fits(code, address);
        let fits_one = code.b.ins().bxor(left, right);
        code.require(Truth::Dynamic(fits_one), otherwise);
        let record = self.record(code, address);
        self.require_bypass(code, &record, self.shape(code).clone(), otherwise);
        if self.is_star(code.program) {
            let checked = code.b.create_block();
            code.require(Truth::Dynamic(left), checked);
            self.require_effective_join(code, &record, self.shape(code), otherwise);
            code.jump(checked);
            code.enter(checked);
        }
        let right = code.b.ins().uextend(I32, right);
        code.b.ins().iadd_imm_u(right, i64::from(JoinCell::LEFT))
    }

    /// Deals with an input record that cannot wait in a cell. A star's loop stops at it. A zip lets
    /// it through if it fits both patterns, as its join with itself, and otherwise raises a fault.
    fn handle_misfit(self, code: &mut Code, lp: Loop, exit: Block) {
        let input = lp.input(code);
        if self.is_star(code.program) {
            let one = code.word(1);
            code.store(input, code.frame, loop_member(offset_of!(JoinLoop, next)));
            code.store(one, code.frame, loop_member(offset_of!(JoinLoop, met_misfit)));
            return code.jump(exit);
        }
        let (record, [fits, _]) = (self.record(code, input), self.fits(code, input));
        let mut fault = FaultExit::default();
        fault.unless(code, Truth::Dynamic(fits), Fault::Endless.encode(self.cell.site.0));
        record.adjust_all_refs(code, &self.shape(code).hull(), RefChange::Retain);
        code.b.ins().jump(lp.join, &[input.into(), input.into(), fits.into()]);
        fault.close(code, &record, |code| code.jump(lp.advance));
    }

    /// Joins a record with an earlier one. `is_left` says whether the later fits the first pattern.
    fn join_either_way(
        self,
        code: &mut Code,
        [later, earlier]: [Value; 2],
        is_left: Value,
        call_record: Option<Value>,
    ) {
        let parts = [(later, earlier), (earlier, later)];
        let parts = parts.map(|(yes, no)| code.b.ins().select(is_left, yes, no));
        self.join(code, (parts, self.shape(code)), later, call_record, None);
    }

    /// Joins a record of this shape for each pattern, and takes the result through the region. If
    /// that leads to the box, calls it with the result at `call_record`. The shortcut is for a
    /// segment.
    fn join(
        self,
        code: &mut Code,
        (parts, shape): ([Value; 2], &Shape),
        later: Value,
        call_record: Option<Value>,
        shortcut: Option<Shortcut>,
    ) {
        let (program, station) = (code.program, self.station);
        let slots = program.layout(station).offsets.keys().copied();
        let seq_nos = Vec::from_iter(slots.filter(|slot| matches!(slot, Slot::SeqNo(_))));
        let mut written = written_slots(program, station);
        written.extend(&seq_nos);
        let (joined, _) =
            join_parts(code, station, (self.cell, shape), written, |_, slot| parts[slot]);
        // A join counts as caused by the record that completes it.
        for slot in seq_nos {
            let seq_no = self.record(code, later).get(code, slot);
            joined.set(code, slot, seq_no);
        }
        let shape = shape.joined(self.cell, program.labels);
        let Some((callee, current)) = self.callee.zip(call_record) else {
            return walk(code, station, &joined, shape, WalkOptions::default());
        };
        let [calls, done] = code.blocks();
        let options = WalkOptions {
            instead_of_port: Some((callee.station(), calls)),
            ..WalkOptions::default()
        };
        walk(code, station, &joined, shape, options);
        code.jump(done);
        code.enter(calls);
        let known = program.shapes[callee.station()].hull();
        joined.write_by_slots(code, &known, current, program.layout(callee.station()));
        // With a shortcut each call takes one input record, and the runtime counts those.
        if shortcut.is_none() {
            add(code, offset_of!(JoinLoop, calls), 1);
        }
        match callee {
            Next::Segment(segment) => segment.run(code, current, shortcut),
            Next::Box(callee) => callee.call(code, &joined, current),
        }
        code.jump(done);
        code.enter(done);
    }

    /// Ends a join. If it fed back one record for the same replica, that is offered next.
    fn take_fed_back(self, code: &mut Code, lp: Loop) {
        if self.feedback.is_none() {
            return code.jump(lp.advance);
        }
        let record = self.only_fed_back(code, lp, lp.advance);
        let slot = self.slot(code, record, lp.advance);
        self.empty_feedback_port(code, record);
        // The next join writes to the port again, so the record must leave it first.
        let copy = code.scratch(code.program.layout(self.station).stride);
        self.copy(code, record, copy, &self.shape(code).hull());
        code.b.ins().jump(lp.offer, &[copy.into(), slot.into()]);
    }

    /// The address of the feedback port's `next`, as a base and an offset.
    fn feedback_port(self, code: &mut Code) -> (Value, usize) {
        let cursor = self.feedback.expect("only a state loop has the port") as usize;
        let ports = code.load(I64, code.frame, offset_of!(Frame, ports));
        (ports, cursor * size_of::<Port>() + offset_of!(Port, next))
    }

    /// The only record in the feedback port, if it is for the current replica and may return at
    /// once.
    ///
    /// The runtime may have taken the cells and the input away during a box call. It has then
    /// cleared [`JoinLoop::one_fed_back`], so nothing touches them before this test.
    fn only_fed_back(self, code: &mut Code, lp: Loop, otherwise: Block) -> Value {
        let (ports, at) = self.feedback_port(code);
        let next = code.load(I64, ports, at);
        let expected = code.load(I64, code.frame, loop_member(offset_of!(JoinLoop, one_fed_back)));
        let is_one = code.b.ins().icmp(IntCC::Equal, next, expected);
        code.require(Truth::Dynamic(is_one), otherwise);
        let stride = code.program.layout(self.station).stride;
        let record = code.b.ins().iadd_imm_s(expected, -i64::from(stride));
        let input = lp.input(code);
        self.require_same_replica(code, [record, input], otherwise);
        record
    }

    fn empty_feedback_port(self, code: &mut Code, only_record: Value) {
        let (ports, at) = self.feedback_port(code);
        code.store(only_record, ports, at);
    }

    fn require_same_replica(self, code: &mut Code, records: [Value; 2], otherwise: Block) {
        for depth in 0..self.splits(code.program) {
            let [a, b] = records.map(|at| self.record(code, at).get(code, Slot::Key(depth)));
            let is_same = code.b.ins().icmp(IntCC::Equal, a, b);
            code.require(Truth::Dynamic(is_same), otherwise);
        }
    }

    /// Joins two records and takes the result through the region, or else leaves for `otherwise`.
    fn join_neighbours(self, code: &mut Code, [earlier, later]: [Value; 2], otherwise: Block) {
        self.require_same_replica(code, [earlier, later], otherwise);
        let [other_way, done] = code.blocks();
        self.join_in_order(code, [earlier, later], other_way, done);
        code.enter(other_way);
        let [a, b] = [earlier, later].map(|record| self.slot(code, record, otherwise));
        let completes = code.b.ins().icmp(IntCC::NotEqual, a, b);
        code.require(Truth::Dynamic(completes), otherwise);
        let is_left = code.b.ins().icmp_imm_s(IntCC::Equal, b, i64::from(JoinCell::LEFT));
        self.join_either_way(code, [later, earlier], is_left, None);
        code.jump(done);
        code.enter(done);
    }

    /// Defines a [`snet_abi::NeighboursFn`].
    fn define_neighbours(self, unit: &mut Unit) -> Result<u32> {
        let name = unit.name_at("neighbours", Some(self.cell.site));
        unit.function(&name, (&[], &[I64]), |code, _| {
            let stride = code.program.layout(self.station).stride;
            let stopped = each_in_fixed_run(code, 2 * stride, |code, earlier, stop| {
                let later = code.b.ins().iadd_imm_u(earlier, i64::from(stride));
                self.join_neighbours(code, [earlier, later], stop);
            });
            code.b.ins().return_(&[stopped]);
        })
    }
}
