//! The words for run-time faults. Each `record` is what [`words::record`](crate::words::record) gave.

use std::collections::BTreeSet;

use snet_abi::{BoxPlan, Fault, Kind, LabelKind, Plan, StationPlan};

use crate::out_call::{self, Label, Value};
use crate::words::{label, pattern, site};

const SHOWN_VARIANTS: usize = 8;

/// An input record that the network does not accept.
pub fn refused(plan: &Plan, record: &str) -> String {
    let inputs = plan.inputs.iter().take(SHOWN_VARIANTS).map(|input| pattern(plan, input));
    let more = (plan.inputs.len() > SHOWN_VARIANTS).then(|| "...".to_owned());
    let inputs = inputs.chain(more).reduce(|all, next| format!("{all} | {next}"));
    let inputs = inputs.as_deref().unwrap_or("no input");
    format!("net `{}` takes {inputs}, and cannot take the record {record}", plan.name)
}

/// A fault that generated code raised.
pub fn in_region(plan: &Plan, station: &StationPlan, code: u64, record: &str) -> String {
    let (fault, at) = Fault::decode(code);
    let cause = match (fault, &station.kind) {
        (Fault::Endless, _) => return endless(plan, at, record),
        (Fault::DivisionByZero, _) => format!("division by zero for the record {record}"),
        (Fault::BoxRefuses, Kind::Box(call)) => {
            let input = pattern(plan, &call.input);
            format!("box `{}` takes {input}, and cannot take the record {record}", call.name)
        }
        (Fault::NoBranch | Fault::BoxRefuses, _) => {
            format!("no branch can take the record {record}")
        }
        (Fault::FilterLacks(lack), _) => {
            format!("the filter uses {}, which the record {record} lacks", label(plan, lack))
        }
        (Fault::SplitLacks(lack), _) => {
            format!("the split needs {}, which the record {record} lacks", label(plan, lack))
        }
    };
    format!("{}: {cause}", site(plan, at))
}

pub fn wrong_variant(plan: &Plan, call: &BoxPlan, variant: i32, record: &str) -> String {
    let (site, name, variants) = (site(plan, call.site), &call.name, call.variants);
    format!(
        "{site}: box `{name}` emitted variant {variant} for the record {record}, but it has {variants}"
    )
}

/// A checked call of `C4SNetOut` that disagrees with the signature: its place, variant and values.
pub fn wrong_out(
    plan: &Plan,
    call: &BoxPlan,
    (place, variant, values): (&str, i32, &[Value]),
    record: &str,
) -> String {
    let describe = |&one: &u32| Label {
        spelling: label(plan, one),
        is_field: plan.labels[one as usize].kind == LabelKind::Field,
    };
    let variants = Vec::from_iter(call.outputs.iter().map(|it| it.iter().map(describe).collect()));
    let mistake = out_call::mistake(&variants, variant, values).unwrap_or_default();
    let what = if (1..=variants.len() as i32).contains(&variant) {
        let (site, name) = (site(plan, call.site), &call.name);
        format!("{site}: box `{name}` emitted wrong values for the record {record}")
    } else {
        wrong_variant(plan, call, variant, record)
    };
    format!("{what}\n  {place}: {mistake}")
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
pub fn endless(plan: &Plan, cell_site: u32, record: &str) -> String {
    let site = site(plan, cell_site);
    format!("{site}: the starred synchrocell can neither store nor release the record {record}")
}
