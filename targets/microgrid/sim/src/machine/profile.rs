//! Cycles by function.

use super::pipeline::Instruction;
use super::thread::{Thread, WatchedCall};
use crate::isa::{RA, SP};
use crate::stats::Cause;
use crate::{FunctionStats, Program};

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub instructions: u64,
    pub cycles: u64,
    pub waiting: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Counters {
    calls: u64,
    cost: Cost,
}

impl Counters {
    #[inline]
    fn add(&mut self, cost: Cost) {
        self.cost.instructions += cost.instructions;
        self.cost.cycles += cost.cycles;
        self.cost.waiting += cost.waiting;
    }

    pub fn merge(&mut self, other: Counters) {
        self.calls += other.calls;
        self.add(other.cost);
    }

    fn named(&self, name: &str) -> FunctionStats {
        let Cost { instructions, cycles, waiting } = self.cost;
        FunctionStats { name: name.to_owned(), calls: self.calls, instructions, cycles, waiting }
    }
}

pub struct Profile {
    /// The cost of each function without its callees.
    own: Vec<Counters>,
    /// For each function, its index in `watched` if it is there.
    watch_index: Vec<Option<u32>>,
    /// The name under which a function is watched, and its cost with callees.
    watched: Vec<(String, Counters)>,
    /// For each watched function, the index of its name in `Options::watch`.
    name_numbers: Vec<usize>,
    reports_calls: bool,
}

impl Profile {
    pub fn new(program: &Program, watch: &[String], reports_calls: bool) -> Self {
        let (mut watched, mut name_numbers) = (Vec::new(), Vec::new());
        let watch_index = program.functions.iter().map(|function| {
            let number =
                watch.iter().position(|w| *w == function.name || function.aliases.contains(w))?;
            watched.push((watch[number].clone(), Counters::default()));
            name_numbers.push(number);
            Some(watched.len() as u32 - 1)
        });
        let own = vec![Counters::default(); program.functions.len()];
        Profile { own, watch_index: watch_index.collect(), watched, name_numbers, reports_calls }
    }

    #[inline(always)]
    pub fn charge(&mut self, thread: &mut Thread, function: u32, cost: Cost) {
        thread.working += cost.cycles;
        self.own[function as usize].add(cost);
        if let Some((_, counters)) = self.watched.get_mut(thread.watched.index as usize) {
            counters.add(cost);
        }
    }

    /// Charges cycles in which the core was held up for this thread's next instruction.
    #[inline(never)]
    pub fn charge_gap(&mut self, thread: &mut Thread, gap: u64, cause: Cause) {
        let (cycles, waiting) = if cause.is_waiting() { (0, gap) } else { (gap, 0) };
        self.charge(thread, thread.line[0].function, Cost { instructions: 0, cycles, waiting });
    }

    /// Notes that a thread has jumped to `target`.
    ///
    /// A watched call is over when control is back in its caller with the same stack pointer,
    /// or when the stack has been unwound past it. That holds through tail calls and `longjmp`.
    ///
    /// Returns whether the jump is a watched call of which the host is to be told.
    #[inline(always)]
    pub fn jumped(&mut self, program: &Program, thread: &mut Thread, target: &Instruction) -> bool {
        let (call, sp) = (&thread.watched, thread.registers[SP]);
        if target.is_entry {
            self.own[target.function as usize].calls += 1;
            let is_watched = self.watch_index[target.function as usize].is_some();
            if call.sp < sp || is_watched {
                self.follow_calls(program, thread, target);
                return is_watched && self.reports_calls;
            }
        } else if call.sp <= sp && (call.sp < sp || call.caller == target.function) {
            self.follow_calls(program, thread, target);
        }
        false
    }

    /// The index in `Options::watch` of the function that a thread has just entered.
    pub fn name_number(&self, thread: &Thread) -> usize {
        self.name_numbers[thread.watched.index as usize]
    }

    #[inline(never)]
    fn follow_calls(&mut self, program: &Program, thread: &mut Thread, target: &Instruction) {
        let (sp, index) = (thread.registers[SP], self.watch_index[target.function as usize]);
        let ends = |call: WatchedCall| match target.is_entry {
            true => index.is_some(),
            false => target.function == call.caller,
        };
        while (thread.watched.sp < sp || thread.watched.sp == sp && ends(thread.watched))
            && let Some(outer) = thread.outer_watched.pop()
        {
            thread.watched = outer;
        }
        if let Some(index) = index.filter(|_| target.is_entry) {
            self.watched[index as usize].1.calls += 1;
            let caller = program.function_at(thread.registers[RA].wrapping_sub(4));
            let outer = std::mem::replace(&mut thread.watched, WatchedCall { index, sp, caller });
            thread.outer_watched.push(outer);
        }
    }

    pub fn innermost_watched(&self, thread: &Thread) -> Option<String> {
        Some(self.watched.get(thread.watched.index as usize)?.0.clone())
    }

    /// Returns and resets the counters of all functions, followed by those of the watched ones.
    pub fn take_counters(&mut self) -> Vec<Counters> {
        let watched = self.watched.iter_mut().map(|(_, counters)| counters);
        self.own.iter_mut().chain(watched).map(std::mem::take).collect()
    }

    pub fn functions(&self, program: &Program, counters: &[Counters]) -> Vec<FunctionStats> {
        let all = counters.iter().zip(&program.functions);
        let ran = all.filter(|(own, _)| own.cost.cycles + own.cost.waiting > 0);
        most_expensive_first(ran.map(|(own, function)| own.named(&function.name)).collect())
    }

    pub fn watched(&self, counters: &[Counters]) -> Vec<FunctionStats> {
        let all = counters[self.own.len()..].iter().zip(&self.watched);
        most_expensive_first(all.map(|(counters, (name, _))| counters.named(name)).collect())
    }
}

fn most_expensive_first(mut list: Vec<FunctionStats>) -> Vec<FunctionStats> {
    list.sort_by_key(|function| std::cmp::Reverse(function.cycles));
    list
}
