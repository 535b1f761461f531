//! Reserving contexts for a family, and giving them back.
//!
//! A context is a family entry, a thread entry and a register block on one core. A request takes
//! one on each core along the link network, and the last core's commit travels back to the first.

use super::Machine;
use super::cores::occupy;
use super::events::Message;
use super::family::{FamilyId, Mode, Part, Strategy};
use crate::Cycle;

impl Machine<'_> {
    pub(super) fn balance(&mut self, id: FamilyId, offset: usize) {
        let family = &mut self.families[id];
        let here = family.place.first + offset;
        let core = &self.cores[here];
        let load = if core.has_context() { core.families.used() } else { u64::MAX };
        if load < family.request.least_load {
            (family.request.least_load, family.first_core) = (load, here);
        }
        if offset + 1 < family.place.size {
            let arrival = self.network.forward(here, self.now);
            self.send(arrival, Message::Balance, id, offset + 1);
        } else {
            let arrival = self.network.delegate(here, family.first_core, self.now);
            self.send(arrival, Message::Allocate, id, 0);
        }
    }

    pub(super) fn allocate(&mut self, id: FamilyId, part: usize) {
        let family = &self.families[id];
        let (here, request) = (family.first_core + part, family.request);
        let core = &mut self.cores[here];
        if request.mode == Mode::Exclusive {
            core.exclusive.queue.push_back(id);
            return self.grant_exclusive(here);
        }
        let handled = occupy(&mut core.allocator, self.now, self.config.family_event);
        if core.has_context() {
            self.reserve_context(id);
            if part + 1 < request.cores {
                let arrival = self.network.forward(here, handled);
                self.send(arrival, Message::Allocate, id, part + 1);
            } else {
                self.answer_allocation(id, here, handled);
            }
        } else if part > 0 && request.strategy == Strategy::Normal {
            self.shrink(id, 1 << part.ilog2());
            self.answer_allocation(id, here, handled);
        } else if request.mode == Mode::Suspend {
            core.waiting.push_back(id);
        } else {
            self.shrink(id, 0);
            self.answer_allocation(id, here, handled);
        }
    }

    /// Adds the next core to a family.
    pub(super) fn reserve_context(&mut self, id: FamilyId) {
        let family = &mut self.families[id];
        let core = &mut self.cores[family.first_core + family.parts.len()];
        family.parts.push(Part::default());
        for table in [&mut core.families, &mut core.threads, &mut core.blocks] {
            table.take(1, self.now);
        }
    }

    /// Gives back all but the first `parts` cores of a family that has not started.
    pub(super) fn shrink(&mut self, id: FamilyId, parts: usize) {
        let family = &mut self.families[id];
        let unused = family.first_core + parts..family.first_core + family.parts.len();
        family.parts.truncate(parts);
        unused.for_each(|core| self.free_context(core));
    }

    fn free_context(&mut self, here: usize) {
        let core = &mut self.cores[here];
        for table in [&mut core.families, &mut core.threads, &mut core.blocks] {
            table.give_back(1, self.now);
        }
        self.serve_waiting(here);
    }

    pub(super) fn serve_waiting(&mut self, here: usize) {
        while self.cores[here].has_context()
            && let Some(id) = self.cores[here].waiting.pop_front()
        {
            self.allocate(id, self.families[id].parts.len());
        }
    }

    fn grant_exclusive(&mut self, here: usize) {
        let core = &mut self.cores[here];
        let place = &mut core.exclusive;
        let next = place.queue.pop_front_if(|_| place.holder.is_none());
        place.queue_length.set(place.queue.len() as u64, self.now);
        if let Some(id) = next {
            (place.holder, place.held_since) = (Some(id), self.now);
            place.grants += 1;
            self.families[id].parts.push(Part::default());
            let handled = occupy(&mut core.allocator, self.now, self.config.family_event);
            self.answer_allocation(id, here, handled);
        }
    }

    /// Sends the handle back from core `last`, or zero if the family has no core.
    fn answer_allocation(&mut self, id: FamilyId, last: usize, at: Cycle) {
        let family = &mut self.families[id];
        let (first, reply, failed) =
            (family.first_core, family.reply.take(), family.parts.is_empty());
        let at = (first + 1..=last).rev().fold(at, |at, core| self.network.back(core, at));
        if failed {
            self.families.remove(id);
            self.failed_allocations += 1;
        }
        if let Some(target) = reply {
            self.reply(first, target, if failed { 0 } else { id.handle() }, at);
        }
    }

    /// Starts to free a family that is detached, and has ended or was never created.
    pub(super) fn release_if_unused(&mut self, id: FamilyId) {
        let family = &self.families[id];
        let unused = if family.pc.is_some() { family.done } else { Some(0) };
        if let (Some(detached), Some(unused)) = (family.detached, unused) {
            self.send(detached.max(unused).max(self.now), Message::Release, id, 0);
        }
    }

    pub(super) fn release(&mut self, id: FamilyId, part: usize) {
        let family = &self.families[id];
        let (here, exclusive) = (family.first_core + part, family.is_exclusive());
        if part + 1 < family.parts.len() {
            let arrival = self.network.forward(here, self.now);
            self.send(arrival, Message::Release, id, part + 1);
        } else {
            self.families.remove(id);
        }
        if exclusive {
            let place = &mut self.cores[here].exclusive;
            place.holder = None;
            place.held_cycles += self.now - place.held_since;
            self.grant_exclusive(here);
        } else {
            self.free_context(here);
        }
    }
}
