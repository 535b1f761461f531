//! What the user is told of faults, and of records that were left behind. The words are those of
//! the native runtime, which a test holds them to.

use snet_abi::{Fault, Kind, LabelKind, Plan};
use snet_formats::{Format, Item, Mode, Record, ValueRef};

use crate::wire::{self, Message};

const SHOWN_FIELD_BYTES: usize = 256;
const SHOWN_LABELS: usize = 40;
const SHOWN_VARIANTS: usize = 8;

/// The fields in `unseen` appear by name alone.
fn shown(record: &Record, unseen: &[&str]) -> String {
    let one = |item: Item| match item.value {
        ValueRef::Field(_) if unseen.contains(&item.name) => item.name.to_owned(),
        ValueRef::Field(Some(data)) if data.bytes().len() > SHOWN_FIELD_BYTES => {
            format!("{}=({} bytes)", item.name, data.bytes().len())
        }
        _ => {
            let mut line = Vec::new();
            Format::Text.write(&mut line, Mode::Textual, &mut [item]);
            String::from_utf8_lossy(&line[1..line.len() - 2]).into_owned()
        }
    };
    let mut labels: Vec<_> = record.items().take(SHOWN_LABELS).map(one).collect();
    let more = record.items().count() - labels.len();
    labels.extend((more > 0).then(|| format!("and {more} more")));
    format!("{{{}}}", labels.join(", "))
}

fn label(plan: &Plan, label: u32) -> Option<String> {
    let label = plan.labels.get(label as usize)?;
    Some(match label.kind {
        LabelKind::Field => label.name.clone(),
        LabelKind::Tag => format!("<{}>", label.name),
        LabelKind::BindingTag => format!("<#{}>", label.name),
    })
}

fn variant(plan: &Plan, labels: &[u32]) -> String {
    format!("{{{}}}", Vec::from_iter(labels.iter().filter_map(|&l| label(plan, l))).join(","))
}

pub fn refused(plan: &Plan, record: &Record) -> String {
    let inputs = plan.inputs.iter().take(SHOWN_VARIANTS).map(|input| variant(plan, input));
    let more = (plan.inputs.len() > SHOWN_VARIANTS).then(|| "...".to_owned());
    let inputs = inputs.chain(more).reduce(|all, next| format!("{all} | {next}"));
    let (inputs, record) = (inputs.as_deref().unwrap_or("no input"), shown(record, &[]));
    format!("net `{}` takes {inputs}, and cannot take the record {record}", plan.name)
}

fn cell_site<'a>(plan: &'a Plan, message: &Message) -> Option<&'a String> {
    match &plan.stations[message.station].kind {
        Kind::Cell(cell) | Kind::Zip(cell) | Kind::Ladder(cell, _) => {
            plan.sites.get(cell.site as usize)
        }
        _ => None,
    }
}

pub fn left(plan: &Plan, message: &Message) -> Option<String> {
    let (site, count) = (cell_site(plan, message)?, message.detail);
    let records = if count == 1 { "record is" } else { "records are" };
    Some(format!("{site}: {count} {records} left in this synchrocell"))
}

pub fn fault(plan: &Plan, message: &Message) -> Option<String> {
    let call = match &plan.stations[message.station].kind {
        Kind::Box(call) => Some(call),
        _ => None,
    };
    if message.kind == wire::Kind::Variant {
        let (call, number) = (call?, message.detail as i32);
        let taken = call.input.iter().map(|&label| &plan.labels[label as usize]);
        let taken = taken.filter(|label| label.kind == LabelKind::Field).map(|label| &*label.name);
        let record = shown(message.records.first()?, &Vec::from_iter(taken));
        let (site, name, variants) =
            (plan.sites.get(call.site as usize)?, &call.name, call.variants);
        return Some(format!(
            "{site}: box `{name}` emitted variant {number} for the record {record}, but it has {variants}"
        ));
    }
    let record = shown(message.records.first()?, &[]);
    if message.kind == wire::Kind::Stuck {
        let cause = "the starred synchrocell can neither store nor release the record";
        return Some(format!("{}: {cause} {record}", cell_site(plan, message)?));
    }
    let (fault, site) = Fault::decode(message.detail);
    let lacks = |what, lack| {
        Some(format!("{what} {}, which the record {record} lacks", label(plan, lack)?))
    };
    let cause = match fault {
        Fault::DivisionByZero => format!("division by zero for the record {record}"),
        Fault::NoBranch => format!("no branch can take the record {record}"),
        Fault::BoxRefuses => {
            let (name, input) = (&call?.name, variant(plan, &call?.input));
            format!("box `{name}` takes {input}, and cannot take the record {record}")
        }
        Fault::FilterLacks(lack) => lacks("the filter uses", lack)?,
        Fault::SplitLacks(lack) => lacks("the split needs", lack)?,
    };
    Some(format!("{}: {cause}", plan.sites.get(site as usize)?))
}
