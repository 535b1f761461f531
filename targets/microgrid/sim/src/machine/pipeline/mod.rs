//! Issuing instructions.
//!
//! A thread runs to its next switch in one go, so its core gets some cycles ahead of the rest of the
//! chip. Family instructions, services and stores outside the thread's own stack wait for the chip
//! to catch up. A load may thus see memory as it was a little earlier, which only a program with a
//! data race can tell.
//!
//! Each instruction has a function that executes it and then calls the function of the next. The
//! compiler turns those calls into jumps. Where it does not, the end of the cache line, at which
//! every thread yields, bounds their depth.

mod access;
mod float;
mod integer;
mod translate;

use super::cores::Core;
use super::fences::Checker;
use super::fpu::Fpu;
use super::thread::{Arrival, State, Thread};
use crate::hierarchy::Hierarchy;
use crate::memory::Memory;
use crate::stats::Cause;
use crate::{Config, Cycle, Fault};
pub use translate::Code;

/// An instruction as a machine of one configuration executes it.
pub struct Instruction {
    execute: Handler,
    /// The same as [`Op::registers`](crate::isa::Op::registers).
    registers: u64,
    imm: i32,
    pub pc: u32,
    pub function: u32,
    /// The index of the first instruction of the next cache line. It also identifies this line.
    pub line_end: u32,
    rd: u8,
    rs1: u8,
    rs2: u8,
    /// Its line's entry in [`Core::fetched`].
    pub fetch_entry: u8,
    /// It is the first instruction of its function.
    pub is_entry: bool,
}

/// An instruction, and those that follow it in its cache line.
pub type Line<'a> = &'a [Instruction];

/// Executes the first instruction, whose registers are full, in the given cycle, and goes on.
type Handler = for<'a> fn(Line<'a>, &mut Thread<'a>, &mut Core<'a>, &mut Uncore, Cycle) -> Yield;

/// The shared parts of the chip that ordinary instructions use.
pub struct Uncore {
    pub config: Config,
    /// The chip's time when the core began to issue.
    pub now: Cycle,
    pub memory: Memory,
    pub hierarchy: Hierarchy,
    pub fpus: Vec<Fpu>,
    pub fences: Option<Checker>,
    pub fault: Option<Fault>,
    /// The line that the `load` handler passes to `look_up`.
    pub missed_line: u64,
}

/// Why a thread stopped issuing. Its `line` begins with the instruction that is the reason.
#[derive(Clone, Copy)]
pub enum Yield {
    /// That instruction has issued, and the thread goes on at this address after a switch.
    Jump(u64),
    /// The thread is back in the ready queue, or suspended.
    Wait,
    /// The instruction involves the rest of the chip, which has caught up.
    System,
    /// The cause is in [`Uncore::fault`].
    Fault,
}

/// The arguments of a [`Handler`], which stay in the host's registers.
struct Issue<'a, 'b> {
    op: &'a Instruction,
    line: Line<'a>,
    thread: &'b mut Thread<'a>,
    core: &'b mut Core<'a>,
    uncore: &'b mut Uncore,
    clock: Cycle,
}

/// Makes a [`Handler`] of an expression in an [`Issue`], or defines a function that is one.
macro_rules! handler {
    (|$issue:ident| $body:expr) => {{
        $crate::machine::pipeline::handler!(fn execute($issue) { $body });
        execute as $crate::machine::pipeline::Handler
    }};
    ($(#[$meta:meta])* $vis:vis fn $name:ident $([$($generics:tt)*])? ($issue:ident) $body:block) => {
        $(#[$meta])*
        $vis fn $name<'a, $($($generics)*)?>(
            line: $crate::machine::pipeline::Line<'a>,
            thread: &mut $crate::machine::Thread<'a>,
            core: &mut $crate::machine::cores::Core<'a>,
            uncore: &mut $crate::machine::pipeline::Uncore,
            clock: $crate::Cycle,
        ) -> $crate::machine::pipeline::Yield {
            let Some(op) = line.first() else { return $crate::machine::pipeline::empty_line() };
            #[allow(unused_mut)]
            let mut $issue = $crate::machine::pipeline::Issue { op, line, thread, core, uncore, clock };
            $body
        }
    };
}
use handler;

/// The `black_box` hides that this never returns, so that handlers jump here and need no frame.
#[cold]
#[inline(never)]
fn empty_line() -> Yield {
    assert!(std::hint::black_box(false), "a thread always has a next instruction");
    std::hint::black_box(Yield::Fault)
}

/// Issues the thread's instructions from its core's clock on, until it yields.
#[inline(always)]
pub fn issue<'a>(
    line: Line<'a>,
    thread: &mut Thread<'a>,
    core: &mut Core<'a>,
    uncore: &mut Uncore,
) -> Yield {
    let clock = core.clock;
    Issue { op: &line[0], line, thread, core, uncore, clock }.begin()
}

