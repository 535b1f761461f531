//! Finds the folds that need not see their records in order.

use snet_net::{Labels, Term};

use crate::{Log, Pass};

pub(crate) const PARTIAL_FOLDS: Pass = Pass {
    name: "partial-folds",
    about: "Let each worker keep a partial state of the folds that only accumulate",
    rules: &["partial-fold"],
    run: |module, _, log| mark(&mut module.body, &module.labels, log),
};

fn mark(term: &mut Term, labels: &Labels, log: &mut Log) {
    match term {
        Term::Fold(fold) if !fold.is_partial && fold.reductions(labels).is_some() => {
            fold.is_partial = true;
            log.note("partial-fold", fold.site);
        }
        _ => term.operands_mut().iter_mut().for_each(|operand| mark(operand, labels, log)),
    }
}
