//! The messages of run-time faults.

use std::collections::BTreeSet;

use snet_abi::{BoxPlan, Fault, FieldType, Kind, Plan, StationPlan};
use snet_formats::{FileFormat, Item, Kind as LabelKind};

use crate::admission::{lacking_input, mistyped, spelling_help};
use crate::out_call::{self, Label, Value};
use crate::record_fault::Lack;
use crate::words::{label, pattern, site};
use crate::{RecordFault, Subject};

const SHOWN_VARIANTS: usize = 8;

/// An input record that the network does not accept. `at` is its place in the input.
pub fn refused(plan: &Plan, at: &str, items: &[Item]) -> RecordFault {
    let record = Subject::new(items, &[]);
    if let Some((label, problem)) = mistyped(plan, items) {
        return RecordFault::new(at, record, |record| format!("`{label}` of {record} {problem}"));
    }
    let inputs = plan.inputs.iter().take(SHOWN_VARIANTS).map(|input| pattern(plan, input));
    let more = (plan.inputs.len() > SHOWN_VARIANTS).then(|| "...".to_owned());
    let inputs = inputs.chain(more).reduce(|all, next| format!("{all} | {next}"));
    let inputs = inputs.as_deref().unwrap_or("no input");
    let mut fault = RecordFault::new(at, record, |record| {
        format!("net `{}` takes {inputs}, and cannot take {record}", plan.name)
    });
    if let Some(record) = fault.record.as_object() {
        let lacks = lacking_input(plan, record);
        fault.notes.extend(lack_note(&lacks));
        fault.notes.extend(spelling_help(plan, &lacks, record));
    }
    fault
}

/// Like [`refused`], with a line of help that suits the file's format.
pub fn refused_from_file(
    plan: &Plan,
    at: &str,
    items: &[Item],
    format: Option<FileFormat>,
) -> RecordFault {
    let mut fault = refused(plan, at, items);
    let has_tags = items.iter().any(|item| item.value.kind() != LabelKind::Field);
    let help = match format {
        _ if mistyped(plan, items).is_some() => return fault,
        Some(FileFormat::Json) if !has_tags => {
            "if these are plain JSON objects, give `--from plain-json`"
        }
        Some(FileFormat::Csv | FileFormat::Tsv) => {
            "an empty cell leaves its label off; add an input without it, or skip such rows with `--errors`"
        }
        Some(FileFormat::PlainJson) => {
            "`null` or a missing key leaves its label off; add an input without it, or bind another key with `--map`"
        }
        _ => return fault,
    };
    fault.notes.push(format!("help: {help}"));
    fault
}

/// A result that the output's format cannot hold. The cause follows the words "the record".
pub fn unwritable(output: &str, record: Subject, cause: &str) -> RecordFault {
    RecordFault::new(output, record, |record| format!("{record} {cause}"))
}

fn lack_note(lacks: &[String]) -> Option<String> {
    (!lacks.is_empty()).then(|| format!("note: the record lacks {}", lacks.join(", ")))
}

/// The place of a line of the input.
pub fn input_line(input: &str, line: u64) -> String {
    format!("{input}, line {line}")
}

/// A fault that generated code raised.
pub fn in_region(plan: &Plan, station: &StationPlan, code: u64, record: Subject) -> RecordFault {
    let (fault, at) = Fault::decode(code);
    let mut raised = RecordFault::new(site(plan, at), record, |record| {
        match (fault, &station.kind) {
            (Fault::Endless, _) => never_released(record),
            (Fault::NoState, _) => {
                format!("the fold's initialiser has emitted no state for {record}")
            }
            (Fault::SecondState, _) => {
                format!("the fold's initialiser emits a second state, {record}")
            }
            (Fault::DivisionByZero, _) => format!("division by zero for {record}"),
            (Fault::BoxRefuses, Kind::Box(call)) => {
                let input = pattern(plan, &call.input);
                format!("box `{}` takes {input}, and cannot take {record}", call.name)
            }
            (Fault::NoBranch | Fault::BoxRefuses, _) => format!("no branch can take {record}"),
            (Fault::FilterLacks(lack), _) => {
                format!("the filter uses {}, which {record} lacks", label(plan, lack))
            }
            (Fault::WrongType { label: field, found }, _) => {
                let (name, declared) = (label(plan, field), plan.labels[field as usize].ty);
                let found = FieldType::from_code(found).map_or("?".to_owned(), |ty| ty.to_string());
                format!(
                    "`{name}` is declared as {declared}, but gets a value of type {found} in {record}"
                )
            }
            (Fault::SplitLacks(lack), _) => {
                format!("the split needs {}, which {record} lacks", label(plan, lack))
            }
        }
    });
    let Some(record) = raised.record.as_object() else { return raised };
    let lacks = match (fault, &station.kind) {
        (Fault::FilterLacks(lack) | Fault::SplitLacks(lack), _) => vec![label(plan, lack)],
        (Fault::BoxRefuses, Kind::Box(call)) => {
            let input = call.input.iter().map(|&one| label(plan, one));
            let lacks = Vec::from_iter(input.filter(|one| !record.contains_key(one)));
            raised.notes.extend(lack_note(&lacks));
            lacks
        }
        (Fault::NoBranch | Fault::BoxRefuses | Fault::Endless, _) => {
            raised.lack = Lack::Unknown;
            Vec::new()
        }
        _ => Vec::new(),
    };
    if !lacks.is_empty() {
        raised.notes.extend(spelling_help(plan, &lacks, record));
        raised.lack = Lack::Labels(lacks);
    }
    raised
}

