//! A zip of two patterns as a compiled loop.
//!
//! Only one side of such a zip ever waits. The runtime finds each record's [`JoinCell`], and the loop
//! either stores the record there or joins it with the one that waits. In a state loop it also calls
//! the body's box, and puts the state that comes back into the cell, all without leaving the function.
//! A star that keeps a state gets the same loop, which stops at a record that a zip would treat otherwise.

use std::collections::BTreeMap;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use snet_abi::{Fault, Frame, JoinCell, JoinLoop, PairPlan, Port, Service, StateLoopPlan};
use snet_flow::{NodeId, Op, Slot};
use snet_net::Cell;

use crate::Result;
use crate::boxes::Callee;
use crate::cells::{branch_on_bypass, join_parts};
use crate::code::{Code, Truth, Unit};
use crate::expr::FaultExit;
use crate::program::Program;
use crate::record::{Count, Record};
use crate::region::{Lead, each_stretch, walk, written_slots};

/// A table has room for a record in every entry, used or not, so wider records wait elsewhere.
const MAX_STRIDE: u32 = 256;
/// A cell's key has 64 bits.
const MAX_SPLITS: u32 = 2;

/// The functions of a zip, if it can have them.
pub(crate) fn pair_plan(
    unit: &mut Unit,
    station: NodeId,
    cell: &Cell,
    indices: &BTreeMap<NodeId, u32>,
) -> Result<Option<PairPlan>> {
    let program = unit.program;
    let is_plain = !cell.merges && cell.patterns.iter().all(|pattern| pattern.guard.is_none());
    let fits = program.layout(station).stride <= MAX_STRIDE
        && program.flow.graph[station].scope.splits <= MAX_SPLITS;
    let joins = !program.shapes[station].joined(cell, program.labels).is_empty();
    if !(program.is_threaded() && cell.patterns.len() == 2 && is_plain && fits && joins) {
        return Ok(None);
    }
    let mut state_loop = None;
    let mut zip = Zip { station, cell, callee: None, feedback: None };
    if let Some(feedback) = program.feedback_cursor(station) {
        let body = program.state_loops[&station].body.as_deref().unwrap_or_default();
        let callee = fused_callee(unit, station, body)?;
        let fused = callee.map(|_| Zip { callee, feedback: Some(feedback), ..zip });
        let fused_loop = fused.map(|fused| fused.define_loop(unit, "state")).transpose()?;
        zip.feedback = program.state_loops[&station].feeders.contains(&station).then_some(feedback);
        let body = body.iter().map(|station| indices[station]).collect();
        state_loop = Some(StateLoopPlan { feedback, body, fused_loop });
    }
    let (join_loop, neighbours) = (zip.define_loop(unit, "joins")?, zip.define_neighbours(unit)?);
    Ok(Some(PairPlan { join_loop, neighbours, state_loop }))
}

/// The first station of the body, if it is a box and each join becomes at most one record.
fn fused_callee(unit: &mut Unit, zip: NodeId, body: &[NodeId]) -> Result<Option<Callee>> {
    let (flow, region) = (unit.program.flow, &unit.program.regions[&zip]);
    let multiplies = |&it: &NodeId| matches!(&flow.graph[it].op, Op::Filter(f) if f.fan_out() > 1);
    let is_next =
        |box_: NodeId| region.ports.iter().filter(|port| port.target == box_).count() == 1;
    match body.first().map(|&first| (first, &flow.graph[first].op)) {
        Some((first, &Op::Call(call)))
            if is_next(first) && !region.steps.iter().any(multiplies) =>
        {
            Callee::import(unit, first, call).map(Some)
        }
        _ => Ok(None),
    }
}

#[derive(Clone, Copy)]
struct Zip<'z> {
    station: NodeId,
    cell: &'z Cell,
    /// The box to call for each join, in place of writing to its port.
    callee: Option<Callee>,
    /// The cursor of the port whose records may return to their cell at once.
    feedback: Option<u32>,
}

/// The values and blocks of one join loop.
#[derive(Clone, Copy)]
struct Loop {
    /// The address of its [`JoinLoop`].
    variables: Value,
    /// The current input record, and its cell.
    input: Value,
    cell: Value,
    /// Takes a record's address and its slot, and offers it to the cell.
    offer: Block,
    /// Takes the arguments of [`Zip::join`].
    join: Block,
    /// Goes on with the next input record.
    advance: Block,
}

