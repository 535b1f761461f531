//! A fold: registers for the state, around a body without pipeline registers.
//!
//! The input holds each record until the body has finished with it. A body that is combinational and has one
//! output therefore takes a record in every clock cycle.

use std::collections::BTreeMap;

use snet_net::{Fold, Label, Seed};

use super::{Beat, Builder, Key, Place, Slot, Stream, filter, multiplies};
use crate::netlist::Signal;

type State<'n> = BTreeMap<Label, Signal<'n>>;

fn slots<'n>(state: &State<'n>) -> impl Iterator<Item = (Key, Slot<'n>)> {
    state.iter().map(|(&tag, &value)| (Key::Tag(tag), Slot::of(value)))
}

impl<'n> Builder<'n> {
    pub(super) fn fold(&mut self, fold: &Fold, input: Stream<'n>) -> Stream<'n> {
        self.comment("fold", fold.site);
        let (netlist, Seed::Values(seed)) = (self.netlist, &fold.seed) else {
            unreachable!("hardware has no initialisers")
        };
        // `held` tells whether the registers have a state, and `finishes` that the input is taken.
        let [held, finishes] = ["held", "finishes"].map(|name| netlist.declare(name, 1));
        let values = self.evaluate(&seed.exprs, &input.beat);
        let seed_fault = filter::fault(seed, &values).and_then(|it| it.only_if(!held));
        let (mut registers, mut state) = (State::new(), State::new());
        for &(tag, value) in seed.outputs().flat_map(|output| &output.tags) {
            let first = values[value].number();
            registers.insert(tag, netlist.declare("state", first.width()));
            state.insert(tag, held.select(registers[&tag], first));
        }

        let beat = input.beat.clone().failing(seed_fault);
        let mut argument = beat.for_body();
        argument.slots.extend(slots(&state));
        let (argument, _) = Stream::once(input.valid & beat.record, argument, finishes);
        let body =
            self.term(&fold.body, argument, Place { depth: 0, in_branch: false, in_fold: true });
        self.comment("end of the fold", fold.site);
        let has_several = multiplies(&fold.body);
        let ends = if has_several { !beat.record | body.beat.last } else { netlist.bit(true) };

        let written = |tag| body.beat.tag(tag).and_then(|it| it.only_if(it.written));
        let writes = netlist.any(state.keys().filter_map(|&tag| Some(written(tag)?.present)));
        let mut is_update = beat.record & body.beat.record & writes;
        let mut next = state.clone();
        // The body reads the old state until its last output, so an earlier update waits in registers of its own.
        let updated = if has_several { netlist.declare("updated", 1) } else { netlist.bit(false) };
        is_update = is_update & !updated;
        for (&tag, value) in &mut next {
            if let Some(new) = written(tag) {
                let pending = netlist.declare("pending", value.width());
                *value =
                    updated.select(pending, (is_update & new.present).select(new.value, *value));
                pending.load(*value, !updated);
            }
        }
        if has_several {
            updated.update((updated | is_update) & !ends, body.fires());
        }

        let mut leaving = Beat { record: body.beat.record & !is_update, ..body.beat.clone() };
        for &tag in state.keys() {
            leaving.set(Key::Tag(tag), Slot::first(written(tag), beat.tag(tag)));
        }
        let last = beat.last & ends;
        let leaving = Beat { last, ..Beat::select(beat.record, &beat.with_result(leaving), &beat) };

        let has_state = held | beat.record;
        let mut released = Beat { record: last, last, slots: slots(&next).collect() };
        let (is_reached, until_fault) = self.satisfies(fold.until.as_slice(), &released);
        let until_fault = until_fault.and_then(|it| it.only_if(beat.record));
        let is_reached = is_reached | until_fault.map_or(netlist.bit(false), |it| it.present);
        let releases = (last & (has_state | netlist.bit(fold.begins_without_input())))
            | (beat.record & ends & is_reached);
        released.record = releases;
        let released = released.failing(Slot::first(seed_fault, until_fault));

        let step = Stream::new(input.valid & (!beat.record | body.valid), leaving.clone());
        body.ready.assign(step.ready);
        finishes.assign(step.fires() & ends);
        input.ready.assign(finishes);
        held.update(has_state & !releases, finishes);
        registers.iter().for_each(|(tag, register)| register.load(next[tag], finishes));
        step.expand(vec![leaving, released])
    }
}
