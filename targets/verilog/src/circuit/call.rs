//! A box: an instance of the user's module, beside a queue of what its outputs inherit.
//!
//! Each call is a stream of one record to the module, so `in_last` is always high, and `out_last` ends the call.

use snet_net::{Call, LabelSet};

use super::queue::Queue;
use super::{Beat, Builder, Key, Place, Slot, Stream};
use crate::netlist::Signal;
use crate::{Cause, Port};

impl<'n> Builder<'n> {
    pub(super) fn call(&mut self, call: &Call, input: Stream<'n>, place: Place) -> Stream<'n> {
        let (netlist, module) = (self.netlist, self.module);
        let decl = &module.boxes[call.callee];
        self.comment(&format!("box `{}`", decl.name), call.site);
        let taken: LabelSet = decl.input.iter().flatten().copied().collect();
        let refuses = !input.beat.matches(&taken, &module.labels);
        let beat = input.beat.clone().failing(self.fault(
            refuses,
            call.site,
            Cause::BoxRefuses(call.callee),
        ));

        // The module takes the records, and the queue takes every beat, each in its own time.
        let (arguments, is_called) =
            Stream::once(input.valid & beat.record, beat.clone(), input.fires());
        let (waiting, is_queued) = Stream::once(input.valid, beat.clone(), input.fires());
        input.ready.assign((is_called | !beat.record) & is_queued);
        let queue = Queue::new(&waiting.beat, self.capacity);
        waiting.ready.assign(!queue.is_full);
        let (head, has_head) = (queue.head.clone(), !queue.count.is(0) | waiting.valid);
        let results = self.instantiate(call, arguments, place);

        let emitted = |tags: &LabelSet| {
            let all = decl.outputs.iter().flatten();
            netlist.all(all.map(|&it| {
                if tags.contains(it) { results.beat.has(it) } else { !results.beat.has(it) }
            }))
        };
        let is_variant =
            netlist.any(decl.outputs.iter().map(|it| emitted(&it.iter().copied().collect())));
        let mut result = head.clone();
        taken.iter().for_each(|tag| result.set(Key::Tag(tag), None));
        for (&key, &slot) in &results.beat.slots {
            result.set(key, Slot::first(Some(slot), result.get(key)));
        }
        result.record = !(results.beat.last & emitted(&LabelSet::new()));
        let result =
            result.failing(self.fault(!is_variant, call.site, Cause::WrongVariant(call.callee)));

        let ends = !head.record | results.beat.last;
        let beat = Beat { last: head.last & ends, ..Beat::select(head.record, &result, &head) };
        let output = Stream::new(has_head & (!head.record | results.valid), beat);
        results.ready.assign(has_head & head.record & output.ready);
        queue.control(waiting.fires(), output.fires() & ends, netlist.bit(false));
        output
    }

    /// Returns the module's output, with the tags of all its variants.
    fn instantiate(&self, call: &Call, arguments: Stream<'n>, place: Place) -> Stream<'n> {
        let (netlist, labels) = (self.netlist, &self.module.labels);
        let (decl, high) = (&self.module.boxes[call.callee], netlist.bit(true));
        let [in_ready, out_valid, last] = [1; 3].map(|width| netlist.instance_output(width));
        arguments.ready.assign(in_ready);
        let mut results = Stream::new(out_valid, Beat { record: high, last, slots: [].into() });
        let control: [(&str, Signal); 8] = [
            ("clk", netlist.clock()),
            ("rst", netlist.reset()),
            ("in_valid", arguments.valid),
            ("in_ready", in_ready),
            ("in_last", high),
            ("out_valid", out_valid),
            ("out_ready", results.ready),
            ("out_last", last),
        ];
        let mut connections = Vec::from(control.map(|(port, signal)| (port.to_owned(), signal)));
        for port in Port::all(&decl.arguments().into_iter().collect(), labels) {
            let Key::Tag(tag) = port.key() else { continue };
            let value = self.parameters.get(&tag).copied();
            let value = value.unwrap_or_else(|| self.value(&arguments.beat, tag));
            connections.extend([(port.value("in"), value), (port.presence("in"), high)]);
        }
        for port in Port::all(&decl.outputs.iter().flatten().copied().collect(), labels) {
            let [value, present] = [port.width, 1].map(|width| netlist.instance_output(width));
            results.beat.set(
                port.key(),
                Some(Slot { present, written: netlist.bit(place.in_fold), value }),
            );
            connections.extend([(port.value("out"), value), (port.presence("out"), present)]);
        }
        netlist.instantiate(&decl.name, connections);
        results
    }
}