impl Zip<'_> {
    /// A [`snet_abi::JoinLoopFn`].
    fn define_loop(self, unit: &mut Unit, role: &str) -> Result<u32> {
        unit.function(&unit.name_at(role, Some(self.cell.site)), (&[I64], &[]), |code, args| {
            let (variables, stride) = (args[0], code.program.layout(self.station).stride);
            let [head, offer, join, advance, exit] = [(); 5].map(|()| code.b.create_block());
            let cells = code.b.declare_var(I64);
            let first = code.load(I64, variables, offset_of!(JoinLoop, cells));
            code.b.def_var(cells, first);
            code.jump(head);

            code.b.switch_to_block(head);
            let input = code.load(I64, variables, offset_of!(JoinLoop, next));
            let end = code.load(I64, variables, offset_of!(JoinLoop, end));
            let has_input = code.b.ins().icmp(IntCC::UnsignedLessThan, input, end);
            code.require(Truth::Dynamic(has_input), exit);
            let next = code.b.ins().iadd_imm_u(input, i64::from(stride));
            code.store(next, variables, offset_of!(JoinLoop, next));
            let at = code.b.use_var(cells);
            let cell = code.load(I64, at, 0);
            if self.splits(code.program) > 0 {
                let later = code.b.ins().iadd_imm_u(at, 8);
                code.b.def_var(cells, later);
            }
            let lp = Loop { variables, input, cell, offer, join, advance };
            let misfit = code.cold_block();
            let slot = self.slot(code, input, misfit);
            code.b.ins().jump(offer, &[input.into(), slot.into()]);
            code.enter(misfit);
            self.take_misfit(code, lp, exit);
            self.offer(code, lp);

            code.enter(advance);
            code.jump(head);
            code.enter(exit);
            code.b.ins().return_(&[]);
        })
    }

    fn splits(self, program: &Program) -> u32 {
        program.flow.graph[self.station].scope.splits
    }

    fn record<'a>(self, code: &Code<'a, '_>, address: Value) -> Record<'a> {
        Record::at(address, code.program.layout(self.station))
    }

    fn is_star(self, program: &Program) -> bool {
        matches!(program.flow.graph[self.station].op, Op::Ladder(..))
    }

    /// Whether a record fits each pattern, as 0 or 1.
    fn fits(self, code: &mut Code, address: Value) -> [Value; 2] {
        let (record, known) =
            (self.record(code, address), code.program.shapes[self.station].hull());
        [0, 1].map(|slot| match record.matches(code, &known, &self.cell.patterns[slot].labels) {
            Truth::Known(fits) => code.b.ins().iconst(I8, i64::from(fits)),
            Truth::Dynamic(fits) => fits,
        })
    }

    /// The slot of a record that can wait in a cell: [`JoinCell::LEFT`] or [`JoinCell::RIGHT`]. Any
    /// other record leaves for `otherwise`.
    fn slot(self, code: &mut Code, address: Value, otherwise: Block) -> Value {
        let [left, right] = self.fits(code, address);
        let fits_one = code.b.ins().bxor(left, right);
        code.require(Truth::Dynamic(fits_one), otherwise);
        if self.is_star(code.program) {
            let bypasses = code.b.create_block();
            branch_on_bypass(code, self.station, &self.record(code, address), bypasses, otherwise);
            code.enter(bypasses);
        }
        let right = code.b.ins().uextend(I32, right);
        code.b.ins().iadd_imm_u(right, i64::from(JoinCell::LEFT))
    }

    /// Deals with an input record that cannot wait in a cell. A star's loop stops at it. A zip lets it
    /// through if it fits both patterns, as its join with itself, and otherwise raises a fault.
    fn take_misfit(self, code: &mut Code, lp: Loop, exit: Block) {
        if self.is_star(code.program) {
            let one = code.word(1);
            code.store(lp.input, lp.variables, offset_of!(JoinLoop, next));
            code.store(one, lp.variables, offset_of!(JoinLoop, is_stuck));
            return code.jump(exit);
        }
        let (record, [fits, _]) = (self.record(code, lp.input), self.fits(code, lp.input));
        let mut fault = FaultExit::default();
        fault.unless(code, Truth::Dynamic(fits), Fault::Endless.encode(self.cell.site.0));
        record.count_all(code, &code.program.shapes[self.station].hull(), Count::Retain);
        code.b.ins().jump(lp.join, &[lp.input.into(), lp.input.into(), fits.into()]);
        fault.close(code, &record, |code| code.jump(lp.advance));
    }

    /// Writes the blocks [`Loop::offer`] and [`Loop::join`].
    fn offer(self, code: &mut Code, lp: Loop) {
        let [record, slot] = [I64, I32].map(|ty| code.b.append_block_param(lp.offer, ty));
        code.b.switch_to_block(lp.offer);
        let [waits, stores, queues] = [(); 3].map(|()| code.b.create_block());
        let state = code.load(I32, lp.cell, offset_of!(JoinCell, state));
        let wanted = code.b.ins().bxor_imm_u(slot, i64::from(JoinCell::LEFT ^ JoinCell::RIGHT));
        let completes = code.b.ins().icmp(IntCC::Equal, state, wanted);
        code.require(Truth::Dynamic(completes), waits);
        let partner = self.take_waiting(code, lp);
        let is_left = code.b.ins().icmp_imm_s(IntCC::Equal, slot, i64::from(JoinCell::LEFT));
        code.b.ins().jump(lp.join, &[record.into(), partner.into(), is_left.into()]);

        let [later, earlier, is_left] =
            [I64, I64, I8].map(|ty| code.b.append_block_param(lp.join, ty));
        code.enter(lp.join);
        self.join(code, [later, earlier], is_left, Some(lp));
        self.take_fed_back(code, lp);

        code.enter(waits);
        let is_empty = code.b.ins().icmp_imm_s(IntCC::Equal, state, i64::from(JoinCell::EMPTY));
        code.branch(Truth::Dynamic(is_empty), stores, queues);
        code.enter(stores);
        self.store(code, lp, record, slot);
        code.enter(queues);
        code.service(Service::Enqueue, &[code.frame, lp.cell, record]);
        count_held(code, lp, 1);
        code.jump(lp.advance);
    }

    fn copy(self, code: &mut Code, from: Value, to: Value) {
        let (layout, known) =
            (code.program.layout(self.station), code.program.shapes[self.station].hull());
        self.record(code, from).write_by_slots(code, &known, to, layout);
    }

    /// Puts a record into the empty cell, and goes on with the next input.
    fn store(self, code: &mut Code, lp: Loop, record: Value, slot: Value) {
        let room = code.b.ins().iadd_imm_u(lp.cell, size_of::<JoinCell>() as i64);
        self.copy(code, record, room);
        code.store(slot, lp.cell, offset_of!(JoinCell, state));
        count_held(code, lp, 1);
        code.jump(lp.advance);
    }

    /// Takes the oldest record out of the cell. It stays at the returned address until the box is
    /// called or the cell is used again.
    fn take_waiting(self, code: &mut Code, lp: Loop) -> Value {
        let (last, refills, done) =
            (code.b.create_block(), code.cold_block(), code.b.create_block());
        let partner = code.b.append_block_param(done, I64);
        count_held(code, lp, -1);
        let oldest = code.b.ins().iadd_imm_u(lp.cell, size_of::<JoinCell>() as i64);
        let queue = code.load(I32, lp.cell, offset_of!(JoinCell, queue));
        code.branch(Truth::Dynamic(queue), refills, last);

        code.enter(last);
        let empty = code.int(JoinCell::EMPTY as i32);
        code.store(empty, lp.cell, offset_of!(JoinCell, state));
        code.b.ins().jump(done, &[oldest.into()]);

        code.enter(refills);
        let copy = code.scratch(code.program.layout(self.station).stride);
        self.copy(code, oldest, copy);
        code.service(Service::Dequeue, &[code.frame, lp.cell]);
        code.b.ins().jump(done, &[copy.into()]);
        code.enter(done);
        partner
    }

    /// Joins a record with one that came earlier, and takes the result through the region.
    /// `is_left` says whether the later one fits the first pattern.
    fn join(self, code: &mut Code, [later, earlier]: [Value; 2], is_left: Value, lp: Option<Loop>) {
        let (program, station) = (code.program, self.station);
        let parts = [(later, earlier), (earlier, later)];
        let parts = parts.map(|(yes, no)| code.b.ins().select(is_left, yes, no));
        let slots = program.layout(station).offsets.keys().copied();
        let seq_nos = Vec::from_iter(slots.filter(|slot| matches!(slot, Slot::Turn(_))));
        let mut written = written_slots(program, station);
        written.extend(&seq_nos);
        let (joined, _) = join_parts(code, station, self.cell, written, |_, slot| parts[slot]);
        // A join counts as caused by the record that completes it.
        for slot in seq_nos {
            let seq_no = self.record(code, later).get(code, slot);
            joined.set(code, slot, seq_no);
        }
        let shape = program.shapes[station].joined(self.cell, program.labels);
        let Some((callee, lp)) = self.callee.zip(lp) else {
            return walk(code, station, &joined, shape, Lead::default());
        };
        let (calls, done) = (code.b.create_block(), code.b.create_block());
        walk(
            code,
            station,
            &joined,
            shape,
            Lead { instead_of_port: Some((callee.station, calls)), ..Lead::default() },
        );
        code.jump(done);
        code.enter(calls);
        let current = code.load(I64, lp.variables, offset_of!(JoinLoop, call_record));
        let known = program.shapes[callee.station].hull();
        joined.write_by_slots(code, &known, current, program.layout(callee.station));
        add(code, lp.variables, offset_of!(JoinLoop, calls), 1);
        callee.call(code, &joined, current);
        code.jump(done);
        code.enter(done);
    }

    /// Ends a join. If it fed back one record for the same replica, that is offered next.
    ///
    /// The runtime may have taken the cells away during a box call. It has then cleared
    /// [`JoinLoop::one_fed_back`], so this touches nothing else before that test.
    fn take_fed_back(self, code: &mut Code, lp: Loop) {
        let Some(cursor) = self.feedback else { return code.jump(lp.advance) };
        let stride = code.program.layout(self.station).stride;
        let at = cursor as usize * size_of::<Port>() + offset_of!(Port, next);
        let ports = code.load(I64, code.frame, offset_of!(Frame, ports));
        let next = code.load(I64, ports, at);
        let expected = code.load(I64, lp.variables, offset_of!(JoinLoop, one_fed_back));
        let is_one = code.b.ins().icmp(IntCC::Equal, next, expected);
        code.require(Truth::Dynamic(is_one), lp.advance);
        let record = code.b.ins().iadd_imm_s(expected, -i64::from(stride));
        self.require_same_replica(code, [record, lp.input], lp.advance);
        let slot = self.slot(code, record, lp.advance);
        code.store(record, ports, at);

        let is_occupied = code.cold_block();
        let state = code.load(I32, lp.cell, offset_of!(JoinCell, state));
        let is_empty = code.b.ins().icmp_imm_s(IntCC::Equal, state, i64::from(JoinCell::EMPTY));
        code.require(Truth::Dynamic(is_empty), is_occupied);
        self.store(code, lp, record, slot);

        // The next join writes to the port again, so the record must leave it first.
        code.enter(is_occupied);
        let copy = code.scratch(stride);
        self.copy(code, record, copy);
        code.b.ins().jump(lp.offer, &[copy.into(), slot.into()]);
    }

    fn require_same_replica(self, code: &mut Code, records: [Value; 2], otherwise: Block) {
        for depth in 0..self.splits(code.program) {
            let [a, b] = records.map(|at| self.record(code, at).get(code, Slot::Key(depth)));
            let is_same = code.b.ins().icmp(IntCC::Equal, a, b);
            code.require(Truth::Dynamic(is_same), otherwise);
        }
    }

    /// A [`snet_abi::NeighboursFn`].
    fn define_neighbours(self, unit: &mut Unit) -> Result<u32> {
        let name = unit.name_at("neighbours", Some(self.cell.site));
        unit.function(&name, (&[], &[I64]), |code, _| {
            let stride = code.program.layout(self.station).stride;
            let stopped = each_stretch(code, 2 * stride, |code, earlier, stop| {
                let later = code.b.ins().iadd_imm_u(earlier, i64::from(stride));
                self.require_same_replica(code, [earlier, later], stop);
                let [a, b] = [earlier, later].map(|record| self.slot(code, record, stop));
                let (sum, both) = (code.b.ins().iadd(a, b), JoinCell::LEFT + JoinCell::RIGHT);
                let completes = code.b.ins().icmp_imm_s(IntCC::Equal, sum, i64::from(both));
                code.require(Truth::Dynamic(completes), stop);
                let is_left = code.b.ins().icmp_imm_s(IntCC::Equal, b, i64::from(JoinCell::LEFT));
                self.join(code, [later, earlier], is_left, None);
            });
            code.b.ins().return_(&[stopped]);
        })
    }
}

fn add(code: &mut Code, base: Value, offset: usize, change: i64) -> Value {
    let before = code.load(I64, base, offset);
    let after = code.b.ins().iadd_imm_s(before, change);
    code.store(after, base, offset);
    after
}

fn count_held(code: &mut Code, lp: Loop, change: i64) {
    let held = add(code, lp.variables, offset_of!(JoinLoop, held), change);
    if change > 0 {
        let peak = code.load(I64, lp.variables, offset_of!(JoinLoop, peak));
        let is_higher = code.b.ins().icmp(IntCC::UnsignedGreaterThan, held, peak);
        code.rarely(is_higher, |code| code.store(held, lp.variables, offset_of!(JoinLoop, peak)));
    }
}
