//! What the user is told of faults, and of records that were left behind.

use snet_abi::{Fault, Kind, LabelKind, Plan};
use snet_formats::Record;

use crate::entrance::{kind, owned};
use crate::wire::{self, Message};

/// The most characters of a record that a message shows.
const SHOWN: usize = 400;

fn shown(record: &Record) -> String {
    let text = record.to_string();
    text.char_indices().nth(SHOWN).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]))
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

pub fn refused(plan: &Plan, input: &str, line: u64, record: &Record) -> String {
    let variants = Vec::from_iter(plan.inputs.iter().map(|input| variant(plan, input))).join(" | ");
    format!("{input}:{line}: net `{}` takes {variants}\n  record: {}", plan.name, shown(record))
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
    let mut record = message.records.first()?.clone();
    let call = match &plan.stations[message.station].kind {
        Kind::Box(call) => Some(call),
        _ => None,
    };
    let (site, what) = match message.kind {
        wire::Kind::Stuck => {
            let what = "this starred synchrocell can neither store nor release the record";
            (cell_site(plan, message)?, what.to_owned())
        }
        wire::Kind::Variant => {
            let (call, number) = (call?, message.detail as i32);
            let taken =
                Vec::from_iter(call.input.iter().map(|&label| &plan.labels[label as usize]));
            record = without_fields(&record, &taken);
            let what =
                format!("box `{}` emitted variant {number}, but has {}", call.name, call.variants);
            (plan.sites.get(call.site as usize)?, what)
        }
        _ => {
            let (fault, site) = Fault::decode(message.detail);
            let what = match fault {
                Fault::DivisionByZero => "division by zero".to_owned(),
                Fault::NoBranch => "no branch takes the record".to_owned(),
                Fault::BoxRefuses => {
                    format!("box `{}` takes {}", call?.name, variant(plan, &call?.input))
                }
                Fault::FilterLacks(lack) => {
                    format!("the filter uses {}, which the record lacks", label(plan, lack)?)
                }
                Fault::SplitLacks(lack) => {
                    format!("the split needs {}, which the record lacks", label(plan, lack)?)
                }
            };
            (plan.sites.get(site as usize)?, what)
        }
    };
    Some(format!("{site}: {what}\n  record: {}", shown(&record)))
}

fn without_fields(record: &Record, labels: &[&snet_abi::LabelPlan]) -> Record {
    let mut kept = Record::default();
    for item in record.items() {
        let named = |label: &&snet_abi::LabelPlan| {
            label.kind == LabelKind::Field
                && (&*label.name, kind(label.kind)) == (item.name, item.value.kind())
        };
        if !labels.iter().any(named) {
            kept.set(item.name, owned(item.value));
        }
    }
    kept
}