/// A call that its box has declared a fault. `cause` is the box's own text, and need not be UTF-8.
pub fn box_failed(plan: &Plan, call: &BoxPlan, cause: &[u8], record: Subject) -> RecordFault {
    let cause = String::from_utf8_lossy(cause);
    RecordFault::new(site(plan, call.site), record, |record| match cause.trim_end_matches('\n') {
        "" => format!("box `{}` failed for {record}", call.name),
        cause => format!("box `{}` failed for {record}: {cause}", call.name),
    })
}

pub fn wrong_variant(plan: &Plan, call: &BoxPlan, variant: i32, record: Subject) -> RecordFault {
    RecordFault::new(site(plan, call.site), record, |record| no_such_variant(call, variant, record))
}

fn no_such_variant(call: &BoxPlan, variant: i32, record: &str) -> String {
    let (name, variants) = (&call.name, call.variants);
    format!("box `{name}` emitted variant {variant} for {record}, but it has {variants}")
}

/// A checked call of `C4SNetOut` that disagrees with the signature: its place, variant and values.
pub fn wrong_out(
    plan: &Plan,
    call: &BoxPlan,
    (place, variant, values): (&str, i32, &[Value]),
    record: Subject,
) -> RecordFault {
    let describe =
        |&one: &u32| Label { spelling: label(plan, one), ty: plan.labels[one as usize].ty };
    let variants = Vec::from_iter(call.outputs.iter().map(|it| it.iter().map(describe).collect()));
    let mistake = out_call::mistake(&variants, variant, values).unwrap_or_default();
    RecordFault::new(site(plan, call.site), record, |record| {
        let what = if (1..=variants.len() as i32).contains(&variant) {
            format!("box `{}` emitted wrong values for {record}", call.name)
        } else {
            no_such_variant(call, variant, record)
        };
        format!("{what}\n  {place}: {mistake}")
    })
}

/// A result whose label holds something else than a field, which an unchecked `C4SNetOut` let in.
pub fn not_a_field(plan: &Plan, field: u32) -> String {
    let boxes = plan.stations.iter().filter_map(|station| match &station.kind {
        Kind::Box(call) => Some(call),
        _ => None,
    });
    let emitters = boxes.filter(|call| call.outputs.iter().flatten().any(|&one| one == field));
    let emitters = emitters.map(|call| format!("box `{}` ({})", call.name, site(plan, call.site)));
    let (name, emitters) = (label(plan, field), Vec::from_iter(BTreeSet::from_iter(emitters)));
    let mut message = format!(
        "`{name}` of a result is not a field: a box gave C4SNetOut a tag, a field's data or a \
         freed field in its place"
    );
    if !emitters.is_empty() {
        message += &format!("\n  `{name}` is emitted by {}", emitters.join(", "));
    }
    message
}

/// A record that would pass through the stages of a starred synchrocell for ever.
pub fn endless(plan: &Plan, cell_site: u32, record: Subject) -> RecordFault {
    let mut fault = RecordFault::new(site(plan, cell_site), record, never_released);
    fault.lack = Lack::Unknown;
    fault
}

fn never_released(record: &str) -> String {
    format!("the starred synchrocell can neither store nor release {record}")
}
