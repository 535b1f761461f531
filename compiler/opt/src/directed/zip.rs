//! Turns starred synchrocells into queues.

use snet_net::{Cell, Cube, Labels, Loop, Pattern, Shape, Term};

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

/// Law: if each record that enters fits exactly one pattern, the i-th record of every pattern comes
/// to rest in stage i. If each join then leaves, the stages are the positions of one queue per
/// pattern.
fn is_zip(cell: &Cell, exits: &[Pattern], input: &Shape, labels: &Labels) -> bool {
    if cell.patterns.iter().any(|p| p.guard.is_some()) || exits.iter().any(Pattern::can_fault) {
        return false;
    }
    let (_, entered) = input.test(exits, labels);
    let (_, unfit) = entered.test(&cell.patterns, labels);
    let fits_two = |cube: &Cube| {
        cell.patterns.iter().filter(|p| cube.matching(&p.labels, labels).is_some()).count() > 1
    };
    let (_, staying) = entered.joined(cell, labels).test(exits, labels);
    unfit.is_empty() && !entered.cubes().iter().any(fits_two) && staying.is_empty()
}
