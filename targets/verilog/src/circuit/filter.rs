//! A filter: all cases and outputs are computed at once, and the outputs leave one to a clock cycle.

use snet_net::{Filter, Output, Table, Value};

use super::expression::Outcome;
use super::{Beat, Builder, Key, Place, Slot, Stream};

type Values<'n> = Table<Value, Outcome<'n>>;

impl<'n> Builder<'n> {
    pub(super) fn filter(
        &mut self,
        filter: &Filter,
        input: Stream<'n>,
        place: Place,
    ) -> Stream<'n> {
        self.comment("filter", filter.sites.first().copied().unwrap_or(self.module.site));
        let (mark, beat) = (self.netlist.mark(), &input.beat);
        let values = self.evaluate(&filter.exprs, beat);
        let checked = beat.clone().failing(fault(filter, &values));
        let outputs = (0..filter.fan_out().max(1)).map(|position| {
            let made = output_at(filter, position, &values, &checked, place);
            match position {
                0 if place.in_branch => Beat::select(beat.record, &made, &checked),
                0 => made,
                _ => {
                    let mut further = made;
                    further.slots.retain(|key, _| !matches!(key, Key::Passing(_) | Key::Fault));
                    further
                }
            }
        });
        let outputs = outputs.collect();
        input.pipeline(mark, outputs, place.depth)
    }
}

/// The first fault of the guards that are tried, and of the outputs of the case that is taken.
pub fn fault<'n>(filter: &Filter, values: &Values<'n>) -> Option<Slot<'n>> {
    filter.cases.iter().rfold(None, |later, case| {
        let tags = case.outputs.iter().flat_map(|output| &output.tags);
        let own = tags.fold(None, |first, &(_, value)| Slot::first(first, values[value].fault));
        let Some(guard) = case.guard.map(|guard| values[guard]) else { return own };
        Slot::first(guard.fault, Slot::select(guard.holds(), own, later))
    })
}

/// The output at a position of the case that is taken. It holds no record if that case has fewer.
fn output_at<'n>(
    filter: &Filter,
    position: usize,
    values: &Values<'n>,
    input: &Beat<'n>,
    place: Place,
) -> Beat<'n> {
    let netlist = input.record.netlist();
    let (mut chosen, mut exists) = (None::<Beat>, netlist.bit(false));
    for case in filter.cases.iter().rev() {
        let holds = case.guard.map_or(netlist.bit(true), |guard| values[guard].holds());
        let made = case.outputs.get(position).map(|output| apply(output, values, input, place));
        exists = holds.select(netlist.bit(made.is_some()), exists);
        chosen = match (made, chosen) {
            (Some(made), Some(later)) => Some(Beat::select(holds, &made, &later)),
            (made, later) => made.or(later),
        };
    }
    Beat { record: input.record & exists, ..chosen.unwrap_or_else(|| input.clone()) }
}

fn apply<'n>(output: &Output, values: &Values<'n>, input: &Beat<'n>, place: Place) -> Beat<'n> {
    let (mut beat, written) = (input.clone(), input.record.netlist().bit(place.in_fold));
    output.drop.iter().for_each(|tag| beat.set(Key::Tag(tag), None));
    for &(tag, value) in &output.tags {
        beat.set(Key::Tag(tag), Some(Slot { written, ..Slot::of(values[value].number()) }));
    }
    beat
}
