//! The general case of a join loop: storing records in a [`JoinCell`] and taking them out.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use snet_abi::{JoinCell, JoinLoop, Service};
use snet_net::Cube;

use super::{Loop, Zip, add, loop_member};
use crate::code::{Code, Truth};

impl Loop {
    /// The address of the cell's oldest record.
    pub fn waiting(self, code: &mut Code) -> Value {
        let cell = self.cell(code);
        code.b.ins().iadd_imm_u(cell, size_of::<JoinCell>() as i64)
    }

    /// Sets the state of a cell that has no queue. The whole header is stored, since it is also
    /// loaded as one word.
    pub fn set_state(self, code: &mut Code, state: u32) {
        let (header, cell) = (code.word(state.into()), self.cell(code));
        code.store(header, cell, offset_of!(JoinCell, state));
    }
}

impl Zip<'_> {
    pub(super) fn copy(self, code: &mut Code, from: Value, to: Value, known: &Cube) {
        self.record(code, from).write_by_slots(code, known, to, code.program.layout(self.station));
    }

    /// Counts a waiting record as joined.
    pub(super) fn note_join(self, code: &mut Code, lp: Loop) {
        add(code, offset_of!(JoinLoop, held), -1);
        self.mark_first_stage_spent(code, lp);
    }

    /// In a star, sets the flag behind the cell's record which says that the replica's first stage
    /// has fired.
    pub(super) fn mark_first_stage_spent(self, code: &mut Code, lp: Loop) {
        if self.is_star(code.program) {
            let (one, stride) = (code.word(1), code.program.layout(self.station).stride);
            let cell = lp.cell(code);
            code.store(one, cell, size_of::<JoinCell>() + stride as usize);
        }
    }

    /// Writes the block [`Loop::offer`]: the record completes the cell, or else waits in it.
    pub(super) fn offer(self, code: &mut Code, lp: Loop) {
        let [record, slot] = [I64, I32].map(|ty| code.b.append_block_param(lp.offer, ty));
        code.b.switch_to_block(lp.offer);
        let [waits, stores, queues, held] = code.blocks();
        let cell = lp.cell(code);
        let state = code.load(I32, cell, offset_of!(JoinCell, state));
        let wanted = code.b.ins().bxor_imm_u(slot, i64::from(JoinCell::LEFT ^ JoinCell::RIGHT));
        let completes = code.b.ins().icmp(IntCC::Equal, state, wanted);
        code.require(Truth::Dynamic(completes), waits);
        let partner = self.take_waiting(code, lp);
        let is_left = code.b.ins().icmp_imm_s(IntCC::Equal, slot, i64::from(JoinCell::LEFT));
        code.b.ins().jump(lp.join, &[record.into(), partner.into(), is_left.into()]);

        code.enter(waits);
        code.branch(Truth::Dynamic(state), queues, stores);
        code.enter(stores);
        let room = lp.waiting(code);
        self.copy(code, record, room, &self.shape(code).hull());
        let header = code.b.ins().uextend(I64, slot);
        code.store(header, cell, offset_of!(JoinCell, state));
        code.jump(held);
        code.enter(queues);
        code.service(Service::Enqueue, &[code.frame, cell, record]);
        code.jump(held);

        code.enter(held);
        let (held, at) =
            (add(code, offset_of!(JoinLoop, held), 1), loop_member(offset_of!(JoinLoop, peak)));
        let peak = code.load(I64, code.frame, at);
        let peak = code.b.ins().umax(held, peak);
        code.store(peak, code.frame, at);
        code.jump(lp.advance);
    }

    /// Takes the oldest record out of the cell. It stays at the returned address until the box is
    /// called or the cell is used again.
    fn take_waiting(self, code: &mut Code, lp: Loop) -> Value {
        let [last, refills, done] = code.blocks();
        let (partner, oldest) = (code.b.append_block_param(done, I64), lp.waiting(code));
        self.note_join(code, lp);
        let cell = lp.cell(code);
        let queue = code.load(I32, cell, offset_of!(JoinCell, queue));
        code.branch(Truth::Dynamic(queue), refills, last);

        code.enter(last);
        lp.set_state(code, JoinCell::EMPTY);
        code.b.ins().jump(done, &[oldest.into()]);

        code.enter(refills);
        let copy = code.scratch(code.program.layout(self.station).stride);
        self.copy(code, oldest, copy, &self.shape(code).hull());
        code.service(Service::Dequeue, &[code.frame, cell]);
        code.b.ins().jump(done, &[copy.into()]);
        code.enter(done);
        partner
    }
}
