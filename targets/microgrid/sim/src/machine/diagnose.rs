//! Diagnostics: where each thread is, and what it waits for.

use super::Machine;
use super::family::Family;
use super::thread::{State, Target, ThreadId};
use crate::{Location, ThreadState};
use rustc_hash::FxHashMap;

impl Machine<'_> {
    pub(super) fn locate(&self, id: ThreadId) -> Location {
        let thread = &self.threads[id];
        Location {
            core: thread.core,
            thread: thread.slot,
            pc: thread.pc(),
            function: self.program.function_name(thread.pc()).to_owned(),
            within: self.profile.innermost_watched(thread),
        }
    }

    pub(super) fn thread_states(&self) -> Vec<ThreadState> {
        let mut waits = FxHashMap::default();
        let mut note = |target: Target, what: String| {
            if self.threads[target.thread].state == State::Suspended(target.register) {
                waits.insert(target.thread, format!("waits for {what}"));
            }
        };
        for family in self.families.iter() {
            if let Some(target) = family.reply {
                note(target, self.awaited_reply(family));
            }
            for &(target, _) in &family.syncs {
                note(target, format!("the end of {}", self.describe(family)));
            }
            for (number, global) in family.globals.iter().enumerate() {
                global.readers.iter().for_each(|r| note(r.0, format!("its global {number}")));
            }
            for reader in family.chain.values().flat_map(|channel| &channel.readers) {
                note(reader.0, "its dependent".to_owned());
            }
        }
        if let Some(target) = self.awaiting_idle {
            note(target, "all other threads to end".to_owned());
        }

        let live = (0..self.threads.len()).filter(|&id| self.threads[id].state != State::Free);
        let mut states: Vec<_> = live
            .map(|id| ThreadState {
                location: self.locate(id),
                activity: waits.remove(&id).unwrap_or_else(|| "is running".to_owned()),
            })
            .collect();
        states.sort_by_key(|state| (state.location.core, state.location.thread));
        states
    }

    fn awaited_reply(&self, family: &Family) -> String {
        if family.pc.is_some() {
            return format!("the creation of {}", self.describe(family));
        }
        let here = family.first_core + family.parts.len();
        let core = &self.cores[here];
        if family.is_exclusive() {
            let holder = core.exclusive.holder.map(|id| self.describe(&self.families[id]));
            let held = holder.map(|holder| format!(", held by {holder}")).unwrap_or_default();
            return format!("the exclusive place of core {here}{held}");
        }
        format!(
            "a context on core {here}, which has {} family entries, {} thread entries and {} \
             register blocks free",
            core.families.free(),
            core.threads.free(),
            core.blocks.free()
        )
    }

    fn describe(&self, family: &Family) -> String {
        let Some(pc) = family.pc else { return "a family that has not been created".to_owned() };
        let name = self.program.function_name(pc);
        let state = match (family.done, family.detached) {
            (Some(_), None) => " that has ended but is not detached",
            _ => "",
        };
        format!("a family of {name} on core {}{state}", family.first_core)
    }
}
