//! Counts the constructs of the networks that were checked.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::{LabelKind, Module, Term};

use super::tree::Sample;
use super::trial::Trial;
use crate::interpreter::Fault;

/// How many of the networks had each construct, and how many drafts were thrown out for each reason.
pub type Census = BTreeMap<String, usize>;

type Constructs = BTreeSet<&'static str>;

pub fn constructs(sample: &Sample, trial: &Trial) -> Constructs {
    let Trial { module, expected, .. } = trial;
    let has = |test: fn(&Term) -> bool| module.body.any(&test);
    let calls = |kinds: &[&str]| {
        module.boxes.values().any(|decl| kinds.iter().any(|kind| decl.name.starts_with(kind)))
    };
    let records = || sample.input.iter().chain(expected.oracle.outputs());
    let width = records().map(|record| record.matches('=').count()).max().unwrap_or(0);
    let candidates = [
        ("fixed sequence", expected.oracle.fixes_sequence()),
        ("partial order", !expected.oracle.fixes_sequence()),
        ("box", module.boxes.values().any(|decl| decl.input.is_some())),
        (
            "initialiser",
            module.boxes.values().filter(|decl| decl.input.is_none()).count()
                > module.makers().len(),
        ),
        ("binding tag", !module.labels.binding().is_empty()),
        ("synchrocell", has(|term| matches!(term, Term::Cell(_)))),
        ("merging synchrocell", has(|term| matches!(term, Term::Cell(cell) if cell.merges))),
        ("box with mappings", module.boxes.values().any(|decl| decl.name.ends_with("_2"))),
        ("choice", has(|term| matches!(term, Term::Choice(_)))),
        ("star", has(|term| matches!(term, Term::Star(_)))),
        ("feedback", has(|term| matches!(term, Term::Feedback(_)))),
        ("split", has(|term| matches!(term, Term::Split(_)))),
        ("deterministic combinator", has(|term| matches!(term, Term::Ordered(_)))),
        ("hidden label", has(|term| matches!(term, Term::Hide(..)))),
        ("split on a field", module.body.any(&|term| matches!(term, Term::Split(split) if module.labels[split.tag].kind == LabelKind::Field))),
        ("observer", has(|term| matches!(term, Term::Observe(_)))),
        ("generic net", sample.generic.is_some() && sample.source("top").contains("generic0[")),
        ("box: slow", calls(&["slow"])),
        ("box: checks its cap", calls(&["single", "dual"])),
        ("box: exclusive", calls(&["alone"])),
        ("box: raw", calls(&["raw"])),
        ("array field", records().any(|record| record.contains("(int["))),
        ("record: 41 to 64 labels", (41..=64).contains(&width)),
        ("record: over 64 labels", width > 64),
        ("input: 100 to 999 records", (100..1000).contains(&sample.input.len())),
        ("input: 1000 or more records", sample.input.len() >= 1000),
    ];
    let mut found = sample.constructs.clone();
    found.extend(candidates.into_iter().filter_map(|(name, present)| present.then_some(name)));
    found.extend(expected.faults.iter().map(|&fault| fault_name(fault)));
    states(module, &mut found);
    found
}

fn fault_name(fault: Fault) -> &'static str {
    match fault {
        Fault::DivisionByZero(_) => "fault: division by zero",
        Fault::WrongType(_) => "fault: wrong type",
        Fault::WrongVariant(_) => "fault: wrong variant",
        Fault::BoxFailed(_) => "fault: failed box",
        Fault::RefusedInput => "fault: refused input",
        Fault::Refused(_) => "fault: refused by a box, split or choice",
        Fault::Seed(_) => "fault: not one state",
        Fault::Endless(_) => "fault: starred synchrocell",
        Fault::MissingLabel | Fault::Unfinished => unreachable!("the oracle throws these out"),
    }
}

/// Finds the state idioms and the folds, and what encloses each.
fn states(module: &Module, found: &mut Constructs) {
    let mut pending = vec![(&module.body, Vec::new())];
    while let Some((term, mut around)) = pending.pop() {
        let count = |test: fn(&Term) -> bool| around.iter().filter(|&&it| test(it)).count();
        if let Term::Fold(fold) = term {
            let splits = count(|term| matches!(term, Term::Split(_)));
            let candidates = [
                ("fold: no split", splits == 0),
                ("fold: several splits", splits > 1),
                ("fold: in a star", count(|term| matches!(term, Term::Star(_))) > 0),
                (
                    "fold: in a deterministic combinator",
                    count(|term| matches!(term, Term::Ordered(_))) > 0,
                ),
                ("fold: partial states", fold.reductions(&module.labels).is_some()),
            ];
            found.extend(
                candidates.into_iter().filter_map(|(name, present)| present.then_some(name)),
            );
        }
        if let Some(idiom) = state_idiom(term) {
            let splits = ["state: no split", "state: one split", "state: two splits"];
            let splits = splits.get(count(|term| matches!(term, Term::Split(_))));
            found.extend([idiom, splits.unwrap_or(&"state: three or more splits")]);
            if count(|term| matches!(term, Term::Ordered(_))) > 0 {
                found.insert("state: in a deterministic combinator");
            }
            if count(|term| matches!(term, Term::Star(_))) > 0 {
                found.insert("state: in a star");
            }
        }
        around.push(term);
        pending.extend(term.operands().iter().map(|operand| (operand, around.clone())));
    }
}

fn state_idiom(term: &Term) -> Option<&'static str> {
    let [Term::Serial(parts)] = term.operands() else { return None };
    match (term, &parts[..]) {
        (Term::Star(_), [Term::Cell(_), Term::Choice(_)]) => Some("state along a star, with |"),
        (Term::Star(_), [Term::Cell(_), Term::Ordered(_)]) => Some("state along a star, with ||"),
        (Term::Feedback(_), [Term::Star(zip), ..]) if matches!(*zip.body, Term::Cell(_)) => {
            Some("state around a feedback")
        }
        _ => None,
    }
}
