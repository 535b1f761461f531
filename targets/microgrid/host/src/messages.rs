//! What the user is told of a fault that the chip reports.

use snet_abi::{Fault, Kind, LabelKind, Plan, StationPlan};
use snet_host::{RecordFault, Subject, fault, words};

use crate::wire::{self, Message};

/// `None` if the message does not fit the plan.
pub fn fault(plan: &Plan, message: &Message) -> Option<RecordFault> {
    let (station, record) = (&plan.stations[message.station], message.records.first()?);
    let mut items = Vec::from_iter(record.items());
    match (message.kind, &station.kind) {
        (wire::Kind::Variant | wire::Kind::Failure, Kind::Box(call)) => {
            let taken = call.input.iter().map(|&label| &plan.labels[label as usize]);
            let taken = taken.filter(|label| label.kind == LabelKind::Field);
            let taken = Vec::from_iter(taken.map(|label| &*label.name));
            let is_field = |kind| kind == snet_formats::Kind::Field;
            items.retain(|item| !(is_field(item.value.kind()) && taken.contains(&item.name)));
            let record = Subject::new(&items, &taken);
            Some(match message.kind {
                wire::Kind::Failure => fault::box_failed(plan, call, &message.text, record),
                _ => fault::wrong_variant(plan, call, message.detail as i32, record),
            })
        }
        (wire::Kind::Stuck, _) => {
            Some(fault::endless(plan, words::cell_of(station)?.site, Subject::new(&items, &[])))
        }
        (wire::Kind::Fault, _) => {
            let (fault, site) = Fault::decode(message.detail);
            plan.sites.get(site as usize)?;
            if let Fault::FilterLacks(label) | Fault::SplitLacks(label) = fault {
                plan.labels.get(label as usize)?;
            }
            // The message names the first station of a segment, and the code the box.
            let is_box =
                |it: &&StationPlan| matches!(&it.kind, Kind::Box(call) if call.site == site);
            let station = plan.stations.iter().find(is_box).unwrap_or(station);
            Some(fault::in_region(plan, station, message.detail, Subject::new(&items, &[])))
        }
        _ => None,
    }
}