impl Issue<'_, '_> {
    #[inline(always)]
    fn a(&self) -> u64 {
        self.thread.get(self.op.rs1)
    }

    #[inline(always)]
    fn b(&self) -> u64 {
        self.thread.get(self.op.rs2)
    }

    #[inline(always)]
    fn imm(&self) -> u64 {
        i64::from(self.op.imm) as u64
    }

    #[inline(always)]
    fn pc(&self) -> u64 {
        self.op.pc.into()
    }

    #[inline(always)]
    fn pass_to(self, handler: Handler) -> Yield {
        handler(self.line, self.thread, self.core, self.uncore, self.clock)
    }

    #[inline(always)]
    fn begin(self) -> Yield {
        if self.op.registers & self.thread.pending != 0 {
            std::hint::cold_path();
            return self.pass_to(await_registers);
        }
        let execute = self.op.execute;
        self.pass_to(execute)
    }

    /// Completes the instruction, and goes on with the one after it.
    #[inline(always)]
    fn next(self) -> Yield {
        match self.line {
            [_, op, ..] => {
                Issue { op, line: &self.line[1..], clock: self.clock + 1, ..self }.begin()
            }
            _ => {
                std::hint::cold_path();
                let target = self.pc() + 4;
                self.jump(target)
            }
        }
    }

    /// Writes the instruction's result, and goes on with the one after it.
    #[inline(always)]
    fn finish(self, result: u64) -> Yield {
        self.thread.set(self.op.rd, result);
        self.next()
    }

    #[inline(always)]
    fn jump(mut self, target: u64) -> Yield {
        self.clock += 1;
        self.leave(Yield::Jump(target))
    }

    #[inline(always)]
    fn leave(self, why: Yield) -> Yield {
        (self.thread.line, self.core.clock) = (self.line, self.clock);
        why
    }

    #[inline(always)]
    fn fail(self, fault: Fault) -> Yield {
        self.uncore.fault = Some(fault);
        self.leave(Yield::Fault)
    }

    #[inline(always)]
    fn stall_until(&mut self, until: Cycle, cause: Cause) {
        let cycles = until.saturating_sub(self.clock);
        self.core.stalls[cause as usize] += cycles;
        self.clock += cycles;
    }

    /// Uses the instruction's cycle to find that it cannot issue before `until`, and switches.
    #[inline(always)]
    fn wait(mut self, until: Cycle, cause: Cause) -> Yield {
        self.core.stalls[cause as usize] += 1;
        self.clock += 1;
        self.core.ready.push(
            self.core.current,
            self.line,
            until + self.uncore.config.refill,
            cause,
        );
        self.leave(Yield::Wait)
    }

    /// Keeps the pipeline, and issues the instruction once the chip has caught up.
    #[inline(always)]
    fn pause(self) -> Yield {
        self.core.ready.pause(self.core.current, self.line);
        self.leave(Yield::Wait)
    }

    #[inline(always)]
    fn is_ahead(&self) -> bool {
        self.clock > self.uncore.now
    }
}

handler! {
    /// Runs before an instruction with a register that may be empty.
    #[inline(never)]
    fn await_registers(issue) {
        let awaited = issue.op.registers & issue.thread.pending;
        let (_, arrival) = issue.thread.last_to_arrive(awaited);
        // Whether a load hits is known only in the memory stage; the pipeline waits so long.
        if (arrival.at() > issue.clock) & (arrival.cause() != Cause::LoadUse) {
            return issue.pass_to(switch_on_empty);
        }
        issue.stall_until(arrival.at(), Cause::LoadUse);
        issue.thread.pending ^= awaited;
        let execute = issue.op.execute;
        issue.pass_to(execute)
    }
}

handler! {
    #[inline(never)]
    fn switch_on_empty(issue) {
        let awaited = issue.op.registers & issue.thread.pending;
        let (register, arrival) = issue.thread.last_to_arrive(awaited);
        let cause = arrival.cause();
        if arrival.at() == Arrival::UNKNOWN {
            if issue.is_ahead() {
                return issue.pause();
            }
            issue.stall_until(issue.clock + 1, cause);
            issue.thread.stop(State::Suspended(register), issue.clock, cause);
            return issue.leave(Yield::Wait);
        }
        if cause == Cause::Load {
            issue.stall_until(issue.thread.missed[usize::from(register) % 64], Cause::LoadUse);
        }
        // All the awaited registers will be full when the thread resumes.
        issue.thread.pending ^= awaited;
        issue.wait(arrival.at(), cause)
    }
}

handler! {
    /// A family instruction or a service.
    fn system(issue) {
        if issue.is_ahead() { issue.pause() } else { issue.leave(Yield::System) }
    }
}

handler! {
    #[cold]
    #[inline(never)]
    fn illegal(issue) {
        let word = issue.op.imm as u32;
        issue.fail(Fault::IllegalInstruction { word })
    }
}
