//! Guesses what a record was meant to be. Labels are spelt as in the source: `f`, `<t>` or `<#b>`.

use snet_abi::Plan;

use crate::record_fault::Labels;
use crate::words;

/// What the record lacks of the input variant that it is nearest to. A label that it has misspelt counts
/// for less than one that is absent.
pub(crate) fn lacking_input(plan: &Plan, record: &Labels) -> Vec<String> {
    let lacking = |variant: &Vec<u32>| {
        let labels = variant.iter().map(|&label| words::label(plan, label));
        Vec::from_iter(labels.filter(|label| !record.contains_key(label)))
    };
    let distance = |lacks: &Vec<String>| {
        let absent = lacks.iter().filter(|label| lookalike(plan, label, record).is_none());
        (absent.count(), lacks.len())
    };
    plan.inputs.iter().map(lacking).min_by_key(distance).unwrap_or_default()
}

/// A line of help for each lacking label that the record seems to have misspelt.
pub(crate) fn spelling_help(plan: &Plan, lacks: &[String], record: &Labels) -> Vec<String> {
    let help = |wanted: &String| {
        let found = lookalike(plan, wanted, record)?;
        Some(match kind(found) == kind(wanted) {
            true => format!("help: did you mean {wanted} in place of {found}?"),
            false => format!(
                "help: did you mean the {} {wanted} in place of the {} {found}?",
                kind(wanted),
                kind(found)
            ),
        })
    };
    lacks.iter().filter_map(help).collect()
}

/// The record's label that is most like the wanted one, of those that the program never mentions. It may
/// differ in its kind, in letter case, and by one edit for every three letters.
fn lookalike<'r>(plan: &Plan, wanted: &str, record: &'r Labels) -> Option<&'r str> {
    let wanted = name(wanted).to_lowercase();
    let edits = |label: &str| strsim::osa_distance(&wanted, &name(label).to_lowercase());
    let is_mentioned =
        |label: &str| (0..plan.labels.len() as u32).any(|it| words::label(plan, it) == label);
    let near = record.keys().filter(|it| edits(it) <= wanted.len() / 3 && !is_mentioned(it));
    near.min_by_key(|label| edits(label)).map(String::as_str)
}

fn name(label: &str) -> &str {
    label.strip_prefix('<').map_or(label, |tag| tag.trim_start_matches('#').trim_end_matches('>'))
}

fn kind(label: &str) -> &'static str {
    match label.as_bytes() {
        [b'<', b'#', ..] => "binding tag",
        [b'<', ..] => "tag",
        _ => "field",
    }
}
