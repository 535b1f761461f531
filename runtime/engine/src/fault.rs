//! The words for run-time faults.

use snet_abi::{Fault, Kind};
use snet_formats::{Format, Item, Mode, ValueRef};

use crate::job::Work;
use crate::network::Network;
use crate::record::Layout;
use crate::rest;
use crate::station::Station;

/// Larger fields are shown by name alone.
const SHOWN_FIELD_BYTES: usize = 256;
const SHOWN_LABELS: usize = 40;

/// Labels as a record in the text format, short enough for a message. The fields in `unseen` are
/// shown by name alone.
pub fn show_items<'a>(items: &[Item], unseen: impl IntoIterator<Item = &'a str>) -> String {
    let one = |item: &Item| match item.value {
        ValueRef::Field(Some(data)) if data.bytes().len() > SHOWN_FIELD_BYTES => {
            (item.name.to_owned(), format!("{}=({} bytes)", item.name, data.bytes().len()))
        }
        _ => {
            let mut line = Vec::new();
            Format::Text.write(&mut line, Mode::Textual, &mut [*item]);
            (item.name.to_owned(), String::from_utf8_lossy(&line[1..line.len() - 2]).into_owned())
        }
    };
    let mut labels: Vec<_> = items.iter().take(SHOWN_LABELS).map(one).collect();
    labels.extend(unseen.into_iter().map(|name| (name.to_owned(), name.to_owned())));
    labels.sort_by(|a, b| a.0.cmp(&b.0));
    let mut labels: Vec<_> = labels.into_iter().map(|(_, shown)| shown).collect();
    if items.len() > SHOWN_LABELS {
        labels.push(format!("and {} more", items.len() - SHOWN_LABELS));
    }
    format!("{{{}}}", labels.join(", "))
}

pub fn show(layout: &Layout, record: &[u64]) -> String {
    let mut items = Vec::new();
    layout.items(record, &mut items);
    show_items(&items, [])
}

/// A fault that generated code raised for a record in the common layout.
pub fn in_region(network: &Network, station: &Station, record: &[u64], code: u64) -> String {
    let ((fault, site), record) = (Fault::decode(code), show(network.common(), record));
    let cause = match (fault, &station.plan.kind) {
        (Fault::DivisionByZero, _) => format!("division by zero for the record {record}"),
        (Fault::BoxRefuses, Kind::Box(call)) => {
            let input = network.pattern(&call.input);
            format!("box `{}` takes {input}, and cannot take the record {record}", call.name)
        }
        (Fault::NoBranch | Fault::BoxRefuses, _) => {
            format!("no branch can take the record {record}")
        }
        (Fault::FilterLacks(label), _) => {
            format!("the filter uses {}, which the record {record} lacks", network.label(label))
        }
        (Fault::SplitLacks(label), _) => {
            format!("the split needs {}, which the record {record} lacks", network.label(label))
        }
    };
    format!("{}: {cause}", network.site(site))
}

/// The box owns the fields that it names and may have freed them, so their values are not read.
pub fn wrong_variant(network: &Network, station: &Station, record: &[u64], variant: i32) -> String {
    let Kind::Box(call) = &station.plan.kind else { unreachable!("only boxes emit") };
    let members = station.layout.members.iter().filter(|member| member.is_in(record));
    let (taken, readable): (Vec<_>, Vec<_>) = members.partition(|member| {
        member.kind == snet_abi::LabelKind::Field && call.input.contains(&member.label)
    });
    let own = readable.iter().filter_map(|m| Some(Item { name: &m.name, value: m.get(record)? }));
    let items: Vec<_> =
        own.chain(rest::of(record).into_iter().flat_map(|rest| rest.items())).collect();
    let record = show_items(&items, taken.iter().map(|member| &*member.name));
    let (site, name, variants) = (network.site(call.site), &call.name, call.variants);
    format!(
        "{site}: box `{name}` emitted variant {variant} for the record {record}, but it has {variants}"
    )
}

/// Drops a record that would pass through the stages of a starred synchrocell for ever.
#[cold]
pub fn endless(work: &Work, site: u32, record: &[u64]) {
    let (run, layout) = (work.run, &work.station.layout);
    run.fail(|| {
        let (site, record) = (run.network.site(site), show(layout, record));
        format!("{site}: the starred synchrocell can neither store nor release the record {record}")
    });
    layout.release(record);
}
