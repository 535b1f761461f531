//! The usual cases of a join loop, in which it is known at compile time which record is on which side.
//!
//! Each tests sufficient conditions, and leaves everything else to the general code.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use snet_abi::{JoinCell, JoinLoop};
use snet_net::{LabelSet, Shape};

use super::{Loop, Zip, add};
use crate::boxes::outputs;
use crate::code::{Code, Truth};
use crate::region::written_slots;

/// Records that fit just one pattern, as one test of their masks can tell.
struct Side {
    slot: usize,
    present: LabelSet,
    absent: LabelSet,
    shape: Shape,
}

impl Zip<'_> {
    /// `None` if no single label tells such records from those that fit the other pattern.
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
        let known = self.shape(code).hull();
        let fits = self.record(code, address).test(code, &known, &side.present, &side.absent);
        code.require(fits, otherwise);
        self.require_bypass(code, address, side.shape.clone(), otherwise);
        if side.slot == 0 {
            self.require_effective_join(code, address, &side.shape, otherwise);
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
        self.join(code, (records, &shape), records[1], None);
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

    /// In a state loop: the cell holds one state, the input is for the other pattern, and the join
    /// gives one new state. Goes on in the current block if that is not how the join begins.
    pub(super) fn try_steady_state(self, code: &mut Code, lp: Loop) {
        let slot = self.state_slot(code);
        let sides =
            self.feedback.and_then(|_| self.side(code, slot).zip(self.side(code, 1 - slot)));
        let Some((state, input)) = sides else { return };
        let (general, own) = (code.cold_block(), [JoinCell::LEFT, JoinCell::RIGHT][slot]);
        // The cell's queue is the high half of this word.
        let header = code.load(I64, lp.cell, offset_of!(JoinCell, state));
        let holds_one = code.b.ins().icmp_imm_u(IntCC::Equal, header, i64::from(own));
        code.require(Truth::Dynamic(holds_one), general);
        self.require_side(code, lp.input, &input, general);

        lp.set_state(code, JoinCell::EMPTY);
        self.note_join(code, lp);
        let mut parts = [lp.input; 2];
        parts[slot] = lp.waiting(code);
        self.join(code, (parts, self.shape(code)), lp.input, lp.call_record);

        let record = self.only_fed_back(code, lp, lp.advance);
        self.require_side(code, record, &state, lp.joined);
        self.empty_feedback_port(code, record);
        let room = lp.waiting(code);
        self.copy(code, record, room, &state.shape.hull());
        lp.set_state(code, own);
        add(code, offset_of!(JoinLoop, held), 1);
        code.jump(lp.advance);
        code.enter(general);
    }
}
