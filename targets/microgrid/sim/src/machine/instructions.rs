//! What the family instructions do on the core that issues them.

use super::Machine;
use super::events::Message;
use super::family::{Family, FamilyId, Mode, Place, Request, Strategy};
use super::thread::ThreadId;
use crate::isa::{FamilyOp, Op};
use crate::stats::Cause;
use crate::{Cycle, Fault};

pub fn require(holds: bool, rule: &'static str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::Protocol(rule)) }
}

impl Machine<'_> {
    pub(super) fn family_instruction(
        &mut self,
        id: ThreadId,
        operation: FamilyOp,
        op: &Op,
    ) -> Result<(), Fault> {
        let thread = &self.threads[id];
        let (a, b, own) = (thread.get(op.rs1), thread.get(op.rs2), thread.family);
        let (here, slot, now) = (thread.core, thread.slot, self.now);
        match operation {
            FamilyOp::Allocate => self.request_family(id, op, a)?,
            FamilyOp::Set => {
                let (family, _) = self.message(here, a, now)?;
                let family = &mut self.families[family];
                require(family.pc.is_none(), "a family's range or block is set after its create")?;
                require(op.funct7() != 2 || b != 0, "a family's step is set to zero")?;
                match op.funct7() {
                    0 => family.start = b as i64,
                    1 => family.limit = b as i64,
                    2 => family.step = b as i64,
                    _ => family.block = b,
                }
            }
            FamilyOp::Create => self.request_create(id, op, a, b)?,
            FamilyOp::Put => {
                let (family, arrival) = self.message(here, a, now)?;
                self.put(family, op.funct7(), b, arrival)?;
            }
            FamilyOp::Read => self.read_channel(id, op)?,
            FamilyOp::Share => self.share(id, a)?,
            FamilyOp::Get => {
                let (family, arrival) = self.message(here, a, now)?;
                let value = self.families[family].last_shared()?;
                let target = self.promise(id, op.rd, Cause::Family);
                let from = self.families[family].first_core;
                self.reply(from, target, value, arrival + self.config.family_event);
            }
            FamilyOp::Sync => {
                let (family, arrival) = self.message(here, a, now)?;
                require(self.families[family].pc.is_some(), "sync on a family before its create")?;
                let target = self.promise(id, op.rd, Cause::Family);
                self.families[family].syncs.push((target, arrival));
                self.answer_syncs(family);
            }
            FamilyOp::Detach => {
                let (family, arrival) = self.message(here, a, now)?;
                self.families[family].detached = Some(arrival);
                self.release_if_unused(family);
            }
            FamilyOp::Break => {
                let arrival = self.network.delegate(here, self.families[own].first_core, now);
                self.send(arrival, Message::Break, own, 0);
            }
            FamilyOp::Query => {
                let own = &self.families[own];
                let answers = [
                    here as u64,
                    self.config.cores,
                    slot as u64,
                    own.place.encode(),
                    own.is_exclusive().into(),
                ];
                self.threads[id].set(op.rd, answers[op.funct7()]);
            }
        }
        Ok(())
    }

    /// Sends a message to the family with this handle, and returns when it arrives.
    fn message(&mut self, from: usize, handle: u64, at: Cycle) -> Result<(FamilyId, Cycle), Fault> {
        let id = FamilyId::from_handle(handle);
        let granted = |family: &&Family| family.reply.is_none() || family.pc.is_some();
        match self.families.get(id).filter(granted) {
            Some(family) if family.detached.is_none() => {
                Ok((id, self.network.delegate(from, family.first_core, at)))
            }
            _ => Err(Fault::BadFamily { handle }),
        }
    }

    fn request_family(&mut self, id: ThreadId, op: &Op, code: u64) -> Result<(), Fault> {
        use Strategy::*;
        let here = self.threads[id].core;
        let place = match code {
            0 => self.families[self.threads[id].family].place,
            1 => Place { first: here, size: 1 },
            _ => Place::decode(code, self.cores.len()).ok_or(Fault::BadPlace { place: code })?,
        };
        let mode = [Mode::Plain, Mode::Suspend, Mode::Exclusive][op.funct7() % 4];
        let (strategy, cause) = match mode {
            Mode::Exclusive => (Single, Cause::Exclusive),
            _ => ([Normal, Exact, Single, Balanced][op.funct7() / 4], Cause::Family),
        };
        let cores = if matches!(strategy, Normal | Exact) { place.size } else { 1 };
        let mut family =
            Family::new(place, Request { mode, strategy, cores, least_load: u64::MAX });
        family.reply = Some(self.promise(id, op.rd, cause));
        let family = self.families.insert(family);
        let message = if strategy == Balanced { Message::Balance } else { Message::Allocate };
        let arrival = self.network.delegate(here, place.first, self.now);
        self.send(arrival, message, family, 0);
        Ok(())
    }

    fn request_create(&mut self, id: ThreadId, op: &Op, handle: u64, pc: u64) -> Result<(), Fault> {
        let thread = &self.threads[id];
        let (family, arrival) =
            self.message(thread.core, handle, thread.stores_done.max(self.now))?;
        self.program.op(pc).ok_or(Fault::BadJump { target: pc })?;
        require(self.families[family].pc.is_none(), "a family is created twice")?;
        self.send(arrival, Message::Create, family, 0);
        self.running_families += 1;
        let reply = self.promise(id, op.rd, Cause::Family);
        let family = &mut self.families[family];
        (family.pc, family.has_shared, family.reply) = (Some(pc), op.funct7() == 1, Some(reply));
        family.check_channels()
    }
}
