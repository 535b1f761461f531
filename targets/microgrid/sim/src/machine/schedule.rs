//! Which thread a core runs next, and when.

use super::cores::{Core, FETCH_ENTRIES};
use super::events::Event;
use super::pipeline::{self, Instruction, Uncore, Yield};
use super::profile::Cost;
use super::thread::{Arrival, END_OF_THREAD, State, Target, ThreadId};
use super::{Halt, Machine};
use crate::isa::{A0, Kind};
use crate::stats::Cause;
use crate::{Cycle, Fault, Mark, NEVER, Probe};

/// A core that is this many cycles ahead of the chip starts no further thread. If it ran further
/// ahead, it would book shared buses before its neighbours could.
const RUN_AHEAD: Cycle = 8;

/// Fetches the line of an instruction. Returns when a thread is ready to issue it, and why not sooner.
#[inline(always)]
pub fn fetch(core: &mut Core, uncore: &mut Uncore, op: &Instruction, at: Cycle) -> (Cycle, Cause) {
    core.fetches += 1;
    let entry = &mut core.fetched[usize::from(op.fetch_entry) % FETCH_ENTRIES];
    if *entry == op.line_end {
        return (at, Cause::Switch);
    }
    let filled = uncore.hierarchy.fetch(core.index, op.pc.into(), at);
    // No later fetch is for a time before the chip's.
    *entry = if filled <= uncore.now { op.line_end } else { 0 };
    (filled.max(at), if filled > at { Cause::Fetch } else { Cause::Switch })
}

