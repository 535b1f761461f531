//! Puts the engine's records into the messages of run-time faults.

use snet_abi::{BoxPlan, LabelKind};
use snet_formats::Item;
use snet_host::{fault, words};

use crate::job::Work;
use crate::network::Network;
use crate::record::Layout;
use crate::rest;
use crate::station::Station;

pub fn show(layout: &Layout, record: &[u64]) -> String {
    let mut items = Vec::new();
    layout.items(record, &mut items);
    words::record(&items, [])
}

/// The box owns the fields that it names and may have freed them, so their values are not read.
pub fn show_during_call(layout: &Layout, call: &BoxPlan, record: &[u64]) -> String {
    let members = layout.members.iter().filter(|member| member.is_in(record));
    let (taken, readable): (Vec<_>, Vec<_>) = members
        .partition(|member| member.kind == LabelKind::Field && call.input.contains(&member.label));
    let own = readable.iter().filter_map(|m| Some(Item { name: &m.name, value: m.get(record)? }));
    let items: Vec<_> =
        own.chain(rest::of(record).into_iter().flat_map(|rest| rest.items())).collect();
    words::record(&items, taken.iter().map(|member| &*member.name))
}

/// A fault that generated code raised for a record in the common layout.
pub fn in_region(network: &Network, station: &Station, record: &[u64], code: u64) -> String {
    fault::in_region(&network.plan, &station.plan, code, &show(network.common(), record))
}

pub fn wrong_variant(network: &Network, station: &Station, record: &[u64], variant: i32) -> String {
    let snet_abi::Kind::Box(call) = &station.plan.kind else { unreachable!("only boxes emit") };
    let record = show_during_call(&station.layout, call, record);
    fault::wrong_variant(&network.plan, call, variant, &record)
}

/// Drops a record that would pass through the stages of a starred synchrocell for ever.
#[cold]
pub fn endless(work: &Work, site: u32, record: &[u64]) {
    let (run, layout) = (work.run, &work.station.layout);
    run.fail(|| fault::endless(&run.network.plan, site, &show(layout, record)));
    layout.release(record);
}
