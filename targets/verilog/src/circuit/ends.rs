//! The module's two streams. A transfer with `last` and no presence bit holds no record.

use std::collections::BTreeMap;

use snet_net::{LabelSet, Shape};

use super::{Beat, Builder, CAUSE_WIDTH, Key, Slot, Stream};
use crate::netlist::Signal;
use crate::{Cause, Port};

impl Port {
    pub(super) fn key(&self) -> Key {
        self.label.map_or(Key::Origin, Key::Tag)
    }
}

impl<'n> Builder<'n> {
    pub(super) fn entry(&mut self, ports: &[Port], halted: Signal<'n>) -> Stream<'n> {
        let (netlist, module) = (self.netlist, self.module);
        let [valid, last] = ["in_valid", "in_last"].map(|name| netlist.input(name, 1));
        let slots = ports.iter().map(|port| {
            let slot = Slot::of(netlist.input(&port.value("in"), port.width));
            (port.key(), Slot { present: netlist.input(&port.presence("in"), 1), ..slot })
        });
        let slots = BTreeMap::from_iter(slots);
        netlist.comment("The input".into());
        let record = !last | netlist.any(slots.values().map(|slot| slot.present));
        let beat = Beat { record, last, slots };

        let fits = |input: &LabelSet| match module.declared {
            true => beat.matches(input, &module.labels),
            false => beat.matches(&(input & module.labels.binding()), &module.labels),
        };
        let lacks_origin = beat.get(Key::Origin).map_or(netlist.bit(false), |it| !it.present);
        let fits = netlist.any(module.inputs.iter().map(fits)) & !lacks_origin;
        let mut beat = beat.failing(self.fault(!fits, module.site, Cause::RefusedInput));
        for tag in Shape::of_input(module).hull().must.iter() {
            beat.set(Key::Tag(tag), Some(Slot::of(self.value(&beat, tag))));
        }
        let is_open = !halted & !netlist.reset();
        let stream = Stream::new(valid & is_open, beat);
        netlist.output("in_ready", stream.ready & is_open);
        stream
    }

    /// A fault is never taken from the stream, so nothing that follows it gets out.
    pub(super) fn exit(&mut self, stream: Stream<'n>, ports: &[Port], halted: Signal<'n>) {
        let (netlist, beat) = (self.netlist, &stream.beat);
        let ready = netlist.input("out_ready", 1);
        netlist.comment("The output".into());
        let is_fault = beat.is_present(Key::Fault);
        let is_open = !halted & !netlist.reset() & !is_fault;
        let is_shown = beat.record | beat.last;
        let valid = stream.valid & is_open & is_shown;

        // A final record without tags takes two transfers, since one would read as no record.
        let has_tags = netlist.any(ports.iter().map(|port| beat.is_present(port.key())));
        let mut postpones_last = beat.record & beat.last & !has_tags;
        if postpones_last.as_constant() != Some(0) {
            let postponed = netlist.declare("postponed", 1);
            postpones_last = postpones_last & !postponed;
            postponed.update(postpones_last, valid & ready);
        }
        stream.ready.assign(is_open & (ready | !is_shown) & !postpones_last);
        netlist.output("out_valid", valid);
        netlist.output("out_last", beat.last & !postpones_last);
        for port in ports {
            let value = beat.get(port.key()).map_or(netlist.constant(0, port.width), |it| it.value);
            let is_meant = if port.label.is_some() { beat.record } else { beat.record | is_fault };
            netlist.output(&port.value("out"), value);
            netlist.output(&port.presence("out"), is_meant & beat.is_present(port.key()));
        }
        self.report_faults(stream.valid & is_fault, beat.get(Key::Fault), halted);
    }

    fn report_faults(&self, arrives: Signal<'n>, fault: Option<Slot<'n>>, halted: Signal<'n>) {
        let mut cause = self.netlist.constant(0, CAUSE_WIDTH);
        match fault {
            Some(fault) => {
                cause = self.netlist.declare("cause", CAUSE_WIDTH);
                cause.update(fault.value, arrives & !halted);
                halted.update(halted.constant(1), arrives & !halted);
            }
            None => halted.assign(halted.constant(0)),
        }
        let overflows = self.codes.iter().filter(|(fault, _)| fault.cause.is_overflow());
        self.netlist.output("fault", halted);
        self.netlist
            .output("overflow", self.netlist.any(overflows.map(|(_, &code)| cause.is(code))));
        self.netlist.output("cause", cause);
    }
}
