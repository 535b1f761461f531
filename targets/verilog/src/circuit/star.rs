//! A star without state: one copy of the body, in a loop that takes one input at a time to the end.
//!
//! Each *arrival* is tested against the exits. It is the input, a result of the body, or a record from the stack.
//! One that stays *enters* the register in front of the body. While the body has further results to give, it is
//! *deferred* to the stack instead. Records resume depth first, so each stage sees them in the order of its stream.
//! Within a fold the language fixes that order for the results too, so there exits and faults are also deferred.

use snet_net::{LabelSet, Loop, Pattern, Term};

use super::queue::widths;
use super::{Beat, Builder, CAUSE_WIDTH, Key, Place, Slot, Stream, multiplies};
use crate::Cause;
use crate::interface::width;
use crate::netlist::Signal;

impl<'n> Builder<'n> {
    pub(super) fn star(&mut self, star: &Loop, input: Stream<'n>, place: Place) -> Stream<'n> {
        self.comment("star", star.site);
        let (netlist, has_several) = (self.netlist, multiplies(&star.body));
        let [busy, returns] = ["busy", "returns"].map(|name| netlist.declare(name, 1));
        let running = if has_several { netlist.declare("running", 1) } else { busy };
        let current = self.loop_registers(&star.body, &input.beat, place);
        let (argument, _) = Stream::once(running, current.clone(), returns);
        // The loop's own register is one of the pipeline's.
        let inside = Place { depth: place.depth.saturating_sub(1), in_branch: false, ..place };
        let body = self.term(&star.body, argument, inside);
        self.comment("end of the star", star.site);

        let mut arrival = input.beat.for_body();
        arrival.record = input.beat.record;
        arrival.set(Key::Fault, input.beat.get(Key::Fault));
        let (mut valid, mut ends) = (input.valid, netlist.bit(true));
        let can_fault =
            body.beat.get(Key::Fault).is_some() || star.patterns.iter().any(Pattern::can_fault);
        let defers_faults = place.in_fold && can_fault;
        let stack = has_several.then(|| Stack::new(&current, defers_faults, self.capacity));
        if let Some(stack) = &stack {
            arrival = Beat::select(busy, &stack.top, &arrival);
            (valid, ends) = (busy.select(!stack.is_reversing(), valid), !running | body.beat.last);
        }
        let (valid, arrival) =
            (running.select(body.valid, valid), Beat::select(running, &body.beat, &arrival));
        let (exits, fault) = self.satisfies(&star.patterns, &arrival);
        let mut arrival = arrival.failing(fault);

        let (mut defers, mut has_more) = (netlist.bit(false), netlist.bit(false));
        if let Some(stack) = &stack {
            // Only within a fold must a record that leaves, or a fault, wait for the results of earlier siblings.
            let is_behind = !stack.fresh.is(0) & (!exits | netlist.bit(place.in_fold));
            let record_waits = arrival.record & (is_behind | (!exits & !ends));
            let fault_waits =
                netlist.bit(defers_faults) & arrival.is_present(Key::Fault) & is_behind;
            defers = running & (record_waits | fault_waits);
            let overflows = defers & stack.is_full;
            let overflow = self.fault(overflows, star.site, Cause::StackOverflow);
            arrival.set(Key::Fault, Slot::first(overflow, arrival.get(Key::Fault)));
            arrival.record = arrival.record & !overflows;
            defers = defers & !stack.is_full;
            has_more = !stack.count.is(0) & (running | !stack.count.is(1));
        }
        let enters = arrival.record & !exits & !defers;
        let leaves = !enters & !defers;
        let is_final = leaves & ends & !has_more;

        let beat =
            Beat { last: input.beat.last & is_final, ..input.beat.with_result(arrival.clone()) };
        let output = Stream::new(valid & leaves, beat);
        let ready = !leaves | output.ready;
        let fires = valid & ready;
        body.ready.assign(ready);
        returns.assign(fires & ends);
        input.ready.assign(fires & is_final);
        busy.update(!is_final, fires);
        let record = self.with_all_tags(&arrival, &current);
        for (register, next) in current.signals().zip(record.signals()) {
            if !register.is_static() {
                register.load(next, fires & enters);
            }
        }
        if let Some(stack) = stack {
            running.update(enters | !ends, fires);
            let deferred = self.with_all_tags(&arrival, &stack.memories);
            stack.control(&deferred, fires & defers, busy & !running, fires);
        }
        output
    }

    /// Registers for every tag that a record in the loop can have.
    fn loop_registers(&self, body: &Term, input: &Beat<'n>, place: Place) -> Beat<'n> {
        let mut tags = LabelSet::new();
        self.collect_set_tags(body, &mut tags);
        let (netlist, mut beat) = (self.netlist, input.for_body());
        tags.extend(
            beat.slots
                .keys()
                .filter_map(|key| if let Key::Tag(it) = key { Some(*it) } else { None }),
        );
        for tag in tags.iter() {
            let written =
                if place.in_fold { netlist.declare("written", 1) } else { netlist.bit(false) };
            let value = netlist.declare("loop", width(tag, &self.module.labels));
            beat.set(
                Key::Tag(tag),
                Some(Slot { present: netlist.declare("present", 1), written, value }),
            );
        }
        beat
    }

    fn collect_set_tags(&self, term: &Term, tags: &mut LabelSet) {
        match term {
            Term::Filter(filter) => {
                tags.extend(filter.outputs().flat_map(|it| &it.tags).map(|it| it.0))
            }
            Term::Call(call) => tags.extend(self.module.boxes[call.callee].outputs.concat()),
            _ => term.operands().iter().for_each(|operand| self.collect_set_tags(operand, tags)),
        }
    }

    /// The record with just the keys of the model.
    fn with_all_tags(&self, record: &Beat<'n>, model: &Beat<'n>) -> Beat<'n> {
        let mut beat = model.clone();
        for (&key, slot) in &mut beat.slots {
            *slot = record.get(key).unwrap_or(slot.map(|it| it.constant(0)));
        }
        beat
    }
}

/// The deferred records. Those from the body's latest run are *fresh*, and grow from the memory's high end. They
/// then move to the low end one by one, which reverses them, so that the earliest is resumed first.
struct Stack<'n> {
    memories: Beat<'n>,
    fresh: Signal<'n>,
    settled: Signal<'n>,
    count: Signal<'n>,
    is_full: Signal<'n>,
    /// The newest fresh record, or else the newest settled one.
    top: Beat<'n>,
    address_width: u32,
}

