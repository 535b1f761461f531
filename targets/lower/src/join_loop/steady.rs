//! The fast paths of a join loop, on which it is known at compile time which record fits which
//! pattern.
//!
//! Each tests sufficient conditions, and leaves everything else to the general code.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use snet_abi::{JoinCell, JoinLoop};
use snet_flow::Slot;
use snet_net::{LabelSet, Shape};

use super::{Loop, Next, Zip, add, loop_member, multiplies, next_cell, require_input};
use crate::boxes::outputs;
use crate::code::{Code, Truth};
use crate::record::Record;
use crate::region::{Shortcut, written_slots};
use crate::segment::Body;

/// Records that fit just one pattern, as one test of their masks can tell.
struct Side {
    slot: usize,
    present: LabelSet,
    absent: LabelSet,
    shape: Shape,
}

impl Side {
    /// The state of a cell in which such a record waits.
    fn header(&self) -> u32 {
        [JoinCell::LEFT, JoinCell::RIGHT][self.slot]
    }
}

impl Zip<'_> {
    /// The records that fit only the pattern in `slot`. `None` if no single label tells them from
    /// those that fit the other pattern.
    fn side(self, code: &Code, slot: usize) -> Option<Side> {
        let labels = code.program.labels;
        let [own, other] = [slot, 1 - slot].map(|slot| &self.cell.patterns[slot].labels);
        let usual = self.shape(code).matching(own, labels);
        let hull = usual.not_matching(other, labels).hull();
        let lacking = (other - &hull.may).iter().next().or((other - &hull.must).iter().next())?;
        let absent = &LabelSet::from_iter([lacking]) | &(labels.binding() - own);
        let shape = usual
            .filter_map(|cube| cube.must.is_disjoint(&absent).then(|| cube.edit(&absent, own)));
        (!shape.is_empty() && absent.is_disjoint(own)).then(|| Side {
            slot,
            present: own.clone(),
            absent,
            shape,
        })
    }

    fn require_side(self, code: &mut Code, address: Value, side: &Side, otherwise: Block) {
        let (record, shape) = (self.record(code, address), self.shape(code));
        self.require_side_of(code, (&record, shape), side, otherwise);
    }

    fn require_side_of(
        self,
        code: &mut Code,
        (record, shape): (&Record, &Shape),
        side: &Side,
        otherwise: Block,
    ) {
        let fits = record.test(code, &shape.hull(), &side.present, &side.absent);
        code.require(fits, otherwise);
        self.require_bypass(code, record, side.shape.clone(), otherwise);
        if side.slot == 0 {
            self.require_effective_join(code, record, &side.shape, otherwise);
        }
    }

    /// Joins two neighbours if the earlier fits the first pattern and the later the second.
    pub(super) fn join_in_order(
        self,
        code: &mut Code,
        records: [Value; 2],
        otherwise: Block,
        done: Block,
    ) {
        let Some((left, right)) = self.side(code, 0).zip(self.side(code, 1)) else {
            return code.jump(otherwise);
        };
        self.require_side(code, records[0], &left, otherwise);
        self.require_side(code, records[1], &right, otherwise);
        let mut shape = left.shape;
        shape.absorb(&right.shape);
        self.join(code, (records, &shape), records[1], None, None);
        code.jump(done);
    }

    /// The pattern that is likely to be the state's: the one whose labels the loop's body writes.
    fn state_slot(self, code: &Code) -> usize {
        let program = code.program;
        let mut written =
            self.callee.map(|callee| outputs(program, callee.station())).unwrap_or_default();
        for station in self.callee.map(|callee| callee.station()).into_iter().chain([self.station])
        {
            written.extend(written_slots(program, station).iter().filter_map(|slot| slot.label()));
        }
        let [left, right] = [0, 1].map(|slot| &self.cell.patterns[slot].labels);
        usize::from((right & &written).len() * left.len() > (left & &written).len() * right.len())
    }

    /// Generates the fast path of a state loop: the cell holds one state, the input fits the other
    /// pattern, and the join gives one new state. If the cell or the input is otherwise, continues
    /// in the block that is current afterwards.
    pub(super) fn try_steady_state(self, code: &mut Code, lp: Loop) {
        let slot = self.state_slot(code);
        let sides =
            self.feedback.and_then(|_| self.side(code, slot).zip(self.side(code, 1 - slot)));
        let Some((state, input)) = sides else { return };
        let (general, record, cell) = (code.cold_block(), lp.input(code), lp.cell(code));
        require_only(code, cell, &state, general);
        self.require_side(code, record, &input, general);
        match self.callee {
            Some(Next::Segment(body))
                if !body.stations.iter().any(|&it| multiplies(code.program, it)) =>
            {
                self.loop_without_port(code, lp, body, [&state, &input], general)
            }
            _ => self.join_through_port(code, lp, &state),
        }
        code.enter(general);
    }

    /// Joins the input with the cell's state, and empties the cell.
    fn join_with_state(self, code: &mut Code, lp: Loop, state: &Side, shortcut: Option<Shortcut>) {
        lp.set_state(code, JoinCell::EMPTY);
        let input = lp.input(code);
        let mut parts = [input; 2];
        parts[state.slot] = lp.waiting(code);
        self.join(code, (parts, self.shape(code)), input, lp.call_record, shortcut);
    }

    /// One join, whose new state is moved from the feedback port to the cell.
    fn join_through_port(self, code: &mut Code, lp: Loop, state: &Side) {
        self.note_join(code, lp);
        self.join_with_state(code, lp, state, None);
        let record = self.only_fed_back(code, lp, lp.advance);
        self.require_side(code, record, state, lp.joined);
        self.empty_feedback_port(code, record);
        let room = lp.waiting(code);
        self.copy(code, record, room, &state.shape.hull());
        lp.set_state(code, state.header());
        add(code, offset_of!(JoinLoop, held), 1);
        code.jump(lp.advance);
    }

    /// The MicroGrid's fast path, where the body is part of this function and stores the new state
    /// straight into the cell. That overtakes no record as long as the feedback port is empty. If
    /// the runtime takes the cells away during a call, it also sets a request, so that call's
    /// output never reaches the shortcut.
    fn loop_without_port(
        self,
        code: &mut Code,
        lp: Loop,
        body: &Body,
        [state, input]: [&Side; 2],
        general: Block,
    ) {
        let (program, layout) = (code.program, code.program.layout(self.station));
        let (ports, at) = self.feedback_port(code);
        let next = code.load(I64, ports, at);
        let with_one = code.load(I64, code.frame, loop_member(offset_of!(JoinLoop, one_fed_back)));
        let behind_next = code.b.ins().iadd_imm_u(next, i64::from(layout.stride));
        let is_empty = code.b.ins().icmp(IntCC::Equal, behind_next, with_one);
        code.require(Truth::Dynamic(is_empty), general);
        // The runtime can read the count only during a call, when exactly one cell is empty. So it
        // is adjusted once for the whole loop.
        add(code, offset_of!(JoinLoop, held), -1);

        let [turn, returned, leave] = code.blocks();
        let stations = body.stations.iter().copied().chain([self.station]);
        let written = Vec::from_iter(stations.flat_map(|it| written_slots(program, it)));
        let keys = (0..self.splits(program)).map(Slot::Key).filter(|it| written.contains(it));
        let keys = Vec::from_iter(keys);
        let write = |code: &mut Code, record: &Record, shape: &Shape| {
            self.reload(code, lp);
            let (to_port, current) = (code.cold_block(), lp.input(code));
            for &key in &keys {
                let [new, old] = [record, &self.record(code, current)].map(|it| it.get(code, key));
                let is_same = code.b.ins().icmp(IntCC::Equal, new, old);
                code.require(Truth::Dynamic(is_same), to_port);
            }
            self.require_side_of(code, (record, shape), state, to_port);
            let room = lp.waiting(code);
            record.write(code, &shape.hull(), room, layout);
            code.jump(returned);
            code.enter(to_port);
        };
        code.jump(turn);
        code.b.switch_to_block(turn);
        self.mark_first_stage_spent(code, lp);
        let shortcut = self.feedback.map(|cursor| Shortcut { cursor, write: &write });
        self.join_with_state(code, lp, state, shortcut);
        self.reload(code, lp);
        code.jump(lp.joined);

        code.enter(returned);
        lp.set_state(code, state.header());
        let (current, mut cell) = (lp.input(code), lp.cell(code));
        let next = code.b.ins().iadd_imm_u(current, i64::from(layout.stride));
        require_input(code, next, leave);
        if self.splits(program) > 0 {
            cell = next_cell(code);
            require_only(code, cell, state, leave);
        }
        self.require_side(code, next, input, leave);
        self.take_input(code, lp, next, cell);
        code.jump(turn);

        code.enter(leave);
        add(code, offset_of!(JoinLoop, held), 1);
        code.jump(lp.advance);
    }

    /// Under a split, takes the current input and cell from the frame after a call. If both stayed
    /// in registers, the allocator would spill them and load them for each use.
    fn reload(self, code: &mut Code, lp: Loop) {
        if self.splits(code.program) == 0 {
            return;
        }
        let [next, cells] = [offset_of!(JoinLoop, next), offset_of!(JoinLoop, cells)]
            .map(|offset| code.load(I64, code.frame, loop_member(offset)));
        let stride = code.program.layout(self.station).stride;
        let input = code.b.ins().iadd_imm_s(next, -i64::from(stride));
        let own = code.b.ins().iadd_imm_s(cells, -8);
        let cell = code.load(I64, own, 0);
        code.b.def_var(lp.input, input);
        code.b.def_var(lp.cell, cell);
    }
}

/// Leaves for `otherwise` unless the cell holds just one record, which is of this side.
fn require_only(code: &mut Code, cell: Value, side: &Side, otherwise: Block) {
    // The cell's queue is the high half of this word.
    let header = code.load(I64, cell, offset_of!(JoinCell, state));
    let holds_one = code.b.ins().icmp_imm_u(IntCC::Equal, header, i64::from(side.header()));
    code.require(Truth::Dynamic(holds_one), otherwise);
}
