//! A filter: all cases and outputs are computed at once, and the outputs leave one to a clock cycle.

use snet_net::{Filter, Output, Table, Value};

use super::expression::Outcome;
use super::{Beat, Builder, Key, Place, Slot, Stream};
use crate::netlist::{Signal, balanced};

type Values<'n> = Table<Value, Outcome<'n>>;

impl<'n> Builder<'n> {
    pub(super) fn filter(
        &mut self,
        filter: &Filter,
        input: Stream<'n>,
        place: Place,
    ) -> Stream<'n> {
        self.comment("filter", filter.sites.first().copied().unwrap_or(self.module.site));
        self.one_of_filters(&[(self.netlist.bit(true), filter)], input, place)
    }

    /// One stage for several filters, each with the condition under which it takes the record. For a record,
    /// exactly one condition holds.
    pub(super) fn one_of_filters(
        &mut self,
        filters: &[(Signal<'n>, &Filter)],
        input: Stream<'n>,
        place: Place,
    ) -> Stream<'n> {
        let (mark, beat) = (self.netlist.mark(), &input.beat);
        let mut positions = Vec::<Vec<_>>::new();
        for &(takes, filter) in filters {
            let values = self.evaluate(&filter.exprs, beat);
            let checked = beat.clone().failing(fault(filter, &values));
            let count = filter.fan_out().max(1);
            positions.resize_with(positions.len().max(count), Vec::new);
            for (position, candidates) in positions[..count].iter_mut().enumerate() {
                candidates.push((takes, output_at(filter, position, &values, &checked, place)));
            }
        }
        let outputs = positions.into_iter().enumerate().map(|(position, candidates)| {
            let (exists, mut made) =
                balanced(candidates, |(a, high), (b, low)| (a | b, Beat::select(a, &high, &low)))
                    .expect("a filter has an output at this position");
            match position {
                0 if place.in_branch => Beat::select(beat.record, &made, beat),
                0 => made,
                _ => {
                    made.slots.retain(|key, _| !matches!(key, Key::Passing(_) | Key::Fault));
                    Beat { record: made.record & exists, ..made }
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
