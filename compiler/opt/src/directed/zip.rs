//! Turns starred synchrocells into queues.

use snet_net::{Cell, Labels, Loop, Pattern, Shape, Term};

use super::overlap::fitting_two;
use super::rewrite;
use crate::Pass;

pub(crate) const ZIP: Pass = Pass {
    name: "zip",
    about: "Turn a starred synchrocell into a queue for each pattern",
    rules: &["zip"],
    run: |module, _, log| {
        let relevant = |term: &Term| starred_cell(term).is_some();
        rewrite(module, relevant, |term, trace, module| {
            if let Some((cell, exits)) = starred_cell(term)
                && is_zip(cell, exits, &trace.input, &module.labels)
            {
                log.note("zip", cell.site);
                *term = Term::Zip(cell.clone(), exits.to_vec());
            }
        });
    },
};

fn starred_cell(term: &Term) -> Option<(&Cell, &[Pattern])> {
    let Term::Star(Loop { body, patterns, .. }) = term else { return None };
    if let Term::Cell(cell) = &**body { Some((cell, patterns)) } else { None }
}

/// Law: if no record that enters fits two patterns, the i-th record of every pattern comes to rest
/// in stage i. If each join then leaves, the stages are the positions of one queue per pattern. A
/// record that fits no pattern can be neither stored nor released, which is a fault in both forms.
fn is_zip(cell: &Cell, exits: &[Pattern], input: &Shape, labels: &Labels) -> bool {
    if cell.patterns.iter().any(|p| p.guard.is_some()) || exits.iter().any(Pattern::can_fault) {
        return false;
    }
    let staying = |shape: &Shape| shape.test(exits, labels).1;
    let entered = staying(input);
    // A shape cannot say that one of several labels is missing, so the exits are tested again.
    staying(&fitting_two(&entered, cell, labels)).is_empty()
        && staying(&entered.joined(cell, labels)).is_empty()
}