impl Machine<'_> {
    #[cold]
    fn report_call(&mut self, slot: ThreadId) {
        let thread = &self.threads[slot];
        let (what, count) = (thread.registers[A0] as i64, self.profile.name_number(thread) as u64);
        let (core, cycle) = (thread.core, self.cores[thread.core].clock);
        let chip = Probe { cycle, memory: &self.uncore.memory, threads: &self.threads };
        self.host.call(&Mark { what, count, cycle, core, slot, spent: thread.spent() }, &chip);
    }

    /// Lets a core issue until it needs the rest of the chip to catch up.
    #[inline(always)]
    pub(super) fn step(&mut self, index: usize) -> Result<(), Box<Halt>> {
        let mut core = &mut self.cores[index];
        if core.next_step != self.now {
            return Ok(());
        }
        let mut next = *core.ready.front().expect("a step is planned only for a ready thread");
        loop {
            core.ready.remove_front();
            let (id, mut start) = (next.thread as ThreadId, core.clock);
            let thread = &mut self.threads[id];
            thread.prefetch();
            (core.current, core.clock) = (id, next.at.max(start));
            core.stalls[next.cause as usize] += core.clock - start;
            if next.cause.is_waiting() {
                self.profile.charge_gap(thread, core.clock - start, next.cause);
                start = core.clock;
            }

            let (function, left) = (next.line[0].function, next.line.len());
            let why = pipeline::issue(next.line, thread, core, &mut self.uncore);
            let has_jumped = matches!(why, Yield::Jump(_));
            let instructions = (left - thread.line.len()) as u64 + u64::from(has_jumped);
            core.instructions += instructions;
            let cost = Cost { instructions, cycles: core.clock - start, waiting: 0 };
            self.profile.charge(thread, function, cost);

            match why {
                Yield::Jump(target) if let Some((op, line)) = self.code.at(target) => {
                    thread.line = line;
                    let is_reported = self.profile.jumped(self.program, thread, op);
                    let (ready, cause) = fetch(core, &mut self.uncore, op, core.clock);
                    core.ready.push(id, line, ready + self.uncore.config.refill, cause);
                    if is_reported {
                        self.report_call(id);
                        core = &mut self.cores[index];
                    }
                }
                Yield::Wait => {}
                _ => {
                    self.involve_chip(id, why, function)?;
                    core = &mut self.cores[index];
                }
            }
            let Some(&front) = core.ready.front() else {
                core.next_step = NEVER;
                return Ok(());
            };
            next = front;
            // A thread that another core wakes from now on queues behind those that are ready by
            // `settled`.
            let settled = self.now + self.uncore.config.refill;
            let is_paused_or_later = next.at.wrapping_sub(1) >= settled;
            if is_paused_or_later | (core.clock >= self.now + RUN_AHEAD) {
                break;
            }
        }
        core.next_step = next.at.max(core.clock);
        self.events.post(core.next_step, Event::Step(index as u32));
        Ok(())
    }

    /// Deals with a thread that has left the code, faulted, or come to a system instruction.
    #[inline(always)]
    fn involve_chip(&mut self, id: ThreadId, why: Yield, function: u32) -> Result<(), Box<Halt>> {
        let fault = match why {
            Yield::System => return self.issue_system(id, function),
            Yield::Jump(END_OF_THREAD) => {
                self.end_thread(id, self.cores[self.threads[id].core].clock);
                return Ok(());
            }
            Yield::Jump(target) => Fault::BadJump { target },
            _ => self.uncore.fault.take().expect("a handler says why it faults"),
        };
        Err(Halt::Fault(id, fault).into())
    }

    /// Executes a family instruction or a service. Its cycle goes to `function`.
    #[inline(never)]
    fn issue_system(&mut self, id: ThreadId, function: u32) -> Result<(), Box<Halt>> {
        let thread = &mut self.threads[id];
        let (pc, here) = (thread.pc(), thread.core);
        let core = &mut self.cores[here];
        core.clock += 1;
        core.instructions += 1;
        self.profile.charge(thread, function, Cost { instructions: 1, cycles: 1, waiting: 0 });
        let op = self.program.op(pc).expect("a thread is at an instruction");
        match op.kind {
            Kind::Family(operation) => {
                self.family_instruction(id, operation, op).map_err(|f| Halt::Fault(id, f))?;
            }
            _ => self.service(id)?,
        }
        let (thread, core) = (&mut self.threads[id], &mut self.cores[here]);
        if thread.line.len() > 1 {
            thread.line = &thread.line[1..];
            core.ready.pause(id, thread.line);
            return Ok(());
        }
        let target = pc + 4;
        let (op, line) = self.code.at(target).ok_or(Halt::Fault(id, Fault::BadJump { target }))?;
        thread.line = line;
        self.profile.jumped(self.program, thread, op);
        let (ready, cause) = fetch(core, &mut self.uncore, op, core.clock);
        self.queue(id, ready, cause);
        Ok(())
    }

    /// Retires a thread that has returned, once nothing is on its way to its registers.
    fn end_thread(&mut self, id: ThreadId, at: Cycle) {
        let thread = &mut self.threads[id];
        match (thread.pending != 0).then(|| thread.last_to_arrive(thread.pending)) {
            Some((register, arrival)) if !arrival.is_known() => {
                thread.forget_arrivals(at);
                thread.stop(State::Suspended(register), at, arrival.cause());
                thread.returned = true;
            }
            last => {
                let stored = Arrival::new(thread.stores_done, Cause::Store);
                let last = last.map(|(_, last)| last).filter(|last| last.at() > stored.at());
                let last = last.unwrap_or(stored);
                thread.stop(State::Retiring, at, last.cause());
                self.events.post(at.max(last.at()), Event::Retire(id as u32));
            }
        }
    }

    /// Queues a thread, and brings its core's next step forward if that is needed.
    #[inline(always)]
    pub(super) fn queue(&mut self, thread: ThreadId, at: Cycle, cause: Cause) {
        let index = self.threads[thread].core;
        let (core, at) = (&mut self.cores[index], at + self.config.refill);
        core.ready.push(thread, self.threads[thread].line, at, cause);
        let step = at.max(core.clock);
        if step < core.next_step {
            core.next_step = step;
            self.events.post(step, Event::Step(index as u32));
        }
    }

    /// Gives a promised register its value and time, and wakes its thread if that waits for it.
    #[inline(always)]
    pub(super) fn fill(&mut self, Target { thread: id, register }: Target, value: u64, at: Cycle) {
        let thread = &mut self.threads[id];
        // Nothing waits for x0, so its thread may be gone; writing it has no effect either way.
        thread.set(register, value);
        let arrival = &mut thread.arrivals[usize::from(register)];
        let cause = arrival.cause();
        *arrival = Arrival::new(at, cause);
        if thread.state == State::Suspended(register) {
            self.wake(id, at, cause);
        }
    }

    #[inline(never)]
    fn wake(&mut self, id: ThreadId, at: Cycle, cause: Cause) {
        let thread = &mut self.threads[id];
        thread.state = State::Scheduled;
        if thread.returned { self.end_thread(id, at) } else { self.queue(id, at, cause) }
    }

    /// Fills a register with a reply that leaves core `from` at the given time.
    pub(super) fn reply(&mut self, from: usize, target: Target, value: u64, at: Cycle) {
        let at = self.network.delegate(from, self.threads[target.thread].core, at);
        self.fill(target, value, at);
    }
}
