//! A choice: a row of stages, of which a record passes all but its own. The branches that are filters share the
//! first stage, and every other branch has one to itself.

use snet_net::{Choice, LabelSet, Route, Term};

use super::{Beat, Builder, Key, Place, Slot, Stream};
use crate::Cause;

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

        let (mut filters, mut shared, mut stages) = (Vec::new(), Vec::new(), Vec::new());
        for (index, branch) in choice.branches.iter().enumerate() {
            if let Term::Filter(filter) = branch {
                filters.push((takes[index], filter));
                shared.push(index);
            } else {
                stages.push(vec![index]);
            }
        }
        if stages.is_empty() {
            return self.one_of_filters(&filters, stream, place);
        }
        if !shared.is_empty() {
            stages.insert(0, shared);
        }

        let frame = self.fresh_key();
        let key = Key::Passing(frame);
        let zero = self.netlist.constant(0, stages.len().max(2).next_power_of_two().ilog2());
        let is_for = |stage: &[usize]| self.netlist.any(stage.iter().map(|&it| takes[it]));
        let takes = Vec::from_iter(stages.iter().map(|stage| is_for(stage)));
        let target = (0..).zip(&takes).fold(zero, |others, (position, takes)| {
            others | takes.select(zero.constant(position), zero)
        });
        stream.beat.set(key, Slot::of(target).only_if(stream.beat.record));
        self.hide_binding_tags(frame, &mut stream.beat, place);
        let place = Place { in_branch: true, ..place };
        for (position, (takes, stage)) in (0..).zip(takes.into_iter().zip(stages)) {
            let passing = stream.beat.get(key);
            let bound = passing.filter(|_| takes.as_constant() != Some(0));
            let enters = bound.map_or(low, |it| it.present & it.value.is(position));
            stream.beat.record = enters;
            stream.beat.set(key, passing.and_then(|it| it.only_if(!enters)));
            let routes = choice.routes.iter().filter(|route| stage.contains(&route.branch));
            self.restore_binding_tags(frame, &mut stream.beat, &Vec::from_iter(routes));
            stream = match &choice.branches[stage[0]] {
                Term::Filter(_) => self.one_of_filters(&filters, stream, place),
                branch => self.term(branch, stream, place),
            };
            let done = Slot::of(zero).only_if(stream.beat.record);
            stream.beat.set(key, Slot::first(done, stream.beat.get(key)));
        }
        stream.beat.record = stream.beat.is_present(key);
        stream.beat.set(key, None);
        stream.beat.slots.retain(|key, _| !matches!(*key, Key::Hidden(it, _) if it == frame));
        stream
    }

    /// A record has exactly the binding tags of its route. Hiding them until it reaches its stage spares the other
    /// stages a register for each presence bit.
    fn hide_binding_tags(&self, frame: u32, beat: &mut Beat<'n>, place: Place) {
        for tag in self.module.labels.binding().iter() {
            let slot = beat.tag(tag);
            beat.set(Key::Hidden(frame, tag), slot);
            let of_others =
                slot.filter(|_| place.in_branch).and_then(|it| it.only_if(!beat.record));
            beat.set(Key::Tag(tag), of_others);
        }
    }

    /// The beat's record, if it holds one, has come by one of the routes.
    fn restore_binding_tags(&self, frame: u32, beat: &mut Beat<'n>, routes: &[&Route]) {
        let tags = LabelSet::from_iter(routes.iter().flat_map(|route| route.labels.iter()));
        for tag in (&tags & self.module.labels.binding()).iter() {
            let is_certain = self.netlist.bit(routes.iter().all(|it| it.labels.contains(tag)));
            let hidden = beat.get(Key::Hidden(frame, tag));
            let own = hidden.map(|it| Slot { present: it.present | is_certain, ..it });
            beat.set(Key::Tag(tag), Slot::select(beat.record, own, beat.tag(tag)));
        }
    }
}
