//! The words for run-time faults. Each `record` is what [`words::record`](crate::words::record) gave.

use snet_abi::{BoxPlan, Fault, Kind, Plan, StationPlan};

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

/// A record that would pass through the stages of a starred synchrocell for ever.
pub fn endless(plan: &Plan, cell_site: u32, record: &str) -> String {
    let site = site(plan, cell_site);
    format!("{site}: the starred synchrocell can neither store nor release the record {record}")
}
