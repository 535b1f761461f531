//! Two filters in a row as one.

use snet_net::{Case, Filter, Label, Op, Output, Read, Source};

use super::can_fault;
use super::draft::Draft;
use super::measure::{MAX_OPS, Measure};
use crate::arithmetic::Simplifier;

const MAX_CASES: usize = 8;
/// Counted over all cases.
const MAX_OUTPUTS: usize = 16;

/// The filter that runs `first` and then passes each of its outputs, counted through all cases, to
/// the filter of that index in `seconds`. `None` if there is no such filter, or no small one.
pub(crate) fn compose(
    first: &Filter,
    seconds: &[&Filter],
    simplifier: &mut Simplifier,
) -> Option<Filter> {
    let second_ops = seconds.iter().map(|second| second.exprs.len()).max().unwrap_or(0);
    // Sharing saves some operations, but seldom many.
    if first.exprs.len() + second_ops > MAX_OPS + MAX_OPS / 8 || seconds.len() > MAX_OUTPUTS {
        return None;
    }
    let (mut draft, mut cases) = (Draft::default(), Vec::new());
    let mut rest = seconds;
    for Case { guard, outputs } in draft.import(first) {
        let own = rest.split_off(..outputs.len())?;
        if let ([output], [second]) = (&outputs[..], own) {
            for mut case in after(&mut draft, output, second)? {
                let guards = guard.into_iter().chain(case.guard);
                case.guard = guards.reduce(|a, b| draft.values.and(a, b));
                cases.push(case);
            }
            continue;
        }
        let mut all = Vec::new();
        for (output, second) in outputs.iter().zip(own) {
            // A fault in one of several records must not take its siblings with it.
            if second.cases.len() > 1 || can_fault(second) {
                return None;
            }
            all.extend(after(&mut draft, output, second)?.into_iter().flat_map(|c| c.outputs));
        }
        cases.push(Case { guard, outputs: all });
    }

    let mut sites = first.sites.clone();
    for (index, second) in seconds.iter().enumerate() {
        if !seconds[..index].iter().any(|earlier| earlier.sites == second.sites) {
            sites.extend(&second.sites);
        }
    }
    let fused = draft.finish(cases, sites, simplifier);
    let small = fused.cases.len() <= MAX_CASES && fused.outputs().count() <= MAX_OUTPUTS;
    (small && Measure::of(&fused).fits()).then_some(fused)
}

/// The cases of `second` as it treats the record that `output` makes. `None` if it reads a label
/// that the output drops, for a filter has no way to say that a read must fail.
fn after(draft: &mut Draft, output: &Output, second: &Filter) -> Option<Vec<Case>> {
    let inherited = |read: Read| (!output.drop.contains(read.label)).then_some(read);
    let field = |read: Read| {
        find(&output.fields, read.label).or_else(|| inherited(read).map(Source::Label))
    };
    let mut cases = draft.import_with(second, |values, op| {
        let op = match op {
            Op::Tag(read, _) if let Some(value) = find(&output.tags, read.label) => {
                return Some(value);
            }
            Op::IsText(read, text) => match field(read)? {
                Source::Text(own) => Op::int((own == text).into()),
                Source::Label(read) => Op::IsText(read, text),
                Source::Parameter(label, None) => Op::ParameterIs(label, text),
                Source::Checked(..) | Source::Parameter(..) => return None,
            },
            _ => inherited(op.read()?).map(|_| op)?,
        };
        Some(values.add(op))
    })?;
    for later in cases.iter_mut().flat_map(|case| &mut case.outputs) {
        for (_, source) in &mut later.fields {
            let Some(read) = source.read() else { continue };
            // A check is against the type of the label that is set, so it cannot move to another.
            *source = match (*source, field(read)?) {
                (Source::Checked(_, site), Source::Label(read)) => Source::Checked(read, site),
                (Source::Checked(..), _) => return None,
                (_, earlier) if earlier.type_check().is_some() => return None,
                (_, earlier) => earlier,
            };
        }
        let gone = &later.drop | &later.sets();
        later.tags.splice(..0, output.tags.iter().copied().filter(|t| !gone.contains(t.0)));
        later.fields.splice(..0, output.fields.iter().copied().filter(|f| !gone.contains(f.0)));
        later.drop = &(&later.drop | &output.drop) - &later.sets();
    }
    Some(cases)
}

pub(super) fn find<T: Copy>(sets: &[(Label, T)], label: Label) -> Option<T> {
    sets.iter().find(|set| set.0 == label).map(|set| set.1)
}
