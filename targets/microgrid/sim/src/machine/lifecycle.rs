//! Creating a family's threads, and noticing that they have all ended.

use super::Machine;
use super::cores::{REGISTER_BLOCK, occupy};
use super::events::Message;
use super::family::FamilyId;
use super::schedule::fetch;
use super::thread::{END_OF_THREAD, State, Thread, ThreadId, WatchedCall};
use crate::Cycle;
use crate::isa::{A0, GLOBALS, GP, RA, SP, TP};

/// The registers that a thread needs: all 32 but `x0`, `gp` and `tp`, which are constants of its
/// slot.
const LOCALS: u64 = 29;

impl Machine<'_> {
    pub(super) fn create(&mut self, id: FamilyId, part: usize) {
        let here = self.families[id].first_core + part;
        // The first core does the set-up, and the others get its result along with the message.
        let ready = if part == 0 { self.set_up(id) } else { self.now };
        let family = &self.families[id];
        if part + 1 < family.parts.len() {
            let arrival = self.network.forward(here, ready);
            self.send(arrival, Message::Create, id, part + 1);
        }
        if let Some(target) = self.families[id].reply.take() {
            self.reply(here, target, id.handle(), ready);
        }

        let threads = self.claim_threads(id, part);
        self.settle(here, self.now);
        let core = &mut self.cores[here];
        core.families_created += 1;
        core.live_threads += threads;
        for _ in 0..threads {
            let core = &mut self.cores[here];
            let thread = core.free_slots.pop().unwrap_or_else(|| {
                self.threads.push(Thread::new(
                    here,
                    core.slots.len(),
                    self.uncore.memory.add_slot(self.program),
                ));
                core.slots.push(self.threads.len() - 1);
                core.ready.reserve(core.slots.len());
                self.threads.len() - 1
            });
            (self.threads[thread].family, self.threads[thread].part) = (id, part);
            self.start_thread(thread, ready);
        }
        if threads == 0 {
            self.finish_part(id, part, ready);
        }
    }

    /// Distributes the threads over the cores, and returns when the first core can start its own.
    fn set_up(&mut self, id: FamilyId) -> Cycle {
        if self.families[id].has_shared {
            self.shrink(id, 1);
        }
        let family = &mut self.families[id];
        let count = family.thread_count();
        let share = count.div_ceil(family.parts.len() as u64);
        let mut next = 0;
        for part in &mut family.parts {
            part.remaining = next..next + share.min(count - next);
            next = part.remaining.end;
        }
        let core = &mut self.cores[family.first_core];
        if let Some(pc) = family.pc.filter(|_| family.is_exclusive()) {
            *core.exclusive.creations.entry(pc).or_default() += 1;
        }
        occupy(&mut core.creator, self.now, self.config.family_create)
    }

    /// Takes entries and registers for as many threads as the part may have and the core can hold.
    fn claim_threads(&mut self, id: FamilyId, part: usize) -> u64 {
        let family = &mut self.families[id];
        let core = &mut self.cores[family.first_core + part];
        let shareds = u64::from(family.has_shared);
        let (each, common) = (LOCALS + shareds, GLOBALS as u64 - shareds);
        let room = match family.is_exclusive() {
            true => 1,
            false => (((core.blocks.free() + 1) * REGISTER_BLOCK - common) / each)
                .min(core.threads.free() + 1),
        };
        let block = if family.block == 0 { room } else { family.block.min(room) };
        let part = &mut family.parts[part];
        let threads =
            if part.stopped { 0 } else { block.min(part.remaining.end - part.remaining.start) };
        part.live_threads = threads;
        part.extra_threads = threads.saturating_sub(1);
        part.extra_blocks = (threads * each + common).div_ceil(REGISTER_BLOCK) - 1;
        core.threads.take(part.extra_threads, self.now);
        core.blocks.take(part.extra_blocks, self.now);
        threads
    }

    /// Runs the next index of its family in a slot.
    #[inline(always)]
    fn start_thread(&mut self, id: ThreadId, at: Cycle) {
        let thread = &mut self.threads[id];
        let family = &mut self.families[thread.family];
        let remaining = &mut family.parts[thread.part].remaining;
        thread.ordinal = remaining.start;
        remaining.start += 1;
        let entry = family.pc.and_then(|pc| self.code.at(pc));
        let (entry, line) = entry.expect("threads start only after a create with a code address");
        thread.line = line;
        thread.registers = [0; 64];
        thread.registers[RA] = END_OF_THREAD;
        thread.registers[SP] = thread.stack_top;
        thread.registers[GP] = self.program.global_pointer;
        thread.registers[TP] = thread.stack_top;
        thread.registers[A0] = family.index(thread.ordinal);
        (thread.pending, thread.returned, thread.state) = (0, false, State::Scheduled);
        thread.float = Default::default();
        thread.watched = WatchedCall::NONE;
        thread.outer_watched.clear();
        self.profile.jumped(self.program, thread, entry);
        let core = &mut self.cores[thread.core];
        core.threads_created += 1;
        let started = occupy(&mut core.starter, at, self.config.family_event);
        let (ready, cause) = fetch(core, &mut self.uncore, entry, started);
        self.queue(id, ready, cause);
    }

    #[inline(never)]
    pub(super) fn retire(&mut self, id: ThreadId) {
        let thread = &mut self.threads[id];
        let (family_id, index) = (thread.family, thread.part);
        let family = &mut self.families[family_id];
        if family.has_shared {
            family.chain.remove(&thread.ordinal);
        }
        let part = &family.parts[index];
        let has_successor = !part.stopped && !part.remaining.is_empty();
        self.settle_retirement(id, has_successor);
        if has_successor {
            return self.start_thread(id, self.now);
        }
        let (thread, part) = (&mut self.threads[id], &mut self.families[family_id].parts[index]);
        thread.state = State::Free;
        let core = &mut self.cores[thread.core];
        core.free_slots.push(id);
        core.live_threads -= 1;
        part.live_threads -= 1;
        if part.live_threads == 0 {
            self.finish_part(family_id, index, self.now + self.config.family_event);
        }
    }

    pub(super) fn stop_creating(&mut self, id: FamilyId, part: usize) {
        // The family may have ended while the break was on its way.
        if self.families.get(id).is_some() {
            let family = &mut self.families[id];
            family.parts[part].stopped = true;
            if part + 1 < family.parts.len() {
                let arrival = self.network.forward(family.first_core + part, self.now);
                self.send(arrival, Message::Break, id, part + 1);
            }
        }
    }

    fn finish_part(&mut self, id: FamilyId, part: usize, at: Cycle) {
        let family = &mut self.families[id];
        let first = family.first_core;
        let (core, finished) = (&mut self.cores[first + part], &mut family.parts[part]);
        core.threads.give_back(finished.extra_threads, self.now);
        core.blocks.give_back(finished.extra_blocks, self.now);
        finished.done = at;
        family.finished_parts += 1;
        if family.finished_parts == family.parts.len() {
            // Each core tells the next once it and all before it have finished.
            let mut done = family.parts[0].done;
            for (offset, next) in family.parts[1..].iter().enumerate() {
                done = self.network.forward(first + offset, done).max(next.done);
            }
            family.done = Some(done);
            self.running_families -= 1;
            self.answer_syncs(id);
            self.release_if_unused(id);
            self.answer_if_idle(done);
        }
        self.serve_waiting(first + part);
    }

    pub(super) fn answer_syncs(&mut self, id: FamilyId) {
        let family = &mut self.families[id];
        let Some(done) = family.done else { return };
        let hops = family.parts.len() - 1;
        let last = family.first_core + hops;
        for (target, arrival) in std::mem::take(&mut family.syncs) {
            let asked = arrival + self.config.family_event + hops as u64 * self.config.link;
            self.reply(last, target, 0, asked.max(done));
        }
    }

    pub(super) fn answer_if_idle(&mut self, at: Cycle) {
        if let Some(target) = self.awaiting_idle.take_if(|_| self.running_families == 1) {
            self.fill(target, 0, at);
        }
    }
}
