//! The passes whose laws depend on a term's surroundings.

mod dead_labels;
mod overlap;
mod partial;
mod prove;
mod prune;
mod route;
mod splits;
mod state_loop;
mod trace;
mod unhide;
mod zip;

use snet_net::{Module, Term};

pub(crate) use dead_labels::DEAD_LABELS;
pub(crate) use partial::PARTIAL_FOLDS;
pub(crate) use prove::PROVE;
pub(crate) use prune::PRUNE;
pub(crate) use route::ROUTE;
pub(crate) use splits::DROP_SPLITS;
pub(crate) use state_loop::{StateLoop, StateLoops};
use trace::Trace;
pub(crate) use unhide::UNHIDE;
pub(crate) use zip::ZIP;

/// Offers each term to `rule`, operands first, with the records that pass through it. The module
/// that the rule gets has only declarations. Tracing is skipped if no term is `relevant`.
fn rewrite(
    module: &mut Module,
    relevant: impl Fn(&Term) -> bool,
    mut rule: impl FnMut(&mut Term, &Trace, &Module),
) {
    if module.body.any(&relevant) {
        let trace = Trace::of(module);
        let mut body = take(&mut module.body);
        visit(&mut body, &trace, &mut |term, trace| rule(term, trace, module));
        module.body = body;
    }
}

fn visit(term: &mut Term, trace: &Trace, rule: &mut impl FnMut(&mut Term, &Trace)) {
    for (operand, trace) in rewritable(term).iter_mut().zip(&trace.operands) {
        visit(operand, trace, rule);
    }
    rule(term, trace);
    if let Term::Serial(parts) = term {
        *term = Term::serial(std::mem::take(parts));
    }
}

/// The operands that rewrites may change. A fold's body is not one, because the laws keep neither
/// which labels it writes, nor the depth-first order of its outputs.
fn rewritable(term: &mut Term) -> &mut [Term] {
    if matches!(term, Term::Fold(_)) { &mut [] } else { term.operands_mut() }
}

fn take(term: &mut Term) -> Term {
    std::mem::replace(term, Term::IDENTITY)
}

/// Replaces a term by its only operand.
fn replace_by_operand(term: &mut Term) {
    *term = take(&mut term.operands_mut()[0]);
}
