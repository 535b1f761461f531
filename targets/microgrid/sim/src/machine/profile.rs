//! Cycles by function.

use super::thread::{Thread, WatchedCall};
use crate::isa::{RA, SP};
use crate::{FunctionStats, Program};

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub instructions: u64,
    pub cycles: u64,
    pub waiting: u64,
}

#[derive(Clone, Default)]
struct Counters {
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

    fn named(&self, name: &str) -> FunctionStats {
        let Cost { instructions, cycles, waiting } = self.cost;
        FunctionStats { name: name.to_owned(), calls: self.calls, instructions, cycles, waiting }
    }
}

struct Entry {
    start: u64,
    own: Counters,
    /// The name under which it is watched, and its cost with callees.
    watched: Option<(String, Counters)>,
}

pub struct Profile {
    functions: Vec<Entry>,
}

impl Profile {
    pub fn new(program: &Program, watch: &[String]) -> Self {
        let functions = program.functions.iter().map(|function| {
            let name = watch.iter().find(|&w| *w == function.name || function.aliases.contains(w));
            let watched = name.map(|name| (name.clone(), Counters::default()));
            Entry { start: function.start, own: Counters::default(), watched }
        });
        Profile { functions: functions.collect() }
    }

    #[inline]
    pub fn charge(&mut self, thread: &Thread, function: u32, cost: Cost) {
        self.functions[function as usize].own.add(cost);
        if let Some(call) = thread.watched.last()
            && let Some((_, counters)) = &mut self.functions[call.function as usize].watched
        {
            counters.add(cost);
        }
    }

    /// Notes that a thread has jumped to its `pc`, in `function`.
    ///
    /// A watched call is over when control is back in its caller with the same stack pointer,
    /// or when the stack has been unwound past it. That holds through tail calls and `longjmp`.
    #[inline]
    pub fn jumped(&mut self, program: &Program, thread: &mut Thread, function: u32) {
        let (pc, sp) = (thread.pc, thread.registers[SP]);
        let entry = &mut self.functions[function as usize];
        let is_call = pc == entry.start;
        let ends = |call: &WatchedCall| {
            if is_call { entry.watched.is_some() } else { function == call.caller }
        };
        while let Some(call) = thread.watched.last()
            && (call.sp < sp || call.sp == sp && ends(call))
        {
            thread.watched.pop();
        }
        if is_call {
            entry.own.calls += 1;
            if let Some((_, counters)) = &mut entry.watched {
                counters.calls += 1;
                let caller = program.function_at(thread.registers[RA].wrapping_sub(4));
                thread.watched.push(WatchedCall { function, sp, caller });
            }
        }
    }

    pub fn innermost_watched(&self, thread: &Thread) -> Option<String> {
        let entry = &self.functions[thread.watched.last()?.function as usize];
        Some(entry.watched.as_ref()?.0.clone())
    }

    pub fn functions(&self, program: &Program) -> Vec<FunctionStats> {
        let all = self.functions.iter().zip(&program.functions);
        let ran = all.filter(|(entry, _)| entry.own.cost.cycles > 0);
        dearest_first(ran.map(|(entry, function)| entry.own.named(&function.name)).collect())
    }

    pub fn watched(&self) -> Vec<FunctionStats> {
        let watched = self.functions.iter().filter_map(|entry| entry.watched.as_ref());
        dearest_first(watched.map(|(name, counters)| counters.named(name)).collect())
    }
}

fn dearest_first(mut list: Vec<FunctionStats>) -> Vec<FunctionStats> {
    list.sort_by_key(|function| std::cmp::Reverse(function.cycles));
    list
}
