//! Describes labels, records and stations for messages, as the source spells them.

use snet_abi::{CellPlan, Kind, Plan, StationPlan};
use snet_formats::{Format, Item, Mode, ValueRef, with_inherited_labels};

/// Larger fields are shown by their size.
const SHOWN_FIELD_BYTES: usize = 256;
const SHOWN_LABELS: usize = 40;

pub fn site(plan: &Plan, site: u32) -> &str {
    &plan.sites[site as usize]
}

pub fn label(plan: &Plan, label: u32) -> String {
    let label = &plan.labels[label as usize];
    label.kind.spell(&label.name)
}

pub fn pattern(plan: &Plan, labels: &[u32]) -> String {
    format!("{{{}}}", Vec::from_iter(labels.iter().map(|&one| label(plan, one))).join(","))
}

/// Labels as a record in the text format, short enough for a message. The fields in `unseen` are
/// shown by name alone.
pub fn record<'a>(items: &[Item], unseen: impl IntoIterator<Item = &'a str>) -> String {
    with_inherited_labels(items, |items| labels(items, unseen))
}

fn labels<'a>(items: &[Item], unseen: impl IntoIterator<Item = &'a str>) -> String {
    let one = |item: &Item| match item.value {
        ValueRef::Field(Some(data)) if data.foreign().is_some() => {
            (item.name.to_owned(), format!("{}=(object)", item.name))
        }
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

pub fn cell_of(station: &StationPlan) -> Option<&CellPlan> {
    match &station.kind {
        Kind::Cell(cell) | Kind::Zip(cell, _) | Kind::StarCell(cell, _) => Some(cell),
        _ => None,
    }
}

/// What a station is, and where.
pub fn station<'a>(plan: &'a Plan, station: &StationPlan) -> (String, &'a str) {
    let what = match &station.kind {
        Kind::Box(call) => format!("box {}", call.name),
        Kind::Cell(_) | Kind::Zip(..) | Kind::StarCell(..) => "cell".into(),
        Kind::Sequencer | Kind::ReorderBuffer => "ordering".into(),
        Kind::Fold(_) => "fold".into(),
        Kind::Observe(_) => "observer".into(),
        _ => "routing".into(),
    };
    (what, station.site.map_or(&plan.name, |at| site(plan, at)))
}