impl<'n> Stack<'n> {
    fn new(model: &Beat<'n>, holds_faults: bool, capacity: u32) -> Stack<'n> {
        let (netlist, (count_width, address_width)) = (model.record.netlist(), widths(capacity));
        let [fresh, settled] = ["fresh", "settled"].map(|name| netlist.declare(name, count_width));
        let newest = |count: Signal<'n>| count.resize(address_width).minus(netlist.bit(true));
        let address = fresh.is(0).select(newest(settled), !newest(fresh));
        let memory = |width| netlist.declare("stack", width);
        let mut memories = model.map(|it| if it.is_static() { it } else { memory(it.width()) });
        let fault = || Slot { present: memory(1), ..Slot::of(memory(CAUSE_WIDTH)) };
        memories.set(Key::Fault, holds_faults.then(fault));
        let mut top = memories.map(|it| if it.is_static() { it } else { it.read(address) });
        top.record = !top.is_present(Key::Fault);
        let count = fresh.plus(settled);
        Stack {
            memories,
            fresh,
            settled,
            count,
            is_full: count.is(capacity.into()),
            top,
            address_width,
        }
    }

    /// Whether fresh records must move before the top one is the next to resume.
    fn is_reversing(&self) -> Signal<'n> {
        !self.fresh.is(0) & !self.fresh.is(1)
    }

    /// `push` stores the record as a fresh one. While `resumes` is high, the record must be the top one: it moves to
    /// the low end if the stack is reversing, and is otherwise popped when `taken` is high.
    fn control(self, record: &Beat<'n>, push: Signal<'n>, resumes: Signal<'n>, taken: Signal<'n>) {
        let Stack { fresh, settled, address_width, .. } = self;
        let (moves, pops) = (resumes & self.is_reversing(), resumes & taken);
        let address = resumes.select(settled.resize(address_width), !fresh.resize(address_width));
        for (memory, data) in self.memories.signals().zip(record.signals()) {
            if !memory.is_static() {
                memory.write(address, data, push | moves);
            }
        }
        let always = push.constant(1);
        fresh.update(fresh.plus(push).minus(moves | (pops & !fresh.is(0))), always);
        settled.update(settled.plus(moves).minus(pops & fresh.is(0)), always);
    }
}
