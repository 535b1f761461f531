//! A choice: its branches stand in a row, and a record passes all but its own.

use snet_net::Choice;

use super::{Builder, Key, Place, Slot, Stream};
use crate::Cause;
use crate::netlist::Signal;

fn flag(present: Signal) -> Option<Slot> {
    Slot::of(present.constant(0)).only_if(present)
}

impl<'n> Builder<'n> {
    pub(super) fn choice(
        &mut self,
        choice: &Choice,
        input: Stream<'n>,
        place: Place,
    ) -> Stream<'n> {
        self.comment("choice", choice.site);
        let low = self.netlist.bit(false);
        let (mut takes, mut is_routed) = (vec![low; choice.branches.len()], low);
        for route in &choice.routes {
            let matches = input.beat.matches(&route.labels, &self.module.labels);
            takes[route.branch] = takes[route.branch] | (matches & !is_routed);
            is_routed = is_routed | matches;
        }
        let fault = self.fault(!is_routed, choice.site, Cause::NoBranch);
        let mut stream = input.map(|beat| beat.failing(fault));

        // A record is bound for a branch, in it, or done with it.
        let bound = Vec::from_iter(takes.iter().map(|_| Key::Passing(self.fresh_key())));
        let done = Key::Passing(self.fresh_key());
        for (&key, takes) in bound.iter().zip(takes) {
            stream.beat.set(key, flag(stream.beat.record & takes));
        }
        for (key, branch) in bound.into_iter().zip(&choice.branches) {
            stream.beat.record = stream.beat.is_present(key);
            stream.beat.set(key, None);
            stream = self.term(branch, stream, Place { in_branch: true, ..place });
            stream.beat.set(done, flag(stream.beat.is_present(done) | stream.beat.record));
        }
        stream.beat.record = stream.beat.is_present(done);
        stream.beat.set(done, None);
        stream
    }
}
