//! What `snetc check` says about networks that are correct, but could be written to cost less.

use std::collections::BTreeSet;

use snet_net::{Cell, Label, Module, Split, Term};
use snet_sema::show_variant;

/// A note for each place, however often its net is used.
pub fn notes(module: &Module) -> Vec<String> {
    let mut cells = Vec::new();
    find_keyed_cells(&module.body, &mut cells);
    let mut notes: Vec<_> = cells.into_iter().map(|(cell, tag)| note(cell, tag, module)).collect();
    let mut seen = BTreeSet::new();
    notes.retain(|note| seen.insert(note.clone()));
    notes
}

/// The synchrocells that are the whole operand of a split, with its tag. A cell with guards is left
/// out, since a star would test the records that they refuse without end.
fn find_keyed_cells<'t>(term: &'t Term, found: &mut Vec<(&'t Cell, Label)>) {
    if let Term::Split(Split { body, tag, .. }) = term
        && let Term::Cell(cell) = without_hiding(body)
        && cell.patterns.iter().all(|pattern| pattern.guard.is_none())
    {
        found.push((cell, *tag));
    }
    term.operands().iter().for_each(|operand| find_keyed_cells(operand, found));
}

fn without_hiding(term: &Term) -> &Term {
    if let Term::Hide(_, body) = term { without_hiding(body) } else { term }
}

fn note(cell: &Cell, tag: Label, module: &Module) -> String {
    let labels = &module.labels;
    let patterns: Vec<_> =
        cell.patterns.iter().map(|it| show_variant(&it.labels, labels)).collect();

    let (at, tag) = (&module.sites[cell.site], labels.spell(tag));
    format!(
        "{at}: this synchrocell joins once for each value of {tag}, and then keeps a mark for that \
         value until the program ends\nhelp: if only the records to be joined reach it, \
         `([|{}|] * {}) ! {tag}` keeps nothing for a finished value",
        patterns.join(","),
        show_variant(&cell.labels(), labels),
    )
}
