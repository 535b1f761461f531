//! Which faults every build must raise, and which message stands for which fault.

use snet_net::{BinaryOp, Module, Op, Site, Term};

use crate::interpreter::Fault;

/// Whether the fault is sure to survive optimisation, which may drop one whose value nothing uses.
pub fn is_certain(fault: Fault, module: &Module) -> bool {
    match fault {
        Fault::DivisionByZero(site) => module.body.any(&|term| match term {
            Term::Serial(parts) => parts.windows(2).any(|pair| feeds_box(pair, site, module)),
            _ => false,
        }),
        Fault::WrongVariant(_)
        | Fault::WrongType(_)
        | Fault::BoxFailed(_)
        | Fault::RefusedInput
        | Fault::Refused(_)
        | Fault::Seed(_)
        | Fault::Endless(_) => true,
        Fault::MissingLabel | Fault::Unfinished => false,
    }
}

/// Whether these terms are a filter and a box that always takes the result of the division.
fn feeds_box(pair: &[Term], division: Site, module: &Module) -> bool {
    let [Term::Filter(filter), Term::Call(call)] = pair else { return false };
    let [case] = &filter.cases[..] else { return false };
    let [output] = &case.outputs[..] else { return false };
    output.tags.iter().any(|&(label, value)| {
        let Op::Binary(BinaryOp::Div(site) | BinaryOp::Rem(site), ..) = filter.exprs[value] else {
            return false;
        };
        site == division && module.boxes[call.callee].input.iter().flatten().any(|&it| it == label)
    })
}

/// Whether a runtime's message has the fault's position and cause, and shows a record.
pub fn is_named(fault: Fault, module: &Module, message: &str) -> bool {
    let (site, causes): (_, &[&str]) = match fault {
        Fault::DivisionByZero(site) => (Some(site), &["division by zero"]),
        Fault::WrongVariant(site) => (Some(site), &["variant"]),
        Fault::WrongType(site) => (Some(site), &["is declared as"]),
        Fault::BoxFailed(site) => (Some(site), &["failed for"]),
        Fault::Refused(site) => (Some(site), &["take", "lacks"]),
        Fault::Endless(site) => (Some(site), &["synchrocell"]),
        Fault::Seed(site) => (Some(site), &["initialiser"]),
        Fault::RefusedInput => (None, &["cannot take"]),
        Fault::MissingLabel | Fault::Unfinished => return false,
    };
    let place = match site.map(|site| &module.sites[site]) {
        Some(site) => format!(".snet:{}:{}:", site.line, site.column),
        None => format!("`{}`", module.name),
    };
    let has = |text: &str| message.contains(text);
    has(&place) && causes.iter().any(|cause| has(cause)) && has("record {")
}

/// Says how the lines of an errors file differ from the faults, as multisets.
pub fn judge_errors(faults: &[Fault], module: &Module, errors: &str) -> Result<(), String> {
    let mut due = faults.to_vec();
    for line in errors.lines() {
        let json: serde_json::Value =
            serde_json::from_str(line).map_err(|e| format!("{e}: {line}"))?;
        let text = |key: &str| json[key].as_str().unwrap_or_default();
        let message = format!("{}: {}; record {}", text("at"), text("error"), json["record"]);
        let found = due.iter().position(|&fault| is_named(fault, module, &message));
        due.swap_remove(
            found.ok_or_else(|| format!("the interpreter has no further such fault: {line}"))?,
        );
    }
    if due.is_empty() { Ok(()) } else { Err(format!("these faults are not reported: {due:?}")) }
}
