//! Which thread a core runs next, and when.

use super::cores::Ready;
use super::pipeline::Yield;
use super::profile::Cost;
use super::thread::{END_OF_THREAD, State, Target, ThreadId};
use super::{Event, Halt, Machine};
use crate::stats::Cause;
use crate::{Cycle, Fault, NEVER};

/// A core that is this many cycles ahead of the chip starts no further thread. Further ahead,
/// it would book shared buses before its neighbours had their turn.
const RUN_AHEAD: Cycle = 8;

impl Machine<'_> {
    /// Lets a core issue until it needs the rest of the chip to catch up.
    #[inline]
    pub(super) fn step(&mut self, index: usize) -> Result<(), Halt> {
        if self.cores[index].next_step != self.now {
            return Ok(());
        }
        // Whatever the rest of the chip wakes from now on queues behind those ready by this time.
        let settled = self.now + self.config.refill;
        loop {
            self.run_thread(index)?;
            let core = &self.cores[index];
            let may_go_on = core.current.is_none() && core.clock < self.now + RUN_AHEAD;
            if !may_go_on || core.ready.front().is_none_or(|next| next.at > settled) {
                break;
            }
        }
        self.cores[index].next_step = NEVER;
        self.plan_step(index);
        Ok(())
    }

    /// Gives the pipeline to the next thread until it switches or pauses.
    #[inline]
    fn run_thread(&mut self, index: usize) -> Result<(), Halt> {
        let core = &mut self.cores[index];
        let mut cost = Cost::default();
        let id = core.current.take().unwrap_or_else(|| {
            let next = core.ready.pop_front().expect("a step is planned only for a ready thread");
            let gap = core.pass(next.at, next.cause);
            *(if next.cause.is_waiting() { &mut cost.waiting } else { &mut cost.cycles }) = gap;
            next.thread
        });

        let function = self.program.function_at(self.threads[id].pc);
        let (clock, instructions) = (core.clock, core.instructions);
        let outcome = self.issue(id);
        let core = &self.cores[index];
        cost.instructions = core.instructions - instructions;
        cost.cycles += core.clock - clock;
        let thread = &mut self.threads[id];
        thread.spent.working += cost.cycles;
        self.profile.charge(thread, function, cost);
        self.dispose(id, outcome?)
    }

    #[inline]
    fn dispose(&mut self, id: ThreadId, why: Yield) -> Result<(), Halt> {
        let thread = &mut self.threads[id];
        let clock = self.cores[thread.core].clock;
        match why {
            Yield::Pause => self.cores[thread.core].current = Some(id),
            Yield::Jump(END_OF_THREAD) => self.end_thread(id, clock),
            Yield::Jump(target) => {
                let Some(op) = self.program.op(target) else {
                    return Err(Halt::Fault(id, Fault::BadJump { target }));
                };
                thread.pc = target;
                self.profile.jumped(self.program, thread, op.function);
                self.fetch_and_queue(id, clock);
            }
            Yield::Until(at, cause) => self.queue(id, at, cause),
            Yield::Empty(register) => thread.state = State::Suspended(register),
        }
        Ok(())
    }

    /// Retires a thread that has returned, once nothing is on its way to its registers.
    fn end_thread(&mut self, id: ThreadId, at: Cycle) {
        let thread = &mut self.threads[id];
        match thread.last_to_arrive(u64::MAX, at) {
            Some((register, arrival)) if !arrival.is_known() => {
                thread.state = State::Suspended(register);
                thread.returned = true;
            }
            last => {
                thread.state = State::Retiring;
                let at = last.map_or(at, |(_, arrival)| arrival.at).max(thread.stores_done);
                self.events.post(at, Event::Retire(id));
            }
        }
    }

    /// Queues a thread for when the line of its next instruction is in the cache.
    #[inline(always)]
    pub(super) fn fetch_and_queue(&mut self, id: ThreadId, at: Cycle) {
        let thread = &self.threads[id];
        match self.hierarchy.fetch(thread.core, thread.pc, at) {
            filled if filled > at => self.queue(id, filled, Cause::Fetch),
            _ => self.queue(id, at, Cause::Switch),
        }
    }

    #[inline(always)]
    fn queue(&mut self, thread: ThreadId, at: Cycle, cause: Cause) {
        let index = self.threads[thread].core;
        let (queue, at) = (&mut self.cores[index].ready, at + self.config.refill);
        let ready = Ready { at, thread, cause };
        if queue.back().is_none_or(|last| last.at <= at) {
            queue.push_back(ready);
        } else {
            queue.insert(queue.partition_point(|other| other.at <= at), ready);
        }
        self.plan_step(index);
    }

    #[inline(always)]
    fn plan_step(&mut self, index: usize) {
        let core = &mut self.cores[index];
        let at = match (core.current, core.ready.front()) {
            (Some(_), _) => core.clock,
            (None, Some(next)) => next.at.max(core.clock),
            (None, None) => return,
        };
        if at < core.next_step {
            core.next_step = at;
            self.events.post(at, Event::Step(index));
        }
    }

    /// Gives a promised register its value and time, and wakes its thread if that waits for it.
    pub(super) fn fill(&mut self, Target { thread: id, register }: Target, value: u64, at: Cycle) {
        let thread = &mut self.threads[id];
        // Nothing waits for x0, so its thread may be gone; writing it has no effect either way.
        thread.set(register, value);
        let arrival = &mut thread.arrivals[usize::from(register)];
        arrival.at = at;
        let cause = arrival.cause;
        if thread.state == State::Suspended(register) {
            thread.state = State::Scheduled;
            if thread.returned { self.end_thread(id, at) } else { self.queue(id, at, cause) }
        }
    }

    /// Fills a register with a reply that leaves core `from` at the given time.
    pub(super) fn reply(&mut self, from: usize, target: Target, value: u64, at: Cycle) {
        let at = self.network.delegate(from, self.threads[target.thread].core, at);
        self.fill(target, value, at);
    }
}
