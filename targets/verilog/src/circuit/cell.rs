//! Synchrocells, alone and under a star. Both forget their records at the end of the input.

use snet_net::{Cell, Pattern};

use super::queue::Queue;
use super::{Beat, Builder, Key, Slot, Stream};
use crate::Cause;
use crate::netlist::{Operator, Signal};

impl<'n> Builder<'n> {
    pub(super) fn cell(&mut self, cell: &Cell, input: Stream<'n>) -> Stream<'n> {
        self.comment("synchrocell", cell.site);
        let (netlist, beat, fires) = (self.netlist, &input.beat, input.fires());
        let (mut takes, mut parts, mut is_complete) = (Vec::new(), Vec::new(), netlist.bit(true));
        let mut fault = None;
        for pattern in &cell.patterns {
            let filled = netlist.declare("filled", 1);
            let (fits, raised) = self.satisfies(std::slice::from_ref(pattern), beat);
            let take = beat.record & fits & !filled;
            filled.update((filled | take) & !beat.last, fires);
            fault = Slot::first(fault, raised.and_then(|it| it.only_if(!filled)));
            parts.push(beat.map(|it| filled.select(it.sampled(!filled), it)));
            is_complete = is_complete & (filled | take);
            takes.push(take);
        }
        input.in_step(self.join(cell, &parts, beat, (netlist.any(takes), is_complete), fault))
    }

    /// `[| P, Q |] * exits`, with a queue for each pattern: its entry N is what the cell in stage N of the star holds
    /// for that pattern. A record stops at the first cell that has a free slot for it, so it joins the shortest of
    /// the queues whose patterns it fits.
    pub(super) fn zip(&mut self, cell: &Cell, exits: &[Pattern], input: Stream<'n>) -> Stream<'n> {
        self.comment("starred synchrocell", cell.site);
        let (netlist, beat, fires) = (self.netlist, &input.beat, input.fires());
        let stays = beat.record & !self.satisfies(exits, beat).0;
        let fits = cell.patterns.chunks(1).map(|pattern| stays & self.satisfies(pattern, beat).0);
        let fits = Vec::from_iter(fits);
        let queues = Vec::from_iter(fits.iter().map(|_| Queue::new(beat, self.capacity)));
        let takes = Vec::from_iter((0..queues.len()).map(|own| {
            let is_shorter = |other: usize| {
                fits[other] & queues[other].count.apply(Operator::LessUnsigned, queues[own].count)
            };
            fits[own] & !netlist.any((0..queues.len()).filter(|&it| it != own).map(is_shorter))
        }));
        let slots = || queues.iter().zip(takes.iter().copied());
        let is_taken = netlist.any(fits);
        let is_complete = netlist.all(slots().map(|(queue, take)| take | !queue.count.is(0)));
        let overflows = netlist.any(slots().map(|(queue, take)| take & queue.is_full));
        let fault = Slot::first(
            self.fault(stays & !is_taken, cell.site, Cause::Endless),
            self.fault(overflows, cell.site, Cause::QueueOverflow),
        );
        let parts = Vec::from_iter(queues.iter().map(|queue| queue.head.clone()));
        for (queue, take) in queues.into_iter().zip(takes) {
            queue.control(
                fires & take & !overflows,
                fires & is_taken & is_complete,
                fires & beat.last,
            );
        }
        input.in_step(self.join(cell, &parts, beat, (is_taken, is_complete), fault))
    }

    /// What leaves for an input: itself unless a slot takes it, and else the join if all slots are then filled.
    fn join(
        &self,
        cell: &Cell,
        parts: &[Beat<'n>],
        input: &Beat<'n>,
        (is_taken, is_complete): (Signal<'n>, Signal<'n>),
        fault: Option<Slot<'n>>,
    ) -> Beat<'n> {
        let mut joined = Beat { record: input.record, last: input.last, ..parts[0].clone() };
        joined.slots.retain(|key, _| !matches!(key, Key::Passing(_) | Key::Fault));
        for (part, pattern) in parts.iter().zip(&cell.patterns) {
            for tag in pattern.labels.iter() {
                joined.set(Key::Tag(tag), Some(Slot::of(self.value(part, tag))));
            }
        }
        let checked = input.clone().failing(fault);
        let joins = checked.record & is_taken & is_complete;
        Beat::select(joins, &joined, &Beat { record: checked.record & !is_taken, ..checked })
    }
}
